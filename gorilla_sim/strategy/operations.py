"""What means the same to a strategy in Python and in machine code: its arrays, its operations and their limits."""

import io
import math
import operator
from collections.abc import Callable, Iterable
from functools import cached_property, reduce
from hashlib import sha256
from typing import Any

import numpy as np

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import quoted

MAX_NUMBERS = 4_000_000  # in an array
MAX_TURNS = 1_000_000  # of all loops in one answer: compiled code cannot be interrupted, so it must end
MAX_BITS = 100_000  # of a whole number: Python works out one of any size in a step that not even Ctrl-C can stop

_WIDEST = {"b": "?", "i": "<i8", "u": "<i8", "f": "<f8"}


class Array(np.ndarray[Any, Any]):
    """An array as a strategy sees it, compiled or not: its items are Python's own numbers, and True indexes as 1."""

    @cached_property
    def file_name(self) -> str:
        """Its shape and a hash, as in 2x8-0f3a9c51be72.npy. A spec names it so, and a run stores it so."""
        digest = sha256(self.dtype.str.encode() + self.tobytes()).hexdigest()
        return f"{'x'.join(map(str, self.shape))}-{digest[:12]}.npy"

    def file_content(self) -> bytes:
        np.save(file := io.BytesIO(), np.asarray(self), allow_pickle=False)
        return file.getvalue()

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not int:
            parts = index if type(index) is tuple else (index,)
            index = tuple([int(part) if type(part) is bool else part for part in parts])
        found = super().__getitem__(index)
        return found.item() if isinstance(found, np.generic) else found

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What numpy works out from it is numpy's own."""
        return np.asarray(array)[()] if return_scalar else np.asarray(array)

    def __reduce__(self) -> tuple[Any, ...]:
        return copy_array, (np.asarray(self),)


Value = float | int | bool | Array  # of a parameter


def plain(value: Value) -> Any:
    """With an array as numpy's own kind."""
    return np.asarray(value) if isinstance(value, Array) else value


def copy_array(given: object) -> Array:
    """A copy that nothing can change, in 64 bits or as booleans. The InputError follows the name of what was given."""
    if isinstance(given, np.ndarray) and np.ma.is_masked(given):
        raise InputError("has masked items. Fill them in first.")
    try:
        numbers = np.asarray(given)
    except (ValueError, TypeError):
        raise InputError("must be an array, with rows of one length.") from None
    if numbers.ndim == 0:
        raise InputError(f"must be an array or a .npy file, not {quoted(given)}.")
    if numbers.dtype.kind not in _WIDEST:
        raise InputError(f"must hold real numbers or booleans, not {numbers.dtype.name}.")
    if numbers.size > MAX_NUMBERS:
        raise InputError(f"has {numbers.size:,} numbers, and the most is {MAX_NUMBERS:,}.")
    if numbers.dtype.kind == "u" and int(numbers.max(initial=0)) >= 2**63:
        raise InputError("has a whole number that does not fit in 64 bits with a sign. Give floats.")
    wide = np.dtype(_WIDEST[numbers.dtype.kind])
    # Over bytes, so that not even `setflags` can make it writable.
    return np.frombuffer(numbers.astype(wide).tobytes(), wide).reshape(numbers.shape).view(Array)


# What rewritten code calls besides Python's own operators, as it runs in Python. See rewriting.py.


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


def sum_in_order(items: Iterable[Any], /, start: Any = 0) -> Any:
    """Adds from left to right, as compiled code does. Python's own has rounded otherwise since 3.12."""
    return reduce(operator.add, items, start)


# About how many bits the answer has.
_GROWTH: dict[object, Callable[[int, int], int]] = {
    operator.mul: lambda a, b: a.bit_length() + b.bit_length(),
    operator.lshift: lambda a, b: b if a else 0,
    pow: lambda a, b: (a.bit_length() - 1) * max(b, 0),
}


def within_limits(operation: Callable[..., Any], operands: int) -> Callable[..., Any]:
    """The operation, but raising OverLimit in place of an answer that would take for ever."""

    def limited(a: Any, b: Any) -> Any:
        if isinstance(a, int) and isinstance(b, int) and _GROWTH[operation](a, b) > MAX_BITS:
            raise OverLimit(f"a whole number here grows past {MAX_BITS:,} bits")
        return operation(a, b)

    return limited if operation in _GROWTH and operands == 2 else operation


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
    round: _round,
    divmod: _divmod,
}

# The other functions that have machine code.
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
