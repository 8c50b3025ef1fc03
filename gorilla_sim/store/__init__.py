"""Where a run's games go as they are played: into memory, or into its folder."""

import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from gorilla_sim.errors import InputError, RunError
from gorilla_sim.experiment.player import without_arguments
from gorilla_sim.inputs.caller import notice, option
from gorilla_sim.store.folder import INPUTS, REPORT, TABLES, Folder, find_run, has_content, is_taken
from gorilla_sim.store.info import INFO, Info, RawTable, seal_label, to_json
from gorilla_sim.store.reading import parts_later, read_checkpoints, reading, whole_batches, whole_parts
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
    part_name,
    sealed,
    to_csv,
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

    def make_room(self, job: str, games: int) -> list[range]:
        """Readies a job's raw tables for its first `games` games. Gives the counted games whose parts are lost."""
        return []

    def check_same_games(self, job: str, play: Callable[[range], Mapping[str, pa.Table]]) -> None:
        """Refuses to go on from games that are not those of the job. `play` gives some games' raw tables."""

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

    `inputs` are files that the run was given and cannot be played again without.
    """

    def __init__(
        self,
        path: Path,
        info: Info,
        earlier: Info | None,
        *,
        resume: bool,
        inputs: Mapping[str, bytes] | None = None,
    ) -> None:
        super().__init__()
        self.path, self.info, self.begun = path, info, False
        self._earlier, self._resume = earlier, resume
        self._inputs = {f"{INPUTS}/{name}": content for name, content in (inputs or {}).items()}
        self._checksums = {name: checksum(content) for name, content in self._inputs.items()}
        self._raw_tables: dict[str, RawTable] = {}
        self._held = self._hold() if earlier else None
        if earlier and resume and earlier["method"] != info["method"]:
            notice(f"The method of `{info['made_by']}` has changed since {path} was begun, so it starts again.")
        elif earlier and resume:
            info["started"] = earlier.get("started")
            try:
                self._take_over(earlier)
            except BaseException:
                self.close()
                raise
        info |= {"files": [], "editable": {}, "checksums": self._checksums, "raw_tables": self._raw_tables}

    def begin(self) -> None:
        if self.begun:
            return
        folder = self._folder
        if self._earlier:
            self._make_way(self._earlier)
        self._write_info()
        self.begun = True
        self._remove_uncounted_parts()
        for name, content in self._inputs.items():
            folder.write(name, content)

    def make_room(self, job: str, games: int) -> list[range]:
        tables = [table for table, raw in self._raw_tables.items() if raw["job"] == job]
        if not tables:
            return []
        if games < self.checkpoints.played(job):  # so it goes on from an earlier checkpoint, in other batches
            self.begin()
            self.checkpoints.rewind(job, games)
            self.save()
            self._remove_uncounted_parts()
        counted = self.checkpoints.played(job)
        whole = set.intersection(*(set(whole_batches(self.path, self.info, table, counted)) for table in tables))
        lost = gaps(sorted(whole, key=lambda batch: batch.start), counted)
        if lost:
            self.begin()
            for table in tables:
                self._folder.remove_parts(table, set(batches_in(self.path / table)) - whole)
        return lost

    def check_same_games(self, job: str, play: Callable[[range], Mapping[str, pa.Table]]) -> None:
        """A `run.json` with no checksum may have been edited, which its first stored games would show."""
        earlier, raw = self._earlier, self._raw_tables.get("games")
        if not earlier or is_sealed(earlier) or not raw or raw["job"] != job:
            return
        if part := next(whole_parts(self.path, earlier, "games", self.checkpoints.played(job)), None):
            again = play(part.games[:SAMPLE_GAMES])["games"]["score"].to_pylist()
            if part.read(["score"])["score"][: len(again)].to_pylist() != again:
                raise InputError(
                    f"Cannot resume {self.path}: its {INFO} gives other games than those that it holds, so it is "
                    "damaged or has been edited. Undo the change, or start a new run in another folder."
                )

    def add(self, job: str, games: range, parts: Mapping[str, NewPart]) -> None:
        self.begin()
        if new := [table for table in parts if table not in self._raw_tables]:
            self._raw_tables |= {table: RawTable(job=job, checksums_from=0) for table in new}
            self._write_info()
        for table, part in parts.items():
            self._write_sealed(part_name(table, games), part.content())

    def parts(self) -> FindParts:
        return parts_later(self.path, self.info, self.checkpoints)

    def save(self) -> None:
        if self.checkpoints.changed and self.begun:
            self._folder.sync()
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
        if not is_taken(self.path, self.info, REPORT):
            self._folder.add_files(self.info, {REPORT: page.encode()})

    def finish(self, info: Info, tables: Mapping[str, pd.DataFrame], files: Mapping[str, bytes]) -> None:
        """Writes the results, and last of all the `run.json` that says they are complete."""
        exports = {f"{name}.csv": to_csv(frame) for name, frame in tables.items()} | dict(files)
        stored = {f"{key}.json": to_json(info[key], indent=None) for key in [EXAMPLE_GAMES] if key in info}
        if info["kind"] not in FROM_CHECKPOINTS:
            info["tables"] = list(tables)
            stored |= {f"{TABLES}/{name}.parquet": to_parquet(frame) for name, frame in tables.items()}
        self.begin()
        self.save()
        if in_the_way := [name for name, content in stored.items() if not self._may_write(name, content)]:
            raise RunError(f"{self.path / in_the_way[0]} is not the run's own file, so it is kept. Move it.")
        if REPORT in self.info["files"] and REPORT not in exports:  # so it is the page of fewer games
            self._folder.remove_files(self.info, [REPORT])
            self.info["files"].remove(REPORT)
        self._folder.add_files(self.info, dict(self._beside_others(exports)) | stored)
        checksums = self._checksums | {name: checksum(content) for name, content in stored.items()}
        info |= {"checksums": dict(sorted(checksums.items())), "raw_tables": self._raw_tables}
        info |= {key: self.info[key] for key in ("files", "editable")}
        self._folder.write_info({key: value for key, value in info.items() if key != EXAMPLE_GAMES})

    def close(self) -> None:
        if self._held:
            self._held.release()

    @property
    def _folder(self) -> Folder:
        self._held = self._held or self._hold()
        return self._held

    def _hold(self) -> Folder:
        folder = Folder(self.path)
        if find_run(self.path, among_files=True) != self._earlier:
            folder.release()
            raise InputError(f"Another run has just written {self.path}. Name another {option('out')}.")
        return folder

    def _make_way(self, earlier: Info) -> None:
        """Removes the earlier run's results. If it is resumed, its page stands until there is a new one."""
        self.info["files"] = [REPORT] if self._resume and REPORT in earlier["files"] else []
        played = {Path(without_arguments(each["spec"])) for each in self.info["strategies"] if each["origin"] == "file"}
        spared = {*self.info["files"], *(file.name for file in played if file.parent == self.path.resolve())}
        if not self.goes_on:
            self._folder.clear(earlier, spared)
            return
        self._folder.remove_files(earlier, {*map(str, earlier["files"])} - spared)
        for table in outdated_raw_tables(earlier):  # so that other tools find one form in the folder
            for part in whole_parts(self.path, earlier, table, sys.maxsize):
                with part.open() as content:
                    self._write_sealed(part_name(table, part.games), content)

    def _beside_others(self, files: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
        """The files, each under a name that replaces nothing of the user's."""
        for wanted, content in files.items():
            name = wanted
            while not self._may_write(name, content):
                name = f"{Path(name).stem}-new{Path(name).suffix}"
            if name != wanted:
                notice(f"{self.path / wanted} may hold your own work, so it is kept. The new one is {name}, beside it.")
            yield name, content

    def _may_write(self, name: str, content: bytes) -> bool:
        return not is_taken(self.path, self.info, name) or has_content(self.path / name, checksum(content))

    def _take_over(self, earlier: Info) -> None:
        try:
            self.checkpoints = read_checkpoints(self.path, earlier)
            for name in outdated_sums(earlier):
                self.checkpoints.forget(name)
        except InputError as error:
            if isinstance(error.__cause__, PermissionError):
                raise
            notice(f"{self.path / CHECKPOINTS} is damaged or missing, so every game is played again.")
            return
        self.goes_on = True
        self.checkpoints.changed = self.checkpoints.total() > 0  # saved again, they have a checksum if they had none
        with reading(self.path):
            for table, raw in earlier["raw_tables"].items():
                if played := self.checkpoints.played(raw["job"]):
                    first = min(raw["checksums_from"], played)
                    self._raw_tables[table] = RawTable(job=raw["job"], checksums_from=first)

    def _remove_uncounted_parts(self) -> None:
        for table in RAW_TABLES:
            counted = self.checkpoints.played(self._raw_tables[table]["job"]) if table in self._raw_tables else 0
            self._folder.remove_parts(table, [games for games in batches_in(self.path / table) if games.stop > counted])

    def _write_sealed(self, name: str, parquet: bytes) -> None:
        self._folder.write(name, sealed(parquet, seal_label(self.info, name)))

    def _write_info(self) -> None:
        self.info["games"] = self.checkpoints.played(GAMES) if self.info["kind"] == "run" else self.checkpoints.total()
        self._folder.write_info(self.info)
