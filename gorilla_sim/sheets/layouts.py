"""Finds the scores on one tab: in a column for each player, a row for each, or a row for each score."""

import re
import shlex
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from statistics import median
from typing import Literal
from unicodedata import normalize

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.inputs.typed import fold_key, printable, quoted
from gorilla_sim.model.terms import MIN_PLAYERS
from gorilla_sim.sheets import sense
from gorilla_sim.sheets.cells import Cell, Line, Rows, filled, transposed
from gorilla_sim.sheets.sense import LABELS, called, handicap_in, name_in, repeats, says, spelt_once, titles

LAYOUTS = (
    "Give each player a column with their name on top, or a row with their name in front, "
    "or head three columns Game, Player and Score."
)

MAX_GAMES = 2000
MOST_ROUNDS = 6  # rows to a game, with its total
HANDICAPS = ("head_start", "delay")
MOST_SUMMARIES = 5  # lines at the end that are tried as totals, averages and the like

Kind = Literal["columns", "rows", "long"]
Role = tuple[str, str]  # a player or "", and "score", "head_start", "delay", "player", "game", "round" or "date"

_DATE_OR_TIME = re.compile(r"\d+([-/.:]\d+){2}.*|\d+([-/.:]\d+)[. ]*(\d+:[\d:]+)?")
_SCORE_OF = re.compile(r"(scores?|points?|pts\.?)[ _.]?\d*")
_MEANT_AS_A_SCORE = re.compile(r"=.*|[\W\d]*\d[\W\d]*(\(.*\))?")  # such as 7+8, 24* or 12 (won)


class NoScores(InputError):
    """Nothing here looks like scores. Another tab may."""


@dataclass
class Entry:
    """A game, or a round of one, as it is written."""

    place: str
    scores: dict[str, Cell] = field(default_factory=dict)  # of those who played
    handicaps: dict[Role, Cell] = field(default_factory=dict)
    labels: dict[str, Cell] = field(default_factory=dict)  # its game, round and date, where they are written

    @property
    def figures(self) -> dict[str, float]:
        return {name: cell.number for name, cell in self.scores.items() if cell.number is not None}


@dataclass
class Table:
    kind: Kind | None  # None for a form that is only read
    header: Line
    roles: dict[Role, int]  # the place in the header of each
    names: list[str]
    entries: list[Entry]
    left_out: list[str]

    @property
    def games(self) -> list[dict[str, float]]:
        return [entry.figures for entry in self.entries]


def read_table(rows: Rows, chosen: Sequence[str]) -> Table:
    """`chosen` has the players' names, folded, if the user gave them."""
    if paired := _by_place(rows, chosen):
        return paired
    if (found := sense.find_header(rows, {"player": sense.PLAYER, "score": sense.SCORE})) is None:
        return _by_player(rows, chosen)
    # These may be the headings of the standings, below the games or beside them.
    top, long = found[0], _by_score(rows, *found, chosen)
    is_below = any(len(_numbers(row)) > 1 for row in rows[:top])
    if not is_below and len(long.entries) != 1:
        return long
    try:
        wide = _by_player(rows[:top] if is_below else rows, chosen)
    except InputError as error:
        if is_below and not isinstance(error, NoScores):
            raise
        return long
    if {*map(fold_key, wide.names)} & {*map(fold_key, long.names)} and is_standings(long, wide.games):
        wide.left_out += [f"the standings from {rows[top][0].row} on"] if is_below else []
        return wide
    if is_below and not is_standings(wide, long.games):
        raise InputError(
            f"there are two tables of scores, from {wide.header[0].row} and from {rows[top][0].row}. "
            "Put all the games in one, and anything else in another file."
        )
    return long


def is_standings(table: Table, games: Sequence[sense.Scores]) -> bool:
    """Whether it has no game of its own, but only figures about these."""
    own, others = ([{fold_key(name): game[name] for name in game} for game in each] for each in (table.games, games))
    usual = sense.usual_total(games)
    return bool(games) and all(not sense.could_be_a_game(one, usual) or sense.is_a_summary(one, others) for one in own)


def _by_score(rows: Rows, top: int, columns: Mapping[str, int], chosen: Sequence[str]) -> Table:
    """Rows of game, player and score."""
    header, body = rows[top], rows[top + 1 :]
    labels = {role: [at for at, cell in enumerate(header) if says(cell, word)][:2] for role, word in LABELS.items()}
    roles = {("", role): at for role, at in columns.items()}
    roles |= {("", found[1]): at for at, cell in enumerate(header) if (found := _handicap(cell)) and not found[0]}
    keys = [at for ats in labels.values() for at in ats]
    unused = [at for at in range(len(header)) if at not in (*roles.values(), *keys)]
    if owned := next((header[at] for at in unused if _handicap(header[at])), None):
        raise InputError(f"{owned}. Here each row is one player's: leave the name out.")
    left_out = [*titles(rows[:top]), *(called([row[at] for row in rows[top:]], header[at]) for at in unused)]
    names: dict[str, str] = {}
    entries, standing, marks, stating = [], _Standing(), dict[int, Cell](), None
    for row in body:
        player, score = row[columns["player"]], row[columns["score"]]
        if total := next((row[at] for at in (*keys, columns["player"]) if says(row[at], sense.TOTAL)), None):
            left_out.append(called(row, total))
        elif (not player.text and score.is_blank) or repeats(row, header):
            left_out.append(called(row))
        elif chosen and fold_key(player.text) not in chosen:
            left_out.append(f"the rows of {name_in(player)}")
        else:
            name = spelt_once(player, names)
            # A game's number or date is often written only beside its first player.
            if written := {at: row[at] for at in keys if row[at].text}:
                stating = next(filter(_handicap, written.values()), None)
                marks = {at: cell for at, cell in (marks | written).items() if cell is not stating}
            if stating:
                standing.state(stating, {name: score})
            elif not score.is_blank:
                own = {(name, role): row[roles["", role]] for role in HANDICAPS if ("", role) in roles}
                entries.append((marks, Entry(f"{player.row} and on", {name: score}, standing.beside(own, [name]))))
    standing.check_used()
    if not entries and body:
        raise NoScores(f"there are no scores below the headings in {header[0].row}.")
    games, used = _gathered(entries, labels)
    roles |= {("", role): at for role, at in used.items()}
    playing = [name for name in names.values() if any(name in game.scores for game in games)]
    left_out += [f"{name}, who has no scores" for name in names.values() if name not in playing]
    return Table("long", header, roles, playing, games, left_out)


def _gathered(
    entries: Sequence[tuple[Mapping[int, Cell], Entry]], labels: Mapping[str, Sequence[int]]
) -> tuple[list[Entry], dict[str, int]]:
    """Single scores as games, by the fewest labels that give nobody two scores in one; and those labels' columns."""
    clash = ""
    for exactness, *columns in product((0, 1, 2), *(labels[role] or [-1] for role in LABELS)):
        used = {role: at for role, at in zip(LABELS, columns, strict=True) if at >= 0}
        games: dict[tuple[str, ...], Entry] = {}
        for marks, entry in entries:
            own = {role: marks[at] for role, at in used.items() if at in marks}
            text = {role: own[role].words if role in own else "" for role in LABELS}
            day = re.sub(r"[ t]*\d+:\d.*", "", text["date"])  # each row may have a time of its own
            key = (text["game"], text["round"], ("" if "game" in used else day, day, text["date"])[exactness])
            whole = games.setdefault(key, Entry(entry.place, labels=own))
            ((name, score),) = entry.scores.items()
            if name in whole.scores:
                clash = clash or f"{score.row}: {name} has a second score in the game of {whole.place}."
                break
            whole.scores[name] = score
            whole.handicaps |= entry.handicaps
        else:
            if 2 * len(games) <= len(entries) + 1 or (not clash and len(labels["game"]) < 2):
                return list(games.values()), used
    clash = clash or "no column tells which scores belong to one game."
    raise InputError(f"{clash} Give each game a number of its own, in a column headed Game.")


def _by_place(rows: Rows, chosen: Sequence[str]) -> Table | None:
    """Columns of names, each with its column of scores, as in Winner, Winner score, Second, Second score."""
    if len(rows) < 2 or not any(map(_numbers, rows)):
        return None
    top = _top(rows, ())
    columns = filled(transposed(rows[top:]))
    headings = {column[0].words for column in columns}
    texts = {
        at: said
        for at, column in enumerate(columns)
        if column[0].text and not says(column[0], *LABELS.values()) and not _is_of_figures(column)
        if (said := {cell.words for cell in column[1:] if not cell.is_blank}) and not said & headings
    }
    pairs: dict[int, int] = {}
    for at, column in enumerate(columns):
        if _is_of_figures(column) and not says(column[0], *LABELS.values()):
            named = [other for other in texts if column[0].words.startswith(f"{columns[other][0].words} ")]
            is_shared = any(texts.get(at - 1, set()) & texts[other] for other in texts if other != at - 1)
            if named or (at - 1 in texts and (is_shared or _SCORE_OF.fullmatch(column[0].words))):
                pairs.setdefault(named[-1] if named else at - 1, at)
    if len(pairs) < MIN_PLAYERS:
        return None
    if owned := next((column[0] for column in columns if handicap_in(column[0].words)), None):
        raise InputError(f"{owned.place}: handicaps cannot be read beside columns of names. {LAYOUTS}")
    header, *body = transposed(columns)
    labels = _labels(header)
    names: dict[str, str] = {}
    entries = []
    for row in body:
        entries.append(entry := Entry(row[0].row, labels={role: row[at] for role, at in labels.items()}))
        for player, score in ((row[at], row[beside]) for at, beside in pairs.items()):
            if not score.is_blank and (not chosen or fold_key(player.text) in chosen):
                name = spelt_once(player, names)
                if entry.scores.setdefault(name, score) is not score:
                    raise InputError(f"{player.row}: {name} has two scores in one game. {LAYOUTS}")
    unused = [called(each, each[0]) for at, each in enumerate(columns) if at not in (*pairs, *pairs.values())]
    entries = [entry for entry in entries if entry.scores]
    return Table(None, header, {}, list(names.values()), entries, [*titles(rows[:top]), *unused])


def _by_player(rows: Rows, chosen: Sequence[str]) -> Table:
    """A column for each player, or a row for each. Where both readings work, the corner must tell which is meant."""
    if not any(_is_a_figure(cell) for row in rows for cell in row):
        if header := next((row for row in rows if not _says_one_thing(row)), None):
            return _read_lines("columns", filled(transposed([header])), chosen)
        raise NoScores(f"there are no scores. {LAYOUTS}")
    if len(rows) > MAX_GAMES * MOST_ROUNDS:
        raise InputError(f"there are {len(rows):,} rows. Keep the latest {MAX_GAMES:,} games.")
    top = _top(rows, chosen)
    columns = filled(transposed(rows[top:]))
    readings: dict[Kind, Rows] = {"columns": columns, "rows": transposed(columns)}
    merits = {kind: _how_like_names(lines, chosen) for kind, lines in readings.items()}
    if not (best := max(merits.values())):
        raise NoScores(f"there are no scores under the names of {MIN_PLAYERS} players or more. {LAYOUTS}")
    kinds, corner = [kind for kind in readings if merits[kind] == best], columns[0][0]
    if len(kinds) > 1 and says(corner, sense.PLAYER, *LABELS.values(), sense.REMARK):
        kinds = ["rows" if says(corner, sense.PLAYER) else "columns"]
    if len(kinds) > 1:
        players = {kind: _candidates(lines, chosen) for kind, lines in readings.items()}
        totals = {kind: median(sum(_numbers(game)) for game in transposed(own)[1:]) for kind, own in players.items()}
        kinds = [kind for kind, total in totals.items() if sense.SMALLEST_GAME / 1.5 <= total <= 1.25 * sense.DECK]
        if len(kinds) != 1 or not sense.SMALLEST_GAME <= totals[kinds[0]] <= sense.DECK:
            across, down = ([line[0].text for line in own] for own in players.values())
            raise (InputError if kinds else NoScores)(
                f"the players could be across the top ({', '.join(across[:3])}) or down the side "
                f"({', '.join(down[:3])}). Write Game in {corner.place} if each row is a game, or Player if each row "
                f"is a player. Or name the players with {option('columns')}."
            )
    if above := next((cell for row in rows[:top] for cell in row if _numbers(row) and handicap_in(cell.words)), None):
        raise InputError(f"{above}. Put handicaps below the players' names.")
    table = _read_lines(kinds[0], readings[kinds[0]], chosen)
    table.left_out[:0] = titles(rows[:top])
    return table


def _top(rows: Rows, chosen: Sequence[str]) -> int:
    """Where the table begins: at the last row of headings above its figures, or else at the figures."""
    named = [sum(fold_key(cell.text) in chosen for cell in row) for row in rows] if chosen else [0]
    if max(named) >= MIN_PLAYERS:
        return named.index(max(named))
    figures = [sum(number < 1000 for number in _numbers(row)) for row in rows]  # a title may have a year
    figures = figures if any(figures) else [sum(map(_is_a_figure, row)) for row in rows]
    enough = min(2, max(figures))
    first = next(at for at, count in enumerate(figures) if count >= enough)
    if _numbers_games(rows[first]):
        return first
    headings = [at for at in range(first) if not figures[at] and not _says_one_thing(rows[at])]
    return headings[-1] if headings else first


# From here on a line is a column or a row, whichever a player has. Its first cell is its heading.


def _candidates(lines: Rows, chosen: Sequence[str]) -> Rows:
    """The lines that may be players', as far as each tells by itself."""
    if chosen:
        return [line for line in lines if fold_key(_player_in(line[0])) in chosen]
    first, *others = lines
    own = others if not first[0].text or _numbers_games(first) else lines
    return [line for line in own if _may_be_a_name(line[0]) and _is_of_figures(line)]


def _may_be_a_name(heading: Cell) -> bool:
    return not says(heading, *sense.NO_NAME) and not handicap_in(heading.words)


def _player_in(heading: Cell) -> str:
    return re.sub(r"(?i)(?<=\w)(['\u2019]s)?[ _](scores?|points)$", "", heading.text)


def _how_like_names(lines: Rows, chosen: Sequence[str]) -> int:
    """0 if the headings cannot be the players, and 1 if they are all such as Sun and Mon, which may be days."""
    headings = [line[0] for line in _candidates(lines, chosen)]
    names = [cell for cell in headings if chosen or not (cell.is_blank or says(cell, sense.GAME_LABEL))]
    if len(headings) < MIN_PLAYERS or 2 * len(names) < len(headings):
        return 0
    return len(names) if chosen else 1 if all(says(cell, sense.WEEKDAY) for cell in names) else 2


def _read_lines(kind: Kind, lines: Rows, chosen: Sequence[str]) -> Table:
    header, found = tuple(line[0] for line in lines), {line[0] for line in _candidates(lines, chosen)}
    # A line with no heading goes by its place, until it proves a player's.
    seats = {at: normalize("NFC", _player_in(cell)) or cell.place for at, cell in enumerate(header) if cell in found}
    table = Table(kind, header, _roles(lines, seats, bool(chosen)), list(seats.values()), [], [])
    _read_games(table, transposed(lines)[1:])
    aside = {} if chosen else _set_aside(table, lines)
    for cell in (header[at] for at in seats if at not in aside):
        if not cell.text:
            raise InputError(f"{cell.place} is empty, but scores follow it. Write the player's name there, or Total.")
        name_in(cell)
    table.names = [name for name in table.names if any(name in entry.scores for entry in table.entries)]
    read = {at for (name, role), at in table.roles.items() if name in table.names or role in HANDICAPS}
    table.left_out[:0] = [
        called(line, line[0]) + (f" ({aside[at]})" if at in aside else "")
        for at, line in enumerate(lines)
        if at not in read and (at or not says(line[0], sense.PLAYER))
    ]
    return table


def _roles(lines: Rows, seats: Mapping[int, str], may_be_others: bool) -> dict[Role, int]:
    """Which line is what, given the players' `seats`. If there `may_be_others`, their handicaps are passed over."""
    header, seen = [line[0] for line in lines], dict[Role, Cell]()

    def once(cell: Cell, name: str, role: str) -> Role:
        if (earlier := seen.setdefault((fold_key(name), role), cell)) is not cell:
            advice = "Put all of a player's scores in one line, or tell two players apart by their names."
            twice = f"{quoted(cell.text)} is in {earlier.place} and in {cell.place}."
            raise InputError(f"{twice} {advice if role == 'score' else 'Keep one.'}")
        return name, role

    # A player who has no scores yet may still be named by a handicap, and a page may add their first.
    empty = [at for at, line in enumerate(lines) if line[0].text and all(cell.is_blank for cell in line[1:])]
    roles = {(header[at].text, "score"): at for at in empty if at not in seats and _may_be_a_name(header[at])}
    roles |= {once(header[at], name, "score"): at for at, name in seats.items()}
    spelt = {fold_key(name): name for name, _ in roles}
    for at, cell in enumerate(header):
        if found := _handicap(cell):
            if whose := spelt.get(fold_key(found[0])):
                roles[once(cell, whose, found[1])] = at
            elif not (may_be_others and found[0]):
                example = quoted(f"{next(iter(spelt.values()), 'Ben')} {found[1].replace('_', ' ')}")
                raise InputError(f"{cell}, which names none of the players. Say whose it is, as in {example}.")
    labels = {role: at for role, at in _labels(header).items() if at not in seats}
    is_unexplained = 0 not in seats and (says(header[0], sense.PLAYER) or _may_be_a_name(header[0]))
    if is_unexplained and not labels.keys() & {"game", "round"} and _marks_games(lines[0][1:]):
        labels["game"] = 0
    return roles | {("", role): at for role, at in labels.items()}


def _read_games(table: Table, crossing: Rows) -> None:
    """Adds an entry for each line across the players' that is a game."""
    seats = {name: at for (name, role), at in table.roles.items() if role == "score"}
    labels = {role: at for (name, role), at in table.roles.items() if not name}
    headings, standing = [table.header[seats[name]] for name in table.names], _Standing()
    scored = [at for at, line in enumerate(crossing) if _numbers([line[seats[name]] for name in table.names])]
    rest = [at for at in range(len(table.header)) if at not in seats.values()]
    lines: list[tuple[Line, Entry]] = []
    for at, line in enumerate(crossing):
        cells = [line[seats[name]] for name in table.names]
        given = {name: cell for name, cell in zip(table.names, cells, strict=True) if not cell.is_blank}
        is_note = not _numbers(cells) and _says_one_thing(cells) and not (lines and at < max(scored[-1:], default=0))
        marks = [line[other] for other in sorted({*rest[:1], *labels.values()})]
        if mark := next((cell for cell in marks if not says(cell, sense.GAME_LABEL) and _handicap(cell)), None):
            standing.state(mark, {name: line[seat] for name, seat in seats.items()})
        elif mark := _mark_of_no_game(line, cells, marks):
            table.left_out.append(called(line, mark))
        elif not given or repeats(cells, headings) or (is_note and not any(map(_is_a_figure, cells))):
            table.left_out.append(called(line))
        else:
            own = {role: line[other] for role, other in table.roles.items() if role[1] in HANDICAPS}
            marked = {role: line[other] for role, other in labels.items()}
            lines.append((line, Entry(called(line), given, standing.beside(own, given), marked)))
    standing.check_used()
    table.entries = list(_games_among(lines, rest[0] if rest[:1] == [0] else next(iter(labels.values()), None), table))
    if scored and not table.entries:
        raise NoScores(f"there are totals, but no scores of single games. {LAYOUTS}")


def _mark_of_no_game(line: Line, scores: Sequence[Cell], marks: Sequence[Cell]) -> Cell | None:
    """The word, such as Total or Winner, that says that these are not the scores of a game."""
    if line[0] not in scores and says(line[0], sense.SCORE, sense.REMARK, sense.DATE):
        return line[0]
    is_numbered = line[0] not in scores and says(line[0], sense.GAME_LABEL, sense.WEEKDAY)
    # Beside a numbered game, "average" is only somebody's remark.
    worded = (cell for cell in (marks if is_numbered else line) if cell.text and cell.number is None)
    return next((cell for cell in worded if says(cell, sense.TOTAL)), None)


def _games_among(lines: Sequence[tuple[Line, Entry]], label: int | None, table: Table) -> Iterator[Entry]:
    """Leaves out the lines that are about the games, such as each player's best score, by their figures."""
    marks = [line[label] for line, _ in lines] if label is not None else []
    plain = [at for at, cell in enumerate(marks) if says(cell, sense.GAME_LABEL, sense.WEEKDAY)]
    odd = {at for at, cell in enumerate(marks) if cell.text} - {*plain}
    if len(plain) < max(2, len(odd) / 2):  # games go by words here, so a word tells nothing
        plain, odd = [], set()
    figures = [entry.figures for _, entry in lines]
    games = [game for at, game in enumerate(figures) if at not in odd]
    usual, start = sense.usual_total(games), 0
    for at, (line, entry) in enumerate(lines):
        own, mark = figures[at], marks[at] if marks else None
        if at in odd:
            since = [figures[other] for other in range(start, at) if other not in odd]
            is_outside = not plain[0] < at < plain[-1]
            if sense.sums_up(own, since) or (
                is_outside and (sense.is_a_summary(own, games) or not sense.could_be_a_game(own, usual))
            ):
                table.left_out.append(called(line, mark))
                start = at
                continue
            if is_outside or not sense.could_be_a_game(own, usual):
                raise InputError(
                    f"{marks[at]}, where the games have a number or a date. "
                    "If it is a game too, give it one. If not, write Head start, Delay or Total there, or delete it."
                )
        elif at >= len(lines) - MOST_SUMMARIES and at not in plain:
            earlier = [figures[other] for other in range(min(at, start or at)) if other not in odd]
            is_worded = mark is not None and mark.text and len(earlier) > 3
            is_fraction = any(score % 1 for score in own.values())
            if sense.is_a_summary(own, earlier) if is_worded or is_fraction or start else sense.sums_up(own, earlier):
                table.left_out.append(called(line, mark) if is_worded else f"the totals in {called(line)}")
                start = start or at
                continue
        yield entry


def _set_aside(table: Table, lines: Rows) -> dict[int, str]:
    """Takes the lines that are no player's out of the table, and says what each is. It asks if that is in doubt."""
    sure, doubtful = sense.no_players(table.names, table.games)
    for name in table.names:
        if any((name, handicap) in table.roles for handicap in HANDICAPS):  # as only a player has
            doubtful.pop(name, None)
        # "Ben gorillas" beside "Ann gorillas" is something of theirs, where "Ann Marie" alone is somebody.
        whose, _, what = name.rpartition(" ")
        is_shared = sum(f"{other} {what}" in table.names for other in table.names) > 1
        if whose in table.names and (is_shared or any(word.fullmatch(what.lower()) for word in sense.NO_NAME)):
            sure[name] = f"a figure of {whose}'s"
            doubtful.pop(name, None)
        elif whose in table.names and not what.istitle() and name not in sure:
            doubtful[name] = f"a figure of {whose}'s (a head start goes under {quoted(f'{whose} head start')})"
    table.names = [name for name in table.names if name not in sure]
    if doubtful:
        name, what = next(iter(doubtful.items()))
        if (line := lines[table.roles[name, "score"]])[0].text:
            name_in(line[0])  # "Ann (+6)" beside "Ann" has scores of hers, which naming the players would drop
        raise InputError(
            f"{called(line, line[0])} may be a player's, or {what}. Name the players, as in "
            f"{naming([each for each in table.names if each not in doubtful])}."
        )
    # Scores that always fall, beside a winner who is none of them, are those of the first, the second and so on.
    winners = [cell.words for line in lines if says(line[0], sense.WINNER) for cell in line[1:] if cell.text]
    in_order = ([game[name] for name in table.names if name in game] for game in table.games)
    is_named = any(fold_key(name)[:1] == winner[:1] for name in table.names[:1] for winner in winners)
    if winners and not is_named and all(scores == sorted(scores, reverse=True) for scores in in_order):
        raise InputError(
            f"the scores under {quoted(', '.join(table.names))} seem to go by place, and not by player. {LAYOUTS} "
            f"If those are the players, say so with {naming(table.names)}."
        )
    for entry in table.entries:
        entry.scores = {name: cell for name, cell in entry.scores.items() if name not in sure}
    table.entries = [entry for entry in table.entries if entry.scores]
    return {table.roles.pop((name, "score")): what for name, what in sure.items()}


def naming(players: Sequence[str]) -> str:
    """The argument that names these as the players."""
    return printable(either(f"--columns {shlex.quote(','.join(players))}", f"columns={list(players)}"))


class _Standing:
    """The handicaps of rows such as "Head start", which hold for the games below."""

    def __init__(self) -> None:
        self._cells: dict[Role, Cell] = {}
        self._unused: Cell | None = None

    def state(self, mark: Cell, cells: Mapping[str, Cell]) -> None:
        whose, role = _handicap(mark) or ("", "")
        if whose:
            raise InputError(f"{mark}. Write just Head start or Delay, and a figure for each player.")
        self._cells |= {(name, role): cell for name, cell in cells.items()}
        self._unused = self._unused or mark

    def beside(self, own: Mapping[Role, Cell], players: Container[str]) -> dict[Role, Cell]:
        """The handicaps of a game that has these cells of its own, which come first where they are filled."""
        self._unused = None
        cells = {**own, **self._cells} | {role: cell for role, cell in own.items() if not cell.is_blank}
        return {role: cell for role, cell in cells.items() if role[0] in players}

    def check_used(self) -> None:
        if self._unused:
            raise InputError(
                f"{self._unused}, but no game follows it, so it could be meant for the games before or for those to "
                "come. Put it before the first game that was played with it."
            )


def _handicap(cell: Cell) -> tuple[str, str] | None:
    if (found := handicap_in(cell.words)) and not found[1]:
        raise InputError(f"{cell}. Write Head start for points, or Delay for seconds.")
    return found


def _labels(header: Sequence[Cell]) -> dict[str, int]:
    """The first line for each of game, round and date."""
    return {role: at for at, cell in reversed([*enumerate(header)]) for role in LABELS if says(cell, LABELS[role])}


def _marks_games(cells: Sequence[Cell]) -> bool:
    return 2 * sum(says(cell, sense.GAME_LABEL) for cell in cells) > sum(bool(cell.text) for cell in cells)


def _is_a_figure(cell: Cell) -> bool:
    return cell.number is not None or (says(cell, _MEANT_AS_A_SCORE) and not says(cell, _DATE_OR_TIME))


def _is_of_figures(line: Line) -> bool:
    heading, *body = line
    written = [cell for cell in body if not cell.is_blank and cell.words != heading.words]
    figures = sum(map(_is_a_figure, written))
    return figures > 0 and 3 * figures >= len(written)


def _says_one_thing(cells: Sequence[Cell]) -> bool:
    """As a title does, or a row of units."""
    return len({cell.words for cell in cells if cell.text}) <= 1


def _numbers(cells: Sequence[Cell]) -> list[float]:
    return [cell.number for cell in cells if cell.number is not None]


def _numbers_games(cells: Sequence[Cell]) -> bool:
    """Whether they count up from 0 or 1, as nobody's scores do."""
    numbers = _numbers(cells)
    return len(numbers) > 1 and numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))
