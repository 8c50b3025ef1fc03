"""A player's state in a round is five 32-bit words: `ends`, `hand`, `pose`, `counts` and `ready`.

These are their fields, each as wide as its limit needs. cards.py has `hand`. The functions serve lanes and integers.
"""

from gorilla_sim.engine import luck
from gorilla_sim.engine.floor_plan import LAST_X, LAST_Y
from gorilla_sim.engine.layout import LONGEST_PATH
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes
from gorilla_sim.model.cards import ARROWS
from gorilla_sim.model.rules import LONGEST_ROUND
from gorilla_sim.model.terms import MAX_GORILLAS, MAX_PLAYERS, Action

BitField = tuple[int, int]  # its lowest bit, and the largest value that it has room for

ACTOR = 0  # the place of the player whose action has just ended; their rivals have the others
NO_CARD = len(ARROWS)  # the last card of an empty path
LAST_PLAYER, LAST_MILLISECOND, SPARE_BIT = MAX_PLAYERS - 1, luck.milliseconds(LONGEST_ROUND), 1


def word_of(*limits: int) -> list[BitField]:
    """Fields for numbers up to those limits, from the lowest bit up."""
    fields, lowest = [], 0
    for limit in limits:
        fields.append((lowest, 2 ** limit.bit_length() - 1))
        lowest += limit.bit_length()
    assert lowest <= 32, "a limit has outgrown its word"
    return fields


# `ends`, of the action under way. The smallest word acts next, and its two low fields are `luck.precedence`.
#
#    31                    10 9         3 2    0
#   │ ENDS_AT, in ms         │ tie-break │ RANK │
RANK, _, ENDS_AT = word_of(LAST_PLAYER, luck.LAST_TIE_BREAK, LAST_MILLISECOND)
DONE = luck.WORD - RANK[1]  # the `ends` of a player who is done for the round, with room for their rank
NEVER = ENDS_AT[1]  # their ENDS_AT

# `pose`: the action under way, and the card and cell that the path ends with. During a `lay` these are already the
# new card's, and SIDE and EARLIER_CARD are the way back. Players of one tempo and speed share a PACE.
#
#    31  29 28  21 20    18 17          15 14  12 11    10   9    8  7    0
#   │ CARD │  X   │ PLAYER │ EARLIER_CARD │ PACE │ ACTION │ SIDE │  │  Y   │
Y, _, SIDE, ACTION, PACE, EARLIER_CARD, PLAYER, X, CARD = word_of(
    LAST_Y, SPARE_BIT, 1, max(Action), LAST_PLAYER, NO_CARD, LAST_PLAYER, LAST_X, NO_CARD
)
# These two lie as in an index of the durations, and PLAYER as in a `luck.moment`, so that none needs a shift.
_, PACE_AND_ACTION = word_of(luck.QUANTILES - 1, MAX_PLAYERS * len(Action) - 1)

# `counts`, in this round: actions ended, gorillas in hand, whether a card was a slip, and cards laid.
#
#    31  24    23    22      19 18 17      0
#   │ PATH │ FAULTY │ GORILLAS │  │ ACTIONS │
ACTIONS, _, GORILLAS, FAULTY, PATH = word_of(luck.MAX_ACTIONS - 1, SPARE_BIT, MAX_GORILLAS, 1, LONGEST_PATH)

# `ready`: the time and the path at the ready moment. The smallest word is the earliest.
#
#    29             8 7          0
#   │ READY_AT, in ms │ READY_PATH │
READY_PATH, READY_AT = word_of(LONGEST_PATH, LAST_MILLISECOND)
NOT_READY = luck.WORD


@inline
def get(word: Lanes, at: BitField) -> Lanes:
    return word >> at[0] & at[1]


@inline
def placed(value: Lanes, at: BitField) -> Lanes:
    """A word with that value in the field, and 0 elsewhere."""
    return value << at[0]


@inline
def put(word: Lanes, at: BitField, value: Lanes) -> Lanes:
    return word & ~(at[1] << at[0]) | value << at[0]


@inline
def digit(digits: Lanes, place: Lanes) -> Lanes:
    """Of a word of eight small numbers, such as `luck.shuffled` gives."""
    return digits >> luck.DIGIT_BITS * place & luck.LAST_DIGIT
