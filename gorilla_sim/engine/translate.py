"""Turns a strategy's plain Python into a numba function."""

from typing import Any

import numba

from gorilla_sim.plugins.contract import Question


def translate(question: Question, view_type: Any) -> Any:
    """The question as a numba dispatcher of (view, *values), compiled. Raises StrategyError if that cannot be done."""
    function = numba.njit(question.function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
    function.compile((view_type, *map(numba.typeof, question.values)))
    return function
