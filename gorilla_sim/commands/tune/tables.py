"""The best parameters against a field, and how much each of them matters, all measured on fresh games."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gorilla_sim.commands.tune.search import Candidates, Search, moved
from gorilla_sim.commands.tune.space import Dimension
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.paired import paired_difference, paired_win_rates

CURVE_POINTS = 9  # spread evenly over a range; a dimension with up to twice as many values shows them all
CLOSE_BY = (0.02, 0.06)  # and these shares of the range to either side of the best


def tune_tables(
    runner: Runner, lineup: Lineup, space: Sequence[Dimension], games: int
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Tunes the first player. The tables are `tuned`, `ranges`, `curves` and `gain`."""
    candidates = Candidates(runner, lineup, space)
    best, tried = Search(candidates, games).best()
    tuned = candidates.strategy(best)
    places = [_curve_places(dimension, place) for dimension, place in zip(space, best, strict=True)]
    groups = [[candidates.strategy(moved(best, at, place)) for place in along] for at, along in enumerate(places)]
    groups[0].append(candidates.given)  # where it costs least: it shares most of its games with that curve
    tallies = runner.play([candidates.job(strategies, "measure", games) for strategies in groups], "Measuring")
    curves = [_curve(*each) for each in zip(space, places, best, tallies, strict=True)]

    rate = paired_win_rates(tallies[0]).at(places[0].index(best[0])).columns("win_rate")
    gain = paired_difference(tallies[0], places[0].index(best[0]), len(places[0])).columns("gain")
    values = {dimension.name: tuned.parameters[dimension.name] for dimension in space}
    tables = {
        "tuned": pd.DataFrame(_value_columns(values, rate) | rate),
        "ranges": pd.DataFrame(map(_as_good, curves)),
        "curves": pd.concat(curves, ignore_index=True),
        "gain": pd.DataFrame({"strategy": tuned.spec, "over": candidates.given.spec, **gain}),
    }
    return tables, {"settings_tried": tried, "parameters": tuned.stored_parameters}


def _value_columns(values: Mapping[str, object], taken: Container[str]) -> dict[str, Any]:
    """A column for each parameter. One that is named like another column gets `parameter_` in front."""
    columns = {}
    for name, value in values.items():
        heading = name
        while heading in taken or (heading != name and heading in values):
            heading = f"parameter_{heading}"
        columns[heading] = [value]
    return columns


def _curve_places(dimension: Dimension, best: int) -> list[int]:
    if dimension.listed or dimension.last < 2 * CURVE_POINTS:
        return list(range(dimension.last + 1))
    spread = np.linspace(0, dimension.last, CURVE_POINTS).round().astype(np.int64).tolist()
    near = [best + side * max(1, round(share * dimension.last)) for share in CLOSE_BY for side in (-1, 1)]
    return sorted({*spread, best, *(place for place in near if 0 <= place <= dimension.last)})


def _curve(dimension: Dimension, places: list[int], best: int, tally: Tally) -> pd.DataFrame:
    """Win rates along one dimension, with the others at their best. The differences' intervals hold all together."""
    rows = np.arange(len(places))
    difference = paired_difference(tally, rows, places.index(best), comparisons=max(1, len(places) - 1))
    return pd.DataFrame(
        {
            "parameter": dimension.name,
            "value": [float(dimension.value(place)) for place in places],
            **paired_win_rates(tally).at(rows).columns("win_rate"),
            **difference.columns("difference"),
            "best": rows == places.index(best),
            "as_good": difference.high >= 0,
        }
    )


def _as_good(curve: pd.DataFrame) -> dict[str, Any]:
    """The unbroken run of values around the best in which none is clearly worse."""
    runs, best = (~curve["as_good"]).cumsum(), int(curve["best"].argmax())
    run = curve[curve["as_good"] & (runs == runs.iloc[best])]
    return {
        "parameter": curve["parameter"].iloc[0],
        "best": curve["value"].iloc[best],
        "as_good_from": run["value"].min(),
        "as_good_to": run["value"].max(),
        "most_lost": abs(run["difference_low"].min()),
    }
