"""Progress and messages on standard error: a bar in a terminal, plain lines anywhere else."""

from time import monotonic

from rich.console import RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from gorilla_sim.present.console import plain, plain_console
from gorilla_sim.present.numbers import counted, duration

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
        row = Table.grid(padding=(0, 1))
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
