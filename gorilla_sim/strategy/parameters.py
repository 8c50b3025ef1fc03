"""A strategy's parameters: numbers, booleans and arrays, checked when they are given values."""

import io
import math
import numbers
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.inputs.files import check_files_allowed
from gorilla_sim.inputs.typed import fold_key, parse_count, parse_seconds, quoted

MAX_NUMBERS = 4_000_000  # in an array

_WIDEST = {"b": "?", "i": "<i8", "u": "<i8", "f": "<f8"}
_KINDS: dict[str, type] = {"bool": bool, "int": int, "float": float}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Array:
    """An array that nothing can change, named by what it holds."""

    def __init__(self, numbers: NDArray[Any]) -> None:
        self.numbers, self.shape, self.size = numbers, numbers.shape, numbers.size

    @cached_property
    def file_name(self) -> str:
        """Its shape and a hash, as in 2x8-0f3a9c51be72.npy. A spec names it so, and a run stores it so."""
        digest = sha256(self.numbers.dtype.str.encode() + self.numbers.tobytes()).hexdigest()
        return f"{'x'.join(map(str, self.shape))}-{digest[:12]}.npy"

    def file_content(self) -> bytes:
        np.save(file := io.BytesIO(), self.numbers, allow_pickle=False)
        return file.getvalue()

    def for_python(self) -> NDArray[Any]:
        return self.numbers.view(_Numbers)

    def __repr__(self) -> str:
        return f"<array {self.file_name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return copy_array, (self.numbers,)


class _Numbers(np.ndarray[Any, Any]):
    """An array as a strategy sees it, compiled or not: its items are Python's own numbers, and True indexes as 1."""

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not int:
            parts = index if type(index) is tuple else (index,)
            index = tuple([int(part) if type(part) is bool else part for part in parts])
        found = super().__getitem__(index)
        return found.item() if isinstance(found, np.generic) else found

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What numpy works out from it is numpy's own."""
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain


Value = float | int | bool | Array


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: type
    low: float = -math.inf
    high: float = math.inf

    def check(self, given: Any, base: Path | None = None) -> Value:
        """The value, or the text of one, as exactly this parameter's type. The path of an array starts at `base`."""
        if self.kind is Array:
            return self._array(given, base or Path())
        value = self._parse(given) if isinstance(given, str) else _plain(given)
        if self.kind is bool:
            if isinstance(value, numbers.Integral) and value in (0, 1):
                return bool(value)
        elif isinstance(value, int | float) and not isinstance(value, bool) and self.low <= value <= self.high:
            if self.kind is int and -(2**63) <= value < 2**63 and value == int(value):
                return int(value)
            if self.kind is float and abs(value) <= 1e308:
                return float(value)
        raise InputError(f"{self.name} must be {self._wanted()}, not {_shown(given)}.")

    def _array(self, given: Any, base: Path) -> Array:
        try:
            if isinstance(given, str | os.PathLike):
                return read_array(locate(os.fspath(given), base))
            return copy_array(given)
        except InputError as error:
            raise InputError(f"{self.name} {error}") from None

    def _parse(self, text: str) -> object:
        if self.kind is bool:
            return _TRUTHS.get(text.strip().casefold())
        parsers = (int, parse_count, parse_seconds) if self.kind is int else (float, parse_seconds)
        for parse in parsers:
            with suppress(ValueError):
                return parse(text)
        return None

    def _wanted(self) -> str:
        if self.kind is bool:
            return "true or false"
        number = "a whole number" if self.kind is int else "a number"
        if self.high < math.inf:
            return f"{number} from {self.low:g} to {self.high:g}"
        if self.low > -math.inf:
            return f"{number}, {self.low:g} or more"
        return (
            "a whole number of up to 64 bits (a default such as 2.0 allows fractions)" if self.kind is int else number
        )


def _shown(given: Any) -> str:
    return "an array" if getattr(given, "shape", ()) else quoted(given)


def locate(typed: str, base: Path) -> Path:
    """The file's absolute path. One written on Windows, with backslashes, is found on any system."""
    check_files_allowed(typed)
    try:
        spellings = [base / Path(text).expanduser() for text in (typed, typed.replace("\\", "/"))]
        return next((path for path in spellings if path.exists()), spellings[0]).resolve()
    except (OSError, ValueError, RuntimeError):
        raise InputError(f"{quoted(typed)} is not a path that this system can open.") from None


def _plain(value: Any) -> Any:
    """numpy's scalars as Python's."""
    return value.item() if getattr(value, "shape", None) == () else value


def declare(name: str, annotation: object, default: object) -> tuple[Parameter, Value]:
    """A parameter and its default. Its type is the annotation's, or else the default's."""
    default, annotated = _plain(default), getattr(annotation, "__name__", str(annotation))
    kind = Array if isinstance(default, np.ndarray | tuple | list) else _KINDS.get(annotated, type(default))
    if isinstance(default, str | None) or kind not in (Array, *_KINDS.values()):
        raise InputError(
            f"{name} needs a default that is a float, an integer, True, False or an array. "
            "Anything else, such as a model, can stand outside the function."
        )
    parameter = Parameter(name, kind)
    return parameter, parameter.check(default)


def bind(names: Sequence[str], by_position: Sequence[Any], by_name: Mapping[str, Any]) -> dict[str, Any]:
    """What was given, under the names of the parameters."""
    if not names and (by_position or by_name):
        raise InputError("it takes no parameters.")
    if len(by_position) > len(names):
        raise InputError(f"{len(by_position)} values were given, but it takes only {', '.join(names)}.")
    given = dict(zip(names, by_position, strict=False))
    for key, value in by_name.items():
        name = key if key in names else next((name for name in names if fold_key(name) == fold_key(key)), None)
        if name is None:
            raise InputError(f"it has no parameter {quoted(key)}. {suggest(key, names)}")
        if name in given:
            raise InputError(f"{name} is given twice.")
        given[name] = value
    return given


def spell(value: object) -> str:
    """A value as it is typed after a strategy's name."""
    if isinstance(value, Array | np.ndarray):
        return copy_array(value).file_name
    return str(value).lower().removesuffix(".0")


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
