"""A player's state is five 32-bit words. These are their fields. Each function serves lanes and integers alike."""

from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes

Field = tuple[int, int]  # the lowest bit, and the largest value


def _field(lowest: int, bits: int) -> Field:
    return lowest, 2**bits - 1


# `ends`: the smallest word acts next.
PRECEDENCE, RANK, ENDS_AT = _field(0, 10), _field(0, 3), _field(10, 22)
DONE = 0xFFFFFFF8  # later than any round lasts, with room for the rank

# `hand`: see cards.py.

# `pose`. While a `lay` is under way CELL is where the card will go, and otherwise where the path ends.
CELL = _field(0, 17)
ACTION = _field(17, 2)
PACE = _field(19, 3)  # just above ACTION, as in the table of durations
LAST_CARD = _field(22, 3)
NEXT_CARD = _field(25, 3)
NEXT_SIDE = _field(28, 1)
PLAYER = _field(29, 3)
PACE_AND_ACTION = _field(17, 5)

# `counts`
ACTIONS, GORILLAS, FAULTY, PATH = _field(0, 18), _field(19, 4), _field(23, 1), _field(24, 8)

# `ready`: the smallest word is the earliest.
READY_PATH, READY_AT = _field(0, 8), _field(8, 22)
NOT_READY = 0xFFFFFFFF


@inline
def get(word: Lanes, field: Field) -> Lanes:
    return word >> field[0] & field[1]


@inline
def placed(value: Lanes, field: Field) -> Lanes:
    """A word with that value in the field, and 0 elsewhere."""
    return value << field[0]


@inline
def put(word: Lanes, field: Field, value: Lanes) -> Lanes:
    return word & ~(field[1] << field[0]) | value << field[0]
