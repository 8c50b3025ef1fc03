"""The pictures of a run, and of a batch."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from gorilla_sim.commands.run.curves import ALL, EVEN_SECONDS, figure_in
from gorilla_sim.commands.run.report import all_curves, arose, curves_of, situation_title
from gorilla_sim.engine.records import HOLD_STEP, HOLD_STEPS
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.present import drawing
from gorilla_sim.present.document import GRID, INK, MUTED, NEUTRAL, PAPER, POINT_SOURCES, colour, marker
from gorilla_sim.present.drawing import (
    DASHED,
    Drawn,
    drawn_on,
    finished_table,
    panels,
    reach,
)
from gorilla_sim.present.numbers import brief, rounded, span
from gorilla_sim.stats import share
from gorilla_sim.store.results import Results

# What the pictures of a run share: its tables, and a key to its players.


def table(results: Results, name: str) -> pd.DataFrame:
    return finished_table(results, "run", name)


def places(results: Results) -> dict[str, int]:
    """Each player's place in the line-up, which gives their colour."""
    return {name: place for place, name in enumerate(table(results, "summary")["player"])}


def key(ax: Axes, results: Results, shown: Iterable[str], bars: bool = False, title: str | None = None) -> None:
    """Names the players `shown`."""
    wanted, marks = set(shown), drawing.swatches(places(results), bars)
    drawing.legend(ax, {name: mark for name, mark in marks.items() if name in wanted}, title)


# Pictures of who wins a run, and why.

_WIN_RATE = "Share of games won"
_FIGURES: dict[str, Any] = {"ha": "right", "va": "center", "color": INK, "size": drawing.TEXT, "weight": "bold"}


def win_rates(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's win rate, with its 95% interval."""
    summary = table(results, "summary")
    ax = drawing.axes(ax, height=1.25 + drawing.rows_height(summary["player"]), grid="x")
    rows, rates = range(len(summary)), summary["win_rate"]
    ax.barh(rows, rates, height=0.62, color=[colour(row) for row in rows])
    ax.hlines(rows, summary["win_rate_low"], rates, color=PAPER, linewidth=2.6)  # so that a whisker shows on a dark bar
    ax.errorbar(rates, rows, xerr=reach(summary, "win_rate"), fmt="none", ecolor=INK, elinewidth=1.1, capsize=3)
    for row, rate in enumerate(rates):
        _beside(ax, row, rounded(rate, "percent"), 44)
    ax.set_xlim(0, min(1.005, 1.03 * summary["win_rate_high"].max()))
    _even_share(ax, len(summary))
    drawing.name_rows(ax, summary["player"])
    drawing.percent(ax.xaxis)
    drawing.title(ax, "Who wins", x=_WIN_RATE)
    return ax


def doubt(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's range of win rates as the speeds vary, beside their win rate at the stated speeds."""
    summary = table(results, "summary")
    if (ranges := results.tables.get("doubt")) is None:
        raise InputError("No player of this run has a doubt, so there is none to draw. Set players.NAME.doubt.")
    ax = drawing.axes(ax, height=1.25 + drawing.rows_height(summary["player"]), grid="x")
    rows, low, high = range(len(summary)), ranges["win_rate_low"], ranges["win_rate_high"]
    ax.barh(rows, high - low, 0.62, low, color=[colour(row) for row in rows], alpha=0.4)
    luck = ax.errorbar(summary["win_rate"], rows, xerr=reach(summary, "win_rate"), fmt="o", color=INK, ms=4, capsize=4)
    for row, ends in enumerate(zip(low, high, strict=True)):
        _beside(ax, row, span(*ends, "percent", places=0), 80)
    ax.set_xlim(0, min(1.005, 1.04 * max(high.max(), summary["win_rate_high"].max())))
    _even_share(ax, len(summary))
    drawing.name_rows(ax, summary["player"])
    drawing.percent(ax.xaxis)
    drawing.title(ax, "Who wins", x=_WIN_RATE)
    drawing.legend(ax, {"For all we know": Patch(color=MUTED, alpha=0.4), "At the stated speeds": luck[0]})
    return ax


def points(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's mean points a game from each source, and what their faulty calls lost, with 95% intervals."""
    frame, players = table(results, "points"), places(results)
    ax = drawing.axes(ax, height=3.3)
    width, sources = 0.8 / len(players), frame["source"].unique().tolist()
    x = frame["source"].map(sources.index) + (frame["player"].map(players) + 0.5) * width - 0.4
    lost = (frame["source"] == "faults").to_numpy()
    heights, errors = np.where(lost, -frame["points"], frame["points"]), reach(frame, "points")
    ax.bar(x, heights, width * 0.9, color=[colour(players[name]) for name in frame["player"]])
    ax.errorbar(x, heights, np.where(lost, errors[::-1], errors), fmt="none", ecolor=INK, elinewidth=1, capsize=1.5)
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.spines["bottom"].set_visible(False)
    ax.set_xticks(range(len(sources)), ["\n".join(POINT_SOURCES[source].rsplit(" ", 1)) for source in sources])
    drawing.title(ax, "Points by source", y="Mean points a game,\nwith 95% interval")
    key(ax, results, players, bars=True)
    return ax


def neighbours(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's win rate by who sits on their right, with 95% intervals."""
    frame, players = table(results, "neighbours"), places(results)
    ax = drawing.axes(ax, height=1.25 + max(drawing.rows_height(players), 0.1 * len(players) ** 2), grid="x")
    for name, place in players.items():
        rows = frame[frame["right"] == name]
        y = rows["player"].map(players) + 0.7 * ((place + 0.5) / len(players) - 0.5)
        ax.hlines(y, rows["win_rate_low"], rows["win_rate_high"], color=colour(place), linewidth=1.4)
        ax.plot(rows["win_rate"], y, marker(place), color=colour(place), markersize=7)
        if place % 2 == 0:
            ax.axhspan(place - 0.5, place + 0.5, color=MUTED, alpha=0.06, linewidth=0)
    _even_share(ax, len(players))
    drawing.name_rows(ax, players)
    drawing.percent(ax.xaxis)
    drawing.title(ax, "Win rate by right neighbour", x=_WIN_RATE)
    key(ax, results, frame["right"], title="On the player's right")
    return ax


def _beside(ax: Axes, row: int, text: str, width: int) -> None:
    """A figure that ends `width` points to the right of the axes."""
    ax.annotate(text, (1, row), (width, 0), ax.get_yaxis_transform(), "offset points", **_FIGURES)


def _even_share(ax: Axes, players: int) -> None:
    ax.axvline(1 / players, **DASHED)


# Pictures of holding the gorilla: the forced curves, and the fates that were observed.

_HELD = {"seconds": "Seconds held", "cards": "Cards laid while holding"}
_NOTE = "At assumed tempos, with 95% intervals"
_GAIN = "Gain over calling at once\n(percentage points)"
_FATES = {"called": "Called", "scooped": "Scooped", "faulty": "Faulty call", "uncalled": "Nobody called"}


def risk(results: Results, ax: Axes | None = None, *, unit: str = "seconds", situation: str = ALL) -> Axes:
    """The chance of being scooped, against the seconds or cards for which a player is made to hold in a situation."""
    frame = _forced(results, unit, situation)
    ax = _risk(results, drawing.axes(ax, height=3.6), frame)
    ax.set_xlabel(f"{_HELD[unit]}. {_NOTE}")
    key(ax, results, frame["player"])
    return ax


def win_gain(results: Results, ax: Axes | None = None, *, unit: str = "seconds", situation: str = ALL) -> Axes:
    """The chance of winning gained or lost by one hold, against its seconds or cards, in a situation."""
    frame = _forced(results, unit, situation)
    ax = _gain(results, drawing.axes(ax, height=3.6), frame)
    drawing.title(ax, "What one hold does to the win rate", x=f"{_HELD[unit]}. {_NOTE}", y=_GAIN)
    key(ax, results, frame["player"])
    return ax


def situations(results: Results, *, unit: str = "seconds") -> Drawn:
    """As `win_gain`, on a new figure with a panel for each situation that arose."""
    players, names = _forced(results, unit)["player"], arose(results)
    if not names:
        raise InputError("No situation arose in this run, so there is none to draw.")
    titles = [situation_title(name, results) for name in names]
    heading = "What one hold does to the win rate" if titles[1:] else drawing.label(titles[0], 50)
    axes = panels(None, titles, heading, _HELD[unit], shared=True)
    for ax, name in zip(axes, names, strict=True):
        _gain(results, ax, _forced(results, unit, name))
    axes[0].set_ylabel(_GAIN, size=drawing.TEXT - 1)
    key(axes[0], results, players, title=_NOTE)
    return drawn_on(axes)


def fates(results: Results, ax: Axes | None = None, *, fate: str = "scooped") -> Axes:
    """The share of each player's holds that had met `fate` (called, faulty, scooped or uncalled) by each time.

    This is what the strategies did, and not the risk of holding longer: see `risk` for that.
    """
    if fate not in _FATES:
        raise InputError(f"There is no fate {fate!r}. {suggest(str(fate), _FATES)}")
    frame = _observed(results)
    ax = _fate(results, drawing.axes(ax, height=3.6), frame[frame["fate"] == fate])
    drawing.title(ax, f"How holds ended: {_FATES[fate].lower()}", x=f"Seconds held. {_NOTE}", y="Share of holds so far")
    key(ax, results, frame["player"])
    return ax


def risk_and_gain(results: Results) -> Figure:
    """By seconds on the left, and by cards on the right."""
    units, whole = list(_HELD if "holding" in results.tables else ["seconds"]), drawing.figure(height=5.6)
    grid = whole.subplots(2, len(units), sharex="col", sharey="row", squeeze=False, width_ratios=[5, 3][: len(units)])
    for (top, bottom), unit in zip(grid.T, units, strict=True):
        frame = _forced(results, unit)
        _risk(results, drawing.axes(top), frame, titled=unit == "seconds")
        _gain(results, drawing.axes(bottom), frame).set_xlabel(_HELD[unit])
    grid[1, 0].annotate("calling at once", (0, 0), (6, 4), textcoords="offset points", size=drawing.TEXT - 2, color=INK)
    drawing.title(grid[1, 0], "What one hold does to the win rate", x=_HELD["seconds"], y=_GAIN)
    whole.align_ylabels()
    key(grid[0, 0], results, frame["player"], title=_NOTE)
    return whole


def all_fates(results: Results) -> Figure:
    """A panel for each fate that is common enough to be seen."""
    frame, whole = _observed(results), drawing.figure(height=3.0)
    seen = [fate for fate in _FATES if frame.loc[frame["fate"] == fate, "share"].max() >= 0.002] or ["called"]
    panels = whole.subplots(1, len(seen), sharey=True, squeeze=False)[0]
    for ax, fate in zip(panels, seen, strict=True):
        _fate(results, drawing.axes(ax), frame[frame["fate"] == fate])
        drawing.title(ax, _FATES[fate], x="Seconds held")
    panels[0].set(ylabel="Share of holds so far", ylim=(0, min(1.02, 1.08 * frame["share_high"].max())))
    key(panels[0], results, frame["player"], title=_NOTE)
    return whole


def _forced(results: Results, unit: str, situation: str = ALL) -> pd.DataFrame:
    table(results, "risk")
    curves = all_curves(results)
    if not curves["holds"].any():
        raise InputError("This run has no forced curves to draw. They need risk_games above 0, and a hold to replay.")
    for name, given in (("unit", unit), ("situation", situation)):
        if given not in (known := curves[name].unique().tolist()):
            raise InputError(f"This run's curves have no {name} {given!r}. {suggest(str(given), known)}")
    if (frame := curves_of(curves, unit, situation)).empty:
        raise InputError(f"The situation {situation!r} never arose in this run, so there is nothing to draw.")
    return frame


def _observed(results: Results) -> pd.DataFrame:
    """The fates until nearly all holds are over, since a few very long ones would squeeze the rest."""
    frame = table(results, "fates").dropna(subset="share")
    if frame.empty:
        raise InputError("Nobody in this run was ever able to call, so there are no holds to draw.")
    over = frame.groupby(["hold_seconds", "player"], observed=True)["share"].sum().groupby(level=0).min()
    return frame[frame["hold_seconds"] <= (over >= 0.998).idxmax()]


def _risk(results: Results, ax: Axes, frame: pd.DataFrame, titled: bool = True) -> Axes:
    _draw_forced(results, ax, frame, "risk")
    ax.set_ylim(0, 1.03)
    drawing.percent(ax.yaxis)
    if titled:
        drawing.title(ax, "The chance that a rival calls first", y="Chance of being scooped")
    return ax


def _gain(results: Results, ax: Axes, frame: pd.DataFrame) -> Axes:
    """Calling at once is what the rest are measured from, so it has one mark for everyone."""
    ax.axhline(0, color=INK, linewidth=0.9)
    ax.plot(0, 0, "o", color=INK, markerfacecolor=PAPER, markersize=6, zorder=3)
    _draw_forced(results, ax, frame, "win_gain")
    ax.margins(y=0.1)
    drawing.percent_points(ax.yaxis)
    return ax


def _draw_forced(results: Results, ax: Axes, frame: pd.DataFrame, name: str) -> None:
    """Calling at once stands apart, since a whole action lies between it and the shortest hold."""
    holds = frame["hold"]
    if frame["unit"].iloc[0] == "cards":
        order = frame["player"].factorize()[0]
        ax.set_xticks(holds.unique())
        frame = frame.assign(x=holds + 0.11 * (order - order.mean()) * min(1, 5 / (order.max() + 1)))
    else:
        ax.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
        frame = frame.assign(x=holds, close=(holds > 0) & (holds <= EVEN_SECONDS[-1]) & ("holding" in results.tables))
    _draw(results, ax, frame if name == "risk" else frame[holds > 0], name)
    if not holds.any():  # only calling at once was asked for
        ax.set_xlim(-0.05, 1)


def _fate(results: Results, ax: Axes, frame: pd.DataFrame) -> Axes:
    seconds = frame["hold_seconds"]
    _draw(results, ax, frame.assign(x=seconds, close=seconds < (HOLD_STEPS - 1) * HOLD_STEP / 1000), "share")
    ax.set_ylim(bottom=0)
    drawing.percent(ax.yaxis)
    return ax


def _draw(results: Results, ax: Axes, frame: pd.DataFrame, name: str) -> None:
    """Each player's figures against `x`: steps for the rows that are `close` together, and points for the rest."""
    close = frame.get("close", False)
    for player, place in places(results).items():
        own = frame["player"] == player
        if len(rows := frame[own & close]):
            every = max(len(rows) // 4, 1)  # markers tell the lines apart without colour, staggered to hide none
            look: dict[str, Any] = {"marker": marker(place), "markevery": (every * (place % 4 + 1) // 5, every)}
            drawing.steps(ax, rows["x"], rows, name, place, markersize=4.5, **look)
        if len(rows := frame[own & ~(own & close)]):
            drawing.points(ax, rows["x"], rows, name, place)
    ax.margins(x=0.03)


# Pictures of a run's games as a whole: how close, how long, and how often the lead changes hands.

_MOST_BARS = 60


def margins(results: Results, ax: Axes | None = None) -> Axes:
    """The spread of the winner's lead over the runner-up, with 95% intervals."""
    frame = table(results, "margins")
    ax = _histogram(drawing.axes(ax, height=2.8), frame, "margin", shift=-0.5)
    drawing.title(ax, "Winning margins", x="Lead over the runner-up, in points", y="Share of games")
    return ax


def lengths(results: Results, ax: Axes | None = None) -> Axes:
    """The spread of the games' lengths in seconds, with 95% intervals."""
    frame = table(results, "lengths")
    ax = _histogram(drawing.axes(ax, height=2.8), frame, "seconds", shift=0)
    drawing.title(ax, "Game lengths", x="Seconds of play, at assumed tempos", y="Share of games")
    return ax


def margins_and_lengths(results: Results) -> Figure:
    whole = drawing.figure(height=5.0)
    top, bottom = whole.subplots(2)
    margins(results, top)
    lengths(results, bottom)
    return whole


def comebacks(results: Results, ax: Axes | None = None) -> Axes:
    """How often the leader before the last round loses, with its 95% interval."""
    value, low, high = map(float, figure_in(table(results, "overall"), "comebacks", "value"))
    if math.isnan(value):
        raise InputError("No game of this run had one leader before its last round, so there are no comebacks to draw.")
    ax = drawing.axes(ax, height=1.4, grid="")
    ax.barh([0, 0], [1, value], color=[GRID, NEUTRAL])
    ax.errorbar([value], [0], xerr=[[max(value - low, 0)], [max(high - value, 0)]], fmt="none", ecolor=INK, capsize=4)
    ax.set(xlim=(0, 1), ylim=(-0.4, 0.4), yticks=[])
    ax.spines["bottom"].set_visible(False)
    drawing.percent(ax.xaxis)
    drawing.title(
        ax, "How often the last round topples the leader", x=f"{brief((value, low, high), 'percent')} of games"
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
    drawing.percent(ax.yaxis)
    return ax
