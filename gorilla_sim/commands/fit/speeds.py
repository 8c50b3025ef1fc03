"""Speeds from final scores, by synthetic likelihood (Wood, 2010), with the likelihood fitted by regression.

Games are simulated at many speeds that the players might have. Regression then gives each player's mean lead as a
straight line in ln(speed), and the scatter about it. With a normal prior that makes a normal posterior. A line fits
only nearby, so each pass simulates where the last one's posterior lies. docs/fit.md has the whole method.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.linalg import helmert
from scipy.optimize import nnls

from gorilla_sim.analysis.doubt import at_speeds, log_factors
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep, Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch, Job
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import Floats
from gorilla_sim.stats.seeds import fresh_seed

PRIOR_DOUBT = 0.4  # of someone unknown: two in three are then within half again, or a third less, of the usual speed
PASSES = 4
DRAWS = 64  # sets of speeds in a pass
FEWEST_SIMULATED = 20  # at each, for every real game: the simulation's own luck then widens an interval by 2.5% at most

Seats = tuple[int, ...]  # who played a game, by their places in the line-up
ScoresBySeats = Mapping[Seats, Floats]  # for each group that played together: [game, player]


@dataclass(frozen=True)
class Belief:
    """A normal distribution of each player's ln(speed / stated speed), as `mean + root @ standard normals`."""

    mean: Floats
    root: Floats

    @property
    def covariance(self) -> Floats:
        return self.root @ self.root.T

    def at(self, normals: Floats) -> Floats:
        return self.mean + normals @ self.root.T

    def centred(self) -> "Belief":
        """The same ratios of speeds, scaled to a geometric mean of 1."""
        return Belief(self.mean - self.mean.mean(), self.root - self.root.mean(axis=0))


@dataclass(frozen=True)
class SumScores:
    """Tallies `products[lineup]`: the sums of x * y over the games, for x and y among 1 and each player's score."""

    lineups: Sequence[Lineup]
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = False
    max_batch: ClassVar[int] = 2**16

    def __call__(self, games: range) -> Batch:
        products = []
        for lineup in self.lineups:
            # As floats, which are exact at this size and much quicker to multiply.
            terms = np.column_stack([np.ones(len(games)), play(lineup, games, Keep.GAMES).players["score"]])
            products.append(terms.T @ terms)
        return Batch({"products": np.array(products, np.int64)})


def infer_speeds(
    runner: Runner, lineup: Lineup, doubts: Floats, scores: ScoresBySeats, games: int, *, timed: bool
) -> Belief:
    """The posterior, from a prior with those `doubts`. Each pass simulates `games` games or more.

    Unless someone was `timed`, the table keeps the overall pace that is stated for it.
    """
    size = len(doubts)
    to_speeds = Belief(np.zeros(size), np.diag(doubts))
    to_speeds = to_speeds if timed else to_speeds.centred()
    # Counted in each player's doubts, the prior is the standard normal. That also serves for a doubt of 0.
    belief = Belief(np.zeros(size), np.eye(size))
    real_games = sum(map(len, scores.values()))
    for number in range(1, PASSES + 1 if scores else 0):
        draws = belief.at(log_factors([1] * size, DRAWS))
        each = max(FEWEST_SIMULATED, games / DRAWS / real_games)
        jobs = [
            Job(
                f"fit/pass {number}/{seats}",
                SumScores(lineups_at(lineup, to_speeds.at(draws), seats, f"pass {number}")),
                round(each * len(real)),
            )
            for seats, real in scores.items()
        ]
        tallies = runner.play(jobs, f"Fitting, pass {number} of {PASSES}")
        evidence = [_evidence(draws, tally, real) for tally, real in zip(tallies, scores.values(), strict=True)]
        precisions, pulls = zip(*evidence, strict=True)
        covariance = np.linalg.inv(np.eye(size) + sum(precisions))
        belief = Belief(covariance @ sum(pulls), np.linalg.cholesky(covariance).astype(float))
    return Belief(to_speeds.at(belief.mean), to_speeds.root @ belief.root)


def lineups_at(lineup: Lineup, draws: Floats, seats: Seats, purpose: str) -> list[Lineup]:
    """Those players alone, at each draw's speeds and with luck of its own."""
    return [
        replace(
            lineup,
            players=tuple(everyone.players[seat] for seat in seats),
            seed=fresh_seed(lineup.seed, f"fit {purpose} {seats} {number}"),
        )
        for number, everyone in enumerate(at_speeds(lineup, draw) for draw in draws)
    ]


def _evidence(draws: Floats, tally: Tally, real: Floats) -> tuple[Floats, Floats]:
    """The likelihood of one group's real scores, as a normal distribution's precision and precision times mean."""
    # Only leads over each other count. A game's total says little of speeds, and much of how a family counts.
    leads = helmert(real.shape[1])
    moments = tally["products"] / tally["products"][0, 0, 0]
    means = moments[:, 0, 1:]
    luck = leads @ (moments[:, 1:, 1:].mean(axis=0) - means.T @ means / len(means)) @ leads.T

    terms = np.column_stack([np.ones(len(draws)), draws])
    line = np.linalg.lstsq(terms, means @ leads.T)[0]
    misses = means @ leads.T - terms @ line
    scatter = luck / len(real) + misses.T @ misses / (len(draws) - len(line))
    weights = line[1:] @ np.linalg.pinv(scatter, hermitian=True)
    return weights @ line[1:].T, weights @ (leads @ real.mean(axis=0) - line[0])


def independent_doubts(belief: Belief) -> Floats:
    """A doubt for each player, such that independent doubts give the ratios of speeds the spread that they have."""
    unit, covariance = np.eye(len(belief.mean)), belief.covariance
    first, second = np.triu_indices(len(unit), 1)
    ratios = unit[first] - unit[second]
    spreads = np.einsum("pi,ij,pj->p", ratios, covariance, ratios)
    # Two players have one ratio, which leaves a choice. A slight pull to each one's own variance makes it.
    slight = 1e-4
    variances, _ = nnls(np.vstack([abs(ratios), slight * unit]), np.append(spreads, slight * covariance.diagonal()))
    return np.sqrt(variances)
