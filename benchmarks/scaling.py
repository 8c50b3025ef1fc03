"""More cores, more tables and more games."""

from collections.abc import Iterator
from functools import partial

from benchmarks import programs
from benchmarks.programs import LINEUP
from benchmarks.sides import Watched
from benchmarks.turns import Bench, Figure

MOST_MEGABYTES = 600


def threads(bench: Bench) -> Iterator[Figure]:
    speeds = {str(n): partial(programs.speed, LINEUP, bench.games(n * 1_000_000), threads=n) for n in (1, 2)}
    timed = bench.in_turns(5, speeds)
    yield Figure("Two threads, against one", "games/s", timed["2"], timed["1"], at_least=1.8)


def dask(bench: Bench) -> Iterator[Figure]:
    from distributed import Client, LocalCluster

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        local = partial(programs.speed, LINEUP, bench.games(15_000_000), threads=2)
        timed = bench.in_turns(2, {"dask": partial(local, threads=None, cluster=client), "threads": local})
    yield Figure("Two Dask workers, against two threads", "games/s", timed["dask"], timed["threads"], at_least=0.8)


def keep(bench: Bench) -> Iterator[Figure]:
    games = {"games": bench.games(2_500_000), "summary": bench.games(3_500_000), "all": bench.games(700_000)}
    speed = partial(programs.speed, LINEUP, threads=2, overwrite=True)
    timed = bench.in_turns(
        5, {kind: partial(speed, games[kind], keep=kind, out=bench.scratch / kind) for kind in games}
    )
    for kind, least, most in ("games", 0.7, 15), ("all", 0.2, None):
        yield Figure(f"`--keep {kind}`, against `summary`", "games/s", timed[kind], timed["summary"], at_least=least)
        size = sum(file.stat().st_size for file in (bench.scratch / kind).rglob("*.parquet"))
        yield Figure(f"`--keep {kind}` on disk, for a game", "bytes", [size / games[kind]], at_most=most)


def _long_run(bench: Bench, games: int, keep: str, risk_games: int = 0) -> Watched:
    flags = f"run --no-plots --threads 2 --games {games} --risk-games {risk_games} --keep {keep}"
    return bench.ours.process("gorilla-sim", *flags.split())


def memory(bench: Bench) -> Iterator[Figure]:
    peaks = []
    for keep, curves, most in ("summary", 0, 20e6), ("games", 0, 20e6), ("all", 0, 8e6), ("all", 1, 1e6):
        sizes = bench.games(int(most)), bench.games(int(most) // 4)
        more, fewer = (_long_run(bench, games, keep, games * curves).megabytes for games in sizes)
        what = f"`--keep {keep}`{', with curves from every game' * curves}: {sizes[0]:,} games against {sizes[1]:,}"
        yield Figure(f"Peak memory of {what}", "MB", [more], [fewer], at_most=1.2)
        peaks += [more, fewer]
    yield Figure("The highest of those peaks", "MB", [max(peaks)], at_most=MOST_MEGABYTES)


def billion(bench: Bench) -> Iterator[Figure]:
    time, peak = _long_run(bench, bench.games(10**9), "summary")
    yield Figure("A billion games on two threads: time", "s", [time])
    yield Figure("A billion games on two threads: peak memory", "MB", [peak], at_most=MOST_MEGABYTES)
