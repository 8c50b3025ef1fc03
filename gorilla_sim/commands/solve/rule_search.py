"""The best short rule that counts nothing, the best that may count, and how quick the counting must be."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.commands.solve.rule import CALL_AT_ONCE, ENDS_GAME, NEVER_CALL, Rule
from gorilla_sim.commands.solve.rule_scores import ScoreRules
from gorilla_sim.commands.solve.trials import Trials, at_least, with_tempo
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.builtins import instant
from gorilla_sim.stats.paired import paired_difference

# Each scan's first condition, one in how many games it plays, and how many rules of 1, 2 and 3 conditions it sends on.
# A hold that would end the game is quick to play out, and its small gains take many games to show.
SCANS = ((None, 128, (1, 1, 2)), (ENDS_GAME, 8, (1, 2, 4)))
LOOKED_AT = 600  # of a scan's best rules; most repeat a better one at other levels
HEATS = ((16, 3), (2, 1))  # one in how many of the games to play, and how many rules of each kind go on
PLAINNESS = 0.97  # a further condition must add 3% to the gain
FIRST_THINK, MOST_THINK = 0.125, 60.0  # seconds


class ShortRules(NamedTuple):
    plain: Rule  # counts nothing
    best: Rule  # may count


def short_rules(trials: Trials, lineup: Lineup, label: str = "Finding a rule") -> ShortRules:
    """The player's best rules against the rest of the line-up, with `think` charged. Their gains are yet to measure."""
    rules = list(dict.fromkeys([NEVER_CALL, *_shortlist(trials, lineup, label)]))
    for heat, (part, kept) in enumerate(HEATS, 1):
        rules = list(dict.fromkeys([CALL_AT_ONCE, *rules]))
        stage = f"rules/heat {heat}", f"{label}, heat {heat} of {len(HEATS)}"
        tally = trials.try_out(lineup, [rule.strategy for rule in rules], *stage, part)
        gains = at_least(paired_difference(tally, np.arange(len(rules)), 0))
        merits = {rule: gain * PLAINNESS ** len(rule.conditions) for rule, gain in zip(rules, gains, strict=True)}
        ranked = sorted(rules, key=lambda rule: -merits[rule])
        rules = [*[rule for rule in ranked if not rule.counts][:kept], *ranked[:kept]]
    return ShortRules(*rules)


def break_even_think(trials: Trials, lineup: Lineup, rule: Rule, gain: float) -> float:
    """The `think` at which a rule that counts, and gains `gain` as the player is, does no better than `instant`.

    The time is doubled until the rule loses. Between the last two times, the gain is taken to fall in a straight line.
    """
    own = think = lineup.players[trials.player].tempo.think
    while think < MOST_THINK:
        longer = min(own + max(2 * (think - own), FIRST_THINK), MOST_THINK)
        slower = with_tempo(lineup, trials.player, think=longer)
        left = float(trials.gain(slower, rule.strategy, f"think {longer}", f"Counting for {longer:g} s", 8).value)
        if left <= 0:
            return think + (longer - think) * gain / (gain - left)
        think, gain = longer, left
    return MOST_THINK


def _shortlist(trials: Trials, lineup: Lineup, label: str) -> Iterator[Rule]:
    thinks = lineup.players[trials.player].tempo.think > 0
    for number, (first, part, places) in enumerate(SCANS, 1):
        for counts in (False, True):
            charged = counts and thinks  # while counting is free, the one scan serves both kinds
            purpose = f"rules/scan {number}{' charged' * charged}"
            scan = ScoreRules(trials.seated(lineup, instant, purpose), trials.player, first, charged)
            gains = trials.play(scan, purpose, f"{label}, scan {number} of {len(SCANS)}", part)["gains"]
            yield from _leaders(scan, gains * (scan.counts() == counts), places)


def _leaders(scan: ScoreRules, gains: NDArray[np.int64], places: tuple[int, ...]) -> list[Rule]:
    """The best rules of each length that gain, and that differ in more than their levels."""
    order = np.argsort(-gains, axis=None, kind="stable")[: min(LOOKED_AT, np.count_nonzero(gains > 0))]
    shapes: dict[object, Rule] = {}
    for _, alike in groupby(zip(*np.unravel_index(order, gains.shape), strict=True), key=gains.__getitem__):
        # Rules with the very same gain differ only by conditions that never mattered.
        rule = min((scan.rule_at(*place) for place in alike), key=lambda rule: len(rule.conditions))
        shapes.setdefault(tuple(tuple((each.term, each.at_least) for each in clause) for clause in rule.clauses), rule)
    return [
        rule
        for length, count in enumerate(places, 1)
        for rule in [rule for rule in shapes.values() if len(rule.conditions) == length][:count]
    ]
