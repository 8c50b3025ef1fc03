"""Intervals against known values. Coverage is worked out exactly where the outcomes can be listed."""

import numpy as np
import pytest
from scipy import stats

import gorilla_sim as gs
from gorilla_sim.analysis.summary import differences_table, widest_half_width
from gorilla_sim.stats import fresh_seed, mean, mean_by_game, share, share_by_game, win_difference, win_rate

TRIALS = 4000


def covered(estimate, truth):
    return (estimate.low <= truth) & (truth <= estimate.high)


def sums(x):
    return x.sum(axis=-1), (x * x).sum(axis=-1), x.shape[-1]


def sums_by_game(x, n):
    return [terms.sum(axis=-1) for terms in (x, x * x, x * n, n, n * n)]


@pytest.mark.parametrize(("games", "most_on_average"), [(1, 1), (3, 0.99), (10, 0.975), (100, 0.96), (1000, 0.955)])
def test_a_share_is_covered_at_every_true_rate(games, most_on_average):
    hits, truths = np.arange(games + 1), np.linspace(0.0005, 0.9995, 400)[:, None]
    coverage = (stats.binom.pmf(hits, games, truths) * covered(share(hits, games), truths)).sum(axis=1)
    assert coverage.min() > 0.92
    assert 0.948 < coverage.mean() < most_on_average


def test_without_ties_a_win_rate_has_wilsons_interval():
    wilson = stats.binomtest(250, 1000).proportion_ci(method="wilson")
    assert tuple(win_rate(250 * 840, 250 * 840**2, 1000)) == pytest.approx((0.25, *wilson))


def test_ten_games_of_one_outcome_prove_little():
    assert tuple(win_rate(0, 0, 10)) == pytest.approx((0, 0, 0.2775), abs=1e-4)
    assert tuple(win_rate(8400, 8400 * 840, 10)) == pytest.approx((1, 0.7225, 1), abs=1e-4)
    all_tied = win_rate(4200, 4200 * 420, 10)
    assert all_tied.low < 0.35 < 0.65 < all_tied.high


@pytest.mark.parametrize("chances", [(0.72, 0.04, 0.01, 0.23), (0.2, 0.6, 0.1, 0.1), (0.97, 0.02, 0, 0.01)])
@pytest.mark.parametrize(("games", "most"), [(10, 0.995), (1000, 0.965)])
def test_a_win_rate_with_ties_is_covered(chances, games, most):
    shares = np.array([0, 420, 280, 840])
    counts = np.random.default_rng(1).multinomial(games, chances, TRIALS)
    estimate = win_rate(counts @ shares, counts @ shares**2, games)
    assert 0.935 < covered(estimate, shares @ chances / 840).mean() < most


@pytest.mark.parametrize("games", [1, 5, 10, 100, 10_000])
@pytest.mark.parametrize("chances", [(0.2, 0.3), (0, 0.0003), (0, 0.03), (0.01, 0.01), (0.18, 0.82), (0.5, 0.5)])
def test_a_paired_difference_is_covered_however_few_pairs_differ(chances, games):
    worse, better, _ = np.random.default_rng(2).multinomial(games, [*chances, 1 - sum(chances)], TRIALS).T
    estimate = win_difference((better - worse) * 840, (better + worse) * 840**2, games)
    coverage = covered(estimate, chances[1] - chances[0]).mean()
    assert coverage > 0.935
    assert coverage < 0.965 or games * sum(chances) < 100


def test_a_difference_is_not_known_to_be_zero_because_no_pair_differed():
    assert tuple(win_difference(0, 0, 1000)) == pytest.approx((0, -0.0034, 0.0034), abs=1e-4)


@pytest.mark.parametrize("games", [10, 300])
def test_a_mean_score_is_covered(games):
    scores = np.random.default_rng(3).negative_binomial(5, 0.25, (TRIALS, games))
    assert 0.93 < covered(mean(*sums(scores), jump=5), 15).mean() < 0.965


def test_a_rare_cost_is_covered_though_most_samples_never_see_it():
    faults = 8 * (np.random.default_rng(4).random((TRIALS, 10)) < 0.04)
    assert covered(mean(*sums(faults), jump=5), 0.32).mean() > 0.95


@pytest.mark.parametrize(("games", "most"), [(10, 0.985), (300, 0.965)])
def test_ratios_take_the_game_as_the_unit(games, most):
    random = np.random.default_rng(5)
    holds = random.integers(0, 6, (TRIALS, games))
    scoops = random.binomial(holds, random.beta(0.3, 0.7, holds.shape))  # holds of one game tend to end alike
    by_game = sums_by_game(scoops, holds)
    assert 0.935 < covered(share_by_game(*by_game), 0.3).mean() < most
    assert covered(mean_by_game(*by_game), 0.3).mean() > 0.935
    assert covered(share(scoops.sum(axis=1), holds.sum(axis=1)), 0.3).mean() < 0.9


def test_one_game_leaves_a_mean_anywhere_within_its_limits():
    assert tuple(mean(17, 289, 1, limits=(0, 85))) == (17, 0, 85)


def test_nothing_seen_gives_no_estimate():
    for estimate in (share(0, 0), win_difference(0, 0, 0), mean(0, 0, 0), mean_by_game(0, 0, 0, 0, 0)):
        assert np.isnan(estimate).all()


def test_a_hundred_billion_games_lose_no_digit():
    games = np.int64(10**11)
    rate = win_rate(games // 4 * 840, games // 4 * 840**2, games)
    assert rate.high - rate.low == pytest.approx(2 * 1.959964 * (0.25 * 0.75 / 1e11) ** 0.5, rel=1e-6)
    # One game in all of them scores 1,779 and not 1,780. Floats would round that away, and int64 would wrap.
    score = mean(games * 1780 - 1, games * 1780**2 - 3559, games, jump=0)
    assert score.high - score.low == pytest.approx(2 * 1.959964e-11, rel=0.02)


def totals_of(winners):
    """The totals of games that each player won alone so many times."""
    wins = np.zeros((len(winners), len(winners), 9), np.int64)
    wins[:, 0, 1], wins[:, 0, 0] = winners, sum(winners) - np.array(winners)
    return {"wins": wins, "games": np.array(sum(winners))}


def test_among_equals_few_runs_show_any_pair_to_differ():
    experiment = gs.Experiment(players=["instant"] * 8).stored()
    runs = np.random.default_rng(6).multinomial(2000, [1 / 8] * 8, 400)
    claims = [(differences_table(experiment, totals_of(run))["difference_low"] > 0).any() for run in runs]
    assert 0.01 < np.mean(claims) < 0.06


def test_precision_is_that_of_the_least_known_rate():
    assert widest_half_width(totals_of([5000, 4000, 1000])) == pytest.approx(0.0098, abs=1e-5)
    assert widest_half_width(totals_of([0, 0])) == 1


def test_fresh_seeds_are_fixed_distinct_and_in_range():
    seeds = [fresh_seed(seed, purpose) for seed in (0, 1, 2**63 - 1) for purpose in ("check", "search")]
    assert len(set(seeds)) == 6
    assert all(1 < seed < 2**63 for seed in seeds)
    assert fresh_seed(1, "check") == seeds[2]
