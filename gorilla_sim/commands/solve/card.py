"""The hold-or-play card: its cases, its words, and the strategy that plays it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.model.view import View
from gorilla_sim.present.document import code, listed
from gorilla_sim.present.numbers import counted
from gorilla_sim.strategy.builtins import instant
from gorilla_sim.strategy.contract import Strategy, publish, strategy

# The hold-or-play card: the cases that it tells apart, and the strategy that plays it.
#
# A case is a standing, which is how the game stands, and a moment, which is what is happening at the table. A part of
# it is seen at a glance: `ends_game`, `rival_calling` and `can_lay`. The rest must be counted, which takes time. In the
# code a card is a playing card, so the hold-or-play card is a `Policy`.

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


# The hold-or-play card in words. They are made from the stored table alone, so they agree with it.

Case = Mapping[Any, Any]  # a row of the table

STAGES = {True: "Your call would end the game", False: "The game may go on"}


class Line(NamedTuple):
    """What the card says for one or more moments, at every lead."""

    moment: str
    stack: str
    choice: str


def lines(card: pd.DataFrame, ends_game: bool) -> Iterator[Line]:
    """The card for one stage of the game. Stacks for which it says the same are joined."""
    moments: dict[str, dict[Band, list[Case]]] = {}
    for case in card[card["ends_game"] == ends_game].to_dict("records"):
        moments.setdefault(moment_words(case), {}).setdefault(band_of(case, STACK), []).append(case)
    for moment, stacks in moments.items():
        for choice, band in joined([(_choice_words(cases), band) for band, cases in stacks.items()]):
            yield Line(moment, "any" if band == (None, None) else span(band), choice)


def moment_words(case: Case) -> str:
    if case["rival_calling"]:
        return f"A rival is calling, {'you can lay' if case['can_lay'] else 'nothing to lay'}"
    if case["can_lay"]:
        return "You can lay"
    cards = span(band_of(case, "right_hand"))
    return f"Nothing to lay, {cards} card{'s' * (cards != '1')} on your right"


def lead_words(band: Band) -> str:
    """`6 or more behind`, `level`, `2 behind to 1 ahead`."""
    least, most = band[0], None if band[1] is None else band[1] - 1
    if least is not None and most is not None:
        return _point(least) if least == most else f"{_point(least)} to {_point(most)}"
    end, side, further = (least, "ahead", 1) if most is None else (most, "behind", -1)
    distance = (end or 0) * further
    if distance < 0:
        return f"no more than {_point(end or 0)}"
    return f"level or {side}" if not distance else side if distance == 1 else f"{distance} or more {side}"


def span(band: Band) -> str:
    """Of what cannot be negative: `0-7`, `1`, `16+`."""
    low, below = band[0] or 0, band[1]
    return f"{low}+" if below is None else f"{low}" if below == low + 1 else f"{low}-{below - 1}"


def setting_words(experiment: StoredExperiment, self_play: bool) -> str:
    """`adult tempo against 3 rivals playing instant`, or `a table of 4 who follow the card, at adult tempo`."""
    you, *rivals = experiment.players
    if self_play:
        return f"a table of {len(rivals) + 1} who follow the card, at {you.tempo} tempo"
    kinds = Counter(rival.label + f"@{rival.tempo}" * (rival.tempo != you.tempo) for rival in rivals)
    field = listed(f"{counted(count, 'rival')} playing {code(kind)}" for kind, count in kinds.items())
    return f"{you.tempo} tempo against {field}"


def _choice_words(cases: Sequence[Case]) -> str:
    runs = joined([(case["choice"], band_of(case, "lead_if_called")) for case in cases])
    if len(runs) == 1:
        return runs[0][0]
    if [choice for choice, _ in runs] == ["hold", "call"] and (runs[1][1][0] or 0) > 1:
        return f"hold unless {lead_words(runs[1][1])}"
    return "hold if " + ", or ".join(lead_words(band) for choice, band in runs if choice == "hold")


def _point(lead: int) -> str:
    return f"{lead} ahead" if lead > 0 else f"{-lead} behind" if lead else "level"


# The hold-or-play card as a strategy file. It reads a field only where the choice depends on it.

_FLAGS = ("ends_game", "rival_calling", "can_lay")
_COUNTED = ("lead_if_called", "right_hand", STACK)
_FILE = '''\
"""Made by `gorilla-sim solve`. It plays every row of the card.csv beside it."""

# {heading}

from gorilla_sim import View, strategy


@strategy
def card(view: View) -> bool:
    """Hold in the cases that the card lists, and call in all others."""
{holds}    return True
'''


def strategy_source(card: pd.DataFrame, setting: str) -> str:
    """`setting` is a line of text that says what the card was made for."""
    # As a comment's, the text cannot end early and run as code, whatever names it holds.
    heading = "".join(letter if letter.isprintable() else " " for letter in setting)
    return _FILE.format(heading=heading, holds=indent(_holds(card.to_dict("records"), (*_FLAGS, *_COUNTED)), "    "))


def _holds(cases: Sequence[Case], fields: Sequence[str]) -> str:
    """Code that returns False in those of the cases that say to hold. It looks at the fields in their order."""
    if len({case["choice"] for case in cases}) == 1:
        return "return False\n" if cases[0]["choice"] == "hold" else ""
    field, *later = fields
    parts: dict[Band, list[Case]] = {}
    for case in cases:
        band = ((1, None) if case[field] else (None, 1)) if field in _FLAGS else band_of(case, field)
        parts.setdefault(band, []).append(case)
    blocks = [(_holds(part, later), band) for band, part in parts.items()]
    if len({block for block, _ in blocks}) == 1:
        return blocks[0][0]
    return "".join(f"if {_test(field, *band)}:\n{indent(block, '    ')}" for block, band in joined(blocks) if block)


def _test(field: str, low: int | None, below: int | None) -> str:
    if field in _FLAGS:
        return f"view.{field}" if low else f"not view.{field}"
    value, unit = ("view.stack", " * view.unseen_gorillas") if field == STACK else (f"view.{field}", "")
    if low is None:
        return f"{value} < {below}{unit}"
    return f"{value} >= {low}{unit}" if below is None else f"{low}{unit} <= {value} < {below}{unit}"
