"""A run's CSV files against the same figures worked out from its raw tables, with no help from the package."""

import json

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import gorilla_sim as gs

GAMES = 6000
PLAYERS = ["Ann=instant", "Ben=hold_seconds:2@child", "Cy=never", "Di=hold_cards:1@expert"]
NAMES = [player.split("=")[0] for player in PLAYERS]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("recomputed") / "run"
    keys = {"players.Ben.head_start": 4, "rules.round_limit": 14}
    gs.run(players=PLAYERS, games=GAMES, keep="all", risk_games=0, set=keys, plots=False, out=out)
    return out


@pytest.fixture(scope="module")
def sql(folder):
    database = duckdb.connect()
    for table in ("games", "rounds", "holds"):
        exact = "* replace (round(seconds::double, 3) as seconds)" if table == "games" else "*"
        database.read_parquet(str(folder / table / "*.parquet")).select(exact).create_view(table)
    return lambda query: database.sql(query).df()


@pytest.fixture
def csv(folder):
    return lambda name, *keys: pd.read_csv(folder / f"{name}.csv", index_col=list(keys))


def assert_same(stored, recomputed):
    assert stored.to_dict() == pytest.approx(recomputed.to_dict(), rel=1e-12, abs=1e-15)


def assert_textbook_width(table, column, errors):
    widths = (table[f"{column}_high"] - table[f"{column}_low"]).to_dict()
    assert widths == pytest.approx((2 * 1.96 * errors).to_dict(), rel=0.01)


def test_the_summary_with_pandas(folder, csv):
    games, holds, summary = (
        pd.read_parquet(folder / "games"),
        pd.read_parquet(folder / "holds"),
        csv("summary", "player"),
    )
    assert list(summary.index) == NAMES
    assert games["game"].tolist() == np.arange(GAMES).repeat(4).tolist()
    each = games.groupby("player", observed=True)
    assert_same(summary["games"], each.size())
    for column, raw in (("win_rate", "win_share"), ("mean_score", "score")):
        assert_same(summary[column], each[raw].mean())
        assert_textbook_width(summary, column, each[raw].sem())

    holds["scooped"] = holds["fate"] == "scooped"
    each = holds.groupby("player", observed=True)["scooped"]
    assert_same(summary["scooped_share"], each.mean())
    residuals = (
        (holds["scooped"] - each.transform("mean")).groupby([holds["player"], holds["game"]], observed=True).sum()
    )
    errors = (residuals**2).groupby("player", observed=True).sum() ** 0.5 / each.size()
    assert_textbook_width(summary, "scooped_share", errors)


def test_the_summary_with_duckdb(sql, csv):
    found = sql("select player, avg(win_share) win_rate, avg(score) mean_score from games group by all")
    for column, values in found.set_index("player").items():
        assert_same(csv("summary", "player")[column], values)


def test_differences(sql, csv):
    found = sql("""
        select a.player, b.player rival, avg(a.win_share - b.win_share) gap, stddev(a.win_share - b.win_share) spread
        from games a join games b on a.game = b.game and a.player != b.player group by all
    """).set_index(["player", "rival"])
    stored = csv("differences", "player", "rival")
    assert_same(stored["difference"], found["gap"])
    six_at_once = 2.638 * found["spread"] / GAMES**0.5
    assert ((stored["difference_high"] - stored["difference"]) / six_at_once).between(1, 1.06).all()


def test_points(sql, csv):
    found = sql("""
        select player, avg(path_points) path, avg(gorilla_points) gorilla, avg(passed_card_points) passed_cards,
            avg(passed_gorilla_points) passed_gorillas, avg(fault_points) faults
        from games group by all
    """).set_index("player")
    assert_same(csv("points", "player", "source")["points"], found.stack())
    head_starts = csv("summary", "player")["mean_score"] - found.drop(columns="faults").sum(axis=1)
    assert head_starts[NAMES].tolist() == pytest.approx([0, 4, 0, 0], abs=1e-9)


def test_neighbours(sql, csv):
    found = sql("""
        select a.player, b.player "right", count(*) games, avg(a.win_share) win_rate
        from games a join games b on a.game = b.game and a.seat = (b.seat + 1) % 4 group by all
    """).set_index(["player", "right"])
    for column, values in found.items():
        assert_same(csv("neighbours", "player", "right")[column], values)


MARGINS = "(select max(score) - list(score order by score desc)[2] margin from games group by game)"
LENGTHS = "(select floor(seconds)::int as seconds from games where seat = 0)"


@pytest.mark.parametrize(("table", "key", "source"), [("margins", "margin", MARGINS), ("lengths", "seconds", LENGTHS)])
def test_spreads(sql, csv, table, key, source):
    found = sql(f"select {key}, count(*) games from {source} group by all").set_index(key)["games"]
    stored = csv(table, key).query("games > 0")
    assert_same(stored["games"], found)
    assert_same(stored["share"], found / GAMES)


def test_overall(folder, sql, csv):
    endings = ("uncalled", "caught", "no_gorillas")
    found = sql(f"""
        with before as (
            select game, player, r.score, rank() over (partition by game order by r.score desc) place, win_share
            from rounds r join games using (game, player) where round = rounds - 1
        ), leaders as (select max(win_share) win_share from before where place = 1 group by game having count(*) = 1)
        select avg(rounds) rounds, avg(seconds) as seconds, (select avg(margin) from {MARGINS}) margin,
            (select avg((win_share = 0)::int) from leaders) comebacks,
            {", ".join(f"avg((ending = '{ending}')::int) ending_{ending}" for ending in endings)}
        from games
    """).iloc[0]
    stored = csv("overall", "measure")
    assert_same(stored["value"], found)
    assert (found > 0).all()
    spreads = sql("select stddev(rounds) rounds, stddev(seconds) as seconds from games").iloc[0]
    assert_textbook_width(stored.loc[spreads.index], "value", spreads / GAMES**0.5)
    info = json.loads((folder / "run.json").read_text("utf-8"))
    assert (info["games"], info["mean_rounds"], info["mean_seconds"]) == pytest.approx((GAMES, *found[:2]))
    assert info["endings"] == pytest.approx({ending: found[f"ending_{ending}"] for ending in endings})


def test_fates(folder, csv):
    holds, stored = pd.read_parquet(folder / "holds"), csv("fates", "player", "hold_seconds", "fate")["share"]
    own = {name: holds[holds["player"] == name] for name in NAMES}
    found = [
        ((own[player]["fate"] == fate) & (own[player]["held_seconds"] <= seconds)).mean()
        for player, seconds, fate in stored.index
    ]
    assert stored.tolist() == pytest.approx(found, rel=1e-12)
    assert stored.groupby(["player", "fate"]).last().groupby("player").sum().tolist() == pytest.approx([1] * 4)


@pytest.mark.parametrize(
    "mismatches",
    [
        """from games join (select game, player, max(round) n, sum(seconds) s, sum(points) p, arg_max(score, round) last
            from rounds group by all) using (game, player)
        where n != rounds or abs(s - seconds) > 1e-9 or last != score or p + 4 * (player = 'Ben')::int != score""",
        """from (from rounds join games using (game, player)) a join (from rounds join games using (game, player)) b
            on a.game = b.game and a.round = b.round and b.seat = (a.seat + 1) % 4
        where a.passed_cards != b.received_cards or a.passed_gorillas != b.received_gorillas""",
        """from rounds r full join holds h using (game, round, player)
        where r.fate is distinct from h.fate or abs(ready_seconds + held_seconds - seconds) > 1e-9
            or h.path + cards_laid != r.path or gorillas < 1""",
        """from rounds where (caller is not distinct from player) != coalesce(fate in ('called', 'faulty'), false)
            or (caller is not null and fate = 'uncalled')""",
    ],
    ids=["rounds add up to games", "hands go left", "holds match rounds", "the caller called"],
)
def test_the_raw_tables_agree_with_each_other(sql, mismatches):
    assert sql(f"select count(*) {mismatches}").iloc[0, 0] == 0


@pytest.mark.parametrize("table", ["games", "rounds", "holds"])
def test_raw_types_are_compact(folder, table):
    assert list(pd.read_parquet(folder / table)["player"].cat.categories) == NAMES
    for field in pq.read_table(folder / table).schema:
        may_be_wide = field.name in ("game", "win_share", "chance") or field.name.endswith("seconds")
        assert may_be_wide or str(field.type).startswith(("int8", "int16", "bool", "dictionary")), field
