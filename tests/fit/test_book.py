"""A book that a family keeps: handicaps in it, children who improve, people who come and go, and asking again."""

from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import gorilla_sim as gs
from tests.fit.simulated import EXAMPLE, errors, joined, quick_fit, sheet_of
from tests.runs import seams

UNEVEN, HEAD_STARTS = EXAMPLE | {"Ben": 0.65}, {"Dad": 2, "Ann": 6, "Ben": 11}
# Eight games of those players with those head starts, which nobody noted.
UNNOTED = (
    "Mum,Dad,Ann,Ben 12,29,15,21 21,17,25,18 25,25,15,18 11,10,22,25 14,25,20,25 20,25,22,18 8,36,15,18 20,18,7,14"
)


@pytest.fixture
def unnoted():
    return pd.read_csv(StringIO(UNNOTED.replace(" ", "\n")))


def said(ran):
    assert ran.status == 0, ran.err
    return " ".join(ran.out.split())


def root_mean_square(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("handicaps", [{"head_starts": HEAD_STARTS}, {"delays": {"Mum": 5, "Dad": 4, "Ann": 2.5}}])
def test_noted_handicaps_are_not_taken_for_skill(handicaps):
    sheets = (joined(sheet_of(UNEVEN, 5, seed), sheet_of(UNEVEN, 15, 100 + seed, **handicaps)) for seed in range(8))
    found = pd.concat(errors(quick_fit(sheet).speeds, UNEVEN) for sheet in sheets)
    assert root_mean_square(found["error"]) <= 0.10 and found["held"].mean() >= 0.9


def test_a_handicap_of_which_the_sheet_is_silent_is_the_stated_one():
    sheet = sheet_of(UNEVEN, 10, head_starts=HEAD_STARTS)
    partly = quick_fit(sheet.drop(columns="Ben head start"), set={"players.Ben.head_start": 11})
    assert partly.speeds.equals(quick_fit(sheet).speeds)


@pytest.mark.parametrize("command", ["fit", "handicap", "advise", "run"])
def test_head_starts_that_were_not_noted_stop_the_answer(cli, unnoted, command):
    unnoted.to_csv("scores.csv", index=False)
    ran = cli(command, "scores.csv", "-o", "out")
    assert (ran.status, ran.out, Path("out").exists()) == (2, "", False)
    told = " ".join(ran.err.split())
    assert "add up to 77 points each, where this table would score about 64" in told
    for to_type in '"Ben head start"', "Round", "--set rules.", "-p Mum=hold_seconds:2", "--columns", "--any-totals":
        assert to_type in told


def test_once_they_are_noted_the_slowest_gets_most(unnoted):
    noted = unnoted.assign(**{f"{name} head start": points for name, points in HEAD_STARTS.items()})
    points = gs.handicap(noted, games=500).handicap.query("kind == 'head_start'").set_index("player")["head_start"]
    assert points.idxmax() == "Ben" and points["Mum"] < points["Ben"] - 4


def test_any_totals_goes_on_and_says_to_trust_it_less(cli, unnoted):
    unnoted.to_csv("scores.csv", index=False)
    assert "so trust this less" in said(cli("fit", "scores.csv", "--any-totals", "-n", 1, "--no-plots"))


def test_the_latest_games_are_checked_by_themselves(unnoted):
    with pytest.raises(gs.InputError, match="the latest 8 games add up to 77"):
        gs.fit(joined(sheet_of(UNEVEN, 56), unnoted), games=1)


def test_holding_stops_only_a_sheet_that_may_hide_handicaps():
    sheet = sheet_of(EXAMPLE, 100, set={f"players.{name}.strategy": "hold_seconds:2" for name in EXAMPLE})
    with pytest.raises(gs.InputError, match="holds the gorilla"):
        gs.fit(sheet, games=1)
    assert gs.fit(sheet.assign(**{"Ben head start": None}), games=1).check["verdict"][0] == "too high"


def test_a_child_who_improves_is_followed():
    found = []
    for family in range(6):
        speeds = [EXAMPLE | {"Ben": speed} for speed in np.linspace(0.5, 1, 40).reshape(8, 5).mean(axis=1)]
        found.append(quick_fit(joined(*(sheet_of(now, 5, 10 * family + at) for at, now in enumerate(speeds)))))
    lags = [errors(results.speeds, EXAMPLE | {"Ben": 1})["error"]["Ben"] for results in found]
    assert -0.13 <= np.mean(lags) < 0.05
    form, speeds = found[0].form, found[0].speeds
    assert list(form) == ["game", "player", "pace", "pace_low", "pace_high"] and len(form) == 160
    assert form.query("game == 40")["pace"].tolist() == pytest.approx(speeds["pace"].tolist())
    ben = pd.concat(results.form for results in found).query("player == 'Ben'").groupby("game")["pace"].mean()
    assert ben[1] < 0.65 and ben[40] > 0.8
    lines = gs.plot.form(found[0], Figure().add_subplot()).lines
    assert lines[3].get_ydata().tolist() == form.query("player == 'Ben'")["pace"].tolist()


def test_a_sure_gain_is_said(cli):
    joined(sheet_of({"Mum": 1, "Ben": 0.4}, 30), sheet_of({"Mum": 1, "Ben": 1}, 30, 2)).to_csv("a.csv", index=False)
    assert "Ben has gained on the others" in said(cli("fit", "a.csv", "--any-totals", "-n", 1, "--no-plots"))


@pytest.mark.parametrize("speed", [0.2, 3])
@pytest.mark.thorough
def test_intervals_hold_speeds_far_from_the_usual(speed):
    speeds = {"A": 1, "B": 1, "C": 1, "D": speed}
    sheets = (sheet_of(speeds, 200).iloc[first : first + 10] for first in range(0, 200, 10))
    found = pd.concat(errors(quick_fit(sheet).speeds, speeds) for sheet in sheets)
    assert found["held"].mean() >= 0.93 and found["held"]["D"].mean() >= 0.85


@pytest.fixture(scope="module")
def club():
    """Thirty people, each quicker than the last, at tables that overlap."""
    people = [(f"P{number}", 0.6 + number / 30) for number in range(30)]
    return joined(*(sheet_of(dict((people * 2)[first : first + 16 : 4]), 1, first) for first in [*range(30), 1]))


@pytest.mark.thorough
def test_a_book_has_thirty_people_and_the_latest_game_says_who_plays(cli, club):
    club.to_csv("club.csv", index=False)
    out = said(
        cli("fit", "club.csv", "-n", 1, "-p", "P29@age6", "--set", "players.P28.doubt=0.1", "--no-plots", "-o", "a")
    )
    assert "From 31 games of 30 people" in out and len(out.split()) < 150
    results = gs.load("a")
    assert len(results.speeds) == 30
    assert {player.name for player in results.experiment.players} == {"P1", "P5", "P9", "P13"}
    assert cli("fit", "--experiment", "a/run.json", "--playing", "p29, P0", "--no-plots", "-o", "b").status == 0
    assert [(player.name, player.tempo) for player in gs.load("b").experiment.players] == [
        ("P29", "age6"),
        ("P0", "adult"),
    ]
    assert gs.load("b").speeds.equals(results.speeds)


@pytest.mark.parametrize(
    ("playing", "message"),
    [
        ("P1,Q2", 'unknown player "Q2"'),
        ("P1,p1", "P1 is named twice"),
        ("P1", "A table has 2 to 8 players"),
        ([f"P{number}" for number in range(9)], "A table has 2 to 8 players"),
    ],
)
def test_a_table_that_cannot_sit_down_is_refused(club, playing, message):
    with pytest.raises(gs.InputError, match=message):
        gs.handicap(club, playing=playing)


@pytest.mark.parametrize("flags", [["--playing", "Mum,Ben"], ["--columns", "Mum,Ben"], ["--any-totals"]])
def test_the_flags_for_a_sheet_need_one(cli, flags):
    ran = cli("handicap", "-p", "Mum", "-p", "Ben", *flags)
    assert ran.status == 2 and f"{flags[0]} is about a score sheet" in ran.err


def test_columns_picks_the_players():
    sheet = sheet_of(EXAMPLE, 6).assign(Bonus=[3, 9, 14, 2, 11, 7])
    assert quick_fit(sheet, columns=list(EXAMPLE)).speeds.equals(quick_fit(sheet[list(EXAMPLE)]).speeds)


def test_groups_that_never_met_are_not_compared(cli):
    joined(sheet_of({"A": 1.5, "B": 1}, 20), sheet_of({"C": 0.5, "D": 0.5}, 20, 2)).to_csv("a.csv", index=False)
    out = said(cli("fit", "a.csv", "--any-totals", "-n", 1, "--no-plots"))
    assert out.startswith("No games link A and B with C and D") and "quicker" not in out
    within, across = (quick_fit("a.csv", playing=names).experiment.players for names in ("A,B", "A,C"))
    assert across[0].doubt > 3 * within[0].doubt
    assert "No games link A with C" in said(cli("handicap", "a.csv", "--playing", "A,C", "-n", 100, "--no-plots"))


def test_a_newcomer_keeps_the_guess_from_their_age():
    results = quick_fit(sheet_of(EXAMPLE, 10), players=["Cy@age5"], playing="Mum,Cy")
    assert results.speeds.set_index("player")["pace"].idxmin() == "Cy"
    assert 0.2 < np.hypot(*(player.doubt for player in results.experiment.players)) < 0.5


def test_an_age_is_the_prior_that_scores_then_move():
    one, many = (
        quick_fit(sheet_of({"A": 1, "B": 1}, games), players=["A", "B@age5"], set={"players.A.doubt": 0.1})
        for games in (1, 60)
    )
    assert one.speeds["pace"][1] < 0.8 and many.speeds["pace"][1] > 0.9


def test_players_are_ranked_by_pace(cli):
    sheet_of({"Mum": 1, "Ben": 1.2}, 60, set={"players.Ben.tempo": "child"}).to_csv("a.csv", index=False)
    out = said(cli("fit", "a.csv", "-p", "Ben@child", "--any-totals", "-n", 1, "--no-plots", "-o", "out"))
    assert out.startswith("Mum is quicker than this table's average, and Ben is slower.")
    speeds = gs.load("out").speeds.set_index("player")
    assert (speeds["speed"].idxmax(), speeds["pace"].idxmax()) == ("Ben", "Mum")
    labels = gs.plot.fitted_speeds(gs.load("out"), Figure().add_subplot()).get_yticklabels()
    assert [label.get_text() for label in labels] == ["Mum", "Ben"]


def test_run_takes_a_sheet(cli, monkeypatch):
    seams.find_no_examples(monkeypatch.setattr)
    sheet_of(EXAMPLE, 10).to_csv("a.csv", index=False)
    out = said(cli("run", "a.csv", "--playing", "Ben,Mum", "-n", 500, "--risk-games", 0, "--no-plots", "-o", "out"))
    assert "From 10 games of Mum, Dad, Ann and Ben" in out
    Path("a.csv").unlink()
    assert "From 10 games" in said(cli("run", "--resume", "-n", 600, "--no-plots", "-o", "out"))
    assert gs.load("out").doubt.equals(gs.run("out/experiment.toml", games=600, risk_games=0).doubt)


def test_a_fit_that_was_stopped_writes_the_same_experiment():
    def ctrl_c(job, _):
        if "pass 3" in job:
            raise KeyboardInterrupt

    sheet = sheet_of(EXAMPLE, 4)
    stated = {"set": {"rules.min_path": 1, "tempos.gran.like": "child", "players.Mum.tempo": "gran"}, "plots": False}
    quick_fit(sheet, out="whole", **stated)
    with pytest.MonkeyPatch.context() as patching, pytest.raises(KeyboardInterrupt):
        seams.before_counting(patching.setattr, ctrl_c)
        quick_fit(sheet, out="stopped", **stated)
    assert gs.fit(out="stopped", resume=True, plots=False).complete
    assert Path("stopped/experiment.toml").read_bytes() == Path("whole/experiment.toml").read_bytes()


def test_solve_takes_a_sheet_and_the_player_to_solve_for(cli):
    sheet_of({"Mum": 1.3, "Ben": 0.7}, 10).to_csv("a.csv", index=False)
    out = said(cli("solve", "a.csv", "--for", "ben", "-n", 200, "--no-plots", "-o", "out"))
    assert "From 10 games of Mum and Ben" in out and "For Ben against Mum at their fitted speeds" in out
    ben, mum = gs.load("out").info["experiment"]["players"]
    assert (ben["name"], ben["speed"] < 0.9 < 1.1 < mum["speed"]) == ("Ben", True)
    Path("a.csv").unlink()
    assert "For Ben against Mum" in said(cli("solve", "--resume", "--no-plots", "-o", "out"))
    assert gs.solve("out/experiment.toml", for_="Ben", games=200).gains.equals(gs.load("out").gains)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.csv"], "as in --for Ben"),
        (["--for", "Ben"], "Give its score sheet"),
        (["a.csv", "--for", "Bem"], "Did you mean Ben?"),
        (["a.csv", "--for", "Ben", "--against", "never"], "leave out --against"),
    ],
)
def test_solve_says_what_is_missing_for_a_real_table(cli, words, message):
    sheet_of({"Mum": 1, "Ben": 1}, 2).to_csv("a.csv", index=False)
    ran = cli("solve", *words)
    assert ran.status == 2 and message in " ".join(ran.err.split())
