"""`fit`: how quick the players at a real table are, from their scores and from a stopwatch."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from gorilla_sim.commands.base import Count, Flag, Players, PlayOptions, SheetOptions, count, takes

if TYPE_CHECKING:
    from gorilla_sim.commands.fit.compute import FitResults
    from gorilla_sim.experiment.reading import Source
    from gorilla_sim.sheets.cells import Spreadsheet


@dataclass(frozen=True)
class FitOptions(PlayOptions, SheetOptions):
    """Learn each player's speed from the scores of real games.

    The sheet has a column for each player, a row for each, or rows of game, player and score. Note any head starts in
    columns such as "Ben head start". The experiment.toml that comes of it has the speeds now, for any other command.

    Examples:

        gorilla-sim fit scores.csv -p Ben@age6
        gorilla-sim fit scores.xlsx --times stopwatch.csv --experiment house_rules.toml
    """

    command = "fit"
    needs = "scores", "times"

    scores: Annotated["Spreadsheet | None", Flag("SCORES", "A score sheet, as CSV or xlsx.", parse=Path)] = None
    _: KW_ONLY
    times: Annotated[
        "Spreadsheet | None", Flag("--times FILE", "Stopwatch timings: rows of player, action and seconds.", parse=Path)
    ] = None
    experiment: Annotated[
        "Source", Flag("--experiment FILE", "The rules and players under which the games were played.", parse=Path)
    ] = None
    players: Players = None
    games: Annotated[Count, count("--games -n N", "Games to simulate for the final speeds.  [default: 100k]")] = None


@takes(FitOptions)
def fit(options: FitOptions) -> "FitResults":
    """Infers each player's speed, and the doubt that is left in it.

    `results.speeds` has each player's speed now, and `results.form` the way there. `results.experiment` is the table at
    those speeds, ready for any other command. `results.check` says whether the model would write a sheet like this one.

    Args:
        scores: the final scores of real games, as a DataFrame or the path of a CSV or xlsx file.
        times: stopwatch timings, in the same forms, with the columns player, action and seconds.
        experiment: the rules, strategies, tempos and handicaps under which the games were played. By default everyone
            is an `instant` adult, under the printed rules.
        players: in place of the experiment's. Those who are only in the sheet join them.
        playing: who sits at the table of `results.experiment`; by default those of the latest game.
        columns: the players' columns or rows, where the sheet leaves that in doubt.
        any_totals: go on, although the stated table would seldom give the sheet's totals.
        games: the games to simulate in the last pass, at the least; 100,000 by default.

    The other options are those of `run`.
    """
    from gorilla_sim.commands.base.execute import execute

    return cast("FitResults", execute(options))
