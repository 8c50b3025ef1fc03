"""Adds a game to the batch's totals, so that a summary needs no record of single games."""

from gorilla_sim.engine.kernel import rounds
from gorilla_sim.engine.kernel.fields import NOT_READY, READY_AT, get
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.records import HOLD_STEP, HOLD_STEPS, LENGTH_STEP, LENGTH_STEPS, NOBODY, SQUARE_SPLIT


@inline
def note_round(setup: Record, table: Record, lane: int, caller: int, milliseconds: int) -> None:
    """Before the round is settled: remember its holds and who led, to be counted when the game is over."""
    game = table.games[lane]
    _, margin, leader = rounds.standing(setup, game)
    game.leader = leader if (margin > 0) & (table.round[lane] > 1) else NOBODY
    count = game.hold_count
    for player in range(setup.players):
        ready = table.players[player].ready[lane]
        step = min((milliseconds - get(ready, READY_AT) + HOLD_STEP - 1 & 2**22 - 1) // HOLD_STEP, HOLD_STEPS - 1)
        # Always written and kept only if there was a hold, since a branch here could not be predicted.
        game.holds[count] = player << 10 | rounds.fate(table, lane, player, caller) << 8 | step
        count += ready != NOT_READY
        game.banks[player].holds += ready != NOT_READY
    game.hold_count = count


@inline
def add_game(setup: Record, totals: Record, game: Record, round: int, ending: int) -> None:
    best, margin, _ = rounds.standing(setup, game)
    winners = rounds.winners(setup, game, best)
    totals.games += 1
    totals.rounds[round] += 1
    totals.endings[ending] += 1
    totals.margins[margin] += 1
    totals.lengths[min(game.milliseconds // LENGTH_STEP, LENGTH_STEPS - 1)] += 1
    totals.milliseconds[0] += game.milliseconds
    totals.milliseconds[1] += game.milliseconds * game.milliseconds & 2**SQUARE_SPLIT - 1
    totals.milliseconds[2] += game.milliseconds * game.milliseconds >> SQUARE_SPLIT
    totals.comebacks[0] += game.leader != NOBODY
    totals.comebacks[1] += (game.leader != NOBODY) & (game.banks[max(game.leader, 0)].score < best)
    for player in range(setup.players):
        bank, points = game.banks[player], totals.points[player]
        totals.wins[player][bank.right][winners * (bank.score == best)] += 1
        _add(points[0], bank.score)
        _add(points[1], bank.path_points)
        _add(points[2], bank.gorilla_points)
        _add(points[3], bank.passed_card_points)
        _add(points[4], bank.passed_gorilla_points)
        _add(points[5], bank.fault_points)
        _add(totals.holds[player], bank.holds)
    _add_holds(totals, game)


@inline
def _add(sums: Record, value: int) -> None:
    sums[0] += value
    sums[1] += value * value


@inline
def _add_holds(totals: Record, game: Record) -> None:
    for index in range(game.hold_count):
        hold = game.holds[index]
        player, step = hold >> 10, hold & 255
        by_step = totals.fates[player][hold >> 8 & 3]
        by_step[step][0] += 1
        by_step[step][1] += 1
        by_step[step][2] += game.banks[player].holds
        for earlier in range(index):  # a square is a count of pairs, and a pair is complete when its longer hold is
            other = game.holds[earlier]
            by_step[max(step, other & 255)][1] += 2 * (other >> 8 == hold >> 8)
