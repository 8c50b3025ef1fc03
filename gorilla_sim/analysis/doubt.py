"""Speeds that the players might really have, given how much is in doubt, and figures that hold for all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import scipy
from numpy.typing import NDArray

from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep, Tally
from gorilla_sim.experiment.player import Entrant, Lineup
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.runner import Batch, Task
from gorilla_sim.stats import MISS, Estimate, Floats, win_rate

DRAWS = 400  # of everyone's speeds, for win rates
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19)  # one for each player
_QUICKEST, _SLOWEST = 0.02, 60  # seconds that the model allows for an action's mean


def log_factors(doubts: Sequence[float], draws: int) -> Floats:
    """ln(speed / stated speed) by draw and player: independent normals, with `doubts` as their standard deviations.

    Each player gets every one of `draws` evenly spaced quantiles once, in the order of a Halton sequence. That covers
    the possibilities far more evenly than chance would, and needs no seed.
    """
    places = [np.argsort(np.argsort(_radical_inverse(draws, base))) for base in _PRIMES[: len(doubts)]]
    return scipy.special.ndtri((np.transpose(places) + 0.5) / draws) * doubts


def _radical_inverse(count: int, base: int) -> Floats:
    """The numbers from 1 to `count`, with their digits mirrored about the point."""
    powers = base ** np.arange(count.bit_length())
    digits = np.arange(1, count + 1)[:, None] // powers % base
    return np.asarray(digits @ (1 / (base * powers)))


def at_speeds(lineup: Lineup, log_factors: Floats) -> Lineup:
    """The line-up with one draw's speeds."""
    return replace(lineup, players=tuple(map(_quickened, lineup.players, np.exp(log_factors))))


def _quickened(entrant: Entrant, factor: float) -> Entrant:
    means = entrant.tempo.draw, entrant.tempo.lay, entrant.tempo.call, entrant.tempo.wait
    # Rounded, since the last digits of `exp` differ from one computer to the next.
    speed = float(f"{entrant.speed * factor:.6g}")
    return replace(entrant, speed=min(max(speed, max(means) / _SLOWEST), min(means) / _QUICKEST))


def by_draw(lineup: Lineup, draws: int, each: int, games: range) -> Iterator[tuple[int, Floats, range]]:
    """Each draw of speeds plays the next `each` games. For those among `games`: its number, factors and games."""
    factors = log_factors([entrant.doubt or 0 for entrant in lineup.players], draws)
    for draw in range(games[0] // each, games[-1] // each + 1):
        yield draw, factors[draw], range(max(games.start, draw * each), min(games.stop, (draw + 1) * each))


def across_draws(
    mean: Estimate, sums: Floats, squares: Floats, each: int | NDArray[np.int64], more_luck: float = 1
) -> Estimate:
    """The `mean` of a share of wins, with the central 95% of the draws' own. Each draw has its sums in 840ths."""
    values = sums / WHOLE_WIN / each
    # The draws differ by luck as well as by speed. Drawing them in towards their mean takes out luck's share.
    luck, spread = (squares / WHOLE_WIN**2 / each - values**2).mean(axis=0) / (each - 1), values.var(axis=0, ddof=1)
    kept = np.sqrt(np.maximum(spread - more_luck * luck, 0) / np.maximum(spread, 1e-18))
    low, high = mean.value + kept * (np.quantile(values, [MISS / 2, 1 - MISS / 2], axis=0, method="hazen") - mean.value)
    # However little the doubt, the mean itself is known only as well as these games tell it.
    return Estimate(mean.value, np.minimum(low, mean.low), np.maximum(high, mean.high))


def games_each(games: int) -> int:
    """For each of DRAWS. Together they are `games`, within reason: fewer drown the doubt in luck, more add nothing."""
    return min(max(games // DRAWS, 250), 25_000)


@dataclass(frozen=True)
class PlayInDoubt(Task):
    """Tallies `games`, `wins[draw, player]` in 840ths, and their `squares`."""

    lineup: Lineup
    each: int
    draws: int = DRAWS
    max_batch: ClassVar[int] = 2**18

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    def __call__(self, games: range) -> Batch:
        wins, squares = np.zeros((2, self.draws, len(self.lineup.players)), np.int64)
        for draw, factors, own in by_draw(self.lineup, self.draws, self.each, games):
            shares = play(at_speeds(self.lineup, factors), own, Keep.GAMES).players["win"].T.astype(np.int64)
            wins[draw], squares[draw] = shares.sum(axis=1), np.vecdot(shares, shares)
        return Batch({"games": np.array(len(games), np.int64), "wins": wins, "squares": squares})


def win_rates_in_doubt(tally: Tally, *, varied: bool = True) -> Estimate:
    """Each player's mean win rate over the draws. Unless their speeds `varied`, all their differences are luck."""
    mean = win_rate(tally["wins"].sum(axis=0), tally["squares"].sum(axis=0), tally["games"])
    each = int(tally["games"]) // len(tally["wins"])
    return across_draws(mean, tally["wins"].astype(float), tally["squares"].astype(float), each) if varied else mean
