"""A sweep's answer, pictures and tables."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from math import comb
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.sweep.compute import ENDS, GAME_COLUMNS, HOLDING, PLAYER_COLUMNS, Goal, SweepRequest, by_point
from gorilla_sim.experiment.experiment import StoredExperiment, StoredPlayer
from gorilla_sim.experiment.keys import find_player, split_key
from gorilla_sim.model.tempo import Tempo
from gorilla_sim.present.document import (
    TEMPO_CAVEAT,
    Column,
    Picture,
    Report,
    Section,
    Table,
    code,
    counting_was_free,
    listed,
    named,
)
from gorilla_sim.present.numbers import counted, estimate_in
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

# What a sweep's tables show: which points differ by more than luck, and which cannot be told apart.

FEWEST_TO_COINCIDE = 1000  # games at a point. With fewer, luck could hide a wide gap

Row = dict[Hashable, Any]
Thing = TypeVar("Thing")


class Extremes(NamedTuple):
    """The rows where a measure is best and worst. Their intervals allow for their having been picked."""

    best: Row
    worst: Row
    near: list[Row]  # the others that cannot be told from the best


class Findings:
    """`table` has a row for each point and player, and `points` one for each point. Both number them in `point`."""

    def __init__(self, results: Results) -> None:
        self.results, self.request = results, SweepRequest.of(results)
        self.keys, self.goals = list(self.request.vary), self.request.aims
        table = results.tables["sweep"]
        of_point = table.groupby(self.keys, sort=False)
        even = 1 / of_point["player"].transform("size")
        edges = {f"edge{end}": table[f"win_rate{end}"] - even for end in ENDS}  # these compare across table sizes
        self.table = table.assign(point=of_point.ngroup(), even=even, **edges)
        self.points = by_point(self.table, self.goals)
        self.players: list[str] = list(table["player"].unique())

    def alike_players(self) -> list[list[str]]:
        """Groups whose win rates coincide at every point."""
        rows = {name: self.table[self.table["player"] == name] for name in self.players}
        return _groups(self.players, lambda a, b: _coincide(rows[a], rows[b], "point", ["win_rate"]))

    def alike_values(self, key: str, measures: Sequence[str]) -> list[list[Any]]:
        """Groups of a key's values at which the measures coincide, whatever the other keys are."""
        others = [*(other for other in self.keys if other != key), "player"]
        rows = dict(iter(self.table.groupby(key, sort=False)))
        return _groups(rows, lambda a, b: _coincide(rows[a], rows[b], others, measures))

    def untouched_by(self, key: str) -> set[str]:
        """The figures that are the same to the last digit for all of its values, whatever the other keys are."""
        others = [*(other for other in self.keys if other != key), "player"]
        known = self.table.filter([*PLAYER_COLUMNS, *GAME_COLUMNS]).dropna(axis="columns").columns
        differing = self.table.groupby(others)[list(known)].nunique()
        is_varied = self.table[key].nunique() > 1 and len(differing) * 2 <= len(self.table)
        return set(differing.columns[differing.max() == 1]) if is_varied else set()

    def best(self, table: str = "best") -> pd.DataFrame:
        """`best` or `best_held`, with the `point` and a `place` from 1, in the order of the first goal in `best`."""
        first, rows = self.goals[0], self.results.tables[table]
        order = (-first.sign * self.results.tables["best"][first.column]).sort_values(kind="stable").index
        numbers = {tuple(map(str, keys)): point for point, *keys in self.points[self.keys].itertuples()}
        points = [numbers[tuple(map(str, keys))] for keys in rows[self.keys].itertuples(index=False)]
        return rows.assign(point=points).loc[order].assign(place=range(1, len(rows) + 1))

    def too_close(self) -> list[list[int]]:
        """Groups of `best`'s places that the fresh games tell apart on no goal."""
        best = self.best()
        close = self._leads(best, best) == 0
        return _groups(range(1, len(best) + 1), lambda a, b: bool(close[a - 1, b - 1].all()))

    def overtaken(self) -> list[int]:
        """The places in `best` that another surely beats on every goal, on the fresh games."""
        best = self.best()
        is_beaten = (self._leads(best, best) > 0).all(axis=2).any(axis=0)
        return [int(at) + 1 for at in np.flatnonzero(is_beaten)]

    def near_misses(self) -> list[Row]:
        """The other points that the sweep's own games tell from one of the best on no goal."""
        is_best = self.points["point"].isin(self.best()["point"])
        others = self.points[~is_best].dropna(subset=[goal.column for goal in self.goals])
        is_near = (self._leads(others, self.points[is_best]) == 0).all(axis=2).any(axis=1)
        return others.iloc[np.flatnonzero(is_near)].to_dict("records")

    def _leads(self, rows: pd.DataFrame, rivals: pd.DataFrame) -> NDArray[np.int_]:
        """By row, rival and goal: 1 where the row is surely better, -1 where surely worse, and else 0."""
        leads = []
        for goal in self.goals:
            ours, theirs = Estimate.of(rows, goal.column).at(np.s_[:, None]), Estimate.of(rivals, goal.column)
            leads.append(goal.sign * _order(ours, theirs))
        return np.stack(leads, axis=2)


def extremes(rows: pd.DataFrame, measure: str, sign: int = 1, families: int = 1) -> Extremes | None:
    """None if luck alone could have put two of so many rows that far apart. With `sign` -1, the least is the best."""
    rows = rows.dropna(subset=measure)
    if len(rows) < 2:
        return None
    figures = Estimate.of(rows, measure)
    best, worst = np.argmax(sign * figures.value), np.argmin(sign * figures.value)
    all_pairs = figures.bonferroni(families * comb(len(rows), 2))
    near = _order(all_pairs, all_pairs.at(best)) == 0
    if near[worst]:
        return None
    picked = figures.bonferroni(len(rows))
    if measure in ("win_rate", "win_gap", "comebacks", "close_games"):
        picked = Estimate(*np.clip(picked, 0, 1))
    records = rows.assign(**picked.columns(measure)).to_dict("records")
    return Extremes(records[best], records[worst], [records[at] for at in np.flatnonzero(near) if at != best])


def _order(first: Estimate, second: Estimate) -> NDArray[np.int_]:
    """1, -1, or 0 where the intervals overlap. That is safe however shared deals tie the two together."""
    return np.asarray(first.surely_above(second.high).astype(int) - first.surely_below(second.low))


def _coincide(first: pd.DataFrame, second: pd.DataFrame, on: str | list[str], measures: Sequence[str]) -> bool:
    """Whether they have the same rows, and no difference that is more than luck."""
    if min(first["games"].min(), second["games"].min()) < FEWEST_TO_COINCIDE:
        return False
    both = first.merge(second, on=on, suffixes=("", " too"))
    theirs = both.filter(like=" too").rename(columns=lambda name: name.removesuffix(" too"))
    figures = ([Estimate.of(rows, name).bonferroni(len(both)) for rows in (both, theirs)] for name in measures)
    return len(both) == len(first) == len(second) and not any(_order(*pair).any() for pair in figures)


def _groups(things: Iterable[Thing], alike: Callable[[Thing, Thing], bool]) -> list[list[Thing]]:
    """Groups of two or more, in each of which every pair is alike."""
    groups: list[list[Thing]] = []
    for thing in things:
        if group := next((group for group in groups if all(alike(other, thing) for other in group)), None):
            group.append(thing)
        else:
            groups.append([thing])
    return [group for group in groups if len(group) > 1]


# Keys and points in the words of the rules table.

MOST_NAMED = 5  # points in one sentence


class Naming:
    def __init__(self, keys: Sequence[str], experiment: StoredExperiment) -> None:
        self.headings = {key: _heading(key, experiment) for key in keys}
        # In mid-sentence, where only a player's name keeps its capital.
        self.words = {
            key: (text if split_key(key)[0] == "players" else lower(text)).replace(", in ", " in ")
            for key, text in self.headings.items()
        }

    def spelt_out(self, row: Mapping[Hashable, Any]) -> str:
        """`3 for cards to lay before calling`."""
        return listed(f"{code(spelt(row[key]))} for {words}" for key, words in self.words.items())

    def in_full(self, row: Mapping[Hashable, Any]) -> str:
        """With several keys, this also shows how `short` writes them."""
        return self.spelt_out(row) + f", or {self.short(row)} for short" * (len(self.words) > 1)

    def short(self, row: Mapping[Hashable, Any]) -> str:
        """The values alone: `3`, or `(3, shared)`."""
        values = ", ".join(code(spelt(row[key])) for key in self.words)
        return values if len(self.words) == 1 else f"({values})"

    def some(self, rows: Iterable[Mapping[Hashable, Any]]) -> str:
        points = list(map(self.short, rows))
        return f"the point{'s' * (len(points) > 1)} at {few(points)}"


def few(words: Sequence[object], joiner: str = "and") -> str:
    """A list that is cut short if it is long."""
    shown = words if len(words) <= MOST_NAMED + 1 else [*words[:MOST_NAMED], f"{len(words) - MOST_NAMED:,} more"]
    return listed(map(str, shown), joiner)


def lower(heading: str) -> str:
    return heading[0].lower() + heading[1:]


def spelt(value: object) -> str:
    """A key's value as it would be typed."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _heading(key: str, experiment: StoredExperiment) -> str:
    match split_key(key):
        case "players", name, last:
            title = StoredPlayer.model_fields[last].title if last in StoredPlayer.model_fields else None
            return f"{experiment.names[find_player(name, experiment.names)]}'s {lower(title or last)}"
        case "tempos", name, last if last in Tempo.model_fields:
            return f"{Tempo.model_fields[last].title} of the {name} tempo"
        case path:
            titles = {option.key: option.words for option in experiment.options()}
            return (titles | {"table_size": "Players at the table"}).get(".".join(path), key)


# A sweep's answer: the best points for its goals, the fairest point, each player's best, and what else changes.

MOST_COMPARED = 12  # values of one key that are searched for some that coincide

_SUBJECTS = {
    "mean_seconds": "The length of a game in seconds",
    "mean_margin": "The winning margin in points",
    "comebacks": "The share of comebacks",
    "close_games": "The share of close games",
}


def answer(found: Findings, naming: Naming) -> tuple[str, ...]:
    """The first paragraph spells out its point, and the others give a point's values alone."""
    return (
        *(_best(found, naming) if found.goals else ()),
        *_holding(found, naming),
        *_fairest(found, naming),
        *([] if found.goals else ["\n".join(_players(found, naming)), " ".join(_whole_game(found, naming))]),
        *_coinciding(found, naming),
        *_caveats(found),
    )


def _best(found: Findings, naming: Naming) -> Iterator[str]:
    best, aims = found.best().to_dict("records"), listed(map(_aim, found.goals))
    if len(best) == 1:
        yield f"For {aims}, the best point is {naming.in_full(best[0])}."
        yield f"On fresh games it gives {_figures(found, best[0])}."
    else:
        yield f"For {aims}, {len(best):,} of the {len(found.points):,} points are beaten by no other."
        yield _numbered("On fresh games:", [f"At {naming.spelt_out(row)}: {_figures(found, row)}" for row in best])
    doubts = [f"Numbers {few(group)} are too close to tell apart." for group in found.too_close()[:MOST_NAMED]]
    if overtaken := found.overtaken():
        doubts.append(f"On the fresh games another point surely beats number {few(overtaken, 'or')}.")
    if near := found.near_misses():
        them = "it" if len(best) == 1 else "one of these"
        doubts.append(f"In the sweep's own games, {naming.some(near)} came too close to {them} to tell apart.")
    if doubts:
        yield " ".join(doubts)
    if "best_held" in found.results.tables:
        held, start = found.best("best_held").to_dict("records"), "With everyone playing that point's card"
        if len(held) == 1:
            yield f"{start}, it gives {_figures(found, held[0])}."
        else:
            yield _numbered(f"{start}:", [f"At {naming.short(row)}: {_figures(found, row)}" for row in held])


def _aim(goal: Goal) -> str:
    what = _SUBJECTS.get(goal.measure, goal.words.heading).removeprefix("The ")
    return f"the {'greatest' if goal.sign > 0 else 'least'} {lower(what)}"


def _numbered(heading: str, lines: list[str]) -> str:
    shown = [f"{place}. {line}." for place, line in enumerate(lines[:MOST_NAMED], 1)]
    more = [f"The table has {len(lines) - MOST_NAMED:,} more."] * (len(lines) > MOST_NAMED)
    return "\n".join([heading, *shown, *more])


def _figures(found: Findings, row: Row) -> str:
    return "; ".join(
        f"{lower(goal.words.heading)} {estimate_in(row, goal.column, goal.words.style)}"
        + " percentage points" * (goal.words.style == "points")
        for goal in found.goals
    )


def _holding(found: Findings, naming: Naming) -> Iterator[str]:
    if "most_holding" not in found.results.tables or HOLDING in (goal.measure for goal in found.goals):
        return
    (most,) = found.results.tables["most_holding"].to_dict("records")
    gain = f"{estimate_in(most, HOLDING, 'points')} percentage points of win rate over calling at once"
    player = named(most["player"])
    if Estimate.of(most, HOLDING).surely_above():
        yield f"Good holding was worth most at {naming.in_full(most)}. On fresh games it gains {player} {gain}."
    else:
        yield (
            f"Holding shows no clear gain for {player}, even where it looked best: at {naming.in_full(most)}, "
            f"fresh games give {gain}."
        )


def _fairest(found: Findings, naming: Naming) -> Iterator[str]:
    if found.goals or len(found.points) < 2:
        return
    if "win_gap" not in found.points:  # version 1.0 measured no gap
        yield f"The points differ in {listed(naming.words.values())}."
        return
    gap = lower(GAME_COLUMNS["win_gap"].heading)
    if ends := extremes(found.points, "win_gap", -1):
        least, most = (estimate_in(row, "win_gap", "percent") for row in ends[:2])
        yield f"The fairest point is {naming.in_full(ends.best)}."
        yield f"There the {gap} is {least}, against {most} at {naming.short(ends.worst)}.{_near(ends, naming)}"
    else:
        looks = found.points.nsmallest(1, "win_gap").to_dict("records")[0]
        yield (
            f"No point is clearly fairer than another. The one that looks fairest is {naming.in_full(looks)}, "
            "but that may be luck."
        )


def _players(found: Findings, naming: Naming) -> Iterator[str]:
    """Where tables differ in size, a player does best where they are furthest above an even share."""
    by_edge, steady = found.table["even"].nunique() > 1, []
    measure, style = ("edge", "points") if by_edge else ("win_rate", "percent")
    for name, rows in found.table.groupby("player", sort=False):
        if ends := extremes(rows, measure, families=len(found.players)):
            most, least = (estimate_in(row, measure, style) for row in ends[:2])
            does = f"{most} percentage points from an even share" if by_edge else f"winning {most}"
            best, worst = map(naming.short, ends[:2])
            yield f"{named(str(name))} does best at {best}, {does}, against {least} at {worst}.{_near(ends, naming)}"
        elif len(rows) > 1:
            steady.append(named(str(name)))
    but = ", except as an even share does" * by_edge
    if len(steady) == len(found.players) or len(found.points) == 1:
        games = counted(int(found.points["games"].sum()), "game")
        yield f"No win rate clearly changes over {counted(len(found.points), 'point')} and {games}{but}."
    elif steady:
        yield f"For {listed(steady)}, the win rate does not clearly change{but}."


def _near(ends: Extremes, naming: Naming) -> str:
    others = naming.some(ends.near) if 0 < len(ends.near) <= 2 else f"{len(ends.near):,} other points"
    return f" That best is too close to {others} to tell apart." if ends.near else ""


def _whole_game(found: Findings, naming: Naming) -> Iterator[str]:
    steady = []
    for name, subject in _SUBJECTS.items():
        if name not in found.points:
            continue
        if ends := extremes(found.points, name, -1):
            style = GAME_COLUMNS[name].style
            least, most = (f"{estimate_in(row, name, style)} at {naming.short(row)}" for row in ends[:2])
            yield f"{subject} runs from {least} to {most}."
        else:
            steady.append(lower(subject))
    if steady:
        yield f"There is no clear change in {listed(steady, 'or')}."


def _coinciding(found: Findings, naming: Naming) -> Iterator[str]:
    so_far = "as far as these games show"
    alike = [listed(map(named, group)) for group in found.alike_players()]
    said = [f"The win rates of {players} coincide at every point, {so_far}." for players in alike]
    for key, words in naming.words.items():
        if (untouched := found.untouched_by(key)) >= {"win_rate", "mean_score", "mean_seconds"}:
            said.append(f"All values for {words} gave the very same games, so their figures coincide.")
            continue
        if same := [lower(each.heading) for name, each in GAME_COLUMNS.items() if name in untouched]:
            said.append(f"All values for {words} give the very same {listed(same)}.")
        if len(found.keys) > 1 and found.table[key].nunique() <= MOST_COMPARED:
            for group in found.alike_values(key, ["win_rate", *(name for name in _SUBJECTS if name in found.table)]):
                values = listed(code(spelt(value)) for value in group)
                said.append(f"The figures at {values} for {words} coincide, {so_far}.")
    if said:
        yield " ".join(said)


def _caveats(found: Findings) -> Iterator[str]:
    experiment = found.request.experiment
    on_card = experiment.players[: None if "best_held" in found.results.tables else 1]
    is_varied = any("think" in key.lower() for key in found.keys)
    free = [] if is_varied else [each.tempo for each in on_card if not experiment.tempos[each.tempo].think]
    if free and HOLDING in found.points and Estimate.of(found.points, HOLDING).surely_above().any():
        yield counting_was_free(["the card"], dict.fromkeys(free))
    yield TEMPO_CAVEAT


# A sweep's pictures and tables.

_LOW_IS_BEST = ("win_gap",)
_GAIN = "The gain is in percentage points of the first player's win rate, over calling at once."


def report_of(results: Results) -> Report:
    found = Findings(results)
    naming = Naming(found.keys, found.request.experiment)
    varied, keys = listed(naming.words.values()), _key_columns(found, naming)
    players = [Column(name, *PLAYER_COLUMNS[name]) for name in ("win_rate", "mean_score")]
    games = [
        Column(name, *words, best="low" if name in _LOW_IS_BEST else "high")
        for name, words in GAME_COLUMNS.items()
        if name in found.points
    ]
    sections = (
        *(_best_sections(found, naming) if found.goals else ()),
        Picture(
            "Win rates",
            lambda: plots_of(results).sweep(results),
            "A mark for each player, with a 95% interval that is often too narrow to see. The marks of one point stand "
            "side by side, so that none hides another. The dashed line is an even share.",
            f"Each player's win rate by {varied}.",
            "sweep.png",
        ),
        Picture(
            "The game as a whole",
            lambda: plots_of(results).sweep_games(results),
            "The margin is the best score less the next best, and a game is close if that is at most a tenth of the "
            "best. A comeback is a game in which the one leader before the last round wins nothing. Mind the scales: "
            "none of them need start at zero.",
            f"Game length, rounds, margin, comebacks, fairness and close games by {varied}.",
            "sweep_games.png",
        ),
        Table(
            "Players at each point",
            _spelt(found.table, found),
            (*keys, Column("player", "Player"), *players),
            headline=not found.goals,
            names=len(keys) + 1,
        ),
        Table(
            "Games at each point",
            _spelt(found.points, found),
            (*keys, *games),
            headline=not found.goals,
            note=_GAIN * (HOLDING in found.points),
            names=len(keys),
        ),
    )
    assumptions = (
        f"The sweep changes {varied}. The tables below show the experiment before those changes.",
        "Points with the same seed share their luck: with the same deck and table size, they play the same deals.",
        "Where the answer picks the least or the most of many figures, it widens their intervals to allow for that.",
    )
    title = f"What changes with {varied}"
    return Report(title, answer(found, naming), sections, assumptions, players=tuple(found.players), varied=True)


def _best_sections(found: Findings, naming: Naming) -> Iterator[Section]:
    results, held = found.results, "best_held" in found.results.tables
    yield Picture(
        "The best points",
        lambda: plots_of(results).trade_off(results),
        "The dark marks are the points that no other beats, measured again on fresh games, with 95% intervals. "
        "The pale ones are the other points, in the sweep's own games."
        + " The hollow ones are the best points with everyone playing the card."
        * held,
        f"The points by {listed(lower(goal.words.heading) for goal in found.goals)}.",
        "best.png",
    )
    keys = (Column("place", "No.", "count", best="low"), *_key_columns(found, naming))
    goals = [Column(goal.column, *goal.words, best="high" if goal.sign > 0 else "low") for goal in found.goals]
    note = _GAIN * any(goal.measure == HOLDING for goal in found.goals)
    titles = {"best": "The best points, on fresh games", "best_held": "With everyone playing the card"}
    for name in list(titles)[: 1 + held]:
        yield Table(titles[name], _spelt(found.best(name), found), (*keys, *goals), True, note, names=len(keys))


def _key_columns(found: Findings, naming: Naming) -> list[Column]:
    """A key's numbers are shown as they would be typed, and sorted as numbers."""
    return [
        Column(f"{key} as typed", heading, sort_by=key, best="low")
        if found.table[key].dtype.kind in "if"
        else Column(f"{key} as typed", heading, "code")
        for key, heading in naming.headings.items()
    ]


def _spelt(rows: pd.DataFrame, found: Findings) -> pd.DataFrame:
    return rows.assign(**{f"{key} as typed": rows[key].map(spelt) for key in found.keys})
