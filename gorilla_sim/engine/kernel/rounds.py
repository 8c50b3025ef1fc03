"""The rules between rounds: seating, dealing, settling and winning.

These come seldom, so they go a game at a time. Here a vector is that game's players, in the line-up's order.
"""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import actions, cards, dice, floor
from gorilla_sim.engine.kernel.fields import ACTOR, FAULTY, GORILLAS, NOT_READY, PACE, PATH, PLAYER, get, placed
from gorilla_sim.engine.layout import NO_SCORE
from gorilla_sim.engine.machine.calls import call
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes, Mask, greatest, where
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.machine.sets import count
from gorilla_sim.engine.records import NO_LEADER, NOBODY
from gorilla_sim.model.terms import Ending, Fate

UNCALLED, CAUGHT, NO_GORILLAS = map(int, Ending)
GOES_ON = -1
CALLED, FAULTY_CALL, SCOOPED, NEVER_CALLED = map(int, Fate)
IN_ORDER = 0x76543210


@inline
def set_up(setup: Struct, state: Struct, lane: int, number: int) -> None:
    """The players take their seats for the game of that number, with a full stack."""
    game, players = state.games[lane], setup.players
    game.number, game.caught, game.milliseconds = number, 0, 0
    state.key[0][lane], state.key[1][lane] = luck.game_key(setup.seed, number)
    state.stack_kinds[0][lane], state.stack_kinds[1][lane] = cards.full_stack(setup.deck)
    state.stack[lane], state.round[lane] = (state.stack_kinds[1][lane] >> 20) + setup.deck[cards.GORILLA], 0

    seats = luck.shuffled(dice.roll(state, lane, luck.SEATS), players) if setup.shuffled else IN_ORDER
    if setup.neighbour != NOBODY:
        seats = _move_next_to(setup, seats)
    ranks, seated = luck.shuffled(dice.roll(state, lane, luck.RANKS), players), 0
    poses = placed(setup.numbers[:], PLAYER) | placed(setup.paces[:], PACE)
    for player in range(players):
        seat = digit(seats, player)
        seated |= player << 4 * seat
        poses = where(setup.numbers[:] == player, poses | floor.home(setup, seat), poses)
    game.seat[:], game.rank[:] = digit(seats, setup.numbers[:]), digit(ranks, setup.numbers[:])
    rights = digit(seated << 4 | digit(seated, players - 1), game.seat[:])  # the circle closes
    game.right[:], game.opening_pose[:] = where(present(setup), rights, NOBODY), poses
    game.score[:], game.holds[:], game.fault_points[:] = setup.head_starts[:], 0, 0
    game.path_points[:] = game.gorilla_points[:] = game.passed_card_points[:] = game.passed_gorilla_points[:] = 0
    game.bonus_points[:] = 0


@inline
def _move_next_to(setup: Struct, seats: int) -> int:
    """The neighbour changes seats with whoever sits on the right of the player whom they must sit beside."""
    theirs, wanted = digit(seats, setup.neighbour), (digit(seats, setup.beside) + setup.players - 1) % setup.players
    for player in range(setup.players):
        if digit(seats, player) == theirs or digit(seats, player) == wanted:
            seats ^= (theirs ^ wanted) << 4 * player
    return seats


@inline
def digit(order: Lanes, place: Lanes) -> Lanes:
    """Of what `luck.shuffled` gives."""
    return order >> 4 * place & 15


@inline
def present(setup: Struct) -> Mask:
    return setup.numbers[:] < setup.players


@inline
def deal(setup: Struct, state: Struct, lane: int) -> None:
    """A round begins: on a clear floor and with empty hands, everyone starts to draw."""
    game, wanted, precedences = state.games[lane], state.scratch[0], state.scratch[1]
    state.round[lane] = round = state.round[lane] + 1
    bits = dice.roll(state, lane, luck.ACTION + luck.moment(round, setup.numbers[:], 0))
    wanted[:], precedences[:] = actions.duration_index(game.opening_pose[:], bits), luck.precedence(bits, game.rank[:])
    floor.clear(setup, state, lane)
    for number in range(setup.players):
        player, drawn_at = state.players[number], setup.entrants[number].start_delay + setup.durations[wanted[number]]
        player.ends[lane] = actions.end_at(setup, drawn_at) | precedences[number]
        player.pose[lane], player.hand[lane], player.counts[lane] = game.opening_pose[number], 0, 0
    state.now[lane] = state.wanted[lane] = 0  # `next_actor` adds these to the actor's end
    state.ready[lane][:], game.opening_score[:] = NOT_READY, game.score[:]


@inline
def stop_clock(setup: Struct, state: Struct, lane: int) -> None:
    """Says who called the round that is over, and leaves its clock at the moment when it ended."""
    game, now = state.games[lane], state.now[lane]
    game.caller = get(state.players[ACTOR].pose[lane], PLAYER) if now < setup.round_limit else NOBODY
    state.now[lane] = now = now if now <= setup.round_limit else game.last_done  # past the limit is DONE
    game.milliseconds += now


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
        here = setup.numbers[:] == get(player.pose[lane], PLAYER)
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
    numbers, rights = setup.numbers[:], state.games[lane].right[:]
    counts = right_hand = right_counts = numbers & 0
    for place in range(setup.players):
        player = state.players[place]
        number = get(player.pose[lane], PLAYER)
        counts |= where(numbers == number, player.counts[lane], 0)
        right_hand |= where(rights == number, player.hand[lane], 0)
        right_counts |= where(rights == number, player.counts[lane], 0)
    return get(counts, PATH), cards.size(right_hand), get(right_counts, GORILLAS)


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
    lost_path = where(calls, path * faulty, 0)
    lost_gorilla = where(calls, worth * (faulty & ~setup.faulty_gorilla_scores), 0)
    gorilla = where(calls, worth, 0) - lost_gorilla

    game.path_points[:] += path - lost_path
    game.gorilla_points[:] += gorilla
    game.passed_card_points[:] += passed_cards
    game.passed_gorilla_points[:] += passed_gorillas * worth
    game.fault_points[:] += lost_path + lost_gorilla
    game.score[:] += path - lost_path + gorilla + passed_cards + passed_gorillas * worth
    game.caught += called & (~faulty | setup.faulty_gorilla_is_caught)
    for place in range(setup.players):
        game.caught += get(state.players[place].counts[lane], GORILLAS)
    game.path[:], state.longest_path[lane] = path, greatest(path)


@inline
def fates(setup: Struct, state: Struct, lane: int) -> Struct:
    """By player: how their hold ended, if they had one. The row is good until the next deal."""
    caller = state.games[lane].caller
    own = FAULTY_CALL if get(state.players[ACTOR].counts[lane], FAULTY) else CALLED
    state.scratch[1][:] = where(setup.numbers[:] == caller, own, NEVER_CALLED if caller == NOBODY else SCOOPED)
    return state.scratch[1]


@inline
def ending(setup: Struct, state: Struct, lane: int) -> int:
    """Why the game is over after this round, if it is."""
    if state.games[lane].caller == NOBODY:
        return UNCALLED
    if state.games[lane].caught >= setup.gorillas_to_end:
        return CAUGHT
    return GOES_ON if cards.gorillas_in_stack(state, lane) else NO_GORILLAS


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
