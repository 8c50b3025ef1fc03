"""What the command line makes of an experiment file."""

import shlex
from pathlib import Path

import pandas as pd
import pytest

QUICK = ["-n", "200", "--risk-games", "0", "--no-plots"]


def test_a_file_from_windows_and_the_same_flags_give_one_summary(cli):
    text = "Players = ['Zoë = hold_seconds:2 @ Child', 'instant']\r\n[Rules]\r\nMin-Path = \"2\"\r\n"
    Path("my game.toml").write_bytes(text.encode("utf-16"))
    assert cli("run", "my game.toml", *QUICK, "-o", "file").status == 0
    flags = ["-p", "Zoë=hold_seconds:2@child", "-p", "instant", "--set", "rules.min_path=2"]
    assert cli("run", *flags, *QUICK, "-o", "flags").status == 0
    summary = pd.read_csv("file/summary.csv")
    assert summary.loc[0, ["player", "strategy", "tempo"]].tolist() == ["Zoë", "hold_seconds:2", "child"]
    assert summary.equals(pd.read_csv("flags/summary.csv"))


def test_mistakes_give_one_message_and_status_2_and_write_nothing(cli):
    Path("a.toml").write_text('players = ["instant", "nevr"]\n[rules]\nspacing = 1')
    status, out, err = cli("run", "a.toml", "--set", "rules.flor=separate")
    assert (status, out) == (2, "")
    for part in ["a.toml: players.2.strategy", "a.toml: rules.spacing", "2 to 30", "--set: rules.flor", "mean floor?"]:
        assert part in err
    assert list(Path().iterdir()) == [Path("a.toml")]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("run -p Ann@child -p instant", '"Ann=instant"'),
        ("run -p Ann=Child -p instant", "instant@child"),
        ("run -p mine -p instant", '"mine.py"'),
        ("run -p family.toml -p instant", "is an experiment file"),
        ("run -p instant,closer", "-p instant -p closer"),
        ("run -p hold_seconds(2) -p instant", '"hold_seconds:2"'),
        ("run -p 'harvest 2 1.5' -p instant", '"harvest:2,1.5"'),
        ("run -p Instnt -p instant", "Did you mean instant?"),
        ("run -p 'draw:hand < 4' -p instant", "when:true; draw:"),
        ("handicap -p instnt -p Ann", "Did you mean instant?"),
        ("handicap -p Hold_second -p Ann", "Did you mean hold_seconds?"),
        ("run instant", "Put --player before each"),
        ("handicap Ann=hold_seconds:seconds=2@child", "Put --player before each"),
        ("run --set min_path=2", "set rules.min_path"),
        ("run --set players=3", "set table_size"),
        ("sweep -p instant -p never --vary players=2..5", "set table_size"),
        ("sweep -p instant -p never --vary rules.min_path=1-3", "Write 1..3."),
        ("tune hold_seconds --vary 'seconds=0.5 to 8'", "Write 0.5..8."),
    ],
)
def test_a_newcomers_guess_is_answered_with_what_to_type(cli, typed, advice):
    Path("mine.py").touch()
    status, _, err = cli(*shlex.split(typed))
    assert status == 2
    assert advice in err


def test_a_capitalised_word_that_is_no_strategy_is_a_person(cli):
    names = ["Colin", "Harvest Moon", "Ann"]
    assert (
        cli("handicap", "-p", names[0], "-p", names[1], "-p", "Ann@child", "-n", 50, "--no-plots", "-o", "out").status
        == 0
    )
    assert pd.read_csv("out/handicap.csv")["player"].unique().tolist() == names


def test_run_says_how_to_name_someone_who_is_spelt_almost_as_a_strategy(cli):
    assert 'write "Colin=instant". Did you mean coin?' in cli("run", "-p", "Colin", "-p", "instant").err
