"""Strategies from files, notebooks, the REPL and packages, and what happens when they are edited."""

import importlib
import linecache
import os
import pickle
import runpy
import subprocess
import sys
import warnings
from collections import namedtuple
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pytest

import gorilla_sim as gs
from tests.strategies.playing import compiling, load, says, scores, write


def edit(name, old, new):
    """An edit that keeps the size and the time, as a quick one can. Python's bytecode cache would miss it."""
    path, before = Path(name), Path(name).stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("top", "body", "edited"),
    [
        ("", "return view.path >= 2", "mine.py"),
        ("LENGTH = 2", "return view.path >= LENGTH", "mine.py"),
        ("def one(): return 2\ndef two(v): return v.path >= one()", "return two(view)", "mine.py"),
        ("def long(v, length=2): return v.path >= length", "return long(view)", "mine.py"),
        ("import beside", "return view.path >= beside.LENGTH", "beside.py"),
        ("from beside import length", "return view.path >= length()", "beside.py"),
    ],
)
def test_an_edit_takes_effect(top, body, edited):
    Path("ideas").mkdir()
    Path("ideas/beside.py").write_text("LENGTH = 2\ndef length(): return LENGTH\n")
    before = load(write(body, top, "ideas/mine.py"))
    edit(f"ideas/{edited}", "2", "3")
    after = load("ideas/mine.py")
    assert (scores(before), scores(after)) == (scores("path_target:2"), scores("path_target:3"))
    assert before.source_hash != after.source_hash
    assert "beside" not in sys.modules


def test_an_experiment_plays_its_file_as_it_is_now():
    def wins(experiment):
        return gs.run(experiment, games=200, risk_games=0).summary.win_rate.tolist()

    experiment = gs.Experiment(players=[write("return view.path >= n", parameters=", n=2"), "instant"])
    assert wins(experiment) == wins(gs.Experiment(players=["path_target:2", "instant"]))
    edit("mine.py", "2", "4")
    assert wins(experiment) == wins(gs.Experiment(players=["path_target:4", "instant"]))


def test_moving_or_commenting_a_file_compiles_nothing():
    before = scores(write("return view.path >= N", "N = 2"))
    with compiling() as steps:
        assert scores(write("return view.path >= N", "# a note\n\nN = 2", "other.py")) == before
    assert steps == []


def test_the_source_hash_depends_on_the_text_alone():
    made = load(write("return far(view)", "N = 2\ndef far(v): return math.sqrt(v.path) > N"))
    Path("copy.py").write_bytes(b"\xef\xbb\xbf" + Path("mine.py").read_text().replace("\n", "\r\n").encode())
    Path("wide.py").write_text(Path("mine.py").read_text(), encoding="utf-16")
    assert made.source == Path("mine.py").read_text()
    assert {load(name).source_hash for name in ("mine.py", "copy.py", "wide.py")} == {made.source_hash}
    assert made.source_hash[:16] == "5676710a5b3f1a38"  # stored runs hold these, so no version of Python may change it


@pytest.mark.parametrize("typed", ["my ideas/a@b, c=d.py : 3", "my ideas\\a@b, c=d.py:length=3"])
def test_awkward_paths(typed):
    path = Path(write("return view.path >= length", name="my ideas/a@b, c=d.py", parameters=", length=2")).resolve()
    made = load(typed)
    assert (made.origin, made.path, made.spec) == ("file", path, f"{path}:length=3")


def test_a_strategy_travels_without_its_files():
    Path("beside.py").write_text("LENGTH = 2")
    made = load(write("return math.floor(beside.LENGTH) / view.path <= 1", "import beside"))
    parcel = cloudpickle.dumps(made)
    Path("mine.py").unlink()
    Path("beside.py").unlink()
    linecache.clearcache()
    arrived = pickle.loads(parcel)
    assert (arrived, arrived.source_hash) == (made, made.source_hash)
    assert [says(arrived, path=path) for path in (1, 2)] == [False, True]
    with pytest.raises(gs.InputError, match=r"mine\.py, line 6"):
        says(arrived, path=0)


def test_a_notebook_strategy_follows_its_cells(monkeypatch):
    notebook = {"__name__": "__main__", "strategy": gs.strategy}

    def cell(text):  # as IPython runs one
        name = f"<cell {hash(text)}>"
        monkeypatch.setitem(linecache.cache, name, (len(text), None, text.splitlines(keepends=True), name))
        exec(compile(text, name, "exec"), notebook)

    cell("@strategy\ndef mine(view):\n    return measure(view) >= LIMITS[0]\n")
    cell("LIMITS = [2]\ndef measure(view):\n    return view.path\n")
    mine = notebook["mine"]
    assert scores(mine) == scores("path_target:2")
    cell("LIMITS[0] = 3")
    assert scores(mine) == scores("path_target:3")
    cell("def measure(view):\n    return view.held_for\n")
    assert scores(mine) == scores("hold_seconds:3")
    assert mine.compiled and "def mine" in mine.source and "view.held_for" in mine.source


def test_only_source_that_matches_the_code_is_compiled(monkeypatch):
    both = gs.strategy(lambda view: view.path >= 2), gs.strategy(lambda view: view.path >= 3)
    assert [scores(made) for made in both] == [scores("path_target:2"), scores("path_target:3")]
    assert both[0].compiled and both[1].compiled

    Path("stale.py").write_text("from gorilla_sim import strategy\n@strategy\ndef mine(view): return view.path >= 2\n")
    mine = runpy.run_path(str(Path("stale.py").resolve()))["mine"]
    edit("stale.py", ">=", "<=")
    assert not mine.compiled and scores(mine) == scores("path_target:2")


@pytest.mark.parametrize("is_reloaded", [True, False])
def test_a_run_never_resumes_with_other_code_of_an_imported_module(is_reloaded, monkeypatch):
    """Python may hold lines that are older than the module's code, or read some that are newer."""
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "edited", raising=False)
    quick = {"out": "run", "risk_games": 0, "plots": False}
    write("return view.path >= 2", name="edited.py")
    module = importlib.import_module("edited")
    if not is_reloaded:
        write("return view.path >= 10", name="edited.py")
    with warnings.catch_warnings(action="ignore"):
        gs.run(players=[module.mine, "instant"], games=10, **quick)
    write("return view.path >= 10", name="edited.py")
    with pytest.raises(gs.InputError, match="has changed"):
        gs.run(players=[importlib.reload(module).mine, "instant"], games=20, resume=True, **quick)


def test_the_prompt_keeps_source_since_python_3_13():
    typed = "import gorilla_sim as gs\nmine = gs.strategy(lambda view: view.path > 1)\nprint(mine.compiled)\n"
    ran = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True)
    assert ran.stdout == f"{sys.version_info >= (3, 13)}\n"


def test_a_program_on_the_command_line_has_its_source():
    program = "import math, gorilla_sim as gs\nprint(gs.strategy(lambda view: math.sqrt(view.path) > 1).compiled)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "True\n"


def test_closures_and_settings_objects():
    def make(settings):
        return gs.strategy(lambda view: view.path >= settings.lengths[1])

    for length in 2, 3:
        assert scores(make(SimpleNamespace(lengths=np.array([0, length])))) == scores(f"path_target:{length}")


def test_the_repl_needs_no_source_and_a_new_process_compiles_nothing():
    typed = """
import sys, gorilla_sim as gs
LENGTH = 2
def far(view): return view.path >= LENGTH

@gs.strategy
def mine(view): return far(view)

def wins(player): return gs.run(players=[player, "instant"], games=200, risk_games=0).summary.win_rate[0]

print(wins(mine) == wins("path_target:2"))
LENGTH = 3
print(wins(mine) == wins("path_target:3"), "numba" in sys.modules)
"""
    for _ in range(2):
        ran = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True, check=True)
        assert ran.stdout.split()[:2] == ["True", "True"], ran.stderr
    assert ran.stdout.split()[2] == "False"


def test_an_installed_package(cli, monkeypatch):
    contents = {
        "zoo_ideas.py": 'import gorilla_sim as g\n@g.strategy\ndef far(view, n=2):\n "Go far."\n return view.path >= n',
        "zoo_ideas-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: zoo-ideas\nVersion: 1\n",
        "zoo_ideas-1.dist-info/entry_points.txt": "[gorilla_sim.strategies]\nfar=zoo_ideas:far\nlost=zoo_ideas:lost",
    }
    Path("site/zoo_ideas-1.dist-info").mkdir(parents=True)
    for name, text in contents.items():  # as pip leaves them
        Path("site", name).write_text(text)
    monkeypatch.syspath_prepend(Path("site").resolve())

    assert load("Zoo_Ideas / far:3").spec == "zoo-ideas/far:n=3"
    assert scores("zoo-ideas/far:3") == scores("path_target:3")
    listed = cli("strategies").out
    assert "zoo-ideas/far:n=2" in listed and "Go far." in listed
    assert "Broken: the plug-in zoo-ideas/lost" in listed
    with pytest.raises(gs.InputError, match="Did you mean zoo-ideas/far"):
        load("zoo/far")
    with pytest.raises(gs.InputError, match="cannot be loaded: AttributeError"):
        load("zoo-ideas/lost")


@pytest.mark.parametrize(
    ("array", "stored"), [("np.array([[1, 2.5]])", "0a0851f5609c83af"), ("np.eye(200)", "297dccb84882be67")]
)
def test_a_constant_array_keeps_the_hash_that_runs_have_stored(array, stored):
    assert load(write("return view.path >= N[0][1]", f"import numpy as np; N = {array}")).source_hash[:16] == stored


def test_renamed_fields_are_compiled_anew():
    def make(fields):
        limits = namedtuple("Limits", fields)(1, 2)
        return gs.strategy(lambda view: view.path > limits[0] + (limits,)[0].a)

    assert make("a b") == make("a b") != make("b a")
