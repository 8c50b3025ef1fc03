"""What a fit has to say: who is quick, what was read, and whether the model suits the sheet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gorilla_sim.commands.fit.compute import FILE, FitRequest, experiment_text
from gorilla_sim.errors import InputError
from gorilla_sim.model.terms import MAX_PLAYERS
from gorilla_sim.present import drawing
from gorilla_sim.present.document import PLAYER, Column, Part, Picture, Report, Table, Topic
from gorilla_sim.present.drawing import INK, colour
from gorilla_sim.present.words import code, counted, listed, named, rounded, span
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

MOST_LEFT_OUT = 5  # named in the answer
ASSUMED = (
    "Pace stands for all that makes a player score more. One who holds the gorilla, unless stated, seems slow.",
    "Pace may drift from game to game, and the answer is for now.",
)
_MEASURES = {"total": "Points in a game, all players together", "spread": "Swing of a player's score between games"}
_ODD = {
    ("total", "too low"): "The totals are lower than these rules usually give",
    ("total", "too high"): "The totals are higher than usual, as when someone holds the gorilla",
    ("spread", "too low"): "The scores swing less than those of single games do",
    ("spread", "too high"): "The scores swing more than usual, as when the rules change",
}


def report_of(results: Results) -> Report:
    request, tables = FitRequest.of(results), results.tables
    speeds = tables["speeds"]
    shown = speeds if len(speeds) <= MAX_PLAYERS else speeds[speeds["player"].isin(request.playing)]
    return Report(
        "Who is quick?",
        (*_who_is_quick(speeds, request), *_who_has_changed(tables.get("form"))),
        (
            Topic("Game by game", tuple(_game_by_game(results))),
            Topic("Everyone in the book", () if shown is speeds else (_paces(speeds, request),)),
            Topic("The stopwatch", tuple(_timings(tables.get("tempos")))),
            Topic("Does the model suit the sheet?", tuple(_check(results))),
        ),
        (*ASSUMED, *_seconds_assumed(request)),
        {FILE: experiment_text(results.info["fitted"])},
        table=_paces(shown, request),
        picture=Picture(
            "Who is quick",
            lambda: fitted_speeds(results),
            "At 1.2 a player is a fifth faster than the average, the dashed line. A solid point is surely off it.",
            "Each player's pace with its 95% interval.",
            "speeds.png",
        ),
        basis=(
            *what_was_read(request, tables.get("check")),
            f"The average pace is 1. Other commands take the sheet, or this folder's {code(FILE)}.",
        ),
        players=tuple(request.experiment.names),
        has_paces=True,
    )


def with_fit(report: Report, fit: Mapping[str, Any]) -> Report:
    """The report of a command that fitted a sheet first."""
    request = FitRequest(**fit["request"])
    speeds, read = pd.DataFrame(fit["speeds"]), what_was_read(request, pd.DataFrame(fit["check"]))
    return replace(
        report,
        basis=(*read, *_never_met(request, request.playing), *report.basis),
        sections=(*report.sections, _paces(speeds[speeds["player"].isin(request.playing)], request)),
        assumptions=(*report.assumptions, *ASSUMED),
        files={**report.files, FILE: experiment_text(fit["fitted"])},
        has_paces=True,
    )


def _standing(speeds: pd.DataFrame) -> pd.Series:
    """1 for each player who is surely quicker than the average, -1 if surely slower, and else 0."""
    pace = Estimate.of(speeds, "pace")
    return pd.Series(pace.surely_above(1).astype(int) - pace.surely_below(1), speeds.index)


def _ranked(speeds: pd.DataFrame, request: FitRequest) -> pd.DataFrame:
    """The quickest first, within each `group` that has played together."""
    group_of = {name: number for number, group in enumerate(request.groups, 1) for name in group}
    grouped = speeds.assign(group=[group_of.get(name, 1) for name in speeds["player"]])
    return grouped.sort_values(["group", "pace"], ascending=[True, False])


def _paces(speeds: pd.DataFrame, request: FitRequest) -> Table:
    rows = _ranked(speeds, request)
    ranges = [span(low, high, places=2) for low, high in zip(rows["pace_low"], rows["pace_high"], strict=True)]
    rows = rows.drop(columns=["pace_low", "pace_high"]).assign(range=ranges)
    pace = Column("pace", "Pace", "number", places=2), Column("range", "95% range", sort_by="pace")
    columns = [PLAYER, *pace, Column("games", "Games", "count")]
    if rows["group"].nunique() > 1:
        columns.append(Column("group", "Group", "count", best="low"))
    return Table("Each player's pace", rows, tuple(columns))


def _never_met(request: FitRequest, among: Sequence[str]) -> Iterator[str]:
    """A sentence if the scores cannot compare all of those players."""
    groups = [present for group in request.groups if (present := [name for name in group if name in among])]
    if len(groups) > 1:
        first, *others = map(_names, groups)
        yield f"No games link {first} with {' or with '.join(others)}, so how those groups compare is only a guess."
    played = [name for group in request.groups for name in group]
    if played and (new := [name for name in among if name not in played]):
        yield f"With no games yet, the pace of {_names(new)} is only a guess."


def what_was_read(request: FitRequest, check: pd.DataFrame | None) -> Iterator[str]:
    if sheet := request.scores:
        left_out = [each for each in sheet.left_out if each.lower() != "the column game"]  # it only numbers them
        yield _read(f"{counted(len(sheet.games), 'game')} of {_names(sheet.names)}", left_out, sheet.remarks)
    if times := request.times:
        count = sum(len(seconds) for actions in times.timings.values() for seconds in actions.values())
        yield _read(f"{counted(count, 'timing')} of {_names(times.timings)}", times.left_out, times.remarks)
    found = [] if check is None else zip(check["measure"], check["verdict"], strict=True)
    if odd := [_ODD[each] for each in found if each in _ODD]:
        yield f"{odd[0]}, so trust this less."


def _read(what: str, left_out: Sequence[str], remarks: Sequence[str]) -> str:
    if len(left_out) > MOST_LEFT_OUT:
        left_out = [*left_out[:MOST_LEFT_OUT], f"{len(left_out) - MOST_LEFT_OUT:,} more"]
    return " ".join([f"From {what}; left out {listed(left_out)}." if left_out else f"From {what}.", *remarks])


def _names(players: Iterable[str]) -> str:
    names = list(players)
    return listed(map(named, names)) if len(names) <= MAX_PLAYERS else f"{len(names)} people"


def _who_is_quick(speeds: pd.DataFrame, request: FitRequest) -> Iterator[str]:
    if len(request.groups) < 2:
        rows = _ranked(speeds, request)
        quick, slow = (list(rows["player"][_standing(rows) == side]) for side in (1, -1))
        if quick and slow:
            yield f"{_are(quick)} quicker than this table's average, and {_are(slow)} slower."
        elif quick or slow:
            yield f"{_are(quick or slow)} {'quicker' if quick else 'slower'} than this table's average."
        else:
            yield "Nobody is surely quicker or slower than this table's average, so far."
    yield from _never_met(request, list(speeds["player"]))


def _are(names: Sequence[str]) -> str:
    return f"{_names(names)} {'is' if len(names) == 1 else 'are'}"


def _who_has_changed(form: pd.DataFrame | None) -> Iterator[str]:
    """Only those who gained: paces are relative, so the others fall back as they do."""
    for name, rows in () if form is None else form.groupby("player", sort=False):
        (first, last), (_, least), (most, _) = np.log(Estimate.of(rows.iloc[[0, -1]], "pace"))
        if last - first > np.hypot(most - first, last - least):
            before, after = (rounded(pace) for pace in np.exp([first, last]))
            yield f"{named(str(name))} has gained on the others, from a pace of {before} to {after}."


def _game_by_game(results: Results) -> Iterator[Picture]:
    if "form" in results.tables and results.tables["form"]["game"].max() > 1:
        yield Picture(
            "Pace from game to game",
            lambda: form(results),
            "Each pace is beside the average at that time, so as one player gains the others fall back.",
            "Each player's pace at each game, with its 95% interval as a band.",
            "form.png",
        )


def _timings(tempos: pd.DataFrame | None) -> Iterator[Table]:
    if tempos is not None:
        columns = (
            PLAYER,
            Column("action", "Action"),
            Column("seconds", "Mean seconds", "number", best="low"),
            Column("timings", "Timings", "count"),
        )
        note = "An action that was not timed follows the player's others."
        yield Table("Seconds for each action", tempos, columns, note=note, names=2)


def _check(results: Results) -> Iterator[Part]:
    if (check := results.tables.get("check")) is None:
        return
    yield Picture(
        "Real scores beside simulated ones",
        lambda: fitted_scores(results),
        "If the model suits your table, your scores (the dots) lie mostly under its own (the bars).",
        "For each player, the distribution of simulated scores, with the real scores as dots.",
        "scores.png",
    )
    yield Table(
        "Totals and swings",
        check.assign(measure=check["measure"].map(_MEASURES), real=check["real"].round(1)),
        (
            Column("measure", "Measure"),
            Column("real", "Your sheet", "number"),
            Column("simulated", "Simulated", "number"),
            Column("verdict", "Yours is"),
        ),
        note="The interval holds 95% of simulated sheets like yours, which is too low or too high if outside 99%.",
    )


def _seconds_assumed(request: FitRequest) -> Iterator[str]:
    if not request.times:
        yield f"Scores tell only who is quicker, so seconds are still assumed. {code('fit --times')} measures them."
    elif len(request.times.timings) < len(request.experiment.players):
        yield "The seconds of those who were not timed follow from their scores, or are assumed."


# The pictures.

_FINE, _COARSE = (0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.25, 1.6, 2, 3), (0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 30)
BARS, DOTS = 0.55, 0.25  # of a row's height


def fitted_speeds(results: Results, ax: Axes | None = None) -> Axes:
    """Each player's pace from `fit`, with its 95% interval, the quickest first."""
    speeds, request = drawing.finished_table(results, "fit", "speeds"), FitRequest.of(results)
    rows = _ranked(speeds, request)
    names = list(rows["player"])
    if rows["group"].nunique() > 1:
        names = [f"{name}, group {group}" for name, group in zip(names, rows["group"], strict=True)]
    colours = list(map(colour, rows.index))
    ax = drawing.forest(ax, rows, "pace", names, reference=1, colours=colours, filled=_standing(rows) != 0)
    ax.set_xscale("log")
    ax.set_xlim(_ticked(ax.xaxis, rows))
    drawing.title(ax, "Who is quick", x="Pace beside the average, with 95% interval")
    return ax


def form(results: Results, ax: Axes | None = None) -> drawing.Drawn:
    """The pace of those who are playing, at each game of a `fit`. With `ax` they share one panel."""
    rows, request = _of_the_sheet(results, "form"), FitRequest.of(results)
    rows = rows[rows["player"].isin(request.playing)]
    own = {str(name): games for name, games in rows.groupby("player", sort=False)}
    made = drawing.panels(ax, list(own), "Pace from game to game, with 95% intervals", x="Game", shared=True)
    for panel, (name, games) in zip(cycle(made), own.items()):
        drawing.steps(panel, games["game"], games, "pace", request.experiment.names.index(name), label=name)
    for panel in made:
        panel.axhline(1, **drawing.DASHED)
        panel.set_yscale("log")
        panel.set_xlim(0.5, rows["game"].max() + 0.5)
        panel.locator_params("x", nbins=4, steps=None, integer=True)
    made[0].set_ylim(_ticked(made[0].yaxis, rows))
    if len(made) == 1:
        drawing.legend(made[0], {str(line.get_label()): line for line in made[0].lines if line.get_label() in own})
    return drawing.drawn_on(made)


def _ticked(axis: Axis, rows: pd.DataFrame) -> tuple[float, float]:
    """Ticks a logarithmic axis, on which twice as quick is as far from 1 as half as quick, and gives its limits."""
    low, high = min(rows["pace_low"].min(), 0.8) / 1.1, max(rows["pace_high"].max(), 1.25) * 1.1
    ticks = [tick for tick in (_FINE if high / low < 5 else _COARSE) if low <= tick <= high]
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    axis.set_ticks([], minor=True)
    return low, high


def _of_the_sheet(results: Results, name: str) -> pd.DataFrame:
    drawing.finished_table(results, "fit", "speeds")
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
