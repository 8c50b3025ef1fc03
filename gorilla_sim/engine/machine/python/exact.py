"""Python's arithmetic for compiled strategies.

Left to itself, numba wraps integers round, takes 2 ** -1 for 0, and answers nan where `math` raises. Each operation
here gives Python's answer or raises, so that the kernel never quietly plays another game than the reference.
"""

import math
import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from gorilla_sim.engine.machine.python.rewriting import refusal
from gorilla_sim.strategy.limits import MAX_MADE_ITEMS

INT, FLOAT, BOOL = types.int64, types.float64, types.boolean
LEAST = -(2**63)
WHOLE_ARRAYS = "an array is used an item at a time, and has only shape, size and ndim. Write a loop."


class Emitter:
    """Writes the code of one operation."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def plain(self, operation: object, kind: Any, *values: Any, result: Any = None) -> Any:
        """numba's own operation, on values that are all of one kind."""
        typing = self.context.typing_context
        function = typing.resolve_value_type(operation)
        signature = typing.resolve_function_type(function, (kind,) * len(values), {})
        cast = partial(self.context.cast, self.builder)
        arguments = [cast(value, kind, wanted) for value, wanted in zip(values, signature.args, strict=True)]
        answer = self.context.get_function(function, signature)(self.builder, arguments)
        return cast(answer, signature.return_type, result or signature.return_type)

    def require(self, condition: Any) -> None:
        with self.builder.if_then(self.builder.not_(condition), likely=False):
            self.context.call_conv.return_user_exc(self.builder, ArithmeticError, ())

    def length(self, kind: Any, value: Any) -> Any:
        """The items of a list or an array. 0 for anything else."""
        if isinstance(kind, types.Array):
            return self.context.make_array(kind)(self.context, self.builder, value).nitems
        return self.plain(len, kind, value) if isinstance(kind, types.List) else ir.IntType(64)(0)

    def below(self, number: Any, limit: float) -> Any:
        """Whether a float's size is below the limit. False for nan."""
        return self.builder.fcmp_ordered("<", self.plain(math.fabs, FLOAT, number), number.type(limit))


Rule = tuple[Any, Any, Callable[..., Any]]  # the kind of the operands, that of the result, and `emit(Emitter, *values)`


def _overflowing(name: str) -> Callable[..., Any]:
    def emit(code: Emitter, a: Any, b: Any) -> Any:
        pair = getattr(code.builder, f"s{name}_with_overflow")(a, b)
        code.require(code.builder.not_(code.builder.extract_value(pair, 1)))
        return code.builder.extract_value(pair, 0)

    return emit


def _not_of_least(operation: object, code: Emitter, *values: Any) -> Any:
    """The least integer has no negative, and so cannot be divided by -1 either."""
    differs = [
        code.builder.icmp_signed("!=", value, value.type(bad)) for value, bad in zip(values, (LEAST, -1), strict=False)
    ]
    code.require(code.builder.or_(differs[0], differs[-1]))
    return code.plain(operation, INT, *values)


def _shift(operation: object, code: Emitter, number: Any, places: Any) -> Any:
    code.require(code.builder.icmp_unsigned("<", places, places.type(64)))
    shifted = code.plain(operation, INT, number, places)
    if operation is operator.lshift:
        code.require(code.builder.icmp_signed("==", code.builder.ashr(shifted, places), number))
    return shifted


def _real(operation: object, code: Emitter, *values: Any) -> Any:
    """As `math` does: raises for nan from numbers, and for infinity from finite numbers."""
    builder, answer = code.builder, code.plain(operation, FLOAT, *values, result=FLOAT)
    with builder.if_then(builder.not_(code.below(answer, math.inf)), likely=False):
        excused = cgutils.false_bit
        for value in values:
            unbounded = builder.and_(
                builder.not_(code.below(value, math.inf)), builder.fcmp_ordered("ord", answer, answer)
            )
            excused = builder.or_(excused, builder.or_(unbounded, builder.fcmp_unordered("uno", value, value)))
        code.require(excused)
    return answer


def _logarithm(code: Emitter, number: Any, base: Any) -> Any:
    return code.plain(operator.truediv, FLOAT, _real(math.log, code, number), _real(math.log, code, base))


def _whole(operation: object, code: Emitter, number: Any) -> Any:
    code.require(code.below(number, 2.0**63))
    return code.plain(operation, FLOAT, number, result=INT)


def _whole_power(code: Emitter, base: Any, exponent: Any) -> Any:
    rough = code.plain(math.pow, FLOAT, *(code.builder.sitofp(value, ir.DoubleType()) for value in (base, exponent)))
    code.require(code.below(rough, 2.0**63))
    return code.plain(operator.pow, INT, base, exponent)


def _extreme(comparison: object, kind: Any, code: Emitter, best: Any, *others: Any) -> Any:
    for other in others:
        best = code.builder.select(code.plain(comparison, kind, other, best), other, best)
    return best


_ON_INTEGERS: dict[object, Callable[..., Any]] = {
    **{operation: _overflowing(operation.__name__) for operation in (operator.add, operator.sub, operator.mul)},
    **{operation: partial(_not_of_least, operation) for operation in (operator.neg, operator.floordiv, abs)},
    **{operation: partial(_shift, operation) for operation in (operator.lshift, operator.rshift)},
    operator.invert: lambda code, number: code.builder.not_(number),
}
_TO_WHOLE = (int, round, math.floor, math.ceil, math.trunc)
_REAL_NAMES = (
    "acos acosh asin asinh atan atanh cos cosh exp exp2 expm1 gamma lgamma log log10 log1p log2 sin sinh sqrt tan"
)
_REAL = tuple(getattr(math, name) for name in _REAL_NAMES.split())

_IN_PLACE = {
    getattr(operator, f"i{name}"): getattr(operator, name)
    for name in ("add", "sub", "mul", "floordiv", "pow", "lshift", "rshift")
}

CHECKED = frozenset((*_ON_INTEGERS, *_IN_PLACE, *_TO_WHOLE, *_REAL, operator.pow, pow, math.pow, min, max, float))


def _rule(operation: Any, given: tuple[Any, ...]) -> Rule | None:
    """How to do the operation on these types. None where numba's own way is Python's."""
    kinds = [types.unliteral(each.type if isinstance(each, types.Optional) else each) for each in given]
    if not kinds or not all(isinstance(kind, types.Boolean | types.Integer | types.Float) for kind in kinds):
        return None
    kind, operation = FLOAT if FLOAT in kinds else INT, _IN_PLACE.get(operation, operation)
    if operation in _ON_INTEGERS and kind == INT and (operation is not abs or len(kinds) == 1):
        return INT, INT, _ON_INTEGERS[operation]
    if operation in (min, max) and len(kinds) > 1:
        kind = BOOL if set(kinds) == {BOOL} else kind
        return kind, kind, partial(_extreme, operator.lt if operation is min else operator.gt, kind)
    if len(kinds) == 1:
        if operation is float:
            return FLOAT, FLOAT, lambda _, number: number
        if operation in _TO_WHOLE:
            return kind, INT, partial(_whole, operation) if kind == FLOAT else lambda _, number: number
        if operation in _REAL:
            return FLOAT, FLOAT, partial(_real, operation)
    if len(kinds) == 2:
        if operation is math.log:
            return FLOAT, FLOAT, _logarithm
        # Whether a power of integers is an integer depends on the exponent's sign, so that must be known now.
        if operation in (operator.pow, pow) and kind == INT and getattr(given[1], "literal_value", -1) >= 0:
            return INT, INT, _whole_power
        if operation in (operator.pow, pow, math.pow):
            return FLOAT, FLOAT, partial(_real, math.pow)
    return None


def _require_room(code: Emitter, kinds: tuple[Any, ...], values: Any) -> None:
    """Raises before two lists are joined, or one is repeated, into one that is too long."""
    are_lists = [isinstance(kind, types.List) for kind in kinds]
    sizes = [
        code.length(kind, value) if is_list else code.context.cast(code.builder, value, kind, INT)
        for kind, value, is_list in zip(kinds, values, are_lists, strict=True)
    ]
    length = _overflowing("add" if all(are_lists) else "mul")(code, *sizes)
    code.require(code.builder.icmp_signed("<=", length, length.type(MAX_MADE_ITEMS)))


@cache
def checked(operation: Any) -> Callable[..., Any]:
    """What compiled code calls in place of one of the CHECKED operations."""

    def stand_in(*operands: Any) -> Any:
        """Only numba calls this."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        key, prefer_literal = stand_in, True

        def generic(self, given: tuple[Any, ...], by_name: dict[str, Any]) -> Any:
            if rule := None if by_name else _rule(operation, given):
                return rule[1](*given)
            if any(isinstance(kind, types.Array) for kind in given):
                raise TypingError(refusal(WHOLE_ARRAYS))
            own = self.context.resolve_function_type(self.context.resolve_value_type(operation), given, by_name)
            return (
                None if by_name or own is None or own.return_type == types.unicode_type else own.return_type(*own.args)
            )

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if rule := _rule(operation, signature.args):
            cast = (context.cast(builder, *pair, rule[0]) for pair in zip(values, signature.args, strict=True))
            return rule[2](Emitter(context, builder), *cast)
        if isinstance(signature.return_type, types.List):
            _require_room(Emitter(context, builder), signature.args, values)
        function = context.typing_context.resolve_value_type(operation)
        own = context.typing_context.resolve_function_type(function, signature.args, {})
        return context.get_function(function, own)(builder, values)

    stand_in.__name__ = stand_in.__qualname__ = operation.__name__
    infer_global(stand_in, types.Function(Typing))
    lower_builtin(stand_in, types.VarArg(types.Any))(lower)
    return stand_in


# Registered before anything is compiled: numba reads its registries when a compilation begins.
for _operation in CHECKED:
    checked(_operation)
