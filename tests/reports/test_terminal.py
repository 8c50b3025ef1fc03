"""Tables and progress, in terminals of any width and in a log."""

import re

import pandas as pd
import pytest
from rich.cells import cell_len

from tests.runs.seams import cut_batches, play_slowly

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


@pytest.fixture
def progress(cli, monkeypatch):
    """What a command tells as it plays, ten games at a time, if each takes so many seconds."""

    def tell(seconds, *words):
        cut_batches(monkeypatch.setattr, 10)
        play_slowly(monkeypatch.setattr, seconds)
        return [line for line in lines(cli(*words).err) if line.strip() and "Compiling" not in line]

    return tell


@pytest.mark.parametrize(("seconds", "left"), [(1, "3 min 10 s"), (40, "2 h 06 min")])
def test_a_log_gets_a_line_for_each_quarter(progress, seconds, left):
    told = progress(seconds, *RUN, "-n", 200)
    assert (len(told), told[0]) == (4, f"Playing: 5%, about {left} left")


def test_a_log_gets_no_more_however_many_stages_there_are(progress):
    assert 1 < len(progress(1, "compare", "instant", "never", "--table-size", 2, "-n", 50, "--no-plots")) <= 4


def test_a_short_command_logs_nothing(progress):
    assert progress(0.09, *RUN, "-n", 100) == []


def test_games_from_before_a_resume_do_not_count_in_the_pace(cli, progress):
    cli(*RUN, "-n", 60)
    assert progress(1, *RUN, "--resume", "-n", 100)[0] == "Playing: 70%, about 30 s left"


@pytest.mark.parametrize("width", [40, 100])
def test_a_terminal_gets_one_bar_with_the_time_left(terminal, progress, width):
    terminal(width)
    bars = progress(1, *RUN, "-n", 100)
    assert re.search("\N{BOX DRAWINGS HEAVY HORIZONTAL}.* 99%", bars[-1])
    assert max(map(cell_len, bars)) <= width
