"""The game's fixed lists and sizes. Stored tallies are indexed by these numbers, so they never change."""

from enum import IntEnum

MIN_PLAYERS, MAX_PLAYERS = 2, 8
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
