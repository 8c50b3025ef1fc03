"""The terminal: results on standard output, and progress on standard error."""

import sys
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, TextIO, cast

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table as Grid
from rich.text import Text

from gorilla_sim.inputs.typed import printable
from gorilla_sim.present.document import Column, Prose, Report, Table, code, split_code, unmarked
from gorilla_sim.present.numbers import cells, counted, duration
from gorilla_sim.present.streams import ForgivingStream

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results


# A console on which users' text stays text.

PIPED_WIDTH = 200  # a file has no edge, so its tables are not folded to fit one


def plain_console(stderr: bool = False) -> Console:
    """One that reads no markup or emoji codes, and colours nothing by itself. On standard error it never fails."""
    forgiving = cast(TextIO, ForgivingStream(sys.stderr)) if stderr and sys.stderr else None
    console = Console(file=forgiving, stderr=stderr, markup=False, emoji=False, highlight=False)
    if not (console.is_terminal or console.is_jupyter):
        console.width = PIPED_WIDTH
    return console


def plain(text: str, style: str = "") -> Text:
    """The text, with escapes in place of anything but a line break that a terminal would obey."""
    return Text("\n".join(map(printable, text.split("\n"))), style)


# Progress and messages on standard error: a bar in a terminal, plain lines anywhere else.

FIRST_LINE, LONGEST_SILENCE = 2.0, 60.0  # seconds; the gaps between plain lines double from one to the other
NARROWEST_BAR = 10


class TerminalProgress:
    """Tells how far the games have got, how fast they go, and how long the rest will take."""

    def __init__(self) -> None:
        self._console = plain_console(stderr=True)
        self._live: Live | None = None
        self._label = self._said = ""
        self._told: set[str] = set()
        self._total = self._done = self._played = 0
        self._began = self._last_line = monotonic()
        self._silence = FIRST_LINE

    def say(self, text: str) -> None:
        if text != self._said:  # a strategy's two questions are compiled under one name
            self._console.print(plain(text), soft_wrap=True)
        self._said = text

    def start(self, label: str, total: int, done: int) -> None:
        self._stop_bar()
        self._label, self._total, self._done, self._played = label, total, done, 0
        self._began = monotonic()
        if self._console.is_interactive:
            self._live = Live(console=self._console, get_renderable=self._bar, transient=True, redirect_stdout=False)
            self._live.start(refresh=True)

    def advance(self, games: int) -> None:
        self._done += games
        self._played += games
        has_pace = self._elapsed() >= FIRST_LINE / 4 and self._done < self._total
        if not self._live and has_pace and monotonic() - self._last_line >= self._silence:
            self._silence = min(2 * self._silence, LONGEST_SILENCE)
            self._line(f"{self._percent()} of {counted(self._total, 'game')}, {self._pace()}")

    def finish(self) -> None:
        self._stop_bar()
        # A search has many short stages of one name, and a line for each would bury its messages.
        if self._played and (self._label not in self._told or self._elapsed() >= FIRST_LINE):
            self._told.add(self._label)
            self._line(f"{counted(self._played, 'game')} in {self._elapsed():.1f} s, {self._rate()}")
        self._played = 0

    def _line(self, text: str) -> None:
        self._last_line = monotonic()
        self.say(f"{self._label}: {text}")

    def _stop_bar(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _bar(self) -> RenderableType:
        label, figures = plain(self._label), Text(f"{self._percent():>4}  {self._pace():<38}")
        row = Grid.grid(padding=(0, 1))
        room = self._console.width - label.cell_len - len(figures) - 2
        if room < NARROWEST_BAR:
            return Text.assemble(f"{self._percent()} {self._pace()} ", label, no_wrap=True, overflow="crop")
        row.add_row(label, ProgressBar(self._total, self._done, width=min(room, 40)), figures)
        return row

    def _elapsed(self) -> float:
        return max(monotonic() - self._began, 1e-6)

    def _percent(self) -> str:
        return f"{100 * self._done // max(self._total, 1)}%"

    def _rate(self) -> str:
        return f"{float(f'{self._played / self._elapsed():.3g}'):,.0f} games/s"

    def _pace(self) -> str:
        if not self._played:
            return ""
        left = max(self._total - self._done, 0) * self._elapsed() / self._played
        return f"{self._rate()}, {duration(left)} left"


# Results on standard output: the main tables, the answer, and where the files are.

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
