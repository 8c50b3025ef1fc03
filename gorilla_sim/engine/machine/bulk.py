"""Reading, copying and adding up several items of memory at once."""

from typing import Any

from llvmlite import ir
from numba import types

from gorilla_sim.engine.machine.lanes import I32, I64, LANES, Group, Lanes, define
from gorilla_sim.engine.machine.memory import Reference, Struct, first_item
from gorilla_sim.engine.machine.target import PIECE, WIDTH


def look_up(array: Struct, indexes: Struct, lanes: Group) -> Lanes:
    """In each of the lanes, the 32-bit item of the array at that lane's index."""


def eight_bytes(array: Struct, indexes: Struct, lanes: Group, offset: int) -> Any:
    """In each of the lanes, the bytes from that lane's index plus the offset on, as a low and a high half."""


def add_powers(sums: Struct, struct: Struct, first: int) -> None:
    """For four columns of the 32-bit rows that open the struct: add row r to `sums[r][0]`, and its squares to `[1]`."""


def copy_piece(to: Struct, at: int, source: Struct, start: int) -> None:
    """Copy PIECE bytes from `source[start]` on to `to[at]` on. Both are arrays of bytes."""


def copy_struct(to: Struct, source: Struct) -> None:
    """Copy every field. Both are of one type."""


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


def _look_up(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _gather(context, builder, signature.args[0], values, I64(0), I32)


def _eight_bytes(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    whole = _gather(context, builder, signature.args[0], values, values[3], I64)
    both = builder.bitcast(whole, ir.VectorType(I32, 2 * WIDTH))
    halves = [builder.shuffle_vector(both, both, LANES.llvm(list(range(half, 2 * WIDTH, 2)))) for half in (0, 1)]
    return context.make_tuple(builder, signature.return_type, halves)


def _add_powers(context: Any, builder: Any, signature: Any, values: Any) -> Any:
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


def _copy_piece(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    def place(at: int) -> Any:
        array, offset = values[at : at + 2]
        last = builder.add(offset, I64(PIECE - 1))
        return builder.gep(first_item(context, builder, array, signature.args[at], last), [offset])

    return _copy(context, builder, place(0), place(2), PIECE)


def _copy_struct(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _copy(context, builder, values[0], values[1], signature.args[0].layout.itemsize)


_Number = types.Integer
define(look_up, lambda *_: LANES, _look_up, Reference, Reference, types.Type)
define(eight_bytes, lambda *_: types.UniTuple(LANES, 2), _eight_bytes, Reference, Reference, types.Type, _Number)
define(add_powers, lambda *_: types.none, _add_powers, Reference, Reference, _Number)
define(copy_piece, lambda *_: types.none, _copy_piece, Reference, _Number, Reference, _Number)
define(copy_struct, lambda *_: types.none, _copy_struct, Reference, Reference)
