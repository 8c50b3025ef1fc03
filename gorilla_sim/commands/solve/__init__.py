"""`solve`: when to hold the gorilla and when to call."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from gorilla_sim.commands.base import (
    Count,
    ExperimentFile,
    Flag,
    Players,
    PlayOptions,
    SheetOptions,
    TableSize,
    count,
    specs,
    takes,
)

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gorilla_sim.commands.solve.compute import SolveResults
    from gorilla_sim.experiment.experiment import AnyPlayer
    from gorilla_sim.experiment.reading import Source
    from gorilla_sim.model.tempo import Tempo
    from gorilla_sim.sheets.cells import Spreadsheet


@dataclass(frozen=True)
class SolveOptions(PlayOptions, SheetOptions):
    """Find when to hold the gorilla and when to call.

    The answer is a rule of one sentence, a card to print, and a strategy.py that plays the card. Without --against, the
    players adapt to each other until no reply gains.

    Examples:

        gorilla-sim solve
        gorilla-sim solve scores.csv --for Ben
        gorilla-sim solve --table-size 2 --against instant
        gorilla-sim solve --tempo expert --against instant --against closer@child
        gorilla-sim solve --set tempos.adult.think=0.5
    """

    command = "solve"

    scores: Annotated[
        "Spreadsheet | Source",
        Flag("SCORES", "With --for: a score sheet to fit first, or an experiment file.", parse=Path),
    ] = None
    _: KW_ONLY
    for_: Annotated[str | None, Flag("--for NAME", "Solve for this player of a real table, against the others.")] = None
    players: Players = None
    table_size: TableSize = None
    against: Annotated[
        "AnyPlayer | Iterable[AnyPlayer] | None",
        specs(
            "--against SPEC",
            "Who sits in the other seats. Give it several times for a mixed table.  [default: rivals who adapt]",
        ),
    ] = None
    tempo: Annotated[
        "str | Tempo | None", Flag("--tempo NAME", "Your tempo, and everyone's without --against.  [default: adult]")
    ] = None
    experiment: ExperimentFile = None
    games: Annotated[
        Count,
        count("--games -n N", "Fresh games behind each gain. The search grows in proportion.  [default: 2,000,000]"),
    ] = None


@takes(SolveOptions)
def solve(options: SolveOptions) -> "SolveResults":
    """Finds when to hold the gorilla and when to call: as a rule of one sentence, and as a card for every case.

    `results.rule` has the short rules, `results.card` a row for each case, and `results.gains` what the card is worth.
    `results.strategy` plays the card. `out` also gets it as a picture to print, and as a `strategy.py`.

    Args:
        scores, for_: a score sheet or an experiment, and the player there to solve for, against the others as they are.
        players, playing, columns, any_totals: for a score sheet, as in `fit`.
        table_size: 2 to 8 players. The default is 4, or a seat for each rival if there are several.
        against: who sits in the other seats: one player, or several, repeated in a cycle. Without it the players adapt
            to each other until no reply gains.
        tempo: that of the player who follows the card, and without `against` everyone's. The default is "adult".
        experiment: an Experiment or the path of an experiment file, for its rules, tempos, seating and seed.
        games: the fresh games behind each gain; 2,000,000 by default. The search grows in proportion.

    The other options are those of `run`.
    """
    from gorilla_sim.commands.base.execute import execute

    return cast("SolveResults", execute(options))
