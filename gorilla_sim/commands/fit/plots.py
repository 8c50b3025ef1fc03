"""The fitted paces, now and game by game, and the real scores beside the simulated ones."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator, NullLocator

from gorilla_sim.commands.fit.compute import FitRequest
from gorilla_sim.commands.fit.report import ranked, standing
from gorilla_sim.errors import InputError
from gorilla_sim.present import drawing
from gorilla_sim.present.document import INK, colour
from gorilla_sim.present.drawing import DASHED, Drawn, drawn_on, finished_table, forest, panels
from gorilla_sim.store.results import Results

_FINE, _COARSE = (0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.25, 1.6, 2, 3), (0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30)
BARS, DOTS = 0.55, 0.25  # of a row's height


def fitted_speeds(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's pace from `fit`, with its 95% interval, the quickest first."""
    speeds, request = finished_table(results, "fit", "speeds"), FitRequest.of(results)
    rows = ranked(speeds, request)
    names = list(rows["player"])
    if rows["group"].nunique() > 1:
        names = [f"{name}, group {group}" for name, group in zip(names, rows["group"], strict=True)]
    ax = forest(ax, rows, "pace", names, reference=1, colours=list(map(colour, rows.index)), filled=standing(rows) != 0)
    ax.set_xscale("log")
    ax.set_xlim(_ticked(ax.xaxis, rows))
    drawing.title(ax, "Who is quick", x="Pace beside the average, with 95% interval")
    return ax


def form(results: Results, ax: Axes | None = None) -> Drawn:
    """The pace of those who are playing, at each game of a `fit`. With `ax` they share one panel."""
    rows, request = _of_the_sheet(results, "form"), FitRequest.of(results)
    rows = rows[rows["player"].isin(request.playing)]
    own = dict(list(rows.groupby("player", sort=False)))
    made = panels(ax, list(map(str, own)), "Pace from game to game, with 95% intervals", x="Game", shared=True)
    for panel, (name, games) in zip(cycle(made), own.items()):
        drawing.steps(panel, games["game"], games, "pace", request.experiment.names.index(str(name)), label=name)
    for panel in made:
        panel.axhline(1, **DASHED)
        panel.set_yscale("log")
        panel.set_xlim(0.5, rows["game"].max() + 0.5)
        panel.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    made[0].set_ylim(_ticked(made[0].yaxis, rows))
    if len(made) == 1:
        drawing.legend(made[0], {str(line.get_label()): line for line in made[0].lines if line.get_label() in own})
    return drawn_on(made)


def _ticked(axis: Axis, rows: pd.DataFrame) -> tuple[float, float]:
    """Ticks a logarithmic axis, on which twice as quick is as far from 1 as half as quick, and gives its limits."""
    low, high = min(rows["pace_low"].min(), 0.8) / 1.1, max(rows["pace_high"].max(), 1.25) * 1.1
    ticks = [tick for tick in (_FINE if high / low < 5 else _COARSE) if low <= tick <= high]
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    axis.set_minor_locator(NullLocator())
    return low, high


def _of_the_sheet(results: Results, name: str) -> pd.DataFrame:
    finished_table(results, "fit", "speeds")
    if name not in results.tables:
        raise InputError("This fit had only timings, so it has no games to draw.")
    return results.tables[name]


def fitted_scores(results: Results, ax: Axes | None = None) -> Axes:
    """For each player, the scores that the model gives at the fitted speeds, above those of the real games."""
    real, simulated = (_of_the_sheet(results, name) for name in ("real_scores", "simulated_scores"))
    names, request = list(results.speeds["player"]), FitRequest.of(results)
    playing = [name for name in request.playing if (real["player"] == name).any()]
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
