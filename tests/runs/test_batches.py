from pathlib import Path

import pandas as pd
import pytest

import gorilla_sim as gs

FILES = ["two.toml", "three.toml", "more/TWO.toml"]


@pytest.fixture(autouse=True)
def files(empty_folder):
    Path("more").mkdir()
    for file, players in zip(FILES, (["instant", "never"], ["coin"] * 3, ["closer", "never"]), strict=True):
        Path(file).write_text(f"games = 200\nrisk.games = 0\nplayers = {players}\n")


def test_each_file_gets_a_subfolder_and_one_summary_covers_them(cli, assert_same):
    assert cli("run", *FILES, "--out", "a", "--no-plots").status == 0
    summary = pd.read_csv("a/summary.csv")
    assert list(summary.columns[:2]) == ["experiment", "player"]
    assert list(summary["experiment"]) == ["two"] * 2 + ["three"] * 3 + ["TWO-2"] * 2
    assert_same(gs.run("three.toml"), gs.load("a/three"))
    assert_same(gs.run(FILES), gs.load("a"))
    assert_same(gs.run("a/run.json"), gs.load("a"))
    assert len(gs.load("a").runs["three"].games) == 600


def test_all_files_are_checked_before_any_is_played(cli):
    Path("three.toml").write_text("gmes = 1\nplayers = ['instant', 'never']")
    status, _, err = cli("run", *FILES, "missing.toml", "--out", "a")
    assert (status, "three.toml" in err, "missing.toml" in err, Path("a").exists()) == (2, True, True, False)


def test_a_faulty_strategy_in_the_last_file_costs_no_earlier_batch(run, contents):
    run(FILES, out="a")
    before = contents("a")
    Path("bad.py").write_text(
        "from gorilla_sim import strategy\n@strategy\ndef bad(v):\n    return 1 // (v.players - 2) > 0"
    )
    with pytest.raises(gs.InputError, match=r"bad\.py"):
        run([*FILES, gs.Experiment(["bad.py", "never"])], out="a", overwrite=True)
    assert contents("a") == before


def test_an_interrupted_batch_loads_resumes_and_extends(run, assert_same, ctrl_c):
    with ctrl_c(1):
        run(FILES, out="a")
    with pytest.warns(UserWarning, match="partial"):
        assert list(gs.load("a").runs) == ["two"]
    assert_same(run(FILES), run(out="a", resume=True))
    assert_same(run(FILES, games=300), run(FILES, games=300, out="a", resume=True))
    with pytest.raises(gs.InputError, match="already holds 300"):
        run(FILES, out="a", resume=True)
    with pytest.raises(gs.InputError, match=r"runs\.three was"):
        run(FILES[:1], out="a", resume=True)


def test_overwriting_a_batch_removes_its_runs_and_keeps_other_files(run):
    run(FILES, out="a")
    Path("a/two/notes.txt").write_text("mine")
    run(FILES[:1], seed=2, out="a", overwrite=True)
    assert [folder.name for folder in Path("a").iterdir() if folder.is_dir()] == ["two"]
    assert (Path("a/two/notes.txt").read_text(), gs.load("a/two").info["experiment"]["seed"]) == ("mine", 2)
    run(games=10, out="a/three")
    with pytest.raises(gs.InputError, match="no part of"):
        run(FILES, out="a", overwrite=True)
    assert gs.load("a").complete


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("games", [(1, 1), (1, 50), (2, 2)])
@pytest.mark.parametrize("rules", [{}, {"min_path": 30}, {"gorillas_to_end": 1}], ids=["same", "no holds", "one round"])
def test_a_batch_that_has_little_to_compare_gives_no_warning(run, games, rules):
    both = [
        gs.Experiment(["instant", "never"], games=n, rules=each) for n, each in zip(games, ({}, rules), strict=True)
    ]
    for experiments in both, both[::-1]:
        assert len(run(experiments).changes)
