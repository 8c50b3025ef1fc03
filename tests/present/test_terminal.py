import re
from dataclasses import replace

import pandas as pd
import pytest
from rich.cells import cell_len

from gorilla_sim.present import terminal as progress
from gorilla_sim.present.document import Column, Table
from gorilla_sim.present.terminal import show_table

COLUMNS = (Column("player", "Player"), Column("rate", "Win rate", "percent"), Column("score", "Mean score", "number"))
FIGURES = ("40.62%", "(40.52% to 40.72%)", "15.921", "(15.908 to 15.935)")
SHORT = ("40.62%", "±0.10", "15.921", "±0.014")


def table_of(*names):
    figures = {"rate": 0.4062, "rate_low": 0.4052, "rate_high": 0.4072, "score": 15.921}
    frame = pd.DataFrame({"player": names, **figures, "score_low": 15.908, "score_high": 15.935})
    return Table("Who wins", frame, COLUMNS)


@pytest.fixture
def terminal(monkeypatch, capsys):
    """Makes the output a terminal of some width, and gives back a way to read what it shows."""

    def of_width(width):
        for name, value in {"FORCE_COLOR": "1", "TERM": "xterm", "COLUMNS": str(width)}.items():
            monkeypatch.setenv(name, value)
        return lambda: re.split(r"[\r\n]+", re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", "".join(capsys.readouterr())))

    return of_width


@pytest.mark.parametrize("width", [26, 36, 50, 60, 80, 120])
def test_a_narrow_terminal_loses_no_digit_and_no_letter(terminal, width):
    lines = terminal(width)
    show_table(table_of("Q" * 45, "\N{CJK UNIFIED IDEOGRAPH-5C71}" * 12))
    shown = lines()
    text = " ".join(" ".join(shown).split())
    assert max(map(cell_len, shown)) <= width
    assert (text.count("Q"), text.count("\N{CJK UNIFIED IDEOGRAPH-5C71}")) == (45, 12)
    assert [text.count(figure) for figure in (SHORT if 36 <= width <= 80 else FIGURES)] == [2] * 4


def test_a_lopsided_interval_is_never_shortened(terminal):
    lines, table = terminal(48), table_of("Ann")
    show_table(replace(table, frame=table.frame.assign(rate=0, rate_low=0, rate_high=0.2775).assign(player="A" * 14)))
    assert any("0% (0% to 28%)  15.921 ±0.014" in line for line in lines())


def test_names_stay_text(capsys):
    names = ["[red]x[/red]", "[/b]", ":smile:", "<b>", "NA", "\\[x]"]
    show_table(table_of(*names, "\x1b[2J"))
    first_words = [line.split()[0] for line in capsys.readouterr().out.splitlines() if "40.62%" in line]
    assert first_words == [*names, "\\x1b[2J"]


def test_a_long_table_says_what_it_leaves_out(capsys):
    show_table(table_of(*map(str, range(1500))))
    assert "first 60 of 1,500 rows" in capsys.readouterr().out


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    return now


def test_piped_progress_is_a_few_plain_lines_on_standard_error(clock, capsys):
    shown = progress.TerminalProgress()
    shown.say("Compiling [the] engine")
    shown.start("Playing", 200_000, 100_000)
    for _ in range(100):
        clock[0] += 1
        shown.advance(1000)
    shown.finish()
    out, err = capsys.readouterr()
    lines = err.splitlines()
    assert (out, len(lines)) == ("", 7)
    assert lines[:2] == ["Compiling [the] engine", "Playing: 51% of 200,000 games, 1,000 games/s, 1 min 38 s left"]
    assert lines[-1] == "Playing: 100,000 games in 100.0 s, 1,000 games/s"


def test_many_short_stages_after_a_long_compile_make_one_line(clock, capsys):
    shown = progress.TerminalProgress()
    clock[0] += 10
    for _ in range(50):
        shown.start("Searching", 200, 0)
        for _ in range(2):
            clock[0] += 0.1
            shown.advance(100)
        shown.finish()
    assert capsys.readouterr().err == "Searching: 200 games in 0.2 s, 1,000 games/s\n"


@pytest.mark.parametrize("width", [40, 100])
def test_a_terminal_gets_a_bar_with_rate_and_time_left(terminal, clock, width):
    lines = terminal(width)
    shown = progress.TerminalProgress()
    shown.start("Playing", 4000, 0)
    clock[0] += 2
    shown.advance(1000)
    shown.finish()
    bars = [line for line in lines() if "left" in line]
    assert re.search("25% +500 games/s, 6 s left", bars[-1])
    assert ("\N{BOX DRAWINGS HEAVY HORIZONTAL}" in bars[-1]) == (width == 100)
