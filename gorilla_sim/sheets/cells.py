"""A CSV file, a workbook or a DataFrame as the rows of text that a person sees, each cell with its place."""

import csv
import io
import os
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as BadCompression

import pandas as pd
from openpyxl import load_workbook
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from gorilla_sim.errors import InputError, under
from gorilla_sim.inputs.caller import check_files_allowed
from gorilla_sim.inputs.typed import EXCELS_ENCODING, SHEET_ENCODINGS, decode, quoted

MAX_BYTES = 2 * 10**6
MAX_UNPACKED_BYTES = 10 * 10**6  # of a workbook, which is a zip archive
MAX_CELLS = 200_000  # the rows that hold anything, times the columns that do
LONGEST_WORDS = 250  # of a cell, that patterns look at; a name is shorter
WORKBOOKS, UNREADABLE = (".xlsx", ".xlsm"), (".xls", ".ods", ".numbers")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS, *UNREADABLE)
DELIMITERS = "\t;,"  # the comma is last, since it is also a decimal mark and a part of sentences
_COPY = "Copy just the figures into a new file."

Spreadsheet = str | os.PathLike[str] | pd.DataFrame
Texts = dict[tuple[int, int], str]  # the cells that hold anything, by row and column from 0

_NUMBER = re.compile(r"'?([+-]?\d{1,9}(?:[.,](?:\d{1,2}|\d{4,20}))?(?:e[+-]?0?\d)?)\s*(?:points?|pts?\.?)?")
_NOTHING = re.compile(r'[-\u2013\u2014]*|x|/|=""|#?n/?a|nan|null|none|(sat )?out|absent|away')


class Cell(NamedTuple):
    text: str
    row: str  # as in "row 3"
    column: str  # as in "column B"
    at: tuple[int, int]  # the same, from 0
    words: str  # the text in one spelling, to compare it by
    number: float | None
    is_blank: bool  # empty, or a mark that people put for someone who did not play

    @property
    def place(self) -> str:
        return f"{self.row}, {self.column}"

    def __str__(self) -> str:
        return f"{self.place} has {quoted(self.text)}"


Line = tuple[Cell, ...]  # a row or a column
Rows = list[Line]  # a rectangle with no empty row or column


class Cells(NamedTuple):
    name: str  # of the file, for messages
    tabs: dict[str, Rows]  # by title; only a workbook has several
    remarks: tuple[str, ...] = ()  # what the user should know of how it was read
    encoding: str = ""  # these two are of a CSV file
    delimiter: str = ""


def read_cells(source: Spreadsheet) -> Cells:
    if isinstance(source, pd.DataFrame):
        with under("The DataFrame", ""):
            return Cells("the DataFrame", {"": _frame_rows(source)})
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a DataFrame, or the path of a CSV or xlsx file, not {quoted(source)}.")
    check_files_allowed(name := os.fspath(source))
    try:
        with Path(os.path.expanduser(name)).open("rb") as file:  # noqa: PTH111, as Path's own can raise
            content = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {name}: {getattr(error, 'strerror', error)}.") from None
    return cells_in(name, content)


def cells_in(name: str, content: bytes) -> Cells:
    with under(name, ""):
        if name.lower().endswith(UNREADABLE):
            raise InputError("cannot be read in this format. Save it as CSV or xlsx.")
        if len(content) > MAX_BYTES:
            raise InputError(f"is over {MAX_BYTES // 10**6} MB. {_COPY}")
        if not name.lower().endswith(WORKBOOKS):
            return _csv(name, content)
        try:
            return _workbook(name, content)
        except InputError:
            raise
        except (BadZipFile, BadCompression, ParseError, LookupError, OSError, TypeError, ValueError) as error:
            raise InputError(f"is not an xlsx workbook that can be read: {error}. Save it again.") from None


def transposed(rows: Rows) -> Rows:
    return list(zip(*rows, strict=True))


def filled(rows: Iterable[Line]) -> Rows:
    return [row for row in rows if any(cell.text for cell in row)]


def _csv(name: str, content: bytes) -> Cells:
    decoded = decode(content, SHEET_ENCODINGS)
    if decoded is None or "\0" in decoded.text:
        raise InputError("is not text. Save it as CSV in UTF-8, or give a workbook a name that ends in .xlsx.")

    def split(delimiter: str) -> Iterable[list[str]]:
        return csv.reader(io.StringIO(decoded.text, newline=""), delimiter=delimiter, skipinitialspace=True)

    try:
        delimiter = max(DELIMITERS, key=lambda each: sum(len(row) > 1 for row in split(each)))
    except csv.Error as error:
        raise InputError(f"is not CSV: {error}. Look for a quotation mark that is never closed.") from None
    remark = f"{Path(name).name} is not in Unicode, so it was read as Windows-1252. Check the spelling of the names."
    remarks = (remark,) if decoded.encoding == EXCELS_ENCODING else ()
    encoding = "utf-8" if decoded.encoding == "ascii" else decoded.encoding  # in which any name can be added
    return Cells(name, {"": _lettered(_texts(split(delimiter)))}, remarks, encoding, delimiter)


def _workbook(name: str, content: bytes) -> Cells:
    with ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB. {_COPY}")
    seen, remarks = dict[str, Texts](), []
    # The warnings are of styles and extensions, which are not read.
    with warnings.catch_warnings(action="ignore"), closing(load_workbook(io.BytesIO(content), read_only=True)) as book:
        for tab in book.worksheets:
            if tab.sheet_state != "visible":
                remarks.append(f"The tab {quoted(tab.title)} is hidden, so it was not read.")
                continue
            texts, has_hidden = _TabParser(tab).as_seen()
            seen |= {tab.title: texts} if texts else {}
            remarks += [f"The hidden rows or columns of {quoted(tab.title)} were not read."] if has_hidden else []
            _check_size(sum(map(_size, seen.values())))
    tabs = {title: _lettered(seen[title], f"tab {quoted(title)}, " if len(seen) > 1 else "") for title in seen}
    return Cells(name, tabs or {"": []}, tuple(remarks))


class _TabParser(WorkSheetParser):
    """openpyxl's public worksheets cannot tell what is hidden or merged, or else make an object of each empty cell."""

    def __init__(self, tab: Any) -> None:
        book, source = tab.parent, tab._get_source()
        super().__init__(source, tab._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)

    def parse_cell(self, element: Element) -> dict[str, Any]:
        """A formula that was never worked out is given as it was typed, so that it cannot pass for a blank."""
        cell: dict[str, Any] = super().parse_cell(element)
        if cell["value"] is None and cell["data_type"] == "n" and (formula := element.find(FORMULA_TAG)) is not None:
            cell["value"] = f"={formula.text or ''}"
        return cell

    def as_seen(self) -> tuple[Texts, bool]:
        """What shows, with a merged cell's text in all that it covers, and whether anything does not."""
        cells = (cell for _, row in self.parse() for cell in row)
        texts = {(cell["row"] - 1, cell["column"] - 1): text for cell in cells if (text := _text(cell["value"]))}
        _check_size(covered := _size(texts))
        for merged in self.merged_cells.mergeCell if self.merged_cells else ():
            left, top, right, bottom = merged.bounds
            if text := texts.get((top - 1, left - 1), ""):
                _check_size(covered := covered + (bottom - top + 1) * (right - left + 1) - 1)
                texts |= dict.fromkeys(product(range(top - 1, bottom), range(left - 1, right)), text)
        rows = {int(row) - 1 for row, shape in self.row_dimensions.items() if shape.get("hidden") in ("1", "true")}
        spans = [shape for shape in self.column_dimensions.values() if shape.get("hidden") in ("1", "true")]
        used = {column for _, column in texts}
        columns = {at for span in spans for at in used if int(span["min"]) <= at + 1 <= int(span["max"])}
        shown = {at: text for at, text in texts.items() if at[0] not in rows and at[1] not in columns}
        return shown, len(shown) < len(texts)


def _frame_rows(frame: pd.DataFrame) -> Rows:
    _check_size(frame.size)
    labelled = frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)
    headings = [*frame.index.names, *frame.columns] if labelled else list(frame.columns)
    values = frame.reset_index(allow_duplicates=True) if labelled else frame
    return _rectangle(
        _texts([headings, *values.itertuples(index=False)]),
        lambda at: f"row {frame.index[at - 1]}" if at else "the header",
        lambda at: "the index" if headings[at] is None else f"column {quoted(headings[at])}",
    )


def _texts(rows: Iterable[Sequence[object]]) -> Texts:
    texts: Texts = {}
    for at, row in enumerate(rows):
        texts |= {(at, column): text for column, value in enumerate(row) if (text := _text(value))}
        _check_size(len(texts))
    _check_size(_size(texts))
    return texts


def _text(value: Any) -> str:
    is_missing = not isinstance(value, str) and pd.api.types.is_scalar(value) and pd.isna(value)
    return "" if is_missing else " ".join(str(value).split())


def _size(texts: Texts) -> int:
    return len({row for row, _ in texts}) * len({column for _, column in texts})


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"has over {MAX_CELLS:,} cells. {_COPY}")


def _lettered(texts: Texts, tab: str = "") -> Rows:
    """Rows count from 1 and columns have letters, as a spreadsheet shows them."""
    return _rectangle(
        texts,
        lambda at: f"{tab}row {at + 1}",
        lambda at: f"column {get_column_letter(at + 1) if at < 2**14 else at + 1}",
    )


def _rectangle(texts: Texts, name_row: Callable[[int], str], name_column: Callable[[int], str]) -> Rows:
    rows = {at: name_row(at) for at in sorted({row for row, _ in texts})}
    columns = {at: name_column(at) for at in sorted({column for _, column in texts})}

    def cell(at: tuple[int, int]) -> Cell:
        text = texts.get(at, "")
        return Cell(text, rows[at[0]], columns[at[1]], at, *_meaning(text))

    return [tuple(cell((row, column)) for column in columns) for row in rows]


@lru_cache(maxsize=256)
def _meaning(text: str) -> tuple[str, float | None, bool]:
    words = " ".join(unicodedata.normalize("NFKC", text[:LONGEST_WORDS]).casefold().split()).rstrip(": ")
    number = _NUMBER.fullmatch(words.replace("\N{MINUS SIGN}", "-"))
    return words, float(number[1].replace(",", ".")) if number else None, bool(_NOTHING.fullmatch(words))
