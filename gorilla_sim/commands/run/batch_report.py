"""The report of several experiments run together. Each has its own full report in its own folder."""

from collections.abc import Iterator, Mapping

import pandas as pd

from gorilla_sim.commands.run.answer import size_of, who_wins
from gorilla_sim.commands.run.differences import MEASURES, differing_keys, figure_words, judged_changes, why_unpaired
from gorilla_sim.commands.run.report import pictures, summary_columns
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.present.assumptions import free_counting
from gorilla_sim.present.document import Column, Link, Picture, Prose, Report, Section, Table
from gorilla_sim.present.numbers import counted, decimals, number
from gorilla_sim.present.wording import TEMPO_CAVEAT, code, listed
from gorilla_sim.stats.intervals import Estimate, Verdict
from gorilla_sim.store.results import Results

_SHARE = MEASURES["win_rate"].unit
_MOST_KEYS = 8  # named in one sentence


def report_of(results: Results) -> Report:
    asked = {name: StoredExperiment(**run["experiment"]) for name, run in results.info["request"]["runs"].items()}
    played = {name: run for name, run in results.runs.items() if run.tables}
    winners, summary = (
        tuple(f"{name}: {who_wins(run.tables)}" for name, run in played.items()),
        results.tables["summary"],
    )
    changes, (first, *later) = results.tables.get("changes"), asked
    columns = (Column("experiment", "Experiment"), *summary_columns(summary))
    sections: list[Section] = [Table("Win rates", summary, columns, headline=True, names=2)]
    if changes is None:
        title = f"Who wins, in {counted(len(asked), 'experiment')}"
        answer = (*winners, *(_what_differs(name, first, asked) for name in later))
    else:
        title = (
            f"What changes from {first} to {listed(later) if len(later) < 4 else f'{len(later)} other experiments'}?"
        )
        answer = (*_answer(results, asked, changes), TEMPO_CAVEAT)
        sections = [*_changes(results, changes), Prose("Who wins", items=winners), *sections]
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
    missing = [*waiting, *["the changes from the first"] * (len(asked) > 1 and "changes" not in results.tables)]
    done = f"It has finished {len(asked) - len(waiting)} of {counted(len(asked), 'experiment')}."
    return f"{done} It still lacks {listed(missing)}." if missing else done


def _answer(results: Results, experiments: Mapping[str, StoredExperiment], changes: pd.DataFrame) -> Iterator[str]:
    (first, *later), judged = experiments, judged_changes(changes)
    for name in later:
        rows = judged[judged["experiment"] == name]
        yield _what_differs(name, first, experiments)
        lines = [_line(str(player), own) for player, own in rows.groupby("player", sort=False)]
        yield "\n".join([*lines, _line("The game", rows[rows["player"].isna()])])
        gaining = rows["player"][(rows["measure"] == "win_rate") & (rows["verdict"] == Verdict.ABOVE)]
        yield from free_counting(results.runs[name], set(gaining))
        if reasons := why_unpaired(experiments[first], experiments[name]):
            yield f"{first} and {name} are not paired on the same games, since {listed(reasons)}."
        else:
            yield f"{first} and {name} are paired on the same games: the same cards, seats and luck."


def _what_differs(name: str, first: str, experiments: Mapping[str, StoredExperiment]) -> str:
    keys = [
        f"{words} goes from {code(before)} to {code(after)}"
        for words, before, after in differing_keys(experiments[first], experiments[name])
    ]
    if not keys:
        return f"{name} is set up just as {first} is."
    more = f", and {len(keys) - _MOST_KEYS} more keys differ" if len(keys) > _MOST_KEYS else ""
    return f"From {first} to {name}: {'; '.join(keys[:_MOST_KEYS])}{more}."


def _line(whose: str, rows: pd.DataFrame) -> str:
    sure = [_moved(row) for _, row in rows[rows["verdict"] != Verdict.UNSURE].iterrows()]
    if not sure:
        return f"{whose}: no clear change."
    unsure = [MEASURES[measure].words.lower() for measure in rows["measure"][rows["verdict"] == Verdict.UNSURE]]
    return f"{whose}: {'; '.join(sure)}." + (f" No clear change in {listed(unsure, 'or')}." if unsure else "")


def _moved(row: "pd.Series[float]") -> str:
    (words, unit), value = MEASURES[str(row["measure"])], Estimate.of(row, "value")
    of_value, of_change = ("percent", "points") if unit == _SHARE else ("number", "number")
    size, way = size_of(Estimate.of(row, "change"), of_change), "up" if row["verdict"] == Verdict.ABOVE else "down"
    reached = number(value.value, of_value, min(decimals(value.low, value.high, of_value), 1))
    return f"{words.lower()} {way} {size}{f' {unit}' * (unit not in words.lower())}, to {reached}"


def _changes(results: Results, changes: pd.DataFrame) -> Iterator[Section]:
    yield Picture(
        "What changes",
        lambda: pictures().changes(results),
        "Each point is a figure's change from the first experiment, and its whisker the interval. A point to the right "
        "of the dashed line is a rise. It is solid where the change is sure, even among so many. A close game is won "
        "by at most a tenth of the winner's score, and a comeback is lost by the leader before the last round.",
        "Dot chart of the change in each figure. The tables that follow have the numbers.",
        "changes.png",
    )
    several = changes["experiment"].nunique() > 1
    rows = changes.assign(figure=list(map(figure_words, changes["measure"], changes["player"])))
    shares = rows["measure"].map(lambda measure: MEASURES[measure].unit == _SHARE)
    names = (*[Column("experiment", "Experiment")] * several, Column("figure", "Figure"))
    for title, own, styles in (
        ("Changes in rates", rows[shares], ("points", "percent")),
        ("Changes in means", rows[~shares], ("number", "number")),
    ):
        columns = (*names, Column("change", "Change", styles[0]), Column("value", "After", styles[1]))
        note = "Changes are in percentage points." * (styles[0] == "points")
        yield Table(title, own, columns, note=note, names=len(names))
