"""Numbers and keys as people type them."""

import numpy as np
import pytest

import gorilla_sim as gs

MILLIONS = ["1000000", "1_000_000", "1,000,000", "1.000.000", "1 000 000", "1\u202f000\u202f000", "1'000'000"]
MILLIONS += ["10,00,000", "1e6", "1E+6", "1M", "1m", " 1 million ", "1000k", "0.001B", "\uff11M", 1e6, np.int64(10**6)]
NO_NUMBERS = ["", "nan", "inf", "1e999", "1,2,3", "1..2", "2x", "9" * 999, 10**5000, True, [1], np.nan, np.inf]


def count(typed):
    return gs.Experiment(["instant", "never"], seed=typed).seed


def number(typed):
    return gs.Player("instant", speed=typed).speed


def seconds(typed):
    return gs.Tempo(lay=typed).lay


def fraction(typed):
    return gs.Tempo(slip=typed).slip


@pytest.mark.parametrize("typed", MILLIONS)
def test_every_way_to_write_a_million(typed):
    assert count(typed) == 1_000_000
    assert type(count(typed)) is int


@pytest.mark.parametrize(
    ("read", "typed", "value"),
    [
        (count, "9223372036854775807", 2**63 - 1),
        (count, "1.5M", 1_500_000),
        (count, "1,000", 1000),
        (number, "1,5", 1.5),
        (number, "1.500", 1.5),
        (seconds, "2s", 2),
        (seconds, ".5 S", 0.5),
        (seconds, "300ms", 0.3),
        (seconds, "10 min", 600),
        (fraction, "0.1%", 0.001),
        (fraction, "0,001", 0.001),
    ],
)
def test_units_and_decimal_marks(read, typed, value):
    assert read(typed) == value


def test_a_typeset_minus_is_a_minus():
    with pytest.raises(gs.InputError, match="must be above 0"):
        number("\u22122")


@pytest.mark.parametrize(("read", "typed"), [(count, "1.500"), (count, "1,500k"), (seconds, "1,500")])
def test_a_doubtful_separator_is_not_guessed(read, typed):
    with pytest.raises(gs.InputError, match=r"could be 1500 or 1\.5"):
        read(typed)


@pytest.mark.parametrize("read", [count, number, seconds, fraction])
def test_what_is_no_finite_number_is_refused(read):
    for typed in NO_NUMBERS:
        with pytest.raises(gs.InputError, match="is not a"):
            read(typed)


def test_a_message_shows_joiners_as_they_are_and_controls_as_escapes():
    with pytest.raises(gs.InputError) as caught:
        count("a\u200cb \u200d\u3000\u200b\u202e\x1b")
    assert "a\u200cb \u200d\u3000" + r"\u200b\u202e\x1b" in str(caught.value)


@pytest.mark.parametrize("key", ["min_path", "Min-Path", " MIN PATH ", "min\u2013path"])
def test_keys_fold_to_one_spelling(key):
    assert gs.Rules(**{key: 3}).min_path == 3
