"""A command gives work to forked copies of itself. Nothing but the wait may depend on them."""

import subprocess
import sys
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.program import START

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="nothing is forked elsewhere")

# Notes each fork, and does `in_copy` in the copy.
SCRIPT = """
import os
from pathlib import Path
os.register_at_fork(before=Path("forked").touch, after_in_child=lambda: {in_copy})
"""


def pictures(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("*.png")}


@pytest.mark.parametrize("in_copy", ["None", "os._exit(9)"], ids=["copies that work", "copies that die"])
@pytest.mark.thorough
def test_the_pictures_are_those_that_python_draws_alone(in_copy, alone):
    words = ["run", "-p", "instant", "-p", "never", "-n", "300", "--threads", "2", "--out", "typed"]
    program = SCRIPT.format(in_copy=in_copy) + START
    ran = subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout.count("More:"), Path("forked").exists()) == (0, 1, True), ran.stderr
    assert pictures("typed") == alone != {}


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr("os.fork")  # a library must not
        return pictures(gs.run(players=["instant", "never"], games=300, out=tmp_path_factory.mktemp("alone")).path)
