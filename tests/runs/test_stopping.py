"""Nothing is lost: real processes stopped at random moments, and a disk that fills at every write in turn."""

import errno
import json
import os
import random
import signal
import sys
import time
from io import BytesIO
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

import gorilla_sim as gs
from tests.runs import seams

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals or limits")

TABLE = ["instant", "never", "closer", "coin"]
# Small batches and constant saving, so that a random moment is likely to fall within a write.
BUSY = "cut_batches(setattr, 400); save_always(setattr)\n"


def saved(folder="a"):
    file = Path(folder, "run.json")
    return json.loads(file.read_bytes())["games"] if file.exists() else 0


def check_partial(folder="a"):
    """Every file is whole, and the tables agree with the raw games. Returns the results."""
    for file in Path(folder).rglob("*.parquet"):
        assert file.read_bytes().endswith(b"PAR1")
    with pytest.warns(UserWarning, match="partial"):
        results = gs.load(folder)
    assert not results.complete
    if games := results.info["games"]:
        assert len(pd.read_parquet(Path(folder, "games"), columns=["game"])) >= len(results.games) == 4 * games
        rates = results.games.groupby("player", observed=True)["win_share"].mean()
        assert list(rates) == pytest.approx(list(results.summary["win_rate"]), rel=1e-12)
    return results


@posix
@pytest.mark.thorough
def test_a_run_killed_again_and_again_ends_with_the_same_tables(start, wait_for, run, assert_same):
    moments = random.Random(1)
    flags = ["-n", "1e9", "--risk-games", 300, "--keep", "all"]
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM):
        before = saved()
        process = start("run", "--out", "a", *(["--resume"] if before else flags), "--no-plots", setup=BUSY)
        wait_for(lambda before=before: saved() > before, process)
        with pytest.raises(gs.InputError, match="Another run"):
            gs.run(out="a", overwrite=True)
        time.sleep(moments.uniform(0, 0.05))
        process.send_signal(stop)
        status, err = process.wait(60), process.stderr.read()
        results = check_partial()
        assert results.info["games"] > before
        if stop != signal.SIGKILL:
            assert (status, results.info["stopped"]) == (130, "interrupted")
            assert "--resume --out a" in err
            assert "Traceback" not in err
    games = results.info["games"] + 1000
    resumed = gs.run(out="a", resume=True, games=games, plots=False)
    assert_same(run(games=games, risk_games=300, keep="all"), resumed)
    assert len(pd.read_parquet("a/games")) == 4 * games


@posix
def test_a_run_killed_while_it_replays_holds_ends_with_the_same_curves(start, wait_for, run, assert_same):
    slowly = """
import time
before_counting(setattr, lambda job, games: job == "holding" and games.start and time.sleep(600))
"""
    process = start("run", "-n", 1000, "--out", "a", setup=BUSY + slowly)
    checkpoints = Path("a/tallies.parquet")
    # As bytes, since pyarrow opens a path twice, and a save may come between.
    wait_for(
        lambda: checkpoints.exists() and "holding" in set(pd.read_parquet(BytesIO(checkpoints.read_bytes()))["key"]),
        process,
    )
    process.kill()
    process.wait()
    assert 0 < check_partial().info["risk_games"] < 1000
    assert_same(run(games=1000, risk_games=None), gs.run(out="a", resume=True, plots=False))


@posix
def test_ctrl_c_ends_a_run_whose_games_never_return(start):
    stuck = """
import threading
before_playing(setattr, lambda games: print("begun", file=sys.stderr) or threading.Event().wait())
"""
    process = start("run", "--out", "a", setup=stuck)
    assert any("begun" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert not Path("a").exists()


@posix
def test_a_write_that_the_system_cuts_short_gets_one_message(start, run, assert_same):
    run(games=500, out="a")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000))"
    process = start("run", "--resume", "--out", "a", "-n", 5000, "--no-plots", setup=limit)
    status, err = process.wait(60), process.stderr.read()
    assert (status, "Cannot write" in err, "Traceback" in err) == (1, True, False)
    assert check_partial().info["games"] >= 500
    assert_same(run(games=5000), run(out="a", resume=True))


@pytest.mark.parametrize("earlier", [None, {"games": 30}, {"games": 90, "seed": 2}])
@pytest.mark.thorough
def test_a_disk_that_fills_at_any_write_leaves_a_run_to_resume(run, assert_same, monkeypatch, earlier):
    seams.cut_batches(monkeypatch.setattr, 30)
    expected, replace = run(players=TABLE, games=60), Path.replace
    overwrite = bool(earlier and "seed" in earlier)
    # The exports are written alike, so the first of them stands for the rest.
    for room in (*range(9), 16):
        out, writes = f"run{room}", count()

        def fill(file, target, writes=writes, room=room):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return replace(file, target)

        if earlier:
            run(players=TABLE, out=out, **earlier)
        with monkeypatch.context() as patch, pytest.raises(gs.RunError, match="No space left"):
            patch.setattr(Path, "replace", fill)
            run(players=TABLE, games=60, out=out, resume=earlier == {"games": 30}, overwrite=overwrite)
        assert not Path(out, ".unfinished").exists()
        if room:
            results = check_partial(out)
        if overwrite and (not room or results.info["experiment"]["seed"] == 2):
            assert_same(run(players=TABLE, **earlier), run(out=out, resume=True))  # the new run never began
        else:
            assert_same(expected, run(players=TABLE, games=60, risk_games=0, out=out, resume=True))
