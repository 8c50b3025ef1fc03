"""The arguments that commands share, and their checks."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.limits import MAX_THREADS
from gorilla_sim.experiment.player import Player
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import check_range
from gorilla_sim.inputs.typed import parse_count, quoted

MAX_LISTED = 50  # the most players that any command takes

Place = str | os.PathLike[str]
Count = int | str | None  # such as 1000 or "1M"
Keys = Mapping[str, object] | None  # dotted keys of an experiment, with their values


@dataclass
class Shared:
    """Where and how to play. None of these changes a result."""

    out: Place | None
    overwrite: bool
    resume: bool
    trust: bool
    threads: int | None
    cluster: object
    plots: bool
    progress: Any  # true, false, or a Progress

    def __post_init__(self) -> None:
        for name in "overwrite", "resume", "trust", "plots", "progress":
            is_on(name, getattr(self, name))
        if self.resume and self.overwrite:
            raise InputError(
                f"{option('resume', True)} keeps the earlier run and {option('overwrite', True)} replaces it. "
                "Give one of them."
            )
        if self.resume and self.out is None:
            raise InputError(f"{option('resume', True)} needs {option('out', 'DIR')}, the folder of the run to finish.")
        self.threads = thread_count(self.threads)

    def unused(self) -> Iterator[str]:
        if self.overwrite and self.out is None:
            yield f"{option('overwrite', True)} has no effect without {option('out', 'DIR')}: nothing is replaced."
        if self.threads and self.cluster is not None:
            yield f"{option('threads')} is not used with {option('cluster')}, whose workers have their own threads."


@contextmanager
def under(name: str) -> Iterator[None]:
    """Names the argument that a mistake is in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def is_on(keyword: str, value: object) -> bool:
    """Whether a switch is on. Text that means no is refused, since Python would take it for true."""
    if isinstance(value, str) and value.strip().lower() in ("no", "n", "false", "off", "0", "none"):
        raise InputError(f"{keyword}: expected True or False, not {quoted(value)}.")
    return bool(value)


def count_for(keyword: str, value: object, low: int, high: int) -> int:
    with under(option(keyword)):
        return check_range(value, low, high, parse_count)


def thread_count(threads: object) -> int | None:
    return None if threads is None else count_for("threads", threads, 1, MAX_THREADS)


def as_path(place: object, what: str = "") -> Path:
    if not isinstance(place, str | os.PathLike) or not os.fspath(place) or "\0" in str(place):
        raise InputError(f"{what or option('out')}: expected the path of a folder, not {quoted(place)}.")
    return Path(os.path.expanduser(place))  # noqa: PTH111, as Path's own raises for an unknown user


def listed_players(players: Any) -> list[AnyPlayer]:
    """None, one or several. It stops at one too many, so that an endless supply is refused like any long one."""
    several = isinstance(players, Iterable) and not isinstance(players, str | Mapping | Player)
    return list(islice(players, MAX_LISTED + 1)) if several else [] if players is None else [players]
