"""The work behind the forced curves: replay every hold for each length of holding, and tally by game."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine.play import play, replay
from gorilla_sim.engine.records import SQUARE_SPLIT, Keep
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.model.terms import Fate
from gorilla_sim.plugins import builtins
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch


def forced_seconds(hold_seconds: Iterable[float]) -> list[float]:
    """The lengths of holding, in the order of the tally. Gains are measured from the first, which is 0."""
    return sorted({0.0, *map(float, hold_seconds)})


@dataclass(frozen=True)
class ForceHolds:
    """Replays the holds of `players`, who are given by their places in the line-up.

    With n a player's holds in one game, the tally's `holds[player]` has the sums of n and n * n. With x what those
    holds add up to, `outcomes[player, h, measure]` has the sums of x, of x * x in two parts (see SQUARE_SPLIT) and of
    x * n. The measures are scoops, 840ths of a win gained, and points gained. The rows of other players stay 0.
    """

    lineup: Lineup
    players: Sequence[int]
    hold_seconds: Sequence[float]

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    @property
    def stand_ins(self) -> Sequence[Strategy]:
        return [builtins.hold_seconds(seconds) for seconds in forced_seconds(self.hold_seconds)]

    @property
    def max_batch(self) -> int:
        return 2**18 // (len(self.lineup.players) * self.lineup.rules.deck.gorilla)

    def __call__(self, games: range) -> Batch:
        size = len(self.lineup.players)
        played = play(self.lineup, games, Keep.ROUNDS)
        holds = played.holds
        if len(set(self.players)) < size:
            holds = holds[np.isin(holds["player"], self.players)]
        cells = holds["player"].astype(np.intp) * len(games) + (holds["game"] - games.start)

        def by_game(values: NDArray[np.generic] | None) -> NDArray[np.int64]:
            return np.bincount(cells, values, size * len(games)).astype(np.int64).reshape(size, -1)

        n = by_game(None)
        outcomes, at_once = [], None
        for stand_in in self.stand_ins:
            forced = replay(self.lineup, played, holds, stand_in)
            if at_once is None:
                at_once = forced
            measures = (
                forced["fate"] == Fate.SCOOPED,
                forced["win"] - at_once["win"],
                forced["score"] - at_once["score"],
            )
            outcomes.append([_sums(by_game(measure), n) for measure in measures])
        return Batch(
            {
                "games": np.array(len(games), np.int64),
                "holds": np.stack([n.sum(axis=1), np.vecdot(n, n)], axis=1),
                "outcomes": np.ascontiguousarray(np.moveaxis(np.array(outcomes), -1, 0)),
            }
        )


def _sums(x: NDArray[np.int64], n: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    high = (x * x >> SQUARE_SPLIT).sum(axis=1)
    return [x.sum(axis=1), np.vecdot(x, x) - (high << SQUARE_SPLIT), high, np.vecdot(x, n)]
