"""What a result has to say, in a form that the terminal and the report can both show."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Column:
    """A column of a table. If the frame has `NAME_low` and `NAME_high` too, they are shown as its interval."""

    name: str
    heading: str
    style: str = "text"  # text, count, number, percent, or points: a signed difference of rates in percentage points


@dataclass(frozen=True)
class Table:
    title: str
    frame: pd.DataFrame
    columns: tuple[Column, ...]
    headline: bool = False  # the terminal prints only these
    note: str = ""  # how to read it


@dataclass(frozen=True)
class Picture:
    title: str
    draw: Callable[[], "Figure"]  # imports matplotlib only when called
    how_to_read: str
    alt: str
    file: str | None = None  # also saved in the run's folder under this name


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
    answer: tuple[str, ...]  # plain sentences, the most important first
    sections: tuple[Picture | Table, ...]
    assumptions: tuple[str, ...] = ()  # beyond the rules and tempos, which every report lists
    files: Mapping[str, str] = field(default_factory=dict)  # further text files for the folder, by name
    players: tuple[str, ...] = ()  # in the order of their colours, which then mark these names in the report's tables
    playbacks: tuple[Playback, ...] = ()
