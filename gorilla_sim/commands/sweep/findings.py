"""What a sweep's table shows: its points, and the changes that are more than luck."""

from collections.abc import Sequence
from math import comb
from typing import Any, NamedTuple

import pandas as pd

from gorilla_sim.stats.bonferroni import widening


class Change(NamedTuple):
    least: "pd.Series[Any]"  # rows of the table
    most: "pd.Series[Any]"
    size: float


def each_point(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """The first player's row at each point, for the figures that belong to the whole table."""
    return table.drop_duplicates(list(keys))


def clear_change(rows: pd.DataFrame, measure: str, families: int = 1) -> Change | None:
    """The rows where a measure is least and most, unless luck alone could have put two of so many that far apart."""
    rows = rows.dropna(subset=measure)
    if len(rows) < 2:
        return None
    least, most = rows.iloc[rows[measure].argmin()], rows.iloc[rows[measure].argmax()]
    # Adding the two reaches is safe however the points' shared deals tie them together.
    reach = least[f"{measure}_high"] - least[measure] + most[measure] - most[f"{measure}_low"]
    size = float(most[measure] - least[measure])
    return Change(least, most, size) if size > widening(families * comb(len(rows), 2)) * reach else None


def with_edges(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Adds `edge`, the win rate less an even share, which compares across table sizes."""
    even = 1 / table.groupby(list(keys), sort=False)["player"].transform("size")
    return table.assign(**{f"edge{end}": table[f"win_rate{end}"] - even for end in ("", "_low", "_high")}, even=even)


def largest_change(table: pd.DataFrame, measure: str) -> Change | None:
    """The largest clear change for any one player."""
    players = table.groupby("player", sort=False)
    changes = [clear_change(rows, measure, players.ngroups) for _, rows in players]
    return max(filter(None, changes), key=lambda change: change.size, default=None)
