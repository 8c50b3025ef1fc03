"""Tools for the passes that rewrite a strategy in numba's intermediate form."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from numba.core import ir
from numba.core.ir_utils import get_definition, guard

REFUSAL = "Refused: "
SAVED = "!saved"  # in the name of a variable that keeps another's value during a comprehension


def refusal(reason: str) -> str:
    """The text of an error that numba will wrap in pages of its own. `translate` finds the reason there again."""
    return f"{REFUSAL}{reason}"


def called(function: Any, call: Any) -> Any:
    """The Python object that a call in the function calls. None if that is known only from types."""

    def value_of(variable: Any) -> Any:
        found = guard(get_definition, function, variable)
        if isinstance(found, ir.Expr) and found.op == "getattr":
            owner = value_of(found.value)
            return getattr(owner, found.attr, None) if isinstance(owner, ModuleType) else None
        return found.value if isinstance(found, ir.Global | ir.FreeVar) else None

    return value_of(call.func)


class Rewriter:
    """Builds a block's new body."""

    def __init__(self, block: Any) -> None:
        self.scope, self.loc = block.scope, block.loc
        self.body: list[Any] = []

    def assign(self, value: Any, name: str | None = None) -> Any:
        target = self.variable(name) if name else self.scope.make_temp(self.loc)
        self.body.append(ir.Assign(value, target, self.loc))
        return target

    def variable(self, name: str) -> Any:
        return self.scope.get_or_define(name, self.loc)

    def constant(self, value: object, name: str | None = None) -> Any:
        return self.assign(ir.Const(value, self.loc, use_literal_type=False), name)

    def outer(self, function: Callable[..., Any]) -> Any:
        return self.assign(ir.Global(function.__name__, function, self.loc))

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.assign(ir.Expr.call(self.outer(function), list(arguments), (), self.loc))
