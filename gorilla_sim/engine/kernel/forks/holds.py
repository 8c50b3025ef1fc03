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
from gorilla_sim.engine.kernel.fields import READY_AT, READY_PATH, get
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import LaneSet, each, has, lowest, only
from gorilla_sim.engine.records import AS_PLAYED


def ask(setup: Record, table: Record, forks: Record, asking: LaneSet) -> LaneSet:
    """Takes the place of one player's `call` question."""
    if not asking:
        return 0
    fork, player, counted_before = forks[0], view_fields.me(table, lowest(asking)), table.counted
    ready = recording.just_ready(table, player, asking & ~table.branching & ~table.resumed)
    if ready:
        _start_holding(setup, table, fork, player, ready)

    # While a line is still the game as played, the player's own strategy says where that game leaves it.
    holding = asking & fork.holding[player]
    table.counted = 0
    calling = questions.ask(setup, table, fork.own[player], asking & (~holding | fork.as_played))
    counted, table.counted = table.counted, 0
    guided = questions.ask(setup, table, fork.guide, holding)
    if setup.entrants[player].think:
        fork.as_played &= ~(holding & (counted ^ table.counted))
    table.counted |= counted_before | counted & ~holding

    branches, deciding = 0, holding & ~table.resumed  # a line that is resumed has had its branch
    for lane in each(deciding):
        branches |= _branch(setup, table, fork, lane, has(guided, lane), has(calling, lane)) << lane
    if fork.views.length:
        call(setup.view_recorder, setup, table, fork.views, deciding)
    return calling & ~holding | branches


@inline
def _start_holding(setup: Record, table: Record, fork: Record, player: int, ready: LaneSet) -> None:
    for lane in each(ready):
        seam.push(setup, table, lane)
        line = fork.lines[lane]
        line.player, line.round, line.decisions, line.calls = player, table.round[lane], 0, 0
        line.hold = table.games[lane].row * setup.players + player
    table.branching |= ready
    fork.holding[player] |= ready
    fork.as_played |= ready
    for number in range(fork.situations.length):
        for lane in each(questions.ask(setup, table, fork.situations[number], ready)):
            fork.met[fork.lines[lane].hold] |= 1 << number


@inline
def _branch(setup: Record, table: Record, fork: Record, lane: int, guide_calls: bool, player_calls: bool) -> bool:
    """At a decision of a holding line: true if the lane goes on as the branch that calls here."""
    line, no_choice = fork.lines[lane], table.moves[lane] == 0 and table.stack[lane] == 0
    row = _add_row(table, fork, lane, view_fields.path(setup, table, lane))
    line.calls += guide_calls
    row.calls, row.last = guide_calls, no_choice or line.calls == fork.calls or line.decisions == fork.most
    if has(fork.as_played, lane) and (player_calls or no_choice):
        fork.as_played &= ~only(lane)
        row.fate = AS_PLAYED
        if row.last:
            fork.holding[line.player] &= ~only(lane)
            seam.leave(setup, table, lane)
        return False
    if not row.last:
        seam.push(setup, table, lane)
    fork.holding[line.player] &= ~only(lane)
    return True


@inline
def _add_row(table: Record, fork: Record, lane: int, path: int) -> Record:
    """Where there is no more room, rows are still counted, so that the caller can try again with enough."""
    line = fork.lines[lane]
    line.row = table.games[lane].view_row = min(fork.rows, fork.decisions.length - 1)
    row, ready = fork.decisions[line.row], table.ready[lane][line.player]
    row.hold, row.decision = line.hold, line.decisions
    row.held_milliseconds, row.laid_since_ready = table.now[lane] - get(ready, READY_AT), path - get(ready, READY_PATH)
    fork.rows += 1
    line.decisions += 1
    return row


def go_on(setup: Record, table: Record, forks: Record, over: LaneSet) -> int:
    """Notes how branches turn out. When one is over, its lane goes back to the line that it came from."""
    fork = forks[0]
    for lane in each(over & table.branching):
        line, game = fork.lines[lane], table.games[lane]
        if not has(table.vacant & ~table.game_over, lane) and table.round[lane] == line.round:
            _end_hold(setup, table, fork, lane)
        if has(table.game_over, lane):
            row = fork.decisions[line.row]
            row.score, row.win = game.score[line.player], rounds.win(setup, game, line.player)
        if has(table.vacant, lane):
            seam.pop(setup, table, lane)
            if table.piled[lane]:
                fork.holding[line.player] |= only(lane)
            else:
                table.branching &= ~only(lane)
    return 0


@inline
def _end_hold(setup: Record, table: Record, fork: Record, lane: int) -> None:
    line = fork.lines[lane]
    fate = rounds.fates(setup, table, lane)[line.player]
    if has(fork.holding[line.player], lane):  # the round ended first
        fork.holding[line.player] &= ~only(lane)
        row = _add_row(table, fork, lane, table.games[lane].path[line.player])
        row.closing = row.last = True
        if has(fork.as_played, lane):
            fate = AS_PLAYED
            table.vacant |= only(lane)
    fork.decisions[line.row].fate = fate
