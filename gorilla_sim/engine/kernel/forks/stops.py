"""Games that stop at one player's questions, for Python to answer. Each has a slot, which plays game after game."""

from gorilla_sim.engine.kernel import rounds, seam
from gorilla_sim.engine.layout import CALL_QUESTION
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import LaneSet, each, only


def ask(setup: Record, table: Record, forks: Record, asking: LaneSet) -> LaneSet:
    """A game that was just resumed gets its answer, and any other stops."""
    fork, yes, stopping = forks[0], 0, asking
    for lane in each(asking & table.resumed):
        slot = fork.slots[table.games[lane].index]
        answered = slot.question == table.question
        yes |= (answered & slot.answer) << lane
        if answered or table.question == CALL_QUESTION:  # had they called, they would have been asked no more
            stopping &= ~only(lane)

    for lane in each(stopping):
        game = table.games[lane]
        slot, game.view_row = fork.slots[game.index], game.index
        slot.number, slot.question, slot.unasked = game.number, table.question, 0
        seam.stop(setup, table, lane, game.index)
        seam.leave(setup, table, lane)
    call(setup.view_recorder, setup, table, fork.views, stopping)
    return yes


def go_on(setup: Record, table: Record, forks: Record, over: LaneSet) -> int:
    """A game that is over gives way to its slot's next. A lane whose game has stopped takes up another slot."""
    fork = forks[0]
    for lane in each(table.game_over):
        game = table.games[lane]
        slot, ended = fork.slots[game.index], fork.ended[game.index]
        if not slot.unasked:
            ended.ended, ended.game = True, game.number
            ended.score, ended.win = game.score[fork.player], rounds.win(setup, game, fork.player)
        slot.unasked += 1
        if slot.unasked > fork.patience:
            raise RuntimeError
        rounds.set_up(setup, table, lane, game.number + fork.slots.length)
    table.vacant &= ~table.game_over

    for lane in each(over & table.vacant):
        while fork.waiting:
            fork.waiting -= 1
            if not fork.slots[fork.waiting].rests:
                seam.resume(setup, table, lane, fork.waiting)
                break
    return 0
