"""Numbers and keys as people type them."""

import numpy as np
import pytest

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import fold_key, parse_count, parse_fraction, parse_number, parse_seconds, printable

MILLIONS = ["1000000", "1_000_000", "1,000,000", "1.000.000", "1 000 000", "1\u202f000\u202f000", "1'000'000"]
MILLIONS += ["10,00,000", "1e6", "1E+6", "1M", "1m", " 1 million ", "1000k", "0.001B", "\uff11M", 1e6, np.int64(10**6)]


@pytest.mark.parametrize("typed", MILLIONS)
def test_every_way_to_write_a_million(typed):
    assert parse_count(typed) == 1_000_000
    assert type(parse_count(typed)) is int


def test_a_large_count_keeps_every_digit():
    assert parse_count("9223372036854775807") == 2**63 - 1


@pytest.mark.parametrize(
    ("parse", "typed", "value"),
    [
        (parse_count, "1.5M", 1_500_000),
        (parse_count, "1,000", 1000),
        (parse_number, "1,5", 1.5),
        (parse_number, "1.500", 1.5),
        (parse_number, "\u22122", -2),
        (parse_seconds, "2s", 2),
        (parse_seconds, ".5 S", 0.5),
        (parse_seconds, "300ms", 0.3),
        (parse_seconds, "10 min", 600),
        (parse_fraction, "0.1%", 0.001),
        (parse_fraction, "0,001", 0.001),
    ],
)
def test_units_and_decimal_marks(parse, typed, value):
    assert parse(typed) == value


@pytest.mark.parametrize(
    ("parse", "typed"), [(parse_count, "1.500"), (parse_count, "1,500k"), (parse_seconds, "1,500")]
)
def test_a_doubtful_separator_is_not_guessed(parse, typed):
    with pytest.raises(InputError, match=r"could be 1500 or 1\.5"):
        parse(typed)


@pytest.mark.parametrize("parse", [parse_count, parse_number, parse_seconds, parse_fraction])
def test_what_is_no_finite_number_is_refused(parse):
    for typed in [
        "",
        "nan",
        "inf",
        "1e999",
        "1,2,3",
        "1..2",
        "2x",
        "9" * 999,
        10**5000,
        True,
        None,
        [1],
        np.nan,
        np.inf,
    ]:
        with pytest.raises(InputError, match="is not a"):
            parse(typed)


def test_joiners_are_part_of_a_name_and_controls_are_not():
    assert printable("a\u200cb \u200d\u3000\u200b\u202e\x1b") == "a\u200cb \u200d\u3000" + r"\u200b\u202e\x1b"


def test_keys_fold_to_one_spelling():
    assert {fold_key(key) for key in ["min_path", "Min-Path", " MIN PATH ", "min\u2013path"]} == {"min_path"}
