"""What a Python programmer would write in a strategy. Each public function takes a view and gives a number."""

import enum
import math
from collections import namedtuple
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class _Limits(NamedTuple):
    cards: int
    seconds: float = 1.5


class _Mood(enum.IntEnum):
    CALM = 1
    RASH = 2


@dataclass(frozen=True)
class _Settings:
    cards: int = 2


_Pair = namedtuple("_Pair", "a b")
PAIR, LIMITS, SETTINGS = _Pair(1, 2.5), (_Limits(1), _Limits(3, 0.5)), _Settings()
WEIGHTS, TABLE, ROWS = (
    (1, 0.5, -2),
    np.arange(12.0).reshape(3, 4),
    [[row * 40 + n for n in range(40)] for row in range(40)],
)
ODD, MODE = {1, 3, 5}, "fast"


def walrus(view):
    if (n := view.path) > 2 and (twice := n * 2) > 6:
        return twice
    while (n := n + 1) < 5:
        pass
    return n + (n := n * 2) + n


def chained_assignment(view):
    a = b = view.path + 1
    a, b = b + 1, a
    return a * 10 + b


def named_tuples(view):
    pair = PAIR
    cards, _ = LIMITS[view.can_lay]
    return pair.b + PAIR.a + pair[view.can_lay] + LIMITS[view.path > 1].seconds + cards


def named_tuples_made(view):
    """As Python."""
    return _Limits(seconds=view.time, cards=view.hand).cards + _Limits(2).seconds


def _best(view, least=None):
    if least is not None and view.path < least:
        return None
    return view.path


def none(view):
    """As Python."""
    best = None
    for n in range(view.hand):
        if best is None or n > best:
            best = n
    found = _best(view, least=2)
    return (-1 if best is None else WEIGHTS[best % 3]) + (found or 7) + (not found) + _best(view)


def none_compared(view):
    """As Python."""
    found = _best(view, 2)
    return (found == None) + 2 * (found != None) + 4 * (found == 3)  # noqa: E711


def constant_arrays(view):
    row = TABLE[int(view.can_lay)]
    return (
        TABLE[view.hand % TABLE.shape[0], -1]
        + row[1]
        + sum(row)
        + max(row[:2])
        + (view.path in row)
        + ROWS[view.path][3]
    )


def local_arrays(view):
    """As Python."""
    inputs, hidden = np.array([view.path, view.time, 1]), np.zeros((2, 3))
    for n in range(inputs.size):
        hidden[int(view.can_lay), n] += inputs[n] * WEIGHTS[n]
    return sum(hidden[1]) + np.ones(2)[0] + np.full(2, view.hand)[1]


def lists(view):
    """As Python."""
    seen, totals = [], [0.0] * 3
    for n in range(view.path + 1):
        seen.append(n * n)
        totals[n % 3] += 0.5
    both = same = [1, 2, 3]
    same += [view.hand]
    return seen[-1] + totals[view.can_lay] + len(both) + (view.hand in [1, 2]) + sorted(both, reverse=True)[0]


def a_hidden_layer(view):
    inputs, hidden = (view.path, view.time, view.can_lay, 1), [0.0] * 3
    for row, weights in enumerate(TABLE):
        for weight, value in zip(weights, inputs, strict=True):
            hidden[row] += weight * value
    return sum(math.tanh(each / 50) > 0.5 for each in hidden) + _add(b=1, a=view.time, c=2)


def comprehensions(view):
    if view.can_lay:
        scaled = [weight * view.path for weight in WEIGHTS if weight > 0]
    else:
        scaled = [weight + view.time for weight in WEIGHTS]
    row = view.hand
    grid = [[row * column for column in range(3)] for row in range(1, 4)]
    return sum(scaled) + grid[row % 3][2]


def generators(view):
    inputs = (view.path, view.time, view.can_lay)
    total = sum(weight * value for weight, value in zip(WEIGHTS, inputs, strict=True))
    return total + max(abs(n - view.path) for n in range(4)) + math.prod(n + 1 for n in range(view.hand))


def nested_generators(view):
    return sum(max(0.0, sum(weight * view.path for weight in row)) for row in TABLE)


def any_and_all_stop_early(view):
    return (
        any(6 / n > 5 for n in (2, 1, 0)) + 2 * all(view.path > n for n in range(3) if n != 1) + 4 * any((0, view.hand))
    )


def match_values(view):
    match view.path:
        case 0 | 1:
            return 1
        case _Mood.RASH:
            return 2
        case n if n > view.hand:
            return n
        case _:
            return -1


def match_tuples(view):
    """As Python."""
    match view.can_lay, view.hand:
        case True, 0:
            return 1
        case False, hand:
            return 10 + hand
    return 0


def closures(view):
    """As Python."""
    total = 0

    def add(n, times=2):
        nonlocal total
        total += n * times + view.hand

    add(view.path)
    add(1, 3)
    return total + (lambda n: n + view.path)(2)


def _twice(function, n):
    return function(function(n))


def _double(n):
    return 2 * n


def functions_as_values(view):
    """As Python."""
    return _twice(_double, view.path) + _twice(lambda n: n + 1, view.hand)


def loops(view):
    total = 0
    for place, n in enumerate(reversed(range(view.path)), start=1):
        if n == 1:
            continue
        if n == 3:
            break
        total += place * n
    else:
        total += 100
    return total


def _add(a, b, *, c=0):
    return a + b + c


def arguments(view):
    """As Python."""
    pair = (view.path, view.hand)
    return _add(*pair) + _add(b=1, a=view.time, c=2) + max(*pair) + min(pair) + divmod(view.path, 2)[1]


def other_constants(view):
    assert view.path >= 0, f"a path of {view.path} at {view.time}"
    rounded = round(view.time / 7, 1)
    return (view.path in ODD) + SETTINGS.cards + (MODE == "fast") + ((view.path, view.hand) > (1, 1)) + rounded
