"""What all the commands that play games do in the same way."""

import re
from itertools import repeat
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.runs import seams

PLAYING = ("run", "compare", "solve", "tune", "sweep", "handicap", "advise")
MINE = "from gorilla_sim import strategy\n\n@strategy\ndef mine(view, cards=2):\n    return view.path >= cards\n"
QUICK = ("--games", 20, "--no-plots", "--out", "out")
WITH_A_FILE = {
    "run": ["-p", "mine.py", "-p", "never", "--risk-games", 0],
    "compare": ["mine.py", "never", "--table-size", 2],
    "solve": ["--against", "mine.py", "--table-size", 2],
    "tune": ["mine.py", "--vary", "cards=1,2", "--table-size", 2],
    "sweep": ["-p", "mine.py", "-p", "never", "--vary", "rules.min_path=1,2"],
    "handicap": ["-p", "mine.py", "-p", "mine.py"],
    "advise": ["-p", "mine.py", "-p", "Ann"],
}


@pytest.fixture(autouse=True)
def mine(empty_folder):
    Path("mine.py").write_text(MINE)


@pytest.mark.parametrize("command", PLAYING)
def test_help_has_the_shared_flags_and_no_python_types(cli, command):
    text = cli(command, "--help").out
    shared = "games seed set out no-plots overwrite resume trust threads cluster"
    assert all(f"--{flag} " in text for flag in shared.split())
    assert not re.search(r"<\S+>|\[\[", text)


@pytest.mark.parametrize("command", PLAYING)
def test_resuming_a_mistyped_folder_starts_nothing(cli, command):
    ran = cli(command, "--resume", "--out", "typo")
    assert (ran.status, "no run to resume in typo" in ran.err, Path("typo").exists()) == (2, True, False)


@pytest.mark.parametrize("command", PLAYING)
def test_a_stored_strategy_file_is_refused_in_the_commands_own_flags(cli, command):
    assert cli(command, *WITH_A_FILE[command], *QUICK).status == 0
    typed = gs.load("out").info["command"]
    ran, text = cli(command, "--resume", "--out", "out"), cli(command, "--help").out
    flags = re.findall(r"--[a-z-]+", ran.err.partition("Name the file again")[2])
    assert ran.status == 2 and len(flags) == 2 and all(f"{flag} " in text for flag in flags)
    assert cli(command, "--resume", "--trust", "--no-plots", "--out", "out").status == 0
    assert gs.load("out").info["command"] == typed


@pytest.mark.parametrize("command", ["run", "sweep", "handicap"])
def test_a_file_that_the_run_never_had_is_not_passed_over_on_resuming(cli, command):
    words = [word if word != "mine.py" else "never" for word in WITH_A_FILE[command]]
    assert cli(command, *words, *QUICK).status == 0
    assert cli(command, "-p", "mine.py", "--resume", *QUICK).status == 2


@pytest.mark.parametrize("command", ["run", "handicap"])
def test_a_command_runs_a_strategy_file_once(cli, command):
    Path("mine.py").write_text(f"{MINE}print('top level')\n")
    for again in ([], ["--resume"]):
        ran = cli(command, *WITH_A_FILE[command], *QUICK, *again)
        assert (ran.status, ran.out.count("top level")) == (0, 1)


def test_results_stand_for_their_folder():
    options = {"players": ["instant", "never"], "games": 5, "risk_games": 0, "plots": False}
    assert str(gs.replay(gs.run(out="out", **options), game=1)) == str(gs.replay("out", game=1))
    with pytest.raises(gs.InputError, match="out="):
        gs.report(gs.run(**options))


def test_a_batch_is_lent_a_file_that_only_one_of_its_experiments_has(cli):
    Path("a.toml").write_text('players = ["mine.py", "never"]')
    Path("b.toml").write_text('players = ["instant", "never"]')
    assert cli("run", "a.toml", "b.toml", "--risk-games", 0, *QUICK).status == 0
    assert cli("run", "--resume", "-p", "mine.py", "--games", 30, "--no-plots", "--out", "out").status == 0
    assert gs.load("out").summary["games"].tolist() == [30] * 4


@pytest.mark.parametrize(
    "words",
    [
        ["compare", "./mine.py:3", "hold_seconds:1@adult", "hold_seconds:1@adult", "A=when:path > 2@gran"],
        ["tune", "mine.py@gran", "--vary", "cards=1,2", "--against", "never@child", "--set", "seating=fixed"],
        ["solve", "--tempo", "gran", "--against", "mine.py:3@child"],
    ],
    ids=lambda words: words[0],
)
def test_the_stored_command_asks_the_same_without_the_experiment_file(cli, words):
    Path("home.toml").write_text('[rules]\ndeck = {gorilla = 3}\n[tempos.gran]\nlike = "child"\nslip = 0.1')
    assert cli(*words, "--experiment", "home.toml", "--table-size", 2, *QUICK).status == 0
    Path("home.toml").unlink()
    first = gs.load("out")
    assert cli(*first.info["command"][1:], "--no-plots", "--out", "again").status == 0
    main = next(iter(first.tables))
    assert gs.load("again").tables[main].equals(first.tables[main])
    for key in ("rules", "tempos", "seating"):
        assert gs.load("again").info["experiment"][key] == first.info["experiment"][key]


def test_keys_set_from_python_give_a_command_that_plays_the_same(cli):
    keys = {"rules": {"min_path": 2}, "risk.hold_seconds": [0, 1.5]}
    first = gs.run(players=["instant", "never"], games=20, set=keys)
    assert cli(*first.info["command"][1:], "--no-plots", "--out", "out").status == 0
    assert gs.load("out").info["experiment"] == first.info["experiment"]


@pytest.mark.parametrize("command", [gs.run, gs.handicap])
@pytest.mark.parametrize("players", [gs.Player("instant"), repeat("instant")], ids=["one", "endless"])
def test_too_few_or_too_many_players_are_told_so(command, players):
    with pytest.raises(gs.InputError, match="2 to 8 players"):
        command(players=players)


@pytest.mark.parametrize("command", ["compare", "solve", "tune"])
def test_the_habits_of_run_lead_to_the_right_flag(cli, command):
    assert "put --experiment before it" in cli(command, "family.toml").err
    assert "is --table-size" in cli(command, "--players", 3).err


def test_a_wrong_spec_is_named_as_it_was_typed(cli):
    assert cli("compare", "nosuch", "instant").err.startswith('Error: "nosuch": there is no strategy')


def test_each_stage_of_a_comparison_ends_full_and_together_they_count_its_games(monkeypatch):
    stages = seams.watch_stages(monkeypatch.setattr)
    results = gs.compare(["instant", "never", "closer"], table_size=2, games=100)
    assert all(lacking == played for lacking, played in stages)
    assert sum(played for _, played in stages) == results.info["games"]


@pytest.mark.parametrize("command", [gs.run, gs.handicap])
def test_no_command_is_offered_for_a_strategy_that_only_python_has(command):
    @gs.strategy
    def eager(view):
        return True

    assert command(players=[eager, "never"], games=20, out="out").info["command"] == []
    assert "Make the same call" in Path("out/report.html").read_text("utf-8")
