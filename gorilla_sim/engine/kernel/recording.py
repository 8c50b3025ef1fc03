"""Writes down single games and rounds."""

from gorilla_sim.engine.kernel import cards, rounds
from gorilla_sim.engine.kernel.fields import GORILLAS, NOT_READY, PATH, PLAYER, READY_AT, READY_PATH, digit, get
from gorilla_sim.engine.layout import CALL_QUESTION
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import item
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.machine.sets import LaneSet, count, each, only
from gorilla_sim.engine.records import NO_HOLD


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
        part.passed_cards, part.passed_gorillas = cards.size(player.hand[lane]), get(player.counts[lane], GORILLAS)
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
