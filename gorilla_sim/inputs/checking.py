"""Checked tables of settings, and the mistakes found in them."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice
from typing import Any, ClassVar, NamedTuple, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.inputs.typed import fold_key, is_control, printable, quoted

# Mistakes in the input, gathered so that one message reports them all, each with its key.

MOST_SHOWN = 20


class Mistake(NamedTuple):
    key: tuple[str, ...]
    text: str
    origin: str = ""  # the file or flag that it came from

    def __str__(self) -> str:
        key = ".".join(part if len(part) <= 60 else part[:60] + "..." for part in self.key)
        return ": ".join(filter(None, [printable(self.origin), printable(key), self.text]))


class BadKeys(InputError):
    """An InputError that still knows its mistakes one by one, so that an outer table can add to their keys."""

    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = list(dict.fromkeys(mistakes))
        super().__init__(self.mistakes)

    def __str__(self) -> str:
        if len(self.mistakes) == 1:
            return str(self.mistakes[0])
        lines = ["  " + str(mistake).replace("\n", "\n    ") for mistake in self.mistakes[:MOST_SHOWN]]
        more = ["  and more"] if len(self.mistakes) > MOST_SHOWN else []
        return "\n".join(["There are several mistakes:", *lines, *more])


class Mistakes(list[Mistake]):
    def add(self, key: str, text: str) -> None:
        self.append(Mistake((key,), text))

    def take(self, key: tuple[str, ...], error: InputError) -> None:
        inner = error.mistakes if isinstance(error, BadKeys) else [Mistake((), str(error))]
        self.extend(mistake._replace(key=key + mistake.key) for mistake in inner)

    @contextmanager
    def under(self, *key: str) -> Iterator[None]:
        """Notes an InputError from the block under this key, and goes on."""
        try:
            yield
        except InputError as error:
            self.take(key, error)

    def raise_any(self) -> None:
        if self:
            raise BadKeys(self) from None


# The base of every table of settings, and the kinds of value that a setting can have.

MAX_NAME_LENGTH = 200
# Marks a key that is stored only when it is not at its default. A new key needs it, so that no stored run changes.
OMIT_DEFAULT = "omit default"

Number = TypeVar("Number", int, float)
Settings = TypeVar("Settings", bound="Checked")


class Option(NamedTuple):
    """A setting as a report shows it."""

    key: str
    words: str
    value: str


class Checked(BaseModel):
    """Settings that cannot change. Keys may be in any letter case, and all mistakes come in one InputError."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, arbitrary_types_allowed=True)
    misplaced: ClassVar[dict[str, str]] = {}  # advice for a key that belongs in another table

    def __init__(self, /, **keys: Any) -> None:
        mistakes = Mistakes()
        given = fold_table(keys, mistakes)
        known = [*type(self).model_fields, *self._resolve(given, mistakes)]
        for key in [key for key in given if key not in known][: MOST_SHOWN + 1]:
            mistakes.add(key, f"unknown key. {self.misplaced.get(key) or suggest(key, known)}")
        try:
            super().__init__(**{key: value for key, value in given.items() if key in type(self).model_fields})
        except ValidationError as failure:
            for error in failure.errors():
                place, cause = tuple(map(str, error["loc"])), error.get("ctx", {}).get("error")
                if isinstance(cause, InputError):
                    mistakes.take(place, cause)
                elif error["type"] != "missing" or not mistakes:
                    mistakes.append(Mistake(place, error["msg"]))
        mistakes.raise_any()

    @classmethod
    def _resolve(cls, given: dict[str, Any], mistakes: Mistakes) -> Iterable[str]:
        """Works out, in place, what depends on several keys. Returns the keys it takes that are not fields."""
        return ()

    def options(self) -> Iterator[Option]:
        """Each setting that has a title, and then those of the tables within."""
        for key, field in type(self).model_fields.items():
            if field.title:
                value = getattr(self, key)
                text = f"{value:.12g}" if isinstance(value, float) else "none" if value is None else str(value)
                yield Option(key, field.title, text)
        for key, value in self:
            if isinstance(value, Checked):
                yield from (option._replace(key=f"{key}.{option.key}") for option in value.options())


def fold_table(table: object, mistakes: Mistakes) -> dict[str, Any]:
    """A table's entries under their plain spellings. None stands for a key left out."""
    if isinstance(table, Checked):
        return {key: value for key, value in table if key in table.model_fields_set}
    if not isinstance(table, Mapping):
        raise InputError(f"expected a table of keys and values, not {quoted(table)}.")
    folded: dict[str, Any] = {}
    for key, value in table.items():
        if value is not None:
            plain = fold_key(str(key))
            if plain in folded:
                mistakes.add(plain, f"given twice, the second time as {quoted(key)}. Keep one.")
            folded[plain] = value
    return folded


def check_table(kind: type[Settings], value: object) -> Settings:
    if isinstance(value, kind):
        return value
    if not isinstance(value, Mapping):
        raise InputError(f"expected a table with keys from {', '.join(kind.model_fields)}, not {quoted(value)}.")
    return kind(**{str(key): entry for key, entry in value.items()})


def table_of(kind: type[Checked]) -> BeforeValidator:
    return BeforeValidator(lambda value: check_table(kind, value))


def entries_of(value: object, most: int, noun: str) -> list[object]:
    """The entries of a list, or of text with commas. Anything else is a list of one."""
    if isinstance(value, str):
        value = value.split(",", most)
    if isinstance(value, Mapping) or not isinstance(value, Iterable):
        return [value]
    if len(entries := list(islice(value, most + 1))) > most:
        raise InputError(f"too many {noun}. The most is {most}.")
    return entries


def check_range(value: object, low: int, high: int, parse: Callable[[object], Number], unit: str = "") -> Number:
    span = f"{low:,} to {high:,}{unit}"
    try:
        number = parse(value)
    except InputError as error:
        raise InputError(f"{error} The range is {span}.") from None
    if not low <= number <= high:
        raise InputError(f"{quoted(value)} is out of range. Choose from {span}.")
    return number


def within(low: int, high: int, parse: Callable[[object], float], unit: str = "") -> BeforeValidator:
    return BeforeValidator(lambda value: check_range(value, low, high, parse, unit))


def above_zero(parse: Callable[[object], float]) -> BeforeValidator:
    def check(value: object) -> float:
        if (number := parse(value)) <= 0:
            raise InputError(f"{quoted(value)} is out of range. It must be above 0.")
        return number

    return BeforeValidator(check)


def one_of(literal: object) -> BeforeValidator:
    return BeforeValidator(lambda value: pick(value, get_args(literal), "choice"))


def pick(value: object, names: Collection[str], noun: str) -> str:
    """The one of `names` that `value` spells, in whatever letter case."""
    folded = {fold_key(name): name for name in names}
    typed = fold_key(str(value)[: 2 * MAX_NAME_LENGTH]) if isinstance(value, str | int) else ""
    if typed not in folded:
        near = [folded[key] for key in get_close_matches(typed, folded, n=1)]
        advice = f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(names)}."
        raise InputError(f"unknown {noun} {quoted(value)}. {advice}")
    return folded[typed]


def check_name(value: object) -> str:
    """Any one line of text, in any script."""
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError(f"expected text in quotes, not {quoted(value)}.")
    name = (value if isinstance(value, str) else quoted(value)).strip()
    if not 1 <= len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"a name has 1 to {MAX_NAME_LENGTH} characters, and this one has {len(name):,}.")
    if any(map(is_control, name)):
        raise InputError(f"{quoted(name)} holds a control character. A name is one line of plain text.")
    return unicodedata.normalize("NFC", name)
