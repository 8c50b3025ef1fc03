"""What one-line expressions are made into: a strategy, a bonus, or a test of many views at once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache, reduce
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.errors import InputError
from gorilla_sim.model import arithmetic
from gorilla_sim.model.expressions import BONUS, QUESTION, SITUATION, Expression
from gorilla_sim.model.round_end import RoundEnd
from gorilla_sim.plugins.contract import Strategy, publish, strategy
from gorilla_sim.plugins.snapshot import Snapshot, take_snapshot

_PREFIXES = {"when": "call_when", "lay": "lay_when", "draw": "draw_when"}


def split_expressions(text: str) -> dict[str, str] | None:
    """The parts of `when:CALL; lay:LAY; draw:DRAW`, as keywords of `from_expressions`. None for any other text."""
    before, *pieces = re.split(r"(?:^|;)\s*(when|lay|draw)\s*:", text, flags=re.IGNORECASE)
    prefixes = [prefix.lower() for prefix in pieces[::2]]
    if before or prefixes[:1] != ["when"]:
        return None
    if twice := [prefix for prefix in _PREFIXES if prefixes.count(prefix) > 1]:
        raise InputError(f"the {twice[0]}: part is given twice. Join its conditions with 'and' or 'or'.")
    return {_PREFIXES[prefix]: part for prefix, part in zip(prefixes, pieces[1::2], strict=True)}


def join_expressions(parts: Mapping[str, str | None]) -> str:
    """The one line that `split_expressions` takes apart."""
    given = ((prefix, parts.get(key)) for prefix, key in _PREFIXES.items())
    return "; ".join(f"{prefix}:{' '.join(part.split())}" for prefix, part in given if part is not None)


def from_expressions(call_when: str, draw_when: str | None = None, lay_when: str | None = None) -> Strategy:
    """The strategy that calls, draws and lays when these are true. Raises InputError, with the place of a mistake."""
    name = join_expressions({"call_when": call_when, "lay_when": lay_when, "draw_when": draw_when})
    call, lay, draw = (
        None if text is None else Expression(text, QUESTION) for text in (call_when, lay_when, draw_when)
    )
    assert call is not None

    def build(lazy: bool) -> Strategy:
        made = strategy(call.function(lazy=lazy))
        if lay:
            made.lay(lay.function(lazy=lazy))
        if draw:
            made.draw(draw.function(lazy=lazy))
        return publish(made, "expression", name, text=name)

    # Stored runs know an expression by the hash of its eager form.
    return build(lazy=True)._with(_source_hash=build(lazy=False).source_hash)


@dataclass(frozen=True)
class Bonus:
    """A bonus rule, as a function that can be compiled."""

    snapshot: Snapshot
    names: frozenset[str]  # the fields of RoundEnd that it reads

    @property
    def fingerprint(self) -> str:
        return self.snapshot.fingerprint

    def points(self, round_end: RoundEnd) -> int:
        return int(self._function(round_end))

    @cached_property
    def _function(self) -> Any:
        return self.snapshot.function()


@lru_cache(maxsize=1024)
def bonus(text: str) -> Bonus:
    expression = Expression(text, BONUS)
    return Bonus(take_snapshot(expression.function()), frozenset(expression.names))


def is_true(text: str, views: Any) -> NDArray[np.bool_]:
    """For each row of a record array or DataFrame of views, what a strategy would make of that expression."""
    expression = Expression(text, SITUATION)
    columns = SimpleNamespace(**{name: np.asarray(views[name]) for name in expression.names})
    source = re.sub(r"not (\w+)", r"logical_not(\1)", expression.source())
    scope = dict(_FOR_ARRAYS)
    exec(source, scope)
    with np.errstate(all="ignore"):
        return np.broadcast_to(scope["when"](columns), len(views)).copy()


_FOR_ARRAYS: dict[str, Any] = {
    "logical_not": np.logical_not,
    "float": np.float64,
    # numpy's own minimum and maximum treat NaN otherwise than Python's.
    "min": lambda *numbers: reduce(lambda least, other: np.where(other < least, other, least), numbers),
    "max": lambda *numbers: reduce(lambda most, other: np.where(other > most, other, most), numbers),
    "arithmetic": SimpleNamespace(
        divide=lambda a, b: np.where(b != 0, np.divide(a, b), 0.0),
        floor_divide=lambda a, b: np.where(b != 0, np.floor_divide(a, b), 0.0),
        remainder=lambda a, b: np.where(b != 0, np.remainder(a, b), 0.0),
        power=np.vectorize(arithmetic.power, otypes=[float]),
        choose=np.where,
    ),
}
