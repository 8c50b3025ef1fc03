"""The work behind a card: at each of a player's decisions, replay the game with the other choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.commands.solve.card import CASES, Card, case_of
from gorilla_sim.engine.play import play, replay
from gorilla_sim.engine.records import VIEW, Keep, Records
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.plugins.builtins import instant
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch
from gorilla_sim.stats.intervals import Estimate, mean, mean_by_game

Numbers = NDArray[np.int64]

DECISIONS = 3  # where the sum of n stands among the sums


def playing(lineup: Lineup, strategy: Strategy, *players: int) -> Lineup:
    """The line-up with those players on that strategy. They keep their tempos and handicaps."""
    changed = (replace(each, strategy=strategy) if at in players else each for at, each in enumerate(lineup.players))
    return replace(lineup, players=tuple(changed))


@dataclass(frozen=True)
class WeighCases:
    """Has `player` play the card, and weighs holding for one action against calling, with the card followed after.

    It also weighs `beyond` more decisions, as if the player held where the card calls. Without them a card that
    always calls would never learn what to do with a card just drawn, and so never find that drawing pays.

    With n a case's decisions in one game, and x the 840ths of a win that holding gains at them, the tally's
    `sums[part, :, case]` has the sums of x, x * x, x * n, n and n * n. Part 0 is on the card, and part 1 beyond it.
    """

    lineup: Lineup
    player: int
    card: Card
    beyond: int = 0
    needs_views: ClassVar[bool] = True

    @cached_property
    def lineups(self) -> Sequence[Lineup]:
        return (playing(self.lineup, self.card.strategy, self.player),)

    @property
    def stand_ins(self) -> Sequence[Strategy]:
        return (instant,)

    @property
    def max_batch(self) -> int:
        return 2**19 // (len(self.lineup.players) * self.lineup.rules.deck.gorilla)

    def __call__(self, games: range) -> Batch:
        game, part, views, gains = self._decisions(games)
        real = _has_choice(views)
        places, place = np.unique(((game * 2 + part) * CASES + _cases(views))[real], return_inverse=True)
        x, n = np.bincount(place, gains[real]), np.bincount(place)
        sums = [np.bincount(places % (2 * CASES), each, 2 * CASES) for each in (x, x * x, x * n, n, n * n)]
        by_part = np.array(sums, np.int64).reshape(-1, 2, CASES).swapaxes(0, 1)
        return Batch({"games": np.array(len(games), np.int64), "sums": np.ascontiguousarray(by_part)})

    def _decisions(self, games: range) -> tuple[Numbers, NDArray[np.bool_], Records, Numbers]:
        """For each decision: its game, whether it lies beyond the card's call, the view, and what holding gained."""
        (lineup,) = self.lineups
        card = lineup.players[self.player].strategy
        played = play(lineup, games, Keep.GAMES | Keep.VIEWS)
        own = np.flatnonzero(played.holds["player"] == self.player)
        holds, ready_views = played.holds.take(own), played.views.take(own)
        as_played = played.players["win"][holds["game"] - games.start, self.player]

        # Most holds are a call at the ready moment. The rest are played again to count their decisions.
        on_card = np.ones(len(holds), np.int64)
        longer = np.flatnonzero(self.card.holds[_cases(ready_views)])
        on_card[longer] = replay(lineup, played, holds.take(longer), card)["decisions"]
        hold = np.repeat(np.arange(len(holds)), on_card + self.beyond)
        before = np.arange(len(hold)) - np.searchsorted(hold, hold)  # the decisions before it in its hold

        # What happens on a call. A replay also tells what the player saw then, or that the round was over by then.
        if_called, views, reached = as_played[hold], ready_views.take(hold), np.ones(len(hold), bool)
        unknown = np.flatnonzero((before > 0) | np.isin(hold, longer))
        seen = np.zeros(len(unknown), VIEW)
        calls = replay(lineup, played, holds.take(hold[unknown]), instant, seen, before[unknown])
        if_called[unknown], reached[unknown] = calls["win"], calls["decisions"] > before[unknown]
        views.put(unknown, seen)

        # What happens on holding. Where the card held too, that is the game as it was played.
        beyond, if_held = before >= on_card[hold], as_played[hold]
        unknown = np.flatnonzero(reached & (beyond | ~self.card.holds[_cases(views)]))
        if_held[unknown] = replay(lineup, played, holds.take(hold[unknown]), card, None, before[unknown] + 1)["win"]

        gains = if_held.astype(np.int64) - if_called
        return holds["game"][hold[reached]] - games.start, beyond[reached], views.compress(reached), gains[reached]


def _cases(views: Records) -> Numbers:
    numbers: Numbers = case_of(views.view(np.recarray))
    return numbers


def _has_choice(views: Records) -> NDArray[np.bool_]:
    """With nothing to lay or draw, a player calls whatever they answer."""
    choice: NDArray[np.bool_] = views["can_lay"] | (views["stack"] > 0)
    return choice


def case_gains(sums: Numbers) -> Estimate:
    """From one part's sums: the win share that one decision to hold gains over calling. NaN if the case never arose."""
    return mean_by_game(*sums, unit=WHOLE_WIN, limits=(-1, 1))


def case_frequencies(sums: Numbers, games: int) -> Estimate:
    """From one part's sums: each case's decisions in a game."""
    return mean(sums[DECISIONS], sums[DECISIONS + 1], games, limits=(0, np.inf))
