"""`gorilla-sim init`."""

from pathlib import Path
from typing import Annotated

import typer

from gorilla_sim.inputs.caller import command_line


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", show_default=False, help="Where to write.  [default: this folder]")
    ] = Path(),
    scores: Annotated[bool, typer.Option("--scores", help="Write an example score sheet instead.")] = False,
) -> None:
    """Write an example experiment and a strategy to start from.

    It writes experiment.toml and my_strategy.py, or with --scores only scores.csv, and never overwrites a file.

    Examples:

        gorilla-sim init ideas
        gorilla-sim init --scores
    """
    from gorilla_sim.commands.init.api import init

    paths = [command_line([path]) for path in init(folder, scores=scores)]
    if scores:
        print(f"Wrote {paths[0]}. Its games are simulated: put your own in their place, and try:\n")
        print(*(f"    gorilla-sim {command} {paths[0]}" for command in ("handicap", "advise", "fit")), sep="\n")
    else:
        print(f"Wrote {paths[0]} and {paths[1]}. Edit them, and try:\n")
        print(f"    gorilla-sim run {paths[0]}\n    gorilla-sim strategies --check {paths[1]}")
