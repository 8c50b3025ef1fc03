"""A run's results, worked out from its checkpoints, whether it has just been played or lies in a folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gorilla_sim.commands.base.registry import open_run
from gorilla_sim.commands.run.tables import run_tables
from gorilla_sim.commands.run.terms import EXAMPLE_GAMES, FORCED, GAMES
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.store.checkpoints import Checkpoints
from gorilla_sim.store.folder import inner_runs
from gorilla_sim.store.info import Info
from gorilla_sim.store.reading import parts_later, read_checkpoints, read_file, reading
from gorilla_sim.store.results import Results


def open_one(experiment: StoredExperiment, path: Path, info: Info) -> Results:
    checkpoints = read_checkpoints(path, info)
    tables, facts = checkpoint_tables(experiment, checkpoints)
    if (examples := path / f"{EXAMPLE_GAMES}.json").is_file():
        with reading(examples):
            facts[EXAMPLE_GAMES] = json.loads(read_file(path, info, examples.name))
    return Results(info | facts, tables, path, parts_later(path, info, checkpoints))


def open_batch(path: Path, info: Info) -> Results:
    runs = {name: open_run(inner) for name, inner in inner_runs(path, info).items()}
    games = sum(run.info["games"] for run in runs.values())
    return Results(info | {"games": games}, batch_tables(runs), path, runs=runs)


def checkpoint_tables(
    experiment: StoredExperiment, checkpoints: Checkpoints
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """A run's tables and facts for the games that its checkpoints hold."""
    games = checkpoints.played(GAMES)
    if not games:
        return {}, {"games": 0}
    _, forced = checkpoints.nearest(FORCED, min(experiment.risk.games, games))
    return run_tables(experiment, checkpoints.latest(GAMES), forced or None)


def batch_tables(runs: Mapping[str, Results]) -> dict[str, pd.DataFrame]:
    summaries = {name: run.summary for name, run in runs.items() if run.tables}
    if not summaries:
        return {}
    return {"summary": pd.concat(summaries, names=["experiment"]).reset_index(level=0).reset_index(drop=True)}
