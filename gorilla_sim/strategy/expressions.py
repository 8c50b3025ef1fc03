"""What one-line expressions are made into: a strategy or a bonus."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from gorilla_sim.errors import InputError
from gorilla_sim.model.expressions import BONUS, QUESTION, Expression
from gorilla_sim.model.view import RoundEnd
from gorilla_sim.strategy.contract import Strategy, publish, strategy
from gorilla_sim.strategy.snapshot import Snapshot, take_snapshot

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
