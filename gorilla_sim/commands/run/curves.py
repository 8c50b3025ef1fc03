"""The risk of holding, against seconds held: the observed curves and the forced ones."""

from itertools import product

import numpy as np
import pandas as pd

from gorilla_sim.analysis.bounds import best_card, score_range
from gorilla_sim.analysis.raw_tables import words
from gorilla_sim.commands.run.risk import forced_seconds
from gorilla_sim.engine.records import HOLD_STEP, HOLD_STEPS, Tally
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.terms import WHOLE_WIN, Fate
from gorilla_sim.stats.intervals import Estimate, mean_by_game, share_by_game, whole_squares


def fates_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """The share of each player's holds that had met each fate by each time, up to the end of the longest hold."""
    steps = 1 + np.flatnonzero(totals["fates"][..., 0].any(axis=(0, 1))).max(initial=0)
    seconds = np.arange(steps) * HOLD_STEP / 1000
    if steps == HOLD_STEPS:  # the last step has no end of its own, but no hold outlasts its round
        seconds[-1] = experiment.rules.round_limit
    x, xx, xn = totals["fates"][:, :, :steps].cumsum(axis=2).transpose(3, 0, 2, 1)
    shares = share_by_game(x, xx, xn, *totals["holds"].T[..., None, None])
    rows = list(product(experiment.names, seconds, words(Fate)))
    return pd.DataFrame(rows, columns=["player", "hold_seconds", "fate"]).assign(**shares.columns("share"))


def risk_table(experiment: StoredExperiment, forced: Tally | None) -> pd.DataFrame:
    """The forced curves, from the tally of `ForceHolds`. With no tally the table has its columns and no rows."""
    most, asked = score_range(experiment.rules), experiment.risk
    seconds = np.array(forced_seconds(asked.hold_seconds))
    places = [at for at, name in enumerate(experiment.names) if forced and name in asked.players]
    holds = forced["holds"][places] if forced else np.zeros((0, 2), np.int64)
    outcomes = forced["outcomes"][places] if forced else np.zeros((0, len(seconds), 3, 4), np.int64)
    n, nn = holds.T[..., None]
    scoops, wins, scores = (
        (x, whole_squares(low, high), xn, n, nn) for x, low, high, xn in outcomes.transpose(2, 3, 0, 1)
    )
    win_gain = mean_by_game(*wins, unit=WHOLE_WIN, jump=1, limits=(-1, 1))
    score_gain = mean_by_game(*scores, jump=best_card(experiment.rules), limits=(-most, most))

    def exact_at_once(gain: Estimate) -> Estimate:
        return Estimate(*(np.where(seconds == 0, gain.value, part) for part in gain))

    return pd.DataFrame(
        {
            "player": np.array(experiment.names, object)[places].repeat(len(seconds)),
            "hold_seconds": np.tile(seconds, len(places)),
            "holds": n.repeat(len(seconds)),
            **share_by_game(*scoops).columns("risk"),
            **exact_at_once(win_gain).columns("win_gain"),
            **exact_at_once(score_gain).columns("score_gain"),
        }
    )
