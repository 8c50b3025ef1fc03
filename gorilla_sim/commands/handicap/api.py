"""Finds the handicaps that make a table fair."""

from collections.abc import Iterable

from gorilla_sim.commands.base.execute import execute
from gorilla_sim.commands.base.request import Count, Keys, Place
from gorilla_sim.commands.handicap.compute import HandicapRequest
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.sheets.cells import Spreadsheet
from gorilla_sim.store.results import Results


def handicap(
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
    """Finds the head starts, and the start delays, that bring everyone closest to an even share of the wins.

    `results.handicap` has a row for each player and kind of handicap, with its range as the speeds vary within their
    `doubt`. `results.comparison` has the delays in whole counts. `results.fairness` says whether each kind is enough:
    within 3 percentage points of an even share for head starts and whole counts, and within 1 for exact delays.

    Args:
        experiment: an Experiment or the path of an experiment file. Any handicaps in it are set aside.
            Or a score sheet, as `fit` takes it: the speeds are then fitted first.
        players: the table, in place of the experiment's. A name alone, as in "Ann@child", plays `instant`.
        games: the fresh games on which each answer is measured.

    The other options are those of `run`.
    """
    return execute(HandicapRequest, locals())
