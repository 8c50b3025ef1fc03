"""The stack, a hand and a set of moves, each as several small numbers in a word.

Two tricks serve throughout. Multiplying such a word by a 1 in every field gives running totals. Adding a bias to every
field carries into the top bits of just those that are large enough, which compares them all at once.
"""

from gorilla_sim.engine.layout import LONGEST_PATH
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes, Mask, where
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.model.cards import Card
from gorilla_sim.model.terms import MAX_COPIES, MAX_GORILLAS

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
def take(first: Lanes, second: Lanes, place: Lanes, takes: Mask) -> tuple[Lanes, Lanes, Lanes]:
    """The card at that place of the sorted stack, as `one` gives it, and the stack's two words without it."""
    bias, ones = (2**TOTAL_TOP - 1 - place) * EVERY_TOTAL, where(takes, EVERY_TOTAL, 0)
    past_first, past_second = (first + bias) >> TOTAL_TOP & ones, (second + bias) >> TOTAL_TOP & ones
    # Each total that is past the place moves the card one kind down from a gorilla.
    down = (past_first + past_second) * (KIND_BITS * EVERY_TOTAL) >> LAST_TOTAL & KIND_MASK
    return (ones & 1) << KIND_BITS * GORILLA >> down, first - past_first, second - past_second


@inline
def one(card: Lanes) -> Lanes:
    """A hand of that card alone. It has no room for more than a few gorillas, so a player counts those apart."""
    return 1 << KIND_BITS * card


@inline
def directions(hand: Lanes) -> Lanes:
    return hand & KIND_MASK * EVERY_KIND


@inline
def gorillas(hand: Lanes) -> Lanes:
    return hand >> KIND_BITS * GORILLA


@inline
def size(hand: Lanes) -> Lanes:
    """Its direction cards. Kinds are first added in pairs, since the sum needs a wider field."""
    pairs = (hand & KIND_MASK * EVERY_TOTAL) + (hand >> KIND_BITS & KIND_MASK * EVERY_TOTAL)
    return pairs * EVERY_TOTAL >> LAST_TOTAL & TOTAL_MASK


@inline
def playable(hand: Lanes, moves: Lanes) -> Lanes:
    """Those of the moves whose card is in the hand."""
    held = ((hand & BELOW_TOP * EVERY_KIND) + BELOW_TOP * EVERY_KIND | hand) >> KIND_TOP & EVERY_KIND
    return moves & held * BOTH_SIDES


@inline
def numbered(moves: Lanes) -> tuple[Lanes, Lanes]:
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
