"""Several line-ups on the same games, so that the luck of the deal drops out of their differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from gorilla_sim.engine.forks import play_candidates
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch
from gorilla_sim.stats.intervals import Estimate, exact, win_difference, win_rate


@dataclass(frozen=True)
class PlayPaired:
    """Tallies one player's win share in each line-up: `games`, `wins[lineup]` and `products[lineup, lineup]`.

    Line-ups that differ only in that player's strategy share each game for as long as it goes the same way for them.
    """

    lineups: Sequence[Lineup]
    player: int = 0
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = False

    @property
    def max_batch(self) -> int:
        return min(2**16, max(1, 2**21 // len(self.lineups)))

    @cached_property
    def _tables(self) -> list[tuple[Lineup, list[int]]]:
        """The places of the line-ups, by all that they have but the player's strategy."""
        tables = [_without_strategy(lineup, self.player) for lineup in self.lineups]
        places: dict[int, list[int]] = {}
        for place, table in enumerate(tables):
            places.setdefault(tables.index(table), []).append(place)  # far quicker than hashing their strategies
        return [(self.lineups[first], alike) for first, alike in places.items()]

    def __call__(self, games: range) -> Batch:
        wins = np.empty((len(self.lineups), len(games)))  # floats multiply faster, and hold a batch's sums exactly
        for table, places in self._tables:
            candidates = [self.lineups[place].players[self.player].strategy for place in places]
            wins[places] = play_candidates(table, self.player, candidates, games)
        sums = {"games": len(games), "wins": wins.sum(axis=1), "products": np.einsum("ag,bg->ab", wins, wins)}
        return Batch({name: np.array(each, np.int64) for name, each in sums.items()})


def _without_strategy(lineup: Lineup, player: int) -> dict[str, object]:
    players: list[object] = list(lineup.players)
    players[player] = vars(lineup.players[player]) | {"strategy": None}
    return vars(lineup) | {"players": players}


def paired_win_rates(tally: Tally, *, comparisons: int = 1) -> Estimate:
    """The player's win rate in each line-up."""
    return win_rate(tally["wins"], tally["products"].diagonal(), tally["games"], comparisons=comparisons)


def paired_difference(tally: Tally, first: ArrayLike, second: ArrayLike, *, comparisons: int = 1) -> Estimate:
    """The win rate in line-up `first` less that in `second`. Both are indices, and arrays of them broadcast."""
    a, b = np.asarray(first), np.asarray(second)
    wins, products = tally["wins"], tally["products"]
    squares = exact(products[a, a]) + exact(products[b, b]) - 2 * exact(products[a, b])
    difference = win_difference(wins[a] - wins[b], squares, tally["games"], comparisons=comparisons)
    return Estimate(*(np.where(a == b, 0.0, part) for part in difference))
