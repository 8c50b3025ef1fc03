"""The experiment that a command was given: a file or an object, with flags on top."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.clashes import check_flags
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.files import read_toml
from gorilla_sim.experiment.keys import data_of, follow_players, set_keys
from gorilla_sim.experiment.roster import names_of, player_tables
from gorilla_sim.experiment.spec import Written
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import check_name, fold_table
from gorilla_sim.inputs.mistakes import BadKeys, Mistake, Mistakes
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.plugins.files import reloaded
from gorilla_sim.plugins.parameters import locate

DEFAULT_LINEUP = ("instant", "hold_seconds:2", "hold_cards:1", "hold_cards:3")

Source = Experiment | str | os.PathLike[str] | None


def read_experiment(
    source: Source = None,
    *,
    players: Iterable[AnyPlayer] | None = (),
    games: int | str | None = None,
    seed: int | str | None = None,
    set: Mapping[str, object] | None = None,
    default_players: Sequence[AnyPlayer] | None = None,
) -> Experiment:
    """Flags override the file, and `players` replace its players. Each mistake names its file or flag.

    `default_players` sit down when neither gives any. Without them a file must have players, and no file at all
    means DEFAULT_LINEUP.
    """
    mistakes = Mistakes()
    data = _data_in(source, mistakes)
    flags: dict[tuple[str, ...], str] = {}
    flagged: list[AnyPlayer] = [players] if isinstance(players, str) else list(() if players is None else players)
    if flagged:
        _replace_players(data, flagged)
        flags["players",] = "players"
    elif "players" not in data and (default_players or source is None):
        data["players"] = default_players or DEFAULT_LINEUP
    if not isinstance(set, Mapping | None):
        raise InputError(f'set: expected a dict such as {{"rules.min_path": 2}}, not {quoted(set)}.')
    own_flags = {key: value for key, value in (("games", games), ("seed", seed)) if value is not None}
    check_flags(set or {}, own_flags | ({"players": flagged} if flagged else {}), _names(data.get("players")))
    flags |= dict.fromkeys(set_keys(data, set or {}, mistakes), "set")
    data |= own_flags
    flags |= {(key,): key for key in own_flags}
    with mistakes.under():
        experiment = Experiment(**data)
    if mistakes:
        file = "" if isinstance(source, Experiment | None) else os.fspath(source)
        raise BadKeys(_with_origin(mistake, flags, file) for mistake in mistakes)
    return experiment


def _data_in(source: Source, mistakes: Mistakes) -> dict[str, Any]:
    if source is None:
        return {}
    if isinstance(source, Experiment):
        players = [player.model_copy(update={"strategy": reloaded(player.strategy)}) for player in source.players]
        return data_of(source) | {"players": players}
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected an Experiment or the path of an experiment file, not {quoted(source)}.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111, as Path's own raises for an unknown user
    data = fold_table(read_toml(path), mistakes)
    with suppress(InputError):
        data.setdefault("name", check_name(path.stem))
    if isinstance(data.get("players"), list):
        data["players"] = [_written_in(path.parent, player) for player in data["players"]]
    return data


def _written_in(folder: Path, player: object) -> object:
    if isinstance(player, dict):
        return {key: _value_in(folder, fold_key(key), value) for key, value in player.items()}
    return _value_in(folder, "strategy", player)


def _value_in(folder: Path, key: str, value: object) -> object:
    """The path of a strategy, or of a parameter's array, starts at the folder of the file that names it."""
    if not isinstance(value, str):
        return value
    if key == "strategy":
        return Written(value, folder)
    return locate(value, folder) if value.lower().endswith(".npy") and key not in ("name", "label", "tempo") else value


def _replace_players(data: dict[str, Any], players: list[AnyPlayer]) -> None:
    before, after = _names(data.get("players")), _names(players)
    follow_players(data, {old: new for old in before for new in after if fold_key(old) == fold_key(new)}, before)
    data["players"] = players


def _names(players: object) -> list[str]:
    with suppress(InputError):  # any who stay are checked later
        return names_of(player_tables(players, Mistakes()))
    return []


def _with_origin(mistake: Mistake, flags: Mapping[tuple[str, ...], str], file: str) -> Mistake:
    key = tuple(map(fold_key, mistake.key))
    for path in sorted(flags, key=len, reverse=True):
        # A flag such as rulez.min_path makes a mistake above its own key, but never in the number of players.
        shared = len(path) if key in [(), ("players",)] else min(len(path), len(key))
        if key[:shared] == tuple(map(fold_key, path[:shared])):
            origin = option(flags[path])
            if flags[path] != "set" and len(key) <= 1:
                return mistake._replace(origin=origin, key=())
            return mistake._replace(origin="" if key[:1] == (origin,) else origin)
    return mistake._replace(origin=file)
