"""A strategy's parameters: read from its signature, and checked when they are given values."""

import inspect
import math
import numbers
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from gorilla_sim.errors import InputError, suggest
from gorilla_sim.inputs.files import check_files_allowed
from gorilla_sim.inputs.typed import fold_key, parse_count, parse_seconds, quoted
from gorilla_sim.strategy.arrays import Array, copy_array, read_array
from gorilla_sim.strategy.faults import fault

Value = float | int | bool | Array

_KINDS: dict[str, type] = {"bool": bool, "int": int, "float": float}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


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


def after_view(function: object) -> list[inspect.Parameter]:
    """The parameters that follow the view in a question's signature."""
    if not isinstance(function, FunctionType):
        raise InputError(f"a strategy is made from a plain function, with no other decorator, not from {function!r}.")
    code = function.__code__
    parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())
    if not code.co_argcount or code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        reason = "a strategy takes the view, then parameters by name, as in: def patient(view, seconds=2.0)"
        raise fault(code.co_filename, code.co_firstlineno, reason)
    return parameters[1:]


def declared(function: FunctionType) -> dict[Parameter, Value]:
    """Each parameter with its default. Its type is the annotation's, or else the default's."""
    found = {}
    for each in after_view(function):
        annotation = getattr(each.annotation, "__name__", str(each.annotation))
        default = _plain(each.default)
        kind = Array if isinstance(default, np.ndarray | tuple | list) else _KINDS.get(annotation, type(default))
        try:
            if each.default is each.empty or isinstance(default, str | None) or kind not in (Array, *_KINDS.values()):
                raise InputError(f"{each.name} needs a default that is a float, an integer, True, False or an array.")
            parameter = Parameter(each.name, kind)
            found[parameter] = parameter.check(each.default)
        except InputError as error:
            raise fault(function.__code__.co_filename, function.__code__.co_firstlineno, str(error)) from None
    return found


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
