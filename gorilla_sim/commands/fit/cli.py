"""`gorilla-sim fit`."""

from pathlib import Path
from typing import Annotated

import typer

from gorilla_sim.commands.base import options
from gorilla_sim.commands.base.cli import plays_games

Scores = Annotated[Path | None, typer.Argument(metavar="SCORES", help="A score sheet, as CSV or xlsx.")]
Times = Annotated[
    Path | None, typer.Option("--times", metavar="FILE", help="Stopwatch timings: rows of player, action and seconds.")
]
Played = Annotated[
    Path | None,
    typer.Option("--experiment", metavar="FILE", help="The rules and players under which the games were played."),
]
Games = Annotated[int | None, options.count("--games", "-n", help="Games to simulate in each pass.  [default: 100k]")]


@plays_games
def fit(
    scores: Scores = None,
    times: Times = None,
    experiment: Played = None,
    players: options.Players = None,
    games: Games = None,
) -> None:
    """Learn each player's speed from the scores of real games.

    The sheet has a column for each player, a row for each, or rows of game, player and score. The experiment.toml that
    comes of it holds each speed with its doubt, and every other command takes it.

    Examples:

        gorilla-sim fit scores.csv
        gorilla-sim fit scores.xlsx --times stopwatch.csv --experiment house_rules.toml
    """
