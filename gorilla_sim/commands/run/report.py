"""The report of a run: who wins, what holding costs, and why. Each picture follows the part that shows it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gorilla_sim.commands.run.compute import has_doubt
from gorilla_sim.commands.run.holding import arose, holding_advice, holding_parts
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import DEFAULT_SITUATIONS, StoredExperiment
from gorilla_sim.present import drawing
from gorilla_sim.present.assumptions import experiment_of, free_counting, under_rules
from gorilla_sim.present.document import PLAYER, STRATEGY, WIN_RATE, Column, Link, Part, Picture, Report, Table, Topic
from gorilla_sim.present.drawing import GRID, INK, MUTED, NEUTRAL, PAPER, colour
from gorilla_sim.present.playback import playbacks
from gorilla_sim.present.words import brief, code, counted, even_share, listed, named, rounded, span, stalling
from gorilla_sim.stats import Estimate, share
from gorilla_sim.store import EXAMPLE_GAMES
from gorilla_sim.store.folder import find_run
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Tables = Mapping[str, pd.DataFrame]


def report_of(results: Results) -> Report:
    experiment, summary, advice = experiment_of(results), results.summary, holding_advice(results)
    title, rates = "Who wins, and does holding pay?", results.tables.get("doubt", summary).filter(like="win_rate")
    first_picture, *other_pictures = _pictures_of_wins(results)
    score = Column("mean_score", "Mean score", "number", places=1)
    scooped = Column("scooped_share", "Holds scooped", "percent", best="low")
    in_full = Table(
        "Win rates at the stated speeds" if other_pictures else "Win rates in full",
        summary,
        (PLAYER, WIN_RATE, score, scooped, *_differing(summary)),
        note="A hold is scooped when a rival's call ends the round first.",
    )
    return Report(
        title if experiment.name == "experiment" else f"{experiment.name}: {title[0].lower()}{title[1:]}",
        tuple(filter(None, (who_wins(results.tables), advice))),
        alert=stalling(_overall(results, "ending_uncalled")),
        table=Table("Who wins", summary.assign(**rates), (PLAYER, WIN_RATE, *_differing(summary))),
        picture=first_picture,
        basis=tuple(_basis(results, experiment, has_curves=bool(advice))),
        sections=(
            Topic(in_full.title, (*other_pictures, in_full)),
            Topic("Holding the gorilla", tuple(holding_parts(results))),
            Topic("Where points come from", tuple(_points(results))),
            Topic("Who sits next to whom", tuple(_neighbours(results))),
            Topic("How close and how long games are", tuple(_games(results))),
        ),
        players=tuple(experiment.names),
        playbacks=playbacks(results.info.get(EXAMPLE_GAMES) or []),
        links=(Link("All experiments of this batch", "../report.html"),) if _is_in_a_batch(results) else (),
        progress="" if results.complete else _progress(results, experiment),
    )


def _differing(summary: pd.DataFrame) -> list[Column]:
    """How the players differ. One without a name is called after their strategy, which then needs no column."""
    named_so = all(map(str.startswith, summary["player"], summary["strategy"]))
    columns = [Column("tempo", "Tempo")] if named_so else [STRATEGY, Column("tempo", "Tempo")]
    return [column for column in columns if summary[column.name].nunique() > 1]


def _basis(results: Results, experiment: StoredExperiment, has_curves: bool) -> Iterator[str]:
    games, rules = counted(results.info["games"], "simulated game"), under_rules(experiment.rules)
    if "doubt" in results.tables:
        yield f"Simulated {rules}. The ranges are doubt about the players' speeds."
    else:
        yield f"From {games} {rules}, at assumed tempos."
    if len(best := _contenders(results.tables)) < len(experiment.players):
        yield from free_counting(results, best)
    if has_curves:
        absent = experiment.risk.situations.keys() - DEFAULT_SITUATIONS.keys() - set(arose(results))
        yield from (f"The situation {code(name)} never arose." for name in sorted(absent))


def _progress(results: Results, experiment: StoredExperiment) -> str:
    """How much of an unfinished run is done, and what is missing."""
    of = "of at most" if results.info["request"].get("precision") else "of"
    said = f"It has played {results.info['games']:,} {of} {counted(experiment.games, 'game')}."
    replayed, wanted = results.info["risk_games"], min(experiment.risk.games, experiment.games)
    if 0 < replayed < wanted:
        said += f" The risk of holding rests on {replayed:,} of {counted(wanted, 'game')}."
    lacks = {
        "the win rates with doubt": has_doubt(experiment) and "doubt" not in results.tables,
        "the risk of holding": wanted and not replayed,
        "the example games": True,
    }
    return f"{said} It still lacks {listed(filter(lacks.get, lacks))}."


def _is_in_a_batch(results: Results) -> bool:
    if not results.path:
        return False
    folder = results.path.absolute()
    batch = find_run(folder.parent, among_files=True)
    return batch is not None and folder.name in batch.inner_runs()


def _table(results: Results, name: str) -> pd.DataFrame:
    return drawing.finished_table(results, "run", name)


# Who wins. The answer claims only what the intervals allow.


def _contenders(tables: Tables) -> list[str]:
    """The player who won most, then those who are not surely behind them. A list of one names a winner."""
    ranked = tables["summary"].sort_values("win_rate", ascending=False, kind="stable")["player"].tolist()
    leads = tables["differences"][tables["differences"]["player"] == ranked[0]]
    behind = set(leads["rival"][Estimate.of(leads, "difference").surely_above()])
    return [player for player in ranked if player not in behind]


def who_wins(tables: Tables) -> str:
    """With any doubt about the speeds, its figures take that in."""
    rates, best = tables.get("doubt", tables["summary"]), _contenders(tables)
    top = rates[rates["player"].isin(best)]
    each = rounded(top["win_rate"].min(), "percent")
    if {brief(Estimate.of(row, "win_rate"), "percent") for _, row in top.iterrows()} != {each}:
        each = span(top["win_rate_low"].min(), top["win_rate_high"].max(), "percent")
    if len(best) == len(rates):
        return f"Nobody is surely ahead: each wins {each} of games."
    overtaking = rates[(rates["win_rate_high"] >= top["win_rate_low"].max()) & ~rates["player"].isin(best)]
    names = listed(map(named, best))
    if "doubt" in tables and len(overtaking):
        wins, rivals = "wins" if len(best) == 1 else "win", listed(map(named, overtaking["player"]), "or")
        return f"{names} {wins} most, {each} of games, unless {rivals} is faster than we think."
    if len(best) > 1:
        return f"{names} win most, too close to tell apart: {each} of games each."
    return f"{names} wins most: {each} of games, where an even share is {even_share(len(rates))}."


def _pictures_of_wins(results: Results) -> Iterator[Picture]:
    if "doubt" in results.tables:
        yield Picture(
            "Doubt and luck",
            lambda: doubt(results),
            "A bar is where the win rate may lie. The point is the win rate if the speeds are just as stated.",
            "A range of win rates for each player. The table has the numbers.",
            "doubt.png",
        )
    yield Picture(
        "Who wins",
        lambda: win_rates(results),
        "The dashed line is what each would win if all were equally good.",
        "Bar chart of each player's win rate. The table has the numbers.",
        "win_rates.png",
    )


def win_rates(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's win rate, with its 95% interval."""
    summary = _table(results, "summary")
    ax, rows = _rows_of_players(ax, summary["player"], "Who wins"), range(len(summary))
    rates, low, high = Estimate.of(summary, "win_rate")
    ax.barh(rows, rates, height=0.62, color=list(map(colour, rows)))
    ax.hlines(rows, low, rates, color=PAPER, linewidth=2.6)  # so that a whisker shows on a dark bar
    ax.errorbar(rates, rows, xerr=drawing.reach(summary, "win_rate"), fmt="none", ecolor=INK, elinewidth=1.1, capsize=3)
    ax.set_xlim(0, min(1.005, 1.03 * high.max()))
    _figures_beside(ax, (rounded(rate, "percent") for rate in rates), 44)
    return ax


def doubt(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's range of win rates as the speeds vary, beside their win rate at the stated speeds."""
    summary = _table(results, "summary")
    if "doubt" not in results.tables:
        raise InputError("No player of this run has a doubt, so there is none to draw. Set players.NAME.doubt.")
    ax, rows = _rows_of_players(ax, summary["player"], "Who wins"), range(len(summary))
    (_, low, high), luck = Estimate.of(results.doubt, "win_rate"), drawing.reach(summary, "win_rate")
    ax.barh(rows, high - low, 0.62, low, color=list(map(colour, rows)), alpha=0.4)
    stated = ax.errorbar(summary["win_rate"], rows, xerr=luck, fmt="o", color=INK, ms=4, capsize=4)
    ax.set_xlim(0, min(1.005, 1.04 * max(high.max(), summary["win_rate_high"].max())))
    _figures_beside(ax, (span(*ends, "percent", places=0) for ends in zip(low, high, strict=True)), 80)
    drawing.legend(ax, {"For all we know": drawing.swatch(MUTED, "s", alpha=0.4), "At the stated speeds": stated[0]})
    return ax


def _rows_of_players(ax: Axes | None, names: Iterable[str], title: str, least_height: float = 0) -> Axes:
    """Axes for win rates, with a dashed line at an even share."""
    names = list(names)
    ax = drawing.axes(ax, height=1.25 + max(drawing.rows_height(names), least_height), grid="x")
    ax.axvline(1 / len(names), **drawing.DASHED)
    drawing.name_rows(ax, names)
    drawing.percent(ax.xaxis)
    drawing.title(ax, title, x="Share of games won")
    return ax


def _figures_beside(ax: Axes, texts: Iterable[str], width: int) -> None:
    """One for each row. They end `width` points to the right of the axes."""
    look: dict[str, Any] = {"ha": "right", "va": "center", "color": INK, "size": drawing.TEXT, "weight": "bold"}
    for row, text in enumerate(texts):
        ax.annotate(text, (1, row), (width, 0), ax.get_yaxis_transform(), "offset points", **look)


# Where points come from, and who sits next to whom.

_SOURCES = {
    "path": "Own path",
    "gorilla": "Own gorilla",
    "passed_cards": "Passed cards",
    "passed_gorillas": "Passed gorillas",
    "faults": "Lost to faults",
    "bonus": "Bonus",
}


def _points(results: Results) -> Iterator[Part]:
    yield Picture(
        "Where points come from",
        lambda: points(results),
        "Passed cards are those left in the right neighbour's hand. What a faulty call loses is never banked.",
        "Bar chart of each player's mean points from each source. The table has the numbers.",
    )
    frame = results.points.assign(source=results.points["source"].map(_SOURCES))
    columns = (PLAYER, Column("source", "Source"), Column("points", "Points a game", "number"))
    yield Table("Points by source", frame, columns, names=2)


def points(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's mean points a game from each source, and what their faulty calls lost, with 95% intervals."""
    frame, ax = _table(results, "points"), drawing.axes(ax, height=3.3)
    (place, players), (source, sources) = frame["player"].factorize(), frame["source"].factorize()
    width, lost = 0.8 / len(players), (frame["source"] == "faults").to_numpy()
    x, errors = source + (place + 0.5) * width - 0.4, drawing.reach(frame, "points")
    heights = np.where(lost, -frame["points"], frame["points"])
    ax.bar(x, heights, width * 0.9, color=list(map(colour, place)))
    ax.errorbar(x, heights, np.where(lost, errors[::-1], errors), fmt="none", ecolor=INK, elinewidth=1, capsize=1.5)
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.spines["bottom"].set_visible(False)
    ax.set_xticks(range(len(sources)), ["\n".join(_SOURCES[each].rsplit(" ", 1)) for each in sources])
    drawing.title(ax, "Points by source", y="Mean points a game,\nwith 95% interval")
    drawing.legend(ax, drawing.swatches(players, bars=True))
    return ax


def _neighbours(results: Results) -> Iterator[Part]:
    if results.neighbours["player"].duplicated().any():  # with two players or fixed seats there is nothing to compare
        yield Picture(
            "Who sits on your right",
            lambda: neighbours(results),
            "Your right neighbour's leftover cards become your points. Seats matter where a row's marks lie apart.",
            "Dot chart of each player's win rate by right neighbour. The table has the numbers.",
        )
        columns = (PLAYER, Column("right", "On their right"), WIN_RATE)
        yield Table("Win rates by neighbour", results.neighbours, columns, names=2)


def neighbours(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's win rate by who sits on their right, with 95% intervals."""
    frame, players = _table(results, "neighbours"), list(results.summary["player"])
    ax = _rows_of_players(ax, players, "Win rate by right neighbour", least_height=0.1 * len(players) ** 2)
    for place, name in enumerate(players):
        rows = frame[frame["right"] == name]
        y = rows["player"].map(players.index) + 0.7 * ((place + 0.5) / len(players) - 0.5)
        drawing.points(ax, y, rows, "win_rate", place, across=True, markersize=7)
        if place % 2 == 0:
            ax.axhspan(place - 0.5, place + 0.5, color=MUTED, alpha=0.06, linewidth=0)
    drawing.legend(ax, drawing.swatches(players), "On the player's right")
    return ax


# The games as a whole: how close, how long, and how often the lead changes hands.

MOST_BARS = 60
_MEANS = {"rounds": "Rounds", "seconds": "Seconds of play", "margin": "Winning margin, in points"}
_SHARES = {
    "comebacks": "The leader before the last round loses",
    "ending_caught": "Enough gorillas are caught",
    "ending_no_gorillas": "No gorilla is left to draw",
    "ending_uncalled": "It stalls: nobody calls",
}


def _overall(results: Results, measure: str) -> Estimate:
    return Estimate.of(_table(results, "overall").set_index("measure").loc[measure], "value")


def _games(results: Results) -> Iterator[Part]:
    yield Picture(
        "How close and how long games are",
        lambda: _margins_and_lengths(results),
        "A margin of 0 is a tie. The clock counts play alone, and not the pauses between rounds.",
        "Histograms of winning margins and of game lengths. The table has their means.",
    )
    for title, names, column in (
        ("The average game", _MEANS, Column("value", "Mean", "number")),
        ("How games end", _SHARES, Column("value", "Share of games", "percent")),
    ):
        rows = results.overall.set_index("measure").loc[list(names)].rename(index=names).reset_index()
        yield Table(title, rows, (Column("measure", "Measure"), column))


def margins(results: Results, ax: Axes | None = None) -> Axes:
    """The spread of the winner's lead over the runner-up, with 95% intervals."""
    ax = _histogram(ax, _table(results, "margins"), "margin", shift=-0.5)
    drawing.title(ax, "Winning margins", x="Lead over the runner-up, in points", y="Share of games")
    return ax


def lengths(results: Results, ax: Axes | None = None) -> Axes:
    """The spread of the games' lengths in seconds, with 95% intervals."""
    ax = _histogram(ax, _table(results, "lengths"), "seconds", shift=0)
    drawing.title(ax, "Game lengths", x="Seconds of play, at assumed tempos", y="Share of games")
    return ax


def _margins_and_lengths(results: Results) -> drawing.Drawn:
    top, bottom = drawing.figure(height=5.0).subplots(2)
    return drawing.drawn_on([margins(results, top), lengths(results, bottom)])


def comebacks(results: Results, ax: Axes | None = None) -> Axes:
    """How often the leader before the last round loses, with its 95% interval."""
    value, low, high = estimate = _overall(results, "comebacks")
    if np.isnan(value):
        raise InputError("No game of this run had one leader before its last round, so there are no comebacks to draw.")
    ax = drawing.axes(ax, height=1.4, grid="")
    ax.barh([0, 0], [1, float(value)], color=[GRID, NEUTRAL])
    ax.errorbar([value], [0], xerr=np.clip([[value - low], [high - value]], 0, 1), fmt="none", ecolor=INK, capsize=4)
    ax.set(xlim=(0, 1), ylim=(-0.4, 0.4), yticks=[])
    ax.spines["bottom"].set_visible(False)
    drawing.percent(ax.xaxis)
    drawing.title(ax, "How often the last round topples the leader", x=f"{brief(estimate, 'percent')} of games")
    return ax


def _histogram(ax: Axes | None, frame: pd.DataFrame, name: str, shift: float) -> Axes:
    """Bars from the first value that occurs to the one that covers 99.9% of the games, merged if there are many."""
    ax, counts = drawing.axes(ax, height=2.8), frame["games"].to_numpy()
    total = counts.sum()
    first, last = np.searchsorted(counts.cumsum(), [1, 0.999 * total])
    step = math.ceil((last - first + 1) / MOST_BARS)
    starts = np.arange(first, last + 1, step)
    value, low, high = share(np.add.reduceat(counts[: starts[-1] + step], starts), total)
    middles = frame[name].to_numpy()[starts] + shift + step / 2
    # One shape for all the bars, with gaps between them: a patch each would take longer than the rest of the picture.
    edges = (middles[:, None] + np.array([-0.44, 0.44]) * step).ravel()
    ax.stairs(np.insert(value, np.arange(1, len(value)), 0), edges, fill=True, color=NEUTRAL, linewidth=0)
    ax.vlines(middles, low, high, color=INK, linewidth=1)
    ax.margins(x=0.01)
    ax.set_ylim(0, min(1.0, 1.15 * high.max()))
    ax.locator_params("x", nbins=10, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    ax.locator_params("y", nbins=5, steps=[1, 2, 5, 10])
    drawing.percent(ax.yaxis)
    return ax
