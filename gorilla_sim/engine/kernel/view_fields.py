"""The view's fields, a function each. A strategy pays only for those that it reads."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import cards, dice, rounds
from gorilla_sim.engine.kernel.fields import ACTION, ACTOR, GORILLAS, NOT_READY, PATH, PLAYER, READY_AT, READY_PATH, get
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import where
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.model.terms import Action

CALL = int(Action.CALL)


@inline
def me(table: Record, lane: int) -> int:
    player: int = get(table.players[ACTOR].pose[lane], PLAYER)
    return player


@inline
def _held(player: Record, lane: int) -> int:
    """Cards of any kind in that player's hand."""
    return int(cards.size(player.hand[lane]) + get(player.counts[lane], GORILLAS))


@inline
def time(setup: Record, table: Record, lane: int) -> float:
    return float(table.now[lane] / 1000)  # not times 0.001, so that 1,800 ms is exactly 1.8


@inline
def held_for(setup: Record, table: Record, lane: int) -> float:
    ready = table.ready[lane][me(table, lane)]
    return float((table.now[lane] - get(ready, READY_AT)) * (ready != NOT_READY) / 1000)


@inline
def laid_since_ready(setup: Record, table: Record, lane: int) -> int:
    ready = table.ready[lane][me(table, lane)]
    return int((path(setup, table, lane) - get(ready, READY_PATH)) * (ready != NOT_READY))


@inline
def path(setup: Record, table: Record, lane: int) -> int:
    return int(get(table.players[ACTOR].counts[lane], PATH))


@inline
def hand(setup: Record, table: Record, lane: int) -> int:
    return int(cards.size(table.players[ACTOR].hand[lane]))


@inline
def gorillas(setup: Record, table: Record, lane: int) -> int:
    return int(get(table.players[ACTOR].counts[lane], GORILLAS))


@inline
def can_lay(setup: Record, table: Record, lane: int) -> bool:
    return bool(table.moves[lane])


@inline
def stack(setup: Record, table: Record, lane: int) -> int:
    return int(table.stack[lane])


@inline
def players(setup: Record, table: Record, lane: int) -> int:
    return int(setup.players)


@inline
def round(setup: Record, table: Record, lane: int) -> int:
    return int(table.round[lane])


@inline
def caught(setup: Record, table: Record, lane: int) -> int:
    return int(table.games[lane].caught)


@inline
def unseen_gorillas(setup: Record, table: Record, lane: int) -> int:
    unseen = cards.gorillas_in_stack(table, lane)
    for place in range(1, setup.players):
        unseen += get(table.players[place].counts[lane], GORILLAS)
    return unseen


@inline
def rival_hands(setup: Record, table: Record, lane: int) -> int:
    held = 0
    for place in range(1, setup.players):
        held += _held(table.players[place], lane)
    return held


@inline
def right_hand(setup: Record, table: Record, lane: int) -> int:
    right, held = table.games[lane].right[me(table, lane)], 0
    for place in range(1, setup.players):
        held += _held(table.players[place], lane) * (get(table.players[place].pose[lane], PLAYER) == right)
    return held


@inline
def longest_rival_path(setup: Record, table: Record, lane: int) -> int:
    longest = 0
    for place in range(1, setup.players):
        longest = max(longest, get(table.players[place].counts[lane], PATH))
    return longest


@inline
def rival_calling(setup: Record, table: Record, lane: int) -> bool:
    calling = False
    for place in range(1, setup.players):
        calling |= get(table.players[place].pose[lane], ACTION) == CALL
    return calling


@inline
def score(setup: Record, table: Record, lane: int) -> int:
    return int(table.games[lane].score[me(table, lane)])


@inline
def lead(setup: Record, table: Record, lane: int) -> int:
    return rounds.lead(setup, table.games[lane].score[:], me(table, lane))


@inline
def lead_if_called(setup: Record, table: Record, lane: int) -> int:
    game, caller, worth = table.games[lane], me(table, lane), setup.gorilla_points
    played = min(gorillas(setup, table, lane), 1)
    paths, passed_cards, passed_gorillas = rounds.holdings(setup, table, lane)
    passed = passed_cards + where(game.right[:] == caller, (passed_gorillas - played) * worth, passed_gorillas)
    gorilla = where(setup.numbers[:] == caller, played * worth, 0)
    scores = game.score[:] + paths + passed + gorilla
    if setup.bonus.address:
        scores += rounds.bonuses(setup, table, lane, True)
    return rounds.lead(setup, scores, caller)


@inline
def ends_game(setup: Record, table: Record, lane: int) -> bool:
    return bool(caught(setup, table, lane) + gorillas(setup, table, lane) >= setup.gorillas_to_end)


@inline
def chance(setup: Record, table: Record, lane: int) -> float:
    return luck.chance(dice.roll(table, lane, setup.chances[table.question] + dice.moment(table, lane)))
