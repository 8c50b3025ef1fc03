"""Compiled code gives Python's answer or raises. It raises alone only past 64 bits."""

import math
from itertools import product

import numba
import pytest

from gorilla_sim import strategy
from gorilla_sim.engine.translate import translate

INTEGERS = "a + b; a - b; a * b; a // b; a % b; -a; abs(a); ~a; a ** 3; a << b % 64; a >> b % 64; (a > 0) - (b > 0)"
INTEGERS += "; min(a, b, 5); max((a, b)); round(a); math.comb(a % 70, b % 40); math.perm(a % 30, b % 9)"
INTEGERS += "; math.factorial(a % 25 - 1); (4, 5, 6)[a]; int(a in {1, 2})"
FLOATS = "a / b; a // b; a % b; a ** b; a ** 3; 2 ** -int(a > b); min(a, b); max(a, 1, b); math.sqrt(a); math.log(a)"
FLOATS += "; math.log(a, b); math.exp(a); math.sin(a); math.acos(a); math.pow(a, b); int(a); round(a); math.floor(a)"
FLOATS += "; math.ceil(a); math.isclose(a, b); sum((a, 1)); (0, 0.5, 1)[int(a > b) - 2]"


@pytest.mark.parametrize(
    ("sums", "values"),
    [
        (INTEGERS, [0, 1, -1, 2, -3, 7, 33, 66, 3_037_000_500, 2**62, 2**63 - 1, -(2**63)]),
        (FLOATS, [0.0, 1.0, -1.0, 0.1, 0.5, 2.5, -2.5, 3.0, 710.0, 1e19, 1e308, math.inf, math.nan]),
    ],
    ids=["integers", "floats"],
)
def test_compiled_arithmetic_is_pythons(sums, values):
    sums, kind = sums.split("; "), type(values[0])
    cases = "".join(f"    if case == {case}: return same({text}, wanted)\n" for case, text in enumerate(sums))
    scope = {"math": math}
    exec("def same(x, y): return x == y or (x != x and y != y)", scope)
    exec(f"def check(view, case=0, a={kind()}, b={kind()}, wanted={kind()}):\n{cases}", scope)
    translated = translate(strategy(scope["check"]).call_question, numba.int64)
    compiled = numba.njit(lambda case, a, b, wanted: translated(0, case, a, b, wanted))

    for (case, text), a, b in product(enumerate(sums), values, values):
        try:
            wanted = eval(text, {"math": math, "a": a, "b": b})
        except (ArithmeticError, ValueError, IndexError):
            wanted = None
        if isinstance(wanted, float) or (isinstance(wanted, int) and -(2**63) <= wanted < 2**63):
            assert compiled(case, a, b, kind(wanted)), (text, a, b)
        else:
            with pytest.raises((ArithmeticError, ValueError, IndexError)):
                pytest.fail(f"{text} gave {compiled(case, a, b, kind())} for {a}, {b}")
