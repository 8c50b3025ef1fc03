"""The parameters that `tune` may turn, and the values that each can take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.settings import Bounds
from gorilla_sim.experiment.vary import Varied
from gorilla_sim.inputs.checking import pick
from gorilla_sim.inputs.typed import printable
from gorilla_sim.plugins.contract import Strategy, Value

MAX_DIALS = 6  # every corner of their ranges is tried, and six have 64
MAX_LISTED = 64
FEWEST_STEPS = 200  # that a range of real numbers is cut into
LARGEST = 10**12


@dataclass(frozen=True)
class Dial:
    """A parameter's values in rising order. The search knows only their places, 0 to `last`."""

    name: str
    low: Value
    high: Value
    ticks: Sequence[Value]  # the values as listed, or else whole numbers that count in steps of 10 ** -decimals
    decimals: int | None = None

    @property
    def last(self) -> int:
        return len(self.ticks) - 1

    @property
    def listed(self) -> bool:
        return not isinstance(self.ticks, range)

    def value(self, place: int) -> Value:
        if self.decimals is None:
            return self.ticks[place]
        return min(max(float(f"{self.ticks[place]}e{-self.decimals}"), self.low), self.high)

    def nearest(self, value: Value) -> int:
        if self.listed:
            return min(range(len(self.ticks)), key=lambda place: abs(self.ticks[place] - value))
        inside = min(max(value, self.low), self.high)
        return min(max(round(inside * 10 ** (self.decimals or 0) - self.ticks[0]), 0), self.last)


def dials_of(strategy: Strategy, varied: Varied) -> list[Dial]:
    """Checks every name and every range's ends against the strategy."""
    if not strategy.parameters:
        raise InputError(
            f"{printable(strategy.name)} has no parameters to tune. Name one that has some, such as hold_seconds."
        )
    if not varied:
        first = next(iter(strategy.parameters))
        raise InputError(f"There is nothing to tune. Give --vary NAME=LOW..HIGH, such as --vary {first}=0..8.")
    if len(varied) > MAX_DIALS:
        raise InputError(f"--vary: at most {MAX_DIALS} parameters can be tuned at once, and there are {len(varied)}.")
    dials = []
    for name, values in varied.items():
        try:
            dials.append(_dial(strategy, pick(name, strategy.parameters, "parameter"), values))
        except InputError as error:
            raise InputError(f"--vary {printable(name[:60])}: {error}") from None
    return dials


def _dial(strategy: Strategy, name: str, given: Sequence[Value | str]) -> Dial:
    if len(given) > MAX_LISTED:
        raise InputError(f"a list may have {MAX_LISTED} values. Give a range, LOW..HIGH.")
    values = sorted({strategy(**{name: value}).parameters[name] for value in given})
    low, high = values[0], values[-1]
    if not isinstance(given, Bounds) or low == high or isinstance(low, bool):
        return Dial(name, low, high, values)
    if max(-low, high) > LARGEST or high - low < 1 / LARGEST:
        raise InputError(f"a range must lie within ±{LARGEST:.0e}, and be at least {1 / LARGEST:.0e} wide.")
    if isinstance(low, int):
        return Dial(name, low, high, range(low, int(high) + 1))
    decimals = math.ceil(math.log10(FEWEST_STEPS / (high - low)))
    first, last = (round(end * 10**decimals, 6) for end in (low, high))
    return Dial(name, low, high, range(math.floor(first), math.ceil(last) + 1), decimals)
