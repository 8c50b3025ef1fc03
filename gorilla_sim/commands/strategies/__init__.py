"""`strategies`: those that have a name, and a check for a new one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from gorilla_sim.commands.base import Flag, Games, Options, Place, Seed, Threads, takes

if TYPE_CHECKING:
    import pandas as pd

    from gorilla_sim.strategy.contract import Strategy


@dataclass(frozen=True, kw_only=True)
class StrategiesOptions(Options):
    """List the strategies, or check one of your own.

    A check plays the strategy against three instant players (100,000 games by default), plays the first games again
    in plain Python, and says whether it compiles.

    Examples:

        gorilla-sim strategies
        gorilla-sim strategies --check my_strategy.py
    """

    command = "strategies"

    check: Annotated[
        "Place | Strategy | None", Flag("--check FILE", "Check this strategy: a .py file, or any other SPEC.")
    ] = None
    games: Games = None
    seed: Seed = None
    threads: Threads = None
    progress: bool = False


@takes(StrategiesOptions)
def strategies(options: StrategiesOptions) -> "pd.DataFrame":
    """Tells which strategies exist, or whether one is valid. Nothing is written.

    Without `check`, it gives a row for each built-in, library and installed strategy: `strategy`, `origin`,
    `parameters` with their defaults, and `summary`. A plug-in that cannot be loaded has the reason for its summary.

    Args:
        check: a strategy, its file, or any text that names one. It is played against three `instant` players,
            and the first games are played again in plain Python. Any fault raises InputError. The one row
            has `compiled`, `games`, `reference_games`, `win_rate`, `fair_rate` (what `instant` wins in its place), and
            the `called_share` (faultless calls) and `scooped_share` of its holds, with `_low` and `_high` columns.
        games, seed, threads, progress: for the check, as in `run`. It plays 100,000 games by default.
    """
    from gorilla_sim.commands.strategies.compute import checked, listed

    return listed(options) if options.check is None else checked(options)


def main(options: StrategiesOptions) -> None:
    from gorilla_sim.commands.strategies.compute import show_check, show_list

    (show_list if options.check is None else show_check)(strategies(**vars(options)))
