"""An estimate has the digits that are needed, and its interval if that is wide."""

import re
from math import nan

import pandas as pd
import pytest

import gorilla_sim as gs

RATES = {
    (0.4057, 0.4048, 0.4067): "41%",
    (0.4, 0.15003, 0.69646): "40% (15 to 70%)",
    (0.007, 0.0068, 0.0072): "0.7%",
    (0, 0, 3.8e-6): "0%",
    (0, 0, 0.2775): "0% (0 to 28%)",
    (0.0002, 0.0001, 0.0003): "<0.1%",
    (0.9999, 0.9998, 1): ">99.9%",
    (nan, nan, nan): "n/a",
}
GAINS = {
    (0.011, 0.0107, 0.0113): "+1.1",
    (0.0063, 0.0061, 0.0065): "+0.63",
    (0.0063, 0.0058, 0.0068): "+0.6",
    (0.03, 0.00002, 0.06): "+3.0 (+0.002 to +6.0)",
}
DOUBTFUL_GAINS = {
    (0.0012, -0.00001, 0.00241): "+0.12 (-0.01 to +0.25)",
    (-0.004, -0.0074, -0.0006): "-0.4 (-0.8 to -0.06)",
    (-1e-7, -0.01, 0.01): "0.0 (-1.0 to +1.0)",
    (-0.02, -0.03, -0.01): "-2.0 (-3.0 to -1.0)",
}


def columns(name, estimates):
    return pd.DataFrame(list(estimates), columns=[name, f"{name}_low", f"{name}_high"])


def rows(text):
    """The lines of the answer's table, without their first word."""
    table = text.partition("─\n")[2].partition("\n\n")[0]
    return [" ".join(line.split()[1:]) for line in table.splitlines() if "  " in line]


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    specs = ["instant", "never", "hold_seconds", "hold_cards"]
    return gs.compare(specs, table_size=2, games=20, plots=False, out=tmp_path_factory.mktemp("four"))


def test_rates(told, pair):
    summary = pair.summary.iloc[[0] * len(RATES)].reset_index(drop=True).assign(**columns("win_rate", RATES))
    assert rows(told(pair, summary=summary)) == list(RATES.values())


@pytest.mark.parametrize("gains", [GAINS, DOUBTFUL_GAINS])
def test_gains_and_further_digits_only_where_the_interval_supports_them(told, four, gains):
    rates = columns("win_rate", [(0.4057, 0.4057 - reach, 0.4057 + reach) for reach in (0.001, 0.01) * 2])
    ranking = four.ranking.assign(**rates, **columns("difference", gains))
    expected = zip(("40.6%", "41%") * 2, gains.values(), strict=True)
    assert rows(told(four, ranking=ranking)) == list(map(" ".join, expected))


def test_a_setting_is_shown_as_it_would_be_typed(capsys):
    gs.run(players=["Ann=instant", "never"], set={"risk.hold_seconds": [0.25, 2.0]}, games=10, details=True)
    table = capsys.readouterr().out.partition("Holds by length")[2]
    assert re.findall(r"(?m)^Ann +(\S+) ", table)[:3] == ["0", "0.25", "2"]


@pytest.mark.parametrize(
    ("points", "said"), [(0.312, "0.32"), (-6.49, "-6.4"), (0, "0"), (20.49, "21"), (0.00123, "0.0013")]
)
def test_a_bound_is_rounded_so_that_it_stays_true(told, four, points, said):
    assert f"gains at most {said} percentage" in told(
        four, "--details", regret=four.regret.assign(regret_high=points / 100)
    )
