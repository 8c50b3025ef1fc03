"""Finds the handicaps that make a table fair."""

from collections.abc import Iterable, Mapping

from gorilla_sim.commands.base.arguments import listed_players, nothing_to_resume
from gorilla_sim.commands.base.command_line import (
    table_command,
)
from gorilla_sim.commands.base.session import Session
from gorilla_sim.commands.base.stored import Place, resumed_run
from gorilla_sim.commands.base.table import table_to_play
from gorilla_sim.commands.handicap.tables import handicap_tables
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.store.results import Results

CHANGEABLE = ("experiment.games", "experiment.name", "experiment.risk.*")


def handicap(
    experiment: Source = None,
    *,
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
    """Finds the head starts, and the start delays, that bring everyone closest to an even share of the wins.

    `results.handicap` has a row for each player and kind of handicap. `results.fairness` says whether each kind is
    enough: within 3 percentage points of an even share for head starts, and within 1 for start delays.

    Args:
        experiment: an Experiment or the path of an experiment file. Any handicaps in it are set aside.
        players: the table, in place of the experiment's.
        games: the fresh games on which each answer is measured.

    The other options are those of `run`.
    """
    named = listed_players(players)
    earlier = resumed_run(out, "handicap", resume, named, trust)
    if experiment is None and not named and not earlier:
        if resume and out:
            raise nothing_to_resume(out, "give players")
        raise InputError(
            "Say who plays: give an experiment file, or --player for each, such as -p Ann=instant -p Ben=instant@child."
        )
    table = table_to_play(experiment, named, games, seed, set, earlier)
    with Session(
        "handicap",
        {"experiment": table.to_dict()},
        [player.strategy for player in table.players],
        table_command("handicap", table, experiment, named, set),
        out=out,
        overwrite=overwrite,
        resume=resume,
        threads=threads,
        cluster=cluster,
        plots=plots,
        progress=progress,
        changeable=CHANGEABLE,
    ) as session:
        return session.finish(handicap_tables(session.runner, table), {})
