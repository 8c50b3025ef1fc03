"""Plain games on one thread: against an earlier commit, the C baseline and the reference."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import sqrt
from pathlib import Path

import psutil

import gorilla_sim as gs
from benchmarks import programs
from benchmarks.programs import LINEUP, PLAIN, lineup
from benchmarks.sides import Timer
from benchmarks.turns import FEWEST_GAMES, NO_SLOWER, Bench, Disagreement, Figure, seconds
from gorilla_sim.engine import machine, reference

VECTORS = "AVX-512" if machine.AVX512 else "AVX2" if "+avx2" in machine.FEATURES else "other vectors"

# Targets, by table size.
SIZES = 2, 4, 5, 8
OVER_RELEASE = {"AVX-512": {2: 1.2, 4: 1.3, 5: 1.2, 8: 1.2}}  # with any other vectors, no slower
OVER_C = {"AVX-512": {2: 2.5, 4: 3, 5: 2.5, 8: 2}, "AVX2": {2: 1.7, 4: 2, 5: 1.7, 8: 1.3}}


def one_thread(bench: Bench) -> Iterator[Figure]:
    yield from _at_each_size(bench, VECTORS, programs.build(bench.scratch))


def avx2(bench: Bench) -> Iterator[Figure]:
    """On a CPU with AVX-512, all three sides again without it."""
    if machine.AVX512:
        features = machine.FEATURES.replace("+avx512", "-avx512").replace("+evex512", "-evex512")
        program = programs.build(bench.scratch, "-mno-avx512f")
        yield from _at_each_size(bench, "AVX2", program, NUMBA_CPU_FEATURES=features)


def _at_each_size(bench: Bench, vectors: str, program: Path, **variables: str) -> Iterator[Figure]:
    games, c_games = bench.games(300_000), bench.games(50_000)

    def speed(time: Timer, size: int) -> float:
        return games / time("run", "summary", players=lineup(size), games=games, **PLAIN).seconds

    def c_speed(size: int) -> float:
        return float(programs.baseline(program, size, c_games)["games_per_second"])

    with bench.ours.having(**variables).timer() as ours, bench.earlier.having(**variables).timer() as earlier:
        for size in [4] if bench.tiny else SIZES:
            in_c = [player["win_rate"] for player in programs.baseline(program, size, c_games)["players"]]
            for time in ours, earlier:
                rates = time("run", "summary", players=lineup(size), games=c_games, **PLAIN).table["win_rate"]
                if any(abs(a - b) > 4.5 * sqrt(0.5 / c_games) for a, b in zip(rates, in_c, strict=True)):
                    raise Disagreement(f"win rates {rates} against the C program's {in_c}")
            rivals = {"earlier": partial(speed, earlier, size), "ours": partial(speed, ours, size)}
            timed = bench.in_turns(5, rivals | {"C": partial(c_speed, size)})
            what, least = (
                f"{size} players, {vectors}",
                bench.promised(OVER_RELEASE.get(vectors, {}).get(size, NO_SLOWER)),
            )
            yield Figure(bench.beside(what), "games/s", timed["ours"], timed["earlier"], least)
            yield Figure(f"{what}, against C", "games/s", timed["ours"], timed["C"], OVER_C.get(vectors, {}).get(size))


def one_core(bench: Bench) -> Iterator[Figure]:
    """Both sides play at once on one core, so that the host's briefest moods fall on both. A Mac cannot do this."""
    if not hasattr(psutil.Process, "cpu_affinity"):
        return
    core = psutil.Process().cpu_affinity()[0]
    small = {"games": FEWEST_GAMES, "budget": 400} if bench.tiny else {}
    calls = {
        f"{size} players": ("run", "summary", PLAIN | {"players": lineup(size), "games": bench.games(1_000_000)})
        for size in SIZES
    } | {"Default `compare`": ("compare", "ranking", {"threads": 1} | small)}
    with bench.earlier.timer(core) as earlier, bench.ours.timer(core) as ours, ThreadPoolExecutor(2) as both:
        for what, (command, table, options) in calls.items():
            for time in earlier, ours:
                time(command, table, **options | {"games": FEWEST_GAMES})
            turns = []
            for _ in range(bench.turns or 3):
                playing = [both.submit(time, command, table, **options) for time in (earlier, ours)]
                turns.append([each.result().cpu_seconds for each in playing])
            before, now = map(list, zip(*turns, strict=True))
            yield Figure(bench.beside(f"{what}, on a shared core"), "s", before, now)


def against_reference(bench: Bench) -> Iterator[Figure]:
    games, table = 100, gs.Experiment(players=list(LINEUP)).lineup()

    def scores() -> list[int]:
        return [score for game in range(games) for score in reference.play(table, game).scores]

    if scores() != list(programs.run(LINEUP, games, keep="games").games["score"]):
        raise Disagreement("the reference's scores")
    ours = partial(programs.speed, LINEUP, bench.games(400_000))
    timed = bench.in_turns(3, {"ours": ours, "reference": lambda: games / seconds(scores)})
    yield Figure("4 players, against the reference", "games/s", timed["ours"], timed["reference"])
