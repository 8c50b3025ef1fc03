"""A numba pass that makes a strategy raise where plain Python would, and where it would never end."""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import analysis, cgutils, ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import TypingError
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.core.untyped_passes import LiteralUnroll
from numba.extending import intrinsic

from gorilla_sim.engine.machine.exact import CHECKED, Emitter, checked
from gorilla_sim.plugins.question import MAX_TURNS

NO_TRUTH = (
    "this can return a number or a tuple, not True or False. Compare it, as in view.path > 0, or put bool() round it."
)
_OVER_TUPLES = (enumerate, zip, sum)
_INDEXES = (types.Integer, types.Boolean, types.SliceType)


def _require(typing: Any, condition: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        Emitter(context, builder).require(values[0])
        return context.get_dummy_value()

    return types.none(types.boolean), emit


def _truth(typing: Any, answer: Any) -> Any:
    """The answer as a plain boolean. numba's own cast raises for None."""
    maybe = types.Optional(types.boolean)
    if types.unliteral(answer) not in (types.boolean, types.none, maybe):
        raise TypingError(NO_TRUTH)
    return types.boolean(maybe), lambda context, builder, _, values: context.cast(
        builder, values[0], maybe, types.boolean
    )


def _uniform(typing: Any, items: Any) -> Any:
    """A tuple such as (0, 0.5, 1) with one type throughout, so that it can be indexed and looped over."""
    common = typing.unify_types(*map(types.unliteral, items)) if isinstance(items, types.Tuple) and len(items) else None
    result = types.UniTuple(common, len(items)) if common else items
    return result(items), lambda context, builder, _, values: context.cast(builder, values[0], items, result)


def _checked_index(typing: Any, items: Any, index: Any) -> Any:
    """The index, once it is known to lie within an array. True and False count 1 and 0, as they do for a tuple."""
    if not isinstance(items, types.Array):
        return index(items, index), lambda context, builder, _, values: values[1]
    several = isinstance(index, types.BaseTuple)
    parts = [part if isinstance(part, types.SliceType) else types.int64 for part in (index if several else [index])]
    given = [types.unliteral(part) for part in (index if several else [index])]
    if len(parts) > items.ndim or not all(isinstance(part, _INDEXES) for part in given):
        raise TypingError(f">>> getitem({items}, {', '.join(map(str, given))})")
    result = types.Tuple(parts) if several else parts[0]

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        whole = context.cast(builder, values[1], index, result)
        shape = cgutils.unpack_tuple(builder, context.make_array(items)(context, builder, values[0]).shape)
        places = cgutils.unpack_tuple(builder, whole) if several else [whole]
        for part, place, length in zip(parts, places, shape, strict=False):
            if part == types.int64:
                from_start = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, length), place)
                Emitter(context, builder).require(builder.icmp_unsigned("<", from_start, length))
        return whole

    return result(items, index), emit


require, truth, uniform, checked_index = map(intrinsic, (_require, _truth, _uniform, _checked_index))


class _Rewriter:
    """Builds a block's new body."""

    def __init__(self, function: Any, block: Any) -> None:
        self.function, self.scope, self.loc = function, block.scope, block.loc
        self.body: list[Any] = []

    def assign(self, value: Any, name: str | None = None) -> Any:
        target = self.variable(name) if name else self.scope.make_temp(self.loc)
        self.body.append(ir.Assign(value, target, self.loc))
        return target

    def variable(self, name: str) -> Any:
        return self.scope.get_or_define(name, self.loc)

    def constant(self, value: object, name: str | None = None) -> Any:
        return self.assign(ir.Const(value, self.loc, use_literal_type=False), name)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        callee = self.assign(ir.Global(function.__name__, function, self.loc))
        return self.assign(ir.Expr.call(callee, list(arguments), (), self.loc))

    def count_turn(self) -> None:
        turns = self.assign(ir.Expr.binop(operator.add, self.variable("turns!"), self.constant(1), self.loc), "turns!")
        # With room to spare, so that plain Python is sure to stop too, and to say where.
        self.call(require, self.assign(ir.Expr.binop(operator.le, turns, self.constant(2 * MAX_TURNS), self.loc)))

    def guarded(self, value: Any) -> Any:
        match value.op if isinstance(value, ir.Expr) else None:
            case "binop" if value.fn in CHECKED:
                return self.call(checked(value.fn), value.lhs, value.rhs)
            case "inplace_binop" if value.immutable_fn in CHECKED:
                return self.call(checked(value.immutable_fn), value.lhs, value.rhs)
            case "unary" if value.fn in CHECKED:
                return self.call(checked(value.fn), value.value)
            case "binop" if value.fn is operator.contains:
                value.lhs = self.call(uniform, value.lhs)
            case "getitem":
                value.value = self.call(uniform, value.value)
                value.index = self.call(checked_index, value.value, value.index)
            case "static_getitem" if value.index_var is not None:
                value.index_var = self.call(checked_index, value.value, value.index_var)
            case "getiter":
                value.value = self.call(uniform, value.value)
            case "call" if getattr(guard(get_definition, self.function, value.func), "value", None) in _OVER_TUPLES:
                value.args = [self.call(uniform, argument) for argument in value.args]
            case "build_set":  # from `x in {1, 2}`, which would allocate
                return ir.Expr.build_tuple(value.items, self.loc)
        return value


@register_pass(mutates_CFG=False, analysis_only=False)
class Guard(FunctionPass):  # type: ignore[misc]
    _name = "gorilla_sim_guard"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        state.func_ir._definitions = build_definitions(blocks)
        graph, names = analysis.compute_cfg_from_blocks(blocks), analysis.compute_use_defs(blocks)
        loops = graph.loops()
        # These may be read before they are set, and numba would read 0. Its own temporaries start with $.
        unset = {name for read in names.usemap.values() for name in read if not name.startswith("$")}
        unset -= names.defmap[graph.entry_point()]
        for label, block in blocks.items():
            new = _Rewriter(state.func_ir, block)
            if label == graph.entry_point():
                new.constant(0, "turns!")
                for name in sorted(unset):
                    new.constant(False, f"{name}!set")
            if label in loops:
                new.count_turn()
            for statement in block.body:
                new.loc = statement.loc
                self._rewrite(new, statement, unset, state.is_question)
            block.body = new.body
        state.func_ir._definitions = build_definitions(blocks)
        return True

    @staticmethod
    def _rewrite(new: _Rewriter, statement: Any, unset: set[str], is_question: bool) -> None:
        read = [variable.name for variable in statement.list_vars()]
        if isinstance(statement, ir.Assign):
            read.remove(statement.target.name)
        for name in sorted(unset.intersection(read)):
            new.call(require, new.variable(f"{name}!set"))
        if isinstance(statement, ir.Assign):
            statement.value = new.guarded(statement.value)
            if statement.target.name in unset:
                new.constant(True, f"{statement.target.name}!set")
        elif isinstance(statement, ir.Return) and is_question:
            statement.value = new.assign(ir.Expr.cast(new.call(truth, statement.value), new.loc))
        new.body.append(statement)


class GuardedCompiler(CompilerBase):  # type: ignore[misc]
    """numba's usual passes, with the guards."""

    is_question = False  # if so, what it returns must be a truth value

    def define_pipelines(self) -> list[Any]:
        self.state.is_question = self.is_question
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(Guard, LiteralUnroll)  # the last before variables are renamed
        passes.finalize()
        return [passes]
