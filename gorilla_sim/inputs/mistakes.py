"""Mistakes in the input, gathered so that one message reports them all, each with its key."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import printable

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
