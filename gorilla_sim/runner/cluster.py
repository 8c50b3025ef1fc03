"""Plays batches on the workers of a Dask cluster."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from time import monotonic
from typing import Any

import cloudpickle

from gorilla_sim.engine import records
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.runner.jobs import EncodedBatch, Task, perform
from gorilla_sim.runner.threads import Deliver

CONNECT_SECONDS = 3
RECOUNT_SECONDS = 2.0  # workers come and go


class Cluster:
    """`cluster` is a scheduler's address, or a `distributed.Client`, which is left open."""

    batch_seconds = 0.3  # longer than a thread's, as each batch costs a round trip

    def __init__(self, cluster: object, say: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--cluster needs Dask. Install it with: pip install 'gorilla-sim[cluster]'") from None
        self._say = say
        self._owned = not isinstance(cluster, distributed.Client)
        self._client: Any = _connect(cluster) if self._owned else cluster
        self._pending: set[Any] = set()
        self._pickled: tuple[Task | None, bytes] = None, b""
        self._threads: int | None = None
        self._next_count = 0.0
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def width(self) -> int:
        if monotonic() >= self._next_count:
            threads = sum(self._ask(self._client.nthreads).values())
            if not threads and self._threads != 0:
                self._say("The cluster has no workers. Waiting for one to join.")
            self._threads, self._next_count = threads, monotonic() + RECOUNT_SECONDS
        return self._threads or 1  # a cluster that scales by demand needs some work to wait for

    def submit(self, task: Task, games: range, deliver: Deliver) -> None:
        if self._pickled[0] is not task:
            self._pickled = task, cloudpickle.dumps(task)
        job = partial(self._client.submit, play_batch, self._pickled[1], games, records.ENGINE_VERSION, pure=False)
        future = self._ask(job)
        self._pending.add(future)
        future.add_done_callback(partial(self._fetch, deliver))

    def cancel(self) -> None:
        pending, self._pending = self._pending, set()
        for future in list(pending):
            future.release()

    def close(self) -> None:
        self.cancel()
        if self._owned:
            with suppress(OSError):
                self._client.close(timeout=CONNECT_SECONDS)

    def _fetch(self, deliver: Deliver, future: Any) -> None:
        if future not in self._pending:
            return
        try:
            deliver(future.result())
        except (InputError, RunError) as error:
            deliver(error)
        except BaseException as error:
            deliver(_lost(error))
        self._pending.discard(future)
        future.release()

    def _check_workers(self) -> None:
        def engine_version() -> int:  # a local function travels by value, so a worker without the package can answer
            from gorilla_sim.engine.records import ENGINE_VERSION

            return ENGINE_VERSION

        for worker, answer in self._ask(partial(self._client.run, engine_version, on_error="return")).items():
            if isinstance(answer, ImportError):
                raise RunError(f"The worker at {worker} cannot import gorilla-sim ({answer}). Install it there.")
            if isinstance(answer, int):
                _check_version(f"The worker at {worker}", answer, records.ENGINE_VERSION)

    def _ask(self, question: Callable[[], Any]) -> Any:
        if self._client.status != "running":
            raise RunError("The connection to the cluster's scheduler is closed.")
        try:
            return question()
        except Exception as error:
            raise _lost(error) from error


def play_batch(pickled: bytes, games: range, engine_version: int) -> EncodedBatch:
    """Runs on a worker, which may have joined since the others were checked."""
    _check_version("A worker", records.ENGINE_VERSION, engine_version)
    return perform(_unpickled(pickled), games)


@lru_cache(maxsize=8)
def _unpickled(pickled: bytes) -> Task:
    task: Task = cloudpickle.loads(pickled)
    return task


def _check_version(worker: str, its: int, ours: int) -> None:
    if its != ours:
        raise RunError(
            f"{worker} has engine version {its} and this machine has {ours}, so they would play different games. "
            "Install the same gorilla-sim on both."
        )


def _connect(address: object) -> object:
    from distributed import Client

    address = getattr(address, "scheduler_address", address)  # a LocalCluster, say
    wanted = "a Dask scheduler's address, such as tcp://127.0.0.1:8786"
    port = re.fullmatch(r"(?:\w+://)?[^/\s]+:([0-9]{1,5})|inproc://.+", address) if isinstance(address, str) else None
    if not port or not 0 < int(port[1] or 1) < 2**16:
        raise InputError(f"--cluster: expected {wanted}, not {quoted(address)}.")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"--cluster: expected {wanted}, not {quoted(address)} ({error}).") from None
    except OSError:
        raise RunError(f"--cluster: no Dask scheduler answers at {address}. Is one running there?") from None


def _lost(error: BaseException) -> RunError:
    return RunError(f"The cluster failed: {type(error).__name__}: {error}")
