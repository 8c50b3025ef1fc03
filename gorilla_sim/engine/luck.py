"""The definition of every random number.

Nothing has a state: a number is a hash of the game's key and of what it is for. So a game does not depend on what was
played before it or beside it, and rival strategies and replays meet the same luck.

The kernel compiles these same functions, for 64-bit integers and for 32-bit lanes. Every shift of a product is masked,
so that both agree with Python's unbounded integers.
"""

from functools import lru_cache
from math import exp, fsum, log1p, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.model.tempo import Tempo

Key = tuple[int, int]  # 64 bits, in halves

WORD = 2**32 - 1
QUANTILES = 1024
MAX_ACTIONS = 2**18  # of a player in a round; the quickest tempo takes 180,000 in the longest round
LAST_TIE_BREAK = 127
DIGIT_BITS, LAST_DIGIT = 4, 15  # of a player's number in an order

# What a number is for. Added to it is a `moment` or, for a card, the size of the stack.
ACTION, SLIP, CARD, CALL_CHANCE, DRAW_CHANCE, SEATS, RANKS, LAY_CHANCE = (purpose << 25 for purpose in range(8))


def splitmix(x: int) -> int:
    """The 64-bit finaliser of Steele, Lea and Flood's SplitMix. The constants are written as signed numbers."""
    x = (x ^ x >> 30 & 2**34 - 1) * -0x40A7B892E31B1A47
    x = (x ^ x >> 27 & 2**37 - 1) * -0x6B2FB644ECCEEE15
    return x ^ x >> 31 & 2**33 - 1


def game_key(seed: int, game: int) -> Key:
    key = splitmix(splitmix(seed) + (game + 1) * -0x61C8864680B583EB)
    return key & WORD, key >> 32 & WORD


def roll(key: Key, purpose: int) -> int:
    """32 random bits: Wellons's triple32 mixer, with half of the key added before its first round and half after."""
    x = key[0] + purpose & WORD
    x = (x ^ x >> 17) * 0xED5AD4BB + key[1] & WORD
    x = (x ^ x >> 11) * 0xAC4C1B51 & WORD
    x = (x ^ x >> 15) * 0x31848BAB & WORD
    return x ^ x >> 14


def moment(round: int, player: int, action: int) -> int:
    """Names a player's `action`-th action of a round, counted from 0."""
    return round << 21 | player << 18 | action


# One roll for an ACTION decides three things.
def quantile(bits: int) -> int:
    return bits >> 22


def move_number(bits: int, moves: int) -> int:
    return (bits >> 7 & 0x7FFF) * moves >> 15


def precedence(bits: int, rank: int) -> int:
    """Of actions that end together the lowest goes first. No two players have the same rank."""
    return (bits & LAST_TIE_BREAK) << 3 | rank


def place_in_stack(bits: int, stack: int) -> int:
    """Which card comes next, with the stack sorted by kind."""
    return (bits >> 8) * stack >> 24


def slips(bits: int, threshold: int) -> bool:
    return bits >> 1 < threshold


def slip_threshold(probability: float) -> int:
    return round(probability * 2**31)


def chance(bits: int) -> float:
    return bits / 2**32


def shuffled(bits: int, players: int) -> int:
    """The numbers below `players` in random order, a digit each."""
    order = 0
    for number in range(1, players):
        bits = (bits & WORD) * (number + 1)
        place = DIGIT_BITS * (bits >> 32)
        order = (order >> place << DIGIT_BITS | number) << place | order & (1 << place) - 1
    return order


def milliseconds(seconds: float) -> int:
    return int(seconds * 1000 + 0.5)


@lru_cache(maxsize=256)
def durations(tempo: Tempo, speed: float) -> NDArray[np.int64]:
    """Milliseconds by `Action` and quantile."""
    means = np.array([tempo.draw, tempo.lay, tempo.call, tempo.wait]) * 1000 / speed
    return np.maximum(np.floor(np.outer(means, _lognormal(tempo.cv)) + 0.5), 1).astype(np.int64)


@lru_cache(maxsize=256)
def _lognormal(cv: float) -> NDArray[np.float64]:
    """Quantiles with a mean of exactly 1. Not by numpy, whose `exp` and `sum` differ from one CPU to the next."""
    sigma, normal = sqrt(log1p(cv * cv)), NormalDist()
    shape = [exp(sigma * normal.inv_cdf((q + 0.5) / QUANTILES)) for q in range(QUANTILES)]
    mean = fsum(shape) / QUANTILES
    return np.array([quantile / mean for quantile in shape])
