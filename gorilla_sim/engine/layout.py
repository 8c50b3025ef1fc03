"""The memory that Python hands to the kernel. Everything is by player, in the line-up's order, and not by seat."""

import numpy as np
from numpy.typing import DTypeLike

from gorilla_sim.engine import records
from gorilla_sim.engine.machine.spans import FIXED, span
from gorilla_sim.engine.machine.target import GAMES
from gorilla_sim.model.terms import MAX_GORILLAS, MAX_PLAYERS


def _record(**fields: DTypeLike) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


def _whole_lines(**fields: DTypeLike) -> np.dtype[np.void]:
    """A record that fills whole cache lines, so that in an array of them no vector straddles two."""
    return _record(**fields, padding=("u1", -_record(**fields).itemsize % 64))


# Both are worked on as vectors.
ROW = np.dtype(("u4", GAMES))  # a number for each game under way
EACH = np.dtype(("u4", MAX_PLAYERS))  # a number for each player of one game

VALUE = np.dtype({"names": ["whole", "real"], "formats": ["i8", "f8"], "offsets": [0, 0]})
VALUES = span(VALUE)

# A compiled question and its parameters. The address is 0 where there is no such question.
QUESTION = _record(address="u8", values=VALUES)

ENTRANT = _record(call=QUESTION, draw=QUESTION, slip="i8", start_delay="i8")

LINE = _record(own="u4", bare="u4")  # where a cache line is in a game's floor, and in the bare one

# The shape of the floor, as floor_plan.py works it out.
FLOOR = _record(
    homes=("i8", (MAX_PLAYERS, 2)),  # by seat
    lines_within=("u2", 256),  # by the length of a path: how many of the floor's lines it can have reached
    # For each of a strip's four middle columns: the byte without it, and where and which the same column is in the
    # strip that overlaps there.
    columns=(_record(rest="u1", other_rest="u1", other_strip="i4"), 4),
    # In bytes:
    next_strip="i8",
    next_player="i8",  # 0 if they share a floor
    bare="i8",  # where a floor with nothing but the homes starts
)

SETUP = _record(
    numbers=EACH,  # 0, 1, 2 and so on
    paces=EACH,
    head_starts=EACH,
    seed="i8",
    players=FIXED,
    shuffled="i8",
    entrants=(ENTRANT, MAX_PLAYERS),
    anyone_waits="i8",  # some strategy has a `draw` question
    highest_slip="i8",  # of the entrants
    durations=span("u4"),  # by pace, action and quantile; players of one tempo and speed share a pace
    deck=("i8", 7),
    gorillas_to_end="i8",
    gorilla_points="i8",
    min_path="i8",
    round_limit="i8",
    faulty_gorilla_scores="i8",
    faulty_gorilla_is_caught="i8",
    floor=FLOOR,
    lines=span(LINE),
)

COUNTED = (*records.POINTS, "holds")  # for each player, in the course of a game

# The totals as the kernel adds them up: `powers` has the sums of each of COUNTED, and of their squares.
SUMS = _record(
    powers=("i8", (len(COUNTED), 2, MAX_PLAYERS)),
    **{name: records.TOTALS[name] for name in records.TOTALS.names or () if name not in ("points", "holds")},
)

# What to play and where to write it. An output of length 0 is not wanted.
BATCH = _record(
    first_game="i8",
    size="i8",
    started="i8",
    most_rounds="i8",
    totals=span(SUMS),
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

# The part of a game that changes only between rounds.
GAME = _whole_lines(
    **dict.fromkeys(COUNTED, EACH),  # first, for `add_powers`
    opening_score=EACH,  # of this round
    opening_pose=EACH,
    seat=EACH,
    right=EACH,
    rank=EACH,
    number="i8",
    index="i8",  # in the batch
    row="i8",  # of this round, in the batch's rounds
    first_view="i8",  # where player 0's view would be recorded
    caught="i2",
    hold_count="i2",
    milliseconds="i4",
    last_done="i8",  # when a player was last done for the round
    longest_path="i8",  # of the last round in this lane
    latest=("i1", 4 * MAX_PLAYERS),  # by player and fate: 1 + the index of the last such hold, or 0
    earlier=("i1", MAX_PLAYERS * MAX_GORILLAS),  # by hold: the same, for the one before it
    noted=("u4", MAX_PLAYERS * MAX_GORILLAS + 1),  # the holds
)

# A player during a round, in every lane. kernel/fields.py says what the bits are.
PLAYER = _record(ends=ROW, hand=ROW, pose=ROW, counts=ROW)

TABLE = _record(
    # By place, which is not by number: first is the actor, whose action has just ended, and then their rivals.
    players=(PLAYER, MAX_PLAYERS),
    ready=(EACH, GAMES),  # by game and player
    scratch=(EACH, 2),  # a vector, to be read a player at a time
    moves=ROW,  # the actor's legal moves
    wanted=ROW,  # an index for each lane, into the floor or the durations
    windows=("u8", GAMES),
    rolled=ROW,  # for the action that has just ended
    next_roll=ROW,  # for the actor's next one
    now=ROW,
    round=ROW,
    key=("u4", (2, GAMES)),
    stack=ROW,
    stack_kinds=("u4", (2, GAMES)),
    floor_start=ROW,
    games=(GAME, GAMES),
    floor=span("u1"),
    # Sets of lanes:
    playing="i8",
    round_over="i8",
    may_slip="i8",
    laid="i8",  # a card that is not on its home
    may_call="i8",
    blocked="i8",
    stuck="i8",  # with nothing to lay or draw
    asking=("i8", MAX_PLAYERS),
    forced=("i8", MAX_PLAYERS),
    # Of the question that is being asked:
    question="i8",  # the purpose of its chance
    asked_lane="i8",  # tells which game it was, if a strategy fails
)
