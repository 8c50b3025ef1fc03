"""How the kernel calls code that was compiled apart from it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from gorilla_sim.engine.machine.lanes import I32, I64, define
from gorilla_sim.engine.machine.memory import Reference, Struct


def call(address: int, setup: Struct, state: Struct, extra: Struct, lanes: int) -> Any:
    """Call the function that `native.load` put at that address. If it raises, so does the caller."""


def _call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, *arguments = values
    result, error = cgutils.alloca_once(builder, I64), cgutils.alloca_once(builder, Reference.llvm)
    arguments = [result, error, *arguments]  # numba's own convention: the return value is a status
    kind = ir.FunctionType(I32, [argument.type for argument in arguments])
    status = builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)
    with builder.if_then(builder.icmp_signed("!=", status, I32(0)), likely=False):
        context.call_conv.return_user_exc(builder, RuntimeError, ())
    return builder.load(result)


define(call, lambda *_: types.int64, _call, types.Integer, Reference, Reference, Reference, types.Integer)
