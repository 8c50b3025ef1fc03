"""Adds up step functions by game, in compiled code, without ever writing out their values at every step.

The outcome of a hold is a step function of how long it is held: each of its decisions serves a stretch of the holds on
offer. So is the sum x over the n holds of one game, and so are x * x and x * n. Each is added to the sums only where it
changes, and a running total over the steps then gives the sums at all of them.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine import code
from gorilla_sim.engine.machine.native import Draft
from gorilla_sim.engine.machine.spans import refer, span
from gorilla_sim.engine.records import SQUARE_SPLIT

if TYPE_CHECKING:
    from gorilla_sim.engine.machine.memory import Struct

MEASURES = 3
_LOW_BITS = 2**SQUARE_SPLIT - 1
_FUNCTIONS = np.dtype([("values", span("i2")), ("ends", span("i2")), ("rows", span("i8"))], align=True)
_GROUPS = np.dtype([("sizes", span("i8")), ("owners", span("i8"))], align=True)
_SUMS = np.dtype([("changes", span("i8")), ("x", "i8", MEASURES)], align=True)


def step_sums(
    values: NDArray[np.int16],
    ends: NDArray[np.int16],
    firsts: NDArray[np.int64],
    sizes: NDArray[np.int64],
    owners: NDArray[np.int64],
    shape: tuple[int, int],
) -> NDArray[np.int64]:
    """By owner, step and measure: the sums over groups of x, of x * x in two parts (see SQUARE_SPLIT) and of x * n.

    Args:
        values, ends: by row, each measure's value, and the step at which the next row takes over. A function's last
            row ends at the number of steps.
        firsts: each function's first row, group after group.
        sizes, owners: by group, its number n of functions, whose sum is x, and whose sums it goes to.
        shape: the numbers of owners and of steps.
    """
    changes = np.zeros((*shape, MEASURES, 4), np.int64)
    rows = firsts.astype(np.int64)  # a copy, since each moves on through its function
    arrays = [np.ascontiguousarray(array, np.int16) for array in (values, ends)]
    arrays += [np.ascontiguousarray(array, np.int64) for array in (sizes, owners)]
    functions = np.array((*map(refer, arrays[:2]), refer(rows)), _FUNCTIONS)
    groups, sums = np.array(tuple(map(refer, arrays[2:])), _GROUPS), np.array((refer(changes), 0), _SUMS)
    if not code.step_sums().succeeds(functions.ctypes.data, groups.ctypes.data, sums.ctypes.data, shape[1]):
        raise IndexError("the step sums failed a bounds check")
    return changes.cumsum(axis=1)


def compile_sums() -> Draft:
    from numba import types

    from gorilla_sim.engine.machine.compiler import draft, inline
    from gorilla_sim.engine.machine.memory import Reference

    inline(_move)
    return draft(_add_groups, Reference(_FUNCTIONS), Reference(_GROUPS), Reference(_SUMS), types.int64)


def _add_groups(functions: "Struct", groups: "Struct", sums: "Struct", steps: int) -> int:
    values, ends, rows, first = functions.values, functions.ends, functions.rows, 0
    for group in range(groups.sizes.length):
        n, start = groups.sizes[group], groups.owners[group] * steps
        for measure in range(MEASURES):
            sums.x[measure] = 0
            for function in range(first, first + n):
                _move(sums, start, measure, values[rows[function] * MEASURES + measure], n)
        while True:
            soonest = first
            for function in range(first + 1, first + n):
                soonest = function if ends[rows[function]] < ends[rows[soonest]] else soonest
            row = rows[soonest]
            if ends[row] == steps:
                break
            rows[soonest] = row + 1
            for measure in range(MEASURES):
                change = values[(row + 1) * MEASURES + measure] - values[row * MEASURES + measure]
                _move(sums, start + ends[row], measure, change, n)
        first += n
    return 0


def _move(sums: "Struct", step: int, measure: int, change: int, n: int) -> None:
    """The group's x changes at that step."""
    before, at = sums.x[measure], (step * MEASURES + measure) * 4
    after = sums.x[measure] = before + change
    sums.changes[at] += change
    sums.changes[at + 1] += (after * after & _LOW_BITS) - (before * before & _LOW_BITS)
    sums.changes[at + 2] += (after * after >> SQUARE_SPLIT) - (before * before >> SQUARE_SPLIT)
    sums.changes[at + 3] += change * n
