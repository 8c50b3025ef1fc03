"""Plays a batch. The games move in lock-step, an action at a time, and a lane whose game is over takes the next."""

from gorilla_sim.engine.kernel import actions, floor, questions, recording, rounds, totals
from gorilla_sim.engine.kernel.fields import DONE
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import each, groups, has, only


def play_batch(setup: Record, table: Record, batch: Record, _: int) -> int:
    floor.mark_homes(setup, table)
    table.playing = table.round_over = table.vacant = -1
    while table.playing:
        between_rounds(setup, batch, table)
        take_effect(setup, table)
        if batch.views.length:
            recording.ready_views(setup, batch, table)
        decide(setup, table)
    return 0


@inline
def take_effect(setup: Record, table: Record) -> None:
    """In every game, the action that ends next does. It takes several short passes, whose vectors the CPU overlaps."""
    table.round_over = table.may_slip = table.laid = table.may_call = 0
    for lanes in groups():
        actions.come_next(setup, table, lanes)
    for lanes in groups():
        actions.roll(setup, table, lanes)
    for lanes in groups():
        actions.draw(table, lanes)
    while True:
        table.blocked = 0
        floor.fetch(setup, table)
        for lanes in groups():
            actions.lay(setup, table, lanes)
        if not table.blocked:
            break
        table.may_slip &= ~table.blocked
        for lanes in groups():
            actions.draw_back(setup, table, lanes)
    floor.cover(setup, table)
    actions.slip(setup, table)
    actions.get_ready(table)


@inline
def decide(setup: Record, table: Record) -> None:
    """In every game whose round goes on, the actor's strategy is asked and their next action starts."""
    table.counted = table.stuck = 0
    calling = questions.who_calls(setup, table)
    waiting = questions.who_waits(setup, table, calling) if setup.anyone_waits else 0
    if setup.anyone_hoards:
        actions.do_not_lay(table, questions.who_hoards(setup, table, calling))
    for lanes in groups():
        actions.decide(setup, table, lanes, calling)
    actions.do_not_draw(table, waiting, table.stuck & ~calling & ~table.round_over)
    actions.time_actions(setup, table)
    if setup.anyone_thinks:
        actions.think(setup, table)


@inline
def between_rounds(setup: Record, batch: Record, table: Record) -> None:
    """A round that is over is settled. Then its lane gets a stopped game, the next round or the next game."""
    over = table.round_over & table.playing
    table.game_over = 0
    for lane in each(over & ~table.vacant):
        if end_round(setup, batch, table, lane):
            table.game_over |= only(lane)
    table.vacant |= table.game_over
    if batch.go_on.address:
        table.resumed = 0
        call(batch.go_on.address, setup, table, batch.go_on.values, over)
    for lane in each(over & ~table.resumed):
        if not has(table.vacant, lane) or next_game(setup, batch, table, lane):
            rounds.deal(setup, table, lane)
            if batch.rounds.length and not has(table.branching, lane):
                recording.open_round(setup, batch, table, lane)
    table.vacant = 0


@inline
def next_game(setup: Record, batch: Record, table: Record, lane: int) -> bool:
    """False if the batch has no more."""
    index = table.games[lane].index = batch.started
    if index == batch.size:  # the lane idles: its players are done, with no card to take them off the floor
        table.playing &= ~only(lane)
        for place in range(setup.players):
            player = table.players[place]
            player.ends[lane], player.hand[lane], player.pose[lane] = DONE, 0, floor.home(setup, 0)
        return False
    batch.started += 1
    rounds.set_up(setup, table, lane, batch.first_game + index)
    return True


@inline
def end_round(setup: Record, batch: Record, table: Record, lane: int) -> bool:
    """True if that ends the game."""
    game, as_played = table.games[lane], not has(table.branching, lane)
    rounds.stop_clock(setup, table, lane)
    if batch.totals.length and as_played:
        totals.note_round(setup, table, lane)
    rounds.settle(setup, table, lane)
    if batch.rounds.length and as_played:
        recording.close_round(setup, batch, table, lane)

    ending = rounds.ending(setup, table, lane)
    if ending == rounds.GOES_ON:
        return False
    if batch.totals.length and as_played:
        totals.add_game(setup, batch.totals[0], table, lane, ending)
    if batch.games.length and as_played:
        recording.close_game(setup, batch, game, table.round[lane], ending)
    return True
