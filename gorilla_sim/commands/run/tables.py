"""Every table of a run, from its checkpoints."""

from functools import partial
from typing import Any

import pandas as pd

from gorilla_sim.analysis.breakdowns import lengths_table, margins_table, neighbours_table, overall_table, points_table
from gorilla_sim.analysis.raw_tables import words
from gorilla_sim.analysis.summary import differences_table, summary_table
from gorilla_sim.analysis.whole_game import game_figures
from gorilla_sim.commands.run.curves import best_holds_table, fates_table, holding_table, promising_rows, risk_table
from gorilla_sim.commands.run.doubt import doubt_table, doubt_tally
from gorilla_sim.commands.run.terms import FEW_HOLDS, FRESH_HOLDING, GAMES, HOLDING
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.terms import Ending
from gorilla_sim.store.checkpoints import Checkpoints
from gorilla_sim.store.info import plain
from gorilla_sim.store.results import Later


def run_tables(experiment: StoredExperiment, checkpoints: Checkpoints) -> dict[str, Later[pd.DataFrame]]:
    """By name, for the games that have been played."""
    if not (games := checkpoints.played(GAMES)):
        return {}
    totals, (key, risk_games) = checkpoints.latest(GAMES), _curves_job(experiment, checkpoints)
    forced = checkpoints.nearest(key, risk_games)[1]
    tables: dict[str, Later[pd.DataFrame]] = {
        "summary": partial(summary_table, experiment, totals),
        "risk": partial(risk_table, experiment, forced),
        "fates": partial(fates_table, experiment, totals),
        "differences": partial(differences_table, experiment, totals),
        "points": partial(points_table, experiment, totals),
        "neighbours": partial(neighbours_table, experiment, totals),
        "margins": partial(margins_table, totals),
        "lengths": partial(lengths_table, totals),
        "overall": partial(overall_table, experiment, totals),
    }
    if key == HOLDING:
        tables["holding"] = partial(holding_table, experiment, forced)
    if key == HOLDING and forced:
        played, fresh = checkpoints.nearest(FRESH_HOLDING, risk_games)
        if played == risk_games or not len(promising_rows(experiment, forced)):
            tables["best_holds"] = partial(best_holds_table, experiment, forced, fresh)
    if in_doubt := doubt_tally(checkpoints, games):
        tables["doubt"] = partial(doubt_table, experiment, in_doubt)
    return tables


def run_facts(experiment: StoredExperiment, checkpoints: Checkpoints) -> dict[str, Any]:
    """For `run.json`."""
    if not (games := checkpoints.played(GAMES)):
        return {"games": 0}
    totals = checkpoints.latest(GAMES)
    figures = game_figures(experiment, totals)
    return {
        "games": games,
        "risk_games": _curves_job(experiment, checkpoints)[1],
        "mean_rounds": float(figures["mean_rounds"].value),
        "mean_seconds": float(figures["mean_seconds"].value),
        "endings": dict(zip(words(Ending), (totals["endings"] / games).tolist(), strict=True)),
        **{name: plain(list(figures[name])) for name in ("win_gap", "close_games")},
    }


def _curves_job(experiment: StoredExperiment, checkpoints: Checkpoints) -> tuple[str, int]:
    """Its key and its games. Version 1.0's few holds serve until the whole curves have caught up with them."""
    wanted = min(experiment.risk.games, checkpoints.played(GAMES))
    return max(((key, checkpoints.nearest(key, wanted)[0]) for key in (HOLDING, FEW_HOLDS)), key=lambda job: job[1])
