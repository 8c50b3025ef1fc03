"""What a comparison shows for sure. Each function takes the rows of one table size."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.stats.intervals import Estimate, Verdict


def tied_for_best(ranking: pd.DataFrame) -> list[str]:
    """The first, and all who are not surely behind it."""
    return list(ranking["strategy"][~Estimate.of(ranking, "difference").surely_below()])


def sure_cells(matrix: pd.DataFrame) -> NDArray[np.bool_]:
    return Estimate.of(matrix, "gain").surely_differs()


def every_reply_loses(replies: pd.DataFrame) -> bool:
    return bool(replies["gain_ceiling"].max() <= 0)


def switching(regret: pd.DataFrame) -> Verdict:
    """Whether the best switch from the stable mix gains. Staying gains 0, so a ceiling of 0 means that all lose."""
    gain = Estimate.of(regret.iloc[0], "regret")
    return Verdict.BELOW if gain.high == 0 else gain.verdict()


def edge_in_speed(row: Any) -> Verdict:
    """Whether a strategy is worth more than the yardstick at its own speed."""
    return Estimate.of(row, "speed").verdict(1)


def off_the_scale(speeds: pd.DataFrame) -> "pd.Series[bool]":
    return speeds["speed"].isna() | (speeds["speed_low"] == 0) | (speeds["speed_high"] == math.inf)


def favoured(ranking: pd.DataFrame, replies: pd.DataFrame, mix: pd.DataFrame) -> set[str]:
    """The strategies that the answer speaks well of."""
    return {*tied_for_best(ranking), *replies["strategy"][~replies["beaten"]], *mix["strategy"][mix["share"] > 0]}
