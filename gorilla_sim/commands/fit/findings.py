"""What a fit's figures show."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gorilla_sim.stats.intervals import Estimate


class Standing(NamedTuple):
    """Those who are surely off the table's average speed, the farthest first."""

    quicker: pd.DataFrame
    slower: pd.DataFrame


def standing(speeds: pd.DataFrame) -> Standing:
    # Two players have one ratio between them, so only a larger table is several comparisons.
    comparisons = len(speeds) if len(speeds) > 2 else 1
    logs = Estimate(*np.log(Estimate.of(speeds, "speed"))).bonferroni(comparisons)
    return Standing(
        speeds[logs.surely_above()].sort_values("speed", ascending=False),
        speeds[logs.surely_below()].sort_values("speed"),
    )
