"""One of a strategy's questions, asked in plain Python."""

import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import FrameType
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.errors import StrategyError
from gorilla_sim.model.view import COUNTED_FIELDS, View
from gorilla_sim.plugins.arrays import Array
from gorilla_sim.plugins.bytecode import read
from gorilla_sim.plugins.faults import describe, fault, shorten
from gorilla_sim.plugins.parameters import Value
from gorilla_sim.plugins.snapshot import Snapshot

MAX_TURNS = 100_000  # of a function's loops in one call: compiled code cannot be interrupted, so it must end


class _Watched:
    """A view that notes which of its fields are read."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.read: set[str] = set()

    def __getattr__(self, name: str) -> object:
        self.read.add(name)
        return getattr(self.view, name)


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
        function: Callable[..., object] = self.snapshot.function()
        return function

    def ask(self, view: View) -> bool:
        """The answer. Raises StrategyError, with the file and line, if the code fails."""
        try:
            answer = self._follow(view)[0] if self._loops else self.function(view, *self.values)
        except StrategyError:
            raise
        except Exception as error:
            files = {each.code.co_filename for each in self.snapshot.family()}
            places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
            start = (self.snapshot.code.co_filename, self.snapshot.code.co_firstlineno)
            filename, line = next((place for place in reversed(places) if place[0] in files), start)
            raise fault(filename, line, f"the strategy raised {describe(error)}{self._seen(view)}") from None
        if isinstance(answer, bool):
            return answer
        reason = f"the strategy returned {shorten(repr(answer), 40)}, not True or False{self._seen(view)}"
        if answer is None:
            reason += " Is a return missing?"
        raise fault(self.snapshot.code.co_filename, self._follow(view)[1], reason)

    def ask_and_watch(self, view: View) -> tuple[bool, bool]:
        """The answer, and whether it took a counted field to give it."""
        watched = _Watched(view)
        return self.ask(cast(View, watched)), not watched.read.isdisjoint(COUNTED_FIELDS)

    def explain(self, view: View) -> StrategyError:
        """Why the compiled question failed for this view."""
        try:
            self.ask(view)
        except StrategyError as error:
            return error
        reason = f"this failed when compiled. Check that its whole numbers fit in 64 bits{self._seen(view)}"
        return fault(self.snapshot.code.co_filename, self.snapshot.code.co_firstlineno, reason)

    def __reduce__(self) -> tuple[Any, ...]:
        return Question, (self.snapshot, self.values)

    @cached_property
    def _loops(self) -> bool:
        return any(read(each.code).loops for each in self.snapshot.family())

    def _follow(self, view: View) -> tuple[object, int]:
        """The answer and the line that returned it, from a traced call that ends an endless loop."""
        returned_at = 0

        def enter(*_: object) -> Any:
            turns, last = 0, -1

            def step(frame: FrameType, event: str, _: object) -> Any:
                nonlocal turns, last, returned_at
                turns += event == "line" and frame.f_lasti <= last
                last, returned_at = frame.f_lasti, frame.f_lineno
                if turns > MAX_TURNS:
                    reason = f"this loop did not end within {MAX_TURNS:,} turns{self._seen(view)}"
                    raise fault(frame.f_code.co_filename, frame.f_lineno, reason)
                return step

            return step

        function, tracer = self.function, sys.gettrace()
        sys.settrace(enter)
        try:
            answer = function(view, *self.values)
        finally:
            sys.settrace(tracer)
        return answer, returned_at

    @cached_property
    def _fields(self) -> dict[str, None]:
        """The view's fields that its code reads anywhere, in their order."""
        names = {name for each in self.snapshot.family() for name in each.code.co_names}
        return dict.fromkeys(name for name in View.__slots__ if name in names)

    def _seen(self, view: View) -> str:
        """The end of a sentence that gives the fields which the code reads."""
        seen = ", ".join(f"{name}={getattr(view, name)}" for name in self._fields)
        return f" (with {seen})." if seen else "."
