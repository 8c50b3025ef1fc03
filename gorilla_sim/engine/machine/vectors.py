"""Vectors and structs for numba, so that code for many games reads like code for one.

`Lanes` is an unsigned 32-bit number for each game. It wraps and is never widened. `Mask` is a truth value for each.
Both have Python's operators, and a plain integer on the other side stands for itself in every lane. A `Group` names the
games of one vector, as an index into a row. A short row may also be one vector by itself: see the structs.

The operators are lowered straight to LLVM instructions: `numba.extending.overload` would compile a function for each.
"""

import operator
from collections.abc import Callable
from hashlib import sha256
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer, infer_global, signature
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from gorilla_sim.engine.machine import AVX2, AVX512, CHECKED, FIXED_NAME, GAMES, PIECE, WIDTH

Lanes: TypeAlias = Any
Mask: TypeAlias = Any
Group: TypeAlias = Any

I32, I64 = ir.IntType(32), ir.IntType(64)
ANY_ARGUMENTS = types.VarArg(types.Any)


class Plain(types.Type):  # type: ignore[misc]
    """A numba type that is one LLVM value."""

    def __init__(self, name: str, llvm: Any) -> None:
        self.llvm = llvm
        super().__init__(name)


@register_model(Plain)
class PlainModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Plain) -> None:
        super().__init__(manager, kind, kind.llvm)


class Vector(Plain):
    def __init__(self, item: Any, width: int) -> None:
        self.item, self.width = item, width
        super().__init__(f"{'Lanes' if item == I32 else 'Mask'}{width}", ir.VectorType(item, width))

    def like(self, *kinds: Any) -> "Vector":
        """This type, as wide as the first vector among those."""
        return Vector(self.item, next((kind for kind in kinds if isinstance(kind, Vector)), self).width)


register_model(Vector)(PlainModel)
LANES, MASK, GROUP = Vector(I32, WIDTH), Vector(ir.IntType(1), WIDTH), Plain("Group", I64)


def define(function: Any, result: Callable[..., Any], emit: Callable[..., Any], *accepts: Any) -> None:
    """Teach numba `function` for arguments of the classes in `accepts`.

    `result(*types)` is the type that it returns. `emit` is a numba lowering.
    """
    fixed = accepts != (ANY_ARGUMENTS,)

    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, _: Any) -> Any:
            fits = len(given) == len(accepts) and all(map(isinstance, given, accepts)) if fixed else True
            return signature(result(*given), *given) if fits else None

    Template.key = function
    infer_global(function, types.Function(infer(Template)))
    lower_builtin(function, *accepts)(emit)


def lowering(result: Any, *accepts: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorates a numba lowering, to make it a function that compiled code can call with arguments of those classes."""

    def decorate(emit: Callable[..., Any]) -> Any:
        define(emit, lambda *_: result, emit, *accepts)
        return emit

    return decorate


def spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Vector) -> Any:
    """The value as a vector: an integer is copied into every lane."""
    if isinstance(kind, Vector):
        return value
    first = builder.insert_element(lanes.llvm(None), context.cast(builder, value, kind, types.uint32), I32(0))
    return builder.shuffle_vector(first, first, lanes.llvm(None))


def _lanewise(instruction: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given, lanes = zip(values, signature.args, strict=True), LANES.like(*signature.args)
        return instruction(builder, *(spread(context, builder, value, kind, lanes) for value, kind in given))

    return emit


def _operator(function: Any, instruction: Callable[..., Any], result: Vector | None = None) -> None:
    for sides in (Vector, Vector), (Vector, types.Integer), (types.Integer, Vector):
        define(function, lambda a, b: (result or (a if a == b else LANES)).like(a, b), _lanewise(instruction), *sides)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.icmp_unsigned(symbol, a, b)


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.icmp_unsigned(symbol, a, b), a, b)


_SAME = {name: name for name in ("add", "sub", "mul", "and_", "or_", "xor")}
for _name, _instruction in (_SAME | {"lshift": "shl", "rshift": "lshr", "floordiv": "udiv", "mod": "urem"}).items():
    for _form in _name, f"i{_name.rstrip('_')}":  # as in `a + b` and in `a += b`
        _operator(getattr(operator, _form), getattr(ir.IRBuilder, _instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _operator(getattr(operator, _name), _comparison(_symbol), MASK)
_operator(min, _extreme("<"))
_operator(max, _extreme(">"))
define(operator.invert, lambda kind: kind, _lanewise(ir.IRBuilder.not_), Vector)


def primitive(result: Any, *accepts: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorates `(builder, *values) -> value`, to make it a function of `values` that compiled code can call.

    A vector type stands for any width.
    """

    def decorate(instruction: Callable[..., Any]) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def convert(value: Any, kind: Any, wanted: Any) -> Any:
                if isinstance(wanted, Vector):
                    return spread(context, builder, value, kind, LANES.like(*signature.args))
                return context.cast(builder, value, kind, wanted)

            return instruction(builder, *map(convert, values, signature.args, accepts))

        typed = result.like if isinstance(result, Vector) else lambda *_: result
        define(instruction, typed, emit, *[types.Type] * len(accepts))
        return instruction

    return decorate


@primitive(LANES, MASK, LANES, LANES)
def where(builder: Any, mask: Any, yes: Any, no: Any) -> Any:
    return builder.select(mask, yes, no)


@primitive(types.int64, LANES, types.int64)
def item(builder: Any, lanes: Any, index: Any) -> Any:
    return builder.zext(builder.extract_element(lanes, index), I64)


@primitive(LANES, LANES, LANES)
def items(builder: Any, lanes: Any, indexes: Any) -> Any:
    """In each lane, the item of `lanes`, which are eight, at that lane's index."""
    if AVX2:  # LLVM does not find this instruction by itself
        return intrinsic(builder, "x86.avx2.permd", lanes.type, lanes, indexes)
    found = lanes.type(None)
    for lane in map(I32, range(lanes.type.count)):
        value = builder.extract_element(lanes, builder.extract_element(indexes, lane))
        found = builder.insert_element(found, value, lane)
    return found


@primitive(types.int64, LANES)
def greatest(builder: Any, lanes: Any) -> Any:
    """Of the lanes, taken as signed numbers."""
    return builder.sext(intrinsic(builder, f"vector.reduce.smax.v{lanes.type.count}i32", I32, lanes), I64)


def intrinsic(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values)


# A set of lanes as the bits of one integer: the bridge between vector code and code for a single game.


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


# Structs for numba: items of numpy's structured types, as bare pointers.
#
# A field is an attribute. An array is indexed by an integer for one item, by a `Group` for a vector of neighbours, or
# by `[:]` for all of it as one vector. Whole numbers of any size are read as int64, which keeps numba's unsigned
# arithmetic out of the kernel. Every index is checked if NUMBA_BOUNDSCHECK is set.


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


# Reading, copying and adding up several items of memory at once.


def _gather(context: Any, builder: Any, kind: Reference, values: Any, offset: Any, item: Any) -> Any:
    """By plain loads, which are quicker than the instruction for it."""
    (array, indexes, lanes, *_), found, size = values, ir.VectorType(item, WIDTH)(None), kind.item.itemsize
    for lane in range(WIDTH):
        place = builder.gep(builder.bitcast(indexes, I32.as_pointer()), [builder.add(lanes, I64(lane))])
        # Atomic, or LLVM would pick the index out of the vector that was stored there, which is slower than a load.
        index = builder.add(builder.zext(builder.load_atomic(place, "unordered", 4), I64), offset)
        start = first_item(context, builder, array, kind, builder.add(index, I64(item.width // 8 // size - 1)))
        pointer = builder.bitcast(builder.gep(start, [builder.mul(index, I64(size))]), item.as_pointer())
        found = builder.insert_element(found, builder.load(pointer, align=1), I32(lane))
    return found


@lowering(LANES, Reference, Reference, Plain)
def look_up(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """`(array, indexes, lanes)`: in each of the lanes, the 32-bit item of the array at that lane's index."""
    return _gather(context, builder, signature.args[0], values, I64(0), I32)


@lowering(types.UniTuple(LANES, 2), Reference, Reference, Plain, types.Integer)
def eight_bytes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """`(array, indexes, lanes, offset)`: the bytes from each lane's index plus the offset on, in two halves."""
    whole = _gather(context, builder, signature.args[0], values, values[3], I64)
    both = builder.bitcast(whole, ir.VectorType(I32, 2 * WIDTH))
    halves = [builder.shuffle_vector(both, both, LANES.llvm(list(range(half, 2 * WIDTH, 2)))) for half in (0, 1)]
    return context.make_tuple(builder, signature.return_type, halves)


@lowering(types.none, Reference, Reference, types.Integer)
def add_powers(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """`(sums, struct, first)`: adds four columns of the struct's row r to `sums[r][0]`, and their squares to `[1]`."""
    (sums, struct, first), (rows, _, width) = values, signature.args[0].layout.shape

    def four(start: Any, row: int, item: Any) -> Any:
        pointer = builder.gep(builder.bitcast(start, item.as_pointer()), [builder.add(first, I64(row * width))])
        return builder.bitcast(pointer, ir.VectorType(item, 4).as_pointer())

    for row in range(rows):
        numbers = builder.sext(builder.load(four(struct, row, I32), align=4), ir.VectorType(I64, 4))
        for index, power in enumerate((numbers, builder.mul(numbers, numbers))):
            total = four(sums, 2 * row + index, I64)
            builder.store(builder.add(builder.load(total, align=8), power), total, align=8)
    return context.get_dummy_value()


def _copy(context: Any, builder: Any, to: Any, source: Any, size: int) -> Any:
    to, source = (builder.bitcast(pointer, ir.VectorType(I32, size // 4).as_pointer()) for pointer in (to, source))
    builder.store(builder.load(source, align=1), to, align=1)
    return context.get_dummy_value()


@lowering(types.none, Reference, types.Integer, Reference, types.Integer)
def copy_piece(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """`(to, at, source, start)`: copies PIECE bytes from `source[start]` on to `to[at]` on."""

    def place(at: int) -> Any:
        array, offset = values[at : at + 2]
        last = builder.add(offset, I64(PIECE - 1))
        return builder.gep(first_item(context, builder, array, signature.args[at], last), [offset])

    return _copy(context, builder, place(0), place(2), PIECE)


@lowering(types.none, Reference, Reference)
def copy_struct(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """`(to, source)`: copies every field. Both are of one type."""
    return _copy(context, builder, values[0], values[1], signature.args[0].layout.itemsize)
