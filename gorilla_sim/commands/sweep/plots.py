"""A sweep's pictures. The palette's colours mean players, so whatever else must be told apart is grey or violet."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D

from gorilla_sim.commands.sweep.findings import Findings
from gorilla_sim.commands.sweep.goals import GAME_COLUMNS, HOLDING, Goal, by_point
from gorilla_sim.commands.sweep.layout import MOST_SLICES, Layout
from gorilla_sim.commands.sweep.naming import Naming, spelt
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.inputs.caller import option
from gorilla_sim.present.palette import INK, MUTED, NEUTRAL, PAPER
from gorilla_sim.present.plots import marks, style
from gorilla_sim.present.plots.lettering import label
from gorilla_sim.present.plots.panels import Drawn, drawn_on, finished_table, legend_for, panels, small_title
from gorilla_sim.store.results import Results

MOST_NUMBERED = 20  # of the best points
_LOOKS: dict[str, dict[str, Any]] = {
    "Other points": {"color": NEUTRAL, "marker": "o", "alpha": 0.6},
    "Best, on fresh games": {"color": INK, "marker": "o", "markersize": 7},
    "Best, with everyone on the card": {"color": INK, "marker": "s", "markersize": 7, "markerfacecolor": PAPER},
}


def sweep(results: Results, ax: Axes | None = None) -> Drawn:
    """Win rates along one key, in a panel for each value of the other keys. On your own `ax` the panels overlap."""
    found = _findings(results)
    layout, players = Layout(found), found.players
    axes = layout.panels(ax, len(layout.slices), "Win rate, with 95% interval", len(players), one_scale=True)
    for index, (name, rows) in enumerate(layout.slices.items()):
        panel, points = axes[index % len(axes)], by_point(rows)
        layout.level(panel, points, points["even"])
        for place, player in enumerate(players):
            layout.draw(panel, rows[rows["player"] == player], "win_rate", place, len(players))
        if len(axes) > 1:
            small_title(panel, name, len(axes))
        style.percent(layout.measure_axis(panel))
    legend_for(axes[0], players, below=ax is None, title=layout.left_out)
    return drawn_on(axes)


def sweep_games(results: Results, ax: Axes | None = None, *, measure: str | None = None) -> Drawn:
    """The figures of the whole game along one key, with a kind of mark for each value of the other keys.

    `measure` picks one of those columns. On your own `ax` it is "mean_seconds" unless you say.
    """
    found = _findings(results)
    layout, known = Layout(found), [name for name in GAME_COLUMNS if name in found.points]
    if measure is not None and measure not in known:
        raise InputError(f"This sweep has no measure {measure!r}. {suggest(str(measure), known)}")
    names, kinds = [measure or "mean_seconds"] if measure or ax else known, len(layout.slices)
    title = _heading(names[0]) if len(names) == 1 else "The game as a whole, with 95% intervals"
    axes = layout.panels(ax, len(names), title, kinds, one_scale=False)
    shades = [colormaps["Purples"](1 - 0.5 * at / (kinds - 1)) for at in range(kinds)] if kinds > 1 else [MUTED]
    for panel, name in zip(axes, names, strict=True):
        drawn = [
            layout.draw(panel, by_point(rows), name, place, kinds, color=shades[place])
            for place, rows in enumerate(layout.slices.values())
        ]
        if len(axes) > 1:
            small_title(panel, _heading(name), 2)
        if name == HOLDING:
            layout.level(panel, found.points, pd.Series([0.0]))
        _scale(layout.measure_axis(panel), GAME_COLUMNS[name].style)
    if kinds > 1:
        _legend(axes[0], dict(zip(layout.slices, drawn, strict=True)), ax is None, layout.left_out)
    return drawn_on(axes)


def trade_off(results: Results, ax: Axes | None = None) -> Drawn:
    """A sweep's best points among the others: its first goal against each other goal, or alone if it has one."""
    found = _findings(results)
    if not found.goals:
        raise InputError(f"This sweep has no goal, and so no best points. Give it {option('goal')}.")
    best = [found.best(name) for name in ("best", "best_held") if name in results.tables]
    layers = dict(zip(_LOOKS, [found.points.drop(best[0]["point"]), *best], strict=False))
    first, *others = found.goals
    if not others:
        return _ranking(ax, found, layers)
    axes = panels(ax, len(others), "The trade-off, with 95% intervals", most_columns=2)
    for panel, other in zip(axes, others, strict=False):
        drawn = {}
        for name, rows in layers.items():
            x, y = rows[first.column], rows[other.column]
            marks.points_across(panel, y, rows, first.column, **_LOOKS[name])
            drawn[name] = marks.points(panel, x, rows, other.column, **_LOOKS[name])
        for axis, goal in ((panel.xaxis, first), (panel.yaxis, other)):
            _mark_goal(axis, goal)
        panel.margins(0.1)
        for rows in best:
            _number(panel, rows.head(MOST_NUMBERED), first.column, other.column)
    _legend(axes[0], drawn, ax is None)
    return drawn_on(axes)


def _ranking(ax: Axes | None, found: Findings, layers: dict[str, pd.DataFrame]) -> Axes:
    (goal,) = found.goals
    ranked = found.points.sort_values(goal.column, ascending=goal.sign < 0, kind="stable").head(MOST_SLICES)
    names = [", ".join(map(spelt, values)) for values in ranked[found.keys].itertuples(index=False)]
    panel, drawn = style.axes(ax, height=1.3 + 0.8 * style.rows_height(names), grid="x"), {}
    for shift, (name, rows) in zip((0, 0, 0.3), layers.items(), strict=False):
        shown = rows[rows["point"].isin(ranked["point"])]
        places = ranked.index.get_indexer(pd.Index(shown["point"])) + shift
        drawn[name] = marks.points_across(panel, places, shown, goal.column, **_LOOKS[name])
    style.name_rows(panel, names)
    headings = Naming(found.keys, found.request.experiment).headings.values()
    style.title(panel, "The points that do best, with 95% intervals")
    panel.set_ylabel("\n".join(label(heading, 18) for heading in headings))
    _mark_goal(panel.xaxis, goal)
    _legend(panel, drawn, ax is None)
    return panel


def _number(ax: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    """Marks that lie close together share a label."""
    near = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1) / 25
    spots: dict[tuple[float, float], list[str]] = {}
    for place, *own in rows[["place", x, y]].itertuples(index=False):
        spot = next((spot for spot in spots if (np.abs(np.subtract(spot, own)) < near).all()), (own[0], own[1]))
        spots.setdefault(spot, []).append(str(place))
    for spot, places in spots.items():
        ax.annotate(", ".join(places), spot, (6, 5), textcoords="offset points", color=INK)


def _findings(results: Results) -> Findings:
    finished_table(results, "sweep", "sweep")
    return Findings(results)


def _heading(measure: str) -> str:
    return GAME_COLUMNS[measure].heading + ", in percentage points" * (measure == HOLDING)


def _mark_goal(axis: Axis, goal: Goal) -> None:
    heading = goal.words.heading if goal.player else _heading(goal.measure)
    axis.set_label_text(f"{label(heading, 32, 2)}\n({'higher' if goal.sign > 0 else 'lower'} is better)")
    _scale(axis, goal.words.style)


def _scale(axis: Axis, kind: str) -> None:
    if kind != "number":
        (style.percent if kind == "percent" else style.points)(axis)


def _legend(ax: Axes, drawn: dict[str, Line2D], below: bool, title: str | None = None) -> None:
    if below:
        style.legend_below(style.figure_of(ax), list(drawn.values()), drawn, title)
    else:
        style.legend(ax, list(drawn.values()), drawn, title=title)
