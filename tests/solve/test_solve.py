"""`solve` as people use it."""

from pathlib import Path

import pandas as pd
import pytest

import gorilla_sim as gs
from tests.runs import seams

SMALL = {"table_size": 2, "against": "instant", "games": 3000}


def assert_same(first, second):
    for name in ("card", "gains", "rule"):
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name])


def test_the_folder_has_the_card_in_every_form_and_loads_again(duel):
    names = {path.name for path in duel.path.iterdir()}
    assert {"card.csv", "gains.csv", "rule.csv", "card.png", "strategy.py", "report.html"} <= names
    assert_same(gs.load(duel.path), duel)


def test_the_answer_leads_with_a_rule_that_a_person_can_follow(duel, cli):
    plain, counting = duel.rule.to_dict("records")
    said = " ".join(cli("solve", "--resume", "-o", duel.path).out.split())
    assert counting["gain"] > plain["gain"] and counting["break_even_think"] < 0.5
    assert said.startswith(duel.info["sentences"][plain["call_when"]])
    assert "if you count in under" not in said and "counting was free" in said


def test_a_table_that_stalls_is_said_to_before_anything_else(cli):
    ran = cli("solve", "--against", "instant", "--set", "rules.min_path=8", "-n", 200, "-o", "out", "--no-plots")
    assert "of games stall" in ran.out.splitlines()[0]


def test_the_stored_command_gives_the_same_answer_on_other_threads(cli):
    Path("house.toml").write_text('seed = 7\n[rules]\ngorilla_points = 2\n[tempos.gran]\nlike = "child"\nlay = 2')
    found = gs.solve(
        experiment="house.toml", tempo="gran", against=["closer@child"], table_size=2, games=3000, threads=2
    )
    seated = found.info["experiment"]
    assert [(player["label"], player["tempo"]) for player in seated["players"]] == [
        ("instant", "gran"),
        ("closer", "child"),
    ]
    assert (seated["rules"]["gorilla_points"], seated["seed"]) == (2, 7)
    ran = cli(*found.info["command"][1:], "--threads", 1, "-o", "again", "--no-plots")
    assert ran.status == 0 and "gran tempo against 1 rival playing closer@child" in " ".join(ran.out.split())
    assert_same(gs.load("again"), found)


@pytest.mark.parametrize(
    ("table_size", "rivals"), [(None, ["closer", "never"]), (4, ["closer", "never", "closer"])], ids=["own", "cycle"]
)
def test_several_rivals_fill_the_table_in_a_cycle(table_size, rivals):
    found = gs.solve(against=["closer", "never"], table_size=table_size, games=20)
    assert [player["label"] for player in found.info["experiment"]["players"][1:]] == rivals


def test_an_interrupted_search_resumes_to_the_same_answer(cli, monkeypatch):
    played, stops = [], ["cases", "pass 2"]

    def interrupt(key, _):
        if key in stops[-1:]:
            stops.pop()
            raise KeyboardInterrupt
        played.append(key)

    seams.before_each_job(monkeypatch.setattr, interrupt)
    assert cli("solve", "--table-size", 2, "--against", "instant", "-n", 3000, "-o", "out").status == 130
    assert "games was 3000" in cli("solve", "--resume", "-o", "out", "-n", 4000).err.replace(",", "")
    assert cli("solve", "--resume", "-o", "out").status == 130
    played.clear()
    assert cli("solve", "--resume", "-o", "out", "--no-plots").status == 0 and played[0] == "cases"
    assert_same(gs.load("out"), gs.solve(**SMALL))


def test_a_finished_run_with_a_tempo_from_python_resumes():
    tempo = gs.Tempo(draw=0.7, lay=0.5, call=0.95, wait=0.3, cv=0.3, slip=0.01)
    found = gs.solve(table_size=2, tempo=tempo, games=20, out="out", plots=False)
    assert_same(gs.solve(out="out", resume=True, plots=False), found)


def test_a_rival_from_a_file_is_not_run_again_without_trust(cli):
    Path("mine.py").write_text("from gorilla_sim import strategy\n@strategy\ndef mine(view):\n    return True\n")
    gs.solve(**SMALL | {"against": "mine.py", "games": 20}, out="out", plots=False)
    refused = cli("solve", "--resume", "-o", "out")
    assert refused.status == 2 and "--trust" in refused.err
    assert cli("solve", "--resume", "-o", "out", "--trust", "--no-plots").status == 0


@pytest.mark.parametrize("flags", [("-n", 1), ("-n", 50, "--set", "rules.round_limit=1")], ids=["one game", "no call"])
def test_with_no_evidence_the_answer_is_to_just_call(cli, flags):
    ran = cli("solve", "--table-size", 2, *flags, "-o", "out", "--no-plots")
    assert ran.status == 0 and "Always call at once." in ran.out
    card = gs.load("out").card
    assert (card["choice"] == "call").all() and card["too_close"].all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--table-size", 9), "2 to 8"),
        (("--against", "instnat"), "--against"),
        (("--tempo", "sloth"), "--tempo"),
        (("--table-size", 2, "--against", "instant", "--against", "closer"), "do not fit at a table of 2"),
        (("--set", "players.1.speed=2"), "seats its own table"),
        (("--set", "rules.min_path=99"), "min_path"),
        (("--resume", "-o", "typo"), "no run to resume"),
        (("--experiment", "missing.toml"), "missing.toml"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(cli, flags, message):
    ran = cli("solve", *flags)
    assert (ran.status, ran.out) == (2, "") and message in ran.err
    assert not list(Path().iterdir())


def test_the_picture_needs_the_results_of_solve():
    with pytest.raises(gs.InputError, match="solve"):
        gs.plot.card(gs.run(players=["instant"] * 2, games=10, risk_games=0))
