"""Ties, intervals, stable mixes and speeds, on made-up games whose truth is known."""

from itertools import combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs
from tests.runs import seams

RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
UNEVEN = [[0, -1, 3], [1, 0, -2], [-3, 2, 0]]


@pytest.fixture
def compare(monkeypatch):
    """Strategies are numbers, and `own` wins with `chance(own, rivals)`. With no seed each wins just so often.

    At a table of the yardstick they win half their games, and the yardstick wins `lead(ln(speed))` more.
    """

    def run(chance, strategies, rivals=2, *, seed=None, lead=lambda log: log / 4, games=10**6, **options):
        def chance_at(table):
            own, *others = (player.strategy.parameters.get("cards") for player in table)
            if others[0] is None:
                return 0.5 + (lead(np.log(table[0].speed)) if own is None else 0)
            return chance(own, tuple(others))

        def tally(tables, stream, games):
            chances = np.array([chance_at(table) for table in tables])
            if seed is None:
                return games * chances, games * (np.outer(chances, chances) + np.diag(chances * (1 - chances)))
            rng = np.random.default_rng(stream)  # half the luck is common to all the tables
            luck = np.where(rng.random(games) < 0.5, rng.random(games), rng.random((len(tables), games)))
            wins = (luck < chances[:, None]).astype(float)
            return wins.sum(axis=1), wins @ wins.T

        seams.make_up_games(monkeypatch.setattr, tally)
        specs = [f"s{number}=hold_cards:{number}" for number in range(strategies)]
        return gs.compare(specs, table_size=rivals + 1, games=games, seed=seed, threads=1, **options)

    return run


def against_each(matrix):
    return lambda own, rivals: 0.5 + sum(matrix[own][rival] for rival in rivals) / 32


def shares(results):
    return results.mix["share"].tolist()


@pytest.mark.parametrize(("budget", "fields"), [(30_000, 28), (140, 20)], ids=["every field", "a sample"])
def test_intervals_hold_when_wins_depend_on_the_rivals_and_equals_are_tied_despite_their_many_pairs(
    compare, budget, fields
):
    def chance(own, rivals):
        return 0.2 + 0.5 * (own in rivals)

    runs = [compare(chance, 7, seed=seed, games=280, budget=budget) for seed in range(12)]
    ranking, truth = pd.concat(run.ranking for run in runs), 0.2 + 0.5 * 13 / 49
    assert runs[0].info["mixed_tables"] == [{"table_size": 3, "played": fields, "possible": 28}]
    assert 0.9 <= ((ranking["win_rate_low"] <= truth) & (truth <= ranking["win_rate_high"])).mean() < 1
    assert sum(run.ranking["rank"].max() > 1 for run in runs) <= 2  # each pair at 95% by itself would split about half


def test_ties_do_not_chain(compare, capsys):
    found = compare(lambda own, rivals: (0.2, 0.3, 0.25)[own], 3, 1, games=24, details=True)
    rows = found.ranking[["rank", "strategy", "tied_with"]].values.tolist()
    assert rows == [[1, "s1", "s2"], [1, "s2", "s1; s0"], [3, "s0", "s2"]]
    assert "s1 and s2 are tied for best" in capsys.readouterr().out


def test_the_best_of_many_equal_replies_gains_nothing_when_measured_again(compare):
    runs = [compare(lambda own, rivals: 1 / 3, 8, 1, seed=seed, games=500).replies for seed in range(4)]
    assert abs(pd.concat(runs)["gain"].mean()) < 0.007  # in the games that picked them, they seem to gain about 0.03
    assert sum(replies["beaten"].any() for replies in runs) <= 1


def test_a_play_off_finds_an_edge_too_small_for_the_matrix(compare):
    replies = compare(lambda own, rivals: (0.5, 0.535, 0.1, 0.1, 0.1, 0.1)[own], 6, games=500).replies
    assert replies["reply"][:2].tolist() == ["s1", "s0"]
    assert replies["beaten"].tolist() == [True, False, True, True, True, True]
    assert replies["games"][:2].min() > 3 * replies["games"][2:].max()


@pytest.mark.parametrize("rivals", [1, 3, 7])
def test_rock_paper_scissors_is_played_evenly(compare, rivals):
    assert shares(compare(against_each(RPS), 3, rivals)) == pytest.approx([1 / 3] * 3, abs=1e-5)


def test_rock_paper_scissors_with_uneven_stakes(compare):
    assert shares(compare(against_each(UNEVEN), 3, 3)) == pytest.approx([2 / 6, 3 / 6, 1 / 6], abs=1e-5)


def test_a_dominant_strategy_takes_all_however_small_its_edge(compare):
    assert shares(compare(lambda own, rivals: 0.5 + 1e-4 * (own == 2) - 0.1 * rivals[0], 4, 3)) == [0, 0, 1, 0]


def test_duplicates_share_what_one_would_have(compare):
    rock, again, paper, scissors = shares(compare(against_each(RPS[np.ix_([0, 0, 1, 2], [0, 0, 1, 2])]), 4))
    assert [rock + again, paper, scissors] == pytest.approx([1 / 3] * 3, abs=1e-5)


def test_equal_payoffs_leave_no_regret_and_the_chances_of_all_fields_add_up(compare):
    found = compare(lambda own, rivals: 0.25 + 0.5 * (rivals == (0, 1, 2)), 3, 3)
    assert found.regret["regret"][0] == 0
    assert found.ranking["win_rate"].tolist() == pytest.approx([0.25 + 0.5 * 6 / 27] * 3)


@pytest.mark.parametrize("rivals", [1, 2, 4])
def test_the_volunteers_dilemma_depends_on_the_number_of_players(compare, rivals):
    """Volunteering costs a quarter of what everyone gains by it, so all of the rivals shirk a quarter of the time."""
    found = compare(lambda own, others: 0.75 if own == 0 else float(0 in others), 2, rivals)
    assert shares(found)[1] == pytest.approx(0.25 ** (1 / rivals), abs=1e-5)


@pytest.mark.parametrize(("strategies", "rivals"), [(2, 5), (3, 3), (4, 2), (6, 1), (6, 3)])
def test_random_games_leave_no_regret(compare, strategies, rivals):
    rng, everyone = np.random.default_rng(strategies * rivals), range(strategies)
    table = {field: rng.random(strategies) for field in combinations_with_replacement(everyone, rivals)}
    for host in everyone:
        table[(host,) * rivals][host] = 0  # so that no single strategy is stable
    mix = np.array(shares(compare(lambda own, field: table[field][own], strategies, rivals)))
    # By going through every seating of the rivals, with none of the solver's own arithmetic.
    earned = sum(mix[[*seats]].prod() * table[*sorted(seats),] for seats in product(everyone, repeat=rivals))
    assert mix.min() >= 0 and mix.sum() == pytest.approx(1) and earned.max() - mix @ earned < 1e-5


def test_the_search_finds_a_cycle_among_losers_and_measures_few_fields(compare):
    matrix, cycle = np.zeros((12, 12)), [3, 4, 9]
    matrix[cycle] += 2
    matrix[:, cycle] -= 2
    matrix[np.ix_(cycle, cycle)] = RPS
    matrix[11, :11] = np.where(np.isin(range(11), cycle), -1, 4)  # tops the ranking, so the search starts there
    found = compare(against_each(matrix), 12, 3, budget=420)  # which has room for every field of only four strategies
    assert found.ranking["strategy"][0] == "s11"
    assert found.mix["share"][cycle].tolist() == pytest.approx([1 / 3] * 3, abs=1e-5)


def test_a_search_that_runs_out_of_room_gives_its_least_exploitable_mix_and_shows_its_regret(compare):
    found = compare(against_each(UNEVEN), 3, 5, budget=60)
    regret = found.regret.iloc[0]
    assert shares(found) == [1, 0, 0] and 0 < regret["regret_low"] < 5 / 32 < regret["regret_high"]


def test_noisy_rock_paper_scissors_gives_thirds_and_little_regret(compare):
    def chance(own, rivals):
        return 0.4 + 0.1 * sum(RPS[own, rival % 3] for rival in rivals) if own < 3 else 0.1

    found = compare(chance, 5, seed=1, games=10_000)
    assert shares(found) == pytest.approx([1 / 3] * 3 + [0, 0], abs=0.03)
    true_regret = 0.2 * (RPS @ shares(found)[:3]).max()
    assert found.regret["regret_low"][0] <= true_regret <= found.regret["regret_high"][0] < 0.015


def speed_of(compare, lead):
    """Each lead is measured to within about 0.001."""
    speeds = compare(lambda own, rivals: 0.5, 2, 1, lead=lead, games=480_000).speeds
    return speeds.loc[0, ["speed", "speed_low", "speed_high"]].tolist()


@pytest.mark.parametrize("speed", [0.55, 0.7, 0.94, 1.0, 1.01, 1.4])
def test_the_equal_speed_is_read_off_a_bent_curve(compare, speed):
    def win_rate(log):
        return 0.5 / (1 + 3 * np.exp(-3.5 * log))

    found, low, high = speed_of(compare, lambda log: win_rate(log) - win_rate(np.log(speed)))
    assert found == pytest.approx(speed, rel=0.004) and low < speed < high < 1.04 * low


@pytest.mark.parametrize(
    ("slope", "level", "low", "high"),
    [
        (1 / 4, -np.log(0.94) / 4, 0.936, 0.944),
        (1 / 4, 0, 0.996, 1.004),
        (1 / 10, 0.2, 0, 0.333),
        (1 / 10, -0.2, 3.004, np.inf),
        (-1 / 4, 0, np.nan, np.nan),
        (0, 0, np.nan, np.nan),
        (1 / 2000, 0, 0, np.inf),
    ],
)
def test_a_speed_off_the_scale_has_an_open_interval_and_one_that_measures_nothing_has_none(
    compare, slope, level, low, high
):
    ends = speed_of(compare, lambda log: slope * log + level)[1:]
    assert ends == pytest.approx([low, high], abs=0.001, nan_ok=True)
