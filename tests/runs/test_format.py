"""Stored folders must open for ever. Never make `format-1` again: it stands for the folders that people have."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs


@pytest.fixture
def examples():
    """Their file is among those that are damaged."""


@pytest.fixture
def old():
    return Path(shutil.copytree(Path(__file__).with_name("format-1"), "old"))


def test_a_format_1_folder_gives_the_numbers_that_it_exported(old):
    results = gs.load(old)
    for table, columns in (("summary", ["win_rate", "mean_score", "scooped_share"]), ("risk", ["risk", "win_gain"])):
        exported = pd.read_csv(old / f"{table}.csv")
        assert list(results.tables[table]["player"]) == list(exported["player"])
        assert results.tables[table][columns].to_numpy() == pytest.approx(exported[columns].to_numpy())
    assert (len(results.games), results.games["win_share"].sum()) == (40, 20)
    assert results.rounds["points"].sum() == results.games["score"].sum()
    assert len(results.holds) == results.rounds["fate"].count()


def test_it_reports_under_another_engine_and_without_its_strategy_file(old, cli, edit_info):
    edit_info(old, engine_version=0, key_of_a_later_version=[1])
    assert cli("report", old).status == 0
    assert "Zoë" in (old / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", [["report"], ["run"], ["run", "--resume", "--out"], ["run", "--overwrite", "-o"]])
def test_a_newer_format_gets_a_clear_message(old, cli, edit_info, contents, command):
    edit_info(old, format=3)
    before = contents(old)
    status, _, err = cli(*command, old)
    assert (status, "format 3" in err, "Upgrade" in err, contents(old)) == (2, True, True, before)


@pytest.mark.parametrize("file", ["run.json", "tallies.parquet", "telling_games.json"])
@pytest.mark.parametrize("content", [b"", b"\xff\x00", None], ids=["empty", "noise", "cut"])
def test_a_damaged_file_gets_one_message(old, file, content):
    (old / file).write_bytes((old / file).read_bytes()[:300] if content is None else content)
    with pytest.raises(gs.InputError, match=f"{file} is damaged"):
        gs.load(old)


@pytest.mark.parametrize("key", ["experiment", "request", "strategies", "files", "kind", "status"])
@pytest.mark.parametrize("value", [None, [3], {"players": [3]}])
def test_an_edited_run_json_gets_no_traceback(old, cli, edit_info, key, value):
    edit_info(old, **{key: value})
    assert cli("run", old).status == cli("run", "--resume", "--out", old).status == 2


def test_tallies_can_be_read_as_the_docs_describe_them(run):
    results = run(games=50, set={"rules.bonus": "-100"}, out="a")
    rows = pd.read_parquet("a/tallies.parquet").set_index("name")
    assert set(zip(rows["key"], rows["games"], rows["final"], strict=True)) == {("games", 50, True)}
    arrays = {name: np.zeros(row["shape"], np.int64) for name, row in rows.iterrows()}
    for name, array in arrays.items():
        array.put(rows["places"][name], rows["values"][name])
    assert (arrays["games"].shape, arrays["games"]) == ((), 50)
    assert arrays["bonus"][:, 0].sum() == results.games["bonus_points"].sum() < 0


def test_a_complete_run_without_its_tallies_is_not_taken_for_an_empty_one(old):
    (old / "tallies.parquet").unlink()
    with pytest.raises(gs.InputError, match=r"tallies\.parquet"):
        gs.load(old)


def test_there_is_no_run_where_there_is_no_run_json():
    with pytest.raises(gs.InputError, match="no run at nowhere"):
        gs.load("nowhere")


@pytest.mark.parametrize("typed", [".", "old/summary.csv"])
def test_a_path_beside_a_run_is_answered_with_the_run(old, typed):
    with pytest.raises(gs.InputError, match=r"Did you mean old\?"):
        gs.load(typed)


def test_run_json_may_be_spelt_in_capitals(old):
    shutil.copy(old / "run.json", "COPY.JSON")
    with pytest.raises(gs.InputError, match=r"COPY\.JSON was played with the strategy file"):
        gs.run("COPY.JSON")
