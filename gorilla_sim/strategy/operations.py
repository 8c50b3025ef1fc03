"""What rewritten code calls besides Python's own operators, as it runs in Python. See rewriting.py."""

import math
import operator
from collections.abc import Callable
from typing import Any

MAX_TURNS = 1_000_000  # of all loops in one answer: compiled code cannot be interrupted, so it must end
MAX_BITS = 100_000  # of a whole number: Python works out one of any size in a step that not even Ctrl-C can stop


class OverLimit(BaseException):
    """Its text is the reason. It is no Exception, so that a strategy's own `except` lets it pass."""


def turn(turns: list[int]) -> None:
    turns[0] -= 1
    if turns[0] < 0:
        raise OverLimit(f"this loop did not end within {MAX_TURNS:,} turns")


def require(condition: bool) -> None:
    if not condition:
        raise ValueError


def choose(condition: bool, yes: object, no: object) -> object:
    return yes if condition else no


def part(items: Any, start: int, stop: int) -> Any:
    return items[start:stop]


def answer(truth: bool) -> bool:
    """Compiles only for True or False."""
    return truth


def counted(value: int) -> int:
    """Keeps a read whose value goes unused, since counting takes time even so."""
    return value


def within_limits(operation: Callable[..., Any], operands: int) -> Callable[..., Any]:
    """The operation, but raising OverLimit in place of an answer that would take for ever."""
    growth = _GROWTH.get(operation)

    def limited(a: Any, b: Any) -> Any:
        if growth and isinstance(a, int) and isinstance(b, int) and growth(a, b) > MAX_BITS:
            raise OverLimit(f"a whole number here grows past {MAX_BITS:,} bits")
        return operation(a, b)

    return limited if growth and operands == 2 else operation


# About how many bits the answer has.
_GROWTH: dict[object, Callable[[int, int], int]] = {
    operator.mul: lambda a, b: a.bit_length() + b.bit_length(),
    operator.lshift: lambda a, b: b if a else 0,
    pow: lambda a, b: (a.bit_length() - 1) * max(b, 0),
}


# Formulas: functions that numba lacks, or has with other answers. They are rewritten as a strategy's helpers are.
# Each `|` and `&` also refuses floats, as `math` does.


def range_length(start: int, stop: int, step: int) -> int:
    return -((start - stop) // step)


def _perm(n: int, k: int, /) -> int:
    assert n | k >= 0
    ways = int(k <= n)
    for taken in range(k * ways):
        ways *= n - taken
    return ways


def _factorial(n: int, /) -> int:
    return _perm(n, n)


def _comb(n: int, k: int, /) -> int:
    assert n | k >= 0
    ways = int(k <= n)
    for taken in range(min(k, n - k)):  # in two parts, so that no step overflows unless the answer does
        ways = ways // (taken + 1) * (n - taken) + ways % (taken + 1) * (n - taken) // (taken + 1)
    return ways


def _isclose(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    assert rel_tol >= 0 and abs_tol >= 0
    gap = abs(float(a) - b)
    return gap == 0 or a == b or (gap < math.inf and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


def _ldexp(x: float, exponent: int, /) -> float:
    assert abs(exponent | 0) <= 1000
    scaled: float = x * 2.0**exponent
    assert math.isfinite(scaled)
    return scaled


def _round(number: float, ndigits: int) -> float:
    """Leaves to Python any number that is so near a tie that the product's own rounding could matter."""
    assert 0 <= ndigits | 0 <= 15
    scale: float = 10.0**ndigits
    scaled = number * scale
    assert abs(scaled) < 1e9 and abs(scaled % 1 - 0.5) > 1e-6
    return math.copysign(round(scaled) / scale, number)


def _divmod(a: float, b: float, /) -> tuple[float, float]:
    return a // b, a % b


FORMULAS: dict[object, Callable[..., object]] = {
    math.perm: _perm,
    math.factorial: _factorial,
    math.comb: _comb,
    math.isclose: _isclose,
    math.ldexp: _ldexp,
    round: _round,
    divmod: _divmod,
}

_REAL = (
    "acos acosh asin asinh atan atanh cos cosh degrees erf erfc exp exp2 expm1 fabs gamma lgamma log log10 log1p log2 "
    "radians sin sinh sqrt tan tanh"
)
OF_ONE_REAL = tuple(getattr(math, name) for name in _REAL.split())
OF_TWO_REALS = (math.atan2, math.copysign, math.hypot, math.nextafter, math.pow)
TO_WHOLE = (int, round, math.floor, math.ceil, math.trunc)
TESTS = (math.isfinite, math.isinf, math.isnan)
CALLABLE = frozenset(
    (*FORMULAS, *OF_ONE_REAL, *OF_TWO_REALS, *TO_WHOLE, *TESTS, abs, bool, float, len, max, min, pow, math.gcd)
)
