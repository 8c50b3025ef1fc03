"""What the engine can tell about the games it played. Players are numbered in the line-up's order."""

from dataclasses import dataclass, fields
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.model.terms import MAX_GORILLAS, MAX_PLAYERS, Ending, Fate, View

ENGINE_VERSION = 1  # raised only when the same experiment and seed give other games

Tally = dict[str, NDArray[np.int64]]  # integer sums, so the order of adding them up cannot change a digit
Records = NDArray[np.void]


class Keep(IntFlag):
    """Which parts of `Played` to fill. The rest stay empty."""

    TOTALS = 1  # totals
    GAMES = 2  # games and players
    ROUNDS = 4  # rounds, parts and holds
    VIEWS = 8  # views, and all that ROUNDS gives


NOBODY = -1  # the caller of an uncalled round
NO_HOLD = -1  # the fate and ready time of a player who never got ready
NO_LEADER = -1  # the comeback of a game that no one player led before its last round; else 1 if they won nothing
AS_PLAYED = -1  # the kernel's word for the fate of a branch that is the game as played

GAME = np.dtype([("milliseconds", "i4"), ("rounds", "i1"), ("ending", "i1"), ("comeback", "i1")], align=True)

# The score is the head start, four sources and any bonus. Fault points, which faulty calls lost, are no part of it.
POINTS = ("score", "path_points", "gorilla_points", "passed_card_points", "passed_gorilla_points", "fault_points")
PLAYER = np.dtype([(name, "i2") for name in ("seat", "win", *POINTS, "bonus_points")], align=True)  # win: 840ths

ROUND = np.dtype(
    [
        ("game", "i8"),
        ("milliseconds", "i4"),
        ("round", "i1"),  # from 1
        ("caller", "i1"),
        # As the round opened:
        ("caught", "i1"),
        ("cards", "u1"),
    ],
    align=True,
)

PART = np.dtype(  # one player's part of one round
    [
        ("ready_milliseconds", "i4"),
        ("opening_score", "i2"),
        ("points", "i2"),  # banked in this round, with the bonus
        ("bonus_points", "i2"),
        ("path", "i2"),  # cards laid, whether they scored or not
        ("passed_cards", "i2"),
        ("received_cards", "i2"),
        ("laid_since_ready", "i2"),
        ("passed_gorillas", "i1"),
        ("received_gorillas", "i1"),
        ("fate", "i1"),
    ],
    align=True,
)

HOLD = np.dtype(
    [
        ("game", "i8"),
        ("round_row", "i8"),  # in Played.rounds
        ("ready_milliseconds", "i4"),
        ("held_milliseconds", "i4"),
        ("laid_since_ready", "i2"),
        ("round", "i1"),
        ("player", "i1"),
        ("fate", "i1"),
    ],
    align=True,
)

VIEW = np.dtype([(field.name, {float: "f8", int: "i2", bool: "?"}[field.type]) for field in fields(View)], align=True)  # type: ignore[index]

# A decision of a hold, had the player held until then, and what calling there leads to for them.
DECISION = np.dtype(
    [
        ("hold", "i4"),
        ("decision", "i4"),  # from 0
        ("held_milliseconds", "i4"),
        ("laid_since_ready", "i2"),
        ("score", "i2"),
        ("win", "i2"),
        ("fate", "i1"),
        ("calls", "?"),  # the guide would call here
        ("closing", "?"),  # no decision: the round ended first, and this is the outcome of still holding then
        ("last", "?"),  # of its hold; it is the outcome of every way to hold that has called at no earlier row
    ],
    align=True,
)

# Whether one of the stopped games has ended, and how for the player.
ENDED = np.dtype([("game", "i8"), ("score", "i2"), ("win", "i2"), ("ended", "?")], align=True)

# Steps are in milliseconds, and the last of each kind takes all that is longer.
HOLD_STEP, HOLD_STEPS = 250, 242  # step k is a hold of over k - 1 and at most k steps
LENGTH_STEP, LENGTH_STEPS = 1000, 3601  # step k is a game of at least k steps
MARGINS, BONUS_MARGINS = 1801, 4801  # one more than the widest margin: without a bonus, and with one
CLOSE = 10  # a game is close if it is won by at most one part in so many of the points on the winner's cards
SQUARE_SPLIT = 26  # bits

# Sums over games. The first axis of the first five is the player, and is cut to the size of the table.
TOTALS = np.dtype(
    [
        # Games, by the player on the right (cut likewise) and by how many shared the win: 0 for a game lost.
        ("wins", "i8", (MAX_PLAYERS, MAX_PLAYERS, MAX_PLAYERS + 1)),
        # For each of POINTS: the sum, and the sum of squares.
        ("points", "i8", (MAX_PLAYERS, len(POINTS), 2)),
        ("bonus", "i8", (MAX_PLAYERS, 2)),  # the same for a game's bonus points
        # With n a player's holds in one game: the sums of n and of n * n.
        ("holds", "i8", (MAX_PLAYERS, 2)),
        # With x those of the n that met a fate within k steps: the sums of x, x * x and x * n, once added up over 0..k.
        ("fates", "i8", (MAX_PLAYERS, len(Fate), HOLD_STEPS, 3)),
        ("games", "i8"),
        ("rounds", "i8", MAX_GORILLAS + 1),  # games, by their number of rounds
        ("endings", "i8", len(Ending)),
        ("lengths", "i8", LENGTH_STEPS),
        # The sum, then the sums of the square's low SQUARE_SPLIT bits and of the rest, which together would overflow.
        ("milliseconds", "i8", 3),
        ("margins", "i8", BONUS_MARGINS),  # games, by the best score less the next best; cut to MARGINS with no bonus
        ("close", "i8", 2),  # games, and close games
        # Games of several rounds with one leader before the last round, and those in which that leader won nothing.
        ("comebacks", "i8", 2),
    ],
    align=True,
)


@dataclass(frozen=True)
class Played:
    """A batch of games, in the order of game, round and player."""

    totals: Tally  # the fields of TOTALS
    games: Records  # GAME [game]
    players: Records  # PLAYER [game, player]
    rounds: Records  # ROUND [round]
    parts: Records  # PART [round, player]
    holds: Records  # HOLD [hold]
    views: Records  # VIEW [hold]: what the `call` question saw at the ready moment
