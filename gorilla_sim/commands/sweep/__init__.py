"""`sweep`: what changes if an option does."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from gorilla_sim.commands.base import Flag, Players, PlayOptions, takes
from gorilla_sim.inputs.typed import MAX_POINTS

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gorilla_sim.experiment.keys import Vary
    from gorilla_sim.experiment.reading import Source
    from gorilla_sim.store.results import Results


@dataclass(frozen=True)
class SweepOptions(PlayOptions):
    """Show what changes if a rule, a tempo or a player does.

    It plays --games games for every combination of the varied values, and gives win rates, game length, margins and
    comebacks. Every point is checked before any is played.

    Examples:

        gorilla-sim sweep family.toml --vary rules.min_path=0..4
        gorilla-sim sweep -p instant -p closer --vary table_size=2..5
        gorilla-sim sweep family.toml --vary "rules.bonus=none,called*path" --goal min:win_gap
    """

    command = "sweep"
    needs = ("vary",)

    experiment: Annotated["Source", Flag("FILE", "The experiment file to start from.", parse=Path)] = None
    _: KW_ONLY
    vary: Annotated[
        "Vary",
        Flag(
            "--vary KEY=VALUES",
            "A dotted key or table_size, with a list (1,2,4) or a range in steps of 1 (0..8). Once for each key; "
            f"the grid may have {MAX_POINTS:,} points.",
            gather=list,
        ),
    ] = None
    goal: Annotated[
        "str | Iterable[str] | None",
        Flag(
            "--goal max|min:COLUMN",
            "Find the points that no other beats, such as min:win_gap or max:win_rate:Ann. Once for each goal.",
            gather=list,
        ),
    ] = None
    solve: Annotated[bool, Flag("--solve", "Let the players adapt at each point, and judge the goals then.")] = False
    players: Players = None


@takes(SweepOptions)
def sweep(options: SweepOptions) -> "Results":
    """Plays an experiment for every combination of some keys' values. The main table is `results.sweep`.

    Args:
        experiment: an Experiment or the path of an experiment file.
        vary: dotted keys and their values, as in `{"rules.min_path": [1, 2, 4], "table_size": "2..5"}`, or the
            flag's own text. The grid may have up to 1,000 points, and all are checked before any is played.
        goal: such as `["min:win_gap", "max:win_rate:Ann"]`. `results.best` then has the points that no other beats
            on every goal, measured again on fresh games.
        solve: let the players adapt at each point. `results.sweep_solved` has those tables, and the goals are judged
            on them.
        games: how many to play at each point.

    The other options are those of `run`.
    """
    from gorilla_sim.commands.base.execute import execute

    return execute(options)
