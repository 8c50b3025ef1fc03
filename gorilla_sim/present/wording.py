"""Words that several stories share."""

from collections.abc import Iterable

TEMPO_CAVEAT = "Seconds rest on assumed tempos, not on measurements of people playing."

POINT_SOURCES = {
    "path": "Own path",
    "gorilla": "Own gorilla",
    "passed_cards": "Passed cards",
    "passed_gorillas": "Passed gorillas",
    "faults": "Lost to faults",
}


def listed(words: Iterable[str], joiner: str = "and") -> str:
    """'Ann, Ben and Cy'."""
    *first, last = words
    return f"{', '.join(first)} {joiner} {last}" if first else last
