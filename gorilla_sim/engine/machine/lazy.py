"""Records that compiled code works out a field at a time, so that it pays only for the fields that it reads."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numba
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from gorilla_sim.engine.machine.lanes import define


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
