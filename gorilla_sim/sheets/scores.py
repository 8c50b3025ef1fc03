"""A score sheet in any of its three layouts: a column for each player, a row for each, or a row for each score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.sheets.cells import (
    DATE,
    GAME,
    PLAYER,
    REMARK,
    SCORE,
    TOTAL,
    Cell,
    Cells,
    Rows,
    called,
    find_header,
    labels_a_game,
    name_in,
    says,
    titles,
    transposed,
)

MAX_GAMES = 2000
LAYOUTS = (
    "Give each player a column with their name on top, or a row with their name in front, "
    "or head three columns Game, Player and Score."
)


@dataclass(frozen=True)
class Game:
    place: str  # as in "row 5"
    scores: dict[str, float]  # of those who played


@dataclass(frozen=True)
class ScoreSheet:
    names: list[str]
    games: list[Game]
    left_out: list[str]  # each as in "the column Date"
    source: str = ""  # the file's name
    remarks: tuple[str, ...] = ()


def read_scores(cells: Cells) -> ScoreSheet:
    try:
        sheet = _by_score(cells.rows) or _by_player(cells.rows)
        if len(sheet.names) > MAX_PLAYERS:
            raise InputError(
                f"it has {len(sheet.names)} players ({', '.join(sheet.names[: MAX_PLAYERS + 2])}), and a table seats "
                f"at most {MAX_PLAYERS}. Look for a name that is spelt in two ways, or figures that are no scores."
            )
        if len(sheet.games) > MAX_GAMES:
            raise InputError(f"it has {len(sheet.games):,} games. Keep the latest {MAX_GAMES:,}.")
    except InputError as error:
        raise InputError(f"In {cells.name}, {error}") from None
    return replace(sheet, source=cells.name, remarks=cells.remarks)


def _by_score(rows: Rows) -> ScoreSheet | None:
    """Rows of game, player and score. None if the sheet has no such headings."""
    found = find_header(rows, {"player": PLAYER, "score": SCORE})
    if found is None:
        return None
    top, columns = found
    header, body = rows[top], rows[top + 1 :]
    if sum(map(labels_a_game, header)) > 1:  # a row for each player, whose score adds up their games
        return None
    keys = [at for at, cell in enumerate(header) if says(cell, GAME, DATE)]
    unused = [at for at in range(len(header)) if at not in (*columns.values(), *keys)]
    left_out = [*titles(rows[:top]), *(called([row[at] for row in rows[top:]], header[at]) for at in unused)]
    names: dict[str, str] = {}
    games: dict[tuple[str, ...], Game] = {}
    key = ("",) * len(keys)
    for row in body:
        player, score = row[columns["player"]], row[columns["score"]]
        if total := next((row[at] for at in (*keys, columns["player"]) if says(row[at], TOTAL)), None):
            left_out.append(called(row, total))
        elif (not player.text and score.is_blank) or _repeats(row, header):
            left_out.append(called(row))
        else:
            # A game's number or date is often written only beside its first player.
            key = tuple(row[at].words or above for at, above in zip(keys, key, strict=True))
            name = names.setdefault(fold_key(player.text), name_in(player))
            if not score.is_blank:
                game = games.setdefault(key, Game(f"{player.row} and on", {}))
                if name in game.scores:
                    raise InputError(
                        f"{player.row}: {name} has a second score in the game of {game.place}. "
                        "Give each game a number of its own, in a column headed Game."
                    )
                game.scores[name] = _score(score)
    if not games:
        raise InputError(f"there are no scores below the headings in {header[0].row}.")
    playing = [name for name in names.values() if any(name in game.scores for game in games.values())]
    left_out += [f"{name}, who has no scores" for name in names.values() if name not in playing]
    return ScoreSheet(playing, list(games.values()), list(dict.fromkeys(left_out)))


def _by_player(rows: Rows) -> ScoreSheet:
    """A column for each player, or a row for each. Where both readings work, the corner must tell which is meant."""
    top = _top(rows)
    table = [column for column in transposed(rows[top:]) if any(cell.text for cell in column)]
    readings = [lines for lines in (table, transposed(table)) if _has_names(lines)]
    if len(readings) > 1:
        corner = table[0][0]
        if not says(corner, PLAYER, GAME, DATE, REMARK):
            across, down = (", ".join(line[0].text for line in _player_lines(lines)[:3]) for lines in readings)
            raise InputError(
                f"the players could be across the top ({across}) or down the side ({down}). Write Game in "
                f"{corner.place} if each row is a game, or Player if each row is a player."
            )
        readings = readings[1:] if says(corner, PLAYER) else readings
    if not readings:
        raise InputError(f"there are no scores under the names of {MIN_PLAYERS} players or more. {LAYOUTS}")
    sheet = _read_lines(readings[0])
    return replace(sheet, left_out=[*titles(rows[:top]), *sheet.left_out])


def _top(rows: Rows) -> int:
    """Where the table begins: at the last row of headings above its figures, or else at the figures."""
    numbers = [len(_numbers(row)) for row in rows]
    if not any(numbers):
        raise InputError(f"there are no scores. {LAYOUTS}")
    enough = min(2, max(numbers))
    first = next(at for at, count in enumerate(numbers) if count >= enough)
    if _numbers_games(rows[first]):
        return first
    headings = [at for at in range(first) if not numbers[at] and not _says_one_thing(rows[at])]
    return headings[-1] if headings else first


def _says_one_thing(cells: Sequence[Cell]) -> bool:
    """As a title does, or a row of units."""
    return len({cell.words for cell in cells if cell.text}) <= 1


# From here on a line is a column or a row, whichever a player has. Its first cell is its heading.


def _player_lines(lines: Rows) -> Rows:
    first, *others = lines
    labels_games = not first[0].text or _numbers_games(first)
    return [line for line in (others if labels_games else lines) if _holds_scores(line)]


def _holds_scores(line: Sequence[Cell]) -> bool:
    heading, *body = line
    filled = sum(not cell.is_blank and not says(cell, TOTAL) and cell.words != heading.words for cell in body)
    return not says(heading, PLAYER, GAME, DATE, SCORE, TOTAL, REMARK) and 2 * len(_numbers(body)) >= filled > 0


def _has_names(lines: Rows) -> bool:
    headings = [line[0] for line in _player_lines(lines)]
    names = [cell for cell in headings if not cell.is_blank and not labels_a_game(cell)]
    return len(headings) >= MIN_PLAYERS and 2 * len(names) >= len(headings)


def _read_lines(lines: Rows) -> ScoreSheet:
    own = _player_lines(lines)
    headings, *crossing = transposed(own)
    names = _names(headings)
    left_out = [called(line, line[0]) for line in lines if line not in own and not says(line[0], PLAYER)]
    last = max(at for at, scores in enumerate(crossing) if _numbers(scores))
    games: list[Game] = []
    for at, (whole, scores) in enumerate(zip(transposed(lines)[1:], crossing, strict=True)):
        given = {name: cell for name, cell in zip(names, scores, strict=True) if not cell.is_blank}
        is_note = not _numbers(scores) and _says_one_thing(scores) and (not games or at > last)
        if label := _label_of_no_game(whole, scores):
            left_out.append(called(whole, label))
        elif not given or is_note or _repeats(scores, headings):
            left_out.append(called(whole))
        elif at == last and _adds_up(given, games):
            left_out.append(f"the totals in {called(whole)}")
        else:
            games.append(Game(called(whole), {name: _score(cell) for name, cell in given.items()}))
    if not games:
        raise InputError(f"there are totals, but no scores of single games. {LAYOUTS}")
    return ScoreSheet(names, games, left_out)


def _names(headings: Sequence[Cell]) -> list[str]:
    seen: dict[str, Cell] = {}
    for cell in headings:
        if not cell.text:
            raise InputError(f"{cell.place} is empty, but scores follow it. Write the player's name there, or Total.")
        if (earlier := seen.setdefault(fold_key(cell.text), cell)) is not cell:
            raise InputError(
                f"{quoted(cell.text)} is in {earlier.place} and in {cell.place}. "
                "Put all of a player's scores in one line, or tell two players apart by their names."
            )
    return list(map(name_in, headings))


def _label_of_no_game(whole: Sequence[Cell], scores: Sequence[Cell]) -> Cell | None:
    """The word, such as Total or Winner, that says that these are not the scores of a game."""
    if whole[0] not in scores and says(whole[0], SCORE, REMARK, DATE):
        return whole[0]
    numbered = whole[0] not in scores and labels_a_game(whole[0])  # then "average" is only somebody's remark
    return None if numbered else next((cell for cell in whole if says(cell, TOTAL)), None)


def _adds_up(given: Mapping[str, Cell], games: Sequence[Game]) -> bool:
    totals = {name: sum(game.scores.get(name, 0) for game in games) for name in given}
    return len(games) > 1 and all(cell.number == totals[name] for name, cell in given.items())


def _numbers(cells: Sequence[Cell]) -> list[float]:
    return [number for cell in cells if (number := cell.number) is not None]


def _numbers_games(cells: Sequence[Cell]) -> bool:
    """Whether they count up from 0 or 1, as nobody's scores do."""
    numbers = _numbers(cells)
    return len(numbers) > 1 and numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))


def _repeats(cells: Sequence[Cell], headings: Sequence[Cell]) -> bool:
    return [cell.words for cell in cells] == [cell.words for cell in headings]


def _score(cell: Cell) -> float:
    if cell.number is None:
        raise InputError(
            f"{cell.place} has {quoted(cell.text)}, which is no score. "
            "Write a whole number, or leave it empty for someone who sat out."
        )
    return cell.number
