"""Draw a stored result again."""

from pathlib import Path

from gorilla_sim.commands.base.playing import REPORT, publish_again
from gorilla_sim.commands.base.registry import how_to_finish, open_run
from gorilla_sim.commands.base.request import Place
from gorilla_sim.commands.base.stored import run_folder
from gorilla_sim.errors import InputError
from gorilla_sim.store.results import Results


def report(folder: Place | Results) -> Path:
    """Writes a folder's pictures and `report.html` again from what is stored there, and returns the report's path.

    It plays no game and loads no strategy. It takes any command's folder, and also a `run` that is not finished.
    """
    path = run_folder(folder)
    results = open_run(path)
    if not results.tables:
        raise InputError(f"{path} has no results to report yet. {how_to_finish(path, results.info)}")
    publish_again(results)
    return path / REPORT
