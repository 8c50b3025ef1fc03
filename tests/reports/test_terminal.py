"""Tables and progress, in terminals of any width and in a log."""

import re

import pandas as pd
import pytest
from rich.cells import cell_len

FIGURES = ("40.6%", "(40.5 to 40.8%)", "15.2", "(15.1 to 15.3)")
RUN = ("run", "-pinstant", "-pinstant", "--risk-games=0", "--keep=summary", "--no-plots", "--threads=1", "--out=run")


@pytest.fixture
def table_of(told, pair):
    """The whole table of win rates, for players of those names."""

    def shown(*names):
        rates = {"win_rate": 0.4062, "win_rate_low": 0.4052, "win_rate_high": 0.4072}
        scores = {"mean_score": 15.221, "mean_score_low": 15.198, "mean_score_high": 15.235}
        summary = pd.DataFrame(pair.summary.iloc[0].to_dict() | {"player": names} | rates | scores)
        text = told(pair, "--details", summary=summary)
        return re.search(r"Win rates in full(.*?)A hold is", text, re.DOTALL)[1]

    return shown


@pytest.fixture
def terminal(monkeypatch):
    """Makes the output a terminal of some width."""

    def of_width(width):
        for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": str(width)}.items():
            monkeypatch.setenv(name, value)

    return of_width


def lines(shown):
    return re.split(r"[\r\n]+", re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", shown))


@pytest.mark.parametrize("width", [26, 50, 65, 80, 130])
def test_a_narrow_terminal_loses_no_digit_and_no_letter(terminal, table_of, width):
    terminal(width)
    shown = lines(table_of("Q" * 45, "\N{CJK UNIFIED IDEOGRAPH-5C71}" * 12))
    text = " ".join(" ".join(shown).split())
    assert max(map(cell_len, shown)) <= width
    assert (text.count("Q"), text.count("\N{CJK UNIFIED IDEOGRAPH-5C71}")) == (45, 12)
    assert [text.count(figure) for figure in FIGURES] == [2] * 4


def test_names_stay_text(table_of):
    names = ["[red]x[/red]", "[/b]", ":smile:", "<b>", "NA", "\\[x]"]
    first_words = [line.split()[0] for line in table_of(*names, "\x1b[2J").splitlines() if "40.6%" in line]
    assert first_words == [*names, "\\x1b[2J"]


def test_a_long_table_says_what_it_leaves_out(table_of):
    assert "first 60 of 1,001 rows" in table_of(*map(str, range(1001)))
