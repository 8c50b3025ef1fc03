"""The stack, a hand and a set of moves, each as several small numbers in a word.

Multiplying such a word by a 1 in every field gives running totals, and adding to every field at once compares them all.
"""

from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes, Mask, where
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.model.cards import Card

GORILLA = int(Card.GORILLA)

# The stack is never shuffled. It is six running totals of its direction kinds, ten bits each, in two words.
TENS = 1 | 1 << 10 | 1 << 20

# A hand is five bits for each direction kind. A set of moves uses the same fields: a bit for each of two sides.
FIVES = sum(1 << 5 * kind for kind in range(6))


@inline
def full_stack(deck: Struct) -> tuple[int, int]:
    first = (deck[0] | deck[1] << 10 | deck[2] << 20) * TENS & 2**30 - 1
    return first, (deck[3] + (first >> 20) | deck[4] << 10 | deck[5] << 20) * TENS & 2**30 - 1


@inline
def gorillas_in_stack(state: Struct, lane: int) -> int:
    gorillas: int = state.stack[lane] - (state.stack_kinds[1][lane] >> 20)
    return gorillas


@inline
def take(first: Lanes, second: Lanes, place: Lanes, takes: Mask) -> tuple[Lanes, Lanes, Lanes]:
    """The card at that place of the sorted stack, as `one` gives it, and the stack's two words without it."""
    bias, ones = (511 - place) * TENS, where(takes, TENS, 0)
    past_first, past_second = (first + bias) >> 9 & ones, (second + bias) >> 9 & ones
    card = (ones & 1) << 5 * GORILLA >> ((past_first + past_second) * (5 * TENS) >> 20 & 31)
    return card, first - past_first, second - past_second


@inline
def one(card: Lanes) -> Lanes:
    """A hand of that card alone. It has no room for more than a few gorillas, so a player counts those apart."""
    return 1 << 5 * card


@inline
def directions(hand: Lanes) -> Lanes:
    return hand & 31 * FIVES


@inline
def gorillas(hand: Lanes) -> Lanes:
    return hand >> 5 * GORILLA


@inline
def size(hand: Lanes) -> Lanes:
    return ((hand & 31 * TENS) + (hand >> 5 & 31 * TENS)) * TENS >> 20 & 1023


@inline
def playable(hand: Lanes, moves: Lanes) -> Lanes:
    """Those of the moves whose card is in the hand."""
    held = ((hand & 15 * FIVES) + 15 * FIVES | hand) >> 4 & FIVES
    return moves & held * 3


@inline
def numbered(moves: Lanes) -> tuple[Lanes, Lanes]:
    """The moves up to and with each kind, and how many there are in all."""
    totals = (moves - (moves >> 1 & FIVES)) * FIVES
    return totals, totals >> 25 & 31


@inline
def nth_move(moves: Lanes, totals: Lanes, number: Lanes) -> tuple[Lanes, Lanes]:
    """The card and the side of that move, counted from 0."""
    biased = totals + (15 - number) * FIVES  # at least 16 from the move's kind on
    card = (~biased & 16 * FIVES) * FIVES >> 29
    return card, ~(biased - (moves >> 1 & FIVES)) >> 5 * card >> 4 & 1
