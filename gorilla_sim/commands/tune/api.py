"""Finds a strategy's best parameters."""

from gorilla_sim.commands.base.execute import execute
from gorilla_sim.commands.base.request import Count, Keys, Place
from gorilla_sim.commands.tune.compute import TuneRequest
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.keys import Vary
from gorilla_sim.experiment.reading import Source
from gorilla_sim.store.results import Results


def tune(
    spec: AnyPlayer | None = None,
    *,
    vary: Vary = None,
    against: AnyPlayer | None = None,
    table_size: Count = None,
    experiment: Source = None,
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
    """Finds the values of a strategy's parameters that win most often against a field.

    `results.tuned` has the best values and their win rate on fresh games, `results.ranges` the values that are as
    good, `results.curves` the win rate along each parameter, and `results.gain` the gain over the strategy as given.

    Args:
        spec: the player to tune. Parameters that are not varied keep their values.
        vary: up to six parameters, each with a tuple for its bounds or a list of values, as in `{"seconds": (0, 8)}`,
            or the flag's own text.
        against: who sits in every other seat; "instant" by default.
        table_size: 2 to 8 players; 4 by default.
        experiment: an Experiment or the path of an experiment file, for its rules, tempos, seed and games.
        games: the fresh games on which the answer is measured. The search grows in proportion.

    The other options are those of `run`.
    """
    return execute(TuneRequest, locals())
