"""`advise`: its gains are those that `run` finds, and its words claim what they show."""

import re
from pathlib import Path

import pytest

import gorilla_sim as gs

GAMES = 20_000
FAMILY = {"Mum": "instant", "Dad": "hold_seconds:3", "Ann": "instant@child"}
ACTIONS = ["draw", "lay", "call", "slips", "call_at_once", "rule"]


def specs(**changed):
    return [f"{name}={spec}" for name, spec in (FAMILY | changed).items()]


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    return gs.advise(players=specs(), games=GAMES, out=tmp_path_factory.mktemp("advise") / "family")


@pytest.fixture
def answer(cli):
    """What the command says, on one line."""

    def said(*words):
        ran = cli("advise", *words, "--no-plots", "--out", "out")
        assert ran.status == 0, ran.err
        return " ".join(ran.out.split())

    return said


def gain(results, player, change):
    return results.advice.set_index(["player", "change"]).loc[(player, change), "gain"]


def win_rate(player, players, **options):
    results = gs.run(players=players, games=GAMES, risk_games=0, **options)
    return results.summary.set_index("player").loc[player, "win_rate"]


def test_each_player_has_every_change_the_best_first(family):
    assert list(family.advice) == ["player", "change", "gain", "gain_low", "gain_high"]
    for name, rows in family.advice.groupby("player"):
        assert sorted(rows["change"]) == sorted([*ACTIONS, *(f"right:{other}" for other in FAMILY if other != name)])
        assert rows["gain"].is_monotonic_decreasing
    assert {"advice.csv", "advice.png", "report.html"} <= {file.name for file in family.path.iterdir()}


@pytest.mark.parametrize(
    ("change", "key"), [("draw", "draw"), ("lay", "lay"), ("call", "call"), ("slips", "slip")], ids=ACTIONS[:4]
)
def test_a_change_of_tempo_gains_what_two_runs_differ_by(family, change, key):
    value = {"draw": 1.0 * 0.9, "lay": 1.8 * 0.9, "call": 1.5 * 0.9, "slip": 0.03 / 2}[key]
    after = win_rate("Ann", specs(), set={f"tempos.child.{key}": value})
    assert gain(family, "Ann", change) == pytest.approx(after - win_rate("Ann", specs()), abs=1e-12)


def test_calling_at_once_and_the_rule_gain_what_two_runs_differ_by(family):
    before, rule = win_rate("Dad", specs()), family.info["advice"][1]["rule"]["call_when"]
    assert gain(family, "Dad", "call_at_once") == pytest.approx(win_rate("Dad", specs(Dad="instant")) - before)
    charged = {"tempos.adult.think": 0.5}  # nobody else counts
    assert gain(family, "Dad", "rule") == pytest.approx(
        win_rate("Dad", specs(Dad=f"when:{rule}"), set=charged) - before
    )
    assert gain(family, "Mum", "call_at_once") == 0


def test_a_seat_gains_what_sitting_there_does(family):
    mum, dad, ann = specs()
    seated = win_rate("Mum", [dad, mum, ann], set={"seating": "fixed"})  # hands pass down the list
    assert gain(family, "Mum", "right:Dad") == pytest.approx(seated - win_rate("Mum", specs()), abs=0.015)
    assert gain(family, "Mum", "right:Dad") > 0.04


def test_the_neighbour_that_one_has_already_gains_nothing():
    results = gs.advise(players=specs(), games=200, set={"seating": "fixed"})
    assert gain(results, "Dad", "right:Mum") == 0 != gain(results, "Dad", "right:Ann")


def test_whoever_holds_for_three_seconds_is_told_first_of_all_to_stop(family, cli):
    said = " ".join(cli("advise", "--resume", "--no-plots", "--out", family.path).out.split())
    assert "Dad should first of all stop holding the gorilla, and call at once, which gains +" in said
    assert "Mum, Dad and Ann are charged 0.5 s" in said
    assert "Only one of you can have Dad there" in said


def test_few_games_name_no_first_choice(answer):
    said = answer("-p", "Mum", "-p", "Ann", "--games", 30)
    assert "should first" not in said and "For Mum, no change stands out from chance in so few games." in said
    assert "No strategy was given for Mum and Ann" in said


def test_close_changes_are_not_ranked_and_idle_ones_are_named(answer):
    same = ("--set", "tempos.adult.slip=0", "--set", "tempos.adult.lay=0.8", "--set", "tempos.adult.think=3")
    said = answer("-p", "Mum", "-p", "Ann", "--games", 5000, *same)
    assert re.search(r"For Mum, (drawing faster and laying|laying faster and drawing) faster are too close", said)
    assert re.search(r"Mum already calls at once; [^.]*slipping less[^.]*changing seats are worth nothing", said)
    assert "charged" not in said


def test_a_rule_is_named_where_it_is_far_better_than_calling_at_once(answer):
    faulty = ("--set", "tempos.adult.slip=1", "--set", "tempos.adult.think=0.1")
    assert "Mum should first of all follow the short rule" in answer("-p", "Mum", "-p", "Ann", "-n", 4000, *faulty)


def test_a_score_sheet_is_fitted_first(answer):
    Path("scores.csv").write_text("Mum,Zoë\n44,17\n39,25\n47,11\n", "utf-8")
    assert "3 games of Mum and Zoë" in answer("scores.csv", "--games", 200)
    mum, zoe = gs.load("out").info["experiment"]["players"]
    assert mum["speed"] > 1 > zoe["speed"]


def test_a_near_miss_of_a_strategy_is_no_name(cli):
    ran = cli("advise", "-p", "Mum", "-p", "instnat")
    assert ran.status == 2 and "Did you mean instant?" in ran.err
