"""A file's bytes as text, however an editor saved them."""

from collections.abc import Sequence
from typing import NamedTuple

UNICODE = ("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be")


class Decoded(NamedTuple):
    text: str  # with no byte order mark, and every line ended by \n
    encoding: str


def decode(content: bytes, encodings: Sequence[str] = UNICODE) -> Decoded | None:
    """The text in the likeliest of `encodings`, if it is in any."""
    from charset_normalizer import from_bytes

    found = from_bytes(content, cp_isolation=list(encodings)).best()
    if found is None:
        return None
    return Decoded(str(found).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), found.encoding)
