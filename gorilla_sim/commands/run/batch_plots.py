"""The picture of a batch: what changes from its first experiment."""

import pandas as pd
from matplotlib.axes import Axes

from gorilla_sim.commands.run.batch_report import MEASURES, figure_words, judged
from gorilla_sim.errors import InputError
from gorilla_sim.present import drawing
from gorilla_sim.present.document import INK, MUTED, PAPER, colour, marker
from gorilla_sim.present.drawing import DASHED, TEXT, Drawn, drawn_on, finished_table, label
from gorilla_sim.store.results import Results

MOST_SERIES = 8  # as many as there are colours
LEAST_RATE, LEAST_SHARE = 0.05, 0.1  # an axis reaches so far for a rate, and for a mean this share of it
_WIDTH = 30  # letters of a row's name
_POINTS = "percentage points"
_UNITS = {"mean_score": "points", "mean_margin": "points", "mean_rounds": "rounds", "mean_seconds": "seconds"}


def changes(results: Results) -> Drawn:
    """Each figure's change from the first experiment of a batch, with 95% intervals, in a panel for each unit."""
    finished_table(results, "batch", "summary")
    if "changes" not in results.tables:
        raise InputError("This batch has no changes to draw. They need two experiments, both finished.")
    frame = judged(results.changes)
    if "changes_solved" in results.tables:
        adapted = judged(results.changes_solved)
        frame = pd.concat([frame, adapted.assign(experiment=adapted["experiment"] + ", once adapted")])
    names = frame["experiment"].unique().tolist()[:MOST_SERIES]
    order = list(MEASURES).index
    frame = frame[frame["experiment"].isin(names)].sort_values(
        "measure", key=lambda each: each.map(order), kind="stable"
    )
    frame = frame.assign(row=list(map(figure_words, frame["measure"], frame["player"])))
    by_unit = dict(iter(frame.groupby(frame["measure"].map(_UNITS).fillna(_POINTS), sort=False)))
    heights = [
        max(0.55 * drawing.rows_height(rows["row"].unique(), _WIDTH), 0.09 * len(rows)) for rows in by_unit.values()
    ]
    whole = drawing.figure(height=0.5 + sum(heights) + 0.62 * len(heights))
    axes = list(whole.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0])
    for ax, (unit, rows) in zip(axes, by_unit.items(), strict=True):
        _panel(drawing.axes(ax, grid="x"), rows, names, str(unit))
    drawing.main_title(whole, f"Changes from {label(next(iter(results.runs)), 24, lines=1)}, with 95% intervals")
    if len(names) > 1:
        drawing.legend(axes[0], drawing.swatches(names))
    return drawn_on(axes)


def _panel(ax: Axes, frame: pd.DataFrame, experiments: list[str], unit: str) -> None:
    rows = frame["row"].unique().tolist()
    ax.axvline(0, **DASHED)
    for at, name in enumerate(experiments):
        own, ink = frame[frame["experiment"] == name], colour(at) if len(experiments) > 1 else INK
        y = own["row"].map(rows.index) + 0.7 * ((at + 0.5) / len(experiments) - 0.5)
        ax.hlines(y, own["change_low"], own["change_high"], color=ink, linewidth=1.5)
        faces = [ink if verdict else PAPER for verdict in own["verdict"]]
        ax.scatter(own["change"], y, s=28, marker=marker(at), facecolors=faces, edgecolors=ink, zorder=3)
    drawing.name_rows(ax, rows, _WIDTH)
    ax.tick_params(labelsize=TEXT - 1)
    least = LEAST_RATE if unit == _POINTS else LEAST_SHARE * frame["value"].abs().max()
    farthest = 1.06 * max(frame["change_high"].max(), -frame["change_low"].min(), least) or 1
    ax.set_xlim(-farthest, farthest)  # so that all panels have 0 in one place
    ax.locator_params("x", nbins=5)
    ax.set_xlabel(f"Change, in {unit}", color=MUTED, size=TEXT - 1)
    if unit == _POINTS:
        drawing.percent_points(ax.xaxis)
