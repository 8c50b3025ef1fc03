"""Speeds from final scores, as they drift from game to game.

Simulated games give a table's leads as a straight line in ln(speed), with normal scatter about it. Each player's
ln(speed) has a normal prior over time, so the posterior is normal too. A line fits only nearby, so each pass simulates
where the last one's posterior lies. docs/fit.md has the whole method.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag, hadamard, helmert
from scipy.optimize import nnls
from scipy.special import ndtri, softmax

from gorilla_sim.analysis.doubt import at_speeds
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep, Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.runner import Batch, Job, Runner, Task
from gorilla_sim.stats import MISS, Estimate, Floats, fresh_seed

# What a player may be like, and how common that is. The sheet tells which it is, for each player.
DOUBTS = {0.3: 0.5, 0.7: 0.3, 1.5: 0.2}  # in ln(speed), where none is stated: a name may be a three-year-old's
DRIFTS = {0.001: 0.55, 0.005: 0.15, 0.012: 0.12, 0.03: 0.18}  # the usual trend of ln(speed), in a game
TREND_LASTS = 60  # games
JITTER = 2  # times the trend: the step of a random walk on top of it
AWAY = 0.2  # of a game's drift, for someone who did not play in it: they grow, but get no practice
LEAST = 1e-4  # stands for a doubt of 0, since the prior must have an inverse

PASSES = (0.1, 0.1, 0.3, 1)  # the share of the games that each simulates: only the last needs to be precise
FEWEST, FEWEST_EACH = 2000, 400  # simulated games for a stretch, and for each real game of it
REACH = 0.12, 0.5  # the least and the most that a line's speeds lie from its centre


class Stretch(NamedTuple):
    """A few games of the same players with the same handicaps. One straight line serves them all."""

    games: list[int]  # their places in the book
    people: list[int]  # likewise
    lineup: Lineup  # at the stated speeds
    scores: Floats  # [game, player]

    @property
    def head_starts(self) -> list[int]:
        return [player.head_start for player in self.lineup.players]


class Belief(NamedTuple):
    """A normal distribution of everyone's ln(speed / stated speed)."""

    mean: Floats
    covariance: Floats

    @property
    def deviation(self) -> Floats:
        return np.asarray(np.sqrt(self.covariance.diagonal().clip(0)))

    def centred(self) -> "Belief":
        """The same ratios of speeds, scaled to a geometric mean of 1."""
        centre = np.eye(len(self.mean)) - 1 / len(self.mean)
        return Belief(centre @ self.mean, centre @ self.covariance @ centre)

    def scaled(self, stated: Floats) -> Estimate:
        """The `stated` figures times the speeds, scaled to a geometric mean of 1.

        Far from the others, a further step changes the scores less. So an interval reaches farther outwards.
        """
        logs = Belief(np.log(stated) + self.mean, self.covariance).centred()
        reach = ndtri(1 - MISS / 2) * logs.deviation
        below, above = (reach * (1 + reach * (side * logs.mean).clip(0)) for side in (-1, 1))
        return Estimate(*np.exp([logs.mean, logs.mean - below, logs.mean + above]))

    def of(self, people: Sequence[int]) -> "Belief":
        return Belief(self.mean[people], self.covariance[np.ix_(people, people)])


class History(NamedTuple):
    """The belief at every game. It is kept at a few moments, and runs straight between them."""

    weights: Floats  # [game, moment]; moment 0 is now
    mean: Floats  # [person, moment]
    covariance: Floats  # [person, moment, person, moment]

    def at(self, game: int) -> Belief:
        near = self.weights[game].nonzero()[0]
        weights, covariance = self.weights[game, near], self.covariance[:, near][..., near]
        return Belief(self.mean[:, near] @ weights, np.einsum("a,paqb,b->pq", weights, covariance, weights))

    def during(self, stretch: Stretch) -> Floats:
        """The mean by game and player."""
        return np.asarray(self.weights[stretch.games] @ self.mean[stretch.people].T)

    @property
    def now(self) -> Belief:
        return Belief(self.mean[:, 0], self.covariance[:, 0, :, 0])


@dataclass(frozen=True)
class SumScores(Task):
    """Tallies `games`, `sums[lineup, player]` of the scores, and `products[player, player]` over all line-ups."""

    lineups: Sequence[Lineup]
    max_batch: ClassVar[int] = 2**14

    def __call__(self, games: range) -> Batch:
        scores = np.array([_merits(play(each, games, Keep.GAMES).players["score"], each) for each in self.lineups])
        products = np.einsum("lgp,lgq->pq", scores, scores)
        return Batch({"games": np.array(len(games), np.int64), "sums": scores.sum(axis=1), "products": products})


def _merits(scores: NDArray[Any], lineup: Lineup) -> NDArray[np.int64]:
    """The points that were won, on a scale that is close to their logarithm: from 2 to 4 tells more than 22 to 24."""
    won = scores.astype(float) - [player.head_start for player in lineup.players]
    return np.asarray((100 * np.arcsinh(won / 4)).round(), np.int64)


def infer_speeds(
    runner: Runner, stretches: Sequence[Stretch], doubts: Sequence[float | None], games: int, *, keeps_pace: bool
) -> History:
    """The posterior, from a prior with those `doubts`. The last pass simulates `games` games or more.

    If the book `keeps_pace`, its speeds keep the geometric mean that is stated for them.
    """
    length = sum(len(stretch.games) for stretch in stretches)
    ages = _moments(length)
    weights = np.transpose([np.interp(np.arange(length)[::-1], ages, unit) for unit in np.eye(len(ages))])
    ticks = np.full((len(doubts), length), AWAY)
    for stretch in stretches:
        ticks[np.ix_(stretch.people, stretch.games)] = 1
    clocks = np.pad(ticks[:, ::-1].cumsum(axis=1), [(0, 0), (1, 0)])[:, ages]
    priors = [_priors(doubt, clock) for doubt, clock in zip(doubts, clocks, strict=True)]
    shape = len(doubts), len(ages)
    precision, pull = np.zeros(shape * 2), np.zeros(shape)
    history = History(weights, *_posterior(priors, precision, pull))
    for number, share in enumerate(PASSES if stretches else (), 1):
        designs = [_design(history, stretch) for stretch in stretches]
        jobs = []
        for stretch, design in zip(stretches, designs, strict=True):
            key = f"fit/pass {number}/game {stretch.games[0]}"
            simulated = max(FEWEST, len(stretch.games) * max(FEWEST_EACH, games / length) * share)
            jobs.append(Job(key, SumScores(_lineups(stretch, design, key)), int(simulated / len(design))))
        tallies = runner.play(jobs, "Fitting the speeds")
        precision, pull = np.zeros(shape * 2), np.zeros(shape)
        for stretch, design, tally in zip(stretches, designs, tallies, strict=True):
            each, pulls = _evidence(stretch, design, tally)
            when, moments = weights[stretch.games], range(len(ages))
            precision[np.ix_(*(stretch.people, moments) * 2)] += np.einsum("pq,ab->paqb", each, when.T @ when)
            pull[stretch.people] += pulls.T @ when
        mean, covariance = _posterior(priors, precision, pull)
        history = History(weights, mean - mean[:, 0].mean() if keeps_pace else mean, covariance)
    return history


def _moments(length: int) -> list[int]:
    """How many games ago each moment was. They thin out into the past, so that a long book stays a small problem."""
    ages = [0]
    while ages[-1] < length - 1:
        ages.append(min(ages[-1] + max(ages[-1] // 4, 2), length - 1))
    return ages


def _priors(doubt: float | None, ago: Floats) -> tuple[Floats, Floats]:
    """The covariances that one player's moments, so many games `ago`, may have, and the chance of each."""

    def alike(games: Floats) -> Floats:  # Matérn's 3/2, scaled to a slope of 1
        return np.asarray(TREND_LASTS * (TREND_LASTS + games) * np.exp(-games / TREND_LASTS))

    first, second = np.meshgrid(ago, ago)
    trend = alike(abs(first - second)) - alike(first) - alike(second) + TREND_LASTS**2
    drift = trend + JITTER**2 * np.minimum(first, second)
    doubts = DOUBTS if doubt is None else {max(doubt, LEAST): 1.0}
    drifts = {LEAST: 1.0} if doubt == 0 else DRIFTS
    kinds = list(product(doubts, drifts))
    return (
        np.array([size**2 + rate**2 * drift for size, rate in kinds]),
        np.array([doubts[size] * drifts[rate] for size, rate in kinds]),
    )


def _posterior(priors: Sequence[tuple[Floats, Floats]], precision: Floats, pull: Floats) -> tuple[Floats, Floats]:
    """Each player's prior is the mean of their possible ones, weighted by how well each explains the scores."""
    chances = [chance for _, chance in priors]
    for _ in range(4):
        inverses = [np.linalg.inv(np.tensordot(w, kinds, 1)) for w, (kinds, _) in zip(chances, priors, strict=True)]
        flat = np.linalg.inv(precision.reshape(pull.size, -1) + block_diag(*inverses))
        mean, covariance = (flat @ pull.ravel()).reshape(pull.shape), flat.reshape(precision.shape)
        for person, (kinds, chance) in enumerate(priors):
            # What the scores say of this player, once the others' priors are allowed for and their own is taken out.
            own = np.linalg.inv(covariance[person, :, person])
            told, posteriors = own @ mean[person], own - inverses[person] + np.linalg.inv(kinds)
            fits = np.linalg.solve(posteriors, told) @ told - np.linalg.slogdet(posteriors @ kinds)[1]
            chances[person] = softmax(np.log(chance) + fits / 2)
    return np.asarray(mean), np.asarray(covariance, float)


def _design(history: History, stretch: Stretch) -> Floats:
    """Sets of ln(speed) about the stretch's own, in which each player is up and down independently of the others."""
    size, middle = len(stretch.people), stretch.games[len(stretch.games) // 2]
    means = history.during(stretch)
    reach = np.hypot(history.at(middle).of(stretch.people).centred().deviation, means.std(axis=0)).clip(*REACH)
    signs = hadamard(2 ** (size - 1).bit_length())[:, :size]
    return np.asarray(means.mean(axis=0) + reach * np.vstack([signs, -signs])).round(3)


def _lineups(stretch: Stretch, design: Floats, key: str) -> list[Lineup]:
    """Each with luck of its own."""
    return [
        replace(at_speeds(stretch.lineup, speeds), seed=fresh_seed(stretch.lineup.seed, f"{key}/{row}"))
        for row, speeds in enumerate(design)
    ]


def _evidence(stretch: Stretch, design: Floats, tally: Tally) -> tuple[Floats, Floats]:
    """The likelihood of each game, as a normal distribution's precision, and its precision times mean by game."""
    means, centre = tally["sums"] / tally["games"], design.mean(axis=0)
    slopes = np.linalg.lstsq(design - centre, means)[0]
    line = means.mean(axis=0) + (design - centre) @ slopes
    scatter = (tally["products"] / tally["games"] - line.T @ line) / len(design)
    if not any(player.start_delay for player in stretch.lineup.players):
        slopes -= slopes.mean(axis=0)  # only ratios matter, and the rest of a slope is the simulation's luck

    # Only leads over each other count. A game's total says little of speeds, and much of how a family counts.
    leads = helmert(len(centre))
    weights = slopes @ leads.T @ np.linalg.pinv(leads @ scatter @ leads.T, hermitian=True) @ leads
    return weights @ slopes.T, (
        _merits(stretch.scores, stretch.lineup) - means.mean(axis=0) + centre @ slopes
    ) @ weights.T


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
