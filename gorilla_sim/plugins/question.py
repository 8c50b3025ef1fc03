"""One of a strategy's two questions, asked in plain Python."""

import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import FrameType
from typing import Any

from gorilla_sim.errors import StrategyError
from gorilla_sim.model.view import View
from gorilla_sim.plugins.bytecode import read
from gorilla_sim.plugins.faults import describe, fault, shorten
from gorilla_sim.plugins.parameters import Value
from gorilla_sim.plugins.snapshot import Frozen

MAX_TURNS = 100_000  # of a function's loops in one call: compiled code cannot be interrupted, so it must end


@dataclass(frozen=True)
class Question:
    """`function(view, *values)` gives the answer."""

    frozen: Frozen
    values: tuple[Value, ...]  # each of exactly its parameter's type, so that a new value compiles nothing

    @property
    def fingerprint(self) -> str:
        """A hash of all that the machine code depends on, and not of `values`."""
        return self.frozen.fingerprint

    @cached_property
    def function(self) -> Callable[..., object]:
        function: Callable[..., object] = self.frozen.thaw()
        return function

    def ask(self, view: View) -> bool:
        """The answer. Raises StrategyError, with the file and line, if the code fails."""
        try:
            answer = self._follow(view)[0] if self._loops else self.function(view, *self.values)
        except StrategyError:
            raise
        except Exception as error:
            files = {each.code.co_filename for each in self.frozen.family()}
            places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
            start = (self.frozen.code.co_filename, self.frozen.code.co_firstlineno)
            filename, line = next((place for place in reversed(places) if place[0] in files), start)
            raise fault(filename, line, f"the strategy raised {describe(error)}{self._seen(view)}") from None
        if isinstance(answer, bool):
            return answer
        reason = f"the strategy returned {shorten(repr(answer), 40)}, not True or False{self._seen(view)}"
        if answer is None:
            reason += " Is a return missing?"
        raise fault(self.frozen.code.co_filename, self._follow(view)[1], reason)

    def __reduce__(self) -> tuple[Any, ...]:
        return Question, (self.frozen, self.values)

    @cached_property
    def _loops(self) -> bool:
        return any(read(each.code).loops for each in self.frozen.family())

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

    def _seen(self, view: View) -> str:
        """The end of a sentence that gives the fields which the code reads."""
        names = {name for each in self.frozen.family() for name in each.code.co_names}
        seen = ", ".join(f"{name}={getattr(view, name)}" for name in View.__slots__ if name in names)
        return f" (with {seen})." if seen else "."
