"""As much of Thrift's compact protocol as it takes to write Parquet's headers and footer."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

Struct: TypeAlias = Mapping[int, "Value | None"]  # by field number, in rising order; None leaves a field out
Value: TypeAlias = "int | bytes | Struct | Sequence[Value]"


class Long(int):
    """A field of 64 bits. A plain `int` is one of 32."""


_TYPES = {int: 5, Long: 6, bytes: 8, list: 9, dict: 12}
_LONG_LIST = 15  # from this length on, a list's length follows its type


def struct(fields: Struct) -> bytes:
    """Each field opens with a byte that holds its type, and how far its number is from the last one's."""
    written, last = [], 0
    for number, value in fields.items():
        if value is not None:
            written += [bytes([number - last << 4 | _TYPES[type(value)]]), _value(value)]
            last = number
    return b"".join(written) + b"\0"


def varint(number: int) -> bytes:
    """Seven bits to a byte, the lowest first. The eighth says that more follow."""
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def zigzag(number: int) -> bytes:
    """A number that may be negative: 0, -1, 1, -2 are written as 0, 1, 2, 3."""
    return varint(number << 1 ^ number >> 63)


def _value(value: Value) -> bytes:
    if isinstance(value, int):
        return zigzag(value)
    if isinstance(value, bytes):
        return varint(len(value)) + value
    if isinstance(value, Mapping):
        return struct(value)
    head = bytes([min(len(value), _LONG_LIST) << 4 | _TYPES[type(value[0]) if value else dict]])
    return head + varint(len(value)) * (len(value) >= _LONG_LIST) + b"".join(map(_value, value))
