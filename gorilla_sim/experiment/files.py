"""An experiment file's bytes, however an editor saved them, as TOML data."""

import re
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomli

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import either
from gorilla_sim.inputs.mistakes import BadKeys, Mistakes
from gorilla_sim.inputs.text import decode
from gorilla_sim.inputs.typed import fold_key, printable
from gorilla_sim.plugins.builtins import BUILT_INS
from gorilla_sim.plugins.loading import library

MAX_FILE_BYTES = 250_000

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+(?:[\w-]++|{_STRING})[ \t]*+){{20}}")  # parsing one costs the square of its parts
_BACKSLASHES = r"Put text that holds a backslash in single quotes, as in 'ideas\new.py'."


def read_toml(path: Path) -> dict[str, Any]:
    mistakes = Mistakes()
    with mistakes.under():
        return _parse(_text(_read(path)))
    raise BadKeys(mistake._replace(origin=str(path)) for mistake in mistakes)


def _read(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError("this is a folder. Name an experiment file, or the run.json of a stored run.")
        if path.suffix.lower() == ".py":
            raise InputError("this is Python, not an experiment file. Give a strategy file as one of the players.")
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
            raise InputError("this is a score sheet, not an experiment file. Give it to fit, handicap or advise.")
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        if fold_key(re.sub(r"^[^=:]*=|[:@].*", "", path.name)) in (*BUILT_INS, *library(), "when"):
            advice = either("Put --player before each player.", "Pass the players as players=[...].")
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


def _text(content: bytes) -> str:
    decoded = decode(content)
    if decoded is None or (decoded.encoding.startswith("utf_16_") and "=" not in decoded.text):
        # An old code page, which may pass for UTF-16, could be any of dozens. A guess would misspell someone's name.
        line = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"line {line}: this is not UTF-8 text. Save the file as plain text in UTF-8.")
    return decoded.text.rstrip("\0\x1a")


def _parse(text: str) -> dict[str, Any]:
    if deep := _DEEP_KEY.search(text):
        raise _at(text, deep.start(), "a key has too many parts", "The longest has three, such as rules.deck.gorilla.")
    try:
        data = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise _at(text, min(error.pos, len(text.rstrip())), error.msg[0].lower() + error.msg[1:100]) from None
    except RecursionError:
        raise InputError("its brackets or keys are nested too deeply. An experiment needs three levels.") from None
    except ValueError:
        raise InputError("a number in it has thousands of digits. The largest that any key takes has 19.") from None
    _check_backslashes(text)
    return data


def _check_backslashes(text: str) -> None:
    r"""In "ideas\new.py" TOML reads \n as a line break, which only an expression is ever meant to hold."""
    for found in re.finditer(rf"#.*|(?i:(?:when|bonus)['\"]?\s*=\s*(?:\"\")?)?(?:{_STRING})", text):
        if re.match(r'(?i)(?!.*when\s*:)"(?:[^\\]|\\.)*?\\(?-i:[btnfre])', found[0]):
            raise _at(text, found.start(), "a backslash became a control character")


def _at(text: str, position: int, reason: str, hint: str = "") -> InputError:
    """The line, with escapes for what cannot be seen in it, the reason, and one hint."""
    number = text.count("\n", 0, position)
    line = text.split("\n")[number].strip(" \t")
    if "\\" in line:
        usual = _BACKSLASHES
    elif re.search("twice|overwrite|immutable|redefine", reason):
        usual = "Give each key and [table] once, and write [[players]], in double brackets, above each player."
    else:
        usual = 'Write key = value, with a point in decimals, and "straight quotes" around text or a unit, as in "1M".'
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line[:100])
    return InputError(f"line {number + 1}: {printable(reason)}. {hint or usual}\n    {shown}")
