import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import gorilla_sim as gs
from gorilla_sim.commands.base.registry import report_of
from gorilla_sim.commands.handicap.plots import handicap
from gorilla_sim.present.document import unmarked

FAMILY = ["Mum=instant", "Ann=instant@expert", "Ben=instant@child"]
PAIR = ["-p", "Mum=instant", "-p", "Ben=instant@child"]


@pytest.fixture(scope="module")
def family():
    return gs.handicap(players=FAMILY, games=100_000)


def answer_of(results):
    return list(map(unmarked, report_of(results).answer))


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
    choose, points, counts = answer_of(family)[0].split("\n")
    assert choose.startswith("Choose one of these, not both.")
    assert f"Ben starts the game with {family.handicap['head_start'].max()} points" in points
    assert counts == "Or count: Ann counts to seven before each round. Mum counts to four. Ben starts at once."


def test_it_claims_for_the_counts_only_what_they_give(family):
    counts = family.comparison.query("kind == 'counted'")
    assert counts["start_delay"].tolist() == [4, 7, 0]
    keys = {f"players.{row.player}.start_delay": row.start_delay for row in counts.itertuples()}
    rates = gs.run(players=FAMILY, set=keys, games=100_000, risk_games=0, keep="summary").summary["win_rate"]
    said = next(line for line in answer_of(family) if line.startswith("With the counts"))
    assert float(re.search(r"off by ([\d.]+)", said)[1]) == pytest.approx(100 * (rates - 1 / 3).abs().max(), abs=0.05)


def test_the_counts_are_searched_for_and_not_rounded():
    # Rounded, the fair delays of about 0.4 and 0.6 s would leave these two a whole second apart.
    players = ["Slow=instant", gs.Player("instant", name="A", speed=1.07), gs.Player("instant", name="B", speed=1.1)]
    results = gs.handicap(players=players, games=4000)
    assert results.handicap.query("kind == 'start_delay'")["start_delay"].round().tolist() == [0, 0, 1]
    _, first, second = results.comparison.query("kind == 'counted'")["start_delay"]
    assert first == second


def test_a_search_that_was_too_short_says_just_that():
    answer = answer_of(gs.handicap(players=["A=instant", "B=instant@child"], games=100, seed=15))
    assert answer[0].startswith("The search was too short") and "is enough" not in " ".join(answer)


def test_a_name_alone_calls_at_once_and_is_said_to(cli):
    bare = ("handicap", "-p", "Mum", "-p", "Ben@child", "--no-plots", "-o", "h")
    said = "No strategy was given for Mum and Ben, so instant is assumed"
    assert said in " ".join(cli(*bare, "-n", 200).out.split())
    assert said in " ".join(cli(*bare, "-n", 300, "--resume").out.split())
    assert said in " ".join(cli("handicap", "--resume", "--no-plots", "-n", 400, "-o", "h").out.split())
    assert gs.load("h").handicap.equals(gs.handicap(players=PAIR[1::2], games=400).handicap)


def pair(doubt, speed=1):
    return [gs.Player("Mum=instant", doubt=0), gs.Player("Ben=instant@child", doubt=doubt, speed=speed)]


@pytest.mark.parametrize(("kind", "player", "slack"), [("head_start", 1, 1), ("start_delay", 0, 0.7)])
def test_a_range_runs_between_the_handicaps_for_the_least_and_the_most_likely_speed(kind, player, slack):
    def row(*how):
        return gs.handicap(players=pair(*how), games=4000).handicap.set_index("kind").loc[kind].iloc[player]

    doubtful, quick, slow = row(0.1), row(0, math.exp(0.196)), row(0, math.exp(-0.196))
    assert quick[f"{kind}_low"] == quick[kind] == quick[f"{kind}_high"]
    assert doubtful[f"{kind}_low"] == pytest.approx(quick[kind], abs=slack)
    assert doubtful[f"{kind}_high"] == pytest.approx(slow[kind], abs=slack)


def test_an_unstated_doubt_is_taken_as_usual_and_said(cli):
    out = " ".join(
        cli("handicap", *PAIR, "--set", "players.Mum.doubt=0", "-n", 500, "--no-plots", "-o", "h").out.split()
    )
    assert out.startswith("Choose one") and "No doubt was stated for Ben, so the ranges take it as 0.15" in out
    assert "To adjust, play" in out
    assert gs.load("h").handicap.equals(gs.handicap(players=pair(0.15), games=500).handicap)


def test_adjusting_as_it_says_brings_real_tables_closer_to_fair():
    results = gs.handicap(players=pair(0.25), games=4000)
    after = report_of(results).sections[0]
    games = int(re.search(r"play (\d+) game", after.paragraphs[-1])[1])
    assert after.items[0] == "With points: give each player 1 more for every 2 that they are behind the best average."

    def played(speed, points, **options):
        keys = {f"players.{place}.head_start": int(each) for place, each in enumerate(points, 1)}
        return gs.run(players=pair(None, speed), set=keys, risk_games=0, keep="summary", **options).summary

    advised, gaps = results.handicap["head_start"][:2].to_numpy(), []
    for seed, speed in enumerate(np.exp(np.linspace(-0.4, 0.4, 16))):
        scores = played(speed, advised, games=games, seed=seed)["mean_score"].to_numpy()
        both = (advised, advised + (scores.max() - scores) // 2)
        gaps.append([abs(played(speed, points, games=1000)["win_rate"][0] - 0.5) for points in both])
    before, afterwards = np.mean(gaps, axis=0)
    assert afterwards < 0.85 * before


def test_the_fairer_way_is_named_only_where_it_surely_is():
    close = gs.handicap(players=[gs.Player("Mum=instant", speed=1.35), "Ben=instant"], games=20_000)
    gaps = close.fairness.set_index("kind")
    assert gaps.loc["head_start", "gap_high"] < gaps.loc["counted", "gap_low"]
    assert answer_of(close)[0].startswith("Choose one of these, not both. The points are fairer.")
    assert "fairer" not in answer_of(gs.handicap(players=PAIR[1::2], games=400))[0]


def test_speeds_that_are_well_known_need_no_adjusting():
    after = report_of(gs.handicap(players=pair(0.01), games=10_000)).sections[0]
    assert "keep the handicaps as they are" in after.paragraphs[-1] and not after.items


def test_equal_players_get_equal_handicaps():
    table = gs.handicap(players=["instant", "instant@child", "instant", "instant@child"], games=1000).handicap
    for kind, rows in table.groupby("kind"):
        first, second, third, fourth = rows[[kind, f"{kind}_low", f"{kind}_high"]].to_numpy().tolist()
        assert first == third != second == fourth


def test_a_nearly_fair_table_is_not_told_to_count_for_the_sake_of_luck():
    results = gs.handicap(players=["Mum=closer", "Ann@child"], set={"rules.bonus": "-100 * called"}, games=4000)
    assert results.comparison["start_delay"].any() and results.fairness["gap_high"][0] < 0.03
    assert answer_of(results)[1].startswith("No start delay is needed")


def test_a_fair_table_needs_none_and_sets_aside_what_it_had():
    results = gs.handicap(players=[gs.Player("instant", head_start=9), "instant"], games=40_000)
    assert not results.handicap[["head_start", "start_delay"]].any(axis=None)
    assert report_of(results).answer[0].startswith("This table needs no handicap")
    assert "set aside" in report_of(results).answer[-1]


def test_too_few_games_do_not_show_that_a_table_is_fair():
    answer = " ".join(answer_of(gs.handicap(players=["instant", "instant"], games=200, seed=2)))
    assert "needs no handicap" not in answer and "It takes more --games" in answer


def test_it_says_when_no_delay_is_enough():
    results = gs.handicap(players=[gs.Player("instant", speed=3), gs.Player("instant", speed=0.02)], games=500)
    assert results.fairness.set_index("kind").loc["start_delay", "fair"] == "no"
    (said,) = (line for line in answer_of(results) if line.startswith("No start delay is enough"))
    assert "much better than going without" in said


def test_it_says_when_no_head_start_is_enough():
    results = gs.handicap(players=["instant@expert", "instant@child"], set={"rules.gorilla_points": 100}, games=1000)
    assert results.handicap["head_start"].max() == 100
    assert any(line.startswith("No head start is enough") for line in answer_of(results))


def test_too_few_games_promise_nothing():
    results = gs.handicap(players=FAMILY, games=300)
    assert "yes" not in results.fairness["fair"].tolist()
    assert "It takes more --games" in answer_of(results)[1]


def test_the_command_writes_its_table_and_resumes_without_playing(cli):
    assert cli("handicap", *PAIR, "-n", 500, "-o", "h").status == 0
    table = pd.read_csv("h/handicap.csv")
    ranges = [f"{kind}_{end}" for kind in ("win_rate", "head_start", "start_delay") for end in ("low", "high")]
    assert list(table) == ["kind", "player", "head_start", "start_delay", "win_rate", *ranges]
    assert table["kind"].tolist() == ["head_start"] * 2 + ["start_delay"] * 2
    assert Path("h/handicap.png").exists() and "counts to" in Path("h/report.html").read_text()
    saved = Path("h/run.json").stat().st_mtime_ns
    again = cli("handicap", "--resume", "--no-plots", "-o", "h")
    assert (again.status, Path("h/run.json").stat().st_mtime_ns) == (0, saved)
    command = json.loads(Path("h/run.json").read_text())["command"]
    assert cli(*command[1:], "--no-plots", "--threads", 1, "-o", "same").status == 0
    assert Path("same/handicap.csv").read_bytes() == Path("h/handicap.csv").read_bytes()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Say who plays"),
        (PAIR[:2], "2 to 8 players"),
        (["--resume"], "no run to resume"),
        (["-p", "Mum", "-p", "instnat"], "Did you mean instant?"),
    ],
)
def test_bad_input_is_refused(cli, flags, words):
    ran = cli("handicap", *flags, "-o", "h")
    assert (ran.status, words in ran.err, Path("h").exists()) == (2, True, False), ran.err


def test_the_picture_has_a_bar_for_each_win_rate(family):
    ax = Figure().add_subplot()
    assert handicap(family, ax) is ax
    widths = [bar.get_width() for bar in ax.patches]
    assert widths[3:6] + widths[9:] == family.handicap["win_rate"].tolist()
    assert widths[:3] + widths[6:9] == family.comparison["win_rate"].tolist()


def test_the_search_gets_off_a_plateau_that_is_nearly_fair():
    # Against `never`, every delay from 30 to 37 s leaves a win rate of about 48.5%. The fair one is shorter.
    results = gs.handicap(players=["instant", "never"], games=10_000)
    assert 25 < results.handicap["start_delay"].max() < 29.5
