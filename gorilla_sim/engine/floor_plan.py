"""Where the floor's cells lie in memory, which depends on the rules. kernel/floor.py says what a strip is."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine import layout
from gorilla_sim.engine.machine.target import GAMES
from gorilla_sim.model.floor import homes
from gorilla_sim.model.rules import Rules


class FloorPlan(NamedTuple):
    shape: NDArray[np.void]  # one FLOOR
    lines: NDArray[np.void]  # LINE: all of a game's, with those nearest a home first
    starts: NDArray[np.int64]  # of each game's floor
    size: int  # in bytes


@lru_cache(maxsize=64)
def floor_plan(players: int, rules: Rules) -> FloorPlan:
    """Strip by strip, the floors of all games lie side by side, so that the strips in use fill few pages."""
    shared, deck, shape = rules.floor == "shared", rules.deck, np.zeros(1, layout.FLOOR)
    cells = np.array(homes(players, rules.spacing) if shared else [(0, 0)] * players)
    straight = max(max(deck.left, deck.right) + deck.left_right, max(deck.up, deck.down) + deck.up_down)
    reach = int(np.abs(cells).max()) + straight + 2  # with the cells that are only looked at
    height = 64 * (reach // 32 + 1 | 1)  # an odd number of cache lines puts the centre mid-way along one
    strips, floors = reach // 2 + 4, 1 if shared else players
    shape["homes"][0, :players] = cells = cells + np.array([reach + 4, height // 2])
    shape["next_player"] = 0 if shared else GAMES * height
    shape["bare"] = bare = GAMES * height * floors
    shape["next_strip"] = next_strip = bare + height
    for column, side in enumerate((-1, -1, 1, 1)):
        shape["columns"][0, column] = 0xFF ^ 1 << column + 2, 0xFF ^ 1 << column + 2 - 4 * side, side * next_strip

    # A path of n cards ends at most n - 1 steps from its home. Strip s has the cells from x = 4 s - 2 to 4 s + 5.
    floor, strip, y = np.mgrid[:floors, :strips, :height:64].reshape(3, -1, 1)
    across = np.maximum(4 * strip - 2 - cells[:, 0], cells[:, 0] - 4 * strip - 5).clip(0)
    along = np.maximum(y - cells[:, 1], cells[:, 1] - y - 63).clip(0)
    shortest = (across + along).min(axis=1) + 1
    order, lines = np.argsort(shortest, kind="stable"), np.zeros(len(shortest), layout.LINE)
    lines["own"] = (strip * next_strip + y + floor * GAMES * height)[order, 0]
    lines["bare"] = (strip * next_strip + y + bare)[order, 0]
    usual = 2 + 28 // players  # few paths are longer, so the kernel's loop over the lines is predicted
    paths = np.arange(layout.FLOOR["lines_within"].shape[0]).clip(usual)
    shape["lines_within"] = np.searchsorted(shortest[order], paths, "right")
    return FloorPlan(shape, lines, np.arange(GAMES) * height, strips * next_strip)
