"""Asks a strategy about a table of views, with no game played."""

import operator
import os
from contextlib import suppress
from functools import cache
from time import perf_counter
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.errors import InputError, StrategyError
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.model.view import FIELD_TYPES
from gorilla_sim.strategy.contract import Strategy
from gorilla_sim.strategy.loading import load_strategy
from gorilla_sim.strategy.question import IN_PYTHON, Question
from gorilla_sim.strategy.rewriting import Obstacle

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
    if not isinstance(strategy, Strategy | str | os.PathLike):
        raise InputError("strategy takes a file, a strategy's name, or a function with @strategy above it.")
    if not isinstance(views, pd.DataFrame):
        raise InputError(f"views must be a DataFrame with a column for each field, not {type(views).__name__}.")
    if question not in ("call", "lay", "draw"):
        raise InputError(f'question must be "call", "lay" or "draw", not {quoted(question)}.')
    made = strategy if isinstance(strategy, Strategy) else load_strategy(os.fspath(strategy))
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
            found = "empty" if pd.isna(cell) is True else quoted(str(cell))
            raise _Lacking(f"{name}, which must be {_WANTED[FIELD_TYPES[name]]}, and is {found} in row {row}.")
        advice = ""
        if name in _AT_THE_READY_MOMENT and "ready_seconds" in self.table:
            advice = f" At the ready moment, that is views.assign({name}={_AT_THE_READY_MOMENT[name]})."
        raise _Lacking(f"{name}, and the views have no such column.{advice}")

    def _column(self, name: str) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """Its values as the field's type, and which of them are that."""
        cells, kind = self.table.get(name, pd.Series(np.nan, self.table.index)), FIELD_TYPES[name]
        if isinstance(cells, pd.DataFrame):
            raise _Lacking(f"{name}, and the views have {cells.shape[1]} columns of that name.")
        is_time = cells.dtype.kind in "mM"  # which pandas would count in nanoseconds
        numbers = pd.to_numeric(cells.astype(str) if is_time else cells, errors="coerce").to_numpy(
            float, na_value=np.nan
        )
        is_valid = ~np.isnan(numbers)
        if kind is not float:
            is_valid = (
                np.isin(numbers, (0, 1)) if kind is bool else (numbers == numbers.round()) & (abs(numbers) < 2**53)
            )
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
        if (perf_counter() - start) / TIMED_ROWS * len(said) > COMPILING_SECONDS and not isinstance(program, Obstacle):
            said = _compiled(question, views)
        in_python(np.flatnonzero(said < 0))
        if trial:
            trial.check()
    return said


def _compiled(question: Question, views: _Views) -> NDArray[np.int8]:
    """1 or 0 for each row, and -1 for those that are left to Python."""
    from gorilla_sim.strategy import compiler

    rows, is_whole = np.zeros(len(views.table), compiler.ROW), np.ones(len(views.table), bool)
    for name in question.fields:
        rows[name], is_valid = views.column(name)
        is_whole &= is_valid
    said = np.full(len(rows), -1, np.int8)
    assert not isinstance(question.rewritten, Obstacle)
    with suppress(Obstacle):
        said[is_whole] = compiler.answer_rows(question.rewritten, question.values, rows[is_whole])
    return said
