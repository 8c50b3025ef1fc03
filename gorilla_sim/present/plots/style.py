"""One look for every picture. Nothing here changes matplotlib's global settings."""

import math
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter

from gorilla_sim.present.palette import GRID, INK, MUTED, PAPER
from gorilla_sim.present.plots.lettering import columns, find_fonts, labels

WIDTH = 7.0  # inches; any wider and the text is too small on a phone
DPI = 180
TEXT = 11  # points

for_file: ContextVar[bool] = ContextVar("for_file", default=False)


def figure(height: float = 4.0, width: float = WIDTH) -> Figure:
    """A new figure: pyplot's, so that a notebook or `plt.show()` shows it, unless it is `for_file`."""
    layout = ConstrainedLayoutEngine(w_pad=0.09, h_pad=0.07)
    if for_file.get():
        return Figure((width, height), dpi=DPI, facecolor=PAPER, layout=layout)
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), facecolor=PAPER, layout=layout)


def axes(ax: Axes | None = None, height: float = 4.0, width: float = WIDTH, grid: str = "y") -> Axes:
    """`ax`, or the axes of a new figure, in the house style. `grid` says where grid lines go: x, y, xy or nowhere."""
    ax = figure(height, width).add_subplot() if ax is None else ax
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(MUTED)
    ax.set_axisbelow(True)
    ax.tick_params(length=0, pad=5, labelsize=TEXT, labelcolor=INK)
    for name, axis in (("x", ax.xaxis), ("y", ax.yaxis)):
        axis.label.set(color=MUTED, fontsize=TEXT)
        if name in grid:
            axis.grid(True, color=GRID, linewidth=0.8)
    return ax


def figure_of(ax: Axes | Figure) -> Figure:
    whole = ax.figure.figure  # a subfigure's figure is the whole one, and so is a figure's
    assert isinstance(whole, Figure)
    return whole


def title(ax: Axes, text: str, x: str = "", y: str = "") -> None:
    """The title, and the axes' labels."""
    # A fixed height spares matplotlib from measuring everything above the axes, each time that it looks at them.
    ax.set_title(text, loc="left", y=1.0, pad=10, fontsize=TEXT + 2, fontweight="bold", color=INK)
    ax.set(xlabel=x, ylabel=y)


def percent(axis: Axis) -> None:
    """Show fractions as percentages."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(100 * value, 8) + 0:g}%".replace("-", "\u2212")))


def points(axis: Axis) -> None:
    """Show differences of rates as signed percentage points."""
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{100 * value:+g}".replace("-", "\u2212") if round(value, 10) else "0")
    )


def name_rows(ax: Axes, names: Iterable[object], width: int = 24) -> None:
    """Name rows 0, 1, 2... from the top down."""
    texts = labels(names, width)
    ax.set_yticks(range(len(texts)), texts)
    ax.set_ylim(len(texts) - 0.4, -0.6)
    find_fonts(ax.yaxis)


def rows_height(names: Iterable[object], width: int = 24) -> float:
    """The inches that `name_rows` needs."""
    texts = labels(names, width)
    return len(texts) * (0.26 + 0.16 * max(text.count("\n") + 1 for text in texts))


def legend(ax: Axes, handles: Sequence[Artist], names: Iterable[object], width: int = 18, **options: Any) -> None:
    """A legend to the right of `ax`, or wherever `options` put it."""
    place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    _legend(ax, handles, labels(names, width), place | options)


def legend_below(whole: Figure, handles: Sequence[Artist], names: Iterable[object], title: str | None = None) -> None:
    """A legend under everything in a figure, which grows to make room for it."""
    texts = labels(names, width=34, lines=2)
    longest = max(columns(line) for text in texts for line in text.split("\n"))
    rows = math.ceil(len(texts) / max(1, int(whole.get_figwidth() / (0.55 + 0.088 * longest))))
    lines = max(text.count("\n") + 1 for text in texts)
    whole.set_figheight(whole.get_figheight() + rows * (0.07 + 0.17 * lines) + (0.4 if title else 0.15))
    _legend(
        whole, handles, texts, {"loc": "outside lower center", "ncols": math.ceil(len(texts) / rows), "title": title}
    )


def _legend(owner: Axes | Figure, handles: Sequence[Artist], texts: list[str], options: dict[str, Any]) -> None:
    look: dict[str, Any] = {"frameon": False, "fontsize": TEXT - 0.5, "handlelength": 1.4, "columnspacing": 1.3}
    # The names go in afterwards, since matplotlib leaves out one that starts with an underscore.
    box = owner.legend(handles, ["name"] * len(texts), **look | options)
    box.get_title().set(color=MUTED, fontsize=TEXT - 0.5)
    for entry, text in zip(box.get_texts(), texts, strict=True):
        entry.set(text=text, color=INK)
    find_fonts(box)
