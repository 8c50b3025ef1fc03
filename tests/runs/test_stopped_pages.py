"""A run that is stopped leaves a page, which says how far it got and how to finish."""

import html
import re
import shlex
import shutil
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.runs import seams

QUICK = ("--risk-games", 0, "--threads", 1)


@pytest.fixture(autouse=True)
def small_batches(batches_of, monkeypatch):
    batches_of(20)
    seams.draw_nothing(monkeypatch.setattr)


def page(folder):
    return Path(folder, "report.html").read_text("utf-8")


def notices(folder):
    return [" ".join(text.split()) for text in re.findall(r"(?s)not finished\.</strong>(.*?)</div>", page(folder))]


def dead_links(folder):
    pages = list(Path(folder).rglob("report.html"))
    links = [file.parent / link for file in pages for link in re.findall(r'href="\./(.*?)"', page(file.parent))]
    assert len(pages) > 1 and links
    return [link for link in links if not link.exists()]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("run -p patient.py -p instant -n 100 --risk-games 0", "It has played 40 of 100 games."),
        (
            "sweep -p patient.py -p instant --vary rules.min_path=1,2 -n 100",
            "It has played 40 games, which is roughly 20%",
        ),
        ("sweep --vary players.1.strategy=patient.py:1,never -n 100", "It has played 40 games"),
    ],
    ids=["run", "sweep", "sweep of files"],
)
def test_its_command_works_from_the_folder_that_it_names(cli, ctrl_c, patient, monkeypatch, command, said):
    with ctrl_c(2):
        assert cli(*command.split(), "--threads", 1, "--out", Path("my runs/a").absolute()).status == 130
    (notice,) = notices("my runs/a")
    assert said in notice and "in this page's folder" in notice
    assert str(Path.cwd()) not in page("my runs/a")
    monkeypatch.chdir("my runs/a")
    for finishes in True, False:  # and then the command that makes it again
        words = shlex.split(html.unescape(re.search(r"<code>gorilla-sim (.*?)</code></pre>", page("."))[1]))
        status, _, err = cli(*words)
        assert (status, "--resume" in words, notices(".")) == (0, finishes, []), err


def test_no_page_is_left_if_none_was_asked_for(cli, ctrl_c):
    with ctrl_c(1):
        cli("run", "-n", 100, "--no-plots", "--out", "a")
    assert (Path("a/run.json").exists(), Path("a/report.html").exists()) == (True, False)


@pytest.mark.parametrize("command", [["run", "--risk-games", 0], ["sweep", "--vary", "rules.min_path=1,2"]])
def test_a_stopped_extension_keeps_the_earlier_results_under_one_notice(cli, ctrl_c, command):
    assert cli(*command, "-n", 20, "--out", "a").status == 0
    results = page("a").partition("</h1>")[2]
    for games in (60, 100) if command[0] == "run" else (80, 120):
        with ctrl_c(2):
            cli(command[0], "--resume", "-n", 500, "--threads", 1, "--out", "a")
        (notice,) = notices("a")
        assert f"It has played {games} " in notice and "from before it was resumed" in notice
        assert page("a").endswith(results)
    assert cli(command[0], "--resume", "-n", 120, "--out", "a").status == 0
    assert notices("a") == []


@pytest.fixture
def files():
    for name in "one", "two", "three":
        Path(f"{name}.toml").write_text('players = ["instant", "never"]')
    return "one.toml", "two.toml", "three.toml"


def test_a_stopped_batch_has_no_dead_link_and_counts_what_is_finished(cli, ctrl_c, files, monkeypatch):
    seams.before_counting(
        monkeypatch.setattr, lambda *_: Path("a/two").exists() or shutil.copytree("a", "killed", dirs_exist_ok=True)
    )
    with ctrl_c(3):
        cli("run", *files, "-n", 40, *QUICK, "--out", "a")
    assert "finished 1 of 3 experiments" in notices("a")[0]
    assert "played 20 of 40 games" in notices("a/two")[0]
    assert dead_links("a") == dead_links("killed") == []

    assert cli("run", "--resume", "--out", "a").status == 0
    with ctrl_c(3):
        cli("run", "--resume", "-n", 80, "--threads", 1, "--out", "a")
    assert "finished 1 of 3 experiments" in notices("a")[0]
    assert dead_links("a") == []
    with pytest.warns(UserWarning, match="partial"):
        assert gs.load("a").info["games"] == 80 + 60 + 40
