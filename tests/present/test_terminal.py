import re

import pandas as pd
import pytest
from rich.cells import cell_len

from gorilla_sim.present.document import Column, Report, Table
from gorilla_sim.present.terminal import TerminalProgress, show_answer
from gorilla_sim.runner import Progress

COLUMNS = (Column("player", "Player"), Column("rate", "Win rate", "percent"), Column("score", "Mean score", "number"))
FIGURES = ("40.6%", "(40.5 to 40.8%)", "15.2", "(15.1 to 15.3)")


def show_table(table):
    show_answer(Report("", ()), [table])


def table_of(*names):
    figures = {"rate": 0.4062, "rate_low": 0.4052, "rate_high": 0.4072, "score": 15.221}
    frame = pd.DataFrame({"player": names, **figures, "score_low": 15.198, "score_high": 15.235})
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
    assert [text.count(figure) for figure in FIGURES] == [2] * 4


def test_names_stay_text(capsys):
    names = ["[red]x[/red]", "[/b]", ":smile:", "<b>", "NA", "\\[x]"]
    show_table(table_of(*names, "\x1b[2J"))
    first_words = [line.split()[0] for line in capsys.readouterr().out.splitlines() if "40.6%" in line]
    assert first_words == [*names, "\\x1b[2J"]


def test_a_long_table_says_what_it_leaves_out(capsys):
    show_table(table_of(*map(str, range(1500))))
    assert "first 60 of 1,500 rows" in capsys.readouterr().out


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    for module in "present.terminal", "runner.runner":
        monkeypatch.setattr(f"gorilla_sim.{module}.monotonic", lambda: now[0])
    return now


def play(progress, clock, seconds, label="Playing"):
    progress.start(label, seconds, 0)
    for _ in range(seconds):
        clock[0] += 1
        progress.advance(1)


def test_a_log_gets_a_few_lines_however_many_stages_there_are(clock, capsys):
    shown = TerminalProgress()
    for name in "[the] engine", "closer":
        shown.preparing(f"Compiling {name}")
        clock[0] += 100
    with shown.part(1, stages=50):
        for _ in range(50):
            play(shown, clock, 20, "Searching")
    out, err = capsys.readouterr()
    lines = err.splitlines()
    assert (out, len(lines)) == ("", 5)
    assert lines[:2] == ["Compiling [the] engine...", "Searching: 0%, about 16 min 39 s left"]


def test_a_short_command_logs_nothing(clock, capsys):
    play(TerminalProgress(), clock, 9)
    assert capsys.readouterr() == ("", "")


def test_parts_nest_and_games_from_before_a_resume_do_not_count_in_the_pace(clock):
    progress = Progress()
    with progress.part(0.5):
        with progress.part(0.2, stages=4):
            play(progress, clock, 1)
            assert progress.done == pytest.approx(0.025)
        assert progress.done == pytest.approx(0.1)
    with progress.part(0.5):
        progress.start("Playing", 100, 60)
        assert (progress.done, progress.seconds_left()) == pytest.approx((0.8, 8))


@pytest.mark.parametrize("width", [40, 100])
def test_a_terminal_gets_one_bar_with_the_time_left_of_the_whole_command(terminal, clock, width):
    lines, shown = terminal(width), TerminalProgress()
    for _ in range(2):
        with shown.part(0.25):
            play(shown, clock, 3)
    shown.close()
    bars = [line for line in lines() if "left" in line]
    assert re.search("\N{BOX DRAWINGS HEAVY HORIZONTAL}.* 50%, about 6 s left", bars[-1])
    assert max(map(cell_len, bars)) <= width
