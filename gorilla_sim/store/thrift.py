"""As much of Thrift's compact protocol as it takes to write Parquet's headers and footer."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

Struct: TypeAlias = Mapping[int, "Value | None"]  # by field number, in rising order; None leaves a field out
Value: TypeAlias = "int | bytes | Struct | Sequence[Value]"


class Long(int):
    """A field of 64 bits. A plain `int` is one of 32."""


_LONG_LIST = 15  # from this length on, a list's length follows its type


def struct(fields: Struct) -> bytes:
    """Each field opens with a byte that holds its type, and how far its number is from the last one's."""
    written, last = bytearray(), 0
    for number, value in fields.items():
        if value is not None:
            kind, write = _TYPES[type(value)]
            written.append(number - last << 4 | kind)
            written += write(value)
            last = number
    return bytes(written + b"\0")


def varint(number: int) -> bytes:
    """Seven bits to a byte, the lowest first. The eighth says that more follow."""
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


@lru_cache(maxsize=256)
def zigzag(number: int) -> bytes:
    """A number that may be negative: 0, -1, 1, -2 are written as 0, 1, 2, 3."""
    return varint(number << 1 ^ number >> 63)


def _text(text: bytes) -> bytes:
    return varint(len(text)) + text


def _list(items: Sequence[Value]) -> bytes:
    kind, write = _TYPES[type(items[0]) if items else dict]
    head = bytes([min(len(items), _LONG_LIST) << 4 | kind])
    return head + varint(len(items)) * (len(items) >= _LONG_LIST) + b"".join(map(write, items))


# Each type's number, and how it is written.
_TYPES: dict[type, tuple[int, Callable[[Any], bytes]]] = {
    int: (5, zigzag),
    Long: (6, zigzag),
    bytes: (8, _text),
    list: (9, _list),
    dict: (12, struct),
}
