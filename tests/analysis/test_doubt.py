"""Win rates for all that is known of the speeds."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal

import gorilla_sim as gs


def run(games=2000, **ann):
    players = [gs.Player("instant", name="Mum"), gs.Player("instant", name="Ann", **{"speed": 0.8} | ann)]
    return gs.run(players=players, games=games, risk_games=50, keep="summary")


@pytest.fixture(scope="module")
def doubtful():
    return run(doubt=0.15)


def test_the_range_is_that_of_the_win_rates_at_the_ends_of_the_doubt(doubtful):
    ends = [run(40_000, speed=0.8 * np.exp(z * 0.15)).summary["win_rate"][1] for z in (-1.96, 1.96)]
    mum, ann = doubtful.doubt.filter(like="win_rate").to_numpy()
    assert list(doubtful.doubt) == ["player", "win_rate", "win_rate_low", "win_rate_high"]
    assert ann[1:] == pytest.approx(ends, abs=0.02)
    assert mum == pytest.approx(1 - ann[[0, 2, 1]])


def test_luck_is_no_part_of_the_range():
    """A draw's 250 games leave its win rate 6 points from the truth, and this doubt moves it by under 2."""
    _, low, high = run(doubt=0.01).doubt.filter(like="win_rate").iloc[1]
    assert high - low < 0.05
    value, low, high = run(doubt=0).doubt.filter(like="win_rate").iloc[1]
    assert low < value < high < low + 0.007  # the luck of 100,000 games


def test_the_other_tables_are_those_of_the_stated_speeds(doubtful):
    plain = run()
    assert doubtful.tables.keys() - plain.tables.keys() == {"doubt"}
    for name, table in plain.tables.items():
        assert_frame_equal(doubtful.tables[name], table, check_exact=True, obj=name)


def test_it_leads_the_answer_and_is_told_apart_from_luck(cli):
    ran = cli("run", "-p", "Mum=instant", "-p", "Ann=instant", "--set", "players.Ann.doubt=0.2", "-n", 300, "-o", "a")
    results = gs.load("a")
    _, low, high = 100 * results.doubt.filter(like="win_rate").iloc[1]
    assert ran.out.startswith("Nobody is surely ahead") and "The ranges are doubt about the players' speeds" in ran.out
    assert f"({np.floor(low):.0f} to {np.ceil(high):.0f}%)" in ran.out
    assert "Win rates at the stated speeds" in Path("a/report.html").read_text(encoding="utf-8")
    bars = gs.plot.doubt(results, Figure().add_subplot()).patches
    assert [bars[1].get_x(), bars[1].get_x() + bars[1].get_width()] == pytest.approx([low / 100, high / 100])


def test_a_run_that_grows_has_the_doubt_of_one_that_was_long_from_the_start():
    options = {"players": ["instant", gs.Player("closer", doubt=0.3)], "risk_games": 0, "keep": "summary"}
    gs.run(**options, games=100, out="a", plots=False)
    gs.run(out="a", resume=True, games=101_000, plots=False)
    assert_frame_equal(gs.load("a").doubt, gs.run(**options, games=101_000, threads=1).doubt, check_exact=True)
