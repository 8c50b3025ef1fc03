"""The memory that Python hands to the kernel. Everything is by player, in the line-up's order, and not by seat."""

import numpy as np
from numpy.typing import DTypeLike

from gorilla_sim.engine import records
from gorilla_sim.engine.machine.spans import FIXED, span
from gorilla_sim.engine.machine.target import GAMES
from gorilla_sim.model.terms import MAX_GORILLAS, MAX_PLAYERS


def _record(**fields: DTypeLike) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


VALUE = np.dtype({"names": ["whole", "real"], "formats": ["i8", "f8"], "offsets": [0, 0]})
VALUES = span(VALUE)

# A compiled question and its parameters. The address is 0 where there is no such question.
QUESTION = _record(address="u8", values=VALUES)

ENTRANT = _record(call=QUESTION, draw=QUESTION, pace="i8", slip="i8", head_start="i8", start_delay="i8")

# The shape of the floor, which is sized from the rules. kernel/floor.py says how it is laid out.
FLOOR = _record(
    homes=("i8", (MAX_PLAYERS, 2)),  # by seat
    centre=("i8", 2),
    farthest_home="i8",  # from the centre, along either axis
    longest_straight="i8",  # that the deck allows
    usual_path="i8",  # few paths are longer
    # In bytes:
    next_strip="i8",
    next_player="i8",  # 0 if they share a floor
    bare="i8",  # where a floor with nothing but the homes starts
)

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
    floor=FLOOR,
)

# The totals as the kernel adds them up: `points` and `holds` are the sums of each BANK's fields and of their squares.
SUMS = _record(
    banks=("i8", (MAX_PLAYERS, 2, 8)),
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

# The first eight fields are summed as one vector: see `SUMS`.
BANK = _record(
    **dict.fromkeys(records.POINTS, "i4"),
    holds="i4",
    spare="i4",
    opening_pose="u4",
    seat="i1",
    left="i1",
    right="i1",
    rank="i1",
)

# The part of a game that changes only between rounds.
GAME = _record(
    number="i8",
    index="i8",  # in the batch
    row="i8",  # of this round, in the batch's rounds
    first_view="i8",  # where player 0's view would be recorded
    caught="i2",
    hold_count="i2",
    milliseconds="i4",
    longest_path="i8",  # of the last round in this lane
    opening_scores=("i2", MAX_PLAYERS),  # of this round
    banks=(BANK, MAX_PLAYERS),
    latest=("i1", 4 * MAX_PLAYERS),  # by player and fate: 1 + the index of the last such hold, or 0
    earlier=("i1", MAX_PLAYERS * MAX_GORILLAS),  # by hold: the same, for the one before it
    holds=("u4", MAX_PLAYERS * MAX_GORILLAS + 1),
)

ROW = np.dtype(("u4", GAMES))

# A player during a round, in every lane. kernel/fields.py says what the bits are.
PLAYER = _record(ends=ROW, hand=ROW, pose=ROW, counts=ROW, ready=ROW)

TABLE = _record(
    players=(PLAYER, MAX_PLAYERS),
    actor=PLAYER,  # a copy of the player whose action has just ended, kept current until they have decided
    moves=ROW,  # the actor's legal moves
    wanted=ROW,  # an index for each lane, into the floor or the durations
    windows=("u8", GAMES),
    precedence=ROW,  # of the action that the actor has decided on
    covering=ROW,  # the spot just laid on
    now=ROW,
    round=ROW,
    key=("u4", (2, GAMES)),
    stack=ROW,
    stack_kinds=("u4", (2, GAMES)),
    floor_start=ROW,
    playing="i8",
    round_over="i8",
    laying="i8",
    slipping="i8",
    laid="i8",
    may_call="i8",
    blocked="i8",
    asking=("i8", MAX_PLAYERS),
    forced=("i8", MAX_PLAYERS),
    question="i8",  # the purpose of its chance
    asked_lane="i8",  # tells which game it was, if a strategy fails
    floor=span("u1"),
    games=(GAME, GAMES),
)
