"""One player against a field of rivals, for the commands that seat a table of their own."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from typing import Any

from gorilla_sim.commands.base.arguments import count_for, under_flag
from gorilla_sim.commands.base.command_line import UNSPOKEN
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.keys import data_of, split_key
from gorilla_sim.experiment.player import Player, label_of, player_table
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS

TABLE_SIZE = 4
OWN_KEYS = ("tempo", *UNSPOKEN)  # what a player brings to a table, besides a strategy


def check_keys(keys: object, command: str, flags: str = "--against or --table-size", fixed: Sequence[str] = ()) -> None:
    """Refuses what `--set` would say about players who never sit down, or about the command's `fixed` keys."""
    for key in keys if isinstance(keys, Mapping) else ():
        if split_key(str(key))[0] in ("players", "risk", "table_size", *fixed):
            raise InputError(
                f"--set: {quoted(key)} has no part in `{command}`, which seats its own tables. "
                f"Set rules.KEY or tempos.NAME.KEY, or use {flags}."
            )


def seat_field(
    setting: Experiment, hero: AnyPlayer, hero_flag: str, rivals: Sequence[AnyPlayer], table_size: object
) -> Experiment:
    """The hero first, then the rivals in a cycle. All are named after their strategies, whatever they were called."""
    if table_size is None:
        table_size = min(len(rivals) + 1, MAX_PLAYERS) if len(rivals) > 1 else TABLE_SIZE
    size = count_for("--table-size", table_size, MIN_PLAYERS, MAX_PLAYERS)
    if len(rivals) >= size:
        raise InputError(f"--against: {len(rivals)} rivals do not fit at a table of {size}. Give at most {size - 1}.")
    with under_flag(hero_flag):
        first = _nameless(setting, hero)
    with under_flag("--against"):
        others = [_nameless(setting, rival) for rival in rivals]
    keys = {key: value for key, value in data_of(setting).items() if key != "risk"}
    return Experiment(**keys | {"players": [first, *islice(cycle(others), size - 1)]})


def _nameless(setting: Experiment, player: AnyPlayer) -> dict[str, Any]:
    _, entrant = setting.entrant(player)
    table = player_table(player, Mistakes())
    # A default that is spelt out, as a stored run's are, must not change what the player is called.
    own = {key: table[key] for key in OWN_KEYS if key in table and table[key] != Player.model_fields[key].default}
    return own | {"strategy": entrant.strategy, "label": label_of(table)}
