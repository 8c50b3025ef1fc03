"""The floor, as bits.

The floor is cut into strips eight cells wide that overlap by half, with a byte for each y and a 1 for each free cell.
Eight bytes of one strip then hold the *window*: the five by five cells that decide what may be laid next, wherever a
path ends. Neither x nor y is ever negative.

A card has at most two arrows, on one axis. Side 0 is towards the left or down, and side 1 towards the right or up.
"""

from gorilla_sim.engine.kernel.fields import ACTOR, CARD, EARLIER_CARD, PLAYER, SIDE, X, Y, get, placed, put
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Group, Lanes, Mask, where
from gorilla_sim.engine.machine.memory import Struct, copy_line, eight_bytes
from gorilla_sim.engine.machine.sets import each, groups
from gorilla_sim.engine.machine.target import CACHE_LINE, GAMES
from gorilla_sim.model.cards import ARROWS

NO_CARD = len(ARROWS)  # the last card of an empty path

# A patch is three by three cells, eight bits to a row.
DOWN, LEFT, MIDDLE, RIGHT, UP = 1, 8, 9, 10, 17
NEIGHBOURS = 1 << DOWN | 1 << LEFT | 1 << RIGHT | 1 << UP
# Multiplying by this puts the neighbours five bits apart, in the order of the cards. No stray bit falls on one.
SPREAD = sum(1 << LEFT + 5 * card - at for card, at in enumerate((LEFT, RIGHT, UP, DOWN)))
ONE_WAY = sum(1 << 5 * card for card in range(4))


def _shifts(side: int) -> int:
    """Four bits for each card: where the patch that its arrow points to begins in the window.

    With no arrow on that side it is the patch round the card itself, whose cell is not free.
    """
    arrows = [next((x + 8 * y for x, y in ARROWS[card] if (x + y > 0) == side), 0) for card in ARROWS]
    return sum(MIDDLE + arrow - 8 * side << 4 * card for card, arrow in enumerate([*arrows, 0]))


SHIFTS = _shifts(0), _shifts(1)
STEPS = sum(placed(1, Y if arrows[0][1] else X) << card for card, arrows in ARROWS.items())


@inline
def home(setup: Struct, seat: int) -> int:
    """The pose of an empty path."""
    x, y = setup.floor.homes[seat][0], setup.floor.homes[seat][1]
    return int(placed(x, X) | placed(y, Y) | placed(NO_CARD, CARD))


@inline
def forward(pose: Lanes, card: Lanes, side: Lanes) -> Lanes:
    """The pose of laying that card where the last one points, on that side."""
    last = get(pose, CARD)
    return put(put(put(pose, CARD, card), EARLIER_CARD, last), SIDE, side) + _step(last, side)


@inline
def back(pose: Lanes) -> Lanes:
    """Undoes `forward`."""
    last = get(pose, EARLIER_CARD)
    return put(pose, CARD, last) - _step(last, get(pose, SIDE))


@inline
def _step(card: Lanes, side: Lanes) -> Lanes:
    """What to add to a pose to follow that card's arrow on that side."""
    length = STEPS >> card & (placed(1, X) | placed(1, Y))
    return where(side != 0, length, 0 - length)


@inline
def window_of(setup: Struct, pose: Lanes) -> Lanes:
    """The first byte of the five by five cells round the pose's, from the start of its floor."""
    return (get(pose, X) >> 2) * setup.floor.next_strip + get(pose, Y) - 2


@inline
def aim(setup: Struct, state: Struct, lanes: Group, pose: Lanes) -> None:
    """Says which window the next `fetch` is to get."""
    state.wanted[lanes] = state.floor_start[lanes] + window_of(setup, pose)


@inline
def fetch(setup: Struct, state: Struct) -> None:
    if setup.floor.next_player:  # each has a floor alone
        for lanes in groups():
            state.wanted[lanes] += get(state.players[ACTOR].pose[lanes], PLAYER) * setup.floor.next_player
    floor = state.floor
    for lane in range(GAMES):  # plain loads are quicker than a gather
        state.windows[lane] = eight_bytes(floor, state.wanted[lane])


@inline
def look(state: Struct, lanes: Group, pose: Lanes) -> tuple[Mask, Mask, Lanes]:
    """For the pose's card: is its cell free, does it point to a free cell, and what could follow it?"""
    near, far = state.windows[lanes]
    card, column = get(pose, CARD), get(pose, X) & 3
    window = near >> column  # four rows, with the cell in the third
    free = window & 1 << 18 != 0
    lower = where(card == NO_CARD, window | 1 << 18, window & ~(1 << 18))  # an empty path goes on at its home
    upper = (window >> 8 | far >> column << 24) & ~(1 << 10)
    first, second = lower >> (SHIFTS[0] >> 4 * card & 15), upper >> (SHIFTS[1] >> 4 * card & 15)
    first_open, second_open = first & 1 << MIDDLE != 0, second & 1 << MIDDLE != 0
    single = _pointing(where(first_open, first, 0), 0) | _pointing(where(second_open, second, 0), 1)
    either = (single | single >> 5) & (3 | 3 << 10)
    return free, first_open | second_open, single | either * (1 << 20 | 1 << 15) & (3 << 20 | 3 << 25)


@inline
def _pointing(patch: Lanes, side: int) -> Lanes:
    """The one-way cards that would point to a free cell from the patch's middle, as moves on that side."""
    return (patch & NEIGHBOURS) * (SPREAD << side) >> LEFT & ONE_WAY << side


@inline
def take(setup: Struct, floor: Struct, window: int, pose: int) -> None:
    """The pose's cell is free no more, in the strip of its window and in the other that has it."""
    column = setup.floor.columns[get(pose, X) & 3]
    floor[window + 2] &= column.rest
    floor[window + 2 + column.other_strip] &= column.other_rest


@inline
def cover(setup: Struct, state: Struct) -> None:
    """Put down the cards that were laid in this step."""
    floor = state.floor
    for lane in each(state.laid):
        take(setup, floor, state.wanted[lane], state.players[ACTOR].pose[lane])


@inline
def mark_homes(setup: Struct, state: Struct) -> None:
    """On the bare floor, of which every round gets a copy."""
    for seat in range(setup.players):
        pose = home(setup, seat)
        take(setup, state.floor, setup.floor.bare + window_of(setup, pose), pose)


@inline
def clear(setup: Struct, state: Struct, lane: int) -> None:
    """Copies the bare floor over as much as the longest path of the lane's last round can have reached."""
    _sweep(setup, state, lane, 0)


@inline
def _sweep(setup: Struct, state: Struct, lane: int, first_line: int) -> None:
    floor, own = state.floor, state.floor_start[lane]
    for index in range(first_line, setup.floor.lines_within[state.longest_path[lane]]):
        copy_line(floor, own + setup.lines[index].own, floor, setup.lines[index].bare)


@inline
def save(setup: Struct, state: Struct, lane: int, slot: int, longest_path: int) -> None:
    """Keeps as much of the lane's floor as a path of that length can have reached."""
    own, kept = state.floor_start[lane], slot * setup.lines.length
    for index in range(setup.floor.lines_within[longest_path]):
        copy_line(state.copied_floors, (kept + index) * CACHE_LINE, state.floor, own + setup.lines[index].own)


@inline
def restore(setup: Struct, state: Struct, lane: int, slot: int, longest_path: int) -> None:
    """Undoes `save`, in any lane whose round is over."""
    own, kept, lines = state.floor_start[lane], slot * setup.lines.length, setup.floor.lines_within[longest_path]
    for index in range(lines):
        copy_line(state.floor, own + setup.lines[index].own, state.copied_floors, (kept + index) * CACHE_LINE)
    _sweep(setup, state, lane, lines)
