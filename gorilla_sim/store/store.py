"""Where a run's games go as they are played: into memory, or into its folder."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from gorilla_sim.errors import InputError
from gorilla_sim.store.checkpoints import Checkpoints
from gorilla_sim.store.folder import CHECKPOINTS, TABLES, Folder, find_run
from gorilla_sim.store.info import EXAMPLE_GAMES, Info, read_info, to_json
from gorilla_sim.store.parts import RAW_TABLES, Part, part_name, parts_in
from gorilla_sim.store.tables import to_csv, to_parquet

GAMES, FORCED = "games", "forced"  # the keys of `run`'s two jobs; the raw tables are those of the first

FindParts = Callable[[], Mapping[str, list[Part]]]


class Store:
    """Keeps everything in memory."""

    def __init__(self) -> None:
        self.checkpoints = Checkpoints()
        self._parts: dict[str, list[Part]] = {}

    def begin(self) -> None:
        """The input has proved good, so writing may start."""

    def add(self, games: range, parts: Mapping[str, bytes]) -> None:
        """Takes the raw tables of the next batch."""
        for table, content in parts.items():
            self._parts.setdefault(table, []).append(Part(games, content))

    def parts(self) -> FindParts:
        return partial(dict, self._parts)

    def save(self) -> None:
        """Makes all that is in the ledger last."""


class FolderStore(Store):
    """Writes a run's folder, in an order that leaves a run to load and resume at every moment.

    Nothing is created or replaced until the first batch has been played, so bad input costs no earlier run. Parts
    are written before the ledger that counts them; any that a crash leaves uncounted are dropped on resuming.
    """

    def __init__(self, path: Path, info: Info, earlier: Info | None, *, resume: bool) -> None:
        super().__init__()
        self.path, self.info, self.begun = path, info, False
        self._earlier, self._resume = earlier, resume
        self._held = self._hold() if earlier else None
        if earlier and resume:
            try:
                self.checkpoints = read_checkpoints(path, earlier)
                stored_parts(path, earlier, self.checkpoints.played(GAMES))
            except BaseException:
                self.close()
                raise

    @property
    def _folder(self) -> Folder:
        self._held = self._held or self._hold()
        return self._held

    def _hold(self) -> Folder:
        folder = Folder(self.path)
        if find_run(self.path, among_files=True) != self._earlier:
            folder.release()
            raise InputError(f"Another run has just written {self.path}. Name another --out.")
        return folder

    def begin(self) -> None:
        if self.begun:
            return
        folder, earlier = self._folder, self._earlier
        if earlier and self._resume:
            # Its exports are about to be out of date.
            folder.write_info(earlier | {"status": "incomplete", "stopped": None})
            folder.remove_files(earlier["files"])
            folder.remove_parts(self.checkpoints.played(GAMES))
        elif earlier:
            folder.clear(earlier)
        self._write_info()
        self.begun = True

    def add(self, games: range, parts: Mapping[str, bytes]) -> None:
        self.begin()
        for table, content in parts.items():
            self._folder.write(f"{table}/{part_name(games)}", content)

    def parts(self) -> FindParts:
        return parts_later(self.path, self.info, self.checkpoints.played(GAMES))

    def save(self) -> None:
        if self.checkpoints.changed and self.begun:
            self._folder.sync()
            self._folder.write(CHECKPOINTS, self.checkpoints.to_parquet())
            self.checkpoints.changed = False
            self._write_info()

    def stop(self, why: str) -> None:
        """Saves a run that ends before it is complete."""
        self.save()
        self._folder.remove_parts(self.checkpoints.played(GAMES))
        self.info["stopped"] = why
        self._write_info()

    def finish(self, info: Info, tables: Mapping[str, pd.DataFrame], published: Mapping[str, bytes]) -> None:
        """Writes the results, and last of all the `run.json` that says they are complete."""
        files = {f"{name}.csv": to_csv(frame) for name, frame in tables.items()} | dict(published)
        if info["kind"] not in ("run", "batch"):  # whose tables are worked out from the ledger
            info["tables"] = list(tables)
            files |= {f"{TABLES}/{name}.parquet": to_parquet(frame) for name, frame in tables.items()}
        if EXAMPLE_GAMES in info:
            files[f"{EXAMPLE_GAMES}.json"] = to_json(info[EXAMPLE_GAMES], indent=None)
        listing = self.info
        if self._earlier and self._has_nothing_new(self._earlier):
            listing = self._earlier
        else:
            self.begin()
        self._folder.add_files(listing, files)
        info["files"] = listing["files"]
        self._folder.write_info(info)

    def close(self) -> None:
        if self._held:
            self._held.release()

    def _has_nothing_new(self, earlier: Info) -> bool:
        same = earlier["status"] == "complete" and earlier["request"] == self.info["request"]
        return self._resume and same and not self.begun

    def _write_info(self) -> None:
        self.info["games"] = self.checkpoints.played(GAMES) if self.info["kind"] == "run" else self.checkpoints.total()
        self._folder.write_info(self.info)


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Turns whatever a damaged file raises into one message."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, pa.ArrowException) as error:
        raise InputError(f"{file} is damaged or incomplete, and cannot be read: {error}") from error


def read_checkpoints(path: Path, info: Info) -> Checkpoints:
    file = path / CHECKPOINTS
    with reading(file):
        due = info["kind"] == "run" and info["status"] == "complete"
        return Checkpoints.from_parquet(file.read_bytes()) if due or file.exists() else Checkpoints()


def parts_later(path: Path, info: Info, games: int) -> FindParts:
    """A folder may hold thousands of parts, so they are looked for only when a raw table is read."""
    return partial(_parts_if_same_run, path.absolute(), info, games)


def _parts_if_same_run(path: Path, info: Info, games: int) -> dict[str, list[Part]]:
    if read_info(path).get("started") != info.get("started"):
        raise InputError(f"{path} has been overwritten by another run since these results were made. Load it again.")
    return stored_parts(path, info, games)


def stored_parts(path: Path, info: Info, games: int) -> dict[str, list[Part]]:
    """The parts of each raw table that the run keeps, for its first `games` games. Refuses a table with a gap."""
    found = {}
    for table in kept_tables(info):
        found[table] = [part for part in parts_in(path / table) if part.games.stop <= games]
        stops = [0, *(part.games.stop for part in found[table])]
        starts = [*(part.games.start for part in found[table]), games]
        for stop, start in zip(stops, starts, strict=True):
            if stop != start:
                raise InputError(
                    f"{path / table} lacks the part that begins with game {stop:,}. "
                    f"Put it back, or play the run again with: gorilla-sim run {path / 'run.json'}"
                )
    return found


def kept_tables(info: Info) -> tuple[str, ...]:
    keep = info["request"].get("keep") if info["kind"] == "run" else None
    return RAW_TABLES if keep == "all" else RAW_TABLES[:1] if keep == "games" else ()
