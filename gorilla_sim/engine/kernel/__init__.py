"""The game in numba, played many at a time. The rules are in actions.py and rounds.py.

This file compiles the functions that Python and the kernel call: the kernel, a fork's, a question, a bonus and so on.
"""

from collections.abc import Callable, Sequence
from typing import Any

from numba import types

from gorilla_sim.engine import layout
from gorilla_sim.engine.kernel import forks, loop, views
from gorilla_sim.engine.machine import Draft, span
from gorilla_sim.engine.machine.compiler import Guest, Lazy, call, call_with, draft, inline
from gorilla_sim.engine.machine.vectors import LaneSet, Reference, Struct, each, lowering, only, where
from gorilla_sim.model.terms import COUNTED_FIELDS, RoundEnd, View
from gorilla_sim.strategy import compiler
from gorilla_sim.strategy.operations import Value
from gorilla_sim.strategy.question import Bonus
from gorilla_sim.strategy.rewriting import Program, rewrite

SETUP, STATE, BATCH = Reference(layout.SETUP), Reference(layout.STATE), Reference(layout.BATCH)


def _counting(read: Callable[[Struct, Struct, int], Any]) -> Callable[[Struct, Struct, int], Any]:
    @inline
    def count(setup: Struct, state: Struct, lane: int) -> Any:
        state.counted |= only(lane)
        return read(setup, state, lane)

    return count


# What a question calls for each field. It marks the lane where it counts, so that the kernel can charge `think`.
_READERS = {name: getattr(views, name) for name in View.__slots__}
_READERS |= {name: _counting(_READERS[name]) for name in COUNTED_FIELDS}

VIEW = Lazy(View, _READERS.__getitem__, SETUP, STATE, types.int64)
view_of = VIEW.maker()  # of the actor in a setup, state and lane

ROUND_END = Lazy(RoundEnd, lambda name: getattr(views, f"end_{name}"), SETUP, STATE, types.int64, types.int64)
round_end_of = ROUND_END.maker()  # in a setup, state and lane, for a player


@lowering(types.none, Reference, Lazy)
def record(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`(row, view)`: writes every field of the view to the row. That is no counting."""
    for name, kind in VIEW.fields.items():
        write = context.get_setattr(name, types.none(signature.args[0], kind))
        write(builder, (arguments[0], call_with(context, builder, getattr(views, name), VIEW, arguments[1])))
    return context.get_dummy_value()


@compiler.compiling()
def _compile(function: Callable[..., int], third: Reference) -> Draft:
    return draft(function, SETUP, STATE, third, types.int64)


def compile_kernel() -> Draft:
    return _compile(loop.play_batch, BATCH)


def compile_fork(name: str, function: str) -> Draft:
    """One of the two functions of a fork."""
    return _compile(getattr(forks, f"{name}_{function}"), Reference(span(layout.FORKS[name])))


@Guest.visit()
def compile_question(program: Program, like: Sequence[Value]) -> Draft:
    """A function that gives, of the lanes asked, those in which the answer is yes.

    Its values are two addresses: of `Question.packed`, and of the same question in Python.
    """
    ask, unpack = compiler.compile_question(program, VIEW, like, Guest.admit), compiler.unpacker(like)

    def answer(setup: Struct, state: Struct, values: Struct, asking: LaneSet) -> LaneSet:
        given, no, unsure = unpack(values[0]), 0, 0  # not `yes`, so that no loop is left where the answer is always yes
        for lane in each(asking):
            said = compiler.attempt(ask, view_of((setup, state, lane)), given)
            if said < 0:
                unsure |= only(lane)
            else:
                no |= (said ^ 1) << lane
        if unsure:
            no |= unsure & ~call(values[1], setup, state, values, unsure)
        return asking & ~no

    return _compile(answer, Reference(layout.VALUES))


@Guest.visit()
def compile_bonus(bonus: Bonus) -> Draft:
    """A function that works out every player's bonus in one lane."""
    points = compiler.compile_function(rewrite(bonus.snapshot, False), ROUND_END, jit=Guest.admit)

    def work_out(setup: Struct, state: Struct, _: Struct, lane: int) -> int:
        bonuses = setup.numbers[:] & 0
        for player in range(setup.players):
            theirs = points(compiler.new_turns(), round_end_of((setup, state, lane, player)))
            bonuses = where(setup.numbers[:] == player, theirs, bonuses)
        state.bonus[:] = bonuses
        return 0

    return _compile(work_out, Reference(layout.VALUES))


def compile_view_recorder(in_order: bool) -> Draft:
    """A function that writes down the actor's view in each of the lanes: in the first rows, or in each game's own."""

    def record_views(setup: Struct, state: Struct, rows: Struct, lanes: LaneSet) -> int:
        written = 0
        for lane in each(lanes):
            record(rows[written if in_order else state.games[lane].view_row], view_of((setup, state, lane)))
            written += 1
        return written

    return _compile(record_views, Reference(layout.BATCH["views"]))


def compile_step_sums() -> Draft:
    structs = map(Reference, (layout.STEP_FUNCTIONS, layout.STEP_GROUPS, layout.STEP_SUMS))
    return draft(forks.add_step_sums, *structs, types.int64)
