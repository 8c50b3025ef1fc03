"""Score sheets, read as people keep them.

`cells` turns a file into cells, `layouts` finds the table on each tab, and `sense` says what words and figures mean.
Here the tables become games: those of all tabs, with rounds added up, the oldest first.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import median
from typing import Annotated, NamedTuple

import pandas as pd
from pydantic import Field

from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.player import MAX_HEAD_START, MAX_START_DELAY
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import check_range
from gorilla_sim.inputs.typed import fold_key, parse_count, parse_seconds, quoted
from gorilla_sim.model.terms import MAX_PEOPLE, MAX_PLAYERS
from gorilla_sim.sheets.cells import Cell, Cells, Spreadsheet, read_cells
from gorilla_sim.sheets.layouts import LAYOUTS, MAX_GAMES, Entry, Kind, NoScores, Role, Table, is_standings, read_table
from gorilla_sim.sheets.sense import DECK, SMALLEST_GAME, is_too_often_zero, usual_total

Columns = str | Iterable[str] | None  # the players' names, as a list or with commas
_RANGES = {
    "head_start": (MAX_HEAD_START, parse_count, " points"),
    "delay": (MAX_START_DELAY, parse_seconds, " seconds"),
}


@dataclass(frozen=True)
class Game:
    """A player is in `head_starts` or `delays` if the sheet has a place for theirs, even an empty one."""

    place: str  # as in "row 5"
    scores: dict[str, float]  # of those who played, head starts included
    head_starts: dict[str, int] = field(default_factory=dict)
    delays: dict[str, float] = field(default_factory=dict)
    label: str = ""  # its date or its number, as written


class Layout(NamedTuple):
    """Where things are in a CSV file, counted from 0. Where `kind` is "rows", read rows for columns and the reverse."""

    kind: Kind  # a column for each player, a row for each, or "long": a row for each score
    encoding: str
    delimiter: str
    header: int  # the row of the headings
    lines: dict[Role, int]  # the column of each. Those that are nobody's, as all are in "long", are under the name ""
    games: list[dict[str, int]]  # for each of the sheet's games, each player's row
    end: int  # the row before which a new game goes


@dataclass(frozen=True)
class ScoreSheet:
    """A run stores this, so a new field needs a default."""

    names: list[str]
    games: list[Game]  # the oldest first
    left_out: list[str]  # each as in "the column Date"
    source: str = ""  # the file's name
    remarks: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()  # as written, where each player has a column
    layout: Annotated[Layout | None, Field(exclude=True)] = field(default=None, compare=False)  # if it can be edited

    @property
    def states_handicaps(self) -> bool:
        return any(game.head_starts or game.delays for game in self.games)


class _Played(NamedTuple):
    game: Game
    cells: dict[str, Cell]  # of each player's score, or of their first round's
    rounds: int
    date: str
    number: int | None


def read_scores(source: Spreadsheet, columns: Columns = None, *, any_totals: bool = False) -> ScoreSheet:
    sheet = sheet_in(cells := read_cells(source), columns, any_totals)
    if not sheet.games:
        raise InputError(f"In {cells.name}, there are no scores. {LAYOUTS}")
    return sheet


def sheet_in(cells: Cells, columns: Columns = None, any_totals: bool = False) -> ScoreSheet:
    """It may have only its headings so far."""
    chosen = {fold_key(name): name for name in names_in(columns) if name}
    if len(chosen) == 1:
        raise InputError(f"{option('columns')}: name every player, with commas between them, as in Mum,Ben.")
    with under(f"In {cells.name}", ","):
        _check_named(cells, chosen)
        tables = _tables(cells, list(chosen))
        spelt: dict[str, str] = {}  # each name as its first tab has it
        as_written = [each for table in tables.values() for each in _played(table, spelt)]
        played = _oldest_first(as_written)
        names, games = list(spelt.values()), [each.game for each in played]
        _check_size(names, games)
        _check_handicaps_go_on(games)
        for name in () if any_totals else names:
            _check_zeros(name, played)
    remarks = list(cells.remarks)
    if len(tables) > 1:
        remarks.append(f"The games are those of the tabs {', '.join(map(quoted, tables))}.")
    if has_rounds := any(each.rounds > 1 for each in played):
        remarks.append("Each game's rounds were added up.")
    if played != as_written:
        remarks.append("The games were put in the order of their dates or numbers.")
    left_out = list(dict.fromkeys(each for table in tables.values() for each in table.left_out))
    left_out += [f"the tab {quoted(title)} (no games)" for title in cells.tabs if title not in tables]
    *_, last = tables.values()
    headings = tuple(cell.text for cell in last.header) if last.kind == "columns" else ()
    layout = None if has_rounds else _layout(cells, last, played, len(played) > 1 and played == as_written[::-1])
    return ScoreSheet(names, games, left_out, Path(cells.name).name, tuple(remarks), headings, layout)


def names_in(typed: object) -> list[str]:
    """From a list, or from text with commas."""
    if isinstance(typed, str) or not isinstance(typed, Iterable):
        typed = [] if typed is None else [typed]
    names = list(map(str, islice(typed, 2 * MAX_PEOPLE)))  # even an endless supply is refused
    if len(names) == 1:
        names = next(csv.reader([" ".join(names[0][:10_000].split())], skipinitialspace=True)) or [""]
    return [name.strip() for name in names]


def _check_named(cells: Cells, chosen: Mapping[str, str]) -> None:
    texts = {cell.text for rows in cells.tabs.values() for row in rows for cell in row if cell.number is None}
    written = {fold_key(name) for text in texts for name in (text, text.rpartition(" ")[0])}
    if lost := [name for key, name in chosen.items() if key not in written and not key.isdecimal()]:
        raise InputError(f"no column or row is called {quoted(lost[0])}. Spell {option('columns')} as the sheet does.")


def _tables(cells: Cells, chosen: Sequence[str]) -> dict[str, Table]:
    """The tabs that hold games."""
    if len(cells.tabs) == 1:
        return {title: read_table(rows, chosen) for title, rows in cells.tabs.items()}
    tables = {}
    for title, rows in cells.tabs.items():
        with suppress(NoScores):
            if (table := read_table(rows, chosen)).entries:
                tables[title] = table
    if not tables:
        raise InputError(f"none of the tabs has scores. {LAYOUTS}")
    # Standings, or figures of another kind, are told by a tab whose games are the most like those of the printed rules.
    likely = [title for title in tables if SMALLEST_GAME <= usual_total(tables[title].games) <= DECK]
    for title, table in list(tables.items()):
        games = [game for other in likely if other != title and other in tables for game in tables[other].games]
        if not any("round" in entry.labels for entry in table.entries) and is_standings(table, games):
            del tables[title]
    seen: dict[tuple[float, ...], str] = {}
    for title, table in tables.items():
        scores = [tuple(sorted(game.values())) for game in table.games]
        for key in [(*first, *second) for first, second in pairwise(scores)] if len(scores) > 1 else scores:
            if seen.setdefault(key, title) != title:
                raise InputError(
                    f"the tabs {quoted(seen[key])} and {quoted(title)} have games in common, which would count "
                    f"twice. Hide one of them, or delete it."
                )
    return tables


def _played(table: Table, spelt: dict[str, str]) -> Iterator[_Played]:
    """The table's games. `spelt` gathers its names."""
    players = {name: spelt.setdefault(fold_key(name), name) for name in table.names}
    stated, date = {role for entry in table.entries for role in entry.handicaps}, ""
    for rounds in _in_rounds(table):
        labels = {role: cell.text for role, cell in rounds[0].labels.items()}
        date, number = labels.get("date") or date, labels.get("game") or labels.get("round") or ""
        place = rounds[0].place.removesuffix(" and on") + " and on" if rounds[1:] else rounds[0].place
        game, cells = Game(place, {}, label=labels.get("date") or number), {}
        for name in dict.fromkeys(name for entry in rounds for name in entry.scores):
            own, player = [entry.scores[name] for entry in rounds if name in entry.scores], players[name]
            game.scores[player], cells[player] = sum(map(_score, own)), own[0]
            if (name, "head_start") in stated:
                game.head_starts[player] = int(_handicap(rounds, name, "head_start"))
            if (name, "delay") in stated:
                game.delays[player] = _handicap(rounds, name, "delay")
        yield _Played(game, cells, len(rounds), date or number, _count_in(labels.get("game")))


def _in_rounds(table: Table) -> list[list[Entry]]:
    """The entries of each game. Several are rounds if their labels group them, and they make better games together."""
    games: list[list[Entry]] = []
    game, round_ = "", None
    for entry in table.entries:
        labels = {role: cell.words for role, cell in entry.labels.items()}
        before, round_ = round_, _count_in(labels.get("round"))
        is_same_game = labels.get("game", "") in ("", game)
        goes_on = bool(game) if round_ is None or before is None else round_ > before
        games.append([*games.pop(), entry] if games and is_same_game and goes_on else [entry])
        game = labels.get("game") or game
    is_grouped = bool(game) or len(games) > 1  # by itself, a column Round may number the games
    # Only the groups tell: one game whose number is missing or repeated is no round of the game above it.
    totals = [[sum(entry.figures.values()) for entry in rounds] for rounds in games if rounds[1:]] or [[0]]
    if is_grouped and (median(chain(*totals)) < SMALLEST_GAME or median(map(sum, totals)) <= DECK):
        return games
    if is_grouped and median(each[0] for each in totals) < SMALLEST_GAME and all(map(_only_rise, games)):
        raise InputError(
            "the scores only rise within each game, as running totals do. "
            "Keep each game's last round alone, or write each round's own points."
        )
    return [[entry] for entry in table.entries]


def _only_rise(rounds: Sequence[Entry]) -> bool:
    return all(a.figures.get(name, 0) <= score for a, b in pairwise(rounds) for name, score in b.figures.items())


def _count_in(label: str | None) -> int | None:
    found = re.fullmatch(r"\D*(\d{1,9})(?:\.0*)?", label or "")
    return int(found[1]) if found else None


def _score(cell: Cell) -> float:
    if cell.number is not None:
        return cell.number
    advice = "Write a whole number, or leave it empty for someone who sat out."
    if cell.text.startswith("="):
        advice = "It is a formula that was never worked out: open the file in a spreadsheet, and save it."
    others = f"If this is no player's, name the players with {option('columns')}."
    raise InputError(f"{cell}, which is no score. {advice} {others}")


def _handicap(rounds: Sequence[Entry], name: str, kind: str) -> float:
    given: dict[float, Cell] = {}
    for entry in rounds:
        if (cell := entry.handicaps.get((name, kind))) and not cell.is_blank:
            with under(f"{cell.place} is {name}'s {kind.replace('_', ' ')}"):
                typed = cell.text if cell.number is None else cell.number if cell.number % 1 else int(cell.number)
                given[check_range(typed, 0, *_RANGES[kind])] = cell
    if len(differing := [cell.place for amount, cell in given.items() if amount]) > 1:
        raise InputError(f"{differing[0]} and {differing[1]} differ, but are of one game. Write it once.")
    return max(given, default=0.0)


def _oldest_first(played: list[_Played]) -> list[_Played]:
    """By their dates if all have one that can be read, or else by their numbers if each has its own."""
    numbers = [each.number for each in played if each.number is not None]
    keys = _dates([each.date for each in played])
    if len({*keys}) < 2:
        keys = numbers if len({*numbers}) == len(played) else []
    if not keys or keys == sorted(keys):
        return played
    order = range(len(played))[:: -1 if keys == sorted(keys, reverse=True) else 1]  # which keeps one day's games right
    return [played[at] for at in sorted(order, key=keys.__getitem__)]


def _dates(texts: Sequence[str]) -> list[int]:
    """As numbers in the same order. 1/2/26 is read in the way that leaves them most nearly in order already."""
    if not texts or not all(re.search(r"\d{4}\D|\D\d{4}|\d+[-/.]\d+[-/.]\d\d", text) for text in texts):
        return []  # without a year, December may come before January
    readings = []
    for pattern in (r"\3-\2-\1", r"\3-\1-\2"):
        plain = [re.sub(r"\b(\d\d?)[-/.](\d\d?)[-/.](?:20)?(\d\d)\b", f"20{pattern}", text) for text in texts]
        dates = pd.to_datetime(plain, format="mixed", errors="coerce", utc=True)
        readings += [] if dates.hasnans else [[int(date.timestamp()) for date in dates]]

    def disorder(keys: list[int]) -> tuple[float, ...]:
        falls, rises = sum(a > b for a, b in pairwise(keys)), sum(a < b for a, b in pairwise(keys))
        return min(falls, rises), falls

    return min(readings, key=disorder, default=[])


def _check_size(names: Sequence[str], games: Sequence[Game]) -> None:
    advice = f"Look for a name that is spelt in two ways, or name the players with {option('columns')}."
    if len(names) > MAX_PEOPLE:
        raise InputError(f"there are {len(names):,} people, and a book holds at most {MAX_PEOPLE}. {advice}")
    if len(games) > MAX_GAMES:
        raise InputError(f"there are {len(games):,} games. Keep the latest {MAX_GAMES:,}.")
    if crowded := next((game for game in games if len(game.scores) > MAX_PLAYERS), None):
        raise InputError(
            f"{crowded.place} has {len(crowded.scores)} scores, and a table seats at most {MAX_PLAYERS}. "
            f"Leave the cell empty for someone who sat out. {advice}"
        )


def _check_handicaps_go_on(games: Sequence[Game]) -> None:
    """A new tab that says nothing of handicaps may mean those of the last one, or none."""
    for before, game in pairwise(games):
        given = [name for name in game.scores if before.head_starts.get(name) or before.delays.get(name)]
        if given and not game.head_starts and not game.delays:
            raise InputError(
                f"{given[0]} has a handicap in {before.place}, but nothing says whether it holds in {game.place}. "
                "Note it on that tab too, or write 0."
            )


def _check_zeros(name: str, played: Sequence[_Played]) -> None:
    """People write 0 for someone who was away, and one such 0 would make them seem far slower than they are."""
    own = [
        (game.scores[name], cells[name]) for game, cells, *_ in played if name in cells and any(game.scores.values())
    ]
    zeros = [cell for score, cell in own if not score and not re.search("[a-z]", cell.words)]
    if zeros and is_too_often_zero(len(zeros), [score for score, _ in own if score]):
        others = f" and {len(zeros) - 1:,} more" if zeros[1:] else ""
        raise InputError(
            f"{name} has 0 in {zeros[0].place}{others}, which someone who plays hardly ever scores. If {name} was "
            f'away, leave the cell empty. If not, write "0 points" there, or pass {option("any_totals", True)}.'
        )


def _layout(cells: Cells, table: Table, played: Sequence[_Played], newest_first: bool) -> Layout | None:
    if table.kind is None or not cells.delimiter:
        return None
    along, across = (1, 0) if table.kind == "rows" else (0, 1)
    games = [{name: cell.at[along] for name, cell in each.cells.items()} for each in played]
    header, rows = table.header[0].at[along], [row for game in games for row in game.values()]
    lines = {role: table.header[at].at[across] for role, at in table.roles.items()}
    end = min(rows) if newest_first else max(rows, default=header) + 1
    return Layout(table.kind, cells.encoding, cells.delimiter, header, lines, games, end)
