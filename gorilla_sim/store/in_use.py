"""Files that another program has open, which Windows lets nobody replace or remove."""

from collections.abc import Callable
from contextlib import suppress
from time import monotonic, sleep
from typing import TypeVar

from gorilla_sim.errors import RunError

PATIENCE_SECONDS = 3.0  # a virus scanner or a reader lets go well within this; a spreadsheet never does
_PAUSE_SECONDS = 0.02

T = TypeVar("T")


class FileInUse(RunError):
    """Access to a file stayed denied."""


def retrying(action: Callable[[], T]) -> T:
    """Tries again while access is denied."""
    deadline = monotonic() + PATIENCE_SECONDS
    while monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        sleep(_PAUSE_SECONDS)
    return action()
