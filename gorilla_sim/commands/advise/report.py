"""What each player should change, and what every change is worth."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from gorilla_sim.commands.advise.answer import about_seats, advice_for, to_do
from gorilla_sim.commands.advise.changes import THINK
from gorilla_sim.commands.advise.findings import TRIFLE, worths
from gorilla_sim.commands.advise.request import AdviseRequest
from gorilla_sim.commands.base.bare_names import said_of_assumed
from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.solve.rule import CALL_AT_ONCE
from gorilla_sim.experiment.stored import StoredExperiment
from gorilla_sim.present.assumptions import free_counting
from gorilla_sim.present.document import Column, Picture, Prose, Report, Section, Table
from gorilla_sim.present.numbers import counted
from gorilla_sim.present.wording import code, listed, named
from gorilla_sim.store.results import Results

_COLUMNS = (Column("to_do", "Change"), Column("gain", "Gain", "points"), Column("worth", "Verdict", sort_by="gain"))
_HOW_TO_READ = (
    "Each point is what one change adds to that player's win rate while everyone else plays on as now. The bar is its "
    "95% interval. An open point may be no change at all."
)
_ASSUMPTIONS = (
    "Each change is made alone, by one player. The gains of two changes need not add up.",
    "A slip is a card laid the wrong way. Acting faster is taken to cause no more of them.",
    f"To call at once is to play {code('instant')}, which also lays and draws whenever it can. So does a short rule.",
    "To sit on a player's right, someone changes seats with whoever would sit there.",
    f"A change that is surely worth less than {100 * TRIFLE:g} percentage points is worth next to nothing, or nothing "
    "if it shows no gain at all. A short rule that is not surely that much better than calling at once ties with it.",
)


def report_of(results: Results) -> Report:
    request = AdviseRequest.of(results)
    experiment, facts = request.experiment, results.info["advice"]
    tables = {str(name): rows.set_index("change") for name, rows in results.advice.groupby("player", sort=False)}
    answer = (
        *(advice_for(found, tables[found["player"]]) for found in facts),
        *about_seats(facts),
        *_charged(experiment),
        *free_counting(results, experiment.names),
        *said_of_assumed(request.assumed, experiment),
    )
    alt = "A point for each player and change, placed by its gain. The tables below have the same figures."
    sections: tuple[Section, ...] = (
        Picture(
            "What each change is worth", lambda: plots_of(results).advice(results), _HOW_TO_READ, alt, "advice.png"
        ),
        *(_table(name, rows, experiment.games) for name, rows in tables.items()),
        _rules(facts),
    )
    return Report("What should I change?", answer, sections, _ASSUMPTIONS, players=tuple(experiment.names))


def _charged(experiment: StoredExperiment) -> Iterator[str]:
    if names := [named(player.name) for player in experiment.players if not experiment.tempos[player.tempo].think]:
        yield (
            f"Nobody counts in no time. Whenever a short rule makes them count cards or points, {listed(names)} "
            f"{'is' if len(names) == 1 else 'are'} charged {THINK:g} s, since their {code('think')} is 0."
        )


def _table(name: str, rows: pd.DataFrame, games: int) -> Table:
    frame = rows.assign(to_do=list(map(to_do, rows.index)), worth=list(map(str, worths(rows))))
    note = f"Each gain is in percentage points of win rate, from the same {counted(games, 'game')}."
    return Table(f"What {named(name)} could change", frame.reset_index(), _COLUMNS, headline=True, note=note)


def _rules(facts: Sequence[Mapping[str, Any]]) -> Prose:
    followers: dict[tuple[str, str], list[str]] = {}
    for found in facts:
        followers.setdefault((found["rule"]["sentence"], found["rule"]["call_when"]), []).append(named(found["player"]))
    items = (
        f"{listed(names)}: {sentence}" + f" {code(f'when:{call_when}')}" * (call_when != CALL_AT_ONCE.call_when)
        for (sentence, call_when), names in followers.items()
    )
    about = "The best that was found for each player. To hold the gorilla is to lay or draw once more, and ask again."
    return Prose("The short rules", (about,), tuple(items), headline=True)
