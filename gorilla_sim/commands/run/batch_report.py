"""The report of several experiments run together. Each has its own full report in its own folder."""

from collections.abc import Iterator, Mapping

import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.run.answer import who_wins
from gorilla_sim.commands.run.batch_answer import what_changes, what_differs
from gorilla_sim.commands.run.differences import MEASURES, SHARE, differing_keys, figure_words, judged_changes
from gorilla_sim.commands.run.report import summary_columns
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.present.document import Column, Link, Picture, Report, Section, Table
from gorilla_sim.present.numbers import counted
from gorilla_sim.present.wording import TEMPO_CAVEAT, listed, named
from gorilla_sim.stats.intervals import Verdict
from gorilla_sim.store.results import Results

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
