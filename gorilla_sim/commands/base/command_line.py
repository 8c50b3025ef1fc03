"""Spells a request as the words of a command, which a run stores so that anyone can play the same games."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.player import Player
from gorilla_sim.experiment.reading import Source
from gorilla_sim.experiment.settings import Bounds
from gorilla_sim.model.tempo import DEFAULT_TEMPO, TEMPOS

UNSPOKEN = ("speed", "head_start", "start_delay")  # the keys of a player that a spec cannot say


def table_command(
    kind: str, experiment: Experiment, source: Source, players: Sequence[AnyPlayer], keys: Mapping[str, object] | None
) -> list[str]:
    """What was typed, if it could have been, or else the experiment in flags. Empty if only Python can say it."""
    if isinstance(source, str | os.PathLike) and all(isinstance(player, str) for player in players):
        words = [os.fspath(source), *each_flag("--player", players), *set_words(keys or {})]
    elif any(player.strategy.origin == "python" for player in experiment.players):
        return []
    else:
        words = [*each_flag("--player", map(spec_of, experiment.players)), *set_words(dict(_own_keys(experiment)))]
        words += setting_words(experiment, as_given=kind == "sweep")
    return ["gorilla-sim", kind, *words, "--games", str(experiment.games), "--seed", str(experiment.seed)]


def specs_can_say(players: Iterable[Player]) -> bool:
    """Whether a spec each describes them in full."""
    return not any(player.strategy.origin == "python" or _unspoken(player) for player in players)


def spec_of(player: Player, *, named: bool = True) -> str:
    spec = player.strategy.spec if player.strategy.origin == "file" else player.label
    spec += f"@{player.tempo_name}" * (player.tempo_name != DEFAULT_TEMPO)
    return f"{player.name}={spec}" if named and player.name != spec and _fits_a_spec(player.name) else spec


def setting_words(experiment: Experiment, *, as_given: bool = False) -> list[str]:
    """The flags for the rules, tempos and seating that are not the usual ones.

    With `as_given` they are those that were spelt out, so that the others still follow a key that is varied.
    """
    keys = _setting(experiment, defaults=not as_given)
    if not as_given:
        usual = _setting(Experiment(["instant"] * 2), defaults=True)
        if keys["rules.deck.gorilla"] != usual["rules.deck.gorilla"]:
            del usual["rules.gorillas_to_end"]  # its default follows the deck
        keys = {key: value for key, value in keys.items() if value != usual.get(key)}
    return set_words(keys)


def _setting(experiment: Experiment, defaults: bool) -> dict[str, object]:
    data = experiment.to_dict(defaults=defaults)
    tempos = {
        name: {"like": DEFAULT_TEMPO} | table if name not in TEMPOS else table for name, table in data["tempos"].items()
    }
    return dict(_flat({key: data.get(key, {}) for key in ("seating", "rules")} | {"tempos": tempos}))


def set_words(keys: Mapping[str, object]) -> list[str]:
    return each_flag("--set", (f"{key}={_typed(value)}" for key, value in _flat(keys)))


def vary_words(varied: Mapping[str, Sequence[Any]]) -> list[str]:
    return each_flag("--vary", (f"{key}={_typed_values(values)}" for key, values in varied.items()))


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
        for key, value in _unspoken(player).items():
            yield f"players.{player.name if _fits_a_spec(player.name) else place}.{key}", value


def _unspoken(player: Player) -> dict[str, object]:
    return player.model_dump(include={*UNSPOKEN}, exclude_defaults=True)


def _fits_a_spec(name: str) -> bool:
    return not any(mark in name for mark in "=:/\\")


def each_flag(flag: str, values: Iterable[object]) -> list[str]:
    return [word for value in values for word in (flag, str(value))]
