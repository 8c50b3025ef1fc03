"""The terminal: results on standard output, and progress on standard error."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import TextIO, cast

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table as Grid
from rich.text import Text

from gorilla_sim.inputs.typed import printable
from gorilla_sim.present.assumptions import every_section
from gorilla_sim.present.document import Picture, Playback, Prose, Report, Section, Table, parts_of
from gorilla_sim.present.streams import ForgivingStream
from gorilla_sim.present.words import code, duration, split_code, unmarked
from gorilla_sim.runner import Progress
from gorilla_sim.store.results import Results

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


# Progress.

MOST_LINES, QUIET_SECONDS = 4, 10.0  # in a log
WIDEST_BAR = 30


class TerminalProgress(Progress):
    """On standard error: one bar in a terminal, and anywhere else a line for each quarter of a long command."""

    def __init__(self) -> None:
        super().__init__()
        self._console = plain_console(stderr=True)
        self._bar: Live | None = None
        self._next_line = (0.0, monotonic() + QUIET_SECONDS)  # the share and the time that it waits for
        self._told_of_compiling = False

    def say(self, text: str) -> None:
        self._console.print(plain(text), soft_wrap=True)

    def preparing(self, label: str) -> None:
        if not (self._console.is_interactive or self._told_of_compiling):
            self.say(f"{label}...")
        self._told_of_compiling = True
        super().preparing(label)

    def moved(self) -> None:
        share, time = self._next_line
        if self._console.is_interactive:
            if not self._bar:
                self._bar = Live(
                    console=self._console, get_renderable=self._drawn, transient=True, redirect_stdout=False
                )
                self._bar.start(refresh=True)
        elif self.done >= share and monotonic() >= time and (self.seconds_left() or 0) >= QUIET_SECONDS / 2:
            self._next_line = (self.done + 1 / MOST_LINES, monotonic() + QUIET_SECONDS)
            self.say(f"{self.label}: {self._figures()}")

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _figures(self) -> str:
        percent, left = f"{min(int(100 * self.done), 99)}%", self.seconds_left()
        return f"{percent}, about {duration(max(left, 1))} left" if left else percent

    def _drawn(self) -> RenderableType:
        row, width = Grid.grid(padding=(0, 1)), min(self._console.width // 3, WIDEST_BAR)
        words = plain(f"{self._figures()}  {self.label}")
        words.truncate(self._console.width - width - 1, overflow="crop")
        row.add_row(ProgressBar(1, self.done, width=width), words)
        return row


# Results.

MOST_ROWS = 60
GAP = 2  # between columns
NARROWEST_TEXT = 14  # a column of names is folded no narrower than this


def show(results: Results, report: Report, details: bool = False) -> None:
    """Prints the short answer, and with `details` all that the page has but its pictures."""
    if report.progress:
        report = replace(report, basis=(f"This run is not finished. {report.progress}", *report.basis))
    show_answer(report, every_section(results, report) if details else ())


def show_answer(report: Report, details: Iterable[Section] = ()) -> None:
    """Prints the short answer, and then any sections."""
    console = plain_console()
    if report.alert:
        _say(console, report.alert, "bold yellow")
    for at, sentence in enumerate(report.answer):
        _say(console, sentence, "" if at or "\n" in sentence else "bold")
    if report.table:
        console.print()
        _show_table(console, report.table, briefly=True)
        console.print()
    for sentence in report.basis:
        _say(console, sentence)
    for part in (part for section in details for part in parts_of(section)):
        if not isinstance(part, Picture):
            console.print()
            _show_part(console, part)
    if details:
        console.print()


def show_folder(folder: Path) -> None:
    page = folder / "report.html"
    show_more(page if page.exists() else folder)


def show_more(where: Path | str) -> None:
    """Prints where the rest is."""
    plain_console().print(plain(f"More: {where}"), soft_wrap=True)


def _show_part(console: Console, part: Table | Prose | Playback) -> None:
    _say(console, part.title, "bold")
    if isinstance(part, Table):
        _show_table(console, part, briefly=False)
    elif isinstance(part, Playback):
        _say(console, part.caption)
    else:
        for line in (*part.paragraphs, *(f"  - {item}" for item in part.items)):
            _say(console, line)
        if part.to_copy:
            console.print(_styled(f"  {code(part.to_copy)}"), soft_wrap=True)


def _show_table(console: Console, table: Table, briefly: bool) -> None:
    def escaped(text: str) -> str:
        """Now and not when printing, so that the columns are measured as the console will show them."""
        return unmarked(text).encode(console.encoding, "backslashreplace").decode(console.encoding)

    rows = [
        [(escaped(text), interval and f"({interval})") for text, interval, _ in row]
        for row in table.rows(MOST_ROWS, briefly)
    ]
    headings = [unmarked(column.heading) for column in table.columns]
    console.print(_fit(headings, [column.is_text for column in table.columns], rows, console.width))
    if len(table.frame) > MOST_ROWS:
        _say(console, f"These are the first {MOST_ROWS} of {len(table.frame):,} rows.", "dim")
    if table.note:
        _say(console, table.note, "dim")


def _say(console: Console, text: str, style: str = "") -> None:
    console.print(_styled(text, style), soft_wrap=not console.is_terminal)


def _styled(text: str, style: str = "") -> Text:
    return Text.assemble(*(plain(piece, "cyan" if is_code else "") for piece, is_code in split_code(text)), style=style)


def _fit(headings: list[str], is_text: list[bool], rows: list[list[tuple[str, str]]], room: int) -> RenderableType:
    """The fullest form that fits, and cuts no number: intervals beside their values, below them, or a line for each."""
    for below in False, True:
        columns = [_lay([row[at] for row in rows], below) for at in range(len(headings))]
        if widths := _widths(headings, columns, is_text, room):
            grid = Grid(box=box.SIMPLE_HEAD, safe_box=True, show_edge=False, padding=(0, GAP - 1, 0, 0), pad_edge=False)
            for heading, left, width in zip(headings, is_text, widths, strict=True):
                grid.add_column(plain(heading), justify="left" if left else "right", overflow="fold", max_width=width)
            for row in zip(*columns, strict=True):
                grid.add_row(*row)
            return grid
    labels = [f"{headings[0]}:", *(f"  {heading}:" for heading in headings[1:])]
    lines = (" ".join([label, *cell]).rstrip() for row in rows for label, cell in zip(labels, row, strict=True))
    return Group(*map(plain, lines))


def _lay(column: list[tuple[str, str]], below: bool) -> list[Text]:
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
