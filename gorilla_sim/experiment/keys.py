"""Dotted keys, which reach any part of an experiment, as --set and --vary give them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import Any, NamedTuple

import tomli
import tomlkit

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment, free_name, names_of, player_tables
from gorilla_sim.experiment.player import (
    EXPRESSIONS,
    OWN_KEYS,
    keys_in_spec,
    label_of,
    names_a_file,
    player_table,
)
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import BadKeys, Checked, Mistake, Mistakes, check_range, entries_of, fold_table, pick
from gorilla_sim.inputs.typed import fold_key, parse_count, parse_fraction, parse_seconds, printable, quoted
from gorilla_sim.model.tempo import BUILT_IN_TEMPOS, DEFAULT_TEMPO, TEMPOS, pick_tempo
from gorilla_sim.model.terms import MAX_PEOPLE, MAX_PLAYERS, MIN_PLAYERS
from gorilla_sim.strategy.loading import split_expressions

Data = dict[str, Any]  # an experiment's keys, before they are checked
KeyPath = tuple[str, ...]


class Change(NamedTuple):
    """A dotted key such as players.Ann.seconds, or a flag such as --games, with its value."""

    keyword: str  # the argument that gave it: "set", "vary" with a list of values, the flag's own, or none
    key: str
    value: Any

    @property
    def typed(self) -> str:
        return option(self.keyword) if self.keyword == self.key else f"{option(self.keyword)} {self.key}".lstrip()


def changes_of(keys: Mapping[str, object], varied: Mapping[str, object] | None = None, **flags: object) -> list[Change]:
    """Those of --set, of the flags that were given, and of --vary."""
    given = [Change("set", str(key), value) for key, value in keys.items()]
    given += [Change(key, key, value) for key, value in flags.items() if value is not None]
    return given + [Change("vary", key, values) for key, values in (varied or {}).items()]


def data_of(experiment: Experiment) -> Data:
    """The keys that an experiment was given, with its strategies as they are loaded."""
    return experiment.to_dict(defaults=False) | {"players": experiment.players}


def with_keys(experiment: Experiment, keys: Mapping[str, object]) -> Experiment:
    """The experiment as if it had been given these values. Players keep their names, so that results line up."""
    return changed(data_of(experiment), [Change("", key, value) for key, value in keys.items()], Mistakes())


def changed(
    data: Data, changes: Sequence[Change], mistakes: Mistakes, kind: type[Experiment] = Experiment, file: str = ""
) -> Experiment:
    """The experiment of the data with the changes, whatever their order. Each mistake names its file or flag."""
    written, changes = data.get("players"), sorted(changes, key=_turn)
    seated = next((each.value for each in changes if split_key(each.key) == ("players",)), written)
    names = _names(seated) if any(_is_of_a_player(split_key(each.key)) for each in changes) else []
    check_clashes(changes, names)
    paths = [(_path(each.key, names), each) for each in changes]
    for path, change in paths:
        with mistakes.under(*split_key(change.key)):
            if path[0] == "tempos" and len(path) == 3:
                _check_tempo_exists(data, path[1], paths)
            if path == ("table_size",):
                _resize(data, change.value)
            elif _is_of_a_player(path):
                _change_player(data, path, change.value, names, mistakes)
            else:
                _put(data, path, change.value, mistakes)
    keywords = {path: change.keyword for path, change in paths}
    for path, change in paths:
        if path[0] == "players" and path[2:] and path[1] in names:
            seat, after = names.index(path[1]), _names(data["players"])
            if seat >= len(after):
                raise _clash(change, changes[-1], ": at that size this player has no seat")
            keywords |= {("players", name, path[2]): change.keyword for name in (after[seat], str(seat + 1))}
    if ("risk", "players") not in keywords:  # those stay as they were typed, so that one who has left is refused
        _follow_players(data, written, seated)
    with mistakes.under():
        experiment = kind(**data)
    if mistakes:
        raise BadKeys(_with_origin(mistake, keywords, file) for mistake in mistakes)
    return experiment


def check_clashes(changes: Sequence[Change], names: Sequence[str]) -> None:
    """No change may undo another at every point, and no two varied keys may reach one setting. Those come last."""
    reached: list[dict[KeyPath, list[object]]] = [{} for _ in changes]
    for change, settings in zip(changes, reached, strict=True):
        for value in change.value if change.keyword == "vary" else [change.value]:
            for setting, entry in _settings(_path(change.key, names), value):
                settings.setdefault(setting, []).append(entry)
    for (first, ours), (second, theirs) in combinations(zip(changes, reached, strict=True), 2):
        for setting, (value, *_) in ours.items():
            if setting in theirs:
                if first.keyword == "vary" or all(_differ(value, entry) for entry in theirs[setting]):
                    raise _clash(first, second)
            elif first.keyword != second.keyword == "vary" and _replaces(_folded(_path(second.key, names)), setting):
                raise _clash(first, second, f", or give both to {option('vary')}")


def split_key(key: str) -> KeyPath:
    """A key's parts. The name of a player, a tempo or a situation keeps its spelling, and may hold dots."""
    first, *rest = key.split(".", 3)
    first = fold_key(first)
    if first in ("players", "tempos") and rest:
        name, *last = key.partition(".")[2].rsplit(".", 1)
        return first, _unquoted(name), *map(fold_key, last)
    if first == "risk" and rest[1:] and fold_key(rest[0]) == "situations":
        return first, "situations", _unquoted(".".join(rest[1:]))
    return first, *map(fold_key, rest)


def find_player(typed: str, names: Sequence[str]) -> int:
    """The index of the player with this name, or else at this place from 1."""
    places = [str(number) for number in range(1, len(names) + 1)]
    if typed in places and typed not in names:
        return places.index(typed)
    return names.index(pick(typed, names, "player"))


def _unquoted(name: str) -> str:
    name = name.strip()
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] == '"' else name


def _path(key: str, names: Sequence[str]) -> KeyPath:
    """A key's parts, with its player under their own name."""
    path = split_key(key)
    if _is_of_a_player(path):
        with suppress(InputError):  # reported when the key is applied
            return "players", names[find_player(path[1], names)], *path[2:]
    return path


def _folded(path: KeyPath) -> KeyPath:
    return tuple(map(fold_key, path))


def _names(players: object) -> list[str]:
    with suppress(InputError):  # the Experiment reports it
        return names_of(player_tables(players, Mistakes()))
    return []


def _is_of_a_player(path: KeyPath) -> bool:
    return path[0] == "players" and len(path) > 1


def _is_a_strategy(path: KeyPath) -> bool:
    return path[0] == "players" and path[2:] in (("strategy",), ("call_when",))


def _turn(change: Change) -> tuple[bool, int, bool]:
    """A table comes before the keys in it, a strategy before its parameters, and the table's size last."""
    path = split_key(change.key)
    return path == ("table_size",), len(path), not _is_a_strategy(path)


def _settings(path: KeyPath, value: object) -> Iterator[tuple[KeyPath, object]]:
    """Each single value that a key gives: those in a table, and those that a strategy's spec holds."""
    path = _folded(path)
    if isinstance(value, Mapping | Checked) and len(path) < 4:
        for key, entry in fold_table(value, Mistakes()).items():
            yield from _settings((*path, key), entry)
    elif _is_a_strategy(path):
        keys = keys_in_spec(value) if path[2] == "strategy" else {}
        yield from (((*path[:2], key), entry) for key, entry in {"strategy": value, **keys}.items())
    else:
        yield path, value


def _replaces(varied: KeyPath, setting: KeyPath) -> bool:
    """A table replaces all that is in it, and a strategy all that went with the one before."""
    if _is_a_strategy(varied) and setting[:2] == varied[:2]:
        return setting[-1] not in ("name", "tempo", *OWN_KEYS, *(EXPRESSIONS if varied[2] == "call_when" else ()))
    return setting[: len(varied)] == varied


def _differ(first: object, second: object) -> bool:
    first, second = (_number_or_text(each) if isinstance(each, str) else each for each in (first, second))
    return (first != second) is not False  # arrays, which compare entry by entry, count as different


def _clash(first: Change, second: Change, also: str = "") -> InputError:
    return InputError(
        printable(f"{first.typed[:200]} and {second.typed[:200]} cannot both take effect. Keep one{also}.")
    )


def _put(data: Data, path: KeyPath, value: object, mistakes: Mistakes) -> None:
    """Sets one value, copying the tables on the way to it and keeping their keys as they are spelt."""
    key = next((key for key in data if fold_key(str(key)) == fold_key(path[0])), path[0])
    if len(path) == 1:
        data[key] = value
        return
    inner = data.get(key, {})
    data[key] = dict(inner) if isinstance(inner, Mapping) else fold_table(inner, mistakes)
    _put(data[key], path[1:], value, mistakes)


def _check_tempo_exists(data: Data, name: str, paths: Sequence[tuple[KeyPath, Change]]) -> None:
    """A misspelt name must not quietly make a new tempo that nobody plays."""
    tempos = data.get("tempos")
    known = [*TEMPOS, *(map(str, tempos) if isinstance(tempos, Mapping) else ())]
    known += [table["tempo"] for table in _tables(data) if isinstance(table.get("tempo"), str)]
    settings = dict(each for path, change in paths for each in _settings(path, change.value))
    known += [str(value) for path, value in settings.items() if path[-1] in ("tempo", "like")]
    if ("tempos", fold_key(name), "like") not in settings:
        try:
            pick_tempo(name, dict.fromkeys(known))
        except InputError as error:
            raise InputError(f"{error} To make a new one, set its `like` too.") from None


def _tables(data: Data) -> list[Data]:
    """The players' keys, or none if there is a mistake in them, which the Experiment reports."""
    with suppress(InputError):
        tables = player_tables(data.get("players"), unread := Mistakes())
        return [] if unread else [table for table in tables if table is not None]
    return []


def _change_player(data: Data, path: KeyPath, value: object, names: Sequence[str], mistakes: Mistakes) -> None:
    if len(path) == 2:
        raise InputError("this names no key. Write players.NAME.KEY, such as players.Ann.speed.")
    if tables := _tables(data):
        table, key = tables[seat := find_player(path[1], names)], path[2]
        expressions = split_expressions(label_of(table | {"label": None})) or {}
        if key in ("strategy", "call_when") or (key in EXPRESSIONS and expressions):
            table = {key: table[key] for key in ("name", "tempo", *OWN_KEYS) if key in table}
        if key == "strategy":
            tables[seat] = table | player_table({key: value}, mistakes)
        else:  # the other expressions stay, if there are any
            tables[seat] = table | (expressions if key in EXPRESSIONS else {}) | {key: value}
        data["players"] = tables


def _resize(data: Data, size: object) -> None:
    """Leaves out the last players, or repeats them in a cycle."""
    size = check_range(size, MIN_PLAYERS, MAX_PLAYERS, parse_count, " players")
    if tables := _tables(data):
        seated = data["players"] = tables[:size]
        for seat in range(len(tables), size):
            names = names_of(seated)
            seated.append(tables[seat % len(tables)] | {"name": free_name(names[seat % len(tables)], names)})


def _follow_players(data: Data, written: object, seated: object) -> None:
    """Keeps risk.players in step when those who were `written` are replaced by others, are renamed, or leave."""
    with suppress(InputError):  # there is no such list, or it has a mistake that the Experiment reports
        risk = fold_table(data.get("risk"), doubled := Mistakes())
        if "players" in risk and not doubled:
            names = _names(seated)
            now = dict(zip(map(fold_key, names), _names(data.get("players")), strict=False))
            typed = entries_of(risk["players"], MAX_PEOPLE, "players")
            chosen = (fold_key(pick(name, [*_names(written), *names], "player")) for name in typed)
            data["risk"] = risk | {"players": [now[name] for name in chosen if name in now] or None}


def _with_origin(mistake: Mistake, keywords: Mapping[KeyPath, str], file: str) -> Mistake:
    key = _folded(mistake.key)
    for path in sorted(keywords, key=len, reverse=True):
        # A flag such as rulez.min_path makes a mistake above its own key, but never in the number of players.
        shared = len(path) if key in [(), ("players",)] else min(len(path), len(key))
        if keywords[path] and key[:shared] == _folded(path[:shared]):
            origin = option(keywords[path])
            if keywords[path] != "set" and len(key) <= 1:
                return mistake._replace(origin=origin, key=())
            return mistake._replace(origin="" if key[:1] == (origin,) else origin)
    return mistake._replace(origin=file)


# The text of --set KEY=VALUE and --vary KEY=VALUES.

MAX_STEPS = 10_000
MAX_SETTING_LENGTH = 5000
# A player's name may hold an = itself, so the key runs to the first one that follows a dot and a word.
_PLAYER_KEY = re.compile(r"\s*players\s*\..+?\.\s*+[^\W\d][\w -]*+(?==)", re.IGNORECASE)


class Bounds(NamedTuple):
    """LOW..HIGH, with both ends."""

    low: float
    high: float


def parse_set(settings: Iterable[str]) -> dict[str, Any]:
    """Values stay text, for the key to read, unless they are in TOML's quotes or brackets."""
    keys: dict[str, Any] = {}
    for text in settings:
        key, typed = _split(text, "--set", "KEY=VALUE, such as rules.min_path=2")
        if repr(keys.setdefault(key, value := _toml_value(typed))) != repr(value):
            raise InputError(f"--set {quoted(key)} is given twice, with different values. Keep one.")
    return keys


def parse_vary(text: str) -> tuple[str, list[Any] | Bounds]:
    """The key, and the values of "KEY=1,2,4" or the bounds of "KEY=0..8". Numbers come as numbers."""
    form = "KEY=1,2,4 or KEY=0..8"
    key, values = _split(text, option("vary"), form)
    typed = f"{option('vary')} {quoted(text)}"
    if other_form := re.fullmatch(r"(\d[\d.]*) ?(?:[-:\N{EN DASH}]|to) ?(\d[\d.]*)", values):
        raise InputError(f"{typed}: a range has two dots. Write {other_form[1]}..{other_form[2]}.")
    ends = [_number_or_text(end) for end in re.split(r"\.{2,}|\N{HORIZONTAL ELLIPSIS}", values)]
    if len(ends) > 1 and not names_a_file(values):
        low, high = ends[0], ends[-1]
        if len(ends) > 2 or isinstance(low, str) or isinstance(high, str) or low > high:
            raise InputError(f"{typed}: a range is two numbers, the lower first, such as 0..8.")
        return key, Bounds(low, high)
    listed = values[1:-1] if values[0] + values[-1] == "[]" else values
    entries = _toml_value(f"[{listed}]") if values[0] in "[{\"'" else None
    if not isinstance(entries, list):
        entries = [_number_or_text(entry) for entry in _split_at_commas(listed)]
        entries = [] if "" in entries else entries  # in quotes, an empty value is meant
    if not entries:
        raise InputError(f"{typed}: a value is missing. Write {form}.")
    return key, entries


def set_text(key: str, value: object) -> str:
    """What `parse_set` reads as this value."""
    plain = isinstance(value, str) and value and value == value.strip() == _toml_value(value)
    return f"{key}={value if plain else toml_text(value)}"


def vary_text(key: str, values: list[Any] | Bounds) -> str:
    """What `parse_vary` reads as these values."""
    if isinstance(values, Bounds):
        return f"{key}={values.low}..{values.high}"
    plain = all(isinstance(value, int | float) or str(value).isidentifier() for value in values)
    return f"{key}={','.join(map(str, values)) if plain else toml_text(values)}"


def toml_text(value: object) -> str:
    """A value in TOML, on one line."""
    line = tomlkit.array()  # within one, even a table is written inline
    line.append(value)
    return line.as_string()[1:-1]


def _split(text: str, flag: str, form: str) -> tuple[str, str]:
    if len(text) > MAX_SETTING_LENGTH:
        raise InputError(f"{flag} {quoted(text)} is too long. The most is {MAX_SETTING_LENGTH:,} characters.")
    of_player = _PLAYER_KEY.match(text)
    key = of_player[0] if of_player else text.partition("=")[0]
    value = text[len(key) + 1 :].strip()
    if not key.strip() or not value:
        raise InputError(f"{flag} {quoted(text)}: write {form}.")
    return key.strip(), value


def _split_at_commas(text: str) -> list[str]:
    """But not at those in round brackets, which belong to an expression such as max(0, lead)."""
    entries: list[str] = []
    for piece in text.split(","):
        is_open = entries and entries[-1].count("(") > entries[-1].count(")")
        entries.append(f"{entries.pop()},{piece}" if is_open else piece)
    return entries


def _toml_value(text: str) -> Any:
    if text[0] in "[{\"'" and "\n" not in text:
        with suppress(ValueError, RecursionError):
            return tomli.loads(f"value = {text}")["value"]
    return text


def _number_or_text(text: str) -> float | str:
    with_units = parse_seconds, parse_fraction
    for parse in (*with_units, parse_count) if "." in text else (parse_count, *with_units):
        with suppress(InputError):
            return parse(text)
    return text.strip()


# What `vary=` takes, in any of its forms: the flag's own text, or a dict.

Vary = str | Iterable[str] | Mapping[str, Any] | None
Varied = dict[str, list[Any] | Bounds]


def read_vary(vary: Vary, *, pairs_are_bounds: bool = False) -> Varied:
    """Each key with its values or its bounds. A `range` in steps of 1 gives bounds.

    So does a tuple of two numbers with `pairs_are_bounds`. Without, it is refused if that would give other values.
    """
    if isinstance(vary, Mapping):
        entries = [(str(key).strip(), _values(str(key), given, pairs_are_bounds)) for key, given in vary.items()]
    else:
        is_a_list = isinstance(vary, Iterable) and not isinstance(vary, str)
        texts: list[object] = [*(vary or ())] if is_a_list or vary is None else [vary]
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f'vary: expected text such as "KEY=1,2,4", or a dict of lists, not {quoted(vary)}.')
        entries = [parse_vary(str(text)) for text in texts]
    seen = set()
    for key, _ in entries:
        if (path := _folded(split_key(key))) in seen:
            raise InputError(f"{option('vary')} {printable(key)} is given twice. Give all its values at once.")
        seen.add(path)
    return dict(entries)


def _values(key: str, given: object, pairs_are_bounds: bool) -> list[Any] | Bounds:
    if isinstance(given, range) and given.step == 1 and given:
        return Bounds(given[0], given[-1])
    ends = [_number_or_text(str(end)) for end in given] if isinstance(given, tuple) and len(given) == 2 else []
    if ends and not isinstance(ends[0], str) and not isinstance(ends[1], str):
        if not pairs_are_bounds and ends[1] - ends[0] != 1:
            raise InputError(
                f"vary: {printable(key)} has a tuple, which could be two values or a range. Write {ends} for the "
                f'two, or "{min(ends)}..{max(ends)}" for each step between.'
            )
        given = f"{ends[0]}..{ends[1]}"
    if isinstance(given, str):
        return parse_vary(f"{key}={given}")[1]
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f'vary: {printable(key)} needs a list of values or text such as "0..8", not {quoted(given)}.')
    values = [_plain(key, value) for value in islice(given, MAX_STEPS + 1)]
    if not 0 < len(values) <= MAX_STEPS or any(value is None for value in values):
        raise InputError(f"vary: {printable(key)} needs 1 to {MAX_STEPS:,} values, and None is not one.")
    return values


def _plain(key: str, value: Any) -> Any:
    """numpy's numbers as Python's, and no bonus as it is typed."""
    if value is None and split_key(key) == ("rules", "bonus"):
        return "none"
    return value.item() if getattr(value, "ndim", None) == 0 else value


# Keys that are right in themselves, but that the rest of the experiment or the command leaves without effect.


def unused_keys(keys: Iterable[object], played: Iterable[Experiment], has_curves: bool) -> Iterator[str]:
    """A sentence for each --set key that reaches none of the `played`. A file's keys serve other commands too."""
    experiments = list(played)
    for key in map(str, keys):
        match split_key(key):
            case "tempos", name, *_ if not any(fold_key(name) in _tempos_played(each) for each in experiments):
                why = "changes no game, since nobody plays at that tempo"
            case "rules", "spacing" if all(each.rules.floor == "separate" for each in experiments):
                why = "changes no game, since each player has a separate floor"
            case "risk", *_ if not has_curves:
                why = "is not used: only `run` measures the risk of holding"
            case "risk", last, *_ if last != "games" and not any(each.risk.games for each in experiments):
                why = "is not used, since risk.games is 0, which skips the curves"
            case _:
                continue
        yield f"{option('set')} {quoted(key)} {why}."


def _tempos_played(experiment: Experiment) -> set[str]:
    """The players' tempos, and those that they take any key from."""
    tables = {fold_key(name): table for name, table in experiment.to_dict(defaults=False)["tempos"].items()}
    played = [fold_key(str(player.tempo)) for player in experiment.players]
    for name in played:  # it grows on the way
        like = fold_key(tables.get(name, {}).get("like", name if name in BUILT_IN_TEMPOS else DEFAULT_TEMPO))
        if like not in played:
            played.append(like)
    return set(played)
