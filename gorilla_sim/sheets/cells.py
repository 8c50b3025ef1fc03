"""A CSV file, a workbook or a DataFrame as rows of text, and what their headings mean."""

import csv
import io
import os
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as BadCompression

import pandas as pd

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.checking import check_name
from gorilla_sim.inputs.typed import decode, quoted

# A CSV file, a workbook or a DataFrame as rows of text, each cell with the place where a person would look for it.

MAX_BYTES = 2 * 10**6
MAX_UNPACKED_BYTES = 10 * 10**6  # of a workbook, which is a zip archive
MAX_CELLS = 200_000  # rows times columns, empty ones too
EXCELS_ENCODING = "cp1252"
# UTF-16 only with its byte order mark, since a short sheet in Excel's encoding can pass for UTF-16 without one.
ENCODINGS = ("utf_8", "utf_16", "utf_32", EXCELS_ENCODING)
WORKBOOKS, UNREADABLE = (".xlsx", ".xlsm"), (".xls", ".ods", ".numbers")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS, *UNREADABLE)
DELIMITERS = "\t;,"  # the comma is last, since it is also a decimal mark and a part of sentences

Spreadsheet = str | os.PathLike[str] | pd.DataFrame

_NUMBER = re.compile(r"'?([+-]?\d{1,9}(?:[.,]\d{1,2})?)\s*(?:points?|pts?\.?)?")
_NOTHING = {"", "-", "--", "–", "—", "x", "/", "n/a", "#n/a", "na", "nan", "null", "none", "out", "sat out", "absent"}  # noqa: RUF001


class Cell(NamedTuple):
    text: str
    row: str  # as in "row 3"
    column: str  # as in "column B"

    @property
    def place(self) -> str:
        return f"{self.row}, {self.column}"

    @property
    def words(self) -> str:
        """The text in one spelling, to compare it by."""
        return " ".join(unicodedata.normalize("NFKC", self.text).casefold().split()).rstrip(": ")

    @property
    def number(self) -> float | None:
        found = _NUMBER.fullmatch(self.words.replace("\N{MINUS SIGN}", "-"))
        return float(found[1].replace(",", ".")) if found else None

    @property
    def is_blank(self) -> bool:
        """Empty, or a mark that people put for someone who did not play."""
        return self.words in _NOTHING


Rows = list[tuple[Cell, ...]]


@dataclass(frozen=True)
class Cells:
    name: str  # of the file, for messages
    rows: Rows  # a rectangle with no empty row or column
    remarks: tuple[str, ...] = ()  # what the user should know of how it was read


def read_cells(source: Spreadsheet) -> Cells:
    if isinstance(source, pd.DataFrame):
        return Cells("the DataFrame", _frame_rows(source))
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a DataFrame, or the path of a CSV or xlsx file, not {quoted(source)}.")
    name, path = os.fspath(source), Path(os.path.expanduser(source))  # noqa: PTH111, as Path's own can raise
    if path.suffix.lower() in UNREADABLE:
        raise InputError(f"{name} cannot be read in this format. Save it as CSV or xlsx.")
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', error)}.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES // 10**6} MB. Copy just the figures into a new file.")
    return _workbook(name, content) if path.suffix.lower() in WORKBOOKS else _csv(name, content)


def _csv(name: str, content: bytes) -> Cells:
    decoded = decode(content, ENCODINGS)
    if decoded is None or "\0" in decoded.text:
        raise InputError(f"{name} is not text. Save it as CSV in UTF-8, or give a workbook a name that ends in .xlsx.")

    def split(delimiter: str) -> list[list[str]]:
        lines = csv.reader(io.StringIO(decoded.text, newline=""), delimiter=delimiter, skipinitialspace=True)
        return list(islice(lines, MAX_CELLS + 1))

    try:
        rows = max(map(split, DELIMITERS), key=lambda rows: sum(len(row) > 1 for row in rows))
    except csv.Error as error:
        raise InputError(f"{name} is not CSV: {error}. Look for a quotation mark that is never closed.") from None
    remark = f"{name} is not in Unicode, so it was read as Windows-1252. Check that the names are spelt right."
    return Cells(name, _numbered(name, rows), (remark,) if decoded.encoding == EXCELS_ENCODING else ())


def _workbook(name: str, content: bytes) -> Cells:
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{name} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. Copy just the figures into a new file."
                )
        tabs = {title: rows for title, values in _tabs(content) if (rows := _numbered(name, values))}
    except InputError:
        raise
    except (BadZipFile, BadCompression, ParseError, LookupError, OSError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not an xlsx workbook that can be read: {error}. Save it again.") from None
    with_figures = [title for title, rows in tabs.items() if sum(c.number is not None for r in rows for c in r) > 1]
    if len(with_figures) > 1:
        raise InputError(
            f"{name} has figures on the tabs {', '.join(map(quoted, with_figures))}, and any of them may be meant. "
            "Put all that should count on one tab, and save that in a file of its own."
        )
    chosen = next(iter(with_figures or tabs), "")
    remarks = tuple(f"Left out the tab {quoted(title)}, which has no figures." for title in tabs if title != chosen)
    return Cells(name, tabs.get(chosen, []), remarks)


def _tabs(content: bytes) -> Iterator[tuple[str, Iterator[list[object]]]]:
    """Each tab's title and values. A formula that was never worked out is given as it was typed, and not as a blank."""
    from openpyxl import load_workbook

    with (
        warnings.catch_warnings(action="ignore"),  # of styles and extensions, which are not read
        closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as values,
        closing(load_workbook(io.BytesIO(content), read_only=True)) as formulas,
    ):
        for tabs in zip(values.worksheets, formulas.worksheets, strict=True):
            for tab in tabs:
                tab.reset_dimensions()  # some programs state a wrong size
            rows = zip(*(tab.values for tab in tabs), strict=True)
            yield tabs[0].title, ([b if a is None else a for a, b in zip(*row, strict=True)] for row in rows)


def _frame_rows(frame: pd.DataFrame) -> Rows:
    _check_size("the DataFrame", frame.size)
    labelled = frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)
    headings = [*frame.index.names, *frame.columns] if labelled else list(frame.columns)
    values = frame.reset_index(allow_duplicates=True) if labelled else frame
    return _rectangle(
        [headings, *values.itertuples(index=False)],
        ["the header", *(f"row {label}" for label in frame.index)],
        [f"column {quoted(heading)}" if heading is not None else "the index" for heading in headings],
    )


def _numbered(name: str, rows: Iterable[Sequence[object]]) -> Rows:
    """Rows count from 1 and columns have letters, as a spreadsheet shows them."""
    from openpyxl.utils import get_column_letter

    kept, width = [], 1
    for row in rows:
        kept.append(row)
        width = max(width, len(row))
        _check_size(name, len(kept) * width)
    letters = [f"column {get_column_letter(number) if number < 2**14 else number}" for number in range(1, width + 1)]
    return _rectangle(kept, [f"row {number}" for number in range(1, len(kept) + 1)], letters)


def _check_size(name: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"There are over {MAX_CELLS:,} cells in {name}. Copy just the figures into a new sheet.")


def _rectangle(values: Iterable[Sequence[object]], rows: Sequence[str], columns: Sequence[str]) -> Rows:
    cells = [
        tuple(Cell(_text(value), row, column) for column, value in zip_longest(columns, line))
        for row, line in zip(rows, values, strict=True)
    ]
    return transposed(_filled(transposed(_filled(cells))))


def _text(value: object) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return " ".join(str(value).split())


def _filled(rows: Rows) -> Rows:
    return [row for row in rows if any(cell.text for cell in row)]


def transposed(rows: Rows) -> Rows:
    return list(zip(*rows, strict=True))


# What the words at the head of a row or a column mean.

PLAYER = re.compile(r"(players?|names?|player[ _]?name|who|person)")
GAME = re.compile(r"(games?|rounds?|match(es)?)?[ _]?(#|no\.?|nr\.?|num(ber)?|id)?(?<=.)")
DATE = re.compile(r"(dates?|day|when|time|played|date played|timestamp)")
SCORE = re.compile(r"((final|total)[ _])?(scores?|points?|pts\.?)|result")
TOTAL = re.compile(
    r"((grand|sub|running)[ -]?)?(totals?|sums?|averages?|avg\.?|mean|overall|σ)( (score|points|so far))?"  # noqa: RUF001
    r"|(total )?(wins|games won|games played)"
)
REMARK = re.compile(
    r"winners?|won( by)?|notes?|comments?|remarks?|place|where|rank|position|dealer|age|minutes|unnamed: \d+"
)

_DAYS = "mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun"
_GAME_LABEL = re.compile(
    rf"((game|round|match|g|r|#|no\.?)[ _]?#?)?\d.*|({_DAYS})(day)?\b.*|[a-z]+\.? \d\d?(st|nd|rd|th)?,? \d{{4}}"
)


def says(cell: Cell, *meanings: re.Pattern[str]) -> bool:
    return any(meaning.fullmatch(cell.words) for meaning in meanings)


def labels_a_game(cell: Cell) -> bool:
    """Whether it is such as "3", "Game 3", "Monday" or a date, and so hardly a name."""
    return says(cell, _GAME_LABEL)


def name_in(cell: Cell) -> str:
    try:
        return check_name(cell.text)
    except InputError as error:
        raise InputError(f"{cell.place}: {error}") from None


def find_header(rows: Rows, meanings: Mapping[str, re.Pattern[str]]) -> tuple[int, dict[str, int]] | None:
    """The first row that has a heading for each of the meanings, and the column of each."""
    for at, row in enumerate(rows):
        found = {key: [n for n, cell in enumerate(row) if says(cell, meaning)] for key, meaning in meanings.items()}
        if all(found.values()):
            for key, (first, *others) in found.items():
                if others:
                    both = f"{quoted(row[first].text)} and {quoted(row[others[0]].text)}"
                    raise InputError(f"{row[0].row}: both {both} could be the column for the {key}. Keep one.")
            return at, {key: first for key, (first,) in found.items()}
    return None


def called(line: Sequence[Cell], heading: Cell | None = None) -> str:
    """A row or a column in a few words: by its heading if it has one, as in "the column Date", or else by its place."""
    is_row = len({cell.row for cell in line}) == 1 and len(line) > 1
    if heading and heading.text:
        return f"the {'row' if is_row else 'column'} {quoted(heading.text, 30)[1:-1]}"
    return line[0].row if is_row else line[0].column


def titles(rows: Rows) -> list[str]:
    """What stands above a header, in words."""
    return [f"the title {quoted(' '.join(cell.text for cell in row if cell.text), 60)}" for row in rows]
