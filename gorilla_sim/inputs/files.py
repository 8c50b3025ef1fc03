"""Whether input may name a file, and a file's bytes as text, however an editor saved them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import quoted

_MARKED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
UNICODE = (*_MARKED, "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
EXCELS_ENCODING = "cp1252"
# UTF-16 only with its byte order mark, since a short sheet in Excel's encoding can pass for UTF-16 without one.
SHEET_ENCODINGS = (*_MARKED, EXCELS_ENCODING)

_FILES_ALLOWED = ContextVar("files_allowed", default=True)


@contextmanager
def no_files() -> Iterator[None]:
    """For input from someone who may not use this computer. Enter it in the thread that reads and plays.

    Within it, a path or an installed plug-in is refused before the disk is touched. Built-in strategies, the library's
    and expressions remain.
    """
    token = _FILES_ALLOWED.set(False)
    try:
        yield
    finally:
        _FILES_ALLOWED.reset(token)


def files_allowed() -> bool:
    return _FILES_ALLOWED.get()


def check_files_allowed(typed: object) -> None:
    if not files_allowed():
        raise InputError(f"{quoted(str(typed))} names a file, and none is read here.")


class Decoded(NamedTuple):
    text: str  # with no byte order mark, and every line ended by \n
    encoding: str


def decode(content: bytes, encodings: Sequence[str] = UNICODE) -> Decoded | None:
    """The text, if it is in any of `encodings`. Valid UTF-8 is never taken for Windows-1252."""
    from chardet import detect

    found = detect(
        content, max_bytes=len(content) + 1, include_encodings=encodings, compat_names=False, no_match_encoding=None
    )["encoding"]
    if found is None:
        return None
    try:
        text = content.decode(found)
    except UnicodeDecodeError:  # the file is cut off in mid-letter
        return None
    return Decoded(text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), found)
