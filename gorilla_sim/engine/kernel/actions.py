"""The rules within a round. In every game at once, the next action takes effect and its player decides on another."""

from inspect import isfunction

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel import floor, words
from gorilla_sim.engine.kernel.words import (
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
from gorilla_sim.engine.layout import CALL_QUESTION, DRAW_QUESTION, LAY_QUESTION
from gorilla_sim.engine.machine.compiler import call, inline
from gorilla_sim.engine.machine.vectors import (
    Group,
    Lanes,
    LaneSet,
    Mask,
    Struct,
    as_set,
    each,
    groups,
    has,
    look_up,
    only,
    where,
)
from gorilla_sim.model.terms import Action

DRAW, LAY, CALL, WAIT = map(int, Action)

for _function in vars(luck).values():  # the kernel runs the very code that defines the luck
    if isfunction(_function) and _function.__module__ == luck.__name__:
        inline(_function)


@inline
def roll(state: Struct, lanes: Group | int, purpose: Lanes) -> Lanes:
    return luck.roll((state.key[0][lanes], state.key[1][lanes]), purpose)


@inline
def moment(state: Struct, lanes: Group | int) -> Lanes:
    """The `luck.moment` of the actor: their action that has just ended, or once that is counted, their next."""
    actor = state.players[ACTOR]
    return luck.moment(state.round[lanes], get(actor.pose[lanes], PLAYER), get(actor.counts[lanes], ACTIONS))


@inline
def pick(state: Struct, lane: int, purpose: int, count: int) -> int:
    """One of so many orders, as `play.orders` lists them."""
    return int(roll(state, lane, purpose) * count >> 32)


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
    """The last actor changes places with any rival whose action ends sooner."""
    actor = state.players[ACTOR]
    ends, hand, pose, counts = actor.ends[lanes], actor.hand[lanes], actor.pose[lanes], actor.counts[lanes]
    for place in range(1, setup.players):
        rival = state.players[place]
        theirs = rival.ends[lanes]
        sooner, rival.ends[lanes], ends = theirs < ends, max(theirs, ends), min(theirs, ends)
        hand, rival.hand[lanes] = swapped(sooner, hand, rival.hand[lanes])
        pose, rival.pose[lanes] = swapped(sooner, pose, rival.pose[lanes])
        counts, rival.counts[lanes] = swapped(sooner, counts, rival.counts[lanes])
    return ends, hand, pose, counts


@inline
def roll_last(setup: Struct, state: Struct, lanes: Group) -> None:
    """The luck of the action that has ended, which is a card or a slip."""
    pose, now = state.players[ACTOR].pose[lanes], moment(state, lanes)
    bits = roll(state, lanes, where(doing(pose, LAY), luck.SLIP + now, luck.CARD + state.stack[lanes]))
    state.rolled[lanes] = bits
    state.may_slip |= as_set(doing(pose, LAY) & luck.slips(bits, setup.highest_slip), lanes)


@inline
def roll_next(state: Struct, lanes: Group) -> None:
    """The luck of the actor's next action: how long it takes, which move it is, and how it breaks a tie."""
    state.next_roll[lanes] = roll(state, lanes, luck.ACTION + moment(state, lanes))


@inline
def draw(state: Struct, lanes: Group) -> None:
    """The stack's top card joins the hand. Any action that has ended, a draw or not, is counted here."""
    actor, stack, kinds, bits = state.players[ACTOR], state.stack[lanes], state.stack_kinds, state.rolled[lanes]
    draws = doing(actor.pose[lanes], DRAW) & (stack > 0)
    drawn, first, second = words.take_card(kinds[0][lanes], kinds[1][lanes], luck.place_in_stack(bits, stack), draws)
    kinds[0][lanes], kinds[1][lanes], state.stack[lanes] = first, second, where(draws, stack - 1, stack)
    actor.hand[lanes] += words.directions_in(drawn)
    actor.counts[lanes] += placed(words.gorillas_in(drawn), GORILLAS) + placed(1, ACTIONS)


@inline
def lay(setup: Struct, state: Struct, lanes: Group) -> None:
    """The move chosen earlier is made if it is still legal. The same look at the floor gives the next legal moves."""
    actor = state.players[ACTOR]
    hand, pose, counts = actor.hand[lanes], actor.pose[lanes], actor.counts[lanes]
    at_home = get(counts, PATH) == 0  # a cell that is never free
    legal = (floor.is_free(state, lanes) | at_home) & floor.points_to_free(state, lanes)
    state.blocked |= as_set(doing(pose, LAY) & ~legal, lanes)
    lays = doing(pose, LAY) & legal
    state.laid |= as_set(lays & ~at_home, lanes)

    actor.counts[lanes] = counts = where(lays, counts + placed(1, PATH), counts)
    actor.hand[lanes] = hand = where(lays, hand - words.one_card(get(pose, CARD)), hand)
    state.moves[lanes] = words.playable(hand, state.moves[lanes])
    state.may_call |= as_set((get(counts, GORILLAS) > 0) & (get(counts, PATH) >= setup.min_path), lanes)


@inline
def draw_back(setup: Struct, state: Struct) -> None:
    """Where a rival got in the way, the card stays in the hand and the path still ends where it did."""
    poses = state.players[ACTOR].pose
    for lane in each(state.blocked):
        poses[lane] = floor.back(poses[lane])
    for lanes in groups():
        poses[lanes] = put(poses[lanes], ACTION, WAIT)  # so that another `lay` is only a look
        floor.aim(setup, state, lanes, poses[lanes])
    state.may_slip &= ~state.blocked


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
        state.asking[number] |= only(lane)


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
def plan(state: Struct, lanes: Group) -> None:
    """The actor lays if they can, or else draws. The few who do neither are put right by `call_or_wait`."""
    actor = state.players[ACTOR]
    pose, moves, bits = actor.pose[lanes], state.moves[lanes], state.next_roll[lanes]
    totals, choices = words.numbered_moves(moves)
    card, side = words.nth_move(moves, totals, luck.move_number(bits, choices))
    pose = where(moves != 0, floor.forward(put(pose, ACTION, LAY), card, side), put(pose, ACTION, DRAW))
    state.stuck |= as_set((moves == 0) & (state.stack[lanes] == 0), lanes)

    actor.pose[lanes], state.duration_at[lanes] = pose, duration_index(pose, bits)


@inline
def start(setup: Struct, state: Struct, lanes: Group) -> None:
    """The action that the actor has decided on is under way. Its end stops at the limit, so the clock cannot wrap."""
    actor, duration = state.players[ACTOR], look_up(setup.durations, state.duration_at, lanes)
    precedence = luck.precedence(state.next_roll[lanes], get(actor.ends[lanes], RANK))
    actor.ends[lanes] = placed(min(state.now[lanes] + duration, setup.round_limit), ENDS_AT) | precedence


@inline
def call_or_wait(setup: Struct, state: Struct, calling: LaneSet, waiting: LaneSet) -> None:
    """Those call or wait who want to. With nothing to lay or draw, a player calls if they may, or else is done.

    To rivals, being done is like waiting.
    """
    stuck = state.stuck & ~state.round_over
    calling, done = calling | stuck & state.may_call, stuck & ~state.may_call
    for lane in each(calling | waiting | done):
        change_plan(setup, state, lane, CALL if has(calling, lane) else WAIT)
        state.players[ACTOR].ends[lane] |= DONE * has(done, lane)
        state.games[lane].last_done = state.now[lane]


@inline
def change_plan(setup: Struct, state: Struct, lane: int, action: int) -> None:
    """The actor starts that action in place of the one that was planned, with the same luck."""
    actor = state.players[ACTOR]
    actor.pose[lane] = pose = put(actor.pose[lane], ACTION, action)
    duration = setup.durations[duration_index(pose, state.next_roll[lane])]
    actor.ends[lane] = put(actor.ends[lane], ENDS_AT, min(state.now[lane] + duration, setup.round_limit))


@inline
def think(setup: Struct, state: Struct) -> None:
    """Where the actor's strategy had to count, the action that follows lasts longer."""
    actor = state.players[ACTOR]
    for lane in each(state.counted):
        ends_at = get(actor.ends[lane], ENDS_AT) + setup.entrants[get(actor.pose[lane], PLAYER)].think
        actor.ends[lane] = put(actor.ends[lane], ENDS_AT, min(ends_at, setup.round_limit))


@inline
def duration_index(pose: Lanes, bits: Lanes) -> Lanes:
    return get(pose, PACE_AND_ACTION) * luck.QUANTILES + luck.quantile(bits)


@inline
def doing(pose: Lanes, action: int) -> Mask:
    return get(pose, ACTION) == action


@inline
def swapped(mask: Mask, first: Lanes, second: Lanes) -> tuple[Lanes, Lanes]:
    change = where(mask, first ^ second, 0)  # with AVX2, two `where`s that are both stored take longer
    return first ^ change, second ^ change


# Asks the strategies. Each question is called once in a step, for all the lanes in which it is asked.


@inline
def ask(setup: Struct, state: Struct, question: Struct, lanes: LaneSet) -> LaneSet:
    """Those of the lanes in which the answer is yes. It joins to `state.counted` those in which it had to count."""
    yes: LaneSet = call(question.address, setup, state, question.values, lanes)
    return yes


@inline
def who_calls(setup: Struct, state: Struct) -> LaneSet:
    """The lanes in which the actor may call, and wants to."""
    state.question, calling = CALL_QUESTION, 0
    for player in range(setup.players):
        asking, state.asking[player] = state.asking[player], 0
        calling |= ask(setup, state, setup.entrants[player].questions[CALL_QUESTION], asking)
    return calling


@inline
def who_draws_on(setup: Struct, state: Struct, calling: LaneSet) -> LaneSet:
    """The lanes in which the actor could lay, but would rather draw."""
    free = 0
    for lanes in groups():
        free |= as_set((state.moves[lanes] != 0) & (state.stack[lanes] > 0), lanes)
    return _who_declines(setup, state, LAY_QUESTION, free & ~calling)


@inline
def who_waits(setup: Struct, state: Struct, calling: LaneSet) -> LaneSet:
    """The lanes in which the actor would draw, but would rather wait while a rival keeps the table going."""
    free = 0
    for lanes in groups():
        draws = (state.moves[lanes] == 0) & (state.stack[lanes] > 0)
        free |= as_set(draws & rival_is_busy(setup, state, lanes), lanes)
    return _who_declines(setup, state, DRAW_QUESTION, free & ~calling)


@inline
def _who_declines(setup: Struct, state: Struct, kind: int, free: LaneSet) -> LaneSet:
    state.question, declining = kind, 0
    for player in range(setup.players):
        question = setup.entrants[player].questions[kind]
        if question.address:
            asking = free & ~state.round_over & acting(state, player)
            declining |= asking & ~ask(setup, state, question, asking)
    return declining
