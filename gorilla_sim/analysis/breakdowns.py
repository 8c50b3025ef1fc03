"""More from a run's totals: where points come from, who sits on the right, and how close and how long games are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.raw_tables import words
from gorilla_sim.analysis.setting import Setting
from gorilla_sim.analysis.summary import rate_of
from gorilla_sim.engine.records import LENGTH_STEP, POINTS, Tally
from gorilla_sim.model.terms import Ending
from gorilla_sim.stats.intervals import Estimate, exact, mean, share, whole_squares

SOURCES = {
    "path": "path_points",
    "gorilla": "gorilla_points",
    "passed_cards": "passed_card_points",
    "passed_gorillas": "passed_gorilla_points",
    "faults": "fault_points",
}


def points_table(experiment: Mapping[str, Any], totals: Tally) -> pd.DataFrame:
    """Mean points a game from each source. Those of `faults` were lost, and are no part of the score."""
    setting = Setting(experiment)
    sums = totals["points"][:, [POINTS.index(field) for field in SOURCES.values()]]
    jumps = [1 if source in ("path", "passed_cards") else setting.best_card for source in SOURCES]
    points = mean(sums[..., 0], sums[..., 1], totals["games"], jump=jumps, limits=(0, setting.all_points))
    rows = [(player, source) for player in setting.names for source in SOURCES]
    return pd.DataFrame(rows, columns=["player", "source"]).assign(**points.columns("points"))


def neighbours_table(experiment: Mapping[str, Any], totals: Tally) -> pd.DataFrame:
    """Win rates by who sat on the player's right, and so passed their hand. Pairs that never sat so have no row."""
    names = np.array(Setting(experiment).names, object)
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


def overall_table(experiment: Mapping[str, Any], totals: Tally) -> pd.DataFrame:
    """A row for each figure that describes the games as a whole."""
    setting, games = Setting(experiment), totals["games"]
    milliseconds, *squares = totals["milliseconds"]
    longest = setting.most_rounds * setting.rules["round_limit"]
    widest = setting.all_points + max(setting.each_player("head_start"))
    led, lost = totals["comebacks"]
    measures = {
        "rounds": _mean_index(totals["rounds"], (1, setting.most_rounds)),
        "seconds": mean(milliseconds, whole_squares(*squares), games, unit=1000, limits=(0, longest)),
        "margin": _mean_index(totals["margins"], (0, widest)),
        "comebacks": share(lost, led),
        **{f"ending_{word}": share(count, games) for word, count in zip(words(Ending), totals["endings"], strict=True)},
    }
    return pd.DataFrame({"measure": list(measures), **Estimate(*np.transpose([*measures.values()])).columns("value")})


def _spread(name: str, counts: NDArray[np.int64], step: int) -> pd.DataFrame:
    counts = np.trim_zeros(counts, "b")
    shares = share(counts, counts.sum())
    return pd.DataFrame({name: np.arange(len(counts)) * step, "games": counts, **shares.columns("share")})


def _mean_index(counts: NDArray[np.int64], limits: tuple[int, int]) -> Estimate:
    """The mean of a number, from the count of games for each of its values."""
    values = exact(np.arange(len(counts)))
    return mean(exact(counts) @ values, exact(counts) @ values**2, counts.sum(), limits=limits)
