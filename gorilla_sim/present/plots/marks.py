"""How estimates are drawn. Each is a column `name` of a frame that has `NAME_low` and `NAME_high` too.

No mark joins one estimate to the next with a slope, since nothing is known between them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from gorilla_sim.present.palette import INK, MUTED, PAPER, colour, marker
from gorilla_sim.present.plots import style
from gorilla_sim.present.plots.lettering import find_fonts

DASHED: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": (0, (4, 3)), "zorder": 1.5}  # a reference line


def points(ax: Axes, x: ArrayLike, frame: pd.DataFrame, name: str, index: int = 0, **look: Any) -> Line2D:
    """A point with a whisker at each `x`, in the colour and marker of player number `index` unless `look` says."""
    look = dict[str, Any](color=colour(index), marker=marker(index), markersize=5) | look
    ax.vlines(x, frame[f"{name}_low"], frame[f"{name}_high"], color=look["color"], linewidth=1.3)
    return ax.plot(np.asarray(x), frame[name].to_numpy(), linestyle="", **look)[0]


def points_across(ax: Axes, y: ArrayLike, frame: pd.DataFrame, name: str, index: int = 0, **look: Any) -> Line2D:
    """The same, with the estimates along x."""
    look = _look(index) | look
    ax.hlines(y, frame[f"{name}_low"], frame[f"{name}_high"], color=look["color"], linewidth=1.3)
    return ax.plot(frame[name].to_numpy(), np.asarray(y), linestyle="", **look)[0]


def steps(ax: Axes, x: ArrayLike, frame: pd.DataFrame, name: str, index: int = 0, **look: Any) -> Line2D:
    """For a close grid of `x`: a level step for each estimate, with its interval as a band."""
    look = dict[str, Any](color=colour(index), linewidth=1.6) | look
    at, low, high = np.asarray(x), frame[f"{name}_low"].to_numpy(), frame[f"{name}_high"].to_numpy()
    ax.fill_between(at, low, high, step="mid", color=look["color"], alpha=0.18, linewidth=0)
    return ax.plot(at, frame[name].to_numpy(), drawstyle="steps-mid", **look)[0]


def forest(
    ax: Axes | None,
    frame: pd.DataFrame,
    name: str,
    rows: Sequence[object],
    *,
    reference: float = 0,
    colours: Sequence[str] | str = MUTED,
    filled: ArrayLike = True,
    width: int = 24,
) -> Axes:
    """A named row for each estimate, from the top down, with a dashed line at `reference`.

    `filled` says which points are solid, such as those surely off the line. `width` is that of the names, in letters.
    """
    ax = style.axes(ax, height=1.3 + 0.72 * style.rows_height(rows, width), grid="x")
    ax.axvline(reference, **DASHED)
    y, edges = np.arange(len(frame)), np.broadcast_to(colours, len(frame))
    ax.hlines(y, frame[f"{name}_low"], frame[f"{name}_high"], colors=edges.tolist(), linewidth=1.5)
    faces = np.where(filled, edges, PAPER)
    ax.scatter(frame[name], y, s=32, facecolors=faces.tolist(), edgecolors=edges.tolist(), linewidths=1.3, zorder=3)
    style.name_rows(ax, rows, width)
    return ax


def beside(ax: Axes, row: float, text: str) -> None:
    """A note to the right of a row of `forest`. Users' text in it must have been through `label`."""
    find_fonts(ax.text(1.015, row, text, transform=ax.get_yaxis_transform(), va="center", color=MUTED, size=9.5))


def reach(frame: pd.DataFrame, name: str) -> NDArray[np.float64]:
    """How far a column's intervals reach below and above it."""
    return np.array([frame[name] - frame[f"{name}_low"], frame[f"{name}_high"] - frame[name]]).clip(0)


def _look(index: int) -> dict[str, Any]:
    return {"color": colour(index), "marker": marker(index), "markersize": 5}
