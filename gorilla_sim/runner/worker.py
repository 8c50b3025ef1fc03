"""What a Dask worker is sent, and does with it. It may run on another system, or have other versions."""

import sys
from functools import lru_cache
from io import BytesIO
from pathlib import Path, PurePath
from typing import Any

import cloudpickle

from gorilla_sim.engine import records
from gorilla_sim.errors import RunError
from gorilla_sim.runner.jobs import PlayedBatch, Task, perform


def pickled(task: Task) -> bytes:
    _Pickler(sink := BytesIO()).dump(task)
    return sink.getvalue()


def play_batch(task: bytes, games: range, engine_version: int, python: str) -> PlayedBatch:
    """Runs on a worker, which may have joined since the others were checked."""
    check_python("A worker", python_version(), python)
    check_engine("A worker", records.ENGINE_VERSION, engine_version)
    return perform(_unpickled(task), games)


def python_version() -> str:
    return f"{sys.version_info.major}.{sys.version_info.minor}"


def check_python(worker: str, its: str, ours: str) -> None:
    """Comes before any function is sent by value, since another Python's bytecode would crash the worker."""
    if its.split(".")[:2] != ours.split("."):
        raise RunError(f"{worker} has Python {its} and this machine has {ours}. Use the same Python on both.")


def check_engine(worker: str, its: int, ours: int) -> None:
    if its != ours:
        raise RunError(
            f"{worker} has engine version {its} and this machine has {ours}, so they would play different games. "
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
