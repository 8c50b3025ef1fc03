"""Finds a strategy's best parameters."""

from collections.abc import Mapping, Sequence

from gorilla_sim.commands.base.arguments import nothing_to_resume
from gorilla_sim.commands.base.command_line import (
    setting_words,
    spec_of,
    specs_can_say,
    vary_words,
)
from gorilla_sim.commands.base.rivals import check_keys, seat_field
from gorilla_sim.commands.base.session import Session
from gorilla_sim.commands.base.stored import Place, StoredRun, resumed_run
from gorilla_sim.commands.tune.space import Dial, dials_of
from gorilla_sim.commands.tune.tables import tune_tables
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.experiment.settings import Bounds
from gorilla_sim.experiment.vary import Varied, Vary, read_vary
from gorilla_sim.plugins.contract import Value
from gorilla_sim.store.results import Results
from gorilla_sim.store.store import reading

FIELD = "instant"
CHANGEABLE = ("experiment.games", "experiment.name", "experiment.risk.*", "experiment.players.*.name")


def tune(
    spec: AnyPlayer | None = None,
    *,
    vary: Vary = None,
    against: AnyPlayer | None = None,
    table_size: int | str | None = None,
    experiment: Source = None,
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
    earlier = resumed_run(out, "tune", resume, [each for each in (spec, against) if each is not None], trust)
    varied = read_vary(vary, pairs_are_bounds=True)
    check_keys(set, "tune")
    if earlier:
        stored = earlier.experiment()
        spec, against = spec or stored.players[0], against or stored.players[1]
        table_size, experiment = table_size or len(stored.players), experiment or stored
        varied = varied or _stored_vary(earlier)
    if spec is None:
        if resume and out:
            raise nothing_to_resume(out, "name a strategy")
        raise InputError("Name the strategy to tune, as in: gorilla-sim tune hold_seconds --vary seconds=0..8")
    setting = read_experiment(experiment, players=[FIELD] * 2, games=games, seed=seed, set=set)
    table = seat_field(setting, spec, "The strategy to tune", [FIELD if against is None else against], table_size)
    dials = dials_of(table.players[0].strategy, varied)
    with Session(
        "tune",
        {"experiment": table.to_dict(), "vary": {dial.name: _stored(dial) for dial in dials}},
        [player.strategy for player in table.players],
        _command(table, dials),
        out=out,
        overwrite=overwrite,
        resume=resume,
        threads=threads,
        cluster=cluster,
        plots=plots,
        progress=progress,
        changeable=CHANGEABLE,
    ) as session:
        return session.finish(*tune_tables(session.runner, table.lineup(), dials, table.games))


def _values(dial: Dial) -> list[Value] | Bounds:
    return list(dial.ticks) if dial.listed else Bounds(dial.low, dial.high)


def _stored(dial: Dial) -> object:
    return values._asdict() if isinstance(values := _values(dial), Bounds) else values


def _stored_vary(earlier: StoredRun) -> Varied:
    with reading(earlier.path):
        stored = earlier.request["vary"].items()
        return {name: Bounds(**values) if isinstance(values, dict) else list(values) for name, values in stored}


def _command(table: Experiment, dials: Sequence[Dial]) -> list[str]:
    """The command that plays the same games, needing no experiment file. Empty if only Python can say it."""
    if not specs_can_say(table.players):
        return []
    hero, rival = (spec_of(player, named=False) for player in table.players[:2])
    words = ["gorilla-sim", "tune", hero, *vary_words({dial.name: _values(dial) for dial in dials})]
    words += ["--against", rival, "--table-size", str(len(table.players))]
    return [*words, "--games", str(table.games), "--seed", str(table.seed), *setting_words(table)]
