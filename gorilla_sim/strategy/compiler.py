"""The compiler's back end: gives rewritten code to stock numba, with each operation as an intrinsic.

Left to itself, numba wraps integers round, takes 2 ** -1 for 0, and answers nan where `math` raises. Each operation
here gives Python's answer or raises. One whose operands have types that it does not know is an `Obstacle`.
"""

import math
import operator
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial, reduce
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic
from numpy.typing import NDArray

from gorilla_sim.model.terms import FIELD_TYPES, no_such_field
from gorilla_sim.strategy import operations
from gorilla_sim.strategy.parameters import Array, Value
from gorilla_sim.strategy.rewriting import Obstacle, Program, spelt
from gorilla_sim.strategy.snapshot import fault

BOOL, INT, FLOAT = NUMBERS = types.boolean, types.int64, types.float64  # each can stand for those before it
I64, LEAST, EXACT = ir.IntType(64), -(2**63), 2**53  # a float holds every whole number up to EXACT
TURNS = types.CPointer(INT)  # those that are left to the loops of an answer
ROW = np.dtype(list(FIELD_TYPES.items()), align=True)  # a view that is written out
ROW_TYPE = numba.from_dtype(ROW)

# How to do an operation: the types that its operands are cast to, that of its result, and `emit(Emitter, *operands)`.
Rule = tuple[Sequence[Any], Any, Callable[..., Any]]


def _jit(function: Any, from_python: bool = False) -> Any:
    return numba.njit(function, forceinline=True, no_cpython_wrapper=not from_python, no_cfunc_wrapper=True)


@contextmanager
def compiling() -> Iterator[None]:
    """Even under NUMBA_DISABLE_JIT, which is meant for the user's own functions: the kernel can call no other kind."""
    with global_compiler_lock, warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = disabled


@compiling()
def compile_function(program: Program, *kinds: Any, jit: Callable[[Any], Any] = _jit) -> Any:
    """A dispatcher of (`new_turns()`, *arguments of those types). Raises Obstacle if an operation does not fit them."""
    function = program.load(_intrinsic, jit)
    try:
        function.compile((TURNS, *kinds))
    except Exception as error:  # numba refuses some code with errors that are not its own kind
        text = re.sub(r"\x1b\[\d+m", "", str(error))
        lines = re.findall(r'<rewritten>(?:", line | \()(\d+)', text)  # the innermost first
        place, node = program.origin([int(line) for line in reversed(lines)])
        if unknown := re.search(r"Unknown attribute '(\w+)' of type (?:View|Record)", text):
            raise fault(*place, no_such_field(unknown[1])) from None
        raise Obstacle(f"{spelt(node)} with values of these types", place) from error
    return function


def compile_question(program: Program, view: Any, values: Sequence[Value], jit: Callable[[Any], Any] = _jit) -> Any:
    """A dispatcher for `attempt`."""
    return compile_function(program, view, *map(_type_of, values), jit=jit)


@intrinsic  # type: ignore[untyped-decorator]
def attempt(typing: Any, ask: Any, view: Any, values: Any) -> Any:
    """The question's answer: 1 for yes, 0 for no, and -1 where it raised, so that Python must be asked."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        kinds, is_njit = (TURNS, view, *values), isinstance(ask, types.Dispatcher)
        compiled = next(iter(ask.dispatcher.overloads.values())) if is_njit else ask.typing_key.compile(kinds)
        if compiled.signature.return_type != BOOL:  # it always raises
            return I64(-1)
        context.add_linking_libs([compiled.library])
        arguments = [_all_turns(context, builder), given[1], *cgutils.unpack_tuple(builder, given[2])]
        status, said = context.call_internal_no_propagate(builder, compiled.fndesc, compiled.signature, arguments)
        return builder.select(status.is_error, I64(-1), builder.zext(said, I64))

    return INT(ask, view, values), emit


@compiling()
def answer_rows(program: Program, values: Sequence[Value], rows: NDArray[np.void]) -> NDArray[np.int8]:
    """The same, for each of an array of ROW."""
    ask = compile_question(program, ROW_TYPE, values)

    def answer_all(rows: Any, values: Any, answers: Any) -> None:
        for row in range(len(rows)):
            answers[row] = attempt(ask, rows[row], values)

    answers = np.empty(len(rows), np.int8)
    if len(rows):
        _jit(answer_all, from_python=True)(rows, tuple(getattr(value, "numbers", value) for value in values), answers)
    return answers


@intrinsic  # type: ignore[untyped-decorator]
def new_turns(typing: Any) -> Any:
    return TURNS(), _all_turns


def _all_turns(context: Any, builder: Any, *_: Any) -> Any:
    return cgutils.alloca_once_value(builder, I64(operations.MAX_TURNS))


# A question's parameters.


def _type_of(value: Value) -> Any:
    return numba.typeof(value.numbers if isinstance(value, Array) else value)


def unpacker(like: Sequence[Value]) -> Callable[[Any], tuple[Any, ...]]:
    """The function with which compiled code makes a tuple of such values from the address of `Question.packed`."""
    return _unpacker(types.Tuple([_type_of(value) for value in like]))


@cache  # numba keeps every intrinsic for good
def _unpacker(kinds: Any) -> Callable[[Any], tuple[Any, ...]]:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        start, used, values = builder.inttoptr(arguments[0], I64.as_pointer()), 0, []
        for kind in kinds:
            count = 1 + getattr(kind, "ndim", 0)
            slots = [builder.load(builder.gep(start, [I64(used + slot)])) for slot in range(count)]
            values.append(_unpacked(context, builder, kind, *slots))
            used += count
        return context.make_tuple(builder, kinds, values)

    unpack: Callable[[Any], tuple[Any, ...]] = intrinsic(lambda _, address: (kinds(INT), emit))
    return unpack


def _unpacked(context: Any, builder: Any, kind: Any, first: Any, *shape: Any) -> Any:
    if kind == FLOAT:
        return builder.bitcast(first, ir.DoubleType())
    if not isinstance(kind, types.Array):
        return context.cast(builder, first, INT, kind)
    item = context.get_data_type(kind.dtype)
    strides = [I64(context.get_abi_sizeof(item))]
    for length in reversed(shape[1:]):
        strides.insert(0, builder.mul(strides[0], length))
    array = context.make_array(kind)(context, builder)
    data = builder.inttoptr(first, item.as_pointer())
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


# The operations.


class Emitter:
    """Writes the machine code of one operation."""

    def __init__(self, context: Any, builder: Any, kinds: Sequence[Any], result: Any) -> None:
        self.context, self.builder, self.kinds, self.result = context, builder, kinds, result

    def plain(self, operation: object, *values: Any, kinds: Sequence[Any] = (), result: Any = None) -> Any:
        """numba's own operation, by default on the operands' types."""
        typing, kinds = self.context.typing_context, kinds or self.kinds[: len(values)]
        function = typing.resolve_value_type(operation)
        signature = typing.resolve_function_type(function, tuple(kinds), {})
        cast = partial(self.context.cast, self.builder)
        arguments = [cast(*each) for each in zip(values, kinds, signature.args, strict=True)]
        answer = self.context.get_function(function, signature)(self.builder, arguments)
        return cast(answer, signature.return_type, result or self.result)

    def require(self, condition: Any) -> None:
        with self.builder.if_then(self.builder.not_(condition), likely=False):
            self.context.call_conv.return_user_exc(self.builder, ArithmeticError, ())

    def small(self, number: Any, limit: float = math.inf) -> Any:
        """The float, once its size is known to be below the limit. That of nan is not."""
        size = self.plain(math.fabs, number, kinds=[FLOAT], result=FLOAT)
        self.require(self.builder.fcmp_ordered("<", size, number.type(limit)))
        return number

    def exact(self, number: Any) -> Any:
        """The integer, once a float is known to hold it."""
        self.require(self.builder.icmp_unsigned("<=", self.builder.add(number, I64(EXACT)), I64(2 * EXACT)))
        return number

    def cast(self, value: Any, kind: Any, wanted: Any) -> Any:
        if types.unliteral(kind) == INT and wanted == FLOAT:
            self.exact(value)
        return self.context.cast(self.builder, value, kind, wanted)

    def shared(self, value: Any) -> Any:
        """The result, where it is a part of an operand and may be a list."""
        return impl_ret_borrowed(self.context, self.builder, self.result, value)


@cache
def _intrinsic(operation: Any, operands: int) -> Any:
    def typed(typing: Any, *given: Any) -> Any:
        if not (rule := _of_numbers(operation, given) or _of_others(typing, operation, given)):
            return None
        kinds, result, emit = rule

        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            code = Emitter(context, builder, kinds, result)
            answer = emit(code, *(code.cast(*each) for each in zip(values, given, kinds, strict=True)))
            return context.get_dummy_value() if answer is None else answer

        return result(*given), lower

    forms = lambda t, a: typed(t, a), lambda t, a, b: typed(t, a, b), lambda t, a, b, c: typed(t, a, b, c)
    return intrinsic(prefer_literal=True)(forms[operands - 1])


def _own(operation: object) -> Callable[..., Any]:
    return lambda code, *values: code.plain(operation, *values)


def _same(code: Emitter, value: Any) -> Any:
    return code.shared(value)


_COMPARISONS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne
_BITWISE = operator.and_, operator.or_, operator.xor
_ARITHMETIC = operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod


def _of_numbers(operation: Any, given: Sequence[Any]) -> Rule | None:
    kinds = [types.unliteral(kind) for kind in given]
    if not all(kind in NUMBERS for kind in kinds):
        return None
    widest = max(kinds, key=NUMBERS.index)
    number = FLOAT if widest == FLOAT else INT
    if len(kinds) == 1:
        rules: list[tuple[Sequence[object], bool, Any, Any, Callable[..., Any]]] = [
            ((bool, operator.not_), True, widest, BOOL, _own(operation)),
            ((operations.answer,), widest == BOOL, BOOL, BOOL, _same),
            ((operations.require,), widest == BOOL, BOOL, types.none, Emitter.require),
            ((operator.pos,), True, number, number, _same),
            ((float,), True, FLOAT, FLOAT, _same),
            ((operator.index, *operations.TO_WHOLE), number == INT, INT, INT, _same),
            (operations.TO_WHOLE, True, FLOAT, INT, lambda code, x: code.plain(operation, code.small(x, 2.0**63))),
            ((operator.neg, abs), True, number, number, partial(_arithmetic, operation)),
            ((operator.invert,), number == INT, INT, INT, _own(operation)),
            (operations.OF_ONE_REAL, True, FLOAT, FLOAT, partial(_real, operation)),
            (operations.TESTS, True, FLOAT, BOOL, _own(operation)),
        ]
    else:
        is_whole_power = number == INT and getattr(given[1], "literal_value", -1) >= 0  # by the exponent's sign
        rules = [
            (_COMPARISONS, True, number, BOOL, _own(operation)),
            ((operator.is_,), widest == BOOL, BOOL, BOOL, _own(operator.eq)),
            ((operator.is_not,), widest == BOOL, BOOL, BOOL, _own(operator.ne)),
            (_BITWISE, number == INT, widest, widest, _own(operation)),
            (_ARITHMETIC, True, number, number, partial(_arithmetic, operation)),
            ((math.gcd,), number == INT, INT, INT, partial(_arithmetic, operation)),
            ((operator.truediv,), True, FLOAT, FLOAT, _own(operation)),
            ((operator.lshift, operator.rshift), number == INT, INT, INT, partial(_shift, operation)),
            ((min, max), True, widest, widest, partial(_extreme, operator.lt if operation is min else operator.gt)),
            ((pow,), is_whole_power, INT, INT, _whole_power),
            ((pow,), number == INT, FLOAT, FLOAT, lambda code, *xs: code.small(code.plain(math.pow, *xs), EXACT)),
            ((pow,), True, FLOAT, FLOAT, partial(_real, math.pow)),
            ((math.log,), True, FLOAT, FLOAT, _logarithm),
            (operations.OF_TWO_REALS, True, FLOAT, FLOAT, partial(_real, operation)),
        ]
    fitting = (rule for those, fits, *rule in rules if fits and operation in those)
    return next((([kind] * len(kinds), result, emit) for kind, result, emit in fitting), None)


def _arithmetic(operation: Any, code: Emitter, *values: Any) -> Any:
    if code.result == INT and operation in (operator.add, operator.sub, operator.mul):
        pair = getattr(code.builder, f"s{operation.__name__}_with_overflow")(*values)
        code.require(code.builder.not_(code.builder.extract_value(pair, 1)))
        return code.builder.extract_value(pair, 0)
    for value in values if code.result == INT else ():  # the least integer has no negative
        code.require(code.builder.icmp_signed("!=", value, I64(LEAST)))
    return code.plain(operation, *values)


def _shift(operation: object, code: Emitter, number: Any, places: Any) -> Any:
    code.require(code.builder.icmp_unsigned("<", places, I64(64)))
    shifted = code.plain(operation, number, places)
    if operation is operator.lshift:
        code.require(code.builder.icmp_signed("==", code.builder.ashr(shifted, places), number))
    return shifted


def _real(operation: object, code: Emitter, *values: Any) -> Any:
    """Python is asked for any answer that is not finite, since that is where `math` may raise."""
    return code.small(code.plain(operation, *values))


def _logarithm(code: Emitter, number: Any, base: Any) -> Any:
    return code.plain(operator.truediv, _real(math.log, code, number), _real(math.log, code, base))


def _whole_power(code: Emitter, base: Any, exponent: Any) -> Any:
    floats = (code.builder.sitofp(value, ir.DoubleType()) for value in (base, exponent))
    code.small(code.plain(math.pow, *floats, kinds=[FLOAT] * 2, result=FLOAT), 2.0**63)
    return code.plain(operator.pow, base, exponent)


def _extreme(comparison: object, code: Emitter, best: Any, other: Any) -> Any:
    return code.builder.select(code.plain(comparison, other, best, result=BOOL), other, best)


def _of_others(typing: Any, operation: Any, given: Sequence[Any]) -> Rule | None:
    first, *rest = kinds = [types.unliteral(kind) for kind in given]
    if operation is operations.turn:
        return kinds, types.none, _turn
    if operation is operations.counted:
        return kinds, first, _same
    if operation is operations.choose and (common := _common(typing, rest)):
        return [BOOL, common, common], common, lambda code, *values: code.shared(code.builder.select(*values))
    if not isinstance(first, types.BaseTuple | types.Array | types.List):
        return None
    if operation is len and not rest:
        return kinds, INT, _own(len)
    if isinstance(first, types.BaseTuple):
        return _of_tuple(typing, operation, first, given[1:])
    if operation is operations.part and all(kind in (BOOL, INT) for kind in rest):
        return [first, INT, INT], _indexed(typing, first, types.slice2_type), _part
    index = list(rest[0]) if rest and isinstance(rest[0], types.BaseTuple) else rest[:1]
    if not 0 < len(index) <= getattr(first, "ndim", 1) or not all(kind in (BOOL, INT) for kind in index):
        return None
    if isinstance(first, types.Array) and operation is operator.getitem:
        whole = types.UniTuple(INT, len(index)) if isinstance(rest[0], types.BaseTuple) else INT
        return [first, whole], _indexed(typing, first, whole), _array_item
    if isinstance(first, types.List) and rest[0] in (BOOL, INT):  # numba checks the index of a list
        if operation is operator.getitem:
            return [first, INT], first.dtype, _own(operation)
        if operation is operator.setitem and _common(typing, [first.dtype, rest[1]]) == first.dtype:
            return [first, INT, first.dtype], types.none, _own(operation)
    return None


def _of_tuple(typing: Any, operation: Any, items: Any, given: Sequence[Any]) -> Rule | None:
    known: list[Any] = [getattr(kind, "literal_value", None) for kind in given]
    if operation is operator.getitem and known[0] in range(-len(items), len(items)):
        place = known[0] % len(items)
        return [items, INT], items[place], lambda code, value, _: code.shared(code.builder.extract_value(value, place))
    if (
        operation is operator.getitem
        and types.unliteral(given[0]) in (BOOL, INT)
        and (common := _common(typing, items))
    ):
        return [items, INT], common, _tuple_item
    if operation is operations.part and None not in known:
        return [items, INT, INT], types.Tuple(items.types[slice(*known)]), partial(_tuple_part, slice(*known))
    others = [types.unliteral(kind) for kind in given]
    if all(isinstance(kind, types.BaseTuple) and set(kind) <= set(NUMBERS) for kind in (items, *others)):
        if operation in _COMPARISONS:
            return [items, *others], BOOL, _own(operation)
        if operation is operator.add:
            return [items, *others], types.Tuple([*items, *others[0]]), _own(operation)
    return None


def _indexed(typing: Any, items: Any, index: Any) -> Any:
    return typing.resolve_function_type(operator.getitem, (items, index), {}).return_type


def _common(typing: Any, kinds: Sequence[Any]) -> Any:
    """The type that can stand for each of these. None if there is none."""
    plain = map(types.unliteral, kinds)
    return reduce(lambda a, b: typing.unify_pairs(a, b) if a is not None else None, plain) if len(kinds) else None


def _turn(code: Emitter, turns: Any) -> None:
    code.builder.store(left := code.builder.sub(code.builder.load(turns), I64(1)), turns)
    code.require(code.builder.icmp_signed(">=", left, I64(0)))


def _array_item(code: Emitter, array: Any, index: Any) -> Any:
    builder = code.builder
    shape = cgutils.unpack_tuple(builder, code.context.make_array(code.kinds[0])(code.context, builder, array).shape)
    for place, length in zip(
        [index] if index.type == I64 else cgutils.unpack_tuple(builder, index), shape, strict=False
    ):
        from_start = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, length), place)
        code.require(builder.icmp_unsigned("<", from_start, length))
    return code.plain(operator.getitem, array, index)


def _tuple_item(code: Emitter, items: Any, index: Any) -> Any:
    parts = zip(cgutils.unpack_tuple(code.builder, items), code.kinds[0], strict=True)
    alike = types.UniTuple(code.result, len(code.kinds[0]))
    made = code.context.make_tuple(code.builder, alike, [code.cast(*part, code.result) for part in parts])
    return code.plain(operator.getitem, made, index, kinds=[alike, INT])


def _tuple_part(wanted: slice, code: Emitter, items: Any, *_: Any) -> Any:
    parts = cgutils.unpack_tuple(code.builder, items)[wanted]
    return code.shared(code.context.make_tuple(code.builder, code.result, parts))


def _part(code: Emitter, items: Any, start: Any, stop: Any) -> Any:
    bounds = code.plain(slice, start, stop, kinds=[INT, INT], result=types.slice2_type)
    return code.plain(operator.getitem, items, bounds, kinds=[code.kinds[0], types.slice2_type])
