"""Plays an experiment at every point of a grid."""

from collections.abc import Iterable, Mapping

from gorilla_sim.commands.base.arguments import listed_players, nothing_to_resume
from gorilla_sim.commands.base.command_line import (
    table_command,
    vary_words,
)
from gorilla_sim.commands.base.session import Session
from gorilla_sim.commands.base.stored import Place, StoredRun, resumed_run
from gorilla_sim.commands.base.table import table_to_play
from gorilla_sim.commands.sweep.grid import as_data, grid, grid_values
from gorilla_sim.commands.sweep.tables import sweep_tables
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.keys import split_key
from gorilla_sim.experiment.reading import Source
from gorilla_sim.experiment.vary import Varied, Vary, read_vary
from gorilla_sim.inputs.mistakes import BadKeys
from gorilla_sim.store.results import Results
from gorilla_sim.store.store import reading

CHANGEABLE = ("experiment.games", "experiment.name", "experiment.risk.*", "as_given.*", "solve")


def sweep(
    experiment: Source = None,
    *,
    vary: Vary = None,
    solve: bool = False,
    players: Iterable[AnyPlayer] | None = None,
    games: int | str | None = None,
    seed: int | str | None = None,
    set: Mapping[str, object] | None = None,
    out: Place | None = None,
    overwrite: bool = False,
    resume: bool = False,
    trust: bool = False,
    threads: int | None = None,
    cluster: object = None,
    plots: bool = True,
    progress: bool = False,
) -> Results:
    """Plays an experiment for every combination of some keys' values. The main table is `results.sweep`.

    Args:
        experiment: an Experiment or the path of an experiment file.
        vary: dotted keys and their values, as in `{"rules.min_path": [1, 2, 4], "table_size": "2..5"}`, or the
            flag's own text. The grid may have up to 1,000 points, and all are checked before any is played.
        solve: also find what the best hold-or-play card gains the first player at each point.
        games: how many to play at each point.

    The other options are those of `run`.
    """
    named = listed_players(players)
    earlier = resumed_run(out, "sweep", resume, named, trust)
    varied = read_vary(vary) or (_stored_vary(earlier, trust) if earlier else {})
    if resume and out and not earlier and not varied:
        raise nothing_to_resume(out, "give --vary")
    values = grid_values(varied)
    try:
        base = table_to_play(experiment, named, games, seed, set, earlier)
    except BadKeys as error:
        # One player is enough for a sweep over the table size, which repeats them.
        if [mistake.key for mistake in error.mistakes] not in ([("players",)], [()]) or not _varies_size(values):
            raise
        base = table_to_play(experiment, named, games, seed, {"table_size": 2, **(set or {})}, earlier)
    points = grid(base, values)
    solve = bool(solve or (earlier and earlier.request.get("solve")))

    stored_values = {key: as_data(given) for key, given in values.items()}
    request = {
        "experiment": base.to_dict(),
        "as_given": base.to_dict(defaults=False),
        "vary": stored_values,
        "solve": solve,
    }
    if command := table_command("sweep", base, experiment, named, set):
        command += [*vary_words(stored_values), *["--solve"] * solve]
    # The base's strategies come first and in order, which is how a stored run finds them again.
    strategies = [player.strategy for player in base.players]
    varying = dict.fromkeys(player.strategy for point in points for player in point.experiment.players)
    strategies += {each.source_hash: each for each in varying if each not in strategies}.values()
    with Session(
        "sweep",
        request,
        strategies,
        command,
        out=out,
        overwrite=overwrite,
        resume=resume,
        threads=threads,
        cluster=cluster,
        plots=plots,
        progress=progress,
        changeable=CHANGEABLE,
    ) as session:
        return session.finish(sweep_tables(session.runner, points, solve), {"points": len(points)})


def _varies_size(keys: Iterable[str]) -> bool:
    return ("table_size",) in map(split_key, keys)


def _stored_vary(earlier: StoredRun, trust: bool) -> Varied:
    with reading(earlier.path):
        varied: Varied = {key: list(values) for key, values in earlier.request["vary"].items()}
    if ".py" in repr(list(varied.values())).lower() and not trust:
        raise InputError(
            f"{earlier.path} varies a strategy file, and a run's folder never runs Python by itself. "
            "Give --vary again, or pass --trust."
        )
    return varied
