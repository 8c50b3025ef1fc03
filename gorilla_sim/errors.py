"""The errors that users see as one message, with no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave is wrong. The message names the cause and what would be right."""


class StrategyError(InputError):
    """A strategy cannot be compiled, or failed while it was played."""


class RunError(RuntimeError):
    """The input was right but the run could not go on: a full disk, a lost cluster."""


@contextmanager
def under(place: str, joint: str = ":") -> Iterator[None]:
    """Names the argument, the file or the cell that a mistake from the block is in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{joint} {error}") from None


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the `known` spellings, or all of them if none is near."""
    choices = list(known)
    near = get_close_matches(word[:100].casefold(), choices, n=1)
    return f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(choices)}."
