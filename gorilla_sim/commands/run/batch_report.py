"""The story of several experiments run together. Each has its own full report in its own folder."""

from gorilla_sim.commands.run.answer import who_wins
from gorilla_sim.commands.run.report import summary_columns, win_rates_picture
from gorilla_sim.present.document import Column, Report, Table
from gorilla_sim.present.numbers import counted
from gorilla_sim.store.results import Results

_MOST_PICTURES = 12


def report_of(results: Results) -> Report:
    summary = results.tables["summary"]
    played = {name: run for name, run in results.runs.items() if run.tables}
    columns = (Column("experiment", "Experiment"), *summary_columns(summary))
    return Report(
        title=f"Who wins, in {counted(len(played), 'experiment')}",
        answer=tuple(f"{name}: {who_wins(run.tables)}" for name, run in played.items()),
        sections=(
            Table("Win rates", summary, columns, headline=True),
            *(win_rates_picture(run, f"Who wins: {name}") for name, run in list(played.items())[:_MOST_PICTURES]),
        ),
        assumptions=("Each experiment has a folder beside this page, with a report that lists its rules and tempos.",),
    )
