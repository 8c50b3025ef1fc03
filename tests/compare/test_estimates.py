"""Ties, intervals and speeds, on made-up games whose truth is known."""

from types import SimpleNamespace

import numpy as np
import pytest

from gorilla_sim.commands.compare.compute import (
    WinRates,
    against_mix,
    equal_speed,
    mix_tables,
    play_matrix,
    rank,
    replies_table,
)
from gorilla_sim.commands.compare.report import tied_for_best
from gorilla_sim.commands.compare.tournament import LOG_SPEEDS, Schedule, Tournament
from gorilla_sim.stats import Estimate

LOGS = np.array(LOG_SPEEDS)


def tournament(chance, strategies, seed, games=500, budget=30_000, size=3):
    """Strategies are numbers, and `own` wins with `chance(own, rivals)`. Half the luck is common to all line-ups."""

    def tally(job):
        lineups = job.task.lineups
        rng = np.random.default_rng(lineups[0].seed)
        luck = np.where(rng.random(job.games) < 0.5, rng.random(job.games), rng.random((strategies, job.games)))
        wins = 840 * np.array([luck[own] < chance(own, rivals) for own, *rivals in (t.players for t in lineups)])
        return {"games": np.array(job.games), "wins": wins.sum(axis=1), "products": wins @ wins.T}

    runner = SimpleNamespace(play=lambda jobs, label: [tally(job) for job in jobs])
    names = [f"s{number}" for number in range(strategies)]
    return Tournament(names, range(strategies), None, seed, Schedule(strategies, size, games, budget), runner)


@pytest.mark.parametrize("budget", [30_000, 140], ids=["every field", "a sample"])
def test_intervals_cover_the_true_difference_when_it_depends_on_the_rivals(budget):
    def chance(own, rivals):
        return 0.2 + 0.5 * (own == 0) * (min(rivals) == 0)

    truth, covered = 0.5 * (1 - (6 / 7) ** 2), 0
    for seed in range(200):
        rates = against_mix(tournament(chance, 7, seed, budget=budget), np.full(7, 1 / 7), 5600, "ranking")
        lead = rates.sums(np.eye(7)[0] - np.eye(7)[1])
        covered += lead.low <= truth <= lead.high
    assert rates.freedom == (19 if budget == 140 else rates.games - 28)
    assert 180 <= covered <= 198


def test_equal_strategies_are_all_tied_despite_the_many_comparisons():
    split = 0
    for seed in range(60):
        equals = tournament(lambda own, rivals: 0.5, 10, seed, size=2)
        split += rank(equals.names, against_mix(equals, np.full(10, 0.1), 2000, "ranking"))["ranking"]["rank"].max() > 1
    assert split <= 5  # each pair at 95% by itself would split more than half of them


def test_ties_do_not_chain():
    tables = rank(["c", "a", "b"], WinRates(np.array([0.20, 0.30, 0.25]), np.eye(3) * 0.02**2, 10**6, 10**6))
    ranking = tables["ranking"]
    assert ranking[["rank", "strategy", "tied_with"]].values.tolist() == [
        [1, "a", "b"],
        [1, "b", "a; c"],
        [3, "c", "b"],
    ]
    assert tied_for_best(ranking) == ["a", "b"]


def test_the_best_of_many_equal_replies_gains_nothing_when_measured_again():
    gains, beaten = [], 0
    for seed in range(10):
        equals = tournament(lambda own, rivals: 1 / 3, 8, seed)
        replies = replies_table(equals, play_matrix(equals))
        gains += list(replies["gain"])
        beaten += replies["beaten"].any()
    assert abs(np.mean(gains)) < 0.005  # in the games that picked them, they seem to gain about 0.03
    assert beaten <= 1


def test_a_play_off_finds_an_edge_too_small_for_the_matrix():
    strength = [0.5, 0.535, 0.1, 0.1, 0.1, 0.1]
    close = tournament(lambda own, rivals: strength[own], 6, seed=1)
    replies = replies_table(close, play_matrix(close))
    assert replies["reply"][:2].tolist() == ["s1", "s0"]
    assert replies["beaten"].tolist() == [True, False, True, True, True, True]
    assert replies["games"][:2].min() > 3 * replies["games"][2:].max()


def cycle(own, rivals):
    return 0.4 + 0.1 * sum((0, 1, -1)[(own - rival) % 3] for rival in rivals) if own < 3 else 0.1


def test_noisy_rock_paper_scissors_gives_thirds_and_little_regret():
    tables = mix_tables(tournament(cycle, 5, seed=1, games=20_000), first=0)
    assert tables["mix"]["share"].tolist() == pytest.approx([1 / 3] * 3 + [0, 0], abs=0.03)
    shares = tables["mix"]["share"].to_numpy()[:3]
    true_regret = 0.2 * (np.roll(shares, 1) - np.roll(shares, -1)).max()
    assert tables["regret"]["regret_low"][0] <= true_regret <= tables["regret"]["regret_high"][0] < 0.015


def test_a_mix_that_the_budget_left_unstable_shows_its_regret():
    tables = mix_tables(tournament(cycle, 5, seed=1, games=2000, budget=15), first=0)
    assert tables["regret"]["regret_low"][0] < 0.2 < tables["regret"]["regret_high"][0]
    assert tables["regret"]["regret_low"][0] > 0


def speed_of(lead, reach=0.002):
    return equal_speed(LOGS, Estimate(lead, lead - reach, lead + reach))


@pytest.mark.parametrize("speed", [0.55, 0.7, 0.94, 1.0, 1.01, 1.4])
def test_the_equal_speed_is_read_off_a_bent_curve(speed):
    def win_rate(log):
        return 1 / (1 + 3 * np.exp(-3.5 * log))

    found, low, high = speed_of(win_rate(LOGS) - win_rate(np.log(speed)))
    assert found == pytest.approx(speed, rel=0.004) and low < speed < high < 1.04 * low


@pytest.mark.parametrize(
    ("lead", "low", "high"),
    [
        ((LOGS - np.log(0.94)) / 2, 0.936, 0.944),
        (LOGS / 2, 0.996, 1.004),
        (LOGS / 10 + 0.2, 0, 0.333),
        (LOGS / 10 - 0.2, 3.004, np.inf),
        (-LOGS / 2, np.nan, np.nan),
        (LOGS * 0, np.nan, np.nan),
        (LOGS / 1000, 0, np.inf),
    ],
)
def test_a_speed_off_the_scale_has_an_open_interval_and_one_that_measures_nothing_has_none(lead, low, high):
    assert speed_of(lead)[1:] == pytest.approx((low, high), abs=0.001, nan_ok=True)
