import json
from pathlib import Path

import pandas as pd
import pytest

import gorilla_sim as gs

MINE = """
from gorilla_sim import strategy

@strategy
def mine(view):
    return view.path >= 2
"""


@pytest.mark.parametrize("game", [0, 1, 777, 1999])
def test_a_replay_is_the_stored_game(family, game):
    told = gs.replay(family.path, game=game)
    stored = family.read("games", games=range(game, game + 1))
    pd.testing.assert_frame_equal(told.scores, stored[told.scores.columns], check_dtype=False, check_categorical=False)
    events, rounds = told.events, family.read("rounds", games=range(game, game + 1))
    assert events["game_seconds"].is_monotonic_increasing
    assert events["game_seconds"].iloc[-1] == pytest.approx(stored["seconds"][0])
    assert (events["event"] == "lay").sum() == rounds["path"].sum() == events.query("event == 'lay'")["x"].count()
    assert events.loc[events["event"] == "call", "player"].tolist() == rounds["caller"][::4].dropna().tolist()
    assert told.path is None


def test_the_timeline_tells_the_game(cli, family):
    status, out, _ = cli("replay", family.path, "--game", 3, "--details")
    stored = family.read("games", games=range(3, 4))
    best = stored.loc[stored["score"].idxmax()]
    assert status == 0
    assert out.count("\nRound ") == best["rounds"]
    assert out.startswith(f"{best['player']} wins with {best['score']} points.") and "Ben has a head start of 2 " in out
    assert all(f"and has {score}." in out for score in stored["score"])
    assert "assumed tempos" in out


def test_it_needs_no_stored_row(cli, family):
    gs.run(family.path / "run.json", keep="summary", risk_games=0, plots=False, out="bare")
    assert not Path("bare/games").exists()
    status, out, _ = cli("replay", "bare", "--game", "1,500", "--html", "--details")
    assert (status, Path("bare/game-1500.html").is_file()) == (0, True)
    assert str(gs.replay(family.path, game=1500)) in out


def test_a_game_that_is_not_the_stored_one_is_not_told(cli, family_copy, edit_info):
    info = json.loads((family_copy / "run.json").read_text())
    info["experiment"]["seed"] += 1
    edit_info(family_copy, experiment=info["experiment"])
    status, out, err = cli("replay", family_copy, "--game", 0, "--html")
    assert (status, out) == (1, "")
    assert "in the stored row" in err
    assert not (family_copy / "game-0.html").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--game", 2000], "1,999"), (["--game", -1], "--game"), (["--game", "x"], "--game"), ([], "--game")],
)
def test_a_game_that_the_run_lacks_is_refused(cli, family, flags, message):
    status, out, err = cli("replay", family.path, *flags)
    assert (status, out) == (2, "")
    assert message in err


def test_a_strategy_file_is_run_only_when_named_or_trusted_and_report_needs_none(cli, no_pixels):
    Path("mine.py").write_text(MINE)
    gs.run(players=["mine.py", "instant"], games=50, plots=False, out="run")
    refused = cli("replay", "run", "--game", 1)
    assert refused.status == 2 and "--trust" in refused.err
    trusted, named = cli("replay", "run", "--game", 1, "--trust"), cli("replay", "run", "--game", 1, "-p", "mine.py")
    assert (trusted.status, named.status) == (0, 0) and trusted.out == named.out

    Path("mine.py").write_text(MINE.replace("2", "3"))
    edited = cli("replay", "run", "--game", 1, "--trust")
    assert edited.status == 2 and "has changed" in edited.err

    Path("mine.py").unlink()
    assert cli("report", "run").status == 0
    assert "The closest finish" in Path("run/report.html").read_text(encoding="utf-8")


def test_a_round_that_nobody_calls_is_told():
    gs.run(players=["instant"] * 2, games=1, set={"rules.round_limit": 1}, plots=False, out="run")
    told = gs.replay("run", game=0)
    assert told.events["event"].iloc[-1] == "uncalled" and pd.isna(told.events["player"].iloc[-1])
    assert "Nobody called, so the game is over." in str(told)
    assert told._repr_html_().startswith('<iframe srcdoc="&lt;!doctype html&gt;')


def test_the_telling_games_are_what_they_claim_to_be(family):
    examples = {example["kind"]: example for example in gs.load(family.path).info["telling_games"]}
    at_once = family.decisions.query("decision == 0").set_index(["game", "round", "player"])
    for kind, fate, sign in (("paid", "called", 1), ("scooped", "scooped", -1)):
        game, hold = examples[kind]["game"], examples[kind]["hold"]
        name = family.summary["player"][hold["player"]]
        stored = family.holds.set_index(["game", "round", "player"]).loc[game, hold["round"], name]
        share = family.games.set_index(["game", "player"])["win_share"][game, name]
        called = at_once.loc[game, hold["round"], name]
        assert stored["fate"] == fate
        assert hold["score_at_once"] == called["final_score"]
        assert share - called["win_share"] == sign
    assert (family.games.query(f"game == {examples['closest']['game']}")["win_share"] > 0).sum() > 1


def test_where_nobody_holds_no_hold_is_said_to_have_paid():
    results = gs.run(players=["instant"] * 3, games=200, plots=False, out="run")
    assert [example["kind"] for example in results.info["telling_games"]] == ["scooped", "closest"]


def test_thinking_a_declined_lay_and_the_bonus_are_told(family, house_rules):
    told = gs.replay(house_rules, game=0)
    events, text = told.events, str(told)
    thoughts, declined = events[events["event"] == "think"], events[events["event"] == "declined"]
    assert set(zip(thoughts["player"], thoughts["pause"], strict=True)) == {("Ann", 0.5)}
    assert text.count("Ann stops to count, so their next action takes 0.5 s longer.") == len(thoughts)
    assert text.count("Ben could lay a card, but draws instead.") == len(declined) > 0
    calls = (events["event"] == "call").sum()
    assert told.scores["bonus_points"].sum() == -20 * calls
    assert "Bonus at the end of each round: -20 * called" in text and text.count("bonus -20") == calls
    assert " loses " in text and all(f"and has {score}." in text for score in told.scores["score"])
    plain = gs.replay(family, game=0)
    assert "pause" not in plain.events and "bonus_points" not in plain.scores
