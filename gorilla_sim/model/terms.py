"""The game's fixed parts: its lists and sizes, its cards, where paths begin, and what a player can see."""

from dataclasses import dataclass, fields
from enum import IntEnum
from math import cos, floor, pi, sin

from gorilla_sim.errors import suggest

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


# What a strategy may know.

# These must be counted in mid-race, so a decision that reads one takes the tempo's `think` longer.
COUNTED_FIELDS = ("stack", "rival_hands", "right_hand", "longest_rival_path", "lead_if_called")


@dataclass(frozen=True, slots=True, kw_only=True)
class View:
    """What a player could see and count at the table when they decide."""

    time: float
    """Seconds since the round began."""
    held_for: float
    """Seconds since the ready moment: the first decision of this round at which the player may call. 0 before it."""
    laid_since_ready: int
    """Cards laid since the ready moment. 0 before it."""
    path: int
    """Own cards laid this round."""
    hand: int
    """Direction cards in hand."""
    gorillas: int
    """Gorillas in hand."""
    can_lay: bool
    """There is a legal move."""
    stack: int
    """Cards left to draw."""
    players: int
    """Players at the table."""
    round: int
    """This round, from 1."""
    caught: int
    """Gorillas caught in earlier rounds."""
    unseen_gorillas: int
    """Gorillas in the stack or in rivals' hands."""
    rival_hands: int
    """Cards of any kind in all rivals' hands."""
    right_hand: int
    """Cards of any kind in the right neighbour's hand, which come to this player when the round ends."""
    longest_rival_path: int
    """The most cards that a rival has laid this round."""
    rival_calling: bool
    """A rival has a call under way."""
    score: int
    """Own bank."""
    lead: int
    """Own bank less the best rival's."""
    lead_if_called: int
    """`lead` were the round ended now by this player's faultless call, a card in a rival's hand taken as 1 point."""
    ends_game: bool
    """A faultless call is sure to end the game."""
    chance: float
    """A uniform number in [0, 1), fresh for each question."""


FIELD_TYPES: dict[str, type] = {field.name: field.type for field in fields(View)}  # type: ignore[misc]


def no_such_field(name: str) -> str:
    return f"the view has no field {name}. {suggest(name, FIELD_TYPES)}"


# What a bonus may know.


@dataclass(frozen=True, slots=True, kw_only=True)
class RoundEnd:
    """One player's part of a round as it ended, before anything is banked."""

    called: bool
    """Their call ended the round, with a faulty path or not."""
    scooped: bool
    """They had reached their ready moment, and a rival's call ended the round."""
    faulty: bool
    """Their path has a slip, whether it is checked or not."""
    passed: int
    """The points in the hand that they pass, without a gorilla that was played."""
    received: int
    """The same for their right neighbour."""
    left_passed: int
    """The same for their left neighbour."""

    # As in their view at that instant:
    path: int
    longest_rival_path: int
    held_for: float
    laid_since_ready: int
    time: float
    lead: int
    round: int
    players: int
