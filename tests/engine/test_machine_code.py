"""The cache of machine code, seen from real processes that run a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gorilla_sim

pytestmark = pytest.mark.xdist_group("machine_code")  # so that one worker makes its slow fixture once

SCRIPT = """
import json, sys
import gorilla_sim as gs
from gorilla_sim.engine.play import play, prepare
from gorilla_sim.engine.records import Keep
lineup, compiled = gs.Experiment(players=sys.argv[1:]).lineup(), []
prepare([lineup], on_compile=compiled.append)
score = int(play(lineup, range(200), Keep.GAMES).players["score"][:, 0].sum())
print(json.dumps({"compiled": compiled, "score": score, "numba": "numba" in sys.modules}))
"""
ENGINE = "the engine for 2 players"


def play(home, *players, cache="cache"):
    environment = os.environ | {"GORILLA_SIM_CACHE": str(home / cache)}
    command = [sys.executable, "-c", SCRIPT, *(players or ("instant", "instant"))]
    return json.loads(subprocess.run(command, cwd=home, env=environment, capture_output=True, check=True).stdout)


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    home = tmp_path_factory.mktemp("first")
    shutil.copytree(Path(gorilla_sim.__file__).parent, home / "gorilla_sim")
    return home, play(home)


@pytest.fixture
def home(first_run, tmp_path):
    return shutil.copytree(first_run[0], tmp_path / "home")


def test_a_second_run_compiles_nothing_and_needs_no_numba(first_run, home):
    assert first_run[1]["compiled"] == ["instant", ENGINE]
    assert play(home) == {"compiled": [], "score": first_run[1]["score"], "numba": False}


@pytest.mark.thorough
def test_a_new_strategy_does_not_compile_the_kernel_nor_a_new_parameter_anything(home):
    first, second = play(home, "hold_seconds:1", "instant"), play(home, "hold_seconds:4", "instant")
    assert (first["compiled"], second["compiled"]) == (["hold_seconds"], [])
    assert first["score"] > second["score"]


@pytest.mark.thorough
def test_an_upgrade_never_runs_stale_code(first_run, home):
    inlined = home / "gorilla_sim/engine/kernel/rounds.py"
    inlined.write_text(inlined.read_text().replace("head_starts[:]", "head_starts[:] + 10"))
    assert play(home)["score"] == first_run[1]["score"] + 200 * 10


def test_a_damaged_cache_is_compiled_again(first_run, home):
    for file in sorted((home / "cache").iterdir(), key=os.path.getsize)[:2]:  # all but the kernel's draft
        file.write_bytes(file.read_bytes()[:-100])
    assert play(home) == first_run[1]


@pytest.mark.thorough
def test_it_runs_with_nowhere_to_write(first_run, home):
    (home / "file").touch()  # a folder cannot be made inside a file, even by root
    assert play(home, cache="file/cache") == first_run[1]


@pytest.mark.thorough
def test_old_code_gives_way_in_memory_and_on_disk_but_not_while_it_is_in_use(home):
    script = """if True:
        import gc, os, weakref, gorilla_sim as gs
        from gorilla_sim.engine import code, play, records
        from gorilla_sim.engine import machine
        machine.MOST_FILES, code._keep = 4, code.lru_cache(3)(lambda used: used)
        def table(length): return gs.Experiment(players=["instant", f"when:path > {length}"]).lineup()
        def loaded(lineup): return weakref.ref(code.question(lineup.players[1].strategy.questions["call"]))
        space, first, second = play.Workspace(table(0), range(99)), loaded(table(0)), loaded(table(1))
        for length in range(2, 7):
            play.play(table(length), range(9), records.Keep.GAMES)
        gc.collect()
        assert first() and not second()
        space.play()
        assert len(os.listdir("cache")) == 4
    """
    subprocess.run(
        [sys.executable, "-c", script], cwd=home, env=os.environ | {"GORILLA_SIM_CACHE": "cache"}, check=True
    )


def test_a_process_that_outlives_an_upgrade_compiles_nothing_of_mixed_versions(home):
    script = """if True:
        import gorilla_sim as gs
        gs.run(players=["instant", "instant"], games=10, risk_games=0)
        open("gorilla_sim/engine/layout.py", "a").write("# upgraded")
        gs.run(players=["instant", "never"], games=10, risk_games=0)
    """
    environment = os.environ | {"GORILLA_SIM_CACHE": str(home / "cache")}
    ran = subprocess.run([sys.executable, "-c", script], cwd=home, env=environment, capture_output=True, text=True)
    assert "Start Python again" in ran.stderr
