"""What does not compile runs as Python, and plays the games of its compiled twin."""

import os
import pickle
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import gorilla_sim as gs
from tests.program import PROGRAM
from tests.runs import seams
from tests.strategies.playing import scores, write

pytestmark = pytest.mark.filterwarnings("ignore:.* runs as Python")

TWIN = """
from gorilla_sim import strategy

@strategy
def mine(view, seconds=1.0):
    {}
    return view.chance < 0.3 or (view.ends_game and view.lead_if_called > 0) or view.held_for >= seconds

@mine.draw
def _(view):
    {}
    return view.hand < 2 or view.stack > 30
"""
THINKING = {"tempos.adult.think": 0.4}
QUIET = {"plots": False, "threads": 2}


def both_ways(ask):
    found = []
    for line in "pass", "_ = {}":
        Path("mine.py").write_text(TWIN.format(line, line))
        found.append(ask())
    return found


@pytest.mark.parametrize(
    "ask",
    [
        lambda: gs.run(players=["mine.py", "closer"], games=600, risk_games=100, keep="all", set=THINKING, **QUIET),
        lambda: gs.compare(["mine.py", "mine.py:2", "instant"], table_size=2, games=100, set=THINKING, **QUIET),
        lambda: gs.tune("mine.py", vary=["seconds=0..2"], against="instant", table_size=2, games=100, **QUIET),
        lambda: gs.sweep(players=["mine.py", "instant"], vary=["rules.min_path=1,2"], games=200, **QUIET),
        lambda: gs.run([gs.Experiment(["mine.py", "never"], name=name) for name in "ab"], games=100, risk_games=0),
        lambda: gs.solve(table_size=2, against="mine.py", games=100, **QUIET),
        lambda: gs.handicap(players=[gs.Player(each, doubt=0) for each in ("mine.py", "instant")], games=100, **QUIET),
        lambda: gs.advise(players=["mine.py", "instant"], games=100, **QUIET),
    ],
    ids=["run", "compare", "tune", "sweep", "batch", "solve", "handicap", "advise"],
)
def test_every_table_is_that_of_the_compiled_twin(ask):
    compiled, in_python = both_ways(ask)
    assert compiled.tables and compiled.tables.keys() == in_python.tables.keys()
    for name in compiled.tables:
        assert_frame_equal(compiled.tables[name], in_python.tables[name], check_exact=True)
    told = [[line for line in results.notices if "as Python" in line] for results in (compiled, in_python)]
    assert [len(lines) for lines in told] == [0, 1]


def test_it_can_be_a_rival_in_the_environment():
    def play():
        env = gs.make_env(gs.Experiment(players=["me=instant", "mine.py"]), player="me", num_envs=50)
        env.reset(seed=1)
        return [env.step(np.arange(50) % 2)[0].tolist() for _ in range(10)]

    compiled, in_python = both_ways(play)
    assert compiled == in_python


def test_ctrl_c_in_the_environment_waits_for_the_step():
    write("if os.path.exists('stop'): signal.raise_signal(signal.SIGINT)\nreturn True", "import os, signal")
    env = gs.make_env(gs.Experiment(players=["me=instant", "mine.py"]), player="me", num_envs=50)
    env.reset(seed=1)
    Path("stop").touch()
    with pytest.raises(KeyboardInterrupt):
        env.step(np.zeros(50))
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


MODEL = """
import dataclasses, enum, functools, statistics
import numpy as np, pandas as pd

class Mood(enum.Enum):
    CALM = 3

@dataclasses.dataclass
class Model:
    length: int
    def fit(self):
        self.length = np.random.randint(5)
    @functools.cached_property
    def limit(self):
        return self.length
    def predict(self, rows):
        return np.array(rows)[:, 0] >= self.limit

@functools.cache
def enough(path): return path >= 3

def steps(n): return 0 if n == 0 else 1 + steps(n - 1)
def some(n): yield from range(n)

model, weights, limits = Model(3), np.array([1, 0], "f4"), {"path": 3}
table = pd.DataFrame({"calls": np.arange(99) >= 3})
"""


@pytest.mark.parametrize(
    ("body", "construct"),
    [
        ("return np.exp(view.path) > 10", "`np.exp`"),
        ("return weights @ (view.path, view.time) >= 3", "`weights @ (view.path, view.time)`"),
        ("return view.path >= limits['path']", "the dict `limits`"),
        ("return model.predict([[view.path]])[0]", "`model.predict`"),
        ("return Model(3).predict([[view.path]]).all()", "`Model(3).predict([[view.path]]).all`"),
        ("return enough(view.path)", "`enough`"),
        ("return steps(view.path) >= 3", "`steps`"),
        ("return len(list(some(view.path))) >= 3", "`list`"),
        ("return table.calls[view.path]", "the Series `table.calls`"),
        ("return view.path >= Mood(3).value", "`Mood`"),
        ("return statistics.mean([view.path, 3]) >= 3", "`statistics.mean`"),
        ("import bisect\nreturn bisect.bisect([3], view.path) > 0", "`import bisect`"),
        ("try: return 1 / max(view.path - 2, 0) > 0\nexcept ZeroDivisionError: return False", "`try:`"),
        ("return dataclasses.asdict(dataclasses.replace(view, hand=0))['path'] >= 3", "`dataclasses.asdict`"),
        ("return (1,) * view.path >= (1, 1, 1)", "`(1,) * view.path` with values of these types"),
    ],
)
def test_an_analysts_first_ideas(body, construct):
    made = gs.Player(write(body, MODEL)).strategy
    assert not made.compiled
    assert scores(made) == scores(pickle.loads(pickle.dumps(made))) == scores("path_target:3")
    (line,) = gs.run(players=[made, "instant"], games=5, risk_games=0).notices
    assert line.startswith("mine runs as Python, about ") and f"times slower, since {construct} (mine.py, line " in line


def test_a_check_says_how_it_runs(cli):
    status, out, err = cli("strategies", "--check", write("return view.path >= {1: 2}[1]"), "-n", "20")
    assert status == 0 and "is valid, and runs as Python" in out and err.count("(mine.py, line 6)") == 1
    assert [gs.strategies(check=each, games=20).compiled[0] for each in ("mine.py", "closer")] == [False, True]


def test_counting_out_of_sight_is_known_of():
    top = "class Counter:\n    def low(self, view): return view.stack < 30\ncounter = Counter()"
    assert gs.Player(write("return counter.low(view)", top)).strategy.may_count
    assert not gs.Player(write("return {}.get(view.path, True)")).strategy.may_count


@pytest.mark.parametrize(
    ("top", "body", "cause"),
    [
        ("seen = {}", "seen[view.round] = True\nreturn True", "seen holds state"),
        ("import collections; n = collections.defaultdict(int)", "n[view.hand] += 1\nreturn True", "n holds state"),
        ("import itertools; ticks = itertools.count()", "return next(ticks) % 2 == 0", "ticks"),
        ("def f(seen=[]): seen.append(1); return True", "return f()", "seen holds state"),
        ("def f(): f.n += 1; return True\nf.n = 0", "return f()", "f holds state"),
        ("class C:\n n = 0\n def ask(self): C.n += 1; return True\nc = C()", "return c.ask()", "c.ask holds state"),
        ("import random; dice = {1: random.Random(1)}", "return dice[1].random() < 0.001", "dice holds state"),
        (
            "import random\nclass C:\n def __call__(self): return random.random() < 2\nc = C()",
            "return c()",
            "unrepeatable",
        ),
        ("import time; clocks = [time.time]", "return clocks[0]() > 0", "holds the clock"),
        ("import time\nclass C:\n now = property(lambda _: time.time_ns())\nc = C()", "return c.now > 0", "each time"),
        ("import pandas as pd", "return pd.Timestamp.now().second > 0", "unrepeatable"),
        ("import pandas as pd; s = pd.Series([1, 1])", "return s.sample().item() > 0", "draws from random"),
        (
            "import time\nclass C:\n def a(self): return time.time_ns() % 7 < 3\nc = C()",
            "return type(c).a(c)",
            "two answers",
        ),
        ("some = (n for n in range(9))", "return next(some, 0) > 1", "cannot be saved"),
    ],
)
def test_what_does_not_repeat_is_refused_before_anything_is_written(top, body, cause, cli):
    status, out, err = cli("run", "-p", write(body, top), "-p", "instant", "-n", "100")
    assert (status, out) == (2, "") and "mine.py, line" in err and cause in err
    assert [path.name for path in Path().iterdir()] == ["mine.py"]


def test_state_that_only_a_rare_view_changes_stops_the_run(monkeypatch):
    seams.be_impatient_with_strategies(monkeypatch.setattr)
    write("if view.path > 8: seen.append(1)\nreturn bool(seen)", "seen = []")
    with pytest.raises(gs.InputError, match="seen holds state"):
        gs.run(players=["mine.py", "never"], games=500, risk_games=0)


def test_a_run_resumes_until_its_model_changes():
    def save(length):
        Path("model.pickle").write_bytes(pickle.dumps({"length": np.array([length]), "names": {"a", "b", "c"}}))

    save(2)
    top = "import pathlib, pickle\nM = pickle.loads(pathlib.Path('model.pickle').read_bytes())"
    players, quick = [write("return view.path >= M['length'][0]", top), "instant"], {"risk_games": 0, "plots": False}
    gs.run(players=players, games=100, out="run", **quick)
    with pytest.raises(gs.InputError, match="never runs Python"):
        gs.run(games=200, out="run", resume=True, **quick)
    command = [
        *PROGRAM,
        "run",
        "--out",
        "run",
        "--resume",
        "--trust",
        "-n",
        "200",
        "--no-plots",
    ]
    subprocess.run(command, check=True, capture_output=True)  # where sets have another order
    whole = gs.run(players=["path_target:2", "instant"], games=200, **quick)
    assert gs.load("run").summary.win_rate.equals(whole.summary.win_rate)
    save(3)
    with pytest.raises(gs.InputError, match="has changed"):
        gs.run(games=300, out="run", resume=True, trust=True, **quick)


def test_a_distribution_is_the_same_whatever_else_has_drawn_numbers():
    write("return stats.norm.cdf(view.path) > 0.9", "from scipy import stats")
    before = gs.Player("mine.py").strategy.source_hash
    np.random.rand()  # noqa: NPY002
    assert gs.Player("mine.py").strategy.source_hash == before


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("import collections; Q = collections.defaultdict(int, {1: -1, 2: -1})", "return Q[view.path] >= 0"),
        ("from sklearn.neighbors import KDTree; T = KDTree([[2], [3]])", "return T.query([[view.path]])[1].item() > 0"),
    ],
)
def test_what_changes_by_being_read_is_no_state(top, body):
    assert scores(write(body, top)) == scores("path_target:3")


def test_an_edit_to_a_method_is_noticed():
    def hash_with(old, new):
        Path("beside.py").write_text(MODEL.replace(old, new))
        return gs.Player(
            write("return model.predict([[view.path]])[0]", "from beside import model")
        ).strategy.source_hash

    assert hash_with("", "") == hash_with("CALM = 3", "CALM = 4")
    assert len({hash_with(*edit) for edit in (("", ""), (">= self", "> self"), ("Model(3)", "Model(4)"))}) == 3


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGINT to send")
def test_ctrl_c_stops_a_slow_one_and_the_run_goes_on():
    write("time.sleep(0.01 * os.path.exists('slow'))\nreturn view.path >= 2", "import os, time")
    Path("slow").touch()
    words = ["run", "-p", "mine.py", "-p", "instant", "-n", "3000", "--risk-games", "0", "--no-plots", "--out", "run"]
    with subprocess.Popen([*PROGRAM, *words], stderr=subprocess.PIPE, text=True) as running:
        while not Path("run/run.json").exists() and running.poll() is None:
            time.sleep(0.05)
        time.sleep(1)
        running.send_signal(signal.SIGINT)
        assert running.wait(10) == 130, running.stderr.read()
    Path("slow").unlink()
    resumed = gs.run(out="run", resume=True, trust=True, plots=False)
    whole = gs.run(players=["path_target:2", "instant"], games=3000, risk_games=0)
    assert resumed.summary.win_rate.equals(whole.summary.win_rate)
