"""Runs numba as far as LLVM IR.

Left to itself, numba optimises every helper and makes machine code of it, then does so again inside each caller. The
kernel needs that only once, for the whole, and `native` does it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.utils import pysignature

from gorilla_sim.engine.machine.lanes import define
from gorilla_sim.engine.machine.native import Draft

Function = TypeVar("Function", bound=Callable[..., Any])


class Unfinished(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _lower(function: Callable[..., Any], *kinds: Any, apart: bool = False) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = flags.nrt = True
    flags.error_model, flags.noalias = "numpy", apart
    typing, target = cpu_target.typing_context, cpu_target.target_context
    with global_compiler_lock:
        library = Unfinished(target.codegen(), function.__name__)
        return compiler.compile_extra(typing, target, function, kinds, None, flags, {}, library=library)


def inline(function: Function) -> Function:
    """Lets compiled code call the function, at no cost. Python can still call it too."""

    def lowered(kinds: Any) -> Any:
        return _lower(function, *map(types.unliteral, kinds))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = lowered(signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, callee.signature, values)

    accepts = [types.Type] * len(pysignature(function).parameters)
    define(function, lambda *kinds: lowered(kinds).signature.return_type, emit, *accepts)
    return function


def draft(function: Callable[..., Any], *kinds: Any) -> Draft:
    """The function, for arguments of those types, with all that it calls.

    LLVM is told that a record which it writes overlaps no other argument.
    """
    lowered = _lower(function, *kinds, apart=True)
    with global_compiler_lock:
        lowered.library.finalize()
        return Draft(lowered.fndesc.llvm_func_name, lowered.library.get_llvm_str())
