"""Whose folder it is, and what may be done to it."""

import json
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

import gorilla_sim as gs
from tests.runs import seams

FAULTY = "from gorilla_sim import strategy\n@strategy\ndef faulty(view):\n    return {}\n"


def test_run_json_tells_what_was_played(run, patient):
    run(players=["instant", "patient.py:1@child"], games=100, out="a")
    info = json.loads(Path("a/run.json").read_bytes())
    assert [info[key] for key in ("format", "kind", "status", "stopped", "games")] == [
        2,
        "run",
        "complete",
        "games",
        100,
    ]
    assert sum(info["endings"].values()) == pytest.approx(1)
    assert info["experiment"]["rules"]["min_path"] == 1
    assert {"python", "gorilla-sim", "numba", "numpy"} <= set(info["versions"])
    assert info["strategies"][1]["source"] == patient.read_text()
    assert {*info["files"], "run.json", "tallies.parquet", "games", ".lock"} >= {f.name for f in Path("a").iterdir()}


def test_an_earlier_run_is_kept_without_overwrite(run, cli, contents):
    run(games=10, out="a")
    before = contents("a")
    status, _, err = cli("run", "-n", 20, "--out", "a")
    assert (status, "--overwrite" in err, contents("a")) == (2, True, before)


def test_overwrite_removes_the_runs_own_files_and_no_others(run, assert_same, edit_info):
    first = run(games=200, keep="all", out="a")
    mine = [Path(name) for name in ("a/notes.csv", "a/holds/mine.parquet", "a/game-8.html", "outside.csv")]
    gs.replay("a", game=7, html=True)
    for file in (*mine, Path("a/risk.png")):
        file.write_text("mine")
    edit_info(
        "a",
        files=[*first.info["files"], "game-7.html", "risk.png", "../outside.csv", str(mine[-1].absolute()), "..", ""],
    )
    run(games=100, seed=2, out="a", overwrite=True)
    assert [file.read_text() for file in mine] == ["mine"] * 4
    assert not any(Path("a", name).exists() for name in ("rounds", "game-7.html", "risk.png"))
    assert list(Path("a/holds").iterdir()) == [mine[1]]
    assert len(pd.read_parquet("a/games")) == 400
    assert_same(run(games=100, seed=2), gs.load("a"))


@pytest.mark.parametrize("file", ["thesis.txt", "run.json"])
@pytest.mark.parametrize("flags", [[], ["--overwrite"], ["--resume"]])
def test_a_folder_that_is_no_runs_is_left_alone(cli, contents, file, flags):
    Path("a").mkdir()
    Path("a", file).write_text("{}")
    assert cli("run", "-p", "instant", "-p", "never", "-n", 10, "--out", "a", *flags).status == 2
    assert contents("a") == {Path("a", file): b"{}"}


@pytest.mark.parametrize("answer", ["view.pth > 1", "open('x')", "1 // (view.players - 2) > 0"])
def test_a_faulty_strategy_costs_no_earlier_run_and_makes_no_folder(run, cli, contents, answer):
    run(games=10, out="a")
    before = contents("a")
    Path("faulty.py").write_text(FAULTY.format(answer))
    for out in (["a", "--overwrite"], ["b"]):
        status, _, err = cli("run", "-p", "faulty.py", "-p", "instant", "-n", 10, "--out", *out)
        assert (status, "faulty.py" in err) == (2, True)
    assert contents("a") == before
    assert not Path("b").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "file"}, "not a folder"),
        ({"out": "file/a"}, "not a folder"),
        ({"out": ""}, "expected the path"),
        ({"out": 3}, "expected the path"),
        ({"out": "x" * 5000}, "^out x+: "),
        ({"out": "a", "resume": True}, "no run to resume"),
        ({"out": "a", "resume": True, "overwrite": True}, "one of them"),
        ({"resume": True}, "needs out="),
        ({"out": "a", "threads": 0}, "^threads"),
        ({"out": "a", "keep": "gmes"}, "Did you mean games"),
        ({"out": "a", "precision": 0}, "^precision"),
        ({"out": "a", "precision": "nan"}, "^precision"),
        ({"out": "a", "precision": 1}, "such as 0.001 or 0.1%"),
        ({"out": "a", "risk_games": -1}, "^risk_games"),
    ],
)
def test_bad_options_write_nothing(run, options, message):
    Path("file").touch()
    with pytest.raises(gs.InputError, match=message):
        run(games=10, **options)
    assert list(Path().iterdir()) == [Path("file")]


def test_a_folder_in_use_is_refused_and_is_free_afterwards(run):
    run(games=10, out="a")
    with FileLock("a/.lock"):
        for flag in ("overwrite", "resume"):
            with pytest.raises(gs.InputError, match="Another run is writing"):
                run(games=20, out="a", **{flag: True})
    assert run(games=20, out="a", resume=True).complete


def test_of_two_runs_that_both_found_a_folder_empty_the_second_gives_way(run, contents, monkeypatch):
    before = {}

    def overtake(job, games):
        if len(games) == 20:
            run(games=10, out="a")
            before.update(contents("a"))

    seams.before_counting(monkeypatch.setattr, overtake)
    with pytest.raises(gs.InputError, match="Another run"):
        run(games=20, out="a")
    assert contents("a") == before != {}


def test_another_commands_tables_come_back_exactly_and_in_order(run, assert_same):
    made = gs.sweep(players=["NA=instant", "007=never"], vary="rules.min_path=1,2", games=1, out="a", plots=False)
    loaded = gs.load("a/run.json")
    assert_same(made, loaded)
    assert (loaded.kind, loaded.info) == ("sweep", made.info)
    with pytest.raises(AttributeError, match="Did you mean sweep"):
        _ = loaded.swep
    with pytest.raises(gs.InputError, match="made by `sweep`"):
        gs.run(out="a", resume=True)
    run(games=10, out="a", overwrite=True)
    assert not Path("a/tables").exists()


@pytest.mark.parametrize("name", ["../up", "a/b\\c:*", "con", "é" * 60, "." * 3])
def test_a_new_folder_lies_under_runs_whatever_the_name(cli, name):
    Path("e.toml").write_text(f"name = '{name}'\ngames = 1\nrisk.games = 0\nplayers = ['instant', 'never']", "utf-8")
    assert cli("run", "e.toml", "e.toml", "--no-plots").status == cli("run", "e.toml", "--no-plots").status == 0
    (batch,) = Path("runs").glob("batch-*")
    assert len(list(Path("runs").glob("*/run.json"))) == len(list(batch.glob("*/run.json"))) == 2
    assert not (batch / "con").exists()
