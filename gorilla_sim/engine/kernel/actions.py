"""The rules within a round. In every game at once, the next action takes effect and its player decides on another."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import cards, dice, floor
from gorilla_sim.engine.kernel.fields import (
    ACTION,
    ACTIONS,
    CELL,
    DONE,
    ENDS_AT,
    FAULTY,
    GORILLAS,
    LAST_CARD,
    NEXT_CARD,
    NEXT_SIDE,
    PACE_AND_ACTION,
    PATH,
    PLAYER,
    RANK,
    READY_AT,
    get,
    placed,
    put,
)
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Group, Lanes, Mask, everywhere, where
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.machine.sets import LaneSet, as_mask, as_set, each
from gorilla_sim.engine.machine.target import GAMES
from gorilla_sim.model.terms import Action

DRAW, LAY, CALL, WAIT = map(int, Action)


@inline
def come_next(setup: Record, table: Record, lanes: Group) -> None:
    """The action that ends next is found. A call or the limit ends the round, and a draw takes effect."""
    ends, hand, pose, counts, slip = next_actor(setup, table, lanes)
    now, action = get(ends, ENDS_AT), get(pose, ACTION)
    over = (action == CALL) | (now >= setup.round_limit)  # a player who is done has no end in sight
    table.now[lanes] = where(over, table.now[lanes], now)
    table.round_over |= as_set(over, lanes)

    stack, lays = table.stack[lanes], action == LAY
    bits = dice.roll(table, lanes, where(lays, luck.SLIP + dice.moment(table, lanes, pose, counts), luck.CARD + stack))
    hand, counts = draw(table, lanes, ~over & (action == DRAW) & (stack > 0), bits, hand, counts)
    table.laying |= as_set(lays & ~over, lanes)
    table.slipping |= as_set(luck.slips(bits, slip), lanes)
    floor.aim(setup, table, lanes, own_floor(setup, table, lanes, pose), get(pose, CELL))

    actor = table.actor
    actor.ends[lanes], actor.hand[lanes], actor.pose[lanes] = ends, hand, pose
    actor.counts[lanes] = counts + placed(1, ACTIONS)


@inline
def own_floor(setup: Record, table: Record, lanes: Group, pose: Lanes) -> Lanes:
    return table.floor_start[lanes] + get(pose, PLAYER) * setup.floor.next_player


@inline
def next_actor(setup: Record, table: Record, lanes: Group) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    player = table.players[0]
    ends, hand, pose, counts = player.ends[lanes], player.hand[lanes], player.pose[lanes], player.counts[lanes]
    slip = everywhere(setup.entrants[0].slip)
    for number in range(1, setup.players):
        player = table.players[number]
        sooner = player.ends[lanes] < ends
        ends, hand = min(player.ends[lanes], ends), where(sooner, player.hand[lanes], hand)
        pose, counts = where(sooner, player.pose[lanes], pose), where(sooner, player.counts[lanes], counts)
        slip = where(sooner, setup.entrants[number].slip, slip)
    return ends, hand, pose, counts, slip


@inline
def draw(table: Record, lanes: Group, draws: Mask, bits: Lanes, hand: Lanes, counts: Lanes) -> tuple[Lanes, Lanes]:
    """The stack's top card joins the hand."""
    stack, kinds = table.stack[lanes], table.stack_kinds
    card, first, second = cards.take(kinds[0][lanes], kinds[1][lanes], luck.place_in_stack(bits, stack))
    kinds[0][lanes], kinds[1][lanes] = where(draws, first, kinds[0][lanes]), where(draws, second, kinds[1][lanes])
    table.stack[lanes] = where(draws, stack - 1, stack)
    gorilla = card == cards.GORILLA
    hand = where(draws & ~gorilla, hand + cards.one(card), hand)
    return hand, where(draws & gorilla, counts + placed(1, GORILLAS), counts)


@inline
def lay(setup: Record, table: Record, lanes: Group) -> None:
    """The move chosen earlier is made if it is still legal. The same look at the floor gives the next legal moves."""
    actor, lays = table.actor, as_mask(table.laying, lanes)
    hand, pose, counts = actor.hand[lanes], actor.pose[lanes], actor.counts[lanes]
    cell, last, card = get(pose, CELL), get(pose, LAST_CARD), get(pose, NEXT_CARD)
    at_home = last == floor.NO_CARD
    free, points_to_free, moves = floor.look(table, lanes, cell, where(lays, card, last))
    legal = (free | at_home) & points_to_free
    table.blocked |= as_set(lays & ~legal, lanes)
    lays &= legal

    table.covering[lanes] = floor.spot(setup, table.wanted[lanes], cell)
    table.laid |= as_set(lays & ~at_home, lanes)
    counts = where(lays & as_mask(table.slipping, lanes), counts | placed(1, FAULTY), counts)
    actor.counts[lanes] = counts = where(lays, counts + placed(1, PATH), counts)
    actor.pose[lanes] = where(lays, put(pose, LAST_CARD, card), pose)
    actor.hand[lanes] = hand = where(lays, hand - cards.one(card), hand)
    table.moves[lanes] = cards.playable(hand, moves)
    table.may_call |= as_set((get(counts, GORILLAS) > 0) & (get(counts, PATH) >= setup.min_path), lanes)


@inline
def draw_back(setup: Record, table: Record, lanes: Group) -> None:
    """Where a rival got in the way, the card stays in the hand and the path still ends where it did."""
    pose = table.actor.pose[lanes]
    pose -= where(as_mask(table.blocked, lanes), floor.step(get(pose, LAST_CARD), get(pose, NEXT_SIDE)), 0)
    table.actor.pose[lanes] = pose
    floor.aim(setup, table, lanes, own_floor(setup, table, lanes, pose), get(pose, CELL))


@inline
def get_ready(table: Record) -> None:
    """Whoever may call must be asked. The first time in a round is their ready moment."""
    for lane in each(table.may_call & ~table.round_over):
        number = get(table.actor.pose[lane], PLAYER)
        this_moment = placed(table.now[lane], READY_AT) | get(table.actor.counts[lane], PATH)
        table.players[number].ready[lane] = min(table.players[number].ready[lane], this_moment)
        table.asking[number] |= 1 << lane


@inline
def may_wait(setup: Record, table: Record, lanes: Group, calling: LaneSet) -> None:
    """Finds who would draw next but is free to wait, since a rival keeps the table going."""
    actor = get(table.actor.pose[lanes], PLAYER)
    free = ~as_mask(calling | table.round_over, lanes) & (table.moves[lanes] == 0) & (table.stack[lanes] > 0)
    busy = everywhere(0)
    for number in range(setup.players):
        busy = where((actor != number) & (get(table.players[number].pose[lanes], ACTION) != WAIT), 1, busy)
    for number in range(setup.players):
        table.asking[number] |= as_set(free & (busy != 0) & (actor == number), lanes)


@inline
def decide(setup: Record, table: Record, lanes: Group, calling: LaneSet, waiting: LaneSet) -> None:
    """The actor picks the next action. The two sets are where their strategy wants to call, and not to draw."""
    actor = table.actor
    pose, counts, moves = actor.pose[lanes], actor.counts[lanes], table.moves[lanes]
    calls, lays, draws = as_mask(calling, lanes), moves != 0, table.stack[lanes] > 0
    done = ~(lays | draws | as_mask(table.may_call, lanes))

    action = where(done, WAIT, CALL)  # with nothing left to hold for; to rivals, being done is like waiting
    action = where(draws, where(as_mask(waiting, lanes), WAIT, DRAW), action)
    action = where(calls, CALL, where(lays, LAY, action))

    bits = dice.roll(table, lanes, luck.ACTION + dice.moment(table, lanes, pose, counts))
    totals, choices = cards.numbered(moves)
    card, side = cards.nth_move(moves, totals, luck.move_number(bits, choices))
    reaching = put(put(pose, NEXT_CARD, card), NEXT_SIDE, side) + floor.step(get(pose, LAST_CARD), side)
    pose = put(where(lays & ~calls, reaching, pose), ACTION, action)

    actor.pose[lanes], table.wanted[lanes] = pose, duration_index(pose, bits)
    table.precedence[lanes] = luck.precedence(bits, get(actor.ends[lanes], RANK)) | where(done, DONE, 0)


@inline
def time_actions(setup: Record, table: Record) -> None:
    """Turns each index that `decide` left into its duration."""
    durations = setup.durations
    for lane in range(GAMES):
        table.wanted[lane] = durations[table.wanted[lane]]


@inline
def begin(setup: Record, table: Record, lanes: Group, dealt: LaneSet) -> None:
    """The action is under way, and the actor is one of the players again, unless a new round was dealt meanwhile."""
    actor = table.actor
    hand, pose, counts = actor.hand[lanes], actor.pose[lanes], actor.counts[lanes]
    ends = table.precedence[lanes] | end_at(setup, table.now[lanes] + table.wanted[lanes])
    who = get(pose, PLAYER) + where(as_mask(dealt, lanes), setup.players, 0)
    for number in range(setup.players):
        player, acted = table.players[number], who == number
        player.ends[lanes] = where(acted, ends, player.ends[lanes])
        player.hand[lanes] = where(acted, hand, player.hand[lanes])
        player.pose[lanes] = where(acted, pose, player.pose[lanes])
        player.counts[lanes] = where(acted, counts, player.counts[lanes])


@inline
def duration_index(pose: Lanes, bits: Lanes) -> Lanes:
    return get(pose, PACE_AND_ACTION) * luck.QUANTILES + luck.quantile(bits)


@inline
def end_at(setup: Record, time: Lanes) -> Lanes:
    """Never past the round's limit, so that the clock cannot wrap."""
    return placed(min(time, setup.round_limit), ENDS_AT)
