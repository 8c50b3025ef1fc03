"""The line-up that is timed, and the two programs that play it: the checkout in this process, and the C baseline."""

import json
import os
import subprocess
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import gorilla_sim as gs
from benchmarks.turns import seconds

LINEUP = ("instant", "hold_seconds:2", "hold_cards:1", "hold_cards:3")
PLAIN: dict[str, Any] = {"keep": "summary", "risk_games": 0, "threads": 1, "plots": False}


def lineup(size: int) -> list[str]:
    return list(islice(cycle(LINEUP), size))


def run(players: Sequence[str], games: int, **options: Any) -> gs.Results:
    return gs.run(players=list(players), games=games, **PLAIN | options)


def speed(players: Sequence[str], games: int, **options: Any) -> float:
    """Games a second through `gs.run`, all told, once the code is loaded."""
    run(players, 20, **options)
    return games / seconds(lambda: run(players, games, **options).summary)


def build(scratch: Path, *flags: str) -> Path:
    program, file = scratch / ("baseline" + "".join(flags)), Path(__file__).with_name("baseline.c")
    subprocess.run([os.environ.get("CC", "cc"), "-O3", "-march=native", *flags, "-o", program, file, "-lm"], check=True)
    return program


def baseline(program: Path, size: int, games: int) -> dict[str, Any]:
    """The C program's own report. Its clock leaves out its start-up."""
    report: dict[str, Any] = json.loads(subprocess.check_output([program, str(games), *lineup(size)]))
    return report
