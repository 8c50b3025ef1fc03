"""Which forced curves a run measures."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Annotated

from pydantic import BeforeValidator, Field

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.limits import MAX_GAMES
from gorilla_sim.inputs.checking import Checked, check_name, check_range, check_table, fold_table, pick, within
from gorilla_sim.inputs.mistakes import Mistakes
from gorilla_sim.inputs.typed import fold_key, parse_count, parse_seconds, quoted
from gorilla_sim.model.expressions import check_situation
from gorilla_sim.model.rules import LONGEST_ROUND
from gorilla_sim.model.terms import MAX_PLAYERS

MAX_HOLD_TIMES = 100
MAX_SITUATIONS = 20
DEFAULT_SITUATIONS = {
    "goes_on": "not ends_game",
    "would_win": "ends_game and lead_if_called > 0",
    "would_not_win": "ends_game and lead_if_called <= 0",
}


def listed(value: object, most: int, noun: str) -> list[object]:
    """The entries of a list, or of text with commas. Anything else is a list of one."""
    if isinstance(value, str):
        value = value.split(",", most)
    entries = (
        list(islice(value, most + 1)) if isinstance(value, Iterable) and not isinstance(value, Mapping) else [value]
    )
    if len(entries) > most:
        raise InputError(f"too many {noun}. The most is {most}.")
    return entries


def _hold_times(value: object) -> tuple[float, ...]:
    if isinstance(value, str):
        value = value.strip("[] ")
    entries = listed(value, MAX_HOLD_TIMES, "hold times")
    times = {0.0, *(check_range(entry, 0, LONGEST_ROUND, parse_seconds, " seconds") for entry in entries)}
    if len(times) > MAX_HOLD_TIMES:
        raise InputError(f"too many hold times. The most is {MAX_HOLD_TIMES}, with the 0 that is always among them.")
    return tuple(sorted(times))


def _names(value: object) -> tuple[str, ...]:
    if not (names := tuple(map(check_name, listed(value, MAX_PLAYERS, "players")))):
        raise InputError("the list is empty. Leave it out to mean everyone, or set risk.games to 0 for no curves.")
    return names


def _situations(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise InputError(f'expected a table such as {{ long = "path >= 5" }}, not {quoted(value)}.')
    if len(value) > MAX_SITUATIONS:
        raise InputError(f"there are {len(value):,} situations. The most is {MAX_SITUATIONS}.")
    situations, mistakes = dict[str, str](), Mistakes()
    for name, text in value.items():
        with mistakes.under(str(name)):
            if fold_key(check_name(name)) in ("all", *map(fold_key, situations)):
                raise InputError('this name is taken, letter case aside. Each needs its own, and "all" is every hold.')
            situations[check_name(name)] = check_situation(" ".join(str(text).split()))
    mistakes.raise_any()
    return situations


class Risk(Checked):
    """The holds of `players` in the run's first `games` games are replayed for each of `hold_seconds`."""

    hold_seconds: Annotated[tuple[float, ...], BeforeValidator(_hold_times)] = (0.0, 1.0, 2.0, 4.0, 8.0)
    players: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()  # an Experiment fills in everyone
    games: Annotated[int, within(0, MAX_GAMES, parse_count)] = 100_000
    situations: Annotated[dict[str, str], BeforeValidator(_situations)] = Field(default=DEFAULT_SITUATIONS)


def chosen_players(given: object, names: list[str]) -> Risk:
    """The settings, with their players spelt and ordered as they are in `names`."""
    mistakes = Mistakes()
    wanted = fold_table(given, Mistakes()).get("players", names)
    with mistakes.under():
        risk = check_table(Risk, given)
    chosen = set()
    with mistakes.under("players"):
        for typed in _names(wanted) if names else ():
            with mistakes.under("players"):
                chosen.add(pick(typed, names, "player"))
    mistakes.raise_any()
    players = tuple(name for name in names if name in chosen)
    return Risk.model_construct(risk.model_fields_set, **dict(risk) | {"players": players})
