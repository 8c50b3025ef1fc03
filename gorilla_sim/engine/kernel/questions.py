"""Asks the strategies. Each question is called once in a step, for all the lanes in which it is asked."""

from gorilla_sim.engine.kernel import actions
from gorilla_sim.engine.layout import CALL_QUESTION, DRAW_QUESTION, LAY_QUESTION
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.machine.sets import LaneSet, as_set, groups


@inline
def ask(setup: Struct, state: Struct, question: Struct, lanes: LaneSet) -> LaneSet:
    """Those of the lanes in which the answer is yes. It joins to `state.counted` those in which it had to count."""
    state.asked_question = question.number
    yes: LaneSet = call(question.address, setup, state, question.values, lanes)
    return yes


@inline
def who_calls(setup: Struct, state: Struct) -> LaneSet:
    """The lanes in which the actor may call, and wants to."""
    state.question, calling = CALL_QUESTION, 0
    for player in range(setup.players):
        asking, state.asking[player] = state.asking[player], 0
        calling |= ask(setup, state, setup.entrants[player].questions[CALL_QUESTION], asking)
    return calling


@inline
def who_draws_on(setup: Struct, state: Struct, calling: LaneSet) -> LaneSet:
    """The lanes in which the actor could lay, but would rather draw."""
    free = 0
    for lanes in groups():
        free |= as_set((state.moves[lanes] != 0) & (state.stack[lanes] > 0), lanes)
    return _who_declines(setup, state, LAY_QUESTION, free & ~calling)


@inline
def who_waits(setup: Struct, state: Struct, calling: LaneSet) -> LaneSet:
    """The lanes in which the actor would draw, but would rather wait while a rival keeps the table going."""
    free = 0
    for lanes in groups():
        draws = (state.moves[lanes] == 0) & (state.stack[lanes] > 0)
        free |= as_set(draws & actions.rival_is_busy(setup, state, lanes), lanes)
    return _who_declines(setup, state, DRAW_QUESTION, free & ~calling)


@inline
def _who_declines(setup: Struct, state: Struct, kind: int, free: LaneSet) -> LaneSet:
    state.question, declining = kind, 0
    for player in range(setup.players):
        question = setup.entrants[player].questions[kind]
        if question.address:
            asking = free & ~state.round_over & actions.acting(state, player)
            declining |= asking & ~ask(setup, state, question, asking)
    return declining
