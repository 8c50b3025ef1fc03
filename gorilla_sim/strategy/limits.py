"""The limits on a strategy, and how plain Python is held to them.

Python works out a whole number of any size in one step that not even Ctrl-C can stop. So it runs a strategy on `Whole`
numbers, which refuse to grow without end.
"""

import dis
import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import CodeType
from typing import Any

MAX_TURNS = 1_000_000  # of all loops in one answer: compiled code cannot be interrupted, so it must end
MAX_MADE_ITEMS = 10_000  # in a list or an array that a strategy makes

_FLOAT_BITS = 1024  # compiled code takes a power as a float, which can stand for a whole number this long
_BITS = ContextVar("bits", default=_FLOAT_BITS)
_OPERATORS = "add sub mul floordiv mod lshift rshift and_ or_ xor neg pos abs invert"
_TOO_LARGE = "a whole number here does not fit in 64 bits"


class OverLimit(Exception):
    """Its text is the reason."""


class Whole(int):
    """An int whose arithmetic raises OverLimit in place of a huge answer."""

    def __round__(self, digits: Any = None) -> Any:
        return limited(round(int(self), digits and max(digits, -_FLOAT_BITS)))

    def __format__(self, spec: str) -> str:
        return format(int(self), spec)


Whole.__name__ = "int"  # as Python's own messages name it


@contextmanager
def only_64_bits() -> Iterator[None]:
    """Within this, a whole number may be no larger than in compiled code."""
    token = _BITS.set(63)
    try:
        yield
    finally:
        _BITS.reset(token)


def limited(value: Any) -> Any:
    """The value, with each int in it as a Whole."""
    if type(value) is int:
        if (value if value >= 0 else ~value).bit_length() > _BITS.get():
            raise OverLimit(_TOO_LARGE)
        return Whole(value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(limited, value))
    return value


def check_length(length: int) -> None:
    if length > MAX_MADE_ITEMS:
        raise OverLimit(f"a list or an array that a strategy makes has at most {MAX_MADE_ITEMS:,} items")


def _power_is_huge(base: int, exponent: int, modulus: int | None = None) -> bool:
    return modulus is None and abs(base) > 1 and exponent > _FLOAT_BITS


# Whether the answer would surely be too large, for those that could take long to find that out.
_IS_HUGE: dict[object, Callable[..., bool]] = {
    pow: _power_is_huge,
    operator.lshift: lambda number, places: number != 0 and places > _FLOAT_BITS,
    math.factorial: lambda n: n > _FLOAT_BITS,
    math.perm: lambda n, k=None: _FLOAT_BITS < (n if k is None else k) <= n,
    math.comb: lambda n, k: min(k, n - k) > _FLOAT_BITS,
}


def _apply(function: Callable[..., Any], *given: Any) -> Any:
    """A function of whole numbers, worked out on plain ones."""
    numbers = [int(each) if isinstance(each, int) else each for each in given]
    if function in _IS_HUGE and all(isinstance(each, int) for each in given) and _IS_HUGE[function](*numbers):
        raise OverLimit(_TOO_LARGE)
    if function is operator.mul:
        for items, times in (numbers, numbers[::-1]):
            if isinstance(items, tuple | list | str):
                check_length(len(items) * times)
    return limited(function(*numbers))


def _define_operator(function: Callable[..., Any]) -> None:
    name = function.__name__.rstrip("_")
    setattr(Whole, f"__{name}__", lambda *given: _apply(function, *given))
    if hasattr(int, f"__r{name}__"):
        setattr(Whole, f"__r{name}__", lambda right, left: _apply(function, left, right))


for _name in _OPERATORS.split():
    _define_operator(getattr(operator, _name))
_define_operator(pow)
_define_operator(divmod)


class _Range:
    """A `range` of Whole numbers. Making each is a call, which the trace sees even inside `sum`."""

    def __init__(self, *bounds: int) -> None:
        self.numbers = range(*bounds)
        self.start, self.stop, self.step = limited((self.numbers.start, self.numbers.stop, self.numbers.step))

    def __iter__(self) -> Iterator[int]:
        return map(limited, self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def __contains__(self, number: float) -> bool:
        return number % 1 == 0 and int(number) in self.numbers

    def __getitem__(self, index: int) -> Any:
        return limited(self.numbers[index])


def limited_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """One of Python's own functions, giving Whole numbers."""
    if function is range:
        return _Range
    if function is enumerate:
        return lambda *given, **by_name: map(limited, enumerate(*given, **by_name))
    if function in _IS_HUGE:
        return lambda *given: _apply(function, *given)
    return lambda *given, **by_name: limited(function(*given, **by_name))


def limited_code(code: CodeType) -> CodeType:
    """The code with Whole numbers for its constants."""
    constants = [limited_code(each) if isinstance(each, CodeType) else _constant(each) for each in code.co_consts]
    steps = bytearray(code.co_code)
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_SMALL_INT" and len(constants) < 256:  # since Python 3.14, these are no constants
            steps[step.offset : step.offset + 2] = dis.opmap["LOAD_CONST"], len(constants)
            constants.append(Whole(step.argval))
    return code.replace(co_code=bytes(steps), co_consts=tuple(constants))


def _constant(value: object) -> object:
    return Whole(value) if type(value) is int else value
