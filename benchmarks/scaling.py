"""More cores, more tables and more games."""

import shutil
from collections.abc import Iterator
from functools import partial

from benchmarks import rivals
from benchmarks.rivals import CLI, LINEUP
from benchmarks.turns import Bench, Figure

KEEPS = ("summary", "games", "all")


def threads(bench: Bench) -> Iterator[Figure]:
    timed = bench.in_turns(
        {str(n): partial(rivals.speed, LINEUP, bench.games(n * 2_500_000), threads=n) for n in (1, 2)}
    )
    yield Figure("Two threads, against one", "games/s", timed["2"], timed["1"], at_least=1.8)


def dask(bench: Bench) -> Iterator[Figure]:
    from distributed import Client, LocalCluster

    games = bench.games(round(60 * rivals.speed(LINEUP, bench.games(3_000_000), threads=2)))  # a minute's worth
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        local = partial(rivals.speed, LINEUP, games, threads=2)
        timed = bench.in_turns({"dask": partial(local, threads=None, cluster=client), "threads": local}, most=2)
    yield Figure("Two Dask workers, against two threads", "games/s", timed["dask"], timed["threads"], at_least=0.8)


def keep(bench: Bench) -> Iterator[Figure]:
    games = {"summary": bench.games(5_000_000), "games": bench.games(3_000_000), "all": bench.games(500_000)}
    speed = partial(rivals.speed, LINEUP, threads=2, overwrite=True)
    timed = bench.in_turns({kind: partial(speed, games[kind], keep=kind, out=bench.scratch / kind) for kind in KEEPS})
    for kind, least, most in ("games", 0.45, 15), ("all", None, None):
        yield Figure(f"--keep {kind}, against summary", "games/s", timed[kind], timed["summary"], at_least=least)
        size = sum(file.stat().st_size for file in (bench.scratch / kind).rglob("*.parquet"))
        yield Figure(f"--keep {kind} on disk, for a game", "bytes", [size / games[kind]], at_most=most)


def _long_run(bench: Bench, games: int, keep: str = "summary") -> tuple[float, float]:
    flags = f"run --no-plots --risk-games 0 --threads 2 -o long -n {bench.games(games)} --keep {keep}"
    measured = rivals.watched([*CLI, *flags.split()], bench.scratch)
    shutil.rmtree(bench.scratch / "long")
    return measured


def games(bench: Bench) -> Iterator[Figure]:
    runs = [[_long_run(bench, millions * 10**6) for millions in (1, 10, 100)] for _ in range(min(bench.turns, 2))]
    for step, what in enumerate(["10 million games, against 1", "100 million games, against 10"]):
        for column, (measure, unit, most) in enumerate([("time", "s", 10.5), ("peak memory", "MB", 1.2)]):
            more, fewer = ([turn[size][column] for turn in runs] for size in (step + 1, step))
            yield Figure(f"{what}: {measure}", unit, more, fewer, at_most=most)


def memory(bench: Bench) -> Iterator[Figure]:
    peaks = {kind: [_long_run(bench, millions * 10**6, kind)[1] for millions in (5, 50)] for kind in KEEPS}
    for kind, (fewer, more) in peaks.items():
        yield Figure(f"--keep {kind}, 50 million games against 5: peak memory", "MB", [more], [fewer], at_most=1.2)
    yield Figure("The highest of those peaks", "MB", [max(map(max, peaks.values()))], at_most=600)


def billion(bench: Bench) -> Iterator[Figure]:
    time, peak = _long_run(bench, 10**9)
    yield Figure("A billion games on two threads: time", "s", [time])
    yield Figure("A billion games on two threads: peak memory", "MB", [peak], at_most=600)
