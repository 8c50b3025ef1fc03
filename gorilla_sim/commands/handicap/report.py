"""A table's handicaps, said as one would at the table."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import permutations
from typing import Any, NamedTuple

import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.base.seating import said_of_assumed
from gorilla_sim.commands.handicap.compute import (
    COUNTED,
    HEAD_START,
    NONE,
    START_DELAY,
    USUAL_DOUBT,
    Adjusting,
    HandicapRequest,
    Kind,
)
from gorilla_sim.present.document import (
    TEMPO_CAVEAT,
    Column,
    Picture,
    Prose,
    Report,
    Section,
    Table,
    code,
    listed,
    named,
)
from gorilla_sim.present.numbers import counted, estimate, estimate_in, even_share
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

# What the tables of `handicap` show: whether each way of evening out the game works, and if not, why.

HEADINGS = {
    NONE: "No handicap",
    HEAD_START.name: "Head starts",
    COUNTED: "Whole counts",
    START_DELAY.name: "Exact delays",
}


class Outcome(Enum):
    FAIR = auto()
    UNSURE = auto()  # too few games measured it
    TOO_SHORT = auto()  # too few games searched for it
    NOT_ENOUGH = auto()  # even at the limit
    NONE_FOUND = auto()  # a full search found none that is fair, as when one point is too large a step


class Way(NamedTuple):
    """Head starts, or whole counts, as people could use them."""

    kind: Kind
    amounts: dict[str, int]  # by player
    gap: Estimate
    tolerance: float
    outcome: Outcome
    is_advised: bool


class Findings:
    """`rows` has the players' rows for each of `HEADINGS`. `gap` and `is_fair` are those with no handicap."""

    def __init__(self, results: Results) -> None:
        self.request, tables = HandicapRequest.of(results), results.tables
        every_kind = {kind: rows for name in ("handicap", "comparison") for kind, rows in tables[name].groupby("kind")}
        self.rows = {kind: every_kind[kind] for kind in HEADINGS}
        self._fairness = tables["fairness"].set_index("kind").to_dict("index")
        self.gap, self.is_fair = Estimate.of(self._fairness[NONE], "gap"), self._fairness[NONE]["fair"] == "yes"
        self.ways = [self._way(HEAD_START.name, HEAD_START), self._way(COUNTED, START_DELAY)]
        self.advised = [way for way in self.ways if way.is_advised]
        self.adjusting = Adjusting(*tables["adjusting"].iloc[0]) if "adjusting" in tables else None

    def _way(self, name: str, kind: Kind) -> Way:
        rows, measured = self.rows[name], self._fairness[name]
        gap, tolerance = Estimate.of(measured, "gap"), measured["tolerance"]
        outcome = _outcome(rows, kind, measured["fair"], self.request.experiment.games < kind.games_needed)
        amounts = dict(zip(rows["player"], map(int, rows[kind.name]), strict=True))
        if measured["fair"] == "no":  # it must then do much better than none
            helps = gap.surely_below(self.gap.low - tolerance)
        elif self.gap.high <= tolerance:  # nobody should count for the sake of luck
            helps = gap.surely_below(self.gap.low)
        else:
            helps = gap.value < self.gap.value
        return Way(kind, amounts, gap, tolerance, outcome, bool(helps and any(amounts.values())))


def _outcome(rows: pd.DataFrame, kind: Kind, fair: str, is_short: bool) -> Outcome:
    if fair == "yes":
        return Outcome.FAIR
    rates, even = Estimate.of(rows[rows[kind.name] == kind.limit], "win_rate").bonferroni(len(rows)), 1 / len(rows)
    still_off = rates.surely_below(even) if kind.helps > 0 else rates.surely_above(even)
    # With two players nothing is left to try beyond the limit, however short the search was.
    if fair == "no" and still_off.any() and (len(rows) == 2 or not is_short):
        return Outcome.NOT_ENOUGH
    return Outcome.TOO_SHORT if is_short else Outcome.NONE_FOUND if fair == "no" else Outcome.UNSURE


MOST_TO_ADJUST = 30  # real games

_IN_WHOLE = {HEAD_START: "points", START_DELAY: "counts"}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")


def answer(found: Findings) -> Iterator[str]:
    """What to do comes first."""
    experiment, advised = found.request.experiment, found.advised
    even = even_share(len(experiment.players))
    if advised and all(way.outcome is Outcome.TOO_SHORT for way in advised):
        yield f"The search was too short, so this is only a rough guess.\n{_what_to_do(advised)}"
    elif advised:
        yield _what_to_do(advised)
    if found.is_fair and not advised:
        yield f"This table needs no handicap: {_off(found.gap, even)}."
    else:
        yield from (_what_it_gives(way, even) for way in found.ways)
        yield _win_rates(found.rows[NONE])
    yield from said_of_assumed(found.request.assumed, experiment)
    if any(way.kind is START_DELAY for way in advised):
        yield f'A count is one second: "one gorilla, two gorillas". {TEMPO_CAVEAT}'
    if any(player.head_start or player.start_delay for player in experiment.players):
        yield "The handicaps that the players already had were set aside."


def after_a_few_games(found: Findings) -> Iterator[Prose]:
    """The ranges, and how to adjust. Folders of version 1.0 have neither."""
    players = found.request.experiment.players
    if found.adjusting is None or all(player.doubt == 0 for player in players):
        return
    kinds = [way.kind for way in found.advised] or [HEAD_START]
    ranges = ["Real speeds are not known exactly, so a fair handicap could lie anywhere in a range."]
    for kind in kinds:
        spans = (f"{named(row['player'])} {span(kind, row)}" for row in found.rows[kind.name].to_dict("records"))
        ranges.append(f"{kind.noun.capitalize()}s: {listed(spans)}.")
    if unstated := [named(player.name) for player in players if player.doubt is None]:
        whose = f" for {listed(unstated)}" * (len(unstated) < len(players))
        ranges.append(
            f"No {code('doubt')} was stated{whose}, so the ranges take it as {USUAL_DOUBT}: "
            f"a speed is typically off by {USUAL_DOUBT:.0%}."
        )
    games, points_per_second = found.adjusting
    if not games <= MOST_TO_ADJUST:
        advice, steps = f"Even {MOST_TO_ADJUST} real games would be mostly luck, so keep the handicaps as they are.", {}
    else:
        advice = (
            f"To adjust, play {counted(int(games), 'game')} and work out each player's average score, with any head "
            "start in it. About half of a gap between those is luck, so make up for half:"
        )
        steps = {
            HEAD_START: "With points: give each player 1 more for every 2 that they are behind the best average.",
            START_DELAY: "With counts: add 1 to a player's count for every "
            f"{counted(max(round(2 * points_per_second), 1), 'point')} that they are ahead of the worst average.",
        }
    items = tuple(steps[kind] for kind in kinds if kind in steps)
    yield Prose("After a few games", (*ranges, advice), items, headline=True)


def span(kind: Kind, row: Mapping[Hashable, Any]) -> str:
    """`3 to 9 points`."""
    ends = dict.fromkeys(f"{row[f'{kind.name}_{end}']:g}" for end in ("low", "high"))
    return f"{' to '.join(ends)} {kind.unit}s"


def _what_to_do(advised: Sequence[Way]) -> str:
    lines = [_clauses(way.amounts, _starts_with if way.kind is HEAD_START else _counts_to) for way in advised]
    if len(lines) == 1:
        return lines[0]
    fairer = [way for way, other in permutations(advised) if way.gap.surely_below(other.gap.low)]
    hint = "".join(f" The {_IN_WHOLE[way.kind]} are fairer." for way in fairer)
    return f"Choose one of these, not both.{hint}\nEither give points: {lines[0]}\nOr count: {lines[1]}"


def _clauses(amounts: Mapping[str, int], say: Callable[[int, bool, bool], str]) -> str:
    """Who gets what, the largest first. Players with the same handicap share a sentence."""
    sentences: list[str] = []
    for amount in sorted(set(amounts.values()), reverse=True):
        names = [named(name) for name, theirs in amounts.items() if theirs == amount]
        sentences.append(f"{listed(names)} {say(amount, len(names) > 1, not sentences)}.")
    return " ".join(sentences)


def _starts_with(points: int, several: bool, first: bool) -> str:
    starts = "starts" if not several else "each start" if points else "start"
    return f"{starts}{' the game' * first} with {counted(points, 'point') if points else 'none'}"


def _counts_to(seconds: int, several: bool, first: bool) -> str:
    if not seconds:
        return f"{'start' if several else 'starts'} at once"
    word = _COUNTS[seconds - 1] if seconds <= len(_COUNTS) else seconds
    return f"{'count' if several else 'counts'} to {word}{' before each round' * first}"


def _what_it_gives(way: Way, even: str) -> str:
    noun, whole = way.kind.noun, _IN_WHOLE[way.kind]
    aim = f"within {counted(round(100 * way.tolerance), 'percentage point')} of an even share"
    gives = f"With the {whole}, {_off(way.gap, even)}." if way.is_advised else ""
    unhelpful = "None that was found does much better than going without."
    match way.outcome:
        case Outcome.FAIR if way.is_advised:
            return f"{gives} That counts as fair."
        case Outcome.FAIR:
            return f"No {noun} is needed to bring everyone {aim}."
        case Outcome.UNSURE:
            these = "they" if gives else f"whole {whole}"
            return f"{gives} It takes more {code('--games')} to tell whether {these} bring everyone {aim}.".strip()
        case Outcome.TOO_SHORT:
            more = f"It takes more {code('--games')}: {way.kind.games_needed:,} at least."
            return f"The search for {noun}s was too short to go by. {more} {gives}".strip()
        case Outcome.NOT_ENOUGH:
            limit = counted(way.kind.limit, way.kind.unit)
            return f"No {noun} is enough, up to the limit of {limit}. {gives or unhelpful}"
        case Outcome.NONE_FOUND:
            none = f"No whole {whole} were found that bring everyone {aim}."
            return f"{gives} {none}" if gives else f"{none} {unhelpful}"


def _off(gap: Estimate, even: str) -> str:
    points = estimate(100 * gap.value, 100 * gap.low, 100 * gap.high)
    return f"the win rate farthest from an even {even} is off by {points} percentage points"


def _win_rates(rows: pd.DataFrame) -> str:
    rates = (
        f"{named(row['player'])} {'' if place else 'wins '}{estimate_in(row, 'win_rate', 'percent')}"
        for place, row in enumerate(rows.to_dict("records"))
    )
    return f"With no handicap, {listed(rates)}."


# The picture and the tables of a table's handicaps.

_KIND = Column("kind", "Handicap")
_PLAYERS = (_KIND, Column("player", "Player"), Column("gets", "Gets"), Column("win_rate", "Win rate", "percent"))
_RANGE = Column("range", "At other speeds")
_FAIRNESS = (
    _KIND,
    Column("gap", "Largest gap", "percent", best="low"),
    Column("tolerance", "Aim", "percent"),
    Column("fair", "Fair"),
)


def report_of(results: Results) -> Report:
    found, fairness = Findings(results), results.tables["fairness"]
    experiment = found.request.experiment
    sections: tuple[Section, ...] = (
        *after_a_few_games(found),
        Picture(
            "Win rates with and without handicaps",
            lambda: plots_of(results).handicap(results),
            "The dashed line is an even share. The band around it is what counts as fair for that kind of handicap.",
            "Each player's win rate with no handicap, with head starts, with whole counts and with exact delays.",
            "handicap.png",
        ),
        Table(
            f"Handicaps, each measured on {counted(experiment.games, 'fresh game')}",
            pd.concat(_in_words(name, rows) for name, rows in found.rows.items()),
            (*_PLAYERS, _RANGE) if found.adjusting else _PLAYERS,
            headline=True,
            note="Each kind is used alone. The exact delays need a timer.",
            names=2,
        ),
        Table(
            "Is it fair?",
            fairness.assign(kind=fairness["kind"].map(HEADINGS)),
            _FAIRNESS,
            note="The gap is the farthest that anyone's win rate is from an even share.",
        ),
    )
    return Report("A fair table", tuple(answer(found)), sections, players=tuple(experiment.names), answer_first=True)


def _in_words(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    records, kind = rows.to_dict("records"), HEAD_START if name == HEAD_START.name else START_DELAY
    gets = [counted(row[kind.name], "point") if kind is HEAD_START else f"{row[kind.name]:g} s" for row in records]
    ranges = [span(kind, row) for row in records] if f"{name}_low" in rows else ""
    return rows.assign(kind=HEADINGS[name], gets="" if name == NONE else gets, range=ranges)
