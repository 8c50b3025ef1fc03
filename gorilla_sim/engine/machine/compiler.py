"""Runs numba as far as LLVM IR, and lets compiled code call functions: inlined, through a pointer, or as fields.

Left to itself, numba optimises every helper and makes machine code of it, then does so again inside each caller. The
kernel needs that only once, for the whole, and `machine.load` does it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cache, partial
from typing import Any, ClassVar, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from gorilla_sim.engine.machine import Draft
from gorilla_sim.engine.machine.vectors import ANY_ARGUMENTS, I32, I64, Reference, define, lowering

Function = TypeVar("Function", bound=Callable[..., Any])


class Unfinished(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self.codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class Lean(compiler.CompilerBase):  # type: ignore[misc]
    """Only the passes that kernel code needs: it has no closures to inline, no arrays and no references to count."""

    def define_pipelines(self) -> list[Any]:
        passes = PassManager("kernel")
        for each in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.GenericRewrites,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(each)
        passes.finalize()
        return [passes]


def _lower(function: Callable[..., Any], *kinds: Any, apart: bool = False, guest: bool = False) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = flags.nrt = True
    flags.error_model, flags.noalias = "python" if guest else "numpy", apart
    typing, target, passes = cpu_target.typing_context, cpu_target.target_context, compiler.Compiler if guest else Lean
    with global_compiler_lock:
        library = Unfinished(target.codegen(), function.__name__)
        return compiler.compile_extra(typing, target, function, kinds, None, flags, {}, library, passes)


def _define_call(name: Any, lowered: Callable[[Any], Any]) -> None:
    """A call of `name` runs what `lowered` gives for the types of its arguments."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = lowered(signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, callee.signature, values)

    define(name, lambda *kinds: lowered(kinds).signature.return_type, emit, ANY_ARGUMENTS)


def inline(function: Function) -> Function:
    """Lets compiled code call the function, at no cost. Python can still call it too."""
    lower = cache(partial(_lower, function))
    _define_call(function, lambda kinds: lower(*map(types.unliteral, kinds)))
    return function


class Guest:
    """Stands for a user's function, which compiled code can call for the length of a `visit`.

    numba never frees a function that it has compiled or been taught, and a process may meet thousands of expressions.
    So it is taught only these few, which stand for one function after another.
    """

    _idle: ClassVar[list["Guest"]] = []
    _admitted: ClassVar[list["Guest"]] = []

    def __init__(self) -> None:
        self._function: Any = None
        self._lowered: dict[Any, Any] = {}
        _define_call(self, self.compile)

    def __call__(self) -> None:
        """Only numba calls this."""

    @classmethod
    @contextmanager
    def visit(cls) -> Iterator[None]:
        with global_compiler_lock:
            try:
                yield
            finally:
                while cls._admitted:
                    cls._idle.append(guest := cls._admitted.pop())
                    guest._function, guest._lowered = None, {}

    @classmethod
    def admit(cls, function: Callable[..., Any]) -> "Guest":
        cls._admitted.append(guest := cls._idle.pop() if cls._idle else cls())
        guest._function = function
        return guest

    def compile(self, kinds: Any) -> Any:
        if (kinds := tuple(map(types.unliteral, kinds))) not in self._lowered:
            try:
                self._lowered[kinds] = _lower(self._function, *kinds, guest=True)
            except NumbaError as error:  # or numba would try again at every level of the calls
                self._lowered[kinds] = error
        if isinstance(lowered := self._lowered[kinds], NumbaError):
            raise lowered
        return lowered


def draft(function: Callable[..., Any], *kinds: Any) -> Draft:
    """The function, for arguments of those types, with all that it calls.

    LLVM is told that a record which it writes overlaps no other argument.
    """
    lowered = _lower(function, *kinds, apart=True)
    with global_compiler_lock:
        lowered.library.finalize()
        return Draft(lowered.fndesc.llvm_func_name, lowered.library.get_llvm_str())


@lowering(types.int64, types.Integer, Reference, Reference, Reference, types.Integer)
def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """`(address, setup, state, extra, lanes)`: calls what `load` put there. If that raises, so does the caller."""
    address, *arguments = values
    result, error = cgutils.alloca_once(builder, I64), cgutils.alloca_once(builder, Reference.llvm)
    arguments = [result, error, *arguments]  # numba's own convention: the return value is a status
    kind = ir.FunctionType(I32, [argument.type for argument in arguments])
    status = builder.call(builder.inttoptr(address, kind.as_pointer()), arguments)
    with builder.if_then(builder.icmp_signed("!=", status, I32(0)), likely=False):
        context.call_conv.return_user_exc(builder, RuntimeError, ())
    return builder.load(result)


# Records that compiled code works out a field at a time, so that it pays only for the fields that it reads.


class Lazy(types.Type):  # type: ignore[misc]
    """Stands for a dataclass, and holds only a tuple of the types in `place`.

    Reading a field calls `reader(name)`, a compiled function, with that tuple's items.
    """

    def __init__(self, dataclass: type, reader: Callable[[str], Callable[..., Any]], *place: Any) -> None:
        self.fields = {field.name: numba.typeof(field.type()) for field in fields(dataclass)}  # type: ignore[operator]
        self.reader, self.place = reader, types.Tuple(place)
        super().__init__(dataclass.__name__)

    @property
    def key(self) -> object:
        return self.name, self.reader

    def maker(self) -> Callable[[tuple[Any, ...]], Any]:
        """The function with which compiled code makes one from a place."""

        def make(place: tuple[Any, ...]) -> Any:
            """Only numba calls this."""

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return context.cast(builder, values[0], signature.args[0], self.place)

        define(make, lambda _: self, emit, types.BaseTuple)
        return make


def call_with(context: Any, builder: Any, function: Callable[..., Any], kind: Lazy, record: Any) -> Any:
    """Emits a call of the function with the record's place."""
    typed = context.typing_context.resolve_value_type(function)
    signature = typed.get_call_type(context.typing_context, kind.place.types, {})
    return context.get_function(typed, signature)(builder, cgutils.unpack_tuple(builder, record))


class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = Lazy

    def generic_resolve(self, kind: Lazy, name: str) -> Any:
        return kind.fields.get(name)


def _read(context: Any, builder: Any, kind: Lazy, record: Any, name: str) -> Any:
    return call_with(context, builder, kind.reader(name), kind, record)


register_model(Lazy)(lambda manager, kind: models.TupleModel(manager, kind.place))
infer_getattr(_Fields)
lower_getattr_generic(Lazy)(_read)
