"""Draw a stored result again."""

from pathlib import Path

from gorilla_sim.commands.base.publish import REPORT, publish
from gorilla_sim.commands.base.stored import Place
from gorilla_sim.commands.load.api import open_run, run_folder
from gorilla_sim.errors import InputError
from gorilla_sim.store.folder import add_files
from gorilla_sim.store.results import Results
from gorilla_sim.store.store import reading


def report(folder: Place | Results) -> Path:
    """Writes a folder's pictures and `report.html` again from what is stored there, and returns the report's path.

    It plays no game and loads no strategy. It takes any command's folder, and also a `run` that is not finished.
    """
    path = run_folder(folder)
    results = open_run(path)
    if not results.tables:
        raise InputError(f"{path} has no results to report yet. Finish it with --resume.")
    for shown in (*results.runs.values(), results):
        if shown.tables and shown.path:
            with reading(shown.path):
                files = publish(shown, plots=True)
            add_files(shown.path, files)
    return path / REPORT
