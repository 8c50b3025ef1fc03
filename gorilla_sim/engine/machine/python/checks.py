"""What the guards put into a strategy. Each depends on types, so each is one of numba's intrinsics."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.imputils import impl_ret_borrowed
from numba.extending import intrinsic

from gorilla_sim.engine.machine.python.exact import Emitter
from gorilla_sim.engine.machine.python.rewriting import refusal
from gorilla_sim.strategy.limits import MAX_MADE_ITEMS, MAX_TURNS

_NO_TRUTH = (
    "this can return a number or a tuple, not True or False. Compare it, as in view.path > 0, or put bool() round it."
)
_INDEXES = (types.Integer, types.Boolean, types.SliceType)
_TURNS = types.uint64  # no value of a strategy has this type, so it marks what a helper returns with its turns


def _converting(given: Any, result: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return impl_ret_borrowed(context, builder, result, context.cast(builder, values[0], given, result))

    return result(given), emit


@intrinsic  # type: ignore[untyped-decorator]
def require(typing: Any, condition: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        Emitter(context, builder).require(values[0])
        return context.get_dummy_value()

    return types.none(types.boolean), emit


@intrinsic  # type: ignore[untyped-decorator]
def truth(typing: Any, answer: Any) -> Any:
    """The answer as a plain boolean. numba's own cast raises for None."""
    maybe = types.Optional(types.boolean)
    if types.unliteral(answer) not in (types.boolean, types.none, maybe):
        raise TypingError(refusal(_NO_TRUTH))
    return _converting(maybe, types.boolean)


@intrinsic  # type: ignore[untyped-decorator]
def uniform(typing: Any, items: Any) -> Any:
    """A tuple such as (0, 0.5, 1) with one type throughout, so that it can be indexed and looped over."""
    is_mixed = isinstance(items, types.Tuple | types.NamedTuple) and len(items)
    common = typing.unify_types(*map(types.unliteral, items)) if is_mixed else None
    if not common:
        return _converting(items, items)
    result = types.UniTuple(common, len(items))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        parts = zip(cgutils.unpack_tuple(builder, values[0]), items, strict=True)
        made = context.make_tuple(builder, result, [context.cast(builder, *part, common) for part in parts])
        return impl_ret_borrowed(context, builder, result, made)

    return result(items), emit


@intrinsic  # type: ignore[untyped-decorator]
def or_else(typing: Any, value: Any, filler: Any) -> Any:
    """The float `filler` in place of None, where a number may be None."""
    maybe = types.Optional(types.float64)
    if value != types.none and not (isinstance(value, types.Optional) and typing.can_convert(value, maybe)):
        return value(value, filler), _converting(value, value)[1]

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        parts = context.make_helper(builder, maybe, values[0])
        return builder.select(cgutils.as_bool_bit(builder, parts.valid), parts.data, values[1])

    return types.float64(maybe, types.float64), emit


@intrinsic  # type: ignore[untyped-decorator]
def checked_index(typing: Any, items: Any, index: Any) -> Any:
    """The index, once it is known to lie within an array. True and False count 1 and 0, as they do for a tuple."""
    several = isinstance(index, types.BaseTuple)
    given = [types.unliteral(getattr(part, "type", part)) for part in (index if several else [index])]
    is_array = isinstance(items, types.Array)
    if is_array and (len(given) > items.ndim or not all(isinstance(part, _INDEXES) for part in given)):
        reason = f"this array takes up to {items.ndim} whole numbers for an index, not {', '.join(map(str, given))}."
        raise TypingError(refusal(reason))
    parts = [types.int64 if isinstance(part, types.Integer | types.Boolean) else part for part in given]
    result = types.Tuple(parts) if several else parts[0]

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        whole = context.cast(builder, values[1], index, result)
        places = cgutils.unpack_tuple(builder, whole) if several else [whole]
        array = context.make_array(items)(context, builder, values[0]) if is_array else None
        for part, place, length in zip(
            parts, places, cgutils.unpack_tuple(builder, array.shape) if array else (), strict=False
        ):
            if part == types.int64:
                from_start = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, length), place)
                Emitter(context, builder).require(builder.icmp_unsigned("<", from_start, length))
        return whole

    return result(items, index), emit


@intrinsic  # type: ignore[untyped-decorator]
def with_room(typing: Any, items: Any) -> Any:
    """Raises if a list may not grow."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        code = Emitter(context, builder)
        length = code.length(items, values[0])
        code.require(builder.icmp_signed("<=", length, length.type(MAX_MADE_ITEMS)))
        return context.get_dummy_value()

    return types.none(items), emit


def _has_turns(result: Any) -> bool:
    return isinstance(result, types.Tuple) and len(result) == 2 and result[1] == _TURNS


@intrinsic  # type: ignore[untyped-decorator]
def with_turns(typing: Any, value: Any, turns: Any) -> Any:
    """What a helper returns, so that its loops count for its caller."""
    result = types.Tuple([types.unliteral(value), _TURNS])

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return impl_ret_borrowed(context, builder, result, context.make_tuple(builder, result, values))

    return result(*result), emit


@intrinsic  # type: ignore[untyped-decorator]
def without_turns(typing: Any, result: Any) -> Any:
    if not _has_turns(result):
        return _converting(result, result)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return impl_ret_borrowed(context, builder, result[0], builder.extract_value(values[0], 0))

    return result[0](result), emit


@intrinsic  # type: ignore[untyped-decorator]
def add_turns(typing: Any, turns: Any, spent: Any) -> Any:
    """Adds a helper's turns, one for each item of a list or array, or else none. Raises past the limit."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        code = Emitter(context, builder)
        more = builder.extract_value(values[1], 1) if _has_turns(spent) else code.length(spent, values[1])
        total = builder.add(values[0], more)
        # With room to spare, so that plain Python is sure to stop too, and to say where.
        code.require(builder.icmp_signed("<=", total, total.type(2 * MAX_TURNS)))
        return total

    return types.int64(types.int64, spent), emit
