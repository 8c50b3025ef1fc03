"""Results on standard output: the main tables, the answer, and where the files are."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from gorilla_sim.present.console import plain, plain_console
from gorilla_sim.present.document import Column, Prose, Report, Table
from gorilla_sim.present.numbers import cells
from gorilla_sim.present.wording import code, split_code, unmarked

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results

GAP = 2  # between columns
NARROWEST_TEXT = 14  # a column of names is folded no narrower than this
MOST_ROWS = 60
_MARKS = {"(": "Brackets", "±": "± signs"}

Cells = list[tuple[str, str]]  # values and their intervals


def show(results: "Results", report: Report) -> None:
    """Prints what any kind of result has to say."""
    console = plain_console()
    before, after = (report.answer, ()) if report.answer_first else ((), report.answer)
    for sentence in before:
        _say(console, sentence)
    for section in report.sections:
        if isinstance(section, Table) and section.headline:
            show_table(section)
        elif isinstance(section, Prose) and section.headline:
            _show_prose(console, section)
    for sentence in after:
        _say(console, sentence)
    if results.path is not None:
        show_files(results.path)


def show_table(table: Table) -> None:
    """Prints a table in the fullest form that fits the console, and never cuts a number."""
    console = plain_console()
    body, columns = _fit(replace(table, frame=table.frame.head(MOST_ROWS)), console)
    console.print()
    _say(console, table.title, "bold")
    console.print(body)
    notes = [table.note] if table.note else []
    if len(table.frame) > MOST_ROWS:
        notes.insert(0, f"These are the first {MOST_ROWS} of {len(table.frame):,} rows.")
    if marks := {interval[0] for column in columns for _, interval in column if interval}:
        notes.append(f"{' and '.join(map(_MARKS.__getitem__, sorted(marks)))} give 95% intervals.")
    if notes:
        _say(console, " ".join(notes), "dim")
    console.print()


def show_files(folder: Path) -> None:
    """Prints where the results are, the report first."""
    console = plain_console()
    names = [path.name + "/" * path.is_dir() for path in folder.iterdir() if not path.name.startswith((".", "_"))]
    console.print()
    console.print(plain(f"Files in {folder}:"), soft_wrap=True)
    _say(console, ", ".join(sorted(names, key=lambda name: (name != "report.html", name))), "dim")


def _show_prose(console: Console, prose: Prose) -> None:
    console.print()
    _say(console, prose.title, "bold")
    for line in (*prose.paragraphs, *(f"  - {item}" for item in prose.items)):
        _say(console, line)
    if prose.to_copy:
        console.print(_styled(f"  {code(prose.to_copy)}"), soft_wrap=True)
    console.print()


def _say(console: Console, text: str, style: str = "") -> None:
    console.print(_styled(text, style), soft_wrap=not console.is_terminal)


def _styled(text: str, style: str = "") -> Text:
    return Text.assemble(*(plain(piece, "cyan" if is_code else "") for piece, is_code in split_code(text)), style=style)


def _fit(table: Table, console: Console) -> tuple[RenderableType, list[Cells]]:
    headings = [unmarked(column.heading) for column in table.columns]
    texts = [column.is_text for column in table.columns]
    full = [_cells(table, column, console.encoding, short=False) for column in table.columns]
    short = [_cells(table, column, console.encoding, short=True) for column in table.columns]
    for columns, below, fold in (full, False, False), (short, False, False), (short, False, True), (short, True, True):
        laid = [_lay(column, below) for column in columns]
        if widths := _widths(headings, laid, [fold and is_text for is_text in texts], console.width):
            return _grid(headings, laid, texts, widths), columns
    return _blocks(headings, full), full


def _cells(table: Table, column: Column, encoding: str, short: bool) -> Cells:
    """Escapes now what the console cannot show, so that the columns are measured as they will be printed."""
    short = short and bool("±".encode(encoding, "ignore"))
    return [
        (
            unmarked(value).encode(encoding, "backslashreplace").decode(encoding),
            f"({interval})" if interval and interval[0] != "±" else interval,
        )
        for value, interval in cells(table, column, short)
    ]


def _lay(column: Cells, below: bool) -> list[Text]:
    widest = max((len(interval) for _, interval in column), default=0)
    return [
        plain(value).append(f"\n{interval}" if below else f" {interval:>{widest}}", "dim") if widest else plain(value)
        for value, interval in column
    ]


def _widths(headings: list[str], columns: list[list[Text]], foldable: list[bool], room: int) -> list[int] | None:
    """The columns' widths, or None if they cannot fit. Headings are wrapped first, then the widest text is folded."""
    room -= GAP * (len(columns) - 1)
    values = [
        max((cell_len(line) for text in column for line in text.plain.split("\n")), default=1) for column in columns
    ]
    widths = [max(width, cell_len(heading)) for width, heading in zip(values, headings, strict=True)]
    if sum(widths) > room:
        widths = [
            max([width, *map(cell_len, heading.split())]) for width, heading in zip(values, headings, strict=True)
        ]
    while sum(widths) > room:
        widest = max(range(len(widths)), key=lambda at: widths[at] * foldable[at])
        if not foldable[widest] or widths[widest] <= NARROWEST_TEXT:
            return None
        widths[widest] -= 1
    return widths


def _grid(headings: list[str], columns: list[list[Text]], texts: list[bool], widths: list[int]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, safe_box=True, show_edge=False, padding=(0, GAP - 1, 0, 0), pad_edge=False)
    for heading, is_text, width in zip(headings, texts, widths, strict=True):
        grid.add_column(plain(heading), justify="left" if is_text else "right", overflow="fold", max_width=width)
    for row in zip(*columns, strict=True):
        grid.add_row(*row)
    return grid


def _blocks(headings: list[str], columns: list[Cells]) -> Group:
    lines = [
        plain(f"{'  ' if at else ''}{heading}: {value} {interval}".rstrip())
        for row in zip(*columns, strict=True)
        for at, (heading, (value, interval)) in enumerate(zip(headings, row, strict=True))
    ]
    return Group(*lines)
