"""What Windows does otherwise: a file that is open can be neither replaced nor removed, and `cmd` has its own quotes.

Elsewhere the first is imitated. `.ci/other-systems` runs these under Wine.
"""

import errno
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.program import PROGRAM, START
from tests.runs import seams


@pytest.fixture
def held_open(monkeypatch):
    """Keeps a file open, as another program would."""
    held = set()

    def guarded(action):
        def act(*paths, **options):
            if held & set(paths):
                raise PermissionError(errno.EACCES, "Access denied")
            return action(*paths, **options)

        return act

    if sys.platform != "win32":
        for name in ("replace", "rename", "unlink"):
            monkeypatch.setattr(Path, name, guarded(getattr(Path, name)))

    @contextmanager
    def hold(name):
        with Path(name).open("rb"):
            held.add(Path(name))
            yield
            held.clear()

    return hold


@pytest.fixture
def impatient(monkeypatch):
    seams.be_impatient(monkeypatch.setattr)


@pytest.mark.parametrize("name", ["summary.csv", "run.json", "games/000000000000-000000000049.parquet"])
def test_overwriting_keeps_the_old_run_whole_and_names_the_file_to_close(
    run, cli, contents, held_open, impatient, name
):
    run(games=50, out="a")
    before = contents("a")
    command = ["run", "-n", 60, "--risk-games", 0, "--no-plots", "--out", "a", "--overwrite"]
    with held_open(f"a/{name}"):
        status, _, said = cli(*command)
    assert (status, Path(name).name in said, "close it" in said) == (1, True, True), said
    assert contents("a") == before
    assert cli(*command).status == 0
    assert gs.load("a").info["games"] == 60


def test_so_does_extending(run, contents, held_open, impatient):
    run(games=50, out="a")
    before = contents("a")
    with held_open("a/summary.csv"), pytest.raises(gs.RunError, match=r"summary\.csv.*close it"):
        run(games=60, out="a", resume=True)
    assert contents("a") == before


def test_and_overwriting_a_batch(run, contents, held_open, impatient):
    experiments = [gs.Experiment(["instant", "never"], name=name, games=30) for name in ("one", "two")]
    run(experiments, out="a")
    before = contents("a")
    with held_open("a/two/summary.csv"), pytest.raises(gs.RunError, match=r"two.summary\.csv.*close it"):
        run(experiments, out="a", overwrite=True)
    assert contents("a") == before


def test_a_run_waits_for_a_program_that_reads_its_run_json(run, assert_same, held_open, batches_of, monkeypatch):
    def read_a_while(job, games):
        if games.start == 25:
            (reading := held_open("a/run.json")).__enter__()
            threading.Timer(0.3, reading.__exit__, [None] * 3).start()

    expected = run(games=50)
    batches_of(25)
    seams.before_counting(monkeypatch.setattr, read_a_while)
    run(games=50, out="a")
    assert_same(expected, gs.load("a"))


def test_it_plays_on_while_one_keeps_the_file_for_long(run, assert_same, held_open, impatient, batches_of, monkeypatch):
    def read_for_long(job, games):
        if games.start in (20, 80):
            reading.__enter__() if games.start == 20 else reading.__exit__(None, None, None)

    expected, reading = run(games=120), held_open("a/run.json")
    batches_of(20)
    seams.save_always(monkeypatch.setattr)
    seams.before_counting(monkeypatch.setattr, read_for_long)
    run(games=120, out="a")
    assert_same(expected, gs.load("a"))


def test_a_printed_command_works_in_this_systems_shell(run):
    run(games=50, risk_games=0, out="Zoe's run & more")
    (part,) = Path("Zoe's run & more/games").iterdir()
    part.write_bytes(b"")
    with pytest.raises(gs.InputError) as refused:
        gs.load("Zoe's run & more").read("games")
    words = str(refused.value).partition("gorilla-sim ")[2]
    Path("main.py").write_text(START)
    subprocess.run(f'"{sys.executable}" main.py {words} --no-plots', shell=True, check=True, capture_output=True)
    assert len(gs.load("Zoe's run & more").games) == 200


def test_a_closed_pipe_costs_no_games():
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PROGRAM, "run", "-n", "50", "--risk-games", "0", "--no-plots", "--out", "a"]
    ran = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert ran.returncode == 1 or sys.platform == "win32"
    assert not any(word in ran.stderr for word in ("Error", "Exception", "Traceback"))
    assert gs.load("a").complete
