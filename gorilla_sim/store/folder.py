"""A run's folder: where it goes, and reading it. Every file is checked as it is read, and a damaged one is named."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import command_line, either, option
from gorilla_sim.store.info import INFO, Info, read_info, read_stored, retrying
from gorilla_sim.store.tables import (
    CHECKPOINTS,
    INSIDE,
    Checkpoints,
    FindParts,
    Part,
    batches_in,
    checksum,
    gaps,
    part_name,
    verify,
    verify_seal,
)
from gorilla_sim.store.upgrade import upgrade_part, upgrade_tables

TABLES, INPUTS, REPORT = "tables", "inputs", "report.html"
TOGETHER = 5  # seconds within which a run writes all its results
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # Windows allows no folder of these names


def folder_name(name: str) -> str:
    """The name as every file system takes it."""
    safe = re.sub(r"[^\w-]+", "-", name)[:50].strip("-") or "run"
    return f"{safe}-run" if _DEVICES.fullmatch(safe) else safe


def new_folder(name: str) -> Path:
    """An unused place under `runs/`, also for runs that start in the same second. Nothing is created."""
    return Path("runs", f"{folder_name(name)}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")


def find_run(path: Path, *, among_files: bool = False) -> "Folder | None":
    """The run that is in the place where one is to be written. Refuses a place that cannot take a run.

    A folder that holds files and no run is someone else's, unless `among_files` says that it has been vouched for.
    """
    out = f"{option('out')} {path}"
    try:
        nearest = next(place for place in (path, *path.absolute().parents) if place.is_symlink() or place.exists())
        if not nearest.is_dir():
            raise InputError(f"{out}: {nearest} is not a folder. Name a new or empty folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{out}: you may not write in {nearest}. Name another folder.")
        if (path / INFO).exists():
            return Folder.at(path)
        if nearest == path and not among_files and any(not file.name.startswith(".") for file in path.iterdir()):
            raise InputError(f"{out} holds files and is not a run's folder. Name a new or empty folder.")
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}. Name another folder.") from None
    return None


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


@dataclass(frozen=True)
class Folder:
    """A stored run, with its `run.json` brought up to date."""

    path: Path
    info: Info

    @classmethod
    def at(cls, path: Path) -> "Folder":
        return cls(path, read_info(path))

    @property
    def complete(self) -> bool:
        return bool(self.info["status"] == "complete")

    def inner_runs(self) -> dict[str, Path]:
        """The folders of those of a batch's runs that have begun, by name."""
        paths = {name: self.path / folder_name(name) for name in self.info["request"].get("runs", ())}
        return {name: path for name, path in paths.items() if (path / INFO).is_file() and not path.is_symlink()}

    def seal_label(self, name: str) -> str:
        """What tells a file from every other, of this run or another."""
        return f"{self.info.get('started')} {name}"

    def read(self, name: str) -> bytes:
        """One of the files that `checksums` lists."""
        is_given = name.startswith(f"{INPUTS}/")  # so no playing can bring it back
        with reading(self.path / name, "Put back a copy of it." if is_given else self._mending):
            content, expected = retrying((self.path / name).read_bytes), self.info["checksums"].get(name)
            if name == CHECKPOINTS:
                verify_seal(content, self.seal_label(name), required=expected == INSIDE)
            elif expected:
                verify(expected, content)
            return content

    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that were stored as they are, which a run has only once it is complete."""
        tables = {}
        for table in self.info.get("tables", ()) if self.complete else ():
            name = f"{TABLES}/{table}.parquet"
            with reading(self.path / name, self._mending):
                tables[table] = pd.read_parquet(pa.BufferReader(self.read(name)))
        return upgrade_tables(self.info, tables)

    def checkpoints(self) -> Checkpoints:
        with reading(self.path / CHECKPOINTS, self._mending):
            return Checkpoints.from_parquet(self.read(CHECKPOINTS)) if self._has_saved() else Checkpoints()

    def _has_saved(self) -> bool:
        return (CHECKPOINTS in self.info["checksums"] and self.info["games"] > 0) or (self.path / CHECKPOINTS).exists()

    # Its raw tables.

    def parts(self, checkpoints: Checkpoints) -> FindParts:
        """A folder may hold thousands of parts, so they are looked for only when a raw table is read."""
        return partial(Folder(self.path.absolute(), self.info)._all_parts, self._raw_games(checkpoints))

    def whole_parts(self, table: str, games: int) -> Iterator[Part]:
        """Those that are there and undamaged, among a raw table's first `games` games."""
        for part in self._parts(table, games):
            with suppress(InputError):
                part.file() if self._is_sealed(table, part.games) else part.read()
                yield part

    def _raw_games(self, checkpoints: Checkpoints) -> dict[str, int]:
        return {table: checkpoints.played(raw["job"]) for table, raw in self.info["raw_tables"].items()}

    def _is_sealed(self, table: str, games: range) -> bool:
        return bool(games.start >= self.info["raw_tables"][table]["checksums_from"])

    def _all_parts(self, games: dict[str, int], table: str) -> list[Part] | None:
        if table not in games:
            return None
        if read_info(self.path).get("started") != self.info.get("started"):
            raise InputError(
                f"{self.path} has been overwritten by another run since these results were made. Load it again."
            )
        parts = self._parts(table, games[table])
        for gap in gaps([part.games for part in parts], games[table]):
            raise InputError(f"{self.path / table} lacks the part that begins with game {gap.start:,}. {self._mending}")
        return parts

    def _parts(self, table: str, games: int) -> list[Part]:
        """Parts beyond `games` are those that a crash left uncounted."""
        batches = (batch for batch in batches_in(self.path / table) if batch.stop <= games)
        return [Part(batch, partial(self._opened, table, batch)) for batch in batches]

    @contextmanager
    def _opened(self, table: str, games: range) -> Iterator[bytes]:
        name = part_name(table, games)
        with reading(f"The part {self.path / name} of {table}", self._mending):
            content = retrying((self.path / name).read_bytes)
            verify_seal(content, self.seal_label(name), required=self._is_sealed(table, games))
            yield upgrade_part(self.info, table, content)

    # Whether it is whole, and how to make it so.

    def check(self) -> None:
        """Refuses a run that has lost anything but raw tables or inputs, whether or not that is needed just now."""
        if self._has_saved():
            self.read(CHECKPOINTS)
        if not self.complete:
            return
        for name in self.info["checksums"]:
            if name != CHECKPOINTS and not name.startswith(f"{INPUTS}/"):
                self.read(name)
        inner, started = self.inner_runs(), self.info.get("runs_started", {})
        for name in self.info["request"].get("runs", ()):
            if name not in inner or (name in started and read_stored(inner[name]).get("started") != started[name]):
                raise InputError(f"{self.path} has lost its run {name}, which is missing or replaced. {self._mending}")

    def is_intact(self) -> bool:
        """Whether it is complete, and all that it stored is there and undamaged. This reads all of it."""
        try:
            self.check()
            self.tables()
            for name in self.info["checksums"]:
                if name.startswith(f"{INPUTS}/"):
                    self.read(name)
            counted, inner = self._raw_games(self.checkpoints()), list(map(Folder.at, self.inner_runs().values()))
        except InputError:
            return False
        lost = (gaps([part.games for part in self.whole_parts(*each)], each[1]) for each in counted.items())
        return self.complete and not any(lost) and all(run.is_intact() for run in inner)

    def resume_words(self) -> list[str]:
        """The command that finishes it, and plays again what is damaged. Empty if a strategy has no file to load."""
        origins = {record["origin"] for record in self.info["strategies"]}
        trust = ["--trust"] if "file" in origins else []
        words = ["gorilla-sim", self.info["made_by"], "--resume", "--out", str(self.path), *trust]
        return [] if "python" in origins else words

    def how_to_finish(self) -> str:
        """A sentence that ends in the very command, or the very call, that finishes the run."""
        if not (words := self.resume_words()):
            return "To finish it, repeat the call in Python that made it, with resume=True."
        trust = ", trust=True" if "--trust" in words else ""
        call = f"gorilla_sim.{self.info['made_by']}(out={str(self.path)!r}, resume=True{trust})"
        return f"To finish it: {either(command_line(words), call)}"

    @property
    def _mending(self) -> str:
        if words := self.resume_words():
            return f"To play what it held again: {command_line(words)}"
        return f"To play what it held again, repeat the call that made it, with {option('resume', True)}."

    # Which of its files are the user's.

    def is_taken(self, name: str) -> bool:
        """Whether it has something of that name that is not the run's to replace."""
        return os.path.lexists(self.path / name) and (name not in self.info["files"] or self.is_edited(name))

    def is_edited(self, name: str) -> bool:
        return name in self.info["editable"] and not self.holds(name, self.info["editable"][name])

    def likely_unedited(self) -> list[str]:
        """The editable files that have no checksum to tell by, but were last written together with the tables."""
        written = [file.stat().st_mtime for file in (self.path / TABLES).glob("*.parquet")]
        unchecked = (file for file in self.path.iterdir() if self.info["editable"].get(file.name, "") is None)
        return [file.name for file in unchecked if any(abs(file.lstat().st_mtime - at) < TOGETHER for at in written)]

    def holds(self, name: str, expected: str | None) -> bool:
        """Whether it has a file of that name and checksum."""
        return (self.path / name).is_file() and checksum(retrying((self.path / name).read_bytes)) == expected
