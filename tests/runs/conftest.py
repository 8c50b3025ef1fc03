import subprocess
import sys
import time
import warnings
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import gorilla_sim as gs
from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.commands.run.curves import ForceHolds

KEPT = {"summary": [], "games": ["games"], "all": ["games", "rounds", "holds", "decisions"]}
PATIENT = """
from gorilla_sim import strategy

@strategy
def patient(view, seconds=2.0):
    return view.lead > 0 or view.held_for >= seconds
"""


@pytest.fixture
def patient():
    """A strategy file."""
    Path("patient.py").write_text(PATIENT)
    return Path("patient.py")


@pytest.fixture
def run():
    """`gs.run` with no pictures and few forced holds."""
    warnings.filterwarnings("ignore", "risk_games is cut")
    return lambda *args, **options: gs.run(*args, **{"plots": False, "risk_games": 200} | options)


@pytest.fixture
def batches_of(monkeypatch):
    """Cuts a run into batches of at most so many games, as only a long one would be."""

    def cut(games):
        for task in PlayGames, ForceHolds:
            monkeypatch.setattr(task, "max_batch", games)

    return cut


@pytest.fixture
def watch_games(monkeypatch):
    """Gives a list, to which the number of each plain game is added as it is played."""

    def watch():
        played, play = [], PlayGames.__call__
        monkeypatch.setattr(PlayGames, "__call__", lambda task, games: played.extend(games) or play(task, games))
        return played

    return watch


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
        program += f"\n{setup}\nfrom gorilla_sim.cli import main\nmain()"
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
