"""Input from someone who may not use this computer, such as a page's, names no file and runs no Python."""

from pathlib import Path

import numpy as np
import pytest

import gorilla_sim as gs
from tests.runs.seams import as_for_a_page as no_files

MINE = "open('ran', 'w').close()\nfrom gorilla_sim import strategy\n@strategy\ndef mine(view):\n    return True\n"
TWO = ["instant", "never"]


@gs.strategy
def tabled(view, table=np.zeros(2)):
    return table[0] < 1


@pytest.fixture(autouse=True)
def files(empty_folder):
    Path("mine.py").write_text(MINE)
    Path("family.toml").write_text('players = ["instant", "never"]')
    Path("scores.csv").write_text("Mum,Ben\n34,27\n")
    np.save("table.npy", np.zeros(2))


@pytest.mark.parametrize(
    "ask",
    [
        lambda: gs.Experiment(players=["Mum=mine.py", "instant"]),
        lambda: gs.Experiment(players=["Mum=missing.py", "instant"]),
        lambda: gs.Experiment(players=[{"strategy": tabled, "table": "table.npy"}, "instant"]),
        lambda: gs.run(players=TWO, set={"players.1.strategy": "mine.py:2"}),
        lambda: gs.run("family.toml"),
        lambda: gs.sweep(players=TWO, vary={"players.1.strategy": ["instant", "mine.py"]}),
        lambda: gs.compare(["instant", "mine.py"]),
        lambda: gs.fit("scores.csv"),
    ],
)
def test_a_file_is_refused_and_not_run(ask):
    with no_files(), pytest.raises(gs.InputError, match="names a file, and none is read here"):
        ask()
    assert not Path("ran").exists()


def test_no_message_tells_which_files_there_are():
    with no_files(), pytest.raises(gs.InputError, match="there is no strategy") as caught:
        gs.Experiment(players=["mine", "instant"])
    assert ".py" not in str(caught.value)


def test_named_strategies_and_expressions_still_play_and_files_do_afterwards():
    with no_files():
        results = gs.run(players=["harvest", "when:path >= 3"], games=10, risk_games=0)
    assert len(results.summary) == 2
    gs.Experiment(players=["mine.py", "instant"])
    assert Path("ran").exists()
