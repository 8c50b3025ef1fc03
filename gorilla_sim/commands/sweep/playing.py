"""A point's games, and the figures that they give."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any

import pandas as pd

from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import summary_table
from gorilla_sim.analysis.whole_game import game_figures
from gorilla_sim.commands.sweep.grid import Point
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.runner.jobs import Batch, Job
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import Estimate

MOST_RECOUNTED = 100_000  # games, at a point whose saved games were not counted as close or not


class PlayPoint(PlayGames):
    """Leaves out the curves, which would fill memory in a large grid."""

    def __call__(self, games: range) -> Batch:
        totals = super().__call__(games).tally
        kept = {name: sums.copy() for name, sums in totals.items() if name not in ("lengths", "fates")}
        return Batch(kept | {"fates": totals["fates"].sum(axis=2, keepdims=True)})


def job_key(point: Point) -> str:
    """A point's games are the same however many are played, so a resumed sweep may ask for more."""
    data = point.experiment.to_dict()
    seats = [
        {key: value for key, value in seat.items() if key not in ("strategy", "label")} for seat in data["players"]
    ]
    values = [player.strategy.stored_parameters for player in point.experiment.players]
    decisive = repr((seats, values, [data[key] for key in ("seed", "seating", "rules", "tempos")], point.keys))
    return f"point {point.number} {sha256(decisive.encode()).hexdigest()[:12]}"


def point_job(point: Point, lineup: Lineup, purpose: str = "") -> Job:
    return Job(f"{job_key(point)} {purpose}".strip(), PlayPoint(lineup, ()), point.experiment.games)


def play_points(runner: Runner, points: Sequence[Point], jobs: Sequence[Job], label: str) -> pd.DataFrame:
    """A row for each `point`, which is its number, and player."""
    tallies = runner.play(jobs, label)
    lacking = [at for at, tally in enumerate(tallies) if "close" not in tally]  # begun by version 1.0
    again = [Job(f"{jobs[at].key} close", jobs[at].task, min(jobs[at].games, MOST_RECOUNTED)) for at in lacking]
    for at, tally in zip(lacking, runner.play(again, "Counting close games"), strict=True):
        tallies[at] = tallies[at] | {"close": tally["close"]}
    return pd.concat(map(_rows, points, tallies), ignore_index=True)


def _rows(point: Point, totals: Tally) -> pd.DataFrame:
    experiment = point.experiment.stored()
    summary = summary_table(experiment, totals)
    columns: dict[str, Any] = {"point": point.number, **point.keys, **{name: summary[name] for name in summary.columns}}
    for name, figure in game_figures(experiment, totals).items():
        columns |= as_columns(figure, name)
    return pd.DataFrame(columns)


def as_columns(estimate: Estimate, name: str) -> dict[str, float]:
    return {column: float(values[0]) for column, values in estimate.columns(name).items()}
