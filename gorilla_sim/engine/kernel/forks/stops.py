"""Games that stop at one player's questions, for Python to answer. Each has a slot, which plays game after game."""

from gorilla_sim.engine.kernel import rounds, seam
from gorilla_sim.engine.layout import CALL_QUESTION, GAME_OVER, LEFT, NEXT_ROUND, RESUMED
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.machine.sets import LaneSet, each, only


def ask(setup: Struct, state: Struct, forks: Struct, asking: LaneSet) -> LaneSet:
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
        seam.stop(setup, state, lane, game.index)
        seam.leave(setup, state, lane)
    call(setup.view_recorder, setup, state, fork.views, stopping)
    return yes


def go_on(setup: Struct, state: Struct, forks: Struct, lane: int) -> int:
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
        if not fork.slots[fork.waiting].rests:
            seam.resume(setup, state, lane, fork.waiting)
            return RESUMED
    return status
