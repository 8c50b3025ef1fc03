"""Adds a game to the batch's totals, so that a summary needs no record of single games."""

from gorilla_sim.engine.kernel import rounds
from gorilla_sim.engine.kernel.fields import NOT_READY, READY_AT, field, get, placed, put
from gorilla_sim.engine.layout import NO_SCORE
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import greatest, where
from gorilla_sim.engine.machine.memory import Struct, add_powers
from gorilla_sim.engine.machine.sets import count
from gorilla_sim.engine.records import CLOSE, HOLD_STEP, HOLD_STEPS, LENGTH_STEP, LENGTH_STEPS, NO_LEADER, SQUARE_SPLIT
from gorilla_sim.model.terms import MAX_PLAYERS

# A hold, while its game goes on.
FATE, PLAYER, HELD = field(0, 2), field(2, 3), field(5, 22)


@inline
def note_round(setup: Struct, state: Struct, lane: int) -> None:
    """Remember the round's holds, to be counted when the game is over."""
    game, notes, ready, holds = state.games[lane], state.notes[lane], state.ready[lane], state.scratch[0]
    held, fates = state.now[lane] - get(ready[:], READY_AT), rounds.fates(setup, state, lane)
    holds[:] = placed(held, HELD) | placed(setup.numbers[:], PLAYER) | placed(fates[:], FATE)
    game.holds[:] += where(ready[:] != NOT_READY, 1, 0)
    noted = notes.count
    for player in range(setup.players):
        # Always written, and kept only if there was a hold, since a branch here could not be predicted.
        notes.holds[noted] = holds[player]
        noted += ready[player] != NOT_READY
    notes.count = noted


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
    totals.close[1] += CLOSE * margin <= max(best, 0)
    comeback = rounds.comeback(game, round)
    totals.comebacks[0] += comeback != NO_LEADER
    totals.comebacks[1] += comeback == 1
    _add_holds(totals, game, state.notes[lane])


@inline
def _add_holds(totals: Struct, game: Struct, notes: Struct) -> None:
    for index in range(notes.count):
        hold = notes.holds[index]
        player, step = get(hold, PLAYER), min((get(hold, HELD) + HOLD_STEP - 1) // HOLD_STEP, HOLD_STEPS - 1)
        by_step = totals.fates[player][get(hold, FATE)]
        by_step[step][0] += 1
        by_step[step][1] += 1
        by_step[step][2] += game.holds[player]
        notes.holds[index] = put(hold, HELD, step)
        # A square is a count of pairs, and a pair is complete when its longer hold is.
        earlier, notes.latest[hold & 31] = notes.latest[hold & 31], index + 1
        notes.earlier[index] = earlier
        while earlier:
            by_step[max(step, get(notes.holds[earlier - 1], HELD))][1] += 2
            earlier = notes.earlier[earlier - 1]
    notes.count = 0
    for kind in range(4 * MAX_PLAYERS):
        notes.latest[kind] = 0
