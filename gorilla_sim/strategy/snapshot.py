"""A function with all that it takes from outside itself, so that it can be hashed and travels without its file.

Its code is only read here, never changed. What is read is the compiled code, since Python does not always keep source.
"""

import __future__

import ast
import builtins
import copy
import copyreg
import dis
import enum
import inspect
import linecache
import marshal
import math
import symtable
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from hashlib import sha256
from importlib.util import find_spec
from io import BytesIO, IOBase
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from gorilla_sim.errors import InputError, RunError, StrategyError
from gorilla_sim.model.terms import FIELD_TYPES
from gorilla_sim.strategy.operations import copy_array, sum_in_order

MODULE = "<strategy>"  # what a snapshot's functions have for `__name__`
NO_CHANGES = "a strategy cannot change anything outside itself, since its answers must depend on the view alone."
USE_THE_VIEW = "For randomness use view.chance, and for the time view.time."

Definition = ast.FunctionDef | ast.Lambda
Path = tuple[str, ...]  # an outer name with the attributes that are read from it, such as ("math", "exp")

_RANDOM_MODULES = ("random", "_random", "secrets", "uuid", "time", "numpy.random")
_RANDOM_NAMES = ("urandom", "getrandom", "getpid", "hash", "id", "input", "now", "today", "utcnow")
_SHARED_NAMES = ("<string>", "<stdin>")  # many pieces of code go by these, so their cached lines may be another's
_PYTHONS_OWN = (sysconfig.get_path("stdlib"), "built-in", "frozen", "<frozen")


# Messages about a strategy's code: the file, the line and the reason.


def _lines(filename: str) -> list[str]:
    """The lines of a file or a notebook cell. Empty where Python kept none."""
    return [] if filename in _SHARED_NAMES else linecache.getlines(filename)


def fault(filename: str, line: int | None, reason: str) -> StrategyError:
    if not line:
        return StrategyError(f"{filename}: {reason}")
    quoted = "".join(_lines(filename)[line - 1 : line]).strip()
    return StrategyError(f"{filename}, line {line}: {reason}" + (f"\n    {shorten(quoted)}" if quoted else ""))


def fault_in(code: CodeType, reason: str, line: int | None = None) -> StrategyError:
    """At that line of a function, or else at its `def`, which is below any decorators."""
    line = line or code.co_firstlineno
    while "".join(_lines(code.co_filename)[line - 1 : line]).lstrip().startswith("@"):
        line += 1
    return fault(code.co_filename, line, reason)


def describe(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {shorten(first_line)}" if first_line else type(error).__name__


def shorten(text: str, most: int = 160) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


# The snapshot.


@dataclass(frozen=True, eq=False)
class Snapshot:
    code: CodeType
    defaults: Mapping[str, object]  # of a helper's parameters
    outer: Mapping[Path, object]  # each helper is a Snapshot too
    states: Mapping[Path, str]  # a hash of each of the others, and of each default, as it was
    text: str = ""  # in which it is defined, if that is no file

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the code, the helpers and the state of all that they use. Moving or commenting leaves it."""
        helpers = [(path, value.fingerprint) for path, value in self.outer.items() if isinstance(value, Snapshot)]
        return _digest((sys.version_info[:2], _essence(self.code), helpers, self.states))

    @cached_property
    def source_hash(self) -> str:
        """As `fingerprint`, but from the source where there is any, so that it outlives the version of Python.

        Runs store it, so its recipe must never change.
        """
        defaults = tuple(self._stored((name,), value) for name, value in self.defaults.items())
        outer = [
            (path, value.source_hash if isinstance(value, Snapshot) else repr(self._stored(path, value)))
            for path, value in sorted(self.outer.items())
        ]
        return _digest((self.source or _digest(_essence(self.code)), defaults, outer))

    def _stored(self, path: Path, value: object) -> object:
        try:
            return _as_stored(value)
        except TypeError:
            return self.states[path]

    @cached_property
    def source(self) -> str | None:
        """None unless it has a `tree`, since its file may have changed since it was imported."""
        lines = _lines(self.code.co_filename)[self.code.co_firstlineno - 1 :] if self.tree else []
        with suppress(Exception):  # a lambda in the middle of a statement
            return "".join(inspect.getblock(lines)) or None
        return None

    @cached_property
    def tree(self) -> Definition | None:
        """Its syntax. None unless some text is at hand that compiles to this very code."""
        return next(filter(None, (_definition(self.code, text) for text in self._texts())), None)

    def _texts(self) -> Iterator[str]:
        """Its file as it was last read, as it is now, what was typed at the prompt, and what follows `python -c`."""
        yield self.text or "".join(linecache.getlines(self.code.co_filename))
        with suppress(OSError, TypeError):
            function = self.function()
            function.__module__ = "__main__"  # or `inspect` would not look among the prompt's lines
            yield "".join(inspect.findsource(function)[0])
        yield from sys.orig_argv[1:]

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.code.co_varnames[: self.code.co_argcount + self.code.co_kwonlyargcount]

    def settled(self) -> "Snapshot":
        """Itself, with all read that it and its helpers need from their files."""
        _ = self.source_hash
        return self

    def family(self) -> Iterator["Snapshot"]:
        """This function, then its helpers and theirs."""
        yield self
        for value in self.outer.values():
            if isinstance(value, Snapshot):
                yield from value.family()

    @cached_property
    def names(self) -> set[str]:
        """Of all the attributes and globals that it and its helpers name."""
        return {name for each in self.family() for code, _ in _parts_of(each.code) for name in code.co_names}

    def used(self) -> Iterator[tuple[str, object, CodeType, int | None]]:
        """The name and value of all that it and its helpers use, with the code and the line that do."""
        for each in self.family():
            for path in each.states:
                value = each.outer[path] if path in each.outer else each.defaults[path[0]]
                yield ".".join(path), value, each.code, _uses(each.code).get(path)

    def function(self, values: Mapping[str, object] | None = None) -> Callable[..., Any]:
        """A function that sees nothing but the snapshot. `values` are defaults for its parameters."""
        names: dict[str, Any] = {"__name__": MODULE, "__builtins__": builtins}
        for path, value in self.outer.items():
            scope = names
            for name in path[:-1]:
                scope = vars(scope.setdefault(name, ModuleType(f"<{name}>")))
            value = sum_in_order if value is sum else value
            scope[path[-1]] = value.function() if isinstance(value, Snapshot) else value
        defaults = {**self.defaults, **(values or {})}
        by_position = tuple(defaults[name] for name in self.parameters[: self.code.co_argcount] if name in defaults)
        closure = tuple(CellType(names.get(name)) for name in self.code.co_freevars)
        made = FunctionType(self.code, names, None, by_position, closure)
        made.__kwdefaults__ = defaults
        return made

    def __getstate__(self) -> tuple[tuple[int, int], bytes]:
        _Pickler(packed := BytesIO()).dump(vars(self.settled()))
        return sys.version_info[:2], packed.getvalue()

    def __setstate__(self, state: tuple[tuple[int, int], bytes]) -> None:
        (major, minor), packed = state
        if (major, minor) != sys.version_info[:2]:
            raise RunError(f"A strategy was packed by Python {major}.{minor}, and no other version can run it.")
        vars(self).update(cloudpickle.loads(packed))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """cloudpickle would drop the name of code's file, which messages need, and fail on functools' caches."""
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        if isinstance(value, cached_property):
            return cached_property, (value.func,), {"attrname": value.attrname}
        if type(value) is type(_uses) and not is_installed(value.__wrapped__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Callable[..., object], options: dict[str, Any]) -> object:
    return lru_cache(**options)(function)


# Taking one.


class _Unusable(StrategyError):
    """Its text follows the name of the thing that cannot be used."""


def take_snapshot(function: FunctionType, text: str = "", callers: tuple[object, ...] = ()) -> Snapshot:
    """The function as it is now. Raises StrategyError if it names anything that would make two runs differ."""
    code, within = function.__code__, (*callers, function)
    uses = _uses(code)
    parameters = inspect.signature(function, follow_wrapped=False).parameters.values() if callers else ()
    defaults = {each.name: _constant(each.default) for each in parameters if each.default is not each.empty}
    outer: dict[Path, object] = {}
    states: dict[Path, str] = {}
    try:
        for name, value in defaults.items():
            path: Path = (name,)
            states[path] = state_of(value, within)
        for path in uses:
            if any(path[:end] in uses for end in range(len(path))):  # what is used whole brings its attributes
                continue
            if _is_random(value := _look_up(function, path)):
                raise _Unusable(f"would make runs unrepeatable. {USE_THE_VIEW}")
            if isinstance(value, FunctionType) and _is_helper(value, within):
                outer[path] = take_snapshot(value, callers=within)
            else:
                outer[path] = _constant(value)
                states[path] = state_of(outer[path], within)
    except _Unusable as why:
        raise fault_in(code, f"{'.'.join(path)} {why}", uses.get(path)) from None
    return Snapshot(code, defaults, outer, states, text)


def _look_up(function: FunctionType, path: Path) -> object:
    name, *attributes = path
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    try:
        if name in cells:
            value = cells[name].cell_contents
        else:
            value = function.__globals__[name] if name in function.__globals__ else vars(builtins)[name]
    except (KeyError, ValueError):
        if name in FIELD_TYPES:
            raise _Unusable(f"is not defined. Did you mean view.{name}?") from None
        if name.title() in ("True", "False"):
            raise _Unusable(f"is not defined. Did you mean {name.title()}?") from None
        known = (*function.__code__.co_varnames, *function.__globals__)
        raise _Unusable(f"is not defined.{_nearest(name, known)}") from None
    for attribute in attributes:
        try:
            owner, value = value, getattr(value, attribute)
        except AttributeError:
            raise _Unusable(f"does not exist.{_nearest(attribute, dir(value))}") from None
        except Exception as error:
            raise _Unusable(f"raised {describe(error)}") from None
        if isinstance(value, int | float) and repr(value) != repr(getattr(owner, attribute)):
            raise _Unusable(f"is another number each time that it is read. {USE_THE_VIEW}")
    return value


def _nearest(name: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {near}?" for near in get_close_matches(name, list(known), n=1))


def _is_helper(function: FunctionType, callers: tuple[object, ...]) -> bool:
    """Another package's function is left whole, unless it uses nothing but numbers, `math` and others like itself."""
    package = _home(function).partition(".")[0]
    if any(function is each for each in callers) or vars(function).keys() - {"__wrapped__"}:
        return False
    if not is_installed(function) or package == _home(callers[0]).partition(".")[0]:
        return True
    with suppress(StrategyError):
        values = (_look_up(function, path) for path in _uses(function.__code__))
        return package not in (*sys.stdlib_module_names, "numpy", "scipy", "pandas") and all(
            _is_helper(value, (*callers, function))
            if isinstance(value, FunctionType)
            else isinstance(value, int | tuple | np.ndarray | np.generic)
            or (_home(value) in ("builtins", "math") and not _is_random(value))
            for value in values
        )
    return False


def _constant(value: Any) -> object:
    """Numbers as Python's own, and sets, lists and arrays as copies that later changes do not reach."""
    if (isinstance(value, np.generic) or type(value) in (np.ndarray, np.memmap)) and value.dtype.kind in "biuf":
        with suppress(InputError):
            return copy_array(value) if value.ndim else value.item()
    if type(value) is set:
        return value.copy()
    if type(value) in (tuple, list):
        return type(value)(map(_constant, value))
    return tuple.__new__(type(value), map(_constant, value)) if is_named_tuple(type(value)) else value


def is_named_tuple(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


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


def is_installed(value: object) -> bool:
    """Whether it comes from Python or from an installed package, and so is not the user's to edit."""
    if isinstance(value, FunctionType):
        return is_library_file(value.__code__.co_filename)
    module = value if isinstance(value, ModuleType) else sys.modules.get(_home(value))
    origin = getattr(getattr(module, "__spec__", None), "origin", None) or ""
    return is_library_file(origin) or _home(value).startswith("gorilla_sim.")


def is_library_file(filename: str) -> bool:
    return filename.startswith(_PYTHONS_OWN) or "site-packages" in filename or "dist-packages" in filename


def _is_random(value: object) -> bool:
    name = getattr(value, "__name__", None) if callable(value) else None
    if name in _RANDOM_NAMES and is_installed(value):
        return True
    return name != "sleep" and f"{_home(value)}.".startswith(tuple(f"{module}." for module in _RANDOM_MODULES))


# Hashing what a strategy uses.


def _digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()


def state_of(value: object, callers: tuple[object, ...] = ()) -> str:
    """A hash of all that an object holds, and of the user's own code in it, which is the same in every process."""
    try:
        return _digest(_state(value, callers))
    except StrategyError:
        raise
    except Exception as error:
        reason = f"cannot be saved, so a change to it would go unnoticed ({describe(error)})"
        raise _Unusable(f"{reason}. Use something that pickle can save, or take its numbers out as arrays.") from None


def _state(value: Any, within: tuple[object, ...]) -> object:
    """Takes an object apart as pickle does, but with no trace of its place in memory."""
    if value is None or type(value) in (bool, int, float, complex, str, bytes):
        return value
    if any(value is each for each in within):
        return "itself"
    inner = (*within, value)

    def states(parts: Iterable[object]) -> list[object]:
        return [_state(part, inner) for part in parts]

    if isinstance(value, np.ndarray) and not np.ma.isMaskedArray(value):
        if value.dtype.names:  # field by field, since the bytes between them hold anything
            return value.dtype.names, states(value[name] for name in value.dtype.names)
        content = states(value.flat) if value.dtype.hasobject else sha256(value.tobytes()).hexdigest()
        return value.dtype.str, value.shape, content
    if type(value) in (tuple, list, dict, MappingProxyType):
        return type(value), states(value.items() if isinstance(value, Mapping) else value)
    if type(value) is defaultdict and value.default_factory:  # which grows by being read
        factory, usual = states((value.default_factory, value.default_factory()))
        return factory, [states(pair) for pair in value.items() if _state(pair[1], inner) != usual]
    if isinstance(value, set | frozenset):
        return set, sorted(map(repr, states(value)))
    if isinstance(value, MethodType):
        return states((value.__self__, value.__func__))
    if isinstance(value, BuiltinFunctionType) and _home(value) == "time" and _is_random(value):
        raise _Unusable(f"holds the clock, which would make runs unrepeatable. {USE_THE_VIEW}")
    if isinstance(value, IOBase) or type(value).__module__ == "_thread":  # streams and locks decide no answer
        return type(value)
    if type(value).__name__ == "RandomState" and value is np.random.rand.__self__:  # type: ignore[attr-defined]
        return "numpy's shared generator"  # which scipy's distributions hold. A trial sees whether they draw from it.
    if isinstance(value, ModuleType | type | FunctionType):
        return _code_state(value, within)
    if hasattr(value, "__wrapped__") and callable(value):  # under `functools.cache`, `numba.njit` and the like
        return states((type(value), value.__wrapped__))
    reducer = copyreg.dispatch_table.get(type(value))
    parts: Any = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(parts, str):
        return _home(value), parts
    maker, arguments, held, items, pairs = [*parts, None, None, None][:5]
    if isinstance(held, dict):
        held = {key: part for key, part in held.items() if not _is_cached(value, key)}
    elif hasattr(value, "get_n_calls"):  # scikit-learn's search trees count how often they are used
        held = [part for part in held or () if not isinstance(part, int)]
    return _digest(states((maker, arguments, held, list(items or ()), list(pairs or ()))))


def _is_cached(owner: object, name: object) -> bool:
    return isinstance(name, str) and isinstance(getattr(type(owner), name, None), cached_property)


def _code_state(value: Any, within: tuple[object, ...]) -> object:
    """A library's code counts by its name. The user's own counts by its source, with all that it uses."""
    name, inner = getattr(value, "__qualname__", value.__name__), (*within, value)
    if isinstance(value, FunctionType):
        if not is_installed(value):
            return take_snapshot(value, callers=inner).source_hash, _state(vars(value), inner)
        return name, _state(getattr(value, "__wrapped__", None), inner)
    if is_installed(value):
        return _home(value).partition(".")[0], name
    members = {key: _member_state(key, member, inner) for key, member in vars(value).items()}
    return name, _state(getattr(value, "__bases__", ()), inner), {key: each for key, each in members.items() if each}


def _member_state(name: str, member: Any, within: tuple[object, ...]) -> object:
    """None for what Python itself puts into a class."""
    if isinstance(member, property | cached_property | staticmethod | classmethod):
        member = next(getattr(member, part) for part in ("fget", "func", "__func__") if hasattr(member, part))
    if not isinstance(member, FunctionType):
        is_pythons = name.startswith(("__", "_abc_")) or inspect.isdatadescriptor(member)
        return None if is_pythons else [_state(member, within)]
    if name.startswith("__annotate") or is_installed(member):
        return None
    try:
        return _state(member, within)
    except StrategyError:  # it may never be called in play, as one that fits the model is not
        if name == "__call__":
            raise
        return repr(_essence(member.__code__))


class _Unquoted(str):
    __repr__ = str.__str__


def _as_stored(value: Any) -> object:
    """What stands for a value in `source_hash`: numbers and tuples. Raises TypeError for any other."""
    if isinstance(value, np.ndarray | list | tuple) and not is_named_tuple(type(value)):
        with suppress(InputError):
            array = copy_array(value)
            if array.size > 10_000:
                return _Unquoted(f"<array {array.file_name}>")
            if isinstance(value, np.ndarray) or array.size > 1000:
                value = array.tolist()
    if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, tuple | list) or (isinstance(value, range) and value[1000:] == range(0)):
        return tuple(map(_as_stored, value))
    if isinstance(value, np.generic | enum.IntEnum | enum.IntFlag):
        value = value.item() if isinstance(value, np.generic) else int(value)
    if is_named_tuple(value) and not any(callable(each) for key, each in vars(value).items() if key[0] != "_"):
        named = type(value.__name__, (), {"__module__": "gorilla_sim.plugins.constants"})
        return named, value._fields, value._field_defaults
    name = str(getattr(value, "__name__", ""))
    is_pythons = any(value is getattr(module, name, None) for module in (builtins, math))
    if is_pythons or isinstance(value, int | float) or type(value) is str or value is np.array or value is np.zeros:
        return value
    raise TypeError


# Reading a function's code.


@lru_cache(maxsize=1024)
def _uses(code: CodeType) -> dict[Path, int]:
    """What it takes from outside, with the first line of each. Raises StrategyError for what no strategy may do."""
    uses: list[tuple[Path, int]] = []
    for part, outer in _parts_of(code, frozenset(code.co_freevars)):
        line, in_path = part.co_firstlineno, False
        for step in dis.get_instructions(part):
            line, name = (step.positions and step.positions.lineno) or line, step.opname
            if name.endswith("_GLOBAL") or (name.endswith("_DEREF") and step.argval in outer):
                if not name.startswith("LOAD"):
                    raise fault_in(code, f"this changes {step.argval}, but {NO_CHANGES}", line)
                uses.append(((step.argval,), line))
                in_path = True
            elif in_path and name in ("LOAD_ATTR", "LOAD_METHOD"):
                uses[-1] = (*uses[-1][0], step.argval), uses[-1][1]
            elif name == "IMPORT_NAME" and not _may_import(step.argval):
                raise fault_in(code, f"move the import to the top of the file. {USE_THE_VIEW}", line)
            elif name != "EXTENDED_ARG":
                in_path = False
    return dict(uses) | dict(reversed(uses))


def _may_import(name: str) -> bool:
    """Inside a function, where what is imported is not looked into."""
    found = find_spec(name.partition(".")[0]) if name else None
    return name not in (*_RANDOM_MODULES, "datetime") and is_library_file((found and found.origin) or "")


def _parts_of(code: CodeType, outer: frozenset[str] = frozenset()) -> Iterator[tuple[CodeType, frozenset[str]]]:
    """The code and the functions defined inside it, each with the closure variables that come from outside them all."""
    yield code, outer
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _parts_of(constant, outer.intersection(constant.co_freevars))


def _essence(constant: object, flags: int = -1) -> object:
    if isinstance(constant, frozenset):
        return sorted(map(repr, constant))
    if isinstance(constant, CodeType):
        code = constant
        arguments = (code.co_argcount + code.co_kwonlyargcount, 0, code.co_flags & flags)
        names = (code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars)
        return code.co_code, arguments, names, [_essence(inner, flags) for inner in code.co_consts]
    return constant


@lru_cache(maxsize=16)
def _parsed(text: str) -> tuple[list[Definition], str]:
    """The functions in a text, and statements that import the names which the text does."""
    try:
        symbols, nodes = symtable.symtable(text, "", "exec").get_symbols(), ast.walk(ast.parse(text))
    except (SyntaxError, ValueError):
        return [], ""
    imports = "".join(f"import {symbol.get_name()}\n" for symbol in symbols if symbol.is_imported())
    return [node for node in nodes if isinstance(node, Definition)], imports


@lru_cache(maxsize=1024)
def _definition(code: CodeType, text: str) -> Definition | None:
    """Compiles each function that begins on the code's line, to see whether it is the one."""
    nodes, imports = _parsed(text)
    future = code.co_flags & __future__.annotations.compiler_flag
    for node in nodes:
        if min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) != code.co_firstlineno:
            continue
        bare = copy.copy(node)
        bare.args = copy.copy(node.args)
        bare.args.defaults, bare.args.kw_defaults = [], [None] * len(bare.args.kwonlyargs)
        vars(bare).update(name="<bare>", decorator_list=[])
        for known in imports, "":  # Python calls `math.exp` otherwise if it saw the import, as a notebook does not
            module: Any = ast.parse(f"{known}def around({', '.join(code.co_freevars)}): pass")
            module.body[-1].body = [ast.Expr(bare) if isinstance(bare, ast.Lambda) else bare]
            with suppress(SyntaxError):
                made = compile(ast.fix_missing_locations(module), "", "exec", future, dont_inherit=True)
                around = next(each for each in made.co_consts if isinstance(each, CodeType))
                if repr(_essence(code, 0)) in (repr(_essence(each, 0)) for each in around.co_consts):
                    return node
    return None
