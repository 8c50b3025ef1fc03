"""The picture of a batch: what changes from its first experiment."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from gorilla_sim.commands.run.differences import MEASURES, SHARE, figure_words, judged_changes
from gorilla_sim.errors import InputError
from gorilla_sim.present.palette import INK, MUTED, PAPER, colour, marker
from gorilla_sim.present.plots import style
from gorilla_sim.present.plots.lettering import find_fonts, label
from gorilla_sim.present.plots.marks import DASHED
from gorilla_sim.present.plots.panels import Drawn, drawn_on, finished_table
from gorilla_sim.store.results import Results

MOST_EXPERIMENTS = 8  # as many as there are colours
_WIDTH = 34  # letters of a row's name


def changes(results: Results) -> Drawn:
    """Each figure's change from the first experiment of a batch, with 95% intervals, in a panel for each unit."""
    finished_table(results, "batch", "summary")
    if "changes" not in results.tables:
        raise InputError("This batch has no changes to draw. They need two experiments, both finished.")
    frame = judged_changes(results.tables["changes"])
    names = frame["experiment"].unique().tolist()[:MOST_EXPERIMENTS]
    frame = frame[frame["experiment"].isin(names)].sort_values("measure", key=_in_order, kind="stable")
    frame = frame.assign(row=list(map(figure_words, frame["measure"], frame["player"])))
    by_unit = dict(iter(frame.groupby(frame["measure"].map(lambda measure: MEASURES[measure].unit), sort=False)))
    heights = [
        max(0.62 * style.rows_height(rows["row"].unique(), _WIDTH), 0.09 * len(rows)) for rows in by_unit.values()
    ]
    whole = style.figure(height=0.5 + sum(heights) + 0.62 * len(heights))
    axes = list(whole.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0])
    for ax, (unit, rows) in zip(axes, by_unit.items(), strict=True):
        _panel(style.axes(ax, grid="x"), rows, names, str(unit))
    title = f"Changes from {label(next(iter(results.runs)), 40, lines=1)}, with 95% intervals"
    find_fonts(whole.suptitle(title, x=0.01, ha="left", fontsize=style.TEXT + 2, fontweight="bold", color=INK))
    if len(names) > 1:
        handles = [Line2D([], [], color=colour(at), marker=marker(at), ls="") for at in range(len(names))]
        style.legend_below(whole, handles, names)
    return drawn_on(axes)


def _in_order(measures: "pd.Series[str]") -> "pd.Series[int]":
    return measures.map(list(MEASURES).index)


def _panel(ax: Axes, frame: pd.DataFrame, experiments: list[str], unit: str) -> None:
    rows = frame["row"].unique().tolist()
    ax.axvline(0, **DASHED)
    for at, name in enumerate(experiments):
        own, ink = frame[frame["experiment"] == name], colour(at) if len(experiments) > 1 else INK
        y = own["row"].map(rows.index) + 0.7 * ((at + 0.5) / len(experiments) - 0.5)
        ax.hlines(y, own["change_low"], own["change_high"], color=ink, linewidth=1.5)
        faces = [ink if verdict else PAPER for verdict in own["verdict"]]
        ax.scatter(own["change"], y, s=28, marker=marker(at), facecolors=faces, edgecolors=ink, zorder=3)
    style.name_rows(ax, rows, _WIDTH)
    ax.tick_params(labelsize=style.TEXT - 1)
    farthest = 1.06 * max(frame["change_high"].max(), -frame["change_low"].min()) or 1
    ax.set_xlim(-farthest, farthest)  # so that all panels have 0 in one place
    ax.locator_params("x", nbins=6)
    ax.set_xlabel(f"Change, in {unit}", color=MUTED, size=style.TEXT - 1)
    if unit == SHARE:
        style.points(ax.xaxis)
