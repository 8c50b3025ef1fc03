"""A sweep's search for good rules."""

from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import gorilla_sim as gs
from tests.runs import seams

PLAYERS = ["Ann=instant", "Ben=instant@child"]
FLAGS = ["-p", PLAYERS[0], "-p", PLAYERS[1]]
HEAD_START = "players.Ben.head_start"


@pytest.fixture
def said(cli):
    """What the command prints of a stored sweep, on one line."""
    return lambda results: " ".join(cli("sweep", "--resume", "--no-plots", "-o", results.path).out.split())


def sweep(out="s", **options):
    return gs.sweep(**{"players": PLAYERS} | options, out=out, plots=False)


@pytest.fixture(scope="module")
def trade(tmp_path_factory):
    # About 11 points are fair. Any more are worse for Ann and for the gap alike.
    goals = ["min:win_gap", "MAX: Win-Rate:ann"]
    return sweep(tmp_path_factory.mktemp("trade"), vary={HEAD_START: [20, 11, 5, 0, 30]}, goal=goals, games=3000)


def test_the_best_are_the_points_that_no_other_beats(trade, said):
    columns = [name + end for name in ("win_gap", "win_rate:Ann") for end in ("", "_low", "_high")]
    assert list(trade.best) == [HEAD_START, *columns]
    assert trade.best[HEAD_START].tolist() == [11, 5, 0]
    answer = said(trade)
    assert "3 of the 5 settings are beaten by no other" in answer and "Too close" not in answer
    assert "best_held" not in trade.tables


def test_they_are_measured_again_on_other_games(trade):
    first = trade.sweep.query("player == 'Ann'").set_index(HEAD_START).loc[[11, 5, 0], "win_rate"]
    assert trade.best["win_rate:Ann"].tolist() != first.tolist()
    assert trade.best["win_rate:Ann"].tolist() == pytest.approx(first.tolist(), abs=0.04)


def test_the_picture_has_the_fresh_figures(trade):
    ax = gs.plot.trade_off(trade, Figure().add_subplot())
    assert trade.best[["win_gap", "win_rate:Ann"]].to_numpy().tolist() in [
        line.get_xydata().tolist() for line in ax.lines
    ]
    assert [text.get_text() for text in ax.texts] == ["1", "2", "3"]


def test_points_too_close_to_tell_apart_are_said_to_be_so(said):
    options = {"vary": {"rules.round_limit": [500, 600], HEAD_START: [0, 11]}, "games": 500}
    assert "2 of the 4 settings are beaten by no other" in said(sweep(goal="min:win_gap", **options))
    luck = sweep("luck", vary="seed=1,2", goal="max:mean_seconds", games=500)
    assert len(luck.best) == 1 and "Too close to tell from the best: seed=" in said(luck)


def test_nothing_is_claimed_of_a_figure_that_a_point_lacks_or_of_too_few_games(said):
    # With one gorilla a game has one round, and so nobody leads before the last.
    results = sweep(vary="rules.deck.gorilla=1,2", goal="max:comebacks", games=8)
    assert results.best["rules.deck.gorilla"].tolist() == [2]
    assert "Too close" not in said(results)


@pytest.mark.parametrize(("key", "values"), [("players.Ann.speed", "1,1.5"), ("rules.bonus", "1.0,called * path")])
def test_the_best_is_found_among_values_of_several_types(cli, key, values):
    ran = cli("sweep", *FLAGS, "--vary", f"{key}={values}", "--goal", "min:mean_margin", "-n", 300, "--no-plots")
    assert f"the best setting is {key.partition('.')[2]}=1." in ran.out


def test_solve_finds_the_rule_under_which_holding_pays_and_goals_are_judged_once_the_players_have_adapted(said):
    # With one worthless gorilla, a call ends the game, so the card holds while behind, and games grow longer.
    rules, goals = {"rules.gorilla_points": 0, "rules.deck.gorilla": 1}, ["max:holding_gain", "min:mean_seconds"]
    results = sweep(players=["instant"] * 2, set=rules, vary="rules.min_path=30,1", solve=True, games=4000)
    gains, most = results.sweep.drop_duplicates("rules.min_path").set_index("rules.min_path"), results.most_holding
    assert gains.loc[1, "holding_gain_low"] > 0.02 > gains.loc[30, "holding_gain_high"]
    assert most["rules.min_path"][0] == 1 and "Holding is worth most with min_path=1:" in said(results)
    assert most["holding_gain"][0] != gains.loc[1, "holding_gain"], "the pick is measured on other games"

    results = gs.sweep(out="s", resume=True, goal=goals, plots=False)
    (best,) = results.best.to_dict("records")
    as_given, adapted = (results.tables[name].iloc[-1] for name in ("sweep", "sweep_solved"))
    assert best["rules.min_path"] == 1 and results.best_held.equals(results.best)
    assert min(best["mean_seconds_low"], adapted["mean_seconds_low"]) > as_given["mean_seconds_high"]
    assert best["holding_gain_low"] > 0 and best["holding_gain"] != adapted["holding_gain"] == as_given["holding_gain"]
    basis = said(results)
    assert "once all players have adapted" in basis and "further reply" in basis and "counting was free" in basis


def test_the_command_takes_bonuses_and_a_finished_sweep_takes_new_goals(cli, said, monkeypatch):
    seams.draw_nothing(monkeypatch.setattr)
    vary = ("--vary", "rules.bonus=none,2,max(0, -lead) / 2", "-n", 500)
    assert cli("sweep", *FLAGS, *vary, "--no-plots", "-o", "later").status == 0
    assert cli("sweep", "--resume", "--goal", "min:win_gap", "--no-plots", "-o", "later").status == 0
    ran = cli("sweep", *FLAGS, *vary, "--goal", "min:win_gap", "-o", "s")
    assert pd.read_csv("s/best.csv")["rules.bonus"].tolist() == ["max(0, -lead) / 2"]
    assert "the best setting is bonus=max(0, -lead) / 2" in " ".join(ran.out.split()) and Path("s/best.png").exists()
    assert Path("later/best.csv").read_bytes() == Path("s/best.csv").read_bytes()
    assert " ".join(ran.out.split()).partition("More:")[0] == said(gs.load("later")).partition("More:")[0]


@pytest.mark.parametrize(
    ("goals", "words"),
    [
        (["min:gap"], "comebacks, win_gap, close_games, stalled, holding_gain, and for a player win_rate:NAME"),
        (["win_gap"], "max:COLUMN or min:COLUMN"),
        (["max:holding_gain"], "only with --solve"),
        (["max:win_rate"], "plays at every point: Ann, Ben."),
        (["max:win_rate:Ann #2"], "plays at every point: Ann, Ben."),
        (["min:win_gap:Ann"], "Write min:win_gap."),
        (["min:win_gap", "max:win_gap"], "Keep one"),
    ],
)
def test_a_bad_goal_is_refused_before_anything_is_played(cli, goals, words):
    flags = (word for goal in goals for word in ("--goal", goal))
    ran = cli("sweep", *FLAGS, "--vary", "table_size=3,2", *flags, "-n", "100M", "-o", "s")
    assert (ran.status, words in " ".join(ran.err.split()), Path("s").exists()) == (2, True, False), ran.err
