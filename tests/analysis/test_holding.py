"""The whole curves: by seconds, by cards and by situation, the best holds on them, and the decisions behind them."""

import re
import shutil
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal

import gorilla_sim as gs

PLAYERS = ["Ann=instant", "Ben=hold_seconds:2", "Cy=coin@child"]
KEYS = ["player", "situation", "unit", "hold"]
SITUATIONS = ["all", "goes_on", "would_win", "would_not_win"]
STORED = Path(__file__).parents[1] / "stored/1.0.0"


@pytest.fixture(scope="module")
def results():
    return gs.run(players=PLAYERS, games=400, keep="all", set={"risk.hold_seconds": [0.33, 2, 12]})


def test_it_has_a_row_for_every_player_situation_and_hold(results):
    seconds = sorted([0.001, 0.33, 12, *(round(0.05 * step, 2) for step in range(161))])
    holds = [*(("seconds", each) for each in seconds), *(("cards", each) for each in range(6))]
    rows = [(player, situation, *hold) for player, situation, hold in product(["Ann", "Ben", "Cy"], SITUATIONS, holds)]
    assert list(results.holding[KEYS].itertuples(index=False, name=None)) == rows
    figures = [name + end for name in ("risk", "win_gain", "score_gain") for end in ("", "_low", "_high")]
    assert list(results.holding) == [*KEYS, "holds", *figures]


def test_risk_is_a_few_of_its_rows_to_the_last_digit(results):
    rows = results.holding.query("situation == 'all' and unit == 'seconds' and hold in (0, 0.33, 2, 12)")
    rows = rows.drop(columns=["situation", "unit"]).rename(columns={"hold": "hold_seconds"})
    assert_frame_equal(results.risk, rows.reset_index(drop=True), check_exact=True)


def test_pandas_alone_rebuilds_every_curve_from_the_decisions():
    gs.run(players=PLAYERS, games=100, keep="all", situation=["long=path >= 3"], out="a", plots=False)
    decisions, holding = pd.read_parquet("a/decisions"), pd.read_csv("a/holding.csv")
    one_hold = ["game", "round", "player"]
    at_once = decisions[decisions["decision"] == 0].set_index(one_hold)
    for (unit, hold), rows in holding.groupby(["unit", "hold"]):
        clock = decisions["held_for" if unit == "seconds" else "laid_since_ready"]
        calls = (clock >= hold) | ~decisions.duplicated(one_hold, keep="last")
        forced = decisions[calls].drop_duplicates(one_hold).set_index(one_hold)
        gains = (forced[["win_share", "final_score"]] - at_once[["win_share", "final_score"]]).assign(
            risk=forced["fate"] == "scooped"
        )
        for situation, own in (("all", gains), ("long", gains[at_once["path"] >= 3])):
            expected = rows.loc[rows["situation"] == situation, ["win_gain", "score_gain", "risk"]]
            assert own.groupby("player", observed=True).mean().to_numpy() == pytest.approx(expected.to_numpy())


def test_decisions_stop_once_every_hold_has_called_or_close_with_no_view(results):
    decisions = results.decisions
    last = ~decisions.duplicated(["game", "round", "player"], keep="last")
    closing, called = decisions["time"].isna(), (decisions["held_for"] >= 12) & (decisions["laid_since_ready"] >= 5)
    cornered = (decisions["stack"] == 0) & ~decisions["can_lay"]
    assert last.tolist() == (closing | called | cornered).tolist()
    assert set(decisions["fate"][closing]) == {"scooped"}
    assert decisions.loc[closing, "time":"chance"].isna().all(axis=None)
    first = decisions[decisions["decision"] == 0].reset_index(drop=True)
    same = ["game", "round", "player", "path", "stack", "lead_if_called", "chance"]
    assert_frame_equal(first[same], results.holds[same], check_dtype=False)
    assert first["score"].tolist() == results.holds["score"].tolist()


def test_the_shortest_hold_costs_a_whole_action_and_the_answer_says_so(cli):
    ran = cli("run", *["-p", "instant"] * 4, "-n", 6000, "--no-plots", "-o", "a")
    gain = gs.load("a").holding.query("situation == 'all' and unit == 'seconds'").groupby("hold")["win_gain"].mean()
    assert gain[[0, 0.001, 0.25, 0.5, 1]].tolist() == pytest.approx([0, -0.083, -0.083, -0.09, -0.118], abs=0.008)
    shortest = gs.load("a").holding.query("situation == 'all' and hold == 0.001")
    said = re.search(
        "Call at once: no fixed hold surely pays, and even the shortest costs (.+) to (.+) percentage", ran.out
    )
    costs = [-100 * shortest["win_gain_high"].max(), -100 * shortest["win_gain_low"].min()]
    assert costs[0] - 1 < float(said[1]) <= costs[0] < costs[1] <= float(said[2]) < costs[1] + 1


def test_a_best_hold_is_measured_again_on_fresh_games(cli):
    situation = {"lost": "ends_game and lead_if_called < -3"}
    options = {"players": ["Ann=instant", "Ben=instant"], "games": 1000, "keep": "summary", "situation": situation}
    options["set"] = {"rules.bonus": "3 * called * laid_since_ready"}
    results = gs.run(**options, out="a", plots=False)
    best, holding = results.best_holds.set_index(KEYS), results.holding.set_index(KEYS)
    assert len(best)
    assert set(best.index) <= set(holding["win_gain"].groupby(["player", "situation"]).idxmax())
    assert (best["win_gain"] != holding["win_gain"][best.index]).all()
    said = cli("run", "--resume", "-o", "a", "--no-plots").out
    assert "Holding pays for everyone when ends_game and lead_if_called < -3, but only if counting takes no" in said


def test_a_best_hold_that_was_only_lucky_is_not_claimed(cli):
    situation = "last=unseen_gorillas == 0 and lead_if_called <= 0"
    ran = cli(
        "run", *["-p", "instant"] * 2, "--situation", situation, "-n", 20_000, "--no-plots", "--details", "-o", "a"
    )
    assert gs.load("a").holding["win_gain_low"].max() > 0
    assert "Holding pays" not in ran.out
    assert "The best holds, on fresh games" in ran.out


def test_own_situations_come_from_the_file_and_from_flags(cli):
    Path("a.toml").write_text('players = ["instant", "never"]\n[risk]\nsituations = { long = "path >= 5" }')
    ran = cli("run", "a.toml", "--situation", "Huge stack=stack > 99", "-n", 300, "-o", "a")
    holding = gs.load("a").holding
    assert holding["situation"].unique().tolist() == ["all", "long", "Huge stack"]
    never = holding["situation"] == "Huge stack"
    assert (holding["holds"] == 0).equals(never)
    assert holding.loc[:, "risk":].isna().all(axis=1).equals(never)
    assert "Huge stack never arose" in ran.out.replace("`", "")
    with pytest.raises(gs.InputError, match="never arose"):
        gs.plot.risk(gs.load("a"), situation="Huge stack")
    assert_frame_equal(gs.run("a.toml", situation={"Huge stack": "stack > 99"}, games=300).holding, holding)


@pytest.mark.parametrize(
    ("situations", "words"),
    [
        (["long=pth >= 5"], "Did you mean path"),
        (["lucky=chance < 0.5"], "chance"),
        (["evil=__import__('os')"], "--situation"),
        (["path >= 5"], "NAME=EXPRESSION"),
        (["path == 5"], "NAME=EXPRESSION"),
        (["all=path > 1"], "every hold"),
        (["a=path > 1", "a=path > 2"], "twice"),
        (["a=path > 1", "A=path > 2"], "taken|twice|both"),
        ([f"s{number}=path > {number}" for number in range(21)], "The most is 20"),
    ],
)
def test_a_bad_situation_is_refused_before_play(cli, situations, words):
    ran = cli("run", *(word for text in situations for word in ("--situation", text)))
    assert ran.status == 2
    assert any(each in ran.err for each in words.split("|")), ran.err
    assert not list(Path().iterdir())


def test_no_line_joins_calling_at_once_to_a_hold_nor_crosses_what_is_unknown(results):
    ann = results.holding.query("player == 'Ann' and situation == 'would_win'")
    for name, unit in product(("risk", "win_gain"), ("seconds", "cards")):
        ax = getattr(gs.plot, name)(results, Figure().add_subplot(), unit=unit, situation="would_win")
        own = [line for line in ax.lines if line.get_marker() == "o"]  # Ann's, and the ring at 0
        joined = [x for line in own if line.get_linestyle() != "None" for x in line.get_xdata()]
        rows = ann[ann["unit"] == unit]
        assert joined == (rows["hold"][1:-1].tolist() if unit == "seconds" else [])
        assert sorted(y for line in own for y in line.get_ydata()) == sorted(rows[name])


def test_a_folder_of_the_first_release_reports_without_them_and_gains_them_when_it_grows(cli):
    shutil.copytree(STORED / "run-all", "old")
    assert cli("report", "old").status == 0
    assert "holding" not in gs.load("old").tables
    assert "Holding the gorilla" in Path("old/report.html").read_text(encoding="utf-8")
    assert Path("old/risk.png").exists()
    grown, new = (gs.run("old/run.json", games=80, out=out, resume=out == "old", plots=False) for out in ("old", "new"))
    assert_frame_equal(grown.holding, new.holding, check_exact=True)
    assert_frame_equal(gs.load("old").decisions, new.decisions, check_exact=True)
