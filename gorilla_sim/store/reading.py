"""Reads a run's folder. Every file is checked against its checksum, and a damaged one is named."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import command_line, option
from gorilla_sim.store.folder import INPUTS, TABLES, inner_runs
from gorilla_sim.store.info import Info, folder_of, read_info, read_stored, retrying, seal_label
from gorilla_sim.store.tables import (
    CHECKPOINTS,
    INSIDE,
    Checkpoints,
    FindParts,
    Part,
    batches_in,
    from_parquet,
    gaps,
    part_name,
    verify,
    verify_seal,
)
from gorilla_sim.store.upgrade import upgrade_part, upgrade_tables


@contextmanager
def reading(what: Path | str, advice: str = "") -> Iterator[None]:
    """Turns whatever a damaged file raises into one message."""
    try:
        yield
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{what} cannot be read: {error.strerror}.") from error
    except (OSError, ValueError, LookupError, TypeError, AttributeError, pa.ArrowException) as error:
        reason = "it is missing" if isinstance(error, FileNotFoundError) else str(error).strip().rstrip(".")
        raise InputError(f"{what} is damaged or incomplete, and cannot be read: {reason}. {advice}".strip()) from error


def resume_command(path: Path, info: Info) -> list[str]:
    """The command that finishes a folder, and plays again whatever of it is damaged."""
    trust = ["--trust"] if any(record["origin"] == "file" for record in info["strategies"]) else []
    return ["gorilla-sim", info["made_by"], "--resume", "--out", str(path), *trust]


def read_file(path: Path, info: Info, name: str) -> bytes:
    with _opened(path, info, name) as content:
        return content


def read_input(path: Path, info: Info, name: str) -> bytes:
    """One of the files that the run was given. `path` is its folder or its `run.json`."""
    with _opened(folder_of(path), info, f"{INPUTS}/{name}") as content:
        return content


def check_files(path: Path, info: Info) -> None:
    """Refuses a run that has lost anything but raw tables or inputs, whether or not that is needed at the moment."""
    _checkpoints_file(path, info)
    if info["status"] != "complete":
        return
    for name in info["checksums"]:
        if name != CHECKPOINTS and not name.startswith(f"{INPUTS}/"):
            read_file(path, info, name)
    inner, started = inner_runs(path, info), info.get("runs_started", {})
    for name in info["request"].get("runs", ()):
        if name not in inner or (name in started and read_stored(inner[name]).get("started") != started[name]):
            raise InputError(f"{path} has lost its run {name}, which is missing or replaced. {_mending(path, info)}")


def read_tables(path: Path, info: Info) -> dict[str, pd.DataFrame]:
    """The tables that were stored as they are, which a run has only once it is complete."""
    tables = {}
    for name in info.get("tables", ()) if info["status"] == "complete" else ():
        with _opened(path, info, f"{TABLES}/{name}.parquet") as content:
            tables[name] = from_parquet(content)
    return upgrade_tables(info, tables)


def read_checkpoints(path: Path, info: Info) -> Checkpoints:
    content = _checkpoints_file(path, info)
    with reading(path / CHECKPOINTS, _mending(path, info)):
        return Checkpoints() if content is None else Checkpoints.from_parquet(content)


def _checkpoints_file(path: Path, info: Info) -> bytes | None:
    """None if the run has saved no games."""
    if not (CHECKPOINTS in info["checksums"] and info["games"]) and not (path / CHECKPOINTS).exists():
        return None
    with reading(path / CHECKPOINTS, _mending(path, info)):
        content = retrying((path / CHECKPOINTS).read_bytes)
        verify_seal(content, seal_label(info, CHECKPOINTS), required=info["checksums"].get(CHECKPOINTS) == INSIDE)
        return content


def parts_later(path: Path, info: Info, checkpoints: Checkpoints) -> FindParts:
    """A folder may hold thousands of parts, so they are looked for only when a raw table is read."""
    games = {table: checkpoints.played(raw["job"]) for table, raw in info["raw_tables"].items()}
    return partial(_all_parts, path.absolute(), info, games)


def whole_parts(path: Path, info: Info, table: str, games: int) -> Iterator[Part]:
    """Those that are there and undamaged, among a raw table's first `games` games."""
    checksums_from = info["raw_tables"][table]["checksums_from"]
    for part in _parts(path, info, table, games):
        try:
            part.rows() if part.games.start >= checksums_from else part.read()
        except InputError:
            continue
        yield part


def whole_batches(path: Path, info: Info, table: str, games: int) -> list[range]:
    return [part.games for part in whole_parts(path, info, table, games)]


def is_intact(path: Path, info: Info) -> bool:
    """Whether all that a complete run stored is there and undamaged. This reads all of it."""
    try:
        check_files(path, info)
        checkpoints = read_checkpoints(path, info)
        read_tables(path, info)
        for name in info["checksums"]:
            if name.startswith(f"{INPUTS}/"):
                read_file(path, info, name)
        inner = {folder: read_info(folder) for folder in inner_runs(path, info).values()}
    except InputError:
        return False
    games = {table: checkpoints.played(raw["job"]) for table, raw in info["raw_tables"].items()}
    return not any(gaps(whole_batches(path, info, table, count), count) for table, count in games.items()) and all(
        its["status"] == "complete" and is_intact(folder, its) for folder, its in inner.items()
    )


@contextmanager
def _opened(path: Path, info: Info, name: str) -> Iterator[bytes]:
    given = name.startswith(f"{INPUTS}/")  # so no playing can bring it back
    with reading(path / name, "Put back a copy of it." if given else _mending(path, info)):
        content = retrying((path / name).read_bytes)
        if expected := info["checksums"].get(name):
            verify(expected, content)
        yield content


@contextmanager
def _opened_part(path: Path, info: Info, table: str, games: range) -> Iterator[bytes]:
    name = part_name(table, games)
    with reading(f"The part {path / name} of {table}", _mending(path, info)):
        content = retrying((path / name).read_bytes)
        required = games.start >= info["raw_tables"][table]["checksums_from"]
        verify_seal(content, seal_label(info, name), required=required)
        yield upgrade_part(info, table, content)


def _parts(path: Path, info: Info, table: str, games: int) -> list[Part]:
    """Parts beyond `games` are those that a crash left uncounted."""
    batches = (batch for batch in batches_in(path / table) if batch.stop <= games)
    return [Part(batch, partial(_opened_part, path, info, table, batch)) for batch in batches]


def _all_parts(path: Path, info: Info, games: dict[str, int], table: str) -> list[Part] | None:
    if table not in games:
        return None
    if read_info(path).get("started") != info.get("started"):
        raise InputError(f"{path} has been overwritten by another run since these results were made. Load it again.")
    parts = _parts(path, info, table, games[table])
    for gap in gaps([part.games for part in parts], games[table]):
        raise InputError(f"{path / table} lacks the part that begins with game {gap.start:,}. {_mending(path, info)}")
    return parts


def _mending(path: Path, info: Info) -> str:
    if any(record["origin"] == "python" for record in info["strategies"]):
        return f"To play what it held again, repeat the call that made it, with {option('resume', True)}."
    return f"To play what it held again: {command_line(resume_command(path, info))}"
