"""Pictures of holding the gorilla: the forced curves, and the fates that were observed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gorilla_sim.commands.run.plots.players import key, places, table
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.present.palette import INK
from gorilla_sim.present.plots import style
from gorilla_sim.store.results import Results

_HELD = "Seconds held, at assumed tempos (bands: 95% intervals)"
_FATES = {"called": "Called", "scooped": "Scooped", "faulty": "Faulty call", "uncalled": "Nobody called"}


def risk(results: Results, ax: Axes | None = None) -> Axes:
    """The chance of being scooped, against the seconds for which a player is made to hold."""
    frame, own = _forced(results), ax is None
    ax = _risk(results, style.axes(ax, height=3.6))
    key(ax, results, frame["player"], below=own)
    return ax


def win_gain(results: Results, ax: Axes | None = None) -> Axes:
    """The chance of winning gained or lost by one hold, against the seconds for which a player is made to hold."""
    frame, own = _forced(results), ax is None
    ax = _gain(results, style.axes(ax, height=3.6))
    key(ax, results, frame["player"], below=own)
    return ax


def fates(results: Results, ax: Axes | None = None, *, fate: str = "scooped") -> Axes:
    """The share of each player's holds that had met `fate` (called, faulty, scooped or uncalled) by each time.

    This is what the strategies did, and not the risk of holding longer: see `risk` for that.
    """
    if fate not in _FATES:
        raise InputError(f"There is no fate {fate!r}. {suggest(str(fate), _FATES)}")
    frame, own = _observed(results), ax is None
    ax = _fate(results, style.axes(ax, height=3.6), frame[frame["fate"] == fate])
    style.title(ax, f"How holds ended: {_FATES[fate].lower()}", x=_HELD, y="Share of holds so far")
    key(ax, results, frame["player"], below=own)
    return ax


def risk_and_gain(results: Results) -> Figure:
    whole = style.figure(height=6.0)
    top, bottom = whole.subplots(2, gridspec_kw={"hspace": 0.06})
    _risk(results, style.axes(top)).set_xlabel("")
    _gain(results, style.axes(bottom))
    whole.align_ylabels()
    key(top, results, _forced(results)["player"], below=True)
    return whole


def all_fates(results: Results) -> Figure:
    """A panel for each fate that is common enough to be seen."""
    frame, whole = _observed(results), style.figure(height=3.0)
    seen = [fate for fate in _FATES if frame.loc[frame["fate"] == fate, "share"].max() >= 0.002] or ["called"]
    panels = whole.subplots(1, len(seen), sharey=True, squeeze=False)[0]
    for ax, fate in zip(panels, seen, strict=True):
        _fate(results, style.axes(ax), frame[frame["fate"] == fate])
        style.title(ax, _FATES[fate], x="Seconds held")
    panels[0].set(ylabel="Share of holds so far", ylim=(0, min(1.02, 1.08 * frame["share_high"].max())))
    key(panels[0], results, frame["player"], below=True, title="At assumed tempos; bands are 95% intervals")
    return whole


def _forced(results: Results) -> pd.DataFrame:
    frame = table(results, "risk").dropna(subset="risk")
    if frame.empty:
        raise InputError("This run has no forced curves to draw. They need risk_games above 0, and a hold to replay.")
    return frame


def _observed(results: Results) -> pd.DataFrame:
    """The fates until nearly all holds are over, since a few very long ones would squeeze the rest."""
    frame = table(results, "fates").dropna(subset="share")
    if frame.empty:
        raise InputError("Nobody in this run was ever able to call, so there are no holds to draw.")
    over = frame.groupby(["hold_seconds", "player"], observed=True)["share"].sum().groupby(level=0).min()
    return frame[frame["hold_seconds"] <= (over >= 0.998).idxmax()]


def _risk(results: Results, ax: Axes) -> Axes:
    _curves(results, ax, _forced(results), "risk")
    ax.set_ylim(0, 1.03)
    style.percent(ax.yaxis)
    style.title(ax, "The chance that a rival calls first", x=_HELD, y="Chance of being scooped")
    return ax


def _gain(results: Results, ax: Axes) -> Axes:
    ax.axhline(0, color=INK, linewidth=0.9)
    _curves(results, ax, _forced(results), "win_gain")
    style.points(ax.yaxis)
    style.title(
        ax, "What one hold does to the chance of winning", x=_HELD, y="Gain over calling at once\n(percentage points)"
    )
    return ax


def _fate(results: Results, ax: Axes, frame: pd.DataFrame) -> Axes:
    _curves(results, ax, frame, "share")
    for place, line in enumerate(ax.lines[-frame["player"].nunique() :]):  # staggered, so that they hide no line
        line.set(markevery=(0.04 * place, 0.3), markersize=4.5, linewidth=1.5)
    ax.set_ylim(bottom=0)
    style.percent(ax.yaxis)
    return ax


def _curves(results: Results, ax: Axes, frame: pd.DataFrame, name: str) -> None:
    players, columns = frame["player"].to_numpy(), ["hold_seconds", name, f"{name}_low", f"{name}_high"]
    values = frame[columns].to_numpy(float)
    for player, place in places(results).items():
        if np.any(players == player):
            x, y, low, high = values[players == player].T
            style.curve(ax, x, y, low, high, place)
    ax.margins(x=0.015)
    if not values[:, 0].any():  # only calling at once was asked for
        ax.set_xlim(-0.05, 1)
