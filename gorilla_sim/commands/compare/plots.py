"""Pictures of a comparison. Each shows one table size: `table_size`, or else the smallest that was played."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.ticker import FuncFormatter
from numpy.typing import ArrayLike

from gorilla_sim.commands.compare.report import off_the_scale, tied_for_best
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.present import drawing
from gorilla_sim.present.document import INK, MUTED, PAPER, colour, listed
from gorilla_sim.present.drawing import beside, find_fonts, finished_table, forest, label, labels
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

MOST_NUMBERED = 20  # strategies; beyond this a cell is too small for its figure
NAME_WIDTH = 20


def matrix(results: Results, ax: Axes | None = None, *, table_size: int | None = None) -> Axes:
    """The win rate of each strategy alone at a table of each other one, as a heat map centred on an even share."""
    frame, size = _table(results, "matrix", table_size)
    names = list(_table(results, "ranking", size)[0]["strategy"])
    count, cells = len(names), frame.set_index(["strategy", "field"]).loc[pd.MultiIndex.from_product([names, names])]
    rates = cells["win_rate"].to_numpy().reshape(count, count)
    sure = Estimate.of(cells, "gain").surely_differs().reshape(count, count)
    ax = drawing.axes(ax, height=2.6 + min(0.55 * count, 4.4), grid="")
    noise = (cells["win_rate_high"] - cells["win_rate_low"]).max()  # which must not get the strongest colours
    widest = max(np.abs(rates - 1 / size).max(), 2 * noise)
    image = ax.imshow(rates, cmap="RdBu", norm=CenteredNorm(1 / size, widest), aspect="auto")
    if count <= MOST_NUMBERED:
        for (row, column), rate in np.ndenumerate(rates):
            ink = PAPER if abs(rate - 1 / size) > 0.6 * widest else INK if sure[row, column] else MUTED
            look = {
                "color": ink,
                "size": min(drawing.TEXT, (85 if count <= 8 else 125) / count),
                "weight": 700 if sure[row, column] else 400,
            }
            ax.text(column, row, f"{100 * rate:.{int(count <= 8)}f}", look, ha="center", va="center", in_layout=False)
    shown = labels(names, NAME_WIDTH, lines=1 if count > 8 else 2)
    ax.set_yticks(range(count), shown)
    ax.set_xticks(range(count), shown, rotation=45, ha="right", rotation_mode="anchor")
    ax.tick_params(labelsize=min(drawing.TEXT, 170 / count))
    ax.spines["bottom"].set_visible(False)
    bar = ax.figure.colorbar(image, ax=ax, fraction=0.03, pad=0.015, aspect=35)
    bar.ax.set_ylim(max(0, 1 / size - widest), min(1, 1 / size + widest))
    bar.ax.axhline(1 / size, color=INK, linewidth=1)
    bar.ax.tick_params(length=0, labelsize=drawing.TEXT - 2, labelcolor=INK)
    bar.ax.spines[:].set_visible(False)
    drawing.percent(bar.ax.yaxis)
    drawing.title(ax, f"Win rate in %, {size} players", x="…at a table of", y="One player of…")
    find_fonts(ax)
    return ax


def ranking(results: Results, ax: Axes | None = None, *, table_size: int | None = None) -> Axes:
    """Each strategy's win rate over mixed tables, with its 95% interval. Those that may be the best are solid."""
    frame, size = _table(results, "ranking", table_size)
    ax = _forest(ax, frame, "win_rate", frame["strategy"].isin(tied_for_best(frame)), reference=1 / size)
    for place, tied in frame.groupby("rank"):
        top, bottom = tied.index[0] - 0.42, tied.index[-1] + 0.42
        ax.axhspan(top, bottom, color=MUTED, alpha=0.07, linewidth=0)
        beside(ax, (top + bottom) / 2, f"{place} (tied)" if len(tied) > 1 else str(place))
    drawing.percent(ax.xaxis)
    drawing.title(ax, f"Ranking at mixed tables of {size}", x="Win rate, with 95% interval")
    return ax


def replies(results: Results, ax: Axes | None = None, *, table_size: int | None = None) -> Axes:
    """What the best reply gains at a table of each strategy, in fresh games, with its 95% interval."""
    frame, size = _table(results, "replies", table_size)
    frame = frame.sort_values("gain", kind="stable", ignore_index=True)
    ax = _forest(ax, frame, "gain", ~frame["beaten"], reference=0)
    for row, reply in enumerate(frame["reply"]):
        beside(ax, row, label(reply, NAME_WIDTH - 4, lines=1))
    ax.text(1.015, 1, "Best reply", transform=ax.transAxes, va="bottom", color=INK, size=9.5)
    drawing.percent_points(ax.xaxis)
    drawing.title(ax, f"Who can be beaten, {size} players", x="Gain, in percentage points", y="At a table of")
    return ax


def speeds(results: Results, ax: Axes | None = None, *, table_size: int | None = None) -> Axes:
    """How much faster or slower `instant` would have to play to match each strategy, with its 95% interval."""
    frame, size = _table(results, "speeds", table_size)
    frame = frame.sort_values("speed", ascending=False, kind="stable", ignore_index=True)
    ahead = Estimate.of(frame, "speed").surely_above(1)
    frame.loc[off_the_scale(frame), ["speed", "speed_low", "speed_high"]] = np.nan
    ax = _forest(ax, frame, "speed", ahead, reference=1)
    for row in np.flatnonzero(frame["speed"].isna()).tolist():
        beside(ax, row, "off the scale")
    ax.xaxis.set_major_formatter(
        FuncFormatter(lambda speed, _: f"{round(100 * (speed - 1), 6):+g}%".replace("-", "\u2212").replace("+0%", "0"))
    )
    yardstick = label(results.info["yardstick"], lines=1)
    drawing.title(ax, f"Worth in hand speed, {size} players", x=f"As good as {yardstick} this much faster")
    find_fonts(ax)
    return ax


def _table(results: Results, name: str, table_size: int | None) -> tuple[pd.DataFrame, int]:
    frame = finished_table(results, "compare", name)
    sizes = frame["table_size"].unique().tolist()
    size = sizes[0] if table_size is None else table_size
    if size not in sizes:
        raise InputError(f"table_size: {quoted(size)} was not played. Give {listed(map(str, sizes), 'or')}.")
    return frame[frame["table_size"] == size].reset_index(drop=True), size


def _forest(ax: Axes | None, frame: pd.DataFrame, name: str, marked: ArrayLike, reference: float) -> Axes:
    """A row for each strategy. Those `marked` stand out."""
    colours, rows = np.where(marked, colour(0), MUTED).tolist(), list(frame["strategy"])
    return forest(ax, frame, name, rows, reference=reference, colours=colours, filled=marked, width=NAME_WIDTH)
