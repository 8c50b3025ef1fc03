"""An experiment as a run's folder holds it. Reading one loads no strategy, so it runs no Python."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gorilla_sim.experiment.limits import MAX_GAMES, MAX_SEED
from gorilla_sim.experiment.lineup import Seating
from gorilla_sim.experiment.player import PlayerSettings
from gorilla_sim.experiment.risk import Risk
from gorilla_sim.inputs.checking import Checked, Option, check_name, one_of, table_of, within
from gorilla_sim.inputs.typed import parse_count
from gorilla_sim.model.rules import Deck, Rules
from gorilla_sim.model.tempo import Tempo


class ExperimentSettings(Checked):
    """The keys of an experiment, but for its players."""

    name: Annotated[str, BeforeValidator(check_name)] = "experiment"
    games: Annotated[int, within(1, MAX_GAMES, parse_count)] = 1_000_000
    seed: Annotated[int, within(0, MAX_SEED, parse_count)] = Field(default=1, title="Seed")
    seating: Annotated[Seating, one_of(Seating)] = Field(default="shuffled", title="Seating")
    rules: Annotated[Rules, table_of(Rules)] = Field(default_factory=Rules)
    risk: Annotated[Risk, table_of(Risk)] = Field(default_factory=Risk)
    tempos: dict[str, Annotated[Tempo, table_of(Tempo)]]


class StoredPlayer(PlayerSettings):
    strategy: str  # its spec
    tempo: str = Field(title="Tempo")


class StoredExperiment(ExperimentSettings):
    """`StoredExperiment(**data)` reads what `to_dict` wrote in any release: a key that is missing has its default."""

    players: tuple[Annotated[StoredPlayer, table_of(StoredPlayer)], ...]

    @property
    def names(self) -> list[str]:
        return [player.name for player in self.players]

    def to_dict(self) -> dict[str, Any]:
        data: dict[str, Any] = _stored_form(self)
        # Read as an experiment file, a tempo takes what it lacks from the adult's. So all of them list the same keys.
        keys = {key for table in data["tempos"].values() for key in table}
        return data | {"tempos": {name: tempo.model_dump(include=keys) for name, tempo in self.tempos.items()}}

    def options(self) -> Iterator[Option]:
        """All that decides the games, under dotted keys. A player's words start with their name."""
        yield from super().options()
        for player in self.players:
            for key, words, value in (*player.options(), *self.tempos[player.tempo].options()):
                yield Option(f"players.{player.name}.{key}", f"{player.name}: {words[0].lower()}{words[1:]}", value)


# The keys that version 1.0 stored, in its order. Any other key is stored only when it is not at its default, so adding
# one changes no stored experiment, and no hash of one. Nothing is ever added here.
FIRST_KEYS: dict[type, list[str]] = {
    kind: keys.split()
    for kind, keys in {
        StoredExperiment: "name games seed seating rules risk tempos players",
        Rules: "deck gorillas_to_end gorilla_points min_path floor spacing faulty_gorilla round_limit",
        Deck: "left right up down left_right up_down gorilla",
        Risk: "hold_seconds players games",
        Tempo: "draw lay call wait cv slip",
        StoredPlayer: "name strategy label tempo speed head_start start_delay",
    }.items()
}


def _stored_form(value: Any) -> Any:
    if isinstance(value, Checked):
        usual = {key: field.get_default(call_default_factory=True) for key, field in type(value).model_fields.items()}
        keys = [*FIRST_KEYS.get(type(value), ()), *(key for key, entry in value if entry != usual[key])]
        value = {key: getattr(value, key) for key in keys}
    if isinstance(value, dict):
        return {key: _stored_form(entry) for key, entry in value.items()}
    return [_stored_form(entry) for entry in value] if isinstance(value, tuple) else value
