"""The rules between rounds: seating, dealing, settling and winning.

These come seldom, so they go a game at a time. Here a vector is that game's players, in the line-up's order.
"""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import actions, floor, words
from gorilla_sim.engine.kernel.words import (
    ACTOR,
    ENDS_AT,
    FAULTY,
    GORILLAS,
    NEVER,
    NOT_READY,
    PACE,
    PATH,
    PLAYER,
    digit,
    get,
    placed,
)
from gorilla_sim.engine.layout import NO_SCORE
from gorilla_sim.engine.machine.compiler import call, inline
from gorilla_sim.engine.machine.vectors import Lanes, Mask, Struct, count, greatest, items, where
from gorilla_sim.engine.records import NO_LEADER, NOBODY
from gorilla_sim.model.terms import Ending, Fate

UNCALLED, CAUGHT, NO_GORILLAS = map(int, Ending)
GOES_ON = -1
CALLED, FAULTY_CALL, SCOOPED, NEVER_CALLED = map(int, Fate)


@inline
def set_up(setup: Struct, state: Struct, lane: int, number: int) -> None:
    """The players take their seats for the game of that number, with a full stack."""
    game, numbers = state.games[lane], setup.numbers[:]
    state.key[0][lane], state.key[1][lane] = luck.game_key(setup.seed, number)
    seating = setup.seatings[actions.pick(state, lane, luck.SEATS, setup.seatings.length)]
    game.rank[:] = digit(setup.orders[actions.pick(state, lane, luck.RANKS, setup.orders.length)], numbers)
    game.seats, game.right[:] = seating.seats, where(numbers < setup.players, digit(seating.rights, numbers), numbers)
    homes = items(state.homes[:], digit(seating.seats, numbers))
    game.opening_pose[:] = homes | placed(numbers, PLAYER) | placed(setup.paces[:], PACE)

    state.stack_kinds[0][lane], state.stack_kinds[1][lane] = state.full_stack[0], state.full_stack[1]
    state.stack[lane], state.round[lane], game.catchable = setup.cards, 0, setup.deck[words.GORILLA]
    game.number, game.caught, game.milliseconds, game.noted = number, 0, 0, 0
    game.score[:], game.holds[:], game.fault_points[:] = setup.head_starts[:], 0, 0
    game.path_points[:] = game.gorilla_points[:] = game.passed_card_points[:] = game.passed_gorilla_points[:] = 0
    game.bonus_points[:] = 0


@inline
def deal(setup: Struct, state: Struct, lane: int) -> None:
    """A round begins: on a clear floor and with empty hands, everyone starts to draw."""
    game, duration_at, starts = state.games[lane], state.scratch[0], state.scratch[1]
    state.round[lane] = round = state.round[lane] + 1
    bits = actions.roll(state, lane, luck.ACTION + luck.moment(round, setup.numbers[:], 0))
    duration_at[:] = actions.duration_index(game.opening_pose[:], bits)
    starts[:] = placed(setup.start_delays[:], ENDS_AT) | luck.precedence(bits, game.rank[:])
    floor.clear(setup, state, lane, 0)
    for number in range(setup.players):
        player = state.players[number]
        player.ends[lane] = starts[number] + placed(setup.durations[duration_at[number]], ENDS_AT)
        player.pose[lane], player.hand[lane], player.counts[lane] = game.opening_pose[number], 0, 0
    state.ready[lane][:], game.opening_score[:] = NOT_READY, game.score[:]


@inline
def stop_clock(setup: Struct, state: Struct, lane: int) -> None:
    """Says who called the round that is over, and leaves its clock at the moment when it ended."""
    game, now = state.games[lane], state.now[lane]
    if now < setup.round_limit:
        game.caller = get(state.players[ACTOR].pose[lane], PLAYER)
    else:
        game.caller, state.now[lane] = NOBODY, game.last_done if now == NEVER else setup.round_limit
    game.milliseconds += state.now[lane]


@inline
def longest_path(setup: Struct, state: Struct, lane: int) -> int:
    """Of anyone, in this round."""
    longest = 0
    for place in range(setup.players):
        longest = max(longest, get(state.players[place].counts[lane], PATH))
    return longest


@inline
def by_player(setup: Struct, state: Struct, lane: int) -> tuple[Lanes, Lanes]:
    """Everyone's `hand` and `counts`."""
    hands = counts = setup.numbers[:] & 0
    for place in range(setup.players):
        player = state.players[place]
        here = get(placed(setup.numbers[:], PLAYER) ^ player.pose[lane], PLAYER) == 0
        hands, counts = where(here, player.hand[lane], hands), where(here, player.counts[lane], counts)
    return hands, counts


@inline
def bonuses(setup: Struct, state: Struct, lane: int, supposing: bool) -> Lanes:
    """By player, under a `bonus` rule: for the round as it ended, or supposing that the actor ends it now."""
    state.supposing = supposing
    call(setup.bonus.address, setup, state, setup.bonus.values, lane)
    return state.bonus[:]


@inline
def holdings(setup: Struct, state: Struct, lane: int) -> tuple[Lanes, Lanes, Lanes]:
    """By player: their path, and the direction cards and the gorillas in the hand on their right."""
    (hands, counts), rights = by_player(setup, state, lane), state.games[lane].right[:]
    return get(counts, PATH), words.hand_size(items(hands, rights)), get(items(counts, rights), GORILLAS)


@inline
def settle(setup: Struct, state: Struct, lane: int) -> None:
    """Paths are banked and hands go to the left. Only the caller's path is checked."""
    game, worth = state.games[lane], setup.gorilla_points
    if setup.bonus.address:
        bonus = bonuses(setup, state, lane, False)
        game.bonus_points[:] += bonus
        game.score[:] += bonus
    called = game.caller != NOBODY
    calls, faulty = setup.numbers[:] == game.caller, get(state.players[ACTOR].counts[lane], FAULTY)
    state.players[ACTOR].counts[lane] -= placed(int(called), GORILLAS)
    path, passed_cards, passed_gorillas = holdings(setup, state, lane)
    lost_path = where(calls, path & -faulty, 0)
    lost_gorilla = where(calls, worth * (faulty & ~setup.faulty_gorilla_scores), 0)
    gorilla = where(calls, worth, 0) - lost_gorilla

    game.path_points[:] += path - lost_path
    game.gorilla_points[:] += gorilla
    game.passed_card_points[:] += passed_cards
    game.passed_gorilla_points[:] += passed_gorillas * worth
    game.fault_points[:] += lost_path + lost_gorilla
    game.score[:] += path - lost_path + gorilla + passed_cards + passed_gorillas * worth
    game.catchable -= called & faulty & ~setup.faulty_gorilla_is_caught
    game.caught, state.longest_path[lane] = game.catchable - words.gorillas_in_stack(state, lane), greatest(path)


@inline
def fates(setup: Struct, state: Struct, lane: int) -> Lanes:
    """By player: how their hold ended, if they had one."""
    caller = state.games[lane].caller
    own = FAULTY_CALL if get(state.players[ACTOR].counts[lane], FAULTY) else CALLED
    return where(setup.numbers[:] == caller, own, NEVER_CALLED if caller == NOBODY else SCOOPED)


@inline
def ending(setup: Struct, state: Struct, lane: int) -> int:
    """Why the game is over after this round, if it is."""
    if state.games[lane].caller == NOBODY:
        return UNCALLED
    if state.games[lane].caught >= setup.gorillas_to_end:
        return CAUGHT
    return GOES_ON if words.gorillas_in_stack(state, lane) else NO_GORILLAS


@inline
def lead(setup: Struct, scores: Lanes, player: int) -> int:
    """The player's score less the best rival's."""
    own = setup.numbers[:] == player
    return int(greatest(where(own, scores, NO_SCORE)) - greatest(where(own, NO_SCORE, scores)))


@inline
def leaders(scores: Lanes) -> tuple[int, Mask]:
    """The best score, and who has it."""
    best = greatest(scores)
    return best, scores == best


@inline
def win(setup: Struct, game: Struct, player: int) -> int:
    """The player's share of a game that is over, in 840ths."""
    best, winners = leaders(game.score[:])
    share: int = setup.shares[count(winners)] * (game.score[player] == best)
    return share


@inline
def comeback(game: Struct, round: int) -> int:
    """Of a game that is over: 1 if whoever led before the last round won nothing, 0 if they won, or else NO_LEADER."""
    led, won = leaders(game.opening_score[:])[1], leaders(game.score[:])[1]
    return int(count(led & won) == 0) if (count(led) == 1) & (round > 1) else NO_LEADER
