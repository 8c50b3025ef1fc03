"""Plays a request into memory, or into a folder that is safe to stop and resume."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gorilla_sim.commands import KINDS
from gorilla_sim.commands.base import SharedOptions
from gorilla_sim.commands.base.publishing import (
    PUBLISHING_NEEDS,
    publish,
    publish_again,
    publish_unfinished,
    repeat_words,
    report_of,
)
from gorilla_sim.commands.base.request import Request, as_path
from gorilla_sim.commands.base.stored import how_to_finish, open_run, stored_request
from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import option
from gorilla_sim.present.document import Report
from gorilla_sim.runner import Pool, Progress, Runner, Threads, usable_cores
from gorilla_sim.store import FolderStore, Store
from gorilla_sim.store.folder import REPORT, find_run
from gorilla_sim.store.info import FORMAT, Info, differences, plain, record_of, versions
from gorilla_sim.store.reading import is_intact, reading
from gorilla_sim.store.results import Later, Results, now
from gorilla_sim.strategy.contract import array_files

MOST_DIFFERENCES = 5  # named in one message

Measured = tuple[Mapping[str, Later[pd.DataFrame]], Later[Mapping[str, Any]]]  # tables by name, and facts
Show = Callable[[Results, Report], None]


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
        from gorilla_sim.present.terminal import TerminalProgress

        return TerminalProgress()
    return progress or Progress()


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


def play(request: Request, shared: SharedOptions, outer_pool: Pool | None = None, show: Show | None = None) -> Results:
    """With an `outer_pool`, the request is a part of another, and plays on its threads or cluster.

    `show` gets the answer as soon as it is known, which is before the pictures are drawn.
    """
    progress, started = progress_of(shared.progress), datetime.now(UTC)
    shared = replace(shared, progress=progress)
    if shared.out is None:
        return _shown(_play(request, shared, Store(), partial(_new_info, request, None, started), outer_pool), show)

    path = as_path(shared.out)
    info = _new_info(request, path, started)
    earlier = find_run(path, among_files=bool(outer_pool))
    if earlier and shared.resume:
        before = stored_request(path, earlier)
        if _has_nothing_to_play(path, earlier | {"request": plain(before.model_dump())}, info, request.changeable()):
            return _shown(_as_it_is(path, shared.plots), show)
    elif earlier and not shared.overwrite:
        raise InputError(
            f"{path} already holds a run. Pass {option('overwrite', True)} to replace it, {option('resume', True)} to "
            f"finish or extend it, or name another folder."
        )
    store = FolderStore(path, info, earlier, resume=shared.resume, inputs=array_files(request.strategies()))
    with _saving(store, progress, shared.plots, is_part=bool(outer_pool)):
        results = _play(request, replace(shared, resume=store.goes_on, overwrite=False), store, info, outer_pool)
        report = report_of(results)
        if show:
            show(results, report)
        files = {name: text.encode() for name, text in report.files.items()}
        if shared.plots:
            files |= publish(results, report, shared.threads, progress.say)
        store.finish(results.info, results.tables, files)
    return results


def _shown(results: Results, show: Show | None) -> Results:
    if show:
        show(results, report_of(results))
    return results


def _play(request: Request, shared: SharedOptions, store: Store, info: Later[Info], outer_pool: Pool | None) -> Results:
    path, progress = store.path if isinstance(store, FolderStore) else None, progress_of(shared.progress)
    runs: dict[str, Results] = {}

    def play_part(part: Request, name: str) -> Results:
        if isinstance(store, FolderStore) and shared.plots and REPORT not in store.info["files"]:
            publish_unfinished(store, None)  # for the parts' pages to link to
        runs[name] = play(part, replace(shared, out=path and path / name), pool)
        return runs[name]

    with ExitStack() as own:
        if not (pool := outer_pool):
            own.callback(progress.close)
            pool = own.enter_context(closing(new_pool(shared.threads, shared.cluster, progress)))
        runner = Runner(pool, store, progress, PUBLISHING_NEEDS if path and shared.plots else ())
        tables, facts = request.play(Session(runner, store, path, shared.resume, play_part))
    store.save()
    ending = {"status": "complete", "stopped": "done", "games": store.checkpoints.total()}
    if runs and path:
        ending["runs_started"] = {name: run.info["started"] for name, run in runs.items()}
    return request.results_type()(lambda: now(info) | ending | plain(now(facts)), tables, path, store.parts(), runs)


def _new_info(request: Request, path: Path | None, started: datetime) -> Info:
    stored = request.model_dump()
    info = {
        "format": FORMAT,
        "kind": request.kind,
        "made_by": KINDS[request.kind].command,
        "status": "incomplete",
        "stopped": None,
        "games": 0,
        "started": started.isoformat(timespec="milliseconds"),
        "command": [],
        "engine_version": ENGINE_VERSION,
        "method": request.method,
        "versions": versions(),
        **({"experiment": stored["experiment"]} if "experiment" in stored else {}),
        "request": stored,
        "strategies": list(map(record_of, request.strategies())),
        "files": [],
    }
    return dict(plain(info), command=repeat_words(request, info, path))


def _has_nothing_to_play(path: Path, earlier: Info, info: Info, changeable: list[str]) -> bool:
    """Whether the earlier run is finished, undamaged and the same. Refuses one that cannot lead to this run."""
    with reading(path):
        if found := differences(earlier, info, changeable):
            more = f"; and {len(found) - MOST_DIFFERENCES} more" if len(found) > MOST_DIFFERENCES else ""
            raise InputError(
                f"Cannot resume {path}: {'; '.join(found[:MOST_DIFFERENCES])}{more}. "
                f"Resume it as it was, or start a new run in another folder."
            )
        return earlier["status"] == "complete" and not differences(earlier, info) and is_intact(path, earlier)


def _as_it_is(path: Path, plots: bool) -> Results:
    if plots and not (path / REPORT).exists():
        publish_again(open_run(path))
    return open_run(path)


@contextmanager
def _saving(store: FolderStore, progress: Progress, plots: bool, is_part: bool) -> Iterator[None]:
    """Whatever stops the block, its games are kept, and its page and `progress` tell how to go on."""
    with closing(store), signals_as_interrupt():
        try:
            yield
        except BaseException as error:
            if store.begun:
                with suppress(RunError, InputError):  # on a full disk, the last save stands
                    store.stop("interrupted" if isinstance(error, KeyboardInterrupt) else "failed")
                    if plots:
                        publish_unfinished(store, progress.done)
                if not is_part and not isinstance(error, InputError):
                    progress.say(f"The games so far are saved. {how_to_finish(store.path, store.info)}")
            raise
