"""The report of several experiments run together: which keys differ, and what that changes."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from gorilla_sim.analysis.summary import WORDS
from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.run.curves import with_verdicts
from gorilla_sim.commands.run.report import size_of, summary_columns, who_wins
from gorilla_sim.experiment.experiment import StoredExperiment
from gorilla_sim.present.document import (
    TEMPO_CAVEAT,
    Column,
    Link,
    Picture,
    Report,
    Section,
    Table,
    code,
    listed,
    named,
)
from gorilla_sim.present.numbers import counted, decimals, number
from gorilla_sim.present.pages import free_counting
from gorilla_sim.stats import Estimate, Verdict
from gorilla_sim.store.results import Results

# What sets the experiments of a batch apart: in how they are set up, and surely in their figures.


class Measure(NamedTuple):
    words: str
    unit: str  # of a change in it
    up: str  # what a rise means, to follow a player's name or "the game"
    down: str


SHARE = "percentage points"
_OF_GAME = {
    "mean_rounds": ("rounds", "has more rounds", "has fewer rounds"),
    "mean_seconds": ("seconds", "lasts longer", "is shorter"),
    "mean_margin": ("points", "is won by more", "is won by less"),
    "comebacks": (SHARE, "has more comebacks", "has fewer comebacks"),
    "win_gap": (SHARE, "is less even", "is more even"),
    "close_games": (SHARE, "is close more often", "is close less often"),
}
MEASURES = {
    "win_rate": Measure("Win rate", SHARE, "wins more often", "wins less often"),
    "mean_score": Measure("Mean score", "points", "scores more", "scores less"),
    "scooped_share": Measure("Holds scooped", SHARE, "is scooped more often", "is scooped less often"),
    **{name: Measure(WORDS[name].heading, *rest) for name, rest in _OF_GAME.items()},
}


def figure_words(measure: str, player: object) -> str:
    words = MEASURES[measure].words
    return f"{player}: {words.lower()}" if isinstance(player, str) else words


def judged_changes(changes: pd.DataFrame) -> pd.DataFrame:
    """The rows that have a change, with a `verdict` that allows for how many each experiment has."""
    return pd.concat(with_verdicts(rows, "change") for _, rows in changes.groupby("experiment", sort=False))


class Difference(NamedTuple):
    words: str
    before: str
    after: str


def differing_keys(before: StoredExperiment, after: StoredExperiment) -> Iterator[Difference]:
    """In the words of the rules table. The keys of a player whom only one of them seats are left out."""
    if before.names != after.names:
        yield Difference("Players", ", ".join(before.names), ", ".join(after.names))
    earlier = {option.key: option.value for option in before.options()}
    for key, words, value in after.options():
        if earlier.get(key, value) != value:
            yield Difference(words, earlier[key], value)


def why_unpaired(before: StoredExperiment, after: StoredExperiment) -> list[str]:
    """What keeps game g of the two from having the same cards, seats and luck. Empty if nothing does."""
    shared = [name for name in before.names if name in after.names]
    reasons = {
        "their seeds differ": before.seed != after.seed,
        "their decks differ": before.rules.deck != after.rules.deck,
        "their tables differ in size": len(before.players) != len(after.players),
        "their seating differs": before.seating != after.seating,
        "they list the players in another order": any(before.names.index(n) != after.names.index(n) for n in shared),
    }
    return [reason for reason, holds in reasons.items() if holds]


# A batch's findings in a few sentences: which keys differ, and what that changes.

_MOST_KEYS = 6  # named in one sentence
_WITH_FIGURES = ("win_rate", "mean_seconds", "win_gap")  # the rest are given in words, and in the tables


def what_changes(results: Results, experiments: Mapping[str, StoredExperiment]) -> Iterator[str]:
    (first, *later), judged = experiments, judged_changes(results.tables["changes"])
    paired = []
    for name in later:
        rows = judged[judged["experiment"] == name]
        yield what_differs(name, experiments)
        yield from (_paragraph(named(str(player)), own) for player, own in rows.groupby("player", sort=False))
        yield _paragraph("The game", rows[rows["player"].isna()])
        gaining = rows["player"][(rows["measure"] == "win_rate") & (rows["verdict"] == Verdict.ABOVE)]
        yield from free_counting(results.runs[name], set(gaining))
        if reasons := why_unpaired(experiments[first], experiments[name]):
            yield f"{_experiments(first, name)} are not paired on the same games, since {listed(reasons)}."
        else:
            paired.append(name)
    if paired:
        yield f"{_experiments(first, *paired)} are paired on the same games: the same cards, seats and luck."


def what_differs(name: str, experiments: Mapping[str, StoredExperiment]) -> str:
    """From the first experiment."""
    first = next(iter(experiments))
    keys = [
        f"\u201c{words}\u201d goes from {code(before)} to {code(after)}"
        for words, before, after in differing_keys(experiments[first], experiments[name])
    ]
    if not keys:
        return f"The experiment {named(name)} is set up just as {named(first)} is."
    more = f"; and so on, for {counted(len(keys), 'key')} in all" * (len(keys) > _MOST_KEYS)
    return f"In the experiment {named(name)}, {'; '.join(keys[:_MOST_KEYS])}{more}."


def _experiments(*names: str) -> str:
    return f"The experiments {listed(map(named, names))}"


def _paragraph(whose: str, rows: pd.DataFrame) -> str:
    sure = rows["verdict"] != Verdict.UNSURE
    if not sure.any():
        return f"{whose}: no clear change."
    leading = rows["measure"].isin(_WITH_FIGURES)
    said = [f"{whose} {_meaning(row)}: {_figures(row)}." for _, row in rows[sure & leading].iterrows()]
    if rest := [_meaning(row) for _, row in rows[sure & ~leading].iterrows()]:
        said.append(f"{whose}{' also' * bool(said)} {listed(rest)}.")
    if unsure := [MEASURES[measure].words.lower() for measure in rows["measure"][~sure]]:
        said.append(f"No clear change in {listed(unsure, 'or')}.")
    return " ".join(said)


def _meaning(row: "pd.Series[float]") -> str:
    measure = MEASURES[str(row["measure"])]
    return measure.up if row["verdict"] == Verdict.ABOVE else measure.down


def _figures(row: "pd.Series[float]") -> str:
    (words, unit, *_), value, change = (
        MEASURES[str(row["measure"])],
        Estimate.of(row, "value"),
        Estimate.of(row, "change"),
    )
    of_value, of_change = ("percent", "points") if unit == SHARE else ("number", "number")
    places = min(decimals(value.low, value.high, of_value), 1)
    before, after = (number(figure, of_value, places) for figure in (value.value - change.value, value.value))
    way, unit = "up" if row["verdict"] == Verdict.ABOVE else "down", f" {unit}" * (unit not in words.lower())
    return f"{words.lower()} {way} {size_of(change, of_change)}{unit}, from {before} to {after}"


# The report of several experiments run together. Each has its own full report in its own folder.

_EXPERIMENT = Column("experiment", "Experiment")
_VERDICTS = {Verdict.ABOVE: "up", Verdict.BELOW: "down", Verdict.UNSURE: "not sure"}


def report_of(results: Results) -> Report:
    asked = {name: StoredExperiment(**run["experiment"]) for name, run in results.info["request"]["runs"].items()}
    played = {name: run for name, run in results.runs.items() if run.tables}
    summary, (first, *later) = results.tables["summary"], asked
    sections: list[Section] = [
        *_keys(asked),
        Table("Win rates", summary, (_EXPERIMENT, *summary_columns(summary)), headline=True, names=2),
    ]
    if "changes" in results.tables:
        others = listed(later) if len(later) < 4 else f"{len(later)} other experiments"
        title, answer = f"What changes from {first} to {others}?", (*what_changes(results, asked), TEMPO_CAVEAT)
        sections[:0] = _changes(results)
    else:
        winners = (f"{named(name)}: {who_wins(run.tables)}" for name, run in played.items())
        title = f"Who wins, in {counted(len(asked), 'experiment')}"
        answer = (*winners, *(what_differs(name, asked) for name in later))
    return Report(
        title=title,
        answer=answer,
        sections=tuple(sections),
        assumptions=("Each experiment has a folder beside this page, with a report that lists its rules and tempos.",),
        links=tuple(Link(name, f"{name}/report.html") for name in played),
        progress="" if results.complete else progress(results),
    )


def progress(results: Results) -> str:
    """How much of an unfinished batch is done, and what is missing."""
    asked = list(results.info["request"]["runs"])
    waiting = [name for name in asked if name not in results.runs or not results.runs[name].complete]
    missing = [
        *map(named, waiting),
        *["the changes from the first"] * (len(asked) > 1 and "changes" not in results.tables),
    ]
    done = f"It has finished {len(asked) - len(waiting)} of {counted(len(asked), 'experiment')}."
    return f"{done} It still lacks {listed(missing)}." if missing else done


def _keys(experiments: Mapping[str, StoredExperiment]) -> Iterator[Table]:
    """The answer says all that there is to say of a single one."""
    first, *later = experiments
    rows = [(name, *key) for name in later for key in differing_keys(experiments[first], experiments[name])]
    if len(rows) > 1:
        names = (*[_EXPERIMENT] * (len(later) > 1), Column("key", "Key"))
        columns = (*names, Column("before", "Before", "code"), Column("after", "After", "code"))
        frame = pd.DataFrame(rows, columns=["experiment", "key", "before", "after"])
        yield Table("What differs", frame, columns, names=len(names))


def _changes(results: Results) -> Iterator[Section]:
    yield Picture(
        "What changes",
        lambda: plots_of(results).changes(results),
        "Each point is a figure's change from the first experiment, and its whisker the interval. A point to the right "
        "of the dashed line is a rise. It is solid where the change is sure, even among so many. A close game is won "
        "by at most a tenth of the winner's score, and a comeback is lost by the leader before the last round.",
        "Dot chart of the change in each figure. The tables that follow have the numbers.",
        "changes.png",
    )
    rows = results.tables["changes"]
    rows = rows.assign(
        figure=list(map(figure_words, rows["measure"], rows["player"])),
        verdict=judged_changes(rows)["verdict"].map(_VERDICTS),
    )
    shares = rows["measure"].map(lambda measure: MEASURES[measure].unit == SHARE)
    names = (*[_EXPERIMENT] * (rows["experiment"].nunique() > 1), Column("figure", "Figure"))
    caution = "Among so many intervals one may miss 0 by luck, so a change that only just clears it is not sure."
    for title, own, (change, value), note in (
        ("Changes in rates", rows[shares], ("points", "percent"), f"Changes are in percentage points. {caution}"),
        ("Changes in means", rows[~shares], ("change", "number"), ""),
    ):
        figures = Column("change", "Change", change), Column("verdict", "Verdict"), Column("value", "After", value)
        yield Table(title, own, (*names, *figures), note=note, names=len(names))
