"""`gorilla-sim tune`."""

from typing import Annotated

import typer

from gorilla_sim.commands.base import options
from gorilla_sim.commands.base.cli import plays_games

Spec = Annotated[
    str | None, typer.Argument(metavar="SPEC", help="The strategy to tune, as STRATEGY[:ARG,...][@TEMPO].")
]
Vary = Annotated[
    list[str] | None,
    typer.Option(
        "--vary",
        metavar="NAME=LOW..HIGH",
        help="A parameter, with its bounds (0..8) or a list of values (1,2,4). Once for each, up to six.",
    ),
]
Against = Annotated[
    str | None, typer.Option("--against", metavar="SPEC", help="Who sits in every other seat.  [default: instant]")
]


@plays_games
def tune(
    spec: Spec = None,
    vary: Vary = None,
    against: Against = None,
    table_size: options.TableSize = None,
    experiment: options.ExperimentFile = None,
    games: options.Games = None,
) -> None:
    """Find the best values of a strategy's parameters.

    The best values found are measured again on --games fresh games, along with the range that is as good.

    Examples:

        gorilla-sim tune hold_seconds --vary seconds=0..8 --against instant
        gorilla-sim tune path_target@expert --vary length=1..9 --table-size 2
        gorilla-sim tune mine.py --vary seconds=0..4 --vary cards=1..5
    """
    options.check_specs(spec)
