"""What a sweep's tables show: which points differ by more than luck, and which cannot be told apart."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from math import comb
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.commands.sweep.goals import ENDS, GAME_COLUMNS, PLAYER_COLUMNS, by_point
from gorilla_sim.commands.sweep.request import SweepRequest
from gorilla_sim.stats.intervals import Estimate
from gorilla_sim.store.results import Results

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
