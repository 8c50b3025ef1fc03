"""`load` and `report`: stored results, opened or drawn again."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gorilla_sim.commands.base import Details, Flag, Options, Place, takes
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import kept_notices, notice

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results


def load(folder: Place) -> "Results":
    """The results that any command stored in `folder`. It plays nothing, and runs no strategy.

    A run that was stopped, or is still going, opens with a warning and the games saved so far.
    """
    from gorilla_sim.commands.base.stored import open_run, run_folder
    from gorilla_sim.store.folder import Folder

    with kept_notices() as notices:
        results = open_run(path := run_folder(folder))
        if not results.complete:
            held = f"{results.path} is partial: it holds {results.info['games']:,} games so far."
            notice(f"{held} {Folder(path, results.info).how_to_finish()}")
    results.notices = notices
    return results


@dataclass(frozen=True)
class ReportOptions(Options):
    """Give a folder's answer, pictures and report again, without playing.

    It needs no strategy files, and also works after --no-plots and on a run that is not finished.

    Example:

        gorilla-sim report runs/family
    """

    command = "report"

    folder: Annotated["Place | Results", Flag("DIR", "The folder that a command wrote.", parse=Path)]
    _: KW_ONLY
    details: Details = False


@takes(ReportOptions)
def report(options: ReportOptions) -> Path:
    """Writes a folder's pictures and `report.html` again from what is stored there, and returns the report's path.

    It plays no game and loads no strategy. It takes any command's folder, and also a `run` that is not finished.
    """
    return _report(options, printed=options.details)


def main(options: ReportOptions) -> None:
    _report(options, printed=True)


def _report(options: ReportOptions, printed: bool) -> Path:
    from gorilla_sim.commands.base.publishing import publish_again, report_of
    from gorilla_sim.commands.base.stored import open_run, run_folder
    from gorilla_sim.present.terminal import show, show_folder
    from gorilla_sim.store.folder import REPORT, Folder, reading

    path = run_folder(options.folder)
    results = open_run(path)
    if not results.tables:
        raise InputError(f"{path} has no results to report yet. {Folder(path, results.info).how_to_finish()}")
    if printed:
        with reading(path):
            show(results, report_of(results), options.details)
    publish_again(results)
    if printed:
        show_folder(path)
    return path / REPORT
