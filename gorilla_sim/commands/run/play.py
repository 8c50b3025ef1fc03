"""Plays the jobs of a run, or the runs of a batch."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import widest_half_width
from gorilla_sim.commands.base.session import Measured, Session
from gorilla_sim.commands.run.changes import PlaySideBySide, side_by_side_games
from gorilla_sim.commands.run.curves import promising_rows
from gorilla_sim.commands.run.doubt import doubt_job, in_doubt
from gorilla_sim.commands.run.holding import ForceHolds
from gorilla_sim.commands.run.opening import batch_tables
from gorilla_sim.commands.run.tables import run_facts, run_tables
from gorilla_sim.commands.run.terms import EXAMPLE_GAMES, FRESH_HOLDING, GAMES, HOLDING
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import option
from gorilla_sim.present.numbers import at_most
from gorilla_sim.runner.jobs import Job
from gorilla_sim.runner.runner import Runner
from gorilla_sim.store.checkpoints import Checkpoints
from gorilla_sim.store.folder import find_run, inner_runs
from gorilla_sim.store.info import read_info
from gorilla_sim.store.parts import MEMORY_LIMIT
from gorilla_sim.store.reading import read_checkpoints

if TYPE_CHECKING:
    from gorilla_sim.commands.run.request import RunRequest

ROW_BYTES = {"summary": 0, "games": 40, "all": 250}  # in memory, for each player of each game of a usual length
DECISION_BYTES = 400  # the same, for each game whose holds are replayed


def play_run(request: "RunRequest", session: Session) -> Measured:
    runner, experiment, precision = session.runner, request.playable, request.precision
    if session.path is None:
        _check_fits_in_memory([request])
    _check_not_fewer_games(session.path, session.store.checkpoints, experiment.games)
    job = Job(GAMES, PlayGames(experiment.lineup(), request.experiment.names, request.keep), experiment.games)
    facts: dict[str, Any] = {"stopped": "games"}
    if precision is None:
        runner.play([job], "Playing")
        games = job.games
    else:
        games, totals = runner.play_until(job, "Playing", lambda totals: widest_half_width(totals) <= precision)
        reached = widest_half_width(totals)
        facts = {"stopped": "precision" if reached <= precision else "games", "precision_reached": reached}
        runner.say(_why_stopped(games, precision, reached))
    if in_doubt(request.experiment):
        runner.play([doubt_job(experiment.lineup(), games)], "Varying the speeds")
    if experiment.risk.games:
        _play_curves(request, runner, min(experiment.risk.games, games))
    if session.path:
        from gorilla_sim.commands.run.example_games import example_games

        session.store.save()
        facts[EXAMPLE_GAMES] = example_games(experiment, games)
    checkpoints = session.store.checkpoints
    return run_tables(request.experiment, checkpoints), lambda: run_facts(request.experiment, checkpoints) | facts


def _play_curves(request: "RunRequest", runner: Runner, games: int) -> None:
    task = ForceHolds.of(request.playable, request.keep)
    (forced,) = runner.play([Job(HOLDING, task, games)], "Replaying holds")
    if len(promising_rows(request.experiment, forced)):
        runner.play([Job(FRESH_HOLDING, task.on_fresh_games(), games)], "Checking the best holds")


def play_batch(requests: Mapping[str, "RunRequest"], session: Session) -> Measured:
    """All that could refuse one of them is checked before the first is played."""
    if session.path is None:
        _check_fits_in_memory(requests.values())
    elif session.resumed:
        for name, folder in inner_runs(session.path, read_info(session.path)).items():
            _check_not_fewer_games(folder, read_checkpoints(folder, read_info(folder)), requests[name].experiment.games)
    else:
        _check_subfolders_free(session.path, requests)
    session.runner.try_out([PlayGames(request.playable.lineup(), ()) for request in requests.values()])
    session.store.begin()
    runs = {}
    for number, (name, request) in enumerate(requests.items(), 1):
        session.runner.say(f"Experiment {number} of {len(requests)}: {name}")
        runs[name] = session.play_part(request, name)
    first, jobs = next(iter(requests.values())).playable.lineup(), []
    for name, games in side_by_side_games(runs).items():
        jobs.append(Job(name, PlaySideBySide((first, requests[name].playable.lineup())), games))
    session.runner.play(jobs, "Pairing the games")
    return batch_tables(runs, session.store.checkpoints), {"games": sum(run.info["games"] for run in runs.values())}


def _why_stopped(games: int, precision: float, reached: float) -> str:
    if reached <= precision:
        return f"Stopped after {games:,} games: every win rate is known to within {precision * 100:g}%."
    needed = float(f"{games * (reached / precision) ** 2 * 1.1:.2g}")
    return (
        f"Stopped at the limit of {games:,} games, short of the precision of {precision * 100:g}%: the win rates are "
        f"known to within {at_most(reached * 100)}%. It needs about {option('games', int(needed))}."
    )


def _check_fits_in_memory(requests: Iterable["RunRequest"]) -> None:
    size = 0.0
    for request in requests:
        # No win rate needs many more games than one of a half does.
        most = 1.2 / request.precision**2 + 1000 if request.precision else request.experiment.games
        games, risk = min(request.experiment.games, most), request.experiment.risk
        size += games * len(request.experiment.players) * ROW_BYTES[request.keep]
        size += min(games, risk.games) * len(risk.players) * DECISION_BYTES * (request.keep == "all")
    if size > MEMORY_LIMIT:
        raise InputError(
            f"The raw tables of this run would take about {size / 1e9:,.1f} GB of memory, and the limit is "
            f'{MEMORY_LIMIT / 1e9:g} GB. Pass out="a/folder" to stream them to disk, or keep="summary".'
        )


def _check_subfolders_free(path: Path, names: Iterable[str]) -> None:
    earlier = find_run(path)
    for name in names:
        if earlier and name not in inner_runs(path, earlier) and find_run(path / name):
            raise InputError(f"{path / name} holds a run that is no part of {path}. Move it, or name another folder.")


def _check_not_fewer_games(folder: Path | None, checkpoints: Checkpoints, wanted: int) -> None:
    if wanted < (played := checkpoints.played(GAMES)):
        raise InputError(
            f"Cannot resume {folder}: it already holds {played:,} games, and games is now {wanted:,}. "
            f"Give {option('games', played)} or more."
        )
