"""What a strategy and a bonus may read, a function for each field. Each pays only for those that it reads."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import actions, rounds, words
from gorilla_sim.engine.kernel.words import (
    ACTION,
    ACTOR,
    FAULTY,
    GORILLAS,
    NOT_READY,
    PATH,
    PLAYER,
    READY_AT,
    READY_PATH,
    get,
)
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.vectors import Lanes, Struct, greatest, item, where
from gorilla_sim.engine.records import NOBODY
from gorilla_sim.model.terms import Action

CALL = int(Action.CALL)


@inline
def me(state: Struct, lane: int) -> int:
    player: int = get(state.players[ACTOR].pose[lane], PLAYER)
    return player


@inline
def _held(player: Struct, lane: int) -> int:
    """Cards of any kind in that player's hand."""
    return int(words.hand_size(player.hand[lane]) + get(player.counts[lane], GORILLAS))


@inline
def time(setup: Struct, state: Struct, lane: int) -> float:
    return float(state.now[lane] / 1000)  # not times 0.001, so that 1,800 ms is exactly 1.8


@inline
def held_for(setup: Struct, state: Struct, lane: int) -> float:
    ready = state.ready[lane][me(state, lane)]
    return float((state.now[lane] - get(ready, READY_AT)) * (ready != NOT_READY) / 1000)


@inline
def laid_since_ready(setup: Struct, state: Struct, lane: int) -> int:
    ready = state.ready[lane][me(state, lane)]
    return int((path(setup, state, lane) - get(ready, READY_PATH)) * (ready != NOT_READY))


@inline
def path(setup: Struct, state: Struct, lane: int) -> int:
    return int(get(state.players[ACTOR].counts[lane], PATH))


@inline
def hand(setup: Struct, state: Struct, lane: int) -> int:
    return int(words.hand_size(state.players[ACTOR].hand[lane]))


@inline
def gorillas(setup: Struct, state: Struct, lane: int) -> int:
    return int(get(state.players[ACTOR].counts[lane], GORILLAS))


@inline
def can_lay(setup: Struct, state: Struct, lane: int) -> bool:
    return bool(state.moves[lane])


@inline
def stack(setup: Struct, state: Struct, lane: int) -> int:
    return int(state.stack[lane])


@inline
def players(setup: Struct, state: Struct, lane: int) -> int:
    return int(setup.players)


@inline
def round(setup: Struct, state: Struct, lane: int) -> int:
    return int(state.round[lane])


@inline
def caught(setup: Struct, state: Struct, lane: int) -> int:
    return int(state.games[lane].caught)


@inline
def unseen_gorillas(setup: Struct, state: Struct, lane: int) -> int:
    unseen = words.gorillas_in_stack(state, lane)
    for place in range(1, setup.players):
        unseen += get(state.players[place].counts[lane], GORILLAS)
    return unseen


@inline
def rival_hands(setup: Struct, state: Struct, lane: int) -> int:
    held = 0
    for place in range(1, setup.players):
        held += _held(state.players[place], lane)
    return held


@inline
def right_hand(setup: Struct, state: Struct, lane: int) -> int:
    right, held = state.games[lane].right[me(state, lane)], 0
    for place in range(1, setup.players):
        held += _held(state.players[place], lane) * (get(state.players[place].pose[lane], PLAYER) == right)
    return held


@inline
def longest_rival_path(setup: Struct, state: Struct, lane: int) -> int:
    longest = 0
    for place in range(1, setup.players):
        longest = max(longest, get(state.players[place].counts[lane], PATH))
    return longest


@inline
def rival_calling(setup: Struct, state: Struct, lane: int) -> bool:
    calling = False
    for place in range(1, setup.players):
        calling |= get(state.players[place].pose[lane], ACTION) == CALL
    return calling


@inline
def score(setup: Struct, state: Struct, lane: int) -> int:
    return int(state.games[lane].score[me(state, lane)])


@inline
def lead(setup: Struct, state: Struct, lane: int) -> int:
    return rounds.lead(setup, state.games[lane].score[:], me(state, lane))


@inline
def lead_if_called(setup: Struct, state: Struct, lane: int) -> int:
    game, caller, worth = state.games[lane], me(state, lane), setup.gorilla_points
    played = min(gorillas(setup, state, lane), 1)
    paths, passed_cards, passed_gorillas = rounds.holdings(setup, state, lane)
    passed = passed_cards + where(game.right[:] == caller, (passed_gorillas - played) * worth, passed_gorillas)
    gorilla = where(setup.numbers[:] == caller, played * worth, 0)
    scores = game.score[:] + paths + passed + gorilla
    if setup.bonus.address:
        scores += rounds.bonuses(setup, state, lane, True)
    return rounds.lead(setup, scores, caller)


@inline
def ends_game(setup: Struct, state: Struct, lane: int) -> bool:
    return bool(caught(setup, state, lane) + gorillas(setup, state, lane) >= setup.gorillas_to_end)


@inline
def chance(setup: Struct, state: Struct, lane: int) -> float:
    return luck.chance(actions.roll(state, lane, setup.chances[state.question] + actions.moment(state, lane)))


# A bonus's fields, for one player. The round has either ended, or `state.supposing` that the actor ends it now, as
# `lead_if_called` does.


@inline
def _caller(setup: Struct, state: Struct, lane: int) -> int:
    if state.supposing:
        return me(state, lane) if gorillas(setup, state, lane) else NOBODY
    return int(state.games[lane].caller)


@inline
def _is_ready(state: Struct, lane: int, player: int) -> bool:
    """The actor cannot tell that a rival is."""
    hidden = state.supposing & (player != me(state, lane))
    return bool((state.ready[lane][player] != NOT_READY) & ~hidden)


@inline
def _passed(setup: Struct, state: Struct, lane: int) -> Lanes:
    """By player. The actor takes each card in a rival's hand as 1 point."""
    hands, counts = rounds.by_player(setup, state, lane)
    gorillas = get(counts, GORILLAS) - where(setup.numbers[:] == _caller(setup, state, lane), 1, 0)
    rivals_worth = 1 if state.supposing else setup.gorilla_points
    worth = where(setup.numbers[:] == me(state, lane), setup.gorilla_points, rivals_worth)
    return words.hand_size(hands) + gorillas * worth


@inline
def _counts(setup: Struct, state: Struct, lane: int) -> Lanes:
    return rounds.by_player(setup, state, lane)[1]


@inline
def end_called(setup: Struct, state: Struct, lane: int, player: int) -> bool:
    return player == _caller(setup, state, lane)


@inline
def end_scooped(setup: Struct, state: Struct, lane: int, player: int) -> bool:
    caller = _caller(setup, state, lane)
    return _is_ready(state, lane, player) & (caller != NOBODY) & (caller != player)


@inline
def end_faulty(setup: Struct, state: Struct, lane: int, player: int) -> bool:
    return bool(item(get(_counts(setup, state, lane), FAULTY), player) & ~state.supposing)


@inline
def end_passed(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(item(_passed(setup, state, lane), player))


@inline
def end_received(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return end_passed(setup, state, lane, state.games[lane].right[player])


@inline
def end_left_passed(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(greatest(where(state.games[lane].right[:] == player, _passed(setup, state, lane), 0)))


@inline
def end_path(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(item(get(_counts(setup, state, lane), PATH), player))


@inline
def end_longest_rival_path(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(greatest(where(setup.numbers[:] == player, 0, get(_counts(setup, state, lane), PATH))))


@inline
def end_held_for(setup: Struct, state: Struct, lane: int, player: int) -> float:
    return float((state.now[lane] - get(state.ready[lane][player], READY_AT)) * _is_ready(state, lane, player) / 1000)


@inline
def end_laid_since_ready(setup: Struct, state: Struct, lane: int, player: int) -> int:
    laid: int = end_path(setup, state, lane, player) - get(state.ready[lane][player], READY_PATH)
    return laid * _is_ready(state, lane, player)


@inline
def end_time(setup: Struct, state: Struct, lane: int, player: int) -> float:
    return time(setup, state, lane)


@inline
def end_lead(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return rounds.lead(setup, state.games[lane].score[:], player)


@inline
def end_round(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(state.round[lane])


@inline
def end_players(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(setup.players)
