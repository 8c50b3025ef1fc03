"""Finds what each player should change."""

from collections.abc import Iterable

from gorilla_sim.commands.advise.compute import AdviseRequest
from gorilla_sim.commands.base.execute import execute
from gorilla_sim.commands.base.request import Count, Keys, Place
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.sheets.cells import Spreadsheet
from gorilla_sim.store.results import Results


def advise(
    experiment: Source | Spreadsheet = None,
    *,
    players: Iterable[AnyPlayer] | None = None,
    games: Count = None,
    seed: Count = None,
    set: Keys = None,
    out: Place | None = None,
    overwrite: bool = False,
    resume: bool = False,
    trust: bool = False,
    threads: int | None = None,
    cluster: object = None,
    plots: bool = True,
    progress: bool = False,
) -> Results:
    """Ranks what each player could change: a quicker action, fewer slips, another way to call, or another seat.

    `results.advice` has a row for each player and change, with what it adds to their win rate.

    Args:
        experiment: an Experiment or the path of an experiment file. Or a score sheet, as `fit` takes it: the speeds
            are then fitted first.
        players: the table, in place of the experiment's. A name alone, as in "Ann@child", calls at once.
        games: the games on which every change is measured. The search for each short rule grows in proportion.

    The other options are those of `run`.
    """
    return execute(AdviseRequest, locals())
