"""What tuning found: the best values, what they gain, and how exact they need to be."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.tune.compute import TuneRequest
from gorilla_sim.experiment.experiment import StoredPlayer
from gorilla_sim.experiment.keys import Bounds
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.present.document import TEMPO_CAVEAT, Column, Picture, Report, Section, Table, code, listed
from gorilla_sim.present.numbers import at_most, counted, estimate_in, even_share
from gorilla_sim.present.pages import free_counting
from gorilla_sim.stats import Estimate, Verdict
from gorilla_sim.store.results import Results
from gorilla_sim.strategy.parameters import spell

# What tuning shows for sure.


def over_the_given(gain: pd.DataFrame) -> Verdict:
    """How the best values do beside those that the strategy came with."""
    return Estimate.of(gain.iloc[0], "gain").verdict()


def better_than_the_best(curve: pd.DataFrame) -> list[Any]:
    """The values that fresh games surely favour over the search's pick."""
    return list(curve["value"][Estimate.of(curve, "difference").surely_above()])


def as_typed(results: Results, parameter: str, value: float) -> str:
    """The tables hold every value as a float."""
    return spell(type(results.info["parameters"][parameter])(value))


_RANGES = (
    Column("parameter", "Parameter", "code"),
    Column("best", "Best"),
    Column("as_good_from", "As good from"),
    Column("as_good_to", "Up to"),
)
_FIGURES = (Column("win_rate", "Win rate", "percent"), Column("difference", "Against the best", "points"))
_VERDICTS = {Verdict.ABOVE: "better than", Verdict.BELOW: "worse than", Verdict.UNSURE: "not clearly better than"}


def report_of(results: Results) -> Report:
    experiment, tables = TuneRequest.of(results).experiment, results.tables
    player, *rivals = experiment.players
    ranges = _spelt(results, tables["ranges"], "best", "as_good_from", "as_good_to")
    curves = _spelt(results, tables["curves"], "value")
    answer = (
        f"For {_named(player)} against {counted(len(rivals), 'rival')} playing {_named(rivals[0])}, the best found is "
        f"{_values(results, results.info['parameters'])}. It wins "
        f"{estimate_in(tables['tuned'].iloc[0], 'win_rate', 'percent')} of "
        f"{counted(experiment.games, 'fresh game')}, where an even share is {even_share(len(rivals) + 1)}.",
        _gain(results),
        *(sentence for row in ranges.to_dict("records") for sentence in _range(results, row, curves)),
        *free_counting(results, [player.name]),
        TEMPO_CAVEAT,
    )
    sections: tuple[Section, ...] = (
        Picture(
            "Win rate by parameter",
            lambda: plots_of(results).tune(results),
            "Each point is a value that was measured, with the other parameters at their best. The star is the best "
            "found, and the points in the shaded range are as good, as far as these games can tell. A dashed line is "
            "an even share.",
            f"The win rate against {listed(ranges['parameter'])}.",
            "tune.png",
        ),
        Table("Best values", ranges, _RANGES, headline=True),
        *(_along(name, curves) for name in ranges["parameter"]),
    )
    assumptions = (
        f"The search tried {counted(results.info['settings_tried'], 'candidate')}, and may have missed a narrow peak. "
        "None of its games count towards the figures here.",
    )
    return Report(f"Tuning {_named(player)}", answer, sections, assumptions)


def _along(name: str, curves: pd.DataFrame) -> Table:
    return Table(
        f"Each value of {code(name)}",
        curves[curves["parameter"] == name],
        (Column("value", code(name)), *_FIGURES),
        note="The differences, in percentage points, come from the same games. Their intervals allow for the number "
        "of values, so judge by them whether a value is worse than the best.",
    )


def _spelt(results: Results, frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    spelt = {name: list(map(partial(as_typed, results), frame["parameter"], frame[name])) for name in columns}
    return frame.assign(**spelt)


def _named(player: StoredPlayer) -> str:
    return code(player.label if player.tempo == DEFAULT_TEMPO else f"{player.label}@{player.tempo}")


def _values(results: Results, parameters: Mapping[str, float]) -> str:
    """`seconds=2 and margin=0`, of the parameters that were varied."""
    return listed(code(f"{name}={as_typed(results, name, parameters[name])}") for name in results.ranges["parameter"])


def _gain(results: Results) -> str:
    gain, given = results.gain.iloc[0], _values(results, results.info["strategies"][0]["parameters"])
    if gain["strategy"] == gain["over"]:
        return f"That is the strategy as it was given, with {given}."
    return (
        f"That is {_VERDICTS[over_the_given(results.gain)]} the strategy as it was given, with {given}: "
        f"{estimate_in(gain, 'gain', 'points')} percentage points."
    )


def _range(results: Results, row: Mapping[Any, Any], curves: pd.DataFrame) -> Iterator[str]:
    name, low, high = row["parameter"], row["as_good_from"], row["as_good_to"]
    curve = curves[curves["parameter"] == name]
    if low != high:
        yield (
            f"For {code(name)}, the values tried from {low} to {high} are as good: none is clearly worse, and none "
            f"can be more than {at_most(100 * row['most_lost'])} percentage points worse."
        )
    elif len(curve) > 1:
        yield f"For {code(name)}, even the nearest value tried is clearly worse than {low}."
    if better := [code(f"{name}={value}") for value in better_than_the_best(curve)]:
        yield f"The fresh games favour {listed(better, 'or')}, which the search missed. Try more {code('--games')}."
    elif isinstance(TuneRequest.of(results).varied[name], Bounds) and curve["best"].iloc[[0, -1]].any():
        yield f"The best {code(name)} is at an end of the range that was searched."
