"""The machine code that this process has loaded. numba is imported only when something must be compiled."""

from collections.abc import Callable
from importlib import import_module
from threading import Lock
from typing import Any

from gorilla_sim.engine.machine import native
from gorilla_sim.engine.machine.native import Draft, Native
from gorilla_sim.strategy.contract import Question
from gorilla_sim.strategy.expressions import Bonus

Announce = Callable[[], None]

_loaded: dict[tuple[str, int], Native] = {}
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

    if (name, players) not in _loaded:
        with _lock:
            if (name, players) not in _loaded:
                _loaded[name, players] = native.load(name, build, announce or (lambda: None), players)
    return _loaded[name, players]
