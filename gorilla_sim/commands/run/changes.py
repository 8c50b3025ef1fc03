"""Before and after: how each experiment of a batch differs from the first, game by game.

A change is the difference of the two runs' own figures. Their luck is largely the same, and how much of it cancels is
measured by playing their first games side by side.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.summary import OVERALL, ordered_pairs, score_jump
from gorilla_sim.commands.run.curves import figure_in
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import CLOSE, Keep, Tally
from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.terms import WHOLE_WIN, Fate
from gorilla_sim.runner.runner import Batch
from gorilla_sim.stats import Estimate, Floats, share, student
from gorilla_sim.store.results import Results
from gorilla_sim.strategy.contract import Strategy

MOST_SIDE_BY_SIDE = 100_000  # games; they give an interval's width to within about a hundredth
PLAYER_MEASURES = ("win_rate", "mean_score", "scooped_share")

# What is counted of each game: these, and then the rest for each player. A length is in two parts, to keep it small.
_OF_GAME = ("game", "rounds", "seconds", "milliseconds", "margin", "led", "lost", "close")
_OF_PLAYER = ("win", "score", "holds", "scoops")


@dataclass(frozen=True)
class PlaySideBySide:
    """Plays each game in both line-ups. The tally's `products` has the sum of every count times every other."""

    lineups: Sequence[Lineup]
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = False
    max_batch: ClassVar[int] = 2**13

    def __call__(self, games: range) -> Batch:
        counts = np.vstack([count for lineup in self.lineups for count in _counts(lineup, games)], dtype=float)
        # Floats multiply far faster than integers, and a batch is small enough for them to be exact.
        return Batch({"games": np.array(len(games), np.int64), "products": (counts @ counts.T).astype(np.int64)})


def _counts(lineup: Lineup, games: range) -> Iterator[NDArray[Any]]:
    played, size = play(lineup, games, Keep.GAMES | Keep.ROUNDS), len(lineup.players)
    second, best = np.sort(played.players["score"]).T[-2:].astype(np.int64)
    yield from (np.ones(len(games)), played.games["rounds"], *np.divmod(played.games["milliseconds"], 1000))
    yield from (best - second, played.games["comeback"] >= 0, played.games["comeback"] > 0)
    yield CLOSE * (best - second) <= best.clip(0)
    yield from (played.players["win"].T, played.players["score"].T)
    cells = played.holds["player"].astype(np.intp) * len(games) + played.holds["game"] - games.start
    for counted in (None, played.holds["fate"] == Fate.SCOOPED):
        yield np.bincount(cells, counted, size * len(games)).reshape(size, -1)


def side_by_side_games(runs: Mapping[str, Results]) -> dict[str, int]:
    """For each run after the first."""
    games = {name: run.info["games"] for name, run in runs.items()}
    first, *later = games
    return {name: min(games[first], games[name], MOST_SIDE_BY_SIDE) for name in later}


class _Figure(NamedTuple):
    """An estimate, with the weights that turn a game's counts into its pull on that estimate."""

    estimate: Estimate
    weights: Floats
    games: int
    jump: float  # how far a rare event would move one game


def changes_table(runs: Mapping[str, Results], side_by_side: Mapping[str, Tally]) -> pd.DataFrame:
    """`side_by_side` has the tally of each later run with the first. A player whom the first lacks has no change."""
    first, rows = next(iter(runs.values())), []
    for name, tally in side_by_side.items():
        products = tally["products"].astype(float)
        counts = np.split(np.eye(len(products)), [len(_OF_GAME) + len(_OF_PLAYER) * len(first.summary)])
        before, after = (_figures(run, own, products[0]) for run, own in zip((first, runs[name]), counts, strict=True))
        for key, figure in after.items():
            change = Estimate(*np.full(3, np.nan))
            if key[0] == "win_gap":
                change = _gap_change(_leads(before), _leads(after), products)
            elif key in before:
                change = _change(before[key], figure, products)
            rows.append((name, *key, *map(float, (*figure.estimate, *change))))
    figures = [name + end for name in ("value", "change") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["experiment", "measure", "player", *figures])


def _figures(run: Results, counts: Floats, sums: Floats) -> dict[tuple[str, str | None], _Figure]:
    """By measure and player. A row of `counts` picks one of this run's counts from the tally's `sums`."""
    experiment = StoredExperiment(**run.info["experiment"])
    game, rounds, seconds, milliseconds, margin, led, lost, close = counts[: len(_OF_GAME)]
    wins, scores, holds, scoops = counts[len(_OF_GAME) :].reshape(len(_OF_PLAYER), len(experiment.players), -1)
    whole = {name: figure_in(run.overall, measure, "value") for measure, name in OVERALL.items()}
    points = score_jump(experiment.rules)

    @np.errstate(divide="ignore", invalid="ignore")
    def ratio(estimate: Estimate, above: Floats, below: Floats = game, jump: float = 1) -> _Figure:
        weights = (above - estimate.value * below) * (sums @ game) / (sums @ below)
        return _Figure(estimate, weights, run.info["games"], jump)

    figures: dict[tuple[str, str | None], _Figure] = {}
    for at, name in enumerate(experiment.names):
        rate, score, scooped = (Estimate.of(run.summary, measure).at(at) for measure in PLAYER_MEASURES)
        figures["win_rate", name] = ratio(rate, wins[at] / WHOLE_WIN)
        figures["mean_score", name] = ratio(score, scores[at], jump=points)
        figures["scooped_share", name] = ratio(scooped, scoops[at], holds[at])
    a_round = float(whole["mean_seconds"].value / whole["mean_rounds"].value)
    figures["mean_rounds", None] = ratio(whole["mean_rounds"], rounds)
    figures["mean_seconds", None] = ratio(whole["mean_seconds"], seconds + milliseconds / 1000, jump=a_round)
    figures["mean_margin", None] = ratio(whole["mean_margin"], margin, jump=points)
    figures["comebacks", None] = ratio(whole["comebacks"], lost, led)
    gap, close_games = (Estimate(*np.array(run.info[name], float)) for name in ("win_gap", "close_games"))
    figures["win_gap", None], figures["close_games", None] = ratio(gap, game), ratio(close_games, close)
    if np.isnan(close_games.value):  # begun by version 1.0, which did not count them
        games = int(sums @ game)
        figures["close_games", None] = ratio(share(int(sums @ close), games), close)._replace(games=games)
    return figures


def _change(before: _Figure, after: _Figure, products: Floats, comparisons: int = 1) -> Estimate:
    """`after` less `before`. Stacks of figures broadcast."""
    sampled, shared = products[0, 0], min(before.games, after.games)

    def scatter(a: _Figure, b: _Figure, games: int) -> Floats:
        return np.asarray(np.vecdot(a.weights @ products, b.weights) * games / (a.games * b.games))

    # The variance of a difference, of which the games that both runs played take some away.
    apart = scatter(before, before, before.games) + scatter(after, after, after.games)
    apart = np.maximum(apart - 2 * scatter(before, after, shared), 0) * shared**2 / sampled
    value, jump = after.estimate.value - before.estimate.value, max(before.jump, after.jump) * (shared / sampled) ** 0.5
    change = student(value, apart, np.asarray(shared, float), jump=jump, swing=jump, comparisons=comparisons)
    # Where the games side by side say nothing, the two figures' own intervals still bound it.
    loose = after.estimate.low - before.estimate.high, after.estimate.high - before.estimate.low
    return Estimate(value, *(np.where(np.isfinite(a), a, b) for a, b in zip(change[1:], loose, strict=True)))


def _leads(figures: Mapping[tuple[str, str | None], _Figure]) -> _Figure:
    """Each player's win rate less each rival's, as a stack."""
    rates = [figure for (measure, _), figure in figures.items() if measure == "win_rate"]
    player, rival = ordered_pairs(len(rates))
    (value, low, high), weights = np.transpose([f.estimate for f in rates]), np.array([f.weights for f in rates])
    leads = Estimate(value[player] - value[rival], low[player] - high[rival], high[player] - low[rival])
    return _Figure(leads, weights[player] - weights[rival], rates[0].games, 1)


def _gap_change(before: _Figure, after: _Figure, products: Floats) -> Estimate:
    """A gap is the largest of the leads. Which lead that is rests on luck too, so each end allows for every choice."""
    column = after._replace(estimate=after.estimate.at(np.s_[:, None]), weights=after.weights[:, None])
    low = _change(before, column, products, len(after.weights) // 2).low.min(axis=1).max()
    high = _change(before, column, products, len(before.weights) // 2).high.max(axis=0).min()
    return Estimate(after.estimate.value.max() - before.estimate.value.max(), *np.clip([low, high], -1, 1))
