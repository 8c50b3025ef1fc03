"""The memory that Python hands to the kernel. Everything is by player, in the line-up's order, and not by seat."""

import numpy as np
from numpy.typing import DTypeLike

from gorilla_sim.engine import records
from gorilla_sim.engine.machine.spans import FIXED, span
from gorilla_sim.model.terms import MAX_GORILLAS, MAX_PLAYERS

LANES = 64  # games under way at once: a set of them is one 64-bit integer

# A cell is x << 9 | y. The floor is strips of eight cells across and a byte for each y: see kernel/floor.py.
ORIGIN = 128, 160  # a path reaches 102 cells from here at most; y lies mid-way along a cache line
STRIPS, STRIP = 64, 320  # an odd number of cache lines, so that the games' strips spread over the whole cache
MAX_PATH = 180


def _record(**fields: DTypeLike) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


VALUE = np.dtype({"names": ["whole", "real"], "formats": ["i8", "f8"], "offsets": [0, 0]})
VALUES = span(VALUE)

# A compiled question and its parameters. The address is 0 where there is no such question.
QUESTION = _record(address="u8", values=VALUES)

ENTRANT = _record(call=QUESTION, draw=QUESTION, pace="i8", slip="i8", head_start="i8", start_delay="i8")

SETUP = _record(
    seed="i8",
    players=FIXED,
    shuffled="i8",
    entrants=(ENTRANT, MAX_PLAYERS),
    anyone_waits="i8",  # some strategy has a `draw` question
    durations=span("u4"),  # by pace, action and quantile; players of one tempo and speed share a pace
    deck=("i8", 7),
    gorillas_to_end="i8",
    gorilla_points="i8",
    min_path="i8",
    round_limit="i8",
    faulty_gorilla_scores="i8",
    faulty_gorilla_is_caught="i8",
    homes=("i8", (MAX_PLAYERS, 2)),  # by seat; separate floors all have theirs at the origin
    next_floor="i8",  # bytes from one player's floor to the next one's: 0 if they share it
    next_strip="i8",
)

# What to play and where to write it. An output of length 0 is not wanted.
BATCH = _record(
    first_game="i8",
    size="i8",
    started="i8",
    most_rounds="i8",
    totals=span(records.TOTALS),
    games=span(records.GAME),
    players=span(records.PLAYER),  # by game and player
    rounds=span(records.ROUND),  # by game, with room for the most rounds
    parts=span(records.PART),  # likewise, then by player
    views=span(records.VIEW),  # likewise; or, when replaying, the stand-in's last for each hold
    view_recorder="u8",
    # To replay holds, in place of playing the games from `first_game` on.
    holds=span(records.HOLD),
    played_rounds=span(records.ROUND),
    played_parts=span(records.PART),
    stand_in=QUESTION,
    replays=span(records.REPLAY),
)

BANK = _record(
    score="i4",
    path_points="i4",
    gorilla_points="i4",
    passed_card_points="i4",
    passed_gorilla_points="i4",
    fault_points="i4",
    holds="i4",
    seat="i1",
    left="i1",
    right="i1",
    rank="i1",
)

# The part of a game that changes only between rounds.
GAME = _record(
    banks=(BANK, MAX_PLAYERS),
    number="i8",
    index="i8",  # in the batch
    row="i8",  # of this round, in the batch's rounds
    first_view="i8",  # where player 0's view would be recorded
    caught="i4",
    milliseconds="i4",
    leader="i4",  # as this round began
    hold_count="i4",
    holds=("i2", MAX_PLAYERS * MAX_GORILLAS + 8),  # see kernel/totals.py
)

ROW = np.dtype(("u4", LANES))

# A player during a round, in every lane. kernel/fields.py says what the bits are.
PLAYER = _record(ends=ROW, hand=ROW, pose=ROW, counts=ROW, ready=ROW)

TABLE = _record(
    players=(PLAYER, MAX_PLAYERS),
    actor=PLAYER,  # a copy of the player whose action has just ended, kept current until they have decided
    moves=ROW,  # the actor's legal moves
    now=ROW,
    round=ROW,
    key=("u4", (2, LANES)),
    stack=ROW,
    stack_kinds=("u4", (2, LANES)),
    floor_start=ROW,
    covering=ROW,  # the cell just laid on
    playing="i8",
    round_over="i8",
    laid="i8",
    asking=("i8", MAX_PLAYERS),
    forced=("i8", MAX_PLAYERS),
    question="i8",  # the purpose of its chance
    asked_lane="i8",  # tells which game it was, if a strategy fails
    floor=span("u1"),
    games=(GAME, LANES),
    covered_count=ROW,
    covered=("u4", (LANES, MAX_PATH)),
)
