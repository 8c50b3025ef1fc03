"""`run.json`: what a run was, what made it, and how far it got."""

import json
import math
import os
import platform
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from time import monotonic, sleep
from typing import Any, TypeVar

import numpy as np

from gorilla_sim.errors import InputError, RunError
from gorilla_sim.experiment.player import without_arguments
from gorilla_sim.store.tables import checksum
from gorilla_sim.store.upgrade import is_sealed, start_of_paths, upgrade_info
from gorilla_sim.strategy.contract import Strategy
from gorilla_sim.strategy.loading import is_file_spec

# Files that another program has open, which Windows lets nobody replace or remove.

PATIENCE_SECONDS = 3.0  # a virus scanner or a reader lets go well within this; a spreadsheet never does
_PAUSE_SECONDS = 0.02

T = TypeVar("T")


class FileInUse(RunError):
    """Access to a file stayed denied."""


def retrying(action: Callable[[], T]) -> T:
    """Tries again while access is denied."""
    deadline = monotonic() + PATIENCE_SECONDS
    while monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        sleep(_PAUSE_SECONDS)
    return action()


# Reading and writing it.

FORMAT = 2
INFO = "run.json"
_CHECKSUM = "checksum"
MAX_INFO_BYTES = 50 * 10**6

Info = dict[str, Any]

_OF_EVERY_FORMAT = {
    "kind": str,
    "status": str,
    "games": int,
    "engine_version": int,
    "request": dict,
    "strategies": list,
    "files": list,
}
_UP_TO_DATE = {"made_by": str, "method": int, "checksums": dict, "raw_tables": dict, "editable": dict}


def plain(value: Any) -> Any:
    """The value as JSON would give it back. JSON has no word for NaN or infinity, so those become None."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def to_json(value: object, indent: int | None = 2) -> bytes:
    # A file name that is not UTF-8 holds lone surrogates, and their backslashed form is valid JSON.
    return (json.dumps(value, indent=indent, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def info_to_json(info: Info, folder: Path) -> bytes:
    """The experiment is written once, at the top, and paths start at the folder. Reading undoes both."""
    request = {key: value for key, value in info["request"].items() if key != "experiment"}
    stored = shareable(info | {"request": request}, folder)
    return to_json(stored | {_CHECKSUM: _checksum_of(stored)})


def amended(folder: Path, changes: Mapping[str, object]) -> bytes:
    """Its `run.json` with some keys changed, and in the format that it has."""
    stored = read_stored(folder) | dict(changes)
    return to_json(stored | {_CHECKSUM: _checksum_of(stored)} if _CHECKSUM in stored else stored)


def _checksum_of(stored: Info) -> str:
    """Of the values and not the bytes, so that other line ends or indents are no damage."""
    return checksum(json.dumps({key: value for key, value in stored.items() if key != _CHECKSUM}).encode())


def shareable(info: Info, folder: Path) -> Info:
    """With no absolute path, so that a run can move with its project, and tells nobody where that lay."""

    def relative(file: str) -> str:
        try:
            return Path(os.path.relpath(folder.resolve() / file, folder.resolve())).as_posix()
        except ValueError:  # on another drive
            return Path(file).name

    here, own_file = Path.cwd(), folder.resolve() / INFO
    return _with_paths(info, relative, own_file.relative_to(here) if own_file.is_relative_to(here) else Path(INFO))


def _with_paths(info: Info, place_of: Callable[[str], str], own_file: Path) -> Info:
    """With each strategy file at `place_of` its path, and `own_file` for the `run.json` that the command names."""

    def moved(key: str, text: str) -> str:
        if key in ("strategy", "spec") and is_file_spec(text):
            file = without_arguments(text)
            return place_of(file) + text.removeprefix(file)
        return str(own_file) if key == "command" and text.endswith(INFO) else text

    return dict(_with_texts(info, moved))


def _with_texts(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """JSON data with each text changed. `change` is also told the key that it stands under."""
    if isinstance(value, dict):
        return {name: _with_texts(item, change, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_with_texts(item, change, key) for item in value]
    return change(key, value) if isinstance(value, str) else value


def folder_of(path: Path) -> Path:
    """A run can be named by its folder or by its `run.json`."""
    return path.parent if path.name.lower() == INFO else path


def read_info(path: Path) -> Info:
    """Reads a run's folder's `run.json`, or a copy of one, and brings it up to date."""
    file, info = _info_file(path), read_stored(path)
    info.pop(_CHECKSUM, None)
    _check_types(file, info, _OF_EVERY_FORMAT)
    if "experiment" in info:
        info["request"]["experiment"] = info["experiment"]
    try:
        info = upgrade_info(info)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{file} is damaged, or is not a run's: {error!r}.") from None
    _check_types(file, info, _UP_TO_DATE)
    start = start_of_paths(info, file.parent).resolve()
    return _with_paths(info, lambda path: os.path.normpath(start / path), file)


def read_stored(path: Path) -> Info:
    """A `run.json` just as it was written, once it is known to be undamaged."""
    file = _info_file(path)
    try:
        if not file.is_file():
            raise InputError(f"There is no run at {path}: a run's folder holds a {INFO}.{_run_nearby(path)}")
        if file.stat().st_size > MAX_INFO_BYTES:
            raise InputError(f"{file} is over {MAX_INFO_BYTES // 10**6} MB, so it is not a run's.")
        content = retrying(file.read_bytes)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    try:
        info = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged, or is not a run's: {error}.") from None
    if not isinstance(info, dict) or not isinstance(info.get("format"), int) or info["format"] < 1:
        raise InputError(f"{file} was not written by gorilla-sim: it has no `format` such as {FORMAT}.")
    if info["format"] > FORMAT:
        raise InputError(
            f"{file} is of format {info['format']}, and this gorilla-sim reads formats up to {FORMAT}. "
            "Upgrade gorilla-sim to open it."
        )
    if (is_sealed(info) or _CHECKSUM in info) and info.get(_CHECKSUM) != _checksum_of(info):
        raise InputError(
            f"{file} is damaged or has been edited: it does not match its checksum. Undo the change, or put back a "
            "copy. To play with other settings, leave the file as it was and give them beside it."
        )
    return info


def _info_file(path: Path) -> Path:
    return path if path.suffix.lower() == ".json" and not path.is_dir() else path / INFO


def _check_types(file: Path, info: Info, types: Mapping[str, type]) -> None:
    for key, kind in types.items():
        if not isinstance(info.get(key), kind):
            raise InputError(f"{file} is damaged, or is not a run's: {key} is missing or of the wrong type.")


def _run_nearby(path: Path) -> str:
    """Offers the run that a file lies in, or the latest of those in a folder."""
    found = [*path.glob(f"*/{INFO}")] if path.is_dir() else [*path.parent.glob(INFO)] if path.exists() else []
    return f" Did you mean {max(found, key=lambda file: file.stat().st_mtime).parent}?" if found else ""


# What is recorded of a run's strategies and libraries, and how one run differs from another.

LIBRARIES = ("gorilla-sim", "numba", "llvmlite", "numpy", "pandas", "pyarrow", "scipy")
OWN_CODE = ("file", "python")  # the origins of strategies that only their user can vouch for
_ABSENT = "absent"


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            found[name] = getattr(sys.modules.get(name), "__version__", None) or version(name)
    return found


def record_of(strategy: Strategy) -> dict[str, Any]:
    """The source is for people to read. Nothing ever runs it."""
    return {
        "name": strategy.name,
        "spec": strategy.spec,
        "summary": strategy.summary,
        "origin": strategy.origin,
        "parameters": strategy.stored_parameters,
        "may_count": strategy.may_count,
        "hash": strategy.source_hash,
        "source": None if strategy.origin == "built-in" else strategy.source,
    }


def same_code(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """The engine version answers for the built-ins, so that rewording one does not strand every stored run.

    An expression is its text. Its hash is of bytecode, which differs from one version of Python to the next.
    """
    is_given_by_text = old["origin"] == new["origin"] in ("built-in", "expression") and old["source"] == new["source"]
    return bool(is_given_by_text or old["hash"] == new["hash"])


def differences(old: Info, new: Info, changeable: Sequence[str] = ()) -> list[str]:
    """Why `new` cannot go on from `old`, but for the request's dotted keys that match a pattern in `changeable`."""
    if old["kind"] != new["kind"]:
        return [f"it was made by `{old['kind']}`, and this is `{new['kind']}`"]
    if old["engine_version"] != new["engine_version"]:
        return [f"the engine version was {old['engine_version']}, and is now {new['engine_version']}"]
    found = [
        f"{key.removeprefix('experiment.')} was {before}, and is now {after}"
        for key, before, after in _changes(_comparable(old), _comparable(new), "")
        if not any(fnmatchcase(key, pattern) for pattern in (*changeable, "*.label"))
    ]
    if any("scores.games" in each for each in found):  # and with it every speed that was fitted
        return ["the score sheet has changed"]
    pairs = zip(old["strategies"], new["strategies"], strict=False)
    edited = (f"the source of {after['spec']} has changed" for before, after in pairs if not same_code(before, after))
    return found or list(dict.fromkeys(edited))


def _comparable(info: Info) -> object:
    """The request, with each strategy file by name and not by path: one that has only moved is still the same."""
    moved = {r["spec"]: f"{r['name']}{r['parameters'] or ''}" for r in info["strategies"] if r["origin"] == "file"}
    return _with_texts(info["request"], lambda _, text: moved.get(text, text))


def _changes(old: object, new: object, key: str) -> Iterator[tuple[str, str, str]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _changes(old.get(name, _ABSENT), new.get(name, _ABSENT), f"{key}.{name}" if key else name)
    elif isinstance(old, list) and isinstance(new, list) and all(isinstance(item, dict) for item in old + new):
        if len(old) != len(new):
            yield key, f"a list of {len(old)}", f"a list of {len(new)}"
        else:
            for number, (before, after) in enumerate(zip(old, new, strict=True), 1):
                yield from _changes(before, after, f"{key}.{number}")
    elif old != new:
        yield key, _shown(old), _shown(new)


def _shown(value: object) -> str:
    text = _ABSENT if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 80 else f"{text[:77]}..."
