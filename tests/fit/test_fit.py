"""What `fit` finds, how sure it says it is, and what it hands on."""

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs
from tests.fit.simulated import EXAMPLE, errors, quick_fit, sheet_of


def timings(**seconds):
    rng = np.random.default_rng(1)
    rows = [(name, "lay", mean * luck) for name, mean in seconds.items() for luck in rng.lognormal(-0.04, 0.3, 40)]
    return pd.DataFrame(rows, columns=["Player", "Action", "Seconds"])


def test_intervals_hold_the_truth_and_speeds_are_found():
    rng = np.random.default_rng(1)
    families = [dict(zip("ABCD", rng.lognormal(0, 0.3, 4), strict=True)) for _ in range(20)]
    found = pd.concat(errors(quick_fit(sheet_of(each, 10, seed)).speeds, each) for seed, each in enumerate(families))
    assert found["held"].mean() >= 0.93
    assert np.sqrt(np.mean(np.square(found["error"]))) <= 0.11


def test_one_game_gives_wide_intervals_and_many_give_narrow_ones():
    one, many = (quick_fit(sheet_of(EXAMPLE, games)).speeds for games in (1, 100))
    assert list(one) == ["player", "games", "speed", "speed_low", "speed_high", "pace", "pace_low", "pace_high"]
    assert np.log(one["speed"]).mean() == pytest.approx(0, abs=1e-9)
    assert (one["speed_high"] / one["speed_low"]).min() > 2
    assert (many["speed_high"] / many["speed_low"]).max() < 1.35


def test_doubts_give_the_ratios_of_speeds_their_spread():
    results = gs.fit(sheet_of({"A": 1.1, "B": 0.9}, 10), games=1)
    scaled = (
        np.abs(np.log(results.speeds[["speed_low", "speed_high"]].div(results.speeds["speed"], axis=0))).min(axis=1)
        / 1.96
    )
    assert [player.doubt for player in results.experiment.players] == pytest.approx(list(scaled * 2**0.5), rel=0.02)


def test_speeds_are_those_beyond_the_stated_tempo():
    child = {"players.B.tempo": "child"}
    sheet = sheet_of({"A": 1, "B": 1}, 60, seed=5, set=child)
    assert quick_fit(sheet).speeds["speed_high"][1] < 0.95
    stated = quick_fit(sheet, players=["b@child"]).speeds.set_index("player")
    assert stated["speed_low"]["b"] < 1 < stated["speed_high"]["b"]


def test_the_model_is_checked_against_the_sheet(cli):
    sheet = sheet_of(EXAMPLE, 10)
    assert list(gs.fit(sheet, games=1).check["verdict"]) == ["usual", "usual"]
    (sheet // 3).to_csv("rounds.csv")
    assert "- Rounds taken for games" in cli("fit", "rounds.csv", "-n", 1).err.split("causes:")[1][:30]
    out = " ".join(cli("fit", "rounds.csv", "-n", 1, "--no-plots", "--any-totals", "--details").out.split())
    assert "The totals are lower than these rules usually give" in out
    assert "seconds are still assumed" in out


def test_timings_give_each_player_a_tempo(cli):
    timings(Mum=1.0, Ann=2.0).to_csv("times.csv", index=False)
    assert "still assumed" not in cli("fit", "--times", "times.csv", "--out", "out", "--no-plots", "--details").out
    results = gs.load("out")
    lay, draw = (results.tempos.query("action == @action").set_index("player") for action in ("lay", "draw"))
    assert lay["seconds_low"]["Ann"] < 2 < lay["seconds_high"]["Ann"] < 2.5
    assert 1 < draw["seconds"]["Ann"] / draw["seconds"]["Mum"] < 2  # not timed, so it only leans that way
    assert results.experiment.tempos["Ann"].lay == lay["seconds"]["Ann"]
    assert all(0 < player.doubt < 0.2 for player in results.experiment.players)


def test_scores_narrow_what_timings_leave_open():
    times, sheet = timings(A=1.1), sheet_of({"A": 1, "B": 0.7}, 40)
    alone, both = (quick_fit(scores, times=times, players=["A", "B"]).speeds for scores in (None, sheet))
    assert both["speed_high"][1] / both["speed_low"][1] < alone["speed_high"][1] / alone["speed_low"][1]
    assert both["speed_low"][1] < 0.7**0.5 < both["speed_high"][1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give a score sheet, or timings"),
        ({"times": timings(A=1)}, "A table has 2 to 8 players, and this one has A"),
        ({"times": timings(A=1000, B=1)}, "is out of range"),
        ({"scores": pd.DataFrame({"Zoe": [20], "B": [9]}), "players": ["Zoë", "B"]}, "has Zoe, whom .* has Zoë"),
        ({"scores": pd.DataFrame({"Zoe": [20], "B": [9]}), "times": timings(Zoë=1)}, "has Zoë, whom .* has Zoe"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, message):
    with pytest.raises(gs.InputError, match=message):
        gs.fit(**options)


def test_the_experiment_file_keeps_all_that_was_stated(tmp_path):
    gs.init("ideas")
    sheet = sheet_of({"Ann": 1, "Ben": 1, "Cleo": 1, "Grandpa": 1}, 4).clip(3)
    gs.fit(sheet, experiment="ideas/experiment.toml", set={"rules.min_path": 2}, games=1, out="out", plots=False)
    before, after = (
        gs.run(file, games=1, risk_games=0, set={"rules.min_path": 2}).info["experiment"]
        for file in ("ideas/experiment.toml", "out/experiment.toml")
    )
    for stated, fitted in zip(before["players"], after["players"], strict=True):
        assert fitted.pop("doubt") > 0
        assert fitted.pop("speed") != stated.pop("speed")
    assert after == before


def test_a_folder_needs_its_sheet_no_more(cli, tmp_path):
    gs.init(scores=True)
    first = gs.fit("scores.csv", games=1, out="first", plots=False)
    (tmp_path / "scores.csv").unlink()
    assert cli(*first.info["command"][1:], "--out", "again", "--no-plots", "--threads", 1).status == 0
    assert gs.load("again").speeds.equals(first.speeds)


def test_the_example_sheet_is_simulated_and_says_so(cli, tmp_path):
    assert cli("init", "--scores").status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["scores.csv"]
    assert (tmp_path / "scores.csv").read_text().startswith("Simulated")
    written = pd.read_csv("scores.csv", skiprows=1, index_col=0).fillna(0)
    head_starts = written[[f"{name} head start" for name in EXAMPLE]].to_numpy()
    assert head_starts.any()
    assert (written[list(EXAMPLE)] - head_starts).to_numpy().tolist() == sheet_of(EXAMPLE, 10).to_numpy().tolist()


def test_handicap_fits_a_sheet_first(cli, tmp_path):
    gs.init(scores=True)
    out = cli("handicap", "scores.csv", "--playing", "Mum,Ben", "-n", 500, "--out", "fair", "--no-plots").out
    assert "From 10 games of Mum, Dad, Ann and Ben" in out
    in_two_steps = gs.handicap(gs.fit("scores.csv", playing="Mum,Ben").experiment, games=500)
    assert gs.load("fair").handicap.equals(in_two_steps.handicap)
    (tmp_path / "scores.csv").unlink()
    assert "From 10 games" in cli("handicap", "--out", "fair", "--resume", "--no-plots").out
    assert (tmp_path / "fair/experiment.toml").exists()
