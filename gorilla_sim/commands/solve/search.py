"""Policy iteration: the best card against given rivals, and the card that answers itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.commands.solve.card import CASES, Policy, case_of, cases
from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.engine.records import Records, Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.runner.runner import Batch, Job, Runner, Task
from gorilla_sim.stats import Estimate, Floats, PlayPaired, fresh_seed, mean, mean_by_game, paired_difference
from gorilla_sim.strategy.builtins import instant
from gorilla_sim.strategy.contract import Strategy

# What every search of `solve` does: try strategies out in one player's seat, on games that no other stage sees.

METHOD = 2  # raised when a search would go another way, so that the saved games of an earlier one are of no use


@dataclass(frozen=True)
class Trials:
    """Plays for one player. A stage's `purpose` gives it games of its own, and it plays one in `part` of `games`."""

    runner: Runner
    player: int
    games: int
    key: str = "solve"

    def play(self, task: Task, purpose: str, label: str, part: int = 1) -> Tally:
        job = Job(f"{self.key}/{purpose}", task, max(1, self.games // part))
        return self.runner.play([job], label)[0]

    def seated(self, lineup: Lineup, strategy: Strategy, purpose: str) -> Lineup:
        """The line-up with the player on that strategy, and with the seed of that purpose."""
        return replace(lineup.playing(strategy, self.player), seed=fresh_seed(lineup.seed, f"solve {purpose}"))

    def try_out(self, lineup: Lineup, strategies: Sequence[Strategy], purpose: str, label: str, part: int = 1) -> Tally:
        """The player on each of the strategies, in the same games."""
        task = PlayPaired([self.seated(lineup, strategy, purpose) for strategy in strategies], self.player)
        return self.play(task, purpose, label, part)

    def gain(self, lineup: Lineup, strategy: Strategy, purpose: str, label: str, part: int = 1) -> Estimate:
        """What the strategy gains over `instant`."""
        return paired_difference(self.try_out(lineup, [strategy, instant], purpose, label, part), 0, 1)


def at_least(gain: Estimate) -> Floats:
    """The gain less about one standard error. Searches go by this: to wait for certainty would lose small gains."""
    return (gain.value + gain.low) / 2


def at_most(gain: Estimate) -> Floats:
    return (gain.value + gain.high) / 2


def with_tempo(lineup: Lineup, player: int, **changes: float) -> Lineup:
    """The line-up with those figures of one player's tempo changed."""
    players = list(lineup.players)
    players[player] = replace(players[player], tempo=players[player].tempo.model_copy(update=changes))
    return replace(lineup, players=tuple(players))


# The evidence for a card: at each of a player's decisions, the game is played out with both choices.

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


# Policy iteration: the best card against given rivals, and the card that is the best reply to itself.

# A pass plays one in so many of the games, and looks so many decisions past the card's call. The rough passes find the
# card's outline, and are then forgotten. The evidence of the fine ones adds up, until it is clear enough.
ROUGH, ROUGH_GAMES = ((32, 2),) * 4, 2**14  # an outline needs no more games than that
FINE = ((16, 1), (16, 0), (8, 0), (4, 0), (2, 0))
CLEAR = 0.01  # of what the sure holds gain, which is all that may still hang on the unsure cases
TRUST = 4  # a decision that the card really leads to counts for this many from beyond its call
MOST_REPLIES = 5
TRIFLE = 0.0001  # one game in ten thousand: with enough games, every reply would show some gain

_CASES = cases()
_LEAD_BELOW = _CASES["lead_if_called_below"].fillna(2).astype(int)
# The ready-made strategies that a card can copy: `instant`, `closer` and `never`.
COPIES = (Policy(), Policy.holding(_CASES["ends_game"] & (_LEAD_BELOW <= 1)), Policy.holding([True] * CASES))
# Lays what it can, and never ends a game behind. From far behind one more action wins nothing, and only a run of them
# does, so a search that set out from always calling would be slow to see that.
FIRST_GUESS = Policy.holding(~_CASES["rival_calling"] & (_CASES["can_lay"] | _CASES["ends_game"] & (_LEAD_BELOW <= 0)))


class Settling(NamedTuple):
    policy: Policy
    reply: Policy  # the best reply to a table of `policy`
    replies: int  # how many were searched for, this last one included
    settled: bool


def holding_gain(trials: Trials, lineup: Lineup) -> tuple[Policy, Estimate]:
    """The player's best card against the rest of the line-up, and its gain over `instant` in fresh paired games."""
    policy = best_reply(trials, lineup)
    return policy, trials.gain(lineup, policy.strategy, "gain", "Measuring the card")


def settle(trials: Trials, lineup: Lineup) -> Settling:
    """Has the rivals take up each answer, until the best reply to it shows no gain worth having."""
    policy, replies = best_reply(trials, everyone_on(Policy(), lineup), None, "reply 1", "Reply 1"), 1
    while True:
        table, replies = everyone_on(policy, lineup), replies + 1
        reply = best_reply(trials, table, policy, f"reply {replies}", f"Reply {replies}")
        tally = _try_out(trials, table, [reply, policy], f"check {replies}", f"Checking reply {replies}", 1)
        settled = not paired_difference(tally, 0, 1).surely_above(TRIFLE)
        if settled or replies == MOST_REPLIES:
            return Settling(policy, reply, replies, settled)
        policy = reply


def everyone_on(policy: Policy, lineup: Lineup) -> Lineup:
    return lineup.playing(policy.strategy, *range(len(lineup.players)))


def best_reply(
    trials: Trials, lineup: Lineup, start: Policy | None = None, purpose: str = "reply 1", label: str = "Solving"
) -> Policy:
    """Improves `start` against the rest of the line-up. It is changed only where there is evidence for that."""
    if start is None:
        # Holding to the very end may pay where no single decision to hold does, and the passes would not see that.
        tally = _try_out(trials, lineup, [COPIES[-1], COPIES[0]], f"{purpose}/start", f"{label}, where to start", 64)
        start = COPIES[-1] if paired_difference(tally, 0, 1).surely_above() else COPIES[0]
    policy = _iterated(trials, lineup, start, purpose, label)
    policy = _counting_least(trials, lineup, policy, f"{purpose}/counting", f"{label}, where to count")
    return _or_a_copy(trials, lineup, policy, f"{purpose}/copies", f"{label}, against the ready-made")


def weigh(
    trials: Trials, lineup: Lineup, policy: Policy, purpose: str, label: str, part: int = 1, beyond: int = 0
) -> Tally:
    """Holding against calling, in every case that the player meets under that policy."""
    task = WeighCases(trials.seated(lineup, policy.strategy, purpose), trials.player, beyond)
    return trials.play(task, purpose, label, part)


def improved(policy: Policy, sums: Numbers) -> Policy:
    """The policy with every case changed in which the evidence favours the other choice."""
    on_card, beyond = sums
    gains = case_gains(np.where(on_card[DECISIONS] * TRUST >= beyond[DECISIONS], on_card, beyond))
    return Policy.holding(np.where(policy.holds, ~(at_most(gains) < 0), at_least(gains) > 0))


def _iterated(trials: Trials, lineup: Lineup, start: Policy, purpose: str, label: str) -> Policy:
    passes = [*((max(part, trials.games // ROUGH_GAMES), beyond) for part, beyond in ROUGH), *FINE]
    policy, evidence = start if start.bits else FIRST_GUESS, np.zeros((), np.int64)
    for number, (part, beyond) in enumerate(passes, 1):
        stage = f"{purpose}/pass {number}", f"{label}, pass {number} of at most {len(passes)}"
        sums = weigh(trials, lineup, policy, *stage, part, beyond)["sums"]
        evidence = sums + evidence if number > len(ROUGH) + 1 else sums
        policy = improved(policy, evidence)
        if number > len(ROUGH) + 1 and trials.games // part > ROUGH_GAMES and _is_clear(evidence[0]):
            break
    return improved(start, evidence)


def _is_clear(sums: Numbers) -> bool:
    """Whether more games could hardly improve the card. An unsure case may be wrong by its interval's nearer end."""
    gains, decisions = case_gains(sums), sums[DECISIONS]
    at_risk = np.nansum(np.minimum(-gains.low, gains.high).clip(0) * decisions)
    return bool(at_risk < CLEAR * np.nansum(gains.low.clip(0) * decisions))


def _counting_least(trials: Trials, lineup: Lineup, policy: Policy, purpose: str, label: str) -> Policy:
    """Gives up counting at each glance at which that loses nothing.

    The passes cannot: they weigh a case with the counting already paid for, whichever is chosen.
    """
    while glances := policy.counted_glances:
        simpler = [policy.without_counting(glance, hold) for glance in glances for hold in (False, True)]
        wins = _try_out(trials, lineup, [*simpler, policy], f"{purpose} {len(glances)}", label, 8)["wins"]
        for glance, (calling, holding) in zip(glances, wins[:-1].reshape(-1, 2), strict=True):
            if max(calling, holding) >= wins[-1]:
                policy = policy.without_counting(glance, holding > calling)
        if policy.counted_glances == glances:
            break
    return policy


def _or_a_copy(trials: Trials, lineup: Lineup, policy: Policy, purpose: str, label: str) -> Policy:
    """The policy if it beats each ready-made strategy that it could copy, or else the best of those."""
    for part in (32, 8, 1):  # the same games go on for as long as it is unclear
        tally = _try_out(trials, lineup, [*COPIES, policy], purpose, label, part)
        best = int(np.argmax(tally["wins"][:-1]))
        leads = paired_difference(tally, len(COPIES), np.arange(len(COPIES)))
        if leads.bonferroni(len(COPIES)).surely_above().all():
            return policy
    return policy if (at_least(leads) > 0).all() else COPIES[best]


def _try_out(trials: Trials, lineup: Lineup, policies: Sequence[Policy], purpose: str, label: str, part: int) -> Tally:
    return trials.try_out(lineup, [policy.strategy for policy in policies], purpose, label, part)
