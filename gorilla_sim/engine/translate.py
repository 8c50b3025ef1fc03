"""Turns a strategy's plain Python into a numba function, or into a short message about why it cannot."""

import math
import re
import warnings
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numba
from numba.core.errors import TypingError

from gorilla_sim.engine.machine.python import stand_ins
from gorilla_sim.engine.machine.python.exact import CHECKED, checked
from gorilla_sim.engine.machine.python.frontend import mended, plain_code
from gorilla_sim.engine.machine.python.guards import GuardedCompiler
from gorilla_sim.engine.machine.python.rewriting import REFUSAL, refusal
from gorilla_sim.engine.machine.values import type_of
from gorilla_sim.errors import StrategyError
from gorilla_sim.strategy.arrays import Array
from gorilla_sim.strategy.bytecode import NO_CHANGES
from gorilla_sim.strategy.expressions import Bonus
from gorilla_sim.strategy.faults import fault, shorten
from gorilla_sim.strategy.question import Question, no_such_field
from gorilla_sim.strategy.snapshot import Snapshot


def translate(question: Question, view_type: Any) -> Any:
    """The question as a compiled dispatcher of (view, *values). Raises StrategyError if that cannot be done."""
    return _translate(question.snapshot, _QuestionCompiler, view_type, *map(type_of, question.values))


def translate_bonus(bonus: Bonus, round_end_type: Any) -> Any:
    """`bonus.points` as a compiled dispatcher."""
    return _translate(bonus.snapshot, _BonusCompiler, round_end_type)


def _translate(snapshot: Snapshot, outermost: type, *kinds: Any) -> Any:
    def wrap(value: Any) -> Any:
        if isinstance(value, Array):
            return value.numbers
        if value in stand_ins.STAND_INS:
            return _stand_in(stand_ins.STAND_INS[value])
        if isinstance(value, FunctionType):
            return _jit(value, outermost if value.__code__ is snapshot.code else _Compiler)
        return checked(value) if value in CHECKED else value

    dispatcher = snapshot.function(wrap)
    with mended(), warnings.catch_warnings(action="ignore", category=numba.NumbaWarning):
        dispatcher.compile(kinds)
    dispatcher.disable_compile()
    return dispatcher


def _jit(function: Any, compiler: type) -> Any:
    function.__code__ = plain_code(function.__code__)
    options = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, pipeline_class=compiler, **options)


@cache
def _stand_in(function: Callable[..., object]) -> Any:
    return _jit(function, _Compiler)


class _Compiler(GuardedCompiler):
    jit = staticmethod(_stand_in)

    def compile_extra(self, function: FunctionType) -> Any:
        try:
            return super().compile_extra(function)
        except StrategyError:  # a helper's
            raise
        except Exception as error:  # numba refuses some code with errors that are not its own kind
            code, text = function.__code__, re.sub(r"\x1b\[\d+m", "", str(error))
            if code.co_filename == stand_ins.__file__:
                given = ", ".join(str(kind) for kind in self.state.args if not isinstance(kind, numba.types.Omitted))
                name = ("math." if hasattr(math, code.co_name[1:]) else "") + code.co_name[1:]
                raise TypingError(refusal(f"{name} cannot be compiled for {given}.")) from None
            places = re.findall(rf"{re.escape(code.co_filename)} \((\d+)", text)
            line = getattr(getattr(error, "loc", None), "line", None) or (places and int(places[-1]))
            raise fault(code.co_filename, line or code.co_firstlineno, _reason(text)) from None


class _QuestionCompiler(_Compiler):
    role = "question"


class _BonusCompiler(_Compiler):
    role = "bonus"


def _reason(text: str) -> str:
    """numba's pages as one line, with types named as Python names them."""
    for pattern, plain in _TYPE_NAMES.items():
        text = re.sub(pattern, plain, text)
    if found := re.search(f"{REFUSAL}(.*)", text):
        return found[1]
    if found := re.search(r"Unknown attribute '(\w+)' of type View", text):
        return no_such_field(found[1])
    if re.search(r"setitem\((?:tuple|a constant array)|modify readonly", text):
        return NO_CHANGES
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
    r"readonly array\([^()]*\)": "a constant array",
    r"\barray\([^()]*\)": "array",
    r"\blist\((?:[^()]|\([^()]*\))*\)<iv=[^>]*>": "list",
    r"\bOptionalType\((\w+)\)": r"\1 or None",
    r"\b(?:Uni)?Tuple\((?:[^()]|\([^()]*\))*\)": "tuple",
}
_REASONS = {
    r">>> (?:static_)?getitem\(View\b": "a field of the view follows a dot, as in view.path.",
    r">>> (?:static_)?getitem\((.*)\)": r"a tuple needs items of one kind, and an int for an index. This has \1.",
    r">>> (.*)": r"there is no \1.",
    r"Cannot unify (\S+) and (\S+) for": r"a value is sometimes \1 and sometimes \2. Keep to one type.",
    r"use of cell variable": "a function inside it calls itself, or uses a name that is set only below.",
    r"Cannot capture the non-constant value.*?'(\w+)'": r"a function passed on cannot use \1: make that an argument.",
    r"Can't unify return type": "it returns values of different types. Keep to one type.",
    r"Unknown attribute '(\w+)' of type Module": r"\1 has no compiled form. Write it as a helper.",
    r"Untyped global name '(\w+)'": r"\1 has no compiled form. Write it as a helper.",
    r"Unknown attribute '(\w+)' of type (\w+)": r"\2 has no field \1 in compiled code.",
    r"Invalid use of (int|float|bool|tuple) with": r"this is \1, not a function. Take the brackets away.",
    r"(?:too many (?:positional )?|missing (?:a required )?|got an unexpected keyword )argument[\w ':]*": r"\g<0>.",
    r"wrong tuple length.*(expected \d+, got \d+)": r"the tuple has the wrong length: \1.",
}
