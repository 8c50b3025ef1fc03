"""Runs a strategy's file, always from its text: Python's own bytecode cache can miss a quick edit."""

import io
import linecache
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from gorilla_sim.errors import InputError, StrategyError
from gorilla_sim.inputs.files import check_files_allowed, decode
from gorilla_sim.strategy.contract import Origin, Strategy, publish
from gorilla_sim.strategy.faults import describe, fault
from gorilla_sim.strategy.limits import OverLimit
from gorilla_sim.strategy.traces import LoadingTrace

MAX_BYTES = 1_000_000

_MODULE = "gorilla_sim_strategy_file"
_IMPORTING = threading.RLock()
_LOADED: ContextVar[dict[tuple[Path, Origin], Strategy]] = ContextVar("loaded")


@contextmanager
def each_file_once() -> Iterator[None]:
    """Within this, a file that is named several times is run only the first time."""
    token = _LOADED.set({})
    try:
        yield
    finally:
        _LOADED.reset(token)


def load_file(path: Path, origin: Origin = "file") -> Strategy:
    """The one strategy that the file defines."""
    if origin != "library":
        check_files_allowed(path.name)
    loaded = _LOADED.get({})
    if (path, origin) not in loaded:
        loaded[path, origin] = _run(path, origin)
    return loaded[path, origin]


def _run(path: Path, origin: Origin) -> Strategy:
    text = _read(path)
    module = ModuleType(_MODULE)
    module.__file__ = str(path)
    with _neighbours_importable(module, path.parent):
        try:
            LoadingTrace(_MODULE).call(exec, _compile(text, path), vars(module))
        except StrategyError:
            raise
        except SyntaxError as error:
            raise fault(error.filename or str(path), error.lineno, f"{type(error).__name__}: {error.msg}") from None
        except (Exception, SystemExit) as error:
            steps = traceback.walk_tb(error.__traceback__)
            lines = [None, *(line for frame, line in steps if frame.f_code.co_filename == str(path))]
            raise fault(str(path), lines[-1], _reason(error), as_run=True) from None
    made = _only_strategy(module, path)
    return publish(made, origin, made.name, address=str(path) if origin == "file" else path.stem, path=path, text=text)


def _reason(error: BaseException) -> str:
    if isinstance(error, NameError) and error.name in ("strategy", "View"):
        return f"{describe(error)}. Put this at the top: from gorilla_sim import {error.name}"
    if isinstance(error, TypeError) and str(error).startswith("strategy() "):
        return f"{describe(error)}. Write @strategy with no brackets."
    return f"{error}." if isinstance(error, OverLimit) else describe(error)


def reloaded(made: Strategy) -> Strategy:
    """A file's strategy as the file now has it, with the values that were given. Any other is left as it is."""
    if made.origin != "file" or made.path is None or not made.path.is_file():
        return made
    return load_file(made.path)(**made._given)


def _read(path: Path) -> str:
    try:
        if not path.is_file():
            raise InputError(f"there is no strategy file {path}.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a strategy file has at most {MAX_BYTES:,} bytes.")
        data = path.read_bytes()
        return found.text if (found := decode(data)) else decode_source(data)  # the latter by its `coding` line
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except (UnicodeError, SyntaxError):
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _compile(text: str, path: Path) -> CodeType:
    # Messages and hashes then quote the text that was run, whatever happens to the file.
    linecache.cache[str(path)] = (len(text), None, io.StringIO(text.removesuffix("\n") + "\n").readlines(), str(path))
    return compile(text, str(path), "exec", dont_inherit=True)


def _only_strategy(module: ModuleType, path: Path) -> Strategy:
    found: dict[object, Strategy] = {}
    for value in vars(module).values():
        if isinstance(value, Strategy):
            found.setdefault(value._functions["call"], value)
    own = [made for call, made in found.items() if isinstance(call, FunctionType) and call.__module__ == _MODULE]
    if len(own) == 1:
        return own[0]
    if not own:
        raise StrategyError(f"{path} defines no strategy. Put @strategy, from gorilla_sim, above its function.")
    names = ", ".join(made.name for made in own)
    raise StrategyError(f"{path} defines {len(own)} strategies ({names}). Give each a file of its own.")


class _FromText(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return _compile(_read(Path(self.path)), Path(self.path))


class _Neighbours:
    """Finds the modules that lie beside a strategy's file, as Python does for a script."""

    def __init__(self, folder: Path) -> None:
        self.finder = FileFinder(str(folder), (_FromText, [".py"]))
        self.found: list[str] = []

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if path is None:
            spec = self.finder.find_spec(name)
        elif name.partition(".")[0] in self.found:
            spec = FileFinder(next(iter(path)), (_FromText, [".py"])).find_spec(name)
        else:
            return None
        if spec is None or spec.loader is None or name in (*sys.stdlib_module_names, "gorilla_sim"):
            return None
        self.found.append(name)
        return spec


@contextmanager
def _neighbours_importable(module: ModuleType, folder: Path) -> Iterator[None]:
    """Lets the file import its neighbours, and forgets them afterwards so that the next load reads them again."""
    neighbours = _Neighbours(folder)
    with _IMPORTING:
        sys.meta_path.insert(0, neighbours)
        sys.modules[_MODULE] = module  # dataclasses look their module up
        try:
            yield
        finally:
            sys.meta_path.remove(neighbours)
            for name in (_MODULE, *neighbours.found):
                sys.modules.pop(name, None)
