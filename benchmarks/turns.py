"""Measures rivals in turns, so that a machine's moods fall on all of them alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter

Samples = list[float]


@dataclass(frozen=True)
class Bench:
    """What every case is given."""

    scratch: Path
    turns: int
    scale: float  # of every number of games

    def games(self, full: int) -> int:
        return max(round(full * self.scale), 20)

    def patiently(self) -> "Bench":
        """For a small difference: many turns, or the machine drifts by more than it is."""
        return replace(self, turns=self.turns**2)

    def in_turns(self, rivals: Mapping[str, Callable[[], float]], most: int = 99) -> dict[str, Samples]:
        samples: dict[str, Samples] = {name: [] for name in rivals}
        for _ in range(min(self.turns, most)):
            for name, measure in rivals.items():
                samples[name].append(measure())
        return samples


@dataclass(frozen=True)
class Figure:
    """A ratio for each turn, or with no `theirs` a plain amount."""

    what: str
    unit: str  # of both sides
    ours: Samples
    theirs: Samples | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def values(self) -> Samples:
        return [a / b for a, b in zip(self.ours, self.theirs, strict=True)] if self.theirs else self.ours


def seconds(task: Callable[[], object]) -> float:
    start = perf_counter()
    task()
    return perf_counter() - start
