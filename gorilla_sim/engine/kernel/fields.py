"""A player's state is five 32-bit words. These are their fields. Each function serves lanes and integers alike."""

from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes

Field = tuple[int, int]  # the lowest bit, and the largest value

ACTOR = 0  # the place of the player whose action has just ended; their rivals have the others


def field(lowest: int, bits: int) -> Field:
    return lowest, 2**bits - 1


# `ends`: the smallest word acts next. Below ENDS_AT is `luck.precedence`, which ends with the rank.
RANK, ENDS_AT = field(0, 3), field(10, 22)
DONE = 0xFFFFFFF8  # later than any round lasts, with room for the rank

# `hand`: see cards.py.

# `pose`: the card that the path ends with, and its cell. While a `lay` is under way these are of the card being laid,
# and SIDE and EARLIER_CARD are the way back.
Y, X, CARD = field(0, 9), field(21, 8), field(29, 3)
SIDE, EARLIER_CARD = field(9, 1), field(15, 3)
ACTION, PACE = field(10, 2), field(12, 3)
PACE_AND_ACTION = field(10, 5)  # placed as in an index into the durations
PLAYER = field(18, 3)  # placed as in a `moment`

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
