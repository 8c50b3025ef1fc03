"""Adds a game to the batch's totals, so that a summary needs no record of single games."""

from gorilla_sim.engine.kernel import rounds
from gorilla_sim.engine.kernel.fields import LAST_PLAYER, NOT_READY, READY_AT, get, placed, put, word_of
from gorilla_sim.engine.layout import NO_SCORE
from gorilla_sim.engine.machine.bulk import add_powers
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import greatest, where
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.machine.sets import count
from gorilla_sim.engine.records import CLOSE, HOLD_STEP, HOLD_STEPS, LENGTH_STEP, LENGTH_STEPS, NO_LEADER, SQUARE_SPLIT
from gorilla_sim.model.terms import MAX_GORILLAS, Fate

# A note of a hold. In the order of their words, a player's holds of one fate lie together, with the shortest first.
#
#    16    14 13  12 11   4 3     0
#   │ PLAYER │ FATE │ STEP │ ROUND │
ROUND, STEP, FATE, PLAYER = word_of(MAX_GORILLAS, HOLD_STEPS - 1, max(Fate), LAST_PLAYER)


@inline
def note_round(setup: Struct, state: Struct, lane: int) -> None:
    """Remember the round's holds, to be counted when the game is over."""
    game, notes, ready, holds = state.games[lane], state.notes[lane], state.ready[lane], state.scratch[0]
    steps = min((state.now[lane] - get(ready[:], READY_AT) + HOLD_STEP - 1) // HOLD_STEP, HOLD_STEPS - 1)
    kinds = placed(setup.numbers[:], PLAYER) | placed(rounds.fates(setup, state, lane), FATE)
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
    totals.close[1] += CLOSE * margin <= max(best, 0)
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
        sums = totals.fates[get(hold, PLAYER)][get(hold, FATE)][get(hold, STEP)]
        sums[0] += 1
        sums[1] += 2 * shorter + 1  # what takes a square to the next
        sums[2] += game.holds[get(hold, PLAYER)]
