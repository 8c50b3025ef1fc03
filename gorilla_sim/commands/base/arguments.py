"""Checks that the arguments of several commands share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.player import Player
from gorilla_sim.inputs.checking import check_range
from gorilla_sim.inputs.typed import parse_count

MAX_LISTED = 50  # the most players that any command takes


@contextmanager
def under_flag(flag: str) -> Iterator[None]:
    """Names the flag that a mistake is in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


def count_for(flag: str, value: object, low: int, high: int) -> int:
    with under_flag(flag):
        return check_range(value, low, high, parse_count)


def listed_players(players: Any) -> list[AnyPlayer]:
    """None, one or several. It stops at one too many, so that an endless supply is refused like any long one."""
    several = isinstance(players, Iterable) and not isinstance(players, str | Mapping | Player)
    return list(islice(players, MAX_LISTED + 1)) if several else [] if players is None else [players]


def nothing_to_resume(out: object, remedy: str) -> InputError:
    """For `--resume` with no run in `--out` and nothing said of a new one, which is most likely a mistyped path."""
    return InputError(f"There is no run to resume in {out}. Check the path, or {remedy} to start one there.")
