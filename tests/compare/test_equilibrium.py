"""The stable mix, on games whose answers are known."""

from itertools import product

import numpy as np
import pytest

from gorilla_sim.commands.compare.tournament import count_fields, field_chances, fields_of, search_mix, stable_mix

RPS = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])


def against_each(matrix):
    return lambda strategy, field: sum(matrix[strategy][rival] for rival in field)


def payoffs(pay, strategies, fields):
    return np.array([[pay(strategy, field) for strategy in range(strategies)] for field in fields], float)


def solved(pay, strategies, rivals):
    return stable_mix(payoffs(pay, strategies, fields_of(range(strategies), rivals)), rivals)


def regret(pay, mix, rivals):
    """By going through every seating of the rivals, with none of the solver's own arithmetic."""
    seatings = list(product(range(len(mix)), repeat=rivals))
    earned = [sum(mix[list(s)].prod() * pay(own, tuple(sorted(s))) for s in seatings) for own in range(len(mix))]
    return max(earned) - mix @ earned


@pytest.mark.parametrize("rivals", [1, 3, 7])
def test_rock_paper_scissors_is_played_evenly(rivals):
    assert solved(against_each(RPS), 3, rivals) == pytest.approx([1 / 3] * 3)


def test_rock_paper_scissors_with_uneven_stakes():
    assert solved(against_each([[0, -1, 3], [1, 0, -2], [-3, 2, 0]]), 3, 3) == pytest.approx([2 / 6, 3 / 6, 1 / 6])


def test_a_dominant_strategy_takes_all_however_small_its_edge():
    assert solved(lambda own, field: 0.25 + 1e-4 * (own == 2) - 0.1 * field[0], 4, 3).tolist() == [0, 0, 1, 0]


def test_duplicates_share_what_one_would_have():
    twice_rock = RPS[np.ix_([0, 0, 1, 2], [0, 0, 1, 2])]
    rock, again, paper, scissors = solved(against_each(twice_rock), 4, 2)
    assert [rock + again, paper, scissors] == pytest.approx([1 / 3] * 3)


def test_equal_payoffs_give_equal_shares():
    assert solved(lambda own, field: 0.25, 5, 3) == pytest.approx([0.2] * 5)


@pytest.mark.parametrize("rivals", [1, 2, 4])
def test_the_volunteers_dilemma_depends_on_the_number_of_players(rivals):
    """Volunteering costs a quarter of what everyone gains by it, so all of the rivals shirk a quarter of the time."""
    mix = solved(lambda own, field: 0.75 if own == 0 else float(0 in field), 2, rivals)
    assert mix[1] == pytest.approx(0.25 ** (1 / rivals))


@pytest.mark.parametrize(("strategies", "rivals"), [(2, 5), (3, 3), (4, 2), (6, 1), (6, 3)])
def test_random_games_leave_no_regret(strategies, rivals):
    rng, fields = np.random.default_rng(strategies * rivals), fields_of(range(strategies), rivals)
    for _ in range(5):
        table = dict(zip(fields, rng.random((len(fields), strategies)), strict=True))
        for host in range(strategies):
            table[(host,) * rivals][host] = 0  # so that no single strategy is stable
        mix = stable_mix(np.array(list(table.values())), rivals)
        assert mix.min() >= 0 and mix.sum() == pytest.approx(1)
        assert regret(lambda own, field, table=table: table[field][own], mix, rivals) < 1e-7


def test_the_chances_of_all_fields_add_up():
    fields = fields_of(range(3), 3)
    chances = dict(zip(fields, field_chances(fields)(np.array([0.5, 0.3, 0.2])), strict=True))
    assert len(fields) == count_fields(3, 3) and sum(chances.values()) == pytest.approx(1)
    assert chances[0, 1, 2] == pytest.approx(6 * 0.5 * 0.3 * 0.2)


@pytest.mark.parametrize("first", [0, 4, 11])
def test_the_search_finds_a_cycle_among_losers_and_measures_few_fields(first):
    matrix, cycle = np.zeros((12, 12)), [3, 4, 9]
    matrix[cycle] += 2
    matrix[:, cycle] -= 2
    matrix[np.ix_(cycle, cycle)] = RPS
    asked = []

    def measure(fields):
        asked.extend(fields)
        return payoffs(against_each(matrix), 12, fields)

    mix = search_mix(measure, first, rivals=3, most=6)
    assert mix[cycle] == pytest.approx([1 / 3] * 3)
    assert len(asked) == len(set(asked)) <= count_fields(4, 3)


def test_a_search_that_runs_out_of_room_gives_its_least_exploitable_mix():
    pay = against_each([[0, -1, 3], [1, 0, -2], [-3, 2, 0]])
    assert search_mix(lambda fields: payoffs(pay, 3, fields), 0, rivals=1, most=2).tolist() == [1, 0, 0]
