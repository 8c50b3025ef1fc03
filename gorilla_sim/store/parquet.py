"""Writes a batch's raw table as a Parquet file, in under half the time that Arrow's own writer takes.

That writer hashes and packs value by value, which takes longer than playing the games. Nearly every column here holds
whole numbers from a short range. So the range itself is the dictionary, and numpy packs a whole column at once:

    PAR1 | for each column: its dictionary's page, if any, and one page of data | footer | the footer's length | PAR1

The numbers of the fields are those of `parquet.thrift`, in Apache's parquet-format.
"""

from base64 import b64encode
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from gorilla_sim.store.thrift import Long, Struct, struct, varint, zigzag

_MAGIC = b"PAR1"
_PLAIN, _RLE, _DELTAS, _BY_DICTIONARY = 0, 3, 5, 8  # encodings
_DATA_PAGE, _DICTIONARY_PAGE = 0, 2
_ZSTD = 6
_MOST_ENTRIES = 2**12  # of a dictionary that is a range of numbers
_BLOCK, _MINIBLOCKS = 1024, 4  # deltas to a block, and its parts
_CODEC = pa.Codec("zstd", 1)


class _Type(NamedTuple):
    physical: int
    converted: int | None = None
    stored_as: str | None = None  # numpy's name for the physical type


_TEXT = _Type(6, 0)
_TYPES = {
    pa.bool_(): _Type(0),
    pa.uint8(): _Type(1, 11, "<i4"),
    pa.int8(): _Type(1, 15, "<i4"),
    pa.int16(): _Type(1, 16, "<i4"),
    pa.int32(): _Type(1, None, "<i4"),
    pa.int64(): _Type(2, None, "<i8"),
    pa.float32(): _Type(4, None, "<f4"),
    pa.float64(): _Type(5, None, "<f8"),
}


class _Encoded(NamedTuple):
    encoding: int
    data: bytes
    entries: int = 0
    dictionary: bytes = b""


def encode(table: pa.Table) -> bytes:
    """Its columns hold numbers, booleans or dictionaries, and `game` never falls from row to row."""
    file, rows, fields = bytearray(_MAGIC), Long(len(table)), pa.schema(map(_as_read, table.schema))
    chunks = [_write_column(file, *each) for each in zip(fields, table.columns, strict=True) if rows]
    # Type, whether values may be missing, name, and the type to read it as.
    schema = [{1: _type(f).physical, 3: int(f.nullable), 4: f.name.encode(), 6: _type(f).converted} for f in fields]
    footer = struct(
        {
            1: 2,  # the format's version
            2: [{4: b"schema", 5: len(schema)}, *schema],
            3: rows,
            4: [{1: chunks, 2: Long(len(file)), 3: rows}] if rows else [],  # row groups
            5: [{1: b"ARROW:schema", 2: b64encode(fields.serialize())}],  # which tells pandas the categories
            6: b"gorilla-sim",
            7: [{1: {}}] * len(schema),  # each column's values are ordered as its type says
        }
    )
    return b"".join((file, footer, len(footer).to_bytes(4, "little"), _MAGIC))


def _as_read(field: pa.Field) -> pa.Field:
    """A dictionary of text is read back as categories. One of numbers is read as plain numbers, with none missing."""
    numbers = pa.types.is_dictionary(field.type) and field.type.value_type in _TYPES
    return pa.field(field.name, field.type.value_type, nullable=False) if numbers else field


def _type(field: pa.Field) -> _Type:
    return _TEXT if pa.types.is_dictionary(field.type) else _TYPES[field.type]


def _write_column(file: bytearray, field: pa.Field, chunks: pa.ChunkedArray) -> Struct:
    """Adds the column's pages to the file, and gives its entry in the footer."""
    column = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    encoding, data, entries, dictionary = _encoded(field, column)
    if field.nullable:
        all_present = varint(len(column) << 1) + b"\1"  # a run of one value
        present = _run(np.asarray(column.is_valid()), 1) if column.null_count else all_present
        data = len(present).to_bytes(4, "little") + present + data
    start = len(file)
    size = _write_page(file, _DICTIONARY_PAGE, dictionary, {7: {1: entries, 2: _PLAIN}}) if entries else 0
    data_start = len(file)
    size += _write_page(file, _DATA_PAGE, data, {5: {1: len(column), 2: encoding, 3: _RLE, 4: _RLE}})
    return {
        2: Long(0),
        3: {
            1: _type(field).physical,
            2: sorted({_PLAIN, _RLE, encoding}),
            3: [field.name.encode()],
            4: _ZSTD,
            5: Long(len(column)),
            6: Long(size),
            7: Long(len(file) - start),
            9: Long(data_start),
            11: Long(start) if entries else None,
            12: _bounds(np.asarray(column)) if field.name == "game" else None,
        },
    }


def _bounds(games: NDArray[np.int64]) -> Struct:
    """The greatest and the least, by which a query skips whole files."""
    return {5: games[-1].tobytes(), 6: games[0].tobytes()}


def _write_page(file: bytearray, kind: int, content: bytes, details: Struct) -> int:
    """Gives the size that the page would have without compression."""
    compressed = _CODEC.compress(content, asbytes=True)
    header = struct({1: kind, 2: len(content), 3: len(compressed), **details})
    file += header + compressed
    return len(header) + len(content)


def _encoded(field: pa.Field, column: pa.Array) -> _Encoded:
    """The values that are not missing."""
    if pa.types.is_dictionary(field.type):
        words = [word.encode() for word in column.dictionary.to_pylist()]
        dictionary = b"".join(len(word).to_bytes(4, "little") + word for word in words)
        return _by_dictionary(_present(column.indices), len(words), dictionary)
    stored_as = _type(field).stored_as
    if isinstance(column, pa.DictionaryArray):
        numbers = np.asarray(column.dictionary, stored_as)
        return _by_dictionary(np.asarray(column.indices), len(numbers), numbers.tobytes())
    values = _present(column)
    if field.name == "game":
        return _Encoded(_DELTAS, _deltas(values))
    if values.dtype == bool:
        return _Encoded(_PLAIN, _packed(values, 1).tobytes())
    if values.dtype.kind in "iu" and len(values):
        least, most = int(values.min()), int(values.max())
        if most - least < _MOST_ENTRIES:
            numbers = least + np.arange(most - least + 1, dtype=stored_as)
            return _by_dictionary((values - least).view(f"u{values.itemsize}"), len(numbers), numbers.tobytes())
    return _Encoded(_PLAIN, values.astype(stored_as, copy=False).tobytes())


def _present(column: pa.Array) -> NDArray[Any]:
    return np.asarray(column.drop_null() if column.null_count else column)


def _by_dictionary(places: NDArray[Any], entries: int, dictionary: bytes) -> _Encoded:
    width = _width(entries - 1)
    return _Encoded(_BY_DICTIONARY, bytes([width]) + _run(places, width), entries, dictionary)


def _deltas(values: NDArray[Any]) -> bytes:
    """The first value, then the steps in blocks. A block opens with its least step, and the width of each part."""
    steps = np.diff(values)
    width = _width(int(steps.max(initial=0)))
    blocks = _packed(steps, width, _BLOCK).reshape(-1, _BLOCK * width // 8)
    heads = np.tile(np.array([0] + [width] * _MINIBLOCKS, np.uint8), (len(blocks), 1))
    head = varint(_BLOCK) + varint(_MINIBLOCKS) + varint(len(values)) + zigzag(int(values[0]))
    return head + np.hstack([heads, blocks]).tobytes()


def _run(numbers: NDArray[Any], width: int) -> bytes:
    """One run of packed numbers, after a count of their groups of eight."""
    packed = _packed(numbers, width)
    return varint(len(packed) // width << 1 | 1) + packed.tobytes()


def _width(greatest: int) -> int:
    """Bits to a number. A power of two is quick to pack, and compresses well since it keeps step with the bytes."""
    return 1 << max(greatest.bit_length() - 1, 0).bit_length()


def _packed(numbers: NDArray[Any], width: int, group: int = 8) -> NDArray[np.uint8]:
    """The numbers side by side from the lowest bit up, with zeros to fill the last group."""
    packed = np.zeros(len(numbers) + -len(numbers) % group, f"<u{max(width // 8, 1)}")
    packed[: len(numbers)] = numbers
    while width < 8:  # each pair of bytes becomes one
        pairs = packed.view("<u2")
        packed, width = (pairs | pairs >> 8 - width).astype(np.uint8), 2 * width
    return packed.view(np.uint8)
