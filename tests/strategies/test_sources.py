"""Strategies from files, notebooks, the REPL and packages, and what happens when they are edited."""

import linecache
import os
import pickle
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pytest

import gorilla_sim as gs
from gorilla_sim.engine.play import prepare
from gorilla_sim.strategy.loading import is_file_spec, load_strategy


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
def test_an_edit_takes_effect(top, body, edited, write, scores):
    Path("ideas").mkdir()
    Path("ideas/beside.py").write_text("LENGTH = 2\ndef length(): return LENGTH\n")
    before = load_strategy(write(body, top, "ideas/mine.py"))
    edit(f"ideas/{edited}", "2", "3")
    after = load_strategy("mine.py", base=Path("ideas"))
    assert (scores(before), scores(after)) == (scores("path_target:2"), scores("path_target:3"))
    assert before.source_hash != after.source_hash
    assert "beside" not in sys.modules


def test_an_experiment_plays_its_file_as_it_is_now(write):
    def wins(experiment):
        return gs.run(experiment, games=200, risk_games=0).summary.win_rate.tolist()

    experiment = gs.Experiment(players=[write("return view.path >= n", parameters=", n=2"), "instant"])
    assert wins(experiment) == wins(gs.Experiment(players=["path_target:2", "instant"]))
    edit("mine.py", "2", "4")
    assert wins(experiment) == wins(gs.Experiment(players=["path_target:4", "instant"]))


def test_moving_or_commenting_a_file_compiles_nothing(write, table):
    prepare([table(write("return view.path >= N", "N = 2"))])
    compiled = []
    prepare([table(write("return view.path >= N", "# a note\n\nN = 2", "other.py"))], on_compile=compiled.append)
    assert compiled == []


def test_the_source_hash_depends_on_the_text_alone(write):
    made = load_strategy(write("return far(view)", "N = 2\ndef far(v): return math.sqrt(v.path) > N"))
    Path("copy.py").write_bytes(b"\xef\xbb\xbf" + Path("mine.py").read_text().replace("\n", "\r\n").encode())
    Path("wide.py").write_text(Path("mine.py").read_text(), encoding="utf-16")
    assert made.source == Path("mine.py").read_text()
    assert {load_strategy(name).source_hash for name in ("mine.py", "copy.py", "wide.py")} == {made.source_hash}
    assert made.source_hash[:16] == "5676710a5b3f1a38"  # stored runs hold these, so no version of Python may change it


@pytest.mark.parametrize("typed", ["my ideas/a@b, c=d.py : 3", "my ideas\\a@b, c=d.py:length=3"])
def test_awkward_paths(typed, write):
    path = Path(write("return view.path >= length", name="my ideas/a@b, c=d.py", parameters=", length=2")).resolve()
    made = load_strategy(typed)
    assert is_file_spec(typed)
    assert (made.origin, made.path, made.spec) == ("file", path, f"{path}:length=3")


def test_a_strategy_travels_without_its_files(write, view):
    Path("beside.py").write_text("LENGTH = 2")
    made = load_strategy(write("return view.path >= math.floor(beside.LENGTH)", "import beside"))
    parcel = cloudpickle.dumps(made)
    Path("mine.py").unlink()
    Path("beside.py").unlink()
    linecache.clearcache()
    arrived = pickle.loads(parcel)
    assert (arrived, arrived.source_hash) == (made, made.source_hash)
    assert [arrived.call_question.ask(view(path=path)) for path in (1, 2)] == [False, True]
    with pytest.raises(gs.InputError, match=r"mine\.py, line 6"):
        arrived.call_question.ask(view(path=None))


def test_a_notebook_strategy_follows_its_cells(scores, monkeypatch):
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


def test_only_source_that_matches_the_code_is_compiled(scores, monkeypatch):
    both = gs.strategy(lambda view: view.path >= 2), gs.strategy(lambda view: view.path >= 3)
    assert [scores(made) for made in both] == [scores("path_target:2"), scores("path_target:3")]
    assert both[0].compiled and both[1].compiled

    Path("stale.py").write_text("from gorilla_sim import strategy\n@strategy\ndef mine(view): return view.path >= 2\n")
    mine = runpy.run_path(str(Path("stale.py").resolve()))["mine"]
    edit("stale.py", ">=", "<=")
    assert not mine.compiled and scores(mine) == scores("path_target:2")


def test_the_prompt_keeps_source_since_python_3_13():
    typed = "import gorilla_sim as gs\nmine = gs.strategy(lambda view: view.path > 1)\nprint(mine.compiled)\n"
    ran = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True)
    assert ran.stdout == f"{sys.version_info >= (3, 13)}\n"


def test_a_program_on_the_command_line_has_its_source():
    program = "import math, gorilla_sim as gs\nprint(gs.strategy(lambda view: math.sqrt(view.path) > 1).compiled)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "True\n"


def test_closures_and_settings_objects(scores):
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


def test_an_installed_package(cli, scores, monkeypatch):
    contents = {
        "zoo_ideas.py": 'import gorilla_sim as g\n@g.strategy\ndef far(view, n=2):\n "Go far."\n return view.path >= n',
        "zoo_ideas-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: zoo-ideas\nVersion: 1\n",
        "zoo_ideas-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "zoo_ideas-1.dist-info/entry_points.txt": "[gorilla_sim.strategies]\nfar=zoo_ideas:far\nlost=zoo_ideas:lost",
        "zoo_ideas-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile("zoo_ideas-1-py3-none-any.whl", "w") as wheel:
        for name, text in contents.items():
            wheel.writestr(name, text)
    install = ["install", "--no-index", "--disable-pip-version-check", "--target", "site", wheel.filename]
    subprocess.run([sys.executable, "-m", "pip", *install], capture_output=True, check=True)
    monkeypatch.syspath_prepend(Path("site").resolve())

    assert load_strategy("Zoo_Ideas / far:3").spec == "zoo-ideas/far:n=3"
    assert scores("zoo-ideas/far:3") == scores("path_target:3")
    listed = cli("strategies").out
    assert "zoo-ideas/far:n=2" in listed and "Go far." in listed
    assert "Broken: the plug-in zoo-ideas/lost" in listed
    with pytest.raises(gs.InputError, match="Did you mean zoo-ideas/far"):
        load_strategy("zoo/far")
    with pytest.raises(gs.InputError, match="cannot be loaded: AttributeError"):
        load_strategy("zoo-ideas/lost")
