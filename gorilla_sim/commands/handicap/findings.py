"""What the tables of `handicap` show: whether each way of evening out the game works, and if not, why."""

from enum import Enum, auto
from typing import NamedTuple

import pandas as pd

from gorilla_sim.commands.handicap.kinds import COUNTED, HEAD_START, NONE, START_DELAY, Kind
from gorilla_sim.commands.handicap.ranges import Adjusting
from gorilla_sim.commands.handicap.request import HandicapRequest
from gorilla_sim.stats.intervals import Estimate
from gorilla_sim.store.results import Results

HEADINGS = {
    NONE: "No handicap",
    HEAD_START.name: "Head starts",
    COUNTED: "Whole counts",
    START_DELAY.name: "Exact delays",
}


class Outcome(Enum):
    FAIR = auto()
    UNSURE = auto()  # too few games measured it
    TOO_SHORT = auto()  # too few games searched for it
    NOT_ENOUGH = auto()  # even at the limit
    NONE_FOUND = auto()  # a full search found none that is fair, as when one point is too large a step


class Way(NamedTuple):
    """Head starts, or whole counts, as people could use them."""

    kind: Kind
    amounts: dict[str, int]  # by player
    gap: Estimate
    tolerance: float
    outcome: Outcome
    is_advised: bool


class Findings:
    """`rows` has the players' rows for each of `HEADINGS`. `gap` and `is_fair` are those with no handicap."""

    def __init__(self, results: Results) -> None:
        self.request, tables = HandicapRequest.of(results), results.tables
        every_kind = {kind: rows for name in ("handicap", "comparison") for kind, rows in tables[name].groupby("kind")}
        self.rows = {kind: every_kind[kind] for kind in HEADINGS}
        self._fairness = tables["fairness"].set_index("kind").to_dict("index")
        self.gap, self.is_fair = Estimate.of(self._fairness[NONE], "gap"), self._fairness[NONE]["fair"] == "yes"
        self.ways = [self._way(HEAD_START.name, HEAD_START), self._way(COUNTED, START_DELAY)]
        self.advised = [way for way in self.ways if way.is_advised]
        self.adjusting = Adjusting(*tables["adjusting"].iloc[0]) if "adjusting" in tables else None

    def _way(self, name: str, kind: Kind) -> Way:
        rows, measured = self.rows[name], self._fairness[name]
        gap, tolerance = Estimate.of(measured, "gap"), measured["tolerance"]
        outcome = _outcome(rows, kind, measured["fair"], self.request.experiment.games < kind.games_needed)
        amounts = dict(zip(rows["player"], map(int, rows[kind.name]), strict=True))
        if measured["fair"] == "no":  # it must then do much better than none
            helps = gap.surely_below(self.gap.low - tolerance)
        elif self.gap.high <= tolerance:  # nobody should count for the sake of luck
            helps = gap.surely_below(self.gap.low)
        else:
            helps = gap.value < self.gap.value
        return Way(kind, amounts, gap, tolerance, outcome, bool(helps and any(amounts.values())))


def _outcome(rows: pd.DataFrame, kind: Kind, fair: str, is_short: bool) -> Outcome:
    if fair == "yes":
        return Outcome.FAIR
    rates, even = Estimate.of(rows[rows[kind.name] == kind.limit], "win_rate").bonferroni(len(rows)), 1 / len(rows)
    still_off = rates.surely_below(even) if kind.helps > 0 else rates.surely_above(even)
    # With two players nothing is left to try beyond the limit, however short the search was.
    if fair == "no" and still_off.any() and (len(rows) == 2 or not is_short):
        return Outcome.NOT_ENOUGH
    return Outcome.TOO_SHORT if is_short else Outcome.NONE_FOUND if fair == "no" else Outcome.UNSURE
