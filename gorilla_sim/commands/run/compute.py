"""Plays a run or a batch, and works out its tables from the checkpoints."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.doubt import DRAWS, PlayInDoubt, games_each, win_rates_in_doubt
from gorilla_sim.analysis.games import PlayGames, words
from gorilla_sim.analysis.replay import record_game, without_waits
from gorilla_sim.analysis.summary import (
    differences_table,
    game_figures,
    lengths_table,
    margins_table,
    neighbours_table,
    overall_table,
    points_table,
    summary_table,
    widest_half_width,
)
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.stored import open_run
from gorilla_sim.commands.run.changes import (
    MOST_SIDE_BY_SIDE,
    Side,
    changes_table,
    pairing_job,
    pairing_key,
    solved_tables,
    tables_of,
)
from gorilla_sim.commands.run.curves import (
    ForceHolds,
    best_holds_table,
    fates_table,
    holding_table,
    longest_hold,
    promising_rows,
    risk_table,
)
from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.engine.records import Records, Tally
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment, StoredExperiment
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.inputs.caller import option
from gorilla_sim.model.terms import WHOLE_WIN, Ending, Fate
from gorilla_sim.present.numbers import at_most
from gorilla_sim.runner import Job, Runner
from gorilla_sim.store import EXAMPLE_GAMES, GAMES
from gorilla_sim.store.folder import Folder, find_run, reading
from gorilla_sim.store.info import plain
from gorilla_sim.store.results import Later, Results, now
from gorilla_sim.store.tables import MEMORY_LIMIT, Checkpoints

# The keys of its other jobs.
HOLDING, FRESH_HOLDING = "holding", "fresh_holding"
FEW_HOLDS = "forced"  # version 1.0's curves, at `risk.hold_seconds` alone. They are read, and never added to.


# Win rates for all that is known of the players' speeds: one table, played at many speeds that could be theirs.


def in_doubt(experiment: StoredExperiment) -> bool:
    return any(player.doubt is not None for player in experiment.players)


def doubt_job(lineup: Lineup, games: int) -> Job:
    """For a run of so many games."""
    each = games_each(games)
    return Job(f"doubt:{each}", PlayInDoubt(lineup, each), each * DRAWS)


def doubt_tally(checkpoints: Checkpoints, games: int) -> Tally:
    """Empty until every draw has been played."""
    each = games_each(games)
    return checkpoints.latest(f"doubt:{each}") if checkpoints.played(f"doubt:{each}") == each * DRAWS else {}


def doubt_table(experiment: StoredExperiment, tally: Tally) -> pd.DataFrame:
    """Each player's mean win rate over the draws, and the central 95% of them."""
    ranges = win_rates_in_doubt(tally, varied=any(player.doubt for player in experiment.players))
    return pd.DataFrame({"player": experiment.names, **ranges.columns("win_rate")})


# A few games of a run that are worth watching: a hold that paid, a hold that was scooped, the closest finish.

SEARCHED = 500  # games; plenty for an example, and over in a moment


def example_games(experiment: Experiment, games: int | None = None) -> list[dict[str, Any]]:
    """Examples from the first of the run's `games`, as JSON data. A kind that does not occur there is left out."""
    lineup, searched = experiment.lineup(), min(SEARCHED, experiment.games if games is None else games)
    branches = branch_holds(lineup, range(searched), range(len(lineup.players)), longest_hold, most=1)
    played, holds, at_once = branches.played, branches.holds, branches.decisions
    actual = played.players[holds["game"], holds["player"]]
    won, scored = (actual[field].astype(np.int64) - at_once[field] for field in ("win", "score"))

    # A hold is best shown by one that decided the game, and then by one that lasted long enough to be seen.
    called = holds["fate"] == Fate.CALLED
    scooped = holds["fate"] == Fate.SCOOPED
    seen = np.minimum(holds["held_milliseconds"], 3000)
    picks = {
        "paid": _best(called & (won >= 0) & ((won > 0) | (scored > 0)), won, seen, holds["round"], scored),
        "scooped": _best(scooped, -won, at_once["fate"] == Fate.CALLED, seen, holds["round"], -scored),
    }
    examples: list[dict[str, Any]] = [
        {"kind": kind, "game": int(holds["game"][row]), "hold": _hold(holds[row], at_once[row])}
        for kind, row in picks.items()
        if row is not None
    ]
    scores = np.sort(played.players["score"], axis=1)
    closest = np.lexsort((scores[:, -1] - scores[:, 0], scores[:, -1] - scores[:, -2]))[0]
    examples.append({"kind": "closest", "game": int(closest)})
    return [
        example | {"searched": searched, "record": without_waits(record_game(experiment, example["game"]))}
        for example in examples
    ]


def _best(allowed: NDArray[np.bool_], *merits: NDArray[Any]) -> int | None:
    """The allowed row with the most of the first merit, then of the next."""
    rows = np.flatnonzero(allowed)
    return int(rows[np.lexsort([merit[rows] for merit in reversed(merits)])[-1]]) if rows.size else None


def _hold(hold: Records, at_once: Records) -> dict[str, Any]:
    """A hold, and how the game would have gone for its player had they called at once."""
    return {key: int(hold[key]) for key in ("player", "round", "ready_milliseconds", "held_milliseconds")} | {
        "score_at_once": int(at_once["score"]),
        "win_share_at_once": int(at_once["win"]) / WHOLE_WIN,
    }


# Every table of a run, from its checkpoints.


def run_tables(experiment: StoredExperiment, checkpoints: Checkpoints) -> dict[str, Later[pd.DataFrame]]:
    """By name, for the games that have been played."""
    if not (games := checkpoints.played(GAMES)):
        return {}
    totals, (key, risk_games) = checkpoints.latest(GAMES), _curves_job(experiment, checkpoints)
    forced = checkpoints.nearest(key, risk_games)[1]
    tables: dict[str, Later[pd.DataFrame]] = {
        "summary": partial(summary_table, experiment, totals),
        "risk": partial(risk_table, experiment, forced),
        "fates": partial(fates_table, experiment, totals),
        "differences": partial(differences_table, experiment, totals),
        "points": partial(points_table, experiment, totals),
        "neighbours": partial(neighbours_table, experiment, totals),
        "margins": partial(margins_table, totals),
        "lengths": partial(lengths_table, totals),
        "overall": partial(overall_table, experiment, totals),
    }
    if key == HOLDING:
        tables["holding"] = partial(holding_table, experiment, forced)
    if key == HOLDING and forced:
        played, fresh = checkpoints.nearest(FRESH_HOLDING, risk_games)
        if played == risk_games or not len(promising_rows(experiment, forced)):
            tables["best_holds"] = partial(best_holds_table, experiment, forced, fresh)
    if in_doubt := doubt_tally(checkpoints, games):
        tables["doubt"] = partial(doubt_table, experiment, in_doubt)
    return tables


def run_facts(experiment: StoredExperiment, checkpoints: Checkpoints) -> dict[str, Any]:
    """For `run.json`."""
    if not (games := checkpoints.played(GAMES)):
        return {"games": 0}
    totals = checkpoints.latest(GAMES)
    figures = game_figures(experiment, totals)
    return {
        "games": games,
        "risk_games": _curves_job(experiment, checkpoints)[1],
        "mean_rounds": float(figures["mean_rounds"].value),
        "mean_seconds": float(figures["mean_seconds"].value),
        "endings": dict(zip(words(Ending), (totals["endings"] / games).tolist(), strict=True)),
        **{name: plain(list(figures[name])) for name in ("win_gap", "close_games")},
    }


def _curves_job(experiment: StoredExperiment, checkpoints: Checkpoints) -> tuple[str, int]:
    """Its key and its games. Version 1.0's few holds serve until the whole curves have caught up with them."""
    wanted = min(experiment.risk.games, checkpoints.played(GAMES))
    return max(((key, checkpoints.nearest(key, wanted)[0]) for key in (HOLDING, FEW_HOLDS)), key=lambda job: job[1])


# A run's results, worked out from the checkpoints in its folder.


def open_one(experiment: StoredExperiment, folder: Folder) -> Results:
    checkpoints = folder.checkpoints()
    tables = {name: now(table) for name, table in run_tables(experiment, checkpoints).items()}
    facts = run_facts(experiment, checkpoints)
    if (examples := folder.path / f"{EXAMPLE_GAMES}.json").is_file():
        with reading(examples):
            facts[EXAMPLE_GAMES] = json.loads(folder.read(examples.name))
    return Results(folder.info | facts, tables, folder.path, folder.parts(checkpoints))


def open_batch(folder: Folder) -> Results:
    runs = {name: open_run(inner) for name, inner in folder.inner_runs().items()}
    games = sum(run.info["games"] for run in runs.values())
    compared = folder.checkpoints() if folder.complete else Checkpoints()
    tables = batch_tables(runs, compared, folder.info.get("adapted", {}) if folder.complete else {})
    return Results(folder.info | {"games": games}, tables, folder.path, runs=runs)


def batch_tables(
    runs: Mapping[str, Results], compared: Checkpoints, adapted: Mapping[str, Any]
) -> dict[str, pd.DataFrame]:
    """`compared` has the games that each later run played side by side with the first, and `adapted` whole tables."""
    summaries = {name: run.summary for name, run in runs.items() if run.tables}
    if not summaries:
        return {}
    tables = {"summary": pd.concat(summaries, names=["experiment"]).reset_index(level=0).reset_index(drop=True)}
    (first, *later), tallies = runs, {}
    for name in later:
        games = min(runs[first].info["games"], runs[name].info["games"], MOST_SIDE_BY_SIDE)
        # Under the name alone lie games whose stalls were not counted.
        tallies[name] = compared.nearest(pairing_key(name), games)[1] or compared.nearest(name, games)[1]
    if tallies and all(tallies.values()) and len(summaries) == len(runs):
        tables["changes"] = changes_table({name: Side.of_run(run) for name, run in runs.items()}, tallies)
    return tables | tables_of(adapted)


# Plays the jobs of a run, or the runs of a batch.

ROW_BYTES = {"summary": 0, "games": 40, "all": 250}  # in memory, for each player of each game of a usual length
HOLD_COST = 12  # replaying one game's holds takes about as long as playing so many
DECISION_BYTES = 400  # the same, for each game whose holds are replayed


class Plan(NamedTuple):
    """What one run is to play."""

    playable: Experiment
    experiment: StoredExperiment
    keep: str
    precision: float | None


def play_run(plan: Plan, session: Session) -> Measured:
    runner, experiment, precision = session.runner, plan.playable, plan.precision
    if session.path is None:
        _check_fits_in_memory([plan])
    _check_not_fewer_games(session.path, session.store.checkpoints, experiment.games)
    job = Job(GAMES, PlayGames(experiment.lineup(), plan.experiment.names, plan.keep), experiment.games)
    facts: dict[str, Any] = {"stopped": "games"}
    replays = HOLD_COST * min(experiment.risk.games, job.games)
    with runner.part(job.games / (job.games + replays), stages=1 + in_doubt(plan.experiment)):
        if precision is None:
            runner.play([job], "Playing")
            games = job.games
        else:
            games, totals = runner.play_until(job, "Playing", lambda totals: widest_half_width(totals) <= precision)
            reached = widest_half_width(totals)
            facts = {"stopped": "precision" if reached <= precision else "games", "precision_reached": reached}
            runner.say(_why_stopped(games, precision, reached))
        if in_doubt(plan.experiment):
            runner.play([doubt_job(experiment.lineup(), games)], "Varying the speeds")
    if experiment.risk.games:
        _play_curves(plan, runner, min(experiment.risk.games, games))
    if session.path:
        session.store.save()
        facts[EXAMPLE_GAMES] = example_games(experiment, games)
    checkpoints = session.store.checkpoints
    return run_tables(plan.experiment, checkpoints), lambda: run_facts(plan.experiment, checkpoints) | facts


def _play_curves(plan: Plan, runner: Runner, games: int) -> None:
    task = ForceHolds.of(plan.playable, plan.keep)
    with runner.part(1, stages=2):  # the second may not be needed
        (forced,) = runner.play([Job(HOLDING, task, games)], "Replaying holds")
        if len(promising_rows(plan.experiment, forced)):
            runner.play([Job(FRESH_HOLDING, task.on_fresh_games(), games)], "Checking the best holds")


def play_batch(
    plans: Mapping[str, Plan], session: Session, play_one: Callable[[str], Results], solve: bool
) -> Measured:
    """All that could refuse one of them is checked before the first is played."""
    if session.path is None:
        _check_fits_in_memory(plans.values())
    elif session.store.goes_on:
        for name, folder in Folder.at(session.path).inner_runs().items():
            _check_not_fewer_games(folder, Folder.at(folder).checkpoints(), plans[name].experiment.games)
    else:
        _check_subfolders_free(session.path, plans)
    session.runner.try_out([PlayGames(plan.playable.lineup(), ()) for plan in plans.values()])
    session.store.begin()
    (first, *later), runs, runner = plans, {}, session.runner
    for name in plans:
        with runner.part((0.07 if solve else 0.95) / len(plans)):
            runs[name] = play_one(name)
    pairs = {
        name: [(plans[each].playable.lineup(), runs[each].info["games"]) for each in (first, name)] for name in later
    }
    with runner.part(0.01 if solve else 0.05):
        runner.play([pairing_job(name, *zip(*pair, strict=True)) for name, pair in pairs.items()], "Pairing the games")
    facts: dict[str, Any] = {"games": sum(run.info["games"] for run in runs.values())}
    if solve:
        with runner.part(0.92):
            tables = solved_tables(runner, {name: (plans[name].playable, runs[name].info["games"]) for name in plans})
        facts["adapted"] = plain({name: table.to_dict("list") for name, table in tables.items()})
    return batch_tables(runs, session.store.checkpoints, facts.get("adapted", {})), facts


def _why_stopped(games: int, precision: float, reached: float) -> str:
    if reached <= precision:
        return f"Stopped after {games:,} games: every win rate is known to within {precision * 100:g}%."
    needed = float(f"{games * (reached / precision) ** 2 * 1.1:.2g}")
    return (
        f"Stopped at the limit of {games:,} games, short of the precision of {precision * 100:g}%: the win rates are "
        f"known to within {at_most(reached * 100)}%. It needs about {option('games', int(needed))}."
    )


def _check_fits_in_memory(plans: Iterable[Plan]) -> None:
    size = 0.0
    for plan in plans:
        # No win rate needs many more games than one of a half does.
        most = 1.2 / plan.precision**2 + 1000 if plan.precision else plan.experiment.games
        games, risk = min(plan.experiment.games, most), plan.experiment.risk
        size += games * len(plan.experiment.players) * ROW_BYTES[plan.keep]
        size += min(games, risk.games) * len(risk.players) * DECISION_BYTES * (plan.keep == "all")
    if size > MEMORY_LIMIT:
        raise InputError(
            f"The raw tables of this run would take about {size / 1e9:,.1f} GB of memory, and the limit is "
            f'{MEMORY_LIMIT / 1e9:g} GB. Pass out="a/folder" to stream them to disk, or keep="summary".'
        )


def _check_subfolders_free(path: Path, names: Iterable[str]) -> None:
    earlier = find_run(path)
    for name in names:
        if earlier and name not in earlier.inner_runs() and find_run(path / name):
            raise InputError(f"{path / name} holds a run that is no part of {path}. Move it, or name another folder.")


def _check_not_fewer_games(folder: Path | None, checkpoints: Checkpoints, wanted: int) -> None:
    if wanted < (played := checkpoints.played(GAMES)):
        raise InputError(
            f"Cannot resume {folder}: it already holds {played:,} games, and games is now {wanted:,}. "
            f"Give {option('games', played)} or more."
        )
