"""A sweep's grid: every combination of some keys' values, each as an experiment that has been checked."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.keys import split_key, with_keys
from gorilla_sim.experiment.limits import MAX_POINTS
from gorilla_sim.experiment.settings import Bounds
from gorilla_sim.experiment.vary import Varied
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import Checked
from gorilla_sim.inputs.typed import printable, quoted
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.plugins.parameters import spell


class Point(NamedTuple):
    number: int  # from 1
    keys: dict[str, Any]  # as the table shows them: numbers or text
    experiment: Experiment


def grid_values(varied: Varied) -> dict[str, list[Any]]:
    """Each key's values, with ranges stepped through and repeats left out. Refuses a grid that is too large."""
    if not varied:
        raise InputError(
            f"There is nothing to sweep. Give the values of a key: {option('vary', 'rules.min_path=1,2,4')}."
        )
    values = {key: _steps(key, given) for key, given in varied.items()}
    if (size := prod(map(len, values.values()))) > MAX_POINTS:
        raise InputError(
            f"{option('vary')}: the grid has {size:,} points, and the limit is {MAX_POINTS:,}. "
            "List fewer values, or split it into several sweeps."
        )
    return values


def grid(base: Experiment, values: Mapping[str, list[Any]]) -> list[Point]:
    """The points, with the last key running fastest."""
    points = []
    for number, combination in enumerate(product(*values.values()), 1):
        keys = dict(zip(values, combination, strict=True))
        shown = {key: _cell(value) for key, value in keys.items()}
        try:
            points.append(Point(number, shown, with_keys(base, keys)))
        except InputError as error:
            place = ", ".join(f"{printable(key[:60])}={quoted(value)}" for key, value in shown.items())
            raise InputError(f"{option('vary')}, at the point {place}: {error}") from None
    return points


def idle_keys(points: Sequence[Point]) -> Iterator[str]:
    """The keys whose values all give the same games, such as those of a tempo that nobody has."""
    tables = [(point.experiment.lineup(), point.experiment.games) for point in points]
    for key in points[0].keys:
        seen: dict[str, object] = {}
        rest = (repr(point.keys | {key: None}) for point in points)
        if all(seen.setdefault(each, table) == table for each, table in zip(rest, tables, strict=True)):
            yield from [key] * (len(seen) < len(points))


def as_data(value: object) -> Any:
    """A key's value in the form that an experiment file would give it."""
    if isinstance(value, Strategy):
        return value.spec
    if isinstance(value, np.ndarray | Path):
        return str(value) if isinstance(value, Path) else spell(value)
    if isinstance(value, Checked):
        return {key: as_data(item) for key, item in value if key in value.model_fields_set}
    if isinstance(value, Mapping):
        return {key: as_data(item) for key, item in value.items()}
    return [as_data(item) for item in value] if isinstance(value, list | tuple) else value


def _steps(key: str, given: list[Any] | Bounds) -> list[Any]:
    if split_key(key)[0] in ("name", "risk"):
        raise InputError(
            f"{option('vary')} {printable(key)} changes nothing that a sweep measures. Vary a rule or a player."
        )
    if not isinstance(given, Bounds):
        distinct: dict[object, Any] = {}
        for value in given:
            distinct.setdefault(value if isinstance(value, Strategy) else _cell(value), value)
        return list(distinct.values())
    if 0 < round(given.high - given.low, 9) < 1:
        low, high = given
        raise InputError(
            f"{option('vary')} {printable(key)}: a range steps by 1, so {low:g}..{high:g} would be one value. "
            f"List the values, such as {low:g},{(low + high) / 2:g},{high:g}."
        )
    return given.steps()


def _cell(value: object) -> int | float | str:
    data = as_data(value)
    return data if isinstance(data, int | float) else str(data).strip() or "none"
