"""A function with a copy of all that it uses, so that it is pure, can be hashed, and travels without its file."""

import builtins
import inspect
import marshal
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from hashlib import sha256
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from gorilla_sim.errors import RunError
from gorilla_sim.model.view import View
from gorilla_sim.strategy.arrays import MAKERS
from gorilla_sim.strategy.bytecode import Use, read
from gorilla_sim.strategy.constants import (
    Unusable,
    as_tuples,
    copy_constant,
    each_part,
    in_full,
    is_named_tuple,
    named_tuple,
)
from gorilla_sim.strategy.faults import fault, source_lines

MODULE = "gorilla_sim.strategy"  # what a snapshot's functions have for `__name__`

_BUILTIN_NAMES = "abs all any bool divmod enumerate float int len list max min pow range reversed round sorted sum zip"
BUILTINS = tuple(getattr(builtins, name) for name in _BUILTIN_NAMES.split())

_UNREPEATABLE = ("random", "_random", "secrets", "uuid", "time", "datetime", "numpy.random")
_CALLABLE = f"A strategy may call plain functions of its own, math, and {', '.join(_BUILTIN_NAMES.split())}."
_OF_NUMPY = "Of numpy, a strategy may call array, zeros, ones and full. For the rest, use math and loops."


@dataclass(frozen=True, eq=False)
class Snapshot:
    code: CodeType
    defaults: tuple[object, ...]
    outer: Mapping[tuple[str, ...], object]  # by dotted name: constants, built-in functions and Snapshot helpers

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the bytecode, the helpers' and the constants."""
        return self._hash(
            f"{sys.version_info[:2]} {read(self.code).digest}", lambda helper: helper.fingerprint, in_full
        )

    @cached_property
    def source_hash(self) -> str:
        """As `fingerprint`, but from the source where there is any, so that it outlives the version of Python."""
        return self._hash(self.source or read(self.code).digest, lambda helper: helper.source_hash, as_tuples)

    @cached_property
    def source(self) -> str | None:
        lines = source_lines(self.code.co_filename)[self.code.co_firstlineno - 1 :]
        try:
            return "".join(inspect.getblock(lines)) or None
        except Exception:  # a lambda in the middle of a statement, or a file that has changed since its import
            return None

    def family(self) -> Iterator["Snapshot"]:
        """This function, then its helpers and theirs."""
        yield self
        for value in self.outer.values():
            if isinstance(value, Snapshot):
                yield from value.family()

    def function(self, wrap: Callable[[Any], Any] = lambda value: value) -> Any:
        """A function that sees nothing but the snapshot's values. It and all that it uses pass through `wrap`."""
        names: dict[str, Any] = {"__name__": MODULE, "__builtins__": builtins}
        for path, value in self.outer.items():
            scope = names
            for name in path[:-1]:
                scope = vars(scope.setdefault(name, ModuleType(f"<{name}>")))
            scope[path[-1]] = value.function(wrap) if isinstance(value, Snapshot) else each_part(value, wrap)
        closure = tuple(CellType(names.get(name)) for name in self.code.co_freevars)
        return wrap(FunctionType(self.code, names, None, each_part(self.defaults, wrap) or None, closure))

    def __reduce__(self) -> tuple[Any, ...]:
        # Left to cloudpickle, the code would lose its file's name, which messages need.
        rest = {name: value for name, value in vars(self).items() if name != "code"}
        return _unpack, (sys.version_info[:2], marshal.dumps(self.code)), rest

    def _hash(self, own: str, of_helper: Callable[["Snapshot"], str], of_value: Callable[[Any], object]) -> str:
        outer = [
            (path, of_helper(value) if isinstance(value, Snapshot) else repr(of_value(value)))
            for path, value in sorted(self.outer.items())
        ]
        return sha256(repr((own, of_value(self.defaults), outer)).encode()).hexdigest()


def _unpack(python: tuple[int, int], code: bytes) -> Snapshot:
    if python != sys.version_info[:2]:
        raise RunError(f"A strategy was packed by Python {python[0]}.{python[1]}, and no other version can run it.")
    return Snapshot(marshal.loads(code), (), {})


def take_snapshot(function: FunctionType, callers: tuple[FunctionType, ...] = ()) -> Snapshot:
    """The function as it is now. Raises StrategyError if it uses anything that could make two runs differ."""
    code = function.__code__
    outer: dict[tuple[str, ...], object] = {}
    for use in read(code).uses:
        if use.path not in outer:
            try:
                outer[use.path] = _capture(_look_up(function, use), (*callers, function))
            except Unusable as why:
                raise fault(code.co_filename, use.line, f"{'.'.join(use.path)} {why}") from None
    # An array or a named tuple that is used whole brings its attributes with it.
    outer = {path: value for path, value in outer.items() if not any(path[:end] in outer for end in range(len(path)))}
    if code.co_kwonlyargcount:  # compiled code passes everything by position
        code = code.replace(co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0)
    return Snapshot(code, _defaults(function) if callers else (), outer)


def _look_up(function: FunctionType, use: Use) -> object:
    name, *attributes = use.path
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    try:
        if name in cells:
            value = cells[name].cell_contents
        else:
            value = function.__globals__[name] if name in function.__globals__ else vars(builtins)[name]
    except (KeyError, ValueError):
        if name in View.__slots__:
            raise Unusable(f"is not defined. Did you mean view.{name}?") from None
        if name.title() in ("True", "False"):
            raise Unusable(f"is not defined. Did you mean {name.title()}?") from None
        known = (*function.__code__.co_varnames, *function.__globals__)
        raise Unusable(f"is not defined.{_nearest(name, known)}") from None
    for attribute in attributes:
        _refuse_randomness(value)
        try:
            value = getattr(value, attribute)
        except AttributeError:
            raise Unusable(f"does not exist.{_nearest(attribute, dir(value))}") from None
    return value


def _nearest(name: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {near}?" for near in get_close_matches(name, list(known), n=1))


def _home(value: object) -> str:
    """The name of the module that the value comes from."""
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, FunctionType):
        return str(value.__globals__.get("__name__"))
    owner = getattr(value, "__self__", None)
    if owner is not None and not isinstance(value, type):
        return _home(owner)
    return str(getattr(value, "__module__", None) or type(value).__module__)


def _refuse_randomness(value: object) -> None:
    home = _home(value)
    if getattr(value, "__name__", None) in ("urandom", "getrandom", "hash", "id") or any(
        f"{home}.".startswith(f"{module}.") for module in _UNREPEATABLE
    ):
        raise Unusable("would make runs unrepeatable. For randomness use view.chance, and for the time view.time.")


def _capture(value: object, callers: tuple[FunctionType, ...]) -> object:
    if not callable(value):
        return _constant(value)
    name = getattr(value, "__name__", "")
    if value is getattr(math, name, None) or any(value is allowed for allowed in (*BUILTINS, *MAKERS)):
        return value
    if is_named_tuple(value):
        return _constant(value, named_tuple)
    if isinstance(value, type) and issubclass(value, Exception) and value.__module__ == "builtins":
        return value
    _refuse_randomness(value)
    if not isinstance(value, FunctionType) or _is_from_library(value):
        raise Unusable(f"cannot be used. {_OF_NUMPY if _home(value).startswith('numpy') else _CALLABLE}")
    if value in callers:
        raise Unusable("calls itself, which cannot be compiled. Use a loop.")
    return take_snapshot(value, callers)


def _is_from_library(function: FunctionType) -> bool:
    """Whether it is Python's or a numeric library's, whose insides would mean nothing in a message."""
    package = _home(function).partition(".")[0]
    return package in (*sys.stdlib_module_names, "numpy", "scipy", "pandas")


def _constant(value: object, copy: Callable[[Any], object] = copy_constant) -> object:
    try:
        return copy(value)
    except TypeError as error:
        (part,) = error.args
    _refuse_randomness(part)
    raise Unusable(
        f"{'is' if part is value else 'holds'} a {type(part).__name__}, which cannot be compiled. "
        "Keep to numbers, tuples, named tuples, lists and arrays."
    )


def _defaults(helper: FunctionType) -> tuple[object, ...]:
    defaults = [parameter.default for parameter in inspect.signature(helper, follow_wrapped=False).parameters.values()]
    while defaults and defaults[0] is inspect.Parameter.empty:
        del defaults[0]
    try:
        return tuple(map(_constant, defaults))
    except Unusable:
        raise Unusable("must have numbers for defaults, on its last parameters.") from None
