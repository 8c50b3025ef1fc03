"""Ends the loops of plain Python that would never end: in a strategy's answer, and in its file as that loads."""

import sys
from collections.abc import Callable
from time import monotonic
from types import FrameType
from typing import Any

from gorilla_sim.strategy.limits import MAX_TURNS, OverLimit, check_length

ANSWER_SECONDS, LOADING_SECONDS = 3, 7


class _Trace:
    """Follows one call through the functions of a module, and raises OverLimit in it if it goes on too long."""

    def __init__(self, module: str) -> None:
        self.module = module
        self.line = 0  # the last that ran
        self._since = monotonic()

    def call(self, function: Callable[..., object], *given: object) -> object:
        earlier = sys.gettrace()
        sys.settrace(self._enter)
        try:
            return function(*given)
        finally:
            sys.settrace(earlier)

    def _enter(self, frame: FrameType, *_: object) -> Any:
        if frame.f_globals.get("__name__") != self.module:
            return None
        reached = frame.f_lasti

        def step(frame: FrameType, event: str, _: object) -> Any:
            nonlocal reached
            if event == "line" and frame.f_lasti <= reached:
                self._turn(frame)
            reached, self.line = frame.f_lasti, frame.f_lineno
            return step

        return step

    def _turn(self, frame: FrameType) -> None:
        raise NotImplementedError


class AnswerTrace(_Trace):
    _turns = 0

    def _enter(self, frame: FrameType, *_: object) -> Any:
        self._check_clock()
        return super()._enter(frame)

    def _turn(self, frame: FrameType) -> None:
        self._turns += 1
        if self._turns > MAX_TURNS:
            raise OverLimit(f"this loop did not end within {MAX_TURNS:,} turns")
        self._check_clock()
        for value in frame.f_locals.values():
            if isinstance(value, list | tuple | str):
                check_length(len(value))

    def _check_clock(self) -> None:
        if monotonic() - self._since > ANSWER_SECONDS:
            raise OverLimit(
                f"this did not end within {ANSWER_SECONDS} s in plain Python. "
                f"The loops of one answer may take {MAX_TURNS:,} turns in all"
            )


class LoadingTrace(_Trace):
    _seconds = 0.0

    def _turn(self, frame: FrameType) -> None:
        before, self._since = self._since, monotonic()
        self._seconds += min(self._since - before, 1)  # so that a slow import is not taken for a loop
        if self._seconds > LOADING_SECONDS:
            raise OverLimit(
                f"this loop did not end within {LOADING_SECONDS} s of loading the file. "
                "Do long work elsewhere, and give its result as a parameter"
            )
