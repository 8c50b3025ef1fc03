"""An experiment file's bytes, however an editor saved them, as TOML data."""

import codecs
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.syntax import parse_toml
from gorilla_sim.inputs.mistakes import BadKeys, Mistakes
from gorilla_sim.inputs.typed import fold_key
from gorilla_sim.plugins.builtins import BUILT_INS
from gorilla_sim.plugins.loading import library

MAX_FILE_BYTES = 250_000

_MARKS = {  # UTF-32 comes first, since one of its marks begins with one of UTF-16's
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def read_toml(path: Path) -> dict[str, Any]:
    mistakes = Mistakes()
    with mistakes.under():
        return parse_toml(_decode(_read(path)))
    raise BadKeys(mistake._replace(origin=str(path)) for mistake in mistakes)


def _read(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError("this is a folder. Name an experiment file, or the run.json of a stored run.")
        if path.suffix.lower() == ".py":
            raise InputError("this is Python, not an experiment file. Name a strategy file with --player.")
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        if fold_key(re.sub(r"^[^=:]*=|[:@].*", "", path.name)) in (*BUILT_INS, *library(), "when"):
            advice = "Put --player before each player, or from Python pass players=."
            raise InputError(f"this is a player, not an experiment file. {advice}") from None
        near = get_close_matches(path.name, [other.name for other in path.parent.glob("*.toml*")], n=1)
        advice = f"Did you mean {path.with_name(near[0])}?" if near else "`gorilla-sim init` writes one to start from."
        raise InputError(f"there is no such experiment file. {advice}") from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', error)}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"this file is too large. An experiment file has at most {MAX_FILE_BYTES:,} bytes.")
    return content


def _decode(content: bytes) -> str:
    encoding = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    if encoding is None:  # a file starts with plain letters, so UTF-16 shows by its zero bytes
        encoding = "utf-16-be" if content[:1] == b"\0" else "utf-16-le" if content[1:2] == b"\0" else "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        # An old code page could be any of dozens, and a guess would misspell someone's name.
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: this is not UTF-8 text. Save the file as plain text in UTF-8.") from None
    return text.lstrip("\ufeff").rstrip("\0\x1a").replace("\r\n", "\n").replace("\r", "\n")
