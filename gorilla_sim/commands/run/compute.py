"""Plays a run or a batch, and works out its tables from the checkpoints."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis import summary
from gorilla_sim.analysis.doubt import DRAWS, PlayInDoubt, games_each, win_rates_in_doubt
from gorilla_sim.analysis.games import RECOUNT, PlayGames, with_close_games, words
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.stored import open_run
from gorilla_sim.commands.run.curves import ALL, Curves, ForceHolds, fates_table, longest_hold
from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.engine.records import Records, Tally
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment, StoredExperiment
from gorilla_sim.inputs.caller import option
from gorilla_sim.model.terms import WHOLE_WIN, Ending, Fate
from gorilla_sim.present.playback import record_game
from gorilla_sim.present.words import at_most
from gorilla_sim.runner import Job, Runner
from gorilla_sim.store import EXAMPLE_GAMES, GAMES
from gorilla_sim.store.folder import Folder, find_run, reading
from gorilla_sim.store.info import plain
from gorilla_sim.store.results import Later, Results, now
from gorilla_sim.store.tables import MEMORY_LIMIT, Checkpoints
from gorilla_sim.store.upgrade import coarse_curves, paired_without_stalls

if TYPE_CHECKING:
    from gorilla_sim.commands.run.request import RunRequest

HOLDING, FRESH_HOLDING, DOUBT = "holding", "fresh_holding", "doubt:{}"  # the keys of its other jobs

ROW_BYTES = {"summary": 0, "games": 40, "all": 250}  # in memory, for each player of each game of a usual length
DECISION_BYTES = 400  # the same, for each game whose holds are replayed
HOLD_COST = 12  # replaying one game's holds takes about as long as playing so many


def play_run(request: "RunRequest", session: Session) -> Measured:
    runner, experiment, checkpoints = session.runner, request.experiment, session.store.checkpoints
    if session.path is None:
        _check_fits_in_memory([request])
    _check_not_fewer_games(session.path, checkpoints, experiment.games)
    replays = HOLD_COST * min(experiment.risk.games, experiment.games)
    with runner.meanwhile(lambda: ForceHolds.of(request.playable).prepare()) if replays else nullcontext():
        with runner.part(experiment.games / (experiment.games + replays), stages=1 + has_doubt(experiment)):
            games, facts = _play_games(request, runner)
            plain_job = Job(GAMES, PlayGames(request.playable.lineup(), ()), games)
            with_close_games(runner, [plain_job], [checkpoints.latest(GAMES)])
            if has_doubt(experiment):
                task = PlayInDoubt(request.playable.lineup(), games_each(games))
                runner.play([Job(DOUBT.format(task.each), task, task.each * DRAWS)], "Varying the speeds")
        if replays:
            _play_curves(request, runner, min(experiment.risk.games, games))
    if session.path:
        session.store.save()
        facts[EXAMPLE_GAMES] = example_games(request.playable, games)
    return _tables(experiment, checkpoints), lambda: _facts(experiment, checkpoints) | facts


def has_doubt(experiment: StoredExperiment) -> bool:
    return any(player.doubt is not None for player in experiment.players)


def _play_games(request: "RunRequest", runner: Runner) -> tuple[int, dict[str, Any]]:
    """Gives how many it played, and the facts of why it stopped there."""
    experiment, precision = request.experiment, request.precision
    job = Job(GAMES, PlayGames(request.playable.lineup(), experiment.names, request.keep), experiment.games)
    if precision is None:
        runner.play([job], "Playing")
        return job.games, {"stopped": "games"}
    games, totals = runner.play_until(job, "Playing", lambda totals: summary.widest_half_width(totals) <= precision)
    reached = summary.widest_half_width(totals)
    if reached <= precision:
        runner.say(f"Stopped after {games:,} games: every win rate is known to within {precision * 100:g}%.")
    else:
        needed = float(f"{games * (reached / precision) ** 2 * 1.1:.2g}")
        runner.say(
            f"Stopped at the limit of {games:,} games, short of the precision of {precision * 100:g}%: the win rates "
            f"are known to within {at_most(reached * 100)}%. It needs about {option('games', int(needed))}."
        )
    return games, {"stopped": "precision" if reached <= precision else "games", "precision_reached": reached}


def _play_curves(request: "RunRequest", runner: Runner, games: int) -> None:
    task = ForceHolds.of(request.playable, request.keep)
    with runner.part(1, stages=2):  # the second may not be needed
        (forced,) = runner.play([Job(HOLDING, task, games)], "Replaying holds")
        if Curves.whole(request.experiment, games, forced).promising:
            runner.play([Job(FRESH_HOLDING, task.on_fresh_games(), games)], "Checking the best holds")


def _check_fits_in_memory(requests: Iterable["RunRequest"]) -> None:
    size = 0.0
    for run in requests:
        # No win rate needs many more games than one of a half does.
        most = 1.2 / run.precision**2 + 1000 if run.precision else run.experiment.games
        games, risk = min(run.experiment.games, most), run.experiment.risk
        size += games * len(run.experiment.players) * ROW_BYTES[run.keep]
        size += min(games, risk.games) * len(risk.players) * DECISION_BYTES * (run.keep == "all")
    if size > MEMORY_LIMIT:
        raise InputError(
            f"The raw tables of this run would take about {size / 1e9:,.1f} GB of memory, and the limit is "
            f'{MEMORY_LIMIT / 1e9:g} GB. Pass out="a/folder" to stream them to disk, or keep="summary".'
        )


def _check_not_fewer_games(folder: Path | None, checkpoints: Checkpoints, wanted: int) -> None:
    if wanted < (played := checkpoints.played(GAMES)):
        raise InputError(
            f"Cannot resume {folder}: it already holds {played:,} games, and games is now {wanted:,}. "
            f"Give {option('games', played)} or more."
        )


# A run's results, from its checkpoints.


def open_one(experiment: StoredExperiment, folder: Folder) -> Results:
    checkpoints = folder.checkpoints()
    tables = {name: now(table) for name, table in _tables(experiment, checkpoints).items()}
    facts = _facts(experiment, checkpoints)
    if (examples := folder.path / f"{EXAMPLE_GAMES}.json").is_file():
        with reading(examples):
            facts[EXAMPLE_GAMES] = json.loads(folder.read(examples.name))
    return Results(folder.info | facts, tables, folder.path, folder.parts(checkpoints))


def _tables(experiment: StoredExperiment, checkpoints: Checkpoints) -> dict[str, Later[pd.DataFrame]]:
    """By name, for the games that have been played."""
    if not (games := checkpoints.played(GAMES)):
        return {}
    totals, curves = checkpoints.latest(GAMES), _curves(experiment, checkpoints)
    tables: dict[str, Later[pd.DataFrame]] = {
        "summary": partial(summary.summary_table, experiment, totals),
        "risk": curves.risk,
        "fates": partial(fates_table, experiment, totals),
        "differences": partial(summary.differences_table, experiment, totals),
        "points": partial(summary.points_table, experiment, totals),
        "neighbours": partial(summary.neighbours_table, experiment, totals),
        "margins": partial(summary.margins_table, totals),
        "lengths": partial(summary.lengths_table, totals),
        "overall": partial(summary.overall_table, experiment, totals),
    }
    if curves.cards:  # coarse curves have only what `risk` shows
        tables["holding"] = curves.holding
        checked, fresh = checkpoints.nearest(FRESH_HOLDING, curves.games)
        if curves.games and (checked == curves.games or not curves.promising):
            tables["best_holds"] = partial(curves.best_holds, fresh)
    if checkpoints.played(key := DOUBT.format(games_each(games))) == games_each(games) * DRAWS:
        tables["doubt"] = partial(_doubt_table, experiment, checkpoints.latest(key))
    return tables


def _facts(experiment: StoredExperiment, checkpoints: Checkpoints) -> dict[str, Any]:
    """For `run.json`."""
    if not (games := checkpoints.played(GAMES)):
        return {"games": 0}
    totals = checkpoints.latest(RECOUNT.format(GAMES)) | checkpoints.latest(GAMES)
    figures = summary.game_figures(experiment, totals)
    return {
        "games": games,
        "risk_games": _curves(experiment, checkpoints).games,
        "mean_rounds": float(figures["mean_rounds"].value),
        "mean_seconds": float(figures["mean_seconds"].value),
        "endings": dict(zip(words(Ending), (totals["endings"] / games).tolist(), strict=True)),
        **{name: plain(list(figures[name])) for name in ("win_gap", "close_games")},
    }


def _curves(experiment: StoredExperiment, checkpoints: Checkpoints) -> Curves:
    """Those that rest on the most games."""
    wanted = min(experiment.risk.games, checkpoints.played(GAMES))
    whole = Curves.whole(experiment, *checkpoints.nearest(HOLDING, wanted))
    coarse = Curves(experiment, *coarse_curves(checkpoints, wanted), [ALL], experiment.risk.hold_seconds)
    return coarse if coarse.games > whole.games else whole


def _doubt_table(experiment: StoredExperiment, tally: Tally) -> pd.DataFrame:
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
        example | {"searched": searched, "record": record_game(experiment, example["game"], waits=False)}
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


# A batch: several runs, each in its own folder, and what changes from the first to the others.


def play_batch(
    plans: Mapping[str, "RunRequest"], session: Session, play_one: Callable[[str], Results], solve: bool
) -> Measured:
    """All that could refuse one of them is checked before the first is played."""
    from gorilla_sim.commands.run.changes import pairing_job, solved_tables  # which one run need not wait for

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
    from gorilla_sim.commands.run.changes import MOST_SIDE_BY_SIDE, Side, changes_table, pairing_key, tables_of

    summaries = {name: run.summary for name, run in runs.items() if run.tables}
    if not summaries:
        return {}
    tables = {"summary": pd.concat(summaries, names=["experiment"]).reset_index(level=0).reset_index(drop=True)}
    (first, *later), tallies = runs, {}
    for name in later:
        games = min(runs[first].info["games"], runs[name].info["games"], MOST_SIDE_BY_SIDE)
        tallies[name] = compared.nearest(pairing_key(name), games)[1] or paired_without_stalls(compared, name, games)
    if tallies and all(tallies.values()) and len(summaries) == len(runs):
        tables["changes"] = changes_table({name: Side.of_run(run) for name, run in runs.items()}, tallies)
    return tables | tables_of(adapted)


def _check_subfolders_free(path: Path, names: Iterable[str]) -> None:
    earlier = find_run(path)
    for name in names:
        if earlier and name not in earlier.inner_runs() and find_run(path / name):
            raise InputError(f"{path / name} holds a run that is no part of {path}. Move it, or name another folder.")
