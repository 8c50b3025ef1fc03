"""Dotted keys, which reach any part of an experiment: rules.min_path, tempos.adult.lay, players.Ann.seconds."""

from collections.abc import Mapping, Sequence
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.player import EXPRESSIONS, label_of, parameters_in, player_table
from gorilla_sim.experiment.risk import listed
from gorilla_sim.experiment.roster import names_of, player_tables, unused
from gorilla_sim.inputs.checking import check_range, fold_table, pick
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import fold_key, parse_count
from gorilla_sim.model.tempo import TEMPOS
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.plugins.expressions import split_expressions

Data = dict[str, Any]
KeyPath = tuple[str, ...]


def with_keys(experiment: Experiment, keys: Mapping[str, object]) -> Experiment:
    """The experiment as if it had been given these values. Players keep their names, so that results line up."""
    mistakes = Mistakes()
    data = data_of(experiment)
    set_keys(data, keys, mistakes)
    with mistakes.under():
        experiment = Experiment(**data)
    mistakes.raise_any()
    return experiment


def data_of(experiment: Experiment) -> Data:
    """The keys that an experiment was given, with its strategies as they are loaded."""
    return experiment.to_dict(defaults=False) | {"players": experiment.players}


def set_keys(data: Data, keys: Mapping[str, object], mistakes: Mistakes) -> list[KeyPath]:
    """Changes an experiment's data before it is checked. Returns the keys changed, as a mistake would name them."""
    changes = {split_key(str(key)): value for key, value in keys.items()}
    size = changes.pop(("table_size",), None)
    # A new strategy replaces all that went with the old one, so it comes before the player's other keys.
    in_order = sorted(changes, key=lambda path: path[-1] not in ("strategy", "call_when"))
    of_players = {path: changes.pop(path) for path in in_order if path[0] == "players" and len(path) > 1}
    changed = list(changes)
    for path in sorted(changes, key=len):  # a whole table first, then keys within it
        with mistakes.under(*path):
            if path[0] == "tempos" and len(path) == 3:
                _check_tempo_exists(data, path[1], changes)
            _put(data, path, changes[path], mistakes)
    if of_players or size is not None:
        with mistakes.under():
            changed += _change_players(data, of_players, size, mistakes)
        if ("risk", "players") in changes:  # these stay as they were typed, so that one who has left is refused
            _put(data, ("risk", "players"), changes["risk", "players"], mistakes)
    return [*changed, *of_players, ("table_size",)]


def split_key(key: str) -> KeyPath:
    """A key's parts. The name of a player, a tempo or a situation keeps its spelling, and may hold dots."""
    first, dot, rest = key.partition(".")
    first = fold_key(first)
    if first in ("players", "tempos") and "." in rest:
        name, _, last = rest.rpartition(".")
        return first, _unquoted(name), fold_key(last)
    if first in ("players", "tempos") and dot:
        return first, _unquoted(rest)
    path = tuple(map(fold_key, key.split(".", 3)))
    return (*path[:2], _unquoted(key.split(".", 2)[2])) if path[:2] == ("risk", "situations") and path[2:] else path


def _unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] == '"' else name


def _put(data: Data, path: KeyPath, value: object, mistakes: Mistakes) -> None:
    """Sets one value, copying the tables on the way to it and keeping their keys as they are spelt."""
    key = next((key for key in data if fold_key(str(key)) == fold_key(path[0])), path[0])
    if len(path) == 1:
        data[key] = value
        return
    inner = data.get(key, {})
    data[key] = dict(inner) if isinstance(inner, Mapping) else fold_table(inner, mistakes)
    _put(data[key], path[1:], value, mistakes)


def _check_tempo_exists(data: Data, name: str, changes: Mapping[KeyPath, object]) -> None:
    """A misspelt name must not quietly make a new tempo that nobody plays."""
    tempos, players = data.get("tempos"), player_tables(data.get("players"), Mistakes())
    known = [*TEMPOS, *(map(str, tempos) if isinstance(tempos, Mapping) else ())]
    known += [table["tempo"] for table in players if table and isinstance(table.get("tempo"), str)]
    known += [str(value) for path, value in changes.items() if path[-1] in ("tempo", "like")]
    if not any(tuple(map(fold_key, path)) == ("tempos", fold_key(name), "like") for path in changes):
        try:
            pick(name, dict.fromkeys(known), "tempo")
        except InputError as error:
            raise InputError(f"{error} To make a new one, set its `like` too.") from None


def _change_players(data: Data, changes: Mapping[KeyPath, object], size: object, mistakes: Mistakes) -> list[KeyPath]:
    unread = Mistakes()
    with unread.under("players"):
        read = player_tables(data.get("players"), unread)
    unread.raise_any()
    tables = [table for table in read if table is not None]
    names = names_of(tables)
    changed: list[KeyPath] = []
    for path, value in changes.items():
        with mistakes.under(*path):
            if len(path) == 2:
                raise InputError("this names no key. Write players.NAME.KEY, such as players.Ann.speed.")
            index = find_player(path[1], names)
            tables[index] = _with_key(tables[index], path[2], value, mistakes)
            changed += [("players", name, path[2]) for name in (names_of(tables)[index], str(index + 1))]
    renamed = dict(zip(names, names_of(tables), strict=True))
    if size is not None and tables:
        with mistakes.under("table_size"):
            tables = _in_a_cycle(tables, check_range(size, MIN_PLAYERS, MAX_PLAYERS, parse_count, " players"))
    data["players"] = tables
    follow_players(data, dict(list(renamed.items())[: len(tables)]), names)
    return changed


def find_player(typed: str, names: Sequence[str]) -> int:
    """The index of the player with this name, or else at this place from 1."""
    places = [str(number) for number in range(1, len(names) + 1)]
    if typed in places and typed not in names:
        return places.index(typed)
    return names.index(pick(typed, names, "player"))


def _with_key(table: Data, key: str, value: object, mistakes: Mistakes) -> Data:
    if key == "strategy":
        return _without(table, "strategy", "label", *EXPRESSIONS) | player_table({key: value}, mistakes)
    if key in EXPRESSIONS:
        expressions = split_expressions(label_of(_without(table, "label")))
        if expressions or key == "call_when":  # the other expressions stay, if there are any
            table = _without(table, "strategy", "label") | (expressions or {})
    return table | {key: value}


def _without(table: Data, *keys: str) -> Data:
    """The table without these keys, nor the parameters of the strategy that goes with them."""
    gone = {*keys, *parameters_in(table)}
    return {key: value for key, value in table.items() if key not in gone}


def _in_a_cycle(tables: list[Data], size: int) -> list[Data]:
    seated = tables[:size]
    for seat in range(len(tables), size):
        names = names_of(seated)
        seated.append(tables[seat % len(tables)] | {"name": unused(names[seat % len(tables)], names)})
    return seated


def follow_players(data: Data, staying: Mapping[str, str], before: list[str]) -> None:
    """Keeps risk.players in step when players are renamed or leave. `staying` maps old names to new."""
    if not isinstance(data.get("risk"), Mapping):
        return
    risk = fold_table(data["risk"], doubled := Mistakes())
    try:
        chosen = [pick(name, before, "player") for name in listed(risk.get("players"), MAX_PLAYERS, "players")]
    except InputError:
        return  # there is no such list, or it has a mistake that the Experiment will report
    if not doubled:
        data["risk"] = risk | {"players": [staying[name] for name in chosen if name in staying] or None}
