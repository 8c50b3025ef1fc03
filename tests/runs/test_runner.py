"""The runner alone, on a task whose right answer is arithmetic."""

import random
import threading
import time
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gorilla_sim.runner.runner import UNCOUNTED, Batch, Job, Progress, Runner, Threads, next_look
from gorilla_sim.store.store import Store
from gorilla_sim.store.tables import Checkpoints


@dataclass
class AddUp:
    """Its tally is the count and the sum of the games' numbers."""

    max_batch: int = 10**6
    before: object = lambda games: None
    seen: list = field(default_factory=list)
    lineups = stand_ins = ()
    needs_views = False

    def __call__(self, games):
        self.seen.append(games)
        self.before(games)
        return Batch({"sums": np.array([len(games), (games[0] + games[-1]) * len(games) // 2])})


def right(games):
    return [games, games * (games - 1) // 2]


def dawdle(games):
    time.sleep(random.Random(games.start).random() / 500)


@pytest.fixture
def pool():
    with closing(Threads(3)) as threads:
        yield threads


def test_each_game_is_played_once_in_batches_no_larger_than_the_task_allows(pool):
    task = AddUp(max_batch=37, before=dawdle)
    (tally,) = Runner(pool).play([Job("a", task, 5000)], "")
    assert list(tally["sums"]) == right(5000)
    assert sorted(game for batch in task.seen for game in batch) == list(range(5000))
    assert max(map(len, task.seen)) == 37


def test_thousands_of_small_jobs_take_one_batch_each_and_come_back_in_order(pool):
    task = AddUp()
    tallies = Runner(pool).play([Job(str(n), task, n % 500) for n in range(3000)], "")
    assert [list(tally.get("sums", [0, 0])) for tally in tallies] == [right(n % 500) for n in range(3000)]
    assert len(task.seen) == 3000 - 6


def test_only_missing_games_are_played_and_earlier_counts_stay_exact(pool):
    runner, task = Runner(pool), AddUp()
    for games in (100, 400, 100, 400):
        (tally,) = runner.play([Job("a", task, games)], "")
        assert list(tally["sums"]) == right(games)
    assert task.seen == [range(100), range(100, 400)]
    fewer, twice, again = runner.play([Job("a", task, 250), Job("b", task, 9), Job("b", task, 9)], "")
    assert [list(tally["sums"]) for tally in (fewer, twice, again)] == [right(250), right(9), right(9)]
    assert len(task.seen) == 4


def test_a_sum_that_a_checkpoint_lacks_is_not_given_for_only_the_later_games(pool):
    store = Store()
    store.checkpoints.note("a", 100, {"sums": np.array(right(100))}, final=True)

    class AddsMore(AddUp):
        def __call__(self, games):
            return Batch(super().__call__(games).tally | {"new": np.array(len(games))})

    (tally,) = Runner(pool, store).play([Job("a", AddsMore(), 300)], "")
    assert {name: list(sums) for name, sums in tally.items()} == {"sums": right(300)}


def test_work_in_flight_is_bounded_while_one_batch_is_stuck(pool):
    task, free = AddUp(max_batch=10), threading.Event()
    task.before = lambda games: games.start == 10 and free.wait()
    begun = []
    threading.Timer(0.3, lambda: (begun.append(len(task.seen)), free.set())).start()
    Runner(pool).play([Job("a", task, 2000)], "")
    assert begun[0] <= 1 + UNCOUNTED * pool.width()


def test_the_earliest_failure_is_raised_and_the_games_before_it_are_kept(pool):
    def fail(games):
        if games.start >= 50:
            time.sleep(0.05 if games.start == 50 else 0)
            raise ValueError(f"game {games.start}")

    runner = Runner(pool)
    with pytest.raises(ValueError, match="game 50"):
        runner.play([Job("a", AddUp(10, fail), 1000)], "")
    mended = AddUp()
    assert list(runner.play([Job("a", mended, 1000)], "")[0]["sums"]) == right(1000)
    assert mended.seen == [range(50, 1000)]


def test_progress_counts_every_game_and_those_played_before(pool):
    class Counter(Progress):
        def start(self, label, total, done):
            self.stage, self.games = (label, total, done), done

        def advance(self, games):
            self.games += games

    runner = Runner(pool, progress=(counter := Counter()))
    runner.play([Job("a", AddUp(), 300)], "first")
    runner.play([Job("a", AddUp(64), 1000), Job("b", AddUp(), 50)], "second")
    assert (counter.stage, counter.games) == (("second", 1050, 300), 1050)


@pytest.mark.parametrize("max_batch", [77, 10**6])
def test_an_early_stop_falls_on_a_fixed_look(pool, max_batch):
    job = Job("a", AddUp(max_batch, dawdle), 10**9)
    games, tally = Runner(pool).play_until(job, "", lambda tally: tally["sums"][0] > 2500)
    assert (games, list(tally["sums"])) == (2600, right(2600))


def test_looks_are_at_most_a_tenth_apart():
    looks = [next_look(0)]
    while looks[-1] < 10**11:
        looks.append(next_look(looks[-1]))
    assert looks[:3] == [1000, 1100, 1200]
    assert all(1.05 <= ratio <= 1.1 for ratio in np.divide(looks[1:], looks[:-1]))


@settings(max_examples=30)
@given(st.dictionaries(st.text("aé."), arrays(np.int64, array_shapes(min_dims=0, min_side=0)), min_size=1, max_size=3))
def test_checkpoints_give_back_any_tally_exactly(tally):
    checkpoints = Checkpoints()
    checkpoints.note("a", 7, tally, final=True)
    games, read = Checkpoints.from_parquet(checkpoints.to_parquet()).nearest("a", 9)
    assert (games, list(read)) == (7, list(tally))
    for name, array in tally.items():
        np.testing.assert_array_equal(read[name], array, strict=True)
