"""The tempos by age."""

import pytest

import gorilla_sim as gs


def tempo_of(spec, **keys):
    experiment = gs.Experiment([spec, "instant"], **keys)
    return experiment.tempos[experiment.players[0].tempo]


def test_a_child_takes_three_times_as_long_at_four_and_twice_at_eight():
    adult, child = tempo_of("instant"), tempo_of("instant@child")
    ages = [tempo_of(f"instant@Age{years}") for years in range(4, 18)]
    for action in "draw", "lay", "call":
        factors = [getattr(age, action) / getattr(adult, action) for age in ages]
        assert factors[0:9:4] == pytest.approx([3, 2, 1.5], abs=0.01)
        assert factors == sorted(set(factors), reverse=True) and factors[-1] > 1
    assert all(adult.cv < age.cv <= child.cv and adult.slip < age.slip <= child.slip for age in ages)


def test_an_age_is_in_doubt_unless_that_is_stated():
    players = ["instant@age6", gs.Player("instant@age6", doubt=0), "instant@child", "instant@careful"]
    experiment = gs.Experiment(players, tempos={"careful": {"like": "age9", "slip": 0}})
    assert [player.doubt for player in experiment.players] == [0.25, 0, None, 0.25]
    assert gs.Experiment(**experiment.to_dict()) == experiment == gs.Experiment(**experiment.to_dict(defaults=False))
    assert list(experiment.tempos) == ["child", "adult", "expert", "careful", "age6"]


def test_an_age_can_be_changed_like_any_tempo():
    stored = gs.run(players=["instant@age8", "instant"], set={"tempos.age8.slip": 0}, games=1, risk_games=0).info
    assert gs.Tempo(**stored["experiment"]["tempos"]["age8"]) == gs.Tempo(like="age8", slip=0)


@pytest.mark.parametrize("tempo", ["age3", "age18", "6", "age 6"])
def test_other_ages_are_refused(tempo):
    with pytest.raises(gs.InputError, match="The ages are age4 to age17"):
        tempo_of(f"instant@{tempo}")
