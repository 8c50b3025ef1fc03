"""The risk of holding: what became of real holds, and what forced ones would have led to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from gorilla_sim.analysis.games import category, table_of, words
from gorilla_sim.analysis.summary import score_jump, score_range
from gorilla_sim.engine.forks import Branches, branch_holds, prepare_holds, step_sums
from gorilla_sim.engine.records import HOLD_STEP, HOLD_STEPS, Tally
from gorilla_sim.experiment.experiment import Experiment, Risk, StoredExperiment
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.terms import WHOLE_WIN, Fate
from gorilla_sim.model.view import View
from gorilla_sim.runner import Batch
from gorilla_sim.stats import Estimate, fresh_seed, mean_by_game, share_by_game, whole_squares
from gorilla_sim.strategy.contract import Strategy, publish, strategy
from gorilla_sim.strategy.loading import from_expressions

# The raw table `decisions`, from which any forced curve can be worked out again.


def decisions_table(branches: Branches, names: Sequence[str]) -> pa.Table:
    """A row for each decision of a hold, with its view and what calling there leads to. A closing row has no view."""
    decisions, views = branches.decisions, branches.views
    holds, closing = branches.holds.take(decisions["hold"]), np.ascontiguousarray(decisions["closing"])
    seen = {field: views[field] for field in views.dtype.names or () if field != "round"}
    return table_of(
        game=holds["game"],
        round=holds["round"],
        player=category(holds["player"], names),
        decision=decisions["decision"],
        **{name: pa.array(np.ascontiguousarray(column), mask=closing) for name, column in seen.items()},
        fate=category(decisions["fate"], words(Fate)),
        final_score=decisions["score"],
        win_share=decisions["win"] / WHOLE_WIN,
    )


# The task behind the forced curves: branch every hold at each of its decisions, and tally the outcomes by game.

ALL = "all"  # the situation that every hold is in
SHORTEST = 0.001  # seconds: one tick of the clock, so the player lets one decision pass
EVEN_SECONDS = [step / 20 for step in range(161)]
CARDS = range(6)


class Hold(NamedTuple):
    unit: str  # seconds or cards
    hold: float


def seconds_tried(risk: Risk) -> list[float]:
    return sorted({*EVEN_SECONDS, SHORTEST, *risk.hold_seconds})


def holds_tried(risk: Risk) -> list[Hold]:
    """In the order of the tally."""
    return [*(Hold("seconds", seconds) for seconds in seconds_tried(risk)), *(Hold("cards", cards) for cards in CARDS)]


@strategy
def _longest_hold(view: View, seconds: float = 0.0, cards: int = 0) -> bool:
    return view.held_for >= seconds and view.laid_since_ready >= cards


longest_hold = publish(_longest_hold, "built-in", "the longest hold")


@dataclass(frozen=True)
class ForceHolds:
    """Tries every hold of `holds_tried` on the holds of `players`, who are given by their places in the line-up.

    With n a player's holds in one game and situation, the tally's `holds[player, situation]` has the sums of n and
    n * n. With x what those holds add up to, `outcomes[player, situation, hold, measure]` has the sums of x, of x * x
    in two parts (see SQUARE_SPLIT) and of x * n. The measures are scoops, 840ths of a win gained, and points gained.
    Situation 0 is `ALL`. The rows of other players stay 0.
    """

    lineup: Lineup
    names: Sequence[str]
    players: Sequence[int]
    seconds: Sequence[float]
    situations: Sequence[Strategy]
    needs_views: bool = False  # for the raw table `decisions`

    @classmethod
    def of(cls, experiment: Experiment, keep: str = "summary") -> "ForceHolds":
        names, risk = [player.name for player in experiment.players], experiment.risk
        players = [names.index(name) for name in risk.players]
        situations = [from_expressions(expression) for expression in risk.situations.values()]
        return cls(experiment.lineup(), names, players, seconds_tried(risk), situations, keep == "all")

    def on_fresh_games(self) -> "ForceHolds":
        lineup = replace(self.lineup, seed=fresh_seed(self.lineup.seed, "best holds"))
        return replace(self, lineup=lineup, needs_views=False)

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    @property
    def stand_ins(self) -> Sequence[Strategy]:
        return (longest_hold(seconds=self.seconds[-1], cards=CARDS[-1]), *self.situations)

    @property
    def max_batch(self) -> int:
        return 2**17 // (len(self.lineup.players) * self.lineup.rules.deck.gorilla)

    def prepare(self) -> None:
        """Loads or compiles all that it needs beyond plain games."""
        prepare_holds(self.stand_ins)

    def __call__(self, games: range) -> Batch:
        guide, *situations = self.stand_ins
        branches = branch_holds(self.lineup, games, self.players, guide, situations=situations, views=self.needs_views)
        size, values, ends = len(self.names), _values(branches), list(self._ends(branches))
        holds, outcomes = [], []
        for firsts, n, players in self._by_game(branches):
            holds.append([np.bincount(players, sums, size).astype(np.int64) for sums in (n, n * n)])
            by_unit = [step_sums(values, at, firsts, n, players, (size, steps)) for at, steps in ends]
            outcomes.append(np.concatenate(by_unit, axis=1))
        tally = {
            "games": np.array(len(games), np.int64),
            "holds": np.transpose(holds, (2, 0, 1)),
            "outcomes": np.stack(outcomes, axis=1),
        }
        return Batch(tally, {"decisions": decisions_table(branches, self.names)} if self.needs_views else {})

    def _ends(self, branches: Branches) -> Iterator[tuple[NDArray[np.int16], int]]:
        """By seconds, then by cards: how many of the holds tried have called by each decision, and of how many."""
        decisions = branches.decisions
        for tried, field, unit in ((self.seconds, "held_milliseconds", 1000), (CARDS, "laid_since_ready", 1)):
            # Divided as the view divides, so that a decision at the very time of a hold falls on the same side.
            clock = np.arange(decisions[field].max(initial=0) + 1) / unit
            called = np.searchsorted(tried, clock, side="right").astype(np.int16).take(decisions[field])
            called[branches.starts[1:] - 1] = len(tried)
            yield called, len(tried)

    def _by_game(self, branches: Branches) -> Iterator[tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]]:
        """For each situation, its holds' first decisions by game and player, with each group's size and player."""
        groups = branches.holds["game"] * len(self.names) + branches.holds["player"]
        order = groups.argsort(kind="stable")
        groups, firsts, met = groups[order], branches.starts[order], branches.situations[order] << 1 | 1
        for situation in range(1 + len(self.situations)):
            chosen = np.flatnonzero(met & 1 << situation)
            own = groups[chosen]
            opening = np.flatnonzero(np.diff(own, prepend=-1))
            yield firsts[chosen], np.diff(opening, append=len(own)), own[opening] % len(self.names)


def _values(branches: Branches) -> NDArray[np.int16]:
    """By decision, the three measures of calling there. Gains are counted from the hold's first decision."""
    decisions, starts = branches.decisions, branches.starts
    gains = (decisions[field] - decisions[field][starts[:-1]].repeat(np.diff(starts)) for field in ("win", "score"))
    return np.stack([decisions["fate"] == Fate.SCOOPED, *gains], axis=1, dtype=np.int16)


# The risk of holding: the observed curves, the forced ones, and the best holds on them.

KEYS = ["player", "situation", "unit", "hold"]


def fates_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """The share of each player's holds that had met each fate by each time, up to the end of the longest hold."""
    steps = 1 + np.flatnonzero(totals["fates"][..., 0].any(axis=(0, 1))).max(initial=0)
    seconds = np.arange(steps) * HOLD_STEP / 1000
    if steps == HOLD_STEPS:  # the last step has no end of its own, but no hold outlasts its round
        seconds[-1] = experiment.rules.round_limit
    x, xx, xn = totals["fates"][:, :, :steps].cumsum(axis=2).transpose(3, 0, 2, 1)
    shares = share_by_game(x, xx, xn, *totals["holds"].T[..., None, None])
    rows = list(product(experiment.names, seconds, words(Fate)))
    return pd.DataFrame(rows, columns=["player", "hold_seconds", "fate"]).assign(**shares.columns("share"))


def holding_table(experiment: StoredExperiment, forced: Tally) -> pd.DataFrame:
    """The whole curves, from the tally of `ForceHolds`. With an empty tally the table has its columns and no rows."""
    players, situations = _players(experiment, forced), [ALL, *experiment.risk.situations]
    units, holds = zip(*holds_tried(experiment.risk), strict=True)
    player, situation, tried = np.indices((len(players), len(situations), len(holds))).reshape(3, -1)
    keys = zip(KEYS, (players, situations, units, holds), (player, situation, tried, tried), strict=True)
    columns = {key: np.array(values, float if key == "hold" else object)[at] for key, values, at in keys}
    return pd.DataFrame(columns | _figures(experiment, forced, np.array(holds)))


def risk_table(experiment: StoredExperiment, forced: Tally) -> pd.DataFrame:
    """The curves of all holds, at the few times that were asked for. Version 1.0 tallied no others."""
    players, seconds = _players(experiment, forced), np.array(experiment.risk.hold_seconds)
    if forced and forced["holds"].ndim > 2:
        asked = np.searchsorted(seconds_tried(experiment.risk), seconds)
        forced = {"holds": forced["holds"][:, 0], "outcomes": forced["outcomes"][:, 0, asked]}
    keys = {"player": np.array(players, object).repeat(len(seconds)), "hold_seconds": np.tile(seconds, len(players))}
    return pd.DataFrame(keys | _figures(experiment, forced, seconds))


def promising_rows(experiment: StoredExperiment, forced: Tally) -> NDArray[np.intp]:
    """The rows of `holding` that gained most among those that look like a gain: at most one a player and situation."""
    if not forced["outcomes"][..., 1, 0].max() > 0:  # spares most runs the intervals
        return np.zeros(0, np.intp)
    holding = holding_table(experiment, forced)
    gaining = holding[Estimate.of(holding, "win_gain").surely_above()]
    return gaining.groupby(["player", "situation"], sort=False)["win_gain"].idxmax().to_numpy(np.intp)


def best_holds_table(experiment: StoredExperiment, forced: Tally, fresh: Tally) -> pd.DataFrame:
    """The promising holds as fresh games measure them. The best of so many on its own games is partly luck."""
    return holding_table(experiment, fresh).iloc[promising_rows(experiment, forced)].reset_index(drop=True)


def _players(experiment: StoredExperiment, forced: Tally) -> tuple[str, ...]:
    return experiment.risk.players if forced else ()


def _figures(experiment: StoredExperiment, forced: Tally, holds: NDArray[np.float64]) -> dict[str, NDArray[np.generic]]:
    """The columns `holds`, `risk`, `win_gain` and `score_gain`, with the holds running fastest."""
    places = [experiment.names.index(name) for name in _players(experiment, forced)]
    counts = forced["holds"][places] if forced else np.zeros((0, 2), np.int64)
    outcomes = forced["outcomes"][places] if forced else np.zeros((0, len(holds), 3, 4), np.int64)
    n, nn = np.moveaxis(counts, -1, 0)[..., None]
    scoops, wins, scores = (
        (x, whole_squares(low, high), xn, n, nn) for x, low, high, xn in np.moveaxis(outcomes, (-2, -1), (0, 1))
    )
    most = score_range(experiment.rules)
    win_gain = mean_by_game(*wins, unit=WHOLE_WIN, jump=1, limits=(-1, 1))
    score_gain = mean_by_game(*scores, jump=score_jump(experiment.rules), limits=(-most, most))

    def exact_at_once(gain: Estimate) -> Estimate:
        return Estimate(*(np.where(holds == 0, gain.value, part) for part in gain))

    return {
        "holds": n.repeat(len(holds)),
        **share_by_game(*scoops).columns("risk"),
        **exact_at_once(win_gain).columns("win_gain"),
        **exact_at_once(score_gain).columns("score_gain"),
    }


# What a run's intervals allow to be claimed.


def figure_in(frame: pd.DataFrame, key: str, column: str) -> Estimate:
    """A column's value and interval, in the row whose first column is `key`."""
    return Estimate.of(frame[frame.iloc[:, 0] == key].iloc[0], column)


def with_verdicts(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows that have that figure, each with its `verdict` against 0.

    Among dozens of 95% intervals one is bound to miss, so each is first widened to make all hold together.
    """
    rows = rows.dropna(subset=name)
    widened = Estimate.of(rows, name).bonferroni(len(rows))
    return rows.assign(verdict=widened.surely_above().astype(int) - widened.surely_below())
