"""The figures that describe games as a whole, and not one player."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.analysis.bounds import bonus_jump, most_rounds, score_limits
from gorilla_sim.analysis.summary import win_gap
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.stats.intervals import Estimate, exact, mean, share, whole_squares

ROUND_SWING = 0.4  # the share of a round by which one may run unusually long or short


class Words(NamedTuple):
    heading: str
    style: str  # of a report's column


WORDS = {
    "mean_rounds": Words("Rounds a game", "number"),
    "mean_seconds": Words("Seconds of play", "number"),
    "mean_margin": Words("Winning margin", "number"),
    "comebacks": Words("Comebacks", "percent"),
    "win_gap": Words("Gap from best win rate to worst", "percent"),
    "close_games": Words("Close games", "percent"),
}


def game_figures(experiment: StoredExperiment, totals: Tally) -> dict[str, Estimate]:
    """Each figure of `WORDS`."""
    rules, games = experiment.rules, totals["games"]
    milliseconds, *squares = totals["milliseconds"]
    longest = most_rounds(rules) * rules.round_limit
    swing = per_round(milliseconds / 1000, totals) * ROUND_SWING
    least, most = score_limits(experiment)
    led, lost = totals["comebacks"]
    counted, close = totals.get("close", (0, 0))  # version 1.0 did not count these
    return {
        "mean_rounds": _mean_index(totals["rounds"], (1, most_rounds(rules))),
        "mean_seconds": mean(milliseconds, whole_squares(*squares), games, unit=1000, swing=swing, limits=(0, longest)),
        "mean_margin": _mean_index(totals["margins"], (0, most.max() - min(least.min(), 0)), bonus_jump(rules)),
        "comebacks": share(lost, led),
        "win_gap": win_gap(totals),
        "close_games": share(close, counted),
    }


def per_round(total: NDArray[np.int64] | float, totals: Tally) -> NDArray[np.float64]:
    """A sum over games, as a mean over their rounds."""
    rounds = int(totals["rounds"] @ np.arange(len(totals["rounds"])))
    return np.asarray(total / max(rounds, 1))


def _mean_index(counts: NDArray[np.int64], limits: tuple[float, float], swing: int = 0) -> Estimate:
    """The mean of a number, from the count of games for each of its values."""
    (values,) = np.nonzero(counts)
    games = exact(counts[values])
    return mean(games @ exact(values), games @ exact(values**2), counts.sum(), swing=max(swing, 1), limits=limits)
