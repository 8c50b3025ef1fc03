"""Vectors for numba, so that code for many games reads like code for one.

`Lanes` is an unsigned 32-bit number for each game. It wraps and is never widened. `Mask` is a truth value for each.
Both have Python's operators, and a plain integer on the other side stands for itself in every lane. A `Group` names the
games of one vector, as an index into a row.

The operators are lowered straight to LLVM instructions: `numba.extending.overload` would compile a function for each.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer, infer_global, signature
from numba.extending import lower_builtin, models, register_model

from gorilla_sim.engine.machine.target import WIDTH

Lanes: TypeAlias = Any
Mask: TypeAlias = Any
Group: TypeAlias = Any

I32, I64 = ir.IntType(32), ir.IntType(64)


class Plain(types.Type):  # type: ignore[misc]
    """A numba type that is one LLVM value."""

    def __init__(self, name: str, llvm: Any) -> None:
        self.llvm = llvm
        super().__init__(name)


@register_model(Plain)
class PlainModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Plain) -> None:
        super().__init__(manager, kind, kind.llvm)


LANES = Plain("Lanes", ir.VectorType(I32, WIDTH))
MASK = Plain("Mask", ir.VectorType(ir.IntType(1), WIDTH))
GROUP = Plain("Group", I64)


def define(function: Any, result: Callable[..., Any], emit: Callable[..., Any], *accepts: Any) -> None:
    """Teach numba `function` for arguments of the classes in `accepts`.

    `result(*types)` is the type that it returns. `emit` is a numba lowering.
    """

    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, _: Any) -> Any:
            if len(given) != len(accepts) or not all(map(isinstance, given, accepts)):
                return None
            return signature(result(*given), *given)

    Template.key = function
    infer_global(function, types.Function(infer(Template)))
    lower_builtin(function, *accepts)(emit)


def broadcast(builder: Any, word: Any) -> Any:
    first = builder.insert_element(LANES.llvm(None), word, I32(0))
    return builder.shuffle_vector(first, first, LANES.llvm(None))


def spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """The value as Lanes: an integer is copied into every lane."""
    return value if kind in (LANES, MASK) else broadcast(builder, context.cast(builder, value, kind, types.uint32))


def _lanewise(instruction: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return instruction(builder, *(spread(context, builder, *v) for v in zip(values, signature.args, strict=True)))

    return emit


def _operator(names: str, instruction: Callable[..., Any], result: Any = None) -> None:
    for name in names.split():
        for sides in (Plain, Plain), (Plain, types.Integer), (types.Integer, Plain):
            kind = lambda a, b: result or (MASK if a == b == MASK else LANES)  # noqa: E731
            define(getattr(operator, name), kind, _lanewise(instruction), *sides)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.icmp_unsigned(symbol, a, b)


_operator("add iadd", ir.IRBuilder.add)
_operator("sub isub", ir.IRBuilder.sub)
_operator("mul", ir.IRBuilder.mul)
_operator("and_ iand", ir.IRBuilder.and_)
_operator("or_ ior", ir.IRBuilder.or_)
_operator("xor", ir.IRBuilder.xor)
_operator("lshift", ir.IRBuilder.shl)
_operator("rshift", ir.IRBuilder.lshr)
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _operator(_name, _comparison(_symbol), MASK)
for _sides in (Plain, Plain), (Plain, types.Integer):
    define(min, lambda *_: LANES, _lanewise(lambda b, x, y: b.select(b.icmp_unsigned("<", x, y), x, y)), *_sides)
define(operator.invert, lambda kind: kind, _lanewise(ir.IRBuilder.not_), Plain)


def primitive(result: Any, *accepts: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorates `(builder, *values) -> value`, to make it a function of `values` that compiled code can call."""

    def decorate(instruction: Callable[..., Any]) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = zip(values, signature.args, accepts, strict=True)
            return instruction(builder, *(convert(context, builder, *each) for each in given))

        def convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
            if wanted == LANES:
                return spread(context, builder, value, kind)
            return value if wanted is None else context.cast(builder, value, kind, wanted)

        define(instruction, lambda *_: result, emit, *[types.Type] * len(accepts))
        return instruction

    return decorate


@primitive(LANES, MASK, LANES, LANES)
def where(builder: Any, mask: Any, yes: Any, no: Any) -> Any:
    return builder.select(mask, yes, no)


@primitive(LANES, LANES)
def everywhere(_: Any, number: Any) -> Any:
    return number
