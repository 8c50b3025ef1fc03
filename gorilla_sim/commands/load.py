"""`load` and `report`: stored results, opened or drawn again."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gorilla_sim.commands.base.options import Flag, Options, Place, takes
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import kept_notices, notice

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results


def load(folder: Place) -> "Results":
    """The results that any command stored in `folder`. It plays nothing, and runs no strategy.

    A run that was stopped, or is still going, opens with a warning and the games saved so far.
    """
    from gorilla_sim.commands.base.registry import how_to_finish, open_run
    from gorilla_sim.commands.base.stored import run_folder

    with kept_notices() as notices:
        results = open_run(path := run_folder(folder))
        if not results.complete:
            held = f"{results.path} is partial: it holds {results.info['games']:,} games so far."
            notice(f"{held} {how_to_finish(path, results.info)}")
    results.notices = notices
    return results


@dataclass(frozen=True)
class ReportOptions(Options):
    """Draw a folder's pictures and report again, without playing.

    It needs no strategy files, and also works after --no-plots and on a run that is not finished.

    Example:

        gorilla-sim report runs/family
    """

    command = "report"

    folder: Annotated["Place | Results", Flag("DIR", "The folder that a command wrote.", parse=Path)]


@takes(ReportOptions)
def report(options: ReportOptions) -> Path:
    """Writes a folder's pictures and `report.html` again from what is stored there, and returns the report's path.

    It plays no game and loads no strategy. It takes any command's folder, and also a `run` that is not finished.
    """
    from gorilla_sim.commands.base.playing import REPORT, publish_again
    from gorilla_sim.commands.base.registry import how_to_finish, open_run
    from gorilla_sim.commands.base.stored import run_folder

    path = run_folder(options.folder)
    results = open_run(path)
    if not results.tables:
        raise InputError(f"{path} has no results to report yet. {how_to_finish(path, results.info)}")
    publish_again(results)
    return path / REPORT


def main(options: ReportOptions) -> None:
    print(f"The report is {report(options.folder)}")
