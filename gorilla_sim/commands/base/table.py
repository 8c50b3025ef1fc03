"""The table that `sweep` or `handicap` was asked about."""

from collections.abc import Mapping, Sequence

from gorilla_sim.commands.base.stored import StoredRun
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.reading import Source, read_experiment


def table_to_play(
    source: Source,
    players: Sequence[AnyPlayer],
    games: int | str | None,
    seed: int | str | None,
    keys: Mapping[str, object] | None,
    earlier: StoredRun | None,
) -> Experiment:
    """With no source, a resumed run plays its stored experiment, and `players` may just lend it their files."""
    if earlier and source is None:
        source = earlier.experiment(earlier.request.get("as_given"))
        if earlier.only_lends(len(source.players)):
            players = ()
    return read_experiment(source, players=players, games=games, seed=seed, set=keys)
