"""Who wins: each player's figures, the differences between players, and how sure they are."""

from collections.abc import Mapping
from math import comb
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.setting import Setting
from gorilla_sim.engine.records import POINTS, Tally
from gorilla_sim.model.terms import MAX_PLAYERS, WHOLE_WIN, Fate
from gorilla_sim.stats.intervals import Estimate, mean, share_by_game, win_difference, win_rate

# What a game is worth in 840ths, by how many shared the win.
_SHARES = np.array([0, *(WHOLE_WIN // winners for winners in range(1, MAX_PLAYERS + 1))], np.int64)


def rate_of(wins: NDArray[np.int64]) -> Estimate:
    """Win rates, from games counted along the last axis by how many shared the win."""
    return win_rate(wins @ _SHARES, wins @ _SHARES**2, wins.sum(axis=-1))


def win_rates(totals: Tally) -> Estimate:
    """Each player's win rate."""
    return rate_of(totals["wins"].sum(axis=1))


def fate_share(totals: Tally, fate: Fate) -> Estimate:
    """The share of each player's holds that met the fate."""
    return share_by_game(*totals["fates"][:, fate].sum(axis=1).T, *totals["holds"].T)


def widest_half_width(totals: Tally) -> float:
    """The farthest that any win rate's interval reaches from it. With no games it is 1."""
    value, low, high = win_rates(totals)
    return float(np.maximum(high - value, value - low).max()) if totals["games"] else 1.0


def summary_table(experiment: Mapping[str, Any], totals: Tally) -> pd.DataFrame:
    """A row a player."""
    setting = Setting(experiment)
    head_starts = np.array(setting.each_player("head_start"))
    total, squares = totals["points"][:, POINTS.index("score")].T
    limits = head_starts, head_starts + setting.all_points
    scores = mean(total, squares, totals["games"], jump=setting.best_card, limits=limits)
    return pd.DataFrame(
        {
            "player": setting.names,
            "strategy": setting.each_player("label"),
            "tempo": setting.each_player("tempo"),
            "games": int(totals["games"]),
            **win_rates(totals).columns("win_rate"),
            **scores.columns("mean_score"),
            **fate_share(totals, Fate.SCOOPED).columns("scooped_share"),
        }
    )


def differences_table(experiment: Mapping[str, Any], totals: Tally) -> pd.DataFrame:
    """Each player's win rate less each rival's.

    The intervals hold all together, so any pair may be picked after looking, such as the first and the second.
    """
    names = np.array(Setting(experiment).names, object)
    player, rival = np.nonzero(~np.eye(len(names), dtype=bool))
    wins = totals["wins"].sum(axis=1)
    total, squares = wins @ _SHARES, wins @ _SHARES**2
    # The totals don't tell who tied with whom, unless everyone did. Leaving other ties out can only widen an interval.
    products = wins[0, len(names)] * _SHARES[len(names)] ** 2
    difference = win_difference(
        total[player] - total[rival],
        squares[player] + squares[rival] - 2 * products,
        totals["games"],
        comparisons=comb(len(names), 2),
    )
    return pd.DataFrame({"player": names[player], "rival": names[rival], **difference.columns("difference")})
