"""Plays an experiment, or a batch of them."""

from collections.abc import Iterable, Mapping, Sequence

from gorilla_sim.commands.base.execute import execute
from gorilla_sim.commands.base.request import Count, Keys, Place
from gorilla_sim.commands.run.request import RunRequest
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.store.results import Results


def run(
    experiment: Source | Sequence[Source] = None,
    *,
    players: Iterable[AnyPlayer] | None = None,
    games: Count = None,
    seed: Count = None,
    set: Keys = None,
    risk_games: Count = None,
    situation: Mapping[str, str] | Sequence[str] | None = None,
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
        situation: situations for the forced curves, as `{"long": "path >= 5"}` or `["long=path >= 5"]`.
        precision: stop once every win rate is known to within this. `games` is then the most to play.
        keep: which raw tables to keep: "summary" (none), "games" (the default) or "all".
        out: the folder to write. Without it nothing is written.
        overwrite, resume: replace the run that is in `out`, or finish or extend it.
        trust: load the strategy files that a stored run names.
        threads, cluster: play on so many threads, or on a Dask scheduler's address or a Dask client.
        plots: whether `out` gets the pictures and the report.
        progress: whether to show a progress bar and messages on standard error.
    """
    return execute(RunRequest, locals())
