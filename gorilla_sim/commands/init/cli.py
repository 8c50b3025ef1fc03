"""`gorilla-sim init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", show_default=False, help="Where to write.  [default: this folder]")
    ] = Path(),
) -> None:
    """Write an example experiment and a strategy to start from.

    It writes experiment.toml and my_strategy.py, and never overwrites a file.

    Example:

        gorilla-sim init ideas
    """
    from gorilla_sim.commands.init.api import init

    experiment, strategy = (shlex.quote(path.as_posix()) for path in init(folder))
    print(f"Wrote {experiment} and {strategy}. Edit them, and try:\n")
    print(f"    gorilla-sim run {experiment}\n    gorilla-sim strategies --check {strategy}")
