from math import nan

import pytest

from gorilla_sim.present.numbers import duration, estimate, number


@pytest.mark.parametrize(
    ("figures", "style", "text"),
    [
        ((0.40621, 0.40525, 0.40717), "percent", "40.62% (40.52% to 40.72%)"),
        ((0.4, 0.15003, 0.69646), "percent", "40% (15% to 70%)"),
        ((0, 0, 3.8e-6), "percent", "0.0000% (0.0000% to 0.0004%)"),
        ((0.0012, -0.00001, 0.00241), "points", "+0.12 (-0.01 to +0.25)"),
        ((-0.004, -0.0074, -0.0006), "points", "-0.4 (-0.8 to -0.06)"),
        ((0.03, 0.00002, 0.06), "points", "+3.0 (+0.002 to +6.0)"),
        ((-1e-7, -0.01, 0.01), "points", "0.0 (-1.0 to +1.0)"),
        ((15.9213, 15.908, 15.935), "number", "15.921 (15.908 to 15.935)"),
        ((nan, nan, nan), "percent", "n/a"),
    ],
)
def test_an_estimate_has_the_digits_that_its_interval_supports(figures, style, text):
    assert estimate(*figures, style) == text


def test_numbers_without_intervals():
    assert [number(2.0), number(0.25), number(1e6, "count"), number(0.5, "percent")] == [
        "2",
        "0.25",
        "1,000,000",
        "50.0%",
    ]
    assert [duration(8.2), duration(200), duration(7500)] == ["8 s", "3 min 20 s", "2 h 05 min"]
