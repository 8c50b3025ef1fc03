"""The floor, as bits.

A cell is x << 9 | y, and neither is ever negative. The floor is cut into strips eight cells wide that overlap by half,
with a byte for each y. Eight bytes of one strip then hold the *window*: the five by five cells that decide what may be
laid next, wherever a path ends.

A card has at most two arrows, on one axis. Side 0 is towards the left or down, and side 1 towards the right or up.
"""

from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Group, Lanes, Mask, where
from gorilla_sim.engine.machine.memory import Record, copy_line, eight_bytes
from gorilla_sim.engine.machine.sets import each
from gorilla_sim.engine.machine.target import GAMES
from gorilla_sim.model.cards import ARROWS

NO_CARD = len(ARROWS)  # the last card of an empty path

# A patch is three by three cells, eight bits to a row, with a 1 for a free cell.
DOWN, LEFT, MIDDLE, RIGHT, UP = 1, 8, 9, 10, 17
NEIGHBOURS = 1 << DOWN | 1 << LEFT | 1 << RIGHT | 1 << UP


def _shifts(side: int) -> int:
    """Four bits for each card: where the patch that its arrow points to begins in the window.

    With no arrow on that side it is the patch round the card itself, whose cell is not free.
    """
    arrows = [next((x + 8 * y for x, y in ARROWS[card] if (x + y > 0) == side), 0) for card in ARROWS]
    return sum(MIDDLE + arrow - 8 * side << 4 * card for card, arrow in enumerate([*arrows, 0]))


SHIFTS = _shifts(0), _shifts(1)
VERTICAL = sum(1 << card for card, arrows in ARROWS.items() if arrows[0][1])


@inline
def home(setup: Record, seat: int) -> int:
    cell: int = setup.floor.homes[seat][0] << 9 | setup.floor.homes[seat][1]
    return cell


@inline
def step(card: Lanes, side: Lanes) -> Lanes:
    """What to add to the card's cell to follow its arrow on that side."""
    length = where(card == NO_CARD, 0, where(VERTICAL >> card & 1 != 0, 1, 1 << 9))
    return where(side != 0, length, 0 - length)


@inline
def window_of(setup: Record, floor: Lanes, cell: Lanes) -> Lanes:
    """The first byte of the five by five cells round that one."""
    return floor + (cell >> 11) * setup.floor.next_strip + (cell & 511) - 2


@inline
def aim(setup: Record, table: Record, lanes: Group, floor: Lanes, cell: Lanes) -> None:
    """Says round which cell the next `fetch` is to get the window."""
    table.wanted[lanes] = window_of(setup, floor, cell)


@inline
def fetch(table: Record) -> None:
    """Plain loads, which are quicker than a gather."""
    floor = table.floor
    for lane in range(GAMES):
        table.windows[lane] = eight_bytes(floor, table.wanted[lane])


@inline
def look(table: Record, lanes: Group, cell: Lanes, card: Lanes) -> tuple[Mask, Mask, Lanes]:
    """For a card on that cell: is the cell free, does the card point to a free cell, and what could follow it?"""
    near, far = table.windows[lanes]
    column = cell >> 9 & 3
    window = ~near >> column  # four rows, with the cell in the third
    free = window & 1 << 18 != 0
    lower = where(card == NO_CARD, window | 1 << 18, window & ~(1 << 18))  # an empty path goes on at its home
    upper = (window >> 8 | ~far >> column << 24) & ~(1 << 10)
    first, second = lower >> (SHIFTS[0] >> 4 * card & 15), upper >> (SHIFTS[1] >> 4 * card & 15)
    first_open, second_open = first & 1 << MIDDLE != 0, second & 1 << MIDDLE != 0
    around = where(first_open, first & NEIGHBOURS, 0) | where(second_open, second & NEIGHBOURS, 0) << 1
    return free, first_open | second_open, _pointing(around)


@inline
def _pointing(around: Lanes) -> Lanes:
    """From the free neighbours of both sides' cells, the moves that would point to one."""
    single = around >> LEFT & 3 | (around >> RIGHT & 3) << 5 | (around >> UP & 3) << 10 | (around >> DOWN & 3) << 15
    either = single | single >> 5
    return single | (either & 3) << 20 | (either >> 10 & 3) << 25


@inline
def spot(setup: Record, window: Lanes, cell: Lanes) -> Lanes:
    """Where the bits of a window's middle cell are: its byte in the first of two strips, and its column in the next."""
    column = cell >> 9 & 3
    return window + 2 - (setup.floor.next_strip & (column >> 1) - 1) << 2 | column ^ 2


@inline
def take(floor: Record, next_strip: int, at: int) -> None:
    """The cell at that spot is free no more."""
    floor[at >> 2] |= 16 << (at & 3)
    floor[(at >> 2) + next_strip] |= 1 << (at & 3)


@inline
def cover(setup: Record, table: Record) -> None:
    """Put down the cards that were laid in this step."""
    floor, next_strip = table.floor, setup.floor.next_strip
    for lane in each(table.laid):
        take(floor, next_strip, table.covering[lane])


@inline
def mark_homes(setup: Record, table: Record) -> None:
    """On the bare floor, of which every round gets a copy."""
    for seat in range(setup.players):
        cell = home(setup, seat)
        take(table.floor, setup.floor.next_strip, spot(setup, window_of(setup, setup.floor.bare, cell), cell))


@inline
def clear(setup: Record, table: Record, lane: int, longest_path: int) -> None:
    """Copies the bare floor over as much as a path of that length can have reached."""
    floor, shape = table.floor, setup.floor
    # Nearly always the same, so that the loops below are predicted.
    reach = shape.farthest_home + min(max(longest_path, shape.usual_path), shape.longest_straight)
    x, y, next_strip, bare = shape.centre[0], shape.centre[1], shape.next_strip, shape.bare
    for player in range(setup.players if shape.next_player else 1):
        own = table.floor_start[lane] + player * shape.next_player
        for line in range(y - reach >> 6, (y + reach >> 6) + 1):
            for strip in range(x - reach - 2 >> 2, (x + reach + 2 >> 2) + 1):
                copy_line(floor, own + strip * next_strip + 64 * line, bare + strip * next_strip + 64 * line)
