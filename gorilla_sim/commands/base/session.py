"""What every command that plays games shares: a runner, and a folder that is safe to stop and resume."""

import shlex
import signal
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from gorilla_sim.commands.base.arguments import count_for
from gorilla_sim.commands.base.stored import Place, as_path
from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.experiment.limits import MAX_THREADS
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.progress import Progress, Silent
from gorilla_sim.runner.runner import Runner
from gorilla_sim.runner.threads import Pool, Threads, usable_cores
from gorilla_sim.store.folder import find_run
from gorilla_sim.store.info import FORMAT, Info, plain
from gorilla_sim.store.provenance import differences, record_of, versions
from gorilla_sim.store.reading import reading
from gorilla_sim.store.results import Results
from gorilla_sim.store.store import FolderStore, Store

MOST_DIFFERENCES = 5  # named in one message


class Session:
    """One command's run. Inside `with`, play on `runner` and end with `finish`.

    `request` is all that decides the results, and `resume` refuses a folder whose request differs. Its dotted keys
    that match a pattern in `changeable` may differ: those that change how many games a job has, never its work.
    A session `within` another is a part of it, and plays on its threads or cluster.
    """

    runner: Runner
    store: Store

    def __init__(
        self,
        kind: str,
        request: Mapping[str, Any],
        strategies: Iterable[Strategy],
        command: Sequence[str],
        *,
        out: Place | None = None,
        overwrite: bool = False,
        resume: bool = False,
        threads: int | None = None,
        cluster: object = None,
        plots: bool = True,
        progress: bool | Progress = False,
        changeable: Sequence[str] = (),
        within: "Session | None" = None,
    ) -> None:
        if resume and overwrite:
            raise InputError("--resume keeps the earlier run and --overwrite replaces it. Give one of them.")
        if resume and out is None:
            raise InputError("--resume needs --out DIR, the folder of the run to finish.")
        self.path = None if out is None else as_path(out)
        self._within = within
        self.progress: Progress = within.progress if within else _progress(progress)
        self._info = _new_info(kind, request, strategies, command)
        self._threads = usable_cores() if threads is None else count_for("--threads", threads, 1, MAX_THREADS)
        self._cluster, self._plots, self._resume = cluster, plots, resume
        self._earlier = find_run(self.path, among_files=bool(within)) if self.path else None
        if self._earlier and resume:
            self._check_same(self._earlier, changeable)
            self._info["started"] = self._earlier.get("started")
            if self._earlier["request"] == self._info["request"]:
                self._info["command"] = self._earlier.get("command", self._info["command"])
        elif self._earlier and not overwrite:
            raise InputError(
                f"{self.path} already holds a run. Pass --overwrite to replace it, --resume to finish or extend it, "
                "or name another --out."
            )

    def __enter__(self) -> "Session":
        with ExitStack() as stack:
            self.store = Store()
            if self.path:
                main_job = "games" if self._info["kind"] == "run" else None
                self.store = FolderStore(self.path, self._info, self._earlier, resume=self._resume, main_job=main_job)
                stack.callback(self.store.close)
                stack.callback(_sigterm_as_interrupt())
            self._pool: Pool = self._within._pool if self._within else stack.enter_context(closing(self._new_pool()))
            self.runner = Runner(self._pool, self.store, self.progress)
            self._closing = stack.pop_all()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._closing:
            if error and isinstance(self.store, FolderStore) and self.store.begun:
                with suppress(RunError):  # on a full disk, the last save stands
                    self.store.stop("interrupted" if isinstance(error, KeyboardInterrupt) else "failed")
                if not isinstance(error, InputError) and not self._within:
                    trust = ["--trust"] * any(record["origin"] == "file" for record in self._info["strategies"])
                    flags = shlex.join(["--resume", "--out", str(self.path), *trust])
                    self.progress.say(f"The games so far are saved. To go on, pass: {flags}")

    def finish(
        self,
        tables: Mapping[str, pd.DataFrame],
        facts: Mapping[str, Any],
        runs: Mapping[str, Results] | None = None,
    ) -> Results:
        """Stores and publishes the results. The first table is the main one, and `facts` go into `run.json`."""
        self.store.save()
        ending = {"status": "complete", "stopped": "done", "games": self.store.checkpoints.total()}
        results = Results(self._info | ending | plain(facts), tables, self.path, self.store.parts(), runs)
        if isinstance(self.store, FolderStore):
            from gorilla_sim.commands.base.publish import publish

            files, derived = publish(results, self._plots, self.progress.say), results.kind in ("run", "batch")
            self.store.finish(results.info, tables, files, derived=derived, beside=["telling_games"])
        return results

    def _check_same(self, earlier: Info, changeable: Sequence[str]) -> None:
        assert self.path
        with reading(self.path):
            found = differences(earlier, self._info, changeable)
        if found:
            more = f"; and {len(found) - MOST_DIFFERENCES} more" if len(found) > MOST_DIFFERENCES else ""
            raise InputError(
                f"Cannot resume {self.path}: {'; '.join(found[:MOST_DIFFERENCES])}{more}. "
                "Resume it as it was, or start a new run in another --out."
            )

    def _new_pool(self) -> Pool:
        if self._cluster is None:
            return Threads(self._threads)
        from gorilla_sim.runner.cluster import Cluster

        return Cluster(self._cluster, self.progress.say)


def _new_info(kind: str, request: Mapping[str, Any], strategies: Iterable[Strategy], command: Sequence[str]) -> Info:
    info = {
        "format": FORMAT,
        "kind": kind,
        "status": "incomplete",
        "stopped": None,
        "games": 0,
        "started": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "command": list(map(str, command)),
        "engine_version": ENGINE_VERSION,
        "versions": versions(),
        **({"experiment": request["experiment"]} if "experiment" in request else {}),
        "request": request,
        "strategies": list(map(record_of, strategies)),
        "files": [],
    }
    return dict(plain(info))


def _progress(progress: bool | Progress) -> Progress:
    if progress is True:
        from gorilla_sim.present.progress import TerminalProgress

        return TerminalProgress()
    return progress or Silent()


def _sigterm_as_interrupt() -> Callable[[], object]:
    """Lets SIGTERM save and stop as Ctrl-C does, unless the program has its own plans. Returns what undoes this."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        return lambda: None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL)
