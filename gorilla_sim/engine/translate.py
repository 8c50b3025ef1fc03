"""Turns a strategy's plain Python into a numba function, or into a short message about why it cannot."""

import math
import re
import warnings
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from numba.core.errors import TypingError

from gorilla_sim.engine.machine.exact import CHECKED, checked
from gorilla_sim.engine.machine.guards import NO_TRUTH, GuardedCompiler
from gorilla_sim.engine.machine.values import type_of
from gorilla_sim.errors import StrategyError
from gorilla_sim.plugins.expressions import Bonus
from gorilla_sim.plugins.faults import fault, shorten
from gorilla_sim.plugins.question import Question
from gorilla_sim.plugins.snapshot import Snapshot


def translate(question: Question, view_type: Any) -> Any:
    """The question as a compiled dispatcher of (view, *values). Raises StrategyError if that cannot be done."""
    return _translate(question.snapshot, _QuestionCompiler, view_type, *map(type_of, question.values))


def translate_bonus(bonus: Bonus, round_end_type: Any) -> Any:
    """`bonus.points` as a compiled dispatcher."""
    return _translate(bonus.snapshot, _Compiler, round_end_type)


def _translate(snapshot: Snapshot, outermost: type, *kinds: Any) -> Any:
    def wrap(function: Any) -> Any:
        function = _LACKING.get(function, function)
        if not isinstance(function, FunctionType):
            return checked(function) if function in CHECKED else function
        compiler = outermost if function.__code__ is snapshot.code else _Compiler
        options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        return numba.njit(function, pipeline_class=compiler, **options)

    dispatcher = snapshot.function(wrap)
    with warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
        dispatcher.compile(kinds)
    dispatcher.disable_compile()
    return dispatcher


class _Compiler(GuardedCompiler):
    def compile_extra(self, function: FunctionType) -> Any:
        try:
            return super().compile_extra(function)
        except StrategyError:  # a helper's
            raise
        except Exception as error:  # numba refuses some code with errors that are not its own kind
            code, text = function.__code__, re.sub(r"\x1b\[\d+m", "", str(error))
            if code.co_filename == __file__:
                raise TypingError(f">>> math.{code.co_name[1:]} of these types") from None
            places = re.findall(rf"{re.escape(code.co_filename)} \((\d+)", text)
            line = getattr(getattr(error, "loc", None), "line", None) or (places and int(places[-1]))
            raise fault(code.co_filename, line or code.co_firstlineno, _reason(text)) from None


class _QuestionCompiler(_Compiler):
    is_question = True


def _reason(text: str) -> str:
    """numba's pages as one line, with types named as Python names them."""
    if NO_TRUTH in text:
        return NO_TRUTH
    for pattern, plain in _TYPE_NAMES.items():
        text = re.sub(pattern, plain, text)
    for pattern, plain in _REASONS.items():
        if found := re.search(pattern, text):
            return f"this cannot be compiled: {shorten(found.expand(plain))}"
    lines = (line.strip() for line in text.splitlines() if not line.startswith("Failed in"))
    return f"this cannot be compiled: {shorten(next(filter(None, lines), 'keep to numbers, tuples and math.'))}"


_TYPE_NAMES = {
    r"Literal\[(\w+)\]\([^()]*\)": r"\1",
    r"\b(int|float)64\b": r"\1",
    r"\bunicode_type\b": "str",
    r"\bnone\b": "None",
    r"\b(?:Uni)?Tuple\((?:[^()]|\([^()]*\))*\)": "tuple",
}
_REASONS = {
    r">>> (?:static_)?getitem\(View\b": "a field of the view follows a dot, as in view.path.",
    r">>> (?:static_)?getitem\((.*)\)": r"a tuple needs items of one kind, and an int for an index. This has \1.",
    r">>> (.*)": r"there is no \1.",
    r"Cannot unify (\S+) and (\S+) for": r"a value is sometimes \1 and sometimes \2. Keep to one type.",
    r"Can't unify return type": "it returns values of different types. Keep to one type.",
    r"Unknown attribute '(\w+)' of type Module": r"\1 has no compiled form. Write it as a helper.",
    r"Untyped global name '(\w+)'": r"\1 has no compiled form. Write it as a helper.",
    r"Unknown attribute '(\w+)' of type (\w+)": r"only the view has a field \1, and this is \2.",
    r"Invalid use of (int|float|bool|tuple) with": r"this is \1, not a function. Take the brackets away.",
    r"(?:too many (?:positional )?|missing (?:a required )?|got an unexpected keyword )argument[\w ':]*": r"\g<0>.",
    r"wrong tuple length.*(expected \d+, got \d+)": r"the tuple has the wrong length: \1.",
}


# The parts of `math` that counting cards needs and numba lacks. Their `|` refuses floats, as `math` does.


def _perm(n: int, k: int) -> int:
    if n | k < 0:
        raise ValueError
    ways = 1 if k <= n else 0
    for taken in range(k * ways):
        ways *= n - taken
    return ways


def _comb(n: int, k: int) -> int:
    if n | k < 0:
        raise ValueError
    ways = 1 if k <= n else 0
    for taken in range(min(k, n - k)):  # in two parts, so that no step overflows unless the answer does
        ways = ways // (taken + 1) * (n - taken) + ways % (taken + 1) * (n - taken) // (taken + 1)
    return ways


def _factorial(n: int) -> int:
    if n | 0 < 0:
        raise ValueError
    ways = 1
    for factor in range(n):
        ways *= factor + 1
    return ways


def _isclose(a: float, b: float, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    gap = abs(a - b)
    return a == b or (gap < math.inf and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol))


_LACKING: dict[object, Callable[..., object]] = {
    math.perm: _perm,
    math.comb: _comb,
    math.factorial: _factorial,
    math.isclose: _isclose,
}
