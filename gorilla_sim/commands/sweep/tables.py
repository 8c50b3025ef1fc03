"""What changes if an option does: a plain run at every point of a grid, and the best points again on fresh games."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from gorilla_sim.commands.sweep.cards import Solved
from gorilla_sim.commands.sweep.goals import ENDS, HOLDING, Goal, by_point, unbeaten
from gorilla_sim.commands.sweep.grid import Point
from gorilla_sim.commands.sweep.playing import as_columns, play_points, point_job
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import Estimate
from gorilla_sim.stats.seeds import fresh_seed


def sweep_tables(
    runner: Runner, points: Sequence[Point], goals: Sequence[Goal], solve: bool
) -> dict[str, pd.DataFrame]:
    """`sweep` has a row for each point and player. Goals add `best`, `solve` `most_holding`, both `best_held`."""
    jobs = [point_job(point, point.experiment.lineup()) for point in points]
    runner.try_out([job.task for job in jobs])
    table, solved, further = play_points(runner, points, jobs, "Sweeping"), {}, {}
    if solve:
        for point in points:
            runner.say(f"Solving point {point.number} of {len(points)}")
            solved[point.number] = Solved.at(runner, point)
        table = _with_gains(table, {number: each.gain for number, each in solved.items()})
        most = max(points, key=lambda point: float(solved[point.number].gain.value))
        again = as_columns(solved[most.number].gain_again(most.experiment.lineup(), "best point"), HOLDING)
        further["most_holding"] = pd.DataFrame([most.keys | {"player": most.experiment.players[0].name} | again])
    if goals:
        best = [point for point, kept in zip(points, unbeaten(by_point(table, goals), goals), strict=True) if kept]
        further["best"] = _again(runner, best, goals, solved, held=False)
        if solve:
            further["best_held"] = _again(runner, best, goals, solved, held=True)
    return {"sweep": table.drop(columns="point"), **further}


def _again(
    runner: Runner, points: Sequence[Point], goals: Sequence[Goal], solved: Mapping[int, Solved], held: bool
) -> pd.DataFrame:
    """The goals on fresh games, which are the same whether or not everyone plays the card, as they do if `held`."""
    lineups, jobs = list[Lineup](), []
    for point in points:
        lineup = point.experiment.lineup()
        lineups.append(lineup := solved[point.number].for_everyone(lineup) if held else lineup)
        purpose = f"held, of {point.experiment.games}" if held else "fresh"
        jobs.append(point_job(point, replace(lineup, seed=fresh_seed(lineup.seed, "sweep best")), purpose))
    table = play_points(runner, points, jobs, "Playing the cards" if held else "Measuring the best again")
    if any(goal.measure == HOLDING for goal in goals):
        stage = "everyone holds" if held else "best point"
        tables = zip(points, lineups, strict=True)
        table = _with_gains(table, {at.number: solved[at.number].gain_again(lineup, stage) for at, lineup in tables})
    columns = [*points[0].keys, *(goal.column + end for goal in goals for end in ENDS)]
    return by_point(table, goals)[columns].reset_index(drop=True)


def _with_gains(table: pd.DataFrame, gains: Mapping[int, Estimate]) -> pd.DataFrame:
    return table.join(pd.DataFrame([as_columns(gain, HOLDING) for gain in gains.values()], list(gains)), on="point")
