"""Small multiples: several panels under one title, or else the one `ax` that the user gave."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import option
from gorilla_sim.present.palette import INK, MUTED, colour, marker
from gorilla_sim.present.plots import style
from gorilla_sim.present.plots.lettering import label
from gorilla_sim.store.results import Results

Drawn = Axes | NDArray[Any]  # one panel, or an array of them


def finished_table(results: Results, kind: str, name: str) -> pd.DataFrame:
    wanted = f"This picture takes what gs.{kind} returned, or gs.load of its folder"
    if not isinstance(results, Results):
        raise InputError(f"{wanted}, not a {type(results).__name__}.")
    if results.runs and kind == "run":
        raise InputError(f"This picture shows one run of a batch: try results.runs[{next(iter(results.runs))!r}].")
    if results.kind != kind:
        raise InputError(f"{wanted}, not the results of `{results.kind}`.")
    if not results.tables:
        finish = f"Finish it with {option('resume', True)}."
        raise InputError(f"This `{kind}` is not finished, so there is nothing to draw. {finish}")
    return results.tables[name]


def panels(
    ax: Axes | None, count: int, title: str, x: str = "", *, shared: bool = False, most_columns: int = 3
) -> list[Axes]:
    """`count` panels, or the one `ax`. `shared` gives them one scale of y."""
    if ax is not None or count == 1:
        ax = style.axes(ax, height=3.8)
        style.title(ax, title, x=x)
        return [ax]
    columns = min(2 if count in (2, 4) else 3, most_columns)
    rows = math.ceil(count / columns)
    figure = style.figure(0.8 + rows * (2.4 if columns == 2 else 2.0))
    figure.suptitle(title, x=0.01, ha="left", fontsize=style.TEXT + 2, fontweight="bold", color=INK)
    axes: list[Axes] = []
    for number in range(count):
        axes.append(
            style.axes(figure.add_subplot(rows, columns, number + 1, sharey=axes[0] if shared and axes else None))
        )
        axes[-1].tick_params(labelsize=style.TEXT - 1, labelleft=not shared or number % columns == 0)
        if number >= count - columns:
            axes[-1].set_xlabel(x, color=MUTED, fontsize=style.TEXT - 1)
    return axes


def small_title(ax: Axes, text: str, count: int) -> None:
    """The title of one of `count` panels."""
    text = label(text, 36 if count in (2, 4) else 23, lines=4)
    ax.set_title(text, loc="left", y=1.0, fontsize=style.TEXT - 1, color=INK)


def legend_for(ax: Axes, names: Sequence[str], below: bool, title: str | None = None, bars: bool = False) -> None:
    """Names the curves or bars, in the order of their colours."""
    handles = [
        Line2D([], [], color=colour(at), marker="s" if bars else marker(at), markersize=8, ls="")
        for at in range(len(names))
    ]
    if below:
        style.legend_below(style.figure_of(ax), handles, names, title)
    else:
        style.legend(ax, handles, names, title=title)


def drawn_on(axes: list[Axes]) -> Drawn:
    return axes[0] if len(axes) == 1 else np.array(axes, object)
