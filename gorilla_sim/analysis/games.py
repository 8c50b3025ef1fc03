"""The work of a plain run: play the games, tally them, and keep the raw tables that were asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from gorilla_sim.analysis.raw_tables import games_table, holds_table, rounds_table
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch

_RECORDS = {"summary": Keep.TOTALS, "games": Keep.TOTALS | Keep.GAMES, "all": Keep.TOTALS | Keep.GAMES | Keep.VIEWS}
_MOST_ROWS = 2**18  # of one raw table in one batch


@dataclass(frozen=True)
class PlayGames:
    """Its tally is the engine's totals. `keep` is "summary", "games" or "all"."""

    lineup: Lineup
    names: Sequence[str]
    keep: str = "summary"
    stand_ins: ClassVar[Sequence[Strategy]] = ()

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    @property
    def needs_views(self) -> bool:
        return Keep.VIEWS in _RECORDS[self.keep]

    @property
    def max_batch(self) -> int:
        if self.keep == "summary":
            return 2**22
        most_rounds = self.lineup.rules.deck.gorilla if self.keep == "all" else 1
        return _MOST_ROWS // (len(self.lineup.players) * most_rounds)

    def __call__(self, games: range) -> Batch:
        played = play(self.lineup, games, _RECORDS[self.keep])
        tables = {}
        if self.keep != "summary":
            tables["games"] = games_table(played, games, self.names, bonus=bool(self.lineup.rules.bonus))
        if self.keep == "all":
            tables["rounds"] = rounds_table(played, self.names)
            tables["holds"] = holds_table(played, self.names)
        return Batch(played.totals, tables)
