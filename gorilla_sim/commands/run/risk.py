"""The work behind the forced curves: replay every hold for each length of holding, and tally by game."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine.play import play, replay
from gorilla_sim.engine.records import REPLAY, SQUARE_SPLIT, Keep, Played, Records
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
    needs_views: ClassVar[bool] = False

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
            holds = holds.compress(np.isin(holds["player"], self.players))
        cells = holds["player"].astype(np.intp) * len(games) + (holds["game"] - games.start)

        def by_game(values: NDArray[np.integer | np.bool] | None) -> NDArray[np.int64]:
            return np.bincount(cells, values, size * len(games)).astype(np.int64).reshape(size, -1)

        n = by_game(None)
        outcomes = np.empty((size, len(self.stand_ins), 3, 4), np.int64)
        for at, forced in enumerate(self._replays(played, holds)):
            scoops, wins, scores = map(by_game, (forced["fate"] == Fate.SCOOPED, forced["win"], forced["score"]))
            if at == 0:
                wins_at_once, scores_at_once = wins, scores
            for measure, x in enumerate((scoops, wins - wins_at_once, scores - scores_at_once)):
                outcomes[:, at, measure] = _sums(x, n)
        counts = np.stack([n.sum(axis=1), np.vecdot(n, n)], axis=1)
        return Batch({"games": np.array(len(games), np.int64), "holds": counts, "outcomes": outcomes})

    def _replays(self, played: Played, holds: Records) -> Iterator[Records]:
        """How every hold turns out, for each h in turn. It is the same array each time."""
        forced, open_holds = np.empty(len(holds), REPLAY), np.arange(len(holds))
        for seconds, stand_in in zip(forced_seconds(self.hold_seconds), self.stand_ins, strict=True):
            replayed = replay(self.lineup, played, holds.take(open_holds), stand_in)
            forced.put(open_holds, replayed)
            yield forced
            # A round that ended before the h seconds were up would go just the same for any longer h.
            open_holds = open_holds[replayed["held_milliseconds"] / 1000 >= seconds]


def _sums(x: NDArray[np.int64], n: NDArray[np.int64]) -> NDArray[np.int64]:
    high = (x * x >> SQUARE_SPLIT).sum(axis=1)
    return np.stack([x.sum(axis=1), np.vecdot(x, x) - (high << SQUARE_SPLIT), high, np.vecdot(x, n)], axis=1)
