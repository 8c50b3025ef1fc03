"""Every way in which a table's players can be ordered and seated, so that the kernel has only to pick one.

`luck.shuffled` reads its bits as a fraction, whose digits in the bases 2, 3 and so on make the order. So of these
equally likely orders it gives the one at that fraction of the list.
"""

from functools import lru_cache
from math import factorial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine import layout, luck


@lru_cache
def orders(players: int) -> NDArray[np.uint32]:
    """All that `luck.shuffled` can give, in the order of its bits."""
    count = factorial(players)
    first_bits: Any = (np.arange(count, dtype=np.int64) * 2**32 + count - 1) // count
    return np.array(luck.shuffled(first_bits, players), np.uint32)


@lru_cache(maxsize=16)
def seatings(players: int, shuffled: bool, on_right: tuple[int, int] | None) -> NDArray[np.void]:
    """A SEATING for each order, or one for fixed seats. `on_right` is a player, and who must sit on their right."""
    shifts = luck.DIGIT_BITS * np.arange(players)
    seats = orders(players)[:, None] >> shifts & luck.LAST_DIGIT if shuffled else np.arange(players)[None]
    if on_right:
        player, neighbour = on_right
        theirs, wanted = seats[:, [neighbour]], (seats[:, [player]] - 1) % players
        seats = np.where(seats == theirs, wanted, np.where(seats == wanted, theirs, seats))
    rights = np.take_along_axis(seats.argsort(axis=1), (seats - 1) % players, axis=1)
    found = np.empty(len(seats), layout.SEATING)
    found["seats"], found["rights"] = (seats << shifts).sum(axis=1), (rights << shifts).sum(axis=1)
    return found
