"""Speeds that the players might really have, given how much is in doubt."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from gorilla_sim.experiment.lineup import Entrant, Lineup
from gorilla_sim.stats.intervals import Floats

_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19)  # one for each player
_QUICKEST, _SLOWEST = 0.02, 60  # seconds that the model allows for an action's mean


def log_factors(doubts: Sequence[float], draws: int) -> Floats:
    """ln(speed / stated speed) by draw and player: independent normals, with `doubts` as their standard deviations.

    Each player gets every one of `draws` evenly spaced quantiles once, in the order of a Halton sequence. That covers
    the possibilities far more evenly than chance would, and needs no seed.
    """
    places = [np.argsort(np.argsort(_radical_inverse(draws, base))) for base in _PRIMES[: len(doubts)]]
    return ndtri((np.transpose(places) + 0.5) / draws) * doubts


def at_speeds(lineup: Lineup, log_factors: Floats) -> Lineup:
    """The line-up with one draw's speeds."""
    return replace(lineup, players=tuple(map(_quickened, lineup.players, np.exp(log_factors))))


def _quickened(entrant: Entrant, factor: float) -> Entrant:
    means = entrant.tempo.draw, entrant.tempo.lay, entrant.tempo.call, entrant.tempo.wait
    # Rounded, since the last digits of `exp` differ from one computer to the next.
    speed = float(f"{entrant.speed * factor:.6g}")
    return replace(entrant, speed=min(max(speed, max(means) / _SLOWEST), min(means) / _QUICKEST))


def _radical_inverse(count: int, base: int) -> Floats:
    """The numbers from 1 to `count`, with their digits mirrored about the point."""
    powers = base ** np.arange(count.bit_length())
    digits = np.arange(1, count + 1)[:, None] // powers % base
    return np.asarray(digits @ (1 / (base * powers)))
