"""`gorilla-sim report`."""

from pathlib import Path
from typing import Annotated

import typer


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that a command wrote.")]) -> None:
    """Draw a folder's pictures and report again, without playing.

    It needs no strategy files, and also works after --no-plots and on a run that is not finished.

    Example:

        gorilla-sim report runs/family
    """
    from gorilla_sim.commands.report.api import report

    print(f"The report is {report(folder)}")
