"""Lists the strategies that have a name, or checks one."""

import os
from contextlib import closing

import pandas as pd
from rich.padding import Padding

from gorilla_sim.commands.base.options import Count
from gorilla_sim.engine import code, reference
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.errors import InputError, StrategyError
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.inputs.caller import option
from gorilla_sim.model.terms import Fate
from gorilla_sim.present.numbers import brief, counted, number
from gorilla_sim.present.terminal import plain, plain_console
from gorilla_sim.strategy.builtins import BUILT_INS, instant
from gorilla_sim.strategy.contract import Strategy
from gorilla_sim.strategy.loading import installed_entries, library, load_strategy
from gorilla_sim.strategy.parameters import spell
from gorilla_sim.strategy.rewriting import Obstacle

CHECK_GAMES, REFERENCE_GAMES, RIVALS = 100_000, 200, 3


def list_or_check(check: object, games: Count, seed: Count, threads: int | None, progress: bool) -> pd.DataFrame:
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
    from gorilla_sim.experiment.reading import read_experiment
    from gorilla_sim.runner.runner import Job, Runner

    experiment = read_experiment(None, players=[made, *[instant] * RIVALS], games=games, seed=seed)
    lineup, compared = experiment.lineup(), min(experiment.games, REFERENCE_GAMES)
    shown = progress_of(progress)
    with closing(shown), closing(new_pool(thread_count(threads), None, shown)) as pool:
        (totals,) = Runner(pool, None, shown).play([Job("check", PlayGames(lineup, ()), experiment.games)], "Playing")
    if (game := first_difference(lineup, range(compared))) is not None:
        raise StrategyError(
            f"{made.name} plays game {game} differently in the kernel and in plain Python. Look for a comparison that "
            "turns on the last digit of a float, or for an answer that depends on more than the view."
        )
    estimates = {
        **win_rates(totals).columns("win_rate"),
        **fate_share(totals, Fate.CALLED).columns("called_share"),
        **fate_share(totals, Fate.SCOOPED).columns("scooped_share"),
    }
    row = {"strategy": made.name, "origin": made.origin, "parameters": _parameters(made), "summary": made.summary}
    compiled = not any(isinstance(code.question(each), Obstacle) for each in made.questions.values())
    counts = {
        "compiled": compiled,
        "games": experiment.games,
        "reference_games": compared,
        "fair_rate": 1 / (RIVALS + 1),
    }
    return pd.DataFrame([row | counts | {name: float(values[0]) for name, values in estimates.items()}])


def first_difference(lineup: Lineup, games: range) -> int | None:
    """The number of the first game whose scores or length differ between the kernel and the reference."""
    played = play(lineup, games, Keep.GAMES)
    for at, game, players in zip(games, played.games, played.players, strict=True):
        told = reference.play(lineup, at)
        milliseconds = sum(each.milliseconds for each in told.rounds)
        if (told.scores, milliseconds) != (tuple(players["score"]), game["milliseconds"]):
            return at
    return None


HEADINGS = {"built-in": "Built in", "library": "From the library", "package": "From installed packages"}


def show_list(table: pd.DataFrame) -> None:
    """Each strategy as it would be typed with its defaults, and what it does."""
    console = plain_console()
    for origin, rows in table.groupby("origin", sort=False):
        console.print(plain(HEADINGS[str(origin)], "bold"))
        for row in rows.to_dict("records"):
            console.print(plain(f"  {row['strategy']}:{row['parameters']}".removesuffix(":"), "cyan"))
            console.print(Padding(plain(row["summary"]), (0, 0, 0, 6), expand=False))
        console.print()
    console.print('Your own: -p "when:path >= 3 or held_for > 2", or a Python file. `gorilla-sim init` writes one.')


def show_check(table: pd.DataFrame) -> None:
    row = table.iloc[0]

    verdict = "these games cannot tell it from instant"
    if not row.win_rate_low <= row.fair_rate <= row.win_rate_high:
        verdict = f"it does {'better' if row.win_rate > row.fair_rate else 'worse'} than instant"
    rate = brief((row.win_rate, row.win_rate_low, row.win_rate_high), "percent")
    called, scooped, fair = (number(row[name], "percent", 0) for name in ("called_share", "scooped_share", "fair_rate"))
    sentences = (
        f"{row.strategy} is valid, and runs {'compiled' if row.compiled else 'as Python'}.",
        f"Against three instant players it wins {rate}, where instant wins {fair}: {verdict}.",
        f"It makes a faultless call in {called} of its holds, and is scooped in {scooped}.",
        f"From {counted(row.games, 'game')}, with a 95% interval. The reference played the first "
        f"{row.reference_games:,} the same.",
    )
    for sentence in sentences:
        plain_console().print(plain(sentence))
