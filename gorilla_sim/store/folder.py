"""A run's folder on disk: where it goes, who may write it, and writing that a crash cannot leave half done."""

import os
import re
import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import option
from gorilla_sim.store.info import INFO, FileInUse, Info, info_to_json, read_info, read_stored, retrying, stored_to_json
from gorilla_sim.store.tables import CHECKPOINTS, RAW_TABLES, batches_in, checksum, is_editable, part_name

TABLES, INPUTS, REPORT = "tables", "inputs", "report.html"
_LOCK, _UNFINISHED, _DISCARDED = ".lock", ".unfinished", ".discarded"
_SUBFOLDERS = (TABLES, INPUTS, *RAW_TABLES)
_UNDER_WAY = {"status": "incomplete", "stopped": None}
_NO_GAMES = _UNDER_WAY | {"games": 0}
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # Windows allows no folder of these names


def folder_name(name: str) -> str:
    """The name as every file system takes it."""
    safe = re.sub(r"[^\w-]+", "-", name)[:50].strip("-") or "run"
    return f"{safe}-run" if _DEVICES.fullmatch(safe) else safe


def new_folder(name: str) -> Path:
    """An unused place under `runs/`, also for runs that start in the same second. Nothing is created."""
    return Path("runs", f"{folder_name(name)}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}")


def find_run(path: Path, *, among_files: bool = False) -> Info | None:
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
            return read_info(path)
        if nearest == path and not among_files and any(not file.name.startswith(".") for file in path.iterdir()):
            raise InputError(f"{out} holds files and is not a run's folder. Name a new or empty folder.")
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}. Name another folder.") from None
    return None


class Folder:
    """The right to write one folder. The system takes the lock back when a process dies, so it is never stale."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / _LOCK, timeout=0, thread_local=False)
        with _writing(path):
            path.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise InputError(
                    f"Another run is writing {path}. Wait for it, or name another {option('out')}."
                ) from None

    def __enter__(self) -> "Folder":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        self._lock.release()

    def write(self, name: str, content: bytes) -> None:
        """The file gets its name only once all of it is on the disk."""
        target, unfinished = self.path / name, self.path / _UNFINISHED
        with _writing(target):
            try:
                target.parent.mkdir(exist_ok=True)
                _remove(unfinished)
                with unfinished.open("xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                retrying(partial(unfinished.replace, target))
            finally:
                _remove(unfinished)

    def write_info(self, info: Info) -> None:
        self.write(INFO, info_to_json(info, self.path))

    def amend_info(self, changes: Mapping[str, object]) -> None:
        """Changes some keys of `run.json`, and leaves it in the format that it has."""
        self.write(INFO, stored_to_json(read_stored(self.path) | dict(changes)))

    def add_files(self, info: Info, files: Mapping[str, bytes]) -> None:
        """Lists the files in `run.json` before it writes them, so that they are known for the run's own."""
        info["files"] = sorted({*info["files"], *files})
        edits = {name: checksum(content) for name, content in files.items() if is_editable(name)}
        info["editable"] = info["editable"] | edits
        self.amend_info({key: info[key] for key in ("files", "editable")})
        for name, content in files.items():
            self.write(name, content)

    def sync(self) -> None:
        """Makes the names of the parts last through a power cut, where the system can, before anything counts them."""
        for table in RAW_TABLES:
            with suppress(OSError):
                handle = os.open(self.path / table, os.O_RDONLY)
                try:
                    os.fsync(handle)
                finally:
                    os.close(handle)

    def remove_parts(self, table: str, batches: Iterable[range]) -> None:
        for file in (self.path / part_name(table, games) for games in batches):
            with _writing(file):
                _remove(file)
        with suppress(OSError):
            (self.path / table).rmdir()

    def remove_files(self, info: Info, names: Iterable[str]) -> None:
        """Marks a run as under way and removes those of its files; or changes nothing."""
        with ExitStack() as undo:
            self._set_aside(info, _UNDER_WAY, names, undo)
            undo.pop_all()
        self._sweep()

    def clear(self, info: Info, spared: Collection[str] = ()) -> None:
        """Takes a run back to no games played, or changes nothing. Its `run.json` stays, and so do others' files."""
        inner = list(inner_runs(self.path, info).values())
        with ExitStack() as locks:
            folders = [locks.enter_context(Folder(path)) for path in inner]
            with ExitStack() as undo:
                self._set_aside(info, _NO_GAMES, self._contents(info) - {*spared}, undo)
                for folder in folders:
                    its = read_info(folder.path)
                    folder._set_aside(its, _NO_GAMES, [*folder._contents(its), INFO], undo)
                undo.pop_all()
            for folder in (self, *folders):
                folder._sweep()
        for path in inner:
            with suppress(OSError):
                (path / _LOCK).unlink(missing_ok=True)
                path.rmdir()

    def _contents(self, info: Info) -> set[str]:
        parts = (part_name(table, games) for table in RAW_TABLES for games in batches_in(self.path / table))
        return {CHECKPOINTS, *map(str, info["files"]), *info["checksums"], *parts}

    def _set_aside(self, info: Info, changes: Mapping[str, object], names: Iterable[str], undo: ExitStack) -> None:
        """Renames files that are to go. That fails wherever removing them would, and unlike it can be undone."""
        with _writing(self.path / INFO):
            before = retrying((self.path / INFO).read_bytes)
        self.amend_info(changes)
        undo.callback(self.write, INFO, before)
        places = self._places()
        for name in names:
            with _writing(file := self.path / name):
                # A folder may come from anyone, so a name that leads anywhere else is passed over.
                if file.parent in places and file.is_file() and not _is_edited(self.path, info, name):
                    aside = file.with_name(f".{file.name}.{secrets.token_hex(2)}{_DISCARDED}")
                    retrying(partial(file.rename, aside))
                    undo.callback(retrying, partial(aside.rename, file))

    def _sweep(self) -> None:
        """Removes what has been set aside, by this run or by one that crashed."""
        for place in self._places():
            for file in place.glob(f".*{_DISCARDED}"):
                with suppress(OSError):
                    file.unlink()
        for name in _SUBFOLDERS:
            with suppress(OSError):
                (self.path / name).rmdir()

    def _places(self) -> list[Path]:
        """Where the run's own files lie."""
        return [self.path, *(self.path / name for name in _SUBFOLDERS if not (self.path / name).is_symlink())]


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        advice = " If another program has it open, close it there and try again." if target.is_file() else ""
        raise FileInUse(f"Cannot write {target}: {error.strerror}.{advice}") from error
    except OSError as error:
        raise RunError(f"Cannot write {target}: {error.strerror or error}.") from error


def _remove(file: Path) -> None:
    retrying(partial(file.unlink, missing_ok=True))


def inner_runs(path: Path, info: Info) -> dict[str, Path]:
    """The folders of those of a batch's runs that have begun, by name."""
    folders = {name: path / folder_name(name) for name in info["request"].get("runs", ())}
    return {name: folder for name, folder in folders.items() if (folder / INFO).is_file() and not folder.is_symlink()}


def is_taken(path: Path, info: Info, name: str) -> bool:
    """Whether the folder has something of that name that is not the run's to replace."""
    return os.path.lexists(path / name) and (name not in info["files"] or _is_edited(path, info, name))


def _is_edited(path: Path, info: Info, name: str) -> bool:
    return name in info["editable"] and not has_content(path / name, info["editable"][name])


def has_content(file: Path, expected: str | None) -> bool:
    """Whether it has that checksum."""
    return file.is_file() and checksum(retrying(file.read_bytes)) == expected


def add_files(path: Path, files: Mapping[str, bytes]) -> None:
    """Adds pages and pictures to a stored run, or else names the file that is in their way and changes nothing."""
    with Folder(path) as folder:
        info = read_info(path)
        for name in files:
            if is_taken(path, info, name):
                raise InputError(f"{path / name} is not the run's own file, so it is kept. Move it, and try again.")
        folder.add_files(info, files)
