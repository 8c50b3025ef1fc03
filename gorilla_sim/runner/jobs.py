"""What the runner plays. A task says how to play a game, a job is so many games of a task, and a batch is a few."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from time import perf_counter
from typing import Protocol

import numpy as np
import pyarrow as pa

from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.store.parts import NewPart


@dataclass(frozen=True)
class Batch:
    """What a batch of games came to. Every batch of one task has the same names and shapes in its tally."""

    tally: Tally
    tables: dict[str, pa.Table] = field(default_factory=dict)  # raw rows, with a `game` column, in game order


class Task(Protocol):
    """Plays numbered games and sums them up. It is called from many threads, and pickled for a cluster."""

    @property
    def lineups(self) -> Sequence[Lineup]:
        """Compiled before any game is played."""

    @property
    def stand_ins(self) -> Sequence[Strategy]:
        """The strategies of its replays, compiled likewise."""

    @property
    def needs_views(self) -> bool:
        """Whether it keeps views, whose recorder is compiled likewise."""

    @property
    def max_batch(self) -> int:
        """The most games to hold in memory at once."""

    def __call__(self, games: range) -> Batch: ...


@dataclass(frozen=True)
class Job:
    """Games 0 to `games` - 1 of a task. In one folder, a key always means the same task, and a raw table one job."""

    key: str
    task: Task
    games: int


@dataclass(frozen=True)
class PlayedBatch:
    """A batch as it comes back from a thread or a worker."""

    tally: Tally
    parts: dict[str, NewPart]
    seconds: float


def perform(task: Task, games: range) -> PlayedBatch:
    """Plays a batch, and times it."""
    _keep_freed_memory()
    start = perf_counter()
    batch = task(games)
    parts = {name: NewPart(table) for name, table in batch.tables.items()}
    return PlayedBatch(batch.tally, parts, perf_counter() - start)


@cache
def _keep_freed_memory() -> None:
    """glibc keeps twice the largest block that was ever freed, up to 32 MB, and gives the rest back to the system.

    So after one such block a batch reuses the last one's memory, and need not have every page of it cleared again.
    """
    np.empty(31 * 2**20, np.uint8)
