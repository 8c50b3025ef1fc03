"""`run.json`: what a run was, and how far it got."""

import json
import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from gorilla_sim.errors import InputError
from gorilla_sim.store.in_use import retrying

FORMAT = 1
INFO, CHECKPOINTS = "run.json", "tallies.parquet"
MAX_INFO_BYTES = 50 * 10**6

Info = dict[str, Any]

_REQUIRED = {
    "kind": str,
    "status": str,
    "games": int,
    "engine_version": int,
    "request": dict,
    "strategies": list,
    "files": list,
}
_ADDED = {"made_by": str, "checksums": dict, "raw_tables": dict}  # since release 1.0.0


class RawTable(TypedDict):
    job: str  # whose batches gave it, and whose checkpoint counts its parts
    checksums_from: int  # the first game from which its parts must have a checksum


def seal_label(info: Info, name: str) -> str:
    """What tells a file from every other, of this run or another."""
    return f"{info.get('started')} {name}"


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


def info_to_json(info: Info) -> bytes:
    """The experiment is written once, at the top, and is put back into the request on reading."""
    request = {key: value for key, value in info["request"].items() if key != "experiment"}
    return to_json(info | {"request": request})


def folder_of(path: Path) -> Path:
    """A run can be named by its folder or by its `run.json`."""
    return path.parent if path.name.lower() == INFO else path


def read_info(path: Path) -> Info:
    """Reads a run's folder's `run.json`, or a copy of one."""
    file = path if path.suffix.lower() == ".json" and not path.is_dir() else path / INFO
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
    if not isinstance(info, dict) or not isinstance(info.get("format"), int):
        raise InputError(f"{file} was not written by gorilla-sim: it has no `format` that is a whole number.")
    if info["format"] > FORMAT:
        raise InputError(
            f"{file} is of format {info['format']}, and this gorilla-sim reads formats up to {FORMAT}. "
            "Upgrade gorilla-sim to open it."
        )
    for key, kind in (_REQUIRED | _ADDED).items():
        if not isinstance(info.get(key), kind) and (key in _REQUIRED or key in info):
            raise InputError(f"{file} is damaged, or is not a run's: {key} is missing or of the wrong type.")
    if "experiment" in info:
        info["request"]["experiment"] = info["experiment"]
    return info | {key: value for key, value in _left_unsaid(info).items() if key not in info}


def _left_unsaid(info: Info) -> Info:
    """What release 1.0.0 would have written for the keys that were added since. Its files have no checksums."""
    kept = {"games": ["games"], "all": ["games", "rounds", "holds"]}.get(str(info["request"].get("keep")), [])
    return {
        "made_by": "run" if info["kind"] == "batch" else info["kind"],
        "checksums": {} if info["kind"] == "batch" else {CHECKPOINTS: None},
        "raw_tables": {table: RawTable(job="games", checksums_from=sys.maxsize) for table in kept},
    }


def _run_nearby(path: Path) -> str:
    """Offers the run that a file lies in, or the latest of those in a folder."""
    found = [*path.glob(f"*/{INFO}")] if path.is_dir() else [*path.parent.glob(INFO)] * path.exists()
    return f" Did you mean {max(found, key=lambda file: file.stat().st_mtime).parent}?" if found else ""
