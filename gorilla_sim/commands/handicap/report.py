"""The picture and the tables of a table's handicaps."""

import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.handicap.answer import after_a_few_games, answer, span
from gorilla_sim.commands.handicap.findings import HEADINGS, Findings
from gorilla_sim.commands.handicap.kinds import HEAD_START, NONE, START_DELAY
from gorilla_sim.present.document import Column, Picture, Report, Section, Table
from gorilla_sim.present.numbers import counted
from gorilla_sim.store.results import Results

_KIND = Column("kind", "Handicap")
_PLAYERS = (_KIND, Column("player", "Player"), Column("gets", "Gets"), Column("win_rate", "Win rate", "percent"))
_RANGE = Column("range", "At other speeds")
_FAIRNESS = (
    _KIND,
    Column("gap", "Largest gap", "percent", best="low"),
    Column("tolerance", "Aim", "percent"),
    Column("fair", "Fair"),
)


def report_of(results: Results) -> Report:
    found, fairness = Findings(results), results.tables["fairness"]
    experiment = found.request.experiment
    sections: tuple[Section, ...] = (
        *after_a_few_games(found),
        Picture(
            "Win rates with and without handicaps",
            lambda: plots_of(results).handicap(results),
            "The dashed line is an even share. The band around it is what counts as fair for that kind of handicap.",
            "Each player's win rate with no handicap, with head starts, with whole counts and with exact delays.",
            "handicap.png",
        ),
        Table(
            f"Handicaps, each measured on {counted(experiment.games, 'fresh game')}",
            pd.concat(_in_words(name, rows) for name, rows in found.rows.items()),
            (*_PLAYERS, _RANGE) if found.adjusting else _PLAYERS,
            headline=True,
            note="Each kind is used alone. The exact delays need a timer.",
            names=2,
        ),
        Table(
            "Is it fair?",
            fairness.assign(kind=fairness["kind"].map(HEADINGS)),
            _FAIRNESS,
            note="The gap is the farthest that anyone's win rate is from an even share.",
        ),
    )
    return Report("A fair table", tuple(answer(found)), sections, players=tuple(experiment.names), answer_first=True)


def _in_words(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    records, kind = rows.to_dict("records"), HEAD_START if name == HEAD_START.name else START_DELAY
    gets = [counted(row[kind.name], "point") if kind is HEAD_START else f"{row[kind.name]:g} s" for row in records]
    ranges = [span(kind, row) for row in records] if f"{name}_low" in rows else ""
    return rows.assign(kind=HEADINGS[name], gets="" if name == NONE else gets, range=ranges)
