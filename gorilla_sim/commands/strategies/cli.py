"""`gorilla-sim strategies`."""

from typing import Annotated

import typer

from gorilla_sim.commands.base import options


def strategies(
    check: Annotated[
        str | None,
        typer.Option("--check", metavar="FILE", help="Check this strategy: a .py file, or any other SPEC."),
    ] = None,
    games: options.Games = None,
    seed: options.Seed = None,
    threads: options.Threads = None,
) -> None:
    """List the strategies, or check one of your own.

    A check compiles the strategy, plays it against three instant players (100,000 games by default), and plays the
    first games again in plain Python.

    Examples:

        gorilla-sim strategies
        gorilla-sim strategies --check my_strategy.py
    """
    from gorilla_sim.commands.strategies.api import strategies
    from gorilla_sim.commands.strategies.report import show_check, show_list

    table = strategies(check=check, games=games, seed=seed, threads=threads, progress=True)
    (show_list if check is None else show_check)(table)
