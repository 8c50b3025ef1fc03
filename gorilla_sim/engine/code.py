"""The machine code that this process has loaded. numba is imported only when something must be compiled."""

from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from gorilla_sim.engine.machine import native
from gorilla_sim.engine.machine.native import Draft, Native
from gorilla_sim.strategy.contract import Question
from gorilla_sim.strategy.expressions import Bonus

Announce = Callable[[], None]

MOST_IDLE = 256

_loaded: WeakValueDictionary[tuple[str, int], Native] = WeakValueDictionary()
_lock = Lock()


def kernel(players: int, announce: Announce | None = None) -> Native:
    return _load("kernel", announce, lambda entries: entries.compile_kernel(), players)


def view_recorder(announce: Announce | None = None) -> Native:
    return _load("view recorder", announce, lambda entries: entries.compile_view_recorder())


def fork(name: str, function: str) -> Native:
    return _load(f"fork {name} {function}", None, lambda entries: entries.compile_fork(name, function))


def question(asked: Question, announce: Announce | None = None) -> Native:
    name = f"question {asked.fingerprint} {asked.value_types}"
    return _load(name, announce, lambda entries: entries.compile_question(asked))


def bonus(rule: Bonus, players: int, announce: Announce | None = None) -> Native:
    return _load(f"bonus {rule.fingerprint}", announce, lambda entries: entries.compile_bonus(rule), players)


def step_sums() -> Native:
    return _load("step sums", None, lambda entries: entries.compile_step_sums())


def _load(name: str, announce: Announce | None, compile_with: Callable[[Any], Draft], players: int = 0) -> Native:
    def build() -> Draft:
        return compile_with(import_module("gorilla_sim.engine.kernel.entries"))

    if (found := _loaded.get((name, players))) is None:
        with _lock:
            found = _loaded.get((name, players)) or native.load(name, build, announce or (lambda: None), players)
            _loaded[name, players] = found
    return _keep(found)


@lru_cache(maxsize=MOST_IDLE)
def _keep(used: Native) -> Native:
    """The latest in use stay loaded. The memory of any other is freed once no workspace holds it."""
    return used
