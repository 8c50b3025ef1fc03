"""Scores every short rule at once, from holds that are played out with a branch that calls at each decision.

A rule's gain is the sum of the *steps* that it takes. A step is from one decision to the next, and is worth the win
share of calling at the next less that of calling at this one. A rule takes it if it held at every decision so far.
That is exact for one hold, with `instant` played in the other rounds, so it serves to make a shortlist.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.commands.solve.rule import ALWAYS_COUNTING, CONDITIONS, Condition, Rule
from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch

DEPTH = 32  # decisions of a hold that are played out. A third of a duel's gain comes from past the twelfth.
WORD, WORDS_AT_ONCE = 64, 64  # steps are counted a word of bits at a time, and so many words stay in the CPU's cache

Failures = NDArray[np.uint32]  # [condition, step]: a bit for each decision so far at which the condition was not met
Worths = NDArray[np.int32]

_SECOND, _THIRD = np.triu_indices(len(CONDITIONS))
_COUNTS = np.array([condition.counts for condition in CONDITIONS])


@dataclass(frozen=True)
class ScoreRules:
    """Tallies `gains[first, join, pair]`, in 840ths of a win, for the rules that `rule_at` names.

    Only holds that meet `first` are played out, if it is given, and only rules that start with it are scored. With
    `counting` the player is charged for counting at each decision, but for a first one that easier conditions settle.
    """

    lineup: Lineup  # with the player on `instant`
    player: int
    first: Condition | None
    counting: bool
    needs_views: ClassVar[bool] = True
    max_batch: ClassVar[int] = 2**12

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    @property
    def stand_ins(self) -> Sequence[Strategy]:
        clauses = [(self.first,)] if self.first else []
        return (Rule.of(*clauses, *[(ALWAYS_COUNTING,)] * self.counting).strategy,)

    @property
    def firsts(self) -> Sequence[Condition]:
        return (self.first,) if self.first else CONDITIONS

    def rule_at(self, first: int, either: int, pair: int) -> Rule:
        second, third = CONDITIONS[_SECOND[pair]], CONDITIONS[_THIRD[pair]]
        return Rule.of((self.firsts[first],), *([(second, third)] if either else [(second,), (third,)]))

    def counts(self) -> NDArray[np.bool_]:
        """Which of the rules have a condition that must be counted."""
        firsts = np.array([first.counts for first in self.firsts])
        return np.asarray(firsts[:, None, None] | np.tile(_COUNTS[_SECOND] | _COUNTS[_THIRD], (2, 1)))

    def __call__(self, games: range) -> Batch:
        failures, worths = _in_words(*self._steps(games))
        firsts = [CONDITIONS.index(first) for first in self.firsts]
        gains = np.zeros((len(firsts), 2, len(CONDITIONS), len(CONDITIONS)), np.int64)
        for start in range(0, len(worths), WORDS_AT_ONCE):
            failed, worth = failures[:, start : start + WORDS_AT_ONCE].copy(), worths[start : start + WORDS_AT_ONCE]
            alone = _taken(failed)
            for second, bits in enumerate(failed):
                for either, pair in enumerate((alone[second] & alone[second:], _taken(bits & failed[second:]))):
                    steps = np.bitwise_count(alone[firsts, None] & pair)
                    gains[:, either, second, second:] += np.einsum("fpw,w->fp", steps, worth)
        return Batch({"games": np.array(len(games), np.int64), "gains": gains[..., _SECOND, _THIRD]})

    def _steps(self, games: range) -> tuple[Failures, Worths]:
        """The steps that change who wins: what failed on the way to each, and what it is worth."""
        found = branch_holds(self.lineup, games, [self.player], self.stand_ins[0], most=DEPTH, views=True)
        rows, starts = found.decisions, found.starts[:-1]
        worths = np.diff(rows["win"], append=0) * ~rows["last"]
        steps, bits = np.flatnonzero(worths), np.uint32(1) << rows["decision"].astype(np.uint32)
        # To count at all is a step too: from the game as played, to a call that comes later by the time to think.
        to_count = rows["win"][starts] - found.played.players["win"][found.holds["game"] - games.start, self.player]
        counted = np.flatnonzero(to_count)

        views = found.views.view(np.recarray)
        by_hold = np.array([np.bitwise_or.reduceat(bits * ~each.is_met(views), starts) for each in CONDITIONS])
        so_far = bits[steps] | bits[steps] - 1
        failures = [by_hold[:, rows["hold"][steps]] & so_far, by_hold[:, counted] & ~_COUNTS[:, None]]
        return np.hstack(failures), np.concatenate([worths[steps], to_count[counted]]).astype(np.int32)


def _in_words(failures: Failures, worths: Worths) -> tuple[Failures, Worths]:
    """The steps by [condition, word, bit], and the worth of each word's. No rule takes the steps that fill one up."""
    order = np.argsort(worths, kind="stable")
    distinct, counts = np.unique(worths, return_counts=True)
    words = -(-counts // WORD)
    spare = words * WORD - counts
    filled = np.ones((len(CONDITIONS), words.sum() * WORD), np.uint32)
    filled[:, np.arange(len(order)) + np.repeat(spare.cumsum() - spare, counts)] = failures[:, order]
    return filled.reshape(len(CONDITIONS), -1, WORD), np.repeat(distinct, words)


def _taken(failed: Failures) -> NDArray[np.uint64]:
    """A bit for each step on the way to which nothing failed."""
    return np.packbits(failed == 0).view(np.uint64).reshape(failed.shape[:2])
