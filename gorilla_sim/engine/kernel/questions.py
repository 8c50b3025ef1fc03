"""Asks the strategies. Each question is called once in a step, for all the lanes in which it is asked."""

from gorilla_sim.engine.kernel import actions
from gorilla_sim.engine.layout import CALL_QUESTION, DRAW_QUESTION, LAY_QUESTION
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import LaneSet, as_set, groups


@inline
def ask(setup: Record, table: Record, question: Record, lanes: LaneSet) -> LaneSet:
    """Those of the lanes in which the answer is yes. It joins to `table.counted` those in which it had to count."""
    table.asked_question = question.number
    yes: LaneSet = call(question.address, setup, table, question.values, lanes)
    return yes


@inline
def who_calls(setup: Record, table: Record) -> LaneSet:
    """The lanes in which the actor may call, and wants to."""
    table.question, calling = CALL_QUESTION, 0
    for player in range(setup.players):
        asking, table.asking[player] = table.asking[player], 0
        calling |= ask(setup, table, setup.entrants[player].questions[CALL_QUESTION], asking)
    return calling


@inline
def who_hoards(setup: Record, table: Record, calling: LaneSet) -> LaneSet:
    """The lanes in which the actor could lay, but would rather draw."""
    free = 0
    for lanes in groups():
        free |= as_set((table.moves[lanes] != 0) & (table.stack[lanes] > 0), lanes)
    return _who_declines(setup, table, LAY_QUESTION, free & ~calling)


@inline
def who_waits(setup: Record, table: Record, calling: LaneSet) -> LaneSet:
    """The lanes in which the actor would draw, but would rather wait while a rival keeps the table going."""
    free = 0
    for lanes in groups():
        draws = (table.moves[lanes] == 0) & (table.stack[lanes] > 0)
        free |= as_set(draws & actions.rival_is_busy(setup, table, lanes), lanes)
    return _who_declines(setup, table, DRAW_QUESTION, free & ~calling)


@inline
def _who_declines(setup: Record, table: Record, kind: int, free: LaneSet) -> LaneSet:
    table.question, declining = kind, 0
    for player in range(setup.players):
        question = setup.entrants[player].questions[kind]
        if question.address:
            asking = free & ~table.round_over & actions.acting(table, player)
            declining |= asking & ~ask(setup, table, question, asking)
    return declining
