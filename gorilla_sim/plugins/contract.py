"""What a strategy is."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256

from gorilla_sim.model.view import View

Value = float | int | bool


@dataclass(frozen=True)
class Question:
    """One of a strategy's two questions: `function(view, *values)` gives the answer."""

    function: Callable[..., object]
    values: tuple[Value, ...]  # each of exactly its parameter's type, so that a new value compiles nothing
    fingerprint: str  # a hash of all that the machine code depends on, and not of `values`

    def ask(self, view: View) -> bool:
        """The answer, from plain Python. Raises StrategyError, with the file and line, if the code fails."""
        return bool(self.function(view, *self.values))


@dataclass
class Strategy:
    name: str
    call_question: Question
    draw_question: Question | None = None

    def __call__(self, *values: Value) -> "Strategy":
        return replace(self, call_question=replace(self.call_question, values=values))

    def draw(self, function: Callable[..., object]) -> None:
        self.draw_question = strategy(function).call_question


def strategy(function: Callable[..., object]) -> Strategy:
    values = tuple(p.default for p in inspect.signature(function).parameters.values())[1:]
    return Strategy(function.__name__, Question(function, values, sha256(inspect.getsource(function).encode()).hexdigest()))
