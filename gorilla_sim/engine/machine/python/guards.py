"""numba passes that make a strategy raise where plain Python would, and where it would never end."""

import inspect
import operator
import sys
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any

from numba import types
from numba.core import analysis, ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.dispatcher import Dispatcher
from numba.core.errors import TypingError
from numba.core.ir_utils import build_definitions, convert_code_obj_to_function, get_definition, guard
from numba.core.typed_passes import NopythonTypeInference
from numba.core.untyped_passes import InlineClosureLikes, LiteralUnroll

from gorilla_sim.engine.machine.python import checks
from gorilla_sim.engine.machine.python.exact import CHECKED, WHOLE_ARRAYS, checked
from gorilla_sim.engine.machine.python.rewriting import SAVED, Rewriter, called, refusal
from gorilla_sim.engine.machine.python.stand_ins import OF_ONE_ARGUMENT
from gorilla_sim.strategy.arrays import ATTRIBUTES
from gorilla_sim.strategy.constants import is_named_tuple

_TURNS = "turns!"  # a name that no variable of Python's can have
_NONE_COMPARED = -sys.float_info.max  # stands for None in `==`, as no number in play equals it
_OVER_TUPLES = (enumerate, zip, iter)
_GROWING = ("append", "extend")
_OF_LISTS = (*_GROWING, "copy", "count", "index", "pop", "reverse", "sort")


@cache
def _operations() -> dict[int, object]:
    """What each of the checked functions stands for, by its `id`, since a strategy may try to call anything."""
    return {id(checked(operation)): operation for operation in CHECKED}


class _Pass(FunctionPass):  # type: ignore[misc]
    def __init__(self) -> None:  # numba declares it abstract
        super().__init__()


@register_pass(mutates_CFG=False, analysis_only=False)
class Simplify(_Pass):
    """Drops the message of a `raise`, which only Python shows, and has a lambda that is passed on guarded too."""

    _name = "gorilla_sim_simplify"

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            if isinstance(block.terminator, ir.Raise | ir.StaticRaise | ir.DynamicRaise):
                arguments = [each for each in block.find_insts(ir.Assign) if isinstance(each.value, ir.Arg)]
                block.body = [*arguments, ir.StaticRaise(ArithmeticError, None, block.terminator.loc)]
            for statement in block.find_insts(ir.Assign):
                if isinstance(made := statement.value, ir.Expr) and made.op == "make_function":
                    helper = state.jit(convert_code_obj_to_function(made, state.func_ir))
                    statement.value = ir.Global(made.code.co_name, helper, made.loc)
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        return True


class _Guarding(Rewriter):
    def __init__(self, state: Any, block: Any, unset: set[str]) -> None:
        super().__init__(block)
        self.state, self.unset = state, unset

    def spend(self, spent: Any) -> None:
        self.assign(self.call(checks.add_turns, self.variable(_TURNS), spent), _TURNS)

    def turn(self) -> None:
        self.spend(self.call(checks.with_turns, self.constant(0), self.constant(1)))

    def add(self, statement: Any) -> None:
        self.loc = statement.loc
        read = [variable.name for variable in statement.list_vars()]
        if isinstance(statement, ir.Assign):
            read.remove(statement.target.name)
            read = [] if SAVED in statement.target.name else read
        for name in sorted(self.unset.intersection(read)):
            self.call(checks.require, self.variable(f"{name}!set"))
        if isinstance(statement, ir.Assign):
            statement.value = self.guarded(statement.value)
            if statement.target.name in self.unset:
                self.constant(True, f"{statement.target.name}!set")
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            index = statement.index if isinstance(statement, ir.SetItem) else statement.index_var
            index = self.call(checks.checked_index, statement.target, index)
            statement = ir.SetItem(statement.target, index, statement.value, self.loc)
        elif isinstance(statement, ir.Return) and self.state.role != "bonus":
            given = (statement.value, self.variable(_TURNS))
            is_question = self.state.role == "question"
            result = self.call(checks.truth, given[0]) if is_question else self.call(checks.with_turns, *given)
            statement.value = self.assign(ir.Expr.cast(result, self.loc))
        self.body.append(statement)

    def guarded(self, value: Any) -> Any:
        match value.op if isinstance(value, ir.Expr) else None:
            case "binop" | "inplace_binop" if value.fn in CHECKED:
                return self.call(checked(value.fn), value.lhs, value.rhs)
            case "unary" if value.fn in CHECKED:
                return self.call(checked(value.fn), value.value)
            case "binop" if value.fn is operator.contains:
                self.spend(value.lhs)
                value.lhs = self.call(checks.uniform, value.lhs)
            case "binop" if value.fn in (operator.eq, operator.ne):
                value.lhs, value.rhs = (self.or_else(side, _NONE_COMPARED) for side in (value.lhs, value.rhs))
            case "unary" if value.fn is operator.not_:
                value.value = self.or_else(value.value, 0.0)
            case "getitem":
                value.value = self.call(checks.uniform, value.value)
                value.index = self.call(checks.checked_index, value.value, value.index)
            case "static_getitem" if value.index_var is not None:
                value.index_var = self.call(checks.checked_index, value.value, value.index_var)
            case "getiter":
                value.value = self.call(checks.uniform, value.value)
            case "getattr" if value.attr in _GROWING:
                self.call(checks.with_room, value.value)
            case "call":
                return self.guarded_call(value)
            case "build_set":  # from `x in {1, 2}`, which would allocate
                return ir.Expr.build_tuple(value.items, self.loc)
        return value

    def or_else(self, variable: Any, filler: float) -> Any:
        """numba can neither test nor compare what may be None. What an operator gives never is."""
        made = guard(get_definition, self.state.func_ir, variable)
        return (
            variable
            if getattr(made, "op", None) == "binop"
            else self.call(checks.or_else, variable, self.constant(filler))
        )

    def by_position(self, callee: Any, call: Any) -> None:
        """Leaves the call no keywords or defaults, where numba takes none."""
        if callee is zip and (strict := dict(call.kws).get("strict")):
            for first, second in pairwise(self.call(len, argument) for argument in call.args):
                equal = self.assign(ir.Expr.binop(operator.eq, first, second, self.loc))
                self.call(checks.require, self.assign(ir.Expr.binop(operator.ge, equal, strict, self.loc)))
            call.kws = ()
        elif callee is enumerate:
            call.args, call.kws = [*call.args, *dict(call.kws).values()], ()
        elif is_named_tuple(callee) and not call.vararg:
            try:
                bound = inspect.signature(callee).bind(*call.args, **dict(call.kws))
            except TypeError as error:
                raise TypingError(refusal(f"{callee.__name__}: {error}."), self.loc) from None
            bound.apply_defaults()
            call.args, call.kws = [each if isinstance(each, ir.Var) else self.constant(each) for each in bound.args], ()

    def guarded_call(self, call: Any) -> Any:
        callee = called(self.state.func_ir, call)
        if len(call.args) == 1 and (stand_in := OF_ONE_ARGUMENT.get(_operations().get(id(callee)))):
            call.func = self.outer(callee := self.state.jit(stand_in))
        self.by_position(callee, call)
        if callee is bool:
            call.args = [self.or_else(argument, 0.0) for argument in call.args]
        if any(callee is each for each in _OVER_TUPLES):
            call.args = [self.call(checks.uniform, argument) for argument in call.args]
        if callee is not None and not isinstance(callee, Dispatcher):
            return call
        self.spend(result := self.assign(call))
        return self.call(checks.without_turns, result)


@register_pass(mutates_CFG=False, analysis_only=False)
class Guard(_Pass):
    _name = "gorilla_sim_guard"

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        state.func_ir._definitions = build_definitions(blocks)
        graph, names = analysis.compute_cfg_from_blocks(blocks), analysis.compute_use_defs(blocks)
        loops = graph.loops()
        # These may be read before they are set, and numba would read 0. Its own temporaries start with $.
        unset = {name for read in names.usemap.values() for name in read if not name.startswith("$")}
        unset -= names.defmap[graph.entry_point()]
        for label, block in blocks.items():
            new = _Guarding(state, block, unset)
            if label == graph.entry_point():
                new.constant(0, _TURNS)
                for name in sorted(unset):
                    new.constant(False, f"{name}!set")
            if label in loops:
                new.turn()
            for statement in block.body:
                new.add(statement)
            block.body = new.body
        state.func_ir._definitions = build_definitions(blocks)
        return True


@register_pass(mutates_CFG=False, analysis_only=True)
class Refuse(_Pass):
    """Refuses what numba would compile otherwise than Python runs it, or without limits."""

    _name = "gorilla_sim_refuse"

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for statement in block.body:
                if reason := _why_not(statement, lambda variable: state.typemap[variable.name]):
                    raise TypingError(refusal(reason), statement.loc)
        return False


def _why_not(statement: Any, type_of: Callable[[Any], Any]) -> str | None:
    if isinstance(statement, ir.SetItem) and isinstance(items := type_of(statement.target), types.List):
        if isinstance(type_of(statement.index), types.SliceType):
            return "a list's items are set one at a time."
        if isinstance(items.dtype, types.Integer | types.Boolean) and type_of(statement.value) == types.float64:
            return "this list began with whole numbers, and cannot take a float. Begin it with 0.0 in place of 0."
    value: Any = getattr(statement, "value", None)
    match value.op if isinstance(value, ir.Expr) else None:
        case "getattr" if isinstance(type_of(value.value), types.Array) and value.attr not in ATTRIBUTES:
            return WHOLE_ARRAYS
        case "getattr" if isinstance(type_of(value.value), types.List) and value.attr not in _OF_LISTS:
            return f"of a list's methods, only {', '.join(_OF_LISTS)} are compiled."
        case "binop" | "inplace_binop" | "unary" if value.fn not in (operator.contains, operator.is_, operator.is_not):
            if any(isinstance(type_of(operand), types.Array) for operand in value.list_vars()):
                return WHOLE_ARRAYS
    return None


class GuardedCompiler(CompilerBase):  # type: ignore[misc]
    """numba's usual passes, with the guards."""

    role = "helper"  # or else "question", which must return a truth value, or "bonus"

    @staticmethod
    def jit(helper: Callable[..., object]) -> Any:
        """The dispatcher of a helper."""
        raise NotImplementedError

    def define_pipelines(self) -> list[Any]:
        self.state.role, self.state.jit = self.role, self.jit
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(Simplify, InlineClosureLikes)
        passes.add_pass_after(Guard, LiteralUnroll)  # the last before variables are renamed
        passes.add_pass_after(Refuse, NopythonTypeInference)
        passes.finalize()
        return [passes]
