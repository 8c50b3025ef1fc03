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
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date
from functools import cache, lru_cache
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from filelock import FileLock, Timeout
from platformdirs import user_cache_path
from pydantic import Field, TypeAdapter, ValidationError

from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.typed import fold_key, quoted
from gorilla_sim.model.tempo import AGES
from gorilla_sim.sheets import Game, Layout, ScoreSheet, sheet_in
from gorilla_sim.sheets.cells import MAX_BYTES, cells_in
from gorilla_sim.strategy.loading import library_folder

YEARS = [int(tempo.removeprefix("age")) for tempo in AGES]
UNDO_STEPS = 20
REMEMBERED_CHANGES = 1000
LOCK_SECONDS = 2
STALE = "The book has changed meanwhile, so nothing was saved. Look at its games, and try again."

Age = Annotated[int, Field(ge=YEARS[0], le=YEARS[-1])] | None  # None for a grown-up
_PEOPLE = TypeAdapter(dict[str, Age])


class Stale(InputError):
    """A change rests on a state of the book that is no more."""


class CannotExtend(InputError):
    """The file would have to be rewritten. A new book can be started from it."""


class Reading(NamedTuple):
    """What the user has settled about a sheet that leaves doubt."""

    columns: str | tuple[str, ...] | None = None
    any_totals: bool = False


class Contents(NamedTuple):
    """The book at one moment."""

    name: str
    version: str = ""
    reading: Reading = Reading()
    content: bytes | None = None  # None if there is no file yet
    sheet: ScoreSheet | None = None  # None too if it cannot be read
    ages: Mapping[str, Age] = {}  # of everyone, in the order of their colours
    unreadable: str = ""  # why

    @property
    def games(self) -> Sequence[Game]:
        return self.sheet.games if self.sheet else ()

    @property
    def is_example(self) -> bool:
        """Whether it has just the title and the games that `init --scores` wrote."""
        example = _example()
        return bool(self.sheet and (self.sheet.left_out, self.games) == (example.left_out, example.games))

    @property
    def problem(self) -> str:
        """Why no game can be saved, if none can."""
        if self.is_example:
            return f"The games in {self.name} are a made-up example, so yours cannot be added to them."
        if self.sheet and not self.sheet.layout:
            return f"Games cannot be added to {self.name} as it is, and it is never rewritten."
        return self.unreadable


class Book:
    """`change` is the way to write it. The function that it is given calls one of the methods below it."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self.path, self._reading = path, reading
        self.lock = threading.RLock()
        self._done: deque[str] = deque(maxlen=REMEMBERED_CHANGES)
        self._undoable: deque[tuple[bytes | None, bytes | None, Reading]] = deque(maxlen=UNDO_STEPS)  # before, after

    def read(self) -> Contents:
        with self.lock:
            name = self.path.name
            try:
                return _contents(name, _bytes_of(self.path), _bytes_of(_people_file(self.path)), self._reading)
            except OSError as error:
                return Contents(name, unreadable=f"Cannot read {name}: {error.strerror}.")

    def change(self, change_id: str, version: str, make: Callable[[Contents], None]) -> None:
        """Makes the change once, however often it is asked for, and only if the book is still at that version."""
        name = sha256(os.fsencode(self.path.resolve())).hexdigest()[:16]
        try:
            with self.lock, FileLock(user_cache_path("gorilla-sim") / f"book-{name}.lock", timeout=LOCK_SECONDS):
                if change_id in self._done:
                    return
                if (now := self.read()).version != version:
                    raise Stale(STALE)
                if now.unreadable:
                    raise InputError(now.unreadable)
                make(now)
                self._done.append(change_id)
        except Timeout:
            raise RunError("Another gorilla-sim is saving this book. Try again.") from None

    def write(self, now: Contents, old: Game | None, new: Game | None) -> None:
        """Puts a game in the place of one of the book's. With no old one it is added, and with no new one removed."""
        if old and new and old.scores.keys() != new.scores.keys():
            raise InputError("A correction keeps the game's players. To change them, remove it and enter it again.")
        names, reading = list(new.scores) if new else [], now.reading
        content = now.content if now.sheet and now.content else _new_book(names)
        sheet = now.sheet or sheet_in(cells_in(now.name, content))
        if now.problem or not sheet.layout:
            raise CannotExtend(now.problem)
        if reading.columns and new:  # a newcomer's column is a player's too
            reading = reading._replace(columns=tuple(dict.fromkeys([*sheet.names, *names])))
        try:
            content = Editor(content, sheet.games, sheet.layout).with_game(old, new)
        except UnicodeEncodeError:
            raise CannotExtend(f"{now.name} is saved in an encoding that cannot spell these names.") from None
        _read_back(now.name, content, reading, [game for game in (*now.games, new) if game and game is not old])
        self._replace(now, self.path, content)
        self._reading = reading
        self._undoable.append((now.content, content, now.reading))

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
        """Copies the games into a new file, which is the book from then on. The example is only cleared away."""
        if now.is_example:
            self._replace(now, self.path, None)
            self._undoable.append((now.content, None, now.reading))
            return
        names = (f"{self.path.stem}{ending}.csv" for ending in ("", "-book", *(f"-book-{n}" for n in range(2, 100))))
        path = next((path for path in map(self.path.with_name, names) if not os.path.lexists(path)), None)
        if not (path and now.sheet):
            raise InputError(f"No book can be started from {now.name}.")
        for name in now.sheet.names:
            check_can_head_a_column(name)
        content = _new_book(now.sheet.names, now.games)
        _read_back(path.name, content, Reading(), now.games)
        self._replace(now, path, content)
        self.path, self._reading = path, Reading()
        self.note_people(self.read(), now.ages)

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
                raise Stale(STALE)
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


def check_can_head_a_column(name: str) -> None:
    """Refuses a name that a spreadsheet would run, or that the commands would not read as a player's."""
    if name.startswith(("=", "+", "-", "@")):
        raise InputError(f"A spreadsheet would take {quoted(name)} for a formula. Begin the name with a letter.")
    other = "Ben" if fold_key(name) == "ann" else "Ann"
    game = Game("", {name: 31, other: 22})
    try:
        _read_back("a book", _new_book([name, other], [game]), Reading(), [game])
    except CannotExtend:
        raise InputError(f"A score sheet would not read {quoted(name)} as a player. Add to the name.") from None


def _read_back(name: str, content: bytes, reading: Reading, games: Sequence[Game]) -> None:
    def facts(game: Game) -> object:
        return frozenset((name, score, game.head_starts.get(name, 0)) for name, score in game.scores.items())

    try:
        found = sheet_in(cells_in(name, content), *reading).games
    except InputError as error:
        raise CannotExtend(f"Nothing was saved, since {name} could then not be read. {error}") from None
    if Counter(map(facts, found)) != Counter(map(facts, games)):
        raise CannotExtend(f"Nothing was saved, since the games in {name} would then be misread.")


@lru_cache(maxsize=2)
def _contents(name: str, content: bytes | None, people: bytes | None, reading: Reading) -> Contents:
    unread = Contents(name, sha256(repr((name, content, people)).encode()).hexdigest()[:24], reading, content)
    try:
        sheet = sheet_in(cells_in(name, content), *reading) if content and content.strip() else None
        noted = _PEOPLE.validate_json(people or "{}")
    except InputError as error:
        return unread._replace(unreadable=str(error))
    except ValidationError:
        return unread._replace(unreadable=f"{_people_file(Path(name))} is damaged. Delete it, and give the ages again.")
    headed = [name for name, field in sheet.layout.lines if name and field == "score"] if sheet and sheet.layout else []
    spelt = {fold_key(name): name for name in (*headed, *(sheet.names if sheet else ()))}
    ages = {spelt.get(fold_key(name), name): age for name, age in noted.items()}
    return unread._replace(sheet=sheet, ages=ages | {name: ages.get(name) for name in spelt.values()})


@cache
def _example() -> ScoreSheet:
    return sheet_in(cells_in("scores.csv", (library_folder() / "scores.csv").read_bytes()))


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


# The text of a book.


def _new_book(names: Sequence[str], games: Sequence[Game] = ()) -> bytes:
    """A sheet with a column for each player, in a form that can always be extended."""
    delayed = [name for name in names if any(game.delays.get(name) for game in games)]
    rows = [["Game", "Date", *names, *(f"{name} head start" for name in names), *(f"{name} delay" for name in delayed)]]
    for number, game in enumerate(games, 1):
        label = "" if game.label.isdigit() else game.label.lstrip("=+-@")
        scores = (_score(game.scores[name]) if name in game.scores else "" for name in names)
        handicaps = (*map(game.head_starts.get, names), *map(game.delays.get, delayed))
        rows.append([str(number), label, *scores, *(f"{amount:g}" if amount else "" for amount in handicaps)])
    return "".join(map(_written, rows)).encode("utf-8-sig")  # without the mark, Excel would not take it for UTF-8


class Editor:
    """Changes one game of a sheet, and leaves every other row and column as it was typed.

    It works on games in rows, so a sheet with a row for each player is turned first, and turned back at the end.
    """

    def __init__(self, content: bytes, games: Sequence[Game], layout: Layout) -> None:
        self._games, self._layout, self._columns = games, layout, dict(layout.lines)
        text = content.decode(layout.encoding)
        self._ending = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\r\n"
        text += "" if text.endswith(("\r", "\n")) else self._ending
        self._as_typed: dict[tuple[str, ...], deque[str]] = defaultdict(deque)  # the texts of the rows with these cells
        stream, start, rows = io.StringIO(text, newline=""), 0, []
        for row in csv.reader(iter(stream.readline, ""), delimiter=layout.delimiter, skipinitialspace=True):
            rows.append(row)
            self._as_typed[*row].append(text[start : (start := stream.tell())])
        self._rows = self._turned(rows)

    def with_game(self, old: Game | None, new: Game | None) -> bytes:
        """The file with one in place of the other. UnicodeEncodeError says that its encoding cannot spell a name."""
        rows = next((rows for game, rows in zip(self._games, self._layout.games, strict=True) if game is old), {})
        if new:
            self._fill(rows or self._new_rows(new), old, new)
        else:
            self._rows = [cells for row, cells in enumerate(self._rows) if row not in rows.values()]
        return "".join(map(self._text, self._turned(self._rows))).encode(self._layout.encoding)

    def _new_rows(self, game: Game) -> dict[str, int]:
        """Makes room for the game, with all but its figures, and gives each player's row."""
        is_long, number = self._layout.kind == "long", self._next_number()
        rows = {name: self._layout.end + at * is_long for at, name in enumerate(game.scores)}
        for row in sorted(set(rows.values())):
            # It has no cell where the next has none, so that a title above a turned sheet stays as short as it is.
            blank = [cell and "" for cell in self._rows[min(row, len(self._rows) - 1)]]
            self._rows.insert(row, blank + [""] * (max(map(len, self._rows)) - len(blank)))
            if ("", "date") in self._columns:
                self._put(row, "", "date", date.today().isoformat())
            if ("", "game") in self._columns or is_long:  # where nothing else parts two games of one day
                self._put(row, "", "game", number)
        for name, row in rows.items():
            if is_long:
                self._put(row, "", "player", name)
            if self._games and self._games[-1].delays.get(name):  # a Delay row would hold on
                self._put(row, name, "delay", "0")
        return rows

    def _fill(self, rows: Mapping[str, int], old: Game | None, new: Game) -> None:
        for name, score in new.scores.items():
            if not old or score != old.scores[name]:
                self._put(rows[name], name, "score", _score(score))
        for name, head_start in new.head_starts.items():
            # A 0 is written out too where a Head start row might otherwise hold for this game.
            ever = head_start or any(other.head_starts.get(name) for other in self._games)
            if head_start != old.head_starts.get(name, 0) if old else ever:
                self._put(rows[name], name, "head_start", str(head_start))

    def _next_number(self) -> str:
        """One more than the highest, in the same words, as in "Game 7"."""
        column = self._columns.get(("", "game"))
        rows = (self._rows[row] for game in self._layout.games for row in game.values() if column is not None)
        labels = (re.fullmatch(r"(\D*)(\d{1,9})", cell.strip()) for row in rows for cell in row[column:][:1] if cell)
        highest, words = max(((int(found[2]), found[1]) for found in labels if found), default=(len(self._games), ""))
        return f"{words}{highest + 1}"

    def _put(self, row: int, name: str, field: str, text: str) -> None:
        """Adds a column after all others, if there is none for this."""
        whose, words = "" if self._layout.kind == "long" else name, field.replace("_", " ")
        if (whose, field) not in self._columns:
            self._columns[whose, field] = max(map(len, self._rows))
            heading = words.capitalize() if not whose else whose if field == "score" else f"{whose} {words}"
            self._put(self._layout.header, name, field, heading)
        cells, column = self._rows[row], self._columns[whose, field]
        cells += [""] * (column + 1 - len(cells))
        cells[column] = text

    def _turned(self, rows: Iterable[list[Any]]) -> list[list[Any]]:
        """None stands for a cell that lies past the end of its row in the file."""
        return list(map(list, zip_longest(*rows))) if self._layout.kind == "rows" else list(rows)

    def _text(self, row: list[Any]) -> str:
        while row and row[-1] is None:
            row.pop()
        texts = self._as_typed[*row]
        return texts.popleft() if texts else _written(row, self._layout.delimiter, self._ending)


def _score(score: float) -> str:
    """A bare 0 is what people write for someone who was away, and is refused on reading."""
    return f"{score:g}" if score else "0 points"


def _written(row: Sequence[str | None], delimiter: str = ",", ending: str = "\r\n") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerow(row)
    return text.getvalue()
