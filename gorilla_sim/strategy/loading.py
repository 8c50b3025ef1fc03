"""Finds the strategy that a text names: a built-in, the library's, a package's, a file or an expression."""

import os
import re
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.resources import files
from pathlib import Path

from gorilla_sim.errors import InputError, StrategyError, suggest
from gorilla_sim.inputs.files import files_allowed
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import BUILT_IN_TEMPOS
from gorilla_sim.strategy.builtins import BUILT_INS
from gorilla_sim.strategy.contract import Strategy, publish, with_values
from gorilla_sim.strategy.expressions import from_expressions, split_expressions
from gorilla_sim.strategy.faults import describe
from gorilla_sim.strategy.files import load_file
from gorilla_sim.strategy.parameters import locate

ENTRY_POINT_GROUP = "gorilla_sim.strategies"
MAX_SPEC_LENGTH = 5000

_FILE = re.compile(r"(.*\.py)\s*(?::(.*))?", re.IGNORECASE | re.DOTALL)


def load_strategy(text: str, base: Path | None = None) -> Strategy:
    """The strategy for `STRATEGY[:ARG,ARG...]` or `when:CALL[; lay:LAY][; draw:DRAW]`. Paths start at `base`."""
    if len(text) > MAX_SPEC_LENGTH:
        raise InputError(f"a strategy is named in at most {MAX_SPEC_LENGTH:,} characters, not {len(text):,}.")
    if expressions := split_expressions(text):
        return from_expressions(**expressions)
    if file := _FILE.fullmatch(text.strip()):
        return _with_arguments(load_file(_locate(file[1], base)), file[2] or "", base)
    name, _, arguments = text.partition(":")
    return _with_arguments(_by_name(name.strip(), base), arguments, base)


def is_file_spec(text: str) -> bool:
    """Whether loading this would run a file by its path."""
    return not split_expressions(text) and bool(_FILE.fullmatch(text.strip()))


def catalogue(installed: bool = True) -> dict[str, Strategy]:
    """The strategies that have a name: built-ins, the library, then those of the installed packages that load."""
    found = BUILT_INS | {name: load_file(path, "library") for name, path in library().items()}
    for name, entry in installed_entries().items() if installed else ():
        with suppress(StrategyError):
            found[name] = _from_package(name, entry)
    return found


@cache
def library_folder() -> Path:
    return Path(str(files("gorilla_sim.library") / "template.py")).parent


def installed_entries() -> dict[str, EntryPoint]:
    """Each installed plug-in under its `package/name`. None is imported."""
    entries = entry_points(group=ENTRY_POINT_GROUP) if files_allowed() else ()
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
        return load_file(library()[key], "library")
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
    if (nearest := suggest(name, known)).endswith("?"):
        return nearest
    if name.istitle() and name.replace(" ", "").isalpha():
        return f"To name a player, write {quoted(name + '=instant')}. `gorilla-sim strategies` lists the strategies."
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
    path = locate(typed, base or Path())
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
