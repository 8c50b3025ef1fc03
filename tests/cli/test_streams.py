"""Trouble with a terminal or a pipe never costs games."""

import errno
import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.program import PROGRAM, START

QUICK = ["run", "-n", "50", "--risk-games", "0", "--no-plots", "--threads", "1", "--out", "out"]
CHATTY = "from gorilla_sim import strategy\nprint('hello', flush=True)\n@strategy\ndef chatty(view):\n    return True\n"

linux = pytest.mark.skipif(sys.platform != "linux", reason="It needs a POSIX shell and /dev/full")


class Broken(io.StringIO):
    def __init__(self, number):
        super().__init__()
        self.error = OSError(number, os.strerror(number))

    def write(self, text):
        raise self.error


@linux
@pytest.mark.parametrize(
    ("redirection", "status", "complaint"),
    [("<&- >&- 2>&-", 0, False), ("2>/dev/full", 0, False), (">/dev/full", 1, True)],
)
def test_a_closed_or_full_stream_leaves_a_complete_run(redirection, status, complaint):
    Path("chatty.py").write_text(CHATTY)
    words = [*PROGRAM, *QUICK, "-p", "chatty.py", "-p", "never"]
    ran = subprocess.run(["sh", "-c", f'exec "$@" {redirection}', "sh", *words], capture_output=True, text=True)
    assert (ran.returncode, "its output was lost" in ran.stderr) == (status, complaint), ran.stderr
    assert "Traceback" not in ran.stderr and "Exception" not in ran.stderr
    assert ("More: out" in ran.stdout) == (redirection == "2>/dev/full")
    assert gs.load("out").complete


def test_a_reader_that_leaves_early_causes_no_complaint():
    """tests/runs/test_windows.py has the same for a command that plays."""
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*PROGRAM, "--help"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert ran.returncode == 1
    assert not any(word in ran.stderr for word in ("Error", "Exception", "Traceback"))


def test_windows_closed_pipe_causes_no_complaint_either(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", Broken(errno.EINVAL))
        ran = cli(*QUICK)
    assert (ran.status, "Error" in ran.err, gs.load("out").complete) == (1, False, True)


def test_bad_input_keeps_its_status_when_nobody_can_be_told(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sys.stderr", Broken(errno.ENOSPC))
        assert cli("run", "-n", 0).status == 2


@pytest.mark.parametrize("stream", [Broken(errno.EPIPE), Broken(errno.EIO), None])
def test_progress_that_cannot_be_shown_does_not_stop_a_program(monkeypatch, stream):
    with monkeypatch.context() as patch:
        patch.setattr("sys.stderr", stream)
        assert gs.run(games=50, risk_games=0, threads=1, progress=True).complete


@linux
def test_closing_the_terminal_saves_the_run():
    heeds = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL);"  # the tests may be run under nohup
    words = [sys.executable, "-c", heeds + START, "run", "-n", "1e10", "--keep", "summary", *QUICK[3:]]
    with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
        while not Path("out/run.json").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGHUP)
    with pytest.warns(UserWarning, match="partial"):
        assert (process.returncode, gs.load("out").info["stopped"]) == (130, "interrupted")
