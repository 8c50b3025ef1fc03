"""The text of --set KEY=VALUE and --vary KEY=VALUES."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import tomli
import tomlkit

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.spec import names_a_file
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.typed import parse_count, parse_fraction, parse_seconds, quoted

MAX_STEPS = 10_000
MAX_SETTING_LENGTH = 5000
# A player's name may hold an = itself, so the key runs to the first one that follows a dot and a word.
_PLAYER_KEY = re.compile(r"\s*players\s*\..+?\.\s*+[^\W\d][\w -]*+(?==)", re.IGNORECASE)


class Bounds(NamedTuple):
    """LOW..HIGH, with both ends."""

    low: float
    high: float

    def steps(self) -> list[float]:
        """From `low` upward in steps of 1."""
        if self.high - self.low >= MAX_STEPS:
            raise InputError(
                f"{option('vary')}: {self.low:g}..{self.high:g} has over {MAX_STEPS:,} steps. List the values."
            )
        return [round(self.low + step, 9) for step in range(int(round(self.high - self.low, 9)) + 1)]


def parse_set(settings: Iterable[str]) -> dict[str, Any]:
    """Values stay text, for the key to read, unless they are in TOML's quotes or brackets."""
    keys: dict[str, Any] = {}
    for text in settings:
        key, typed = _split(text, "--set", "KEY=VALUE, such as rules.min_path=2")
        if repr(keys.setdefault(key, value := _toml_value(typed))) != repr(value):
            raise InputError(f"--set {quoted(key)} is given twice, with different values. Keep one.")
    return keys


def parse_vary(text: str) -> tuple[str, list[Any] | Bounds]:
    """The key, and the values of "KEY=1,2,4" or the bounds of "KEY=0..8". Numbers come as numbers."""
    form = "KEY=1,2,4 or KEY=0..8"
    key, values = _split(text, option("vary"), form)
    typed = f"{option('vary')} {quoted(text)}"
    if other_form := re.fullmatch(r"(\d[\d.]*) ?(?:[-:\N{EN DASH}]|to) ?(\d[\d.]*)", values):
        raise InputError(f"{typed}: a range has two dots. Write {other_form[1]}..{other_form[2]}.")
    ends = [number_or_text(end) for end in re.split(r"\.{2,}|\N{HORIZONTAL ELLIPSIS}", values)]
    if len(ends) > 1 and not names_a_file(values):
        low, high = ends[0], ends[-1]
        if len(ends) > 2 or isinstance(low, str) or isinstance(high, str) or low > high:
            raise InputError(f"{typed}: a range is two numbers, the lower first, such as 0..8.")
        return key, Bounds(low, high)
    listed = values[1:-1] if values[0] + values[-1] == "[]" else values
    entries = _toml_value(f"[{listed}]") if values[0] in "[{\"'" else None
    if not isinstance(entries, list):
        entries = [number_or_text(entry) for entry in _split_at_commas(listed)]
        entries = [] if "" in entries else entries  # in quotes, an empty value is meant
    if not entries:
        raise InputError(f"{typed}: a value is missing. Write {form}.")
    return key, entries


def set_text(key: str, value: object) -> str:
    """What `parse_set` reads as this value."""
    plain = isinstance(value, str) and value and value == value.strip() == _toml_value(value)
    return f"{key}={value if plain else toml_text(value)}"


def vary_text(key: str, values: list[Any] | Bounds) -> str:
    """What `parse_vary` reads as these values."""
    if isinstance(values, Bounds):
        return f"{key}={values.low}..{values.high}"
    plain = all(isinstance(value, int | float) or str(value).isidentifier() for value in values)
    return f"{key}={','.join(map(str, values)) if plain else toml_text(values)}"


def toml_text(value: object) -> str:
    """A value in TOML, on one line."""
    line = tomlkit.array()  # within one, even a table is written inline
    line.append(value)
    return line.as_string()[1:-1]


def _split(text: str, flag: str, form: str) -> tuple[str, str]:
    if len(text) > MAX_SETTING_LENGTH:
        raise InputError(f"{flag} {quoted(text)} is too long. The most is {MAX_SETTING_LENGTH:,} characters.")
    of_player = _PLAYER_KEY.match(text)
    key = of_player[0] if of_player else text.partition("=")[0]
    value = text[len(key) + 1 :].strip()
    if not key.strip() or not value:
        raise InputError(f"{flag} {quoted(text)}: write {form}.")
    return key.strip(), value


def _split_at_commas(text: str) -> list[str]:
    """But not at those in round brackets, which belong to an expression such as max(0, lead)."""
    entries: list[str] = []
    for piece in text.split(","):
        is_open = entries and entries[-1].count("(") > entries[-1].count(")")
        entries.append(f"{entries.pop()},{piece}" if is_open else piece)
    return entries


def _toml_value(text: str) -> Any:
    if text[0] in "[{\"'" and "\n" not in text:
        with suppress(ValueError, RecursionError):
            return tomli.loads(f"value = {text}")["value"]
    return text


def number_or_text(text: str) -> float | str:
    parsers = (
        (parse_seconds, parse_fraction, parse_count) if "." in text else (parse_count, parse_seconds, parse_fraction)
    )
    for parse in parsers:
        with suppress(InputError):
            return parse(text)
    return text.strip()
