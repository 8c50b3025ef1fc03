"""Writes down single games and rounds, and takes a game up again from such a record."""

from gorilla_sim.engine.kernel import cards, rounds
from gorilla_sim.engine.kernel.fields import GORILLAS, NOT_READY, PATH, PLAYER, READY_AT, READY_PATH, get
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import LaneSet, count, each
from gorilla_sim.engine.records import NO_HOLD
from gorilla_sim.model.terms import WHOLE_WIN


@inline
def open_round(setup: Record, batch: Record, table: Record, lane: int) -> None:
    game = table.games[lane]
    game.row = game.index * batch.most_rounds + table.round[lane] - 1
    record, game.first_view = batch.rounds[game.row], game.row * setup.players
    record.game, record.round, record.caught = game.number, table.round[lane], game.caught
    record.cards = table.stack[lane]
    record.stack[0], record.stack[1] = table.stack_kinds[0][lane], table.stack_kinds[1][lane]
    for player in range(setup.players):
        batch.parts[game.row * setup.players + player].opening_score = game.score[player]


@inline
def reopen_round(setup: Record, batch: Record, table: Record, lane: int, row: int) -> None:
    """Brings a game that was just set up to the eve of that round."""
    game, record = table.games[lane], batch.played_rounds[row]
    table.round[lane], game.caught, table.stack[lane] = record.round - 1, record.caught, record.cards
    table.stack_kinds[0][lane], table.stack_kinds[1][lane] = record.stack[0], record.stack[1]
    for player in range(setup.players):
        game.score[player] = batch.played_parts[row * setup.players + player].opening_score


@inline
def just_ready(setup: Record, table: Record) -> LaneSet:
    """The lanes in which this is the actor's ready moment."""
    ready = 0
    for player in range(setup.players):
        for lane in each(table.asking[player]):
            ready |= (get(table.ready[lane][player], READY_AT) == table.now[lane]) << lane
    return ready


@inline
def close_round(setup: Record, batch: Record, table: Record, lane: int, caller: int, milliseconds: int) -> None:
    """After the round is settled."""
    game = table.games[lane]
    first, fates = game.row * setup.players, rounds.fates(setup, table, lane, caller)
    batch.rounds[game.row].caller, batch.rounds[game.row].milliseconds = caller, milliseconds
    for place in range(setup.players):
        player = table.players[place]
        number = get(player.pose[lane], PLAYER)
        part, ready, path = batch.parts[first + number], table.ready[lane][number], get(player.counts[lane], PATH)
        part.path, part.points = path, game.score[number] - part.opening_score
        part.passed_cards, part.passed_gorillas = cards.size(player.hand[lane]), get(player.counts[lane], GORILLAS)
        if ready == NOT_READY:
            part.ready_milliseconds, part.laid_since_ready, part.fate = NO_HOLD, 0, NO_HOLD
        else:
            part.ready_milliseconds, part.laid_since_ready = get(ready, READY_AT), path - get(ready, READY_PATH)
            part.fate = fates[number]
    for number in range(setup.players):
        part, right = batch.parts[first + number], batch.parts[first + game.right[number]]
        part.received_cards, part.received_gorillas = right.passed_cards, right.passed_gorillas


@inline
def close_game(setup: Record, batch: Record, game: Record, round: int, ending: int) -> None:
    record, (best, share) = batch.games[game.index], _win(setup, game)
    record.milliseconds, record.rounds, record.ending = game.milliseconds, round, ending
    for player in range(setup.players):
        row = batch.players[game.index * setup.players + player]
        row.seat, row.score, row.win = game.seat[player], game.score[player], share * (game.score[player] == best)
        row.path_points, row.gorilla_points = game.path_points[player], game.gorilla_points[player]
        row.passed_card_points, row.fault_points = game.passed_card_points[player], game.fault_points[player]
        row.passed_gorilla_points = game.passed_gorilla_points[player]


@inline
def close_replay(setup: Record, batch: Record, game: Record) -> None:
    record, (best, share) = batch.replays[game.index], _win(setup, game)
    record.score = game.score[batch.holds[game.index].player]
    record.win = share * (record.score == best)


@inline
def _win(setup: Record, game: Record) -> tuple[int, int]:
    """The best score, and the share of the win that it brings."""
    best, wins = rounds.leaders(setup, game.score[:])
    return best, WHOLE_WIN // count(wins)
