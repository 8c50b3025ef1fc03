"""The risk of holding: what became of real holds, and what forced ones would have led to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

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
from gorilla_sim.model.terms import WHOLE_WIN, Fate, View
from gorilla_sim.runner import Batch, Task
from gorilla_sim.stats import Estimate, fresh_seed, mean_by_game, share_by_game, whole_squares
from gorilla_sim.strategy.contract import Strategy, publish, strategy
from gorilla_sim.strategy.loading import from_expressions

# The task behind the forced curves: branch every hold at each of its decisions, and tally the outcomes by game.

ALL = "all"  # the situation that every hold is in
SHORTEST = 0.001  # seconds: one tick of the clock, so the player lets one decision pass
EVEN_SECONDS = [step / 20 for step in range(161)]
CARDS = range(6)


def seconds_tried(risk: Risk) -> list[float]:
    return sorted({*EVEN_SECONDS, SHORTEST, *risk.hold_seconds})


@strategy
def _longest_hold(view: View, seconds: float = 0.0, cards: int = 0) -> bool:
    return view.held_for >= seconds and view.laid_since_ready >= cards


longest_hold = publish(_longest_hold, "built-in", "the longest hold")


@dataclass(frozen=True)
class ForceHolds(Task):
    """Tries each of `seconds` and then of `CARDS` on the holds of `players`, who are places in the line-up.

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
        holds = 2**15 if self.needs_views else 2**17  # with its views, each of their decisions takes far more room
        return holds // (len(self.lineup.players) * self.lineup.rules.deck.gorilla)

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
        return Batch(tally, {"decisions": _decisions_table(branches, self.names)} if self.needs_views else {})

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


def _decisions_table(branches: Branches, names: Sequence[str]) -> pa.Table:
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


# The tables: the observed curves, the forced ones, and the best holds on them.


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


@dataclass(frozen=True)
class Curves:
    """A tally of `ForceHolds`, and what its axes stand for. With no games, the tables have columns and no rows."""

    experiment: StoredExperiment
    games: int
    tally: Tally
    situations: Sequence[str]
    seconds: Sequence[float]
    cards: Sequence[int] = ()

    @classmethod
    def whole(cls, experiment: StoredExperiment, games: int, tally: Tally) -> "Curves":
        return cls(experiment, games, tally, [ALL, *experiment.risk.situations], seconds_tried(experiment.risk), CARDS)

    def holding(self) -> pd.DataFrame:
        """A row for each player, situation and hold."""
        return self._rows(range(len(self.situations)), range(len(self.seconds) + len(self.cards)))

    def risk(self) -> pd.DataFrame:
        """The rows of all holds, at the few times that were asked for."""
        rows = self._rows([0], list(map(self.seconds.index, self.experiment.risk.hold_seconds)))
        return rows.drop(columns=["situation", "unit"]).rename(columns={"hold": "hold_seconds"})

    @cached_property
    def promising(self) -> list[int]:
        """The rows of `holding` that gained most of those that look like a gain: one for a player and situation."""
        if not self.tally["outcomes"][..., 1, 0].max() > 0:  # spares most runs the intervals
            return []
        holding = self.holding()
        gaining = holding[Estimate.of(holding, "win_gain").surely_above()]
        return list(gaining.groupby(["player", "situation"], sort=False)["win_gain"].idxmax())

    def best_holds(self, fresh: Tally) -> pd.DataFrame:
        """The promising holds as fresh games measure them. The best of so many on its own games is partly luck."""
        return replace(self, tally=fresh).holding().iloc[self.promising].reset_index(drop=True)

    def _rows(self, situations: Sequence[int], holds: Sequence[int]) -> pd.DataFrame:
        names, rules = self.experiment.names, self.experiment.rules
        players = list(map(names.index, self.experiment.risk.players)) if self.tally else []
        player, situation, hold = np.array(list(product(players, situations, holds)), np.intp).reshape(-1, 3).T
        n, nn = self.tally["holds"][player, situation].T if self.tally else np.zeros((2, 0), np.int64)
        outcomes = self.tally["outcomes"][player, situation, hold] if self.tally else np.zeros((0, 3, 4), np.int64)
        scoops, wins, scores = (
            (x, whole_squares(low, high), xn, n, nn) for x, low, high, xn in outcomes.transpose(1, 2, 0)
        )
        length, most = np.array([*self.seconds, *self.cards], float)[hold], score_range(rules)

        def exact_at_once(gain: Estimate) -> Estimate:
            return Estimate(*(np.where(length == 0, gain.value, part) for part in gain))

        win_gain = mean_by_game(*wins, unit=WHOLE_WIN, jump=1, limits=(-1, 1))
        score_gain = mean_by_game(*scores, jump=score_jump(rules), limits=(-most, most))
        return pd.DataFrame(
            {
                "player": np.array(names, object)[player],
                "situation": np.array(self.situations, object)[situation],
                "unit": np.where(hold < len(self.seconds), "seconds", "cards").astype(object),
                "hold": length,
                "holds": n,
                **share_by_game(*scoops).columns("risk"),
                **exact_at_once(win_gain).columns("win_gain"),
                **exact_at_once(score_gain).columns("score_gain"),
            }
        )
