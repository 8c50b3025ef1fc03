"""Whole commands at their defaults, as a user waits for them."""

from collections.abc import Callable, Iterator
from functools import partial
from tempfile import mkdtemp

import gorilla_sim as gs
from benchmarks.programs import LINEUP
from benchmarks.sides import Side, Timed
from benchmarks.turns import FEWEST_GAMES, Bench, Figure

FAMILY = ("-p", "Mum=instant", "-p", "Dad=hold_seconds:2", "-p", "Ann=instant@child", "-p", "Ben=hold_cards:1@child")


def _warmed(bench: Bench, side: Side, *command: str) -> Callable[[], float]:
    """Times the command, after a small run of it has filled the cache."""
    usual = ("gorilla-sim", *command, "--threads", "2")
    small = (*usual, "--games", str(FEWEST_GAMES), "--no-plots")
    if not bench.tiny:
        side.process(*small)
    return lambda: side.process(*(small if bench.tiny else usual)).seconds


def start(bench: Bench) -> Iterator[Figure]:
    commands = {
        "help": ("gorilla-sim", "--help"),
        "small": ("gorilla-sim", "run", "-n", "1000", "--no-plots"),
        "imports": ("python", "-c", "import numba, pandas, pyarrow.parquet"),
    }

    def wait(command: tuple[str, ...]) -> float:
        return bench.ours.process(*command).seconds

    wait(commands["small"])
    timed = bench.in_turns(3, {name: partial(wait, command) for name, command in commands.items()})
    yield Figure("`--help`", "s", timed["help"])
    yield Figure("`run -n 1000`, against the big imports", "s", timed["small"], timed["imports"], at_most=2.5)


def small_calls(bench: Bench) -> Iterator[Figure]:
    """As a training loop calls it."""

    def warmed(time: Callable[..., Timed]) -> Callable[[], float]:
        call = partial(time, "run", "summary", players=LINEUP, games=1000, risk_games=0)
        call()
        return lambda: 1000 * call(calls=10).seconds

    with bench.ours.timer() as ours, bench.earlier.timer() as earlier:
        timed = bench.in_turns(9, {"ours": warmed(ours), "earlier": warmed(earlier)})
    what = bench.beside("`gs.run` of 1,000 games with no curves, and its `summary`")
    yield Figure(what, "ms", timed["ours"], timed["earlier"], at_most=bench.promised(0.333))


def default_run(bench: Bench) -> Iterator[Figure]:
    doubts = [word for seat in range(len(LINEUP)) for word in ("--set", f"players.{seat + 1}.doubt=0.15")]
    rivals = {
        "earlier": _warmed(bench, bench.earlier, "run"),
        "ours": _warmed(bench, bench.ours, "run"),
        "doubt": _warmed(bench, bench.ours, "run", *doubts),
    }
    timed = bench.in_turns(3, rivals)
    yield Figure(bench.beside("Default `run`"), "s", timed["ours"], timed["earlier"], at_most=bench.promised(1.1))
    yield Figure("The same with a `doubt` for everyone, against none", "s", timed["doubt"], timed["ours"], at_most=2)


def first_run(bench: Bench) -> Iterator[Figure]:
    def cold(side: Side) -> float:
        if bench.tiny:
            return _warmed(bench, side, "run")()
        empty = side.having(GORILLA_SIM_CACHE=mkdtemp(dir=bench.scratch))
        return empty.process("gorilla-sim", "run", "--threads", "2").seconds

    timed = bench.in_turns(2, {"ours": partial(cold, bench.ours), "earlier": partial(cold, bench.earlier)})
    what = bench.beside("The first default `run`, compiling included")
    yield Figure(what, "s", timed["ours"], timed["earlier"], at_most=bench.promised(1.3))


def questions(bench: Bench) -> Iterator[Figure]:
    (sheet,) = gs.init(bench.scratch / "sheet", scores=True)
    for what, command, most in (
        ("Default `solve`", ("solve",), 120),
        ("`handicap` for four players", ("handicap", *FAMILY), None),
        ("`advise` for four players", ("advise", *FAMILY), 60),
        ("`fit` of ten games of four players", ("fit", str(sheet)), 30),
    ):
        yield Figure(what, "s", bench.in_turns(1, {what: _warmed(bench, bench.ours, *command)})[what], at_most=most)
