"""No command replaces or removes what is the user's, and a folder tells nobody where it lay."""

import json
import shutil
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.runs import seams

STORED = Path(__file__).parents[1] / "stored"
MAKERS = {
    "experiment.toml": ["fit", "scores.csv", "-n", 1],
    "strategy.py": ["solve", "--table-size", 2, "--against", "instant", "-n", 100],
}
SHORT_RUN = ["run", "-n", 10, "--risk-games", 0]


@pytest.fixture
def make(cli, monkeypatch):
    """Runs a command into the folder `a`, and gives what it noted."""
    seams.draw_nothing(monkeypatch.setattr)
    Path("scores.csv").write_text("Mum,Ben\n34,27\n29,35\n")

    def run(*words):
        status, _, err = cli(*words, "--out", "a", "--no-plots")
        assert status == 0, err
        return err

    return run


@pytest.mark.parametrize(("name", "command"), MAKERS.items())
def test_an_edited_file_outlasts_every_command(make, name, command):
    file = Path("a", name)
    make(*command)
    file.write_text(mine := file.read_text("utf-8") + "# mine\n", "utf-8")
    gs.report("a")
    Path("a/tallies.parquet").unlink()
    new = file.with_stem(f"{file.stem}-new")
    assert f"The new one is {new.name}" in make(command[0], "--resume")
    assert (file.read_text("utf-8"), "# mine" in new.read_text("utf-8")) == (mine, False)
    make(*SHORT_RUN, "--overwrite")
    assert (file.read_text("utf-8"), new.exists()) == (mine, False)


def test_ones_own_file_is_kept_when_a_later_run_has_one_of_that_name(make):
    make(*SHORT_RUN)
    mine = [Path("a", name) for name in ("experiment.toml", "experiment-new.toml", "speeds.csv")]
    for file in mine:
        file.write_text("mine")
    for _ in range(2):
        assert "experiment.toml may hold your own work" in make(*MAKERS["experiment.toml"], "--overwrite")
        assert [file.read_text() for file in mine] == ["mine"] * 3
        assert {file.name for file in Path("a").glob("*-new*")} == {
            "experiment-new.toml",
            "experiment-new-new.toml",
            "speeds-new.csv",
        }


def test_a_file_that_is_as_it_was_written_is_replaced_unless_the_new_run_plays_it(make):
    make(*MAKERS["strategy.py"])
    assert "own work" not in make(*MAKERS["strategy.py"], "--overwrite", "--seed", 2)
    make(*SHORT_RUN, "-p", "a/strategy.py", "-p", "instant", "--overwrite")
    assert Path("a/strategy.py").exists()


@pytest.mark.parametrize(
    ("name", "command"), [("report.html", ["report"]), ("game-1.html", ["replay", "--game", 1, "--html"])]
)
def test_a_page_is_not_written_over_ones_own(make, cli, contents, name, command):
    make(*SHORT_RUN)
    Path("a", name).write_text("mine")
    before = contents("a")
    status, _, err = cli(*command, "a")
    assert (status, name in err, contents("a")) == (2, True, before)


@pytest.mark.parametrize(("stored", "name"), [("1.0.0/solve", "strategy.py"), ("1.1.0/fit", "experiment.toml")])
def test_such_a_file_of_an_earlier_release_may_have_been_edited_and_so_is_kept(make, stored, name):
    shutil.copytree(STORED / stored, "a")
    make(*SHORT_RUN, "--overwrite")
    assert Path("a", name).read_bytes() == (STORED / stored / name).read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        "run -p {0}/patient.py:1 -p instant --risk-games 5",
        "run {0}/table.toml {0}/table.toml --risk-games 0",
        "fit {0}/scores.csv -p Mum={0}/patient.py",
        "handicap {0}/scores.csv -p Mum={0}/patient.py",
        "solve --against {0}/patient.py --table-size 2",
        "sweep -p instant -p never --vary players.1.strategy={0}/patient.py:1,closer",
        "sweep {0}/table.toml --vary rules.min_path=1,2",
        "compare {0}/patient.py instant --table-size 2",
        "tune {0}/patient.py --vary seconds=1,2 --table-size 2",
    ],
    ids=lambda command: command.split()[0],
)
def test_a_project_can_be_shared_and_moved(make, cli, contents, patient, assert_same, monkeypatch, command):
    home = Path("owners-home").resolve()
    home.mkdir()
    Path("table.toml").write_text('players = ["patient.py", "instant"]')
    for name in ("patient.py", "scores.csv", "table.toml"):
        shutil.move(name, home)
    words = [word.format(home) for word in command.split()]
    monkeypatch.chdir(home)
    assert cli(*words, "-n", 20, "--out", home / "runs/a").status == 0
    assert [file for file, content in contents(home / "runs").items() if home.name.encode() in content] == []
    specs = [each["spec"] for each in json.loads((home / "runs/a/run.json").read_bytes())["strategies"]]
    assert any(spec.startswith("../../patient.py") for spec in specs)

    monkeypatch.chdir(home.parent)
    home.rename("moved")
    repeat = gs.load("moved/runs/a").info["command"][1:]
    status, _, err = cli(*repeat, "--out", "again", "--no-plots")
    assert status == 0, err
    assert_same(gs.load("moved/runs/a"), gs.load("again"))
    for file in Path("moved/runs/a").glob("*.toml"):
        assert cli("run", file, "-n", 10, "--risk-games", 0, "--no-plots").status == 0
