"""Several strategies in one player's place. They share a game until they answer differently or think differently."""

from gorilla_sim.engine.kernel import questions, rounds, seam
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


def go_on(setup: Struct, state: Struct, forks: Struct, over: LaneSet) -> int:
    """A game that is over counts for all who played it. Its lane goes to others who split off, or to a new game."""
    fork, new = forks[0], 0
    for lane in each(state.game_over):
        game = state.games[lane]
        win = rounds.win(setup, game, fork.player)
        for number in each(game.candidates):
            fork.wins[game.index * fork.count + number] = win

    for lane in each(over & state.vacant):
        if state.piled[lane]:
            seam.pop(setup, state, lane)
            for number in each(state.games[lane].candidates):
                fork.candidates[number].joins |= only(lane)
        else:
            state.games[lane].candidates = fork.everyone
            new |= only(lane)
    if state.vacant:
        for number in range(fork.count):
            candidate = fork.candidates[number]
            candidate.lanes, candidate.joins = candidate.lanes & ~state.vacant | candidate.joins | new, 0
    return 0
