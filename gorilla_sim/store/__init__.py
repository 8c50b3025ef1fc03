"""Where a run's games go as they are played: into memory, or into a folder that a crash cannot leave half written."""

import os
import secrets
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout

from gorilla_sim.errors import InputError, RunError
from gorilla_sim.experiment.player import without_arguments
from gorilla_sim.inputs.caller import notice, option
from gorilla_sim.store.folder import INPUTS, REPORT, TABLES, Folder, find_run, reading
from gorilla_sim.store.info import INFO, FileInUse, Info, amended, info_to_json, retrying, to_json
from gorilla_sim.store.results import Later, now
from gorilla_sim.store.tables import (
    CHECKPOINTS,
    INSIDE,
    RAW_TABLES,
    Checkpoints,
    FindParts,
    NewPart,
    Part,
    batches_in,
    checksum,
    gaps,
    is_editable,
    part_name,
    sealed,
    to_parquet,
)
from gorilla_sim.store.upgrade import is_sealed, outdated_raw_tables, outdated_sums

SAMPLE_GAMES = 1000
GAMES = "games"  # the key of a plain run's main job, whose games `run.json` counts
EXAMPLE_GAMES = "telling_games"  # a fact that is too bulky for `run.json`, and gets a file
FROM_CHECKPOINTS = ("run", "batch")  # the kinds whose tables are worked out on loading, and so are only exported


class Store:
    """Keeps everything in memory."""

    def __init__(self) -> None:
        self.checkpoints = Checkpoints()
        self.goes_on = False  # from an earlier run's games
        self._parts: dict[str, list[Part]] = {}

    def begin(self) -> None:
        """The input has proved good, so writing may start."""

    def make_room(self, job: str, games: int, play: Callable[[range], Mapping[str, Later[pa.Table]]]) -> list[range]:
        """Readies a job's raw tables for its first `games` games. Gives the counted games whose parts are lost.

        It refuses to go on from games that are not the job's, whose raw tables `play` gives.
        """
        return []

    def add(self, job: str, games: range, parts: Mapping[str, NewPart]) -> None:
        """Takes the raw tables of a job's next batch."""
        for table, part in parts.items():
            self._parts.setdefault(table, []).append(Part(games, part.open))

    def parts(self) -> FindParts:
        return self._parts.get

    def save(self) -> None:
        """Makes the checkpoints last."""


class FolderStore(Store):
    """Writes a run's folder, in an order that leaves a run to load and resume at every moment.

    Nothing is created or replaced until the first batch has been played, so bad input costs no earlier run. Parts
    are written before the checkpoints that count them; any that a crash leaves uncounted are dropped on resuming.

    `inputs` are files that the run was given and cannot be played again without. The folder is held until `close`.
    """

    def __init__(self, folder: Folder, earlier: Folder | None, inputs: Mapping[str, bytes]) -> None:
        super().__init__()
        self.folder, self.path, self.info, self.begun = folder, folder.path, folder.info, False
        self._earlier, self._held = earlier, ExitStack()
        self._inputs = {f"{INPUTS}/{name}": content for name, content in inputs.items()}
        self._checksums = {name: checksum(content) for name, content in self._inputs.items()}
        self._raw_tables: dict[str, Info] = {}  # for each, its `job` and `checksums_from`
        self._page: list[str] = []  # the earlier run's, if it stands until there is a new one
        self._outdated: set[str] = set()  # its files that stay, but give up their names to new ones
        self.info.update(files=[], editable={}, checksums=self._checksums, raw_tables=self._raw_tables)

    def take_over(self, earlier: Folder, *, resume: bool) -> None:
        """Holds the earlier run's folder from now on. To resume it, takes up its games if they can be used."""
        _ = self._writer
        if not resume:
            return
        self._page = [REPORT] if REPORT in earlier.info["files"] else []
        if earlier.info["method"] != self.info["method"]:
            command = self.info["made_by"]
            notice(f"The method of `{command}` has changed since {self.path} was begun, so it starts again.")
            return
        self.info["started"] = earlier.info.get("started")
        try:
            self.checkpoints = earlier.checkpoints()
        except InputError as error:
            if isinstance(error.__cause__, PermissionError):
                raise
            notice(f"{self.path / CHECKPOINTS} is damaged or missing, so every game is played again.")
            return
        self.goes_on = True
        self.checkpoints.changed = self.checkpoints.total() > 0  # saved again, they have a checksum if they had none
        with reading(self.path):
            for name in outdated_sums(earlier.info):
                self.checkpoints.forget(name)
            for table, raw in earlier.info["raw_tables"].items():
                if played := self.checkpoints.played(raw["job"]):
                    self._raw_tables[table] = {"job": raw["job"], "checksums_from": min(raw["checksums_from"], played)}

    def begin(self) -> None:
        if self.begun:
            return
        if self._earlier:
            self._make_way(self._earlier)
        self._write_info()
        self.begun = True
        self._remove_uncounted_parts()
        for name, content in self._inputs.items():
            self._writer.write(name, content)

    def make_room(self, job: str, games: int, play: Callable[[range], Mapping[str, Later[pa.Table]]]) -> list[range]:
        if not (tables := [table for table, raw in self._raw_tables.items() if raw["job"] == job]):
            return []
        if "games" in tables and self._earlier and not is_sealed(self._earlier.info):
            self._check_same_games(self._earlier.whole_parts("games", self.checkpoints.played(job)), play)
        if games < self.checkpoints.played(job):  # so it goes on from an earlier checkpoint, in other batches
            self.begin()
            self.checkpoints.rewind(job, games)
            self.save()
            self._remove_uncounted_parts()
        counted = self.checkpoints.played(job)
        whole = set.intersection(*({part.games for part in self.folder.whole_parts(each, counted)} for each in tables))
        if lost := gaps(sorted(whole, key=lambda batch: batch.start), counted):
            self.begin()
            for table in tables:
                self._writer.remove_parts(table, lambda batch: batch not in whole)
        return lost

    def add(self, job: str, games: range, parts: Mapping[str, NewPart]) -> None:
        self.begin()
        if new := [table for table in parts if table not in self._raw_tables]:
            self._raw_tables |= {table: {"job": job, "checksums_from": 0} for table in new}
            self._write_info()
        for table, part in parts.items():
            self._write_sealed(part_name(table, games), part.content())

    def parts(self) -> FindParts:
        return self.folder.parts(self.checkpoints)

    def save(self) -> None:
        if self.checkpoints.changed and self.begun:
            self._writer.sync()
            self._write_sealed(CHECKPOINTS, self.checkpoints.to_parquet())
            self._checksums[CHECKPOINTS] = INSIDE
            self._write_info()
            self.checkpoints.changed = False

    def stop(self, why: str) -> None:
        """Saves a run that ends before it is complete."""
        self.save()
        self._remove_uncounted_parts()
        self.info["stopped"] = why
        self._write_info()

    def earlier_page(self) -> str | None:
        """The page that the folder has, if it is the run's own."""
        page = self.path / REPORT
        return page.read_text("utf-8", "replace") if REPORT in self.info["files"] and page.is_file() else None

    def add_page(self, page: str) -> None:
        """For a run that is not finished."""
        if not self.folder.is_taken(REPORT):
            self._writer.add_files(self.info, {REPORT: page.encode()})

    def finish(self, info: Info, tables: Mapping[str, pd.DataFrame], files: Mapping[str, bytes]) -> None:
        """Writes the results, and last of all the `run.json` that says they are complete."""
        stored = {f"{EXAMPLE_GAMES}.json": to_json(info[EXAMPLE_GAMES], indent=None)} if EXAMPLE_GAMES in info else {}
        if info["kind"] not in FROM_CHECKPOINTS:
            info["tables"] = list(tables)
            stored |= {f"{TABLES}/{name}.parquet": to_parquet(frame) for name, frame in tables.items()}
        self.begin()
        self.save()
        if in_the_way := [name for name, content in stored.items() if not self._may_write(name, content)]:
            raise RunError(f"{self.path / in_the_way[0]} is not the run's own file, so it is kept. Move it.")
        if REPORT in self.info["files"] and REPORT not in files:  # so it is the page of fewer games
            self._writer.remove_files(self.folder, [REPORT])
            self.info["files"].remove(REPORT)
        self._writer.add_files(self.info, dict(self._beside_others(files)) | stored)
        checksums = self._checksums | {name: checksum(content) for name, content in stored.items()}
        info.update(checksums=dict(sorted(checksums.items())), files=self.info["files"], editable=self.info["editable"])
        self._writer.write_info({key: value for key, value in info.items() if key != EXAMPLE_GAMES})

    def close(self) -> None:
        self._held.close()

    @cached_property
    def _writer(self) -> "_Writer":
        writer = self._held.enter_context(closing(_Writer(self.path)))
        if find_run(self.path, among_files=True) != self._earlier:
            raise InputError(f"Another run has just written {self.path}. Name another {option('out')}.")
        return writer

    def _check_same_games(self, parts: Iterator[Part], play: Callable[[range], Mapping[str, Later[pa.Table]]]) -> None:
        """A `run.json` with no checksum may have been edited, which its first stored games would show."""
        if part := next(parts, None):
            rows: Any = now(play(part.games[:SAMPLE_GAMES])["games"])
            again = rows["score"].to_pylist()
            if part.read(["score"])["score"][: len(again)].to_pylist() != again:
                raise InputError(
                    f"Cannot resume {self.path}: its {INFO} gives other games than those that it holds, so it is "
                    "damaged or has been edited. Undo the change, or start a new run in another folder."
                )

    def _make_way(self, earlier: Folder) -> None:
        """Removes the earlier run's results, but for a strategy file among them that this run plays."""
        self.info["files"] = self._page
        played = {Path(without_arguments(each["spec"])) for each in self.info["strategies"] if each["origin"] == "file"}
        spared = {*self._page, *(file.name for file in played if file.parent == self.path.resolve())}
        if not self.goes_on:
            self._outdated = set(earlier.likely_unedited()) - spared
            self._writer.clear(earlier, spared)
            return
        self._writer.remove_files(earlier, {*map(str, earlier.info["files"])} - spared)
        for table in outdated_raw_tables(earlier.info):  # so that other tools find one form in the folder
            for part in earlier.whole_parts(table, sys.maxsize):
                with part.open() as content:
                    self._write_sealed(part_name(table, part.games), content)

    def _set_aside(self, file: Path) -> None:
        """So that a script finds the new results under the usual name, and yet no edit is lost."""
        if not os.path.lexists(old := file.with_stem(f"{file.stem}-old")):
            with _writing(file):
                retrying(partial(file.rename, old))
            notice(f"The earlier run's {file.name} is kept as {old}, in case you had edited it.")

    def _beside_others(self, files: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
        """The files, each under a name that replaces nothing of the user's."""
        for wanted, content in files.items():
            name = wanted
            if name in self._outdated and not self._may_write(name, content):
                self._set_aside(self.path / name)
            while not self._may_write(name, content):
                name = f"{Path(name).stem}-new{Path(name).suffix}"
            if name != wanted:
                notice(f"{self.path / wanted} may hold your own work, so it is kept. The new one is {name}, beside it.")
            yield name, content

    def _may_write(self, name: str, content: bytes) -> bool:
        return not self.folder.is_taken(name) or self.folder.holds(name, checksum(content))

    def _remove_uncounted_parts(self) -> None:
        for table in RAW_TABLES:
            counted = self.checkpoints.played(self._raw_tables[table]["job"]) if table in self._raw_tables else 0
            self._writer.remove_parts(table, lambda batch: batch.stop > counted)  # noqa: B023, as it is called at once

    def _write_sealed(self, name: str, parquet: bytes) -> None:
        self._writer.write(name, *sealed(parquet, self.folder.seal_label(name)))

    def _write_info(self) -> None:
        self.info["games"] = self.checkpoints.played(GAMES) if self.info["kind"] == "run" else self.checkpoints.total()
        self._writer.write_info(self.info)


def add_files(path: Path, files: Mapping[str, bytes]) -> None:
    """Adds pages and pictures to a stored run, or else names the file that is in their way and changes nothing."""
    with closing(_Writer(path)) as writer:
        folder = Folder.at(path)
        for name in filter(folder.is_taken, files):
            raise InputError(f"{path / name} is not the run's own file, so it is kept. Move it, and try again.")
        writer.add_files(folder.info, files)


# Each change to a folder is made whole or not at all.

_LOCK, _UNFINISHED, _DISCARDED = ".lock", ".unfinished", ".discarded"
_SUBFOLDERS = (TABLES, INPUTS, *RAW_TABLES)


class _Writer:
    """The right to write one folder. The system takes the lock back when a process dies, so it is never stale."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / _LOCK, timeout=0, thread_local=False)
        with _writing(path):
            path.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except Timeout:
                advice = f"Wait for it, or name another {option('out')}."
                raise InputError(f"Another run is writing {path}. {advice}") from None

    def close(self) -> None:
        self._lock.release()

    def write(self, name: str, *pieces: bytes | memoryview) -> None:
        """The file gets its name only once all of it is on the disk."""
        target, unfinished = self.path / name, self.path / _UNFINISHED
        with _writing(target):
            try:
                target.parent.mkdir(exist_ok=True)
                _remove(unfinished)
                with unfinished.open("xb") as file:
                    file.writelines(pieces)
                    file.flush()
                    os.fsync(file.fileno())
                retrying(partial(unfinished.replace, target))
            finally:
                _remove(unfinished)

    def write_info(self, info: Info) -> None:
        self.write(INFO, info_to_json(info, self.path))

    def add_files(self, info: Info, files: Mapping[str, bytes]) -> None:
        """Lists the files in `run.json` before it writes them, so that they are known for the run's own."""
        edits = {name: checksum(content) for name, content in files.items() if is_editable(name)}
        listed = {"files": sorted({*info["files"], *files}), "editable": info["editable"] | edits}
        info.update(listed)
        self.write(INFO, amended(self.path, listed))
        for name, content in files.items():
            self.write(name, content)

    def sync(self) -> None:
        """Makes the names of the parts last through a power cut, where the system can, before anything counts them."""
        for table in RAW_TABLES:
            with suppress(OSError), ExitStack() as opened:
                opened.callback(os.close, handle := os.open(self.path / table, os.O_RDONLY))
                os.fsync(handle)

    def remove_parts(self, table: str, is_unwanted: Callable[[range], bool]) -> None:
        for games in filter(is_unwanted, batches_in(self.path / table)):
            with _writing(file := self.path / part_name(table, games)):
                _remove(file)
        with suppress(OSError):
            (self.path / table).rmdir()

    def remove_files(self, run: Folder, names: Iterable[str]) -> None:
        """Marks the run as under way and removes those of its files; or changes nothing."""
        with self._removing(run, names):
            pass

    def clear(self, run: Folder, spared: Collection[str]) -> None:
        """Takes the run back to no games played, or changes nothing. Its `run.json` stays, and so do others' files."""
        inner = run.inner_runs().values()
        with ExitStack() as together:
            writers = [together.enter_context(closing(_Writer(path))) for path in inner]
            together.enter_context(self._removing(run, _contents(run) - {*spared}, games=0))
            for writer in writers:
                its = Folder.at(writer.path)
                together.enter_context(writer._removing(its, [*_contents(its), INFO], games=0))
        for path in inner:
            with suppress(OSError):
                (path / _LOCK).unlink(missing_ok=True)
                path.rmdir()

    @contextmanager
    def _removing(self, run: Folder, names: Iterable[str], **changes: object) -> Iterator[None]:
        """Renames the files first. That fails wherever removing them would, and is undone if it or the block fails."""
        places = [self.path, *(self.path / name for name in _SUBFOLDERS if not (self.path / name).is_symlink())]
        with _writing(self.path / INFO):
            before = retrying((self.path / INFO).read_bytes)
        self.write(INFO, amended(self.path, {"status": "incomplete", "stopped": None, **changes}))
        with ExitStack() as undo:
            undo.callback(self.write, INFO, before)
            for name in names:
                with _writing(file := self.path / name):
                    # A folder may come from anyone, so a name that leads anywhere else is passed over.
                    if file.parent in places and file.is_file() and not run.is_edited(name):
                        aside = file.with_name(f".{file.name}.{secrets.token_hex(2)}{_DISCARDED}")
                        retrying(partial(file.rename, aside))
                        undo.callback(retrying, partial(aside.rename, file))
            yield
            undo.pop_all()
        for file in (file for place in places for file in place.glob(f".*{_DISCARDED}")):  # a crash's too
            with suppress(OSError):
                file.unlink()
        for name in _SUBFOLDERS:
            with suppress(OSError):
                (self.path / name).rmdir()


def _contents(run: Folder) -> set[str]:
    parts = (part_name(table, games) for table in RAW_TABLES for games in batches_in(run.path / table))
    return {CHECKPOINTS, *map(str, run.info["files"]), *run.info["checksums"], *parts}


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
