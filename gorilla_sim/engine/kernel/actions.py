"""The rules within a round. In every game at once, the next action takes effect and its player decides on another."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import cards, dice, floor
from gorilla_sim.engine.kernel.fields import (
    ACTION,
    ACTIONS,
    ACTOR,
    CARD,
    DONE,
    ENDS_AT,
    FAULTY,
    GORILLAS,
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
from gorilla_sim.engine.machine.lanes import Group, Lanes, Mask, where
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.machine.sets import LaneSet, as_mask, as_set, each, groups
from gorilla_sim.engine.machine.target import GAMES
from gorilla_sim.model.terms import Action

DRAW, LAY, CALL, WAIT = map(int, Action)


@inline
def come_next(setup: Struct, state: Struct, lanes: Group) -> None:
    """The action that ends next is found. A call or the limit ends the round."""
    ends, hand, pose, counts = next_actor(setup, state, lanes)
    state.now[lanes] = now = get(ends, ENDS_AT)
    too_late = now >= setup.round_limit  # a player who is done has no end in sight
    pose = where(too_late, put(pose, ACTION, WAIT), pose)  # the action has no effect
    state.round_over |= as_set(too_late | doing(pose, CALL), lanes)
    floor.aim(setup, state, lanes, pose)
    actor = state.players[ACTOR]
    actor.ends[lanes], actor.hand[lanes], actor.pose[lanes], actor.counts[lanes] = ends, hand, pose, counts


@inline
def next_actor(setup: Struct, state: Struct, lanes: Group) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The last actor's new action is under way. They change places with any rival whose action ends sooner."""
    actor = state.players[ACTOR]
    ends = actor.ends[lanes] | end_at(setup, state.now[lanes] + state.wanted[lanes])
    hand, pose, counts = actor.hand[lanes], actor.pose[lanes], actor.counts[lanes]
    for place in range(1, setup.players):
        rival = state.players[place]
        theirs = rival.ends[lanes]
        sooner, rival.ends[lanes], ends = theirs < ends, max(theirs, ends), min(theirs, ends)
        hand, rival.hand[lanes] = swapped(sooner, hand, rival.hand[lanes])
        pose, rival.pose[lanes] = swapped(sooner, pose, rival.pose[lanes])
        counts, rival.counts[lanes] = swapped(sooner, counts, rival.counts[lanes])
    return ends, hand, pose, counts


@inline
def roll(setup: Struct, state: Struct, lanes: Group) -> None:
    """The luck of the action that has ended, which is a card or a slip, and of the next."""
    pose, moment = state.players[ACTOR].pose[lanes], dice.moment(state, lanes)
    bits = dice.roll(state, lanes, where(doing(pose, LAY), luck.SLIP + moment, luck.CARD + state.stack[lanes]))
    state.rolled[lanes], state.next_roll[lanes] = bits, dice.roll(state, lanes, luck.ACTION + moment + 1)
    state.may_slip |= as_set(doing(pose, LAY) & luck.slips(bits, setup.highest_slip), lanes)


@inline
def draw(state: Struct, lanes: Group) -> None:
    """The stack's top card joins the hand. Any action that has ended, a draw or not, is counted here."""
    actor, stack, kinds, bits = state.players[ACTOR], state.stack[lanes], state.stack_kinds, state.rolled[lanes]
    draws = doing(actor.pose[lanes], DRAW) & (stack > 0)
    drawn, first, second = cards.take(kinds[0][lanes], kinds[1][lanes], luck.place_in_stack(bits, stack), draws)
    kinds[0][lanes], kinds[1][lanes], state.stack[lanes] = first, second, where(draws, stack - 1, stack)
    actor.hand[lanes] += cards.directions(drawn)
    actor.counts[lanes] += placed(cards.gorillas(drawn), GORILLAS) + placed(1, ACTIONS)


@inline
def lay(setup: Struct, state: Struct, lanes: Group) -> None:
    """The move chosen earlier is made if it is still legal. The same look at the floor gives the next legal moves."""
    actor = state.players[ACTOR]
    hand, pose, counts = actor.hand[lanes], actor.pose[lanes], actor.counts[lanes]
    free, points_to_free, moves = floor.look(state, lanes, pose)
    at_home = get(counts, PATH) == 0  # a cell that is never free
    legal = (free | at_home) & points_to_free
    state.blocked |= as_set(doing(pose, LAY) & ~legal, lanes)
    lays = doing(pose, LAY) & legal
    state.laid |= as_set(lays & ~at_home, lanes)

    actor.counts[lanes] = counts = where(lays, counts + placed(1, PATH), counts)
    actor.hand[lanes] = hand = where(lays, hand - cards.one(get(pose, CARD)), hand)
    state.moves[lanes] = moves = cards.playable(hand, moves)
    state.may_call |= as_set((get(counts, GORILLAS) > 0) & (get(counts, PATH) >= setup.min_path), lanes)


@inline
def draw_back(setup: Struct, state: Struct, lanes: Group) -> None:
    """Where a rival got in the way, the card stays in the hand and the path still ends where it did."""
    pose = state.players[ACTOR].pose[lanes]
    pose = where(as_mask(state.blocked, lanes), floor.back(pose), pose)
    state.players[ACTOR].pose[lanes] = put(pose, ACTION, WAIT)  # so that another `lay` is only a look
    floor.aim(setup, state, lanes, pose)


@inline
def slip(setup: Struct, state: Struct) -> None:
    """Few cards would be a slip even for the clumsiest at the table, so those go a game at a time."""
    actor = state.players[ACTOR]
    for lane in each(state.may_slip):
        slips = luck.slips(state.rolled[lane], setup.entrants[get(actor.pose[lane], PLAYER)].slip)
        actor.counts[lane] |= placed(int(slips), FAULTY)


@inline
def get_ready(state: Struct) -> None:
    """Whoever may call must be asked. The first time in a round is their ready moment."""
    actor = state.players[ACTOR]
    for lane in each(state.may_call & ~state.round_over):
        number = get(actor.pose[lane], PLAYER)
        this_moment = placed(state.now[lane], READY_AT) | get(actor.counts[lane], PATH)
        state.ready[lane][number] = min(state.ready[lane][number], this_moment)
        state.asking[number] |= 1 << lane


@inline
def acting(state: Struct, player: int) -> LaneSet:
    """The lanes in which that player is the actor."""
    found = 0
    for lanes in groups():
        found |= as_set(get(state.players[ACTOR].pose[lanes], PLAYER) == player, lanes)
    return found


@inline
def rival_is_busy(setup: Struct, state: Struct, lanes: Group) -> Mask:
    """Some rival has a draw, a lay or a call under way."""
    busy = ~doing(state.players[1].pose[lanes], WAIT)
    for place in range(2, setup.players):
        busy |= ~doing(state.players[place].pose[lanes], WAIT)
    return busy


@inline
def do_not_lay(state: Struct, drawing_on: LaneSet) -> None:
    """Those who would rather draw go on as if they had no legal move."""
    for lane in each(drawing_on):
        state.moves[lane] = 0


@inline
def decide(setup: Struct, state: Struct, lanes: Group, calling: LaneSet) -> None:
    """The actor calls if their strategy wants to, or else lays if they can, or else draws: but see `do_not_draw`."""
    actor = state.players[ACTOR]
    pose, moves, bits = actor.pose[lanes], state.moves[lanes], state.next_roll[lanes]
    totals, choices = cards.numbered(moves)
    card, side = cards.nth_move(moves, totals, luck.move_number(bits, choices))
    pose = where(moves != 0, floor.forward(put(pose, ACTION, LAY), card, side), put(pose, ACTION, DRAW))
    pose = where(as_mask(calling, lanes), put(pose, ACTION, CALL), pose)
    state.stuck |= as_set((moves == 0) & (state.stack[lanes] == 0), lanes)

    actor.pose[lanes], state.wanted[lanes] = pose, duration_index(pose, bits)
    actor.ends[lanes] = luck.precedence(bits, get(actor.ends[lanes], RANK))


@inline
def do_not_draw(state: Struct, waiting: LaneSet, stuck: LaneSet) -> None:
    """In place of a draw, those wait who want to. With no stack left, they call if they may, or else are done."""
    actor = state.players[ACTOR]
    for lane in each(waiting | stuck):
        action = CALL if (stuck & state.may_call) >> lane & 1 else WAIT  # to rivals, being done is like waiting
        actor.pose[lane] = put(actor.pose[lane], ACTION, action)
        state.wanted[lane] += (action - DRAW) * luck.QUANTILES
    for lane in each(stuck & ~state.may_call):
        actor.ends[lane] |= DONE
        state.games[lane].last_done = state.now[lane]


@inline
def time_actions(setup: Struct, state: Struct) -> None:
    """Turns each index that `decide` left into its duration."""
    durations = setup.durations
    for lane in range(GAMES):
        state.wanted[lane] = durations[state.wanted[lane]]


@inline
def think(setup: Struct, state: Struct) -> None:
    """Where the actor's strategy had to count, the action that follows lasts longer."""
    for lane in each(state.counted):
        state.wanted[lane] += setup.entrants[get(state.players[ACTOR].pose[lane], PLAYER)].think


@inline
def duration_index(pose: Lanes, bits: Lanes) -> Lanes:
    return get(pose, PACE_AND_ACTION) * luck.QUANTILES + luck.quantile(bits)


@inline
def end_at(setup: Struct, time: Lanes) -> Lanes:
    """Never past the round's limit, so that the clock cannot wrap."""
    return placed(min(time, setup.round_limit), ENDS_AT)


@inline
def doing(pose: Lanes, action: int) -> Mask:
    return get(pose, ACTION) == action


@inline
def swapped(mask: Mask, first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    return where(mask, second, first), where(mask, first, second)
