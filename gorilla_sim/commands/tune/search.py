"""Searches a strategy's parameters: a wide first look, SciPy's differential evolution, and a play-off.

Rival candidates always play the same games, and one that is clearly behind stops playing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import product
from math import prod
from typing import Any

import numpy as np
from scipy.optimize import Bounds, differential_evolution
from scipy.stats import qmc

from gorilla_sim.commands.tune.space import MOST_LISTED, Dimension
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Job
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import Floats
from gorilla_sim.stats.paired import PlayPaired, paired_difference
from gorilla_sim.stats.seeds import fresh_seed

Point = tuple[int, ...]  # a place in each dimension of the search space

GROWTH, FIRST_STAGE = 4, 1000  # a race's first stage has at least this many games, and each next one four times as many
SEARCH_SHARE, SEARCH_GAMES = 16, 20_000  # a point plays one in so many of the games, but this many if there are as many
FINALISTS = 6
OVERSHOOT = 0.05  # the evolution may roam this far beyond each end, so that it often lands right on one


@dataclass(frozen=True)
class Candidates:
    """The first player of the line-up, with the parameters of any point in the search space."""

    runner: Runner
    lineup: Lineup
    space: Sequence[Dimension]

    @property
    def given(self) -> Strategy:
        return self.lineup.players[0].strategy

    def strategy(self, point: Point) -> Strategy:
        return self.given(**{each.name: each.value(place) for each, place in zip(self.space, point, strict=True)})

    def job(self, strategies: Sequence[Strategy], purpose: str, games: int) -> Job:
        """All of them on the same games, which are other games for each purpose."""
        table = replace(self.lineup, seed=fresh_seed(self.lineup.seed, f"tune {purpose}"))
        lineups = [table.playing(strategy, 0) for strategy in strategies]
        values = repr([each.stored_parameters for each in strategies])
        return Job(f"{purpose} {sha256(values.encode()).hexdigest()[:16]}", PlayPaired(lineups), games)

    def race(self, points: Iterable[Point], purpose: str, label: str, games: int) -> dict[Point, float]:
        """Each point's win rate less the leader's, in the last stage that it played. The winner comes first."""
        running, stages = list(dict.fromkeys(points)), [games]
        while stages[0] // GROWTH >= FIRST_STAGE:
            stages.insert(0, stages[0] // GROWTH)
        behind = dict.fromkeys(running, 0.0)
        for stage in stages:
            (tally,) = self.runner.play([self.job([*map(self.strategy, running)], purpose, stage)], label)
            leader, others = int(tally["wins"].argmax()), np.arange(len(running))
            trail = paired_difference(tally, others, leader, comparisons=len(running) * len(stages))
            behind |= dict(zip(running, trail.value.tolist(), strict=True))
            running = [point for point, high in zip(running, trail.high, strict=True) if high >= 0]
            if len(running) == 1:
                break
        return dict(sorted(behind.items(), key=lambda entry: (entry[0] not in running, -entry[1])))


@dataclass
class Search:
    candidates: Candidates
    games: int
    scores: dict[Point, float] = field(default_factory=dict)  # win rates, counted from the first race's winner

    def best(self) -> tuple[Point, int]:
        """The best point, and how many were tried. Of several that play exactly alike, the first tried wins."""
        space = self.candidates.space
        given = tuple(dimension.nearest(self.candidates.given.parameters[dimension.name]) for dimension in space)
        places = [range(dimension.last + 1) for dimension in space]
        if prod(map(len, places)) <= MOST_LISTED:
            finalists = [given, *product(*places)]
        else:
            spread = qmc.Halton(len(space), scramble=False).random(16 * (len(space) + 1))
            self._score([given, *product(*((0, dimension.last) for dimension in space)), *map(self._point, spread)])
            self._evolve()
            leaders = self._ranked()[:FINALISTS]
            finalists = [*leaders, *self._ends_of(leaders[0]), *self._next_to(leaders[0])]
        ranked = list(self.candidates.race(finalists, "play-off", "Playing off", self.games))
        return ranked[0], len({*ranked, *self.scores})

    def _point(self, shares: Floats) -> Point:
        """The places that lie these shares of the way along each dimension."""
        return tuple(
            min(max(int(share * (dimension.last + 1)), 0), dimension.last)
            for share, dimension in zip(shares, self.candidates.space, strict=True)
        )

    def _ranked(self) -> list[Point]:
        return sorted(self.scores, key=lambda point: -self.scores[point])

    def _score(self, points: Sequence[Point]) -> Floats:
        """The best so far runs in every race, so that a clear loser is known as one from the first stage."""
        if new := [point for point in points if point not in self.scores]:
            games = max(self.games // SEARCH_SHARE, min(self.games, SEARCH_GAMES))
            known = self._ranked()[:1]
            gaps = self.candidates.race([*known, *new], "search", "Searching", games)
            level = sum(self.scores[best] - gaps[best] for best in known)
            self.scores |= {point: level + gaps[point] for point in new}
        return np.array([self.scores[point] for point in points])

    def _evolve(self) -> None:
        sizes = np.array([dimension.last + 1 for dimension in self.candidates.space])

        def losses(shares: Floats) -> Any:
            return -self._score([self._point(column) for column in shares.T])

        differential_evolution(
            losses,
            Bounds(np.full(len(sizes), -OVERSHOOT), np.full(len(sizes), 1 + OVERSHOOT)),
            init=(np.array(self._ranked()[: 4 + 4 * len(sizes)]) + 0.5) / sizes,
            maxiter=6 * len(sizes),
            tol=0,
            polish=False,
            updating="deferred",
            vectorized=True,
            seed=self.candidates.lineup.seed % 2**32,
        )

    def _ends_of(self, point: Point) -> list[Point]:
        return [
            moved(point, at, end) for at, dimension in enumerate(self.candidates.space) for end in (0, dimension.last)
        ]

    def _next_to(self, point: Point) -> list[Point]:
        """One step either way, in each dimension whose steps are whole."""
        return [
            moved(point, at, place)
            for at, dimension in enumerate(self.candidates.space)
            for place in (point[at] - 1, point[at] + 1)
            if dimension.decimals is None and 0 <= place <= dimension.last
        ]


def moved(point: Point, dimension: int, place: int) -> Point:
    return (*point[:dimension], place, *point[dimension + 1 :])
