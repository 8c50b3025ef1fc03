import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gorilla_sim import InputError, strategy
from tests.strategies.playing import compiling, load, scores


@strategy
def mixed(view, seconds: float = 2, cards=0, *, bold=False):
    return bold or view.held_for >= seconds


@mixed.draw
def _(view, cards):
    return view.hand < 1 or cards != 2**63 - 1


def test_values_take_their_parameters_types():
    values = mixed(np.int64(1), bold=np.True_, cards=3.0).parameters
    assert [(type(value), value) for value in values.values()] == [(float, 1), (int, 3), (bool, True)]
    assert mixed("1.5s", "-2", "Yes") == mixed(1.5, -2, True) != mixed
    assert mixed.spec == "mixed:seconds=2,cards=0,bold=false"
    assert len({mixed, mixed(2), mixed(3)}) == 2


def test_values_reach_both_compiled_questions_and_compile_nothing():
    scores(mixed)
    with compiling() as steps:
        scores(mixed(0.123, -5, True))
    assert steps == []
    assert scores(mixed(1)) == scores("hold_seconds:1")
    assert scores(mixed(bold=True, cards=2**63 - 2)) == scores("instant")
    assert scores(mixed(bold=True, cards=2**63 - 1)) == scores("cautious:1") != scores("instant")


@pytest.mark.parametrize("text", ["hold_seconds:1.5", " Hold-Seconds : Seconds = 1.5s ", "HOLD SECONDS:1500ms"])
def test_ways_to_type_one(text):
    assert load(text).spec == "hold_seconds:seconds=1.5"


@pytest.mark.parametrize("value", [0.1 + 0.2, 1e-7, 1e22, 100.0])
def test_a_spec_keeps_every_digit(value):
    assert load(load("deadline")(value).spec).parameters == {"seconds": value}


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("hold_second", "Did you mean hold_seconds?"),
        ("scoop_od", "Did you mean scoop_odds?"),
        ("path > 3", 'follows "when:"'),
        ("instant:1", "no parameters"),
        ("hold_seconds:secs=1", "Did you mean seconds?"),
        ("hold_seconds:1,5", "with a point"),
        ("hold_seconds:1,seconds=2", "given twice"),
        ("hold_seconds:seconds=1,seconds=2", "given twice"),
        ("harvest:cards=1,2", "Named values go last"),
        ("hold_seconds:-1", "0 or more"),
        ("hold_seconds:nan", "a number"),
        ("hold_seconds:inf", "a number"),
        ("hold_cards:1.5", "a whole number"),
        (f"harvest:{2**63}", "64 bits"),
        ("coin:2", "from 0 to 1"),
        ("x" * 5001, "at most 5,000"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_one_is_told_what_is_right(text, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        load(text)


@pytest.mark.parametrize(
    "values", [(True,), (None,), ([1],), (10**5000,), (1, True), (1, 1, 2), (1, 1, True, 1)], ids=type
)
def test_wrong_values_from_python(values):
    with pytest.raises(InputError, match="mixed: "):
        mixed(*values)


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda: True, "takes the view"),
        (lambda view, *rest: True, "takes the view"),
        (lambda view, seconds: True, "seconds needs a default"),
        (lambda view, mood="bold": True, "mood needs a default"),
        (len, "plain function"),
    ],
)
def test_wrong_signatures(function, advice):
    with pytest.raises(InputError, match=advice):
        strategy(function)


def test_a_draw_question_names_only_the_strategys_parameters():
    with pytest.raises(InputError, match="Did you mean cards"):
        mixed().draw(lambda view, card: True)


def test_a_built_in_cannot_be_changed():
    with pytest.raises(InputError, match="of your own"):
        load("instant").draw(lambda view: False)


PIECES = ["hold_seconds", "harvest", "coin", "when", "cards", "p", ".py", *":,=;/\\~ \0", "1", "-", "e9", "s", "true"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=7).map("".join))
def test_any_text_gives_a_strategy_or_a_message(text):
    with suppress(InputError):
        made = load(text)
        assert made.origin != "file"  # the folder is empty
        assert load(made.spec) == made
