"""Plays batches on the workers of a Dask cluster."""

import math
import platform
import re
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path, PurePath
from pkgutil import resolve_name
from threading import Thread
from time import monotonic
from typing import Any, NamedTuple

import cloudpickle

from gorilla_sim.engine.records import ENGINE_VERSION
from gorilla_sim.errors import InputError, RunError
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.typed import quoted
from gorilla_sim.runner import PlayedBatch, Task, perform

# A worker's side. It may run on another system, or have other versions.

VERSIONS = platform.python_version(), ENGINE_VERSION


def play_batch(task: bytes, games: range, versions: tuple[str, int]) -> PlayedBatch:
    _check_versions("A worker", VERSIONS, versions)  # it may have joined since the others were checked
    return perform(_unpickled(task), games)


def _check_versions(worker: str, its: tuple[str, int], ours: tuple[str, int]) -> None:
    if its[0].split(".")[:2] != ours[0].split(".")[:2]:  # a task holds bytecode, which would crash it
        raise RunError(f"{worker} has Python {its[0]} and this machine has {ours[0]}. Use the same Python on both.")
    if its[1] != ours[1]:
        raise RunError(
            f"{worker} has engine version {its[1]} and this machine has {ours[1]}, so they would play different games. "
            "Install the same gorilla-sim on both."
        )


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        """A path travels as text, since neither Windows nor POSIX can load the other's."""
        return (_path, (value.as_posix(),)) if isinstance(value, PurePath) else super().reducer_override(value)


def _path(text: str) -> Path:
    return Path(text)


@lru_cache(maxsize=8)
def _unpickled(content: bytes) -> Task:
    task: Task = cloudpickle.loads(content)
    return task


# This machine's side.

CONNECT_SECONDS = 3
RECOUNT_SECONDS = 1.0  # workers come and go
SILENT_SECONDS = 4.0  # of no heartbeat; Dask itself waits five minutes
WORKERS_PER_SECOND = 100  # for each so many workers, a second more: a large cluster's hearts beat more slowly
MOST_SENDS = 10  # of a batch. Dask gives one up once a few workers have died with it, as when machines are taken back


class _Order(NamedTuple):
    task: bytes
    games: range
    played: Future[PlayedBatch]
    sends: int = 1


class Cluster:
    """`cluster` is a scheduler's address, or a `distributed.Client`, which is left open."""

    batch_seconds = 0.3  # longer than a thread's, as each batch costs a round trip

    def __init__(self, cluster: object, say: Callable[[str], None]) -> None:
        try:
            import distributed
        except ImportError:
            advice = 'Install it with: pip install "gorilla-sim[cluster]"'
            raise InputError(f"{option('cluster')} needs Dask. {advice}") from None
        self._say = say
        self._owned = not isinstance(cluster, distributed.Client)
        self._client: Any = _connect(cluster) if self._owned else cluster
        self._pending: dict[Any, _Order] = {}  # by Dask's future; whoever pops one answers for it
        self._pickled: tuple[Task | None, bytes] = None, b""
        self._threads: dict[str, int] | None = None  # of each worker that is heard from
        self._silent: set[str] = set()
        self._allowed: list[str] | None = None  # the workers that may be given a batch, if not all may
        self._clock_offset = -math.inf  # the scheduler's time less `monotonic()`, as far as heartbeats show
        self._next_count = 0.0
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def width(self) -> int:
        return sum(self._workers().values()) or 1  # a cluster that scales by demand needs some work to wait for

    def submit(self, task: Task, games: range) -> Future[PlayedBatch]:
        if self._pickled[0] is not task:
            _Pickler(sink := BytesIO()).dump(task)
            self._pickled = task, sink.getvalue()
        self._send(order := _Order(self._pickled[1], games, Future()))
        return order.played

    def cancel(self) -> None:
        self._withdraw()

    def close(self) -> None:
        self.cancel()
        if self._owned:
            with suppress(OSError):
                self._client.close(timeout=CONNECT_SECONDS)

    def _send(self, order: _Order) -> None:
        if order.sends > MOST_SENDS:
            raise RunError(
                f"Games {order.games[0]:,} to {order.games[-1]:,} were sent to the cluster {MOST_SENDS} times, and "
                "their workers died each time. The workers' logs may say why: they may lack memory."
            )
        arguments = order.task, order.games, VERSIONS
        future = self._ask(partial(self._client.submit, play_batch, *arguments, pure=False, workers=self._allowed))
        self._pending[future] = order
        # Dask has one thread for all callbacks, and a worker that falls silent with a result would hold it for ever.
        future.add_done_callback(lambda _: Thread(target=self._fetch, args=[future], daemon=True).start())

    def _withdraw(self) -> list[_Order]:
        """Takes back the batches that have not been delivered."""
        batches = {future: self._pending.pop(future, None) for future in list(self._pending)}
        for future in batches:
            future.release()
        return [batch for batch in batches.values() if batch]

    def _fetch(self, sent: Any) -> None:
        """Fulfils its order, or sends that again, unless it has been withdrawn meanwhile."""
        from distributed import KilledWorker

        if sent not in self._pending:
            return
        outcome: PlayedBatch | BaseException
        try:
            outcome = self._result(sent)
        except BaseException as error:
            outcome = error
        if not (order := self._pending.pop(sent, None)):
            return
        sent.release()
        if isinstance(outcome, PlayedBatch):
            order.played.set_result(outcome)
        elif not isinstance(outcome, KilledWorker):
            order.played.set_exception(outcome if isinstance(outcome, InputError | RunError) else _lost(outcome))
        else:
            try:
                self._send(order._replace(sends=order.sends + 1))
            except RunError as error:
                order.played.set_exception(error)

    def _result(self, future: Any) -> PlayedBatch:
        """Asks the scheduler itself where it can: `result` shares five requests, and one silent worker can hold all."""
        reply = (
            self._client.sync(self._client.scheduler.gather, keys=[future.key]) if future.status == "finished" else {}
        )
        batch: PlayedBatch = reply["data"][future.key] if reply.get("status") == "OK" else future.result()
        return batch

    def _workers(self) -> dict[str, int]:
        """The threads of each worker that is heard from. The batches of one that has fallen silent go elsewhere."""
        if self._threads is not None and monotonic() < self._next_count:
            return self._threads
        workers = self._ask(lambda: self._client.sync(self._client.scheduler.identity))["workers"]
        now, patience = monotonic(), SILENT_SECONDS + len(workers) / WORKERS_PER_SECOND
        self._clock_offset = max([self._clock_offset, *(worker["last_seen"] - now for worker in workers.values())])
        silent = {name for name, worker in workers.items() if now + self._clock_offset - worker["last_seen"] > patience}
        threads = {name: worker["nthreads"] for name, worker in workers.items() if name not in silent}
        for name in sorted(silent - self._silent):
            self._say(f"The worker at {name} has fallen silent, and gets no games until it is heard again.")
        if not threads and self._threads != {}:
            self._say("The cluster has no workers. Waiting for one to join.")
        self._threads, self._silent, self._next_count = threads, silent, now + RECOUNT_SECONDS
        if (allowed := sorted(threads) if silent and threads else None) != self._allowed:
            self._allowed = allowed
            for batch in self._withdraw():
                self._send(batch)
        return threads

    def _check_workers(self) -> None:
        """Any that is slow to answer is passed over, since every batch checks its worker anyway."""

        def answers() -> Any:
            asked = resolve_name, f"{__name__}:VERSIONS"  # Python's own function, so a worker with no package answers
            with suppress(TimeoutError):
                return self._client.run(*asked, workers=workers, on_error="return", callback_timeout=SILENT_SECONDS)

        workers = list(self._workers())
        for worker, answer in ((workers and self._ask(answers)) or {}).items():
            if isinstance(answer, ImportError | AttributeError):
                raise RunError(f"The worker at {worker} cannot import this gorilla-sim ({answer}). Install it there.")
            if isinstance(answer, tuple):
                _check_versions(f"The worker at {worker}", answer, VERSIONS)

    def _ask(self, question: Callable[[], Any]) -> Any:
        if self._client.status != "running":
            raise RunError("The connection to the cluster's scheduler is closed.")
        try:
            return question()
        except Exception as error:
            raise _lost(error) from error


def _connect(address: object) -> object:
    from distributed import Client

    address = getattr(address, "scheduler_address", address)  # a LocalCluster, say
    wanted = "a Dask scheduler's address, such as tcp://127.0.0.1:8786"
    port = re.fullmatch(r"(?:\w+://)?[^/\s]+:([0-9]{1,5})|inproc://.+", address) if isinstance(address, str) else None
    if not port or not 0 < int(port[1] or 1) < 2**16:
        raise InputError(f"{option('cluster')}: expected {wanted}, not {quoted(address)}.")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(f"{option('cluster')}: expected {wanted}, not {quoted(address)} ({error}).") from None
    except OSError:
        raise RunError(f"{option('cluster')}: no Dask scheduler answers at {address}. Is one running there?") from None


def _lost(error: BaseException) -> RunError:
    return RunError(f"The cluster failed: {type(error).__name__}: {error}")
