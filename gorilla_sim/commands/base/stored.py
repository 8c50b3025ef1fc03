"""A stored run's request, made playable again without letting its folder run any Python by itself."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from gorilla_sim.commands.base.arguments import listed_players
from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.player import Player, player_table
from gorilla_sim.inputs.mistakes import BadKeys, Mistakes
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.plugins.loading import is_file_spec, load_strategy
from gorilla_sim.store.folder import find_run
from gorilla_sim.store.info import read_info
from gorilla_sim.store.provenance import OWN_CODE, record_of, same_code
from gorilla_sim.store.store import reading

Place = str | os.PathLike[str]

# How a strategy is named to the commands that have no --player.
NAMED_BY = {"tune": "as it was given, as SPEC or with --against", "solve": "with --against, among the same rivals"}


def as_path(place: object, what: str = "--out") -> Path:
    if not isinstance(place, str | os.PathLike) or not os.fspath(place) or "\0" in str(place):
        raise InputError(f"{what}: expected the path of a folder, not {quoted(place)}.")
    return Path(os.path.expanduser(place))  # noqa: PTH111, as Path's own raises for an unknown user


class StoredRun:
    """The user's own strategies come from `players`, or from their recorded paths if there is `trust`."""

    def __init__(self, place: Place, players: Iterable[AnyPlayer] | None = (), trust: bool = False) -> None:
        self.path = as_path(place, "The run")
        self.info = read_info(self.path)
        self.request: dict[str, Any] = self.info["request"]
        self.named = [_strategy_of(player) for player in listed_players(players)]
        self._trust = trust

    def only_lends(self, seats: int) -> bool:
        """Whether the players, if any, just name the run's own strategies again, and are no line-up for its `seats`."""
        own = [record for record in self.info["strategies"] if record["origin"] in OWN_CODE]
        return len(self.named) < seats and all(
            any(_is_named(record, named) or named.source_hash == record["hash"] for record in own)
            for named in self.named
        )

    def experiment(self, data: Mapping[str, Any] | None = None) -> Experiment:
        """The run's experiment, or another that its request holds."""
        with reading(self.path):
            data = self.request["experiment"] if data is None else data
            players = self.players(data)
            keys = {key: data[key] for key in Experiment.model_fields if key in data}
        try:
            return Experiment(**keys | {"players": players})
        except BadKeys as error:
            raise InputError(f"{self.path} holds an experiment that cannot be played. {error}") from None

    def players(self, data: Mapping[str, Any]) -> list[AnyPlayer]:
        """A stored experiment's players. Their strategies are loaded here, as an Experiment would run any file."""
        specs = [player["strategy"] for player in data["players"]]
        return [
            {key: player[key] for key in Player.model_fields if key in player}
            | {"strategy": self._strategy(specs[place], specs[:place].count(specs[place]))}
            for place, player in enumerate(data["players"])
        ]

    def _strategy(self, spec: str, occurrence: int) -> Strategy:
        """The strategy that was stored as `spec`. Two made in Python can share a spec, and `occurrence` tells which."""
        records = [record for record in self.info["strategies"] if record["spec"] == spec]
        if not records:
            raise InputError(f"{self.path} is damaged: it has no hash for the strategy {quoted(spec)}.")
        record = records[min(occurrence, len(records) - 1)]
        if record["origin"] in OWN_CODE or is_file_spec(spec):
            for named in self.named:
                if named.source_hash == record["hash"]:
                    return named(**record["parameters"])
            self._check_may_load(spec, record)
        loaded = load_strategy(spec)
        if not same_code(record, record_of(loaded)):
            raise self._edited(spec)
        return loaded

    def _check_may_load(self, spec: str, record: Mapping[str, Any]) -> None:
        if edited := [named for named in self.named if _is_named(record, named)]:
            raise self._edited(edited[0].spec)
        if not is_file_spec(spec):
            raise InputError(
                f"{self.path} was played with {spec}, which was defined in Python and has no file to load. "
                "Call the function from Python, and pass it that strategy again."
            )
        if not self._trust:
            where = NAMED_BY.get(self.info["kind"], "with --player")
            raise InputError(
                f"{self.path} was played with the strategy file {spec}, and a run's folder never runs Python by "
                f"itself. Name the file again {where}, or pass --trust to load it from that path."
            )

    def _edited(self, spec: str) -> InputError:
        return InputError(
            f"The source of {spec} has changed since {self.path} was played. "
            "Put back the source that run.json records, or start a new run."
        )


def resumed_run(
    out: Place | None, kind: str, resume: bool, players: Iterable[AnyPlayer] | None = (), trust: bool = False
) -> StoredRun | None:
    """The run that `--resume` goes on with, or None without `resume` or with no run there yet."""
    if not resume or out is None or (info := find_run(as_path(out))) is None:
        return None
    made_by = "run" if info["kind"] == "batch" else info["kind"]
    if made_by != kind:
        raise InputError(f"{out} was made by `{made_by}`. Finish it with: gorilla-sim {made_by} --resume --out {out}")
    return StoredRun(out, players, trust)


def stored_experiment(folder: Place, players: Iterable[AnyPlayer] | None = (), trust: bool = False) -> Experiment:
    """The experiment that plays a stored run's very games again."""
    stored = StoredRun(folder, players, trust)
    if stored.info["engine_version"] != ENGINE_VERSION:
        raise InputError(
            f"{folder} was played by engine version {stored.info['engine_version']}, and version {ENGINE_VERSION} "
            "plays other games. Use the gorilla-sim that its run.json names."
        )
    return stored.experiment()


def _is_named(record: Mapping[str, Any], strategy: Strategy) -> bool:
    """Whether it is the recorded strategy, though perhaps edited since."""
    return strategy.origin in OWN_CODE and strategy.name == record["name"]


def _strategy_of(player: AnyPlayer) -> Strategy:
    return Player(**player_table(player, Mistakes())).strategy
