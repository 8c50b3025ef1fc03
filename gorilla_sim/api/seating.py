"""The table that `sweep`, `handicap` or `tune` was asked about, and the command that asks the same again."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from gorilla_sim.api.stored import StoredRun
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.player import Player
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.experiment.settings import Bounds
from gorilla_sim.model.tempo import DEFAULT_TEMPO, TEMPOS
from gorilla_sim.store.provenance import OWN_CODE

Keys = Mapping[str, object] | None


def listed_players(players: Any) -> list[AnyPlayer]:
    several = isinstance(players, Iterable) and not isinstance(players, str | Mapping | Player)
    return list(players) if several else [] if players is None else [players]


def table_to_play(
    source: Source,
    players: Sequence[AnyPlayer],
    games: int | str | None,
    seed: int | str | None,
    keys: Keys,
    earlier: StoredRun | None,
) -> Experiment:
    """With no source, a resumed run plays its stored experiment, and `players` may just lend it their files."""
    if earlier and source is None:
        source = earlier.experiment(earlier.request.get("as_given"))
        if len(players) < len(source.players) and all(each.origin in OWN_CODE for each in earlier.named):
            players = ()
    return read_experiment(source, players=players, games=games, seed=seed, set=keys)


def table_command(
    kind: str, experiment: Experiment, source: Source, players: Sequence[AnyPlayer], keys: Keys
) -> list[str]:
    """What was typed, if it could have been, or else the experiment in flags. Empty if only Python can say it."""
    if isinstance(source, str | os.PathLike) and all(isinstance(player, str) for player in players):
        words = [os.fspath(source), *_each("--player", players), *set_words(keys or {})]
    elif any(player.strategy.origin == "python" for player in experiment.players):
        return []
    else:
        words = [*_each("--player", map(spec_of, experiment.players)), *set_words(dict(_own_keys(experiment)))]
        words += setting_words(experiment)
    return ["gorilla-sim", kind, *words, "--games", str(experiment.games), "--seed", str(experiment.seed)]


def spec_of(player: Player, named: bool = True) -> str:
    spec = player.strategy.spec if player.strategy.origin == "file" else player.label
    spec += f"@{player.tempo_name}" * (player.tempo_name != DEFAULT_TEMPO)
    return f"{player.name}={spec}" if named and player.name != spec and _fits_a_spec(player.name) else spec


def setting_words(experiment: Experiment) -> list[str]:
    """The flags for the rules, tempos and seating that the experiment was given."""
    data = experiment.to_dict(defaults=False)
    tempos = {
        name: {"like": DEFAULT_TEMPO} | table if name not in TEMPOS else table for name, table in data["tempos"].items()
    }
    return set_words(dict(_flat({key: data.get(key, {}) for key in ("seating", "rules")} | {"tempos": tempos})))


def set_words(keys: Mapping[str, object]) -> list[str]:
    return _each("--set", (f"{key}={_typed(value)}" for key, value in _flat(keys)))


def vary_words(varied: Mapping[str, Sequence[Any]]) -> list[str]:
    return _each("--vary", (f"{key}={_typed_values(values)}" for key, values in varied.items()))


def _typed_values(values: Sequence[Any]) -> str:
    if isinstance(values, Bounds):
        return f"{values.low}..{values.high}"
    simple = all(isinstance(value, int | float) or str(value).isidentifier() for value in values)
    return ",".join(map(_typed, values)) if simple else _toml(values)


def _typed(value: object) -> str:
    return value if isinstance(value, str) else _toml(value)


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)


def _flat(keys: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in keys.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(f"{prefix}{key}", value)]


def _own_keys(experiment: Experiment) -> Iterator[tuple[str, object]]:
    """What a player's spec cannot say."""
    for place, player in enumerate(experiment.players, 1):
        if not _fits_a_spec(player.name) and player.name != spec_of(player):
            yield f"players.{place}.name", player.name
        for key in ("speed", "head_start", "start_delay"):
            if getattr(player, key) != Player.model_fields[key].default:
                yield f"players.{player.name if _fits_a_spec(player.name) else place}.{key}", getattr(player, key)


def _fits_a_spec(name: str) -> bool:
    return not any(mark in name for mark in "=:/\\")


def _each(flag: str, values: Iterable[object]) -> list[str]:
    return [word for value in values for word in (flag, str(value))]
