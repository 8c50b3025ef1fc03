"""Plays a request into memory, or into a folder that is safe to stop and resume."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from gorilla_sim.commands.base.arguments import Shared, as_path
from gorilla_sim.commands.base.command_line import repeat_words
from gorilla_sim.commands.base.publish import REPORT, publish, publish_again
from gorilla_sim.commands.base.registry import open_run, stored_request
from gorilla_sim.commands.base.request import Request
from gorilla_sim.commands.base.session import Session, new_pool, progress_of, sigterm_as_interrupt
from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import either, notice, option
from gorilla_sim.inputs.shell import command_line
from gorilla_sim.runner.progress import Progress
from gorilla_sim.runner.runner import Runner
from gorilla_sim.runner.threads import Pool
from gorilla_sim.store.folder import find_run
from gorilla_sim.store.info import FORMAT, Info, plain
from gorilla_sim.store.provenance import differences, record_of, versions
from gorilla_sim.store.reading import is_intact, reading, resume_command
from gorilla_sim.store.results import Results
from gorilla_sim.store.store import FolderStore, Store

MOST_DIFFERENCES = 5  # named in one message


def play(request: Request, shared: Shared, outer_pool: Pool | None = None) -> Results:
    """With an `outer_pool`, the request is a part of another, and plays on its threads or cluster."""
    path, progress = None if shared.out is None else as_path(shared.out), progress_of(shared.progress)
    info, resume = _new_info(request, path), False
    earlier = find_run(path, among_files=bool(outer_pool)) if path else None
    if path and earlier and shared.resume:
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
            f"finish or extend it, or name another {option('out')}."
        )

    with ExitStack() as stack:
        store = FolderStore(path, info, earlier, resume=resume, main_job=request.main_job) if path else Store()
        if isinstance(store, FolderStore):
            stack.enter_context(_saving(store, None if outer_pool else progress))
        pool = outer_pool or stack.enter_context(closing(new_pool(shared.threads, shared.cluster, progress)))
        runs: dict[str, Results] = {}

        def play_part(part: Request, name: str) -> Results:
            within = replace(shared, out=path and path / name, overwrite=False, resume=resume, progress=progress)
            runs[name] = play(part, within, pool)
            return runs[name]

        tables, facts = request.play(Session(Runner(pool, store, progress), store, path, resume, play_part))
        store.save()
        ending = {"status": "complete", "stopped": "done", "games": store.checkpoints.total()}
        results = request.results_type()(info | ending | plain(facts), tables, path, store.parts(), runs)
        if isinstance(store, FolderStore):
            files = publish(results, shared.plots, progress.say)
            store.finish(results.info, tables, files, derived=request.derived, beside=request.beside)
        return results


def _new_info(request: Request, path: Path | None) -> Info:
    stored = request.model_dump()
    info = {
        "format": FORMAT,
        "kind": request.kind,
        "status": "incomplete",
        "stopped": None,
        "games": 0,
        "started": datetime.now(UTC).isoformat(timespec="milliseconds"),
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
                f"Resume it as it was, or start a new run in another {option('out')}."
            )
        return earlier["status"] == "complete" and not differences(earlier, info) and is_intact(path, earlier)


def _as_it_is(path: Path, plots: bool) -> Results:
    if plots and not (path / REPORT).exists():
        publish_again(open_run(path))
    return open_run(path)


@contextmanager
def _saving(store: FolderStore, progress: Progress | None) -> Iterator[None]:
    """Whatever stops the block, its games are kept, and `progress` is told how to go on."""
    with closing(store), sigterm_as_interrupt():
        try:
            yield
        except BaseException as error:
            if store.begun:
                with suppress(RunError):  # on a full disk, the last save stands
                    store.stop("interrupted" if isinstance(error, KeyboardInterrupt) else "failed")
                if progress and not isinstance(error, InputError):
                    command = command_line(resume_command(store.path, store.info))
                    progress.say(f"The games so far are saved. To go on{either(f': {command}', ', pass resume=True.')}")
            raise
