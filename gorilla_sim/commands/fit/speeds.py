"""Speeds from final scores and tempos from timings, and whether the model fits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.optimize import nnls

from gorilla_sim.analysis.games import at_speeds, log_factors
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep, Tally
from gorilla_sim.experiment.experiment import LONGEST_ACTION, SHORTEST_ACTION
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.tempo import Tempo
from gorilla_sim.runner.runner import Batch, Job, Runner
from gorilla_sim.sheets.timings import ACTIONS
from gorilla_sim.stats import MISS, Floats, fresh_seed, share
from gorilla_sim.strategy.contract import Strategy

# Speeds from final scores, by synthetic likelihood (Wood, 2010), with the likelihood fitted by regression.
#
# Games are simulated at many speeds that the players might have. Regression then gives each player's mean lead as a
# straight line in ln(speed), and the scatter about it. With a normal prior that makes a normal posterior. A line fits
# only nearby, so each pass simulates where the last one's posterior lies. docs/fit.md has the whole method.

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


# Holds the model against the sheet: would it, at the fitted speeds, write a sheet like this one?

CHECK_DRAWS, SHEETS_EACH = 50, 20  # a thousand sheets in all
SELDOM = 0.01  # of them are as far out, on either side; at 5%, two checks would alarm one family in ten


@dataclass(frozen=True)
class WriteSheets:
    """Cuts each line-up's games into sheets of `length` games.

    The tally's `sums[lineup, sheet, player]` has the sums of 1, a score and its square. `counts[player]` has the
    games by their score, for each of `possible`.
    """

    lineups: Sequence[Lineup]
    length: int
    possible: range
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = False
    max_batch: ClassVar[int] = 2**16

    def __call__(self, games: range) -> Batch:
        size = len(self.lineups[0].players)
        sums = np.zeros((len(self.lineups), SHEETS_EACH, size, 3), np.int64)
        counts = np.zeros((size, len(self.possible)), np.int64)
        for sheets, lineup in zip(sums, self.lineups, strict=True):
            scores = play(lineup, games, Keep.GAMES).players["score"].astype(np.int64)
            np.add.at(sheets, np.array(games) // self.length, _powers(scores))
            np.add.at(counts, (np.arange(size), scores - self.possible.start), 1)
        return Batch({"sums": sums, "counts": counts})


def check_tables(
    runner: Runner, lineup: Lineup, names: Sequence[str], belief: Belief, scores: ScoresBySeats, possible: range
) -> dict[str, pd.DataFrame]:
    """`check` has the real figures beside those of simulated sheets, and `simulated_scores` single games."""
    draws = belief.at(log_factors([1] * len(names), CHECK_DRAWS))
    jobs = [
        Job(
            f"fit/check/{seats}",
            WriteSheets(lineups_at(lineup, draws, seats, "check"), len(real), possible),
            SHEETS_EACH * len(real),
        )
        for seats, real in scores.items()
    ]
    real_sums, sums = np.zeros((len(names), 3)), np.zeros((CHECK_DRAWS * SHEETS_EACH, len(names), 3))
    counts = np.zeros((len(names), len(possible)), np.int64)
    for (seats, real), tally in zip(scores.items(), runner.play(jobs, "Checking the model"), strict=True):
        real_sums[[*seats]] += _powers(real).sum(axis=0)
        sums[:, [*seats]] += tally["sums"].reshape(len(sums), len(seats), 3)
        counts[[*seats]] += tally["counts"]
    games = sum(map(len, scores.values()))
    check = [_checked("total", _total(real_sums, games), _total(sums, games))]
    if real_sums[:, 0].max() > 1:
        check.append(_checked("spread", _spread(real_sums), _spread(sums)))
    players, places = counts.nonzero()
    simulated = {"player": np.array(names, object)[players], "score": places + possible.start}
    shares = share(counts[players, places], counts.sum(axis=1)[players])
    return {"check": pd.DataFrame(check), "simulated_scores": pd.DataFrame(simulated | shares.columns("share"))}


def _powers(scores: np.ndarray) -> np.ndarray:
    return np.asarray(scores[..., None] ** np.arange(3))


def _total(sums: Floats, games: int) -> Floats:
    """The points that all the players together score in a game."""
    return np.asarray(sums[..., 1].sum(axis=-1) / games)


def _spread(sums: Floats) -> Floats:
    """The standard deviation of a player's scores about their own mean."""
    games, points, squares = np.moveaxis(sums, -1, 0)
    centred = squares - points**2 / games.clip(1)
    return np.asarray(np.sqrt(centred.sum(axis=-1).clip(0) / (games - 1).clip(0).sum(axis=-1)))


def _checked(measure: str, real: Floats, simulated: Floats) -> dict[str, object]:
    least, low, middle, high, most = np.quantile(simulated, [SELDOM / 2, MISS / 2, 0.5, 1 - MISS / 2, 1 - SELDOM / 2])
    return {
        "measure": measure,
        "real": float(real),
        "simulated": middle,
        "simulated_low": low,
        "simulated_high": high,
        "verdict": "too low" if real < least else "too high" if real > most else "usual",
    }


# A tempo, and the doubt that is left in it, from stopwatch timings.

OWN_DOUBT = 0.3  # of ln(seconds) for one action, beyond the doubt in the player's speed as a whole
ASSUMED_CV_COUNTS = 4  # for so many timings, so that two equal ones do not make a player seem to be a machine
CALLS_A_CARD = 0.2  # a card takes a draw and a lay, and a player calls about once in five of them


class Timed(NamedTuple):
    tempo: Tempo  # in real seconds, so for a speed of 1
    errors: Floats  # the standard deviation of ln(seconds), for each of ACTIONS
    speed: float  # what this comes to as a speed at the tempo that was assumed
    doubt: float


def timed_tempo(timings: Mapping[str, Sequence[float]], assumed: Tempo, speed: float, doubt: float) -> Timed:
    """Bayes's rule for normal ln(seconds). An action that was not timed follows those that were."""
    expected = np.array([getattr(assumed, action) for action in ACTIONS]) / speed
    counts = np.array([len(timings.get(action, ())) for action in ACTIONS])
    means = np.array([np.mean(timings.get(action, mean)) for action, mean in zip(ACTIONS, expected, strict=True)])
    cv = _cv(timings, assumed.cv)

    precision = np.diag(counts / max(cv, 0.01) ** 2)
    covariance = np.linalg.inv(np.linalg.inv(doubt**2 + OWN_DOUBT**2 * np.eye(len(ACTIONS))) + precision)
    slower = covariance @ precision @ np.log(means / expected)
    seconds = expected * np.exp(slower)

    shares = seconds * [1, 1, CALLS_A_CARD] / (seconds @ [1, 1, CALLS_A_CARD])
    figures = dict(zip(ACTIONS, seconds, strict=True)) | {"wait": assumed.wait / speed}
    figures = {key: np.clip(value, SHORTEST_ACTION, LONGEST_ACTION) for key, value in figures.items()}
    figures |= {"cv": cv, "think": min(assumed.think / speed, LONGEST_ACTION)}
    return Timed(
        assumed.model_copy(update={key: float(f"{value:.3g}") for key, value in figures.items()}),
        np.sqrt(covariance.diagonal()),
        speed * float(np.exp(-shares @ slower)),
        float(np.sqrt(shares @ covariance @ shares)),
    )


def _cv(timings: Mapping[str, Sequence[float]], assumed: float) -> float:
    squares = sum(np.var(np.log(seconds)) * len(seconds) for seconds in timings.values())
    freedom = sum(len(seconds) - 1 for seconds in timings.values())
    variance = (squares + ASSUMED_CV_COUNTS * np.log1p(assumed**2)) / (freedom + ASSUMED_CV_COUNTS)
    return min(float(np.sqrt(np.expm1(variance))), 1)
