"""The score book on disk: the user's own CSV, and beside it who is in the family and how old the children are.

Each change rests on a version, is read back as the commands would read it, and replaces the file in one step.
"""

import csv
import io
import json
import os
import re
import shutil
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Annotated, NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from pydantic import Field, TypeAdapter, ValidationError

from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import AGES
from gorilla_sim.sheets.cells import MAX_BYTES
from gorilla_sim.sheets.scores import Game, Layout, ScoreSheet, read_book

YEARS = [int(tempo.removeprefix("age")) for tempo in AGES]
UNDO_STEPS = 20
REMEMBERED_CHANGES = 1000
LOCK_SECONDS = 2
BOM = "\ufeff"  # Excel takes a file for UTF-8 only with it
HEADINGS = {"score": "Score", "head_start": "Head start", "delay": "Delay", "game": "Game"}

Age = Annotated[int, Field(ge=YEARS[0], le=YEARS[-1])] | None  # None for a grown-up
_PEOPLE = TypeAdapter(dict[str, Age])


class Stale(InputError):
    """A change rests on a state of the book that is no more."""

    def __init__(self) -> None:
        super().__init__("The book has changed meanwhile, so nothing was saved. Look at its games, and try again.")


class CannotExtend(InputError):
    """The file would have to be rewritten. A new book can be started from it."""


class Reading(NamedTuple):
    """What the user has settled about a sheet that leaves doubt."""

    columns: str | tuple[str, ...] | None = None
    any_totals: bool = False

    def sheet(self, name: str, content: bytes) -> ScoreSheet:
        return read_book(name, content, self.columns, any_totals=self.any_totals)


@dataclass(frozen=True)
class Contents:
    """The book at one moment."""

    name: str
    version: str
    reading: Reading
    content: bytes | None  # None if there is no file yet
    sheet: ScoreSheet | None  # None too if it cannot be read
    ages: Mapping[str, Age]  # of everyone, in the order of their colours
    unreadable: str = ""  # why

    @property
    def games(self) -> Sequence[Game]:
        return self.sheet.games if self.sheet else ()

    @property
    def problem(self) -> str:
        """Why no game can be saved, if none can."""
        if self.sheet and not self.sheet.layout:
            return f"Games cannot be added to {self.name} as it is, and it is never rewritten."
        return self.unreadable


class Book:
    def __init__(self, path: Path, columns: str | None = None, any_totals: bool = False) -> None:
        self.path, self._reading = path, Reading(columns, any_totals)
        self.lock = threading.RLock()
        self._done: deque[str] = deque(maxlen=REMEMBERED_CHANGES)
        self._undoable: deque[tuple[bytes | None, bytes, Reading]] = deque(maxlen=UNDO_STEPS)  # before and after

    def read(self) -> Contents:
        with self.lock:
            try:
                return _contents(
                    self.path.name, _bytes_of(self.path), _bytes_of(_people_file(self.path)), self._reading
                )
            except OSError as error:
                return Contents(
                    self.path.name, "", Reading(), None, None, {}, f"Cannot read {self.path.name}: {error.strerror}."
                )

    def change(self, change_id: str, version: str, make: Callable[[Contents], None]) -> None:
        """Makes the change once, however often it is asked for, and only if the book is still at that version."""
        with self._alone():
            if change_id in self._done:
                return
            if (now := self.read()).version != version:
                raise Stale
            if now.unreadable:
                raise InputError(now.unreadable)
            make(now)
            self._done.append(change_id)

    def add(self, now: Contents, game: Game) -> None:
        self._edit(now, lambda editor: editor.add(game), None, game)

    def correct(self, now: Contents, index: int, game: Game) -> None:
        if game.scores.keys() != _game_at(now, index).scores.keys():
            raise InputError("A correction keeps the game's players. To change them, remove it and enter it again.")
        self._edit(now, lambda editor: editor.correct(index, game), now.games[index], game)

    def remove(self, now: Contents, index: int) -> None:
        self._edit(now, lambda editor: editor.remove(index), _game_at(now, index), None)

    def can_undo(self, now: Contents) -> bool:
        with self.lock:
            return bool(self._undoable) and self._undoable[-1][1] == now.content

    def undo(self, now: Contents) -> None:
        if not self.can_undo(now):
            raise InputError("There is nothing to undo: the book was last changed somewhere else.")
        self._replace(now, self.path, self._undoable[-1][0])
        self._reading = self._undoable.pop()[2]

    def note_people(self, now: Contents, ages: Mapping[str, Age]) -> None:
        self._replace(now, _people_file(self.path), json.dumps(ages, ensure_ascii=False, indent=1).encode())

    def start_anew(self, now: Contents) -> None:
        """Copies the games into a new file, which is the book from then on."""
        names = (f"{self.path.stem}{ending}.csv" for ending in ("", "-book", *(f"-book-{n}" for n in range(2, 100))))
        path = next((path for path in map(self.path.with_name, names) if not os.path.lexists(path)), None)
        if not (path and now.sheet):
            raise InputError(f"No book can be started from {now.name}.")
        for name in now.sheet.names:
            check_can_head_a_column(name)
        content = new_book(now.sheet.names, now.games)
        _read_back(path.name, content, Reading(), now.games)
        self._replace(now, path, content)
        self.path, self._reading = path, Reading()
        self.note_people(self.read(), now.ages)

    def _edit(self, now: Contents, edit: Callable[["Editor"], None], old: Game | None, new: Game | None) -> None:
        content = now.content if now.sheet and now.content else new_book([*new.scores] if new else [])
        sheet = now.sheet or read_book(now.name, content)
        if not sheet.layout:
            raise CannotExtend(now.problem)
        edit(editor := Editor(content, sheet, sheet.layout))
        games = [*(game for game in now.games if game is not old), *filter(None, [new])]
        reading = self._reading
        if reading.columns and new:  # a newcomer's column is a player's too
            reading = reading._replace(columns=tuple(dict.fromkeys([*sheet.names, *new.scores])))
        try:
            content = editor.content()
        except UnicodeEncodeError:
            raise CannotExtend(f"{now.name} is saved in an encoding that cannot spell these names.") from None
        _read_back(now.name, content, reading, games)
        self._replace(now, self.path, content)
        self._reading = reading
        self._undoable.append((now.content, content, now.reading))

    def _replace(self, now: Contents, path: Path, content: bytes | None) -> None:
        """A crash or a full disk leaves the old file or the new one, whole."""
        path = path.resolve()  # so that a link stays a link
        draft = path.with_name(f".{path.name}.saving")
        try:
            draft.unlink(missing_ok=True)
            with draft.open("xb") as file:
                if path.exists():
                    path.open("ab").close()  # replacing would get round a file's being read-only
                    shutil.copymode(path, draft)
                file.write(content or b"")
                file.flush()
                os.fsync(file.fileno())
            if self.read().version != now.version:  # a spreadsheet takes no lock, so look at the last moment
                raise Stale
            if content is None:
                path.unlink()
            else:
                draft.replace(path)
            _sync_folder(path.parent)
        except OSError as error:
            advice = "If a spreadsheet has it open, close that" if isinstance(error, PermissionError) else "Mend that"
            raise RunError(f"{path.name} could not be saved: {error.strerror}. {advice}, and try again.") from None
        finally:
            with suppress(OSError):
                draft.unlink(missing_ok=True)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Keeps out other threads, and a second server with the same book."""
        name = sha256(os.fsencode(self.path.resolve())).hexdigest()[:16]
        try:
            with self.lock, FileLock(user_cache_path("gorilla-sim") / f"book-{name}.lock", timeout=LOCK_SECONDS):
                yield
        except Timeout:
            raise RunError("Another gorilla-sim is saving this book. Try again.") from None


def check_can_head_a_column(name: str) -> None:
    """Refuses a name that a spreadsheet would run, or that the commands would not read as a player's."""
    if name.startswith(("=", "+", "-", "@")):
        raise InputError(f"A spreadsheet would take {quoted(name)} for a formula. Begin the name with a letter.")
    other = "Ben" if fold_key(name) == "ann" else "Ann"
    game = Game("", {name: 31, other: 22})
    try:
        _read_back("a book", new_book([name, other], [game]), Reading(), [game])
    except CannotExtend:
        raise InputError(f"A score sheet would not read {quoted(name)} as a player. Add to the name.") from None


def _read_back(name: str, content: bytes, reading: Reading, games: Sequence[Game]) -> None:
    def facts(games: Sequence[Game]) -> Counter[object]:
        entries = (
            frozenset((name, score, game.head_starts.get(name, 0)) for name, score in game.scores.items())
            for game in games
        )
        return Counter(entries)

    try:
        found = reading.sheet(name, content).games
    except InputError as error:
        raise CannotExtend(f"Nothing was saved, since {name} could then not be read. {error}") from None
    if facts(found) != facts(games):
        raise CannotExtend(f"Nothing was saved, since the games in {name} would then be misread.")


@lru_cache(maxsize=2)
def _contents(name: str, content: bytes | None, people: bytes | None, reading: Reading) -> Contents:
    version = sha256(repr((name, content, people)).encode()).hexdigest()[:24]
    try:
        sheet = reading.sheet(name, content) if content and content.strip() else None
        noted = _PEOPLE.validate_json(people or "{}")
    except InputError as error:
        return Contents(name, version, reading, content, None, {}, str(error))
    except ValidationError:
        problem = f"{_people_file(Path(name))} is damaged. Delete it, and give the ages again."
        return Contents(name, version, reading, content, None, {}, problem)
    headed = [name for name, field in sheet.layout.lines if name and field == "score"] if sheet and sheet.layout else []
    spelt = {fold_key(name): name for name in (*headed, *(sheet.names if sheet else ()))}
    ages = {spelt.get(fold_key(name), name): age for name, age in noted.items()}
    return Contents(name, version, reading, content, sheet, ages | {name: ages.get(name) for name in spelt.values()})


def _game_at(now: Contents, index: int) -> Game:
    if not 0 <= index < len(now.games):
        raise InputError(f"There is no game {index + 1}. The book has {len(now.games)}.")
    return now.games[index]


def _people_file(book: Path) -> Path:
    return book.with_name(f"{book.stem}.people.json")


def _bytes_of(path: Path) -> bytes | None:
    """One byte past the limit at most, which is enough to be refused."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(MAX_BYTES + 1)
    return None


def _sync_folder(folder: Path) -> None:
    """So that the new name outlasts a power cut. Windows cannot, and need not."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def new_book(names: Sequence[str], games: Sequence[Game] = ()) -> bytes:
    """A sheet with a column for each player, in a form that can always be extended."""
    delayed = [name for name in names if any(game.delays.get(name) for game in games)]
    handicaps = [*(_heading(name, "head_start") for name in names), *(_heading(name, "delay") for name in delayed)]
    rows = [["Game", "Date", *names, *handicaps]]
    for number, game in enumerate(games, 1):
        rows.append(
            [
                str(number),
                "" if game.label.isdigit() else game.label.lstrip("=+-@"),
                *(_score(game.scores[name]) if name in game.scores else "" for name in names),
                *(_handicap(game.head_starts.get(name)) for name in names),
                *(_handicap(game.delays.get(name)) for name in delayed),
            ]
        )
    return (BOM + _written(rows, ",", "\r\n")).encode()


class Editor:
    """Changes one game of a sheet, and leaves every other row and column as it was typed.

    In a sheet with a row for each player, the "rows" here are the file's columns.
    """

    def __init__(self, content: bytes, sheet: ScoreSheet, layout: Layout) -> None:
        self._sheet, self._layout, self._lines = sheet, layout, dict(layout.lines)
        text = content.decode(layout.encoding)
        self._mark = BOM if text.startswith(BOM) else ""
        self._ending = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\r\n"
        stream, start = io.StringIO(text := text.removeprefix(BOM), newline=""), 0
        self._rows: list[list[str]] = []
        self._as_typed: dict[int, tuple[list[str], list[str], str]] = {}  # by a row's id: itself, a copy, and its text
        for row in csv.reader(iter(stream.readline, ""), delimiter=layout.delimiter, skipinitialspace=True):
            self._rows.append(row)
            self._as_typed[id(row)] = row, row.copy(), text[start : (start := stream.tell())]

    def add(self, game: Game) -> None:
        is_long, first = self._layout.kind == "long", self._layout.end
        rows = {name: first + at * is_long for at, name in enumerate(game.scores)}
        number = self._next_number()
        for row in sorted(set(rows.values())):
            self._insert(row)
            if ("", "date") in self._lines:
                self._put(row, "", "date", date.today().isoformat())
            if ("", "game") in self._lines or is_long:  # where nothing else parts two games of one day
                self._put(row, "", "game", number)
        for name, row in rows.items():
            if is_long:
                self._put(row, "", "player", name)
            if any(earlier.delays.get(name) for earlier in self._sheet.games[-1:]):  # a Delay row would hold on
                self._put(row, name, "delay", "0")
        self._fill(rows, game, None)

    def correct(self, index: int, game: Game) -> None:
        self._fill(self._layout.games[index], game, self._sheet.games[index])

    def remove(self, index: int) -> None:
        for row in sorted(set(self._layout.games[index].values()), reverse=True):
            for cells in self._rows if self._layout.kind == "rows" else [self._rows]:
                del cells[row : row + 1]

    def content(self) -> bytes:
        """Raises UnicodeEncodeError for a name that the file's encoding cannot spell."""
        texts = []
        for row in self._rows:
            _, before, text = self._as_typed.get(id(row), (None, None, ""))
            text = text if row == before else _written([row], self._layout.delimiter, self._ending)
            texts.append(text if text.endswith(("\n", "\r")) else text + self._ending)
        return (self._mark + "".join(texts)).encode(self._layout.encoding)

    def _fill(self, rows: dict[str, int], game: Game, before: Game | None) -> None:
        for name, score in game.scores.items():
            if not before or score != before.scores[name]:
                self._put(rows[name], name, "score", _score(score))
        for name, head_start in game.head_starts.items():
            # A 0 is written out too where a Head start row might otherwise hold for this game.
            ever = head_start or any(other.head_starts.get(name) for other in self._sheet.games)
            if head_start != before.head_starts.get(name, 0) if before else ever:
                self._put(rows[name], name, "head_start", str(head_start))

    def _next_number(self) -> str:
        """One more than the highest, in the same words, as in "Game 7"."""
        column = self._lines.get(("", "game"))
        labels = [self._get(row, column) for rows in self._layout.games for row in rows.values() if column is not None]
        numbered = [(int(found[2]), found[1]) for label in labels if (found := re.fullmatch(r"(\D*)(\d{1,9})", label))]
        highest, words = max(numbered, default=(len(self._sheet.games), ""))
        return f"{words}{highest + 1}"

    def _insert(self, row: int) -> None:
        if self._layout.kind != "rows":
            self._rows.insert(row, [""] * max(map(len, self._rows)))
            return
        for cells in self._rows:
            if len(cells) >= row:
                cells.insert(row, "")

    def _put(self, row: int, name: str, field: str, text: str) -> None:
        """Adds a column after all others, if there is none for this."""
        key = ("" if self._layout.kind == "long" else name, field)
        if key not in self._lines:
            self._lines[key] = len(self._rows) if self._layout.kind == "rows" else max(map(len, self._rows))
            self._set(self._layout.header or 0, self._lines[key], _heading(*key))
        self._set(row, self._lines[key], text)

    def _get(self, row: int, column: int) -> str:
        row, column = (column, row) if self._layout.kind == "rows" else (row, column)
        return "".join(self._rows[row][column : column + 1]).strip()

    def _set(self, row: int, column: int, text: str) -> None:
        row, column = (column, row) if self._layout.kind == "rows" else (row, column)
        self._rows += [[] for _ in range(len(self._rows), row + 1)]
        self._rows[row] += [""] * (column + 1 - len(self._rows[row]))
        self._rows[row][column] = text


def _heading(name: str, field: str) -> str:
    if not name:
        return HEADINGS[field]
    return name if field == "score" else f"{name} {HEADINGS[field].lower()}"


def _score(score: float) -> str:
    """A bare 0 is what people write for someone who was away, and is refused on reading."""
    return f"{score:g}" if score else "0 points"


def _handicap(amount: float | None) -> str:
    return f"{amount:g}" if amount else ""


def _written(rows: Iterable[Sequence[str]], delimiter: str, ending: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(rows)
    return text.getvalue()
