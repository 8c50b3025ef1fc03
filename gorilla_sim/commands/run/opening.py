"""A run's results, worked out from the checkpoints in its folder."""

import json
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from gorilla_sim.commands.base.registry import open_run
from gorilla_sim.commands.run.changes import changes_table, side_by_side_games
from gorilla_sim.commands.run.tables import run_facts, run_tables
from gorilla_sim.commands.run.terms import EXAMPLE_GAMES
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.store.checkpoints import Checkpoints
from gorilla_sim.store.folder import inner_runs
from gorilla_sim.store.info import Info
from gorilla_sim.store.reading import parts_later, read_checkpoints, read_file, reading
from gorilla_sim.store.results import Results, now


def open_one(experiment: StoredExperiment, path: Path, info: Info) -> Results:
    checkpoints = read_checkpoints(path, info)
    tables = {name: now(table) for name, table in run_tables(experiment, checkpoints).items()}
    facts = run_facts(experiment, checkpoints)
    if (examples := path / f"{EXAMPLE_GAMES}.json").is_file():
        with reading(examples):
            facts[EXAMPLE_GAMES] = json.loads(read_file(path, info, examples.name))
    return Results(info | facts, tables, path, parts_later(path, info, checkpoints))


def open_batch(path: Path, info: Info) -> Results:
    runs = {name: open_run(inner) for name, inner in inner_runs(path, info).items()}
    games = sum(run.info["games"] for run in runs.values())
    compared = read_checkpoints(path, info) if info["status"] == "complete" else Checkpoints()
    return Results(info | {"games": games}, batch_tables(runs, compared), path, runs=runs)


def batch_tables(runs: Mapping[str, Results], compared: Checkpoints) -> dict[str, pd.DataFrame]:
    """`compared` has the games that each later run played side by side with the first, under its name."""
    summaries = {name: run.summary for name, run in runs.items() if run.tables}
    if not summaries:
        return {}
    tables = {"summary": pd.concat(summaries, names=["experiment"]).reset_index(level=0).reset_index(drop=True)}
    tallies = {name: compared.nearest(name, games)[1] for name, games in side_by_side_games(runs).items()}
    if tallies and all(tallies.values()) and len(summaries) == len(runs):
        tables["changes"] = changes_table(runs, tallies)
    return tables
