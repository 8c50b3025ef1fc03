"""Each command that is printed for people to paste does what it says."""

import html
import re
import shlex
import shutil
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.runs import seams

STORED = Path(__file__).parents[1] / "stored/1.0.0"
QUICK = ("--no-plots", "--threads", 1)
FROM_A_FILE = {
    "run": ["family.toml", "--risk-games", 10],
    "sweep": ["family.toml", "--vary", "rules.spacing=4,5"],
    "handicap": ["family.toml"],
    "advise": ["family.toml"],
    "compare": ["instant", "never", "--table-size", 2, "--experiment", "family.toml"],
    "solve": ["--against", "never", "--table-size", 2, "--experiment", "family.toml"],
    "tune": ["hold_cards", "--vary", "cards=1,2", "--table-size", 2, "--experiment", "family.toml"],
}


def commands_on(page):
    found = re.findall(r"<pre[^>]*><code>gorilla-sim (.*?)</code>", Path(page).read_text("utf-8"))
    return [shlex.split(html.unescape(command)) for command in found]


def assert_same_tables(folder, other):
    first, again = gs.load(folder).tables, gs.load(other).tables
    assert list(first) == list(again) != []
    assert [name for name in first if not first[name].equals(again[name])] == []


@pytest.mark.parametrize(("command", "words"), FROM_A_FILE.items())
def test_making_it_again_needs_only_the_folder(cli, command, words):
    Path("family.toml").write_text('players = ["Mum=instant", "Ann=closer@child"]\n[rules]\nmin_path = 2\n')
    assert cli(command, *words, "--games", 20, "--seed", 5, *QUICK, "--out", "my run").status == 0
    Path("family.toml").write_text('players = ["never", "never"]')
    assert cli(*gs.load("my run").info["command"][1:], *QUICK, "--out", "again").status == 0
    assert_same_tables("my run", "again")


def test_an_unfinished_runs_page_gives_the_command_that_finishes_it(cli, monkeypatch):
    shutil.copytree(STORED / "run-games-interrupted", "Zoë's run")
    page = gs.report("Zoë's run")
    assert re.search(r"not finished\.</strong>[^<]*\b40 of[^<]*\b60 games", page.read_text("utf-8"))
    resume, *_, repeat = commands_on(page)
    monkeypatch.chdir(page.parent)
    assert cli(*resume, *QUICK).status == cli(*repeat, *QUICK, "--out", "again").status == 0
    assert gs.load(".").complete
    assert_same_tables(".", "again")


def test_an_unfinished_search_is_told_how_to_finish_in_the_callers_words(cli):
    shutil.copytree(STORED / "tune-interrupted", "a")
    assert cli("report", "a").err.strip().endswith("To finish it: gorilla-sim tune --resume --out a")
    with pytest.warns(UserWarning, match=re.escape("To finish it: gorilla_sim.tune(out='a', resume=True)")):
        gs.load("a")


def test_no_command_is_offered_to_finish_what_only_python_can(edit_info):
    @gs.strategy
    def eager(view):
        return True

    gs.run(players=[eager, "never"], games=20, risk_games=0, out="a", plots=False)
    edit_info("a", status="incomplete")
    assert commands_on(page := gs.report("a")) == []
    assert "repeat the call in Python" in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("word", "typed"),
    [
        (r"runs\Zoë\run.json", r"runs\Zoë\run.json"),
        ("my run", '"my run"'),
        ("Ann's", '"Ann\'s"'),
        ("", '""'),
        ("when:path >= 3 & more", '"when:path >= 3 & more"'),
        ("C:\\my run\\", '"C:\\my run\\\\"'),
        ('rules={floor = "separate"}', '"rules={floor = ""separate""}"'),
        ("0.1%", '"0.1%"'),
        ("when:hand%path%2", '"when:hand%path"^%"2"'),
    ],
)
def test_words_are_quoted_as_cmd_takes_them(word, typed):
    assert seams.printed_on_windows(["gorilla-sim", word]) == f"gorilla-sim {typed}"


@pytest.mark.parametrize("name", ["a", "a/run.json"])
def test_another_commands_run_leads_to_its_experiment_file(cli, name):
    shutil.copytree(STORED.with_name("1.1.0") / "fit", "a")
    assert cli("tune", "coin", "--experiment", name).err.strip().endswith(f"such as {Path('a/experiment.toml')}.")
