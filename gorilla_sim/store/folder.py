"""A run's folder on disk: where it goes, who may write it, and writing that a crash cannot leave half done."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from gorilla_sim.errors import InputError, RunError
from gorilla_sim.store.info import INFO, Info, info_to_json, read_info
from gorilla_sim.store.parts import RAW_TABLES, parts_in

CHECKPOINTS = "tallies.parquet"
TABLES = "tables"
_LOCK, _UNFINISHED = ".lock", ".unfinished"
_REPLAY = re.compile(r"game-\d+\.html")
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
    try:
        nearest = next(place for place in (path, *path.absolute().parents) if place.is_symlink() or place.exists())
        if not nearest.is_dir():
            raise InputError(f"--out {path}: {nearest} is not a folder. Name a new or empty folder.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"--out {path}: you may not write in {nearest}. Name another folder.")
        if (path / INFO).exists():
            return read_info(path)
        if nearest == path and not among_files and any(not file.name.startswith(".") for file in path.iterdir()):
            raise InputError(f"--out {path} holds files and is not a run's folder. Name a new or empty folder.")
    except OSError as error:
        raise InputError(f"--out {path}: {error.strerror}. Name another folder.") from None
    return None


class Folder:
    """The right to write one folder. The system takes the lock back when a process dies, so it is never stale."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / _LOCK, timeout=0, thread_local=False)
        with self._reporting(path):
            path.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                raise InputError(f"Another run is writing {path}. Wait for it, or name another --out.") from None

    def __enter__(self) -> "Folder":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def release(self) -> None:
        self._lock.release()

    def write(self, name: str, content: bytes) -> None:
        """The file gets its name only once all of it is on the disk."""
        target, unfinished = self.path / name, self.path / _UNFINISHED
        with self._reporting(target):
            try:
                target.parent.mkdir(exist_ok=True)
                unfinished.unlink(missing_ok=True)
                with unfinished.open("xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                unfinished.replace(target)
            finally:
                unfinished.unlink(missing_ok=True)

    def write_info(self, info: Info) -> None:
        self.write(INFO, info_to_json(info))

    def add_files(self, info: Info, files: Mapping[str, bytes]) -> None:
        """Lists the files in `run.json` before it writes them, so that they are known for the run's own."""
        info["files"] = sorted({*info["files"], *files})
        self.write_info(info)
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

    def remove_files(self, names: Iterable[object]) -> None:
        """`run.json` may have been edited, so a name that leads out of the folder is passed over."""
        home = self.path.resolve()
        with self._reporting(self.path):
            for file in (self.path / str(name) for name in names):
                if file.parent.resolve() in (home, home / TABLES) and not file.is_dir():
                    file.unlink(missing_ok=True)
        with suppress(OSError):
            (self.path / TABLES).rmdir()

    def remove_parts(self, first_game: int) -> None:
        """Removes the parts from that game on, last first, so that those left have no gap."""
        for table in RAW_TABLES:
            with self._reporting(self.path / table):
                for part in reversed(parts_in(self.path / table)):
                    if part.games.stop > first_game and isinstance(part.content, Path):
                        part.content.unlink()
            with suppress(OSError):
                (self.path / table).rmdir()

    def clear(self, info: Info) -> None:
        """Takes a run back to no games played. Its `run.json` stays, and so do all files that are not its own."""
        self.write_info(info | {"status": "incomplete", "stopped": None, "games": 0})
        replays = [file.name for file in self.path.glob("game-*.html") if _REPLAY.fullmatch(file.name)]
        self.remove_files([CHECKPOINTS, *info["files"], *replays])
        self.remove_parts(0)
        for path in inner_runs(self.path, info).values():
            with Folder(path) as inner:
                inner.clear(read_info(path))
                inner.remove_files([INFO])
            with suppress(OSError):
                (path / _LOCK).unlink(missing_ok=True)
                path.rmdir()

    @contextmanager
    def _reporting(self, target: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RunError(f"Cannot write {target}: {error.strerror or error}.") from error


def inner_runs(path: Path, info: Info) -> dict[str, Path]:
    """The folders of those of a batch's runs that have begun, by name."""
    names = info["request"].get("runs", ()) if info["kind"] == "batch" else ()
    folders = {name: path / folder_name(name) for name in names}
    return {name: folder for name, folder in folders.items() if (folder / INFO).is_file() and not folder.is_symlink()}


def add_files(path: Path, files: Mapping[str, bytes]) -> None:
    """Adds files, such as pictures drawn again, to a stored run."""
    with Folder(path) as folder:
        folder.add_files(read_info(path), files)
