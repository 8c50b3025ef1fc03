"""What tuning shows for sure."""

from typing import Any

import pandas as pd

from gorilla_sim.plugins.parameters import spell
from gorilla_sim.stats.intervals import Estimate, Verdict
from gorilla_sim.store.results import Results


def over_the_given(gain: pd.DataFrame) -> Verdict:
    """How the best values do beside those that the strategy came with."""
    return Estimate.of(gain.iloc[0], "gain").verdict()


def better_than_the_best(curve: pd.DataFrame) -> list[Any]:
    """The values that fresh games surely favour over the search's pick."""
    return list(curve["value"][Estimate.of(curve, "difference").surely_above()])


def as_typed(results: Results, parameter: str, value: float) -> str:
    """The tables hold every value as a float."""
    return spell(type(results.info["parameters"][parameter])(value))
