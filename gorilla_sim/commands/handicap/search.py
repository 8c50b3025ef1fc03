"""The two kinds of handicap, and the search for those of one kind that bring everyone closest to an even share.

A rough search follows only who wins too much and who too little, so it also finds its way where someone never wins.
From there, win rates are close to linear in the handicaps, and an integer program picks the best round numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp

from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import win_rates
from gorilla_sim.experiment.player import MAX_HEAD_START, MAX_START_DELAY, Lineup
from gorilla_sim.runner import Batch, Job, Runner
from gorilla_sim.stats import Floats

SEARCH_GAMES = 100_000  # for each close trial: enough to know a win rate to a third of a percentage point
SEARCH_FACTOR = 10  # but no more than this many times the games that were asked for
USUAL_DOUBT = 0.15  # for a player who has none stated


class Kind(NamedTuple):
    """A kind of handicap. The search counts it in whole ticks: points, or milliseconds."""

    name: str
    unit: str
    tolerance: float  # how far from an even share is still fair
    helps: int  # 1 if more of it wins more, else -1
    ticks: int  # in one unit
    limit: int  # in units
    roundings: tuple[int, ...]  # the ticks that an answer is rounded to, the simplest first

    @property
    def noun(self) -> str:
        return self.name.replace("_", " ")

    @property
    def most(self) -> int:
        return self.limit * self.ticks

    @property
    def games_needed(self) -> int:
        """The games to ask for, so that a trial knows a win rate to half the tolerance."""
        return int(np.ceil((2 / self.tolerance) ** 2 / SEARCH_FACTOR / 100)) * 100

    def allowed(self, amounts: NDArray[Any]) -> NDArray[Any]:
        """The same handicaps within the limit, with one player at none: only the differences matter."""
        return np.asarray(np.minimum(amounts - amounts.min(axis=-1, keepdims=True), self.most))


HEAD_START = Kind("head_start", "point", 0.03, 1, 1, MAX_HEAD_START, (1,))
START_DELAY = Kind("start_delay", "second", 0.01, -1, 1000, MAX_START_DELAY, (1000, 500, 100, 50, 10, 1))

# The tables also have rows for no handicap, and for start delays in whole counts, which are as coarse as points.
NONE, COUNTED = "none", "counted"
TOLERANCES = {
    NONE: START_DELAY.tolerance,
    HEAD_START.name: HEAD_START.tolerance,
    START_DELAY.name: START_DELAY.tolerance,
    COUNTED: HEAD_START.tolerance,
}


Ticks = NDArray[np.int64]

ROUGH_STEPS, ROUGH_GAP = 40, 0.02
FINE_STEPS = 4
ROUGH_SHARE, SLOPE_SHARE = 16, 4  # these play one in so many of the search's games
SETTLED = 0.3  # of the tolerance; the rest is left for the luck of the search's games
TRIAL_LUCK = 0.9  # over the root of its games: about the gap that luck alone gives a trial
REACH = 4  # the probes that one fine step may move a handicap


class PlayWins(PlayGames):
    """Tallies nothing but the wins."""

    def __call__(self, games: range) -> Batch:
        return Batch({"wins": super().__call__(games).tally["wins"].copy()})


def handicapped(lineup: Lineup, kind: Kind, ticks: Sequence[int] | Ticks) -> Lineup:
    """The line-up with these handicaps of one kind, and none of the other."""
    players = (
        replace(each, head_start=int(amount), start_delay=0.0)
        if kind is HEAD_START
        else replace(each, head_start=0, start_delay=int(amount) / kind.ticks)
        for each, amount in zip(lineup.players, ticks, strict=True)
    )
    return replace(lineup, players=tuple(players))


def wins_job(lineup: Lineup, games: int) -> Job:
    handicaps = [(each.head_start, each.start_delay) for each in lineup.players]
    return Job(f"seed {lineup.seed} with {handicaps}", PlayWins(lineup, ()), games)


@dataclass(frozen=True)
class Search:
    """Every trial plays the same deals. Players who are alike in shuffled seats form a group, with one handicap."""

    runner: Runner
    lineup: Lineup  # without handicaps
    kind: Kind
    games: int

    def best(self) -> Ticks:
        """Each player's handicap. At least one has none, since only the differences matter."""
        ticks = np.zeros(self.groups.max() + 1, np.int64)
        if len(ticks) > 1 and _gap(self._errors([ticks])[0]) > self.kind.tolerance / 2:
            ticks = self._refine(self._rough(ticks, ROUGH_SHARE, ROUGH_GAP, ROUGH_STEPS))
            if (1 - SETTLED) / SETTLED * self.settled < _gap(self._errors([ticks])[0]) < 2 * ROUGH_GAP:
                # A near miss can lie on a plateau, where slopes say nothing. The rough search can walk off it.
                again = self._rough(ticks, 1, self.settled, ROUGH_STEPS // 4)
                ticks = min(ticks, self._refine(again), key=self._rank)
        return ticks[self.groups]

    def in_whole_counts(self, delays: Ticks) -> Ticks:
        """The whole seconds near these delays that come closest to fair. They need not be the nearest ones."""
        counting = replace(self, kind=self.kind._replace(roundings=(self.kind.ticks,)))
        ticks = np.zeros(self.groups.max() + 1, np.int64)
        ticks[self.groups] = (delays + self.kind.ticks // 2) // self.kind.ticks * self.kind.ticks
        return (counting._refine(ticks) if delays.any() else ticks)[self.groups]

    @property
    def settled(self) -> float:
        """The gap that is small enough. A short search would only chase its own luck below this."""
        return max(SETTLED * self.kind.tolerance, TRIAL_LUCK / self.games**0.5)

    @property
    def groups(self) -> Ticks:
        """The number of each player's group."""
        players = self.lineup.players
        firsts = range(len(players)) if self.lineup.seating == "fixed" else map(players.index, players)
        return np.unique(list(firsts), return_inverse=True)[1].astype(np.int64)

    def probe(self, ticks: Ticks) -> int:
        """Ticks that move a win rate by a few percentage points. Where it takes a long delay, each tick does less."""
        if self.kind is HEAD_START:
            return max(1, self.lineup.rules.gorilla_points // 5)
        actions = [(each.tempo.draw + each.tempo.lay) / each.speed for each in self.lineup.players]
        return max(2, round(100 * float(np.exp(np.log(actions).mean()))), int(ticks.max()) // 25)

    def _errors(self, trials: Sequence[Ticks], share: int = 1) -> Floats:
        """For each trial, each group's win rate less an even share."""
        groups, games = self.groups, max(1, self.games // share)
        jobs = [wins_job(handicapped(self.lineup, self.kind, ticks[groups]), games) for ticks in trials]
        tallies = self.runner.play(jobs, f"Finding {self.kind.noun}s")
        rates = [np.bincount(groups, win_rates(tally).value) / np.bincount(groups) for tally in tallies]
        return np.array(rates) - 1 / len(groups)

    def _rough(self, ticks: Ticks, share: int, near_enough: float, most_steps: int) -> Ticks:
        """Each handicap's step grows while it keeps its direction, and halves when it turns."""
        amounts, steps, before = (
            ticks.astype(float),
            np.full(len(ticks), 2.0 * self.probe(ticks)),
            np.zeros(len(ticks)),
        )
        growth, best, least = np.full(len(ticks), 1.5), ticks, np.inf
        for _ in range(most_steps):
            ticks = amounts.round().astype(np.int64)
            (errors,) = self._errors([ticks], share)
            if _gap(errors) <= least + near_enough / 4:  # on a plateau, the later step has gone further the right way
                best, least = ticks, min(least, _gap(errors))
            if least <= near_enough:
                break
            directions = -self.kind.helps * np.sign(errors)
            turned = directions * before < 0
            growth[turned] = 1.15
            steps = np.minimum(steps * np.where(turned, 0.5, growth), self.kind.most / 8)
            amounts, before = self.kind.allowed(amounts + directions * steps), directions
        return best

    def _refine(self, ticks: Ticks) -> Ticks:
        start, luck = tuple(ticks), self.settled
        tried = {start: self._rank(ticks)}
        for _ in range(FINE_STEPS):
            (errors,), slopes = self._errors([ticks]), self._slopes(ticks)
            for unit in self.kind.roundings:
                proposed = self._propose(ticks, errors, slopes, unit)
                if _gap(errors + slopes @ (proposed - ticks)) <= luck:
                    break
            ticks = self.kind.allowed(proposed)
            if tuple(ticks) in tried:
                break
            tried[tuple(ticks)] = self._rank(ticks)
            if tried[tuple(ticks)][0] <= luck:
                break
        best = min(tried, key=tried.__getitem__)
        # Where nothing helps, the slopes are luck, and would lead away from the limit that the rough search reached.
        is_adrift = max(start) == self.kind.most and tried[best][0] > max(tried[start][0] - luck, 2 * ROUGH_GAP)
        return np.array(start if is_adrift else best, np.int64)

    def _rank(self, ticks: Ticks) -> tuple[float, int]:
        """Fairer is better, until it is fair with room to spare. Then rounder is better."""
        roundness = next(place for place, unit in enumerate(self.kind.roundings) if not (ticks % unit).any())
        return max(_gap(self._errors([ticks])[0]), self.settled), roundness

    def _slopes(self, ticks: Ticks) -> Floats:
        """How each group's win rate (a row) moves with a tick of each group's handicap (a column)."""
        probe = self.probe(ticks)
        probes = np.where(ticks + probe > self.kind.most, -probe, probe)
        here, *probed = self._errors([ticks, *(ticks + np.diag(probes))], SLOPE_SHARE)
        return np.asarray((np.array(probed) - here).T / probes)

    def _propose(self, ticks: Ticks, errors: Floats, slopes: Floats, unit: int) -> Ticks:
        """The multiples of `unit` nearby with the least predicted gap, and then the least sum of errors."""
        size, reach = len(ticks), REACH * self.probe(ticks)
        low, high = (ticks - reach) // unit, np.minimum(-(-(ticks + reach) // unit), self.kind.most // unit)
        low[ticks.argmin()] = high[ticks.argmin()] = 0
        # The unknowns are the handicaps, a bound on each error's size, and a bound on those. All are in percent.
        effect, at_zero = 100 * unit * slopes, 100 * (errors - slopes @ ticks)
        each, none, one = np.eye(size), np.zeros((size, 1)), np.ones((size, 1))
        rows = np.block([[effect, -each, none], [-effect, -each, none], [0 * each, each, -one]])
        solution = milp(
            np.r_[np.zeros(size), np.full(size, 0.1 / size), 1],
            integrality=np.r_[np.ones(size, int), np.zeros(size + 1, int)],
            bounds=Bounds(np.r_[low, np.zeros(size + 1)], np.r_[high, np.full(size + 1, np.inf)]),
            constraints=LinearConstraint(rows, ub=np.r_[-at_zero, at_zero, np.zeros(size)]),
            options={"node_limit": 2000},
        )
        return ticks if solution.x is None else solution.x[:size].round().astype(np.int64) * unit


def _gap(errors: Floats) -> float:
    return float(np.abs(errors).max())
