"""Plays batches on this machine's cores.

The threads are daemons, which `concurrent.futures` cannot give: machine code cannot be interrupted, and a strategy
that never returns must not keep the process alive after Ctrl-C.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Protocol

from gorilla_sim.runner.jobs import PlayedBatch, Task, perform

THREAD_NAME = "gorilla-sim"
GRACE_SECONDS = 0.4  # for batches under way to end, when the pool closes
POLL_SECONDS = 0.1  # Windows sees Ctrl-C only between waits

Outcome = PlayedBatch | BaseException
Deliver = Callable[[Outcome], None]


class Pool(Protocol):
    """Somewhere to play batches."""

    batch_seconds: float  # how long a batch should take

    def width(self) -> int:
        """How many batches it plays at once."""

    def submit(self, task: Task, games: range, deliver: Deliver) -> None:
        """Queues a batch. `deliver` is called from another thread."""

    def cancel(self) -> None:
        """Drops the batches that have not begun."""

    def close(self) -> None: ...


class Threads:
    batch_seconds = 0.15

    def __init__(self, count: int) -> None:
        self._queue: SimpleQueue[tuple[Task, range, Deliver] | None] = SimpleQueue()
        self._count = count
        self._threads: list[threading.Thread] = []

    def width(self) -> int:
        return self._count

    def submit(self, task: Task, games: range, deliver: Deliver) -> None:
        self._queue.put((task, games, deliver))
        if len(self._threads) < self._count:  # one at a time, since a short run is over sooner than many can start
            self._threads.append(_start(self._serve))

    def cancel(self) -> None:
        with suppress(Empty):
            while True:
                self._queue.get_nowait()

    def close(self) -> None:
        self.cancel()
        for _ in self._threads:
            self._queue.put(None)
        deadline = monotonic() + GRACE_SECONDS
        for thread in self._threads:
            thread.join(max(0.0, deadline - monotonic()))

    def _serve(self) -> None:
        for task, games, deliver in iter(self._queue.get, None):
            try:
                deliver(perform(task, games))
            except BaseException as error:
                deliver(error)


def interruptibly(function: Callable[[], object]) -> None:
    """Calls `function` aside and waits, so that Ctrl-C is heard even while it is inside a compiler."""

    def call(done: Future[object]) -> None:
        try:
            done.set_result(function())
        except BaseException as error:
            done.set_exception(error)

    done: Future[object] = Future()
    thread = _start(partial(call, done))
    while not wait([done], POLL_SECONDS).done:
        pass
    thread.join()
    done.result()


def left_running() -> bool:
    """Whether a thread is still in machine code. If so, a program should end by `os._exit`, which unloads nothing."""
    return any(thread.name == THREAD_NAME for thread in threading.enumerate())


def usable_cores() -> int:
    """The cores that this process may use: its affinity, within its container's quota, where the system has those."""
    from loky import cpu_count

    return int(cpu_count())


def _start(target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, name=THREAD_NAME, daemon=True)
    thread.start()
    return thread
