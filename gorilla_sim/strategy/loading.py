"""Finds the strategy that a text names: a built-in, the library's, a package's, a file or an expression."""

import io
import linecache
import os
import re
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from importlib.metadata import EntryPoint, entry_points
from importlib.resources import files
from importlib.util import decode_source
from pathlib import Path
from time import monotonic
from types import CodeType, FrameType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from gorilla_sim.errors import InputError, StrategyError, suggest
from gorilla_sim.inputs.caller import check_files_allowed, files_allowed
from gorilla_sim.inputs.typed import decode, fold_key, quoted
from gorilla_sim.model.expressions import QUESTION, Expression
from gorilla_sim.model.tempo import BUILT_IN_TEMPOS
from gorilla_sim.strategy.contract import BUILT_INS, Origin, Strategy, locate, publish, strategy, with_values
from gorilla_sim.strategy.operations import OverLimit
from gorilla_sim.strategy.snapshot import describe, fault, take_snapshot

MAX_SPEC_LENGTH = 5000

_FILE = re.compile(r"(.*\.py)\s*(?::(.*))?", re.IGNORECASE | re.DOTALL)


def load_strategy(text: str, base: Path | None = None) -> Strategy:
    """The strategy for `STRATEGY[:ARG,ARG...]` or `when:CALL[; lay:LAY][; draw:DRAW]`. Paths start at `base`."""
    if len(text) > MAX_SPEC_LENGTH:
        raise InputError(f"a strategy is named in at most {MAX_SPEC_LENGTH:,} characters, not {len(text):,}.")
    if expressions := split_expressions(text):
        return from_expressions(**expressions)
    if file := _FILE.fullmatch(text.strip()):
        return _with_arguments(_load_file(_locate(file[1], base)), file[2] or "", base)
    name, _, arguments = text.partition(":")
    return _with_arguments(_by_name(name.strip(), base), arguments, base)


def is_file_spec(text: str) -> bool:
    """Whether loading this would run a file by its path."""
    return not split_expressions(text) and bool(_FILE.fullmatch(text.strip()))


def catalogue() -> dict[str, Strategy]:
    """The built-ins and the library's, by name."""
    return BUILT_INS | {name: _load_file(path, "library") for name, path in library().items()}


@cache
def library_folder() -> Path:
    return Path(str(files("gorilla_sim.library") / "template.py")).parent


def installed_entries() -> dict[str, EntryPoint]:
    """Each installed plug-in under its `package/name`. None is imported."""
    entries = entry_points(group="gorilla_sim.strategies") if files_allowed() else ()
    named = {f"{entry.dist.name}/{entry.name}": entry for entry in entries if entry.dist}
    return dict(sorted(named.items()))


def library() -> dict[str, Path]:
    """The library's files by name. None is run."""
    paths = sorted(library_folder().glob("[!_]*.py"))
    return {path.stem: path for path in paths if path.stem != "template"}


def _by_name(name: str, base: Path | None) -> Strategy:
    key = fold_key(name)
    if key in BUILT_INS:
        return BUILT_INS[key]
    if key in library():
        return _load_file(library()[key], "library")
    entries = installed_entries()
    for full_name, entry in entries.items():
        if fold_key(full_name.replace(".", "_")) == fold_key(re.sub(r"\s*/\s*", "/", name).replace(".", "_")):
            return _from_package(full_name, entry)
    hint = _what_was_meant(name, [*BUILT_INS, *library(), *entries], base or Path())
    raise InputError(f"there is no strategy {quoted(name)}. {hint}")


def _what_was_meant(name: str, known: list[str], base: Path) -> str:
    key = fold_key(name)
    first, *rest = re.findall(r"[^\s,;()]+", name) or [""]
    if key in ("lay", "draw"):
        return f'The {key} part follows a call part, as in "when:true; {key}:hand < 4".'
    if key == "when" or re.search(r"[<>]|==", name):
        return 'An expression follows "when:", as in "when:path >= 3".'
    if key in BUILT_IN_TEMPOS:
        return f"That is a tempo, which follows a strategy and an @, as in instant@{key}."
    if key.endswith(".toml"):
        return "That is an experiment file, and a strategy's file ends in .py."
    if files_allowed() and os.path.isfile(base / f"{name}.py"):  # noqa: PTH113, as Path's own raises for a long name
        return f"Did you mean the file {quoted(name + '.py')}?"
    if rest and all(fold_key(word) in known for word in (first, *rest)):
        return f"Give each player separately, as in -p {first} -p {rest[0]}."
    if rest and fold_key(first) in known and re.match(r"[\d.]|\w+=", rest[0]):
        return f"Values follow a colon. Did you mean {quoted(first + ':' + ','.join(rest))}?"
    is_near = (nearest := suggest(name, known)).endswith("?")
    if name.istitle() and name.replace(" ", "").isalpha():
        otherwise = nearest if is_near else "`gorilla-sim strategies` lists the strategies."
        return f"To name a player, write {quoted(name + '=instant')}. {otherwise}"
    if is_near:
        return nearest
    others = "a .py file, or an expression" if files_allowed() else "an expression"
    return f'{nearest} Or give {others} such as "when:path >= 3".'


def _from_package(name: str, entry: EntryPoint) -> Strategy:
    try:
        made = entry.load()
    except StrategyError:
        raise
    except (Exception, SystemExit) as error:
        raise StrategyError(f"the plug-in {name} ({entry.value}) cannot be loaded: {describe(error)}") from None
    if not isinstance(made, Strategy):
        raise StrategyError(f"the plug-in {name} ({entry.value}) is not a strategy. Put @strategy above its function.")
    return publish(made, "package", name)


def _locate(typed: str, base: Path | None) -> Path:
    path = locate(typed, base)
    neighbours = [] if path.exists() else [other.name for other in path.parent.glob("*.py")]
    if neighbours and (hint := suggest(path.name, neighbours)).endswith("?"):
        raise InputError(f"there is no strategy file {path}. {hint}")
    return path


def _with_arguments(made: Strategy, arguments: str, base: Path | None) -> Strategy:
    by_position: list[str] = []
    by_name: dict[str, str] = {}
    for argument in arguments.split(",") if arguments.strip() else ():
        name, equals, value = (part.strip() for part in argument.partition("="))
        if equals and name in by_name:
            raise InputError(f"{made.name}: {quoted(name)} is given twice.")
        if equals:
            by_name[name] = value
        elif by_name or len(by_position) == len(made.parameters) > 0:
            names = ", ".join(made.parameters) or "none"
            advice = "Named values go last." if by_name else "Write a fraction with a point, as in 1.5."
            raise InputError(f"{made.name}: {quoted(name)} belongs to no parameter. It takes {names}. {advice}")
        else:
            by_position.append(name)
    return with_values(made, by_name, base, by_position)


# Expressions.

_PREFIXES = {"when": "call_when", "lay": "lay_when", "draw": "draw_when"}


def split_expressions(text: str) -> dict[str, str] | None:
    """The parts of `when:CALL; lay:LAY; draw:DRAW`, as keywords of `from_expressions`. None for any other text."""
    before, *pieces = re.split(r"(?:^|;)\s*(when|lay|draw)\s*:", text, flags=re.IGNORECASE)
    prefixes = [prefix.lower() for prefix in pieces[::2]]
    if before or prefixes[:1] != ["when"]:
        return None
    if twice := [prefix for prefix in _PREFIXES if prefixes.count(prefix) > 1]:
        raise InputError(f"the {twice[0]}: part is given twice. Join its conditions with 'and' or 'or'.")
    return {_PREFIXES[prefix]: part for prefix, part in zip(prefixes, pieces[1::2], strict=True)}


def join_expressions(parts: Mapping[str, str | None]) -> str:
    """The one line that `split_expressions` takes apart."""
    given = ((prefix, parts.get(key)) for prefix, key in _PREFIXES.items())
    return "; ".join(f"{prefix}:{' '.join(part.split())}" for prefix, part in given if part is not None)


def from_expressions(call_when: str, draw_when: str | None = None, lay_when: str | None = None) -> Strategy:
    """The strategy that calls, draws and lays when these are true. Raises InputError, with the place of a mistake."""
    name = join_expressions(texts := {"call_when": call_when, "lay_when": lay_when, "draw_when": draw_when})
    parsed = {key.removesuffix("_when"): Expression(text, QUESTION) for key, text in texts.items() if text is not None}
    snapshots = {kind: take_snapshot(each.function(), each.source) for kind, each in parsed.items()}
    return publish(strategy(parsed["call"].function())._with(_functions=snapshots), "expression", name, text=name)


# Files. Each is run from its text, since Python's own cache of compiled modules can miss a quick edit.

MAX_BYTES = 1_000_000
LOADING_SECONDS = 7  # that the file's own loops may take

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


def reloaded(made: Strategy) -> Strategy:
    """A file's strategy as the file now has it, with the values that were given. Any other is left as it is."""
    return _load_file(made.path)(**made._given) if made.path and made.path.is_file() else made


def _load_file(path: Path, origin: Origin = "file") -> Strategy:
    """The one strategy that the file defines."""
    if origin != "library":
        check_files_allowed(path.name)
    if (path, origin) not in (loaded := _LOADED.get({})):
        made = _only_strategy(_run(text := _read(path), path), path)
        loaded[path, origin] = publish(made, origin, made.name, path if origin == "file" else None, text)
    return loaded[path, origin]


def _run(text: str, path: Path) -> ModuleType:
    module = ModuleType(_MODULE)
    module.__file__ = str(path)
    with _neighbours_importable(module, path.parent), _loops_limited():
        try:
            exec(_compile(text, path), vars(module))
        except StrategyError:
            raise
        except SyntaxError as error:
            raise fault(error.filename or str(path), error.lineno, f"{type(error).__name__}: {error.msg}") from None
        except (Exception, SystemExit, OverLimit) as error:
            steps = traceback.walk_tb(error.__traceback__)
            lines = [None, *(line for frame, line in steps if frame.f_code.co_filename == str(path))]
            raise fault(str(path), lines[-1], _reason(error)) from None
    return module


@contextmanager
def _loops_limited() -> Iterator[None]:
    """Raises OverLimit in a loop of the file that goes on too long. A single slow step, such as an import, is none."""
    seconds, since = 0.0, monotonic()

    def enter(frame: FrameType, *_: object) -> Any:
        reached = frame.f_lasti

        def step(frame: FrameType, event: str, _: object) -> Any:
            nonlocal reached, seconds, since
            if event == "line" and frame.f_lasti <= reached:
                before, since = since, monotonic()
                seconds += min(since - before, 1)
                if seconds > LOADING_SECONDS:
                    advice = "Do long work elsewhere, and load its result or give it as a parameter"
                    raise OverLimit(f"this loop did not end within {LOADING_SECONDS} s of loading the file. {advice}")
            reached = frame.f_lasti
            return step

        return step if frame.f_globals.get("__name__") == _MODULE else None

    earlier = sys.gettrace()
    sys.settrace(enter)
    try:
        yield
    finally:
        sys.settrace(earlier)


def _reason(error: BaseException) -> str:
    if isinstance(error, NameError) and error.name in ("strategy", "View"):
        return f"{describe(error)}. Put this at the top: from gorilla_sim import {error.name}"
    if isinstance(error, TypeError) and str(error).startswith("strategy() "):
        return f"{describe(error)}. Write @strategy with no brackets."
    return f"{error}." if isinstance(error, OverLimit) else describe(error)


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


@contextmanager
def _neighbours_importable(module: ModuleType, folder: Path) -> Iterator[None]:
    """Lets the file import what lies beside it, as a script can. That is forgotten, so the next load reads it again."""
    found = {_MODULE}

    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name in (*sys.stdlib_module_names, "gorilla_sim") or (path is not None and name.split(".")[0] not in found):
            return None
        spec = FileFinder(next(iter(path or ()), str(folder)), (_FromText, [".py"])).find_spec(name)
        if spec is None or spec.loader is None:
            return None
        found.add(name)
        return spec

    with _IMPORTING:
        sys.meta_path.insert(0, finder := SimpleNamespace(find_spec=find_spec))
        sys.modules[_MODULE] = module  # dataclasses look their module up
        try:
            yield
        finally:
            sys.meta_path.remove(finder)
            for name in found:
                sys.modules.pop(name, None)
