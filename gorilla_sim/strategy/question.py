"""One of a strategy's questions: whether it compiles, how Python answers it, and whether those answers repeat."""

import ctypes
import random
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib import import_module
from time import perf_counter, sleep
from types import FrameType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.errors import StrategyError
from gorilla_sim.model.expressions import BONUS, Expression
from gorilla_sim.model.terms import COUNTED_FIELDS, FIELD_TYPES, RoundEnd, View, no_such_field
from gorilla_sim.strategy.operations import Array, OverLimit, Value
from gorilla_sim.strategy.rewriting import Obstacle, Program, rewrite
from gorilla_sim.strategy.snapshot import (
    MODULE,
    NO_CHANGES,
    USE_THE_VIEW,
    Snapshot,
    describe,
    fault,
    fault_in,
    is_installed,
    is_library_file,
    shorten,
    state_of,
    take_snapshot,
)

ANSWER_SECONDS = 10  # after which an answer in Python is taken never to end
TRIAL_VIEWS, TRIAL_SECONDS = 64, 0.05  # a trial asks about so many views, or as many as there is time for
CHECKING_SHARE = 0.03  # of the time, at most, goes to seeing that a strategy still repeats

# Held while Python plays. Threads would only fight over the interpreter, and a model may not be safe in two at once.
IN_PYTHON = threading.RLock()

Row = Any  # gives the value of each of the view's fields by its number

_rewritten: WeakKeyDictionary[Snapshot, Program | Obstacle] = WeakKeyDictionary()  # for all values of the parameters


@dataclass(frozen=True, eq=False)
class Question:
    snapshot: Snapshot
    values: tuple[Value, ...]  # each of exactly its parameter's type, so that a new value compiles nothing

    @cached_property
    def fields(self) -> list[str]:
        """The view's fields that its code names anywhere, in their order."""
        return [name for name in FIELD_TYPES if name in self.snapshot.names]

    @property
    def may_count(self) -> bool:
        is_named = any(name in COUNTED_FIELDS for name in self.fields)
        return is_named or (isinstance(self.rewritten, Obstacle) and self.trial.counts)

    # As machine code.

    @cached_property
    def key(self) -> str:
        """All that its machine code depends on. Of the values, that is only their types."""
        kinds = [f"{v.dtype}[{v.ndim}]" if isinstance(v, Array) else type(v).__name__ for v in self.values]
        return f"{self.snapshot.fingerprint} {kinds}"

    @cached_property
    def packed(self) -> NDArray[np.int64]:
        """The values for compiled code, in slots of 64 bits: one for a number, and an array's address and shape."""
        slots: list[int] = []
        for value in self.values:
            if isinstance(value, Array):
                slots += [value.ctypes.data, *value.shape]
            else:
                slots.append(int(np.float64(value).view(np.int64) if isinstance(value, float) else value))
        return np.array(slots, np.int64)

    @cached_property
    def rewritten(self) -> Program | Obstacle:
        if self.snapshot not in _rewritten:
            try:
                _rewritten[self.snapshot] = rewrite(self.snapshot)
            except Obstacle as obstacle:
                _rewritten[self.snapshot] = Obstacle(obstacle.what, obstacle.place)  # with no traceback to keep
        return _rewritten[self.snapshot]

    @cached_property
    def compiles(self) -> bool:
        """Only numba knows whether the types fit, so this may take a second."""
        if isinstance(self.rewritten, Program):
            compiler = import_module("gorilla_sim.strategy.compiler")
            with suppress(Obstacle):
                return bool(compiler.compile_question(self.rewritten, compiler.ROW_TYPE, self.values))
        return False

    # In Python.

    @cached_property
    def function(self) -> Callable[..., object]:
        """`function(view)` gives the answer."""
        return self.snapshot.function(dict(zip(self.snapshot.parameters[1:], self.values, strict=True)))

    @cached_property
    def trial(self) -> "Trial":
        """Raises StrategyError if its answers do not repeat."""
        with IN_PYTHON:
            return Trial(self)

    def answer(self, row: Row) -> tuple[bool, bool]:
        """The answer, and whether it took a counted field. Raises StrategyError, with the line and the view."""
        function, thread = self.function, threading.get_ident()
        _asking[thread] = view = _RowView(row)
        try:
            _watchdog()
            answer = function(view)
        except (Exception, SystemExit, OverLimit) as error:
            del _asking[thread]
            raise self._raised(error, view) from None
        finally:
            _asking.pop(thread, None)
        if answer is True or answer is False or isinstance(answer, np.bool_):
            return bool(answer), bool(view._read & _COUNTED)
        raise self._returned(answer, view)

    def answer_within_limits(self, row: Row) -> tuple[bool, bool]:
        """The same, but code that compiles is first held to the limits at which its machine code gives up."""
        if isinstance(program := self.rewritten, Program) and program.limited:
            try:
                program.limited(view := _RowView(row), *self.values)
            except OverLimit as error:
                steps = traceback.walk_tb(error.__traceback__)
                place, _ = program.origin([line for frame, line in steps if frame.f_code.co_filename == "<rewritten>"])
                raise fault(*place, f"{error}{self._seen(view)}") from None
            except Exception:
                pass  # the function itself has the answer, or the right error
        return self.answer(row)

    def ask_and_watch(self, view: View) -> tuple[bool, bool]:
        return self.answer_within_limits([getattr(view, name) for name in FIELD_TYPES])

    def _raised(self, error: BaseException, view: "_RowView") -> StrategyError:
        frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__) if _is_users(frame)]
        code, line = frames[-1] if frames else (self.snapshot.code, None)
        if isinstance(error, OverLimit):
            reason = f"this answer did not end within {ANSWER_SECONDS} s{self._seen(view)}"
        elif isinstance(error, AttributeError) and isinstance(error.obj, View) and error.name:
            reason = no_such_field(error.name)
        elif isinstance(error, TypeError) and str(error) == "'View' object is not subscriptable":
            reason = "a field of the view follows a dot, as in view.path."
        elif isinstance(error, ValueError) and str(error).endswith("is read-only"):
            reason = NO_CHANGES
        else:
            reason = f"the strategy raised {describe(error).rstrip('.?')}{self._seen(view)}"
        return fault_in(code, reason, line)

    def _returned(self, answer: object, view: "_RowView") -> StrategyError:
        """Asks again, to see at which line it returns."""
        code, profiler, lines = self.snapshot.code, sys.getprofile(), [self.snapshot.code.co_firstlineno]
        sys.setprofile(lambda frame, *_: lines.append(frame.f_lineno) if frame.f_code is code else None)
        with suppress(Exception, SystemExit):
            self.function(view)
        sys.setprofile(profiler if callable(profiler) else None)
        shown = shorten(" ".join(repr(answer).split()), 40)
        mend = "Is a return missing?" if answer is None else "Compare it, as in view.path > 0, or put bool() round it."
        return fault_in(code, f"the strategy returned {shown}, not True or False{self._seen(view)} {mend}", lines[-1])

    def _seen(self, view: "_RowView") -> str:
        """The end of a sentence that gives the fields which it names or has read."""
        names = [name for number, name in enumerate(FIELD_TYPES) if view._read >> number & 1 or name in self.fields]
        return f" (with {', '.join(f'{name}={getattr(view, name)}' for name in names)})." if names else "."


def _is_users(frame: FrameType) -> bool:
    module = str(frame.f_globals.get("__name__"))
    return module == MODULE or not (module.startswith("gorilla_sim.") or is_library_file(frame.f_code.co_filename))


# The view that Python's code is given.


class _RowView(View):
    """Quick to make. `_read` has a bit for each field that has been read, and `_looks` counts the watchdog's."""

    __slots__ = ("_looks", "_read", "_row")
    __setattr__, __delattr__ = object.__setattr__, object.__delattr__
    _looks: int
    __class__ = View  # type: ignore[assignment]  # so that `==` and `dataclasses.replace` take it for one

    def __init__(self, row: Row) -> None:
        self._row, self._read = row, 0


def _field(number: int) -> property:
    def read(view: _RowView, bit: int = 1 << number) -> object:
        view._read |= bit
        return view._row[number]

    def change(view: _RowView, value: object) -> None:
        raise ValueError("the view is read-only")

    return property(read, change)


_RowView.__name__ = _RowView.__qualname__ = "View"  # as messages name it
for _number, _name in enumerate(FIELD_TYPES):
    setattr(_RowView, _name, _field(_number))
_COUNTED = sum(1 << number for number, name in enumerate(FIELD_TYPES) if name in COUNTED_FIELDS)


# Answers that never end.

WATCHDOG = "watchdog of gorilla-sim"  # its thread, which never holds a lock
_asking: dict[int, _RowView] = {}  # the view that each thread is answering


@cache
def _watchdog() -> None:
    """Starts the thread that raises OverLimit in any answer that goes on too long."""

    def watch() -> None:
        while True:
            sleep(0.5)
            for thread, view in _asking.copy().items():
                view._looks = getattr(view, "_looks", 0) + 1  # not the clock, which runs on while a laptop sleeps
                if view._looks > 2 * ANSWER_SECONDS and _asking.get(thread) is view:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(OverLimit))

    threading.Thread(target=watch, name=WATCHDOG, daemon=True).start()


# Answers that do not repeat.


class Trial:
    """Sees that a question in Python gives the same answers again, and changes nothing that it uses.

    Compiled code needs none, since it can reach nothing that changes.
    """

    def __init__(self, question: Question) -> None:
        self._question, self._used = question, list(question.snapshot.used())
        before, start = self._states(), perf_counter()
        self._outcomes: list[tuple[bool, bool] | None] = []
        for row in _sample_rows():
            self._outcomes.append(self._outcome(row))
            if len(self._outcomes) >= 4 and perf_counter() - start > TRIAL_SECONDS:
                break
        self.counts = any(counts for _, counts in filter(None, self._outcomes))
        # A library's object may set itself up when it is first used.
        pairs = zip(self._used, before, self._states(), strict=True)
        self._expected = [now if _is_of_a_package(value) else first for (_, value, *_), first, now in pairs]
        self._next_check = 0.0
        self.check()

    def check(self) -> None:
        """Raises StrategyError, with the cause. Call it after every batch: it skips enough of them to stay cheap."""
        if (start := perf_counter()) < self._next_check:
            return
        generators = _shared_generators()
        outcomes = self._ask_again()
        for (name, _, code, line), expected, state in zip(self._used, self._expected, self._states(), strict=True):
            if state != expected:
                advice = "Keep nothing between answers but a functools.cache, and take randomness from view.chance."
                reason = f"{name} holds state that changes as it answers, so runs would not repeat. {advice}"
                raise fault_in(code, reason, line)
        # Other threads draw from these too, but not each time.
        if generators != _shared_generators() and all(self._draws() for _ in range(5)):
            raise self._refusal("something that it calls draws from random or numpy.random")
        if outcomes != self._outcomes:
            raise self._refusal("it gave two answers for one view, as it would by reading the clock or keeping state")
        self._next_check = start + (perf_counter() - start) / CHECKING_SHARE

    def _ask_again(self) -> list[tuple[bool, bool] | None]:
        return [self._outcome(row) for row in reversed(_sample_rows()[: len(self._outcomes)])][::-1]

    def _draws(self) -> bool:
        generators = _shared_generators()
        self._ask_again()
        return generators != _shared_generators()

    def _refusal(self, cause: str) -> StrategyError:
        return fault_in(self._question.snapshot.code, f"this strategy does not repeat: {cause}. {USE_THE_VIEW}")

    def _outcome(self, row: Row) -> tuple[bool, bool] | None:
        """None for an error, which a made-up view may well cause."""
        try:
            return self._question.answer(row)
        except StrategyError as error:
            if isinstance(error.__context__, OverLimit):
                raise
            return None

    def _states(self) -> list[str]:
        return [state_of(value) for _, value, *_ in self._used]


def _is_of_a_package(value: object) -> bool:
    kind = type(getattr(value, "__self__", value))
    return is_installed(kind) and kind.__module__.partition(".")[0] not in (*sys.stdlib_module_names, "numpy")


def _shared_generators() -> object:
    _, key, *rest = np.random.get_state()  # noqa: NPY002
    return random.getstate(), bytes(key), rest  # type: ignore[arg-type]


_USUAL = {"path": (1, 6), "gorillas": (1, 2), "stack": (1, 50), "players": (2, 5), "round": (1, 4), "score": (0, 30)}
_USUAL |= dict.fromkeys(("lead", "lead_if_called"), (-10, 10))


@cache
def _sample_rows() -> list[Row]:
    """Views much like those of a game."""
    luck, rows = random.Random(0), []
    for _ in range(TRIAL_VIEWS):
        row = {name: kind(luck.randint(*_USUAL.get(name, (0, 3)))) for name, kind in FIELD_TYPES.items()}
        row |= {name: luck.random() < 0.5 for name, kind in FIELD_TYPES.items() if kind is bool}
        row["held_for"] *= luck.randrange(1500) / 1000
        rows.append(list((row | {"time": row["held_for"] + luck.randint(2, 9), "chance": luck.random()}).values()))
    return rows


# The one question that is the rules' own.


class Bonus(NamedTuple):
    snapshot: Snapshot  # to compile
    points: Callable[[RoundEnd], int]


@lru_cache(maxsize=1024)
def bonus(text: str) -> Bonus:
    expression = Expression(text, BONUS)
    return Bonus(take_snapshot(points := expression.function(), expression.source), points)
