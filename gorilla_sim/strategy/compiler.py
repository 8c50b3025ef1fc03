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
from itertools import accumulate, count, islice
from typing import Any, NamedTuple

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
from gorilla_sim.strategy.operations import OF_ONE_REAL, OF_TWO_REALS, TESTS, TO_WHOLE, Value, plain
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
    return compile_function(program, view, *_types_of(values), jit=jit)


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
        _jit(answer_all, from_python=True)(rows, tuple(map(plain, values)), answers)
    return answers


@intrinsic  # type: ignore[untyped-decorator]
def new_turns(typing: Any) -> Any:
    return TURNS(), _all_turns


def _all_turns(context: Any, builder: Any, *_: Any) -> Any:
    return cgutils.alloca_once_value(builder, I64(operations.MAX_TURNS))


# A question's parameters.


def _types_of(values: Sequence[Value]) -> Any:
    return numba.typeof(tuple(map(plain, values)))


def unpacker(like: Sequence[Value]) -> Any:
    """The function with which compiled code makes a tuple of such values from the address of `Question.packed`."""
    return _unpacker(_types_of(like))


@cache  # numba keeps every intrinsic for good
def _unpacker(kinds: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        start = builder.inttoptr(arguments[0], I64.as_pointer())
        slots = (builder.load(builder.gep(start, [I64(slot)])) for slot in count())
        return context.make_tuple(builder, kinds, [_unpacked(context, builder, kind, slots) for kind in kinds])

    return intrinsic(lambda _, address: (kinds(INT), emit))


def _unpacked(context: Any, builder: Any, kind: Any, slots: Iterator[Any]) -> Any:
    if kind in NUMBERS:
        slot = next(slots)
        return builder.bitcast(slot, ir.DoubleType()) if kind == FLOAT else context.cast(builder, slot, INT, kind)
    item, array = context.get_data_type(kind.dtype), context.make_array(kind)(context, builder)
    data, shape = builder.inttoptr(next(slots), item.as_pointer()), list(islice(slots, kind.ndim))
    strides = list(accumulate(shape[:0:-1], builder.mul, initial=I64(context.get_abi_sizeof(item))))[::-1]
    context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


# The operations.


@cache
def _intrinsic(operation: Any, operands: int) -> Any:
    def typed(typing: Any, *given: Any) -> Any:
        is_of_numbers = all(types.unliteral(kind) in NUMBERS for kind in given) and operation is not operations.choose
        if not (rule := _of_numbers(operation, given) if is_of_numbers else _of_others(typing, operation, given)):
            return None
        kinds, result, emit = rule

        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            code = Emitter(context, builder, operation, kinds, result)
            answer = emit(code, *map(code.cast, values, given, kinds))
            return context.get_dummy_value() if answer is None else answer

        return result(*given), lower

    forms = lambda t, a: typed(t, a), lambda t, a, b: typed(t, a, b), lambda t, a, b, c: typed(t, a, b, c)
    return intrinsic(prefer_literal=True)(forms[operands - 1])


class Emitter(NamedTuple):
    """Writes the machine code of one operation, whose operands have been cast to `kinds`."""

    context: Any
    builder: Any
    operation: Any
    kinds: Sequence[Any]
    result: Any

    def own(self, *values: Any, **instead: Any) -> Any:
        """As numba itself does the operation. `instead` names another `operation`, `kinds` or `result`."""
        context, builder, operation, kinds, result = self._replace(**instead)
        function = context.typing_context.resolve_value_type(operation)
        signature = context.typing_context.resolve_function_type(function, tuple(kinds), {})
        arguments = list(map(partial(context.cast, builder), values, kinds, signature.args))
        answer = context.get_function(function, signature)(builder, arguments)
        return context.cast(builder, answer, signature.return_type, result)

    def same(self, value: Any) -> Any:
        """For a result that is an operand or a part of one, and may be a list."""
        return impl_ret_borrowed(self.context, self.builder, self.result, value)

    def require(self, condition: Any) -> None:
        with self.builder.if_then(self.builder.not_(condition), likely=False):
            self.context.call_conv.return_user_exc(self.builder, ArithmeticError, ())

    def small(self, number: Any, limit: float = math.inf) -> Any:
        """The float, once its size is known to be below the limit. That of nan is not."""
        size = self.own(number, operation=math.fabs, kinds=[FLOAT], result=FLOAT)
        self.require(self.builder.fcmp_ordered("<", size, number.type(limit)))
        return number

    def cast(self, value: Any, kind: Any, wanted: Any) -> Any:
        """An integer becomes a float only if that holds it."""
        if types.unliteral(kind) == INT and wanted == FLOAT:
            self.require(self.builder.icmp_unsigned("<=", self.builder.add(value, I64(EXACT)), I64(2 * EXACT)))
        return self.context.cast(self.builder, value, kind, wanted)


# On numbers.


def _unless_overflowing(code: Emitter, a: Any, b: Any) -> Any:
    pair = getattr(code.builder, f"s{code.operation.__name__}_with_overflow")(a, b)
    code.require(code.builder.not_(code.builder.extract_value(pair, 1)))
    return code.builder.extract_value(pair, 0)


def _unless_least(code: Emitter, *values: Any) -> Any:
    """The least integer has no negative."""
    for value in values:
        code.require(code.builder.icmp_signed("!=", value, I64(LEAST)))
    return code.own(*values)


def _shift(code: Emitter, number: Any, places: Any) -> Any:
    code.require(code.builder.icmp_unsigned("<", places, I64(64)))
    shifted = code.own(number, places)
    if code.operation is operator.lshift:
        code.require(code.builder.icmp_signed("==", code.builder.ashr(shifted, places), number))
    return shifted


def _finite(code: Emitter, *values: Any) -> Any:
    """Python is asked for any answer that is not finite, since that is where `math` may raise."""
    return code.small(code.own(*values))


def _logarithm(code: Emitter, *values: Any) -> Any:
    return code.own(*(code.small(code.own(value, kinds=[FLOAT])) for value in values), operation=operator.truediv)


def _power(code: Emitter, *values: Any, limit: float = math.inf) -> Any:
    """As a float, which must be below the limit."""
    floats = (code.cast(value, kind, FLOAT) for value, kind in zip(values, code.kinds, strict=True))
    return code.small(code.own(*floats, operation=math.pow, kinds=[FLOAT, FLOAT], result=FLOAT), limit)


def _whole_power(code: Emitter, *values: Any) -> Any:
    _power(code, *values, limit=2.0**63)
    return code.own(*values, operation=operator.pow)


def _extreme(code: Emitter, best: Any, other: Any) -> Any:
    is_better = code.own(other, best, operation=operator.lt if code.operation is min else operator.gt, result=BOOL)
    return code.builder.select(is_better, other, best)


_COMPARISONS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne
_RING, _DIVISIONS = (operator.add, operator.sub, operator.mul), (operator.floordiv, operator.mod)

# By the count of operands: operations, the types that they take, that of the result if it differs, and how to emit it.
# The first rule with a type that can stand for all the operands is the one.
_ON_NUMBERS: dict[int, list[tuple[Sequence[object], Sequence[Any], Any, Callable[..., Any]]]] = {
    1: [
        ([operations.require], [BOOL], types.none, Emitter.require),
        ([bool, operator.not_], NUMBERS, BOOL, Emitter.own),
        ([operator.pos, operator.index, *TO_WHOLE], [INT], None, Emitter.same),
        ([operator.neg, abs], [INT], None, _unless_least),
        ([operator.invert], [INT], None, Emitter.own),
        ([operator.pos, float], [FLOAT], None, Emitter.same),
        ([operator.neg, abs], [FLOAT], None, Emitter.own),
        (TO_WHOLE, [FLOAT], INT, lambda code, number: code.own(code.small(number, 2.0**63))),
        (OF_ONE_REAL, [FLOAT], None, _finite),
        (TESTS, [FLOAT], BOOL, Emitter.own),
    ],
    2: [
        (_COMPARISONS, [INT, FLOAT], BOOL, Emitter.own),
        ([operator.is_], [BOOL], None, partial(Emitter.own, operation=operator.eq)),
        ([operator.is_not], [BOOL], None, partial(Emitter.own, operation=operator.ne)),
        ([operator.and_, operator.or_, operator.xor], [BOOL, INT], None, Emitter.own),
        ([min, max], NUMBERS, None, _extreme),
        (_RING, [INT], None, _unless_overflowing),
        ([*_DIVISIONS, math.gcd], [INT], None, _unless_least),
        ([operator.lshift, operator.rshift], [INT], None, _shift),
        ([pow], [INT], FLOAT, partial(_power, limit=EXACT)),  # the exponent may be below 0
        ([*_RING, *_DIVISIONS, operator.truediv], [FLOAT], None, Emitter.own),
        ([pow], [FLOAT], None, _power),
        ([math.log], [FLOAT], None, _logarithm),
        (OF_TWO_REALS, [FLOAT], None, _finite),
    ],
}


def _of_numbers(operation: Any, given: Sequence[Any]) -> Rule | None:
    widest = max(NUMBERS.index(types.unliteral(kind)) for kind in given)
    if operation is pow and given[1:] and NUMBERS[widest] != FLOAT and getattr(given[1], "literal_value", -1) >= 0:
        return [INT, INT], INT, _whole_power
    for those, kinds, result, emit in _ON_NUMBERS.get(len(given), ()):
        for kind in NUMBERS[widest:]:
            if operation in those and kind in kinds:
                return [kind] * len(given), kind if result is None else result, emit
    return None


# On tuples, lists and arrays.


def _of_others(typing: Any, operation: Any, given: Sequence[Any]) -> Rule | None:
    first, *rest = kinds = [types.unliteral(kind) for kind in given]
    if operation is operations.turn:
        return kinds, types.none, _turn
    if operation is operations.choose and (common := _common(typing, rest)):
        return [BOOL, common, common], common, lambda code, *values: code.same(code.builder.select(*values))
    if not isinstance(first, types.BaseTuple | types.Array | types.List):
        return None
    if operation is len and not rest:
        return kinds, INT, Emitter.own
    if isinstance(first, types.BaseTuple):
        return _of_tuple(typing, operation, first, given[1:])
    if operation is operations.part and _are_whole(rest):
        return [first, INT, INT], _indexed(typing, first, types.slice2_type), _part
    if isinstance(first, types.Array) and operation is operator.getitem:
        index = list(rest[0]) if isinstance(rest[0], types.BaseTuple) else rest
        if 0 < len(index) <= first.ndim and _are_whole(index):
            whole = INT if index is rest else types.UniTuple(INT, len(index))
            return [first, whole], _indexed(typing, first, whole), _array_item
    if isinstance(first, types.List) and _are_whole(rest[:1]):  # numba checks the index of a list
        if operation is operator.getitem:
            return [first, INT], first.dtype, Emitter.own
        if operation is operator.setitem and _common(typing, [first.dtype, rest[1]]) == first.dtype:
            return [first, INT, first.dtype], types.none, Emitter.own
    return None


def _of_tuple(typing: Any, operation: Any, items: Any, given: Sequence[Any]) -> Rule | None:
    known: list[Any] = [getattr(kind, "literal_value", None) for kind in given]
    others = [types.unliteral(kind) for kind in given]
    if operation is operator.getitem and known[0] in range(-len(items), len(items)):
        place = known[0] % len(items)
        return [items, INT], items[place], lambda code, value, _: code.same(code.builder.extract_value(value, place))
    if operation is operator.getitem and _are_whole(others) and (common := _common(typing, items)):
        return [items, INT], common, _tuple_item
    if operation is operations.part and None not in known:
        return [items, INT, INT], types.Tuple(items.types[slice(*known)]), partial(_tuple_part, slice(*known))
    if all(isinstance(kind, types.BaseTuple) and set(kind) <= set(NUMBERS) for kind in (items, *others)):
        if operation in _COMPARISONS:
            return [items, *others], BOOL, Emitter.own
        if operation is operator.add:
            return [items, *others], types.Tuple([*items, *others[0]]), Emitter.own
    return None


def _are_whole(kinds: Sequence[Any]) -> bool:
    return all(kind in (BOOL, INT) for kind in kinds)


def _indexed(typing: Any, items: Any, index: Any) -> Any:
    return typing.resolve_function_type(operator.getitem, (items, index), {}).return_type


def _common(typing: Any, kinds: Sequence[Any]) -> Any:
    """The type that can stand for each of these. None if there is none."""
    each = map(types.unliteral, kinds)
    return reduce(lambda a, b: typing.unify_pairs(a, b) if a is not None else None, each) if len(kinds) else None


def _turn(code: Emitter, turns: Any) -> None:
    code.builder.store(left := code.builder.sub(code.builder.load(turns), I64(1)), turns)
    code.require(code.builder.icmp_signed(">=", left, I64(0)))


def _array_item(code: Emitter, array: Any, index: Any) -> Any:
    context, builder, *_ = code
    shape = cgutils.unpack_tuple(builder, context.make_array(code.kinds[0])(context, builder, array).shape)
    places = [index] if index.type == I64 else cgutils.unpack_tuple(builder, index)
    for place, length in zip(places, shape, strict=False):
        from_start = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, length), place)
        code.require(builder.icmp_unsigned("<", from_start, length))
    return code.own(array, index)


def _tuple_item(code: Emitter, items: Any, index: Any) -> Any:
    parts = zip(cgutils.unpack_tuple(code.builder, items), code.kinds[0], strict=True)
    alike = types.UniTuple(code.result, len(code.kinds[0]))
    made = code.context.make_tuple(code.builder, alike, [code.cast(*part, code.result) for part in parts])
    return code.own(made, index, kinds=[alike, INT])


def _tuple_part(wanted: slice, code: Emitter, items: Any, *_: Any) -> Any:
    parts = cgutils.unpack_tuple(code.builder, items)[wanted]
    return code.same(code.context.make_tuple(code.builder, code.result, parts))


def _part(code: Emitter, items: Any, start: Any, stop: Any) -> Any:
    bounds = code.own(start, stop, operation=slice, kinds=[INT, INT], result=types.slice2_type)
    return code.own(items, bounds, operation=operator.getitem, kinds=[code.kinds[0], types.slice2_type])
