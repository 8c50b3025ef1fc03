"""`tune`: the best values of a strategy's parameters."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated

from gorilla_sim.commands.base import ExperimentFile, Flag, PlayOptions, TableSize, not_a_file, takes

if TYPE_CHECKING:
    from gorilla_sim.experiment.experiment import AnyPlayer
    from gorilla_sim.experiment.keys import Vary
    from gorilla_sim.store.results import Results


@dataclass(frozen=True)
class TuneOptions(PlayOptions):
    """Find the best values of a strategy's parameters.

    The best values found are measured again on --games fresh games, along with the range that is as good.

    Examples:

        gorilla-sim tune hold_seconds --vary seconds=0..8 --against instant
        gorilla-sim tune path_target@expert --vary length=1..9 --table-size 2
        gorilla-sim tune mine.py --vary seconds=0..4 --vary cards=1..5
    """

    command = "tune"
    needs = ("spec",)

    spec: Annotated[
        "AnyPlayer | None",
        Flag("SPEC", "The strategy to tune, as STRATEGY[:ARG,...][@TEMPO].", parse=not_a_file, names_players=True),
    ] = None
    _: KW_ONLY
    vary: Annotated[
        "Vary",
        Flag(
            "--vary NAME=LOW..HIGH",
            "A parameter, with its bounds (0..8) or a list of values (1,2,4). Once for each, up to six.",
            gather=list,
        ),
    ] = None
    against: Annotated[
        "AnyPlayer | None",
        Flag("--against SPEC", "Who sits in every other seat.  [default: instant]", names_players=True),
    ] = None
    table_size: TableSize = None
    experiment: ExperimentFile = None


@takes(TuneOptions)
def tune(options: TuneOptions) -> "Results":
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
    from gorilla_sim.commands.base.execute import execute

    return execute(options)
