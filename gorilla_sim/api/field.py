"""One player against a field of rivals, for the commands that seat a table of their own."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.keys import data_of, split_key
from gorilla_sim.experiment.player import Player, label_of, player_table
from gorilla_sim.model.checking import check_range
from gorilla_sim.model.mistakes import Mistakes
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.model.typed import parse_count, quoted

TABLE_SIZE = 4
_OWN_KEYS = ("tempo", "speed", "head_start", "start_delay")


def check_keys(keys: object, command: str) -> None:
    """Refuses what `--set` would say about players who never sit down."""
    for key in keys if isinstance(keys, Mapping) else ():
        if split_key(str(key))[0] in ("players", "risk", "table_size"):
            raise InputError(
                f"--set: {quoted(key)} has no part in `{command}`, which seats its own table. "
                "Set rules.KEY or tempos.NAME.KEY, or use --against or --table-size."
            )


def seat_field(
    setting: Experiment, hero: AnyPlayer, hero_flag: str, rivals: Sequence[AnyPlayer], table_size: object
) -> Experiment:
    """The hero first, then the rivals in a cycle. All are named after their strategies, whatever they were called."""
    if table_size is None:
        table_size = min(len(rivals) + 1, MAX_PLAYERS) if len(rivals) > 1 else TABLE_SIZE
    with _blaming("--table-size"):
        size = int(check_range(table_size, MIN_PLAYERS, MAX_PLAYERS, parse_count))
    if len(rivals) >= size:
        raise InputError(f"--against: {len(rivals)} rivals do not fit at a table of {size}. Give at most {size - 1}.")
    with _blaming(hero_flag):
        first = _nameless(setting, hero)
    with _blaming("--against"):
        others = [_nameless(setting, rival) for rival in rivals]
    keys = {key: value for key, value in data_of(setting).items() if key != "risk"}
    return Experiment(**keys | {"players": [first, *islice(cycle(others), size - 1)]})


def _nameless(setting: Experiment, player: AnyPlayer) -> dict[str, Any]:
    _, entrant = setting.entrant(player)
    table = player_table(player, Mistakes())
    # A default that is spelt out, as a stored run's are, must not change what the player is called.
    own = {key: table[key] for key in _OWN_KEYS if key in table and table[key] != Player.model_fields[key].default}
    return own | {"strategy": entrant.strategy, "label": label_of(table)}


@contextmanager
def _blaming(flag: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None
