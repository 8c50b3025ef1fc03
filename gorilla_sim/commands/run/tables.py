"""Every table of a run, from its tallies."""

from typing import Any

import pandas as pd

from gorilla_sim.analysis.breakdowns import lengths_table, margins_table, neighbours_table, overall_table, points_table
from gorilla_sim.analysis.raw_tables import words
from gorilla_sim.analysis.summary import differences_table, summary_table
from gorilla_sim.commands.run.curves import fates_table, risk_table
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.terms import Ending


def run_tables(
    experiment: StoredExperiment, totals: Tally, forced: Tally | None
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables by name, and the facts for `run.json`."""
    tables = {
        "summary": summary_table(experiment, totals),
        "risk": risk_table(experiment, forced),
        "fates": fates_table(experiment, totals),
        "differences": differences_table(experiment, totals),
        "points": points_table(experiment, totals),
        "neighbours": neighbours_table(experiment, totals),
        "margins": margins_table(totals),
        "lengths": lengths_table(totals),
        "overall": overall_table(experiment, totals),
    }
    known = tables["overall"].set_index("measure")["value"].dropna().to_dict()  # JSON has no NaN
    facts = {
        "games": int(totals["games"]),
        "risk_games": int(forced["games"]) if forced else 0,
        "mean_rounds": known.get("rounds"),
        "mean_seconds": known.get("seconds"),
        "endings": {ending: known.get(f"ending_{ending}") for ending in words(Ending)},
    }
    return tables, facts
