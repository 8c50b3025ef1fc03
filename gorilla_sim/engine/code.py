"""The machine code that this process has loaded. numba is imported only when something must be compiled."""

import ctypes
import signal
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from importlib import import_module
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from gorilla_sim.engine import machine, records
from gorilla_sim.engine.machine import GAMES, Draft, Native, refer
from gorilla_sim.strategy.question import IN_PYTHON, Bonus, Question
from gorilla_sim.strategy.rewriting import Obstacle

Announce = Callable[[], None]

MOST_IDLE = 256

_loaded: WeakValueDictionary[tuple[str, int], Native] = WeakValueDictionary()
_ill_typed: dict[str, Obstacle] = {}  # questions that numba has refused
_lock = threading.Lock()


def kernel(players: int, announce: Announce | None = None) -> Native:
    return _load("kernel", announce, lambda source: source.compile_kernel(), players)


def view_recorder(announce: Announce | None = None) -> Native:
    return _load("view recorder", announce, lambda source: source.compile_view_recorder(in_order=False))


def fork(name: str, function: str) -> Native:
    return _load(f"fork {name} {function}", None, lambda source: source.compile_fork(name, function))


def view_lister(announce: Announce | None = None) -> Native:
    return _load("view lister", announce, lambda source: source.compile_view_recorder(in_order=True))


def question(asked: Question, announce: Announce | None = None) -> Native | Obstacle:
    """Its machine code, or why it has none."""
    program, name = asked.rewritten, f"question {asked.key}"
    if isinstance(program, Obstacle):
        return program
    if loaded := _loaded.get((name, 0)):  # as it is for every batch but the first
        return _keep(loaded)
    if (known := f"{name} {program.origin([])[0]}") not in _ill_typed:
        try:
            return _load(name, announce, lambda source: source.compile_question(program, asked.values))
        except Obstacle as obstacle:
            _ill_typed[known] = Obstacle(obstacle.what, obstacle.place)
    return _ill_typed[known]


def bonus(rule: Bonus, players: int, announce: Announce | None = None) -> Native:
    return _load(f"bonus {rule.snapshot.fingerprint}", announce, lambda source: source.compile_bonus(rule), players)


def step_sums() -> Native:
    return _load("step sums", None, lambda source: source.compile_step_sums())


def _load(name: str, announce: Announce | None, compile_with: Callable[[Any], Draft], players: int = 0) -> Native:
    def build() -> Draft:
        return compile_with(import_module("gorilla_sim.engine.kernel"))

    if (found := _loaded.get((name, players))) is None:
        with _lock:
            found = _loaded.get((name, players)) or machine.load(name, build, announce or (lambda: None), players)
            _loaded[name, players] = found
    return _keep(found)


@lru_cache(maxsize=MOST_IDLE)
def _keep(used: Native) -> Native:
    """The latest in use stay loaded. The memory of any other is freed once no workspace holds it."""
    return used


# Questions that Python answers, behind a pointer like any other.

_SIGNATURE = ctypes.c_int32, *[ctypes.c_void_p] * 5, ctypes.c_uint64  # that of every Native
_CALLBACK = ctypes.CFUNCTYPE(*_SIGNATURE)
_VIEW = struct.Struct("".join(records.VIEW[name].char for name in records.VIEW.names or ()))


@contextmanager
def playing_in_python() -> Iterator[None]:
    """One thread at a time. Ctrl-C waits, as it does for machine code: ctypes would lose it on entering a callback."""
    heard: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    stopping = [each for each in (signal.SIGINT, signal.SIGTERM) if is_main and callable(signal.getsignal(each))]
    with IN_PYTHON:
        handlers = {each: signal.signal(each, lambda number, _: heard.append(number)) for each in stopping}
        try:
            yield
        finally:
            for each, handler in handlers.items():
                signal.signal(each, handler)
            if heard:
                signal.raise_signal(heard[0])


class InPython:
    """Answers a question in one workspace: always if it has no machine code, and else where that gives up."""

    def __init__(self, asked: Question, counted: ctypes.c_uint64, is_compiled: bool) -> None:
        self.question, self.is_compiled = asked, is_compiled
        self.error: BaseException | None = None  # that made the kernel stop
        self._answer = asked.answer_within_limits if is_compiled else asked.answer
        self._counted = counted  # the state's

    def pointer(self) -> Native:
        callback = _CALLBACK(self._ask)
        return Native(ctypes.c_void_p.from_buffer(callback).value or 0, callback)

    @cached_property
    def _lister(self) -> tuple[Callable[..., int], int, memoryview, object]:
        """Loaded only now, since most compiled questions never need it. Last is what must be kept alive."""
        lister, views = view_lister(), np.empty(GAMES, records.VIEW)
        span = np.array(refer(views), np.uint64)
        keeping_the_gil = ctypes.PYFUNCTYPE(*_SIGNATURE)(lister.address)
        return keeping_the_gil, span.ctypes.data, views.view(np.uint8).data, (lister, span)

    def _ask(self, result: int, error: int, setup: int, state: int, _: int, lanes: int) -> int:
        try:
            yes = counted = 0
            if lanes:
                list_views, span, views = self._lister[:3]
                list_views(result, error, setup, state, span, lanes)
                for row in _VIEW.iter_unpack(views[: lanes.bit_count() * _VIEW.size]):
                    lanes ^= (lane := lanes & -lanes)
                    says, counts = self._answer(row)
                    if says:
                        yes |= lane
                    if counts:
                        counted |= lane
                self._counted.value |= counted
            ctypes.c_uint64.from_address(result).value = yes
        except BaseException as failure:  # ctypes would print it, and go on
            self.error = failure
            return 1
        return 0
