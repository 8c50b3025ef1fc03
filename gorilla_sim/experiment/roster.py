"""The players of one table together: how many, what they are called, and at which tempo each plays."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.player import Player, label_of, parameters_in, player_table
from gorilla_sim.experiment.spec import without_arguments
from gorilla_sim.experiment.tempos import check_pace
from gorilla_sim.inputs.caller import either
from gorilla_sim.inputs.checking import MAX_NAME_LENGTH, check_name, pick
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import fold_key, printable, quoted
from gorilla_sim.model.tempo import DEFAULT_TEMPO, Tempo
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.plugins.parameters import spell

_SIZES = f"a table has {MIN_PLAYERS} to {MAX_PLAYERS} players"


def player_tables(players: object, mistakes: Mistakes) -> list[dict[str, Any] | None]:
    """Each player as a table of keys, or None for one who cannot be read."""
    if players is None:
        otherwise = either("a --player flag", "a place in players=[...]")
        raise InputError(f"missing: {_SIZES}. Give each a [[players]] table or {otherwise}.")
    if isinstance(players, int | str) and str(players).isdecimal():
        raise InputError('expected a list such as ["instant", "never"]. To change how many play, set table_size.')
    if isinstance(players, str | Mapping | Player) or not isinstance(players, Iterable):
        raise InputError(
            f'expected a list such as ["instant", "never"], or a [[players]] table for each, not {quoted(players)}.'
        )
    listed = list(islice(players, MAX_PLAYERS + 1))
    if len(listed) > MAX_PLAYERS:
        raise InputError(f"{_SIZES}, and this one has more.")
    tables: list[dict[str, Any] | None] = [None] * len(listed)
    for index, player in enumerate(listed):
        with mistakes.under("players", str(index + 1)):
            own = Mistakes()
            tables[index] = player_table(player, own)
            own.raise_any()
    return tables


def names_of(tables: Sequence[Mapping[str, Any] | None]) -> list[str]:
    """What each player is called. Those without a name are called after what was typed, and repeats are numbered."""
    given = [_given_name(table or {}) for table in tables]
    names = [name for name in given if name]
    for index, table in enumerate(tables):
        if not given[index]:
            given[index] = unused(typed_name(table or {}), names)
            names.append(given[index])
    return given


def typed_name(table: Mapping[str, Any]) -> str:
    name, tempo = label_of(table) or "player", table.get("tempo")
    if parameters := [(key, table[key]) for key in parameters_in(table)]:
        arguments = (f"{key}={_as_typed(value)}" for key, value in parameters)
        name = f"{without_arguments(name)}:{','.join(arguments)}"
    return printable(f"{name}@{tempo.strip()}" if isinstance(tempo, str) else name)


def unused(name: str, taken: Iterable[str]) -> str:
    """The name, cut to the limit, and with the next number if it is taken."""
    folded = {fold_key(other) for other in taken}
    if len(name) > (room := MAX_NAME_LENGTH - 10):
        name = f"{name[: room // 2]}...{name[-room // 2 :]}"
    stem = re.sub(r" #\d+$", "", name)
    return next(new for new in chain([name], (f"{stem} #{n}" for n in count(2))) if fold_key(new) not in folded)


def seat_players(players: object, tempos: dict[str, Tempo], mistakes: Mistakes) -> dict[str, Player | None]:
    """The players by name; None for one with a mistake. A tempo given with a player is added to `tempos`."""
    tables = player_tables(players, mistakes)
    if len(tables) < MIN_PLAYERS:
        mistakes.add("players", f"{_SIZES}, and this one has {len(tables)}.")
    seated: dict[str, Player | None] = {}
    for number, (name, table) in enumerate(zip(names_of(tables), tables, strict=True), 1):
        key = ("players", _given_name(table or {}) or str(number))
        if fold_key(name) in map(fold_key, seated):
            with mistakes.under("players", str(number), "name"):
                raise InputError(f"two players are called {quoted(name)}. Names must differ in more than letter case.")
        seated[name] = None if table is None else build_player({"name": name} | table, tempos, key, mistakes)
    return seated


def build_player(
    table: dict[str, Any], tempos: dict[str, Tempo], key: tuple[str, ...], mistakes: Mistakes
) -> Player | None:
    """The player, with a tempo that is named as it is in `tempos`."""
    player = name = None
    with mistakes.under(*key):
        player = Player(**table)
    tempo = player.tempo if player else table.get("tempo", DEFAULT_TEMPO)
    if isinstance(tempo, Tempo):
        name = next((name for name, known in tempos.items() if known == tempo), None) or unused("custom", tempos)
        tempos[name] = tempo
    elif isinstance(tempo, str):
        with mistakes.under(*key, "tempo"):
            name = pick(tempo, tempos, "tempo")
    if player is None or name is None:
        return None
    mistakes.extend(check_pace(name, tempos[name], player.speed, key))
    return player.model_copy(update={"tempo": name})


def _as_typed(value: object) -> str:
    if isinstance(value, Path):
        return value.name
    return value if isinstance(value, str) else spell(value) if getattr(value, "ndim", 0) else quoted(value)


def _given_name(table: Mapping[str, Any]) -> str:
    try:
        return check_name(table.get("name"))
    except InputError:
        return ""  # Player reports it
