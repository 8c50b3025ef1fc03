"""Finds the story for a result: each kind of result has a module of its name in this folder."""

from importlib import import_module

from gorilla_sim.errors import InputError
from gorilla_sim.present.document import Report
from gorilla_sim.store.results import Results


def report_of(results: Results) -> Report:
    module = f"gorilla_sim.commands.{'run.batch_report' if results.kind == 'batch' else f'{results.kind}.report'}"
    if results.kind not in ("run", "batch", "compare", "solve", "tune", "sweep", "handicap"):
        raise InputError(f"This version cannot show results of the kind {results.kind!r}. Upgrade gorilla-sim.")
    told: Report = import_module(module).report_of(results)
    return told
