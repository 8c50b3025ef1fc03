"""Several strategies in one player's place. They share a game until they answer differently or think differently."""

from gorilla_sim.engine.kernel import questions, rounds, seam
from gorilla_sim.engine.layout import GAME_OVER, NEXT_ROUND, RESUMED
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.machine.sets import LaneSet, each, has, only


def ask(setup: Struct, state: Struct, forks: Struct, asking: LaneSet) -> LaneSet:
    """A game goes on with the answer of its first candidate. Those who differ get a copy, and are asked again there."""
    fork, counted_before = forks[0], state.counted
    thinks = -1 if setup.entrants[fork.player].think else 0
    unanswered, yes, counted, splitting = asking, 0, 0, 0
    for number in range(fork.count):
        candidate = fork.candidates[number]
        question, lanes = candidate.questions[state.question], asking & candidate.lanes
        state.counted = counted_before
        says = questions.ask(setup, state, question, lanes) if lanes and question.address else lanes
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
        seam.push(setup, state, lane).game.candidates = others
        state.games[lane].candidates &= ~others
    return yes


def go_on(setup: Struct, state: Struct, forks: Struct, lane: int) -> int:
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
        seam.pop(setup, state, lane)
        status = RESUMED
    else:
        game.candidates = fork.everyone
    for number in each(game.candidates):
        fork.candidates[number].lanes |= only(lane)
    return status
