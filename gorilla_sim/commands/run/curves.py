"""The risk of holding: the observed curves, the forced ones, and the best holds on them."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.bounds import score_jump, score_range
from gorilla_sim.analysis.raw_tables import words
from gorilla_sim.commands.run.holding import ALL, holds_tried, seconds_tried
from gorilla_sim.engine.records import HOLD_STEP, HOLD_STEPS, Tally
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.terms import WHOLE_WIN, Fate
from gorilla_sim.stats.intervals import Estimate, mean_by_game, share_by_game, whole_squares

KEYS = ["player", "situation", "unit", "hold"]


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


def holding_table(experiment: StoredExperiment, forced: Tally) -> pd.DataFrame:
    """The whole curves, from the tally of `ForceHolds`. With an empty tally the table has its columns and no rows."""
    players, situations = _players(experiment, forced), [ALL, *experiment.risk.situations]
    units, holds = zip(*holds_tried(experiment.risk), strict=True)
    player, situation, tried = np.indices((len(players), len(situations), len(holds))).reshape(3, -1)
    keys = zip(KEYS, (players, situations, units, holds), (player, situation, tried, tried), strict=True)
    columns = {key: np.array(values, float if key == "hold" else object)[at] for key, values, at in keys}
    return pd.DataFrame(columns | _figures(experiment, forced, np.array(holds)))


def risk_table(experiment: StoredExperiment, forced: Tally) -> pd.DataFrame:
    """The curves of all holds, at the few times that were asked for. Version 1.0 tallied no others."""
    players, seconds = _players(experiment, forced), np.array(experiment.risk.hold_seconds)
    if forced and forced["holds"].ndim > 2:
        asked = np.searchsorted(seconds_tried(experiment.risk), seconds)
        forced = {"holds": forced["holds"][:, 0], "outcomes": forced["outcomes"][:, 0, asked]}
    keys = {"player": np.array(players, object).repeat(len(seconds)), "hold_seconds": np.tile(seconds, len(players))}
    return pd.DataFrame(keys | _figures(experiment, forced, seconds))


def promising_rows(experiment: StoredExperiment, forced: Tally) -> NDArray[np.intp]:
    """The rows of `holding` that gained most among those that look like a gain: at most one a player and situation."""
    if not forced["outcomes"][..., 1, 0].max() > 0:  # spares most runs the intervals
        return np.zeros(0, np.intp)
    holding = holding_table(experiment, forced)
    gaining = holding[Estimate.of(holding, "win_gain").surely_above()]
    return gaining.groupby(["player", "situation"], sort=False)["win_gain"].idxmax().to_numpy(np.intp)


def best_holds_table(experiment: StoredExperiment, forced: Tally, fresh: Tally) -> pd.DataFrame:
    """The promising holds as fresh games measure them. The best of so many on its own games is partly luck."""
    return holding_table(experiment, fresh).iloc[promising_rows(experiment, forced)].reset_index(drop=True)


def _players(experiment: StoredExperiment, forced: Tally) -> tuple[str, ...]:
    return experiment.risk.players if forced else ()


def _figures(experiment: StoredExperiment, forced: Tally, holds: NDArray[np.float64]) -> dict[str, NDArray[np.generic]]:
    """The columns `holds`, `risk`, `win_gain` and `score_gain`, with the holds running fastest."""
    places = [experiment.names.index(name) for name in _players(experiment, forced)]
    counts = forced["holds"][places] if forced else np.zeros((0, 2), np.int64)
    outcomes = forced["outcomes"][places] if forced else np.zeros((0, len(holds), 3, 4), np.int64)
    n, nn = np.moveaxis(counts, -1, 0)[..., None]
    scoops, wins, scores = (
        (x, whole_squares(low, high), xn, n, nn) for x, low, high, xn in np.moveaxis(outcomes, (-2, -1), (0, 1))
    )
    most = score_range(experiment.rules)
    win_gain = mean_by_game(*wins, unit=WHOLE_WIN, jump=1, limits=(-1, 1))
    score_gain = mean_by_game(*scores, jump=score_jump(experiment.rules), limits=(-most, most))

    def exact_at_once(gain: Estimate) -> Estimate:
        return Estimate(*(np.where(holds == 0, gain.value, part) for part in gain))

    return {
        "holds": n.repeat(len(holds)),
        **share_by_game(*scoops).columns("risk"),
        **exact_at_once(win_gain).columns("win_gain"),
        **exact_at_once(score_gain).columns("score_gain"),
    }
