"""The strategies of a comparison at one table size: what is played, and the stable mixes of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, combinations_with_replacement
from math import comb, factorial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.special import softmax

from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.player import Entrant, Lineup
from gorilla_sim.model.rules import Rules
from gorilla_sim.runner import Job, Runner
from gorilla_sim.stats import Floats, PlayPaired, fresh_seed

# A field is the strategies of a player's rivals. These are all the fields of some strategies, and their chances.

Rivals = tuple[int, ...]  # a field, as its strategies' numbers in rising order


def fields_of(strategies: Iterable[int], rivals: int) -> list[Rivals]:
    """Every field that these strategies can make."""
    return list(combinations_with_replacement(sorted(strategies), rivals))


def count_fields(strategies: int, rivals: int) -> int:
    return comb(strategies + rivals - 1, rivals)


def field_chances(fields: Sequence[Rivals]) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    """A function from a mix to the chance of each field, when each rival is drawn from that mix."""
    members = np.array(fields)
    orders = np.array(
        [factorial(len(field)) / np.prod([factorial(field.count(s)) for s in {*field}]) for field in fields]
    )
    return lambda mix: orders * mix[members].prod(axis=1)


# What a comparison will play at one table size. Every stage's games are a multiple of those of one matrix cell.

RANKING = 20  # for each strategy, over all its mixed tables
REPLY = 2  # for each best reply, on the fresh seed
PLAY_OFF = 10  # for each strategy, into one pot for the tables that the matrix left open; also the most for a line-up
SEARCH_STEP = 3  # for each strategy, each time that the search for the stable mix lets one more in
REGRET = 8  # for each strategy, against the stable mix
SPEED = 4  # for each strategy, and for each speed of the yardstick

MOST_MIXED = 6  # strategies that the search lets in
FEWEST_FIELDS = 20  # that a sample of mixed tables may have
FEWEST_GAMES = 200  # that are worth setting up a mixed line-up for

# The yardstick's speeds, as logarithms: close together near 1, where most strategies lie, and out to a factor of 3.
LOG_SPEEDS = (-1.1, -0.7, -0.45, -0.28, -0.16, -0.08, -0.03, 0.0, 0.03, 0.08, 0.16, 0.28, 0.45, 0.7, 1.1)


@dataclass(frozen=True)
class Schedule:
    strategies: int
    table_size: int
    games: int  # for each cell of the matrix
    budget: int  # the most mixed line-ups of any one stage

    @property
    def rivals(self) -> int:
        return self.table_size - 1

    def most_fields(self, games: int) -> int:
        """How many fields a stage may play, given the games that it has for each strategy."""
        return min(self.budget // self.strategies, max(games // FEWEST_GAMES, FEWEST_FIELDS))

    @property
    def all_fields(self) -> int:
        return count_fields(self.strategies, self.rivals)

    @property
    def ranking_fields(self) -> int:
        return min(self.all_fields, self.most_fields(RANKING * self.games))

    @property
    def most_mixed(self) -> int:
        """The search needs every field of the strategies that it lets in, so the budget limits their number."""
        sizes = range(1, min(MOST_MIXED, self.strategies) + 1)
        return max(size for size in sizes if count_fields(size, self.rivals) * self.strategies <= self.budget)


# The strategies of a comparison at one table size, and the jobs that seat them.


@dataclass(frozen=True)
class Tournament:
    names: Sequence[str]
    entrants: Sequence[Entrant]
    rules: Rules
    seed: int
    schedule: Schedule
    runner: Runner
    played: dict[str, int] = field(default_factory=dict)  # games over all line-ups, by the job's key

    def table_of(self, strategy: int) -> Rivals:
        return (strategy,) * self.schedule.rivals

    def job(self, field: Rivals, games: int, stream: str = "", visitors: Sequence[int] | None = None) -> Job:
        """Each visitor, by default every strategy, takes the one free seat at a table of `field`, in the same games.

        Jobs of one stream share decks and seats, and those of different streams are independent.
        """
        key = f"{stream or 'table'}/{_dotted(field)}" + ("" if visitors is None else f"/{_dotted(visitors)}")
        seated = self.entrants if visitors is None else [self.entrants[visitor] for visitor in visitors]
        return Job(key, self.task(seated, [self.entrants[rival] for rival in field], stream), games)

    def task(self, visitors: Iterable[Entrant], rivals: Sequence[Entrant], stream: str) -> PlayPaired:
        seed = fresh_seed(self.seed, f"compare {stream}") if stream else self.seed
        return PlayPaired([Lineup((visitor, *rivals), self.rules, seed) for visitor in visitors])

    def play(self, jobs: Sequence[Job], stage: str) -> list[Tally]:
        for job in jobs:
            self.played[job.key] = max(self.played.get(job.key, 0), job.games * len(job.task.lineups))
        return self.runner.play(jobs, f"Tables of {self.schedule.table_size}: {stage}")


def _dotted(numbers: Iterable[int]) -> str:
    return ".".join(map(str, numbers))


# Stable mixes of a game in which every player has the same strategies to choose from. No cards are played here.
#
# A mix gives each strategy a share, and is stable (a symmetric Nash equilibrium) when no strategy does better than the
# mix against rivals drawn from it.

SOLVED = 1e-9  # a regret or a share this small is rounding
DRIFT_STEPS = 500


def stable_mix(payoffs: Floats, rivals: int) -> Floats:
    """A stable mix of the game `payoffs[field, strategy]`, with fields in the order of `fields_of`.

    Where there are several, it prefers the one that players drift to from equal shares by copying whoever does well.
    """
    strategies = payoffs.shape[1]
    chances = field_chances(fields_of(range(strategies), rivals))
    advantages = payoffs - payoffs.mean(axis=1, keepdims=True)
    scaled = advantages / (np.abs(advantages).max() or 1)

    def gains(mix: Floats) -> Floats:
        earned = chances(mix) @ scaled
        return np.asarray(earned - mix @ earned)

    def regret(mix: Floats) -> float:
        return float(gains(mix).max())

    tried = []
    for start in _starts(gains, strategies):
        tried.append(_settle(gains, start))
        if regret(tried[-1]) < SOLVED:
            break
    return min(tried, key=regret)


def search_mix(measure: Callable[[list[Rivals]], Floats], first: int, rivals: int, most: int) -> Floats:
    """A stable mix of many strategies, found without measuring every field.

    `measure` gives every strategy's payoff against each of some fields. The search starts with strategy `first` alone,
    and lets in whichever does best against the mix so far, until none gains or `most` are in. If they run out, the
    least exploitable of the mixes on the way is the answer.
    """
    known: dict[Rivals, Floats] = {}
    pool, found = [first], []
    while True:
        fields = fields_of(pool, rivals)
        new = [field for field in fields if field not in known]
        known.update(zip(new, measure(new), strict=True))
        payoffs = np.array([known[field] for field in fields])
        mix = np.zeros(payoffs.shape[1])
        mix[pool] = stable_mix(payoffs[:, pool], rivals)
        earned = field_chances(fields)(mix) @ payoffs
        found.append((earned.max() - mix @ earned, mix))
        best = int(earned.argmax())
        if found[-1][0] < SOLVED or best in pool or len(pool) >= most:
            return min(found, key=lambda pair: pair[0])[1]
        pool = sorted([*pool, best])


def _starts(gains: Callable[[Floats], Floats], strategies: int) -> Iterator[Floats]:
    """Where copying leads, averaged since it may circle; then equal shares of each subset, the largest first."""
    record, mixes = np.zeros(strategies), []
    for _ in range(DRIFT_STEPS):
        mixes.append(softmax(record))
        record += gains(mixes[-1]) / 2
    yield np.mean(mixes[DRIFT_STEPS // 2 :], axis=0)
    for size in range(strategies, 0, -1):
        for subset in combinations(range(strategies), size):
            yield np.bincount(subset, minlength=strategies) / size


def _settle(gains: Callable[[Floats], Floats], start: Floats) -> Floats:
    """The nearby mix in which each strategy has no share or no loss, and none has a gain."""

    def misfit(mix: Floats) -> Floats:
        loss = -gains(mix)
        # Fischer and Burmeister's function is 0 just when neither argument is negative and one of them is 0.
        return np.append(mix + loss - np.hypot(mix, loss), mix.sum() - 1)

    mix = least_squares(misfit, start, method="lm", xtol=1e-14, ftol=1e-14, gtol=1e-14).x
    mix = np.where(mix > SOLVED, mix, 0.0)
    return mix / mix.sum() if mix.any() else start
