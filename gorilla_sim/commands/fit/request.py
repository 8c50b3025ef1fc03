"""What `fit` was asked. The sheets are kept as they were read, so that a folder needs their files no more."""

from collections.abc import Sequence
from typing import Annotated

from gorilla_sim.commands.base.arguments import Count, Keys, count_for
from gorilla_sim.commands.base.bare_names import assume_instant
from gorilla_sim.commands.base.request import Arguments, MayChange, TableRequest
from gorilla_sim.commands.base.session import Measured, Session
from gorilla_sim.commands.fit.possible import check_possible
from gorilla_sim.commands.fit.results import FitResults
from gorilla_sim.commands.fit.seating import read_table, seats_by_name
from gorilla_sim.commands.fit.sheets.cells import Spreadsheet, read_cells
from gorilla_sim.commands.fit.sheets.scores import ScoreSheet, read_scores
from gorilla_sim.commands.fit.sheets.timings import TimeSheet, read_timings
from gorilla_sim.commands.fit.tables import fit_tables
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.limits import MAX_GAMES
from gorilla_sim.experiment.reading import Source
from gorilla_sim.inputs.caller import either, option

GAMES = 100_000  # simulated in each pass


class FitRequest(TableRequest):
    kind, positional, seats, needs = "fit", "scores", ("players",), ("scores", "times")

    scores: Annotated[ScoreSheet | None, MayChange("source")] = None
    times: Annotated[TimeSheet | None, MayChange("source")] = None
    games: int = GAMES

    @classmethod
    def read(
        cls,
        scores: Spreadsheet | ScoreSheet | None = None,
        times: Spreadsheet | TimeSheet | None = None,
        experiment: Source = None,
        players: Sequence[AnyPlayer] = (),
        games: Count = GAMES,
        seed: Count = None,
        set: Keys = None,
    ) -> "FitRequest":
        if scores is None and times is None:
            example = either("`gorilla-sim init --scores`", "gs.init(scores=True)")
            raise InputError(f"Give a score sheet, or timings with {option('times')}. {example} writes an example.")
        sheet = scores if isinstance(scores, ScoreSheet | None) else read_scores(read_cells(scores))
        timed = times if isinstance(times, TimeSheet | None) else read_timings(read_cells(times))
        named = {"the score sheet": sheet.names} if sheet else {}
        named |= {"the sheet of timings": list(timed.timings)} if timed else {}
        table = read_table(named, experiment, assume_instant(players)[0], seed, set)
        if sheet:
            seats = seats_by_name(table, sheet.names)
            check_possible(sheet, table.rules, {name: table.players[seat].head_start for name, seat in seats.items()})
        return cls.about(table, scores=sheet, times=timed, games=count_for("games", games, 1, MAX_GAMES))

    def arguments(self) -> Arguments:
        return super().arguments() | {"scores": self.scores, "times": self.times, "games": self.games}

    def play(self, session: Session) -> Measured:
        tables, fitted = fit_tables(session.runner, self.playable, self.scores, self.times, self.games)
        return tables, {"fitted": fitted}

    def results_type(self) -> type[FitResults]:
        return FitResults
