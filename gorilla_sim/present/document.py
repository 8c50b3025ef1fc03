"""What a result has to say, in a form that the terminal and the page can both show.

Any text here may hold names marked with `wording.code`. Nothing else in it is markup.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from gorilla_sim.present.plots.panels import Drawn


@dataclass(frozen=True)
class Column:
    """A column of a table. If the frame has `NAME_low` and `NAME_high` too, they are shown as its interval."""

    name: str
    heading: str
    # text; code, for strategies and expressions; count; number; percent; or a signed difference: change, of numbers,
    # or points, of rates
    style: str = "text"
    _: KW_ONLY
    best: Literal["high", "low"] = "high"  # which figures the first press on the heading puts on top
    sort_by: str | None = None  # the frame's column of figures by which a column of words is sorted

    @property
    def is_text(self) -> bool:
        return self.style in ("text", "code")


@dataclass(frozen=True)
class Table:
    """The columns that name a row come first, and then the figure that matters: a phone shows no more at once."""

    title: str
    frame: pd.DataFrame
    columns: tuple[Column, ...]
    headline: bool = False  # the terminal prints only these
    note: str = ""  # how to read it
    _: KW_ONLY
    names: int = 1  # how many columns name a row. They stay in place as the others scroll.
    grid: bool = False  # a look-up table of short words: compact, and never sorted, folded or split over sheets


@dataclass(frozen=True)
class Picture:
    title: str
    draw: Callable[[], "Drawn | Figure"]  # called only for a page, so it is the place to import matplotlib
    how_to_read: str
    alt: str
    file: str | None = None  # also saved in the run's folder under this name


@dataclass(frozen=True)
class Prose:
    """A heading with words under it."""

    title: str
    paragraphs: tuple[str, ...] = ()
    items: tuple[str, ...] = ()  # a list, after the paragraphs
    to_copy: str = ""  # a command or an expression, last
    headline: bool = False  # the terminal prints only these


Section = Picture | Table | Prose


@dataclass(frozen=True)
class Link:
    text: str
    path: str  # from this page's folder, with forward slashes


@dataclass(frozen=True)
class Playback:
    """A game that the page can play back."""

    title: str
    record: Mapping[str, Any]  # from analysis.replay
    caption: str = ""
    moment: tuple[int, int] | None = None  # the round and its milliseconds at which the page opens; else the start


@dataclass(frozen=True)
class Report:
    title: str
    answer: tuple[str, ...]  # paragraphs, whose line breaks are kept. The first is set large, if it is short.
    sections: tuple[Section, ...]
    assumptions: tuple[str, ...] = ()  # beyond the rules and tempos, which every report lists
    files: Mapping[str, str] = field(default_factory=dict)  # further text files for the folder, by name
    players: tuple[str, ...] = ()  # in the order of their colours, which then mark these names in the report's tables
    playbacks: tuple[Playback, ...] = ()
    links: tuple[Link, ...] = ()  # to other pages
    answer_first: bool = False  # in the terminal too, where it is otherwise last, so as to stay on the screen
    ranges: str = ""  # what the intervals mean, if they hold more than the luck of the simulated games
    varied: bool = False  # the experiment is only the starting point of those that were played
    command: tuple[str, ...] = ()  # makes the same results from the folder alone; empty if only Python can
    resume_command: tuple[str, ...] = ()
    progress: str = ""  # for an unfinished result: how much is done of how much, and what is missing
