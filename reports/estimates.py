"""A figure with its 95% interval: the little arithmetic that the studies need, and how it reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, hypot, inf, isfinite, log10

import pandas as pd


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @property
    def reach(self) -> float:
        return max(self.value - self.low, self.high - self.value)

    @property
    def sign(self) -> int:
        """1 if it is clearly above zero, -1 if clearly below, and 0 if the games cannot tell."""
        return (self.low > 0) - (self.high < 0)

    def verdict(self, above: str, below: str, unsure: str) -> str:
        return {1: above, -1: below, 0: unsure}[self.sign]

    def __sub__(self, other: "Estimate | float") -> "Estimate":
        """Takes two estimates as independent. If they share their deals, the interval is wider than it need be."""
        if not isinstance(other, Estimate):
            return Estimate(self.value - other, self.low - other, self.high - other)
        value, reach = self.value - other.value, hypot(self.reach, other.reach)
        return Estimate(value, value - reach, value + reach)

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, *sorted((self.low * factor, self.high * factor)))

    def __truediv__(self, other: "Estimate") -> "Estimate":
        """From the worst ends of both intervals, and unbounded if the divisor may be zero."""
        ends = [a / b for a in (self.low, self.high) for b in (other.low, other.high)] if other.sign else [-inf, inf]
        return Estimate(self.value / other.value if other.value else inf, min(ends), max(ends))

    @property
    def percent(self) -> str:
        return (self * 100)._text("", "%")

    @property
    def points(self) -> str:
        """A difference of rates, in percentage points."""
        return (self * 100).signed

    @property
    def signed(self) -> str:
        return self._text("+", "")

    @property
    def plain(self) -> str:
        return self._text("", "")

    def _text(self, sign: str, unit: str) -> str:
        """With the digits that the interval supports, and its ends rounded outwards."""
        if not all(map(isfinite, (self.value, self.low, self.high))):
            return "an unknown amount"
        if not self.reach:
            return f"{self.value:zg}{unit}"
        places = min(max(ceil(log10(2 / self.reach)), 0), 2 if abs(self.value) >= 1 or sign or unit else 3)
        steps = 10**places
        numbers = self.value, floor(round(self.low * steps, 6)) / steps, ceil(round(self.high * steps, 6)) / steps
        value, low, high = (f"{number:{sign}z.{places}f}" for number in numbers)
        return f"{value}{unit} ({low} to {high})"


def rows(table: pd.DataFrame, **where: object) -> pd.DataFrame:
    for column, value in where.items():
        table = table[table[column] == value]
    return table


def estimates(table: pd.DataFrame, column: str, **where: object) -> list[Estimate]:
    found = rows(table, **where)[[column, f"{column}_low", f"{column}_high"]]
    return [Estimate(*row) for row in found.to_numpy(float).tolist()]


def estimate(table: pd.DataFrame, column: str, **where: object) -> Estimate:
    """That of the one row that matches."""
    (only,) = estimates(table, column, **where)
    return only


def listed(items: Iterable[object]) -> str:
    """`2`, `2 and 3`, `2, 3 and 4`."""
    *rest, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last
