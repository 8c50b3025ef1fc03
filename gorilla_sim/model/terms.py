"""The game's fixed parts: its lists and sizes, its cards, and where paths begin."""

from enum import IntEnum
from math import cos, floor, pi, sin

# The game's fixed lists and sizes. Stored tallies are indexed by these numbers, so they never change.

MIN_PLAYERS, MAX_PLAYERS = 2, 8
MAX_PEOPLE = 30  # in a score book, of whom a table seats a few
MAX_GORILLAS = 15
MAX_COPIES = 30  # of each kind of direction card
MAX_SPACING = 30  # cells between neighbours' homes
MAX_BONUS = 100  # points that the `bonus` rule may give or take in one round
WHOLE_WIN = 840  # divisible by 1 to 8, so every win share is a whole number of 840ths


class Action(IntEnum):
    DRAW = 0
    LAY = 1
    CALL = 2
    WAIT = 3


class Fate(IntEnum):
    """How a hold ended."""

    CALLED = 0
    FAULTY = 1
    SCOOPED = 2
    UNCALLED = 3


class Ending(IntEnum):
    """Why a game ended."""

    UNCALLED = 0
    CAUGHT = 1
    NO_GORILLAS = 2


# The cards, and where their arrows point.

Cell = tuple[int, int]


class Card(IntEnum):
    LEFT = 0
    RIGHT = 1
    UP = 2
    DOWN = 3
    LEFT_RIGHT = 4
    UP_DOWN = 5
    GORILLA = 6


ARROWS: dict[Card, tuple[Cell, ...]] = {
    Card.LEFT: ((-1, 0),),
    Card.RIGHT: ((1, 0),),
    Card.UP: ((0, 1),),
    Card.DOWN: ((0, -1),),
    Card.LEFT_RIGHT: ((-1, 0), (1, 0)),
    Card.UP_DOWN: ((0, -1), (0, 1)),
}


# Where the players' paths begin.


def homes(players: int, spacing: int) -> tuple[Cell, ...]:
    """Each seat's home: the corners of a regular polygon with sides of `spacing` cells."""
    radius = spacing / (2 * sin(pi / players))
    angles = [2 * pi * seat / players for seat in range(players)]
    # The 1e-9 keeps an exact half from rounding either way by the last bit of a cosine.
    return tuple((floor(radius * cos(a) + 0.5 + 1e-9), floor(radius * sin(a) + 0.5 + 1e-9)) for a in angles)
