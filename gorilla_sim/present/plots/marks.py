"""How estimates are drawn."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def reach(frame: pd.DataFrame, name: str) -> NDArray[np.float64]:
    """How far a column's intervals reach below and above it."""
    return np.array([frame[name] - frame[f"{name}_low"], frame[f"{name}_high"] - frame[name]]).clip(0)
