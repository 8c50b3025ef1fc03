"""A set of lanes as the bits of one integer: the bridge between vector code and code for a single game."""

from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from gorilla_sim.engine.machine.lanes import GROUP, I64, MASK, primitive
from gorilla_sim.engine.machine.target import WIDTH

LaneSet: TypeAlias = int


@primitive(types.int64, MASK, GROUP)
def as_set(builder: Any, mask: Any, lanes: Any) -> Any:
    return builder.shl(builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), I64), lanes)


@primitive(MASK, types.int64, GROUP)
def as_mask(builder: Any, members: Any, lanes: Any) -> Any:
    return builder.bitcast(builder.trunc(builder.lshr(members, lanes), ir.IntType(WIDTH)), MASK.llvm)


@primitive(types.boolean, MASK)
def anywhere(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


class Members(types.SimpleIteratorType):  # type: ignore[misc]
    """An iterator: a pointer to the set of lanes still to come."""


@register_model(Members)
class MembersModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Members) -> None:
        super().__init__(manager, kind, I64.as_pointer())


@primitive(Members("Members", types.int64), types.int64)
def each(builder: Any, members: Any) -> Any:
    return cgutils.alloca_once_value(builder, members)


def _next_member(_: Any, builder: Any, __: Any, values: Any, result: Any) -> None:
    members = builder.load(values[0])
    result.set_valid(builder.icmp_unsigned("!=", members, I64(0)))
    result.yield_(builder.cttz(members, cgutils.false_bit))
    builder.store(builder.and_(members, builder.sub(members, I64(1))), values[0])


lower_builtin("iternext", Members)(iternext_impl(RefType.UNTRACKED)(_next_member))
