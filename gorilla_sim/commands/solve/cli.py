"""`gorilla-sim solve`."""

from typing import Annotated

import typer

from gorilla_sim.commands.base import options
from gorilla_sim.commands.base.cli import plays_games

Against = Annotated[
    list[str] | None,
    typer.Option(
        "--against",
        metavar="SPEC",
        help="Who sits in the other seats. Give it several times for a mixed table.  [default: the card itself]",
    ),
]
Tempo = Annotated[
    str | None,
    typer.Option("--tempo", metavar="NAME", help="Your tempo, and everyone's without --against.  [default: adult]"),
]
Games = Annotated[
    int | None,
    options.count(
        "--games", "-n", help="Fresh games behind each figure. The search grows in proportion.  [default: 2,000,000]"
    ),
]


@plays_games
def solve(
    table_size: options.TableSize = None,
    against: Against = None,
    tempo: Tempo = None,
    experiment: options.ExperimentFile = None,
    games: Games = None,
) -> None:
    """Find when to hold the gorilla and when to call.

    The answer is a rule of one sentence, a card to print, and a strategy.py that plays the card. Without --against, the
    rivals take up each card in turn, until no reply to it shows a gain.

    Examples:

        gorilla-sim solve
        gorilla-sim solve --table-size 2 --against instant
        gorilla-sim solve --tempo expert --against instant --against closer@child
        gorilla-sim solve --set tempos.adult.think=0.5
    """
