"""What compiled strategies call in place of the functions that numba lacks, or would run without limits."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gorilla_sim.strategy.limits import MAX_MADE_ITEMS

# The `|` in the first three refuses floats, as `math` does.


def _perm(n: int, k: int) -> int:
    if n | k < 0:
        raise ValueError
    ways = 1 if k <= n else 0
    for taken in range(k * ways):
        ways *= n - taken
    return ways


def _comb(n: int, k: int) -> int:
    if n | k < 0:
        raise ValueError
    ways = 1 if k <= n else 0
    for taken in range(min(k, n - k)):  # in two parts, so that no step overflows unless the answer does
        ways = ways // (taken + 1) * (n - taken) + ways % (taken + 1) * (n - taken) // (taken + 1)
    return ways


def _factorial(n: int) -> int:
    if n | 0 < 0:
        raise ValueError
    ways = 1
    for factor in range(n):
        ways *= factor + 1
    return ways


def _isclose(a: float, b: float, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    gap = abs(a - b)
    return a == b or (gap < math.inf and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def _prod(items: Any, start: Any = 1) -> Any:
    product = start
    for item in items:
        product *= item
    return product


def _sum(items: Any, start: Any = 0) -> Any:
    total = start
    for item in items:
        total += item
    return total


def _any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def _all(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _min(items: Any) -> Any:
    rest = iter(items)
    least = next(rest)
    for item in rest:
        least = item if item < least else least
    return least


def _max(items: Any) -> Any:
    rest = iter(items)
    most = next(rest)
    for item in rest:
        most = item if item > most else most
    return most


def _list(items: Any) -> list[Any]:
    return [item for item in items]  # noqa: C416


def _reversed(items: Any) -> list[Any]:
    return [item for item in items][::-1]  # noqa: C416


def _sorted(items: Any, reverse: bool = False) -> list[Any]:
    ordered = [item for item in items]  # noqa: C416
    ordered.sort(reverse=reverse)
    return ordered


def _full(shape: Any, fill_value: Any) -> Any:
    if np.empty(shape, np.bool_).size > MAX_MADE_ITEMS:  # which touches no memory
        raise ValueError
    return np.full(shape, fill_value)


def _zeros(shape: Any) -> Any:
    if np.empty(shape, np.bool_).size > MAX_MADE_ITEMS:
        raise ValueError
    return np.zeros(shape)


def _ones(shape: Any) -> Any:
    if np.empty(shape, np.bool_).size > MAX_MADE_ITEMS:
        raise ValueError
    return np.ones(shape)


def _array(items: Any) -> Any:
    made = np.array(items)
    if made.size > MAX_MADE_ITEMS:
        raise ValueError
    return made


STAND_INS: dict[object, Callable[..., object]] = {
    math.perm: _perm,
    math.comb: _comb,
    math.factorial: _factorial,
    math.isclose: _isclose,
    math.prod: _prod,
    sum: _sum,
    any: _any,
    all: _all,
    list: _list,
    reversed: _reversed,
    sorted: _sorted,
    np.full: _full,
    np.zeros: _zeros,
    np.ones: _ones,
    np.array: _array,
}
OF_ONE_ARGUMENT: dict[object, Callable[..., object]] = {min: _min, max: _max}
