from contextlib import closing

import numpy as np
import pytest

import gorilla_sim as gs
from gorilla_sim.analysis.summary import widest_half_width, win_rates
from gorilla_sim.runner.runner import Batch, Job, Runner, Threads


def reach(results):
    summary = results.summary
    return max(*(summary.win_rate_high - summary.win_rate), *(summary.win_rate - summary.win_rate_low))


def test_it_stops_at_the_first_look_that_is_precise_enough_and_says_so(cli, run, assert_same):
    status, _, err = cli("run", "--precision", "2%", "--risk-games", 200, "--out", "a", "--no-plots")
    results = gs.load("a")
    assert (status, results.info["stopped"], results.info["games"]) == (0, "precision", 2400)
    assert "Stopped after 2,400 games" in err
    assert reach(results) <= 0.02 < reach(run(games=2200))
    assert_same(run(games=2400), results)


def test_it_stops_at_the_same_game_whatever_the_threads_and_batches(run, assert_same, batches_of):
    expected = run(precision=0.02, threads=1)
    batches_of(97)
    assert_same(expected, run(precision=0.02, threads=4))


def test_games_is_the_most_to_play_and_resuming_ends_at_the_same_game(cli, run, assert_same):
    _, _, err = cli("run", "--precision", 0.02, "-n", 1234, "--risk-games", 2000, "--out", "a", "--no-plots")
    assert (gs.load("a").info["stopped"], gs.load("a").info["games"]) == ("games", 1234)
    assert "short of the precision" in err
    for options in ({"games": "1M"}, {}, {"precision": 0.015}):
        resumed = run(out="a", resume=True, risk_games=None, **options)
        assert_same(run(precision=options.get("precision", 0.02), risk_games=2000), resumed)


class Coins:
    """Two players' totals for games of which the first wins a known share."""

    lineups = stand_ins = ()
    needs_views = False
    max_batch = 10**6

    def __init__(self, rate, seed):
        self.won = np.random.default_rng(seed).random(4000) < rate

    def __call__(self, games):
        first, wins = self.won[games.start : games.stop].sum(), np.zeros((2, 2, 9), np.int64)
        wins[0, 1, 1] = wins[1, 0, 0] = first
        wins[0, 1, 0] = wins[1, 0, 1] = len(games) - first
        return Batch({"wins": wins, "games": np.array(len(games))})


@pytest.mark.parametrize(("rate", "precision"), [(0.4, 0.025), (0.03, 0.01)])
def test_intervals_still_cover_95_percent(rate, precision):
    """A rare win is the hard case: a lucky streak of losses narrows the interval, and so stops the run."""
    trials, covered, stops = 600, 0, set()
    with closing(Threads(1)) as pool:
        for seed in range(trials):
            job = Job("a", Coins(rate, seed), 4000)
            games, totals = Runner(pool).play_until(job, "", lambda totals: widest_half_width(totals) <= precision)
            _, low, high = win_rates(totals)
            covered += low[0] <= rate <= high[0]
            stops.add(games)
    assert len(stops) > 1
    assert max(stops) < 4000
    assert covered / trials == pytest.approx(0.95, abs=0.025)
