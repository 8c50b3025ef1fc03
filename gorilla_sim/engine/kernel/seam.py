"""The seam: a game stops at its actor's decision, and goes on from a copy, later or in another lane.

A stopped game is one whose actor is about to end a wait of no time at all. So it goes on with an ordinary step, which
changes nothing and comes to the same decision again, with the same luck.

Its users are the *forks* in forks/. Each has two functions that the kernel calls through pointers, and so a game that
is played straight through pays nothing for them:

- `ask` takes the place of a player's questions, and may stop games.
- `go_on` is called between rounds, once they are settled, and may resume a game in a lane that is vacant.
"""

from gorilla_sim.engine.kernel import floor, rounds
from gorilla_sim.engine.kernel.actions import WAIT
from gorilla_sim.engine.kernel.fields import ACTION, ACTIONS, ACTOR, placed, put
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record, copy_record
from gorilla_sim.engine.machine.sets import only
from gorilla_sim.engine.machine.target import GAMES


@inline
def stop(setup: Record, table: Record, lane: int, slot: int) -> Record:
    """Copies the lane's game to that slot of `table.copies`, and returns the copy. The game itself goes on."""
    copy = table.copies[slot]
    copy_record(copy.game, table.games[lane])
    for place in range(setup.players):
        player, kept = table.players[place], copy.players[place]
        kept.ends, kept.hand = player.ends[lane], player.hand[lane]
        kept.pose, kept.counts = player.pose[lane], player.counts[lane]
    copy.players[ACTOR].pose = put(copy.players[ACTOR].pose, ACTION, WAIT)
    copy.players[ACTOR].counts -= placed(1, ACTIONS)  # the wait will count as the action that has just ended
    copy.ready[:], copy.now, copy.round = table.ready[lane][:], table.now[lane], table.round[lane]
    copy.stack, copy.longest_path = table.stack[lane], rounds.longest_path(setup, table, lane)
    for half in range(2):
        copy.key[half], copy.stack_kinds[half] = table.key[half][lane], table.stack_kinds[half][lane]
    floor.save(setup, table, lane, slot, copy.longest_path)
    return copy


@inline
def resume(setup: Record, table: Record, lane: int, slot: int) -> None:
    """The copy in that slot takes the vacant lane. In the next step the lane is one of `table.resumed`."""
    copy = table.copies[slot]
    copy_record(table.games[lane], copy.game)
    for place in range(setup.players):
        player, kept = table.players[place], copy.players[place]
        player.ends[lane], player.hand[lane] = kept.ends, kept.hand
        player.pose[lane], player.counts[lane] = kept.pose, kept.counts
    table.ready[lane][:], table.now[lane], table.round[lane] = copy.ready[:], copy.now, copy.round
    table.stack[lane], table.wanted[lane] = copy.stack, 0
    for half in range(2):
        table.key[half][lane], table.stack_kinds[half][lane] = copy.key[half], copy.stack_kinds[half]
    floor.restore(setup, table, lane, slot, copy.longest_path)
    table.resumed |= only(lane)


@inline
def leave(setup: Record, table: Record, lane: int) -> None:
    """The lane's game is dropped at this decision, and the lane is vacant after the step."""
    table.longest_path[lane] = rounds.longest_path(setup, table, lane)
    table.round_over |= only(lane)
    table.vacant |= only(lane)


@inline
def push(setup: Record, table: Record, lane: int) -> Record:
    """Puts a copy of the game on the lane's own pile. A lane plays all the lines of one game, the newest first."""
    table.piled[lane] += 1
    return stop(setup, table, lane, (table.piled[lane] - 1) * GAMES + lane)


@inline
def pop(setup: Record, table: Record, lane: int) -> None:
    """Resumes the top game of the lane's pile."""
    table.piled[lane] -= 1
    resume(setup, table, lane, table.piled[lane] * GAMES + lane)
