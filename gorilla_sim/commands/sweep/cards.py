"""The best hold-or-play card at a point, for the first player."""

from dataclasses import dataclass
from typing import Self

from gorilla_sim.commands.solve.card import Policy
from gorilla_sim.commands.solve.search import everyone_on, holding_gain
from gorilla_sim.commands.solve.trials import Trials
from gorilla_sim.commands.sweep.grid import Point
from gorilla_sim.commands.sweep.playing import job_key
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import Estimate


@dataclass(frozen=True)
class Solved:
    trials: Trials
    card: Policy
    gain: Estimate  # over calling at once, against the other players as they are

    @classmethod
    def at(cls, runner: Runner, point: Point) -> Self:
        games = point.experiment.games
        key = f"{job_key(point)} of {games}"  # the card depends on how many games found it
        trials = Trials(runner, 0, games, key)
        return cls(trials, *holding_gain(trials, point.experiment.lineup()))

    def for_everyone(self, lineup: Lineup) -> Lineup:
        return everyone_on(self.card, lineup)

    def gain_again(self, lineup: Lineup, purpose: str) -> Estimate:
        """The gain at that table, on the games of that purpose."""
        return self.trials.gain(lineup, self.card.strategy, purpose, "Measuring the card again")
