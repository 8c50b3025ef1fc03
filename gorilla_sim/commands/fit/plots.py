"""The fitted speeds, and the real scores beside the simulated ones."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from gorilla_sim.commands.fit.report import standing
from gorilla_sim.errors import InputError
from gorilla_sim.present import drawing
from gorilla_sim.present.document import INK, colour
from gorilla_sim.present.drawing import finished_table, forest
from gorilla_sim.store.results import Results

_TICKS = (0.1, 0.2, 0.3, 0.5, 0.6, 0.8, 1, 1.25, 1.6, 2, 3, 5, 10)
BARS, DOTS = 0.55, 0.25  # of a row's height


def fitted_speeds(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's speed from `fit`, with its 95% interval."""
    speeds = finished_table(results, "fit", "speeds")
    sure = speeds.index.isin(pd.concat(standing(speeds)).index)
    colours = list(map(colour, range(len(speeds))))
    ax = forest(ax, speeds, "speed", list(speeds["player"]), reference=1, colours=colours, filled=sure)
    reach = 1.1 * max(speeds["speed_high"].max(), 1 / speeds["speed_low"].min(), 1.15)
    ticks = [tick for tick in _TICKS if 1 / reach <= tick <= reach]
    ax.set_xscale("log")  # so that twice as quick is as far from 1 as half as quick
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlim(1 / reach, reach)
    drawing.title(ax, "Who is quick", x="Speed beside the table's average, with 95% interval")
    return ax


def fitted_scores(results: Results, ax: Axes | None = None) -> Axes:
    """For each player, the scores that the model gives at the fitted speeds, above those of the real games."""
    names = list(finished_table(results, "fit", "speeds")["player"])
    if "real_scores" not in results.tables:
        raise InputError("This fit had only timings, so it has no scores to draw.")
    real, simulated = results.tables["real_scores"], results.tables["simulated_scores"]
    playing = [name for name in names if (real["player"] == name).any()]
    ax = drawing.axes(ax, height=1.3 + 0.95 * len(playing), grid="x")
    for row, name in enumerate(playing):
        shares, scores = simulated[simulated["player"] == name], real.loc[real["player"] == name, "score"]
        heights = BARS * shares["share"] / shares["share"].max()
        ax.bar(shares["score"], -heights, 0.9, row + 0.1, color=colour(names.index(name)), linewidth=0)
        stacked = scores.groupby(scores).cumcount()  # equal scores lie one below another
        step = min(0.08, DOTS / max(stacked.max(), 1))
        ax.scatter(scores, row + 0.18 + step * stacked, s=np.clip(260 * step, 3, 20), color=INK, linewidths=0)
    drawing.name_rows(ax, playing)
    seen = pd.concat([real["score"], simulated.loc[simulated["share"] > 0.001, "score"]])
    ax.set(xlim=(seen.min() - 1.5, seen.max() + 1.5), ylim=(len(playing) - 0.45, -0.55))
    drawing.title(ax, "Real scores (dots) below simulated ones (bars)", x="Final score of one game")
    return ax
