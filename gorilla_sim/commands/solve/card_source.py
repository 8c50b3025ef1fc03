"""The hold-or-play card as a strategy file. It reads a field only where the choice depends on it."""

from collections.abc import Sequence
from textwrap import indent

import pandas as pd

from gorilla_sim.commands.solve.card import STACK, Band, band_of, joined
from gorilla_sim.commands.solve.card_text import Case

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
