"""What tuning found: the best values, what they gain, and how exact they need to be."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.plugins.parameters import spell
from gorilla_sim.present.document import Column, Picture, Report, Table
from gorilla_sim.present.numbers import at_most, counted, estimate, number
from gorilla_sim.present.wording import TEMPO_CAVEAT, listed
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PARAMETER = Column("parameter", "Parameter")
_RANGES = (_PARAMETER, Column("best", "Best"), Column("as_good_from", "As good from"), Column("as_good_to", "to"))
_CURVES = (
    _PARAMETER,
    Column("value", "Value"),
    Column("win_rate", "Win rate", "percent"),
    Column("difference", "Against the best", "points"),
)


def report_of(results: Results) -> Report:
    experiment, tables = results.info["experiment"], results.tables
    hero, *rivals = experiment["players"]
    ranges = _spelt(results, tables["ranges"], "best", "as_good_from", "as_good_to")
    curves = _spelt(results, tables["curves"], "value")
    best = listed(f"{name}={value}" for name, value in zip(ranges["parameter"], ranges["best"], strict=True))
    even = number(1 / (len(rivals) + 1), "percent").replace(".0%", "%")
    answer = (
        f"For {_named(hero)} against {counted(len(rivals), 'rival')} playing {_named(rivals[0])}, the best found is "
        f"{best}. It wins {_figure(tables['tuned'], 'win_rate', 'percent')} of "
        f"{counted(experiment['games'], 'fresh game')}, where an even share is {even}.",
        *_gain(tables["gain"], hero),
        *(sentence for row in ranges.to_dict("records") for sentence in _range(results, row, curves)),
        TEMPO_CAVEAT,
    )
    sections = (
        Picture(
            "Win rate by parameter",
            partial(_draw, results),
            "Each curve turns one parameter and keeps the others at their best. The star is the best found, and the "
            "shaded range is as good as far as these games can tell. A dashed line is an even share.",
            f"The win rate against {listed(ranges['parameter'])}.",
            "tune.png",
        ),
        Table("Best values", ranges, _RANGES, headline=True),
        Table(
            "Along each parameter",
            curves,
            _CURVES,
            note="The differences, in percentage points, come from the same games, so are surer than the win rates.",
        ),
    )
    assumptions = (
        f"The search tried {counted(results.info['settings_tried'], 'setting')}, and may have missed a narrow peak. "
        "None of its games count towards the figures here.",
    )
    return Report(f"Tuning {_named(hero)}", answer, sections, assumptions)


def as_typed(results: Results, parameter: str, value: float) -> str:
    """The tables hold every value as a float."""
    return spell(type(results.info["parameters"][parameter])(value))


def _spelt(results: Results, frame: pd.DataFrame, *columns: str) -> pd.DataFrame:
    spelt = {name: list(map(partial(as_typed, results), frame["parameter"], frame[name])) for name in columns}
    return frame.assign(**spelt)


def _draw(results: Results) -> "Figure":
    from gorilla_sim.commands.tune import plots as tune
    from gorilla_sim.present.plots import panels

    return panels.figure_with(tune.tune(results))


def _named(player: Mapping[str, Any]) -> str:
    return str(player["label"]) if player["tempo"] == DEFAULT_TEMPO else f"{player['label']}@{player['tempo']}"


def _figure(frame: pd.DataFrame, name: str, style: str) -> str:
    row = frame.iloc[0]
    return estimate(row[name], row[f"{name}_low"], row[f"{name}_high"], style)


def _gain(gain: pd.DataFrame, hero: Mapping[str, Any]) -> Iterator[str]:
    row = gain.iloc[0]
    if row["strategy"] == row["over"]:
        yield "That is the strategy as it was given."
        return
    verdict = (
        "better than" if row["gain_low"] > 0 else "worse than" if row["gain_high"] < 0 else "not clearly better than"
    )
    yield f"That is {verdict} {hero['label']} as it was given: {_figure(gain, 'gain', 'points')} percentage points."


def _range(results: Results, row: Mapping[Any, Any], curves: pd.DataFrame) -> Iterator[str]:
    name, low, high = row["parameter"], row["as_good_from"], row["as_good_to"]
    curve = curves[curves["parameter"] == name]
    if low != high:
        yield (
            f"For {name}, the values tried from {low} to {high} are as good: none is clearly worse, and none can be "
            f"more than {at_most(100 * row['most_lost'])} percentage points worse."
        )
    elif len(curve) > 1:
        yield f"For {name}, even the nearest value tried is clearly worse than {low}."
    if len(better := curve[curve["difference_low"] > 0]):
        yield f"The fresh games favour {name}={listed(better['value'], 'or')}. More --games make the search surer."
    elif (
        isinstance(results.info["request"]["vary"][name], dict) and row["best"] in curve["value"].iloc[[0, -1]].tolist()
    ):
        yield f"The best {name} is at an end of the range that was searched."
