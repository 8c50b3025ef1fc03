"""The risk of holding, and the tables of very short runs."""

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs

PLAYERS = ["Ann=instant", "Ben=hold_seconds:2", "Cy=coin@child"]


def run(players=PLAYERS, **keys):
    return gs.run(gs.Experiment(players=players, **keys), keep="summary")


def test_holding_for_the_time_that_a_strategy_holds_anyway_gives_its_scooped_share():
    results = run(games=3000)
    risk, summary = results.risk.set_index(["player", "hold_seconds"]), results.summary.set_index("player")
    for player, seconds in (("Ann", 0), ("Ben", 2)):
        assert risk.loc[(player, seconds)].filter(like="risk").tolist() == (
            summary.loc[player].filter(like="scooped_share").tolist()
        )
    assert (risk.xs(0, level="hold_seconds").filter(like="gain") == 0).all(axis=None)
    assert (risk["risk"].groupby("player").diff().dropna() > 0).all()


def test_a_players_curves_do_not_depend_on_who_else_is_forced():
    everyone, one = run(games=300).risk, run(games=300, risk={"players": ["Ben"]}).risk
    pd.testing.assert_frame_equal(one, everyone[everyone["player"] == "Ben"].reset_index(drop=True))


def test_skipping_the_forced_curves_leaves_their_columns():
    skipped = run(games=10, risk={"games": 0}).risk
    assert skipped.empty
    assert list(skipped.columns) == list(run(games=10).risk.columns)


def test_a_player_with_no_holds_has_no_estimates_of_them():
    results = run(["instant", gs.Player("instant", name="Late", start_delay=60)], games=20, rules={"round_limit": 30})
    for table, like in (("summary", "scooped"), ("risk", "risk|gain"), ("fates", "share")):
        frame = results.tables[table]
        missing = frame.filter(regex=like).isna()
        assert missing.all(axis=1).tolist() == missing.any(axis=1).tolist() == (frame["player"] == "Late").tolist()


def test_holds_of_over_a_minute_are_counted_at_the_round_limit():
    fates = run([gs.Player("never", speed=0.2)] * 2, games=20, risk={"games": 0}).fates
    ended = fates.groupby("hold_seconds")["share"].sum() / 2
    assert ended.index[-2:].tolist() == [60, 600]
    assert ended[60] < ended[600] == pytest.approx(1)


@pytest.mark.parametrize("games", [1, 2, 10])
def test_every_interval_of_a_tiny_run_is_finite_and_has_width(games):
    for name, table in run(games=games).tables.items():
        table = table.query("hold_seconds > 0") if name == "risk" else table
        table = table.query("hold > 0") if "hold" in table else table
        for column in (column[:-4] for column in table if column.endswith("_low")):
            value, low, high = table[[column, f"{column}_low", f"{column}_high"]].dropna(subset=column).to_numpy().T
            assert (np.isfinite(high - low) & (low <= value) & (value <= high) & (low < high)).all(), (name, column)
