"""The task behind the forced curves: branch every hold at each of its decisions, and tally the outcomes by game."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.commands.run.decisions import decisions_table
from gorilla_sim.engine.forks import Branches, branch_holds
from gorilla_sim.engine.step_sums import step_sums
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.experiment.risk import Risk
from gorilla_sim.model.terms import Fate
from gorilla_sim.model.view import View
from gorilla_sim.plugins.contract import Strategy, publish, strategy
from gorilla_sim.plugins.expressions import from_expressions
from gorilla_sim.runner.jobs import Batch
from gorilla_sim.stats.seeds import fresh_seed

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
