"""Whole commands, as a user waits for them."""

import sys
from collections.abc import Iterator
from functools import partial
from tempfile import mkdtemp

from benchmarks import rivals
from benchmarks.rivals import CLI
from benchmarks.turns import Bench, Figure


def start(bench: Bench) -> Iterator[Figure]:
    games, process = bench.games(10**6), partial(rivals.process, folder=bench.scratch)
    default = [*CLI, "run", "--threads", "2", "--games", str(games)]
    process(default)  # fills the cache
    timed = bench.in_turns(
        {
            "help": partial(process, [*CLI, "--help"]),
            "small": partial(process, [*CLI, "run", "-n", "1000", "--no-plots"]),
            "imports": partial(process, [sys.executable, "-c", "import numba, pandas, pyarrow.parquet"]),
            "default": partial(process, default),
            "C": lambda: games / rivals.baseline(rivals.build("baseline", bench.scratch), 4, games)["games_per_second"],
        }
    )
    yield Figure("--help", "s", timed["help"])
    yield Figure("Warm run of 1,000 games, against the big imports", "s", timed["small"], timed["imports"], at_most=2.5)
    yield Figure("Warm default run, against C's million games", "s", timed["default"], timed["C"], at_most=3)
    cold = bench.in_turns({"cold": lambda: process(default, GORILLA_SIM_CACHE=mkdtemp(dir=bench.scratch))}, most=3)
    yield Figure("First default run, compiling included", "s", cold["cold"], at_most=60)


def questions(bench: Bench) -> Iterator[Figure]:
    """The other commands that have a time to keep, at their defaults, warm."""
    family = ["-p", "Ann=instant", "-p", "Ben=instant@expert", "-p", "Cy=instant@child"]
    for command, most in (["compare"], 60), (["solve"], 120), (["handicap", *family], None):
        small = [*CLI, *command, "--threads", "2", "--games", "100"]
        if bench.scale == 1:
            rivals.process(small, bench.scratch)  # fills the cache
        time = rivals.process(small[:-2] if bench.scale == 1 else small, bench.scratch)
        yield Figure(f"Warm default {command[0]}", "s", [time], at_most=most)
