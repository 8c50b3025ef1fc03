"""What changes if an option does: a plain run at every point of a grid, all on the same deals."""

from collections.abc import Sequence
from hashlib import sha256

import numpy as np
import pandas as pd

from gorilla_sim.analysis.breakdowns import overall_table
from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import summary_table
from gorilla_sim.commands.solve.search import holding_gain
from gorilla_sim.commands.solve.trials import Trials
from gorilla_sim.commands.sweep.grid import Point
from gorilla_sim.engine.records import Tally
from gorilla_sim.runner.jobs import Batch, Job
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import Estimate

# The sweep's column for each of a run's overall measures.
MEASURES = {"rounds": "mean_rounds", "seconds": "mean_seconds", "margin": "mean_margin", "comebacks": "comebacks"}


class PlayPoint(PlayGames):
    """Leaves out the curves, which would fill memory in a large grid."""

    def __call__(self, games: range) -> Batch:
        totals = super().__call__(games).tally
        kept = {name: sums.copy() for name, sums in totals.items() if name not in ("lengths", "fates")}
        return Batch(kept | {"fates": totals["fates"].sum(axis=2, keepdims=True)})


def sweep_tables(runner: Runner, points: Sequence[Point], solve: bool) -> dict[str, pd.DataFrame]:
    """`sweep` has a row for each point and player. With `solve`, `most_holding` has the point where it gains most."""
    jobs = [
        Job(_key(number, point), PlayPoint(point.experiment.lineup(), ()), point.experiment.games)
        for number, point in enumerate(points, 1)
    ]
    runner.try_out([job.task for job in jobs])
    frames = [_rows(point, totals) for point, totals in zip(points, runner.play(jobs, "Sweeping"), strict=True)]
    further = {}
    if solve:
        gains, further["most_holding"] = _solve(runner, points, [job.key for job in jobs])
        frames = [frame.assign(**_columns(gain, "holding_gain")) for frame, gain in zip(frames, gains, strict=True)]
    return {"sweep": pd.concat(frames, ignore_index=True), **further}


def _key(number: int, point: Point) -> str:
    """A point's games are the same however many are played, so a resumed sweep may ask for more."""
    data = point.experiment.to_dict()
    seats = [
        {key: value for key, value in seat.items() if key not in ("strategy", "label")} for seat in data["players"]
    ]
    values = [dict(player.strategy.parameters) for player in point.experiment.players]
    decisive = repr((seats, values, [data[key] for key in ("seed", "seating", "rules", "tempos")], point.keys))
    return f"point {number} {sha256(decisive.encode()).hexdigest()[:12]}"


def _rows(point: Point, totals: Tally) -> pd.DataFrame:
    data = point.experiment.stored()
    summary, overall = summary_table(data, totals), overall_table(data, totals).set_index("measure")
    measures = {
        name + end: overall.loc[measure, f"value{end}"]
        for measure, name in MEASURES.items()
        for end in ("", "_low", "_high")
    }
    return pd.DataFrame(point.keys | {name: summary[name] for name in summary} | measures)


def _solve(runner: Runner, points: Sequence[Point], keys: Sequence[str]) -> tuple[list[Estimate], pd.DataFrame]:
    """What the best card gains the first player at each point, and the largest gain measured once more."""
    # The card depends on how many games found it, so those are a part of its jobs' keys.
    keys = [f"{key} of {point.experiment.games}" for key, point in zip(keys, points, strict=True)]
    solved = []
    for number, ((_, experiment), key) in enumerate(zip(points, keys, strict=True), 1):
        runner.say(f"Solving point {number} of {len(points)}")
        solved.append(holding_gain(Trials(runner, 0, experiment.games, key), experiment.lineup()))
    best = int(np.argmax([gain.value for _, gain in solved]))
    shown, experiment = points[best]
    again = Trials(runner, 0, experiment.games, keys[best]).gain(
        experiment.lineup(), solved[best][0].strategy, "best point", "Measuring the best point again"
    )
    row = shown | {"player": experiment.players[0].name} | _columns(again, "holding_gain")
    return [gain for _, gain in solved], pd.DataFrame([row])


def _columns(estimate: Estimate, name: str) -> dict[str, float]:
    return {column: float(values[0]) for column, values in estimate.columns(name).items()}
