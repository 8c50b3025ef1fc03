"""Where the floor's cells lie in memory, which depends on the rules. kernel/floor.py says what a strip is."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine import layout
from gorilla_sim.engine.layout import COLUMNS, LONGEST_PATH
from gorilla_sim.engine.machine.target import GAMES, PIECE
from gorilla_sim.model.floor import homes
from gorilla_sim.model.rules import Rules
from gorilla_sim.model.terms import MAX_COPIES, MAX_PLAYERS, MAX_SPACING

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
    shared, deck, shape = rules.floor == "shared", rules.deck, np.zeros(1, layout.FLOOR)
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
