"""What the words at the head of a row or a column mean, and how a message speaks of a place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.checking import check_name
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.sheets.cells import Cell, Rows

PLAYER = re.compile(r"(players?|names?|player[ _]?name|who|person)")
_NUMBERED = r"[ _]?(#|no\.?|nr\.?|num(ber)?|id)?"
GAME = re.compile(rf"(games?|match(es)?)?{_NUMBERED}(?<=.)")
ROUND = re.compile(rf"rounds?{_NUMBERED}")
DATE = re.compile(r"(dates?|day|week|when|time|played|date played|timestamp)")
SCORE = re.compile(r"((final|total)[ _])?(scores?|points?|pts\.?)|result")
TOTAL = re.compile(
    r"((grand|sub|running)[ -]?)?(totals?|sums?|averages?|avg\.?|mean|overall|σ)( (score|points|so far))?"  # noqa: RUF001
    r"|(total )?(wins|games won|games played)"
)
WINNER = re.compile(r"winners?|won( by)?")
REMARK = re.compile(
    rf"{WINNER.pattern}|notes?|comments?|remarks?|place|where|rank|position|dealer|age|margin"
    r"|(duration|minutes)( ?\(.*\))?|unnamed: \d+"
)
NO_NAME = (PLAYER, GAME, ROUND, DATE, SCORE, TOTAL, REMARK)
WEEKDAY = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b\D*")
GAME_LABEL = re.compile(  # such as "3", "Game 3" or a date
    rf"((game|round|match|week|g|r|#|no\.?)[ _]?#?|{WEEKDAY.pattern})?\d.*|[a-z]+\.? \d\d?(st|nd|rd|th)?,? \d{{4}}"
)
_HANDICAP = re.compile(
    r"(?P<before>.*?)(?:['\u2019]s)?[\s_:(-]*(?<![^\W_])"
    r"(?:(?P<head_start>head[ _-]?starts?)|(?P<delay>(?:start[ _-]?)?delays?)|handicaps?)(?![^\W_])"
    r"(?:[ _]?(?:in )?[(\[]?(?:s|secs?|seconds|pts|points)[)\]]?(?![^\W_]))?[\s_:()-]*(?:for |of )?(?P<after>.*?)\)?"
)


def says(cell: Cell, *meanings: re.Pattern[str]) -> bool:
    return any(meaning.fullmatch(cell.words) for meaning in meanings)


def handicap_in(cell: Cell) -> tuple[str, str] | None:
    """For a heading such as "Ben head start" or "Delay": whose it is, if it says, and "head_start" or "delay"."""
    found = _HANDICAP.fullmatch(cell.words)
    if found is None or (found["before"] and found["after"]):
        return None
    return found["before"] or found["after"], "head_start" if found["head_start"] else "delay" if found["delay"] else ""


def find_header(rows: Rows, meanings: Mapping[str, re.Pattern[str]]) -> tuple[int, dict[str, int]] | None:
    """The first row that has a heading for each of the meanings, and the column of each."""
    for at, row in enumerate(rows):
        worded = [(n, cell) for n, cell in enumerate(row) if cell.text and cell.number is None]
        found = {key: [n for n, cell in worded if says(cell, meaning)] for key, meaning in meanings.items()}
        if all(found.values()):
            for key, (first, *others) in found.items():
                if others:
                    both = f"{quoted(row[first].text)} and {quoted(row[others[0]].text)}"
                    raise InputError(f"{row[0].row}: both {both} could be the column for the {key}. Keep one.")
            return at, {key: first for key, (first,) in found.items()}
    return None


def repeats(cells: Sequence[Cell], headings: Sequence[Cell]) -> bool:
    return all(cell.words == heading.words for cell, heading in zip(cells, headings, strict=True))


@contextmanager
def at_place(place: str, joint: str = ":") -> Iterator[None]:
    """Puts the place in front of any message from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{joint} {error}") from None


def name_in(cell: Cell) -> str:
    with at_place(cell.place):
        return check_name(cell.text)


def spelt_once(cell: Cell, names: dict[str, str]) -> str:
    """The name as it was first spelt. `names` gathers them."""
    return names.setdefault(fold_key(cell.text.rstrip(".")), name_in(cell))


def called(line: Sequence[Cell], heading: Cell | None = None) -> str:
    """A row or a column in a few words: by its heading if it has one, as in "the column Date", or else by its place."""
    is_row = len(line) > 1 and line[0].at[0] == line[1].at[0]
    if heading and heading.text:
        return f"the {'row' if is_row else 'column'} {quoted(heading.text, 30)[1:-1]}"
    return line[0].row if is_row else line[0].row.rpartition("row ")[0] + line[0].column


def titles(rows: Rows) -> list[str]:
    """What stands above a header, in words."""
    texts = (dict.fromkeys(cell.text for cell in row if cell.text) for row in rows)
    return [f"the title {quoted(' '.join(text), 60)}" for text in texts]
