"""Refuses dotted keys that cannot all take effect, however each is spelt."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.keys import KeyPath, find_player, split_key
from gorilla_sim.experiment.player import EXPRESSIONS, OWN_KEYS, keys_in_spec
from gorilla_sim.experiment.settings import number_or_text
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import Checked, fold_table
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import fold_key, parse_count, printable
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS


def check_flags(keys: Mapping[str, object], flags: Mapping[str, object], names: Sequence[str]) -> None:
    """No two of the --set `keys` and of the `flags`, such as --games, may give one setting different values."""
    given = _given(keys, flags, names)
    first: dict[KeyPath, tuple[str, object]] = {}
    for typed, own, value in given:
        for path, entry in _settings(own, value):
            other, earlier = first.setdefault(path, (typed, entry))
            if other != typed and _differ(earlier, entry):
                raise _clash(other, typed)
    resized, size = first.get(("table_size",), ("", MAX_PLAYERS))
    leaving = [("players", fold_key(name)) for name in names[max(_count(size), MIN_PLAYERS) :]]
    for typed, own, _ in given:
        if own[:2] in leaving:
            raise _clash(typed, resized, ": at that size this player has no seat")


def check_vary(
    varied: Mapping[str, Iterable[object]],
    keys: Mapping[str, object],
    flags: Mapping[str, object],
    names: Sequence[str],
) -> None:
    """No two varied keys may reach one setting, and none may undo at every point a key or flag, which comes first."""
    kept = [(typed, *each) for typed, own, value in _given(keys, flags, names) for each in _settings(own, value)]
    first: dict[KeyPath, str] = {}
    for key, values in varied.items():
        own, typed = _plain_path(key, names), f"{option('vary')} {key}"
        reached = [each for value in values for each in _settings(own, value)]
        for path, _ in reached:
            if (other := first.setdefault(path, typed)) != typed:
                raise _clash(other, typed)
        for other, path, value in kept:
            instead = [entry for at, entry in reached if at == path]
            if all(_differ(value, entry) for entry in instead) if instead else _replaces(own, path):
                raise _clash(other, typed, f", or give both to {option('vary')}" * (not instead))


def _given(
    keys: Mapping[str, object], flags: Mapping[str, object], names: Sequence[str]
) -> list[tuple[str, KeyPath, object]]:
    """Each as it was typed, as a path, and its value. A flag that is None was not given."""
    given = [(f"{option('set')} {key}", _plain_path(key, names), value) for key, value in keys.items()]
    return given + [(option(key), (key,), value) for key, value in flags.items() if value is not None]


def _count(value: object) -> int:
    with suppress(InputError):  # reported when the key is applied
        return parse_count(value)
    return MAX_PLAYERS


def _differ(first: object, second: object) -> bool:
    first, second = (number_or_text(each) if isinstance(each, str) else each for each in (first, second))
    return (first != second) is not False  # arrays, which compare entry by entry, count as different


def _clash(first: str, second: str, also: str = "") -> InputError:
    return InputError(printable(f"{first[:200]} and {second[:200]} cannot both take effect. Keep one{also[:200]}."))


def _plain_path(key: str, names: Sequence[str]) -> KeyPath:
    path = split_key(str(key))
    if path[0] == "players" and len(path) > 1:
        with suppress(InputError):  # reported when the key is applied
            path = ("players", names[find_player(path[1], names)], *path[2:])
    return tuple(map(fold_key, path))


def _settings(path: KeyPath, value: object) -> Iterator[tuple[KeyPath, object]]:
    """Each single value that a key gives: those in a table, and those that a strategy's spec holds."""
    if isinstance(value, Mapping | Checked) and len(path) < 4:
        for key, entry in fold_table(value, Mistakes()).items():
            yield from _settings((*path, key), entry)
    elif path[0] == "players" and path[2:] in (("strategy",), ("call_when",)):
        yield (*path[:2], "strategy"), value
        if path[2] == "strategy":
            yield from (((*path[:2], key), entry) for key, entry in keys_in_spec(value).items())
    else:
        yield path, value


def _replaces(varied: KeyPath, setting: KeyPath) -> bool:
    """A table replaces all that is in it, and a strategy all that went with the one before."""
    if varied[0] == "players" and varied[2:] in (("strategy",), ("call_when",)) and setting[:2] == varied[:2]:
        return setting[-1] not in ("name", "tempo", *OWN_KEYS, *(EXPRESSIONS if varied[2] == "call_when" else ()))
    return setting[: len(varied)] == varied
