"""More cores, more tables and more games."""

from collections.abc import Callable, Iterator
from functools import partial
from tempfile import mkdtemp

from benchmarks import programs
from benchmarks.programs import LINEUP, PLAIN
from benchmarks.sides import Side, Timer
from benchmarks.turns import FEWEST_GAMES, NO_SLOWER, Bench, Figure


def _running(games: int, **options: object) -> Callable[[Timer], Callable[[], float]]:
    def ready(time: Timer) -> Callable[[], float]:
        run = partial(time, "run", "summary", players=LINEUP, **PLAIN | {"threads": 2} | options)
        run(games=FEWEST_GAMES)
        return lambda: run(games=games).seconds

    return ready


def threads(bench: Bench) -> Iterator[Figure]:
    speeds = {str(n): partial(programs.speed, LINEUP, bench.games(n * 600_000), threads=n) for n in (1, 2)}
    timed = bench.in_turns(3, speeds)
    yield Figure("Two threads, against one", "games/s", timed["2"], timed["1"], at_least=1.8)
    yield bench.times_as_quick("Two threads", 3, _running(bench.games(1_500_000)))


def dask(bench: Bench) -> Iterator[Figure]:
    from distributed import Client, LocalCluster

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        local = partial(programs.speed, LINEUP, bench.games(8_000_000), threads=2)
        timed = bench.in_turns(1, {"dask": partial(local, threads=None, cluster=client), "threads": local})
    yield Figure("Two Dask workers, against two threads", "games/s", timed["dask"], timed["threads"])


def keep(bench: Bench) -> Iterator[Figure]:
    for kind, games in ("games", bench.games(1_500_000)), ("all", bench.games(300_000)):
        # Each side has a folder of its own, since it may not know the format of the other's.
        def ready(time: Timer, kind: str = kind, games: int = games) -> Callable[[], float]:
            return _running(games, keep=kind, out=mkdtemp(prefix=kind, dir=bench.scratch), overwrite=True)(time)

        yield bench.times_as_quick(f"`--keep {kind}` for {games:,} games", 7, ready)
        programs.run(LINEUP, games, threads=2, keep=kind, out=bench.scratch / kind)
        size = sum(file.stat().st_size for file in (bench.scratch / kind).rglob("*.parquet"))
        yield Figure(f"`--keep {kind}` on disk, for a game", "bytes", [size / games])


def _peak(side: Side, games: int, keep: str) -> float:
    flags = f"run --no-plots --threads 2 --games {games} --risk-games {games // 20} --keep {keep}"
    return side.process("gorilla-sim", *flags.split()).megabytes


def memory(bench: Bench) -> Iterator[Figure]:
    for keep, games in ("summary", bench.games(3_000_000)), ("all", bench.games(1_500_000)):
        _peak(bench.earlier, FEWEST_GAMES, keep)  # compiling would be the peak
        _peak(bench.ours, FEWEST_GAMES, keep)
        runs = {
            "earlier": (bench.earlier, games),
            "ours": (bench.ours, games),
            "fewer": (bench.ours, games // 3),
        }
        peaks = bench.in_turns(3, {name: partial(_peak, *run, keep) for name, run in runs.items()})
        earlier, ours, fewer = peaks.values()
        what = f"Peak memory of `--keep {keep}` for {games:,} games"
        yield Figure(bench.beside(what), "MB", ours, earlier, at_most=bench.promised(round(1 / NO_SLOWER, 2)))
        yield Figure("The same, against a third of the games", "MB", ours, fewer, at_most=1.2)


def billion(bench: Bench) -> Iterator[Figure]:
    flags = f"run --no-plots --threads 2 --games {bench.games(10**9)} --risk-games 0"
    time, peak = bench.ours.process("gorilla-sim", *flags.split())
    yield Figure("A billion games on two threads: time", "s", [time])
    yield Figure("A billion games on two threads: peak memory", "MB", [peak])
