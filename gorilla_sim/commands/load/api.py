"""Opens a run's folder."""

import json
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from gorilla_sim.commands.base.stored import Place, as_path
from gorilla_sim.commands.run.tables import run_tables
from gorilla_sim.errors import InputError
from gorilla_sim.store.checkpoints import Checkpoints
from gorilla_sim.store.folder import inner_runs
from gorilla_sim.store.info import Info, folder_of, read_info
from gorilla_sim.store.reading import parts_later, read_checkpoints, read_file, read_tables, reading
from gorilla_sim.store.results import Results

GAMES, FORCED, EXAMPLE_GAMES = "games", "forced", "telling_games"


def load(folder: Place) -> Results:
    """The results that any command stored in `folder`. It plays nothing, and runs no strategy.

    A run that was stopped, or is still going, opens with a warning and the games saved so far.
    """
    results = open_run(run_folder(folder))
    if not results.complete:
        warnings.warn(
            f"{results.path} is partial: it holds {results.info['games']:,} games so far. Finish it with --resume.",
            stacklevel=2,
        )
    return results


def run_folder(run: Place | Results) -> Path:
    """The folder that is meant by itself, by its `run.json`, or by the results that are stored in it."""
    if not isinstance(run, Results):
        return folder_of(as_path(run, "The run"))
    if run.path is None:
        raise InputError('These results were not written to a folder. Play them again with out="a/folder".')
    return run.path


def open_run(path: Path) -> Results:
    """As `load`, with no warning."""
    info = read_info(path)
    with reading(path):
        if info["kind"] == "run":
            return _open_plain_run(path, info)
        if info["kind"] == "batch":
            runs = {name: open_run(inner) for name, inner in inner_runs(path, info).items()}
            info["games"] = sum(run.info["games"] for run in runs.values())
            return Results(info, batch_tables(runs), path, runs=runs)
        return Results(info, read_tables(path, info), path)


def checkpoint_tables(
    experiment: Mapping[str, Any], checkpoints: Checkpoints
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """A run's tables and facts for the games that its ledger holds."""
    games = checkpoints.played(GAMES)
    if not games:
        return {}, {"games": 0}
    _, forced = checkpoints.nearest(FORCED, min(experiment["risk"]["games"], games))
    return run_tables(experiment, checkpoints.latest(GAMES), forced or None)


def batch_tables(runs: Mapping[str, Results]) -> dict[str, pd.DataFrame]:
    summaries = {name: run.summary for name, run in runs.items() if run.tables}
    if not summaries:
        return {}
    return {"summary": pd.concat(summaries, names=["experiment"]).reset_index(level=0).reset_index(drop=True)}


def _open_plain_run(path: Path, info: Info) -> Results:
    checkpoints = read_checkpoints(path, info)
    tables, facts = checkpoint_tables(info["experiment"], checkpoints)
    if (telling := path / f"{EXAMPLE_GAMES}.json").is_file():
        with reading(telling):
            facts[EXAMPLE_GAMES] = json.loads(read_file(path, info, telling.name))
    return Results(info | facts, tables, path, parts_later(path, info, checkpoints))
