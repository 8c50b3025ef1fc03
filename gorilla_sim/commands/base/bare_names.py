"""Players given by a name alone, as in `-p Mum -p Ann@child`, for the commands that a family would use."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import TEMPOS
from gorilla_sim.plugins.builtins import BUILT_INS
from gorilla_sim.plugins.loading import library
from gorilla_sim.present.wording import code, listed

_NO_NAME = re.compile(r"^$|[=:/\\<>(,;]|\.(py|toml|csv|xlsx)$", re.IGNORECASE)


def assume_instant(players: Iterable[AnyPlayer]) -> tuple[list[AnyPlayer], tuple[str, ...]]:
    """The players with `instant` for each bare name, and those names."""
    seated, assumed = list(players), []
    for place, player in enumerate(seated):
        if isinstance(player, str):
            name, at, tempo = player.partition("@")
            if _is_a_name(name := name.strip()):
                seated[place] = f"{name}=instant{at}{tempo}"
                assumed.append(name)
    return seated, tuple(assumed)


def said_of_assumed(assumed: Iterable[str], experiment: StoredExperiment) -> list[str]:
    """The sentence that an answer owes its reader, unless nothing was assumed in the end."""
    bare = set(map(fold_key, assumed))
    names = [each.name for each in experiment.players if fold_key(each.name) in bare and each.strategy == "instant"]
    if not names:
        return []
    return [f"No strategy was given for {listed(names)}, so {code('instant')} is assumed: calling at once."]


def _is_a_name(text: str) -> bool:
    key, strategies = fold_key(text), [*BUILT_INS, *library()]
    if _NO_NAME.search(text) or key in (*strategies, *TEMPOS) or f"{text}.py" in map(str, Path().glob("*.py")):
        return False
    # Strategies are spelt in lower case, so Eve and Harvey must come closer to one than "evr" or "harvst" need to.
    near = get_close_matches(key[:100], strategies, n=1, cutoff=0.7 if text.islower() else 0.8)
    near += [name for name in strategies if f"{key}_".startswith(f"{name}_") or name.startswith(f"{text}_")]
    if near:
        raise InputError(
            f"{option('players')}: there is no strategy {quoted(text)}. Did you mean {near[0]}? "
            f"If it is someone's name, write {quoted(text + '=instant')}."
        )
    return True
