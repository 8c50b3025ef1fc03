"""Pictures of who wins a run, and why."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from gorilla_sim.commands.run.plots.players import key, places, table
from gorilla_sim.errors import InputError
from gorilla_sim.present.numbers import counted, decimals, interval, number
from gorilla_sim.present.palette import INK, MUTED, PAPER, colour, marker
from gorilla_sim.present.plots import style
from gorilla_sim.present.plots.marks import DASHED, reach
from gorilla_sim.present.wording import POINT_SOURCES
from gorilla_sim.store.results import Results

_WIN_RATE = "Win rate, with 95% interval (dashed: an even share)"
_FIGURES: dict[str, Any] = {"ha": "right", "va": "center", "color": INK, "size": style.TEXT, "weight": "bold"}


def win_rates(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's win rate, with its 95% interval."""
    summary = table(results, "summary")
    ax = style.axes(ax, height=1.25 + style.rows_height(summary["player"]), grid="x")
    rows, rates = range(len(summary)), summary["win_rate"]
    ax.barh(rows, rates, height=0.62, color=[colour(row) for row in rows])
    ax.hlines(rows, summary["win_rate_low"], rates, color=PAPER, linewidth=2.6)  # so that a whisker shows on a dark bar
    ax.errorbar(rates, rows, xerr=reach(summary, "win_rate"), fmt="none", ecolor=INK, elinewidth=1.1, capsize=3)
    for row, (rate, low, high) in enumerate(summary[["win_rate", "win_rate_low", "win_rate_high"]].to_numpy()):
        _beside(ax, row, number(rate, "percent", min(decimals(low, high, "percent"), 1)), 48)
    ax.set_xlim(0, min(1.005, 1.03 * summary["win_rate_high"].max()))
    _even_share(ax, len(summary))
    style.name_rows(ax, summary["player"])
    style.percent(ax.xaxis)
    style.title(ax, f"Win rates in {counted(summary['games'].iloc[0], 'game')}", x=_WIN_RATE)
    return ax


def doubt(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's range of win rates as the speeds vary, beside their win rate at the stated speeds."""
    summary, own = table(results, "summary"), ax is None
    if (ranges := results.tables.get("doubt")) is None:
        raise InputError("No player of this run has a doubt, so there is none to draw. Set players.NAME.doubt.")
    ax = style.axes(ax, height=1.25 + style.rows_height(summary["player"]), grid="x")
    rows, low, high = range(len(summary)), ranges["win_rate_low"], ranges["win_rate_high"]
    ax.barh(rows, high - low, 0.62, low, color=[colour(row) for row in rows], alpha=0.4)
    luck = ax.errorbar(summary["win_rate"], rows, xerr=reach(summary, "win_rate"), fmt="o", color=INK, ms=4, capsize=4)
    for row, ends in enumerate(zip(low, high, strict=True)):
        _beside(ax, row, interval(*ends, "percent", places=0), 96)
    ax.set_xlim(0, min(1.005, 1.04 * max(high.max(), summary["win_rate_high"].max())))
    _even_share(ax, len(summary))
    style.name_rows(ax, summary["player"])
    style.percent(ax.xaxis)
    style.title(ax, "Win rates, with the doubt about speeds", x="Win rate (dashed: an even share)")
    handles, names = (
        [Patch(color=MUTED, alpha=0.4), luck[0]],
        ["Doubt about speeds (95%)", "Stated speeds, with luck (95%)"],
    )
    if own:
        style.legend_below(style.figure_of(ax), handles, names)
    else:
        style.legend(ax, handles, names)
    return ax


def points(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's mean points a game from each source, and what their faulty calls lost, with 95% intervals."""
    frame, players, own = table(results, "points"), places(results), ax is None
    ax = style.axes(ax, height=3.3)
    width, sources = 0.8 / len(players), frame["source"].unique().tolist()
    x = frame["source"].map(sources.index) + (frame["player"].map(players) + 0.5) * width - 0.4
    lost = (frame["source"] == "faults").to_numpy()
    heights, errors = np.where(lost, -frame["points"], frame["points"]), reach(frame, "points")
    ax.bar(x, heights, width * 0.9, color=[colour(players[name]) for name in frame["player"]])
    ax.errorbar(x, heights, np.where(lost, errors[::-1], errors), fmt="none", ecolor=INK, elinewidth=1, capsize=1.5)
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.spines["bottom"].set_visible(False)
    ax.set_xticks(range(len(sources)), ["\n".join(POINT_SOURCES[source].rsplit(" ", 1)) for source in sources])
    style.title(ax, "Points by source", y="Mean points a game,\nwith 95% interval")
    key(ax, results, players, below=own, bars=True)
    return ax


def neighbours(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's win rate by who sits on their right, with 95% intervals."""
    frame, players, own = table(results, "neighbours"), places(results), ax is None
    ax = style.axes(ax, height=1.25 + max(style.rows_height(players), 0.1 * len(players) ** 2), grid="x")
    for name, place in players.items():
        rows = frame[frame["right"] == name]
        y = rows["player"].map(players) + 0.7 * ((place + 0.5) / len(players) - 0.5)
        ax.hlines(y, rows["win_rate_low"], rows["win_rate_high"], color=colour(place), linewidth=1.4)
        ax.plot(rows["win_rate"], y, marker(place), color=colour(place), markersize=7)
        if place % 2 == 0:
            ax.axhspan(place - 0.5, place + 0.5, color=MUTED, alpha=0.06, linewidth=0)
    _even_share(ax, len(players))
    style.name_rows(ax, players)
    style.percent(ax.xaxis)
    style.title(ax, "Win rate by right neighbour", x=_WIN_RATE)
    key(ax, results, frame["right"], below=own, title="On the player's right")
    return ax


def _beside(ax: Axes, row: int, text: str, width: int) -> None:
    """A figure that ends `width` points to the right of the axes."""
    ax.annotate(text, (1, row), (width, 0), ax.get_yaxis_transform(), "offset points", **_FIGURES)


def _even_share(ax: Axes, players: int) -> None:
    ax.axvline(1 / players, **DASHED)
