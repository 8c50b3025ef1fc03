"""A stored run: opened as results, or made playable again without letting its folder run any Python by itself."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gorilla_sim.commands import kind_of
from gorilla_sim.commands.base.request import Request, as_path, listed_players, request_type
from gorilla_sim.commands.base.seating import PLACEHOLDERS, Setting
from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.experiment import AnyPlayer, Book, Experiment, StoredPlayer
from gorilla_sim.experiment.player import Player, player_table, without_arguments
from gorilla_sim.inputs.caller import notice, option
from gorilla_sim.inputs.checking import BadKeys, Mistakes
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.model.terms import MAX_PLAYERS
from gorilla_sim.store.folder import INPUTS, Folder, reading
from gorilla_sim.store.info import OWN_CODE, folder_of, read_info, record_of, same_code
from gorilla_sim.store.results import Results
from gorilla_sim.strategy.contract import Strategy, with_values
from gorilla_sim.strategy.loading import is_file_spec, load_strategy


def stored_request(path: Path | None, info: dict[str, Any]) -> Request:
    """A key that it lacks takes its default."""
    try:
        return request_type(info["kind"])(**info["request"])
    except BadKeys as error:
        raise InputError(f"{path} is damaged, or is of a later gorilla-sim. {error}") from None


def open_run(path: Path) -> Results:
    folder = Folder.at(path)
    with reading(path):
        folder.check()
        return stored_request(path, folder.info).open(folder)


class StoredRun:
    """The user's own strategies are lent by `players`, or come from their recorded paths if there is `trust`.

    `lent_by` is the argument that names players, for a message.
    """

    def __init__(self, place: object, players: Iterable[AnyPlayer] | None, trust: bool, lent_by: str) -> None:
        self.path = as_path(place, "The run")
        self.info = read_info(self.path)
        self.folder = Folder(folder_of(self.path), self.info)
        with under(option(lent_by)):
            self._lent = [Player(**player_table(player, Mistakes())) for player in listed_players(players)]
        self._trust, self._lent_by = trust, lent_by
        with reading(self.path):
            self._own = [record for record in self.info["strategies"] if record["origin"] in OWN_CODE]

    def request(self, command: str, repeats: bool) -> Request:
        """For that command to resume. If it `repeats` the run instead, it is told why the numbers would differ."""
        request = stored_request(self.path, self.info)
        if (made_by := kind_of(request.kind).command) != command:
            advice = f"Use `{made_by}` for it." if self.folder.complete else self.folder.how_to_finish()
            if repeats:
                written = self.folder.path / "experiment.toml"
                example = f", such as {written}" if written.name in self.info["files"] else ""
                advice = f"Give an experiment file{example}."
            raise InputError(f"{self.path} was made by `{made_by}`, not `{command}`. {advice}")
        if repeats and (old := self.info["engine_version"]) != ENGINE_VERSION:
            notice(f"{self.path} was played by engine version {old}. Version {ENGINE_VERSION} gives other games.")
        elif repeats and self.info["method"] != request.method:
            notice(f"The method has changed since {self.path} was played, so the numbers will differ.")
        return request

    def to_replay(self) -> Experiment:
        """The experiment that plays its very games again. The named players only lend their strategies."""
        if (old := self.info["engine_version"]) != ENGINE_VERSION:
            raise InputError(
                f"{self.path} was played by engine version {old}, and version {ENGINE_VERSION} plays other games. "
                "Use the gorilla-sim that its run.json names."
            )
        with reading(self.path):
            experiment = self._experiment(self.info["experiment"])
        hashes = {record["hash"] for record in self.info["strategies"]}
        for player in self._lent:
            if player.strategy.source_hash not in hashes:
                notice(f"{player.strategy.name} was not used, since nobody in {self.path} played it.")
        return experiment

    def is_only_lent(self, *tables: Sequence[StoredPlayer]) -> bool:
        """Whether the players, if any, just name the run's own strategies again, and ask for nothing new."""
        seated = [player for table in tables for player in table]
        return len(self._lent) < min(map(len, tables)) and all(self._restates(player, seated) for player in self._lent)

    def playable(self, keyword: str, value: Any) -> Any:
        """One of the request's arguments, with its strategies loaded."""
        with reading(self.path):
            if keyword == "experiment":
                return self._experiment(value)
            if isinstance(value, list) and all(isinstance(each, StoredPlayer) for each in value):
                return self._players([dict(player) for player in value])
        if ".py" in repr(value).lower() and not self._trust:
            raise InputError(
                f"{self.path} names a strategy file in {option(keyword)}, and a run's folder never runs Python by "
                f"itself. Give {option(keyword)} again, or pass {option('trust', True)}."
            )
        return value

    def _experiment(self, data: Mapping[str, Any]) -> Experiment:
        kind, players = (Experiment, self._players(data["players"])) if "players" in data else (Setting, PLACEHOLDERS)
        try:
            return (Book if len(players) > MAX_PLAYERS else kind)(**{**data, "players": players})
        except BadKeys as error:
            raise InputError(f"{self.path} holds an experiment that cannot be played. {error}") from None

    def _restates(self, player: Player, seated: Sequence[StoredPlayer]) -> bool:
        """Whether it is one of the run's own strategies, and says nothing else than the run does of its player."""
        made = player.strategy
        records = [record for record in self._own if _is_named(record, made) or made.source_hash == record["hash"]]
        if made.origin == "file" and player.label != without_arguments(player.label):
            records = [record for record in records if record["parameters"] == record_of(made)["parameters"]]
        specs = {record["spec"] for record in records}
        said = player.model_dump(include=player.model_fields_set - {"strategy", "label"}).items()
        return any(each.strategy in specs and said <= dict(each).items() for each in seated)

    def _players(self, tables: Sequence[Mapping[str, Any]]) -> list[AnyPlayer]:
        """Their strategies are loaded here, since an Experiment would run any file."""
        everyone = self.info["experiment"]["players"] if "experiment" in self.info else tables
        players: list[AnyPlayer] = []
        for table in tables:
            namesakes = [each["name"] for each in everyone if each["strategy"] == table["strategy"]]
            players.append({**table, "strategy": self._strategy(table["strategy"], namesakes.index(table["name"]))})
        return players

    def _strategy(self, spec: str, occurrence: int) -> Strategy:
        """The strategy that was stored as `spec`. Two made in Python can share a spec, and `occurrence` tells which."""
        records = [record for record in self.info["strategies"] if record["spec"] == spec]
        if not records:
            raise InputError(f"{self.path} is damaged: it has no hash for the strategy {quoted(spec)}.")
        record = records[min(occurrence, len(records) - 1)]
        if record["origin"] in OWN_CODE or is_file_spec(spec):
            for lent in (player.strategy for player in self._lent):
                if lent.source_hash == record["hash"]:
                    return with_values(lent, record["parameters"], self._arrays_folder(record))
            self._check_may_load(spec, record)
        arrays = self._arrays_folder(record)
        if is_file_spec(spec):  # only its arrays lie in the folder
            loaded = with_values(load_strategy(without_arguments(spec)), record["parameters"], arrays)
        else:
            loaded = load_strategy(spec, arrays)
        if not same_code(record, record_of(loaded)):
            raise self._edited(spec)
        return loaded

    def _arrays_folder(self, record: Mapping[str, Any]) -> Path:
        """Where the strategy's array parameters are stored, once they are known to be undamaged."""
        for value in record["parameters"].values():
            if isinstance(value, str):
                self.folder.read(f"{INPUTS}/{value}")
        return self.folder.path / INPUTS

    def _check_may_load(self, spec: str, record: Mapping[str, Any]) -> None:
        if edited := [player.strategy for player in self._lent if _is_named(record, player.strategy)]:
            raise self._edited(edited[0].spec)
        if not is_file_spec(spec):
            raise InputError(
                f"{self.path} was played with {spec}, which was defined in Python and has no file to load. "
                "Call the function from Python, and pass it that strategy again."
            )
        if not self._trust:
            raise InputError(
                f"{self.path} was played with the strategy file {spec}, and a run's folder never runs Python by "
                f"itself. Name the file again with {option(self._lent_by)}, or pass {option('trust', True)} to load it "
                "from that path."
            )

    def _edited(self, spec: str) -> InputError:
        return InputError(
            f"The source of {spec} has changed since {self.path} was played, or a constant or model that it uses. "
            "Put it back as it was, or start a new run. The source of that time is in run.json."
        )


def run_folder(run: object) -> Path:
    """The folder that is meant by itself, by its `run.json`, or by the results that are stored in it."""
    if not isinstance(run, Results):
        return folder_of(as_path(run, "The run"))
    if run.path is None:
        raise InputError('These results were not written to a folder. Play them again with out="a/folder".')
    return run.path


def _is_named(record: Mapping[str, Any], strategy: Strategy) -> bool:
    """Whether it is the recorded strategy, though perhaps edited since."""
    return strategy.origin in OWN_CODE and strategy.name == record["name"]
