import json
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import gorilla_sim as gs
from gorilla_sim.commands.base.registry import report_of
from gorilla_sim.commands.handicap.plots import handicap

FAMILY = ["Mum=instant", "Ann=instant@expert", "Ben=instant@child"]
PAIR = ["-p", "Mum=instant", "-p", "Ben=instant@child"]


@pytest.fixture(scope="module")
def family():
    return gs.handicap(players=FAMILY, games=100_000)


def played_with(results, kind, **options):
    rows = results.handicap[results.handicap["kind"] == kind].to_dict("records")
    keys = {f"players.{row['player']}.{key}": row[key] for row in rows for key in ("head_start", "start_delay")}
    return gs.run(players=FAMILY, set=keys, risk_games=0, keep="summary", **options).summary["win_rate"]


@pytest.mark.parametrize(("kind", "tolerance"), [("head_start", 0.03), ("start_delay", 0.01)])
def test_the_handicaps_make_other_games_fair(family, kind, tolerance):
    assert (played_with(family, kind, games=100_000, seed=77) - 1 / 3).abs().max() < tolerance
    assert family.fairness.set_index("kind").loc[kind, "fair"] == "yes"


def test_the_win_rates_are_those_of_a_plain_run(family):
    reported = family.handicap.query("kind == 'head_start'")["win_rate"]
    assert reported.tolist() == played_with(family, "head_start", games=100_000).tolist()


def test_the_slow_get_points_and_the_quick_wait(family):
    points = family.handicap.query("kind == 'head_start'").set_index("player")
    delays = family.handicap.query("kind == 'start_delay'").set_index("player")
    assert 0 == points.head_start.Ann < points.head_start.Mum < points.head_start.Ben
    assert 0 == delays.start_delay.Ben < delays.start_delay.Mum < delays.start_delay.Ann
    assert not points.start_delay.any() and not delays.head_start.any()


def test_it_is_said_as_at_the_table(family):
    answer = " ".join(report_of(family).answer)
    assert "Ann counts to seven before each round" in answer
    assert f"Ben starts the game with {family.handicap['head_start'].max()} points" in answer


def test_equal_players_get_equal_handicaps():
    table = gs.handicap(players=["instant", "instant@child", "instant", "instant@child"], games=1000).handicap
    for kind, rows in table.groupby("kind"):
        first, second, third, fourth = rows[kind]
        assert first == third != second == fourth


def test_a_fair_table_needs_none_and_sets_aside_what_it_had():
    results = gs.handicap(players=[gs.Player("instant", head_start=9), "instant"], games=40_000)
    assert not results.handicap[["head_start", "start_delay"]].any(axis=None)
    assert report_of(results).answer[0].startswith("This table needs no handicap")
    assert "set aside" in report_of(results).answer[-1]


def test_too_few_games_do_not_show_that_a_table_is_fair():
    (answer,) = report_of(gs.handicap(players=["instant", "instant"], games=200, seed=2)).answer
    assert "needs no handicap" not in answer and "It takes more --games" in answer


def test_it_says_when_no_delay_is_enough():
    results = gs.handicap(players=[gs.Player("instant", speed=3), gs.Player("instant", speed=0.02)], games=500)
    assert results.fairness.set_index("kind").loc["start_delay", "fair"] == "no"
    assert "much better than going without" in report_of(results).answer[1]
    assert report_of(results).answer[1].startswith("No start delay is enough")


def test_it_says_when_no_head_start_is_enough():
    results = gs.handicap(players=["instant@expert", "instant@child"], set={"rules.gorilla_points": 100}, games=1000)
    assert results.handicap["head_start"].max() == 100
    assert report_of(results).answer[0].startswith("No head start is enough")


def test_too_few_games_promise_nothing():
    results = gs.handicap(players=FAMILY, games=300)
    assert "yes" not in results.fairness["fair"].tolist()
    assert "It takes more --games" in report_of(results).answer[1]


def test_the_command_writes_its_table_and_resumes_without_playing(cli):
    assert cli("handicap", *PAIR, "-n", 500, "-o", "h").status == 0
    table = pd.read_csv("h/handicap.csv")
    assert list(table) == ["kind", "player", "head_start", "start_delay", "win_rate", "win_rate_low", "win_rate_high"]
    assert table["kind"].tolist() == ["head_start"] * 2 + ["start_delay"] * 2
    assert Path("h/handicap.png").exists() and "counts to" in Path("h/report.html").read_text()
    again = cli("handicap", "--resume", "--no-plots", "-o", "h")
    assert (again.status, "games/s" in again.err) == (0, False)
    command = json.loads(Path("h/run.json").read_text())["command"]
    assert cli(*command[1:], "--no-plots", "--threads", 1, "-o", "same").status == 0
    assert Path("same/handicap.csv").read_bytes() == Path("h/handicap.csv").read_bytes()


@pytest.mark.parametrize(
    ("flags", "words"), [([], "Say who plays"), (PAIR[:2], "2 to 8 players"), (["--resume"], "no run to resume")]
)
def test_bad_input_is_refused(cli, flags, words):
    ran = cli("handicap", *flags, "-o", "h")
    assert (ran.status, words in ran.err, Path("h").exists()) == (2, True, False), ran.err


def test_the_picture_has_a_bar_for_each_win_rate(family):
    ax = Figure().add_subplot()
    assert handicap(family, ax) is ax
    assert [bar.get_width() for bar in ax.patches][3:] == family.handicap["win_rate"].tolist()


def test_the_search_gets_off_a_plateau_that_is_nearly_fair():
    # Against `never`, every delay from 30 to 37 s leaves a win rate of about 48.5%. The fair one is shorter.
    results = gs.handicap(players=["instant", "never"], games=10_000)
    assert 25 < results.handicap["start_delay"].max() < 29.5
