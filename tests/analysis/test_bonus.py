"""A bonus reaches every table, also where it takes banks below 0."""

from pathlib import Path

import numpy as np
import pytest

import gorilla_sim as gs
from tests.runs.seams import draw_nothing

PLAYERS = ["Ann=instant", "Ben=hold_seconds:2", "Cy=never"]


@pytest.mark.parametrize("bonus", ["-100", "100 if called else -100"])
def test_the_tables_are_those_of_the_raw_games(bonus, monkeypatch):
    draw_nothing(monkeypatch.setattr)
    results = gs.run(players=PLAYERS, games=300, set={"rules.bonus": bonus}, keep="all", out="a")
    games, summary = results.games, results.summary.set_index("player")
    means = games.groupby("player", observed=True)[["score", "bonus_points"]].mean()
    points = results.points.pivot(index="player", columns="source", values="points")
    assert games["score"].min() < -300
    assert summary["mean_score"].tolist() == pytest.approx(means["score"].tolist())
    assert points["bonus"].tolist() == pytest.approx(means["bonus_points"].tolist())
    assert points.drop(columns="faults").sum(axis=1).tolist() == pytest.approx(means["score"].tolist())

    second, best = np.sort(games.pivot(index="game", columns="player", values="score")).T[-2:]
    assert results.margins["games"].tolist() == np.bincount(best - second).tolist()
    winners = games.sort_values("score", kind="stable").groupby("game").last()
    from_cards = winners["score"] - winners["bonus_points"]
    assert results.info["close_games"][0] == pytest.approx(np.mean(best - second <= from_cards / 10))
    for name, table in results.tables.items():
        for column in (column[:-4] for column in table if column.endswith("_low")):
            known = table.dropna(subset=column)
            assert known[column].between(known[f"{column}_low"], known[f"{column}_high"]).all(), (name, column)
    assert "Bonus" in Path("a/report.html").read_text(encoding="utf-8")


def test_without_one_no_table_mentions_it():
    results = gs.run(players=PLAYERS, games=10, risk_games=0)
    assert "bonus" not in set(results.points["source"])
    assert "bonus_points" not in results.games
