"""The rules between rounds: seating, dealing, settling and winning. These come seldom, so they go a game at a time."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import actions, cards, dice, floor
from gorilla_sim.engine.kernel.fields import (
    DONE,
    ENDS_AT,
    FAULTY,
    GORILLAS,
    LAST_CARD,
    NOT_READY,
    PACE,
    PATH,
    PLAYER,
    get,
    placed,
)
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.records import NOBODY
from gorilla_sim.model.terms import Ending, Fate

UNCALLED, CAUGHT, NO_GORILLAS = map(int, Ending)
GOES_ON = -1
CALLED, FAULTY_CALL, SCOOPED, NEVER_CALLED = map(int, Fate)
IN_ORDER = 0x76543210


@inline
def set_up(setup: Record, table: Record, lane: int, number: int) -> None:
    """The players take their seats for the game of that number, with a full stack."""
    game, players = table.games[lane], setup.players
    game.number, game.caught, game.milliseconds, game.hold_count = number, 0, 0, 0
    table.key[0][lane], table.key[1][lane] = luck.game_key(setup.seed, number)
    table.stack_kinds[0][lane], table.stack_kinds[1][lane] = cards.full_stack(setup.deck)
    table.stack[lane], table.round[lane] = (table.stack_kinds[1][lane] >> 20) + setup.deck[cards.GORILLA], 0

    seats = luck.shuffled(dice.roll(table, lane, luck.SEATS), players) if setup.shuffled else IN_ORDER
    ranks, seated = luck.shuffled(dice.roll(table, lane, luck.RANKS), players), 0
    for player in range(players):
        bank = game.banks[player]
        bank.seat, bank.rank = seats >> 4 * player & 15, ranks >> 4 * player & 15
        bank.score, bank.holds, bank.fault_points = setup.entrants[player].head_start, 0, 0
        bank.path_points = bank.gorilla_points = bank.passed_card_points = bank.passed_gorilla_points = 0
        who = placed(player, PLAYER) | placed(setup.entrants[player].pace, PACE)
        bank.opening_pose = who | placed(floor.NO_CARD, LAST_CARD) | floor.home(setup, bank.seat)
        seated |= player << 4 * bank.seat
    seated |= (seated & 15) << 4 * players  # the circle closes
    for seat in range(players):
        player, left = seated >> 4 * seat & 15, seated >> 4 * seat + 4 & 15
        game.banks[player].left, game.banks[left].right = left, player


@inline
def deal(setup: Record, table: Record, lane: int) -> None:
    """A round begins: on a clear floor and with empty hands, everyone starts to draw."""
    floor.clear(setup, table, lane, table.games[lane].longest_path)
    table.round[lane] = round = table.round[lane] + 1
    key = table.key[0][lane], table.key[1][lane]
    for number in range(setup.players):
        player, bank = table.players[number], table.games[lane].banks[number]
        pose, bits = bank.opening_pose, luck.roll(key, luck.ACTION + luck.moment(round, number, 0))
        drawn_at = setup.entrants[number].start_delay + setup.durations[actions.duration_index(pose, bits)]
        player.ends[lane], player.pose[lane] = actions.end_at(setup, drawn_at) | luck.precedence(bits, bank.rank), pose
        player.hand[lane], player.counts[lane], player.ready[lane] = 0, 0, NOT_READY


@inline
def outcome(setup: Record, table: Record, lane: int) -> tuple[int, int]:
    """Who called the round that is over, and how long it took."""
    ends = table.actor.ends[lane]
    if get(ends, ENDS_AT) < setup.round_limit:
        return get(table.actor.pose[lane], PLAYER), get(ends, ENDS_AT)
    return NOBODY, table.now[lane] if ends >= DONE else setup.round_limit


@inline
def settle(setup: Record, table: Record, lane: int, caller: int) -> None:
    """Paths are banked and hands go to the left. Only the caller's path is checked."""
    game, worth = table.games[lane], setup.gorilla_points
    if caller != NOBODY:
        bank, counts = game.banks[caller], table.players[caller].counts[lane]
        table.players[caller].counts[lane] = counts - placed(1, GORILLAS)
        lost_path, gorilla, caught = 0, worth, 1
        if get(counts, FAULTY):
            lost_path = get(counts, PATH)
            gorilla, caught = worth * setup.faulty_gorilla_scores, setup.faulty_gorilla_is_caught
            bank.path_points -= lost_path
            bank.fault_points += lost_path + worth - gorilla
        bank.gorilla_points += gorilla
        bank.score += gorilla - lost_path
        game.caught += caught
    longest = passed = 0
    for number in range(setup.players):
        player, bank = table.players[number], game.banks[number]
        left, path, gorillas = game.banks[bank.left], get(player.counts[lane], PATH), get(player.counts[lane], GORILLAS)
        hand = cards.size(player.hand[lane])
        bank.path_points += path
        bank.score += path
        left.passed_card_points += hand
        left.passed_gorilla_points += gorillas * worth
        left.score += hand + gorillas * worth
        longest, passed = max(longest, path), passed + gorillas
    game.longest_path, game.caught = longest, game.caught + passed


@inline
def fate(table: Record, lane: int, player: int, caller: int) -> int:
    """How the player's hold ended, if they had one."""
    own = FAULTY_CALL if get(table.players[player].counts[lane], FAULTY) else CALLED
    others = NEVER_CALLED if caller == NOBODY else SCOOPED
    return own if player == caller else others


@inline
def ending(setup: Record, table: Record, lane: int, caller: int) -> int:
    """Why the game is over after this round, if it is."""
    if caller == NOBODY:
        return UNCALLED
    if table.games[lane].caught >= setup.gorillas_to_end:
        return CAUGHT
    return GOES_ON if cards.gorillas_in_stack(table, lane) else NO_GORILLAS


@inline
def standing(setup: Record, game: Record) -> tuple[int, int]:
    """The best score, and its margin over the next best."""
    best = second = 0
    for player in range(setup.players):
        score = game.banks[player].score
        best, second = max(best, score), max(second, min(best, score))
    return best, best - second


@inline
def winners(setup: Record, game: Record, best: int) -> int:
    count = 0
    for player in range(setup.players):
        count += game.banks[player].score == best
    return count
