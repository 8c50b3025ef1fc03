"""Win rates for all that is known of the players' speeds: one table, played at many speeds that could be theirs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from gorilla_sim.analysis.doubt import at_speeds, log_factors
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep, Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch, Job
from gorilla_sim.stats.intervals import MISS, Estimate, win_rate
from gorilla_sim.store.checkpoints import Checkpoints

DRAWS = 400  # of everyone's speeds


def in_doubt(experiment: StoredExperiment) -> bool:
    return any(player.doubt is not None for player in experiment.players)


def doubt_job(lineup: Lineup, games: int) -> Job:
    """For a run of so many games."""
    key, each = _draws(games)
    return Job(key, PlayInDoubt(lineup, each), each * DRAWS)


def doubt_tally(checkpoints: Checkpoints, games: int) -> Tally:
    """Empty until every draw has been played."""
    key, each = _draws(games)
    return checkpoints.latest(key) if checkpoints.played(key) == each * DRAWS else {}


def _draws(games: int) -> tuple[str, int]:
    """The job's key, and the games of each draw.

    Together they are as many as the run has, within reason: fewer would drown the doubt in luck, and more add nothing.
    """
    each = min(max(games // DRAWS, 250), 25_000)
    return f"doubt:{each}", each


@dataclass(frozen=True)
class PlayInDoubt:
    """Each draw of speeds plays the next `each` games. It tallies `wins[draw, player]` in 840ths, and `squares`."""

    lineup: Lineup
    each: int
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = False
    max_batch: ClassVar[int] = 2**18

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    def __call__(self, games: range) -> Batch:
        factors = log_factors([entrant.doubt or 0 for entrant in self.lineup.players], DRAWS)
        wins, squares = np.zeros((2, *factors.shape), np.int64)
        for draw in range(games[0] // self.each, games[-1] // self.each + 1):
            own = range(max(games.start, draw * self.each), min(games.stop, (draw + 1) * self.each))
            shares = play(at_speeds(self.lineup, factors[draw]), own, Keep.GAMES).players["win"].T.astype(np.int64)
            wins[draw], squares[draw] = shares.sum(axis=1), np.vecdot(shares, shares)
        return Batch({"games": np.array(len(games), np.int64), "wins": wins, "squares": squares})


def doubt_table(experiment: StoredExperiment, tally: Tally) -> pd.DataFrame:
    """Each player's mean win rate over the draws, and the central 95% of them."""
    each = tally["games"] // DRAWS
    rates, squares = tally["wins"] / WHOLE_WIN / each, tally["squares"] / WHOLE_WIN**2 / each
    # The draws differ by luck as well as by speed. Drawing them in towards their mean takes out luck's share.
    luck, spread = (squares - rates**2).mean(axis=0) / (each - 1), rates.var(axis=0, ddof=1)
    kept = np.sqrt(np.maximum(spread - luck, 0) / np.maximum(spread, 1e-18))
    kept *= any(player.doubt for player in experiment.players)
    mean = win_rate(tally["wins"].sum(axis=0), tally["squares"].sum(axis=0), tally["games"])
    low, high = mean.value + kept * (np.quantile(rates, [MISS / 2, 1 - MISS / 2], axis=0, method="hazen") - mean.value)
    # However little the doubt, the mean itself is known only as well as these games tell it.
    ranges = Estimate(mean.value, np.minimum(low, mean.low), np.maximum(high, mean.high))
    return pd.DataFrame({"player": experiment.names, **ranges.columns("win_rate")})
