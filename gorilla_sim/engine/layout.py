"""The memory that Python hands to the kernel. Everything is by player, in the line-up's order, and not by seat."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gorilla_sim.engine import records
from gorilla_sim.engine.machine import CACHE_LINE, FIXED, GAMES, PIECE, span
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.terms import ARROWS, MAX_COPIES, MAX_GORILLAS, MAX_PLAYERS, MAX_SPACING, homes


def _struct(**fields: DTypeLike) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


def _whole_lines(**fields: DTypeLike) -> np.dtype[np.void]:
    """A struct that fills whole cache lines, so that in an array of them no vector straddles two."""
    return _struct(**fields, padding=("u1", -_struct(**fields).itemsize % CACHE_LINE))


# These are worked on as vectors.
ROW = np.dtype(("u4", GAMES))  # a number for each game under way
EACH = np.dtype(("u4", MAX_PLAYERS))  # a number for each player of one game
SIGNED = np.dtype(("i4", MAX_PLAYERS))  # the same, for points, which may be below 0
NO_SCORE = -(2**20)  # of a player who is not there: below any real one

VALUES = span("i8")  # a question's `packed`

# A compiled question and its parameters. The address is 0 where there is no such question.
QUESTION = _struct(address="u8", values=VALUES)
CALL_QUESTION, LAY_QUESTION, DRAW_QUESTION = range(3)
QUESTIONS = np.dtype((QUESTION, 3))

ENTRANT = _struct(questions=QUESTIONS, slip="i8", think="i8")
SEATING = _struct(seats="u4", rights="u4")  # a digit for each player: their seat, and who is on their right

LONGEST_PATH = len(ARROWS) * MAX_COPIES
COLUMNS = 4  # from one strip of the floor to the next

# The shape of the floor, as `floor_plan` works it out. It is cleared and copied in pieces of a strip.
FLOOR = _struct(
    homes=("i8", (MAX_PLAYERS, 2)),  # by seat
    pieces_within=("u2", LONGEST_PATH + 1),  # by the length of a path: how many pieces it can have reached
    # For each of a strip's middle columns: the byte without it, and where and which the same column is in the strip
    # that overlaps there.
    columns=(_struct(rest="u1", other_rest="u1", other_strip="i4"), COLUMNS),
    # In bytes:
    next_strip="i8",
    next_player="i8",  # 0 if they share a floor
    bare="i8",  # where a floor with nothing but the homes starts
)

SETUP = _struct(
    numbers=EACH,  # 0, 1, 2 and so on
    paces=EACH,
    start_delays=EACH,
    head_starts=SIGNED,
    seed="i8",
    players=FIXED,
    orders=span("u4"),  # see `play.seatings`
    seatings=span(SEATING),
    entrants=(ENTRANT, MAX_PLAYERS),
    asks_lay="i8",  # some strategy has a `lay` question
    asks_draw="i8",  # some strategy has a `draw` question
    anyone_thinks="i8",
    chances=("i8", 3),  # by question: the purpose of its `chance`
    shares=("i8", MAX_PLAYERS + 1),  # of a win, by the number of winners
    view_recorder="u8",
    highest_slip="i8",  # of the entrants
    durations=span("u4"),  # by pace, action and quantile; players of one tempo and speed share a pace
    deck=("i8", len(ARROWS) + 1),  # by kind
    cards="i8",  # in all
    gorillas_to_end="i8",
    gorilla_points="i8",
    min_path="i8",
    round_limit="i8",
    faulty_gorilla_scores="i8",
    faulty_gorilla_is_caught="i8",
    bonus=QUESTION,  # asked about one lane; it writes `state.bonus`
    floor=FLOOR,
    pieces=span("u4"),
)

COUNTED = (*records.POINTS, "bonus_points", "holds")  # for each player, in the course of a game

# The totals as the kernel adds them up: `powers` has the sums of each of COUNTED, and of their squares.
SUMS = _struct(
    powers=("i8", (len(COUNTED), 2, MAX_PLAYERS)),
    **{name: records.TOTALS[name] for name in records.TOTALS.names or () if name not in ("points", "bonus", "holds")},
)

# What to play and where to write it. An output of length 0 is not wanted.
BATCH = _struct(
    first_game="i8",
    size="i8",
    started="i8",
    opened="i8",  # rounds
    totals=span(SUMS),
    games=span(records.GAME),
    players=span(records.PLAYER),  # by game and player
    rounds=span(records.ROUND),  # in the order in which they open, which is kind to the cache
    parts=span(records.PART),  # likewise, then by player
    views=span(records.VIEW),  # likewise
    go_on=QUESTION,  # of a fork, if any: see kernel/forks.py
)

# The part of a game that changes only between rounds.
GAME = _whole_lines(
    **dict.fromkeys(COUNTED, SIGNED),  # first, for `add_powers`
    opening_score=SIGNED,  # of this round
    opening_pose=EACH,
    right=EACH,  # who sits on their right; for a player who is not there, themselves
    rank=EACH,
    number="i8",
    candidates="i8",  # a bit for each who plays this game, where there are such
    index="i4",  # in the batch
    row="i4",  # of this round, in the batch's rounds
    view_row="i4",  # where the actor's view is to be recorded
    seats="u4",  # a digit for each player
    caller="i4",  # of the last round that ended
    caught="i4",
    catchable="i4",  # gorillas that have not been discarded
    milliseconds="u4",
    last_done="u4",  # when a player was last done for the round
    noted="u4",  # holds, in the state's `notes`
)

NOTES = np.dtype(("u4", MAX_GORILLAS + 1))  # a game's holds, each of which takes a gorilla, and room for one more

# A player during a round, in every lane. kernel/words.py says what the bits are.
PLAYER = _struct(ends=ROW, hand=ROW, pose=ROW, counts=ROW)

# A game that has stopped at a decision: its lane's part of the state.
COPY = _whole_lines(
    game=GAME,
    players=(_struct(ends="u4", hand="u4", pose="u4", counts="u4"), MAX_PLAYERS),
    ready=EACH,
    key=("u4", 2),
    stack_kinds=("u4", 2),
    stack="u4",
    now="u4",
    round="u4",
    longest_path="u4",
)

# What comes of a lane whose round is over.
NEXT_ROUND, GAME_OVER, LEFT, RESUMED = range(4)

# All that changes as games are played. A lane is the place of one game in a ROW.
STATE = _struct(
    # By place, which is not by number: first is the actor, whose action has just ended, and then their rivals.
    players=(PLAYER, MAX_PLAYERS),
    ready=(EACH, GAMES),  # by game and player
    scratch=(EACH, 2),  # a vector, to be read a player at a time
    moves=ROW,  # the actor's legal moves, once `lay` has held them against the hand
    window=("u4", (2, GAMES)),  # of the actor's cell, for each side
    pointed_at=ROW,  # the patches that their card points to, on top of each other
    cell_at=ROW,  # the actor's cell, as an index of the floor
    duration_at=ROW,  # their next action, as an index of the durations
    rolled=ROW,  # for the action that has just ended
    next_roll=ROW,  # for the actor's next one
    now=ROW,
    round=ROW,
    key=("u4", (2, GAMES)),
    stack=ROW,
    stack_kinds=("u4", (2, GAMES)),
    floor_start=ROW,
    longest_path=ROW,  # of the last round that the lane's floor was used for
    piled=ROW,  # copies that wait for the lane
    games=(GAME, GAMES),
    notes=(NOTES, GAMES),
    homes=EACH,  # by seat: the pose of an empty path
    places=NOTES,  # 0, 1, 2 and so on
    bonus=SIGNED,  # as last worked out
    supposing="?",  # see kernel/views.py
    full_stack=("u4", 2),
    status="i8",  # of the lane that a fork's `go_on` is called for
    floor=span("u1"),
    copies=span(COPY),
    copied_floors=span("u1"),
    # Sets of lanes:
    playing="i8",
    round_over="i8",
    left="i8",  # by its game, in the middle of a round
    resumed="i8",  # from a copy, at the start of this step
    branching="i8",  # with a branch, and not the game as played
    may_slip="i8",
    laid="i8",  # a card that is not on its home
    may_call="i8",
    blocked="i8",
    stuck="i8",  # with nothing to lay or draw
    counted="i8",  # the actor's strategy has read a counted field in this decision
    asking=("i8", MAX_PLAYERS),
    question="i8",  # which of the three is being asked
)

MOST_CANDIDATES = 64  # so that a set of them is one integer

# A slot of the stopped games. `unasked` counts the games that it has begun since its player was last asked.
SLOT = _struct(number="i8", unasked="i4", question="i1", answer="?", rests="?")

# What each fork is given, and where it writes.
FORKS = {
    "candidates": _struct(
        player="i8",
        count="i8",
        everyone="u8",  # a bit for each candidate
        # With the lanes whose games they play, and those in which they have just differed.
        candidates=(_struct(questions=QUESTIONS, lanes="i8", differs="i8"), MOST_CANDIDATES),
        wins=span("i2"),  # by game and candidate
    ),
    "holds": _struct(
        own=(QUESTION, MAX_PLAYERS),  # each player's `call` question
        guide=QUESTION,
        calls="i8",
        most="i8",  # 0 for no limit
        situations=span(QUESTION),
        holding=("i8", MAX_PLAYERS),  # by player: the lanes on a line on which they hold
        as_played="i8",  # the lanes whose line has not yet left the game as played
        # By lane: the hold, as a place in the batch's parts; what its line has met so far; and its latest row.
        lines=(_struct(hold="i8", player="i8", round="i8", decisions="i8", calls="i8", row="i8"), GAMES),
        met=span("u4"),  # by hold: a bit for each situation
        rows="i8",
        decisions=span(records.DECISION),
        views=span(records.VIEW),
    ),
    "stops": _struct(
        player="i8",
        patience="i8",
        waiting="i8",  # the slots below this one have their answers, and have not gone on yet
        slots=span(SLOT),
        views=span(records.VIEW),
        ended=span(records.ENDED),
    ),
}

# What `forks.step_sums` hands over.
MEASURES = 3
STEP_FUNCTIONS = _struct(values=span("i2"), ends=span("i2"), rows=span("i8"))
STEP_GROUPS = _struct(sizes=span("i8"), owners=span("i8"))
STEP_SUMS = _struct(changes=span("i8"), x=("i8", MEASURES))

# Where the floor's cells lie in memory, which depends on the rules. kernel/floor.py says what a strip is.


MARGIN = 2  # cells on each side of a card that are looked at
ALL_FREE = 0xFF


class FloorPlan(NamedTuple):
    shape: NDArray[np.void]  # one FLOOR
    pieces: NDArray[np.uint32]  # where each of a game's is, with those nearest a home first
    starts: NDArray[np.int64]  # of each game's floor
    size: int  # in bytes


def _extent(cells: NDArray[np.int64], straight: int) -> tuple[int, int]:
    """The width and height of a floor with those homes, where no straight path is longer than that."""
    reach = int(np.abs(cells).max()) + straight + MARGIN
    return 2 * (reach + COLUMNS), PIECE * (2 * reach // PIECE + 1 | 1)  # odd, so the centre is mid-way along a piece


LAST_X, LAST_Y = (size - 1 for size in _extent(np.array(homes(MAX_PLAYERS, MAX_SPACING)), 2 * MAX_COPIES))


@lru_cache(maxsize=64)
def floor_plan(players: int, rules: Rules) -> FloorPlan:
    """Strip by strip, the floors of all games and a bare one lie side by side, so that those in use fill few pages."""
    shared, deck, shape = rules.floor == "shared", rules.deck, np.zeros(1, FLOOR)
    cells = np.array(homes(players, rules.spacing) if shared else [(0, 0)] * players)
    straight = max(max(deck.left, deck.right) + deck.left_right, max(deck.up, deck.down) + deck.up_down)
    width, height = _extent(cells, straight)
    strips, floors, side_by_side = width // COLUMNS + 2, 1 if shared else players, (GAMES + 1) * height
    shape["homes"][0, :players] = cells = cells + np.array([width // 2, height // 2])
    shape["bare"], shape["next_player"] = GAMES * height, 0 if shared else side_by_side
    shape["next_strip"] = next_strip = floors * side_by_side
    for column in range(COLUMNS):
        bit, side = MARGIN + column, -1 if column < MARGIN else 1
        shape["columns"][0, column] = ALL_FREE ^ 1 << bit, ALL_FREE ^ 1 << bit - COLUMNS * side, side * next_strip

    # A path of n cards ends at most n - 1 steps from its home.
    floor, strip, y = np.mgrid[:floors, :strips, :height:PIECE].reshape(3, -1, 1)
    x = COLUMNS * strip - MARGIN
    across = np.maximum(x - cells[:, 0], cells[:, 0] - (x + 2 * COLUMNS - 1)).clip(0)
    along = np.maximum(y - cells[:, 1], cells[:, 1] - (y + PIECE - 1)).clip(0)
    shortest = (across + along).min(axis=1) + 1
    order = np.argsort(shortest, kind="stable")
    pieces = (strip * next_strip + floor * side_by_side + y)[order, 0].astype(np.uint32)
    usual = 2 + 28 // players  # few paths are longer, so the kernel's loop over the pieces is predicted
    shape["pieces_within"] = np.searchsorted(shortest[order], np.arange(LONGEST_PATH + 1).clip(usual), "right")
    return FloorPlan(shape, pieces, np.arange(GAMES) * height, strips * next_strip)
