"""Compares strategies at tables of each other."""

from collections.abc import Iterable

from gorilla_sim.commands.base.execute import execute
from gorilla_sim.commands.base.request import Count, Keys, Place
from gorilla_sim.commands.compare.compute import CompareRequest
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.store.results import Results


def compare(
    specs: Iterable[AnyPlayer] | None = None,
    *,
    table_size: int | str | Iterable[int] | None = None,
    experiment: Source = None,
    games: Count = None,
    budget: Count = None,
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
    """Tells which strategy is best, and against whom.

    The tables are `matrix`, `ranking`, `differences`, `replies`, `mix`, `regret` and `speeds`.

    Args:
        specs: 2 to 50 specs, strategies or Players. By default, the built-ins and the library.
        table_size: one size or several, from 2 to 8. The default is 4.
        experiment: an Experiment or the path of an experiment file, for its rules, tempos and seed.
        games: for each line-up of the matrix; 40,000 by default. The other stages grow in proportion.
        budget: the most mixed line-ups that a stage plays before it takes a sample instead; 30,000 by default.

    The other options are those of `run`.
    """
    return execute(CompareRequest, locals())
