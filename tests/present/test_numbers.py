from math import nan

import pytest

from gorilla_sim.present.numbers import at_most, brief, duration, number, one_in, size, span


@pytest.mark.parametrize(
    ("figures", "style", "text"),
    [
        ((0.4057, 0.4048, 0.4067), "percent", "41%"),
        ((0.4, 0.15003, 0.69646), "percent", "40% (15 to 70%)"),
        ((0.007, 0.0068, 0.0072), "percent", "0.7%"),
        ((0, 0, 3.8e-6), "percent", "0%"),
        ((0, 0, 0.2775), "percent", "0% (0 to 28%)"),
        ((0.0002, 0.0001, 0.0003), "percent", "<0.1%"),
        ((0.9999, 0.9998, 1), "percent", ">99.9%"),
        ((0.011, 0.0107, 0.0113), "points", "+1.1"),
        ((0.0063, 0.0061, 0.0065), "points", "+0.63"),
        ((0.0063, 0.0058, 0.0068), "points", "+0.6"),
        ((0.0012, -0.00001, 0.00241), "points", "+0.12 (-0.01 to +0.25)"),
        ((-0.004, -0.0074, -0.0006), "points", "-0.4 (-0.8 to -0.06)"),
        ((0.03, 0.00002, 0.06), "points", "+3.0 (+0.002 to +6.0)"),
        ((-1e-7, -0.01, 0.01), "points", "0.0 (-1.0 to +1.0)"),
        ((15.9213, 15.908, 15.935), "number", "16"),
        ((nan, nan, nan), "percent", "n/a"),
    ],
)
def test_an_estimate_has_the_digits_that_are_needed_and_its_interval_if_that_is_wide(figures, style, text):
    assert brief(figures, style) == text


def test_further_digits_are_given_only_if_the_interval_supports_them():
    assert [brief((0.4057, 0.4057 - reach, 0.4057 + reach), "percent", 1) for reach in (0.001, 0.01)] == [
        "40.6%",
        "41%",
    ]


def test_numbers_for_sentences():
    assert (size((-0.02, -0.03, -0.01), "points"), span(0.158, 0.341, "percent")) == ("2.0 (1.0 to 3.0)", "15 to 35%")
    assert list(map(one_in, (0.052, 0.125, 0.33, 0.41, 0.67))) == ["1 in 20", "1 in 8", "1 in 3", "2 in 5", "2 in 3"]
    assert [number(2.0), number(0.25), number(1e6, "count")] == ["2", "0.25", "1,000,000"]
    assert [duration(8.2), duration(200), duration(7500)] == ["8 s", "3 min 20 s", "2 h 05 min"]


def test_a_bound_is_rounded_so_that_it_stays_true():
    assert list(map(at_most, (0.312, -6.49, 0, 20.49, 0.00123))) == ["0.32", "-6.4", "0", "21", "0.0013"]
