"""Measures rivals in turns, so that a machine's moods fall on all of them alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

from benchmarks.sides import Side, Timer

Samples = list[float]
FEWEST_GAMES = 100
NO_SLOWER = 0.95  # as a target: the same speed, but for the noise of a shared host


@dataclass(frozen=True)
class Bench:
    """What every case is given."""

    scratch: Path
    ours: Side  # the checkout
    earlier: Side  # the commit that it is timed beside
    tiny: bool
    turns: int | None  # in place of each case's own number

    def games(self, full: int) -> int:
        return max(full // 1000, FEWEST_GAMES) if self.tiny else full

    def in_turns(self, turns: int, rivals: Mapping[str, Callable[[], float]]) -> dict[str, Samples]:
        """Every other turn goes in reverse, so that a steady drift favours nobody."""
        samples: dict[str, Samples] = {name: [] for name in rivals}
        for turn in range(self.turns or turns):
            for name in reversed([*rivals]) if turn % 2 else rivals:
                samples[name].append(rivals[name]())
        return samples

    def times_as_quick(
        self, what: str, turns: int, ready: Callable[[Timer], Callable[[], float]], least: float = NO_SLOWER
    ) -> "Figure":
        """The earlier commit's seconds over ours, in warm processes. `ready` warms one up, and gives what times it."""
        with self.ours.timer() as ours, self.earlier.timer() as earlier:
            timed = self.in_turns(turns, {"ours": ready(ours), "earlier": ready(earlier)})
        return Figure(self.beside(what), "s", timed["earlier"], timed["ours"], self.promised(least))

    def beside(self, what: str) -> str:
        return f"{what}, against {self.earlier.name}"

    def promised(self, target: float) -> float | None:
        """A target that is set against the release, and means nothing beside another commit."""
        return target if self.earlier.is_release else None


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


class Disagreement(AssertionError):
    """Two rivals do not play the same game, so their speeds mean nothing."""


def seconds(task: Callable[[], object]) -> float:
    start = perf_counter()
    task()
    return perf_counter() - start
