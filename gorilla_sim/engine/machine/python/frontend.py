"""Mends how numba reads Python: `:=`, `match` on a tuple, generator expressions, and reads that it would drop.

numba has no hooks for these, so its own methods are replaced while a strategy is compiled.
"""

import dis
import inspect
import operator
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from types import CodeType
from typing import Any
from unittest.mock import patch

from numba import types
from numba.core import ir, ir_utils
from numba.core.byteflow import TraceRunner
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NotDefinedError, UnsupportedError
from numba.core.inline_closurecall import InlineClosureCallPass, inline_closure_call
from numba.core.interpreter import Interpreter
from numba.extending import intrinsic

from gorilla_sim.engine.machine.python.rewriting import SAVED, Rewriter, called, refusal
from gorilla_sim.model.view import COUNTED_FIELDS

MAX_INLINED = 200  # calls of functions that are defined inside another

_EMPTY_HANDLER = bytes((0x80, 0, 0, 0))  # it covers no code, and numba expects a generator to have one
_TAKE_GENERATORS = ("all", "any", "list", "max", "min", "prod", "sorted", "sum")


@contextmanager
def mended() -> Iterator[None]:
    is_harmless, inlined = ir_utils.has_no_side_effect, 0

    def can_be_dropped(value: Any, *rest: Any) -> bool:
        """Counting takes time even if what was counted goes unused."""
        is_read = isinstance(value, ir.Expr) and value.op == "getattr"
        return not (is_read and value.attr in COUNTED_FIELDS) and is_harmless(value, *rest)

    def inline(inliner: Any, work: Any, block: Any, place: int, callee: Any) -> bool:
        nonlocal inlined
        ir_utils.require(isinstance(callee, ir.Expr) and callee.op == "make_function")
        if (inlined := inlined + 1) > MAX_INLINED:
            reason = f"{callee.code.co_name} calls itself, or is called in over {MAX_INLINED} places. Use a loop."
            raise UnsupportedError(refusal(reason), callee.loc)
        function = inliner.func_ir
        prepare = _eager(function, block, place) if callee.code.co_name == "<genexpr>" else None
        scope = function.func_id.func.__globals__
        inline_closure_call(function, scope, block, place, callee, work_list=work, callee_validator=prepare)
        return True

    mends = [
        (ir_utils, "has_no_side_effect", can_be_dropped),
        (InlineClosureCallPass, "_inline_closure", inline),
        # Else numba renames the value of `:=`, and then finds that it is read once more under its old name.
        (Interpreter, "_var_used_in_binop", lambda *_: True),
        (Interpreter, "op_LOAD_FAST_AND_CLEAR", _save),
        (TraceRunner, "op_GET_LEN", _peek),
        (TraceRunner, "op_MATCH_SEQUENCE", _peek),
        (Interpreter, "op_GET_LEN", _call_on_subject(len)),
        (Interpreter, "op_MATCH_SEQUENCE", _call_on_subject(is_sequence)),
    ]
    with global_compiler_lock, ExitStack() as stack:
        for owner, name, mend in mends:
            stack.enter_context(patch.object(owner, name, mend, create=True))
        yield


def plain_code(code: CodeType) -> CodeType:
    """The code without the handlers and shortcuts that Python adds to comprehensions and generator expressions."""
    steps = bytearray(code.co_code)
    for step, following in pairwise(dis.get_instructions(code)):
        if (step.opname, following.opname) == ("LOAD_COMMON_CONSTANT", "IS_OP"):
            # Python 3.14 asks whether `any` is its own. These always take the jump that it takes if not.
            always = ("POP_TOP", "NOP", "NOP", "JUMP_FORWARD")
            steps[step.offset + 7] = steps[step.offset + 5]
            steps[step.offset : step.offset + 8 : 2] = bytes(dis.opmap[name] for name in always)
    constants = tuple(plain_code(each) if isinstance(each, CodeType) else each for each in code.co_consts)
    handlers = _EMPTY_HANDLER if code.co_flags & inspect.CO_GENERATOR else b""
    return code.replace(co_code=bytes(steps), co_consts=constants, co_exceptiontable=handlers)


def _is_sequence(typing: Any, subject: Any) -> Any:
    answer = isinstance(subject, types.BaseTuple | types.List)
    return types.boolean(subject), lambda context, *_: context.get_constant(types.boolean, answer)


is_sequence = intrinsic(_is_sequence)


def _save(reader: Any, step: Any, res: str) -> None:
    """Since Python 3.12, a comprehension first saves any variable with the name of its own, be it set or not."""
    name = reader.code_locals[step.arg]
    try:
        value = reader.get(name)
    except NotDefinedError:
        value = ir.Expr.undef(reader.loc)
    reader.store(reader.store(value, f"{name}{SAVED}{step.offset}"), res)


def _peek(runner: Any, state: Any, step: Any) -> None:
    state.append(step, subject=state.get_tos(), function=state.make_temp(), result=(result := state.make_temp()))
    state.push(result)


def _call_on_subject(called: Any) -> Callable[..., None]:
    def read(reader: Any, step: Any, subject: str, function: str, result: str) -> None:
        callee = reader.store(ir.Global(called.__name__, called, reader.loc), function)
        reader.store(ir.Expr.call(callee, [reader.get(subject)], (), reader.loc), result)

    return read


def _eager(function: Any, block: Any, place: int) -> Callable[[Any], None]:
    """How to make the generator that is started there run at once, as far as the function that takes it would go."""
    made, taker = block.body[place].target, ""
    for statement in block.body[place + 1 :]:
        call: Any = getattr(statement, "value", None)
        if getattr(call, "op", None) == "call" and call.args[:1] == [made]:
            taker = getattr(called(function, call), "__name__", "").lstrip("_")
            taker = "list" if taker == "sum" and (call.args[1:] or call.kws) else taker
    if taker not in _TAKE_GENERATORS:
        reason = f"a generator can be compiled only inside {', '.join(_TAKE_GENERATORS)}. Make it a list."
        raise UnsupportedError(refusal(reason), made.loc)
    return lambda generator: _gather(generator, taker)


def _gather(generator: Any, taker: str) -> None:
    """Has it return a list of what it yields. `sum`, `any` and `all` get just their answer, which allocates nothing."""
    blocks, folds, stops = generator.blocks, taker in ("sum", "any", "all"), taker in ("any", "all")
    first, last = min(blocks), max(blocks) + 1
    for label, block in list(blocks.items()):
        new = Rewriter(block)
        so_far = new.variable("so_far!")
        if label == first:
            start = {"sum": 0, "any": False, "all": True}.get(taker)
            new.assign(ir.Const(start, new.loc) if folds else ir.Expr.build_list([], new.loc), so_far.name)
        for statement in block.body:
            new.loc = statement.loc
            if isinstance(statement, ir.Return):
                statement = ir.Jump(last, new.loc)
            elif isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Yield):
                item, statement.value = statement.value.value, ir.Const(None, new.loc)
                if stops:
                    new.assign(new.call(bool, item), so_far.name)
                    ways = (last, block.terminator.target)
                    block.body[-1] = ir.Branch(so_far, *(ways if taker == "any" else ways[::-1]), new.loc)
                elif folds:
                    new.assign(ir.Expr.binop(operator.add, so_far, item, new.loc), so_far.name)
                else:
                    append = new.assign(ir.Expr.getattr(so_far, "append", new.loc))
                    new.assign(ir.Expr.call(append, [item], (), new.loc))
            new.body.append(statement)
        block.body = new.body
    blocks[last] = ir.Block(new.scope, generator.loc)
    new = Rewriter(blocks[last])
    result = new.assign(ir.Expr.build_tuple([so_far], new.loc)) if folds else so_far
    new.body.append(ir.Return(new.assign(ir.Expr.cast(result, new.loc)), new.loc))
    blocks[last].body = new.body
