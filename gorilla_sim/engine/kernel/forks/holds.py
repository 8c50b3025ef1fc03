"""What calling at each decision of a hold leads to.

    as played   ────ready────────────────────────────── end
                      │
    holding           └──0──────1──────2──────3 (last)
                         │      │      │      │
    calling there        end    end    end    end

A lane plays the branches from left to right, and then goes on with the game as played. One branch may be that very
game, and it is not played twice.
"""

from gorilla_sim.engine.kernel import questions, recording, rounds, seam, view_fields
from gorilla_sim.engine.kernel.fields import PATH, READY_AT, READY_PATH, get
from gorilla_sim.engine.layout import GAME_OVER, LEFT, NEXT_ROUND, RESUMED
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import item
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.machine.sets import LaneSet, each, has, lowest, only
from gorilla_sim.engine.records import AS_PLAYED


def ask(setup: Struct, state: Struct, forks: Struct, asking: LaneSet) -> LaneSet:
    """Takes the place of one player's `call` question."""
    if not asking:
        return 0
    fork, player, counted_before = forks[0], view_fields.me(state, lowest(asking)), state.counted
    ready = recording.just_ready(state, player, asking & ~state.branching & ~state.resumed)
    if ready:
        _start_holding(setup, state, fork, player, ready)

    # While a line is still the game as played, the player's own strategy says where that game leaves it.
    holding: LaneSet = asking & fork.holding[player]
    state.counted = 0
    calling = questions.ask(setup, state, fork.own[player], asking & (~holding | fork.as_played))
    counted, state.counted = state.counted, 0
    guided = questions.ask(setup, state, fork.guide, holding)
    if setup.entrants[player].think:
        fork.as_played &= ~(holding & (counted ^ state.counted))
    state.counted |= counted_before | counted & ~holding

    branches, deciding = 0, holding & ~state.resumed  # a line that is resumed has had its branch
    for lane in each(deciding):
        branches |= _branch(setup, state, fork, lane, has(guided, lane), has(calling, lane)) << lane
    if fork.views.length:
        call(setup.view_recorder, setup, state, fork.views, deciding)
    return calling & ~holding | branches


@inline
def _start_holding(setup: Struct, state: Struct, fork: Struct, player: int, ready: LaneSet) -> None:
    for lane in each(ready):
        seam.push(setup, state, lane)
        line = fork.lines[lane]
        line.player, line.round, line.decisions, line.calls = player, state.round[lane], 0, 0
        line.hold = state.games[lane].row * setup.players + player
    state.branching |= ready
    fork.holding[player] |= ready
    fork.as_played |= ready
    for number in range(fork.situations.length):
        for lane in each(questions.ask(setup, state, fork.situations[number], ready)):
            fork.met[fork.lines[lane].hold] |= 1 << number


@inline
def _branch(setup: Struct, state: Struct, fork: Struct, lane: int, guide_calls: bool, player_calls: bool) -> bool:
    """At a decision of a holding line: true if the lane goes on as the branch that calls here."""
    line, no_choice = fork.lines[lane], state.moves[lane] == 0 and state.stack[lane] == 0
    row = _add_row(state, fork, lane, view_fields.path(setup, state, lane))
    line.calls += guide_calls
    row.calls, row.last = guide_calls, no_choice or line.calls == fork.calls or line.decisions == fork.most
    if has(fork.as_played, lane) and (player_calls or no_choice):
        fork.as_played &= ~only(lane)
        row.fate = AS_PLAYED
        if row.last:
            fork.holding[line.player] &= ~only(lane)
            seam.leave(setup, state, lane)
        return False
    if not row.last:
        seam.push(setup, state, lane)
    fork.holding[line.player] &= ~only(lane)
    return True


@inline
def _add_row(state: Struct, fork: Struct, lane: int, path: int) -> Struct:
    """Where there is no more room, rows are still counted, so that the caller can try again with enough."""
    line = fork.lines[lane]
    line.row = state.games[lane].view_row = min(fork.rows, fork.decisions.length - 1)
    row, ready = fork.decisions[line.row], state.ready[lane][line.player]
    row.hold, row.decision = line.hold, line.decisions
    row.held_milliseconds, row.laid_since_ready = state.now[lane] - get(ready, READY_AT), path - get(ready, READY_PATH)
    fork.rows += 1
    line.decisions += 1
    return row


def go_on(setup: Struct, state: Struct, forks: Struct, lane: int) -> int:
    """Notes how a branch turns out. When it is over, its lane goes back to the line that it came from."""
    fork, game = forks[0], state.games[lane]
    status: int = state.status
    if not has(state.branching, lane):
        return status
    line, as_played = fork.lines[lane], False
    if status != LEFT and state.round[lane] == line.round:
        as_played = _end_hold(setup, state, fork, lane)
    if status == GAME_OVER:
        row = fork.decisions[line.row]
        row.score, row.win = game.score[line.player], rounds.win(setup, game, line.player)
    if status == NEXT_ROUND and not as_played:
        return status

    seam.pop(setup, state, lane)
    if state.piled[lane]:
        fork.holding[line.player] |= only(lane)
    else:
        state.branching &= ~only(lane)
    return RESUMED


@inline
def _end_hold(setup: Struct, state: Struct, fork: Struct, lane: int) -> bool:
    """True if the line has turned out to be the game as played."""
    line, as_played = fork.lines[lane], False
    if has(fork.holding[line.player], lane):  # the round ended first
        fork.holding[line.player] &= ~only(lane)
        paths = get(rounds.by_player(setup, state, lane)[1], PATH)
        row, as_played = _add_row(state, fork, lane, item(paths, line.player)), has(fork.as_played, lane)
        row.closing = row.last = True
    fork.decisions[line.row].fate = AS_PLAYED if as_played else item(rounds.fates(setup, state, lane), line.player)
    return as_played
