"""Arrays as a strategy sees them: copied, read-only, and named by what they hold."""

import io
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.strategy.limits import check_length, limited

MAX_NUMBERS = 4_000_000
ATTRIBUTES = ("shape", "size", "ndim")  # all that a strategy may ask an array

_WIDEST = {"b": "?", "i": "<i8", "u": "<i8", "f": "<f8"}


class Array:
    """Its items are Python's own numbers, so that arithmetic on them fails where compiled code does."""

    def __init__(self, numbers: NDArray[Any]) -> None:
        self.numbers = numbers
        self.shape, self.size, self.ndim = numbers.shape, numbers.size, numbers.ndim

    @cached_property
    def file_name(self) -> str:
        """Its shape and a hash, as in 2x8-0f3a9c51be72.npy. A spec names it so, and a run stores it so."""
        digest = sha256(self.numbers.dtype.str.encode() + self.numbers.tobytes()).hexdigest()
        return f"{'x'.join(map(str, self.shape))}-{digest[:12]}.npy"

    def file_content(self) -> bytes:
        np.save(file := io.BytesIO(), self.numbers, allow_pickle=False)
        return file.getvalue()

    def __getitem__(self, index: Any) -> Any:
        found = self.numbers[_place(index)]
        return Array(found) if found.ndim else limited(found.item())

    def __setitem__(self, index: Any, value: Any) -> None:
        self.numbers[_place(index)] = value.numbers if isinstance(value, Array) else value

    def __iter__(self) -> Iterator[Any]:
        return map(limited, self.numbers.tolist()) if self.ndim == 1 else map(Array, self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def __repr__(self) -> str:
        return f"<array {self.file_name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return copy_array, (self.numbers,)


def _place(index: Any) -> tuple[Any, ...]:
    """True and False count 1 and 0, as they do for a tuple."""
    parts = index if isinstance(index, tuple) else (index,)
    return tuple(int(part) if isinstance(part, bool) else part for part in parts)


def _full(shape: Any, fill_value: float) -> Array:
    check_length(np.broadcast_to(0, shape).size)
    return Array(np.full(shape, fill_value))


def _array(items: Any) -> Array:
    made = np.array(items.numbers if isinstance(items, Array) else items)
    check_length(made.size)
    return Array(made)


# The functions of numpy with which a strategy may make an array of its own, and what plain Python calls in their place.
MAKERS: dict[object, Callable[..., Array]] = {
    np.array: _array,
    np.full: _full,
    np.zeros: lambda shape: _full(shape, 0.0),
    np.ones: lambda shape: _full(shape, 1.0),
}


def copy_array(given: object) -> Array:
    """A copy in 64 bits, or as booleans. The InputError follows the name of what was given."""
    if isinstance(given, Array):
        return given
    if isinstance(given, np.ndarray) and np.ma.is_masked(given):
        raise InputError("has masked items. Fill them in first.")
    try:
        numbers = np.asarray(given)
    except (ValueError, TypeError):
        raise InputError("must be an array, with rows of one length.") from None
    if numbers.ndim == 0:
        raise InputError(f"must be an array or a .npy file, not {quoted(given)}.")
    if numbers.dtype.kind not in _WIDEST:
        raise InputError(f"must hold real numbers or booleans, not {numbers.dtype.name}.")
    if numbers.size > MAX_NUMBERS:
        raise InputError(f"has {numbers.size:,} numbers, and the most is {MAX_NUMBERS:,}.")
    if numbers.dtype.kind == "u" and int(numbers.max(initial=0)) >= 2**63:
        raise InputError("has a whole number that does not fit in 64 bits with a sign. Give floats.")
    wide = np.dtype(_WIDEST[numbers.dtype.kind])
    # Over bytes, so that not even `setflags` can make it writable.
    return Array(np.frombuffer(numbers.astype(wide).tobytes(), wide).reshape(numbers.shape))


def read_array(path: Path) -> Array:
    """The array in a .npy file, which is never unpickled."""
    if not os.path.isfile(path):  # noqa: PTH113, as Path's own raises for a name that is too long
        raise InputError(f"must be an array or a .npy file, and there is no file {quoted(str(path), 200)}.")
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")  # so that its size is known before it is read
    except OSError as error:
        raise InputError(f"is {path}, which cannot be read: {error.strerror}.") from None
    except Exception:  # numpy parses the header as Python, and lets several kinds of error through
        raise InputError(f"is {path}, which is no whole .npy file of numbers. Write it with numpy.save.") from None
    return copy_array(mapped)
