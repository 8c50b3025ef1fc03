"""What a run's intervals allow to be claimed."""

import pandas as pd

from gorilla_sim.stats.bonferroni import widening


def figure_in(frame: pd.DataFrame, key: str, column: str) -> tuple[float, float, float]:
    """A column's value and interval, in the row whose first column is `key`."""
    value, low, high = frame.loc[frame.iloc[:, 0] == key, [column, f"{column}_low", f"{column}_high"]].iloc[0]
    return value, low, high


def contenders(summary: pd.DataFrame, differences: pd.DataFrame) -> list[str]:
    """The player who won most, then those who are not clearly behind them. A list of one names a winner."""
    ranked = summary.sort_values("win_rate", ascending=False, kind="stable")["player"].tolist()
    clear = differences[(differences["player"] == ranked[0]) & (differences["difference_low"] > 0)]
    return [player for player in ranked if player not in set(clear["rival"])]


def holding_verdicts(risk: pd.DataFrame) -> pd.DataFrame:
    """The forced holds of over 0 s, with a `verdict`: 1 for a clear gain, -1 for a clear loss, 0 for too close to tell.

    Among dozens of 95% intervals one is bound to miss, so each is first widened to make all hold together (Bonferroni).
    """
    held = risk[(risk["hold_seconds"] > 0) & risk["win_gain"].notna()]
    gain, factor = held["win_gain"], widening(max(len(held), 1))
    low, high = (gain + factor * (held[f"win_gain_{end}"] - gain) for end in ("low", "high"))
    return held.assign(verdict=(low > 0).astype(int) - (high < 0).astype(int))
