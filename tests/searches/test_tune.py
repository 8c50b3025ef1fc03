import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import gorilla_sim as gs
from tests.runs import seams

HOLD = ["hold_seconds", "--vary", "seconds=0..8", "--table-size", 2, "-n", 1000]
COUNTER = """
from gorilla_sim import strategy

@strategy
def mine(view, count=True):
    return not count or view.stack >= 0
"""


@gs.strategy
def dither(view, x: float = 0.0, k: int = 7, flat: float = 0.0):
    """Calling at once is about the best play, and this does so just if k is 7 and x is within `flat` of 3.3."""
    return view.chance >= min(0.95, max(0.0, abs(x - 3.3) - flat) / 3 + abs(k - 7) / 8)


@pytest.fixture(scope="module")
def plateau():
    return gs.tune(dither(flat=1), vary={"x": (0, 8)}, table_size=2, games=8000)


def test_it_finds_a_known_real_and_a_known_whole_number():
    results = gs.tune(dither(k=20), vary={"x": (0, 8), "k": range(1, 31)}, table_size=2, games=8000)
    best = results.tuned.iloc[0]
    assert best["x"] == pytest.approx(3.3, abs=0.2)
    assert (best["k"], results.tuned["k"].dtype.kind) == (7, "i")
    assert best["win_rate"] == pytest.approx(0.5, abs=0.025)
    assert results.gain.loc[0, "gain_low"] > 0.2


@pytest.mark.parametrize(("spec", "vary", "end"), [("hold_seconds", "seconds=0..8", 0), ("coin", "p=0.123..1", 1)])
def test_it_finds_a_best_value_at_either_end(spec, vary, end):
    results = gs.tune(spec, vary=vary, table_size=2, games=8000)
    row = results.ranges.iloc[0]
    assert row["as_good_from"] <= end <= row["as_good_to"]
    assert row["best"] == pytest.approx(end, abs=0 if spec == "hold_seconds" else 0.05)


def test_the_range_as_good_as_the_best_is_the_plateau(plateau):
    row = plateau.ranges.iloc[0]
    assert 2 <= row["as_good_from"] <= 3 and 4 <= row["as_good_to"] <= 4.7
    assert plateau.curves["value"].iloc[[0, -1]].tolist() == [0, 8]


def test_the_reported_win_rate_has_none_of_the_searchs_luck():
    # Every value plays alike on average, but with other luck, so the best of 40 looks well above a half.
    @gs.strategy
    def noisy(view, salt: int = 0):
        return (view.chance * (1009 + 97 * salt)) % 1 < 0.5

    options = {"vary": "salt=1..40", "against": noisy, "table_size": 2, "games": 100}
    rates = pd.Series([gs.tune(noisy, seed=seed, **options).tuned.loc[0, "win_rate"] for seed in range(20)])
    assert rates.mean() == pytest.approx(0.5, abs=0.03)


def test_clear_losers_stop_early(monkeypatch):
    raced = []
    seams.before_counting(monkeypatch.setattr, lambda job, games: raced.append(0 if "measure" in job else len(games)))
    gs.tune(dither(x=3.3), vary={"k": [1, 7, 13]}, table_size=2, games=16_000)
    assert 0 < sum(raced) < 16_000


def test_rules_tempos_and_the_field_reach_the_games():
    Path("house.toml").write_text("[rules]\nmin_path = 3\n[tempos.gran]\nlike = 'child'\n")
    options = {"vary": {"length": [3]}, "against": "closer@gran", "table_size": 3, "experiment": "house.toml"}
    results = gs.tune("path_target", games=4000, **options)
    plain = gs.run("house.toml", players=["path_target:3", *["closer@gran"] * 2], games=4000, risk_games=0)
    assert results.tuned.loc[0, "win_rate"] == pytest.approx(plain.summary.loc[0, "win_rate"], abs=0.035)
    assert results.info["experiment"]["rules"]["min_path"] == 3


def test_the_command_writes_one_row_and_resumes_without_playing(cli, monkeypatch):
    seams.draw_nothing(monkeypatch.setattr)
    assert cli("tune", *HOLD, "--against", "Ben=closer@child", "--set", "rules.min_path=2", "-o", "t").status == 0
    table = pd.read_csv("t/tuned.csv")
    assert (list(table), len(table)) == (["seconds", "win_rate", "win_rate_low", "win_rate_high"], 1)
    assert Path("t/tune.png").exists() and re.search(
        "best found is <code[^>]*>seconds=", Path("t/report.html").read_text()
    )
    command = json.loads(Path("t/run.json").read_text())["command"]
    saved = Path("t/run.json").stat().st_mtime_ns
    again = cli("tune", "--resume", "--no-plots", "-o", "t")
    assert (again.status, Path("t/run.json").stat().st_mtime_ns) == (0, saved), again.err
    assert cli(*command[1:], "--no-plots", "--threads", 1, "-o", "same").status == 0
    assert Path("same/curves.csv").read_bytes() == Path("t/curves.csv").read_bytes()


def test_an_interrupted_search_resumes_to_the_same_answer(monkeypatch):
    jobs = set()

    def interrupt(job, games):
        jobs.add(job)
        if len(jobs) == 3:
            raise KeyboardInterrupt

    options = {"vary": "x=0..8", "table_size": 2, "games": 1000, "plots": False}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        seams.before_counting(patch.setattr, interrupt)
        gs.tune(dither, out="t", **options)
    resumed = gs.tune(dither, out="t", resume=True, plots=False)
    pd.testing.assert_frame_equal(resumed.curves, gs.tune(dither, **options).curves)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Name the strategy"),
        (["hold_seconds"], "--vary seconds=0..8"),
        (["instant", "--vary", "seconds=0..8"], "no parameters"),
        (["hold_seconds", "--vary", "second=0..8"], "Did you mean seconds?"),
        (["hold_seconds", "--vary", "seconds=8..0"], "the lower first"),
        (["hold_seconds", "--vary", "seconds=0..1e30"], "must lie within"),
        (["hold_cards", "--vary", "cards=0.5..3"], "a whole number"),
        (["coin", "--vary", "p=0..2"], "from 0 to 1"),
        ([*HOLD, "--against", "instnat"], "--against"),
        ([*HOLD, "--set", "players.1.speed=2"], "seats its own table"),
    ],
)
def test_bad_input_is_refused(cli, flags, words):
    ran = cli("tune", *flags, "-o", "t")
    assert (ran.status, words in ran.err, Path("t").exists()) == (2, True, False), ran.err


def test_the_picture_draws_the_curve(plateau):
    ax = Figure().add_subplot()
    assert gs.plot.tune(plateau, ax) is ax
    assert list(ax.lines[0].get_ydata()) == plateau.curves["win_rate"].tolist()
    assert ax.lines[0].get_linestyle() == "None"
    with pytest.raises(gs.InputError, match=r"gs\.tune"):
        gs.plot.tune(plateau.curves)


def test_a_wide_bound_is_a_plain_number(cli):
    said = cli("tune", "hold_seconds", "--vary", "seconds=0..3", "-n", 10, "--no-plots").out
    assert "As good" in said and "  100 percentage points" in said


def test_the_answer_says_which_values_were_given(cli):
    said = cli("tune", "hold_seconds:1.5", "--vary", "seconds=0,3", "-n", 1000, "--no-plots").out
    assert "points more than with the given seconds=1.5." in said


def test_a_parameter_named_like_a_column_keeps_a_column():
    @gs.strategy
    def clashing(view, win_rate=1, parameter_win_rate=2, win_rate_low=3):
        return view.path >= win_rate + parameter_win_rate + win_rate_low

    vary = {"win_rate": [-4], "parameter_win_rate": [-5], "win_rate_low": [-6]}
    row = gs.tune(clashing, vary=vary, games=100).tuned.iloc[0]
    assert row[["parameter_parameter_win_rate", "parameter_win_rate", "parameter_win_rate_low"]].tolist() == [
        -4,
        -5,
        -6,
    ]
    assert 0 < row["win_rate_low"] < row["win_rate"] < 1


def test_thinking_is_charged_and_free_counting_is_owned_up_to(cli):
    Path("mine.py").write_text(COUNTER)
    flags = ["mine.py", "--vary", "count=true,false", "--table-size", 2, "-n", 1000, "--no-plots"]
    assert "its counting was free" in " ".join(cli("tune", *flags, "-o", "free").out.split())
    assert "was free" not in cli("tune", *flags, "--set", "tempos.adult.think=1", "-o", "paid").out
    assert gs.load("free").gain["gain"][0] == 0
    paid = gs.load("paid")
    assert not paid.tuned["count"][0] and paid.gain["gain_low"][0] > 0


def test_an_array_is_kept_and_shown_by_its_shape_but_not_tuned(monkeypatch):
    seams.draw_nothing(monkeypatch.setattr)

    @gs.strategy
    def learnt(view, least=0, table=np.full((2, 8), 0.8125)):  # noqa: B008
        return table[int(view.ends_game), min(view.path, 7)] >= least

    results = gs.tune(learnt, vary={"least": [0, 1]}, table_size=2, games=200, out="t")
    page = Path("t/report.html").read_text(encoding="utf-8")
    assert results.tuned["least"][0] == 0
    assert ">table</code>: 2 by 8" in page and "0.8125" not in page
    with pytest.raises(gs.InputError, match="vary table: it is an array"):
        gs.tune(learnt, vary={"table": [0, 1]})
