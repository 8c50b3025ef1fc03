"""A fit in words: what was read, who is quick, and whether the model suits the sheet."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.fit.compute import FILE, FitRequest, experiment_text
from gorilla_sim.commands.fit.speeds import CHECK_DRAWS, PRIOR_DOUBT, SHEETS_EACH
from gorilla_sim.inputs.caller import command_line
from gorilla_sim.present.document import Column, Picture, Prose, Report, Section, Table, code, listed, named
from gorilla_sim.present.numbers import counted, estimate, number
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

# What a fit's figures show.


class Standing(NamedTuple):
    """Those who are surely off the table's average speed, the farthest first."""

    quicker: pd.DataFrame
    slower: pd.DataFrame


def standing(speeds: pd.DataFrame) -> Standing:
    # Two players have one ratio between them, so only a larger table is several comparisons.
    comparisons = len(speeds) if len(speeds) > 2 else 1
    logs = Estimate(*np.log(Estimate.of(speeds, "speed"))).bonferroni(comparisons)
    return Standing(
        speeds[logs.surely_above()].sort_values("speed", ascending=False),
        speeds[logs.surely_below()].sort_values("speed"),
    )


# A fit in sentences: what was read, who is quick, and whether the model suits the sheet.

MOST_NAMED = 8  # of what was left out
_MISFITS = {
    "total": "add up to {real} points a game, where the model's add up to {usual}",
    "spread": "swing by {real} points from game to game, where the model's swing by {usual}",
}
_CAUSES = {
    ("total", "too low"): "Are they the scores of single rounds, or does a game end sooner at your table?",
    ("total", "too high"): "Do you hold the gorilla, count points in another way, or play more rounds?",
    ("spread", "too low"): "Is each figure one game's own score?",
    ("spread", "too high"): "A player may have changed, or the games may not all have had the same rules.",
}


def what_was_read(request: FitRequest) -> Iterator[str]:
    if sheet := request.scores:
        yield _read(f"{counted(len(sheet.games), 'game')} of {_names(sheet.names)}", sheet.left_out, sheet.remarks)
    if times := request.times:
        count = sum(len(seconds) for actions in times.timings.values() for seconds in actions.values())
        yield _read(f"{counted(count, 'timing')} of {_names(times.timings)}", times.left_out, times.remarks)


def _names(players: Iterable[str]) -> str:
    return listed(map(named, players))


def _read(what: str, left_out: Sequence[str], remarks: Sequence[str]) -> str:
    shown = [*left_out[:MOST_NAMED], *[f"{len(left_out) - MOST_NAMED:,} more"] * (len(left_out) > MOST_NAMED)]
    return " ".join([f"Read {what}{f'; left out {listed(shown)}' if shown else ''}.", *remarks])


def who_is_quick(speeds: pd.DataFrame, request: FitRequest) -> str:
    quicker, slower = standing(speeds)
    alike = len({(player.tempo, player.strategy) for player in request.experiment.players}) == 1
    average = "this table's average" + ("" if alike else ", once each one's stated tempo and strategy are allowed for")
    if quicker.empty and slower.empty:
        return f"Nobody is surely quicker or slower than {average}. More games would narrow the intervals."
    sides = [(rows, word) for rows, word in ((quicker, "quicker"), (slower, "slower")) if len(rows)]
    said = [f"{_names(rows['player'])} {'is' if len(rows) == 1 else 'are'} surely {word}" for rows, word in sides]
    return f"{', and '.join(said)}{',' * (len(said) > 1)} than {average}."


def speeds_in_words(speeds: pd.DataFrame) -> str:
    rows = speeds.sort_values("speed", ascending=False).to_dict("records")
    each = (f"{named(row['player'])} {estimate(*Estimate.of(row, 'speed'))}" for row in rows)
    return f"With that average at 1, the speeds are {listed(each)}."


def doubts_of_the_model(check: pd.DataFrame) -> Iterator[str]:
    for row in check[check["verdict"] != "usual"].to_dict("records"):
        usual = f"{number(row['simulated_low'], places=1)} to {number(row['simulated_high'], places=1)}"
        figures = _MISFITS[row["measure"]].format(real=number(row["real"], places=1), usual=usual)
        yield (
            f"The model would seldom give such scores: yours {figures}. {_CAUSES[row['measure'], row['verdict']]} "
            f"If you play by other rules, give them with {code('--set')}. Until then, trust these figures less."
        )


def how_they_play(request: FitRequest) -> Iterator[str]:
    if request.scores and all(player.strategy == "instant" for player in request.experiment.players):
        yield f"Everyone is taken to call at once. If someone does not, say so, as in {code('-p Dad=hold_seconds:2')}."


def seconds_assumed(request: FitRequest) -> Iterator[str]:
    timed = len(request.times.timings) if request.times else 0
    if not timed:
        yield (
            "Scores tell who is quicker, but not how long anything takes, so seconds are still assumed. "
            f"Stopwatch timings, given to {code('fit --times')}, would measure them."
        )
    elif timed < len(request.experiment.players):
        yield "The seconds of those who were not timed follow from their scores, or are still assumed."


# A fit's page.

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
            note=f"The interval holds 95% of {CHECK_DRAWS * SHEETS_EACH:,} simulated sheets with the same games "
            "and players. Yours is called too low or too high if it is outside 99% of them.",
        )


def _what_next(results: Results) -> Iterator[Prose]:
    if results.path:
        words = (
            f"{code(FILE)} holds each speed and its doubt. Give it to {code('run')} for the win rates, to "
            f"{code('advise')} for what each player should change, or to {code('handicap')} for a fair table:"
        )
        command = command_line(["gorilla-sim", "handicap", str(results.path / FILE)])
        yield Prose("What next", (words,), to_copy=command, headline=True)
