"""A request as the words of the command that makes its results again."""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from gorilla_sim.commands.base.request import Arguments, Request
from gorilla_sim.experiment.player import OWN_KEYS
from gorilla_sim.experiment.settings import set_text, vary_text
from gorilla_sim.experiment.stored import StoredPlayer
from gorilla_sim.inputs.caller import flag
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.plugins.loading import is_file_spec


def repeat_words(request: Request, info: Mapping[str, Any], folder: Path | None) -> list[str]:
    """It reads no file that may have been edited since: only the folder, if there is one. Empty if only Python can."""
    origins = {record["origin"] for record in info["strategies"]}
    from_folder: Arguments = {"experiment": folder and folder / "run.json", "trust": "file" in origins}
    arguments = from_folder if folder else request.arguments()
    players = [player for key in request.seats for player in arguments.get(key) or ()]
    has_sheet = any(map(is_dataclass, arguments.values()))
    if not arguments or has_sheet or "python" in origins or not all(map(_has_spec, players)):
        return []
    words = (word for key, value in arguments.items() for word in _words(key, value, key == request.positional))
    return ["gorilla-sim", request.command, *words]


def _words(key: str, value: object, is_positional: bool) -> Iterator[str]:
    if isinstance(value, dict):
        option, text = ("--set", set_text) if key == "experiment" else (flag(key), vary_text)
        yield from (word for name, entry in value.items() for word in (option, text(name, entry)))
    elif value is True:
        yield flag(key)
    elif value is not None and value is not False:
        for each in value if isinstance(value, list) else [value]:
            yield from [flag(key)] * (not is_positional)
            yield _spec(each) if isinstance(each, StoredPlayer) else str(each)


def _has_spec(player: StoredPlayer) -> bool:
    return all(getattr(player, key) == StoredPlayer.model_fields[key].default for key in OWN_KEYS)


def _spec(player: StoredPlayer) -> str:
    spec = player.strategy if is_file_spec(player.strategy) else player.label
    spec += f"@{player.tempo}" * (player.tempo != DEFAULT_TEMPO or player.name.endswith(f"@{DEFAULT_TEMPO}"))
    return spec if player.name == spec or {*"=:/\\"} & {*player.name} else f"{player.name}={spec}"
