"""Compiled code against Python itself: it gives Python's answer, or leaves the question to Python.

GORILLA_SIM_PROGRAMS=200 generates that many programs in place of a few.
"""

import dis
import math
import os
import pickle
import random
import re
import runpy
from contextlib import suppress
from dataclasses import fields
from inspect import isfunction
from itertools import product
from pathlib import Path
from types import CodeType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gorilla_sim as gs
from gorilla_sim.strategy import compiler
from gorilla_sim.strategy.rewriting import Program
from tests.engine.checks import assert_kernel_equals_reference

PROGRAMS = int(os.environ.get("GORILLA_SIM_PROGRAMS", "2"))

HEAD = """
import math
import numpy as np
from gorilla_sim import strategy

MIXED, PAIRS, LISTED, ODD, MODE = (1, 0.5, -2), ((1, 2.5), (3, 0.25)), [2, 0, 5], {1, 3, 5}, "fast"

def scaled(x, times=2, *, plus=0):
    return x * times + plus

def counted(view, most):
    for step in range(most):
        if step == view.hand:
            return view.stack
    return most
"""


def compare(bodies, views, near=0.0):
    """Compiles functions of a view that give numbers, and asks each about each view.

    Gives the cases in which Python has an answer and compiled code gave up.
    """
    text = HEAD + "".join(f"\ndef case{k}(view, table):\n{body}\n" for k, body in enumerate(bodies))
    text += "\ndef same(x, view):\n    if view.rival_calling:\n        return x == view.score\n"
    text += f"    y = view.chance\n    return x == y or abs(x - y) < {near} * abs(x) or x != x and y != y\n"
    text += "\n@strategy\ndef mine(view, table=np.arange(6).reshape(2, 3)):\n"
    text += "".join(f"    if view.round == {k}: return same(case{k}(view, table), view)\n" for k in range(len(bodies)))
    Path("cases.py").write_text(text)
    names = runpy.run_path("cases.py")
    question = names["mine"].questions["call"]
    assert isinstance(question.rewritten, Program), question.rewritten

    cases = []
    for k, view in product(range(len(bodies)), views):
        try:
            wanted = names[f"case{k}"](SimpleNamespace(**view), [[0, 1, 2], [3, 4, 5]])
        except (ArithmeticError, ValueError, IndexError, TypeError, UnboundLocalError, AssertionError):
            wanted = None
        cases.append((k, view, None if isinstance(wanted, complex) else wanted))
    rows = np.zeros(len(cases), compiler.ROW)
    for row, (k, view, wanted) in zip(rows, cases, strict=True):
        is_whole = isinstance(wanted, int) and -(2**63) <= wanted < 2**63
        told = {"score": wanted} if is_whole else {"chance": wanted if isinstance(wanted, float) else 0.0}
        for name, value in (view | told | {"round": k, "rival_calling": is_whole}).items():
            row[name] = value
    said = compiler.answer_rows(question.rewritten, question.values, rows)
    wrong = [
        (bodies[k], view, wanted)
        for (k, view, wanted), x in zip(cases, said, strict=True)
        if x != -1 and (x != 1 or wanted is None)
    ]
    assert not wrong, f"{wrong[0][0]}\n{wrong[0][1:]}"
    return [case for case, x in zip(cases, said, strict=True) if x == -1 and case[2] is not None]


INTEGERS = (
    "a + b; a - b; a * b; a // b; a % b; a / b; -a; abs(a); ~a; a ** 3; a ** (b % 70 - 3); a << b % 70; a >> b % 70"
)
INTEGERS += (
    "; a & b | 5 ^ a; (a > 0) - (b > 0); a > b + 0.5; min(a, b, 5); max((a, b)); round(a); float(a); divmod(a, b)[1]"
)
INTEGERS += "; math.comb(a % 70, b % 40); math.perm(a % 30, b % 9); math.factorial(a % 25 - 1); math.gcd(a, b)"
INTEGERS += "; (4, 5, 6)[a]; a in {1, 2}; table[a][b]; sum(range(a % 9, b % 9, b % 5 - 2))"
FLOATS = "a * b; a / b; a // b; a % b; a ** b; a ** 3; 2 ** -int(a > b); min(a, b); max(a, 1, b); not a; a or b; int(a)"
FLOATS += "; round(a); round(a, 1); round(a * b, 2); math.floor(a); math.ceil(a); math.trunc(a); math.isclose(a, b)"
FLOATS += "; math.isnan(a) + math.isinf(b); (0, 0.5, 1)[int(a > b) - 2]"
ONE = "acos acosh asin asinh atan atanh cos cosh degrees erf erfc exp exp2 expm1 fabs gamma lgamma log log10 log1p log2"
MATH = [f"math.{name}(a)" for name in f"{ONE} radians sin sinh sqrt tan tanh".split()]
MATH += [f"math.{name}(a, b)" for name in ("atan2", "copysign", "hypot", "log", "nextafter", "pow")]
WHOLE = [0, 1, -1, 2, -3, 7, 33, 66, 3_037_000_500, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]
REAL = [0.0, -0.0, 1.0, -1.0, 0.1, 0.15, 0.5, 2.675, -2.5, 3.0, 710.0, 1e19, 1e308, math.inf, -math.inf, math.nan]


@pytest.mark.parametrize(
    ("sums", "names", "values", "near"),
    [
        (INTEGERS.split("; "), ("path", "hand"), WHOLE, 1e-15),
        (FLOATS.split("; "), ("time", "held_for"), REAL, 1e-15),
        (MATH, ("time", "held_for"), REAL, 1e-13),
    ],
    ids=["integers", "floats", "math"],
)
@pytest.mark.thorough
def test_each_operation_at_its_edges(sums, names, values, near):
    bodies = [f"    a, b = view.{names[0]}, view.{names[1]}\n    return {text}" for text in sums]
    views = [dict(zip(names, pair, strict=True)) for pair in product(values, values)]
    given_up = compare(bodies, views, near)
    ordinary = [(sums[k], view) for k, view, _ in given_up if all(value in (1, 2, 3, 0.5) for value in view.values())]
    assert [case for case in ordinary if not case[0].startswith("round")] == []


class Writer:
    """Writes a function at random. i and j hold whole numbers, x any number, and p a truth value."""

    def __init__(self, seed):
        self.luck = random.Random(seed)

    def pick(self, leaves, forms, depth):
        """In a form, #I stands for a whole number, #N for any number, #B for a truth value and #S for a sequence."""
        form = self.luck.choice((leaves if depth <= 0 or self.luck.random() < 0.2 else forms).split("; "))
        parts = {"#I": self.whole, "#N": self.number, "#B": self.truth, "#S": self.sequence}
        first, *rest = form.split("#")
        return first + "".join(parts[f"#{piece[0]}"](depth - 1) + piece[1:] for piece in rest)

    def whole(self, depth):
        return self.pick(
            "view.path; view.hand; view.lead; view.stack; view.right_hand; i; j; 0; 1; 2; 7; (-3)",
            "(#I + #I); (#I - #B); (#I * #I); (#I // #I); (#I % 3); (#I ** 2); (-#I); (#I & #I); (#I >> 1); "
            "(#I or #I); (#I if #B else #I); min(#I, #I); abs(#I); int(#N); round(#N); math.floor(#N); len(LISTED); "
            "LISTED[#I % 4]; table[#B][#I % 3]; (j := #I); counted(view, #I % 4); sum(#B for _ in #S); "
            "divmod(#I, 3)[#B]",
            depth,
        )

    def number(self, depth):
        return self.pick(
            "view.time; view.held_for; view.path; x; i; 0.5; 2.0; (-1.25)",
            "(#N + #N); (#N - #I); (#N * #N); (#N / #N); (#N // 1.5); (#N % #N); (#N and #N); (#N if #B else #I); #I; "
            "max(#N, #I); max(#S); min(x * #N for x in #S if #B); math.sqrt(#N); MIXED[#I % 3]; PAIRS[#B][#B]; "
            "scaled(#N, plus=#I); round(#N, 1); [#N, #I][#B]; (#N, #I, #N)[1:][0]; sum(n * 0.5 for n in range(#I % 4))",
            depth,
        )

    def truth(self, depth):
        return self.pick(
            "view.can_lay; view.ends_game; p; True; False; (view.path > 2); (MODE == 'fast')",
            "(#N < #N); (#I == #I); (#I <= #N < #I); (#B and #B); (#B or #B); (not #N); (#B is False); "
            "(#B is not True); (#B != #B); (#B & #B); (#B if #B else #B); (#I in ODD); (#N not in #S); bool(#I); "
            "((#I, #N) > (#I, 1)); any(i > #N for i in #S); all(a < b + #N for a, b in zip(#S, #S))",
            depth,
        )

    def sequence(self, depth):
        return self.pick(
            "MIXED; LISTED; range(view.hand); table[1]",
            "(#N, #I); range(#I % 3, 5, 2); range(4, #I % 3, -1); [k + #N for k in #S]; table[#B][#I:]; LISTED[:#I]",
            depth,
        )

    def block(self, depth, in_loop=False):
        return "\n".join(self.statement(depth, in_loop) for _ in range(self.luck.randint(1, 3)))

    def statement(self, depth, in_loop):
        simple = "i = #I; j += #I; x = #N; x -= #N; p = #B; i, j = j, #I; i = j = #I; if #B: return #N; _ = view.stack"
        simple += "; late = #N; if #B and #B: x = late; assert #B or #B or #B; cells[#I % 3] += #N; x += cells[#B]"
        if depth <= 0 or self.luck.random() < 0.5:
            return self.pick("", simple + ("; if #B: break; if #B: continue" if in_loop else ""), 2) or "pass"
        forms = [
            "if #B:@\nelif #N:@\nelse:@",
            "if #B:@",
            "for x in #S:$",
            "for i, x in enumerate(reversed(#S), 1):$\nelse:@",
            f"n{depth} = 0\nwhile n{depth} < 3 and #B:\n    n{depth} += 1$",
            "match #I:\n    case 0 | 1:&\n    case 2 if #B:&\n    case _:&",
            "match #B:\n    case False:&",
        ]
        form = self.luck.choice(forms)
        text = self.pick(form, form, 2)
        for mark, indent, looping in ("@", 4, in_loop), ("$", 4, True), ("&\n", 8, in_loop):
            first, *rest = (text + "\n").split(f":{mark}" if mark == "&\n" else mark)
            lines = (self.block(depth - 1, looping).replace("\n", "\n" + " " * indent) for _ in rest)
            before, after = (":", "\n") if mark == "&\n" else ("", "")
            text = (
                first + "".join(f"{before}\n{' ' * indent}{a}{after}{b}" for a, b in zip(lines, rest, strict=True))
            )[:-1]
        return text

    def body(self):
        start = "i, j, x, p, cells = view.path, 1, 0, view.can_lay, [0.0] * 3\nif view.path > 1: late = 1"
        return "    " + f"{start}\n{self.block(2)}\nreturn {self.number(2)} + i + j + x + p".replace("\n", "\n    ")


def names_in(code):
    inner = (names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return {step.argval for step in dis.get_instructions(code) if step.opcode in dis.hasname}.union(*inner)


def valid_body(writer):
    """Python takes no `:=` in some parts of a comprehension, and drops the names in code that can never run."""
    while True:
        body = writer.body()
        with suppress(SyntaxError):
            named = names_in(compile(f"def f():\n{body}", "", "exec"))
            if len(body) < 900 and named >= set(re.findall(r"\b[A-Z]{3,}\b|\b[a-z]+(?=\()", body)):
                return body


def some_views(seed, count):
    luck = random.Random(seed)
    return [
        {name: luck.randint(-1, 5) for name in ("path", "hand", "lead", "stack", "right_hand")}
        | {name: luck.randint(0, 24) / 8 for name in ("time", "held_for")}  # eighths, so that no sum is rounded
        | {name: luck.random() < 0.5 for name in ("can_lay", "ends_game")}
        for _ in range(count)
    ]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_generated_functions_give_pythons_numbers(seed):
    writer, views = Writer(seed), some_views(seed, 200)
    given_up = compare([valid_body(writer) for _ in range(3)], views, 1e-12)
    assert len(given_up) <= len(views), "it leaves over a third to Python"


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore:.* runs as Python")
@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_generated_strategies_play_alike_both_ways(seed):
    """To the same games, with the same thinking, or else to the same error."""
    body, outcomes = valid_body(Writer(1000 + seed)), []
    for is_compiled, extra in (True, "pass"), (False, "_ = {}"):
        text = f"{HEAD}\ndef number(view, table):\n{body}\n\n@strategy\n"
        text += (
            f"def mine(view, table=np.arange(6).reshape(2, 3)):\n    {extra}\n    return number(view, table) % 2 < 1\n"
        )
        Path("mine.py").write_text(text)
        player = gs.Player("mine.py", tempo=gs.Tempo(think=0.5))
        assert player.strategy.compiled == is_compiled
        try:
            outcomes.append(gs.run(players=[player, "instant"], games=100, risk_games=0).summary.to_csv())
        except gs.InputError as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


# Ordinary Python gives the same answers as a strategy as when it is simply called, and most of it compiles.

NAMES = runpy.run_path(str(Path(__file__).with_name("idioms.py")))
IDIOMS = [
    value
    for name, value in NAMES.items()
    if isfunction(value) and value.__module__ == NAMES["__name__"] and name[0] != "_"
]
VIEWS = [
    {"path": path, "hand": hand, "time": path / 4, "can_lay": can_lay}
    for path, hand, can_lay in product(range(6), range(4), (False, True))
]


def view(**given):
    """Every field that is not given is 0."""
    return gs.View(**{field.name: field.type() for field in fields(gs.View)} | given)


@pytest.mark.parametrize("idiom", IDIOMS, ids=lambda idiom: idiom.__name__)
def test_an_idiom(idiom):
    made = pickle.loads(pickle.dumps(gs.strategy(lambda view: idiom(view) == view.chance)))
    views = pd.DataFrame([*(view(**seen, chance=float(idiom(view(**seen)))) for seen in VIEWS), view(chance=-99.0)])
    wanted = [True] * len(VIEWS) + [False]
    assert gs.answers(made, views).tolist() == wanted
    if idiom.__doc__ == "As Python.":
        assert not made.compiled
    else:
        rows = views.to_records(index=False).view(np.ndarray).astype(compiler.ROW)
        assert compiler.answer_rows(made.questions["call"].rewritten, (), rows).tolist() == wanted


def counted(view, limit):
    return view.stack > limit


@gs.strategy
def counts_now_and_then(view):
    if view.path == 1:
        _ = view.right_hand
    hidden = [max(0.0, view.path - n) for n in range(3)]
    return any(view.path > n and counted(view, 20 * n) for n in (2, 3)) or (n := sum(hidden)) > 9 or n == 3


def test_both_engines_charge_the_same_reads_in_generators_and_helpers():
    assert counts_now_and_then.compiled
    thinker = gs.Player(counts_now_and_then, tempo=gs.Tempo(think=0.7))
    assert_kernel_equals_reference(gs.Experiment([thinker, "instant", "hold_seconds:2", "instant"]).lineup(), range(30))


# Expressions.


def question_of(expression):
    return gs.Player(call_when=expression).strategy.questions["call"]


@pytest.mark.parametrize(
    "text",
    [
        "true or 1 / path > 0",
        "(2 if false else 3 / hand) > 0 and (false and min(path, 1) ** 2 > 0 or can_lay)",
        "stack > 1 if hand / 2 > 0 else (" * 47 + "true" + ")" * 47,
        "(" * 16 + "path" + " / 2 > 1) * 1" * 16 + " > 0",
        " or ".join(f"stack / 2 == {n}" for n in range(99)),
    ],
    ids=lambda text: text[:25],
)
def test_no_expression_is_left_to_python(text):
    assert isinstance(question_of(text).rewritten, Program)


TRUTH_VALUES = st.recursive(
    st.sampled_from(["can_lay", "path > 1", "stack > 1", "1 < path < right_hand", "path < 2 < hand < stack"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or", "and not"]), inner)
        | st.builds("({} if {} else {})".format, inner, inner, inner)
    ),
    max_leaves=6,
)


@settings(max_examples=100)
@given(TRUTH_VALUES, st.fixed_dictionaries(dict.fromkeys(["path", "hand", "stack", "right_hand"], st.integers(0, 3))))
def test_an_expression_counts_where_python_would(text, values):
    read = set()

    class Names(dict):
        def __getitem__(self, name):
            read.add(name)
            return values.get(name, False)

    wanted = eval(text, {}, Names()), bool(read & {"stack", "right_hand"})
    assert question_of(text).ask_and_watch(view(**values)) == wanted
