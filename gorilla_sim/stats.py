"""Estimates with 95% intervals, paired games and fresh seeds. docs/statistics.md has the methods."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple, TypedDict, Unpack

import numpy as np
import scipy  # which loads `special` only when the first interval is needed
from numpy.typing import ArrayLike, NDArray

from gorilla_sim.engine.forks import play_candidates
from gorilla_sim.engine.records import SQUARE_SPLIT, Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.runner import Batch, Job, Runner, Task
from gorilla_sim.strategy.contract import Strategy, instant

# Estimates, from integer sums over games.
#
# Every function broadcasts over arrays. Sums of squares are centred in Python's integers, so nothing overflows or
# cancels. With no games the estimate and its interval are NaN. `comparisons` widens a family of that many intervals
# until all of them hold together 95% of the time.

Floats = NDArray[np.float64]

MISS = 0.05  # how often an interval may miss
UNSEEN_GAMES = 3  # an event that n games never showed may still come about three times in n
FEW_GAMES = 200  # with more, the mean of a lumpy or skewed figure is as good as normal


def with_interval(name: str) -> list[str]:
    """The three columns that an estimate has in every table."""
    return [name, f"{name}_low", f"{name}_high"]


def renamed(table: Any, old: str, new: str) -> dict[str, Any]:
    """An estimate's columns under another name. They keep the table's index."""
    return {to: table[column] for column, to in zip(with_interval(old), with_interval(new), strict=True)}


class Shape(TypedDict, total=False):
    """What is known of a mean before any game is played."""

    jump: ArrayLike  # how far a rare event would move one game
    swing: ArrayLike  # the same, at its most, for what is lumpy or skewed: it counts while games or such events are few
    limits: tuple[ArrayLike, ArrayLike]  # the least and the most that it can be: one game says no more than that
    comparisons: int


class Estimate(NamedTuple):
    """A value and its interval, or arrays of them. Of a missing one, nothing is sure."""

    value: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, rows: Any, name: str) -> "Estimate":
        """From the columns `name`, `name_low` and `name_high` of a table, or of one of its rows."""
        return cls(*(np.asarray(rows[column], dtype=float) for column in with_interval(name)))

    def columns(self, name: str) -> dict[str, Floats]:
        """The same three columns, with the last axis running fastest."""
        return dict(zip(with_interval(name), map(np.ravel, self), strict=True))

    def times(self, factor: ArrayLike) -> "Estimate":
        """In another unit. The factor is positive."""
        return Estimate(*(np.multiply(part, factor) for part in self))

    def at(self, index: Any) -> "Estimate":
        """The estimates at any numpy index."""
        return Estimate(*(part[index] for part in self))

    def greatest(self) -> "Estimate":
        """Of several. Which looks greatest rests on luck too, so the lower end allows for all of them."""
        return Estimate(self.value.max(), self.bonferroni(self.value.size).low.max(), self.high.max())

    def surely_above(self, level: ArrayLike = 0) -> NDArray[np.bool_]:
        return np.greater(self.low, level)

    def surely_below(self, level: ArrayLike = 0) -> NDArray[np.bool_]:
        return np.less(self.high, level)

    def surely_differs(self, level: ArrayLike = 0) -> NDArray[np.bool_]:
        return self.surely_above(level) | self.surely_below(level)

    def bonferroni(self, comparisons: int) -> "Estimate":
        """Widened until a family of so many intervals holds all together 95% of the time."""
        factor = _deviates(MISS / 2 / max(comparisons, 1)) / _deviates(MISS / 2)
        return Estimate(self.value, *(self.value + factor * (end - self.value) for end in (self.low, self.high)))


def exact(sums: ArrayLike) -> NDArray[Any]:
    """The same numbers as Python's integers, which cannot overflow."""
    return np.asarray(sums).astype(object)


def whole_squares(low: ArrayLike, high: ArrayLike) -> NDArray[Any]:
    """A sum of squares that was tallied in two parts, because it would overflow."""
    return exact(exact(low) + exact(high) * 2**SQUARE_SPLIT)


def share(hits: ArrayLike, games: ArrayLike, *, comparisons: int = 1) -> Estimate:
    """The share of games in which something happened."""
    return share_by_game(hits, hits, hits, games, games, comparisons=comparisons)


def win_rate(wins: ArrayLike, squares: ArrayLike, games: ArrayLike, *, comparisons: int = 1) -> Estimate:
    """A mean win share, from the sums of each game's share in 840ths and of its square."""
    played = exact(games)
    return share_by_game(
        wins, squares, exact(wins) * WHOLE_WIN, played * WHOLE_WIN, played * WHOLE_WIN**2, comparisons=comparisons
    )


def win_difference(total: ArrayLike, squares: ArrayLike, games: ArrayLike, *, comparisons: int = 1) -> Estimate:
    """A paired difference of win rates, from the sums of each game's difference in 840ths and of its square."""
    farthest = 1 + np.abs(np.asarray(total, dtype=float)) / WHOLE_WIN / np.maximum(games, 1)
    return mean(total, squares, games, unit=WHOLE_WIN, jump=farthest, limits=(-1, 1), comparisons=comparisons)


def mean(total: ArrayLike, squares: ArrayLike, games: ArrayLike, *, unit: int = 1, **shape: Unpack[Shape]) -> Estimate:
    """The mean of something that each game has one of. The sums count in `unit`ths of the result."""
    return mean_by_game(total, squares, total, games, games, unit=unit, **shape)


@np.errstate(divide="ignore", invalid="ignore")
def share_by_game(
    x: ArrayLike, xx: ArrayLike, xn: ArrayLike, n: ArrayLike, nn: ArrayLike, *, comparisons: int = 1
) -> Estimate:
    """The share of all cases that were hits, where a game has n cases and x hits.

    The arguments are the sums over games of x, x * x, x * n, n and n * n. The interval is Wilson's, for the number of
    independent trials that would be as informative as these games.
    """
    value, scatter, games = _ratio(x, xx, xn, n, nn)
    tail = MISS / comparisons / 2
    z2 = _deviates(tail) ** 2
    # A few imagined games, half all hits and half all misses, keep a handful of like games from passing as certain.
    centre = (games * value + z2 / 2) / (games + z2)
    scatter = scatter + games * (value - centre) ** 2 + z2 / 2 * (centre**2 + (1 - centre) ** 2)
    trials = games * (games + z2) * centre * (1 - centre) / scatter
    return Estimate(value, _least_share(value, trials, tail), 1 - _least_share(1 - value, trials, tail))


@np.errstate(divide="ignore", invalid="ignore")
def mean_by_game(
    x: ArrayLike, xx: ArrayLike, xn: ArrayLike, n: ArrayLike, nn: ArrayLike, *, unit: int = 1, **shape: Unpack[Shape]
) -> Estimate:
    """The mean over all cases, where a game has n cases that add up to x. The sums are those of `share_by_game`."""
    value, scatter, games = _ratio(x, xx, xn, n, nn)
    return student(value / unit, scatter / unit**2, games, **shape)


@np.errstate(divide="ignore", invalid="ignore")
def student(
    value: Floats,
    scatter: Floats,
    games: Floats,
    *,
    jump: ArrayLike = 1,
    swing: ArrayLike | None = None,
    limits: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf),
    comparisons: int = 1,
) -> Estimate:
    """Student's interval about a mean of `games`, whose squared distances from it add up to `scatter`."""
    tail = MISS / comparisons / 2
    t = -scipy.special.stdtrit(np.maximum(games - 1, 1), tail)
    variance = (scatter + UNSEEN_GAMES * np.square(jump)) / (games - 1 + UNSEEN_GAMES)
    below = above = t * np.sqrt(variance / games)
    if swing is not None:
        room, plain = np.subtract(value, limits[0]), t * np.sqrt(scatter / (games - 1) / games)
        rough = (games < FEW_GAMES) | (below > room / 2)
        unseen = 1 - tail ** (1 / games)  # how common an event may be that none of these games showed
        below = np.where(rough, np.hypot(plain, unseen * np.maximum(jump, swing)), below)
        # What cannot fall far has a long tail upwards. A sample that missed the tail looks both low and steady.
        above = np.where(rough, np.fmax(below, plain * (1 + np.fmin(plain / room, 1) / 2)), above)
    below, above = (np.where(games > 1, reach, np.inf) for reach in (below, above))
    return Estimate(value, np.maximum(value - below, limits[0]), np.minimum(value + above, limits[1]))


def _ratio(*sums: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The ratio x / n, the games' sum of squares about it, and how many equally large games they amount to."""
    x, xx, xn, n, nn = map(exact, sums)
    residual = xx * n * n - 2 * x * xn * n + x * x * nn
    return _divide(x, n), _divide(residual, nn * nn), _divide(n * n, nn)


def _divide(above: ArrayLike, below: ArrayLike) -> Floats:
    return np.asarray(np.asarray(above, dtype=float) / np.asarray(below, dtype=float))


def _deviates(tail: float) -> float:
    """The standard deviations beyond which that share of a normal distribution lies."""
    return -float(scipy.special.ndtri(tail))


def _least_share(value: Floats, trials: Floats, tail: float) -> Floats:
    hits, z = value * trials, _deviates(tail)
    wilson = hits * value / (hits + z * z / 2 + z * np.sqrt(hits * (1 - value) + z * z / 4))
    # After only a few hits Wilson's bound is too bold, and the exact one-sided bound takes over.
    few = (hits > 0) & (hits < 50)
    binomial = scipy.special.betaincinv(np.where(few, hits, 1), np.where(few, trials - hits + 1, 1), 2 * tail)
    return np.where(few, np.minimum(wilson, binomial), wilson)


# Several line-ups on the same games, so that the luck of the deal drops out of their differences.


@dataclass(frozen=True)
class PlayPaired(Task):
    """Tallies one player's win share in each line-up: `games`, `wins[lineup]` and `products[lineup, lineup]`.

    Line-ups that differ only in that player's strategy share each game for as long as it goes the same way for them.
    """

    lineups: Sequence[Lineup]
    player: int = 0

    @property
    def max_batch(self) -> int:
        return min(2**16, max(1, 2**21 // len(self.lineups)))

    @cached_property
    def _tables(self) -> list[tuple[Lineup, list[int]]]:
        """The places of the line-ups, by all that they have but the player's strategy."""
        tables = [lineup.playing(instant, self.player) for lineup in self.lineups]
        places: dict[int, list[int]] = {}
        for place, table in enumerate(tables):
            places.setdefault(tables.index(table), []).append(place)  # far quicker than hashing their strategies
        return [(self.lineups[first], alike) for first, alike in places.items()]

    def __call__(self, games: range) -> Batch:
        wins = np.empty((len(self.lineups), len(games)))  # floats multiply faster, and hold a batch's sums exactly
        for table, places in self._tables:
            candidates = [self.lineups[place].players[self.player].strategy for place in places]
            wins[places] = play_candidates(table, self.player, candidates, games)
        sums = {"games": len(games), "wins": wins.sum(axis=1), "products": np.einsum("ag,bg->ab", wins, wins)}
        return Batch({name: np.array(each, np.int64) for name, each in sums.items()})


def paired_win_rates(tally: Tally, *, comparisons: int = 1) -> Estimate:
    """The player's win rate in each line-up."""
    return win_rate(tally["wins"], tally["products"].diagonal(), tally["games"], comparisons=comparisons)


def paired_difference(tally: Tally, first: ArrayLike, second: ArrayLike, *, comparisons: int = 1) -> Estimate:
    """The win rate in line-up `first` less that in `second`. Both are indices, and arrays of them broadcast."""
    a, b = np.asarray(first), np.asarray(second)
    wins, products = tally["wins"], tally["products"]
    squares = exact(products[a, a]) + exact(products[b, b]) - 2 * exact(products[a, b])
    difference = win_difference(wins[a] - wins[b], squares, tally["games"], comparisons=comparisons)
    return Estimate(*(np.where(a == b, 0.0, part) for part in difference))


# Seeds for games that must be independent of those already played.


def fresh_seed(seed: int, purpose: str) -> int:
    """Another seed, fixed by `seed` and `purpose`. Whatever a search picked is measured again on one of these."""
    digest = sha256(f"{seed}:{purpose}".encode()).digest()
    return int.from_bytes(digest[:8], "big") >> 1


FIRST_HEAT, GROWTH = 1000, 4  # the fewest games of a heat, and how many times as many the next one plays


@dataclass(frozen=True)
class Trials:
    """Tries strategies out in one player's seat. Each `purpose` has games of its own: one in `part` of `games`."""

    runner: Runner
    player: int
    games: int
    key: str = ""  # sets its jobs apart from those of other trials in the same folder
    search: str = "solve"  # and this sets its games apart
    stage: str = ""

    def within(self, stage: str, part: int = 1) -> "Trials":
        """For a step of a search, whose purposes must be kept apart from another step's."""
        return replace(self, stage=f"{self.stage}{stage}/", games=max(1, self.games // part))

    def key_of(self, purpose: str) -> str:
        return f"{self.key}/{self.stage}{purpose}".lstrip("/")

    def fresh(self, lineup: Lineup, purpose: str) -> Lineup:
        return replace(lineup, seed=fresh_seed(lineup.seed, f"{self.search} {self.stage}{purpose}"))

    def job(self, task: Task, purpose: str, part: int = 1) -> Job:
        return Job(self.key_of(purpose), task, max(1, self.games // part))

    def paired(self, lineup: Lineup, strategies: Sequence[Strategy], purpose: str, part: int = 1) -> Job:
        """The player on each of the strategies, in the same games."""
        table, values = self.fresh(lineup, purpose), repr([each.stored_parameters for each in strategies])
        task = PlayPaired([table.playing(strategy, self.player) for strategy in strategies], self.player)
        return self.job(task, f"{purpose} {sha256(values.encode()).hexdigest()[:16]}", part)

    def try_out(self, lineup: Lineup, strategies: Sequence[Strategy], purpose: str, label: str, part: int = 1) -> Tally:
        return self.runner.play([self.paired(lineup, strategies, purpose, part)], label)[0]

    def race(self, lineup: Lineup, strategies: Sequence[Strategy], purpose: str, label: str) -> dict[int, float]:
        """Longer and longer heats, after each of which those who are surely behind drop out.

        Gives, by their places, each one's win rate less the leader's in their last heat. The winner comes first.
        """
        running, heats = list(range(len(strategies))), [self.games]
        while heats[0] // GROWTH >= FIRST_HEAT:
            heats.insert(0, heats[0] // GROWTH)
        behind = dict.fromkeys(running, 0.0)
        for games in heats:
            tally = replace(self, games=games).try_out(lineup, [strategies[at] for at in running], purpose, label)
            leader, others = int(tally["wins"].argmax()), np.arange(len(running))
            trail = paired_difference(tally, others, leader, comparisons=len(running) * len(heats))
            behind |= dict(zip(running, trail.value.tolist(), strict=True))
            running = [at for at, high in zip(running, trail.high, strict=True) if high >= 0]
            if len(running) == 1:
                break
        return dict(sorted(behind.items(), key=lambda entry: (entry[0] not in running, -entry[1])))
