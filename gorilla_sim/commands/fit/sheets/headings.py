"""What the words at the head of a row or a column mean."""

import re
from collections.abc import Mapping, Sequence

from gorilla_sim.commands.fit.sheets.cells import Cell, Rows
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.checking import check_name
from gorilla_sim.inputs.typed import quoted

PLAYER = re.compile(r"(players?|names?|player[ _]?name|who|person)")
GAME = re.compile(r"(games?|rounds?|match(es)?)?[ _]?(#|no\.?|nr\.?|num(ber)?|id)?(?<=.)")
DATE = re.compile(r"(dates?|day|when|time|played|date played|timestamp)")
SCORE = re.compile(r"((final|total)[ _])?(scores?|points?|pts\.?)|result")
TOTAL = re.compile(
    r"((grand|sub|running)[ -]?)?(totals?|sums?|averages?|avg\.?|mean|overall|σ)( (score|points|so far))?"  # noqa: RUF001
    r"|(total )?(wins|games won|games played)"
)
REMARK = re.compile(
    r"winners?|won( by)?|notes?|comments?|remarks?|place|where|rank|position|dealer|age|minutes|unnamed: \d+"
)

_DAYS = "mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun"
_GAME_LABEL = re.compile(
    rf"((game|round|match|g|r|#|no\.?)[ _]?#?)?\d.*|({_DAYS})(day)?\b.*|[a-z]+\.? \d\d?(st|nd|rd|th)?,? \d{{4}}"
)


def says(cell: Cell, *meanings: re.Pattern[str]) -> bool:
    return any(meaning.fullmatch(cell.words) for meaning in meanings)


def labels_a_game(cell: Cell) -> bool:
    """Whether it is such as "3", "Game 3", "Monday" or a date, and so hardly a name."""
    return says(cell, _GAME_LABEL)


def name_in(cell: Cell) -> str:
    try:
        return check_name(cell.text)
    except InputError as error:
        raise InputError(f"{cell.place}: {error}") from None


def find_header(rows: Rows, meanings: Mapping[str, re.Pattern[str]]) -> tuple[int, dict[str, int]] | None:
    """The first row that has a heading for each of the meanings, and the column of each."""
    for at, row in enumerate(rows):
        found = {key: [n for n, cell in enumerate(row) if says(cell, meaning)] for key, meaning in meanings.items()}
        if all(found.values()):
            for key, (first, *others) in found.items():
                if others:
                    both = f"{quoted(row[first].text)} and {quoted(row[others[0]].text)}"
                    raise InputError(f"{row[0].row}: both {both} could be the column for the {key}. Keep one.")
            return at, {key: first for key, (first,) in found.items()}
    return None


def called(line: Sequence[Cell], heading: Cell | None = None) -> str:
    """A row or a column in a few words: by its heading if it has one, as in "the column Date", or else by its place."""
    is_row = len({cell.row for cell in line}) == 1 and len(line) > 1
    if heading and heading.text:
        return f"the {'row' if is_row else 'column'} {quoted(heading.text, 30)[1:-1]}"
    return line[0].row if is_row else line[0].column


def titles(rows: Rows) -> list[str]:
    """What stands above a header, in words."""
    return [f"the title {quoted(' '.join(cell.text for cell in row if cell.text), 60)}" for row in rows]
