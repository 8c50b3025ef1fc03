"""Standard output and error that may be closed, full, or read by nobody. None of that stops a run."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

_READER_LEFT = (errno.EPIPE, errno.EINVAL)  # Windows reports a closed pipe as an invalid argument


class ForgivingStream:
    """Stands for a text stream, and remembers its first failure instead of raising it."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.failure: Exception | None = None

    @property
    def reader_left(self) -> bool:
        return isinstance(self.failure, OSError) and self.failure.errno in _READER_LEFT

    def write(self, text: str) -> int:
        with self._forgiven():
            self.stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._forgiven():
            self.stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    @contextmanager
    def _forgiven(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:  # the latter if it has been closed
            self.failure = self.failure or error


@contextmanager
def forgiving_output() -> Iterator[ForgivingStream]:
    """For a program that owns its process: both streams forgive within the block. Gives standard output."""
    # A closed stream's descriptor would go to the next file that is opened, and a stray print would land in it.
    while (nowhere := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    out, err = streams = [ForgivingStream(each or io.StringIO()) for each in (sys.stdout, sys.stderr)]
    for each in streams:
        if isinstance(each.stream, io.TextIOWrapper):
            each.stream.reconfigure(errors="backslashreplace")  # a name may hold letters that the console lacks
    try:
        with redirect_stdout(cast(TextIO, out)), redirect_stderr(cast(TextIO, err)):
            yield out
    finally:
        for each in streams:
            each.flush()
            if each.failure and each.stream in (sys.__stdout__, sys.__stderr__):
                os.dup2(nowhere, each.fileno())  # Python flushes it again on its way out, and would complain
        os.close(nowhere)
