"""Writes down single games and rounds, and takes a game up again from such a record."""

from gorilla_sim.engine.kernel import cards, rounds
from gorilla_sim.engine.kernel.fields import GORILLAS, NOT_READY, PATH, READY_AT, READY_PATH, get
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import LaneSet, each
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
        batch.parts[game.row * setup.players + player].opening_score = game.banks[player].score


@inline
def reopen_round(setup: Record, batch: Record, table: Record, lane: int, row: int) -> None:
    """Brings a game that was just set up to the eve of that round."""
    game, record = table.games[lane], batch.played_rounds[row]
    table.round[lane], game.caught, table.stack[lane] = record.round - 1, record.caught, record.cards
    table.stack_kinds[0][lane], table.stack_kinds[1][lane] = record.stack[0], record.stack[1]
    for player in range(setup.players):
        game.banks[player].score = batch.played_parts[row * setup.players + player].opening_score


@inline
def just_ready(setup: Record, table: Record) -> LaneSet:
    """The lanes in which this is the actor's ready moment."""
    ready = 0
    for player in range(setup.players):
        for lane in each(table.asking[player]):
            ready |= (get(table.players[player].ready[lane], READY_AT) == table.now[lane]) << lane
    return ready


@inline
def close_round(setup: Record, batch: Record, table: Record, lane: int, caller: int, milliseconds: int) -> None:
    """After the round is settled."""
    game = table.games[lane]
    first = game.row * setup.players
    batch.rounds[game.row].caller, batch.rounds[game.row].milliseconds = caller, milliseconds
    for number in range(setup.players):
        player, bank = table.players[number], game.banks[number]
        part, left = batch.parts[first + number], batch.parts[first + bank.left]
        ready, path = player.ready[lane], get(player.counts[lane], PATH)
        part.path, part.points = path, bank.score - part.opening_score
        part.passed_cards = left.received_cards = cards.size(player.hand[lane])
        part.passed_gorillas = left.received_gorillas = get(player.counts[lane], GORILLAS)
        if ready == NOT_READY:
            part.ready_milliseconds, part.laid_since_ready, part.fate = NO_HOLD, 0, NO_HOLD
        else:
            part.ready_milliseconds, part.laid_since_ready = get(ready, READY_AT), path - get(ready, READY_PATH)
            part.fate = rounds.fate(table, lane, number, caller)


@inline
def close_game(setup: Record, batch: Record, game: Record, round: int, ending: int) -> None:
    record, best = batch.games[game.index], rounds.standing(setup, game)[0]
    record.milliseconds, record.rounds, record.ending = game.milliseconds, round, ending
    share = WHOLE_WIN // rounds.winners(setup, game, best)
    for player in range(setup.players):
        bank, row = game.banks[player], batch.players[game.index * setup.players + player]
        row.seat, row.score, row.win = bank.seat, bank.score, share * (bank.score == best)
        row.path_points, row.gorilla_points, row.fault_points = bank.path_points, bank.gorilla_points, bank.fault_points
        row.passed_card_points, row.passed_gorilla_points = bank.passed_card_points, bank.passed_gorilla_points


@inline
def close_replay(setup: Record, batch: Record, game: Record) -> None:
    record, best = batch.replays[game.index], rounds.standing(setup, game)[0]
    record.score = game.banks[batch.holds[game.index].player].score
    record.win = WHOLE_WIN // rounds.winners(setup, game, best) * (record.score == best)
