"""Policy iteration: the best card against given rivals, and the card that is the best reply to itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gorilla_sim.commands.solve.card import CASES, Policy, cases
from gorilla_sim.commands.solve.rollouts import DECISIONS, Numbers, WeighCases, case_gains
from gorilla_sim.commands.solve.trials import Trials, at_least, at_most
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.stats.intervals import Estimate
from gorilla_sim.stats.paired import paired_difference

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
