"""Policy iteration: the best card against given rivals, and the card that is the best reply to itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gorilla_sim.commands.solve.card import Card, cases
from gorilla_sim.commands.solve.rollouts import DECISIONS, Numbers, WeighCases, case_gains, playing
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.builtins import instant
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Job, Task
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import Estimate
from gorilla_sim.stats.paired import PlayPaired, paired_difference
from gorilla_sim.stats.seeds import fresh_seed

# A pass plays one in so many of the games, and looks so many decisions past the card's call. The rough passes find the
# card's outline, and are then forgotten. The evidence of the fine ones adds up.
ROUGH = ((32, 2),) * 4
FINE = ((8, 1), (4, 1), (2, 0))
EVIDENCE = 0.5  # a case changes sides once its gain is this share of its interval's reach: about one standard error
TRUST = 4  # a decision that the card really leads to counts for this many from beyond its call
MOST_REPLIES = 5
TRIFLE = 0.0001  # one game in ten thousand: with enough games, every reply would show some gain


class Settling(NamedTuple):
    card: Card
    reply: Card  # the best reply to a table of `card`
    replies: int  # how many were searched for, this last one included
    settled: bool


@dataclass(frozen=True)
class Solver:
    """Searches and measures for one player. `purpose` gives a stage games of its own, and names its jobs."""

    runner: Runner
    player: int
    games: int
    key: str = "solve"

    def weigh(self, lineup: Lineup, card: Card, purpose: str, label: str, part: int = 1, beyond: int = 0) -> Tally:
        """Holding against calling, in every case that the player meets on that card."""
        return self._play(WeighCases(_fresh(lineup, purpose), self.player, card, beyond), purpose, label, part)

    def try_out(self, lineup: Lineup, strategies: Sequence[Strategy], purpose: str, label: str, part: int = 1) -> Tally:
        """The player on each of the strategies, in the same games."""
        task = PlayPaired([playing(_fresh(lineup, purpose), each, self.player) for each in strategies], self.player)
        return self._play(task, purpose, label, part)

    def best_reply(self, lineup: Lineup, start: Card, purpose: str, label: str) -> Card:
        """Improves `start` against the rest of the line-up. It is changed only where there is evidence for that."""
        passes = ROUGH + FINE
        card, evidence = start if start.bits else _first_guess(), np.zeros((), np.int64)
        for number, (part, beyond) in enumerate(passes, 1):
            stage = f"{purpose}/pass {number}", f"{label}, pass {number} of {len(passes)}"
            sums = self.weigh(lineup, card, *stage, part, beyond)["sums"]
            evidence = sums + evidence if number > len(ROUGH) + 1 else sums
            card = improved(card, evidence)
        return improved(start, evidence)

    def settle(self, lineup: Lineup) -> Settling:
        """Has the rivals take up each answer, until the best reply to it shows no gain worth having."""
        card, replies = self.best_reply(everyone_on(Card(), lineup), Card(), "reply 1", "Reply 1"), 1
        while True:
            table, replies = everyone_on(card, lineup), replies + 1
            reply = self.best_reply(table, card, f"reply {replies}", f"Reply {replies}")
            both = [reply.strategy, card.strategy]
            gain = paired_difference(self.try_out(table, both, f"check {replies}", f"Checking reply {replies}"), 0, 1)
            settled = bool(gain.low <= TRIFLE)
            if settled or replies == MOST_REPLIES:
                return Settling(card, reply, replies, settled)
            card = reply

    def _play(self, task: Task, purpose: str, label: str, part: int) -> Tally:
        return self.runner.play([Job(f"{self.key}/{purpose}", task, max(1, self.games // part))], label)[0]


def everyone_on(card: Card, lineup: Lineup) -> Lineup:
    return playing(lineup, card.strategy, *range(len(lineup.players)))


def improved(card: Card, sums: Numbers) -> Card:
    """The card with every case changed in which the evidence favours the other choice."""
    on_card, beyond = sums
    gains = case_gains(np.where(on_card[DECISIONS] * TRUST >= beyond[DECISIONS], on_card, beyond))
    should_hold = gains.value - EVIDENCE * (gains.value - gains.low) > 0
    should_call = gains.value + EVIDENCE * (gains.high - gains.value) < 0
    return Card.holding(np.where(card.holds, ~should_call, should_hold))


def holding_gain(runner: Runner, lineup: Lineup, player: int, games: int, key: str) -> tuple[Card, Estimate]:
    """The player's best card against the rest of the line-up, and its gain over `instant` in fresh paired games."""
    solver = Solver(runner, player, games, key)
    card = solver.best_reply(lineup, Card(), "reply 1", "Solving")
    tally = solver.try_out(lineup, [card.strategy, instant], "gain", "Measuring the card")
    return card, paired_difference(tally, 0, 1)


def _first_guess() -> Card:
    """Lays what it can, and never ends a game behind.

    From far behind one more action wins nothing, and only a run of them does. A search that set out from always
    calling would be slow to see that.
    """
    table = cases()
    behind = table["ends_game"] & (table["lead_if_called_below"] <= 0).fillna(False)
    return Card.holding(~table["rival_calling"] & (table["can_lay"] | behind))


def _fresh(lineup: Lineup, purpose: str) -> Lineup:
    return replace(lineup, seed=fresh_seed(lineup.seed, f"solve {purpose}"))
