"""The answers that rest on paired games, in warm Python calls, against an earlier commit."""

from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.programs import PLAIN
from benchmarks.sides import Timer
from benchmarks.turns import FEWEST_GAMES, Bench, Figure


def compare(bench: Bench) -> Iterator[Figure]:
    def ready(time: Timer) -> Callable[[], float]:
        call = partial(time, "compare", "ranking", threads=2)
        briefly = partial(call, games=FEWEST_GAMES, budget=400)
        briefly()
        return lambda: (briefly if bench.tiny else call)().seconds

    yield bench.times_as_quick("Default `compare`", 3, ready)


def solve(bench: Bench) -> Iterator[Figure]:
    def ready(time: Timer) -> Callable[[], float]:
        call = partial(time, "solve", "gains", table_size=2, against="instant", threads=2)
        briefly = partial(call, games=bench.games(20_000))  # enough to find a rule, and so to compile for one
        briefly()
        return lambda: (briefly if bench.tiny else call)().seconds

    yield bench.times_as_quick("`solve --table-size 2 --against instant`", 3, ready)


def curves(bench: Bench) -> Iterator[Figure]:
    games = bench.games(50_000)

    def ready(time: Timer) -> Callable[[], float]:
        run = partial(time, "run", "holding", **PLAIN)
        run(games=FEWEST_GAMES, risk_games=FEWEST_GAMES)
        return lambda: run(games=games, risk_games=games).seconds

    yield bench.times_as_quick(f"The curves of {games:,} games, on one thread", 5, ready)
