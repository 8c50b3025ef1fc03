"""Simulated families whose speeds are known, for the studies of the score book."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

import gorilla_sim as gs
from reports.estimates import Estimate
from reports.lab import Lab, engine_version

NAMES = "ABCDE"
UNEVEN = (1.25, 1.1, 0.9, 0.65)

Row = dict[str, Any]


def growing(others: Sequence[float], first: float, last: float, games: int) -> list[list[float]]:
    """Each game's speeds, with the last player's changing evenly."""
    return [[*others, float(speed)] for speed in np.linspace(first, last, games)]


def played(speeds: Sequence[float], handicaps: Mapping[str, Sequence[float]], **options: Any) -> gs.Results:
    """`handicaps` has everyone's `head_start` or `start_delay`, or neither."""
    players = [
        gs.Player("instant", name=NAMES[at], speed=speed, **{key: each[at] for key, each in handicaps.items()})
        for at, speed in enumerate(speeds)
    ]
    return gs.run(players=players, risk_games=0, threads=1, **options)


def noted(speeds: Sequence[float], handicaps: Mapping[str, Sequence[float]], seed: int, games: int = 1) -> list[Row]:
    """Rows of a score sheet."""
    scores = played(speeds, handicaps, games=games, seed=seed).games["score"].to_numpy().reshape(games, -1)
    columns = {f"{NAMES[at]} {key}": amount for key, each in handicaps.items() for at, amount in enumerate(each)}
    return [dict(zip(NAMES, row, strict=False)) | columns for row in scores.tolist()]


def in_processes(lab: Lab, name: str, follow: Callable[..., list[Row]], families: Sequence[Any]) -> pd.DataFrame:
    """The rows of `follow(number, family, is_tiny)` for each family. Much of a small fit is Python."""
    file = lab.runs / f"{name}-{lab.scale:g}-{len(families)}-{engine_version()}.csv"
    if not (lab.resume and file.exists()):
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            found = pool.map(follow, range(len(families)), families, [lab.scale < 1] * len(families))
            frame = pd.DataFrame(row for rows in found for row in rows)
        lab.runs.mkdir(parents=True, exist_ok=True)
        frame.to_csv(file, index=False)
    return pd.read_csv(file)


def mean(values: pd.Series) -> Estimate:
    """Student's interval, with a value for each family."""
    reach = stats.t.isf(0.025, len(values) - 1) * stats.sem(values)
    return Estimate(float(values.mean()), float(values.mean() - reach), float(values.mean() + reach))
