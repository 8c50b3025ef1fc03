import csv
import pickle
import re
import shutil
from dataclasses import fields
from itertools import product
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import gorilla_sim as gs
from tests.runs import seams


@pytest.fixture
def small_batches(batches_of):
    batches_of(300)


@pytest.mark.parametrize(("threads", "batch"), [(1, 61), (2, 333), (5, 10**6)])
def test_tables_depend_on_neither_threads_nor_batches_nor_a_folder(run, assert_same, batches_of, threads, batch):
    expected = run(games=700, risk_games=400, keep="all", threads=1)
    batches_of(batch)
    assert_same(expected, run(games=700, risk_games=400, keep="all", threads=threads, out="a"))
    assert_same(expected, gs.load("a"))


def test_nothing_is_written_without_out(run):
    assert len(run(games=100).games) == 400
    assert not list(Path().iterdir())


def test_pandas_and_duckdb_recompute_the_summary_unaided(run, small_batches):
    run(games=2000, keep="all", out="a")
    summary = pd.read_csv("a/summary.csv", index_col="player")
    games, holds = pd.read_parquet("a/games"), pd.read_parquet("a/holds")
    assert games["game"].tolist() == [game for game in range(2000) for _ in range(4)]
    assert list(games["player"].cat.categories) == list(summary.index)
    by_pandas = games.groupby("player", observed=True)[["win_share", "score"]].mean()
    by_pandas["scooped"] = (holds["fate"] == "scooped").groupby(holds["player"], observed=True).mean()
    by_duckdb = duckdb.sql("""
        from (select player, avg(win_share), avg(score) from 'a/games/*.parquet' group by player)
        join (select player, avg((fate = 'scooped')::int) from 'a/holds/*.parquet' group by player) using (player)
    """)
    expected = summary[["win_rate", "mean_score", "scooped_share"]].to_numpy()
    assert by_pandas.to_numpy() == pytest.approx(expected, rel=1e-12)
    assert by_duckdb.df().set_index("player").loc[summary.index].to_numpy() == pytest.approx(expected, rel=1e-12)
    assert duckdb.sql("select sum(points) from 'a/rounds/*.parquet'").fetchall()[0][0] == games["score"].sum()


@pytest.mark.parametrize("bonus", ["-100", "100", "100 if called else -100"])
def test_the_widest_bonus_fits_every_column(run, bonus):
    rules = {"bonus": bonus, "deck": {"gorilla": 15}, "gorillas_to_end": 15, "gorilla_points": 100, "min_path": 0}
    results = run(gs.Experiment(["instant", "instant"], rules=rules), games=200, risk_games=0, keep="all", out="a")
    games, rounds = pd.read_parquet("a/games"), pd.read_parquet("a/rounds")
    sources = games.filter(like="_points").drop(columns="fault_points").astype(int)
    assert list(sources.sum(axis=1)) == list(games["score"])
    assert list(rounds.groupby(["game", "player"], observed=True)["score"].last()) == list(games["score"])
    assert list(games.groupby("player", observed=True)["score"].mean()) == pytest.approx(results.summary["mean_score"])
    assert games["bonus_points"].abs().max() > 300
    assert duckdb.sql("select min(score) from 'a/games/*.parquet'").fetchall() == [(games["score"].min(),)]
    assert "bonus_points" not in run(games=10).games


def test_a_four_player_game_takes_at_most_15_bytes(run):
    run(games=70_000, out="a", threads=1)
    largest = max(Path("a/games").iterdir(), key=lambda part: part.stat().st_size)
    assert largest.stat().st_size / pd.read_parquet(largest)["game"].nunique() <= 15


def test_read_takes_columns_and_a_range_of_games(run, small_batches):
    results = run(games=1000, keep="all", out="a")
    ranges = range(250, 701), range(300, 600), range(0), range(990, 5000), range(5000, 6000)
    for table, games in product(("games", "rounds", "holds", "decisions"), ranges):
        whole = getattr(results, table)
        expected = whole.loc[whole["game"].isin(games), ["score", "player"]].reset_index(drop=True)
        read = results.read(table, columns=["score", "player"], games=games)
        assert_frame_equal(read, expected, check_categorical=len(expected) > 0, check_dtype=len(expected) > 0)


@pytest.mark.parametrize("source", ["memory", "folder", "pandas", "1.1.0"])
def test_decisions_has_the_views_fields_under_their_names_and_types(run, source):
    if source == "1.1.0":
        results = gs.load(Path(__file__).parents[1] / "stored/1.1.0/run-house")
    else:
        results = run(games=20, keep="all", out=None if source == "memory" else "a")
    decisions = pd.read_parquet("a/decisions") if source == "pandas" else results.decisions
    assert "bank" not in decisions
    assert decisions["can_lay"].isna().any()
    kinds = {bool: "boolean", int: r"[Ii]nt\d+", float: "float64"}
    for field in fields(gs.View):
        assert re.fullmatch(kinds[field.type], str(decisions[field.name].dtype)), field.name
    assert (~decisions["can_lay"]).mean() == pytest.approx(1 - decisions["can_lay"].mean())
    at_once = decisions.query("decision == 0").merge(results.holds, on=["game", "round", "player"], suffixes=("", "_"))
    assert list(at_once["score"]) == list(at_once["score_"]) != list(at_once["final_score"])
    assert at_once.query("round == 1")["score"].max() == 0 < at_once.query("round == 1")["final_score"].max()


def test_a_large_table_is_read_only_when_asked_and_only_where_asked(run, small_batches):
    run(games=1000, out="a")
    max(Path("a/games").iterdir()).write_bytes(b"scratched")
    results = gs.load("a")
    assert len(results.read("games", games=range(300))) == 1200
    with pytest.raises(gs.InputError, match=r"0999.parquet of games is damaged"):
        _ = results.games


def test_a_missing_part_is_never_passed_over(run, small_batches, assert_same):
    run(games=1000, out="a")
    sorted(Path("a/games").iterdir())[1].unlink()
    with pytest.raises(gs.InputError, match="lacks the part that begins with game 300"):
        _ = gs.load("a").games
    assert_same(run(games=2000), run(out="a", resume=True, games=2000))


def test_results_never_read_the_games_of_a_run_that_replaced_them(run):
    first = run(games=100, out="a")
    run(games=100, seed=2, out="a", overwrite=True)
    with pytest.raises(gs.InputError, match="overwritten"):
        _ = first.games


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("holds", {}, "--keep all"),
        ("gmes", {}, "Did you mean games"),
        ("games", {"columns": ["scor"]}, "Did you mean score"),
        ("games", {"games": 5}, "must be a range"),
        ("games", {"games": range(0, 9, 2)}, "must be a range"),
    ],
)
def test_a_bad_read_says_what_would_be_right(run, table, options, message):
    with pytest.raises(gs.InputError, match=message):
        run(games=10).read(table, **options)


def test_a_call_that_would_fill_the_memory_is_refused_before_it_starts(run, monkeypatch):
    with pytest.raises(gs.InputError, match=r"160.0 GB.*limit is 2 GB.*out="):
        run(games="1e9")
    assert run(games="1e9", precision=0.05).info["games"] == 1000
    seams.limit_memory(monkeypatch.setattr, 10_000)
    results = run(games=1000, out="a")
    with pytest.raises(gs.InputError, match="Ask for less"):
        _ = results.games
    assert len(results.read("games", columns=["score"])) == 4000


def test_names_stay_text(run):
    names = ["=SUM(A1)", "NA", "@x", "-1+2", "Zoë, 李", "<b>"]
    results = run(players=[{"name": name, "strategy": "instant"} for name in names], games=50, risk_games=5, out="a")
    with Path("a/summary.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["player"] for row in csv.DictReader(file)] == ["'=SUM(A1)", "NA", "'@x", "'-1+2", "Zoë, 李", "<b>"]
    assert Path("a/summary.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    for export in Path("a").glob("*.csv"):
        with export.open(encoding="utf-8-sig", newline="") as file:
            assert not {"=SUM(A1)", "@x"} & {cell for row in csv.reader(file) for cell in row}
        export.unlink()  # they are never read back
    assert list(gs.load("a").summary["player"]) == list(gs.load("a").games["player"][:6]) == names
    assert "&lt;b&gt;" in results._repr_html_()
    assert "<b>" not in results._repr_html_()


@pytest.mark.parametrize("out", [None, "a"])
def test_results_can_be_pickled_and_outlive_a_change_of_folder(run, assert_same, monkeypatch, out):
    results = run(games=50, out=out)
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert_same(results, pickle.loads(pickle.dumps(results)))


def test_a_folder_can_be_moved(run, assert_same):
    expected = run(games=50)
    run(games=50, out="a")
    assert_same(expected, gs.load(shutil.move("a", "b [1].json")))
