"""A set of lanes as the bits of one integer: the bridge between vector code and code for a single game."""

from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from gorilla_sim.engine.machine.lanes import GROUP, I32, I64, LANES, MASK, broadcast, primitive
from gorilla_sim.engine.machine.target import AVX512, GAMES, WIDTH

LaneSet: TypeAlias = int


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), I64)


@primitive(types.int64, MASK, GROUP)
def as_set(builder: Any, mask: Any, lanes: Any) -> Any:
    return builder.shl(_bits(builder, mask), lanes)


@primitive(types.int64, MASK)
def count(builder: Any, mask: Any) -> Any:
    """Of the lanes in which it is true."""
    return builder.ctpop(_bits(builder, mask))


@primitive(MASK, types.int64, GROUP)
def as_mask(builder: Any, members: Any, lanes: Any) -> Any:
    bits = builder.lshr(members, lanes)
    if AVX512:
        return builder.bitcast(builder.trunc(bits, ir.IntType(WIDTH)), MASK.llvm)
    each_bit = LANES.llvm([1 << lane for lane in range(WIDTH)])  # LLVM would take the bits apart one by one
    all_bits = broadcast(builder, builder.trunc(bits, I32), LANES)
    return builder.icmp_unsigned("==", builder.and_(all_bits, each_bit), each_bit)


@primitive(types.int64, types.int64)
def only(builder: Any, lane: Any) -> Any:
    """The set of that lane alone."""
    return builder.shl(I64(1), lane)


@primitive(types.boolean, types.int64, types.int64)
def has(builder: Any, members: Any, lane: Any) -> Any:
    return builder.trunc(builder.lshr(members, lane), ir.IntType(1))


@primitive(types.int64, types.int64)
def lowest(builder: Any, members: Any) -> Any:
    """The first lane of a set that is not empty."""
    return builder.cttz(members, cgutils.false_bit)


class Counter(types.SimpleIteratorType):  # type: ignore[misc]
    """An iterator that is a pointer to one integer: the lanes still to come, or the first lane of the next group."""


@register_model(Counter)
class CounterModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Counter) -> None:
        super().__init__(manager, kind, I64.as_pointer())


@primitive(Counter("Members", types.int64), types.int64)
def each(builder: Any, members: Any) -> Any:
    """The lanes of a set, one by one."""
    return cgutils.alloca_once_value(builder, members)


@primitive(Counter("Groups", GROUP))
def groups(builder: Any) -> Any:
    """All the lanes, a vector at a time."""
    return cgutils.alloca_once_value(builder, I64(0))


def _advance(_: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    state = builder.load(values[0])
    if signature.args[0].yield_type == GROUP:
        end, item, following = GAMES, state, builder.add(state, I64(WIDTH))
    else:
        end, item, following = (
            0,
            builder.cttz(state, cgutils.false_bit),
            builder.and_(state, builder.sub(state, I64(1))),
        )
    result.set_valid(builder.icmp_unsigned("!=", state, I64(end)))
    result.yield_(item)
    builder.store(following, values[0])


lower_builtin("iternext", Counter)(iternext_impl(RefType.UNTRACKED)(_advance))
