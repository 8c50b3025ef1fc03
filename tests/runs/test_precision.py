import pytest

import gorilla_sim as gs


def reach(results):
    summary = results.summary
    return max(*(summary.win_rate_high - summary.win_rate), *(summary.win_rate - summary.win_rate_low))


def test_it_stops_at_the_first_look_that_is_precise_enough_and_says_so(cli, run, assert_same):
    status, _, err = cli("run", "--precision", "2%", "--risk-games", 0, "--out", "a", "--no-plots")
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
    _, _, err = cli("run", "--precision", 0.02, "-n", 1234, "--risk-games", 1300, "--out", "a", "--no-plots")
    assert (gs.load("a").info["stopped"], gs.load("a").info["games"]) == ("games", 1234)
    assert "short of the precision" in err
    for options in ({"games": "1M"}, {}, {"precision": 0.015}):
        resumed = run(out="a", resume=True, **options)
        assert_same(run(precision=options.get("precision", 0.02), risk_games=1300), resumed)


@pytest.mark.parametrize(
    ("players", "precision"), [(["instant", "hold_cards"], 0.025), (["instant@child", "instant@expert"], 0.009)]
)
@pytest.mark.thorough
def test_intervals_still_cover_95_percent(run, players, precision):
    """A rare win is the hard case: a lucky streak of losses narrows the interval, and so stops the run."""
    experiment = gs.Experiment(players)
    rate = run(experiment, games=500_000, seed=0, keep="summary").summary["win_rate"][0]
    trials = [run(experiment, precision=precision, seed=seed, keep="summary").summary.iloc[0] for seed in range(1, 201)]
    assert len({trial["games"] for trial in trials}) > 1
    covered = sum(trial["win_rate_low"] <= rate <= trial["win_rate_high"] for trial in trials)
    assert covered / len(trials) == pytest.approx(0.95, abs=0.035)
