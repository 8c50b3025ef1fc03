"""Plays a batch, and writes down what is kept of it.

The games move in lock-step, an action at a time, and a lane whose game is over takes the next.
"""

from gorilla_sim.engine.kernel import actions, floor, rounds, words
from gorilla_sim.engine.kernel.words import (
    DONE,
    GORILLAS,
    LAST_PLAYER,
    NOT_READY,
    PATH,
    PLAYER,
    READY_AT,
    READY_PATH,
    digit,
    get,
    placed,
    put,
    word_of,
)
from gorilla_sim.engine.layout import CALL_QUESTION, GAME_OVER, LEFT, NEXT_ROUND, NO_SCORE, RESUMED
from gorilla_sim.engine.machine.compiler import call, inline
from gorilla_sim.engine.machine.vectors import (
    LaneSet,
    Struct,
    add_powers,
    count,
    each,
    greatest,
    groups,
    has,
    item,
    only,
    where,
)
from gorilla_sim.engine.records import (
    CLOSE,
    HOLD_STEP,
    HOLD_STEPS,
    LENGTH_STEP,
    LENGTH_STEPS,
    NO_HOLD,
    NO_LEADER,
    SQUARE_SPLIT,
)
from gorilla_sim.model.terms import MAX_GORILLAS, Fate


def play_batch(setup: Struct, state: Struct, batch: Struct, _: int) -> int:
    floor.mark_homes(setup, state)
    state.full_stack[0], state.full_stack[1] = words.full_stack(setup.deck)
    state.playing = state.round_over = state.left = -1
    while state.playing:
        between_rounds(setup, batch, state)
        take_effect(setup, state)
        if batch.views.length:
            ready_views(setup, batch, state)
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
        actions.draw_back(setup, state)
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
                open_round(setup, batch, state, lane)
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
        note_round(setup, state, lane)
    rounds.settle(setup, state, lane)
    if batch.rounds.length and as_played:
        close_round(setup, batch, state, lane)

    ending = rounds.ending(setup, state, lane)
    if ending == rounds.GOES_ON:
        return NEXT_ROUND
    if batch.totals.length and as_played:
        add_game(setup, batch.totals[0], state, lane, ending)
    if batch.games.length and as_played:
        close_game(setup, batch, game, state.round[lane], ending)
    return GAME_OVER


# The batch's totals, so that a summary needs no record of single games.


# A note of a hold. In the order of their words, a player's holds of one fate lie together, with the shortest first.
#
#    16    14 13  12 11   4 3     0
#   │ HOLDER │ FATE │ STEP │ ROUND │
ROUND, STEP, FATE, HOLDER = word_of(MAX_GORILLAS, HOLD_STEPS - 1, max(Fate), LAST_PLAYER)


@inline
def note_round(setup: Struct, state: Struct, lane: int) -> None:
    """Remember the round's holds, to be counted when the game is over."""
    game, notes, ready, holds = state.games[lane], state.notes[lane], state.ready[lane], state.scratch[0]
    steps = min((state.now[lane] - get(ready[:], READY_AT) + HOLD_STEP - 1) // HOLD_STEP, HOLD_STEPS - 1)
    kinds = placed(setup.numbers[:], HOLDER) | placed(rounds.fates(setup, state, lane), FATE)
    holds[:] = kinds | placed(steps, STEP) | placed(state.round[lane], ROUND)
    game.holds[:] += where(ready[:] != NOT_READY, 1, 0)
    noted = game.noted
    for player in range(setup.players):
        # Always written, and kept only if there was a hold, since a branch here could not be predicted.
        notes[noted] = holds[player]
        noted += ready[player] != NOT_READY
    game.noted = noted


@inline
def add_game(setup: Struct, totals: Struct, state: Struct, lane: int, ending: int) -> None:
    game, round = state.games[lane], state.round[lane]
    best, wins = rounds.leaders(game.score[:])
    winners = count(wins)
    margin = (best - greatest(where(wins, NO_SCORE, game.score[:]))) * (winners == 1)
    totals.games += 1
    totals.rounds[round] += 1
    totals.endings[ending] += 1
    totals.margins[margin] += 1
    totals.lengths[min(game.milliseconds // LENGTH_STEP, LENGTH_STEPS - 1)] += 1
    totals.milliseconds[0] += game.milliseconds
    totals.milliseconds[1] += game.milliseconds * game.milliseconds & 2**SQUARE_SPLIT - 1
    totals.milliseconds[2] += game.milliseconds * game.milliseconds >> SQUARE_SPLIT
    for player in range(setup.players):
        totals.wins[player][game.right[player]][winners * (game.score[player] == best)] += 1
    for first in range(0, setup.players, 4):
        add_powers(totals.powers, game, first)
    totals.close[0] += 1
    from_cards = game.score[:] - game.bonus_points[:] - setup.head_starts[:]
    totals.close[1] += CLOSE * margin <= greatest(where(wins, from_cards, 0))
    comeback = rounds.comeback(game, round)
    totals.comebacks[0] += comeback != NO_LEADER
    totals.comebacks[1] += comeback == 1
    _add_holds(totals, state, lane)


@inline
def _add_holds(totals: Struct, state: Struct, lane: int) -> None:
    game, notes = state.games[lane], state.notes[lane]
    holds = where(state.places[:] < game.noted, notes[:], -1)
    for index in range(game.noted):
        hold = notes[index]
        shorter = count((holds >= put(put(hold, STEP, 0), ROUND, 0)) & (holds < hold))  # of that player and fate
        sums = totals.fates[get(hold, HOLDER)][get(hold, FATE)][get(hold, STEP)]
        sums[0] += 1
        sums[1] += 2 * shorter + 1  # what takes a square to the next
        sums[2] += game.holds[get(hold, HOLDER)]


# Records of single games and rounds.


@inline
def open_round(setup: Struct, batch: Struct, state: Struct, lane: int) -> None:
    game = state.games[lane]
    game.row = batch.opened
    batch.opened += 1
    record = batch.rounds[game.row]
    record.game, record.round, record.caught = game.number, state.round[lane], game.caught
    record.cards = state.stack[lane]


@inline
def just_ready(state: Struct, player: int, asking: LaneSet) -> LaneSet:
    """Of the lanes in which the player is asked to call, those in which this is their ready moment."""
    ready = 0
    for lane in each(asking):
        ready |= (get(state.ready[lane][player], READY_AT) == state.now[lane]) << lane
    return ready


@inline
def ready_views(setup: Struct, batch: Struct, state: Struct) -> None:
    """What the actor sees, wherever this is their ready moment."""
    state.question, ready = CALL_QUESTION, 0
    for player in range(setup.players):
        for lane in each(just_ready(state, player, state.asking[player])):
            state.games[lane].view_row = state.games[lane].row * setup.players + player
            ready |= only(lane)
    call(setup.view_recorder, setup, state, batch.views, ready)


@inline
def close_round(setup: Struct, batch: Struct, state: Struct, lane: int) -> None:
    """After the round is settled."""
    game = state.games[lane]
    first, fates = game.row * setup.players, rounds.fates(setup, state, lane)
    batch.rounds[game.row].caller, batch.rounds[game.row].milliseconds = game.caller, state.now[lane]
    for place in range(setup.players):
        player = state.players[place]
        number = get(player.pose[lane], PLAYER)
        part, ready, path = batch.parts[first + number], state.ready[lane][number], get(player.counts[lane], PATH)
        part.opening_score, part.bonus_points = game.opening_score[number], state.bonus[number]
        part.path, part.points = path, game.score[number] - game.opening_score[number]
        part.passed_cards, part.passed_gorillas = words.hand_size(player.hand[lane]), get(player.counts[lane], GORILLAS)
        if ready == NOT_READY:
            part.ready_milliseconds, part.laid_since_ready, part.fate = NO_HOLD, 0, NO_HOLD
        else:
            part.ready_milliseconds, part.laid_since_ready = get(ready, READY_AT), path - get(ready, READY_PATH)
            part.fate = item(fates, number)
    for number in range(setup.players):
        part, right = batch.parts[first + number], batch.parts[first + game.right[number]]
        part.received_cards, part.received_gorillas = right.passed_cards, right.passed_gorillas


@inline
def close_game(setup: Struct, batch: Struct, game: Struct, round: int, ending: int) -> None:
    record, (best, winners) = batch.games[game.index], rounds.leaders(game.score[:])
    record.milliseconds, record.rounds, record.ending = game.milliseconds, round, ending
    record.comeback, share = rounds.comeback(game, round), setup.shares[count(winners)]
    for player in range(setup.players):
        row = batch.players[game.index * setup.players + player]
        row.seat, row.score, row.win = (
            digit(game.seats, player),
            game.score[player],
            share * (game.score[player] == best),
        )
        row.path_points, row.gorilla_points = game.path_points[player], game.gorilla_points[player]
        row.passed_card_points, row.fault_points = game.passed_card_points[player], game.fault_points[player]
        row.passed_gorilla_points, row.bonus_points = game.passed_gorilla_points[player], game.bonus_points[player]
