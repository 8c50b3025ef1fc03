"""A tempo, and the doubt that is left in it, from stopwatch timings."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gorilla_sim.commands.fit.sheets.timings import ACTIONS
from gorilla_sim.experiment.tempos import LONGEST_ACTION, SHORTEST_ACTION
from gorilla_sim.model.tempo import Tempo
from gorilla_sim.stats.intervals import Floats

OWN_DOUBT = 0.3  # of ln(seconds) for one action, beyond the doubt in the player's speed as a whole
ASSUMED_CV_COUNTS = 4  # for so many timings, so that two equal ones do not make a player seem to be a machine
CALLS_A_CARD = 0.2  # a card takes a draw and a lay, and a player calls about once in five of them


class Timed(NamedTuple):
    tempo: Tempo  # in real seconds, so for a speed of 1
    errors: Floats  # the standard deviation of ln(seconds), for each of ACTIONS
    speed: float  # what this comes to as a speed at the tempo that was assumed
    doubt: float


def timed_tempo(timings: Mapping[str, Sequence[float]], assumed: Tempo, speed: float, doubt: float) -> Timed:
    """Bayes's rule for normal ln(seconds). An action that was not timed follows those that were."""
    expected = np.array([getattr(assumed, action) for action in ACTIONS]) / speed
    counts = np.array([len(timings.get(action, ())) for action in ACTIONS])
    means = np.array([np.mean(timings.get(action, mean)) for action, mean in zip(ACTIONS, expected, strict=True)])
    cv = _cv(timings, assumed.cv)

    precision = np.diag(counts / max(cv, 0.01) ** 2)
    covariance = np.linalg.inv(np.linalg.inv(doubt**2 + OWN_DOUBT**2 * np.eye(len(ACTIONS))) + precision)
    slower = covariance @ precision @ np.log(means / expected)
    seconds = expected * np.exp(slower)

    shares = seconds * [1, 1, CALLS_A_CARD] / (seconds @ [1, 1, CALLS_A_CARD])
    figures = dict(zip(ACTIONS, seconds, strict=True)) | {"wait": assumed.wait / speed}
    figures = {key: np.clip(value, SHORTEST_ACTION, LONGEST_ACTION) for key, value in figures.items()}
    figures |= {"cv": cv, "think": min(assumed.think / speed, LONGEST_ACTION)}
    return Timed(
        assumed.model_copy(update={key: float(f"{value:.3g}") for key, value in figures.items()}),
        np.sqrt(covariance.diagonal()),
        speed * float(np.exp(-shares @ slower)),
        float(np.sqrt(shares @ covariance @ shares)),
    )


def _cv(timings: Mapping[str, Sequence[float]], assumed: float) -> float:
    squares = sum(np.var(np.log(seconds)) * len(seconds) for seconds in timings.values())
    freedom = sum(len(seconds) - 1 for seconds in timings.values())
    variance = (squares + ASSUMED_CV_COUNTS * np.log1p(assumed**2)) / (freedom + ASSUMED_CV_COUNTS)
    return min(float(np.sqrt(np.expm1(variance))), 1)
