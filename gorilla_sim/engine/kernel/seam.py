"""The seam: a game stops at its actor's decision, and goes on from a copy, later or in another lane.

A stopped game is one whose actor is about to end a wait of no time at all. So it goes on with an ordinary step, which
changes nothing and comes to the same decision again, with the same luck.

Its users are the *forks* in forks/. Each has two functions that the kernel calls through pointers, and so a game that
is played straight through pays nothing for them:

- `ask` takes the place of a player's questions, and may stop games.
- `go_on` is called for a lane whose round has been settled or left, as `state.status` says. It may resume a game there,
  and gives the lane's new status.
"""

from gorilla_sim.engine.kernel import floor, rounds
from gorilla_sim.engine.kernel.actions import WAIT
from gorilla_sim.engine.kernel.fields import ACTION, ACTIONS, ACTOR, placed, put
from gorilla_sim.engine.machine.bulk import copy_struct
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.machine.sets import only
from gorilla_sim.engine.machine.target import GAMES


@inline
def stop(setup: Struct, state: Struct, lane: int, slot: int) -> Struct:
    """Copies the lane's game to that slot of `state.copies`, and returns the copy. The game itself goes on."""
    copy = state.copies[slot]
    copy_struct(copy.game, state.games[lane])
    for place in range(setup.players):
        player, kept = state.players[place], copy.players[place]
        kept.ends, kept.hand = player.ends[lane], player.hand[lane]
        kept.pose, kept.counts = player.pose[lane], player.counts[lane]
    copy.players[ACTOR].pose = put(copy.players[ACTOR].pose, ACTION, WAIT)
    copy.players[ACTOR].counts -= placed(1, ACTIONS)  # the wait will count as the action that has just ended
    copy.ready[:], copy.now, copy.round = state.ready[lane][:], state.now[lane], state.round[lane]
    copy.stack, copy.longest_path = state.stack[lane], rounds.longest_path(setup, state, lane)
    for half in range(2):
        copy.key[half], copy.stack_kinds[half] = state.key[half][lane], state.stack_kinds[half][lane]
    floor.save(setup, state, lane, slot, copy.longest_path)
    return copy


@inline
def resume(setup: Struct, state: Struct, lane: int, slot: int) -> None:
    """The copy in that slot takes the free lane. In the next step the lane is one of `state.resumed`."""
    copy = state.copies[slot]
    copy_struct(state.games[lane], copy.game)
    for place in range(setup.players):
        player, kept = state.players[place], copy.players[place]
        player.ends[lane], player.hand[lane] = kept.ends, kept.hand
        player.pose[lane], player.counts[lane] = kept.pose, kept.counts
    state.ready[lane][:], state.now[lane], state.round[lane] = copy.ready[:], copy.now, copy.round
    state.stack[lane] = copy.stack
    for half in range(2):
        state.key[half][lane], state.stack_kinds[half][lane] = copy.key[half], copy.stack_kinds[half]
    floor.restore(setup, state, lane, slot, copy.longest_path)
    state.resumed |= only(lane)


@inline
def leave(setup: Struct, state: Struct, lane: int) -> None:
    """The lane's game is dropped at this decision, and the lane is free after the step."""
    state.longest_path[lane] = rounds.longest_path(setup, state, lane)
    state.round_over |= only(lane)
    state.left |= only(lane)


@inline
def push(setup: Struct, state: Struct, lane: int) -> Struct:
    """Puts a copy of the game on the lane's own pile. A lane plays all the lines of one game, the newest first."""
    state.piled[lane] += 1
    return stop(setup, state, lane, (state.piled[lane] - 1) * GAMES + lane)


@inline
def pop(setup: Struct, state: Struct, lane: int) -> None:
    """Resumes the top game of the lane's pile."""
    state.piled[lane] -= 1
    resume(setup, state, lane, state.piled[lane] * GAMES + lane)
