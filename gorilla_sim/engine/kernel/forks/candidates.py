"""Several strategies in one player's place. They share a game until they answer differently or think differently."""

from gorilla_sim.engine.kernel import questions, rounds, seam
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import LaneSet, each, has, only


def ask(setup: Record, table: Record, forks: Record, asking: LaneSet) -> LaneSet:
    """A game goes on with the answer of its first candidate. Those who differ get a copy, and are asked again there."""
    fork, counted_before = forks[0], table.counted
    thinks = -1 if setup.entrants[fork.player].think else 0
    unanswered, yes, counted, splitting = asking, 0, 0, 0
    for number in range(fork.count):
        candidate = fork.candidates[number]
        question, lanes = candidate.questions[table.question], asking & candidate.lanes
        table.counted = counted_before
        says = questions.ask(setup, table, question, lanes) if lanes and question.address else lanes
        first, unanswered = lanes & unanswered, unanswered & ~lanes
        yes, counted = yes | says & first, counted | table.counted & first
        candidate.differs = lanes & (says ^ yes | (table.counted ^ counted) & thinks)
        candidate.lanes &= ~candidate.differs
        splitting |= candidate.differs
    table.counted = counted_before | counted

    for lane in each(splitting):
        others = 0
        for number in range(fork.count):
            others |= has(fork.candidates[number].differs, lane) << number
        seam.push(setup, table, lane).game.candidates = others
        table.games[lane].candidates &= ~others
    return yes


def go_on(setup: Record, table: Record, forks: Record, over: LaneSet) -> int:
    """A game that is over counts for all who played it. Its lane goes to others who split off, or to a new game."""
    fork, new = forks[0], 0
    for lane in each(table.game_over):
        game = table.games[lane]
        win = rounds.win(setup, game, fork.player)
        for number in each(game.candidates):
            fork.wins[game.index * fork.count + number] = win

    for lane in each(over & table.vacant):
        if table.piled[lane]:
            seam.pop(setup, table, lane)
            for number in each(table.games[lane].candidates):
                fork.candidates[number].joins |= only(lane)
        else:
            table.games[lane].candidates = fork.everyone
            new |= only(lane)
    if table.vacant:
        for number in range(fork.count):
            candidate = fork.candidates[number]
            candidate.lanes, candidate.joins = candidate.lanes & ~table.vacant | candidate.joins | new, 0
    return 0
