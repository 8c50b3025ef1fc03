"""Seats players for the commands: by their names alone, or one against a field."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from gorilla_sim.commands.base import Count, PlayOptions
from gorilla_sim.commands.base.request import as_path, count_for
from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment, StoredExperiment
from gorilla_sim.experiment.keys import data_of, split_key
from gorilla_sim.experiment.player import OWN_KEYS, Player, label_of, player_table
from gorilla_sim.experiment.reading import read_experiment, read_toml
from gorilla_sim.inputs.caller import files_allowed, notice, option
from gorilla_sim.inputs.checking import Mistakes, fold_table
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import BUILT_IN_TEMPOS
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.present.words import code, listed
from gorilla_sim.strategy.contract import BUILT_INS
from gorilla_sim.strategy.loading import library

# Players given by a name alone, as in `-p Mum -p Ann@child`, for the commands that a family would use.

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
    is_a_file = files_allowed() and f"{text}.py" in map(str, Path().glob("*.py"))
    if _NO_NAME.search(text) or key in (*strategies, *BUILT_IN_TEMPOS) or is_a_file:
        return False
    if text[0].isupper() and "_" not in text:  # strategies are spelt in lower case, so Colin is no slip for coin
        return True
    near = get_close_matches(key[:100], strategies, n=1, cutoff=0.7)
    near += [name for name in strategies if f"{key}_".startswith(f"{name}_") or name.startswith(f"{key}_")]
    if near:
        raise InputError(
            f"{option('players')}: there is no strategy {quoted(text)}. Did you mean {near[0]}? "
            f"If it is someone's name, write {quoted(text + '=instant')}."
        )
    return True


# For the commands that seat a table of their own: the rest of the experiment, and one player against a field.

TABLE_SIZE = 4
PLACEHOLDERS = ("instant", "instant")  # an Experiment needs players, though only its other keys are used


class Setting(Experiment):
    """An experiment whose players are the placeholders."""


def read_setting(options: PlayOptions, games: Count, fixed: Sequence[str] = (), *, to_seat: str = "") -> Experiment:
    """An experiment but for its players, its risk and the `fixed` keys, which the command decides for itself.

    In `set` those are refused. In the experiment they are said to be unused, and `to_seat` tells how to seat players.
    """
    source, keys = options.experiment, options.set
    unused = ("players", "risk", "table_size", *fixed)
    for key in keys if isinstance(keys, Mapping) else ():
        if split_key(str(key))[0] in unused:
            raise InputError(
                f"{option('set')}: {quoted(key)} has no part in a command that seats its own tables. "
                f"Set rules.KEY or tempos.NAME.KEY, or use {option('games')} or {option('table_size')}."
            )
    setting = read_experiment(source, players=PLACEHOLDERS, games=games, seed=options.seed, set=keys)
    if source is not None and not isinstance(source, Setting):
        written = source.to_dict(defaults=False) if isinstance(source, Experiment) else _keys_in(source)
        written = {key: value for key, value in written.items() if value and (key, value) != ("seating", "shuffled")}
        if found := [key for key in unused if key in written]:
            whose = "the experiment" if isinstance(source, Experiment) else source
            advice = {"players": to_seat, "games": f"It plays as many games as {option('games')} says."}
            words = listed("[risk] keys" if key == "risk" else key for key in found)
            said = f"The {words} of {whose} {'was' if found == ['seating'] else 'were'} not used."
            notice(" ".join(filter(None, [said, *map(advice.get, found)])))
    return setting


def _keys_in(file: str | os.PathLike[str]) -> dict[str, Any]:
    return fold_table(read_toml(as_path(file)), Mistakes())


def seat_field(
    setting: Experiment, hero: AnyPlayer, hero_argument: str, rivals: Sequence[AnyPlayer], table_size: object
) -> Experiment:
    """The hero first, then the rivals in a cycle. All are named after their strategies, whatever they were called."""
    if table_size is None:
        table_size = min(len(rivals) + 1, MAX_PLAYERS) if len(rivals) > 1 else TABLE_SIZE
    size = count_for("table_size", table_size, MIN_PLAYERS, MAX_PLAYERS)
    with under(hero_argument):
        first = _nameless(setting, hero)
    with under(option("against")):
        if len(rivals) >= size:
            raise InputError(f"{len(rivals)} rivals do not fit at a table of {size}. Give at most {size - 1}.")
        others = [_nameless(setting, rival) for rival in rivals]
    keys = {key: value for key, value in data_of(setting).items() if key != "risk"}
    return Experiment(**keys | {"players": [first, *islice(cycle(others), size - 1)]})


def _nameless(setting: Experiment, player: AnyPlayer) -> dict[str, Any]:
    entrant = setting.entrant(player)
    table, usual = player_table(player, Mistakes()), Player.model_fields
    if isinstance(player, str) and "name" in table:
        notice(f"The name {quoted(table['name'])} is not used: here players are called after their strategies.")
    # A default that is spelt out, as a stored run's are, must not change what the player is called.
    own = {key: table[key] for key in ("tempo", *OWN_KEYS) if key in table and table[key] != usual[key].default}
    return own | {"strategy": entrant.strategy, "label": label_of(table)}
