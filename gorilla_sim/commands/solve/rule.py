"""A short rule: hold while at most three plain conditions say so, and otherwise call at once.

It has three forms, which agree: a sentence, a `when:` expression, and a strategy that compiles once for all rules.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from gorilla_sim.model.view import View
from gorilla_sim.plugins.builtins import instant
from gorilla_sim.plugins.contract import Strategy, publish, strategy
from gorilla_sim.present.numbers import counted
from gorilla_sim.present.wording import listed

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
