"""What `tune` was asked: which parameters of whose strategy, against which field."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from gorilla_sim.commands.base.arguments import Count, Keys
from gorilla_sim.commands.base.request import Arguments, MayChange, Stored, TableRequest
from gorilla_sim.commands.base.rivals import read_setting, seat_field, setting_of
from gorilla_sim.commands.tune.space import search_space
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source
from gorilla_sim.experiment.settings import Bounds
from gorilla_sim.experiment.vary import Varied, Vary, read_vary
from gorilla_sim.inputs.caller import option

if TYPE_CHECKING:
    from gorilla_sim.commands.base.session import Measured, Session


class TuneRequest(TableRequest):
    """The first player is tuned."""

    kind, positional, seats, needs = "tune", "spec", ("spec", "against"), ("spec",)

    experiment: Annotated[Stored, MayChange("games", "name", "risk.*", "players.*.name")]
    vary: dict[str, list[Any] | dict[str, Any]]  # each parameter's values, or its `low` and `high`

    @classmethod
    def read(
        cls,
        spec: Sequence[AnyPlayer] = (),
        vary: Vary = None,
        against: Sequence[AnyPlayer] = ("instant",),
        table_size: Count = None,
        experiment: Source = None,
        games: Count = None,
        seed: Count = None,
        set: Keys = None,
    ) -> "TuneRequest":
        varied = read_vary(vary, pairs_are_bounds=True)
        if len(spec) != 1:
            raise InputError(f"Name the strategy to tune, such as hold_seconds, with {option('vary', 'seconds=0..8')}.")
        if len(against) != 1:
            raise InputError(f"{option('against')}: give one player, who sits in every other seat.")
        rival = option("against", "closer@child")
        to_seat = f"To seat its players, give {option('table_size')}, and who sits in every other seat, as in {rival}."
        setting = read_setting(experiment, games, seed, set, to_seat=to_seat)
        table = seat_field(setting, spec[0], "The strategy to tune", against, table_size)
        space = search_space(table.players[0].strategy, varied)
        vary = {each.name: list(each.steps) if each.listed else {"low": each.low, "high": each.high} for each in space}
        return cls.about(table, vary=vary)

    @property
    def varied(self) -> Varied:
        return {name: Bounds(**values) if isinstance(values, dict) else values for name, values in self.vary.items()}

    def arguments(self) -> Arguments:
        players = list(self.experiment.players)
        return {
            "spec": players[:1],
            "vary": self.varied,
            "against": players[1:2],
            "table_size": len(players),
            "experiment": setting_of(self.experiment),
        }

    def play(self, session: "Session") -> "Measured":
        from gorilla_sim.commands.tune.tables import tune_tables  # SciPy is slow to import

        lineup = self.playable.lineup()
        space = search_space(lineup.players[0].strategy, self.varied)
        return tune_tables(session.runner, lineup, space, self.experiment.games)
