"""What a request is played with."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from gorilla_sim.runner.progress import Progress, Silent
from gorilla_sim.runner.runner import Runner
from gorilla_sim.runner.threads import Pool, Threads, usable_cores
from gorilla_sim.store.results import Later, Results
from gorilla_sim.store.store import Store

Measured = tuple[Mapping[str, Later[pd.DataFrame]], Later[Mapping[str, Any]]]  # tables by name, and facts


@dataclass(frozen=True)
class Session:
    """Most commands need only the runner."""

    runner: Runner
    store: Store
    path: Path | None
    resumed: bool  # the store holds an earlier run's games
    play_part: Callable[[Any, str], Results]  # plays another request, in the subfolder of that name


def new_pool(threads: int | None, cluster: object, progress: Progress) -> Pool:
    if cluster is None:
        return Threads(threads or usable_cores())
    from gorilla_sim.runner.cluster import Cluster

    return Cluster(cluster, progress.say)


def progress_of(progress: bool | Progress) -> Progress:
    if progress is True:
        from gorilla_sim.present.progress import TerminalProgress

        return TerminalProgress()
    return progress or Silent()


@contextmanager
def signals_as_interrupt() -> Iterator[None]:
    """Lets `kill` and a closing terminal save and stop as Ctrl-C does, unless the program has its own plans."""
    is_main = threading.current_thread() is threading.main_thread()
    ending = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
    taken = [each for each in ending if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for each in taken:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)
