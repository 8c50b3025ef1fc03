"""Stopwatch timings: rows of player, action and seconds."""

import re
from dataclasses import dataclass

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import LONGEST_ACTION, SHORTEST_ACTION
from gorilla_sim.inputs.checking import pick
from gorilla_sim.inputs.typed import fold_key, parse_seconds, quoted
from gorilla_sim.sheets.cells import PLAYER, TOTAL, Cell, Cells, called, find_header, name_in, says, titles

ACTIONS = ("draw", "lay", "call")
HEADINGS = {
    "player": PLAYER,
    "action": re.compile(r"actions?|move|what"),
    "seconds": re.compile(r"seconds?|secs?\.?|s|(time|duration)([ _](in )?[(\[]?s(ec(ond)?s?)?[)\]]?)?"),
}

Timings = dict[str, dict[str, list[float]]]  # seconds, by player and action


@dataclass(frozen=True)
class TimeSheet:
    timings: Timings
    left_out: list[str]
    source: str  # the file's name
    remarks: tuple[str, ...]


def read_timings(cells: Cells) -> TimeSheet:
    try:
        return _read(cells)
    except InputError as error:
        raise InputError(f"In {cells.name}, {error}") from None


def _read(cells: Cells) -> TimeSheet:
    found = find_header(cells.rows, HEADINGS)
    if found is None:
        raise InputError(
            "there are no columns headed Player, Action and Seconds. Give each timing a row, as in: Ann,lay,1.8"
        )
    top, columns = found
    header, *body = rows = cells.rows[top:]
    unused = [at for at in range(len(header)) if at not in columns.values()]
    left_out = [*titles(cells.rows[:top]), *(called([row[at] for row in rows], header[at]) for at in unused)]
    names: dict[str, str] = {}
    timings: Timings = {}
    for row in body:
        player, action, seconds = (row[columns[key]] for key in HEADINGS)
        if seconds.is_blank or says(player, TOTAL) or says(action, TOTAL):
            left_out.append(called(row))
        else:
            name = names.setdefault(fold_key(player.text), name_in(player))
            timings.setdefault(name, {}).setdefault(_action(action), []).append(_seconds(seconds))
    if not timings:
        raise InputError(f"there are no timings below the headings in {header[0].row}.")
    return TimeSheet(timings, left_out, cells.name, cells.remarks)


def _action(cell: Cell) -> str:
    try:
        return pick(cell.text, ACTIONS, "action")
    except InputError as error:
        raise InputError(f"{cell.place}: {error}") from None


def _seconds(cell: Cell) -> float:
    try:
        seconds = parse_seconds(cell.text)
    except InputError as error:
        raise InputError(f"{cell.place}: {error}") from None
    if not SHORTEST_ACTION <= seconds <= LONGEST_ACTION:
        raise InputError(
            f"{cell.place}: {quoted(cell.text)} is out of range. "
            f"One action takes {SHORTEST_ACTION:g} to {LONGEST_ACTION:g} seconds."
        )
    return seconds
