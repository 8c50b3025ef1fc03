"""The programs that are timed."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter, sleep
from typing import Any

import psutil

import gorilla_sim as gs
from benchmarks.turns import seconds

HERE = Path(__file__).parent
LINEUP = ("instant", "hold_seconds:2", "hold_cards:1", "hold_cards:3")
CLI = (sys.executable, "-c", "from gorilla_sim.cli.main import main; main()")


def lineup(size: int) -> list[str]:
    return list(islice(cycle(LINEUP), size))


@cache
def build(source: str, scratch: Path, *flags: str) -> Path:
    program = scratch / (source + "".join(flags))
    compiler = os.environ.get("CC", "cc")
    subprocess.run([compiler, "-O3", "-march=native", *flags, "-o", program, HERE / f"{source}.c", "-lm"], check=True)
    return program


def baseline(program: Path, size: int, games: int) -> dict[str, Any]:
    """The C program's own report. Its clock leaves out its start-up."""
    report: dict[str, Any] = json.loads(subprocess.check_output([program, str(games), *lineup(size)]))
    return report


def run(players: Sequence[str], games: int, **options: Any) -> gs.Results:
    plain: dict[str, Any] = {"keep": "summary", "risk_games": 0, "threads": 1, "plots": False}
    return gs.run(gs.Experiment(players=list(players), games=games), **plain | options)


def speed(players: Sequence[str], games: int, **options: Any) -> float:
    """Games a second through `gs.run`, all told, once the code is loaded."""
    run(players, 20, **options)
    return games / seconds(lambda: run(players, games, **options))


def elsewhere(call: str, settings: Mapping[str, str]) -> Any:
    """The value of a call of this module's, made in a new process with those environment variables."""
    script = f"import json; from benchmarks.rivals import *; print(json.dumps({call}))"
    return json.loads(
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, **settings}, cwd=HERE.parent)
    )


def process(command: Sequence[str], folder: Path, **settings: str) -> float:
    """The seconds that a whole process takes."""
    environment = os.environ | settings
    return seconds(lambda: subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True))


def watched(command: Sequence[str], folder: Path) -> tuple[float, float]:
    """A whole process's seconds, and its peak resident megabytes as seen every 20 ms."""
    start, peak = perf_counter(), 0
    child = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while child.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, child.memory_info().rss)
        sleep(0.02)
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return perf_counter() - start, peak / 1e6


def compile_seconds(file: str) -> tuple[float, float]:
    """For a process with an empty cache: what the kernel takes, numba's start included, and then one strategy."""
    from gorilla_sim.engine import code

    question = gs.Experiment(players=[file, file]).lineup().players[0].strategy.call_question
    return seconds(lambda: code.kernel(4)), seconds(lambda: code.question(question))
