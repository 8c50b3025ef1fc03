"""The fitted table as an experiment file."""

from collections.abc import Mapping
from typing import Any

import tomlkit

from gorilla_sim.experiment.stored import StoredPlayer

FILE = "experiment.toml"
_HEAD = """\
# The table that gorilla-sim fitted. Every command takes this file, as in: gorilla-sim handicap experiment.toml
# `doubt` is how unsure a speed still is: the standard deviation of its logarithm.
# To learn from more games, fit the whole sheet again. Given to `fit` with the same games, this file counts them twice.

"""


def experiment_text(fitted: Mapping[str, Any]) -> str:
    keys = {key: value for key, value in fitted.items() if value not in ({}, None)}
    return _HEAD + tomlkit.dumps(_without_none(keys) | {"players": list(map(_player, fitted["players"]))})


def _player(table: Mapping[str, Any]) -> dict[str, Any]:
    """Without the keys that say nothing."""
    usual = {key: StoredPlayer.model_fields[key].default for key in ("head_start", "start_delay")}
    usual["label"] = table["strategy"]
    return {key: value for key, value in table.items() if value != usual.get(key)}


def _without_none(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no word for it, and a key that is left out means the same."""
    kept = {key: value for key, value in table.items() if value is not None}
    return {key: _without_none(value) if isinstance(value, Mapping) else value for key, value in kept.items()}
