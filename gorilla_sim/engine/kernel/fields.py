"""A player's state is five 32-bit words. These are their fields. Each function serves lanes and integers alike."""

from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes

Field = tuple[int, int]  # the lowest bit, and the largest value


def field(lowest: int, bits: int) -> Field:
    return lowest, 2**bits - 1


# `ends`: the smallest word acts next.
PRECEDENCE, RANK, ENDS_AT = field(0, 10), field(0, 3), field(10, 22)
DONE = 0xFFFFFFF8  # later than any round lasts, with room for the rank

# `hand`: see cards.py.

# `pose`. While a `lay` is under way CELL is where the card will go, and otherwise where the path ends.
CELL = field(0, 17)
ACTION = field(17, 2)
PACE = field(19, 3)  # just above ACTION, as in the table of durations
LAST_CARD = field(22, 3)
NEXT_CARD = field(25, 3)
NEXT_SIDE = field(28, 1)
PLAYER = field(29, 3)
PACE_AND_ACTION = field(17, 5)

# `counts`
ACTIONS, GORILLAS, FAULTY, PATH = field(0, 18), field(19, 4), field(23, 1), field(24, 8)

# `ready`: the smallest word is the earliest.
READY_PATH, READY_AT = field(0, 8), field(8, 22)
NOT_READY = 0xFFFFFFFF


@inline
def get(word: Lanes, at: Field) -> Lanes:
    return word >> at[0] & at[1]


@inline
def placed(value: Lanes, at: Field) -> Lanes:
    """A word with that value in the field, and 0 elsewhere."""
    return value << at[0]


@inline
def put(word: Lanes, at: Field, value: Lanes) -> Lanes:
    return word & ~(at[1] << at[0]) | value << at[0]
