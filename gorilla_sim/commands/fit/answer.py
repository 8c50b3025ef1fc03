"""A fit in sentences: what was read, who is quick, and whether the model suits the sheet."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from gorilla_sim.commands.fit.findings import standing
from gorilla_sim.commands.fit.request import FitRequest
from gorilla_sim.present.numbers import counted, estimate, number
from gorilla_sim.present.wording import code, listed, named
from gorilla_sim.stats.intervals import Estimate

MOST_NAMED = 8  # of what was left out
_MEASURES = {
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
        figures = _MEASURES[row["measure"]].format(real=number(row["real"], places=1), usual=usual)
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
