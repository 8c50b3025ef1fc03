"""The operators of expressions that could fail in Python. These have an answer for all numbers."""

import math

from gorilla_sim.model.terms import MAX_BONUS


def divide(a: float, b: float) -> float:
    return a / b if b != 0 else 0.0


def floor_divide(a: float, b: float) -> float:
    return a // b if b != 0 else 0.0


def remainder(a: float, b: float) -> float:
    return a % b if b != 0 else 0.0


def power(base: float, exponent: float) -> float:
    if not (math.isfinite(base) and math.isfinite(exponent)):
        return math.nan
    if base == 0:
        return 1.0 if exponent == 0 else 0.0
    if base < 0 and exponent % 1 != 0:
        return 0.0
    if exponent * math.log(abs(base)) > 709:  # e ** 709 is about the largest float
        return -math.inf if base < 0 and exponent % 2 != 0 else math.inf
    return math.pow(base, exponent)


def points(bonus: float) -> int:
    """What a bank gets for a bonus of this value."""
    return 0 if math.isnan(bonus) else math.floor(min(max(bonus, -MAX_BONUS), MAX_BONUS) + 0.5)
