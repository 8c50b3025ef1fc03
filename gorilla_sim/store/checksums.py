"""Checksums of whole files. Parquet's own leave out the page headers and the footer."""

from zlib import crc32

INSIDE = "inside"  # what run.json gives as the checksum of a file that carries its own

# A file that is written while the games are played carries its own checksum, so that no crash can part the two.
# Readers of Parquet go by the offsets in the footer, and never look at the bytes before it:
#
#     PAR1 | column chunks | crc32:0123abcd | footer | the footer's length, 4 bytes | PAR1
_MARK = b"crc32:"
_SEAL_BYTES, _TAIL_BYTES = len(_MARK) + 8, 8


def checksum(*pieces: bytes | memoryview) -> str:
    value = 0
    for piece in pieces:
        value = crc32(piece, value)
    return f"{_MARK.decode()}{value:08x}"


def sealed(parquet: bytes, label: str) -> bytes:
    """The file with its checksum inside. That covers the label too, so that no file passes for another."""
    footer, whole = _footer_start(parquet), memoryview(parquet)
    return b"".join((whole[:footer], checksum(label.encode(), parquet).encode(), whole[footer:]))


def verify_seal(parquet: bytes, label: str, *, required: bool) -> None:
    footer, whole = _footer_start(parquet), memoryview(parquet)
    seal = parquet[footer - _SEAL_BYTES : footer]
    if required or seal.startswith(_MARK):
        verify(seal.decode("latin-1"), label.encode(), whole[: footer - _SEAL_BYTES], whole[footer:])


def verify(expected: str, *pieces: bytes | memoryview) -> None:
    if checksum(*pieces) != expected:
        raise ValueError("it does not match its checksum")


def _footer_start(parquet: bytes) -> int:
    return len(parquet) - _TAIL_BYTES - int.from_bytes(parquet[-_TAIL_BYTES:][:4], "little")
