"""Adds a game to the batch's totals, so that a summary needs no record of single games."""

from gorilla_sim.engine.kernel import rounds
from gorilla_sim.engine.kernel.fields import NOT_READY, READY_AT, field, get, placed, put
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record, add_powers
from gorilla_sim.engine.records import HOLD_STEP, HOLD_STEPS, LENGTH_STEP, LENGTH_STEPS, SQUARE_SPLIT
from gorilla_sim.model.terms import MAX_PLAYERS

# A hold, while its game goes on.
FATE, PLAYER, HELD = field(0, 2), field(2, 3), field(5, 22)


@inline
def note_round(setup: Record, table: Record, lane: int, caller: int, milliseconds: int) -> None:
    """Before the round is settled: remember its holds and the scores, to be counted when the game is over."""
    game = table.games[lane]
    count = game.hold_count
    for player in range(setup.players):
        ready, bank = table.players[player].ready[lane], game.banks[player]
        # Always written, and kept only if there was a hold, since a branch here could not be predicted.
        hold = placed(milliseconds - get(ready, READY_AT), HELD) | placed(player, PLAYER)
        game.holds[count] = hold | rounds.fate(table, lane, player, caller)
        count += ready != NOT_READY
        bank.holds += ready != NOT_READY
        game.opening_scores[player] = bank.score
    game.hold_count = count


@inline
def add_game(setup: Record, totals: Record, game: Record, round: int, ending: int) -> None:
    best, margin = rounds.standing(setup, game)
    winners = rounds.winners(setup, game, best)
    totals.games += 1
    totals.rounds[round] += 1
    totals.endings[ending] += 1
    totals.margins[margin] += 1
    totals.lengths[min(game.milliseconds // LENGTH_STEP, LENGTH_STEPS - 1)] += 1
    totals.milliseconds[0] += game.milliseconds
    totals.milliseconds[1] += game.milliseconds * game.milliseconds & 2**SQUARE_SPLIT - 1
    totals.milliseconds[2] += game.milliseconds * game.milliseconds >> SQUARE_SPLIT
    leader, opening, alone = 0, -1, False
    for player in range(setup.players):
        bank, score = game.banks[player], game.opening_scores[player]
        totals.wins[player][bank.right][winners * (bank.score == best)] += 1
        add_powers(totals.banks[player], bank)
        leader, alone = player if score > opening else leader, (score > opening) | alone & (score < opening)
        opening = max(opening, score)
    led = alone & (round > 1)
    totals.comebacks[0] += led
    totals.comebacks[1] += led & (game.banks[leader].score < best)
    _add_holds(totals, game)


@inline
def _add_holds(totals: Record, game: Record) -> None:
    for index in range(game.hold_count):
        hold = game.holds[index]
        player, step = get(hold, PLAYER), min((get(hold, HELD) + HOLD_STEP - 1) // HOLD_STEP, HOLD_STEPS - 1)
        by_step = totals.fates[player][get(hold, FATE)]
        by_step[step][0] += 1
        by_step[step][1] += 1
        by_step[step][2] += game.banks[player].holds
        game.holds[index] = put(hold, HELD, step)
        # A square is a count of pairs, and a pair is complete when its longer hold is.
        earlier, game.latest[hold & 31] = game.latest[hold & 31], index + 1
        game.earlier[index] = earlier
        while earlier:
            by_step[max(step, get(game.holds[earlier - 1], HELD))][1] += 2
            earlier = game.earlier[earlier - 1]
    for kind in range(4 * MAX_PLAYERS):
        game.latest[kind] = 0
