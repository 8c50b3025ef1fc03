"""Stopwatch timings: rows of player, action and seconds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.experiment import LONGEST_ACTION, SHORTEST_ACTION
from gorilla_sim.inputs.checking import pick
from gorilla_sim.inputs.typed import parse_seconds, quoted
from gorilla_sim.sheets.cells import Cell, Line, Rows, Spreadsheet, filled, read_cells
from gorilla_sim.sheets.sense import PLAYER, TOTAL, called, find_header, repeats, says, spelt_once, titles

ACTIONS = ("draw", "lay", "call")
HEADINGS = {
    "player": PLAYER,
    "action": re.compile(r"actions?|move|what"),
    "seconds": re.compile(r"seconds?|secs?\.?|s|(time|duration)([ _](in )?[(\[]?s(ec(ond)?s?)?[)\]]?)?"),
}


@dataclass(frozen=True)
class TimeSheet:
    timings: dict[str, dict[str, list[float]]]  # seconds, by player and action
    left_out: list[str]
    source: str  # the file's name
    remarks: tuple[str, ...]


def read_timings(source: Spreadsheet) -> TimeSheet:
    cells = read_cells(source)
    names, sheet = dict[str, str](), TimeSheet({}, [], Path(cells.name).name, cells.remarks)
    with under(f"In {cells.name}", ","):
        for title, rows in cells.tabs.items():
            if (found := find_header(rows, HEADINGS)) is None:
                sheet.left_out.append(f"the tab {quoted(title)} (no timings)")
                continue
            for player, action, seconds in _timed(rows, *found, cells.delimiter == ",", sheet.left_out):
                name = spelt_once(player, names)
                with under(action.place):
                    own = sheet.timings.setdefault(name, {}).setdefault(pick(action.text, ACTIONS, "action"), [])
                own.append(_seconds(seconds))
        if not sheet.timings:
            raise InputError(
                "there are no timings in columns headed Player, Action and Seconds. Give each a row, as in: Ann,lay,1.8"
            )
    return sheet


def _timed(
    rows: Rows, top: int, columns: Mapping[str, int], has_commas: bool, left_out: list[str]
) -> Iterator[tuple[Cell, Cell, Cell]]:
    """The cells of each timing. What else there is goes into `left_out`."""
    header, *body = rows[top:]
    body = _with_decimals(header, body, columns["seconds"]) if has_commas else body
    unused = [column for at, column in enumerate(zip(header, *body, strict=True)) if at not in columns.values()]
    left_out += [*titles(rows[:top]), *(called(column, column[0]) for column in filled(unused))]
    player = action = None
    for row in body:
        who, what, seconds = (row[columns[key]] for key in HEADINGS)
        if says(who, TOTAL) or says(what, TOTAL) or repeats(row, header):
            left_out.append(called(row))
            continue
        # A name or an action is often written only in its first row.
        action = what if what.text or who.text or action is None else action
        player = who if who.text or player is None else player
        if seconds.is_blank:
            left_out.append(called(row))
        else:
            yield player, action, seconds


def _with_decimals(header: Line, body: Rows, at: int) -> Rows:
    """Between commas, 1,8 falls into two cells and pushes the rest along. This puts it together again."""
    split = [row for row in body if row[at].text and row[at + 1 :] and re.fullmatch(r"\d+ ?s?", row[at + 1].text)]
    if not split or not all(row[at].text.isdecimal() for row in split):  # then those digits are a column of their own
        return body
    last = max(place for place, cell in enumerate(header) if cell.text)
    if at < last and not any(cell.text for row in split for cell in row[last + 1 :]):
        whole, rest = split[0][at : at + 2]
        raise InputError(
            f"{whole.row} could mean {whole.text} or {whole.text}.{rest.text} seconds. "
            f"Write seconds with a point, as in {whole.text}.0."
        )

    def joined(row: Line) -> Line:
        seconds = row[at]._replace(text=f"{row[at].text}.{row[at + 1].text}")
        return *row[:at], seconds, *row[at + 2 :], row[-1]._replace(text="")

    whole_rows = {row: joined(row) for row in split}
    return [whole_rows.get(row, row) for row in body]


def _seconds(cell: Cell) -> float:
    with under(cell.place):
        if not SHORTEST_ACTION <= (seconds := parse_seconds(cell.text)) <= LONGEST_ACTION:
            raise InputError(
                f"{quoted(cell.text)} is out of range. "
                f"One action takes {SHORTEST_ACTION:g} to {LONGEST_ACTION:g} seconds."
            )
    return seconds
