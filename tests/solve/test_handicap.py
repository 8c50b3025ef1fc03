import io
import json
import math
import os
import re
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import gorilla_sim as gs

FAMILY = ["Mum=instant", "Ann=instant@expert", "Ben=instant@child"]
PAIR = ["-p", "Mum=instant", "-p", "Ben=instant@child"]


def asked(*sheet, **options):
    """The results, with the lines of their printed `answer` and those about the `other_way`."""
    with redirect_stdout(io.StringIO()) as printed, mock.patch.dict(os.environ, COLUMNS="500"):
        results = gs.handicap(*sheet, details=True, **options)
    results.answer, (_, *results.other_way) = map(str.splitlines, printed.getvalue().split("\n\n")[:2])
    return results


def known(*specs, **keys):
    """Players whose speeds are in no doubt, so that no time goes on the handicaps' ranges."""
    return [gs.Player(spec, doubt=0, **keys) for spec in specs]


@pytest.fixture(scope="module")
def family():
    return asked(players=known(*FAMILY), games=100_000)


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
    mum, _, ben = family.handicap["head_start"][:3]
    points, verdict, *_ = family.answer
    assert points == f"Ben starts with {ben} points, Mum with {mum}, Ann with none."
    assert verdict.startswith("At the assumed speeds that makes it fair") and verdict.endswith(
        "Without it, Ben wins 2%."
    )
    assert family.other_way[0].startswith("Ann counts to 7 before each round, Mum to 4, Ben starts at once.")


def test_it_claims_for_the_counts_only_what_they_give(family):
    counts = family.comparison.query("kind == 'counted'")
    assert counts["start_delay"].tolist() == [4, 7, 0]
    keys = {f"players.{row.player}.start_delay": row.start_delay for row in counts.itertuples()}
    rates = gs.run(players=FAMILY, set=keys, games=100_000, risk_games=0, keep="summary").summary["win_rate"]
    low, high = map(int, re.search(r"each wins (\d+) to (\d+)%", family.other_way[1]).groups())
    assert low < 100 * rates.min() < low + 1.5 and high - 1.5 < 100 * rates.max() < high


def test_win_rates_take_in_the_doubt_as_those_of_a_run_do():
    players = ["Mum=instant", "Ben=instant@age8"]
    results = asked(players=players, games=2000)
    rows = results.handicap.query("kind == 'head_start'")
    run = gs.run(players=players, set={"players.Ben.head_start": rows["head_start"][1]}, games=1, risk_games=0).doubt
    assert rows.filter(like="win_rate").to_numpy() == pytest.approx(run.filter(like="win_rate").to_numpy(), abs=0.04)
    assert (results.comparison["win_rate_high"] - results.comparison["win_rate_low"]).min() > 0.1
    assert "yes" not in results.fairness["fair"].tolist() and "fair" not in " ".join(results.answer)


def test_it_is_called_fair_where_the_doubt_is_slight():
    assert asked(players=pair(0.005), games=8000).answer[1].startswith("That makes it fair: each wins 4")


def test_the_sheet_for_the_fridge_has_the_books_columns():
    book = "Day,Mum,Gran,Ben,Head start for Ben,Gran delay,Notes\n1,44,,17,,,\n2,30,25,9,,2,\n3,45,,25,8,,rain\n"
    Path("book.csv").write_text(book)
    results = gs.handicap("book.csv", games=500, out="out")
    form = re.search(r'<section class="form">.*?</section>', Path("out/report.html").read_text("utf-8"), re.DOTALL)[0]
    rows = [re.findall(r"<bdi>(.*?)</bdi>", row) for row in form.split("<tr>")[2:]]
    assert re.findall(r'data-column="(.*?)"', form) == ["Day", "Mum", "Ben", "Head start for Ben", "Notes"]
    assert len(rows) > 10 and rows == [["", "", "", str(results.handicap["head_start"][1]), ""]] * len(rows)
    assert results.form["player"].unique().tolist() == ["Mum", "Ben"] and len(results.speeds) == 3


def test_the_counts_are_searched_for_and_not_rounded():
    # Rounded, the fair delays of about 0.4 and 0.6 s would leave these two a whole second apart.
    players = [*known("Slow=instant"), *known("A=instant", speed=1.07), *known("B=instant", speed=1.1)]
    results = gs.handicap(players=players, games=4000)
    assert results.handicap.query("kind == 'start_delay'")["start_delay"].round().tolist() == [0, 0, 1]
    _, first, second = results.comparison.query("kind == 'counted'")["start_delay"]
    assert first == second


def test_a_search_that_was_too_short_says_just_that():
    answer = asked(players=known("A=instant", "B=instant@child"), games=100, seed=15).answer
    assert answer[1].startswith("That is a rough guess") and "enough" not in " ".join(answer)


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
@pytest.mark.thorough
def test_a_range_runs_between_the_handicaps_for_the_least_and_the_most_likely_speed(kind, player, slack):
    def row(*how):
        return gs.handicap(players=pair(*how), games=4000).handicap.set_index("kind").loc[kind].iloc[player]

    doubtful, quick, slow = row(0.1), row(0, math.exp(0.196)), row(0, math.exp(-0.196))
    assert quick[f"{kind}_low"] == quick[kind] == quick[f"{kind}_high"]
    assert doubtful[f"{kind}_low"] == pytest.approx(quick[kind], abs=slack)
    assert doubtful[f"{kind}_high"] == pytest.approx(slow[kind], abs=slack)


def test_an_unstated_doubt_is_taken_as_usual_for_the_ranges_and_said(cli):
    ran = cli("handicap", *PAIR, "--set", "players.Mum.doubt=0", "-n", 500, "--no-plots", "--details", "-o", "h")
    assert "No doubt was stated for Ben" in " ".join(ran.out.split())
    ranges = [
        each.handicap.filter(regex="start") for each in (gs.load("h"), gs.handicap(players=pair(0.15), games=500))
    ]
    assert ranges[0].equals(ranges[1])


@pytest.mark.thorough
def test_making_up_for_half_of_each_gap_brings_real_tables_closer_to_fair():
    results = gs.handicap(players=pair(0.25), games=4000)
    games = int(results.adjusting["games"].item())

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


def test_speeds_that_are_well_known_need_no_adjusting():
    assert not gs.handicap(players=pair(0.01), games=4000).adjusting["games"].item() <= 30


def test_equal_players_get_equal_handicaps():
    table = gs.handicap(players=["instant", "instant@child", "instant", "instant@child"], games=1000).handicap
    for kind, rows in table.groupby("kind"):
        first, second, third, fourth = rows[[kind, f"{kind}_low", f"{kind}_high"]].to_numpy().tolist()
        assert first == third != second == fourth


def test_a_nearly_fair_table_is_not_told_to_count_for_the_sake_of_luck():
    results = asked(players=known("Mum=closer", "Ann=instant@child"), set={"rules.bonus": "-100 * called"}, games=4000)
    assert results.comparison["start_delay"].any() and results.fairness["gap_high"][0] < 0.03
    assert results.answer[0] == "This table needs no handicap." and results.other_way[0].startswith("No start delay")


def test_a_fair_table_needs_none_and_sets_aside_what_it_had():
    results = asked(players=[*known("instant", head_start=9), *known("instant")], games=40_000)
    assert not results.handicap[["head_start", "start_delay"]].any(axis=None)
    assert results.answer[0].startswith("This table needs no handicap")
    assert "set aside" in " ".join(results.answer)


def test_names_with_no_age_are_said_to_have_been_taken_for_adults():
    first, second, *_ = asked(players=["Mum", "Ann age 9"], games=200).answer
    assert first.startswith("Everyone was taken for an equally quick adult") and "Ann@age9" in second


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["-p", "Mum", "-p", "age9"], "@age9"),
        (["Mum", "Ann"], "Each player needs a -p"),
        (["scores.csv", "--playing", "Mum", "Ben"], "--playing Mum,Ben"),
        (["scores.csv", "--playing", "Mum,Gran"], "Name a newcomer with --player"),
    ],
)
def test_a_slip_in_naming_the_players_is_told_what_would_be_right(cli, words, hint):
    gs.init(scores=True)
    ran = cli("handicap", *words)
    assert (ran.status, hint in " ".join(ran.err.split())) == (2, True), ran.err


def test_too_few_games_do_not_show_that_a_table_is_fair():
    answer = " ".join(asked(players=known("instant", "instant"), games=200, seed=2).answer)
    assert "needs no handicap" not in answer and "too early to tell" in answer


def test_it_says_when_no_delay_is_enough():
    results = asked(players=[*known("instant", speed=3), *known("instant", speed=0.02)], games=500)
    assert results.fairness.set_index("kind").loc["start_delay", "fair"] == "no"
    assert results.other_way[0].startswith("No start delay is enough")


def test_it_says_when_no_head_start_is_enough():
    results = asked(players=known("instant@expert", "instant@child"), set={"rules.gorilla_points": 100}, games=1000)
    assert results.handicap["head_start"].max() == 100
    assert "counts to" in results.answer[0] and "even 100 points are not enough" in results.other_way[1]


def test_too_few_games_promise_nothing():
    results = asked(players=known(*FAMILY), games=300)
    assert "yes" not in results.fairness["fair"].tolist()
    assert "A full search takes --games 500 or more." in results.answer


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
    assert gs.plot.handicap(family, ax) is ax
    widths = [bar.get_width() for bar in ax.patches]
    assert widths[3:6] + widths[9:] == family.handicap["win_rate"].tolist()
    assert widths[:3] + widths[6:9] == family.comparison["win_rate"].tolist()


@pytest.mark.thorough
def test_the_search_gets_off_a_plateau_that_is_nearly_fair():
    # Against `never`, every delay from 30 to 37 s leaves a win rate of about 48.5%. The fair one is shorter.
    results = gs.handicap(players=known("instant", "never"), games=10_000)
    assert 25 < results.handicap["start_delay"].max() < 29.5
