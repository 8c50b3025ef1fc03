"""The floor, as bits.

It is cut into strips eight cells wide that overlap by half, with a byte for each y. Eight bytes of one strip then hold
the five by five cells that decide what may be laid next, wherever a path ends.

A card has at most two arrows, on one axis. Side 0 is towards the left or down, and side 1 towards the right or up.
"""

from gorilla_sim.engine.layout import ORIGIN
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes, Mask, where
from gorilla_sim.engine.machine.memory import Record, eight_bytes
from gorilla_sim.engine.machine.sets import each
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
    cell: int = setup.homes[seat][0] + ORIGIN[0] << 9 | setup.homes[seat][1] + ORIGIN[1]
    return cell


@inline
def step(card: Lanes, side: Lanes) -> Lanes:
    """What to add to the card's cell to follow its arrow on that side."""
    length = where(card == NO_CARD, 0, where(VERTICAL >> card & 1 != 0, 1, 1 << 9))
    return where(side != 0, length, 0 - length)


@inline
def look(setup: Record, table: Record, floor: Lanes, cell: Lanes, card: Lanes) -> tuple[Mask, Mask, Lanes]:
    """For a card on that cell: is the cell free, does the card point to a free cell, and what could follow it?"""
    near, far = eight_bytes(table.floor, floor + (cell >> 11) * setup.next_strip + (cell & 511) - 2)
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
def spot(setup: Record, floor: Lanes, cell: Lanes) -> Lanes:
    """Where a cell's bits are: the byte in the first of its two strips, and its column in the second."""
    cell = cell + (2 << 9)
    return floor + ((cell >> 11) - 1) * setup.next_strip + (cell & 511) << 2 | cell >> 9 & 3


@inline
def flip(floor: Record, next_strip: int, at: int) -> None:
    """Make the cell at that spot taken if it was free, or free if it was taken."""
    floor[at >> 2] ^= 16 << (at & 3)
    floor[(at >> 2) + next_strip] ^= 1 << (at & 3)


@inline
def cover(setup: Record, table: Record) -> None:
    """Put down the cards that were laid in this step."""
    floor, next_strip = table.floor, setup.next_strip
    for lane in each(table.laid):
        at, count = table.covering[lane], table.covered_count[lane]
        table.covered[lane][count], table.covered_count[lane] = at, count + 1
        flip(floor, next_strip, at)


@inline
def clear(setup: Record, table: Record, lane: int) -> None:
    floor, next_strip = table.floor, setup.next_strip
    for index in range(table.covered_count[lane]):
        flip(floor, next_strip, table.covered[lane][index])
    table.covered_count[lane] = 0


@inline
def mark_homes(setup: Record, table: Record, lane: int) -> None:
    """Homes are never free, and never cleared."""
    for seat in range(setup.players):
        floor = table.floor_start[lane] + seat * setup.next_floor
        flip(table.floor, setup.next_strip, spot(setup, floor, home(setup, seat)))
