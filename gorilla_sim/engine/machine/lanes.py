"""Vectors for numba, so that code for many games reads like code for one.

`Lanes` is an unsigned 32-bit number for each game. It wraps and is never widened. `Mask` is a truth value for each.
Both have Python's operators, and a plain integer on the other side stands for itself in every lane. A `Group` names the
games of one vector, as an index into a row. A short row may also be one vector by itself: see `memory`.

The operators are lowered straight to LLVM instructions: `numba.extending.overload` would compile a function for each.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AbstractTemplate, infer, infer_global, signature
from numba.extending import lower_builtin, models, register_model

from gorilla_sim.engine.machine.native import AVX2, AVX512, GAMES, WIDTH

Lanes: TypeAlias = Any
Mask: TypeAlias = Any
Group: TypeAlias = Any

I32, I64 = ir.IntType(32), ir.IntType(64)
ANY_ARGUMENTS = types.VarArg(types.Any)


class Plain(types.Type):  # type: ignore[misc]
    """A numba type that is one LLVM value."""

    def __init__(self, name: str, llvm: Any) -> None:
        self.llvm = llvm
        super().__init__(name)


@register_model(Plain)
class PlainModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Plain) -> None:
        super().__init__(manager, kind, kind.llvm)


class Vector(Plain):
    def __init__(self, item: Any, width: int) -> None:
        self.item, self.width = item, width
        super().__init__(f"{'Lanes' if item == I32 else 'Mask'}{width}", ir.VectorType(item, width))

    def like(self, *kinds: Any) -> "Vector":
        """This type, as wide as the first vector among those."""
        return Vector(self.item, next((kind for kind in kinds if isinstance(kind, Vector)), self).width)


register_model(Vector)(PlainModel)
LANES, MASK, GROUP = Vector(I32, WIDTH), Vector(ir.IntType(1), WIDTH), Plain("Group", I64)


def define(function: Any, result: Callable[..., Any], emit: Callable[..., Any], *accepts: Any) -> None:
    """Teach numba `function` for arguments of the classes in `accepts`.

    `result(*types)` is the type that it returns. `emit` is a numba lowering.
    """
    fixed = accepts != (ANY_ARGUMENTS,)

    class Template(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: Any, _: Any) -> Any:
            fits = len(given) == len(accepts) and all(map(isinstance, given, accepts)) if fixed else True
            return signature(result(*given), *given) if fits else None

    Template.key = function
    infer_global(function, types.Function(infer(Template)))
    lower_builtin(function, *accepts)(emit)


def broadcast(builder: Any, word: Any, lanes: Vector) -> Any:
    first = builder.insert_element(lanes.llvm(None), word, I32(0))
    return builder.shuffle_vector(first, first, lanes.llvm(None))


def spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Vector) -> Any:
    """The value as a vector: an integer is copied into every lane."""
    if isinstance(kind, Vector):
        return value
    return broadcast(builder, context.cast(builder, value, kind, types.uint32), lanes)


def _lanewise(instruction: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given, lanes = zip(values, signature.args, strict=True), LANES.like(*signature.args)
        return instruction(builder, *(spread(context, builder, value, kind, lanes) for value, kind in given))

    return emit


def _operator(function: Any, instruction: Callable[..., Any], result: Vector | None = None) -> None:
    for sides in (Vector, Vector), (Vector, types.Integer), (types.Integer, Vector):
        define(function, lambda a, b: (result or (a if a == b else LANES)).like(a, b), _lanewise(instruction), *sides)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.icmp_unsigned(symbol, a, b)


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.icmp_unsigned(symbol, a, b), a, b)


_SAME = {name: name for name in ("add", "sub", "mul", "and_", "or_", "xor")}
for _name, _instruction in (_SAME | {"lshift": "shl", "rshift": "lshr", "floordiv": "udiv", "mod": "urem"}).items():
    for _form in _name, f"i{_name.rstrip('_')}":  # as in `a + b` and in `a += b`
        _operator(getattr(operator, _form), getattr(ir.IRBuilder, _instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    _operator(getattr(operator, _name), _comparison(_symbol), MASK)
_operator(min, _extreme("<"))
_operator(max, _extreme(">"))
define(operator.invert, lambda kind: kind, _lanewise(ir.IRBuilder.not_), Vector)


def primitive(result: Any, *accepts: Any) -> Callable[[Callable[..., Any]], Any]:
    """Decorates `(builder, *values) -> value`, to make it a function of `values` that compiled code can call.

    A vector type stands for any width.
    """

    def decorate(instruction: Callable[..., Any]) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def convert(value: Any, kind: Any, wanted: Any) -> Any:
                if isinstance(wanted, Vector):
                    return spread(context, builder, value, kind, LANES.like(*signature.args))
                return context.cast(builder, value, kind, wanted)

            return instruction(builder, *map(convert, values, signature.args, accepts))

        typed = result.like if isinstance(result, Vector) else lambda *_: result
        define(instruction, typed, emit, *[types.Type] * len(accepts))
        return instruction

    return decorate


@primitive(LANES, MASK, LANES, LANES)
def where(builder: Any, mask: Any, yes: Any, no: Any) -> Any:
    return builder.select(mask, yes, no)


@primitive(types.int64, LANES, types.int64)
def item(builder: Any, lanes: Any, index: Any) -> Any:
    return builder.zext(builder.extract_element(lanes, index), I64)


@primitive(LANES, LANES, LANES)
def items(builder: Any, lanes: Any, indexes: Any) -> Any:
    """In each lane, the item of `lanes`, which are eight, at that lane's index."""
    if AVX2:  # LLVM does not find this instruction by itself
        return intrinsic(builder, "x86.avx2.permd", lanes.type, lanes, indexes)
    found = lanes.type(None)
    for lane in map(I32, range(lanes.type.count)):
        value = builder.extract_element(lanes, builder.extract_element(indexes, lane))
        found = builder.insert_element(found, value, lane)
    return found


@primitive(types.int64, LANES)
def greatest(builder: Any, lanes: Any) -> Any:
    """Of the lanes, taken as signed numbers."""
    return builder.sext(intrinsic(builder, f"vector.reduce.smax.v{lanes.type.count}i32", I32, lanes), I64)


def intrinsic(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), values)


# A set of lanes as the bits of one integer: the bridge between vector code and code for a single game.


LaneSet: TypeAlias = int


def _bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), I64)


@primitive(types.int64, MASK, GROUP)
def as_set(builder: Any, mask: Any, lanes: Any) -> Any:
    return builder.shl(_bits(builder, mask), lanes)


@primitive(types.int64, MASK)
def count(builder: Any, mask: Any) -> Any:
    """Of the lanes in which it is true."""
    return builder.ctpop(_bits(builder, mask))


@primitive(MASK, types.int64, GROUP)
def as_mask(builder: Any, members: Any, lanes: Any) -> Any:
    bits = builder.lshr(members, lanes)
    if AVX512:
        return builder.bitcast(builder.trunc(bits, ir.IntType(WIDTH)), MASK.llvm)
    each_bit = LANES.llvm([1 << lane for lane in range(WIDTH)])  # LLVM would take the bits apart one by one
    all_bits = broadcast(builder, builder.trunc(bits, I32), LANES)
    return builder.icmp_unsigned("==", builder.and_(all_bits, each_bit), each_bit)


@primitive(types.int64, types.int64)
def only(builder: Any, lane: Any) -> Any:
    """The set of that lane alone."""
    return builder.shl(I64(1), lane)


@primitive(types.boolean, types.int64, types.int64)
def has(builder: Any, members: Any, lane: Any) -> Any:
    return builder.trunc(builder.lshr(members, lane), ir.IntType(1))


@primitive(types.int64, types.int64)
def lowest(builder: Any, members: Any) -> Any:
    """The first lane of a set that is not empty."""
    return builder.cttz(members, cgutils.false_bit)


class Counter(types.SimpleIteratorType):  # type: ignore[misc]
    """An iterator that is a pointer to one integer: the lanes still to come, or the first lane of the next group."""


@register_model(Counter)
class CounterModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Counter) -> None:
        super().__init__(manager, kind, I64.as_pointer())


@primitive(Counter("Members", types.int64), types.int64)
def each(builder: Any, members: Any) -> Any:
    """The lanes of a set, one by one."""
    return cgutils.alloca_once_value(builder, members)


@primitive(Counter("Groups", GROUP))
def groups(builder: Any) -> Any:
    """All the lanes, a vector at a time."""
    return cgutils.alloca_once_value(builder, I64(0))


def _advance(_: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    state = builder.load(values[0])
    if signature.args[0].yield_type == GROUP:
        end, item, following = GAMES, state, builder.add(state, I64(WIDTH))
    else:
        end, item, following = (
            0,
            builder.cttz(state, cgutils.false_bit),
            builder.and_(state, builder.sub(state, I64(1))),
        )
    result.set_valid(builder.icmp_unsigned("!=", state, I64(end)))
    result.yield_(item)
    builder.store(following, values[0])


lower_builtin("iternext", Counter)(iternext_impl(RefType.UNTRACKED)(_advance))
