"""A sweep's pictures."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gorilla_sim.commands.sweep.compute import GAME_COLUMNS, HOLDING, Goal, by_point
from gorilla_sim.commands.sweep.report import Findings, spelt
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.inputs.caller import option
from gorilla_sim.present import drawing
from gorilla_sim.present.document import GRID, INK, MUTED, NEUTRAL
from gorilla_sim.present.drawing import Drawn, drawn_on, finished_table, label, panels
from gorilla_sim.store.results import Results

# Where a sweep's marks go. One key runs along an axis, and the others make panels or kinds of mark.

MOST_SLICES = 12  # panels, or kinds of mark in one
MOST_ROWS = 24
MOST_TICKS = 9
NAME_WIDTH = 26  # letters


class Layout:
    """Numbers run along x. Words, such as expressions, need room, and so each has a row."""

    def __init__(self, found: Findings) -> None:
        table, headings = found.table, found.headings
        self.key = max(found.keys, key=lambda key: table[key].nunique())
        self.numeric = table[self.key].dtype.kind in "if" and self.key != "seed"
        self.heading, values = headings[self.key], table[self.key].unique().tolist()
        self.values: list[Any] = sorted(values) if self.numeric else [values[at] for at in _spread(values, MOST_ROWS)]
        self.room = 0.5 * (min(np.diff(self.values), default=1) if self.numeric else 1)  # for the marks of one point
        table = table[table[self.key].isin(self.values)]
        others = [key for key in found.keys if key != self.key]
        groups = [rows for _, rows in table.groupby(others, sort=False)] if others else [table]
        self.slices = {
            ", ".join(f"{headings[key]}: {spelt(groups[at][key].iloc[0])}" for key in others): groups[at]
            for at in _spread(groups, MOST_SLICES)
        }
        shown = sum(rows["point"].nunique() for rows in self.slices.values())
        self.left_out = f"{shown} of {len(found.points):,} points are shown" if shown < len(found.points) else None

    def panels(self, ax: Axes | None, titles: list[str], title: str, marks_each: int, one_scale: bool) -> list[Axes]:
        """With the key's values marked."""
        if self.numeric:
            axes = panels(ax, titles, title, label(self.heading, 40, 2), shared=one_scale, most_columns=2 + one_scale)
            for panel in axes:
                self._mark_numbers(panel, len(axes))
            return axes
        axes, names = panels(ax, titles, title, shared=True, most_columns=2), list(map(spelt, self.values))
        for panel in axes:
            panel.yaxis.grid(False)
            drawing.name_rows(drawing.axes(panel, grid="x"), names, NAME_WIDTH)
            panel.hlines(np.arange(1, len(names)) - 0.5, 0, 1, GRID, lw=0.8, transform=panel.get_yaxis_transform())
            panel.locator_params(axis="x", nbins=4)
            if one_scale and panel is not axes[0]:
                panel.sharex(axes[0])
        if ax is None:
            each = max(0.8 * drawing.rows_height(names, NAME_WIDTH), 0.1 * marks_each * len(names))
            drawing.figure_of(axes[0]).set_figheight(0.6 + (0.7 + each) * -(-len(axes) // 2))
        return axes

    def measure_axis(self, ax: Axes) -> Axis:
        return ax.yaxis if self.numeric else ax.xaxis

    def draw(self, ax: Axes, rows: pd.DataFrame, measure: str, place: int, of: int, **look: Any) -> Line2D:
        """The marks of one player or slice, which is at that `place` of so many that stand side by side."""
        rows = rows.sort_values(self.key) if self.numeric else rows
        at = self._places(rows) + self.room * ((place + 0.5) / of - 0.5)
        return drawing.points(ax, at, rows, measure, place, across=not self.numeric, **look)

    def level(self, ax: Axes, rows: pd.DataFrame, levels: "pd.Series[float]") -> None:
        """A dashed line at each point's level, and one line through them all if that is the same."""
        if levels.nunique() == 1:
            (ax.axhline if self.numeric else ax.axvline)(levels.iloc[0], **drawing.DASHED)
        else:
            at = self._places(rows)
            (ax.hlines if self.numeric else ax.vlines)(
                levels, at - self.room * 0.7, at + self.room * 0.7, **drawing.DASHED
            )

    def _places(self, rows: pd.DataFrame) -> "pd.Series[float]":
        return (rows[self.key] if self.numeric else rows[self.key].map(self.values.index)).astype(float)

    def _mark_numbers(self, ax: Axes, count: int) -> None:
        if len(self.values) <= 5 and min(np.diff(self.values), default=1) >= np.ptp(self.values) / 8:
            ax.set_xticks(self.values, [spelt(value) for value in self.values])
        else:
            whole = all(isinstance(value, int) for value in self.values)
            ax.xaxis.set_major_locator(MaxNLocator(MOST_TICKS if count == 1 else 5, integer=whole, steps=[1, 2, 5, 10]))


def _spread(things: list[Any], most: int) -> Iterable[int]:
    """The places of up to `most` of them, evenly spread, with both ends."""
    return map(round, np.linspace(0, len(things) - 1, min(len(things), most)))


# A sweep's pictures. The palette's colours mean players, so whatever else must be told apart is grey or violet.

MOST_NUMBERED = 20  # of the best points
_LOOKS: dict[str, dict[str, Any]] = {
    "Other points": {"color": NEUTRAL, "marker": "o", "alpha": 0.6},
    "Best, on fresh games": {"color": INK, "marker": "o", "markersize": 7},
}


def sweep(results: Results, ax: Axes | None = None) -> Drawn:
    """Win rates along one key, in a panel for each value of the other keys. On your own `ax` the panels overlap."""
    found = _findings(results)
    layout, players = Layout(found), found.players
    axes = layout.panels(ax, list(layout.slices), "Win rate, with 95% interval", len(players), one_scale=True)
    for index, rows in enumerate(layout.slices.values()):
        panel, points = axes[index % len(axes)], by_point(rows)
        layout.level(panel, points, points["even"])
        for place, player in enumerate(players):
            layout.draw(panel, rows[rows["player"] == player], "win_rate", place, len(players))
        drawing.percent(layout.measure_axis(panel))
    drawing.legend(axes[0], drawing.swatches(players), layout.left_out)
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
    axes = layout.panels(ax, list(map(_heading, names)), title, kinds, one_scale=False)
    shades = [colormaps["Purples"](1 - 0.5 * at / (kinds - 1)) for at in range(kinds)] if kinds > 1 else [MUTED]
    for panel, name in zip(axes, names, strict=True):
        drawn = [
            layout.draw(panel, by_point(rows), name, place, kinds, color=shades[place])
            for place, rows in enumerate(layout.slices.values())
        ]
        if name == HOLDING:
            layout.level(panel, found.points, pd.Series([0.0]))
        _scale(layout.measure_axis(panel), GAME_COLUMNS[name].style)
    if kinds > 1:
        drawing.legend(axes[0], dict(zip(layout.slices, drawn, strict=True)), layout.left_out)
    return drawn_on(axes)


def trade_off(results: Results, ax: Axes | None = None) -> Drawn:
    """A sweep's best points among the others: its first goal against each other goal, or alone if it has one."""
    found = _findings(results)
    if not found.goals:
        raise InputError(f"This sweep has no goal, and so no best points. Give it {option('goal')}.")
    best = found.best()
    layers = dict(zip(_LOOKS, [found.points.drop(best["point"]), best], strict=True))
    first, *others = found.goals
    if not others:
        return _ranking(ax, found, layers)
    axes = panels(ax, [""] * len(others), "The trade-off, with 95% intervals", most_columns=2)
    for panel, other in zip(axes, others, strict=False):
        drawn = {}
        for name, rows in layers.items():
            x, y = rows[first.column], rows[other.column]
            drawing.points(panel, y, rows, first.column, across=True, **_LOOKS[name])
            drawn[name] = drawing.points(panel, x, rows, other.column, **_LOOKS[name])
        for axis, goal in ((panel.xaxis, first), (panel.yaxis, other)):
            _mark_goal(axis, goal)
        panel.margins(0.1)
        _number(panel, best.head(MOST_NUMBERED), first.column, other.column)
    drawing.legend(axes[0], drawn)
    return drawn_on(axes)


def _ranking(ax: Axes | None, found: Findings, layers: dict[str, pd.DataFrame]) -> Axes:
    (goal,) = found.goals
    ranked = found.points.sort_values(goal.column, ascending=goal.sign < 0, kind="stable").head(MOST_SLICES)
    names = [", ".join(map(spelt, values)) for values in ranked[found.keys].itertuples(index=False)]
    panel, drawn = drawing.axes(ax, height=1.3 + 0.8 * drawing.rows_height(names), grid="x"), {}
    for name, rows in layers.items():
        shown = rows[rows["point"].isin(ranked["point"])]
        places = ranked.index.get_indexer(pd.Index(shown["point"]))
        drawn[name] = drawing.points(panel, places, shown, goal.column, across=True, **_LOOKS[name])
    drawing.name_rows(panel, names)
    headings = found.headings.values()
    drawing.title(panel, "The points that do best, with 95% intervals")
    panel.set_ylabel("\n".join(label(heading, 18) for heading in headings))
    _mark_goal(panel.xaxis, goal)
    drawing.legend(panel, drawn)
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
    heading = GAME_COLUMNS[measure].heading
    return f"{heading}, in percentage points" if measure == HOLDING else heading


def _mark_goal(axis: Axis, goal: Goal) -> None:
    heading = goal.words.heading if goal.player else _heading(goal.measure)
    axis.set_label_text(f"{label(heading, 32, 2)}\n({'higher' if goal.sign > 0 else 'lower'} is better)")
    _scale(axis, goal.words.style)


def _scale(axis: Axis, kind: str) -> None:
    if kind != "number":
        (drawing.percent if kind == "percent" else drawing.percent_points)(axis)
