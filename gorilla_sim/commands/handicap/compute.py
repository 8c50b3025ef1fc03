"""What makes a table fair: head starts or start delays, each searched for and then measured on fresh games."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.special import ndtri

from gorilla_sim.analysis.doubt import DRAWS, PlayInDoubt, at_speeds, games_each, log_factors, win_rates_in_doubt
from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import rate_of, stalled_fact, win_rates
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.fit.family import FamilyRequest
from gorilla_sim.commands.handicap import HandicapOptions
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.experiment.player import MAX_HEAD_START, MAX_START_DELAY, Lineup
from gorilla_sim.runner import Batch, Job, Runner, Task
from gorilla_sim.stats import MISS, Estimate, Floats, fresh_seed

Ticks = NDArray[np.int64]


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

    def in_units(self, ticks: Ticks) -> list[Any]:
        """Points are whole numbers."""
        return list((ticks if self.ticks == 1 else ticks / self.ticks).tolist())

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
NO_RANGES = {"head_start_low": 0, "head_start_high": 0, "start_delay_low": 0.0, "start_delay_high": 0.0}


class HandicapRequest(FamilyRequest):
    kind = "handicap"

    def as_options(self) -> HandicapOptions:
        return HandicapOptions(self.setting())

    def play(self, session: Session) -> Measured:
        """`handicap` has the two answers, `comparison` no handicap and whole counts, and `fairness` all four."""
        runner, table, games = session.runner, self.playable.lineup(), self.experiment.games
        plain = replace(table, players=tuple(replace(each, head_start=0, start_delay=0.0) for each in table.players))
        searched = replace(plain, seed=fresh_seed(plain.seed, "handicap search"))
        trial = min(SEARCH_GAMES, SEARCH_FACTOR * games)
        of_points, of_delays = (Search(runner, searched, kind, trial) for kind in (HEAD_START, START_DELAY))
        with runner.part(0.25, stages=40):
            points, delays = of_points.best(), of_delays.best()
            lineups = {
                NONE: plain,
                HEAD_START.name: handicapped(plain, HEAD_START, points),
                START_DELAY.name: handicapped(plain, START_DELAY, delays),
                COUNTED: handicapped(plain, START_DELAY, of_delays.in_whole_counts(delays)),
            }
        with runner.part(0.35):
            rates = dict(zip(lineups, _measured(runner, list(lineups.values()), games), strict=True))
        with runner.part(0.4, stages=2 * STEPS + 1):
            other_points, other_delays = map(_fair_at_other_speeds, (of_points, of_delays), (points, delays))
            adjusting = _adjusting(of_points, points, other_points, other_delays / START_DELAY.ticks)

        rows = {kind: _rows(kind, self.experiment.names, lineups[kind], rates[kind]) for kind in lineups}
        answers = [
            rows[search.kind.name].assign(**NO_RANGES | _central_range(search, draws, ticks))
            for search, draws, ticks in ((of_points, other_points, points), (of_delays, other_delays, delays))
        ]
        tables = {
            "handicap": pd.concat(answers, ignore_index=True),
            "fairness": pd.DataFrame(map(_fairness, rates, rates.values())),
            "comparison": pd.concat([rows[NONE], rows[COUNTED]], ignore_index=True),
            "adjusting": pd.DataFrame([adjusting], columns=["games", "points_per_second"]),
        }
        in_doubt = any(player.doubt for player in plain.players)
        return tables | self.fit_tables(), {"in_doubt": in_doubt} | stalled_fact(plain)


def _measured(runner: Runner, lineups: Sequence[Lineup], games: int) -> list[Estimate]:
    """The win rates that `run` would give, with the doubt if there is any. Few games get few draws, to be quick."""
    jobs = [wins_job(lineup, games) for lineup in lineups]
    if not any(player.doubt for player in lineups[0].players):
        return list(map(win_rates, runner.play(jobs, "Measuring")))
    each = games_each(games)
    draws = int(np.clip(games // each, FEWEST_DRAWS, DRAWS))
    jobs = [
        Job(f"{job.key} in doubt, {draws} of {each}", PlayInDoubt(lineup, each, draws), draws * each)
        for job, lineup in zip(jobs, lineups, strict=True)
    ]
    return list(map(win_rates_in_doubt, runner.play(jobs, "Measuring")))


def _rows(kind: str, names: Sequence[str], lineup: Lineup, rates: Estimate) -> pd.DataFrame:
    handicaps = {name: [getattr(each, name) for each in lineup.players] for name in (HEAD_START.name, START_DELAY.name)}
    return pd.DataFrame({"kind": kind, "player": names} | handicaps | rates.columns("win_rate"))


def _fairness(kind: str, rates: Estimate) -> dict[str, object]:
    """The gap is the farthest that anyone is from an even share. Its interval allows for not knowing who that is."""
    size, tolerance = len(rates.value), TOLERANCES[kind]
    value, low, high = (part.clip(0, 1) - 1 / size for part in rates.bonferroni(size))
    least, most = max(np.maximum(low, -high).max(), 0.0), np.maximum(high, -low).max()
    fair = "yes" if most <= tolerance else "no" if least > tolerance else "unsure"
    gap = {"gap": np.abs(value).max(), "gap_low": least, "gap_high": most}
    return {"kind": kind, **gap, "tolerance": tolerance, "fair": fair}


# The search for the handicaps of one kind that bring everyone closest to an even share.
#
# A rough search follows only who wins too much and who too little, so it also finds its way where someone never wins.
# From there, win rates are close to linear in the handicaps, and an integer program picks the best round numbers.

SEARCH_GAMES = 100_000  # for each close trial: enough to know a win rate to a third of a percentage point
SEARCH_FACTOR = 10  # but no more than this many times the games that were asked for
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


def handicapped(lineup: Lineup, kind: Kind, ticks: Ticks) -> Lineup:
    """The line-up with these handicaps of one kind."""
    amounts = zip(lineup.players, kind.in_units(ticks), strict=True)
    return replace(lineup, players=tuple(replace(each, **{kind.name: amount}) for each, amount in amounts))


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

    @cached_property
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
        amounts, before = ticks.astype(float), np.zeros(len(ticks))
        steps, growth = np.full(len(ticks), 2.0 * self.probe(ticks)), np.full(len(ticks), 1.5)
        best, least = ticks, np.inf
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


# How far the fair handicaps move as the speeds vary within their doubt, and how real games can narrow that down.

USUAL_DOUBT = 0.15  # for a player who has none stated
MOST_DRAWS, FEWEST_DRAWS = 200, 40  # sets of speeds
DRAW_SHARE, FEWEST_GAMES = 100, 200  # each plays one in so many of the search's games, but at least so many
GAMES_A_DRAW = 500  # of the search's, so that a small search has a quick rough range
STEPS = 8
FIRST_STEP = 10  # the probes that a handicap moves for a win rate that is off by one standard normal deviate
LUCK_GAMES = 2000


@dataclass(frozen=True)
class PlayDraws(Task):
    """Its "game" number n is `each` games of line-up n. It tallies `wins` by line-up, player and how many shared."""

    lineups: Sequence[Lineup]
    each: int
    max_batch = 20

    def __call__(self, games: range) -> Batch:
        played = [play(self.lineups[draw], range(self.each), Keep.TOTALS).totals["wins"].sum(axis=1) for draw in games]
        wins = np.zeros((len(self.lineups), *played[0].shape), np.int64)
        wins[games] = played
        return Batch({"wins": wins})


def _fair_at_other_speeds(search: Search, ticks: Ticks) -> Floats:
    """The fair handicaps by draw of the speeds and player, starting from `ticks`, which are fair at the stated speeds.

    All draws move together towards an even share. A draw's step halves when it overshoots, and grows until it does.
    """
    if not any(doubts := _doubts(search)):
        return ticks[None].astype(float)
    games = max(search.games // DRAW_SHARE, FEWEST_GAMES)
    draws = int(np.clip(search.games // GAMES_A_DRAW, FEWEST_DRAWS, MOST_DRAWS))
    lineups = [at_speeds(search.lineup, factors) for factors in log_factors(doubts, draws)]
    amounts = np.tile(ticks.astype(float), (draws, 1))
    steps, before = np.full((draws, 1), float(FIRST_STEP * search.probe(ticks))), np.zeros_like(amounts)
    for _ in range(STEPS):
        # On this scale a win rate is close to linear in the handicaps, even where it is near 0 or 1.
        errors = ndtri(_win_rates(search, lineups, amounts.round().astype(np.int64), games).clip(0.005, 0.995))
        errors -= errors.mean(axis=1, keepdims=True)
        agreement = np.sign((errors * before).sum(axis=1, keepdims=True))
        steps *= np.select([agreement < 0, agreement > 0], [0.5, 1.5], 1)
        amounts, before = search.kind.allowed(amounts - search.kind.helps * steps * errors), errors
    return amounts


def _doubts(search: Search) -> list[float]:
    return [USUAL_DOUBT if each.doubt is None else each.doubt for each in search.lineup.players]


def _win_rates(search: Search, lineups: Sequence[Lineup], ticks: Ticks, games: int) -> Floats:
    trials = [handicapped(lineup, search.kind, each) for lineup, each in zip(lineups, ticks, strict=True)]
    played = [(each.speed, each.head_start, each.start_delay) for trial in trials for each in trial.players]
    key = f"seed {search.lineup.seed} {games} each at other speeds {sha256(repr(played).encode()).hexdigest()[:12]}"
    (tally,) = search.runner.play([Job(key, PlayDraws(trials, games), len(trials))], "Trying other speeds")
    return rate_of(tally["wins"]).value


def _central_range(search: Search, draws: Floats, ticks: Ticks) -> dict[str, Any]:
    """Each player's central 95%, to a point or a tenth of a second. It holds the handicap at the stated speeds."""
    kind, unit = search.kind, max(search.kind.ticks // 10, 1)
    players = list(zip(search.groups, _doubts(search), strict=True))  # those who are alike pool their draws
    ends = [np.quantile(draws[:, [other == own for other in players]], [MISS / 2, 1 - MISS / 2]) for own in players]
    low, high = (np.transpose(ends) / unit).round().astype(np.int64) * unit
    low, high = np.minimum(low, ticks), np.maximum(high, ticks)
    return {f"{kind.name}_low": kind.in_units(low), f"{kind.name}_high": kind.in_units(high)}


def _adjusting(search: Search, ticks: Ticks, points: Floats, seconds: Floats) -> tuple[float, float]:
    """The real games after which half of a gap in mean scores is luck, and the points that a second of delay is worth.

    `points` and `seconds` are the two kinds' draws. Both figures are missing where nothing is in doubt.
    """
    lineup = handicapped(search.lineup, search.kind, ticks)
    job = Job(f"seed {lineup.seed} score gaps with {ticks.tolist()}", PlayGaps(lineup, ()), LUCK_GAMES)
    (tally,) = search.runner.play([job], "Measuring luck")
    luck = np.mean(tally["squares"] / job.games - (tally["gaps"] / job.games) ** 2)
    in_points, in_seconds = (_gaps(draws).var(axis=0).mean() for draws in (points, seconds))
    if not (in_points and in_seconds):
        return np.nan, np.nan
    return max(np.round(luck / in_points), 1), np.sqrt(in_points / in_seconds)


class PlayGaps(PlayGames):
    """Tallies the gap between each pair's scores, and its square."""

    def __call__(self, games: range) -> Batch:
        gaps = _gaps(play(self.lineup, games, Keep.GAMES).players["score"].astype(np.int64))
        return Batch({"gaps": gaps.sum(axis=0), "squares": (gaps**2).sum(axis=0)})


def _gaps(figures: NDArray[Any]) -> NDArray[Any]:
    """From a column for each player, one for each pair."""
    first, second = np.triu_indices(figures.shape[1], 1)
    return np.asarray(figures[:, first] - figures[:, second])
