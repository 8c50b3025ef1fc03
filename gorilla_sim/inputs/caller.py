"""Whoever called: speaking to them in their own terms, flags or keywords, and whether they may name files."""

import inspect
import os
import re
import shlex
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import quoted


class _CommandLine(NamedTuple):
    show: Callable[[str], None]  # prints a notice
    flags: Mapping[str, str]  # by their keywords


_command_line: list[_CommandLine] = []  # while it is the caller. Not a ContextVar, since every thread must see it.
_listener: ContextVar[Callable[[str], None]] = ContextVar("listener")


@contextmanager
def on_command_line(show: Callable[[str], None], flags: Mapping[str, str]) -> Iterator[None]:
    _command_line.append(_CommandLine(show, flags))
    try:
        yield
    finally:
        _command_line.pop()


def is_command_line() -> bool:
    return bool(_command_line)


def option(keyword: str, value: object = None) -> str:
    """An argument for a message: `--risk-games` or `risk_games`; with a value, `--keep all` or `keep="all"`."""
    if _command_line:
        flag = _command_line[-1].flags.get(keyword, keyword)
        return flag if value is None or value is True else f"{flag} {value}"
    return keyword if value is None else f'{keyword}="{value}"' if isinstance(value, str) else f"{keyword}={value}"


def either(typed: str, in_python: str) -> str:
    """For advice that differs by more than an argument's spelling."""
    return typed if _command_line else in_python


def notice(text: str) -> None:
    """Tells of input that was not used as given. Call it on the thread that the command was called on."""
    _listener.get(_show)(text)


@contextmanager
def listening(hear: Callable[[str], None]) -> Iterator[None]:
    """Gives the notices of this thread or task to `hear`, in place of showing them."""
    token = _listener.set(hear)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def kept_notices() -> Iterator[list[str]]:
    """Lists the notices for the results to carry. Each is also passed on at once, as the games may take long."""
    kept: list[str] = []
    pass_on = _listener.get(_show)

    def hear(text: str) -> None:
        if text not in kept:
            kept.append(text)
            pass_on(text)

    with listening(hear):
        yield kept


def _show(text: str) -> None:
    """In Python it is a warning, at the line that called this package."""
    if _command_line:
        _command_line[-1].show(text)
        return
    inside = (frame.frame.f_globals.get("__name__", "").startswith("gorilla_sim.") for frame in inspect.stack(0))
    warnings.warn(text, stacklevel=next((level for level, ours in enumerate(inside, 1) if not ours), 2))


# Whether input may name a file.

_FILES_ALLOWED = ContextVar("files_allowed", default=True)


@contextmanager
def no_files() -> Iterator[None]:
    """For input from someone who may not use this computer. Enter it in the thread that reads and plays.

    Within it, a path or an installed plug-in is refused before the disk is touched. Built-in strategies, the library's
    and expressions remain.
    """
    token = _FILES_ALLOWED.set(False)
    try:
        yield
    finally:
        _FILES_ALLOWED.reset(token)


def files_allowed() -> bool:
    return _FILES_ALLOWED.get()


def check_files_allowed(typed: object) -> None:
    if not files_allowed():
        raise InputError(f"{quoted(str(typed))} names a file, and none is read here.")


# Commands for people to paste.


def command_line(words: Iterable[object]) -> str:
    """The words, quoted for this system's shell."""
    return " ".join(map(_for_windows if os.name == "nt" else shlex.quote, map(str, words)))


def _for_windows(word: str) -> str:
    """`cmd` knows only double quotes, and PowerShell takes those too. Backslashes are doubled before a quote."""
    if re.fullmatch(r"[\w\-+./:\\]+", word):
        return word
    # It fills in a %NAME% even within quotes, so that one's last sign is escaped outside them.
    pieces = re.sub(r"(?<=%)(\w+)(?=%)", "\\1\0", word).split("\0%")
    return "^%".join('"' + re.sub(r'(\\+)("|$)', r"\1\1\2", piece).replace('"', '""') + '"' for piece in pieces)
