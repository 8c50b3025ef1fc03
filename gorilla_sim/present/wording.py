"""Words that several reports share, and the marking of names in a sentence."""

import re
from collections.abc import Iterable

from gorilla_sim.inputs.shell import command_line
from gorilla_sim.inputs.typed import printable
from gorilla_sim.model.tempo import DEFAULT_TEMPO

TEMPO_CAVEAT = "Seconds rest on assumed tempos, not on measurements of people playing."

POINT_SOURCES = {
    "path": "Own path",
    "gorilla": "Own gorilla",
    "passed_cards": "Passed cards",
    "passed_gorillas": "Passed gorillas",
    "faults": "Lost to faults",
    "bonus": "Bonus",
}

# Unicode sets these two aside for a program's own use. They are not printable, so `code` escapes them in its text.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARKED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")


def code(text: object) -> str:
    """Marks a strategy's name, an expression, a key or a flag, so that it stands out from the sentence around it."""
    return f"{_OPEN}{printable(str(text))}{_CLOSE}"


def named(name: str) -> str:
    """A player's or an experiment's name, for a sentence. One in lower case, such as `never`, would pass for a word."""
    return code(name) if name[:1].islower() else name


def split_code(text: str) -> list[tuple[str, bool]]:
    """The pieces of a text, each with whether it is marked as code."""
    return [(piece, at % 2 == 1) for at, piece in enumerate(_MARKED.split(text)) if piece]


def unmarked(text: str) -> str:
    return _MARKED.sub(r"\1", text)


def from_backticks(docstring: str) -> str:
    """Marks as code what a strategy's author put in backticks."""
    return re.sub("`+([^`]+)`+", lambda found: code(found[1]), docstring)


def counting_was_free(strategies: Iterable[str], tempos: Iterable[str] = (DEFAULT_TEMPO,)) -> str:
    """The caveat for a report that favours strategies that count, played with `think` at 0. Mark names with `code`."""
    names = list(strategies)
    counts, its = ("counts", "its") if len(names) == 1 else ("count", "their")
    flags = command_line([word for tempo in tempos for word in ("--set", f"tempos.{tempo}.think=0.5")])
    return (
        f"Here {listed(names)} {counts} cards or points in mid-race, and {its} counting was free. A person needs time "
        f"for that: charge it with {code(flags)} to see what is left."
    )


def listed(words: Iterable[str], joiner: str = "and") -> str:
    """'Ann, Ben and Cy'."""
    *first, last = words
    return f"{', '.join(first)} {joiner} {last}" if first else last
