"""Plays a request into memory, or into a folder that is safe to stop and resume."""

import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gorilla_sim.commands import KINDS
from gorilla_sim.commands.base import SharedOptions
from gorilla_sim.commands.base.publishing import (
    PICTURES_NEED,
    TABLES_NEED,
    publish,
    publish_again,
    publish_unfinished,
    repeat_words,
    report_of,
    text_files,
)
from gorilla_sim.commands.base.request import Request, as_path
from gorilla_sim.commands.base.stored import open_run, stored_request
from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import option
from gorilla_sim.present.terminal import TerminalProgress, show, show_folder
from gorilla_sim.runner import Pool, Progress, Runner, Threads, usable_cores
from gorilla_sim.store import FolderStore, Store
from gorilla_sim.store.folder import REPORT, Folder, find_run, new_folder, reading
from gorilla_sim.store.info import FORMAT, Info, differences, plain, record_of, versions
from gorilla_sim.store.results import Later, Results, now
from gorilla_sim.strategy.contract import array_files

FIRST_SHARE = 0.1  # of the progress bar
MOST_DIFFERENCES = 5  # named in one message

Measured = tuple[Mapping[str, Later[pd.DataFrame]], Later[Mapping[str, Any]]]  # tables by name, and facts


@dataclass(frozen=True)
class Session:
    """Most commands need only the runner."""

    runner: Runner
    store: Store
    path: Path | None
    play_part: Callable[[Any, str], Results]  # plays another request, in the subfolder of that name


@contextmanager
def new_pool(threads: int | None, cluster: object, progress: Progress) -> Iterator[Pool]:
    """Somewhere to play. After the block it is closed, and so is the progress bar."""
    with closing(progress):
        if cluster is None:
            pool: Pool = Threads(threads or usable_cores())
        else:
            from gorilla_sim.runner.cluster import Cluster

            pool = Cluster(cluster, progress.say)
        with closing(pool):
            yield pool


def progress_of(progress: bool | Progress) -> Progress:
    return TerminalProgress() if progress is True else progress or Progress()


def play_first(request: Request, options: SharedOptions) -> Results:
    """What the command's own request rests on, such as the fit of a score sheet. It stays in memory."""
    with progress_of(options.progress).part(FIRST_SHARE):
        return _play(request, replace(options, out=None, details=False))


def play_command(request: Request, options: SharedOptions, typed: bool) -> Results:
    """A command that was `typed` prints its answer, and gets a new folder if it has no `out`."""
    if typed and not options.out:
        options = replace(options, out=new_folder(request.title))
    progress, printed = progress_of(options.progress), typed or options.details
    with progress.part(1 - progress.done):
        results = _play(request, options, printed)
    if printed and results.path:
        show_folder(results.path)
    return results


def _play(request: Request, options: SharedOptions, printed: bool = False, outer_pool: Pool | None = None) -> Results:
    """With an `outer_pool`, the request is a part of another, and plays on its threads or cluster."""
    path = None if options.out is None else as_path(options.out)
    new_info = partial(_new_info, request, path, datetime.now(UTC))
    if path is None:
        results = _measure(request, options, Store(), new_info, outer_pool)
    else:
        folder, earlier = Folder(path, new_info()), find_run(path, among_files=bool(outer_pool))
        if not (earlier and _has_nothing_to_play(earlier, folder.info, request, options)):
            return _write(request, options, folder, earlier, printed, outer_pool)
        if options.plots and not (path / REPORT).exists():
            publish_again(open_run(path))
        results = open_run(path)
    if printed:
        show(results, report_of(results), options.details)
    return results


def _write(
    request: Request, options: SharedOptions, folder: Folder, earlier: Folder | None, printed: bool, pool: Pool | None
) -> Results:
    """The answer is printed as soon as it is known, which is before the pictures are drawn."""
    progress, store = progress_of(options.progress), FolderStore(folder, earlier, array_files(request.strategies()))
    with closing(store), _signals_as_interrupt(), _saving(store, progress, options.plots, is_part=bool(pool)):
        if earlier:
            store.take_over(earlier, resume=options.resume)
        results = _measure(request, options, store, folder.info, pool)
        report = report_of(results)
        if printed:
            show(results, report, options.details)
        texts = partial(text_files, results, report)
        files = publish(results, report, options.threads, progress.say, texts) if options.plots else texts()
        store.finish(results.info, results.tables, files)
    return results


def _measure(request: Request, options: SharedOptions, store: Store, info: Later[Info], outer: Pool | None) -> Results:
    path, progress = store.path if isinstance(store, FolderStore) else None, progress_of(options.progress)
    runs: dict[str, Results] = {}

    def play_part(part: Request, name: str) -> Results:
        if isinstance(store, FolderStore) and options.plots and REPORT not in store.info["files"]:
            publish_unfinished(store, None)  # for the parts' pages to link to
        inside = replace(options, out=path and path / name, resume=store.goes_on, overwrite=False)
        runs[name] = _play(part, inside, outer_pool=pool)
        return runs[name]

    with nullcontext(outer) if outer else new_pool(options.threads, options.cluster, progress) as pool:
        runner = Runner(pool, store, progress, TABLES_NEED + PICTURES_NEED if path and options.plots else TABLES_NEED)
        tables, facts = request.play(Session(runner, store, path, play_part))
    store.save()
    ending = {"status": "complete", "stopped": "done", "games": store.checkpoints.total()}
    if runs and path:
        ending["runs_started"] = {name: run.info["started"] for name, run in runs.items()}
    kind = request.results_type or Results
    return kind(lambda: now(info) | ending | plain(now(facts)), tables, path, store.parts(), runs)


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


def _has_nothing_to_play(earlier: Folder, info: Info, request: Request, options: SharedOptions) -> bool:
    """Whether the earlier run is finished, undamaged and the one asked for. Refuses one that must stay as it is."""
    if options.overwrite:
        return False
    if not options.resume:
        raise InputError(
            f"{earlier.path} already holds a run. Pass {option('overwrite', True)} to replace it, "
            f"{option('resume', True)} to finish or extend it, or name another folder."
        )
    before = earlier.info | {"request": plain(stored_request(earlier.path, earlier.info).model_dump())}
    with reading(earlier.path):
        if found := differences(before, info, request.changeable()):
            more = f"; and {len(found) - MOST_DIFFERENCES} more" if len(found) > MOST_DIFFERENCES else ""
            raise InputError(
                f"Cannot resume {earlier.path}: {'; '.join(found[:MOST_DIFFERENCES])}{more}. "
                f"Resume it as it was, or start a new run in another folder."
            )
        return earlier.complete and not differences(before, info) and earlier.is_intact()


@contextmanager
def _saving(store: FolderStore, progress: Progress, plots: bool, is_part: bool) -> Iterator[None]:
    """Whatever stops the block, its games are kept, and its page and `progress` tell how to go on."""
    try:
        yield
    except BaseException as error:
        if store.begun:
            with suppress(RunError, InputError):  # on a full disk, the last save stands
                store.stop("interrupted" if isinstance(error, KeyboardInterrupt) else "failed")
                if plots:
                    publish_unfinished(store, progress.done)
            if not is_part and not isinstance(error, InputError):
                progress.say(f"The games so far are saved. {store.folder.how_to_finish()}")
        raise


@contextmanager
def _signals_as_interrupt() -> Iterator[None]:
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
