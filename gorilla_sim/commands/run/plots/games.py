"""Pictures of a run's games as a whole: how close, how long, and how often the lead changes hands."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gorilla_sim.commands.run.findings import figure_in
from gorilla_sim.commands.run.plots.players import table
from gorilla_sim.errors import InputError
from gorilla_sim.present.numbers import estimate
from gorilla_sim.present.palette import GRID, INK, MUTED, NEUTRAL
from gorilla_sim.present.plots import style
from gorilla_sim.stats.intervals import share
from gorilla_sim.store.results import Results

_MOST_BARS = 60


def margins(results: Results, ax: Axes | None = None) -> Axes:
    """The spread of the winner's lead over the runner-up, with 95% intervals."""
    frame = table(results, "margins")
    ax = _histogram(style.axes(ax, height=2.8), frame, "margin", shift=-0.5)
    style.title(ax, "Winning margins", x="Lead over the runner-up, in points", y="Share of games")
    return ax


def lengths(results: Results, ax: Axes | None = None) -> Axes:
    """The spread of the games' lengths in seconds, with 95% intervals."""
    frame = table(results, "lengths")
    ax = _histogram(style.axes(ax, height=2.8), frame, "seconds", shift=0)
    style.title(ax, "Game lengths", x="Seconds of play, at assumed tempos", y="Share of games")
    return ax


def comebacks(results: Results, ax: Axes | None = None) -> Axes:
    """How often the leader before the last round loses, with its 95% interval."""
    value, low, high = map(float, figure_in(table(results, "overall"), "comebacks", "value"))
    if math.isnan(value):
        raise InputError("No game of this run had one leader before its last round, so there are no comebacks to draw.")
    ax = style.axes(ax, height=1.4, grid="")
    ax.barh([0, 0], [1, value], color=[GRID, NEUTRAL])
    ax.errorbar([value], [0], xerr=[[max(value - low, 0)], [max(high - value, 0)]], fmt="none", ecolor=INK, capsize=4)
    ax.set(xlim=(0, 1), ylim=(-0.4, 0.4), yticks=[])
    ax.spines["bottom"].set_visible(False)
    style.percent(ax.xaxis)
    style.title(
        ax, "How often the leader before the last round loses", x=f"{estimate(value, low, high, 'percent')} of games"
    )
    return ax


def _histogram(ax: Axes, frame: pd.DataFrame, name: str, shift: float) -> Axes:
    """Bars from the first value that occurs to the one that covers 99.9% of the games, merged if there are many."""
    counts = frame["games"].to_numpy()
    total = counts.sum()
    first, last = np.searchsorted(counts.cumsum(), [1, 0.999 * total])
    step = math.ceil((last - first + 1) / _MOST_BARS)
    starts = np.arange(first, last + 1, step)
    value, low, high = share(np.add.reduceat(counts[: starts[-1] + step], starts), total)
    middles = frame[name].to_numpy()[starts] + shift + step / 2
    # One shape for all the bars, with gaps between them: a patch each would take longer than the rest of the picture.
    edges = (middles[:, None] + np.array([-0.44, 0.44]) * step).ravel()
    ax.stairs(np.insert(value, np.arange(1, len(value)), 0), edges, fill=True, color=NEUTRAL, linewidth=0)
    ax.vlines(middles, low, high, color=INK, linewidth=1)
    ax.margins(x=0.01)
    ax.set_ylim(0, min(1.0, 1.15 * high.max()))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    note = "Whiskers: 95% intervals" + ("; up to 0.1% is cut off" if counts[starts[-1] + step :].any() else "")
    ax.text(1, 1.06, note, transform=ax.transAxes, ha="right", color=MUTED, size=8.5)
    style.percent(ax.yaxis)
    return ax
