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
        ran = cli("advise", *words, "--no-plots", "--details", "--out", "out")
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


def test_in_a_long_run_a_change_stops_early_only_if_another_is_less_sure(family):
    long = gs.advise(players=specs(), games=200_000)
    rows = long.advice.merge(family.advice, on=["player", "change"], suffixes=("", " short")).query("change != 'rule'")
    reach, short = rows["gain_high"] - rows["gain"], rows["gain_high short"] - rows["gain short"]
    assert ((rows["gain"] - rows["gain short"]).abs() <= 1.5 * short).all()
    games = GAMES * (short / reach) ** 2
    assert list(games[rows["change"].isin(["slips", "call"])]) == pytest.approx([100_000] * 6, rel=0.25)
    assert list(games[reach.groupby(rows["player"]).idxmax()]) == pytest.approx([200_000] * 3, rel=0.1)


def test_the_neighbour_that_one_has_already_gains_nothing():
    results = gs.advise(players=specs(), games=200, set={"seating": "fixed"})
    assert gain(results, "Dad", "right:Mum") == 0 != gain(results, "Dad", "right:Ann")


def test_whoever_holds_for_three_seconds_is_told_first_of_all_to_stop(family, cli):
    said = " ".join(cli("advise", "--resume", "--no-plots", "--out", family.path).out.split())
    assert re.match(r"Dad: stop holding the gorilla, and call at once, for \d+ more wins in 100 games", said)
    assert "Only one of you can have Dad on the right" in said


def test_it_says_what_holding_would_cost_those_who_are_taken_to_call_at_once(family, cli):
    cost = win_rate("Mum", specs()) - win_rate("Mum", specs(Mum="hold_seconds:3"))
    _, low, high = family.info["advice"][0]["over_holding"]
    assert low - 0.005 < cost < high + 0.005 and "over_holding" not in family.info["advice"][1]
    said = " ".join(cli("advise", "--resume", "--no-plots", "--out", family.path).out.split())
    assert "Anyone who does hold the gorilla should call at once" in said and "already" not in said


def test_gains_take_in_the_doubt():
    def stopping(**keys):
        results = gs.advise(players=["Mum", gs.Player("Dad=hold_seconds:3", **keys)], games=6400)
        return results.advice.set_index(["player", "change"]).loc[("Dad", "call_at_once")]

    doubtful = stopping(speed=0.5, doubt=0.25)
    slow, quick = (stopping(speed=0.5 * factor)["gain"] for factor in (0.61, 1.63))
    assert [doubtful["gain_low"], doubtful["gain_high"]] == pytest.approx(
        [slow, quick], abs=0.04
    ) and quick > slow + 0.1


def test_few_games_name_no_first_choice(answer):
    said = answer("-p", "Mum", "-p", "Ann", "--games", 30)
    assert said.startswith("Mum: no change surely helps. Ann: no change surely helps.")
    assert "No strategy was given for Mum and Ann" in said and "it takes Mum and Ann 0.5 s" in said


def test_close_changes_are_both_named_and_idle_ones_are_worth_nothing(answer):
    same = ("--set", "tempos.adult.slip=0", "--set", "tempos.adult.lay=0.8", "--set", "tempos.adult.think=3")
    said = answer("-p", "Mum", "-p", "Ann", "--games", 5000, *same)
    assert re.search(r"Mum: (draw|lay) a tenth faster, for [^:]*\. Or (lay|draw) a tenth faster", said)
    assert re.search(r"slip half as often \S+ (\([^)]*\) )?nothing", said)
    assert "it takes Mum" not in said


def test_a_rule_is_stated_where_it_is_far_better_than_calling_at_once(answer):
    faulty = ("--set", "tempos.adult.slip=1", "--set", "tempos.adult.think=0.1")
    said = answer("-p", "Mum", "-p", "Ann", "-n", 4000, *faulty).split("No strategy was given")[0]
    assert "Mum: follow the short rule" in said
    assert gs.load("out").info["advice"][0]["rule"]["sentence"] in said


def test_a_score_sheet_is_fitted_first(answer):
    Path("scores.csv").write_text("Mum,Zoë\n44,17\n39,25\n47,11\n", "utf-8")
    assert "3 games of Mum and Zoë" in answer("scores.csv", "--games", 200)
    mum, zoe = gs.load("out").info["experiment"]["players"]
    assert mum["speed"] > 1 > zoe["speed"]


def test_a_near_miss_of_a_strategy_is_no_name(cli):
    ran = cli("advise", "-p", "Mum", "-p", "instnat")
    assert ran.status == 2 and "Did you mean instant?" in ran.err
