"""What tuning found: the best values, what they gain, and how exact they need to be."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.experiment.experiment import StoredPlayer
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.present import drawing
from gorilla_sim.present.assumptions import experiment_of, free_counting, under_rules
from gorilla_sim.present.document import WIN_RATE, Column, Picture, Report, Table
from gorilla_sim.present.drawing import INK, PAPER, colour
from gorilla_sim.present.words import at_most, brief, code, counted, even_share, listed, size
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results
from gorilla_sim.strategy.contract import spell

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RANGES = (
    Column("parameter", "Parameter", "code"),
    Column("best", "Best"),
    Column("as_good", "As good"),
    Column("most_lost", "Loses at most"),
)
_FIGURES = (WIN_RATE, Column("difference", "Against the best", "points"))


def report_of(results: Results) -> Report:
    experiment, ranges = experiment_of(results), results.ranges
    player, *rivals = experiment.players
    best, low, high = (_spelt(results, ranges, column) for column in ("best", "as_good_from", "as_good_to"))
    ranges = ranges.assign(
        best=best,
        as_good=[f"{first} to {last}" if first != last else "no other" for first, last in zip(low, high, strict=True)],
        most_lost=[f"{at_most(100 * lost)} percentage points" for lost in ranges["most_lost"]],
    )
    curves = results.curves.assign(value=_spelt(results, results.curves, "value"))
    note = "Differences are in percentage points, and all their intervals hold together."
    return Report(
        f"Which values are best for {_named(player)}?",
        tuple(_answer(results, even_share(len(experiment.players)))),
        tuple(
            Table(f"Each value of {code(name)}", rows, (Column("value", code(name)), *_FIGURES), note=note)
            for name, rows in curves.groupby("parameter", sort=False)
        ),
        (f"The search tried {counted(results.info['settings_tried'], 'setting')}, and may miss a narrow peak.",),
        table=Table("Best values", ranges, _RANGES) if low != high else None,
        picture=Picture(
            "Win rate by parameter",
            lambda: tune(results),
            "The star is the best found, and the shaded values are as good. A dashed line is an even share.",
            f"The win rate against {listed(ranges['parameter'])}.",
            "tune.png",
        ),
        basis=(
            f"From {counted(experiment.games, 'fresh game')} against {counted(len(rivals), 'rival')} playing "
            f"{_named(rivals[0])}, {under_rules(experiment.rules)}, at assumed tempos.",
            *_next_steps(results, curves),
            *free_counting(results, [player.name]),
        ),
    )


def _as_typed(results: Results, parameter: str, value: float) -> str:
    """The tables hold every value as a float."""
    return spell(type(results.info["parameters"][parameter])(value))


def _answer(results: Results, even: str) -> Iterator[str]:
    best, given = (_values(results, facts["parameters"]) for facts in (results.info, results.info["strategies"][0]))
    gain, wins = Estimate.of(results.gain.iloc[0], "gain"), Estimate.of(results.tuned.iloc[0], "win_rate")
    if gain.surely_below():
        yield f"Keep {given}: the best of the values tried, {best}, wins {size(gain, 'points')} percentage points less."
        return
    if (rate := brief(wins, "percent")) == even:
        rate = brief(wins, "percent", places=1)
    yield f"The best found is {best}: it wins {rate} of games, against an even {even}."
    if best == given:
        yield "That is the strategy as it was given."
    elif gain.surely_above():
        yield f"That is {size(gain, 'points')} percentage points more than with the given {given}."
    else:
        yield f"That is not surely better than the given {given}."


def _next_steps(results: Results, curves: pd.DataFrame) -> Iterator[str]:
    missed = curves[Estimate.of(curves, "difference").surely_above()]
    if len(missed):
        top = missed.iloc[missed["difference"].argmax()]
        better = code(f"{top['parameter']}={top['value']}")
        yield f"The search missed {better}, which did better still: try more {code('--games')}."
        return
    at_an_end = [
        code(name)
        for name, values in results.info["request"]["vary"].items()
        if isinstance(values, dict) and curves["best"][curves["parameter"] == name].iloc[[0, -1]].any()
    ]
    if at_an_end:
        yield f"The best is at an end of the range searched for {listed(at_an_end)}."


def _spelt(results: Results, frame: pd.DataFrame, column: str) -> list[str]:
    return list(map(partial(_as_typed, results), frame["parameter"], frame[column]))


def _named(player: StoredPlayer) -> str:
    return code(player.label if player.tempo == DEFAULT_TEMPO else f"{player.label}@{player.tempo}")


def _values(results: Results, parameters: Mapping[str, float]) -> str:
    """`seconds=2 and margin=0`, of the parameters that were varied."""
    return listed(code(f"{name}={_as_typed(results, name, parameters[name])}") for name in results.ranges["parameter"])


def tune(results: Results, ax: Axes | None = None, *, parameter: str | None = None) -> drawing.Drawn:
    """A panel for each parameter, with the best value starred and the range that is as good shaded.

    `parameter` picks one. On your own `ax` it is the first unless you say.
    """
    ranges = {row["parameter"]: row for row in drawing.finished_table(results, "tune", "ranges").to_dict("records")}
    if parameter is not None and parameter not in ranges:
        raise InputError(f"No parameter {parameter!r} was tuned. {suggest(str(parameter), ranges)}")
    names = [parameter] if parameter else list(ranges)[: 1 if ax else None]
    bests = {name: _as_typed(results, name, ranges[name]["best"]) for name in names}
    heading, alone = "Win rate on fresh games, with 95% interval", len(names) == 1
    axes = drawing.panels(ax, [f"Best: {best}" for best in bests.values()], heading, shared=True)
    for panel, name in zip(axes, names, strict=True):
        curve, row = results.curves[results.curves["parameter"] == name], ranges[name]
        drawing.points(panel, curve["value"], curve, "win_rate")
        panel.axvspan(row["as_good_from"], row["as_good_to"], color=colour(2), alpha=0.15, linewidth=1.5)
        panel.plot(row["best"], curve["win_rate"][curve["best"]], "*", markersize=15, color=INK, markeredgecolor=PAPER)
        panel.set_xlabel(drawing.label(f"{name} (best: {bests[name]})", 60, 1) if alone else drawing.label(name, 24, 1))
        if (kind := type(results.info["parameters"][name])) is bool:
            panel.set_xticks([0, 1], ["false", "true"])
        else:
            panel.locator_params("x", nbins=9 if alone else 5, integer=kind is int, steps=[1, 2, 5, 10])
        drawing.percent(panel.yaxis)
    even, (bottom, top) = 1 / len(results.info["experiment"]["players"]), axes[0].get_ylim()
    for panel in axes if bottom <= even <= top else ():
        panel.axhline(even, **drawing.DASHED)
    return drawing.drawn_on(axes)
