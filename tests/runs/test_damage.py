"""A damaged file never gives other data in silence. It is named, and `--resume` plays again what it held."""

import json
import random
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

import gorilla_sim as gs

STORED = Path(__file__).parents[1] / "stored" / "1.0.0"
MEND = r"gorilla-sim run --resume --out \S*a$"
DAMAGE = {
    "cut": lambda file: file.write_bytes(file.read_bytes()[:-40]),
    "emptied": lambda file: file.write_bytes(b""),
    "flipped": lambda file: flip(file, 8 * file.stat().st_size // 3),
}


@pytest.fixture
def examples():
    """Their file is among those that are damaged."""


def flip(file, bit):
    with file.open("r+b") as opened:
        content = bytearray(opened.read())
        content[bit // 8] ^= 1 << bit % 8
        opened.seek(0)
        opened.write(content)


def parts(table, folder="a"):
    return sorted(Path(folder, table).iterdir())


@pytest.fixture
def whole(run, batches_of):
    """A run of three parts in `a`, and the same results in memory."""
    batches_of(40)
    run(games=120, risk_games=20, keep="all", out="a")
    return run(games=120, risk_games=20, keep="all")


def test_a_flipped_bit_is_found_anywhere_in_a_part(run):
    results = run(games=2, risk_games=0, out="a")
    (file,) = parts("games")
    for byte in range(0, file.stat().st_size, 7):
        flip(file, bit := 8 * byte + byte % 8)
        with pytest.raises(gs.InputError, match=file.name):
            results.read("games")
        flip(file, bit)
    assert len(results.games) == 8


@pytest.mark.parametrize("name", ["tallies.parquet", "telling_games.json"])
def test_so_are_those_of_the_files_that_loading_reads(whole, name):
    file = Path("a", name)
    for bit in [0, -1, -40, *random.Random(1).sample(range(8 * file.stat().st_size), 10)]:
        flip(file, bit)
        with pytest.raises(gs.InputError, match=f"{name} is damaged.*{MEND}"):
            gs.load("a")
        flip(file, bit)


@pytest.mark.filterwarnings("ignore:.*every game is played again")
@pytest.mark.parametrize("name", ["tables/sweep.parquet", "tallies.parquet"])
def test_and_those_of_a_searchs_files_which_resuming_makes_again(name):
    expected = gs.sweep(players=["instant", "never"], vary={"rules.min_path": [1, 2]}, games=40, out="a", plots=False)
    file = Path("a", name)
    for bit in random.Random(1).sample(range(8 * file.stat().st_size), 30):
        flip(file, bit)
        with pytest.raises(gs.InputError, match=f"{file.name} is damaged.*gorilla-sim sweep --resume --out a"):
            gs.load("a")
        flip(file, bit)
    DAMAGE["flipped"](file)
    gs.sweep(out="a", resume=True, plots=False)
    assert gs.load("a").sweep.equals(expected.sweep)


def test_and_those_of_run_json_unless_they_change_no_value(run):
    expected = run(games=10, out="a").info
    file, found = Path("a/run.json"), 0
    for bit in random.Random(1).sample(range(8 * file.stat().st_size), 300):
        flip(file, bit)
        try:
            assert gs.load("a").info == expected
        except gs.InputError as error:
            found += "run.json" in str(error)
        flip(file, bit)
    assert found > 290


@pytest.mark.parametrize("command", ["run --resume -n 20 --out", "run", "report", "replay --game 0"])
def test_a_run_json_that_was_edited_is_refused(run, cli, contents, command):
    run(games=10, out="a")
    file = Path("a/run.json")
    file.write_text(file.read_text().replace('"seed": 1', '"seed": 3'))
    before = contents("a")
    status, _, err = cli(*command.split(), "a")
    assert (status, "run.json is damaged or has been edited" in err, contents("a")) == (2, True, before)


@pytest.mark.parametrize("stored", ["1.0.0/run-all", "1.1.0/run-house-interrupted"])
def test_one_that_has_no_checksum_is_checked_against_its_games_before_more_are_added(cli, contents, stored):
    shutil.copytree(STORED.parent / stored, "a")
    file = Path("a/run.json")
    file.write_bytes(file.read_bytes().replace(b'"seed": 1', b'"seed": 3'))
    before = contents("a")
    status, _, err = cli("run", "--resume", "-n", 100, "--out", "a")
    assert (status, "gives other games" in err, before.items() <= contents("a").items()) == (2, True, True)


def test_other_line_ends_and_indents_are_no_damage(run):
    expected = run(players=["Zoë=instant", "never"], games=10, out="a").info
    file = Path("a/run.json")
    file.write_text(json.dumps(json.loads(file.read_bytes()), indent=4), encoding="utf-8-sig", newline="\r\n")
    assert gs.load("a").info == expected


@pytest.mark.parametrize(("table", "damage"), [("games", "cut"), ("rounds", "emptied"), ("holds", "flipped")])
def test_a_damaged_part_is_named_and_only_its_games_are_played_again(whole, assert_same, watch_games, table, damage):
    DAMAGE[damage](file := parts(table)[1])
    with pytest.raises(gs.InputError, match=f"{re.escape(str(file))} .*damaged.*{MEND}"):
        gs.load("a").read(table)
    played = watch_games()
    gs.run(out="a", resume=True, plots=False)
    assert played == list(range(40, 80))
    assert_same(whole, gs.load("a"))
    assert pd.read_parquet("a/games").equals(whole.games)


def test_a_part_of_another_run_does_not_pass_for_this_ones(whole, run):
    run(games=120, risk_games=0, seed=2, out="b")
    shutil.copy(parts("games", "b")[0], parts("games")[0])
    with pytest.raises(gs.InputError, match="does not match its checksum"):
        gs.load("a").read("games")


@pytest.mark.parametrize("name", ["tallies.parquet", "telling_games.json"])
def test_resuming_mends_the_other_files_too(whole, cli, assert_same, name):
    DAMAGE["flipped"](Path("a", name))
    status, _, said = cli("run", "--resume", "--out", "a", "--no-plots")
    assert (status, "every game is played again" in said) == (0, name == "tallies.parquet")
    assert_same(whole, gs.load("a"))


def test_a_damaged_run_of_a_batch_is_mended_by_resuming_the_batch(run, assert_same):
    experiments = [gs.Experiment(["instant", "never"], name=name, games=30) for name in ("one", "two")]
    expected = run(experiments)
    run(experiments, out="a")
    DAMAGE["cut"](parts("games", "a/two")[0])
    gs.run(out="a", resume=True, plots=False)
    assert_same(expected.runs["two"], gs.load("a").runs["two"])


@pytest.mark.parametrize("lost", ["one/telling_games.json", "two/run.json", "two replaced"])
def test_what_a_batch_has_lost_is_not_passed_over(run, assert_same, lost):
    experiments = [gs.Experiment(["instant", "never"], name=name, games=30) for name in ("one", "two")]
    expected = run(experiments, out="a")
    if lost == "two replaced":
        run(experiments[1], seed=2, out="a/two", overwrite=True)
    else:
        Path("a", lost).unlink()
    with pytest.raises(gs.InputError, match="missing"):
        gs.load("a")
    if lost != "two replaced":
        assert_same(expected, run(out="a", resume=True))


def test_a_folder_without_checksums_opens_and_a_cut_part_of_it_is_played_again():
    shutil.copytree(STORED / "run-all", "a")
    expected = gs.load("a").rounds
    DAMAGE["cut"](file := parts("rounds")[0])
    with pytest.raises(gs.InputError, match=f"{file.name}.*{MEND}"):
        gs.load("a").read("rounds")
    assert gs.run(out="a", resume=True, plots=False).rounds.equals(expected)
    assert pd.read_parquet("a/rounds").equals(expected)  # old parts and new, side by side
