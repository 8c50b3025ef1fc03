"""The engine's speed on one thread, against the C baseline, the reference, and itself."""

from collections.abc import Iterator, Mapping
from functools import partial
from math import sqrt
from pathlib import Path
from tempfile import mkdtemp

import gorilla_sim as gs
from benchmarks import rivals
from benchmarks.rivals import LINEUP, lineup
from benchmarks.turns import Bench, Figure, seconds
from gorilla_sim.engine import reference
from gorilla_sim.engine.machine import target

SIZES = (2, 4, 5, 8)
TARGETS = {"AVX-512": {2: 2.5, 4: 3, 5: 2.5, 8: 2}, "AVX2": {2: 1.7, 4: 2, 5: 1.7, 8: 1.3}}
VECTORS = "AVX-512" if target.AVX512 else "AVX2" if "+avx2" in target.FEATURES else "other vectors"

EXPRESSIONS = ("when:true", "when:held_for >= 2", "when:laid_since_ready >= 1", "when:laid_since_ready >= 3")


class Disagreement(AssertionError):
    """Two rivals do not play the same game, so their speeds mean nothing."""


def against_c(bench: Bench) -> Iterator[Figure]:
    yield from _against_c(bench, VECTORS, rivals.build("baseline", bench.scratch), {})


def avx2(bench: Bench) -> Iterator[Figure]:
    if target.AVX512:
        features = target.FEATURES.replace("+avx512", "-avx512").replace("+evex512", "-evex512")
        program = rivals.build("baseline", bench.scratch, "-mno-avx512f")
        yield from _against_c(bench, "AVX2", program, {"NUMBA_CPU_FEATURES": features})


def _against_c(bench: Bench, vectors: str, program: Path, settings: Mapping[str, str]) -> Iterator[Figure]:
    games = bench.games(600_000)
    for size in SIZES:
        theirs = [player["win_rate"] for player in rivals.baseline(program, size, games)["players"]]
        rates = rivals.elsewhere(f"list(run(lineup({size}), {games}).summary.win_rate)", settings)
        if any(abs(a - b) > 4.5 * sqrt(0.5 / games) for a, b in zip(rates, theirs, strict=True)):
            raise Disagreement(f"win rates {rates} against the C program's {theirs}")
        timed = bench.in_turns(
            {
                "ours": partial(rivals.elsewhere, f"speed(lineup({size}), {3 * games})", settings),
                "C": partial(_c_speed, program, size, games),
            }
        )
        what = f"{size} players, {vectors}, against C"
        yield Figure(what, "games/s", timed["ours"], timed["C"], at_least=TARGETS.get(vectors, {}).get(size))


def _c_speed(program: Path, size: int, games: int) -> float:
    return float(rivals.baseline(program, size, games)["games_per_second"])


def against_reference(bench: Bench) -> Iterator[Figure]:
    games = bench.games(100)

    def scores(size: int) -> list[int]:
        table = gs.Experiment(players=lineup(size)).lineup()
        return [score for game in range(games) for score in reference.play(table, game).scores]

    def speed(size: int) -> float:
        return games / seconds(partial(scores, size))

    for size in SIZES:
        if scores(size) != list(rivals.run(lineup(size), games, keep="games").games["score"]):
            raise Disagreement(f"the reference's scores at {size} players")
        ours = partial(rivals.speed, lineup(size), bench.games(500_000))
        timed = bench.in_turns({"ours": ours, "reference": partial(speed, size)})
        yield Figure(f"{size} players, against the reference", "games/s", timed["ours"], timed["reference"])


def plugins(bench: Bench) -> Iterator[Figure]:
    files = [str(bench.scratch / f"plugin_{number}.py") for number in range(4)]
    answers = ("True", "view.held_for >= 2", "view.laid_since_ready >= 1", "view.laid_since_ready >= 3")
    for file, answer in zip(files, answers, strict=True):
        Path(file).write_text(f"from gorilla_sim import strategy\n@strategy\ndef mine(view):\n    return {answer}\n")
    tables = {"built-in": LINEUP, "expression": EXPRESSIONS, "file": tuple(files)}
    if len({tuple(rivals.run(table, 1000).summary["win_rate"]) for table in tables.values()}) > 1:
        raise Disagreement("plug-ins that are written like the built-ins")
    speeds = {kind: partial(rivals.speed, table, bench.games(10**6)) for kind, table in tables.items()}
    timed = bench.patiently().in_turns(speeds)
    for kind in "expression", "file":
        yield Figure(f"Four {kind} strategies, against built-ins", "games/s", timed[kind], timed["built-in"], 0.85)

    call = f"compile_seconds({files[1]!r})"
    cold = [
        rivals.elsewhere(call, {"GORILLA_SIM_CACHE": mkdtemp(dir=bench.scratch)}) for _ in range(min(bench.turns, 3))
    ]
    kernel, strategy = map(list, zip(*cold, strict=True))
    yield Figure("Compiling a new strategy, against the kernel", "s", strategy, kernel, at_most=0.2)


def forced(bench: Bench) -> Iterator[Figure]:
    games = bench.games(200_000)
    replays = int(rivals.run(LINEUP, games, risk_games=games).risk["holds"].sum())
    timed = bench.in_turns(
        {
            "plain": lambda: 1e9 / rivals.speed(LINEUP, 5 * games),
            "both": lambda: 1e9 * seconds(lambda: rivals.run(LINEUP, games, risk_games=games)),
        }
    )
    each = [(both - games * plain) / replays for plain, both in zip(timed["plain"], timed["both"], strict=True)]
    yield Figure("A hold at one forced time, against a plain game", "ns", each, timed["plain"], at_most=1)
