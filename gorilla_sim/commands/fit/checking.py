"""Holds the model against the sheet: would it, at the fitted speeds, write a sheet like this one?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from gorilla_sim.analysis.doubt import log_factors
from gorilla_sim.commands.fit.speeds import Belief, ScoresBySeats, lineups_at
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch, Job
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import MISS, Floats, share

DRAWS, SHEETS_EACH = 50, 20  # a thousand sheets in all
SELDOM = 0.01  # of them are as far out, on either side; at 5%, two checks would alarm one family in ten


@dataclass(frozen=True)
class WriteSheets:
    """Cuts each line-up's games into sheets of `length` games.

    The tally's `sums[lineup, sheet, player]` has the sums of 1, a score and its square. `counts[player]` has the
    games by their score, for each of `possible`.
    """

    lineups: Sequence[Lineup]
    length: int
    possible: range
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = False
    max_batch: ClassVar[int] = 2**16

    def __call__(self, games: range) -> Batch:
        size = len(self.lineups[0].players)
        sums = np.zeros((len(self.lineups), SHEETS_EACH, size, 3), np.int64)
        counts = np.zeros((size, len(self.possible)), np.int64)
        for sheets, lineup in zip(sums, self.lineups, strict=True):
            scores = play(lineup, games, Keep.GAMES).players["score"].astype(np.int64)
            np.add.at(sheets, np.array(games) // self.length, _powers(scores))
            np.add.at(counts, (np.arange(size), scores - self.possible.start), 1)
        return Batch({"sums": sums, "counts": counts})


def check_tables(
    runner: Runner, lineup: Lineup, names: Sequence[str], belief: Belief, scores: ScoresBySeats, possible: range
) -> dict[str, pd.DataFrame]:
    """`check` has the real figures beside those of simulated sheets, and `simulated_scores` single games."""
    draws = belief.at(log_factors([1] * len(names), DRAWS))
    jobs = [
        Job(
            f"fit/check/{seats}",
            WriteSheets(lineups_at(lineup, draws, seats, "check"), len(real), possible),
            SHEETS_EACH * len(real),
        )
        for seats, real in scores.items()
    ]
    real_sums, sums = np.zeros((len(names), 3)), np.zeros((DRAWS * SHEETS_EACH, len(names), 3))
    counts = np.zeros((len(names), len(possible)), np.int64)
    for (seats, real), tally in zip(scores.items(), runner.play(jobs, "Checking the model"), strict=True):
        real_sums[[*seats]] += _powers(real).sum(axis=0)
        sums[:, [*seats]] += tally["sums"].reshape(len(sums), len(seats), 3)
        counts[[*seats]] += tally["counts"]
    games = sum(map(len, scores.values()))
    check = [_checked("total", _total(real_sums, games), _total(sums, games))]
    if real_sums[:, 0].max() > 1:
        check.append(_checked("spread", _spread(real_sums), _spread(sums)))
    players, places = counts.nonzero()
    simulated = {"player": np.array(names, object)[players], "score": places + possible.start}
    shares = share(counts[players, places], counts.sum(axis=1)[players])
    return {"check": pd.DataFrame(check), "simulated_scores": pd.DataFrame(simulated | shares.columns("share"))}


def _powers(scores: np.ndarray) -> np.ndarray:
    return np.asarray(scores[..., None] ** np.arange(3))


def _total(sums: Floats, games: int) -> Floats:
    """The points that all the players together score in a game."""
    return np.asarray(sums[..., 1].sum(axis=-1) / games)


def _spread(sums: Floats) -> Floats:
    """The standard deviation of a player's scores about their own mean."""
    games, points, squares = np.moveaxis(sums, -1, 0)
    centred = squares - points**2 / games.clip(1)
    return np.asarray(np.sqrt(centred.sum(axis=-1).clip(0) / (games - 1).clip(0).sum(axis=-1)))


def _checked(measure: str, real: Floats, simulated: Floats) -> dict[str, object]:
    least, low, middle, high, most = np.quantile(simulated, [SELDOM / 2, MISS / 2, 0.5, 1 - MISS / 2, 1 - SELDOM / 2])
    return {
        "measure": measure,
        "real": float(real),
        "simulated": middle,
        "simulated_low": low,
        "simulated_high": high,
        "verdict": "too low" if real < least else "too high" if real > most else "usual",
    }
