"""What a result has to say: a report and its parts, in a form that the terminal and the page can both show.

Any text may hold names marked with `code`. Nothing else in it is markup.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from gorilla_sim.present.words import code, written

if TYPE_CHECKING:  # a request is checked, and its mistakes are worded, before anything heavy is imported
    import pandas as pd

    from gorilla_sim.present.drawing import Drawn


class Cell(NamedTuple):
    text: str
    interval: str  # or ""
    value: float | None  # exact, for sorting


@dataclass(frozen=True)
class Column:
    """A column of a table. If the frame has `NAME_low` and `NAME_high` too, they are its interval."""

    name: str
    heading: str
    # text; code, for strategies and expressions; count; number; percent; or a signed difference: change, of numbers,
    # or points, of rates
    style: str = "text"
    _: KW_ONLY
    best: Literal["high", "low"] = "high"  # which figures the first press on the heading puts on top
    sort_by: str | None = None  # the frame's column of figures by which a column of words is sorted
    places: int | None = None  # decimals, where the reader needs more than usual

    @property
    def is_text(self) -> bool:
        return self.style in ("text", "code")

    def cells(self, frame: "pd.DataFrame", briefly: bool) -> list[Cell]:
        if self.is_text:
            words = map(str, frame[self.name].astype(object).where(frame[self.name].notna(), ""))
            texts = [(code(text) if text and self.style == "code" else text, "") for text in words]
        else:
            figures = frame.filter([self.name, f"{self.name}_low", f"{self.name}_high"]).astype(float)
            texts = written(figures.to_numpy().tolist(), self.style, self.places, briefly)
        sorted_by = self.sort_by or (None if self.is_text else self.name)
        values = frame[sorted_by].astype(float).tolist() if sorted_by else [None] * len(frame)
        return [Cell(*text, value) for text, value in zip(texts, values, strict=True)]


PLAYER, STRATEGY = Column("player", "Player"), Column("strategy", "Strategy", "code")
WIN_RATE = Column("win_rate", "Wins", "percent")


@dataclass(frozen=True)
class Table:
    """The columns that name a row come first, and then the figure that matters most."""

    title: str
    frame: "pd.DataFrame"
    columns: tuple[Column, ...]
    _: KW_ONLY
    note: str = ""  # how to read it
    names: int = 1  # how many columns name a row

    def rows(self, most: int, briefly: bool) -> list[tuple[Cell, ...]]:
        """The first so many. `briefly` gives fewer digits, and only the intervals that are wide."""
        return list(zip(*(column.cells(self.frame.head(most), briefly) for column in self.columns), strict=True))


@dataclass(frozen=True)
class Picture:
    title: str
    draw: Callable[[], "Drawn"]  # called only for a page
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


@dataclass(frozen=True)
class Playback:
    """A game that the page can play back."""

    title: str
    record: Mapping[str, Any]  # from `record_game`
    caption: str = ""
    moment: tuple[int, int] = (1, 0)  # the round and its milliseconds at which the page opens


Part = Picture | Table | Prose | Playback


@dataclass(frozen=True)
class Topic:
    """Several parts under one heading. With none, it is left out."""

    title: str
    parts: tuple[Part, ...]


Section = Picture | Table | Prose | Topic


@dataclass(frozen=True)
class Link:
    text: str
    path: str  # from this page's folder, with forward slashes


@dataclass(frozen=True)
class Report:
    """A short answer, and the rest.

    The terminal has the alert, the answer, the table and the basis: for four players, at most 150 words and 24 lines.
    The page has the same and the picture, and then folds each section under its title. `--details` prints them too.
    """

    title: str  # the question
    answer: tuple[str, ...]  # the first sentence answers it, and nothing further down takes that back
    sections: tuple[Section, ...] = ()
    assumptions: tuple[str, ...] = ()  # beyond the rules and tempos, which every report lists
    files: Mapping[str, str] = field(default_factory=dict)  # further text files for the folder, by name
    _: KW_ONLY
    alert: str = ""  # what the reader must know even before the answer
    table: Table | None = None  # its intervals are shown only where they are wide, and its title not at all
    picture: Picture | None = None
    basis: tuple[str, ...] = ()  # what was read or assumed, and what to do next
    to_print: Table | None = None  # a form to fill in by hand. On paper it and the first sentence replace the page.
    players: tuple[str, ...] = ()  # in the order of their colours, which then mark these names in the report's tables
    playbacks: tuple[Playback, ...] = ()
    links: tuple[Link, ...] = ()  # to other pages
    has_paces: bool = False  # it tells how quick each player is, so the assumptions give no second figure for that
    varied: bool = False  # the experiment is only the starting point of those that were played
    command: tuple[str, ...] = ()  # makes the same results from the folder alone; empty if only Python can
    resume_command: tuple[str, ...] = ()
    progress: str = ""  # for an unfinished result: how much is done of how much, and what is missing

    def pictures(self) -> Iterator[Picture]:
        parts = (self.picture, *(part for section in self.sections for part in parts_of(section)))
        return (part for part in parts if isinstance(part, Picture))


def parts_of(section: Section) -> tuple[Part, ...]:
    return section.parts if isinstance(section, Topic) else (section,)
