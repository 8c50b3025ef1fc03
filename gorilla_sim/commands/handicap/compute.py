"""What makes a table fair: head starts or start delays, each searched for and then measured on fresh games."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from gorilla_sim.analysis.doubt import DRAWS, PlayInDoubt, at_speeds, games_each, log_factors, win_rates_in_doubt
from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import rate_of, stalled_fact, win_rates
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.fit.family import FamilyRequest
from gorilla_sim.commands.handicap import HandicapOptions
from gorilla_sim.commands.handicap.search import (
    COUNTED,
    HEAD_START,
    NONE,
    SEARCH_FACTOR,
    SEARCH_GAMES,
    START_DELAY,
    TOLERANCES,
    USUAL_DOUBT,
    Search,
    Ticks,
    handicapped,
    wins_job,
)
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.runner import Batch, Job, Runner
from gorilla_sim.stats import MISS, Estimate, Floats, fresh_seed
from gorilla_sim.strategy.contract import Strategy


class HandicapRequest(FamilyRequest):
    kind = "handicap"

    def as_options(self) -> HandicapOptions:
        return HandicapOptions(self.setting())

    def play(self, session: Session) -> Measured:
        """`handicap` has the two answers, `comparison` no handicap and whole counts, and `fairness` all four."""
        runner, names, games = session.runner, self.experiment.names, self.experiment.games
        plain = handicapped(self.playable.lineup(), HEAD_START, [0] * len(names))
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
            other_points, other_delays = (
                fair_at_other_speeds(of_points, points),
                fair_at_other_speeds(of_delays, delays),
            )
            adjust = adjusting(of_points, points, other_points, other_delays / START_DELAY.ticks)

        rows = {kind: _rows(kind, names, lineups[kind], rates[kind]) for kind in lineups}
        fewest, most = central_range(of_points, other_points, points, 1)
        shortest, longest = (ticks / START_DELAY.ticks for ticks in central_range(of_delays, other_delays, delays, 100))
        answers = [
            rows[HEAD_START.name].assign(
                head_start_low=fewest, head_start_high=most, start_delay_low=0.0, start_delay_high=0.0
            ),
            rows[START_DELAY.name].assign(
                head_start_low=0, head_start_high=0, start_delay_low=shortest, start_delay_high=longest
            ),
        ]
        tables = {
            "handicap": pd.concat(answers, ignore_index=True),
            "fairness": pd.DataFrame(map(_fairness, rates, rates.values())),
            "comparison": pd.concat([rows[NONE], rows[COUNTED]], ignore_index=True),
            "adjusting": pd.DataFrame([adjust]),
        }
        in_doubt = any(player.doubt for player in plain.players)
        return tables | self.fit_tables(), {"in_doubt": in_doubt} | stalled_fact(plain)


def _measured(runner: Runner, lineups: Sequence[Lineup], games: int) -> list[Estimate]:
    """The win rates that `run` would give, with the doubt if there is any. Few games get few draws, to be quick."""
    if not any(player.doubt for player in lineups[0].players):
        return list(map(win_rates, runner.play([wins_job(lineup, games) for lineup in lineups], "Measuring")))
    each = games_each(games)
    draws = int(np.clip(games // each, FEWEST_DRAWS, DRAWS))
    jobs = [
        Job(
            f"{wins_job(lineup, games).key} in doubt, {draws} of {each}", PlayInDoubt(lineup, each, draws), draws * each
        )
        for lineup in lineups
    ]
    return list(map(win_rates_in_doubt, runner.play(jobs, "Measuring")))


def _rows(kind: str, names: Sequence[str], lineup: Lineup, rates: Estimate) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "kind": kind,
            "player": names,
            "head_start": [each.head_start for each in lineup.players],
            "start_delay": [each.start_delay for each in lineup.players],
            **rates.columns("win_rate"),
        }
    )


def _fairness(kind: str, rates: Estimate) -> dict[str, object]:
    """The gap is the farthest that anyone is from an even share. Its interval allows for not knowing who that is."""
    size, tolerance = len(rates.value), TOLERANCES[kind]
    value, low, high = (part.clip(0, 1) - 1 / size for part in rates.bonferroni(size))
    least, most = max(np.maximum(low, -high).max(), 0.0), np.maximum(high, -low).max()
    fair = "yes" if most <= tolerance else "no" if least > tolerance else "unsure"
    gap = {"gap": np.abs(value).max(), "gap_low": least, "gap_high": most}
    return {"kind": kind, **gap, "tolerance": tolerance, "fair": fair}


# How far the fair handicaps move as the speeds vary within their doubt, and how real games can narrow that down.

MOST_DRAWS, FEWEST_DRAWS = 200, 40  # sets of speeds
DRAW_SHARE, FEWEST_GAMES = 100, 200  # each plays one in so many of the search's games, but at least so many
GAMES_A_DRAW = 500  # of the search's, so that a small search has a quick rough range
STEPS = 8
FIRST_STEP = 10  # the probes that a handicap moves for a win rate that is off by one standard normal deviate
LUCK_GAMES = 2000


@dataclass(frozen=True)
class PlayDraws:
    """Its "game" number n is `each` games of line-up n. It tallies `wins` by line-up, player and how many shared."""

    lineups: Sequence[Lineup]
    each: int
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = False
    max_batch: ClassVar[int] = 20

    def __call__(self, games: range) -> Batch:
        played = [play(self.lineups[draw], range(self.each), Keep.TOTALS).totals["wins"].sum(axis=1) for draw in games]
        wins = np.zeros((len(self.lineups), *played[0].shape), np.int64)
        wins[games] = played
        return Batch({"wins": wins})


def fair_at_other_speeds(search: Search, ticks: Ticks) -> Floats:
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


def central_range(search: Search, draws: Floats, ticks: Ticks, unit: int) -> tuple[Ticks, Ticks]:
    """Each player's central 95%, to the nearest `unit`. It holds the handicap at the stated speeds."""
    kinds = list(zip(search.groups, _doubts(search), strict=True))  # players who are alike pool their draws
    ends = [np.quantile(draws[:, [other == kind for other in kinds]], [MISS / 2, 1 - MISS / 2]) for kind in kinds]
    low, high = (np.transpose(ends) / unit).round().astype(np.int64) * unit
    return np.minimum(low, ticks), np.maximum(high, ticks)


class Adjusting(NamedTuple):
    """After `games` real games, half of a gap in mean scores is the handicaps' doing, and half is luck.

    A second of delay is worth `points_per_second` of head start. Both are missing where nothing is in doubt.
    """

    games: float
    points_per_second: float


def adjusting(search: Search, ticks: Ticks, points: Floats, seconds: Floats) -> Adjusting:
    """`points` and `seconds` are the two kinds' draws."""
    lineup = handicapped(search.lineup, search.kind, ticks)
    job = Job(f"seed {lineup.seed} score gaps with {ticks.tolist()}", PlayGaps(lineup, ()), LUCK_GAMES)
    (tally,) = search.runner.play([job], "Measuring luck")
    luck = np.mean(tally["squares"] / job.games - (tally["gaps"] / job.games) ** 2)
    in_points, in_seconds = (_gaps(draws).var(axis=0).mean() for draws in (points, seconds))
    if not (in_points and in_seconds):
        return Adjusting(np.nan, np.nan)
    return Adjusting(max(np.round(luck / in_points), 1), np.sqrt(in_points / in_seconds))


class PlayGaps(PlayGames):
    """Tallies the gap between each pair's scores, and its square."""

    def __call__(self, games: range) -> Batch:
        gaps = _gaps(play(self.lineup, games, Keep.GAMES).players["score"].astype(np.int64))
        return Batch({"gaps": gaps.sum(axis=0), "squares": (gaps**2).sum(axis=0)})


def _gaps(figures: NDArray[Any]) -> NDArray[Any]:
    """From a column for each player, one for each pair."""
    first, second = np.triu_indices(figures.shape[1], 1)
    return np.asarray(figures[:, first] - figures[:, second])
