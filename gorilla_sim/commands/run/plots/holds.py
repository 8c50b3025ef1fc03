"""Pictures of holding the gorilla: the forced curves, and the fates that were observed."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gorilla_sim.commands.run.answer import situation_title
from gorilla_sim.commands.run.findings import arose, as_holding, curves_of
from gorilla_sim.commands.run.holding import ALL, EVEN_SECONDS
from gorilla_sim.commands.run.plots.players import key, places, table
from gorilla_sim.engine.records import HOLD_STEP, HOLD_STEPS
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.present.palette import INK, PAPER, marker
from gorilla_sim.present.plots import marks, style
from gorilla_sim.present.plots.panels import Drawn, drawn_on, panels, small_title
from gorilla_sim.store.results import Results

_HELD = {"seconds": "Seconds held", "cards": "Cards laid while holding"}
_NOTE = "At assumed tempos, with 95% intervals"
_GAIN = "Gain over calling at once\n(percentage points)"
_FATES = {"called": "Called", "scooped": "Scooped", "faulty": "Faulty call", "uncalled": "Nobody called"}


def risk(results: Results, ax: Axes | None = None, *, unit: str = "seconds", situation: str = ALL) -> Axes:
    """The chance of being scooped, against the seconds or cards for which a player is made to hold in a situation."""
    frame, own = _forced(results, unit, situation), ax is None
    ax = _risk(results, style.axes(ax, height=3.6), frame)
    ax.set_xlabel(f"{_HELD[unit]}. {_NOTE}")
    key(ax, results, frame["player"], below=own)
    return ax


def win_gain(results: Results, ax: Axes | None = None, *, unit: str = "seconds", situation: str = ALL) -> Axes:
    """The chance of winning gained or lost by one hold, against its seconds or cards, in a situation."""
    frame, own = _forced(results, unit, situation), ax is None
    ax = _gain(results, style.axes(ax, height=3.6), frame)
    style.title(ax, "What one hold does to the chance of winning", x=f"{_HELD[unit]}. {_NOTE}", y=_GAIN)
    key(ax, results, frame["player"], below=own)
    return ax


def situations(results: Results, *, unit: str = "seconds") -> Drawn:
    """As `win_gain`, on a new figure with a panel for each situation that arose."""
    players, names = _forced(results, unit)["player"], arose(_curves(results))
    if not names:
        raise InputError("No situation arose in this run, so there is none to draw.")
    meanings = StoredExperiment(**results.info["experiment"]).risk.situations
    axes = panels(None, len(names), "What one hold does to the chance of winning", _HELD[unit], shared=True)
    for ax, name in zip(axes, names, strict=True):
        _gain(results, ax, _forced(results, unit, name))
        small_title(ax, situation_title(name, meanings[name]), len(names))
    axes[0].set_ylabel(_GAIN, size=style.TEXT - 1)
    key(axes[0], results, players, below=True, title=_NOTE)
    return drawn_on(axes)


def fates(results: Results, ax: Axes | None = None, *, fate: str = "scooped") -> Axes:
    """The share of each player's holds that had met `fate` (called, faulty, scooped or uncalled) by each time.

    This is what the strategies did, and not the risk of holding longer: see `risk` for that.
    """
    if fate not in _FATES:
        raise InputError(f"There is no fate {fate!r}. {suggest(str(fate), _FATES)}")
    frame, own = _observed(results), ax is None
    ax = _fate(results, style.axes(ax, height=3.6), frame[frame["fate"] == fate])
    style.title(ax, f"How holds ended: {_FATES[fate].lower()}", x=f"Seconds held. {_NOTE}", y="Share of holds so far")
    key(ax, results, frame["player"], below=own)
    return ax


def risk_and_gain(results: Results) -> Figure:
    """By seconds on the left, and by cards on the right."""
    units, whole = list(_HELD if "holding" in results.tables else ["seconds"]), style.figure(height=5.6)
    grid = whole.subplots(2, len(units), sharex="col", sharey="row", squeeze=False, width_ratios=[5, 3][: len(units)])
    for (top, bottom), unit in zip(grid.T, units, strict=True):
        frame = _forced(results, unit)
        _risk(results, style.axes(top), frame, titled=unit == "seconds")
        _gain(results, style.axes(bottom), frame).set_xlabel(_HELD[unit])
    grid[1, 0].annotate("calling at once", (0, 0), (6, 4), textcoords="offset points", size=style.TEXT - 2, color=INK)
    style.title(grid[1, 0], "What one hold does to the chance of winning", x=_HELD["seconds"], y=_GAIN)
    whole.align_ylabels()
    key(grid[0, 0], results, frame["player"], below=True, title=_NOTE)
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
    key(panels[0], results, frame["player"], below=True, title=_NOTE)
    return whole


def _curves(results: Results) -> pd.DataFrame:
    few = table(results, "risk")
    return results.tables["holding"] if "holding" in results.tables else as_holding(few)


def _forced(results: Results, unit: str, situation: str = ALL) -> pd.DataFrame:
    curves = _curves(results)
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
    style.percent(ax.yaxis)
    if titled:
        style.title(ax, "The chance that a rival calls first", y="Chance of being scooped")
    return ax


def _gain(results: Results, ax: Axes, frame: pd.DataFrame) -> Axes:
    """Calling at once is what the rest are measured from, so it has one mark for everyone."""
    ax.axhline(0, color=INK, linewidth=0.9)
    ax.plot(0, 0, "o", color=INK, markerfacecolor=PAPER, markersize=6, zorder=3)
    _draw_forced(results, ax, frame, "win_gain")
    ax.margins(y=0.1)
    style.points(ax.yaxis)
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
    style.percent(ax.yaxis)
    return ax


def _draw(results: Results, ax: Axes, frame: pd.DataFrame, name: str) -> None:
    """Each player's figures against `x`: steps for the rows that are `close` together, and points for the rest."""
    close = frame.get("close", False)
    for player, place in places(results).items():
        own = frame["player"] == player
        if len(rows := frame[own & close]):
            every = max(len(rows) // 4, 1)  # markers tell the lines apart without colour, staggered to hide none
            look: dict[str, Any] = {"marker": marker(place), "markevery": (every * (place % 4 + 1) // 5, every)}
            marks.steps(ax, rows["x"], rows, name, place, markersize=4.5, **look)
        if len(rows := frame[own & ~(own & close)]):
            marks.points(ax, rows["x"], rows, name, place)
    ax.margins(x=0.03)
