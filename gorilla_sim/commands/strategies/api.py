"""Lists the strategies that have a name, or checks one."""

import os
from contextlib import closing

import pandas as pd

from gorilla_sim.errors import InputError, StrategyError
from gorilla_sim.inputs.caller import option
from gorilla_sim.model.terms import Fate
from gorilla_sim.strategy.builtins import BUILT_INS, instant
from gorilla_sim.strategy.contract import Strategy
from gorilla_sim.strategy.loading import installed_entries, library, load_strategy
from gorilla_sim.strategy.parameters import spell

CHECK_GAMES, REFERENCE_GAMES, RIVALS = 100_000, 200, 3


def strategies(
    *,
    check: str | os.PathLike[str] | Strategy | None = None,
    games: int | str | None = None,
    seed: int | str | None = None,
    threads: int | None = None,
    progress: bool = False,
) -> pd.DataFrame:
    """Tells which strategies exist, or whether one is valid. Nothing is written.

    Without `check`, it gives a row for each built-in, library and installed strategy: `strategy`, `origin`,
    `parameters` with their defaults, and `summary`. A plug-in that cannot be loaded has the reason for its summary.

    Args:
        check: a strategy, its file, or any text that names one. It is compiled and played against three `instant`
            players, and the first games are played again in plain Python. Any fault raises InputError. The one row
            has `games`, `reference_games`, `win_rate`, `fair_rate` (what `instant` wins in its place), and the
            `called_share` (faultless calls) and `scooped_share` of its holds, with `_low` and `_high` columns.
        games, seed, threads, progress: for the check, as in `run`. It plays 100,000 games by default.
    """
    if check is None:
        if (games, seed, threads) != (None, None, None):
            unused = f"{option('games')}, {option('seed')} and {option('threads')}"
            raise InputError(f"{unused} are for a check. Name the strategy with {option('check', 'mine.py')}.")
        rows = [_listed(name) for name in (*BUILT_INS, *library(), *installed_entries())]
        return pd.DataFrame(rows, columns=["strategy", "origin", "parameters", "summary"])
    if not isinstance(check, str | os.PathLike | Strategy):
        raise InputError("check takes a file, a strategy's name, or a function with @strategy above it.")
    made = check if isinstance(check, Strategy) else load_strategy(os.fspath(check))
    return _checked(made, CHECK_GAMES if games is None else games, seed, threads, progress)


def _listed(name: str) -> tuple[str, str, str, str]:
    try:
        made = load_strategy(name)
    except StrategyError as error:
        return name, "package", "", f"Broken: {str(error).splitlines()[0]}"
    return name, made.origin, _parameters(made), made.summary


def _parameters(made: Strategy) -> str:
    return ",".join(f"{name}={spell(value)}" for name, value in made.parameters.items())


def _checked(
    made: Strategy, games: int | str, seed: int | str | None, threads: int | None, progress: bool
) -> pd.DataFrame:
    from gorilla_sim.analysis.games import PlayGames
    from gorilla_sim.analysis.summary import fate_share, win_rates
    from gorilla_sim.commands.base.playing import new_pool, progress_of
    from gorilla_sim.commands.base.request import thread_count
    from gorilla_sim.commands.strategies.checking import first_difference
    from gorilla_sim.experiment.reading import read_experiment
    from gorilla_sim.runner.runner import Job, Runner

    experiment = read_experiment(None, players=[made, *[instant] * RIVALS], games=games, seed=seed)
    lineup, compared = experiment.lineup(), min(experiment.games, REFERENCE_GAMES)
    shown = progress_of(progress)
    with closing(new_pool(thread_count(threads), None, shown)) as pool:
        (totals,) = Runner(pool, None, shown).play([Job("check", PlayGames(lineup, ()), experiment.games)], "Playing")
    if (game := first_difference(lineup, range(compared))) is not None:
        raise StrategyError(
            f"{made.name} plays game {game} differently compiled and in plain Python. "
            "Look for a comparison that turns on the last digit of a float."
        )
    estimates = {
        **win_rates(totals).columns("win_rate"),
        **fate_share(totals, Fate.CALLED).columns("called_share"),
        **fate_share(totals, Fate.SCOOPED).columns("scooped_share"),
    }
    row = {"strategy": made.name, "origin": made.origin, "parameters": _parameters(made), "summary": made.summary}
    counts = {"games": experiment.games, "reference_games": compared, "fair_rate": 1 / (RIVALS + 1)}
    return pd.DataFrame([row | counts | {name: float(values[0]) for name, values in estimates.items()}])
