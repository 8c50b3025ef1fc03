"""The two kinds of handicap, and how many games the search for one plays."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.experiment.player import MAX_HEAD_START, MAX_START_DELAY

SEARCH_GAMES = 100_000  # for each close trial: enough to know a win rate to a third of a percentage point
SEARCH_FACTOR = 10  # but no more than this many times the games that were asked for
USUAL_DOUBT = 0.15  # for a player who has none stated


class Kind(NamedTuple):
    """A kind of handicap. The search counts it in whole ticks: points, or milliseconds."""

    name: str
    unit: str
    tolerance: float  # how far from an even share is still fair
    helps: int  # 1 if more of it wins more, else -1
    ticks: int  # in one unit
    limit: int  # in units
    roundings: tuple[int, ...]  # the ticks that an answer is rounded to, the simplest first

    @property
    def noun(self) -> str:
        return self.name.replace("_", " ")

    @property
    def most(self) -> int:
        return self.limit * self.ticks

    @property
    def games_needed(self) -> int:
        """The games to ask for, so that a trial knows a win rate to half the tolerance."""
        return int(np.ceil((2 / self.tolerance) ** 2 / SEARCH_FACTOR / 100)) * 100

    def allowed(self, amounts: NDArray[Any]) -> NDArray[Any]:
        """The same handicaps within the limit, with one player at none: only the differences matter."""
        return np.asarray(np.minimum(amounts - amounts.min(axis=-1, keepdims=True), self.most))


HEAD_START = Kind("head_start", "point", 0.03, 1, 1, MAX_HEAD_START, (1,))
START_DELAY = Kind("start_delay", "second", 0.01, -1, 1000, MAX_START_DELAY, (1000, 500, 100, 50, 10, 1))

# The tables also have rows for no handicap, and for start delays in whole counts, which are as coarse as points.
NONE, COUNTED = "none", "counted"
TOLERANCES = {
    NONE: START_DELAY.tolerance,
    HEAD_START.name: HEAD_START.tolerance,
    START_DELAY.name: START_DELAY.tolerance,
    COUNTED: HEAD_START.tolerance,
}
