"""What the words and the figures on a sheet mean.

A few headings, such as Date or Total, tell by themselves. The rest is told by the figures. A game shares out most of
one deck, so all games add up to about the same, and a player's score swings from one to the next. Figures that count,
or that are worked out from the others, do neither.
"""

import math
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from statistics import fmean, median, pvariance

from scipy.special import chdtr, pdtrc

from gorilla_sim.errors import InputError, under
from gorilla_sim.inputs.checking import check_name
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.sheets.cells import Cell, Rows

# Words.

PLAYER = re.compile(r"(players?|names?|player[ _]?name|who|person)")
_NUMBERED = r"[ _]?(#|no\.?|nr\.?|num(ber)?|id)?"
GAME = re.compile(rf"(games?|match(es)?)?{_NUMBERED}(?<=.)")
ROUND = re.compile(rf"rounds?{_NUMBERED}")
DATE = re.compile(rf"dates?|(day|week){_NUMBERED}|when|time|played|date played|timestamp")
SCORE = re.compile(r"((final|total)[ _])?(scores?|points?|pts\.?)|result")
TOTAL = re.compile(
    r"((grand|sub|running)[ -]?)?(totals?|sums?|averages?|avg\.?|mean|overall|σ)( (score|points|so far))?"  # noqa: RUF001
    r"|(total )?(wins|games won|games played)"
)
WINNER = re.compile(r"winners?|won( by)?")
_COUNTED = (  # what a game has besides its scores
    r"((game|total|longest|(no\.?|number|#) of) )?(length|seconds|gorillas|cards|paths|scoops|calls|turns|slips)"
    r"( (caught|found|left|laid|played)| ?\(.*\))?|(no\.?|number|#) of .*"
)
REMARK = re.compile(
    rf"{WINNER.pattern}|{_COUNTED}|notes?|comments?|remarks?|place|where|rank|position|dealer|age|margin"
    r"|duration( ?\(.*\))?|(.*[ _(])?(minutes|mins)\b.*|.*\(min\)|unnamed: \d+"
)
LABELS = {"game": GAME, "round": ROUND, "date": DATE}
NO_NAME = (PLAYER, *LABELS.values(), SCORE, TOTAL, REMARK)
WEEKDAY = re.compile(r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b\D*")
GAME_LABEL = re.compile(  # such as "3", "Game 3" or a date
    rf"((game|round|match|week|g|r|#|no\.?)[ _]?#?|{WEEKDAY.pattern})?\d.*|[a-z]+\.? \d\d?(st|nd|rd|th)?,? \d{{4}}"
)
_HANDICAP = re.compile(
    r"(?P<before>.*?)(?:['\u2019]s)?[\s_:(-]*(?<![^\W_])"
    r"(?:(?P<head_start>head[ _-]?starts?)|(?P<delay>(?:start[ _-]?)?delays?)|handicaps?)(?![^\W_])"
    r"(?:[ _]?(?:in )?[(\[]?(?:s|secs?|seconds|pts|points)[)\]]?(?![^\W_]))?[\s_:()-]*(?:for |of )?(?P<after>.*?)\)?"
)
_NAME_WITH_HANDICAP = re.compile(  # such as "Ann +6", "Ann (4 s)" or "Ann (head start 6)"
    r"(?=.*[^\W\d_]).*((\+ ?|[ (\[][-\u2212]|\b(head.?start|delay|handicap)\W*(of )?)\d"
    r"|[(\[]\d+ ?(s|secs?|seconds|pts?|points?|head.?start)\b).*"
)


def says(cell: Cell, *meanings: re.Pattern[str]) -> bool:
    return any(meaning.fullmatch(cell.words) for meaning in meanings)


def handicap_in(words: str) -> tuple[str, str] | None:
    """For a heading such as "Ben head start" or "Delay": whose it is, if it says, and "head_start" or "delay"."""
    found = _HANDICAP.fullmatch(words)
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


def name_in(cell: Cell) -> str:
    if says(cell, _NAME_WITH_HANDICAP):
        raise InputError(f'{cell}. Write just the name, and its handicap in a column such as "Ben head start".')
    with under(cell.place):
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


# Figures.

Scores = Mapping[str, float]  # of one game, by name

DECK = 85  # points, under the printed rules
SMALLEST_GAME = 35  # 99 games in 100 add up to more, at any table
LARGEST_SCORE = 185  # the deck, and the largest head start
LEAST_VARIANCE = 6  # of the scores of a very slow player at a full table
SURE, DOUBTFUL = 1e-5, 1e-4  # chances that a player's scores fall into a pattern by accident

_OF_A_GAME: dict[str, Callable[[list[float]], float]] = {  # each is given the scores in rising order
    "the sum of the scores": sum,
    "the best score": max,
    "the worst score": min,
    "the winner's lead": lambda scores: scores[-1] - scores[-2],
    "the gap from best to worst": lambda scores: scores[-1] - scores[0],
}


def usual_total(games: Iterable[Scores], names: Container[str] | None = None) -> float:
    """What a game adds up to as a rule, over these players or everyone."""
    return median([sum(game[name] for name in game if names is None or name in names) for game in games] or [0])


def could_be_a_game(scores: Scores, usual: float) -> bool:
    """Beside games that add up to `usual`."""
    is_whole = not any(score % 1 for score in scores.values())
    return len(scores) > 1 and is_whole and usual / 2.5 <= sum(scores.values()) <= max(1.5 * usual, DECK)


def sums_up(scores: Scores, games: Sequence[Scores], ways: Sequence[Callable[..., float]] = (sum,)) -> bool:
    """Whether these are each player's own total over the games, or another such figure."""
    own = {name: [game[name] for game in games if name in game] for name in scores}
    if len(games) < 2 or len(scores) < 2:
        return False
    return any(all(own[name] and abs(way(own[name]) - scores[name]) <= 0.5 for name in scores) for way in ways)


def is_a_summary(scores: Scores, games: Sequence[Scores]) -> bool:
    return sums_up(scores, games, (sum, max, min, fmean, median))


def no_players(names: Sequence[str], games: Sequence[Scores]) -> tuple[dict[str, str], dict[str, str]]:
    """The lines that surely are no player's, and those that may not be, each with what its figures are instead."""
    if len({tuple(game.items()) for game in games}) == 1:
        games = games[:1]  # one game over and over is no more evidence than one
    patterns = {name: found for name in names if (found := _pattern([game[name] for game in games if name in game]))}
    players = [name for name in names if name not in patterns]
    if not _are_enough(players, games):
        players, patterns = list(names), {}
    while worked_out := {name: found for name in players if (found := _worked_out(name, players, games))}:
        fitting = [name for name in worked_out if usual_total(games, {*players} - {name}) <= DECK] or [*worked_out]
        players.remove(last := fitting.pop())
        chance, what = worked_out[last]
        is_either = any(not _worked_out(other, players, games) for other in fitting)  # as A - B = C gives A - C = B
        patterns[last] = (max(chance, SURE) if is_either else chance, what)
    for name in players:
        is_steady = _is_too_steady([game[name] for game in games if name in game])
        if is_steady and usual_total(games, {*players} - {name}) >= SMALLEST_GAME:
            patterns[name] = SURE, "something that hardly changes"
    sure = {name: what for name, (chance, what) in patterns.items() if chance < SURE}
    return sure, {name: what for name, (_, what) in patterns.items() if name not in sure}


def is_too_often_zero(zeros: int, others: Sequence[float]) -> bool:
    """Whether someone who otherwise scores like this would get so many zeros in under one sheet in fifty."""
    if min(others, default=0) < 0:
        return False
    # The share of zeros falls by a third for each point of a player's mean score, from a tenth.
    expected = (zeros + len(others)) * 0.1 * math.exp(-fmean(others) / 3) if others else 0
    return bool(pdtrc(zeros - 1, expected) < 0.02)


def _are_enough(players: Sequence[str], games: Sequence[Scores]) -> bool:
    return len(players) > 1 and usual_total(games, players) >= min(SMALLEST_GAME, usual_total(games) / 2)


def _is_too_steady(figures: Sequence[float]) -> bool:
    """Whether they are too small to show in the games' totals, and swing far less than even a toddler's scores."""
    if len(figures) < 2 or fmean(figures) > 10:
        return False
    variance = pvariance(figures) + 1 / 12  # which rounding to whole numbers hides
    return variance < LEAST_VARIANCE / 3 and bool(
        chdtr(len(figures) - 1, len(figures) * variance / LEAST_VARIANCE) < DOUBTFUL
    )


def _chance_of_a_hit(figures: Sequence[float]) -> float:
    """About how often a player with such scores gets any one of them. Their variance is near twice their mean."""
    return 0.2 / math.sqrt(max(fmean(figures), 1))


def _pattern(figures: Sequence[float]) -> tuple[float, str] | None:
    """What the figures are by themselves, if no player's, and the chance that a player's would look so."""
    if not figures:
        return None
    if median(figures) > LARGEST_SCORE:
        return 0, "too large for scores"
    if 2 * sum(bool(figure % 1) for figure in figures) > max(len(figures), 2):
        return 0, "no whole numbers"
    steps = [after - before for before, after in pairwise(figures)]
    if len(steps) < 2:
        return None
    choices = 1 if len(set(steps)) == 1 else max(map(abs, steps)) + 1
    chance = min(1, choices * _chance_of_a_hit(figures)) ** len(steps)
    if max(figures) - min(figures) <= 1:
        return (max(chance, SURE), "something that hardly changes") if chance < DOUBTFUL else None
    if min(steps) < 0 < max(steps):
        return None
    if min(figures) == 1 and max(map(abs, steps)) == 1:  # as counts do, and hardly any scores
        chance *= 0.003 if all(steps) else 0.03
    return (chance, "a count") if chance < DOUBTFUL else None


def _worked_out(name: str, names: Sequence[str], games: Sequence[Scores]) -> tuple[float, str] | None:
    """How the figures follow from the others, if they do, and the chance that a player's would."""
    own = [game for game in games if name in game]
    figures, others = [abs(game[name]) for game in own], [other for other in names if other != name]
    if not own or (chance := _chance_of_a_hit(figures) ** len(own)) >= DOUBTFUL:
        return None

    def follows(way: Callable[[list[float]], float], sources: Sequence[str]) -> bool:
        scores = (sorted(game[other] for other in sources if other in game) for game in own)
        return all(len(each) > 1 and way(each) == figure for each, figure in zip(scores, figures, strict=True))

    # Of several lines that are worked out, the first still follows from those before it.
    found = [
        what for what, way in _OF_A_GAME.items() if follows(way, others) or follows(way, names[: names.index(name)])
    ]
    for other in others:
        so_far = accumulate(game.get(other, 0) for game in own)
        found += ["a running total"] if all(a == b for a, b in zip(so_far, figures, strict=True)) else []
    return (chance, found[0]) if found and _are_enough(others, games) else None
