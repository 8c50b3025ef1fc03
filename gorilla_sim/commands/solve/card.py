"""The hold-or-play card: the cases that it tells apart, and the strategy that plays it.

A case is a row, which is how the game stands, and a column, which is what is happening at the table.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.model.view import View
from gorilla_sim.plugins.builtins import instant
from gorilla_sim.plugins.contract import Strategy, publish, strategy

# Each edge is the least value of a band.
LEADS = (-4, 1)  # lead_if_called, while the call may not end the game
LAST_LEADS = (-5, -2, -1, 0, 1, 2, 4)  # and when it would: a point or two then decides the game
RIGHT_HANDS = (1, 2)  # these matter only with nothing to lay
STACKS = (8, 16)  # cards in the stack for each unseen gorilla

ROWS = len(LEADS) + 1 + len(LAST_LEADS) + 1
QUIET = (len(RIGHT_HANDS) + 2) * (len(STACKS) + 1)  # the columns in which no rival is calling
COLUMNS = QUIET + 2
CASES = ROWS * COLUMNS
WORD = 62  # cases to a parameter of the strategy


def case_of(view: Any) -> Any:
    """The number of a view's case. It is all arithmetic, so that it serves for a record array of views too."""
    lead, last, hurried = view.lead_if_called, view.ends_game, view.rival_calling
    row = (1 - last) * _band(lead, LEADS, 1) + last * (len(LEADS) + 1 + _band(lead, LAST_LEADS, 1))
    stuck = 1 - view.can_lay
    hands = stuck * (1 + _band(view.right_hand, RIGHT_HANDS, 1))
    quiet = hands * (len(STACKS) + 1) + _band(view.stack, STACKS, view.unseen_gorillas)
    return row * COLUMNS + hurried * (QUIET + stuck) + (1 - hurried) * quiet


def _band(value: Any, edges: tuple[int, ...], unit: Any) -> Any:
    band = 0
    for edge in edges:
        band = band + (value >= edge * unit)
    return band


def cases() -> pd.DataFrame:
    """A row for each case, in the order of their numbers. A band is `from <= value < below`; an open end is empty."""
    rows = [(last, *band) for last, edges in ((False, LEADS), (True, LAST_LEADS)) for band in _bands(edges)]
    hands = [(True, None, None), *((False, *band) for band in _bands(RIGHT_HANDS))]
    columns = [(False, *hand, *stack) for hand, stack in product(hands, _bands(STACKS))]
    columns += [(True, can_lay, None, None, None, None) for can_lay in (True, False)]
    names = ["ends_game", *_limits("lead_if_called"), "rival_calling", "can_lay"]
    names += [*_limits("right_hand"), *_limits("stack_per_unseen_gorilla")]
    frame = pd.DataFrame([(*row, *column) for row, column in product(rows, columns)], columns=names)
    return frame.astype({name: "Int64" for name in names if name.endswith(("_from", "_below"))})


def _bands(edges: Iterable[int]) -> list[tuple[int | None, int | None]]:
    return list(pairwise((None, *edges, None)))


def _limits(name: str) -> tuple[str, str]:
    return f"{name}_from", f"{name}_below"


def _calls(view: View, first: int = 0, second: int = 0, third: int = 0) -> bool:
    case = case_of(view)
    word = first if case < WORD else second if case < 2 * WORD else third
    return not word >> case % WORD & 1


# The card is in the parameters, a bit to a case, so that a new card compiles nothing.
_CARD = publish(strategy(_calls), "python", "the card")


@dataclass(frozen=True)
class Card:
    """Bit k of `bits` is set if case k says to hold. The blank card always calls."""

    bits: int = 0

    @classmethod
    def holding(cls, holds: Iterable[bool]) -> "Card":
        return cls(sum(1 << case for case, hold in enumerate(holds) if hold))

    @property
    def holds(self) -> NDArray[np.bool_]:
        return np.array([self.bits >> case & 1 for case in range(CASES)], bool)

    @property
    def strategy(self) -> Strategy:
        words = (self.bits >> WORD * word & (1 << WORD) - 1 for word in range(3))
        return _CARD(*words) if self.bits else instant
