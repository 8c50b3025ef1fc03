"""What to play: players, rules, tempos, and how many games. It is checked once, when it is made."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from pydantic import PrivateAttr

from gorilla_sim.experiment.lineup import Entrant, Lineup
from gorilla_sim.experiment.player import OWN_KEYS, Player, player_table
from gorilla_sim.experiment.risk import chosen_players
from gorilla_sim.experiment.roster import build_player, seat_players, typed_name
from gorilla_sim.experiment.stored import ExperimentSettings, StoredExperiment, StoredPlayer
from gorilla_sim.experiment.tempos import check_pace, resolve_tempos
from gorilla_sim.inputs.checking import fold_table
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import fold_key
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.tempo import TEMPOS, Tempo
from gorilla_sim.plugins.contract import Strategy

AnyPlayer = str | Strategy | Player | Mapping[str, Any]


class Experiment(ExperimentSettings):
    """An experiment, such as `Experiment(players=["instant", "hold_seconds:2@child"], rules=Rules(min_path=2))`.

    It takes the top-level keys of an experiment file, with a dict for a table. All but `players` are optional.
    """

    players: tuple[Player, ...]

    misplaced: ClassVar[dict[str, str]] = {
        **{key: f"It is a rule option: put it under [rules], or set rules.{key}." for key in Rules.model_fields},
        "hold_seconds": "It belongs under [risk].",
        "strategy": "It belongs under [[players]].",
    }
    _tempos_given: dict[str, Any] = PrivateAttr()

    def __init__(self, /, players: Iterable[AnyPlayer] | None = None, **keys: Any) -> None:
        keys["players"] = players
        super().__init__(**keys)
        # `like` is remembered, so that a change to one tempo reaches those that are like it.
        given = fold_table(keys, Mistakes()).get("tempos", {})
        self._tempos_given = {name: dict(table) for name, table in given.items()}

    @classmethod
    def _resolve(cls, given: dict[str, Any], mistakes: Mistakes) -> Iterable[str]:
        tempos = given["tempos"] = resolve_tempos(given.get("tempos", {}), mistakes)
        seated: dict[str, Player | None] = {}
        with mistakes.under("players"):
            seated = seat_players(given.get("players"), tempos, mistakes)
        players = given["players"] = tuple(filter(None, seated.values()))
        for name, tempo in tempos.items():
            if all(player.tempo != name for player in players):
                mistakes.extend(check_pace(name, tempo))
        risk = given.pop("risk", {})
        with mistakes.under("risk"):
            given["risk"] = chosen_players(risk, list(seated))
        return ()

    def lineup(self) -> Lineup:
        """The table as the engine takes it."""
        return Lineup(tuple(_entrant(p, self.tempos) for p in self.players), self.rules, self.seed, self.seating)

    def entrant(self, spec: AnyPlayer) -> tuple[str, Entrant]:
        """One more player under this experiment's tempos, and what to call them: their name, or what was typed."""
        mistakes, tempos = Mistakes(), dict(self.tempos)
        table = player_table(spec, mistakes)
        player = build_player(table, tempos, (), mistakes)
        mistakes.raise_any()
        assert player is not None
        return player.name or typed_name(table), _entrant(player, tempos)

    def to_dict(self, *, defaults: bool = True) -> dict[str, Any]:
        """Plain JSON data, from which `Experiment(**data)` makes this experiment again.

        With `defaults=False` the keys left out stay out, so that a later change of the deck or a tempo reaches them.
        """
        data = self.stored().to_dict()
        if defaults:
            return data
        given = self.model_dump(mode="json", exclude={"players", "tempos"}, exclude_unset=True)
        return given | {"tempos": self._tempos_as_given(), "players": data["players"]}

    def stored(self) -> StoredExperiment:
        """The same keys with each strategy as its spec, which is all that tables and reports need."""
        players = [StoredPlayer.model_construct(None, **dict(p) | {"strategy": p.strategy.spec}) for p in self.players]
        return StoredExperiment.model_construct(None, **dict(self) | {"players": tuple(players)})

    def _tempos_as_given(self) -> dict[str, Any]:
        given = {fold_key(str(name)): fold_table(table, Mistakes()) for name, table in self._tempos_given.items()}
        tables = {}
        for name, tempo in self.tempos.items():
            if (table := given.get(fold_key(name))) is not None:
                tables[name] = {key: getattr(tempo, key) if key != "like" else str(table[key]) for key in table}
            elif name not in TEMPOS:
                tables[name] = dict(tempo)
        return tables

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Experiment) and self.to_dict() == other.to_dict() and self.lineup() == other.lineup()

    def __hash__(self) -> int:
        return hash(self.lineup())


def _entrant(player: Player, tempos: Mapping[str, Tempo]) -> Entrant:
    return Entrant(player.strategy, tempos[player.tempo_name], **{key: getattr(player, key) for key in OWN_KEYS})
