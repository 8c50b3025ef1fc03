"""A field is the strategies of a player's rivals. These are all the fields of some strategies, and their chances."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations_with_replacement
from math import comb, factorial

import numpy as np
from numpy.typing import NDArray

Rivals = tuple[int, ...]  # a field, as its strategies' numbers in rising order


def fields_of(strategies: Iterable[int], rivals: int) -> list[Rivals]:
    """Every field that these strategies can make."""
    return list(combinations_with_replacement(sorted(strategies), rivals))


def count_fields(strategies: int, rivals: int) -> int:
    return comb(strategies + rivals - 1, rivals)


def field_chances(fields: Sequence[Rivals]) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    """A function from a mix to the chance of each field, when each rival is drawn from that mix."""
    members = np.array(fields)
    orders = np.array(
        [factorial(len(field)) / np.prod([factorial(field.count(s)) for s in {*field}]) for field in fields]
    )
    return lambda mix: orders * mix[members].prod(axis=1)
