"""Plays an experiment at every point of a grid."""

from collections.abc import Iterable

from gorilla_sim.commands.base.execute import execute
from gorilla_sim.commands.base.request import Count, Keys, Place
from gorilla_sim.commands.sweep.compute import SweepRequest
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.keys import Vary
from gorilla_sim.experiment.reading import Source
from gorilla_sim.store.results import Results


def sweep(
    experiment: Source = None,
    *,
    vary: Vary = None,
    goal: str | Iterable[str] | None = None,
    solve: bool = False,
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
    """Plays an experiment for every combination of some keys' values. The main table is `results.sweep`.

    Args:
        experiment: an Experiment or the path of an experiment file.
        vary: dotted keys and their values, as in `{"rules.min_path": [1, 2, 4], "table_size": "2..5"}`, or the
            flag's own text. The grid may have up to 1,000 points, and all are checked before any is played.
        goal: such as `["min:win_gap", "max:win_rate:Ann"]`. `results.best` then has the points that no other beats
            on every goal, measured again on fresh games.
        solve: also find what the best hold-or-play card gains the first player at each point. With goals,
            `results.best_held` has the best points with everyone playing that card.
        games: how many to play at each point.

    The other options are those of `run`.
    """
    return execute(SweepRequest, locals())
