"""Plays a batch. The games move in lock-step, an action at a time, and a lane whose game is over takes the next."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import actions, floor, recording, rounds, totals
from gorilla_sim.engine.kernel.fields import DONE
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import LaneSet, each, groups


def play_batch(setup: Record, table: Record, batch: Record, _: int) -> int:
    floor.mark_homes(setup, table)
    table.playing = table.round_over = -1
    while table.playing:
        for lane in each(table.round_over & table.playing):
            game_over = table.round[lane] == 0 or end_round(setup, batch, table, lane)
            if not game_over or next_game(setup, batch, table, lane):
                rounds.deal(setup, table, lane)
                if batch.rounds.length:
                    recording.open_round(setup, batch, table, lane)

        # A step is several short passes, since the CPU can overlap the vectors of one pass.
        table.round_over = table.may_slip = table.laid = table.may_call = table.stuck = 0
        for lanes in groups():
            actions.come_next(setup, table, lanes)
        for lanes in groups():
            actions.roll(setup, table, lanes)
        for lanes in groups():
            actions.draw(table, lanes)
        lay_cards(setup, table)
        actions.get_ready(table)
        calling = ask_to_call(setup, batch, table)
        waiting = ask_to_draw(setup, table, calling) if setup.anyone_waits else 0
        for lanes in groups():
            actions.decide(setup, table, lanes, calling)
        actions.do_not_draw(table, waiting, table.stuck & ~calling & ~table.round_over)
        actions.time_actions(setup, table)
    return 0


@inline
def lay_cards(setup: Record, table: Record) -> None:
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


@inline
def ask_to_call(setup: Record, batch: Record, table: Record) -> LaneSet:
    """Where the actor wants to call. A strategy is called once, for all the lanes in which it is asked."""
    table.question = luck.CALL_CHANCE
    calling = ask_stand_in(setup, batch, table) if batch.holds.length else 0
    if batch.views.length and batch.rounds.length:
        call(batch.view_recorder, setup, table, batch.views, recording.just_ready(setup, table))
    for player in range(setup.players):
        question, asking = setup.entrants[player].call, table.asking[player]
        table.asking[player] = 0
        calling |= call(question.address, setup, table, question.values, asking)
    return calling


@inline
def ask_stand_in(setup: Record, batch: Record, table: Record) -> LaneSet:
    """In the round of a replayed hold, the stand-in takes the player's questions."""
    forced = 0
    for player in range(setup.players):
        forced |= table.asking[player] & table.forced[player]
        table.asking[player] &= ~table.forced[player]
    if batch.views.length:
        call(batch.view_recorder, setup, table, batch.views, forced)
    for lane in each(forced):
        replay = batch.replays[table.games[lane].index]
        replay.decisions += 1
        forced &= ~(int(replay.decisions <= replay.hold_first) << lane)
    calling: LaneSet = call(batch.stand_in.address, setup, table, batch.stand_in.values, forced)
    return calling


@inline
def ask_to_draw(setup: Record, table: Record, calling: LaneSet) -> LaneSet:
    """Where the actor would rather wait."""
    for lanes in groups():
        actions.may_wait(setup, table, lanes, calling)
    table.question = luck.DRAW_CHANCE
    waiting = 0
    for player in range(setup.players):
        question, asking = setup.entrants[player].draw, table.asking[player]
        table.asking[player] = 0
        if question.address:
            waiting |= asking & ~call(question.address, setup, table, question.values, asking)
    return waiting


@inline
def next_game(setup: Record, batch: Record, table: Record, lane: int) -> bool:
    """False if the batch has no more."""
    index = table.games[lane].index = batch.started
    if index == batch.size:  # the lane idles: its players are done, with no card to take them off the floor
        table.playing &= ~(1 << lane)
        for place in range(setup.players):
            player = table.players[place]
            player.ends[lane], player.hand[lane], player.pose[lane] = DONE, 0, floor.home(setup, 0)
        return False
    batch.started += 1
    rounds.set_up(setup, table, lane, batch.holds[index].game if batch.holds.length else batch.first_game + index)
    if batch.holds.length:  # the earlier rounds would go just as they did
        recording.reopen_round(setup, batch, table, lane, batch.holds[index].round_row)
        table.forced[batch.holds[index].player] |= 1 << lane
        table.games[lane].first_view = index - batch.holds[index].player
    return True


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
        replay.fate = rounds.fates(setup, table, lane, caller)[hold.player]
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
