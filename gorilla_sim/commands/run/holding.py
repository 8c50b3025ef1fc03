"""What a run says of holding the gorilla: its advice, its part of the report, and its pictures."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gorilla_sim.commands.run.curves import ALL, SHORTEST
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.experiment.experiment import DEFAULT_SITUATIONS
from gorilla_sim.model.terms import COUNTED_FIELDS
from gorilla_sim.present import drawing
from gorilla_sim.present.assumptions import experiment_of
from gorilla_sim.present.document import PLAYER, Column, Part, Picture, Table
from gorilla_sim.present.drawing import INK, PAPER, marker
from gorilla_sim.present.words import counted, listed, named, situation, size, span
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The advice, which claims only what the intervals allow.


def holding_advice(results: Results, player: str | None = None) -> str:
    """One sentence, for a player or for the table. Empty without forced curves."""
    held, paying = _curves(results).query("hold > 0"), _paying_holds(results)
    if player is not None:
        held, paying = held[held["player"] == player], paying[paying["player"] == player]
    if held.empty:
        return ""
    if len(paying):
        return _where_it_pays(paying, experiment_of(results).risk.situations, held["player"].nunique())
    costs = Estimate.of(held[held["hold"] == held["hold"].min()], "win_gain")
    if not costs.surely_below().all():
        return "These games show no sure gain from holding the gorilla."
    cost = span(-costs.high.max(), -costs.low.min(), "points").replace("+", "")
    found = f"no fixed hold surely pays, and even the shortest costs {cost} percentage points of win rate"
    if better := _beating_instant(results):
        return f"The way {listed(map(named, better), 'or')} plays beats calling at once, though {found}."
    return f"Call at once: {found}."


def _beating_instant(results: Results) -> list[str]:
    """Those who surely win more than a player who calls at once, and is like them in all else."""
    experiment, leads = experiment_of(results), results.differences
    if experiment.seating == "fixed" and len(experiment.players) > 2:  # their neighbours differ too
        return []
    keys = {each.name: each.model_dump(exclude={"name", "label", "strategy"}) for each in experiment.players}
    callers = [each.name for each in experiment.players if each.strategy == "instant"]
    sure = leads[Estimate.of(leads, "difference").surely_above() & ~leads["player"].isin(callers)]
    pairs = zip(sure["player"], sure["rival"], strict=True)
    return list(dict.fromkeys(name for name, rival in pairs if rival in callers and keys[rival] == keys[name]))


def _paying_holds(results: Results) -> pd.DataFrame:
    """The best holds whose gain fresh games bear out, the greatest first.

    Among dozens of 95% intervals one is bound to miss, so each is first widened to make all hold together.
    """
    holds = results.tables.get("best_holds", _holding(results)).dropna(subset="win_gain")
    sure = Estimate.of(holds, "win_gain").bonferroni(len(holds)).surely_above()
    return holds[sure].sort_values("win_gain", ascending=False, kind="stable")


def _where_it_pays(paying: pd.DataFrame, situations: Mapping[str, str], players: int) -> str:
    """What a person can do comes first: a situation that needs no counting."""
    counts = paying["situation"].map(lambda name: _takes_counting(situations.get(name, "")))
    best = paying.iloc[counts.argmin()]
    gainers = paying["player"][paying["situation"] == best["situation"]].unique()
    whom = "everyone" if len(gainers) == players > 1 else listed(map(named, gainers))
    when = "on average" if best["situation"] == ALL else f"when {situation(situations[best['situation']])}"
    if counts.all():
        when += ", but only if counting takes no time"
    hold, gain = _hold_words(best["hold"], best["unit"]), size(Estimate.of(best, "win_gain"), "points")
    return (
        f"Holding pays for {whom} {when}: {hold} adds {gain} percentage points to {named(best['player'])}'s win rate."
    )


def _takes_counting(expression: str) -> bool:
    return not set(re.findall(r"\w+", expression.lower())).isdisjoint(COUNTED_FIELDS)


def _hold_words(hold: float, unit: str) -> str:
    if unit == "cards":
        return f"laying {counted(int(hold), 'more card')}"
    return "one more action" if hold == SHORTEST else f"waiting {hold:g} s"


def _holding(results: Results) -> pd.DataFrame:
    """`holding`, or else the few points of `risk` in its form."""
    few = drawing.finished_table(results, "run", "risk")
    if "holding" in results.tables:
        return results.holding
    return few.rename(columns={"hold_seconds": "hold"}).assign(situation=ALL, unit="seconds")


def _curves(results: Results, unit: str = "seconds", situation: str = ALL) -> pd.DataFrame:
    """Those rows of `holding`, for the players who were ever in the situation."""
    holding = _holding(results)
    return holding[(holding["unit"] == unit) & (holding["situation"] == situation)].dropna(subset="win_gain")


def arose(results: Results) -> list[str]:
    """The named situations in which anyone had a hold."""
    holding = _holding(results)
    return [name for name in holding["situation"][holding["holds"] > 0].unique() if name != ALL]


def _situation_title(results: Results, name: str) -> str:
    """A user's own is known by its name too."""
    if name == ALL:
        return "Any hold"
    words = situation(experiment_of(results).risk.situations[name])
    return f"When {words}" if name in DEFAULT_SITUATIONS else f"{name}: {words}"


# The details.

_GAINS = (
    Column("win_gain", "Win rate gained", "points"),
    Column("risk", "Scooped", "percent", best="low"),
    Column("score_gain", "Score gained", "change"),
)
_GAINS_NOTE = "Gains are those of one hold over calling at once. Win rate is in percentage points."


def holding_parts(results: Results) -> Iterator[Part]:
    if results.risk["risk"].notna().any():
        yield Picture(
            "The risk of holding",
            lambda: _risk_and_gain(results),
            "Wherever a player could have called, the game was played again with them holding on. Any hold lasts at "
            "least a whole action, hence the jump after 0. Below zero, calling at once is better.",
            "The chance of being scooped, and the chance of winning gained or lost, by the length of a hold.",
            "risk.png",
        )
        seconds = Column("hold_seconds", "Seconds held", "number")
        yield Table("Holds by length", results.risk, (PLAYER, seconds, *_GAINS), note=_GAINS_NOTE, names=2)
    if arose(results):
        yield Picture(
            "Holding, by situation",
            lambda: situations(results),
            "Holding pays where a band is above zero. The ring is calling at once.",
            "For each situation, the chance of winning gained or lost by the seconds held.",
            "situations.png",
        )
    if len(best := results.tables.get("best_holds", pd.DataFrame())):
        titles = [_situation_title(results, name) for name in best["situation"]]
        yield Table(
            "The best holds, on fresh games",
            best.assign(situation=titles, length=list(map(_hold_words, best["hold"], best["unit"]))),
            (PLAYER, Column("situation", "Situation"), Column("length", "Hold"), *_GAINS),
            note=f"Each was measured again on other games, since the best of many is partly luck. {_GAINS_NOTE}",
            names=2,
        )
    if results.fates["share"].notna().any():
        yield Picture(
            "How holds ended",
            lambda: _all_fates(results),
            "How each player's holds really ended. This is not the risk of holding longer: they chose when to stop.",
            "The share of holds that had ended in a call, a faulty call or a scoop, by the seconds held.",
        )


# The pictures: the forced curves, and the fates that were observed.

CLOSE = 0.25  # seconds: figures that are no farther apart are drawn as steps
_HELD = {"seconds": "Seconds held", "cards": "Cards laid while holding"}
_FATES = {"called": "Called", "scooped": "Scooped", "faulty": "Faulty call", "uncalled": "Nobody called"}
_RISK_TITLE, _RISK = "The chance that a rival calls first", "Chance of being scooped"
_GAIN_TITLE, _GAIN = "What one hold does to the win rate", "Gain over calling at once\n(percentage points)"
_NOTE = "At assumed tempos, with 95% intervals"


def risk(results: Results, ax: Axes | None = None, *, unit: str = "seconds", situation: str = ALL) -> Axes:
    """The chance of being scooped, against the seconds or cards for which a player is made to hold in a situation."""
    frame, ax = _forced(results, unit, situation), drawing.axes(ax, height=3.6)
    _draw_risk(ax, results, frame)
    drawing.title(ax, _RISK_TITLE, x=f"{_HELD[unit]}. {_NOTE}", y=_RISK)
    _name_players(ax, results, frame)
    return ax


def win_gain(results: Results, ax: Axes | None = None, *, unit: str = "seconds", situation: str = ALL) -> Axes:
    """The chance of winning gained or lost by one hold, against its seconds or cards, in a situation."""
    frame, ax = _forced(results, unit, situation), drawing.axes(ax, height=3.6)
    _draw_gain(ax, results, frame)
    drawing.title(ax, _GAIN_TITLE, x=f"{_HELD[unit]}. {_NOTE}", y=_GAIN)
    _name_players(ax, results, frame)
    return ax


def situations(results: Results, *, unit: str = "seconds") -> drawing.Drawn:
    """As `win_gain`, on a new figure with a panel for each situation that arose."""
    frame, names = _forced(results, unit), arose(results)
    if not names:
        raise InputError("No situation arose in this run, so there is none to draw.")
    titles = [_situation_title(results, name) for name in names]
    heading = _GAIN_TITLE if len(titles) > 1 else drawing.label(titles[0], 40)
    axes = drawing.panels(None, titles, heading, _HELD[unit], shared=True)
    for ax, name in zip(axes, names, strict=True):
        _draw_gain(ax, results, _forced(results, unit, name))
    axes[0].set_ylabel(_GAIN, size=drawing.TEXT - 1)
    _name_players(axes[0], results, frame, _NOTE)
    return drawing.drawn_on(axes)


def fates(results: Results, ax: Axes | None = None, *, fate: str = "scooped") -> Axes:
    """The share of each player's holds that had met `fate` (called, faulty, scooped or uncalled) by each time.

    This is what the strategies did, and not the risk of holding longer: see `risk` for that.
    """
    if fate not in _FATES:
        raise InputError(f"There is no fate {fate!r}. {suggest(str(fate), _FATES)}")
    frame, ax = _observed(results), drawing.axes(ax, height=3.6)
    _draw_fate(ax, results, frame[frame["fate"] == fate])
    drawing.title(ax, f"How holds ended: {_FATES[fate].lower()}", x=f"Seconds held. {_NOTE}", y="Share of holds so far")
    _name_players(ax, results, frame)
    return ax


def _risk_and_gain(results: Results) -> drawing.Drawn:
    """By seconds on the left, and by cards on the right."""
    units, whole = _holding(results)["unit"].unique(), drawing.figure(height=5.6)
    grid = whole.subplots(2, len(units), sharex="col", sharey="row", squeeze=False, width_ratios=[5, 3][: len(units)])
    for (top, bottom), unit in zip(grid.T, units, strict=True):
        frame = _forced(results, unit)
        _draw_risk(drawing.axes(top), results, frame)
        _draw_gain(drawing.axes(bottom), results, frame)
        bottom.set_xlabel(_HELD[unit])
    top, bottom = grid[:, 0]
    bottom.annotate("calling at once", (0, 0), (6, 4), textcoords="offset points", size=drawing.TEXT - 2, color=INK)
    drawing.title(top, _RISK_TITLE, y=_RISK)
    drawing.title(bottom, _GAIN_TITLE, x=_HELD["seconds"], y=_GAIN)
    whole.align_ylabels([top, bottom])
    _name_players(top, results, frame, _NOTE)
    return grid


def _all_fates(results: Results) -> drawing.Drawn:
    """A panel for each fate that is common enough to be seen."""
    frame = _observed(results)
    seen = [fate for fate in _FATES if frame.loc[frame["fate"] == fate, "share"].max() >= 0.002] or ["called"]
    (axes,) = grid = drawing.figure(height=3.0).subplots(1, len(seen), sharey=True, squeeze=False)
    for ax, fate in zip(axes, seen, strict=True):
        _draw_fate(drawing.axes(ax), results, frame[frame["fate"] == fate])
        drawing.title(ax, _FATES[fate], x="Seconds held")
    axes[0].set(ylabel="Share of holds so far", ylim=(0, min(1.02, 1.08 * frame["share_high"].max())))
    _name_players(axes[0], results, frame, _NOTE)
    return grid


def _forced(results: Results, unit: str, situation: str = ALL) -> pd.DataFrame:
    holding = _holding(results)
    if not holding["holds"].any():
        raise InputError("This run has no forced curves to draw. They need risk_games above 0, and a hold to replay.")
    for name, given in (("unit", unit), ("situation", situation)):
        if given not in (known := holding[name].unique().tolist()):
            raise InputError(f"This run's curves have no {name} {given!r}. {suggest(str(given), known)}")
    if (frame := _curves(results, unit, situation)).empty:
        raise InputError(f"The situation {situation!r} never arose in this run, so there is nothing to draw.")
    return frame


def _observed(results: Results) -> pd.DataFrame:
    """The fates until nearly all holds are over, since a few very long ones would squeeze the rest."""
    frame = drawing.finished_table(results, "run", "fates").dropna(subset="share")
    if frame.empty:
        raise InputError("Nobody in this run was ever able to call, so there are no holds to draw.")
    over = frame.groupby(["hold_seconds", "player"], observed=True)["share"].sum().groupby(level=0).min()
    return frame[frame["hold_seconds"] <= (over >= 0.998).idxmax()]


def _draw_risk(ax: Axes, results: Results, frame: pd.DataFrame) -> None:
    """Calling at once stands apart, since a whole action lies between it and the shortest hold."""
    x = _along_holds(ax, frame)
    for _, rows in frame.groupby(frame["hold"] > 0):
        _draw(ax, results, rows, x, "risk")
    ax.set_ylim(0, 1.03)
    drawing.percent(ax.yaxis)


def _draw_gain(ax: Axes, results: Results, frame: pd.DataFrame) -> None:
    """Calling at once is what the rest are measured from, so it has one mark for everyone."""
    ax.axhline(0, color=INK, linewidth=0.9)
    ax.plot(0, 0, "o", color=INK, markerfacecolor=PAPER, markersize=6, zorder=3)
    _draw(ax, results, frame[frame["hold"] > 0], _along_holds(ax, frame), "win_gain")
    ax.margins(y=0.1)
    drawing.percent_points(ax.yaxis)


def _draw_fate(ax: Axes, results: Results, frame: pd.DataFrame) -> None:
    _draw(ax, results, frame, frame["hold_seconds"], "share")
    ax.set_ylim(bottom=0)
    drawing.percent(ax.yaxis)


def _along_holds(ax: Axes, frame: pd.DataFrame) -> pd.Series[float]:
    """Marks the axis, and gives each row's place on it. At a number of cards the players stand side by side."""
    if frame["unit"].iloc[0] == "cards":
        ax.set_xticks(frame["hold"].unique())
        order = frame["player"].factorize()[0]
        return frame["hold"].add(0.11 * (order - order.mean()) * min(1, 5 / (order.max() + 1)))
    ax.locator_params("x", nbins=5, steps=[1, 2, 5, 10])
    return frame["hold"]


def _draw(ax: Axes, results: Results, frame: pd.DataFrame, x: pd.Series[float], name: str) -> None:
    """Each player's figures against `x`: steps for those that are `CLOSE` together, and points for the rest."""
    players, figures, along = frame["player"].to_numpy(), Estimate.of(frame, name), x[frame.index].to_numpy()
    for place, player in enumerate(results.summary["player"]):
        (rows,) = np.nonzero(players == player)
        gaps = np.diff(along[rows], prepend=-np.inf, append=np.inf)
        is_close = np.minimum(gaps[:-1], gaps[1:]) <= CLOSE
        if len(close := rows[is_close]):
            every = max(len(close) // 4, 1)  # markers tell the lines apart without colour, staggered to hide none
            look = {"marker": marker(place), "markersize": 4.5, "markevery": (every * (place % 4 + 1) // 5, every)}
            drawing.steps(ax, along[close], figures.at(close).columns(name), name, place, **look)
        if len(apart := rows[~is_close]):
            drawing.points(ax, along[apart], figures.at(apart).columns(name), name, place)
    ax.margins(x=0.03)


def _name_players(ax: Axes, results: Results, frame: pd.DataFrame, title: str | None = None) -> None:
    marks, shown = drawing.swatches(results.summary["player"]), set(frame["player"])
    drawing.legend(ax, {name: mark for name, mark in marks.items() if name in shown}, title)
