"""Numpy records for numba, as bare pointers.

A field is an attribute. An array is indexed by an integer for one item, by a `Group` for a vector of neighbours, or by
`Lanes` for a gather. Whole numbers of any size are read as int64, which keeps numba's unsigned arithmetic out of the
kernel. Every index is checked if NUMBA_BOUNDSCHECK is set.
"""

import operator
from hashlib import sha256
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic, register_model

from gorilla_sim.engine.machine.lanes import GROUP, I32, I64, LANES, MASK, PlainModel, define, spread
from gorilla_sim.engine.machine.spans import FIXED_NAME
from gorilla_sim.engine.machine.target import CHECKED, WIDTH

Record: TypeAlias = Any

BYTE = ir.IntType(8)


class Reference(types.Type):  # type: ignore[misc]
    """Points to a record, an array or a span."""

    llvm = BYTE.as_pointer()

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.layout = dtype
        super().__init__(f"Reference{sha256(repr((dtype, dtype.metadata)).encode()).hexdigest()[:8]}")

    @property
    def item(self) -> np.dtype[Any]:
        shape = self.layout.shape
        return np.dtype((self.layout.base, shape[1:]) if shape else (self.layout.metadata or {})["of"])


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
    dtype, offset = (kind.layout.fields or {})[name][:2]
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


def _start(context: Any, builder: Any, array: Any, kind: Reference, *indexes: Any) -> Any:
    """The array's first item. The indexes are what must lie inside it."""
    if kind.layout.shape:
        length = I64(kind.layout.shape[0])
    else:
        length = _get_field(context, builder, kind, array, "length")
        array = builder.inttoptr(_get_field(context, builder, kind, array, "address"), Reference.llvm)
    for index in indexes if CHECKED else ():
        with builder.if_then(builder.icmp_unsigned(">=", index, length), likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ())
    return array


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, by = signature.args[:2]
    index = values[1] if by == GROUP else context.cast(builder, values[1], by, types.int64)
    start = _start(context, builder, values[0], kind, builder.add(index, I64(WIDTH - 1)) if by == GROUP else index)
    pointer = builder.gep(start, [builder.mul(index, I64(kind.item.itemsize))], inbounds=True)
    return builder.bitcast(pointer, LANES.llvm.as_pointer()) if by == GROUP else pointer


def _gather(context: Any, builder: Any, array: Any, kind: Reference, index: Any, bits: int) -> Any:
    """That many bits from each index on."""
    beyond = I64(bits // 8 // kind.item.itemsize - 1)
    lasts = [
        builder.add(builder.zext(builder.extract_element(index, I32(i)), I64), beyond) for i in range(WIDTH * CHECKED)
    ]
    item, result = ir.IntType(8 * kind.item.itemsize), ir.VectorType(ir.IntType(bits), WIDTH)
    start = builder.bitcast(_start(context, builder, array, kind, *lasts), item.as_pointer())
    pointers = builder.gep(start, [index], source_etype=item)
    pointers.type = ir.VectorType(start.type, WIDTH)  # llvmlite does not infer a vector of pointers
    pointers = builder.bitcast(pointers, ir.VectorType(result.element.as_pointer(), WIDTH))
    arguments = [pointers, I32(1), MASK.llvm([1] * WIDTH), result(None)]
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    name = f"llvm.masked.gather.v{WIDTH}i{bits}.v{WIDTH}p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, by = signature.args
    if by == LANES:
        return _gather(context, builder, values[0], kind, values[1], 32)
    pointer = _locate(context, builder, signature, values)
    return builder.load(pointer, align=4) if by == GROUP else _read(context, builder, pointer, kind.item)


def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, by, given = signature.args
    pointer = _locate(context, builder, signature, values)
    if by == GROUP:
        # LLVM would turn load, select, store into a masked store, which is very slow with AVX2 on AMD. The fence
        # prevents that, and is no instruction itself.
        floats = ir.VectorType(ir.FloatType(), WIDTH)
        name = f"llvm.arithmetic.fence.v{WIDTH}f32"
        fence = cgutils.get_or_insert_function(builder.module, ir.FunctionType(floats, [floats]), name)
        fenced = builder.call(fence, [builder.bitcast(spread(context, builder, values[2], given), floats)])
        builder.store(builder.bitcast(fenced, LANES.llvm), pointer, align=4)
    else:
        _write(context, builder, pointer, kind.item, values[2], given)
    return context.get_dummy_value()


def _eight_bytes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    wide = _gather(context, builder, values[0], signature.args[0], values[1], 64)
    halves = [builder.trunc(half, LANES.llvm) for half in (wide, builder.lshr(wide, wide.type([32] * WIDTH)))]
    return context.make_tuple(builder, signature.return_type, halves)


def eight_bytes(array: Record, index: Any) -> Any:
    """In each lane, the four bytes from `array[index]` on and the four after them, by a single gather."""


infer_getattr(Fields)
lower_getattr_generic(Reference)(_get_field)
lower_setattr_generic(Reference)(_set_field)
define(
    operator.getitem,
    lambda a, by: LANES if by in (GROUP, LANES) else _type_of(a.item),
    _get_item,
    Reference,
    types.Type,
)
define(operator.setitem, lambda *_: types.none, _set_item, Reference, types.Type, types.Type)
define(eight_bytes, lambda *_: types.UniTuple(LANES, 2), _eight_bytes, Reference, types.Type)
