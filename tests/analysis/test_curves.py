"""The risk of holding, and the intervals of short runs of real games."""

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs
from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import game_figures, points_table, summary_table
from gorilla_sim.commands.run.curves import ForceHolds, risk_table
from gorilla_sim.engine.records import SQUARE_SPLIT
from gorilla_sim.stats import Estimate, PlayPaired, paired_difference, paired_win_rates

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


def test_the_largest_gains_do_not_overflow_in_a_hundred_billion_games():
    experiment = gs.Experiment(players=["instant"] * 2, risk={"hold_seconds": [0, 1], "players": ["instant"]})
    games, square = 10**11, (15 * 840) ** 2  # fifteen holds a game, which all win or all lose it
    outcomes = np.zeros((2, 2, 3, 4), np.int64)
    outcomes[0, 1, 1] = 0, games * (square % 2**SQUARE_SPLIT), games * (square >> SQUARE_SPLIT), 0
    tally = {"holds": np.array([[15 * games, 225 * games]] * 2), "outcomes": outcomes}
    assert risk_table(experiment.stored(), tally)["win_gain_high"][1] == pytest.approx(1.959964 / games**0.5)


@pytest.mark.parametrize(("games", "most"), [(10, 0.999), (300, 0.975)])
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
