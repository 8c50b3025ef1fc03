"""A sweep as small multiples. The key with the most values runs along x, and the other keys make panels or lines."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gorilla_sim.commands.sweep.findings import each_point, with_edges
from gorilla_sim.commands.sweep.report import HOLDING, WHOLE_GAME, place, spelt
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.present.palette import MUTED, colour, marker
from gorilla_sim.present.plots import style
from gorilla_sim.present.plots.lettering import label, labels
from gorilla_sim.present.plots.marks import reach
from gorilla_sim.present.plots.panels import Drawn, drawn_on, finished_table, legend_for, panels, small_title
from gorilla_sim.store.results import Results

MOST_SLICES = 12  # panels, or lines in one
MOST_TICKS = 9


def sweep(results: Results, ax: Axes | None = None) -> Drawn:
    """Win rates along one key, in a panel for each value of the other keys. On your own `ax` the panels overlap."""
    grid = _Grid(results)
    players = list(grid.table["player"].unique())
    axes = panels(ax, len(grid.slices), "Win rate, with 95% interval", grid.x_label, shared=True)
    for index, (name, rows) in enumerate(grid.slices):
        panel, even = axes[index % len(axes)], each_point(rows, grid.keys)
        panel.plot(grid.x_of(even), even["even"], color=MUTED, linewidth=0.9, linestyle=(0, (4, 3)))
        for number, player in enumerate(players):
            grid.draw(panel, rows[rows["player"] == player], "win_rate", number, len(players))
        if len(axes) > 1:
            small_title(panel, name, len(axes))
    for panel in axes:
        grid.mark_x(panel, len(axes))
        style.percent(panel.yaxis)
    legend_for(axes[0], players, below=ax is None, title=grid.left_out)
    return drawn_on(axes)


def sweep_games(results: Results, ax: Axes | None = None, *, measure: str | None = None) -> Drawn:
    """Game length, margins, comebacks and any gain from holding along one key, a line for each value of the others.

    `measure` picks one of those columns. On your own `ax` it is "mean_seconds" unless you say.
    """
    grid = _Grid(results)
    known = {column.name: column for column in (*WHOLE_GAME, HOLDING) if column.name in grid.table}
    if measure is not None and measure not in known:
        raise InputError(f"This sweep has no measure {measure!r}. {suggest(str(measure), known)}")
    columns = [known[measure]] if measure else list(known.values())[: 1 if ax else None]
    title = columns[0].heading if len(columns) == 1 else "The game as a whole, with 95% intervals"
    axes = panels(ax, len(columns), title, grid.x_label, most_columns=2)
    for panel, column in zip(axes, columns, strict=True):
        for number, (_, rows) in enumerate(grid.slices):
            grid.draw(panel, each_point(rows, grid.keys), column.name, number, len(grid.slices))
        if len(axes) > 1:
            small_title(panel, column.heading + ", in percentage points" * (column is HOLDING), 2)
        if column is HOLDING:
            panel.axhline(0, color=MUTED, linewidth=0.9)
            style.points(panel.yaxis)
        elif column.style == "percent":
            style.percent(panel.yaxis)
        grid.mark_x(panel, len(axes))
    if len(grid.slices) > 1:
        legend_for(axes[0], [name for name, _ in grid.slices], below=ax is None, title=grid.left_out)
    return drawn_on(axes)


class _Grid:
    def __init__(self, results: Results) -> None:
        table = finished_table(results, "sweep", "sweep")
        self.keys: list[str] = list(results.info["request"]["vary"])
        self.table = with_edges(table, self.keys)
        self.x = max(self.keys, key=lambda key: table[key].nunique())
        self.x_label = label(self.x, 60, 1)
        self.values: list[Any] = table[self.x].unique().tolist()
        self.numeric = table[self.x].dtype.kind in "if" and self.x != "seed"
        if self.numeric:
            self.table = self.table.sort_values(self.x, kind="stable")
        others = [key for key in self.keys if key != self.x]
        groups = [rows for _, rows in self.table.groupby(others, sort=False)] if others else [self.table]
        self.slices = [(place(groups[at].iloc[0], others), groups[at]) for at in _spread(len(groups), MOST_SLICES)]
        cut = len(groups) > MOST_SLICES
        self.left_out = f"{MOST_SLICES} of {len(groups)} combinations are shown" if cut else None

    def x_of(self, rows: pd.DataFrame) -> "pd.Series[Any]":
        return rows[self.x] if self.numeric else rows[self.x].map(self.values.index).astype(float)

    def draw(self, ax: Axes, rows: pd.DataFrame, measure: str, number: int, lines: int) -> None:
        """A curve for numbers. Words have nothing in between, so they get marks side by side."""
        x = self.x_of(rows)
        if self.numeric and len(rows) > 1:
            style.curve(ax, x, rows[measure], rows[f"{measure}_low"], rows[f"{measure}_high"], number)
        elif len(rows):
            shift = 0 if self.numeric else 0.5 * ((number + 0.5) / lines - 0.5)
            ax.errorbar(x + shift, rows[measure], reach(rows, measure), fmt=marker(number), color=colour(number))

    def mark_x(self, ax: Axes, count: int) -> None:
        if not self.numeric:
            shown = list(_spread(len(self.values), MOST_TICKS))
            grid = ax.get_gridspec()
            width = max(6, 78 // (grid.ncols if grid else 1) // len(shown))
            ax.set_xticks(shown, labels([spelt(self.values[at]) for at in shown], width))
            ax.set_xlim(-0.5, len(self.values) - 0.5)
        elif len(self.values) <= 5 and min(np.diff(sorted(self.values)), default=1) >= np.ptp(self.values) / 8:
            ax.set_xticks(self.values, [spelt(value) for value in self.values])
        else:
            whole = self.table[self.x].dtype.kind == "i"
            ax.xaxis.set_major_locator(MaxNLocator(MOST_TICKS if count == 1 else 5, integer=whole, steps=[1, 2, 5, 10]))


def _spread(count: int, most: int) -> Iterable[int]:
    """Up to `most` of so many places, evenly spread, with both ends."""
    return map(round, np.linspace(0, count - 1, min(count, most)))
