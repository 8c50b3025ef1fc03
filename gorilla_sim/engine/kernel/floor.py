"""The floor, as bits: a 1 for each free cell. Neither x nor y is ever negative.

It is cut into strips eight cells wide that overlap by half, with a byte for each y. So wherever a path ends, one load
gives its *window*: the cells that decide what may be laid next. Once shifted by the cell's column, its bits are:

    y + 2            34                 ┌── strip s ──┐
    y + 1        25  26  27             . . 0 1 2 3 . .            the columns whose windows it has
    y        16  17  18  19  20                 . . 0 1 2 3 . .
    y - 1         9  10  11                     └─ strip s+1 ─┘
    y - 2             2

A card has at most two arrows, on one axis. Side 0 is towards the left or down, and side 1 towards the right or up.
"""

from gorilla_sim.engine.kernel.words import (
    ACTOR,
    BOTH_SIDES,
    CARD,
    EARLIER_CARD,
    KIND_BITS,
    NO_CARD,
    PLAYER,
    SIDE,
    X,
    Y,
    digit,
    get,
    placed,
    put,
)
from gorilla_sim.engine.layout import COLUMNS, MARGIN
from gorilla_sim.engine.luck import DIGIT_BITS
from gorilla_sim.engine.machine import PIECE
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.vectors import Group, Lanes, Mask, Struct, copy_piece, each, eight_bytes, where
from gorilla_sim.model.terms import ARROWS, Card

ROW = 8  # bits
CENTRE = MARGIN * ROW + MARGIN  # of a window

# A *patch* is a cell and its neighbours, in the order of the one-way cards that point to them.
#
#        17
#     8   9  10
#         1
MIDDLE = ROW + 1
NEIGHBOURS = [MIDDLE + x + ROW * y for (x, y), *other in ARROWS.values() if not other]
AROUND = sum(1 << bit for bit in NEIGHBOURS)
# Multiplying by this moves each neighbour to its card's field in a set of moves, one row up. No stray bit falls on one.
SPREAD = sum(1 << ROW + KIND_BITS * card - bit for card, bit in enumerate(NEIGHBOURS))
ONE_WAY = sum(1 << KIND_BITS * card for card in range(len(NEIGHBOURS)))

# Fields of a set of moves. A two-way card is legal wherever one of a pair of one-way cards is.
PAIRS = BOTH_SIDES << KIND_BITS * Card.LEFT | BOTH_SIDES << KIND_BITS * Card.UP
TWO_WAY = BOTH_SIDES << KIND_BITS * Card.LEFT_RIGHT | BOTH_SIDES << KIND_BITS * Card.UP_DOWN
PAIRS_TO_TWO_WAY = 1 << KIND_BITS * (Card.LEFT_RIGHT - Card.LEFT) | 1 << KIND_BITS * (Card.UP_DOWN - Card.UP)


def _patch_starts(side: int) -> int:
    """A digit for each card: where the patch that its arrow points to begins, in that side's four rows of the window.

    With no arrow on that side it is the patch round the card itself, whose cell is not free.
    """
    arrows = [next((x + ROW * y for x, y in ARROWS[card] if (x + y > 0) == side), 0) for card in ARROWS]
    return sum(CENTRE - ROW * side + arrow - MIDDLE << DIGIT_BITS * card for card, arrow in enumerate([*arrows, 0]))


PATCH_STARTS = _patch_starts(0), _patch_starts(1)
STEPS = sum(placed(1, Y if arrows[0][1] else X) << card for card, arrows in ARROWS.items())  # shifted by the card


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
    return (STEPS >> card & (placed(1, X) | placed(1, Y))) * (2 * side - 1)


@inline
def _byte_of(setup: Struct, pose: Lanes) -> Lanes:
    """Where the pose's cell is, from the start of its floor, in the strip that has its window."""
    return get(pose, X) // COLUMNS * setup.floor.next_strip + get(pose, Y)


@inline
def aim(setup: Struct, state: Struct, lanes: Group, pose: Lanes) -> None:
    """Notes where the actor's cell is, for `fetch` and `cover`."""
    cell_at = state.floor_start[lanes] + _byte_of(setup, pose)
    if setup.floor.next_player:  # each has a floor alone
        cell_at += get(pose, PLAYER) * setup.floor.next_player
    state.cell_at[lanes] = cell_at


@inline
def fetch(state: Struct, lanes: Group) -> None:
    """Loads the window of the actor's cell. A word has room for four of its five rows, so each side has its own."""
    low_rows, high_rows = eight_bytes(state.floor, state.cell_at, lanes, -MARGIN)
    column = get(state.players[ACTOR].pose[lanes], X) % COLUMNS
    state.window[0][lanes] = lower = low_rows >> column
    state.window[1][lanes] = lower >> ROW | high_rows >> column << 3 * ROW


@inline
def look(state: Struct, lanes: Group) -> None:
    """Finds the moves that could follow the card of the actor's pose. An empty path goes on at its home."""
    card, lower = get(state.players[ACTOR].pose[lanes], CARD), state.window[0][lanes]
    lower = where(card == NO_CARD, lower | 1 << CENTRE, lower & ~(1 << CENTRE))
    upper = state.window[1][lanes] & ~(1 << CENTRE - ROW)
    first, second = lower >> digit(PATCH_STARTS[0], card), upper >> digit(PATCH_STARTS[1], card)
    one_way = _pointing(where(_is_open(first), first, 0), 0) | _pointing(where(_is_open(second), second, 0), 1)
    two_way = ((one_way | one_way >> KIND_BITS) & PAIRS) * PAIRS_TO_TWO_WAY & TWO_WAY
    state.pointed_at[lanes], state.moves[lanes] = first | second, one_way | two_way


@inline
def is_free(state: Struct, lanes: Group) -> Mask:
    """After `look`: the cell of the actor's pose is free."""
    return state.window[0][lanes] & 1 << CENTRE != 0


@inline
def points_to_free(state: Struct, lanes: Group) -> Mask:
    """After `look`: the card of the actor's pose points to a free cell."""
    return _is_open(state.pointed_at[lanes])


@inline
def _is_open(patch: Lanes) -> Mask:
    return patch & 1 << MIDDLE != 0


@inline
def _pointing(patch: Lanes, side: int) -> Lanes:
    """The one-way cards that would point to a free cell from the patch's middle, as moves on that side."""
    return (patch & AROUND) * (SPREAD << side) >> ROW & ONE_WAY << side


@inline
def _take(setup: Struct, floor: Struct, cell_at: int, pose: int) -> None:
    """The pose's cell is free no more, in both strips that have it."""
    column = setup.floor.columns[get(pose, X) % COLUMNS]
    floor[cell_at] &= column.rest
    floor[cell_at + column.other_strip] &= column.other_rest


@inline
def cover(setup: Struct, state: Struct) -> None:
    """Put down the cards that were laid in this step."""
    floor = state.floor
    for lane in each(state.laid):
        _take(setup, floor, state.cell_at[lane], state.players[ACTOR].pose[lane])


@inline
def mark_homes(setup: Struct, state: Struct) -> None:
    """On the bare floor, of which every round gets a copy."""
    for seat in range(setup.players):
        state.homes[seat] = pose = home(setup, seat)
        _take(setup, state.floor, setup.floor.bare + seat * setup.floor.next_player + _byte_of(setup, pose), pose)


@inline
def clear(setup: Struct, state: Struct, lane: int, first_piece: int) -> None:
    """Copies the bare floor over as much as the longest path of the lane's last round can have reached."""
    floor, own, bare = state.floor, state.floor_start[lane], setup.floor.bare
    for index in range(first_piece, setup.floor.pieces_within[state.longest_path[lane]]):
        piece = setup.pieces[index]
        copy_piece(floor, own + piece, floor, bare + piece)


@inline
def save(setup: Struct, state: Struct, lane: int, slot: int, longest_path: int) -> None:
    """Keeps as much of the lane's floor as a path of that length can have reached."""
    own, kept = state.floor_start[lane], slot * setup.pieces.length
    for index in range(setup.floor.pieces_within[longest_path]):
        copy_piece(state.copied_floors, (kept + index) * PIECE, state.floor, own + setup.pieces[index])


@inline
def restore(setup: Struct, state: Struct, lane: int, slot: int, longest_path: int) -> None:
    """Undoes `save`, in any lane whose round is over."""
    own, kept, pieces = state.floor_start[lane], slot * setup.pieces.length, setup.floor.pieces_within[longest_path]
    for index in range(pieces):
        copy_piece(state.floor, own + setup.pieces[index], state.copied_floors, (kept + index) * PIECE)
    clear(setup, state, lane, pieces)
