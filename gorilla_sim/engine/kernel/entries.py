"""Compiles the functions that Python and the kernel call: the kernel, a fork's, a question, the view's recorder."""

from collections.abc import Callable
from dataclasses import fields
from importlib import import_module
from typing import Any

import numba
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_getattr_generic, models, register_model

from gorilla_sim.engine import layout
from gorilla_sim.engine.kernel import view_fields
from gorilla_sim.engine.machine.compiler import draft
from gorilla_sim.engine.machine.lanes import define
from gorilla_sim.engine.machine.memory import Record, Reference
from gorilla_sim.engine.machine.native import Draft
from gorilla_sim.engine.machine.sets import LaneSet, each
from gorilla_sim.engine.machine.spans import span
from gorilla_sim.engine.translate import translate
from gorilla_sim.model.view import View
from gorilla_sim.plugins.contract import Question

SETUP, TABLE, BATCH = Reference(layout.SETUP), Reference(layout.TABLE), Reference(layout.BATCH)
PLACE = types.Tuple([SETUP, TABLE, types.int64])
FIELDS = {field.name: numba.typeof(field.type()) for field in fields(View)}  # type: ignore[operator]


class ViewType(types.Type):  # type: ignore[misc]
    """A view is only a place at the table. Reading a field calls its function in `seeing`."""


VIEW = ViewType("View")


class ViewFields(AttributeTemplate):  # type: ignore[misc]
    key = ViewType

    def generic_resolve(self, _: Any, name: str) -> Any:
        return FIELDS.get(name)


def _see(context: Any, builder: Any, _: Any, view: Any, name: str) -> Any:
    function = context.typing_context.resolve_value_type(getattr(view_fields, name))
    signature = function.get_call_type(context.typing_context, PLACE.types, {})
    return context.get_function(function, signature)(builder, [builder.extract_value(view, i) for i in range(3)])


def view_of(place: tuple[Record, Record, int]) -> Any:
    """The view of the actor in that setup, table and lane."""


def parameters(values: Record, like: Any) -> Any:
    """The values as a tuple with the types of `like`."""


def _parameters(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start = builder.load(builder.bitcast(arguments[0], Reference.llvm.as_pointer()))
    values = []
    for index, kind in enumerate(signature.return_type):
        stored = types.float64 if kind == types.float64 else types.int64
        pointer = builder.bitcast(start, context.get_value_type(stored).as_pointer())
        value = builder.load(builder.gep(pointer, [context.get_constant(types.int64, index)]))
        values.append(context.cast(builder, value, stored, kind))
    return context.make_tuple(builder, signature.return_type, values)


def _record(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    for name, kind in FIELDS.items():
        write = context.get_setattr(name, types.none(signature.args[0], kind))
        write(builder, (arguments[0], _see(context, builder, VIEW, arguments[1], name)))
    return context.get_dummy_value()


def record(row: Record, view: Any) -> None:
    """Write every field of the view to the row."""


register_model(ViewType)(lambda manager, _: models.TupleModel(manager, PLACE))
infer_getattr(ViewFields)
lower_getattr_generic(ViewType)(_see)
define(view_of, lambda _: VIEW, lambda _, __, ___, arguments: arguments[0], types.BaseTuple)
define(parameters, lambda _, like: types.unliteral(like), _parameters, Reference, types.BaseTuple)
define(record, lambda *_: types.none, _record, Reference, ViewType)


def _compile(function: Callable[..., int], third: Reference) -> Draft:
    return draft(function, SETUP, TABLE, third, types.int64)


def compile_kernel() -> Draft:
    from gorilla_sim.engine.kernel.loop import play_batch

    return _compile(play_batch, BATCH)


def compile_fork(name: str, function: str) -> Draft:
    """One of the two functions of a module in forks/."""
    module = import_module(f"gorilla_sim.engine.kernel.forks.{name}")
    return _compile(getattr(module, function), Reference(span(layout.FORKS[name])))


def compile_question(question: Question) -> Draft:
    """A function that gives, of the lanes asked, those in which the answer is yes."""
    ask, like = translate(question, VIEW), question.values

    def answer(setup: Record, table: Record, values: Record, asking: LaneSet) -> LaneSet:
        given, yes = parameters(values, like), 0
        for lane in each(asking):
            table.asked_lane = lane
            yes |= int(bool(ask(view_of((setup, table, lane)), *given))) << lane
        table.asked_lane = -1
        return yes

    return _compile(answer, Reference(layout.VALUES))


def compile_view_recorder() -> Draft:
    """A function that writes down the actor's view in each of the lanes."""

    def record_views(setup: Record, table: Record, views: Record, lanes: LaneSet) -> int:
        for lane in each(lanes):
            record(views[table.games[lane].view_row], view_of((setup, table, lane)))
        return 0

    return _compile(record_views, Reference(layout.BATCH["views"]))
