"""From holds that are played out with a branch that calls at each decision, to a card and to short rules.

When to call is an optimal stopping problem. The gain of holding on is regressed on the view (Longstaff and Schwartz,
2001), here with a tree. Every sum is of whole numbers, so the same games give the same card on any machine.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.engine.records import Records
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.runner import Batch, Task
from gorilla_sim.solver.card import (
    ENDS_GAME,
    FLAGS,
    FREE,
    PLAIN_TERMS,
    TERMS,
    Card,
    Condition,
    Conditions,
    Split,
    Tree,
    branch,
    tightest,
    value_of,
)
from gorilla_sim.strategy.contract import Strategy

DEPTH = 32  # decisions of a hold that are played out. A third of a duel's gain comes from past the twelfth.

# The levels that a condition may have, the same for every term: each small number, and then round ones.
_SIZES = np.array([*range(1, 13), 14, 16, 18, 20, 24, 28, 32, 40, 50, 70, 100, 150])
LEVELS = np.concatenate([1 - _SIZES[::-1], _SIZES])
BINS = len(LEVELS) + 1  # a value's bin is the number of levels that it reaches
_BIN_OF = np.searchsorted(LEVELS, np.arange(-_SIZES[-1], _SIZES[-1] + 1), "right").astype(np.uint8)

# A decision. `win` is the 840ths of a win that calling there gives, and `played` those of the game as it was played.
ROW = np.dtype([("bins", "u1", len(TERMS)), ("last", "?"), ("win", "i2"), ("played", "i2")])
Indices = NDArray[np.intp]


def bins_of(views: Records) -> NDArray[np.uint8]:
    """By view and term."""
    columns = SimpleNamespace(**{name: views[name].copy() for name in views.dtype.names or ()})
    values = (value_of(columns, term).astype(np.int16) + _SIZES[-1] for term in range(len(TERMS)))
    return np.array([_BIN_OF.take(each, mode="clip") for each in values]).T


def case_numbers(tree: Tree, bins: NDArray[np.uint8]) -> Indices:
    """For each row, its place among the card's cases."""
    numbers, pending, leaf = np.empty(len(bins), np.intp), [(tree, np.arange(len(bins)))], 0
    while pending:
        tree, rows = pending.pop()
        if isinstance(tree, Split):
            above = bins[:, tree.cut.term][rows] > LEVELS.searchsorted(tree.cut.level)
            pending += (tree.above, rows[above]), (tree.below, rows[~above])
        else:
            numbers[rows], leaf = leaf, leaf + 1
    return numbers


def gains_of_holding(win: NDArray[np.int16], calls: NDArray[np.bool_], last: NDArray[np.bool_]) -> tuple[Indices, ...]:
    """The rows at which there is a choice, with two figures for each.

    They are what holding there gains over calling, for a player who next calls where `calls` says, and how many such
    calls the hold has passed already.
    """
    stops, rows = calls | last, np.flatnonzero(~last)
    so_far = np.cumsum(stops)
    at_start = np.maximum.accumulate(so_far * last)
    return rows, win[stops][so_far[rows]] - win[rows], (so_far - stops - at_start)[rows]


@dataclass(frozen=True)
class SampleHolds(Task):
    """Follows each hold of those players until the guide has said to call so many times.

    Its rows are the decisions of those holds in which the moment of the call changes who wins.
    """

    lineup: Lineup
    players: Sequence[int]
    guide: Strategy
    calls: int
    needs_views = True

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    @property
    def stand_ins(self) -> Sequence[Strategy]:
        return (self.guide,)

    def __call__(self, games: range) -> Batch:
        found = branch_holds(self.lineup, games, self.players, self.guide, calls=self.calls, most=DEPTH, views=True)
        decisions, holds = found.decisions, found.decisions["hold"]
        played = found.played.players["win"][found.holds["game"] - games.start, found.holds["player"]][holds]
        matters = np.zeros(len(found.holds), bool)
        matters[holds[decisions["win"] != played]] = True
        kept = np.flatnonzero(matters[holds])
        rows = np.empty(len(kept), ROW)
        rows["bins"], rows["played"] = bins_of(found.views.take(kept)), played[kept]
        rows["win"], rows["last"] = decisions["win"][kept], decisions["last"][kept]
        return Batch({"games": np.array(len(games), np.int64), "decisions": np.array(len(holds), np.int64)}, rows=rows)


@dataclass(frozen=True)
class WeighCases(Task):
    """Weighs holding for one action against calling, for a player who follows the card both before and after.

    With n a case's decisions in one game, and x the 840ths of a win that holding gains at them, the tally's
    `sums[:, case]` has the sums of x, x * x, x * n, n and n * n.
    """

    lineup: Lineup  # with the player on the card
    player: int
    card: Card
    needs_views = True

    @property
    def lineups(self) -> Sequence[Lineup]:
        return (self.lineup,)

    def __call__(self, games: range) -> Batch:
        found = branch_holds(self.lineup, games, [self.player], self.card.strategy, calls=2, views=True)
        decisions, cases = found.decisions, len(self.card.cases)
        rows, gains, passed = gains_of_holding(decisions["win"], decisions["calls"], decisions["last"])
        rows, gains = rows[passed == 0], gains[passed == 0]
        case = case_numbers(self.card.tree, bins_of(found.views.take(rows)))
        places, inverse = np.unique(found.holds["game"][decisions["hold"][rows]] * cases + case, return_inverse=True)
        x, n = np.bincount(inverse, gains), np.bincount(inverse)
        sums = [np.bincount(places % cases, each, cases) for each in (x, x * x, x * n, n, n * n)]
        return Batch({"games": np.array(len(games), np.int64), "sums": np.array(sums, np.int64)})


def in_last_round(bins: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return bins[:, ENDS_GAME.term] > LEVELS.searchsorted(ENDS_GAME.level)


def openings(rows: Records) -> NDArray[np.bool_]:
    """Which rows are the first of their hold."""
    return np.append(True, rows["last"])[:-1]


def before_last_round(rows: Records) -> Records:
    """The holds that began when a call would not have ended the game."""
    first = openings(rows)
    return rows.compress(~in_last_round(rows["bins"][first])[np.cumsum(first) - 1])


# A card.

Sums = NDArray[np.float64]
Counts = tuple[bool, bool]  # whether a card may read what must be counted, before the last round and in it

WEIGHTS = np.array([4, 2, 1])  # of a decision, by the calls of the card that it lies beyond
DEEPEST, FEWEST = 12, 20  # conditions on the way to a case, and decisions in it that changed who won
TO_SPLIT = 8  # chi-squared. A split is the best of some hundreds, so the usual 4 would let noise through.
TO_KEEP = 0.6  # standard errors that a case must gain, or be joined to its neighbour again
TO_GIVE_UP = 2.5  # standard errors by which holding loses where no further games are spent on it


class Fit(NamedTuple):
    card: Tree
    promising: Tree  # holds wherever holding does not surely lose
    gain: float = 0.0


def improve(rows: Records, card: Card, counts: Counts) -> Fit:
    """A better card for a player who follows `card` from the next decision on.

    A call that ends the game is far easier to judge than any other, and would drown in their noise. So the two stages
    have a tree each.
    """
    calls = np.array([not case.holds for case in card.cases])[case_numbers(card.tree, rows["bins"])]
    at, gains, passed = gains_of_holding(rows["win"], calls, rows["last"])
    telling = (gains != 0) & (passed < len(WEIGHTS))
    bins, gains = rows["bins"][at[telling]], gains[telling] * WEIGHTS[passed[telling]]
    last = in_last_round(bins)
    early, late = (
        _grow(bins[stage, : len(TERMS) if may_count else FREE], gains[stage])
        for stage, may_count in zip((~last, last), counts, strict=True)
    )
    return Fit(branch(ENDS_GAME, late.card, early.card), branch(ENDS_GAME, late.promising, early.promising))


def _grow(bins: NDArray[np.uint8], gains: Indices) -> Fit:
    """Splits wherever holding wins a surely different share of the games that it decides, then prunes by gain."""
    if not len(gains):
        return Fit(False, True)
    weights = np.abs(gains).astype(float)
    unit = float(np.square(gains).sum() / weights.sum())  # a sum's variance is about this times its rows' weight
    columns = np.ascontiguousarray(bins.T) + np.where(gains > 0, np.uint8(BINS), np.uint8(0))

    def reached(rows: Indices) -> Sums:
        """By term, lost or won, and bin: the weight up to that bin."""
        own = weights[rows]
        in_bins = [np.bincount(each.take(rows), own, 2 * BINS) for each in columns]
        return np.reshape(in_bins, (-1, 2, BINS)).cumsum(2)

    def node(rows: Indices, sums: Sums, depth: int) -> Fit:
        gain_below, weight_below = sums[:, 1] - sums[:, 0], sums[:, 1] + sums[:, 0]
        gain, weight = gain_below[0, -1], weight_below[0, -1]
        leaf = Fit(bool(gain > 0), bool(gain > -TO_GIVE_UP * np.sqrt(unit * weight)), max(gain, 0))
        smaller = np.minimum(weight_below, weight - weight_below)
        with np.errstate(divide="ignore", invalid="ignore"):
            apart = gain_below**2 / weight_below + (gain - gain_below) ** 2 / (weight - weight_below) - gain**2 / weight
        term, edge = map(int, np.unravel_index(np.where(smaller >= FEWEST * unit, apart, 0).argmax(), apart.shape))
        if depth == DEEPEST or smaller[term, edge] < FEWEST * unit or apart[term, edge] < TO_SPLIT * unit:
            return leaf

        is_above = columns[term].take(rows) % BINS > edge
        few, many = sorted((True, False), key=lambda side: np.count_nonzero(is_above == side))
        parts = {few: reached(rows[is_above == few])}
        parts[many] = sums - parts[few]
        above, below = (node(rows[is_above == side], parts[side], depth + 1) for side in (True, False))
        cut, worth = Condition(term, True, int(LEVELS[edge])), above.gain + below.gain
        if isinstance(above.card, bool) or isinstance(below.card, bool):
            worth -= TO_KEEP * np.sqrt(unit * smaller[term, edge])
        promising = branch(cut, above.promising, below.promising)
        if worth > leaf.gain:
            return Fit(branch(cut, above.card, below.card), promising, worth)
        return leaf._replace(promising=promising)

    everything = np.arange(len(gains))
    return node(everything, reached(everything), 1)


# Short rules.

Side = tuple[int, bool]  # a condition without its level

_WIDTH = 6  # the best pairs of conditions that are tried with a third


class RuleScores:
    """Scores short rules on a sample whose holds were followed to their end, or for as long as `given` was met.

    A rule's gain is the sum of the *steps* that it takes. A step is from one decision to the next, and is worth the win
    of calling at the next less that of calling at this one. A rule takes it if its conditions were met at every
    decision so far, that is by each term's least and greatest value. So one histogram scores a condition's levels.
    """

    def __init__(self, rows: Records, given: Conditions, may_count: bool) -> None:
        first, win = openings(rows), rows["win"].astype(np.int64)
        worths = np.diff(win, append=0) * ~rows["last"]
        # To count at all is a step too: from the game as played, to a call that comes later by the time to think.
        to_count = (win - rows["played"]) * first
        steps, counted = np.flatnonzero(worths), np.flatnonzero(to_count)
        self._given, self._worths = given, np.concatenate([worths[steps], to_count[counted]]).astype(float)

        self._sides: dict[Side, NDArray[np.uint8]] = {}  # a term's least so far, or its greatest upside down
        apart = np.cumsum(first, dtype=np.int32) * BINS  # keeps the running least within each hold
        for term in (term for term in PLAIN_TERMS if may_count or term < FREE):
            bins = rows["bins"][:, term].astype(np.int32)
            for at_least, values in ((True, bins), (False, BINS - 1 - bins)):
                least = np.minimum.accumulate(values - apart) + apart
                before_counting = least[counted] if term < FREE else np.full(len(counted), BINS - 1)
                self._sides[term, at_least] = np.concatenate([least[steps], before_counting]).astype(np.uint8)

    def best(self, each: int) -> Iterator[Conditions]:
        """Up to so many of each length that gain, and that differ in more than their levels."""
        singles = [self._best_with(self._given, side) for side in self._sides]
        pairs = sorted(map(self._best_pair, combinations(self._sides, 2)), reverse=True)
        if self._given:
            by_length = [[(self._worths.sum(), self._given)], singles, pairs]
        else:
            triples = [self._best_with(rule, side) for _, rule in pairs[:_WIDTH] for side in self._sides]
            by_length = [singles, pairs, triples]
        for length, scored in enumerate(by_length, 1):
            gaining = (rule for gain, rule in sorted(scored, reverse=True) if gain > 0 and len(rule) == length)
            shapes: dict[object, Conditions] = {}
            for rule in gaining:
                shapes.setdefault(tuple(condition[:2] for condition in rule), rule)
            yield from list(shapes.values())[:each]

    def _best_with(self, rule: Conditions, side: Side) -> tuple[float, Conditions]:
        worths = self._worths
        for term, at_least, level in set(rule) - set(self._given):
            edge = LEVELS.searchsorted(level) + 1
            worths = worths * (self._sides[term, at_least] >= (edge if at_least else BINS - edge))
        return self._best_of(np.bincount(self._sides[side], worths, BINS), [side], rule)

    def _best_pair(self, sides: Sequence[Side]) -> tuple[float, Conditions]:
        cells = self._sides[sides[0]] * np.int16(BINS) + self._sides[sides[1]]
        return self._best_of(np.bincount(cells, self._worths, BINS**2).reshape(BINS, BINS), sides, self._given)

    def _best_of(self, cells: NDArray[Any], sides: Sequence[Side], rule: Conditions) -> tuple[float, Conditions]:
        """Of equal gains the loosest levels win, and a condition that rules nothing out is dropped."""
        gains = np.flip(cells)
        for axis in range(cells.ndim):
            gains = gains.cumsum(axis)
        gains, added = np.flip(gains), []
        for (term, at_least), edge in zip(sides, np.unravel_index(gains.argmax(), gains.shape), strict=True):
            if edge:
                level = 1 if TERMS[term] in FLAGS else LEVELS[edge - 1 if at_least else BINS - 1 - edge]
                added.append(Condition(term, at_least, int(level)))
        return float(gains.max()), tightest([*rule, *added])
