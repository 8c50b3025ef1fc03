"""A fit's page."""

from collections.abc import Iterator

import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.fit.answer import (
    doubts_of_the_model,
    how_they_play,
    seconds_assumed,
    speeds_in_words,
    what_was_read,
    who_is_quick,
)
from gorilla_sim.commands.fit.checking import DRAWS, SHEETS_EACH
from gorilla_sim.commands.fit.experiment_file import FILE, experiment_text
from gorilla_sim.commands.fit.request import FitRequest
from gorilla_sim.commands.fit.speeds import PRIOR_DOUBT
from gorilla_sim.inputs.shell import command_line
from gorilla_sim.present.document import Column, Picture, Prose, Report, Section, Table
from gorilla_sim.present.wording import code
from gorilla_sim.store.results import Results

_MEASURES = {"total": "Points in a game, all players together", "spread": "Swing of a player's score between games"}
ASSUMED = (
    "Speed stands for all that makes a player score more than their stated tempo and strategy would, and is taken to "
    "be the same in every game.",
    f"Before the sheet was read, each speed was taken to be as stated, with its stated doubt or else {PRIOR_DOUBT}.",
)


def report_of(results: Results) -> Report:
    request, tables = FitRequest.of(results), results.tables
    answer = [who_is_quick(tables["speeds"], request), speeds_in_words(tables["speeds"]), *what_was_read(request)]
    if "check" in tables:
        suits = "The model often gives sheets like this one, as far as totals and swings can tell."
        answer += list(doubts_of_the_model(tables["check"])) or [suits]
    sections = [_speeds_picture(results), speeds_table(tables["speeds"]), *_evidence(results), *_what_next(results)]
    return Report(
        "The players' speeds",
        (*answer, *how_they_play(request), *seconds_assumed(request)),
        tuple(sections),
        assumptions=ASSUMED,
        files={FILE: experiment_text(results.info["fitted"])},
        players=tuple(request.experiment.names),
        ranges="The range beside a figure is its 95% interval: how much your own games or timings leave unknown. Only "
        "more of those will narrow it.",
    )


def _speeds_picture(results: Results) -> Picture:
    return Picture(
        "Who is quick",
        lambda: plots_of(results).fitted_speeds(results),
        "At 1.2 a player does everything a fifth faster than at 1, the dashed line. A solid point is surely off it.",
        "Each player's speed with its 95% interval.",
        "speeds.png",
    )


def speeds_table(speeds: pd.DataFrame) -> Table:
    columns = (Column("player", "Player"), Column("speed", "Speed", "number"), Column("games", "Games", "count"))
    return Table("Speeds", speeds, columns, headline=True, note="They are scaled so that the table's average is 1.")


def _evidence(results: Results) -> Iterator[Section]:
    if "tempos" in results.tables:
        columns = (
            Column("player", "Player"),
            Column("action", "Action"),
            Column("seconds", "Mean seconds", "number", best="low"),
            Column("timings", "Timings", "count"),
        )
        note = "From the stopwatch alone. An action that was not timed follows the player's others."
        yield Table("Tempos that were timed", results.tables["tempos"], columns, headline=True, note=note, names=2)
    if "check" in results.tables:
        yield Picture(
            "Real scores beside simulated ones",
            lambda: plots_of(results).fitted_scores(results),
            "The bars are the model's scores at the fitted speeds, and the dots below them are the sheet's. "
            "If the model suits your table, the dots lie mostly under the bars.",
            "For each player, the distribution of simulated scores, with the real scores as dots.",
            "scores.png",
        )
        check = results.tables["check"]
        yield Table(
            "Does the model suit the sheet?",
            check.assign(measure=check["measure"].map(_MEASURES), real=check["real"].round(1)),
            (
                Column("measure", "Measure"),
                Column("real", "Your sheet", "number"),
                Column("simulated", "Simulated sheets", "number"),
                Column("verdict", "Yours is"),
            ),
            note=f"The interval holds 95% of {DRAWS * SHEETS_EACH:,} simulated sheets with the same games and players. "
            "Yours is called too low or too high if it is outside 99% of them.",
        )


def _what_next(results: Results) -> Iterator[Prose]:
    if results.path:
        words = (
            f"{code(FILE)} holds each speed and its doubt. Give it to {code('run')} for the win rates, to "
            f"{code('advise')} for what each player should change, or to {code('handicap')} for a fair table:"
        )
        command = command_line(["gorilla-sim", "handicap", str(results.path / FILE)])
        yield Prose("What next", (words,), to_copy=command, headline=True)
