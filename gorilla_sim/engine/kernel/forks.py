"""The seam: a game stops at its actor's decision, and goes on from a copy, later or in another lane.

A stopped game is one whose actor is about to end a wait of no time at all. So it goes on with an ordinary step, which
changes nothing and comes to the same decision again, with the same luck.

Its users are the three *forks* below. Each has two functions that the kernel calls through pointers, and so a game that
is played straight through pays nothing for them:

- `NAME_ask` takes the place of a player's questions, and may stop games.
- `NAME_go_on` is called for a lane whose round has been settled or left, as `state.status` says. It may resume a game
  there, and gives the lane's new status.
"""

from gorilla_sim.engine.kernel import actions, floor, loop, rounds, views
from gorilla_sim.engine.kernel.actions import WAIT
from gorilla_sim.engine.kernel.words import ACTION, ACTIONS, ACTOR, PATH, READY_AT, READY_PATH, get, placed, put
from gorilla_sim.engine.layout import CALL_QUESTION, GAME_OVER, LEFT, MEASURES, NEXT_ROUND, RESUMED
from gorilla_sim.engine.machine import GAMES
from gorilla_sim.engine.machine.compiler import call, inline
from gorilla_sim.engine.machine.vectors import LaneSet, Struct, copy_struct, each, has, item, lowest, only
from gorilla_sim.engine.records import AS_PLAYED, SQUARE_SPLIT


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


# Candidates. Several strategies in one player's place. They share a game until they answer or think differently.


def candidates_ask(setup: Struct, state: Struct, forks: Struct, asking: LaneSet) -> LaneSet:
    """A game goes on with the answer of its first candidate. Those who differ get a copy, and are asked again there."""
    fork, counted_before = forks[0], state.counted
    thinks = -1 if setup.entrants[fork.player].think else 0
    unanswered, yes, counted, splitting = asking, 0, 0, 0
    for number in range(fork.count):
        candidate = fork.candidates[number]
        question, lanes = candidate.questions[state.question], asking & candidate.lanes
        state.counted = counted_before
        says = actions.ask(setup, state, question, lanes) if lanes and question.address else lanes
        first, unanswered = lanes & unanswered, unanswered & ~lanes
        yes, counted = yes | says & first, counted | state.counted & first
        candidate.differs = lanes & (says ^ yes | (state.counted ^ counted) & thinks)
        candidate.lanes &= ~candidate.differs
        splitting |= candidate.differs
    state.counted = counted_before | counted

    for lane in each(splitting):
        others = 0
        for number in range(fork.count):
            others |= has(fork.candidates[number].differs, lane) << number
        push(setup, state, lane).game.candidates = others
        state.games[lane].candidates &= ~others
    return yes


def candidates_go_on(setup: Struct, state: Struct, forks: Struct, lane: int) -> int:
    """A game that is over counts for all who played it. Its lane goes to others who split off, or to a new game."""
    fork, game = forks[0], state.games[lane]
    status: int = state.status
    if status == NEXT_ROUND:
        return status
    if status == GAME_OVER:
        win = rounds.win(setup, game, fork.player)
        for number in each(game.candidates):
            fork.wins[game.index * fork.count + number] = win
            fork.candidates[number].lanes &= ~only(lane)

    if state.piled[lane]:
        pop(setup, state, lane)
        status = RESUMED
    else:
        game.candidates = fork.everyone
    for number in each(game.candidates):
        fork.candidates[number].lanes |= only(lane)
    return status


# Holds. What calling at each decision of a hold leads to.
#
#     as played   ────ready────────────────────────────── end
#                       │
#     holding           └──0──────1──────2──────3 (last)
#                          │      │      │      │
#     calling there        end    end    end    end
#
# A lane plays the branches from left to right, and then goes on with the game as played. One branch may be that very
# game, and it is not played twice.


def holds_ask(setup: Struct, state: Struct, forks: Struct, asking: LaneSet) -> LaneSet:
    """Takes the place of one player's `call` question."""
    if not asking:
        return 0
    fork, player, counted_before = forks[0], views.me(state, lowest(asking)), state.counted
    ready = loop.just_ready(state, player, asking & ~state.branching & ~state.resumed)
    if ready:
        _start_holding(setup, state, fork, player, ready)

    # While a line is still the game as played, the player's own strategy says where that game leaves it.
    holding: LaneSet = asking & fork.holding[player]
    state.counted = 0
    calling = actions.ask(setup, state, fork.own[player], asking & (~holding | fork.as_played))
    counted, state.counted = state.counted, 0
    guided = actions.ask(setup, state, fork.guide, holding)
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
        push(setup, state, lane)
        line = fork.lines[lane]
        line.player, line.round, line.decisions, line.calls = player, state.round[lane], 0, 0
        line.hold = state.games[lane].row * setup.players + player
    state.branching |= ready
    fork.holding[player] |= ready
    fork.as_played |= ready
    for number in range(fork.situations.length):
        for lane in each(actions.ask(setup, state, fork.situations[number], ready)):
            fork.met[fork.lines[lane].hold] |= 1 << number


@inline
def _branch(setup: Struct, state: Struct, fork: Struct, lane: int, guide_calls: bool, player_calls: bool) -> bool:
    """At a decision of a holding line: true if the lane goes on as the branch that calls here."""
    line, no_choice = fork.lines[lane], state.moves[lane] == 0 and state.stack[lane] == 0
    row = _add_row(state, fork, lane, views.path(setup, state, lane))
    line.calls += guide_calls
    row.calls, row.last = guide_calls, no_choice or line.calls == fork.calls or line.decisions == fork.most
    if has(fork.as_played, lane) and (player_calls or no_choice):
        fork.as_played &= ~only(lane)
        row.fate = AS_PLAYED
        if row.last:
            fork.holding[line.player] &= ~only(lane)
            leave(setup, state, lane)
        return False
    if not row.last:
        push(setup, state, lane)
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


def holds_go_on(setup: Struct, state: Struct, forks: Struct, lane: int) -> int:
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

    pop(setup, state, lane)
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


_LOW_BITS = 2**SQUARE_SPLIT - 1


def add_step_sums(functions: Struct, groups: Struct, sums: Struct, steps: int) -> int:
    """Adds up what the branches lead to: see `step_sums` in ../forks.py."""
    values, ends, rows, first = functions.values, functions.ends, functions.rows, 0
    for group in range(groups.sizes.length):
        n, start = groups.sizes[group], groups.owners[group] * steps
        for measure in range(MEASURES):
            sums.x[measure] = 0
            for function in range(first, first + n):
                _move(sums, start, measure, values[rows[function] * MEASURES + measure], n)
        while True:
            soonest = first
            for function in range(first + 1, first + n):
                soonest = function if ends[rows[function]] < ends[rows[soonest]] else soonest
            row = rows[soonest]
            if ends[row] == steps:
                break
            rows[soonest] = row + 1
            for measure in range(MEASURES):
                change = values[(row + 1) * MEASURES + measure] - values[row * MEASURES + measure]
                _move(sums, start + ends[row], measure, change, n)
        first += n
    return 0


@inline
def _move(sums: Struct, step: int, measure: int, change: int, n: int) -> None:
    """The group's x changes at that step."""
    before, at = sums.x[measure], (step * MEASURES + measure) * 4
    after = sums.x[measure] = before + change
    sums.changes[at] += change
    sums.changes[at + 1] += (after * after & _LOW_BITS) - (before * before & _LOW_BITS)
    sums.changes[at + 2] += (after * after >> SQUARE_SPLIT) - (before * before >> SQUARE_SPLIT)
    sums.changes[at + 3] += change * n


# Stops. Games that stop at one player's questions, for Python to answer. Each has a slot, which plays game after game.


def stops_ask(setup: Struct, state: Struct, forks: Struct, asking: LaneSet) -> LaneSet:
    """A game that was just resumed gets its answer, and any other stops."""
    fork, yes, stopping = forks[0], 0, asking
    for lane in each(asking & state.resumed):
        slot = fork.slots[state.games[lane].index]
        answered = slot.question == state.question
        yes |= (answered & slot.answer) << lane
        if answered or state.question == CALL_QUESTION:  # had they called, they would have been asked no more
            stopping &= ~only(lane)

    for lane in each(stopping):
        game = state.games[lane]
        slot, game.view_row = fork.slots[game.index], game.index
        slot.number, slot.question, slot.unasked = game.number, state.question, 0
        stop(setup, state, lane, game.index)
        leave(setup, state, lane)
    call(setup.view_recorder, setup, state, fork.views, stopping)
    return yes


def stops_go_on(setup: Struct, state: Struct, forks: Struct, lane: int) -> int:
    """A game that is over gives way to its slot's next. A lane whose game has stopped takes up another slot."""
    fork, game = forks[0], state.games[lane]
    status: int = state.status
    if status == GAME_OVER:
        slot, ended = fork.slots[game.index], fork.ended[game.index]
        if not slot.unasked:
            ended.ended, ended.game = True, game.number
            ended.score, ended.win = game.score[fork.player], rounds.win(setup, game, fork.player)
        slot.unasked += 1
        if slot.unasked > fork.patience:
            raise RuntimeError
        rounds.set_up(setup, state, lane, game.number + fork.slots.length)
        return NEXT_ROUND

    while status == LEFT and fork.waiting:
        fork.waiting -= 1
        slot = fork.slots[fork.waiting]
        if slot.unasked:  # it has yet to begin its first game
            game.index = fork.waiting
            rounds.set_up(setup, state, lane, slot.number)
            return NEXT_ROUND
        if not slot.rests:
            resume(setup, state, lane, fork.waiting)
            return RESUMED
    return status
