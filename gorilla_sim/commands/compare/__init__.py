"""`compare`: which strategy is best, and against whom."""

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated

from gorilla_sim.commands.base import Count, ExperimentFile, Flag, PlayOptions, count, not_a_file, takes
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import parse_count, quoted
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gorilla_sim.experiment.experiment import AnyPlayer
    from gorilla_sim.store.results import Results


def _sizes(text: str) -> str:
    """Checked here too, so that a bad flag is refused before anything heavy is imported."""
    if not all(MIN_PLAYERS <= parse_count(size) <= MAX_PLAYERS for size in text.split(",")):
        raise InputError(f"{quoted(text)} is out of range. Give {MIN_PLAYERS} to {MAX_PLAYERS}, or several as 2,3,4.")
    return text


@dataclass(frozen=True)
class CompareOptions(PlayOptions):
    """Find which strategy is best, and against whom.

    Each strategy plays alone at a table of each other one, and at mixed tables. The results are a ranking, the best
    reply to each strategy, the stable mix, and what each is worth in hand speed.

    Examples:

        gorilla-sim compare
        gorilla-sim compare instant closer hold_seconds:1 "when:path >= 3" --table-size 2,4
        gorilla-sim compare --set rules.gorilla_points=1 --out runs/cheap --resume
    """

    command = "compare"

    specs: Annotated[
        "Iterable[AnyPlayer] | None",
        Flag(
            "SPEC",
            "The strategies.  [default: the built-ins and the library]",
            parse=not_a_file,
            gather=list,
            names_players=True,
        ),
        Flag("--player -p SPEC", "Another way to give a SPEC.", parse=not_a_file, gather=list),
    ] = None
    _: KW_ONLY
    table_size: Annotated[
        "int | str | Iterable[int] | None",
        Flag("--table-size N,N...", "Players at the table, 2 to 8.  [default: 4]", parse=_sizes, gather=",".join),
    ] = None
    experiment: ExperimentFile = None
    games: Annotated[
        Count,
        count(
            "--games -n N",
            "Games for each line-up of the matrix. The other stages grow in proportion.  [default: 40,000]",
        ),
    ] = None
    budget: Annotated[
        Count, count("--budget N", "Beyond this many mixed line-ups, play a sample of them.  [default: 30,000]")
    ] = None


@takes(CompareOptions)
def compare(options: CompareOptions) -> "Results":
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
    from gorilla_sim.commands.base.execute import execute

    return execute(options)
