"""Whatever is given has its effect, or is refused, or is said to be unused."""

import re
from pathlib import Path

import pytest

import gorilla_sim as gs

QUICK = ("--games", 20, "--no-plots", "--threads", 1, "--out", "out")
FAMILY = 'players = ["Mum=instant", "Ann=closer@child"]\n[rules]\nmin_path = 2\n'
OWN_TABLES = {
    "compare": ["instant", "never"],
    "solve": ["--against", "instant"],
    "tune": ["hold_cards", "--vary", "cards=1,2"],
}


def notes(ran):
    return re.findall(r"(?m)^Note: (.*)", ran.err)


def test_table_sizes_add_up(cli):
    ran = cli("compare", "instant", "closer", "--table-size", 2, "--table-size", "3,2", *QUICK)
    assert (notes(ran), sorted(set(gs.load("out").matrix["table_size"]))) == ([], [2, 3])


def test_any_other_flag_keeps_its_last_value_and_says_so(cli):
    ran = cli("run", "-n", 5, "--seed=3", "--seed", 4, "--risk-games", 0, "--no-plots", *QUICK)
    assert notes(ran) == [
        '--games was given 2 times. Only the last, "20", is used.',
        '--seed was given 2 times. Only the last, "4", is used.',
    ]
    assert [gs.load("out").info["experiment"][key] for key in ("games", "seed")] == [20, 4]


def test_commands_that_store_nothing_say_so_too(cli):
    ran = cli("strategies", "--check", "never", "--check", "instant", "-n", 10, "--threads", 1)
    assert (len(notes(ran)), ran.out.startswith("instant is valid")) == (1, True)


@pytest.mark.parametrize(("command", "words"), OWN_TABLES.items())
def test_a_files_players_are_said_to_be_unused_but_not_on_resuming(cli, command, words):
    Path("family.toml").write_text(FAMILY)
    (note,) = notes(cli(command, *words, "--table-size", 2, "--experiment", "family.toml", *QUICK))
    assert note.startswith("The players of family.toml were not used. To ")
    assert all(f"{flag} " in cli(command, "--help").out for flag in re.findall(r"--[a-z-]+", note))
    assert gs.load("out").info["experiment"]["rules"]["min_path"] == 2
    again = cli(command, "--resume", *QUICK)
    assert (again.status, notes(again)) == (0, [])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("seed = 3", []),
        ('seating = "shuffled"', []),
        ('SEATING = "fixed"', ["The seating of a.toml was not used."]),
        ("games = 7", ["The games of a.toml were not used. It plays as many games as --games says."]),
    ],
)
def test_so_are_its_other_keys_that_a_command_decides_for_itself(cli, keys, said):
    Path("a.toml").write_text(keys)
    assert notes(cli("compare", "instant", "never", "--table-size", 2, "--experiment", "a.toml", *QUICK)) == said


def test_in_python_a_note_is_a_warning_at_the_callers_line():
    with pytest.warns(UserWarning, match=r"players of the experiment were not used.*against=") as caught:
        gs.solve(experiment=gs.Experiment(["instant", "never"]), table_size=2, against="never", games=10, threads=1)
    assert caught[0].filename == __file__


def test_overwriting_no_folder_is_noted(cli):
    (note,) = notes(cli("run", "--overwrite", "--risk-games", 0, *QUICK[:-2]))
    assert note.startswith("--overwrite has no effect without --out")


def test_players_that_a_replay_does_not_need_are_noted(cli):
    cli("run", "--risk-games", 0, *QUICK)
    (note,) = notes(cli("replay", "out", "--game", 1, "-p", "never"))
    assert note.startswith("never was not used")


def test_text_is_not_taken_for_true():
    gs.run(games=5, risk_games=0, out="out", plots=False)
    with pytest.raises(gs.InputError, match="overwrite: expected True or False"):
        gs.run(games=6, out="out", overwrite="no")
    assert gs.load("out").info["games"] == 5


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("run --risk-games 500", "--risk-games is cut to 20,"),
        ("run --risk-games 0 --situation long=path>4", "--situation is not used with --risk-games 0"),
        ("run --risk-games 0 --set tempos.child.lay=1", '--set "tempos.child.lay" changes no game'),
        ("solve --table-size 2 --tempo child --set Tempos.Adult.think=1", '--set "Tempos.Adult.think" changes no game'),
        ("tune Ann=hold_cards --vary cards=1,2 --table-size 2", 'The name "Ann" is not used'),
    ],
)
def test_a_flag_that_another_leaves_without_effect_is_noted(cli, words, said):
    (note,) = notes(cli(*words.split(), *QUICK))
    assert note.startswith(said)


@pytest.mark.parametrize(
    "words",
    [
        "run --risk-games 0 -p instant -p never@gran --set tempos.gran.like=child",
        "sweep -p A=instant -p never --vary players.A.tempo=adult,child",
    ],
)
def test_a_tempo_that_is_played_at_one_remove_is_not(cli, words):
    ran = cli(*words.split(), "--set", "tempos.child.lay=1", *QUICK)
    assert (ran.status, notes(ran)) == (0, [])


@pytest.mark.parametrize(("tempo", "noted"), [("adult", 1), ("child", 0)])
def test_a_batch_notes_once_what_none_of_its_experiments_uses(cli, tempo, noted):
    Path("a.toml").write_text('players = ["instant", "never"]')
    Path("b.toml").write_text(f'players = ["instant", "never@{tempo}"]')
    ran = cli("run", "a.toml", "b.toml", "--risk-games", 0, "--set", "tempos.child.lay=1", *QUICK)
    assert (ran.status, len(notes(ran))) == (0, noted)
