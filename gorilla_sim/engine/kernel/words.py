"""A player's state in a round is five 32-bit words: `ends`, `hand`, `pose`, `counts` and `ready`.

Each field is as wide as its limit needs. `hand` is with the cards, below. The functions serve lanes and integers.
"""

from gorilla_sim.engine import luck
from gorilla_sim.engine.layout import LAST_X, LAST_Y, LONGEST_PATH
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.vectors import Lanes, Mask, Struct, where
from gorilla_sim.model.rules import LONGEST_ROUND
from gorilla_sim.model.terms import ARROWS, MAX_COPIES, MAX_GORILLAS, MAX_PLAYERS, Action, Card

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


# The stack, a hand and a set of moves, each as several small numbers in a word.
#
# Two tricks serve throughout. Multiplying such a word by a 1 in every field gives running totals. Adding a bias to
# every field carries into the top bits of just those that are large enough, which compares them all at once.


GORILLA = int(Card.GORILLA)

# A hand counts each kind of direction card. A set of moves has the same fields, and uses a bit for each of two sides.
#
#    31 30 29     25 24        20 19  15 14  10 9     5 4    0
#   │     │ up_down │ left_right │ down │  up  │ right │ left │
KIND_BITS = MAX_COPIES.bit_length()
KIND_MASK, KIND_TOP = 2**KIND_BITS - 1, KIND_BITS - 1
EVERY_KIND = sum(1 << KIND_BITS * kind for kind in range(GORILLA))  # a 1 in each field
LAST_KIND = KIND_BITS * Card.UP_DOWN
BELOW_TOP = 2**KIND_TOP - 1
BOTH_SIDES = 0b11

# The stack is never shuffled: a draw takes a random place of it, sorted by kind. It is two words of running totals,
# each the cards of that kind and of all before it. The gorillas come last, and are the rest.
#
#              29     20 19        10 9    0
#   first     │   up    │   right    │ left │
#   second    │ up_down │ left_right │ down │
TOTAL_BITS = 2 * KIND_BITS  # so that every other field of a hand is a word of this shape
TOTAL_MASK, TOTAL_TOP = 2**TOTAL_BITS - 1, TOTAL_BITS - 1
EVERY_TOTAL = sum(1 << TOTAL_BITS * kind for kind in range(3))
LAST_TOTAL = 2 * TOTAL_BITS

assert KIND_BITS * GORILLA < 32 and LONGEST_PATH + MAX_GORILLAS < 2**TOTAL_TOP, "the deck has outgrown its words"


@inline
def full_stack(deck: Struct) -> tuple[int, int]:
    first = _totals(deck[0], deck[1], deck[2])
    return first, _totals((first >> LAST_TOTAL) + deck[3], deck[4], deck[5])


@inline
def _totals(first: int, second: int, third: int) -> int:
    return first | first + second << TOTAL_BITS | first + second + third << LAST_TOTAL


@inline
def gorillas_in_stack(state: Struct, lane: int) -> int:
    gorillas: int = state.stack[lane] - (state.stack_kinds[1][lane] >> LAST_TOTAL)
    return gorillas


@inline
def take_card(first: Lanes, second: Lanes, place: Lanes, takes: Mask) -> tuple[Lanes, Lanes, Lanes]:
    """The card at that place of the sorted stack, as `one_card` gives it, and the stack's two words without it."""
    bias, ones = (2**TOTAL_TOP - 1 - place) * EVERY_TOTAL, where(takes, EVERY_TOTAL, 0)
    past_first, past_second = (first + bias) >> TOTAL_TOP & ones, (second + bias) >> TOTAL_TOP & ones
    # Each total that is past the place moves the card one kind down from a gorilla.
    down = (past_first + past_second) * (KIND_BITS * EVERY_TOTAL) >> LAST_TOTAL & KIND_MASK
    return (ones & 1) << KIND_BITS * GORILLA >> down, first - past_first, second - past_second


@inline
def one_card(card: Lanes) -> Lanes:
    """A hand of that card alone. It has no room for more than a few gorillas, so a player counts those apart."""
    return 1 << KIND_BITS * card


@inline
def directions_in(hand: Lanes) -> Lanes:
    return hand & KIND_MASK * EVERY_KIND


@inline
def gorillas_in(hand: Lanes) -> Lanes:
    return hand >> KIND_BITS * GORILLA


@inline
def hand_size(hand: Lanes) -> Lanes:
    """Its direction cards. Kinds are first added in pairs, since the sum needs a wider field."""
    pairs = (hand & KIND_MASK * EVERY_TOTAL) + (hand >> KIND_BITS & KIND_MASK * EVERY_TOTAL)
    return pairs * EVERY_TOTAL >> LAST_TOTAL & TOTAL_MASK


@inline
def playable(hand: Lanes, moves: Lanes) -> Lanes:
    """Those of the moves whose card is in the hand."""
    held = ((hand & BELOW_TOP * EVERY_KIND) + BELOW_TOP * EVERY_KIND | hand) >> KIND_TOP & EVERY_KIND
    return moves & held * BOTH_SIDES


@inline
def numbered_moves(moves: Lanes) -> tuple[Lanes, Lanes]:
    """The moves up to and with each kind, and how many there are in all."""
    totals = (moves - _on_side_one(moves)) * EVERY_KIND
    return totals, totals >> LAST_KIND & KIND_MASK


@inline
def nth_move(moves: Lanes, totals: Lanes, number: Lanes) -> tuple[Lanes, Lanes]:
    """The card and the side of that move, counted from 0."""
    biased = totals + (BELOW_TOP - number) * EVERY_KIND  # the top bits are set from the move's kind on
    card = (~biased & EVERY_KIND << KIND_TOP) * EVERY_KIND >> LAST_KIND + KIND_TOP
    return card, ~(biased - _on_side_one(moves)) >> KIND_BITS * card >> KIND_TOP & 1


@inline
def _on_side_one(moves: Lanes) -> Lanes:
    return moves >> 1 & EVERY_KIND
