"""A mistake in a strategy stops the run with its file, its line and the reason."""

from pathlib import Path

import pandas as pd
import pytest

import gorilla_sim as gs
from gorilla_sim import InputError
from tests.runs import seams
from tests.strategies.playing import load, scores, write


def assert_short_and_placed(message, line, reason):
    assert f"mine.py, line {line}: " in message
    assert reason in message
    assert message.endswith(Path("mine.py").read_text().splitlines()[line - 1].strip())
    assert len(message.splitlines()) == 2


@pytest.mark.parametrize(
    ("top", "answer"),
    [
        ("import random", "random.random()"),
        ("from random import random as luck", "luck()"),
        ("import random; dice = random.Random(1)", "dice.uniform(0, 1)"),
        ("import numpy as np", "np.random.rand()"),
        ("from numpy.random import rand", "rand()"),
        ("import numpy as np; dice = np.random.default_rng()", "dice.random()"),
        ("import secrets", "secrets.randbelow(2)"),
        ("import os", "os.urandom(1)[0]"),
        ("import time", "time.time()"),
        ("from datetime import datetime", "datetime.now()"),
        ("", "id(view)"),
    ],
)
def test_other_randomness_is_refused(top, answer):
    with pytest.raises(InputError) as refused:
        load(write(f"return {answer} < 0.5", top))
    assert_short_and_placed(str(refused.value), 6, "view.chance")


@pytest.mark.parametrize(
    ("top", "body", "line", "reason"),
    [
        ("", "return view.path >", 6, "SyntaxError"),
        ("N = 1 / 0", "return True", 3, "ZeroDivisionError"),
        ("raise SystemExit(0)", "return True", 3, "SystemExit"),
        ("import no_such_module", "return True", 3, "ModuleNotFoundError"),
        ("", "return view.held > 2", 6, "Did you mean held_for?"),
        ("def far(v): return v.paths > 2", "return far(view)", 3, "Did you mean path?"),
        ("", "return path > 2", 6, "Did you mean view.path?"),
        ("", "return true", 6, "Did you mean True?"),
        ("del strategy", "return True", 4, "from gorilla_sim import strategy"),
        ("@strategy()", "return True", 3, "no brackets"),
        ("LIMIT = 2", "return view.path > LIMT", 6, "Did you mean LIMIT?"),
        ("", "return math.sqr(view.path) > 2", 6, "Did you mean sqrt?"),
        ("", "import random\nreturn True", 6, "view.chance"),
        ("import random\ndef luck(): return random.random()", "return luck() < 0.5", 4, "view.chance"),
        ("calls = 0", "global calls\ncalls += 1\nreturn calls > 3", 7, "cannot change anything"),
        ("seen = [0]", "seen[0] = 1\nreturn True", 6, "seen holds state"),
        ("seen = []", "seen.append(1)\nreturn True", 6, "seen.append holds state"),
        ("", "view.path = 1\nreturn True", 6, "cannot change anything"),
        ("import numpy as np; W = np.ones(2)", "W[0] = 2\nreturn True", 6, "cannot change anything"),
        ("", "if view.path > 99: return view.held > {}[0]\nreturn view.pth > 2", 7, "Did you mean path?"),
        ("", "if view.can_lay:\n    return True\nreturn view.path", 8, "not True or False"),
        ("", "yield view.path > 1", 5, "not True or False"),
        ("", "return view.path + 'a' > 1", 6, "TypeError: unsupported operand"),
        ("def f(v): return v.time << 1", "return f(view) > 1", 3, "TypeError: unsupported operand"),
        ("def f(v): return True", "return f(view, 1)", 6, "2 were given"),
        ("", "return view.can_lay()", 6, "not callable"),
        ("", "return math.comb(view.time, 2) > 1", 6, "cannot be interpreted as an integer"),
        ("import collections as c; P = c.namedtuple('P', 'a')(1)", "p = P\nreturn p.b > 1", 7, "no attribute 'b'"),
    ],
)
def test_code_that_cannot_be_played(top, body, line, reason):
    with pytest.raises(InputError) as refused:
        scores(write(body, top))
    assert_short_and_placed(str(refused.value), line, reason)


@pytest.mark.parametrize(
    ("top", "body", "line", "reason"),
    [
        ("", "return 1 / view.hand > 0", 6, "division by zero (with hand=0)"),
        ("def f(v): return math.log(v.hand)", "return f(view) > 0", 3, "ValueError"),
        ("TIMES = [0, 0.5]", "return view.held_for > TIMES[view.round]", 6, "IndexError"),
        ("", "if view.path > 2:\n    raise ValueError('too far')\nreturn False", 7, "ValueError: too far"),
        ("", "raise NotImplementedError", 6, "NotImplementedError"),
        ("", "if view.path > 2:\n    return\nreturn False", 7, "returned None"),
        ("", "if view.path > 2:\n    return True", 6, "Is a return missing?"),
        ("", "if view.path > 2:\n    limit = 1\nreturn view.held_for > limit", 8, "UnboundLocalError"),
        ("", "while view.hand > 0: pass\nreturn True", 6, "did not end"),
        ("", "return math.factorial(view.stack ** 5) > 0", 6, "100,000 bits (with stack="),
        ("", "return 2 ** view.stack ** 7 > 0", 6, "100,000 bits"),
        ("", "n = 3\nwhile n > 0: n *= n\nreturn True", 7, "100,000 bits"),
        ("", "return max(range(view.stack ** 9)) > 0", 6, "did not end"),
        ("def f(): return sum(range(10**5))", "for n in range(10**5): n = f()\nreturn True", 3, "did not end"),
        ("", "return len([0] * view.stack ** 9) > 0", 6, "did not end"),
        ("", "return math.ldexp(1.0, 2000 + view.path) > 0", 6, "OverflowError"),
        ("", "return {1: True}[view.path]", 6, "(with path="),
        ("", "while not {}: pass\nreturn True", 6, "did not end"),
        ("", "seen = [1, 2]\nreturn seen[view.path] > 0", 7, "IndexError"),
        ("import numpy as np", "seen = np.zeros(2)\nseen[view.path] = 1\nreturn True", 7, "IndexError"),
    ],
)
def test_code_that_fails_in_play(top, body, line, reason, monkeypatch):
    seams.be_impatient_with_strategies(monkeypatch.setattr)
    with pytest.raises(InputError) as compiled:
        scores(write(body, top))
    with pytest.raises(InputError) as plain:
        gs.answers("mine.py", pd.DataFrame({"path": [1, 3], "hand": [0, 1], "round": 2, "stack": 50, "held_for": 0}))
    for refused in compiled, plain:
        assert_short_and_placed(str(refused.value), line, reason)


def test_a_fault_in_the_draw_question():
    path = Path(write("return True"))
    path.write_text(path.read_text() + "@mine.draw\ndef _(view):\n    return 1 / view.hand > 0\n")
    with pytest.raises(InputError) as refused:
        scores("mine.py")
    assert_short_and_placed(str(refused.value), 9, "division by zero")


def test_an_integer_never_wraps_round():
    assert scores(write("large = 2**62\nreturn view.path * large >= 3 * large")) == scores("path_target:3")


def test_a_file_that_never_finishes_loading(monkeypatch):
    seams.be_impatient_with_strategies(monkeypatch.setattr)
    with pytest.raises(InputError) as refused:
        load(write("return True", "while math.pi: n = 1"))
    assert_short_and_placed(str(refused.value), 3, "did not end")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"def mine(view): return True", "defines no strategy"),
        (
            b"from gorilla_sim import strategy as s\na = s(lambda v: True)\nb = s(lambda v: False)",
            "defines 2 strategies",
        ),
        (b"\n\n# caf\xe9", "not UTF-8"),
        (b"x = 1\0", "(null bytes|not UTF-8)"),
        (b"#" * 1_000_001, "at most 1,000,000 bytes"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_file_that_is_not_one_strategy(content, reason):
    Path("mine.py").write_bytes(content)
    with pytest.raises(InputError, match=f"mine.py.*{reason}"):
        load("mine.py")


def test_a_missing_file_names_the_nearest():
    write("return True", name="patient.py")
    with pytest.raises(InputError, match=r"Did you mean patient\.py"):
        load("patent.py")


@pytest.mark.filterwarnings("ignore:.* runs as Python")
def test_a_field_taken_by_brackets_is_shown_the_dot():
    @gs.strategy
    def indexing(view):
        return view["path"] > 1

    with pytest.raises(gs.InputError, match=r"follows a dot"):
        gs.run(players=[indexing, "instant"], games=10)
