"""A short rule of at most three plain conditions, and the search for the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.commands.solve.search import Trials, at_least, with_tempo
from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.view import View
from gorilla_sim.present.document import listed
from gorilla_sim.present.numbers import counted
from gorilla_sim.runner.runner import Batch
from gorilla_sim.stats import paired_difference
from gorilla_sim.strategy.builtins import instant
from gorilla_sim.strategy.contract import Strategy, publish, strategy

# A short rule: hold while at most three plain conditions say so, and otherwise call at once.
#
# It has three forms, which agree: a sentence, a `when:` expression, and a strategy that compiles once for all rules.

MOST_CONDITIONS = 3

# What a condition may look at, the easiest first: yes-or-no fields, numbers that a player knows, and those to count.
FLAGS = ("ends_game", "rival_calling", "can_lay")
KNOWN = ("lead", "path", "hand", "gorillas", "laid_since_ready", "held_for", "unseen_gorillas")
COUNTED = ("right_hand", "path - longest_rival_path", "stack", "lead_if_called", "lead_if_called - hand")
TERMS = (*FLAGS, *KNOWN, *COUNTED)


def value_of(view: Any, term: int) -> Any:
    """The value of `TERMS[term]`, reading nothing else. It serves for a record array of views too."""
    if term < 3:
        return view.ends_game if term == 0 else view.rival_calling if term == 1 else view.can_lay
    if term < 7:
        return view.lead if term == 3 else view.path if term == 4 else view.hand if term == 5 else view.gorillas
    if term < 10:
        return view.laid_since_ready if term == 7 else view.held_for if term == 8 else view.unseen_gorillas
    if term < 12:
        return view.right_hand if term == 10 else view.path - view.longest_rival_path
    return view.stack if term == 12 else view.lead_if_called if term == 13 else view.lead_if_called - view.hand


class Condition(NamedTuple):
    """`TERMS[term] >= level`, or the opposite if not `at_least`. Conditions sort with the easiest first."""

    term: int
    at_least: bool
    level: int
    words: str

    @property
    def counts(self) -> bool:
        return TERMS[self.term] in COUNTED

    @property
    def denial(self) -> str:
        """The expression that is true when the condition is not."""
        name = TERMS[self.term]
        if name in FLAGS:
            return f"not {name}" if self.at_least else name
        left, right = name.split(" - ") if " - " in name and not self.level else (name, self.level)
        return f"{left} {'<' if self.at_least else '>='} {right}"

    def is_met(self, view: Any) -> Any:
        return _is_met(view, self.term, self.at_least, self.level)


def _is_met(view: Any, term: int, at_least: bool, level: int) -> Any:
    return (value_of(view, term) >= level) == at_least


def _from(name: str, level: int, words: str) -> Condition:
    return Condition(TERMS.index(name), True, level, words)


def _under(name: str, level: int, words: str) -> Condition:
    return Condition(TERMS.index(name), False, level, words)


def _lead_under(level: int) -> str:
    if level > 1:
        return f"without a lead of {level} points"
    return "level or behind" if level == 1 else "behind" if level == 0 else f"at least {1 - level} points behind"


def _lead_from(level: int) -> str:
    return "ahead" if level == 1 else f"at least {level} points ahead"


_HAND = "(count each arrow card in your hand as a point against you)"
ALWAYS = _from("path", 0, "")
ALWAYS_COUNTING = _from("stack", 0, "")
ENDS_GAME = _from("ends_game", 1, "your call would end the game")
CONDITIONS = (
    ALWAYS,
    ENDS_GAME,
    _under("ends_game", 1, "your call might not end the game"),
    _from("rival_calling", 1, "somebody else is calling"),
    _under("rival_calling", 1, "nobody else is calling"),
    _from("can_lay", 1, "you have a card that you can lay"),
    _under("can_lay", 1, "you have no card that you can lay"),
    *(_under("lead", k, f"you began this round {_lead_under(k)}") for k in (-11, -9, -7, -5, -3, 0, 1, 5)),
    *(_from("lead", k, f"you began this round {_lead_from(k)}") for k in (1, 5)),
    *(_under("path", k, f"your path is shorter than {k} cards") for k in (2, 3, 4, 5, 7)),
    *(_from("path", k, f"your path is at least {k} cards long") for k in (3, 5)),
    _from("hand", 1, "you have an arrow card in your hand"),
    _under("hand", 3, "you have fewer than 3 arrow cards in your hand"),
    _under("gorillas", 2, "you have only one gorilla"),
    _under("laid_since_ready", 1, "you have laid no card since you could first call"),
    *(_under("laid_since_ready", k, f"you have laid fewer than {k} cards since you could first call") for k in (2, 3)),
    *(_under("held_for", k, f"you have held it for less than {counted(k, 'second')}") for k in (1, 2, 4)),
    _under("unseen_gorillas", 1, "no other gorilla is still hidden"),
    *(_under("unseen_gorillas", k, f"fewer than {k} gorillas are still hidden") for k in (2, 3)),
    _under("right_hand", 1, "the player on your right has an empty hand"),
    *(_from("right_hand", k, f"the player on your right has at least {counted(k, 'card')} in hand") for k in (1, 2)),
    _under("path - longest_rival_path", 0, "somebody's path is longer than yours"),
    _under("path - longest_rival_path", 1, "somebody's path is at least as long as yours"),
    _from("path - longest_rival_path", 1, "your path is the longest"),
    *(_from("stack", k, f"at least {k} cards are left to draw") for k in (10, 20, 30)),
    *(_under("lead_if_called", k, f"calling now would leave you {_lead_under(k)}") for k in (-5, -3, -2, -1, 0, 1, 3)),
    _from("lead_if_called", 1, f"calling now would leave you {_lead_from(1)}"),
    *(_under("lead_if_called - hand", k, f"calling now would leave you {_lead_under(k)} {_HAND}") for k in (-1, 0)),
)


def short_rule(
    view: View,
    a_term: int = 0,
    a_at_least: bool = True,
    a_level: int = 0,
    a_or_b: bool = False,
    b_term: int = 0,
    b_at_least: bool = True,
    b_level: int = 0,
    b_or_c: bool = False,
    c_term: int = 0,
    c_at_least: bool = True,
    c_level: int = 0,
) -> bool:
    """Hold while three conditions say so, reading each only if it can still change the answer."""
    met = _is_met(view, a_term, a_at_least, a_level)
    if not met and not a_or_b:
        return True
    met = (met and a_or_b) or _is_met(view, b_term, b_at_least, b_level)
    if not met and not b_or_c:
        return True
    return not ((met and b_or_c) or _is_met(view, c_term, c_at_least, c_level))


_FOLLOW = publish(strategy(short_rule), "python", "the short rule")


@dataclass(frozen=True)
class Rule:
    """Holds while each of the `clauses` has a condition that is met."""

    clauses: tuple[tuple[Condition, ...], ...]

    @classmethod
    def of(cls, *clauses: tuple[Condition, ...]) -> "Rule":
        """Without what is said twice or goes without saying, and in the order that needs counting least often."""
        kept = {frozenset(clause) for clause in clauses if ALWAYS not in clause}
        needed = (tuple(sorted(clause)) for clause in kept if not any(other < clause for other in kept))
        return cls(tuple(sorted(needed, key=lambda clause: (clause[-1].counts, len(clause), clause))))

    @property
    def conditions(self) -> list[Condition]:
        return [condition for clause in self.clauses for condition in clause]

    @property
    def counts(self) -> bool:
        return any(condition.counts for condition in self.conditions)

    @property
    def sentence(self) -> str:
        if self == CALL_AT_ONCE:
            return "Always call at once."
        parts = [" or ".join(each.words for each in clause) for clause in self.clauses]
        if len(self.conditions) > len(parts) > 1:
            words = ", and ".join("either " * (len(c) > 1) + part for c, part in zip(self.clauses, parts, strict=True))
        else:
            words = listed(parts or ["you can still lay or draw"])
        return f"Hold the gorilla while {words}; otherwise call at once."

    @property
    def call_when(self) -> str:
        if self == CALL_AT_ONCE:
            return "true"
        denials = [" and ".join(each.denial for each in clause) for clause in self.clauses]
        return " or ".join(f"({each})" if " and " in each and len(denials) > 1 else each for each in denials) or "false"

    @property
    def strategy(self) -> Strategy:
        if self == CALL_AT_ONCE:
            return instant
        padded = [*self.clauses, *[(ALWAYS,)] * (MOST_CONDITIONS - len(self.conditions))]
        slots = [(each.term, each.at_least, each.level, each != clause[-1]) for clause in padded for each in clause]
        return _FOLLOW(*[value for slot in slots for value in slot][:-1])


CALL_AT_ONCE = Rule(((),))
NEVER_CALL = Rule(())


# Scores every short rule at once, from holds that are played out with a branch that calls at each decision.
#
# A rule's gain is the sum of the *steps* that it takes. A step is from one decision to the next, and is worth the win
# share of calling at the next less that of calling at this one. A rule takes it if it held at every decision so far.
# That is exact for one hold, with `instant` played in the other rounds, so it serves to make a shortlist.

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


# The best short rule that counts nothing, the best that may count, and how quick the counting must be.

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
