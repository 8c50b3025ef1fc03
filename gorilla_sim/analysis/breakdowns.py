"""More from a run's totals: where points come from, who sits on the right, and how close and how long games are."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gorilla_sim.analysis.bounds import best_card, bonus_jump, deck_points, most_bonus
from gorilla_sim.analysis.raw_tables import words
from gorilla_sim.analysis.summary import rate_of
from gorilla_sim.analysis.whole_game import ROUND_SWING, game_figures, per_round
from gorilla_sim.engine.records import LENGTH_STEP, POINTS, Tally
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.model.terms import Ending
from gorilla_sim.stats.intervals import Estimate, mean, share

SOURCES = {
    "path": "path_points",
    "gorilla": "gorilla_points",
    "passed_cards": "passed_card_points",
    "passed_gorillas": "passed_gorilla_points",
    "faults": "fault_points",
}
OVERALL = {"rounds": "mean_rounds", "seconds": "mean_seconds", "margin": "mean_margin", "comebacks": "comebacks"}


def points_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """Mean points a game from each source. Those of `faults` were lost, and are no part of the score."""
    rules, games = experiment.rules, totals["games"]
    sums = {source: totals["points"][:, POINTS.index(field)].T for source, field in SOURCES.items()}
    gorilla, cards = best_card(rules), per_round(sums["path"][0] + sums["passed_cards"][0], totals)
    of_cards, of_gorillas = (1, cards * ROUND_SWING), (gorilla, gorilla)
    # A slip is likelier in a long path, so a fault costs more than the usual one.
    moves: list[tuple[int, ArrayLike]] = [
        of_cards,
        of_gorillas,
        of_cards,
        of_gorillas,
        (gorilla, gorilla + 1.5 * cards),
    ]
    points = {
        source: mean(sums[source][0], sums[source][1], games, jump=jump, swing=swing, limits=(0, deck_points(rules)))
        for source, (jump, swing) in zip(SOURCES, moves, strict=True)
    }
    if most := most_bonus(rules):
        total, squares = totals["bonus"].T
        jump = max(bonus_jump(rules), 1)
        points["bonus"] = mean(total, squares, games, jump=jump, swing=jump, limits=(-most, most))
    rows = [(player, source) for player in experiment.names for source in points]
    by_player = Estimate(*np.stack([*points.values()], axis=-1))
    return pd.DataFrame(rows, columns=["player", "source"]).assign(**by_player.columns("points"))


def neighbours_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """Win rates by who sat on the player's right, and so passed their hand. Pairs that never sat so have no row."""
    names = np.array(experiment.names, object)
    player, right = np.nonzero(totals["wins"].sum(axis=2))
    wins = totals["wins"][player, right]
    return pd.DataFrame(
        {"player": names[player], "right": names[right], "games": wins.sum(axis=1), **rate_of(wins).columns("win_rate")}
    )


def margins_table(totals: Tally) -> pd.DataFrame:
    """Games by the best score less the next best. A tie has a margin of 0."""
    return _spread("margin", totals["margins"], 1)


def lengths_table(totals: Tally) -> pd.DataFrame:
    """Games by their length, rounded down to whole seconds. Those of over an hour count as an hour."""
    return _spread("seconds", totals["lengths"], LENGTH_STEP // 1000)


def overall_table(experiment: StoredExperiment, totals: Tally) -> pd.DataFrame:
    """A row for each figure that describes the games as a whole."""
    figures, endings = game_figures(experiment, totals), share(totals["endings"], totals["games"])
    measures = {measure: figures[name] for measure, name in OVERALL.items()}
    measures |= {f"ending_{word}": endings.at(at) for at, word in enumerate(words(Ending))}
    return pd.DataFrame({"measure": list(measures), **Estimate(*np.transpose([*measures.values()])).columns("value")})


def _spread(name: str, counts: NDArray[np.int64], step: int) -> pd.DataFrame:
    counts = np.trim_zeros(counts, "b")
    shares = share(counts, counts.sum())
    return pd.DataFrame({name: np.arange(len(counts)) * step, "games": counts, **shares.columns("share")})
