"""One of a strategy's questions, asked in plain Python."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.errors import StrategyError, suggest
from gorilla_sim.model.view import COUNTED_FIELDS, View
from gorilla_sim.strategy.arrays import MAKERS, Array
from gorilla_sim.strategy.bytecode import read
from gorilla_sim.strategy.constants import is_named_tuple
from gorilla_sim.strategy.faults import describe, fault, shorten
from gorilla_sim.strategy.limits import MAX_TURNS, OverLimit, limited, limited_code, limited_function, only_64_bits
from gorilla_sim.strategy.parameters import Value
from gorilla_sim.strategy.snapshot import MODULE, Snapshot
from gorilla_sim.strategy.traces import AnswerTrace


def no_such_field(name: str) -> str:
    return f"the view has no field {name}. {suggest(name, View.__slots__)}"


class _Watched:
    """A view that notes whether a counted field is read."""

    def __init__(self, view: View) -> None:
        self._view, self._counted = view, False

    def __getattr__(self, name: str) -> object:
        if name not in View.__slots__:
            raise AttributeError(no_such_field(name))
        self._counted |= name in COUNTED_FIELDS
        return limited(getattr(self._view, name))


def _within_limits(value: Any) -> Any:
    """What plain Python uses in place of a strategy's function or constant."""
    if not callable(value):
        return limited(value)
    if value in MAKERS:
        return MAKERS[value]
    if isinstance(value, FunctionType):
        value.__code__ = limited_code(value.__code__)
        return value
    is_exception = isinstance(value, type) and issubclass(value, Exception)
    return value if is_exception or is_named_tuple(value) else limited_function(value)


@dataclass(frozen=True)
class Question:
    """`function(view, *values)` gives the answer."""

    snapshot: Snapshot
    values: tuple[Value, ...]  # each of exactly its parameter's type, so that a new value compiles nothing

    @property
    def fingerprint(self) -> str:
        """A hash of all that the machine code depends on, and not of `values`."""
        return self.snapshot.fingerprint

    @property
    def value_types(self) -> list[str]:
        """All that the machine code knows of `values`."""
        return [f"{v.numbers.dtype}[{v.ndim}]" if isinstance(v, Array) else type(v).__name__ for v in self.values]

    @cached_property
    def packed(self) -> NDArray[np.int64]:
        """The values for compiled code, in slots of 64 bits: one for a number, and an array's address and shape."""
        slots: list[int] = []
        for value in self.values:
            if isinstance(value, Array):
                slots += [value.numbers.ctypes.data, *value.shape]
            else:
                slots.append(int(np.float64(value).view(np.int64) if isinstance(value, float) else value))
        return np.array(slots, np.int64)

    @property
    def may_count(self) -> bool:
        return not self._fields.keys().isdisjoint(COUNTED_FIELDS)

    @cached_property
    def function(self) -> Callable[..., object]:
        function: Callable[..., object] = self.snapshot.function(_within_limits)
        return function

    def ask(self, view: View) -> bool:
        """The answer. Raises StrategyError, with the file and line, if the code fails."""
        return self.ask_and_watch(view)[0]

    def ask_and_watch(self, view: View) -> tuple[bool, bool]:
        """The answer, and whether it took a counted field to give it."""
        watched = _Watched(view)
        given = (watched, *limited(self.values))
        try:
            answer = AnswerTrace(MODULE).call(self.function, *given) if self._loops else self.function(*given)
        except Exception as error:
            frames = [
                pair for pair in traceback.walk_tb(error.__traceback__) if pair[0].f_globals.get("__name__") == MODULE
            ]
            code, line = (frames[-1][0].f_code, frames[-1][1]) if frames else (self.snapshot.code, None)
            reason = error if isinstance(error, OverLimit) else f"the strategy raised {describe(error).rstrip('.?')}"
            raise fault(code.co_filename, line or code.co_firstlineno, f"{reason}{self._seen(view)}") from None
        if isinstance(answer, bool):
            return answer, watched._counted
        reason = f"the strategy returned {shorten(repr(answer), 40)}, not True or False{self._seen(view)}"
        if answer is None:
            reason += " Is a return missing?"
        (trace := AnswerTrace(MODULE)).call(self.function, *given)
        raise fault(self.snapshot.code.co_filename, trace.line, reason)

    def explain(self, view: View) -> StrategyError:
        """Why the compiled question failed for this view."""
        try:
            self.ask(view)
            with only_64_bits():
                self.ask(view)
        except StrategyError as error:
            return error
        reason = f"this failed when compiled. Check that its loops take at most {MAX_TURNS:,} turns{self._seen(view)}"
        return fault(self.snapshot.code.co_filename, self.snapshot.code.co_firstlineno, reason)

    def __reduce__(self) -> tuple[Any, ...]:
        return Question, (self.snapshot, self.values)

    @cached_property
    def _loops(self) -> bool:
        return any(read(each.code).loops for each in self.snapshot.family())

    @cached_property
    def _fields(self) -> dict[str, None]:
        """The view's fields that its code reads anywhere, in their order."""
        names = {name for each in self.snapshot.family() for name in each.code.co_names}
        return dict.fromkeys(name for name in View.__slots__ if name in names)

    def _seen(self, view: View) -> str:
        """The end of a sentence that gives the fields which the code reads."""
        seen = ", ".join(f"{name}={getattr(view, name)}" for name in self._fields)
        return f" (with {seen})." if seen else "."
