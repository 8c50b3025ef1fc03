"""Intervals against known values. Coverage is worked out exactly where the outcomes can be listed.

These go behind the public names: they need thousands of samples, or a hundred billion games.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gorilla_sim as gs
from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import differences_table, game_figures, points_table, summary_table, widest_half_width
from gorilla_sim.commands.run.curves import Curves, ForceHolds
from gorilla_sim.engine.records import SQUARE_SPLIT
from gorilla_sim.stats import (
    Estimate,
    PlayPaired,
    fresh_seed,
    mean,
    mean_by_game,
    paired_difference,
    paired_win_rates,
    share,
    share_by_game,
    win_difference,
    win_rate,
)

TRIALS = 4000
PLAYERS = ["Ann=instant", "Ben=hold_seconds:2", "Cy=coin@child"]


def risk_table(experiment, tally):
    return Curves.whole(experiment, 1, tally).risk()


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


def test_the_best_holds_are_rows_of_the_curves_of_a_fresh_seed():
    options = {"players": ["instant"] * 2, "games": 1000, "set": {"rules.bonus": "3 * called * laid_since_ready"}}
    keys = ["player", "situation", "unit", "hold"]
    best = gs.run(**options, keep="summary").best_holds.set_index(keys)
    fresh = gs.run(**options, keep="summary", seed=fresh_seed(1, "best holds")).holding.set_index(keys)
    assert len(best)
    pd.testing.assert_frame_equal(best, fresh.loc[best.index], check_exact=True)


def test_the_largest_gains_do_not_overflow_in_a_hundred_billion_games():
    experiment = gs.Experiment(players=["instant"] * 2, risk={"hold_seconds": [0, 1], "players": ["instant"]})
    games, square = 10**11, (15 * 840) ** 2  # fifteen holds a game, which all win or all lose it
    outcomes = np.zeros((2, 1, 2, 3, 4), np.int64)
    outcomes[0, 0, 1, 1] = 0, games * (square % 2**SQUARE_SPLIT), games * (square >> SQUARE_SPLIT), 0
    tally = {"holds": np.array([[[15 * games, 225 * games]]] * 2), "outcomes": outcomes}
    risk = Curves(experiment.stored(), games, tally, ["all"], [0, 1]).risk()
    assert risk["win_gain_high"][1] == pytest.approx(1.959964 / games**0.5)


@pytest.mark.parametrize(("games", "most"), [(10, 0.999), (300, 0.975)])
@pytest.mark.thorough
def test_short_runs_cover_what_a_long_one_finds(games, most):
    experiment = gs.Experiment(players=PLAYERS, risk={"hold_seconds": [0, 2]})
    lineup, stored, runs = experiment.lineup(), experiment.stored(), 200
    tasks = {summary_table: PlayGames(lineup, "abc"), risk_table: ForceHolds.of(experiment)}
    for table, task in tasks.items():
        truth = table(stored, task(range(10**6, 10**6 + 30_000)).tally)
        short = pd.concat(table(stored, task(range(at * games, (at + 1) * games)).tally) for at in range(runs))
        short = short.query("hold_seconds > 0") if table is risk_table else short
        for column in (column[:-4] for column in short if column.endswith("_low")):
            known = truth.loc[short.index, column].to_numpy()
            coverage = ((short[f"{column}_low"] <= known) & (known <= short[f"{column}_high"])).mean()
            assert 0.925 < coverage < most or (coverage == 1 and games == 10), (column, coverage)


@pytest.mark.parametrize(("games", "bonus"), [(4, None), (10, "-50 * faulty")])
@pytest.mark.thorough
def test_the_means_of_a_few_real_games_cover_what_a_long_run_finds(games, bonus):
    experiment = gs.Experiment(players=PLAYERS, rules={"bonus": bonus})
    play, stored = PlayGames(experiment.lineup(), ()), experiment.stored()

    def means(first, games):
        totals = play(range(first, first + games)).tally
        whole, scores, points = (make(stored, totals) for make in (game_figures, summary_table, points_table))
        whole = {name: figure for name, figure in whole.items() if name.startswith("mean_")}
        names = [*whole, *["score"] * len(scores), *points["source"]]
        parts = [*whole.values(), Estimate.of(scores, "mean_score"), Estimate.of(points, "points")]
        return names, np.column_stack(parts)

    names, (truth, *_) = means(0, 100_000)
    _, low, high = np.stack([means(first, games)[1] for first in range(0, 600 * games, games)], axis=1)
    coverage = pd.Series(((low <= truth) & (truth <= high)).mean(axis=0)).groupby(names).mean()
    assert coverage.min() > 0.93, coverage
    assert bonus or coverage[["mean_seconds", "mean_margin", "path"]].max() < 0.985, coverage


def test_paired_games_give_each_win_rate_and_tighter_differences():
    experiments = [gs.Experiment(players=["instant", rival], games=4000) for rival in ("instant", "closer", "never")]
    tally = PlayPaired([experiment.lineup() for experiment in experiments], player=1)(range(4000)).tally
    alone = [gs.run(experiment, keep="games", risk_games=0) for experiment in experiments]
    rates = paired_win_rates(tally)
    assert np.transpose(rates).tolist() == [
        results.summary.filter(like="win_rate").iloc[1].tolist() for results in alone
    ]

    instant, closer, _ = (results.games["win_share"][1::2] for results in alone)
    value, low, high = paired_difference(tally, [0, 1], 0)
    assert (value[0], low[0], high[0]) == (0, 0, 0)
    assert value[1] == pytest.approx((closer - instant).mean())
    assert high[1] - value[1] == pytest.approx(1.96 * (closer - instant).sem(), rel=0.03)
    assert high[1] - low[1] < (rates.high[1] - rates.low[1]) / 2
