"""Where a sweep's marks go. One key runs along an axis, and the others make panels or kinds of mark."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gorilla_sim.commands.sweep.findings import Findings
from gorilla_sim.commands.sweep.naming import Naming, spelt
from gorilla_sim.present.palette import GRID
from gorilla_sim.present.plots import marks, style
from gorilla_sim.present.plots.lettering import label
from gorilla_sim.present.plots.panels import panels

MOST_SLICES = 12  # panels, or kinds of mark in one
MOST_ROWS = 24
MOST_TICKS = 9
NAME_WIDTH = 26  # letters


class Layout:
    """Numbers run along x. Words, such as expressions, need room, and so each has a row."""

    def __init__(self, found: Findings) -> None:
        table, naming = found.table, Naming(found.keys, found.request.experiment)
        self.key = max(found.keys, key=lambda key: table[key].nunique())
        self.numeric = table[self.key].dtype.kind in "if" and self.key != "seed"
        self.heading, values = naming.headings[self.key], table[self.key].unique().tolist()
        self.values: list[Any] = sorted(values) if self.numeric else [values[at] for at in _spread(values, MOST_ROWS)]
        self.room = 0.5 * (min(np.diff(self.values), default=1) if self.numeric else 1)  # for the marks of one point
        table = table[table[self.key].isin(self.values)]
        others = [key for key in found.keys if key != self.key]
        groups = [rows for _, rows in table.groupby(others, sort=False)] if others else [table]
        self.slices = {
            ", ".join(f"{naming.headings[key]}: {spelt(groups[at][key].iloc[0])}" for key in others): groups[at]
            for at in _spread(groups, MOST_SLICES)
        }
        shown = sum(rows["point"].nunique() for rows in self.slices.values())
        self.left_out = f"{shown} of {len(found.points):,} points are shown" if shown < len(found.points) else None

    def panels(self, ax: Axes | None, count: int, title: str, marks_each: int, one_scale: bool) -> list[Axes]:
        """With the key's values marked."""
        if self.numeric:
            axes = panels(ax, count, title, label(self.heading, 40, 2), shared=one_scale, most_columns=2 + one_scale)
            for panel in axes:
                self._mark_numbers(panel, len(axes))
            return axes
        axes, names = panels(ax, count, title, shared=True, most_columns=2), list(map(spelt, self.values))
        for panel in axes:
            panel.yaxis.grid(False)
            style.name_rows(style.axes(panel, grid="x"), names, NAME_WIDTH)
            panel.hlines(np.arange(1, len(names)) - 0.5, 0, 1, GRID, lw=0.8, transform=panel.get_yaxis_transform())
            panel.locator_params(axis="x", nbins=4)
            if one_scale and panel is not axes[0]:
                panel.sharex(axes[0])
        if ax is None:
            each = max(0.8 * style.rows_height(names, NAME_WIDTH), 0.1 * marks_each * len(names))
            style.figure_of(axes[0]).set_figheight(0.6 + (0.7 + each) * -(-len(axes) // 2))
        return axes

    def measure_axis(self, ax: Axes) -> Axis:
        return ax.yaxis if self.numeric else ax.xaxis

    def draw(self, ax: Axes, rows: pd.DataFrame, measure: str, place: int, of: int, **look: Any) -> Line2D:
        """The marks of one player or slice, which is at that `place` of so many that stand side by side."""
        rows = rows.sort_values(self.key) if self.numeric else rows
        at = self._places(rows) + self.room * ((place + 0.5) / of - 0.5)
        if self.numeric:
            return marks.points(ax, at, rows, measure, place, **look)
        return marks.points_across(ax, at, rows, measure, place, **look)

    def level(self, ax: Axes, rows: pd.DataFrame, levels: "pd.Series[float]") -> None:
        """A dashed line at each point's level, and one line through them all if that is the same."""
        if levels.nunique() == 1:
            (ax.axhline if self.numeric else ax.axvline)(levels.iloc[0], **marks.DASHED)
        else:
            at = self._places(rows)
            (ax.hlines if self.numeric else ax.vlines)(
                levels, at - self.room * 0.7, at + self.room * 0.7, **marks.DASHED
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
