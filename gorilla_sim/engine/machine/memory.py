"""Structs for numba: items of numpy's structured types, as bare pointers.

A field is an attribute. An array is indexed by an integer for one item, by a `Group` for a vector of neighbours, or by
`[:]` for all of it as one vector. Whole numbers of any size are read as int64, which keeps numba's unsigned arithmetic
out of the kernel. Every index is checked if NUMBA_BOUNDSCHECK is set.
"""

import operator
from hashlib import sha256
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic, register_model

from gorilla_sim.engine.machine.lanes import GROUP, I32, I64, LANES, PlainModel, Vector, define, intrinsic, spread
from gorilla_sim.engine.machine.spans import FIXED_NAME
from gorilla_sim.engine.machine.target import AVX512, CHECKED, WIDTH

Struct: TypeAlias = Any

BYTE = ir.IntType(8)


class Reference(types.Type):  # type: ignore[misc]
    """Points to a record, an array or a span."""

    llvm = BYTE.as_pointer()

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.layout = dtype
        super().__init__(f"Reference{sha256(repr((dtype, dtype.metadata)).encode()).hexdigest()[:8]}")

    @property
    def item(self) -> np.dtype[Any]:
        layout: Any = self.layout
        return np.dtype((layout.base, layout.shape[1:]) if layout.shape else layout.metadata["of"])


register_model(Reference)(PlainModel)


def _type_of(dtype: np.dtype[Any]) -> Any:
    return {"V": Reference, "i": lambda _: types.int64, "u": lambda _: types.int64}.get(dtype.kind, from_dtype)(dtype)


def _read(context: Any, builder: Any, pointer: Any, dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "V":
        return pointer
    stored = from_dtype(dtype)
    value = context.unpack_value(builder, stored, builder.bitcast(pointer, context.get_data_type(stored).as_pointer()))
    return context.cast(builder, value, stored, _type_of(dtype))


def _write(context: Any, builder: Any, pointer: Any, dtype: np.dtype[Any], value: Any, kind: Any) -> None:
    stored = from_dtype(dtype)
    pointer = builder.bitcast(pointer, context.get_data_type(stored).as_pointer())
    context.pack_value(builder, stored, context.cast(builder, value, kind, stored), pointer)


def _field(builder: Any, record: Any, kind: Reference, name: str) -> tuple[Any, np.dtype[Any]]:
    dtype, offset = dict(kind.layout.fields or {})[name][:2]
    return builder.gep(record, [I64(offset)], inbounds=True), dtype


class Fields(AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return _type_of(kind.layout[name]) if name in (kind.layout.names or ()) else None


def _get_field(context: Any, builder: Any, kind: Reference, record: Any, name: str) -> Any:
    pointer, dtype = _field(builder, record, kind, name)
    value = _read(context, builder, pointer, dtype)
    if FIXED_NAME in (dtype.metadata or ()):
        constant = builder.module.globals.get(FIXED_NAME) or ir.GlobalVariable(builder.module, I64, FIXED_NAME)
        constant.linkage, constant.initializer = "weak", I64(0)
        fixed = builder.load(constant)
        return builder.select(builder.icmp_unsigned("==", fixed, I64(0)), value, fixed)
    return value


def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    _write(context, builder, *_field(builder, values[0], signature.args[0], name), values[1], signature.args[1])


def first_item(context: Any, builder: Any, array: Any, kind: Reference, *indexes: Any) -> Any:
    """The array's first item. The indexes are what must lie inside it."""
    if kind.layout.shape:
        length = I64(kind.layout.shape[0])
    else:
        address, length = (
            builder.load(builder.gep(builder.bitcast(array, I64.as_pointer()), [I64(i)])) for i in (0, 1)
        )
        address.set_metadata("invariant.load", builder.module.add_metadata([]))  # or every store would reload it
        array = builder.inttoptr(address, Reference.llvm)
    for index in indexes if CHECKED else ():
        with builder.if_then(builder.icmp_unsigned(">=", index, length), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ())
    return array


def _item_type(array: Reference, by: Any) -> Any:
    if isinstance(by, types.SliceType):
        return {4: Vector(I32, array.layout.shape[0])}[array.item.itemsize]
    return {4: LANES}[array.item.itemsize] if by == GROUP else _type_of(array.item)


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, by = signature.args[:2]
    if isinstance(by, types.SliceType):
        return values[0]
    index = values[1] if by == GROUP else context.cast(builder, values[1], by, types.int64)
    start = first_item(context, builder, values[0], kind, builder.add(index, I64(WIDTH - 1)) if by == GROUP else index)
    return builder.gep(start, [builder.mul(index, I64(kind.item.itemsize))], inbounds=True)


def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    wanted, pointer = signature.return_type, _locate(context, builder, signature, values)
    if isinstance(wanted, Vector):
        return builder.load(builder.bitcast(pointer, wanted.llvm.as_pointer()), align=4)
    return _read(context, builder, pointer, signature.args[0].item)


def _unmasked(builder: Any, lanes: Any) -> Any:
    """Keeps LLVM from turning load, select, store into a masked store, which is very slow with AVX2 on AMD."""
    if AVX512:
        return lanes
    floats = ir.VectorType(ir.FloatType(), lanes.type.count)
    fence = f"arithmetic.fence.v{floats.count}f32"  # no instruction comes of it
    return builder.bitcast(intrinsic(builder, fence, floats, builder.bitcast(lanes, floats)), lanes.type)


def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, by, given = signature.args
    stored, pointer = _item_type(kind, by), _locate(context, builder, signature, values)
    if isinstance(stored, Vector):
        lanes = _unmasked(builder, spread(context, builder, values[2], given, stored))
        builder.store(lanes, builder.bitcast(pointer, lanes.type.as_pointer()), align=4)
    else:
        _write(context, builder, pointer, kind.item, values[2], given)
    return context.get_dummy_value()


infer_getattr(Fields)
lower_getattr_generic(Reference)(_get_field)
lower_setattr_generic(Reference)(_set_field)
define(operator.getitem, _item_type, _get_item, Reference, types.Type)
define(operator.setitem, lambda *_: types.none, _set_item, Reference, types.Type, types.Type)
