"""What `solve` was asked: whose card, at which table."""

from collections.abc import Sequence
from typing import Annotated

from gorilla_sim.commands.base.arguments import Count, Keys
from gorilla_sim.commands.base.request import Arguments, MayChange, Stored, TableRequest
from gorilla_sim.commands.base.rivals import read_setting, seat_field, setting_of
from gorilla_sim.commands.base.session import Measured, Session
from gorilla_sim.commands.solve.results import SolveResults
from gorilla_sim.commands.solve.tables import solve_tables
from gorilla_sim.commands.solve.trials import METHOD
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.plugins.loading import catalogue, load_strategy

GAMES = 2_000_000


class SolveRequest(TableRequest):
    """The first player follows the card."""

    kind, seats = "solve", ("against",)

    experiment: Annotated[Stored, MayChange("name", "risk.*", "players.*.name")]  # more games give other cards
    self_play: bool  # the rivals take up each answer in turn
    library: list[str]  # the ready-made strategies that the card is measured against

    @classmethod
    def read(
        cls,
        table_size: Count = None,
        against: Sequence[AnyPlayer] = (),
        tempo: object = DEFAULT_TEMPO,
        experiment: Source = None,
        games: Count = GAMES,
        seed: Count = None,
        set: Keys = None,
    ) -> "SolveRequest":
        you = {"strategy": "instant", "tempo": tempo}
        rivals = either("--against closer --against instant@adult", 'against=["closer", "instant@adult"]')
        to_seat = (
            f"To seat its players, give your tempo and each rival, as in {option('tempo', 'child')} with {rivals}."
        )
        setting = read_setting(experiment, games, seed, set, fixed=("games",), to_seat=to_seat)
        table = seat_field(setting, you, option("tempo"), against or [you], table_size)
        library = [name for name in catalogue(installed=False) if name != "instant"]
        return cls.about(table, self_play=not against, library=library)

    def arguments(self) -> Arguments:
        you, *rivals = self.experiment.players
        return {
            "table_size": 1 + len(rivals),
            "tempo": you.tempo,
            "against": None if self.self_play else rivals,
            "games": self.experiment.games,
            "experiment": setting_of(self.experiment, "games"),
        }

    @property
    def method(self) -> int:
        return METHOD

    def results_type(self) -> type[SolveResults]:
        return SolveResults

    def strategies(self) -> Sequence[Strategy]:
        return [*super().strategies(), *map(load_strategy, self.library)]

    def play(self, session: Session) -> Measured:
        lineup, library = self.playable.lineup(), {name: load_strategy(name) for name in self.library}
        return solve_tables(session.runner, lineup, self.experiment.games, library, self_play=self.self_play)
