"""The values that a strategy may take from outside itself, as copies that nothing can change."""

import copyreg
import numbers
from collections import namedtuple
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from gorilla_sim.errors import InputError
from gorilla_sim.strategy.arrays import Array, copy_array

MAX_ITEMS = 1000  # numba's limit on a tuple
MAX_NUMBERS = 100_000  # in a constant array, which becomes a part of the machine code
_MOST_SPELT = 10_000


class Unusable(Exception):
    """Its text follows the name of the thing that cannot be used."""


def copy_constant(value: Any) -> object:
    """A number, a text, None, an Array, or a tuple of those. Raises TypeError with any part that is none."""
    if (array := _as_array(value)) is not None:
        return array
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, bool) or type(value) is str:
        return value
    if isinstance(value, numbers.Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise Unusable("does not fit in 64 bits. Write it as a float.")
        return int(value)
    if isinstance(value, float):
        return float(value)
    if not isinstance(value, tuple | list | range | set | frozenset):
        raise TypeError(value)
    if len(value) > MAX_ITEMS:
        raise Unusable(f"has {len(value):,} items, and the most is {MAX_ITEMS:,}. Make it a numpy array.")
    items = tuple(map(copy_constant, sorted(value, key=repr) if isinstance(value, set | frozenset) else value))
    return named_tuple(type(value))(*items) if is_named_tuple(type(value)) else items


def _as_array(value: Any) -> Array | None:
    """An array of numbers, or lists of them that would take long to compile as tuples."""
    if isinstance(value, np.ndarray | list | tuple) and not is_named_tuple(type(value)):
        with suppress(InputError):
            array = copy_array(value)
            if array.size > MAX_NUMBERS:
                raise Unusable(
                    f"has {array.size:,} numbers, and a constant at most {MAX_NUMBERS:,}. Make it a parameter."
                )
            if isinstance(value, np.ndarray) or array.size > MAX_ITEMS:
                return array
    return None


def is_named_tuple(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def named_tuple(kind: Any) -> Any:
    """The class with its fields and their defaults alone."""
    return _named_tuple(kind.__name__, kind._fields, tuple(map(copy_constant, kind._field_defaults.values())))


class _Copied(type):
    """The type of a named tuple's class that no module has, and that is pickled as its name, fields and defaults."""


@cache
def _named_tuple(name: str, fields: tuple[str, ...], defaults: tuple[object, ...]) -> Any:
    return _Copied(name, (namedtuple(name, fields, rename=True, defaults=defaults),), {"__slots__": ()})


def _as_recipe(kind: Any) -> tuple[Any, ...]:
    return _named_tuple, (kind.__name__, kind._fields, tuple(kind._field_defaults.values()))


copyreg.pickle(_Copied, _as_recipe)


def each_part(value: Any, change: Callable[[Any], Any]) -> Any:
    """The constant with a change made to all that it holds."""
    if isinstance(value, tuple):
        return tuple.__new__(type(value), (each_part(item, change) for item in value))
    return change(value)


def in_full(value: Any) -> object:
    """What stands for the value in a hash of all that the machine code depends on."""
    return (value, value._fields, value._field_defaults) if is_named_tuple(value) else value


def as_tuples(value: Any) -> object:
    """What stands for the value in the hashes that runs store, which know an array or a named tuple as a tuple."""
    if isinstance(value, Array) and value.size <= _MOST_SPELT:
        value = value.numbers.tolist()
    return tuple(map(as_tuples, value)) if isinstance(value, tuple | list) else in_full(value)
