"""Plays a batch. The games move in lock-step, an action at a time, and a lane whose game is over takes the next."""

from gorilla_sim.engine.kernel import actions, floor, outputs, rounds, words
from gorilla_sim.engine.kernel.words import DONE
from gorilla_sim.engine.layout import GAME_OVER, LEFT, NEXT_ROUND, RESUMED
from gorilla_sim.engine.machine.compiler import call, inline
from gorilla_sim.engine.machine.lanes import each, groups, has, only
from gorilla_sim.engine.machine.memory import Struct


def play_batch(setup: Struct, state: Struct, batch: Struct, _: int) -> int:
    floor.mark_homes(setup, state)
    state.full_stack[0], state.full_stack[1] = words.full_stack(setup.deck)
    state.playing = state.round_over = state.left = -1
    while state.playing:
        between_rounds(setup, batch, state)
        take_effect(setup, state)
        if batch.views.length:
            outputs.ready_views(setup, batch, state)
        decide(setup, state)
    return 0


@inline
def take_effect(setup: Struct, state: Struct) -> None:
    """In every game, the action that ends next does. It takes several short passes, whose vectors the CPU overlaps."""
    state.round_over = state.may_slip = state.laid = state.may_call = 0
    for lanes in groups():
        actions.come_next(setup, state, lanes)
    for lanes in groups():
        actions.roll_last(setup, state, lanes)
    for lanes in groups():
        actions.draw(state, lanes)
    while True:
        state.blocked = 0
        for lanes in groups():
            floor.fetch(state, lanes)
        for lanes in groups():
            floor.look(state, lanes)
        for lanes in groups():
            actions.lay(setup, state, lanes)
        if not state.blocked:
            break
        state.may_slip &= ~state.blocked
        for lanes in groups():
            actions.draw_back(setup, state, lanes)
    for lanes in groups():  # here, so that the CPU has vectors to work on while the loops below are mispredicted
        actions.roll_next(state, lanes)
    actions.slip(setup, state)
    floor.cover(setup, state)
    actions.get_ready(state)


@inline
def decide(setup: Struct, state: Struct) -> None:
    """In every game whose round goes on, the actor's strategy is asked and their next action starts."""
    state.counted = state.stuck = 0
    calling = actions.who_calls(setup, state)
    waiting = actions.who_waits(setup, state, calling) if setup.asks_draw else 0
    if setup.asks_lay:
        actions.do_not_lay(state, actions.who_draws_on(setup, state, calling))
    for lanes in groups():
        actions.plan(state, lanes)
    for lanes in groups():
        actions.start(setup, state, lanes)
    actions.call_or_wait(setup, state, calling, waiting)
    if setup.anyone_thinks:
        actions.think(setup, state)


@inline
def between_rounds(setup: Struct, batch: Struct, state: Struct) -> None:
    """A round that is over is settled. Then its lane gets a stopped game, the next round or the next game."""
    state.resumed = 0
    for lane in each(state.round_over & state.playing):
        status = LEFT if has(state.left, lane) else end_round(setup, batch, state, lane)
        if batch.go_on.address:
            state.status = status
            status = call(batch.go_on.address, setup, state, batch.go_on.values, lane)
        if status == NEXT_ROUND or (status != RESUMED and next_game(setup, batch, state, lane)):
            rounds.deal(setup, state, lane)
            if batch.rounds.length and not has(state.branching, lane):
                outputs.open_round(setup, batch, state, lane)
    state.left = 0


@inline
def next_game(setup: Struct, batch: Struct, state: Struct, lane: int) -> bool:
    """False if the batch has no more."""
    index = state.games[lane].index = batch.started
    if index == batch.size:  # the lane idles: its players are done, with no card to take them off the floor
        state.playing &= ~only(lane)
        for place in range(setup.players):
            player = state.players[place]
            player.ends[lane], player.hand[lane], player.pose[lane] = DONE, 0, state.homes[0]
        return False
    batch.started += 1
    rounds.set_up(setup, state, lane, batch.first_game + index)
    return True


@inline
def end_round(setup: Struct, batch: Struct, state: Struct, lane: int) -> int:
    """Gives the lane's status."""
    game, as_played = state.games[lane], not has(state.branching, lane)
    rounds.stop_clock(setup, state, lane)
    if batch.totals.length and as_played:
        outputs.note_round(setup, state, lane)
    rounds.settle(setup, state, lane)
    if batch.rounds.length and as_played:
        outputs.close_round(setup, batch, state, lane)

    ending = rounds.ending(setup, state, lane)
    if ending == rounds.GOES_ON:
        return NEXT_ROUND
    if batch.totals.length and as_played:
        outputs.add_game(setup, batch.totals[0], state, lane, ending)
    if batch.games.length and as_played:
        outputs.close_game(setup, batch, game, state.round[lane], ending)
    return GAME_OVER
