"""The hold-or-play card: the cases that it tells apart, and the strategy that plays it.

A case is a standing, which is how the game stands, and a moment, which is what is happening at the table. A part of
it is seen at a glance: `ends_game`, `rival_calling` and `can_lay`. The rest must be counted, which takes time.
In the code a card is a playing card, so the hold-or-play card is a `Policy`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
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

STANDINGS = len(LEADS) + 1 + len(LAST_LEADS) + 1
QUIET = (len(RIGHT_HANDS) + 2) * (len(STACKS) + 1)  # the moments at which no rival is calling
MOMENTS = QUIET + 2
CASES = STANDINGS * MOMENTS
GLANCES = 8
WORD = 62  # cases to a parameter of the strategy
STACK = "stack_per_unseen_gorilla"

Band = tuple[int | None, int | None]  # `from <= value < below`; an open end is None


def glance_of(view: Any) -> Any:
    """A number for what is seen without counting. It serves for a table of cases too."""
    return 4 * view.ends_game + 2 * view.rival_calling + 1 * view.can_lay


def case_of(view: Any) -> Any:
    """The number of a view's case. It is all arithmetic, so that it serves for a record array of views too."""
    lead, last, hurried = view.lead_if_called, view.ends_game, view.rival_calling
    standing = (1 - last) * _band(lead, LEADS, 1) + last * (len(LEADS) + 1 + _band(lead, LAST_LEADS, 1))
    stuck = 1 - view.can_lay
    hands = stuck * (1 + _band(view.right_hand, RIGHT_HANDS, 1))
    quiet = hands * (len(STACKS) + 1) + _band(view.stack, STACKS, view.unseen_gorillas)
    return standing * MOMENTS + hurried * (QUIET + stuck) + (1 - hurried) * quiet


def _band(value: Any, edges: tuple[int, ...], unit: Any) -> Any:
    band = 0
    for edge in edges:
        band = band + (value >= edge * unit)
    return band


def cases() -> pd.DataFrame:
    """A row for each case, in the order of their numbers. A band is `from <= value < below`; an open end is empty."""
    standings = [(last, *band) for last, edges in ((False, LEADS), (True, LAST_LEADS)) for band in _bands(edges)]
    hands = [(True, None, None), *((False, *band) for band in _bands(RIGHT_HANDS))]
    moments = [(False, *hand, *stack) for hand, stack in product(hands, _bands(STACKS))]
    moments += [(True, can_lay, None, None, None, None) for can_lay in (True, False)]
    names = ["ends_game", *_limits("lead_if_called"), "rival_calling", "can_lay"]
    names += [*_limits("right_hand"), *_limits(STACK)]
    frame = pd.DataFrame([(*standing, *moment) for standing, moment in product(standings, moments)], columns=names)
    return frame.astype({name: "Int64" for name in names if name.endswith(("_from", "_below"))})


def band_of(case: Mapping[Any, Any], name: str) -> Band:
    """From a row of the table."""
    low, below = (None if pd.isna(case[column]) else int(case[column]) for column in _limits(name))
    return low, below


def joined(bands: Sequence[tuple[str, Band]]) -> list[tuple[str, Band]]:
    """Bands in their order, each with a text. Neighbours with the same text become one."""
    runs = ((text, [band for _, band in run]) for text, run in groupby(bands, key=lambda pair: pair[0]))
    return [(text, (run[0][0], run[-1][1])) for text, run in runs]


def _bands(edges: Iterable[int]) -> list[Band]:
    return list(pairwise((None, *edges, None)))


def _limits(name: str) -> tuple[str, str]:
    return f"{name}_from", f"{name}_below"


_GLANCE = glance_of(cases()).to_numpy()  # of each case


def card(view: View, counts: int = 0, holds: int = 0, first: int = 0, second: int = 0, third: int = 0) -> bool:
    """Follow the hold-or-play card, and count only where a glance does not settle it."""
    glance = glance_of(view)
    if not counts >> glance & 1:
        return not holds >> glance & 1
    case = case_of(view)
    word = first if case < WORD else second if case < 2 * WORD else third
    return not word >> case % WORD & 1


# The choices are in the parameters, a bit to a glance or a case, so that a new policy compiles nothing.
_FOLLOW = publish(strategy(card), "python", "card")


@dataclass(frozen=True)
class Policy:
    """What a hold-or-play card says: bit k of `bits` is set if case k says to hold. The blank one always calls."""

    bits: int = 0

    @classmethod
    def holding(cls, holds: Iterable[bool]) -> "Policy":
        return cls(_bits(holds))

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Policy":
        """From the `card` table."""
        return cls.holding(table["choice"] == "hold")

    @property
    def holds(self) -> NDArray[np.bool_]:
        return np.array([self.bits >> case & 1 for case in range(CASES)], bool)

    @property
    def counts(self) -> NDArray[np.bool_]:
        """For each case, whether the player must count to tell it from one with the other choice."""
        return np.isin(_GLANCE, self.counted_glances)

    @property
    def strategy(self) -> Strategy:
        if not self.bits:
            return instant
        words = (self.bits >> WORD * word & (1 << WORD) - 1 for word in range(3))
        return _FOLLOW(_bits(self._by_glance(np.ptp)), _bits(self._by_glance(np.min)), *words)

    @property
    def counted_glances(self) -> list[int]:
        return [int(glance) for glance in np.flatnonzero(self._by_glance(np.ptp))]

    def without_counting(self, glance: int, hold: bool) -> "Policy":
        """The same, but always holding or always calling at that glance."""
        return Policy.holding(np.where(glance == _GLANCE, hold, self.holds))

    def _by_glance(self, summary: Callable[[NDArray[np.int64]], Any]) -> NDArray[np.bool_]:
        holds = self.holds.astype(np.int64)
        return np.array([summary(holds[glance == _GLANCE]) for glance in range(GLANCES)], bool)


def _bits(flags: Iterable[bool]) -> int:
    return sum(1 << place for place, flag in enumerate(flags) if flag)
