"""How far the fair handicaps move as the speeds vary within their doubt, and how real games can narrow that down."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from gorilla_sim.analysis.doubt import at_speeds, log_factors
from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import rate_of
from gorilla_sim.commands.handicap.kinds import USUAL_DOUBT
from gorilla_sim.commands.handicap.search import Search, Ticks, handicapped
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Batch, Job
from gorilla_sim.stats.intervals import MISS, Floats

DRAWS, FEWEST_DRAWS = 200, 40  # sets of speeds
DRAW_SHARE, FEWEST_GAMES = 100, 200  # each plays one in so many of the search's games, but at least so many
STEPS = 8
FIRST_STEP = 10  # the probes that a handicap moves for a win rate that is off by one standard normal deviate
LUCK_GAMES = 2000


@dataclass(frozen=True)
class PlayDraws:
    """Tallies `wins` by line-up, player and how many shared the win."""

    lineups: Sequence[Lineup]
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = False
    max_batch: ClassVar[int] = 2**12

    def __call__(self, games: range) -> Batch:
        wins = [play(lineup, games, Keep.TOTALS).totals["wins"].sum(axis=1) for lineup in self.lineups]
        return Batch({"wins": np.array(wins)})


def fair_at_other_speeds(search: Search, ticks: Ticks) -> Floats:
    """The fair handicaps by draw of the speeds and player, starting from `ticks`, which are fair at the stated speeds.

    All draws move together towards an even share. A draw's step halves when it overshoots, and grows until it does.
    """
    if not any(doubts := _doubts(search)):
        return ticks[None].astype(float)
    games = max(search.games // DRAW_SHARE, FEWEST_GAMES)
    draws = int(np.clip(2 * search.games // games, FEWEST_DRAWS, DRAWS))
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
    key = f"seed {search.lineup.seed} at other speeds {sha256(repr(played).encode()).hexdigest()[:12]}"
    (tally,) = search.runner.play([Job(key, PlayDraws(trials), games)], "Trying other speeds")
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
