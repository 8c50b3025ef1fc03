import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import gorilla_sim as gs
from tests.program import START
from tests.runs import seams

ROOT = Path(__file__).parents[2]
KEPT = {"summary": [], "games": ["games"], "all": ["games", "rounds", "holds", "decisions"]}
PATIENT = """
from gorilla_sim import strategy

@strategy
def patient(view, seconds=2.0):
    return view.lead > 0 or view.held_for >= seconds
"""


@pytest.fixture(autouse=True)
def examples(monkeypatch):
    """No example games are looked for, but in a file that has a fixture of this name."""
    seams.find_no_examples(monkeypatch.setattr)


@pytest.fixture
def patient():
    """A strategy file."""
    Path("patient.py").write_text(PATIENT)
    return Path("patient.py")


@pytest.fixture
def run():
    """`gs.run` with no pictures, and unless asked with no curves, which cost more than all the rest of a short run."""

    def play(*args, **options):
        curves = None if options.get("resume") else 20 if options.get("keep") == "all" else 0
        return gs.run(*args, **{"plots": False, "risk_games": curves} | options)

    return play


@pytest.fixture
def batches_of(monkeypatch):
    """Cuts a run into batches of at most so many games, as only a long one would be."""
    return lambda games: seams.cut_batches(monkeypatch.setattr, games)


@pytest.fixture
def watch_games(monkeypatch):
    """Gives a list, to which the number of each plain game is added as it is counted."""

    def watch():
        played = []
        seams.before_counting(monkeypatch.setattr, lambda job, games: job == "games" and played.extend(games))
        return played

    return watch


@pytest.fixture
def ctrl_c(monkeypatch):
    """Within the block, Ctrl-C is pressed once so many batches have been counted."""

    @contextmanager
    def after(batches):
        counted = count()

        def press(*_):
            if next(counted) == batches:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            seams.before_counting(patch.setattr, press)
            yield
        assert next(counted) == batches + 1

    return after


@pytest.fixture
def assert_same():
    def check(one, other):
        assert list(one.tables) == list(other.tables) != []
        for name in one.tables:
            assert_frame_equal(one.tables[name], other.tables[name], check_exact=True, obj=name)
        for name in KEPT[one.info["request"].get("keep", "summary")]:
            assert_frame_equal(one.read(name), other.read(name), check_exact=True, obj=name)

    return check


@pytest.fixture
def contents():
    """Every file under a folder."""
    return lambda folder: {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def start():
    """Starts the real command line in a process of its own, after the Python in `setup`."""
    processes = []

    def begin(*args, setup=""):
        # A shell hands SIGINT to its background jobs as ignored.
        program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
        if setup:
            program += f"\nimport sys; sys.path.append({str(ROOT)!r}); from tests.runs.seams import *\n{setup}"
        program += f"\n{START}"
        command = [sys.executable, "-c", program, *map(str, args)]
        processes.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield begin
    for process in processes:
        process.kill()
        process.wait()
        process.stderr.close()


@pytest.fixture(scope="session")
def wait_for():
    def wait(condition, process=None):
        deadline = time.monotonic() + 120
        while not condition():
            assert process is None or process.poll() is None, process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return wait
