"""Plays an experiment, or a batch of them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import widest_half_width
from gorilla_sim.commands.base.arguments import listed_players, nothing_to_resume
from gorilla_sim.commands.base.session import Session
from gorilla_sim.commands.base.stored import Place, StoredRun, resumed_run
from gorilla_sim.commands.load.api import EXAMPLE_GAMES, FORCED, GAMES, batch_tables, checkpoint_tables
from gorilla_sim.commands.run.request import Flags, Plan, batch_of, command_for, plans_of, stored_command, stored_plans
from gorilla_sim.commands.run.risk import ForceHolds
from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.present.numbers import at_most
from gorilla_sim.runner.jobs import Job
from gorilla_sim.store.folder import find_run, inner_runs
from gorilla_sim.store.info import read_info
from gorilla_sim.store.parts import MEMORY_LIMIT
from gorilla_sim.store.reading import read_checkpoints
from gorilla_sim.store.results import Results

# What a resumed run may change: none of it changes a game.
CHANGEABLE = ("*experiment.games", "*experiment.risk.games", "*experiment.name", "precision", "runs.*.precision")
ROW_BYTES = {"summary": 0, "games": 40, "all": 250}  # in memory, for each player of each game of a usual length


def run(
    experiment: Source | Sequence[Source] = None,
    *,
    players: Iterable[AnyPlayer] | None = None,
    games: int | str | None = None,
    seed: int | str | None = None,
    set: Mapping[str, object] | None = None,
    risk_games: int | str | None = None,
    precision: float | str | None = None,
    keep: str | None = None,
    out: Place | None = None,
    overwrite: bool = False,
    resume: bool = False,
    trust: bool = False,
    threads: int | None = None,
    cluster: object = None,
    plots: bool = True,
    progress: bool = False,
) -> Results:
    """Plays an experiment, and tells who wins and what holding the gorilla costs.

    Args:
        experiment: an Experiment, the path of an experiment file or of a stored `run.json`, or a list of these for a
            batch. With neither this nor `players`, a default line-up plays.
        players, games, seed, set, risk_games: override the experiment. `set` maps dotted keys to values.
        precision: stop once every win rate is known to within this. `games` is then the most to play.
        keep: which raw tables to keep: "summary" (none), "games" (the default) or "all".
        out: the folder to write. Without it nothing is written.
        overwrite, resume: replace the run that is in `out`, or finish or extend it.
        trust: load the strategy files that a stored run names.
        threads, cluster: play on so many threads, or on a Dask scheduler's address or a Dask client.
        plots: whether `out` gets the pictures and the report.
        progress: whether to show a progress bar and messages on standard error.
    """
    named = listed_players(players)
    flags = Flags(named, games, seed, set, risk_games, keep, precision, trust)
    sources: list[Any] = list(experiment) if isinstance(experiment, list | tuple) else [experiment]
    earlier = resumed_run(out, "run", resume, named if experiment is None else (), trust)
    if resume and out and not earlier and experiment is None and not named and not overwrite:
        raise nothing_to_resume(out, "give players")

    plans, is_batch = _plans(experiment, flags, earlier)
    command = command_for(sources, flags, list(plans.values()), out)
    if out is None:
        _check_fits_in_memory(plans.values())
    options: dict[str, Any] = {"threads": threads, "cluster": cluster, "plots": plots, "progress": progress}
    if is_batch:
        request = {"runs": {name: plan.request for name, plan in plans.items()}}
    else:
        (request,) = (plan.request for plan in plans.values())
    strategies = [strategy for plan in plans.values() for strategy in plan.strategies]
    options |= {"changeable": CHANGEABLE, "resume": resume}
    session = Session(
        "batch" if is_batch else "run", request, strategies, command, out=out, overwrite=overwrite, **options
    )
    if earlier:
        _check_not_fewer_games(earlier, plans)
    with session:
        return _play_batch(session, plans, options) if is_batch else _play(session, *plans.values())


def _plans(experiment: Any, flags: Flags, earlier: StoredRun | None) -> tuple[dict[str, Plan], bool]:
    """The plans by name, and whether they are a batch."""
    request = earlier.request if earlier else {}
    if isinstance(experiment, list | tuple):
        return batch_of(experiment, flags, request), True
    plans = stored_plans(earlier, flags) if earlier and experiment is None else plans_of(experiment, flags, request)
    return plans, any(plan.stored and plan.stored.info["kind"] == "batch" for plan in plans.values())


def _jobs(plan: Plan) -> tuple[Job, ForceHolds]:
    experiment, lineup = plan.experiment, plan.experiment.lineup()
    names = [player.name for player in experiment.players]
    forced = ForceHolds(lineup, [names.index(name) for name in experiment.risk.players], experiment.risk.hold_seconds)
    return Job(GAMES, PlayGames(lineup, names, plan.keep), experiment.games), forced


def _play(session: Session, plan: Plan) -> Results:
    runner, experiment, precision = session.runner, plan.experiment, plan.precision
    if plan.stored and (old := plan.stored.info["engine_version"]) != ENGINE_VERSION:
        runner.say(
            f"{plan.stored.path} was played by engine version {old}. Version {ENGINE_VERSION} gives other games."
        )
    job, forced = _jobs(plan)
    facts: dict[str, Any] = {"stopped": "games"}
    if precision is None:
        runner.play([job], "Playing")
        games = job.games
    else:
        games, totals = runner.play_until(job, "Playing", lambda totals: widest_half_width(totals) <= precision)
        reached = widest_half_width(totals)
        facts = {"stopped": "precision" if reached <= precision else "games", "precision_reached": reached}
        runner.say(_why_stopped(games, precision, reached))
    runner.play([Job(FORCED, forced, min(experiment.risk.games, games))], "Replaying holds")
    if session.path:
        from gorilla_sim.commands.run.example_games import example_games

        session.store.save()
        facts[EXAMPLE_GAMES] = example_games(experiment, games)
    tables, measured = checkpoint_tables(experiment.to_dict(), session.store.checkpoints)
    return session.finish(tables, measured | facts)


def _play_batch(session: Session, plans: Mapping[str, Plan], options: Mapping[str, Any]) -> Results:
    session.runner.try_out([PlayGames(plan.experiment.lineup(), ()) for plan in plans.values()])
    if session.path and not options["resume"]:
        _check_subfolders_free(session.path, plans)
    session.store.begin()
    runs = {}
    for number, (name, plan) in enumerate(plans.items(), 1):
        session.runner.say(f"Experiment {number} of {len(plans)}: {name}")
        out = session.path and session.path / name
        command = stored_command([plan], out)
        with Session("run", plan.request, plan.strategies, command, out=out, within=session, **options) as inner:
            runs[name] = _play(inner, plan)
    return session.finish(batch_tables(runs), {"games": sum(run.info["games"] for run in runs.values())}, runs)


def _why_stopped(games: int, precision: float, reached: float) -> str:
    if reached <= precision:
        return f"Stopped after {games:,} games: every win rate is known to within {precision * 100:g}%."
    needed = float(f"{games * (reached / precision) ** 2 * 1.1:.2g}")
    return (
        f"Stopped at the limit of {games:,} games, short of the precision of {precision * 100:g}%: the win rates are "
        f"known to within {at_most(reached * 100)}%. It needs about --games {needed:,.0f}."
    )


def _check_fits_in_memory(plans: Iterable[Plan]) -> None:
    size = 0.0
    for plan in plans:
        # No win rate needs many more games than one of a half does.
        most = 1.2 / plan.precision**2 + 1000 if plan.precision else plan.experiment.games
        size += min(plan.experiment.games, most) * len(plan.experiment.players) * ROW_BYTES[plan.keep]
    if size > MEMORY_LIMIT:
        raise InputError(
            f"The raw tables of this run would take about {size / 1e9:,.1f} GB of memory, and the limit is "
            f'{MEMORY_LIMIT / 1e9:g} GB. Pass out="a/folder" to stream them to disk, or keep="summary".'
        )


def _check_subfolders_free(path: Path, names: Iterable[str]) -> None:
    earlier = find_run(path)
    for name in names:
        if earlier and name not in inner_runs(path, earlier) and find_run(path / name):
            raise InputError(f"{path / name} holds a run that is no part of {path}. Move it, or name another --out.")


def _check_not_fewer_games(earlier: StoredRun, plans: Mapping[str, Plan]) -> None:
    folders = (
        inner_runs(earlier.path, earlier.info) if "runs" in earlier.request else dict.fromkeys(plans, earlier.path)
    )
    for name, folder in folders.items():
        played, wanted = read_checkpoints(folder, read_info(folder)).played(GAMES), plans[name].experiment.games
        if wanted < played:
            raise InputError(
                f"Cannot resume {folder}: it already holds {played:,} games, and games is now {wanted:,}. "
                f"Give --games {played} or more."
            )
