"""Stable mixes of a game in which every player has the same strategies to choose from. No cards are played here.

A mix gives each strategy a share, and is stable (a symmetric Nash equilibrium) when no strategy does better than the
mix against rivals drawn from it. A field is the strategies of a player's rivals.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations, combinations_with_replacement
from math import comb, factorial, prod

import numpy as np
from scipy.optimize import least_squares

from gorilla_sim.stats import Floats

Rivals = tuple[int, ...]  # a field, as its strategies' numbers in rising order

SOLVED = 1e-9  # a regret or a share this small is rounding
DRIFT_STEPS = 500


def fields_of(strategies: Iterable[int], rivals: int) -> list[Rivals]:
    """Every field that these strategies can make."""
    return list(combinations_with_replacement(sorted(strategies), rivals))


def count_fields(strategies: int, rivals: int) -> int:
    return comb(strategies + rivals - 1, rivals)


def field_chances(fields: Sequence[Rivals]) -> Callable[[Floats], Floats]:
    """A function from a mix to the chance of each field, when each rival is drawn from that mix."""
    members = np.array(fields)
    orders = np.array([factorial(len(each)) / prod(factorial(each.count(s)) for s in {*each}) for each in fields])
    return lambda mix: orders * mix[members].prod(axis=1)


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
        mix[pool] = stable_mix(payoffs[:, pool], rivals) if pool[1:] else 1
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
        weights = np.exp(record - record.max())
        mixes.append(weights / weights.sum())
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
