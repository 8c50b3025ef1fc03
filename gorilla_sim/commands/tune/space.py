"""The search space: the parameters that `tune` varies, and the values that each can take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.settings import Bounds
from gorilla_sim.experiment.vary import Varied
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.inputs.checking import pick
from gorilla_sim.inputs.typed import printable
from gorilla_sim.plugins.contract import Strategy

Value = float | int | bool

MOST_PARAMETERS = 6  # every corner of their ranges is tried, and six have 64
MOST_LISTED = 64
FEWEST_STEPS = 200  # that a range of real numbers is cut into
LARGEST = 10**12


@dataclass(frozen=True)
class Dimension:
    """A parameter's values in rising order. The search knows only their places, 0 to `last`."""

    name: str
    low: Value
    high: Value
    steps: Sequence[Value]  # the values as listed, or else whole numbers that count in steps of 10 ** -decimals
    decimals: int | None = None

    @property
    def last(self) -> int:
        return len(self.steps) - 1

    @property
    def listed(self) -> bool:
        return not isinstance(self.steps, range)

    def value(self, place: int) -> Value:
        if self.decimals is None:
            return self.steps[place]
        return min(max(float(f"{self.steps[place]}e{-self.decimals}"), self.low), self.high)

    def nearest(self, value: Value) -> int:
        if self.listed:
            return min(range(len(self.steps)), key=lambda place: abs(self.steps[place] - value))
        inside = min(max(value, self.low), self.high)
        return min(max(round(inside * 10 ** (self.decimals or 0) - self.steps[0]), 0), self.last)


def search_space(strategy: Strategy, varied: Varied) -> list[Dimension]:
    """Checks every name and every range's ends against the strategy."""
    numbers = [name for name, value in strategy.parameters.items() if isinstance(value, int | float)]
    if not numbers:
        has = "only arrays, and no numbers" if strategy.parameters else "no parameters"
        raise InputError(f"{printable(strategy.name)} has {has} to tune. Name one that has some, such as hold_seconds.")
    if not varied:
        example = either(f"--vary {numbers[0]}=0..8", f'vary={{"{numbers[0]}": (0, 8)}}')
        raise InputError(f"There is nothing to tune. Give a parameter and its bounds, such as {example}.")
    if len(varied) > MOST_PARAMETERS:
        raise InputError(
            f"{option('vary')}: at most {MOST_PARAMETERS} parameters can be tuned at once, and there are {len(varied)}."
        )
    space: dict[str, Dimension] = {}
    for typed, values in varied.items():
        try:
            name = pick(typed, strategy.parameters, "parameter")
            if name not in numbers:
                raise InputError(f"it is an array, and only single numbers can be tuned, such as {numbers[0]}.")
            if name in space:
                raise InputError(f"{name} is given twice.")
            space[name] = _dimension(strategy, name, values)
        except InputError as error:
            raise InputError(f"{option('vary')} {printable(typed[:60])}: {error}") from None
    return list(space.values())


def _dimension(strategy: Strategy, name: str, given: Sequence[Value | str]) -> Dimension:
    if len(given) > MOST_LISTED:
        raise InputError(f"a list may have {MOST_LISTED} values. Give a range, LOW..HIGH.")
    values = sorted({strategy(**{name: value}).parameters[name] for value in given})
    low, high = values[0], values[-1]
    if not isinstance(given, Bounds) or low == high or isinstance(low, bool):
        return Dimension(name, low, high, values)
    if max(-low, high) > LARGEST or high - low < 1 / LARGEST:
        raise InputError(f"a range must lie within ±{LARGEST:.0e}, and be at least {1 / LARGEST:.0e} wide.")
    if isinstance(low, int):
        return Dimension(name, low, high, range(low, int(high) + 1))
    decimals = math.ceil(math.log10(FEWEST_STEPS / (high - low)))
    first, last = (round(end * 10**decimals, 6) for end in (low, high))
    return Dimension(name, low, high, range(math.floor(first), math.ceil(last) + 1), decimals)
