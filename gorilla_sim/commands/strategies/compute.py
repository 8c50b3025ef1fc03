"""Lists the strategies that have a name, checks one, or asks one about a table of views."""

import operator
import os
from contextlib import suppress
from functools import cache
from time import perf_counter
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rich.padding import Padding

from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import fate_share, win_rates
from gorilla_sim.commands.base.playing import new_pool, progress_of
from gorilla_sim.commands.base.request import thread_count
from gorilla_sim.commands.strategies import StrategiesOptions
from gorilla_sim.engine import reference
from gorilla_sim.engine.play import play, prepare
from gorilla_sim.engine.records import Keep
from gorilla_sim.errors import InputError, StrategyError
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.experiment.reading import read_experiment
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.model.terms import FIELD_TYPES, Fate
from gorilla_sim.present.terminal import plain, plain_console
from gorilla_sim.present.words import brief, counted, number
from gorilla_sim.runner import Job, Runner
from gorilla_sim.strategy.contract import BUILT_INS, Strategy, instant
from gorilla_sim.strategy.loading import installed_entries, library, load_strategy
from gorilla_sim.strategy.question import IN_PYTHON, Question
from gorilla_sim.strategy.rewriting import Obstacle, Program

CHECK_GAMES, REFERENCE_GAMES, RIVALS = 100_000, 200, 3


def listed(options: StrategiesOptions) -> pd.DataFrame:
    if (options.games, options.seed, options.threads) != (None, None, None):
        unused = f"{option('games')}, {option('seed')} and {option('threads')}"
        raise InputError(f"{unused} are for a check. Name the strategy with {option('check', 'mine.py')}.")
    rows = []
    for name in (*BUILT_INS, *library(), *installed_entries()):
        try:
            rows.append(_row(load_strategy(name)))
        except StrategyError as error:
            summary = f"Broken: {str(error).splitlines()[0]}"
            rows.append({"strategy": name, "origin": "package", "parameters": "", "summary": summary})
    return pd.DataFrame(rows)


def _row(made: Strategy) -> dict[str, Any]:
    return {"strategy": made.name, "origin": made.origin, "parameters": made.arguments, "summary": made.summary}


def _strategy(argument: str, given: object) -> Strategy:
    if not isinstance(given, str | os.PathLike | Strategy):
        raise InputError(f"{argument} takes a file, a strategy's name, or a function with @strategy above it.")
    return given if isinstance(given, Strategy) else load_strategy(os.fspath(given))


def checked(options: StrategiesOptions) -> pd.DataFrame:
    made, games = _strategy("check", options.check), CHECK_GAMES if options.games is None else options.games
    experiment = read_experiment(None, players=[made, *[instant] * RIVALS], games=games, seed=options.seed)
    lineup, games, shown = experiment.lineup(), experiment.games, progress_of(options.progress)
    with new_pool(thread_count(options.threads), None, shown) as pool:
        (totals,) = Runner(pool, None, shown).play([Job("check", PlayGames(lineup, ()), games)], "Playing")
    _compare_with_reference(lineup, range(compared := min(games, REFERENCE_GAMES)))
    estimates = win_rates(totals).columns("win_rate")
    for fate in Fate.CALLED, Fate.SCOOPED:
        estimates |= fate_share(totals, fate).columns(f"{fate.name.lower()}_share")
    row = _row(made) | {"compiled": not prepare([lineup]), "games": games, "reference_games": compared}
    row |= {"fair_rate": 1 / (RIVALS + 1)} | {name: float(values[0]) for name, values in estimates.items()}
    return pd.DataFrame([row])


def _compare_with_reference(lineup: Lineup, games: range) -> None:
    """Raises StrategyError at the first game whose scores or length differ."""
    played = play(lineup, games, Keep.GAMES)
    for at, game, players in zip(games, played.games, played.players, strict=True):
        told = reference.play(lineup, at)
        milliseconds = sum(each.milliseconds for each in told.rounds)
        if (told.scores, milliseconds) != (tuple(players["score"]), game["milliseconds"]):
            raise StrategyError(
                f"{lineup.players[0].strategy.name} plays game {at} differently in the kernel and in plain Python. "
                "Look for a comparison that turns on the last digit of a float, or for an answer that depends on "
                "more than the view."
            )


HEADINGS = {"built-in": "Built in", "library": "From the library", "package": "From installed packages"}


def show_list(table: pd.DataFrame) -> None:
    """Each strategy as it would be typed with its defaults, and what it does."""
    console = plain_console()
    for origin, rows in table.groupby("origin", sort=False):
        console.print(plain(HEADINGS[str(origin)], "bold"))
        for row in rows.to_dict("records"):
            console.print(plain(f"  {row['strategy']}:{row['parameters']}".removesuffix(":"), "cyan"))
            console.print(Padding(plain(row["summary"]), (0, 0, 0, 6), expand=False))
        console.print()
    console.print('Your own: -p "when:path >= 3 or held_for > 2", or a Python file. `gorilla-sim init` writes one.')


def show_check(table: pd.DataFrame) -> None:
    row = table.iloc[0]
    verdict = "these games cannot tell it from instant"
    if not row.win_rate_low <= row.fair_rate <= row.win_rate_high:
        verdict = f"it does {'better' if row.win_rate > row.fair_rate else 'worse'} than instant"
    rate = brief((row.win_rate, row.win_rate_low, row.win_rate_high), "percent")
    called, scooped, fair = (number(row[name], "percent", 0) for name in ("called_share", "scooped_share", "fair_rate"))
    say = plain_console().print
    say(plain(f"{row.strategy} is valid, and runs {'compiled' if row.compiled else 'as Python'}."))
    say(plain(f"Against three instant players it wins {rate}, where instant wins {fair}: {verdict}."))
    say(plain(f"It makes a faultless call in {called} of its holds, and is scooped in {scooped}."))
    say(plain(f"From {counted(row.games, 'game')}. The reference played the first {row.reference_games:,} the same."))


# Asking a strategy, with no game played.

COMPILING_SECONDS = 2.0  # a table that would take Python longer is worth compiling for
TIMED_ROWS = 200

_NAMES = list(FIELD_TYPES)
_WANTED = {bool: "True or False", int: "a whole number", float: "a number"}
_AT_THE_READY_MOMENT = {"time": "views.ready_seconds", "held_for": "0", "laid_since_ready": "0"}


def answers(
    strategy: Strategy | str | os.PathLike[str],
    views: pd.DataFrame,
    *,
    question: Literal["call", "lay", "draw"] = "call",
) -> "pd.Series[bool]":
    """What the strategy says to each row of a table of views, such as `results.holds` or `results.decisions`.

    Args:
        strategy: a strategy, its file, or any text that names one.
        views: a column for each field of the view that the strategy reads. Other columns are ignored.
        question: which of its questions to ask. One that it does not define is answered True, as in play.
    """
    made = _strategy("strategy", strategy)
    if not isinstance(views, pd.DataFrame):
        raise InputError(f"views must be a DataFrame with a column for each field, not {type(views).__name__}.")
    if question not in ("call", "lay", "draw"):
        raise InputError(f'question must be "call", "lay" or "draw", not {quoted(question)}.')
    asked = made.questions.get(question)
    try:
        said = _ask(asked, _Views(views)) if asked else np.ones(len(views))
    except _Lacking as lack:
        raise InputError(f"{made.name} reads {lack}") from None
    return pd.Series(said, views.index, bool, question)


class _Lacking(BaseException):
    """Its text is a field and what is wrong with it. It is no Exception, so that a strategy's `except` lets it pass."""


class _Views:
    """Gives the fields of the row `at`. A column is checked only once it is read, and a cell likewise."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table, self.at = table, 0
        self.column = cache(self._column)

    def __getitem__(self, number: int) -> object:
        values, is_valid = self.column(name := _NAMES[number])
        if is_valid[self.at]:
            return values.item(self.at)
        if name in self.table:
            row, cell = self.table.index[self.at], self.table[name].iloc[self.at]
            wanted = f"{name}, which must be {_WANTED[FIELD_TYPES[name]]}"
            if pd.isna(cell) is True:  # as in the closing rows of `decisions`
                raise _Lacking(f"{wanted}, and is empty in row {row}. Ask about views.dropna(subset={name!r}).")
            raise _Lacking(f"{wanted}, and is {quoted(str(cell))} in row {row}.")
        advice = ""
        if name in _AT_THE_READY_MOMENT and "ready_seconds" in self.table:
            advice = f" At the ready moment, that is views.assign({name}={_AT_THE_READY_MOMENT[name]})."
        raise _Lacking(f"{name}, and the views have no such column.{advice}")

    def _column(self, name: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """Its values as the field's type, and which of them are that."""
        cells, kind = self.table.get(name, pd.Series(np.nan, self.table.index)), FIELD_TYPES[name]
        if isinstance(cells, pd.DataFrame):
            raise _Lacking(f"{name}, and the views have {cells.shape[1]} columns of that name.")
        readable = cells.astype(str) if cells.dtype.kind in "mM" else cells  # or times would count in nanoseconds
        numbers = pd.to_numeric(readable, errors="coerce").to_numpy(float, na_value=np.nan)
        is_whole = (numbers == numbers.round()) & (abs(numbers) < 2**53)
        is_valid = {float: ~np.isnan(numbers), int: is_whole, bool: np.isin(numbers, (0, 1))}[kind]
        return np.where(is_valid, numbers, 0).astype(kind), is_valid


def _ask(question: Question, views: _Views) -> NDArray[np.int8]:
    said, program = np.full(len(views.table), -1, np.int8), question.rewritten
    may_keep_state = isinstance(program, Obstacle) or program.uses(operator.setitem)

    def in_python(rows: NDArray[np.intp]) -> None:
        for views.at in rows.tolist():
            try:
                said[views.at] = question.answer_within_limits(views)[0]
            except StrategyError as error:
                raise StrategyError(f"In row {views.table.index[views.at]} of the views: {error}") from None

    with IN_PYTHON:
        trial, start = question.trial if may_keep_state else None, perf_counter()
        in_python(np.arange(min(len(said), TIMED_ROWS)))
        if (perf_counter() - start) / TIMED_ROWS * len(said) > COMPILING_SECONDS and isinstance(program, Program):
            with suppress(Obstacle):
                _ask_compiled(program, question, views, said)
        in_python(np.flatnonzero(said < 0))
        if trial:
            trial.check()
    return said


def _ask_compiled(program: Program, question: Question, views: _Views, said: NDArray[np.int8]) -> None:
    """Sets `said` to 1 or 0 in each row, but for those that are left to Python."""
    from gorilla_sim.strategy import compiler

    rows, is_whole = np.zeros(len(said), compiler.ROW), np.ones(len(said), bool)
    for name in question.fields:
        rows[name], is_valid = views.column(name)
        is_whole &= is_valid
    said[is_whole] = compiler.answer_rows(program, question.values, rows[is_whole])
