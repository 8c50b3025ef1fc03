"""Gives Python's own work, such as drawing and compiling, to idle cores, which threads cannot do.

The work goes to forked copies of the process, so there is nothing to import or send. Forking is safe only on Linux with
one thread, and is not for a library to do to its caller. Anywhere but in such a command, nothing is done aside, and so
whatever is given to a copy must be work that the process can go on to do itself.
"""

import mmap
import os
import pickle
import signal
import sys
import threading
import warnings
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TypeVar

from gorilla_sim.inputs.caller import is_command_line
from gorilla_sim.strategy.question import WATCHDOG

T = TypeVar("T")
MOST_COPIES = 3


@contextmanager
def aside(work: Callable[[], T], copies: int) -> Iterator[list[T]]:
    """Up to so many copies do the work during the block. After it, the list has the results of those that succeeded."""
    results: list[T] = []
    running: dict[int, IO[bytes]] = {}
    is_alone = sum(thread.name != WATCHDOG for thread in threading.enumerate()) == 1
    may_fork = sys.platform == "linux" and is_command_line() and is_alone
    with ExitStack() as files:
        try:
            with suppress(OSError):  # no memory, or nowhere to write
                for _ in range(min(copies, MOST_COPIES) if may_fork else 0):
                    file: IO[bytes] = files.enter_context(TemporaryFile())
                    running[_fork(work, file)] = file
            yield results
            for process, file in list(running.items()):
                with suppress(ChildProcessError):  # where SIGCHLD is ignored, there is no status to be had
                    if os.waitpid(process, 0)[1] == 0:
                        file.seek(0)
                        results.append(pickle.load(file))
                del running[process]
        finally:
            for process in running:
                with suppress(OSError):
                    os.kill(process, signal.SIGKILL)
                    os.waitpid(process, 0)


def shared_out(jobs: Sequence[Callable[[], T]], cores: int) -> list[T]:
    """Each job's result. This process and its copies each go on to the next job that nobody has taken."""
    with mmap.mmap(-1, len(jobs) + 1) as taken:  # shared with the copies; a race only does a job twice

        def work() -> dict[int, T]:
            done = {}
            for number, job in enumerate(jobs):
                if not taken[number]:
                    taken[number] = True
                    done[number] = job()
            return done

        with aside(work, min(cores, len(jobs)) - 1) as theirs:
            done = work()
    done = dict(ChainMap(done, *theirs))
    return [done[number] if number in done else job() for number, job in enumerate(jobs)]


def _fork(work: Callable[[], object], file: IO[bytes]) -> int:
    parent = os.getpid()
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of numpy's idle threads
            if process := os.fork():
                return process
        # A copy that outlives a killed command must not hold on to its folder's lock, or to its output.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in {int(path.name) for path in Path("/proc/self/fd").iterdir()} - {file.fileno()}:
            os.dup2(nowhere, descriptor)
        pickle.dump(work(), file)
        file.flush()
        os._exit(0)
    finally:
        if os.getpid() != parent:
            os._exit(1)
