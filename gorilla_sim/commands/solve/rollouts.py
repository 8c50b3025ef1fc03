"""The evidence for a card: at each of a player's decisions, the game is played out with both choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.commands.solve.card import CASES, case_of
from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.engine.records import Records
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch
from gorilla_sim.stats.intervals import Estimate, mean, mean_by_game

Numbers = NDArray[np.int64]

DECISIONS = 3  # where the sum of n stands among the sums


@dataclass(frozen=True)
class WeighCases:
    """Weighs holding for one action against calling, for a player who follows a card both before and after.

    It goes on past `beyond` of the card's calls, as if the player held there. Without that a card that always calls
    would never learn what to do with a card just drawn, and so never find that drawing pays.

    With n a case's decisions in one game, and x the 840ths of a win that holding gains at them, the tally's
    `sums[part, :, case]` has the sums of x, x * x, x * n, n and n * n. Part 0 is on the card, and part 1 past its call.
    """

    lineup: Lineup
    player: int
    beyond: int = 0
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = True
    max_batch: ClassVar[int] = 2**13

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    def __call__(self, games: range) -> Batch:
        card = self.lineup.players[self.player].strategy
        found = branch_holds(self.lineup, games, [self.player], card, calls=2 + self.beyond, views=True)
        rows = found.decisions
        stops, weighed = rows["calls"] | rows["last"], np.flatnonzero(~rows["last"])
        stops_so_far, hold = np.cumsum(stops), rows["hold"][weighed]

        if_held = rows["win"][stops][stops_so_far[weighed]]  # at the next stop
        stops_before = stops_so_far - stops
        past_call = stops_before[weighed] > stops_before[found.starts[hold]]
        case = case_of(_Columns(found.views, weighed))
        game = found.holds["game"][hold] - games.start

        places = (game * 2 + past_call) * CASES + case
        order = np.argsort(places, kind="stable")  # quick, since the games are in order already
        starts = np.flatnonzero(np.diff(places[order], prepend=-1))
        x = np.add.reduceat((if_held - rows["win"][weighed])[order], starts, dtype=np.int64)
        n, cell = np.diff(starts, append=len(order)), places[order[starts]] % (2 * CASES)
        sums = np.array([np.bincount(cell, each, 2 * CASES) for each in (x, x * x, x * n, n, n * n)], np.int64)
        return Batch({"games": np.array(len(games), np.int64), "sums": np.stack(np.hsplit(sums, 2))})


class _Columns:
    """Some rows of the views, a field at a time: arithmetic on a column of its own is several times as quick."""

    def __init__(self, views: Records, rows: NDArray[np.intp]) -> None:
        self._views, self._rows = views, rows

    def __getattr__(self, field: str) -> NDArray[Any]:
        return self._views[field][self._rows]


def case_gains(sums: Numbers) -> Estimate:
    """From one part's sums: the win share that one decision to hold gains over calling. NaN if the case never arose."""
    return mean_by_game(*sums, unit=WHOLE_WIN, limits=(-1, 1))


def case_frequencies(sums: Numbers, games: int) -> Estimate:
    """From one part's sums: each case's decisions in a game."""
    return mean(sums[DECISIONS], sums[DECISIONS + 1], games, limits=(0, np.inf))
