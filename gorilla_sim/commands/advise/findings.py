"""What the games of `advise` show for sure."""

from collections.abc import Mapping
from enum import StrEnum

import pandas as pd

from gorilla_sim.commands.advise.changes import CALL_AT_ONCE, RULE
from gorilla_sim.engine.records import Tally
from gorilla_sim.stats.intervals import Estimate
from gorilla_sim.stats.paired import paired_difference

TRIFLE = 0.0025  # one more win in 400 games


class Worth(StrEnum):
    HELPS = "helps"
    LITTLE = "worth next to nothing"  # a sure gain, but surely less than a trifle
    NOTHING = "worth nothing"  # no sure gain, and surely less than a trifle
    HURTS = "hurts"
    UNSURE = "too few games to tell"


def leaders(tally: Tally, places: Mapping[str, int]) -> list[str]:
    """The change that gained most, and those that it is not surely ahead of. Empty unless it surely gains.

    `places` are the changes' line-ups in the tally, where the first is the table as it is. Calling at once and the rule
    enter as one. Calling at once is easier, so it stands for both unless the rule is surely more than a trifle better.
    """
    rule_is_better = paired_difference(tally, places[RULE], places[CALL_AT_ONCE]).surely_above(TRIFLE)
    lesser = CALL_AT_ONCE if rule_is_better else RULE
    ranked = sorted((change for change in places if change != lesser), key=lambda each: -tally["wins"][places[each]])
    rivals = [0, *(places[change] for change in ranked)]
    gains, *ahead = paired_difference(tally, places[ranked[0]], rivals, comparisons=len(ranked)).surely_above()
    return [change for change, is_behind in zip(ranked, ahead, strict=True) if gains and not is_behind]


def worths(advice: pd.DataFrame) -> list[Worth]:
    """Of each row."""
    return [_worth(Estimate.of(row, "gain")) for row in advice.to_dict("records")]


def _worth(gain: Estimate) -> Worth:
    if gain.surely_below():
        return Worth.HURTS
    if gain.surely_above():
        return Worth.LITTLE if gain.surely_below(TRIFLE) else Worth.HELPS
    return Worth.NOTHING if gain.surely_below(TRIFLE) else Worth.UNSURE
