"""`gorilla-sim sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from gorilla_sim.commands.base import options
from gorilla_sim.commands.base.cli import plays_games
from gorilla_sim.inputs.typed import MAX_POINTS

File = Annotated[Path | None, typer.Argument(metavar="FILE", help="The experiment file to start from.")]
Vary = Annotated[
    list[str] | None,
    typer.Option(
        "--vary",
        metavar="KEY=VALUES",
        help="A dotted key or table_size, with a list (1,2,4) or a range in steps of 1 (0..8). Once for each key; "
        f"the grid may have {MAX_POINTS:,} points.",
    ),
]
Goals = Annotated[
    list[str] | None,
    typer.Option(
        "--goal",
        metavar="max|min:COLUMN",
        help="Find the points that no other beats, such as min:win_gap or max:win_rate:Ann. Once for each goal.",
    ),
]
Solve = Annotated[
    bool, typer.Option("--solve", help="Also find what good holding gains the first player at each point.")
]


@plays_games
def sweep(
    experiment: File = None,
    vary: Vary = None,
    goal: Goals = None,
    solve: Solve = False,
    players: options.Players = None,
    games: options.Games = None,
) -> None:
    """Show what changes if a rule, a tempo or a player does.

    It plays --games games for every combination of the varied values, and gives win rates, game length, margins and
    comebacks. Every point is checked before any is played.

    Examples:

        gorilla-sim sweep family.toml --vary rules.min_path=0..4
        gorilla-sim sweep -p instant -p closer --vary table_size=2..5
        gorilla-sim sweep family.toml --vary "rules.bonus=none,called*path" --goal min:win_gap
    """
