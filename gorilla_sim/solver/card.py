"""The hold-or-call card: a tree of plain conditions on the view. A short rule is a card with at most three.

Its forms all agree: a strategy that compiles once for every card, a case for each leaf, and a strategy file.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from textwrap import indent
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from gorilla_sim.model.terms import View
from gorilla_sim.present.words import counted, listed
from gorilla_sim.strategy.contract import Strategy, instant, publish, strategy

# The terms that a condition may look at, the easiest first, with their words. A flag has those for true and for false.
# A number has those of a short rule, if it is plain enough for one, and those of the printed card. In them {lead} is
# "behind" or the like, {cards} is "at most 2 cards", and {n} is "0-2".
_WORDS = {
    "ends_game": ("your call would end the game", "the game may go on"),
    "rival_calling": ("somebody is calling", "nobody is calling"),
    "can_lay": ("you can lay", "you cannot lay"),
    "lead": ("you began the round {lead}", "began round {lead}"),
    "path": ("your path has {cards}", "{n} in your path"),
    "hand": ("your hand has {arrows}", "{n} in your hand"),
    "gorillas": ("you have {gorillas}", "your gorillas {n}"),
    "laid_since_ready": ("you have laid {cards} since you could call", "laid {n} while holding"),
    "held_for": ("you have held it {seconds}", "held {seconds}"),
    "unseen_gorillas": ("the stack and your rivals have {gorillas}", "{n} gorillas hidden"),
    "caught": ("", "gorillas caught {n}"),
    "round": ("", "round {n}"),
    "time": ("", "round has run {seconds}"),
    "score": ("", "score {n}"),
    "lead + path": ("", "your path makes you {lead}"),
    "right_hand": ("the hand on your right has {cards}", "{n} in the hand on your right"),
    "path - longest_rival_path": ("your path is {lead} in length", "path {lead} in length"),
    "stack": ("the stack has {cards}", "{n} left to draw"),
    "lead_if_called": ("calling would leave you {lead}", "a call leaves you {lead}"),
    "lead_if_called - hand": ("calling would leave you {lead}, less your hand", "a call leaves you {lead} (less hand)"),
    "rival_hands": ("", "rivals' hands {n}"),
    "longest_rival_path": ("", "longest rival path {n}"),
    "stack / unseen_gorillas": ("", "{n} left to draw per hidden gorilla"),
}
TERMS = tuple(_WORDS)
PLAIN_TERMS = [term for term, (words, _) in enumerate(_WORDS.values()) if words]
FLAGS = TERMS[:3]
FREE = TERMS.index("right_hand")  # the terms before it take no time to read, and the rest must be counted
_PER_GORILLA = TERMS.index("stack / unseen_gorillas")


def value_of(view: Any, term: int) -> Any:
    """The value of `TERMS[term]`, reading nothing else. It serves for columns of views too."""
    if term < 3:
        return view.ends_game if term == 0 else view.rival_calling if term == 1 else view.can_lay
    if term < 7:
        return view.lead if term == 3 else view.path if term == 4 else view.hand if term == 5 else view.gorillas
    if term < 10:
        return view.laid_since_ready if term == 7 else view.held_for if term == 8 else view.unseen_gorillas
    if term < 14:
        return view.caught if term == 10 else view.round if term == 11 else view.time if term == 12 else view.score
    if term < 16:
        return view.lead + view.path if term == 14 else view.right_hand
    if term < 18:
        return view.path - view.longest_rival_path if term == 16 else view.stack
    if term < 20:
        return view.lead_if_called if term == 18 else view.lead_if_called - view.hand
    if term < 22:
        return view.rival_hands if term == 20 else view.longest_rival_path
    none = view.unseen_gorillas == 0  # then any stack is long
    return (view.stack + 1000 * none) / (view.unseen_gorillas + none)


class Condition(NamedTuple):
    """`TERMS[term] >= level`, or the opposite if not `at_least`. Conditions sort with the easiest first."""

    term: int
    at_least: bool
    level: int = 1

    @classmethod
    def read(cls, text: str) -> "Condition":
        """From what `str` gives."""
        if parts := re.fullmatch(r"(.+) (>=|<) (-?\d+)( \* unseen_gorillas)?", text):
            return cls(_PER_GORILLA if parts[4] else TERMS.index(parts[1]), parts[2] == ">=", int(parts[3]))
        return cls(FLAGS.index(text.removeprefix("not ")), not text.startswith("not "))

    def __str__(self) -> str:
        """As an expression."""
        name, sign = TERMS[self.term], ">=" if self.at_least else "<"
        if name in FLAGS:
            return name if self.at_least else f"not {name}"
        if self.term == _PER_GORILLA:
            return f"stack {sign} {self.level} * unseen_gorillas"
        return f"{name} {sign} {self.level}"

    def __invert__(self) -> "Condition":
        return self._replace(at_least=not self.at_least)

    def implies(self, other: "Condition") -> bool:
        tighter = self.level >= other.level if self.at_least else self.level <= other.level
        return self.term == other.term and self.at_least == other.at_least and tighter


Conditions = tuple[Condition, ...]

ENDS_GAME = Condition.read("ends_game")


def tightest(conditions: Iterable[Condition]) -> Conditions:
    """Without those that go without saying, and in the order that needs counting least often."""
    given = set(conditions)
    needed = (each for each in given if not any(other.implies(each) for other in given - {each}))
    return tuple(sorted(needed, key=lambda each: (each.term, not each.at_least)))


class Split(NamedTuple):
    cut: Condition  # always one of `at_least`
    above: "Tree"
    below: "Tree"


Tree = Split | bool  # a leaf says whether to hold


def branch(condition: Condition, met: Tree, otherwise: Tree) -> Tree:
    if met == otherwise:
        return met
    return Split(condition, met, otherwise) if condition.at_least else Split(~condition, otherwise, met)


class Case(NamedTuple):
    conditions: Conditions
    holds: bool

    @classmethod
    def read(cls, when: str, choice: str) -> "Case":
        """From a row of the `card` table."""
        return cls(() if when == "true" else tuple(map(Condition.read, when.split(" and "))), choice == "hold")

    @property
    def when(self) -> str:
        return " and ".join(map(str, self.conditions)) or "true"


def _cases(tree: Tree, path: Conditions = ()) -> Iterator[Case]:
    if isinstance(tree, Split):
        yield from _cases(tree.below, (*path, ~tree.cut))
        yield from _cases(tree.above, (*path, tree.cut))
    else:
        yield Case(tightest(path), tree)


@lru_cache(maxsize=1024)  # a card is abridged at many prices
def _parted(cases: tuple[Case, ...]) -> tuple[Condition, tuple[Case, ...], tuple[Case, ...]]:
    """By the easiest condition that cuts through none, so that a card counts only where it must."""
    for cut in sorted({each for case in cases for each in case.conditions if each.at_least}):
        above, below = (
            tuple(case for case in cases if any(each.implies(side) for each in case.conditions)) for side in (cut, ~cut)
        )
        if above and below and len(above) + len(below) == len(cases):
            return cut, above, below
    raise ValueError("these cases are not those of a card")


def _tree(cases: tuple[Case, ...]) -> Tree:
    if len({case.holds for case in cases}) == 1:
        return cases[0].holds
    cut, above, below = _parted(cases)
    return branch(cut, _tree(above), _tree(below))


def abridged(worths: Mapping[Case, float], price: Callable[[Conditions], float]) -> Tree:
    """Joins or drops cases wherever what holding in them is worth does not make up for the price of listing them."""

    def best(cases: tuple[Case, ...], path: Conditions) -> tuple[float, Tree]:
        options: list[tuple[float, Tree]] = [(0, False), (sum(map(worths.__getitem__, cases)) - price(path), True)]
        if len({case.holds for case in cases}) > 1:
            cut, *sides = _parted(cases)
            (met, above), (unmet, below) = map(best, sides, (tightest([*path, cut]), tightest([*path, ~cut])))
            options.append((met + unmet, branch(cut, above, below)))
        return max(options, key=lambda option: option[0])

    return best(tuple(worths), ())[1]


LEAF = -1
_CALL = np.array([[LEAF, 0, 0]])


def card(view: View, nodes: Any = _CALL, hand_limit: int = 0) -> bool:
    """Follow the hold-or-call card."""
    at = 0
    while nodes[at, 0] != LEAF:
        at = nodes[at, 2] if value_of(view, nodes[at, 0]) >= nodes[at, 1] else at + 1
    return bool(nodes[at, 1] == 0)


def _has_room(view: View, hand_limit: int) -> bool:
    return view.hand < hand_limit


_FOLLOW = publish(strategy(card), "python", "card")
_FOLLOW_WITH_LIMIT = publish(strategy(card).draw(_has_room), "python", "card")


@dataclass(frozen=True)
class Card:
    tree: Tree
    hand_limit: int = 0  # if set, the player stops drawing with so many arrow cards in hand

    @classmethod
    def holding(cls, *conditions: Condition) -> Self:
        """The rule that holds while all the conditions are met."""
        tree: Tree = True
        for condition in reversed(tightest(conditions)):
            tree = branch(condition, tree, False)
        return cls(tree)

    @classmethod
    def of(cls, table: pd.DataFrame, hand_limit: int = 0) -> Self:
        """From the `card` table."""
        return cls(_tree(tuple(map(Case.read, table["when"], table["choice"]))), hand_limit)

    @classmethod
    def of_nodes(cls, nodes: Any) -> Self:
        def tree(at: int) -> Tree:
            term, level, above = map(int, nodes[at])
            return bool(level) if term == LEAF else Split(Condition(term, True, level), tree(above), tree(at + 1))

        return cls(tree(0))

    @cached_property
    def cases(self) -> tuple[Case, ...]:
        """Exactly one fits any view."""
        return tuple(_cases(self.tree))

    @cached_property
    def nodes(self) -> Any:
        """A split is its term, its level and the row of the side above; that below is next. A leaf has `holds`."""
        rows: list[list[int]] = []

        def add(tree: Tree) -> None:
            if isinstance(tree, Split):
                rows.append(row := [tree.cut.term, tree.cut.level, 0])
                add(tree.below)
                row[2] = len(rows)
                add(tree.above)
            else:
                rows.append([LEAF, tree, 0])

        add(self.tree)
        return np.array(rows, np.int64)

    @cached_property
    def strategy(self) -> Strategy:
        if self.hand_limit:
            return _FOLLOW_WITH_LIMIT(self.nodes, self.hand_limit)
        return _FOLLOW(self.nodes) if self.tree else instant

    @property
    def holds(self) -> list[Case]:
        """The cases in which it holds. A short rule has at most one."""
        return [case for case in self.cases if case.holds]

    @property
    def counts(self) -> bool:
        return bool(self.nodes[:, 0].max() >= FREE)

    def counts_when(self, stage: Condition) -> bool:
        cases = (case for case in self.cases if ~stage not in case.conditions)
        return any(each.term >= FREE for case in cases for each in case.conditions)

    def tidied(self) -> "Card":
        """The same choices in the form that its own table gives back, which may count less and have fewer cases."""
        again = Card(_tree(self.cases), self.hand_limit)
        return again if len(again.cases) == len(self.cases) else again.tidied()

    def source(self, heading: str) -> str:
        """A strategy file. `heading` says what the card was made for."""
        # As a comment's, the text cannot end early and run as code, whatever names it holds.
        comment = "".join(letter if letter.isprintable() else " " for letter in heading)
        draw = _DRAW.format(self.hand_limit) if self.hand_limit else ""
        return _FILE.format(comment, indent(_code(self.tree), "    ")) + draw

    @property
    def call_when(self) -> str:
        """A short rule as an expression."""
        if not self.holds:
            return "true"
        (case,) = self.holds
        return " or ".join(str(~each) for each in case.conditions) or "false"

    @property
    def sentence(self) -> str:
        """A short rule in words."""
        if not self.holds:
            return "Always call at once."
        (case,) = self.holds
        words = listed(in_words(case.conditions) or ["you can still lay or draw"])
        return f"Hold the gorilla while {words}; otherwise call at once."


CALL_AT_ONCE, NEVER_CALL = Card(False), Card(True)


_FILE = '''\
"""Made by `gorilla-sim solve`. It plays every row of the card.csv beside it."""

# {}

from gorilla_sim import View, strategy


@strategy
def card(view: View) -> bool:
    """Call, or hold, as the card says."""
{}'''
_DRAW = """

@card.draw
def _(view: View) -> bool:
    return view.hand < {}
"""


def _code(tree: Tree) -> str:
    if not isinstance(tree, Split):
        return f"return {not tree}\n"
    test = re.sub(r"\b(?!not\b)[a-z_]+", r"view.\g<0>", str(tree.cut))
    return f"if {test}:\n{indent(_code(tree.above), '    ')}{_code(tree.below)}"


def in_words(conditions: Iterable[Condition], brief: bool = False) -> list[str]:
    """A phrase for each term. Only the plain terms have words that are not `brief`."""
    phrases = []
    for term, bounds in groupby(conditions, key=lambda each: each.term):
        name, levels = TERMS[term], {each.at_least: each.level for each in bounds}
        if name in FLAGS:
            phrases.append(_WORDS[name][False in levels])
            continue
        least, most = levels.get(True), levels[False] - 1 if False in levels else None
        nouns = {"cards": "card", "arrows": "arrow card", "gorillas": "gorilla"}
        amounts = {key: _amount(least, most, noun) for key, noun in nouns.items()}
        floor = 1 if name in ("gorillas", "round") else None if name == "score" else 0
        figures = {"lead": _lead(least, most), "seconds": _seconds(least, most), "n": _span(least, most, floor)}
        phrases.append(_WORDS[name][brief].format(**amounts, **figures))
    return phrases


def _amount(least: int | None, most: int | None, noun: str) -> str:
    if most is None:
        return f"at least {counted(least or 0, noun)}"
    if least is None:
        return f"at most {counted(most, noun)}" if most else f"no {noun}"
    return counted(most, noun) if least == most else f"{least} to {counted(most, noun)}"


def _span(least: int | None, most: int | None, floor: int | None) -> str:
    least = floor if least is None else least
    if least is None or most is None:
        return f"{least}+" if most is None else f"up to {most}"
    return str(least) if least == most else f"{least}-{most}" if least >= 0 else f"{least} to {most}"


def _seconds(least: int | None, most: int | None) -> str:
    if most is None:
        return f"{least} s or more"
    return f"under {most + 1} s" if least is None else f"{least} to {most + 1} s"


def _lead(least: int | None, most: int | None) -> str:
    """`6 or more behind`, `level`, `2 behind to 1 ahead`."""

    def point(lead: int) -> str:
        return f"{lead} ahead" if lead > 0 else f"{-lead} behind" if lead else "level"

    if least is not None and most is not None:
        if least == most or least * most <= 0:
            return point(least) if least == most else f"{point(least)} to {point(most)}"
        return f"{least} to {point(most)}" if least > 0 else f"{-most} to {point(least)}"
    end, side, further = (least or 0, "ahead", 1) if most is None else (most, "behind", -1)
    if (distance := end * further) < 0:
        return f"at most {point(end)}"
    return f"level or {side}" if not distance else side if distance == 1 else f"{distance} or more {side}"
