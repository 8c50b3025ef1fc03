"""Whole commands at their defaults, as a user waits for them."""

from collections.abc import Callable, Iterator
from functools import partial
from tempfile import mkdtemp

import gorilla_sim as gs
from benchmarks.programs import LINEUP
from benchmarks.sides import Side, Timer
from benchmarks.turns import FEWEST_GAMES, Bench, Figure

Timing = Callable[[], float]
FAMILY = ("-p", "Mum=instant", "-p", "Dad=hold_seconds:2", "-p", "Ann=instant@child", "-p", "Ben=hold_cards:1@child")


def _warmed(bench: Bench, side: Side, *command: str) -> Timing:
    """Times the command, after a small run of it has filled the cache."""
    usual = ("gorilla-sim", *command, "--threads", "2")
    small = (*usual, "--games", str(FEWEST_GAMES), "--no-plots")
    if not bench.tiny:
        side.process(*small)
    return lambda: side.process(*(small if bench.tiny else usual)).seconds


def _times_as_quick(bench: Bench, what: str, turns: int, least: float, wait: Callable[[Side], Timing]) -> Figure:
    timed = bench.in_turns(turns, {"ours": wait(bench.ours), "earlier": wait(bench.earlier)})
    return Figure(bench.beside(what), "s", timed["earlier"], timed["ours"], bench.promised(least))


def default_run(bench: Bench) -> Iterator[Figure]:
    yield _times_as_quick(bench, "Default `run`", 7, 1.25, lambda side: _warmed(bench, side, "run"))


def first_run(bench: Bench) -> Iterator[Figure]:
    def cold(side: Side) -> Timing:
        def wait() -> float:
            empty = side.having(GORILLA_SIM_CACHE=mkdtemp(dir=bench.scratch))
            return empty.process("gorilla-sim", "run", "--threads", "2").seconds

        return _warmed(bench, side, "run") if bench.tiny else wait

    yield _times_as_quick(bench, "The first default `run`, with an empty cache", 3, 1.25, cold)


def advise(bench: Bench) -> Iterator[Figure]:
    yield _times_as_quick(
        bench, "`advise` for four players", 3, 2, lambda side: _warmed(bench, side, "advise", *FAMILY)
    )


def small_calls(bench: Bench) -> Iterator[Figure]:
    """As a training loop calls it."""

    def ready(time: Timer) -> Timing:
        call = partial(time, "run", "summary", players=LINEUP, games=1000, risk_games=0)
        call()
        return lambda: call(calls=10).seconds

    yield bench.times_as_quick("`gs.run` of 1,000 games with no curves, and its `summary`", 9, ready)


def other_commands(bench: Bench) -> Iterator[Figure]:
    (sheet,) = gs.init(bench.scratch / "sheet", scores=True)
    for what, turns, wait in (
        ("`--help`", 3, lambda: bench.ours.process("gorilla-sim", "--help").seconds),
        ("`handicap` for four players", 1, _warmed(bench, bench.ours, "handicap", *FAMILY)),
        ("`fit` of the example score sheet", 1, _warmed(bench, bench.ours, "fit", str(sheet))),
    ):
        yield Figure(what, "s", bench.in_turns(turns, {what: wait})[what])
