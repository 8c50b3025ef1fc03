"""Plays a batch. The games move in lock-step, an action at a time, and a lane whose game is over takes the next."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import actions, floor, recording, rounds, totals
from gorilla_sim.engine.kernel.fields import DONE
from gorilla_sim.engine.layout import LANES
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import group
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import LaneSet, each
from gorilla_sim.engine.machine.target import WIDTH


def play_batch(setup: Record, table: Record, batch: Record, _: int) -> int:
    for lane in range(LANES):
        floor.mark_homes(setup, table, lane)
    between_games = between_rounds = -1
    table.playing = -1
    while True:
        for lane in each(between_games):
            next_game(setup, batch, table, lane)
        if not table.playing:
            return 0
        for lane in each(between_rounds & table.playing):
            rounds.deal(setup, table, lane)
            if batch.rounds.length:
                recording.open_round(setup, batch, table, lane)

        table.round_over = table.laid = 0
        for first in range(0, LANES, WIDTH):
            actions.act(setup, table, group(first))
        floor.cover(setup, table)
        calling, waiting = ask_to_call(setup, batch, table), 0
        if setup.anyone_waits:
            for first in range(0, LANES, WIDTH):
                actions.may_wait(setup, table, group(first), calling)
            waiting = ask_to_draw(setup, table)
        for first in range(0, LANES, WIDTH):
            actions.decide(setup, table, group(first), calling, waiting)

        between_rounds, between_games = table.round_over & table.playing, 0
        for lane in each(between_rounds):
            between_games |= end_round(setup, batch, table, lane) << lane


@inline
def ask_to_call(setup: Record, batch: Record, table: Record) -> LaneSet:
    """Where the actor wants to call. A strategy is called once, for all the lanes in which it is asked."""
    table.question = luck.CALL_CHANCE
    calling = forced = 0
    for player in range(setup.players):
        question, asking = setup.entrants[player].call, table.asking[player]
        table.asking[player] = 0
        if batch.views.length and batch.rounds.length:
            call(batch.view_recorder, setup, table, batch.views, recording.just_ready(table, player, asking))
        forced |= asking & table.forced[player]
        calling |= call(question.address, setup, table, question.values, asking & ~table.forced[player])
    if forced:
        if batch.views.length:
            call(batch.view_recorder, setup, table, batch.views, forced)
        for lane in each(forced):
            replay = batch.replays[table.games[lane].index]
            replay.decisions += 1
            forced &= ~(int(replay.decisions <= replay.hold_first) << lane)
        calling |= call(batch.stand_in.address, setup, table, batch.stand_in.values, forced)
    return calling


@inline
def ask_to_draw(setup: Record, table: Record) -> LaneSet:
    """Where the actor would rather wait."""
    table.question = luck.DRAW_CHANCE
    waiting = 0
    for player in range(setup.players):
        question, asking = setup.entrants[player].draw, table.asking[player]
        table.asking[player] = 0
        if question.address:
            waiting |= asking & ~call(question.address, setup, table, question.values, asking)
    return waiting


@inline
def next_game(setup: Record, batch: Record, table: Record, lane: int) -> None:
    index = table.games[lane].index = batch.started
    if index == batch.size:  # the lane idles: its players are done, at a spot that is safe to look at
        table.playing &= ~(1 << lane)
        for player in range(setup.players):
            table.players[player].ends[lane], table.players[player].pose[lane] = DONE, floor.home(setup, 0)
        return
    batch.started += 1
    rounds.set_up(setup, table, lane, batch.holds[index].game if batch.holds.length else batch.first_game + index)
    if batch.holds.length:  # the earlier rounds would go just as they did
        recording.reopen_round(setup, batch, table, lane, batch.holds[index].round_row)
        table.forced[batch.holds[index].player] |= 1 << lane
        table.games[lane].first_view = index - batch.holds[index].player


@inline
def end_round(setup: Record, batch: Record, table: Record, lane: int) -> bool:
    """True if that ends the game."""
    game = table.games[lane]
    caller, milliseconds = rounds.outcome(setup, table, lane)
    game.milliseconds += milliseconds
    if batch.totals.length:
        totals.note_round(setup, table, lane, caller, milliseconds)
    rounds.settle(setup, table, lane, caller)
    if batch.rounds.length:
        recording.close_round(setup, batch, table, lane, caller, milliseconds)
    if batch.holds.length and batch.holds[game.index].round == table.round[lane]:
        hold, replay = batch.holds[game.index], batch.replays[game.index]
        replay.fate = rounds.fate(table, lane, hold.player, caller)
        replay.held_milliseconds = milliseconds - hold.ready_milliseconds
        table.forced[hold.player] &= ~(1 << lane)

    ending = rounds.ending(setup, table, lane, caller)
    if ending == rounds.GOES_ON:
        return False
    if batch.totals.length:
        totals.add_game(setup, batch.totals[0], game, table.round[lane], ending)
    if batch.games.length:
        recording.close_game(setup, batch, game, table.round[lane], ending)
    if batch.holds.length:
        recording.close_replay(setup, batch, game)
    return True
