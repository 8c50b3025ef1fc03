"""However the batches are cut and come back, each game is played once and counted in order."""

import random
import threading
import time
from itertools import pairwise

import pytest

import gorilla_sim as gs
from tests.runs import seams


@pytest.fixture
def batches(monkeypatch):
    """The games of each batch that has begun. They take uneven times, and so overtake each other."""
    begun = []

    def dawdle(games):
        begun.append(games)
        time.sleep(random.Random(games.start).random() / 500)

    seams.before_playing(monkeypatch.setattr, dawdle)
    return begun


def test_each_game_is_played_once(run, assert_same, batches_of, batches):
    expected = run(games=2000)
    batches.clear()
    batches_of(37)
    assert_same(expected, run(games=2000, threads=3))
    assert sorted(game for batch in batches for game in batch) == list(range(2000))


def test_a_batch_is_no_larger_than_its_raw_tables_allow(run, batches):
    run(games=20_000, risk_games=0, keep="all", threads=1, set={"rules.deck.gorilla": 15})
    assert 1000 < max(map(len, batches)) * 4 * 15 <= 2**18


def test_many_small_jobs_take_one_batch_each_and_come_back_in_order(run, batches):
    swept = gs.sweep(vary={"players.1.head_start": list(range(40))}, games=30, threads=3).sweep
    assert batches == [range(30)] * 40
    alone = run(games=30, set={"players.1.head_start": 17}).summary
    assert list(swept.loc[swept["players.1.head_start"] == 17, "mean_score"]) == list(alone["mean_score"])


def test_only_missing_games_are_played_and_earlier_counts_stay_exact(assert_same, batches):
    def sweep(games, **options):
        return gs.sweep(vary="rules.min_path=1,2", games=games, plots=False, **options)

    expected = {games: sweep(games) for games in (100, 400, 250)}
    batches.clear()
    for games in (100, 400, 100, 400, 250):
        assert_same(expected[games], sweep(games, out="a", resume=True))
    assert batches[::2] == [range(100), range(100, 400), range(100, 250)]


def test_work_in_flight_is_bounded_while_one_batch_is_stuck(run, batches_of, monkeypatch):
    begun, free, seen = [], threading.Event(), []

    def stick(games):
        begun.append(games)
        if games.start == 10:
            threading.Timer(0.3, lambda: (seen.append(len(begun)), free.set())).start()
            free.wait()

    batches_of(10)
    seams.before_playing(monkeypatch.setattr, stick)
    run(games=500, keep="summary", threads=3)
    assert seen[0] <= 1 + 4 * 3


def test_the_earliest_failure_is_raised_and_the_games_before_it_are_kept(run, batches_of, watch_games, monkeypatch):
    def fail(games):
        if games.start >= 50:
            time.sleep(0.05 if games.start == 50 else 0)
            raise ValueError(f"game {games.start}")

    batches_of(10)
    with monkeypatch.context() as patch, pytest.raises(ValueError, match="game 50"):
        seams.before_playing(patch.setattr, fail)
        run(games=100, threads=3, out="a")
    played = watch_games()
    run(out="a", resume=True)
    assert played == list(range(50, 100))


def test_an_early_stop_falls_on_fixed_looks_at_most_a_tenth_apart(run, batches):
    played = run(precision=0.005, keep="summary", threads=1).info["games"]
    looks = sorted(batch.stop for batch in batches)
    assert looks[:3] == [1000, 1100, 1200]
    assert played in looks
    assert all(later <= 1.1 * earlier for earlier, later in pairwise(looks))


@pytest.mark.thorough
def test_it_plays_where_numba_is_told_to_compile_nothing(start, patient, run, assert_same, monkeypatch):
    """The strategy is new each time, so that it is not in the cache."""
    patient.write_text(patient.read_text().replace("view.lead > 0", f"min(view.lead, {time.time_ns()}) > 0"))
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    process = start("run", "-p", patient, "-p", "never", "-n", 50, "--risk-games", 0, "--no-plots", "--out", "a")
    assert process.wait(120) == 0, process.stderr.read()
    monkeypatch.delenv("NUMBA_DISABLE_JIT")
    assert_same(run(players=["patient.py", "never"], games=50), gs.load("a"))
