"""Plays a request into memory, or into a folder that is safe to stop and resume."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from gorilla_sim.commands.base.arguments import Shared, as_path
from gorilla_sim.commands.base.command_line import repeat_words
from gorilla_sim.commands.base.publish import REPORT, publish, publish_again
from gorilla_sim.commands.base.registry import how_to_finish, open_run, stored_request
from gorilla_sim.commands.base.request import Request
from gorilla_sim.commands.base.session import Session, new_pool, progress_of, signals_as_interrupt
from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import notice, option
from gorilla_sim.plugins.contract import array_files
from gorilla_sim.runner.progress import Progress
from gorilla_sim.runner.runner import Runner
from gorilla_sim.runner.threads import Pool
from gorilla_sim.store.folder import find_run
from gorilla_sim.store.info import FORMAT, Info, plain
from gorilla_sim.store.provenance import differences, record_of, versions
from gorilla_sim.store.reading import is_intact, reading
from gorilla_sim.store.results import Later, Results, now
from gorilla_sim.store.store import FolderStore, Store

MOST_DIFFERENCES = 5  # named in one message


def play(request: Request, shared: Shared, outer_pool: Pool | None = None) -> Results:
    """With an `outer_pool`, the request is a part of another, and plays on its threads or cluster."""
    shared, started = replace(shared, progress=progress_of(shared.progress)), datetime.now(UTC)
    if shared.out is None:
        return _play(request, shared, Store(), partial(_new_info, request, None, started), outer_pool)

    path = as_path(shared.out)
    info, resume = _new_info(request, path, started), False
    earlier = find_run(path, among_files=bool(outer_pool))
    if earlier and shared.resume:
        before = stored_request(path, earlier)
        if _has_nothing_to_play(path, earlier | {"request": plain(before.model_dump())}, info, request.changeable()):
            return _as_it_is(path, shared.plots)
        if resume := earlier.get("method", 1) == before.method:
            info["started"] = earlier.get("started")
        else:
            notice(f"The method of `{request.command}` has changed since {path} was begun, so it starts again.")
    elif earlier and not shared.overwrite:
        raise InputError(
            f"{path} already holds a run. Pass {option('overwrite', True)} to replace it, {option('resume', True)} to "
            f"finish or extend it, or name another folder."
        )
    inputs = array_files(request.strategies())
    store = FolderStore(path, info, earlier, resume=resume, main_job=request.main_job, inputs=inputs)
    with _saving(store, None if outer_pool else shared.progress):
        results = _play(request, replace(shared, resume=resume, overwrite=False), store, info, outer_pool)
        files = publish(results, shared.plots, shared.progress.say)
        store.finish(results.info, results.tables, files, derived=request.derived, beside=request.beside)
    return results


def _play(request: Request, shared: Shared, store: Store, info: Later[Info], outer_pool: Pool | None) -> Results:
    path, progress = store.path if isinstance(store, FolderStore) else None, shared.progress
    runs: dict[str, Results] = {}

    def play_part(part: Request, name: str) -> Results:
        runs[name] = play(part, replace(shared, out=path and path / name), pool)
        return runs[name]

    with nullcontext(outer_pool) if outer_pool else closing(new_pool(shared.threads, shared.cluster, progress)) as pool:
        tables, facts = request.play(Session(Runner(pool, store, progress), store, path, shared.resume, play_part))
    store.save()
    ending = {"status": "complete", "stopped": "done", "games": store.checkpoints.total()}
    return request.results_type()(lambda: now(info) | ending | plain(now(facts)), tables, path, store.parts(), runs)


def _new_info(request: Request, path: Path | None, started: datetime) -> Info:
    stored = request.model_dump()
    info = {
        "format": FORMAT,
        "kind": request.kind,
        "made_by": request.command,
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
def _saving(store: FolderStore, progress: Progress | None) -> Iterator[None]:
    """Whatever stops the block, its games are kept, and `progress` is told how to go on."""
    with closing(store), signals_as_interrupt():
        try:
            yield
        except BaseException as error:
            if store.begun:
                with suppress(RunError):  # on a full disk, the last save stands
                    store.stop("interrupted" if isinstance(error, KeyboardInterrupt) else "failed")
                if progress and not isinstance(error, InputError):
                    progress.say(f"The games so far are saved. {how_to_finish(store.path, store.info)}")
            raise
