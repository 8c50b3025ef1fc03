"""A console on which users' text stays text."""

import sys
from typing import TextIO, cast

from rich.console import Console
from rich.text import Text

from gorilla_sim.inputs.typed import printable
from gorilla_sim.present.streams import ForgivingStream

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
