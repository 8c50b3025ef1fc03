"""Learns a real table's speeds from its score sheet, or from a stopwatch."""

from collections.abc import Iterable
from typing import cast

from gorilla_sim.commands.base.execute import execute
from gorilla_sim.commands.base.request import Count, Keys, Place
from gorilla_sim.commands.fit.compute import FitRequest, FitResults
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.sheets.cells import Spreadsheet


def fit(
    scores: Spreadsheet | None = None,
    *,
    times: Spreadsheet | None = None,
    experiment: Source = None,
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
) -> FitResults:
    """Infers each player's speed, and the doubt that is left in it.

    `results.speeds` has a row for each player. `results.experiment` is the table at those speeds, ready for any other
    command, and `results.check` says whether the model would write a sheet like this one.

    Args:
        scores: the final scores of real games, as a DataFrame or the path of a CSV or xlsx file.
        times: stopwatch timings, in the same forms, with the columns player, action and seconds.
        experiment: the rules, strategies, tempos and handicaps under which the games were played. By default everyone
            is an `instant` adult, under the printed rules.
        players: in place of the experiment's. Those who are only in the sheet join them.
        games: the games to simulate in each of four passes, at the least; 100,000 by default.

    The other options are those of `run`.
    """
    return cast(FitResults, execute(FitRequest, locals()))
