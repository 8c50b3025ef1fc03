"""Who wins: each player's figures, the differences between players, and how sure they are."""

from math import comb

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.bounds import score_jump, score_limits
from gorilla_sim.engine.records import POINTS, Tally
from gorilla_sim.experiment.stored import StoredExperiment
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


def summary_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """A row a player."""
    total, squares = totals["points"][:, POINTS.index("score")].T
    jump = score_jump(experiment.rules)
    scores = mean(total, squares, totals["games"], jump=jump, swing=jump, limits=score_limits(experiment))
    return pd.DataFrame(
        {
            "player": experiment.names,
            "strategy": [player.label for player in experiment.players],
            "tempo": [player.tempo for player in experiment.players],
            "games": int(totals["games"]),
            **win_rates(totals).columns("win_rate"),
            **scores.columns("mean_score"),
            **fate_share(totals, Fate.SCOOPED).columns("scooped_share"),
        }
    )


def differences_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """Each player's win rate less each rival's.

    The intervals hold all together, so any pair may be picked after looking, such as the first and the second.
    """
    names = np.array(experiment.names, object)
    player, rival = ordered_pairs(len(names))
    difference = _differences(totals, comb(len(names), 2))
    return pd.DataFrame({"player": names[player], "rival": names[rival], **difference.columns("difference")})


def win_gap(totals: Tally) -> Estimate:
    """The best win rate less the worst."""
    # The pair that looks furthest apart was picked by luck too, so the lower end allows for all pairs. The upper end
    # need not: it is at least that of the pair which really is furthest apart.
    each, all_pairs = _differences(totals, 1), _differences(totals, comb(len(totals["wins"]), 2))
    return Estimate(each.value.max(), np.maximum(all_pairs.low.max(), 0), each.high.max())


def ordered_pairs(players: int) -> tuple[NDArray[np.intp], ...]:
    """Each player, and beside that each of their rivals."""
    return np.nonzero(~np.eye(players, dtype=bool))


def _differences(totals: Tally, comparisons: int) -> Estimate:
    wins = totals["wins"].sum(axis=1)
    player, rival = ordered_pairs(len(wins))
    total, squares = wins @ _SHARES, wins @ _SHARES**2
    # The totals don't tell who tied with whom, unless everyone did. Leaving other ties out can only widen an interval.
    products = wins[0, len(wins)] * _SHARES[len(wins)] ** 2
    apart = squares[player] + squares[rival] - 2 * products
    return win_difference(total[player] - total[rival], apart, totals["games"], comparisons=comparisons)
