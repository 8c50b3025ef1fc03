"""The view's fields, a function each. A strategy pays only for those that it reads."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import cards, dice
from gorilla_sim.engine.kernel.fields import ACTION, GORILLAS, NOT_READY, PATH, PLAYER, READY_AT, READY_PATH, get
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.model.terms import Action

CALL = int(Action.CALL)


@inline
def me(table: Record, lane: int) -> int:
    player: int = get(table.actor.pose[lane], PLAYER)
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
    ready = table.players[me(table, lane)].ready[lane]
    return float((table.now[lane] - get(ready, READY_AT)) * (ready != NOT_READY) / 1000)


@inline
def laid_since_ready(setup: Record, table: Record, lane: int) -> int:
    ready = table.players[me(table, lane)].ready[lane]
    return int((path(setup, table, lane) - get(ready, READY_PATH)) * (ready != NOT_READY))


@inline
def path(setup: Record, table: Record, lane: int) -> int:
    return int(get(table.actor.counts[lane], PATH))


@inline
def hand(setup: Record, table: Record, lane: int) -> int:
    return cards.size(table.actor.hand[lane])


@inline
def gorillas(setup: Record, table: Record, lane: int) -> int:
    return int(get(table.actor.counts[lane], GORILLAS))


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
    for player in range(setup.players):
        unseen += get(table.players[player].counts[lane], GORILLAS) * (player != me(table, lane))
    return unseen


@inline
def rival_hands(setup: Record, table: Record, lane: int) -> int:
    held = 0
    for player in range(setup.players):
        held += _held(table.players[player], lane) * (player != me(table, lane))
    return held


@inline
def right_hand(setup: Record, table: Record, lane: int) -> int:
    return _held(table.players[table.games[lane].banks[me(table, lane)].right], lane)


@inline
def longest_rival_path(setup: Record, table: Record, lane: int) -> int:
    longest = 0
    for player in range(setup.players):
        longest = max(longest, get(table.players[player].counts[lane], PATH) * (player != me(table, lane)))
    return longest


@inline
def rival_calling(setup: Record, table: Record, lane: int) -> bool:
    calling = False
    for player in range(setup.players):  # the actor's own last action was no call, or the round would be over
        calling |= get(table.players[player].pose[lane], ACTION) == CALL
    return calling


@inline
def score(setup: Record, table: Record, lane: int) -> int:
    return int(table.games[lane].banks[me(table, lane)].score)


@inline
def lead(setup: Record, table: Record, lane: int) -> int:
    best = 0
    for player in range(setup.players):
        best = max(best, table.games[lane].banks[player].score * (player != me(table, lane)))
    return score(setup, table, lane) - best


@inline
def lead_if_called(setup: Record, table: Record, lane: int) -> int:
    caller, worth, held = me(table, lane), setup.gorilla_points, gorillas(setup, table, lane)
    played, best = min(held, 1), 0
    passed_left = hand(setup, table, lane) + (held - played) * worth
    for player in range(setup.players):
        bank = table.games[lane].banks[player]
        passed = _held(table.players[bank.right], lane)
        passed = passed_left if bank.right == caller else passed
        best = max(best, (bank.score + get(table.players[player].counts[lane], PATH) + passed) * (player != caller))
    own = score(setup, table, lane) + path(setup, table, lane) + right_hand(setup, table, lane)
    return int(own + played * worth - best)


@inline
def ends_game(setup: Record, table: Record, lane: int) -> bool:
    return bool(caught(setup, table, lane) + gorillas(setup, table, lane) >= setup.gorillas_to_end)


@inline
def chance(setup: Record, table: Record, lane: int) -> float:
    moment = dice.moment(table, lane, table.actor.pose[lane], table.actor.counts[lane])
    return luck.chance(dice.roll(table, lane, table.question + moment))
