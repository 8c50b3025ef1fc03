"""The next rule option must cost nobody their folders. A release that has one more is imitated, in its own process."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import gorilla_sim as gs

pytestmark = pytest.mark.thorough  # its copy of the package compiles everything again

STORED = Path(__file__).with_name("1.0.0")
COMMANDS = json.loads((STORED / "commands.json").read_bytes())
# Runs each command, and prints how many games it played.
PROGRAM = """
import json, sys
from contextlib import redirect_stdout
from typing import Annotated
from pydantic import Field
from gorilla_sim.model import rules

if sys.argv[1] == "next":
    class Rules(rules.Rules):
        new_key: Annotated[int, rules.OMIT_DEFAULT] = Field(0, title="A new key")
    rules.Rules = Rules

sys.path.append(sys.argv[3])
from tests.program import main
from tests.runs import seams

played = {}
seams.draw_nothing(setattr)
seams.before_playing(setattr, lambda games: played.update({name: played[name] + len(games)}))

for name, words in json.loads(sys.argv[2]).items():
    played[name], sys.argv = 0, ["gorilla-sim", *words]
    try:
        with redirect_stdout(sys.stderr):
            main()
    except SystemExit as stop:
        assert not stop.code, name
print(json.dumps(played))
"""
RESUMED = ["run-file", "run-file-interrupted", "batch-interrupted", "sweep", "sweep-interrupted", "tune-interrupted"]


def resuming(name):
    command = COMMANDS[name.removesuffix("-interrupted")][0]
    return [command, "--resume", "--trust", "--out", name, "--no-plots", "--threads", "1"]


def use(release, commands, home):
    shutil.copytree(STORED, home)
    program = [sys.executable, "-c", PROGRAM, release, json.dumps(commands), STORED.parents[2]]
    ran = subprocess.run(program, cwd=home, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    """The same commands by this release and by the next: the folder that holds both, and the games that each played."""
    home = tmp_path_factory.mktemp("releases")
    commands = {name: resuming(name) for name in RESUMED}
    commands["fresh"] = [*COMMANDS["sweep"], "--out", "fresh", "--no-plots", "--threads", "1"]
    extra = {
        "report": ["report", "sweep"],
        "used": ["run", "-n", "10", "--set", "rules.new_key=3", "--out", "used", "--no-plots"],
    }
    return home, use("this", commands, home / "this"), use("next", commands | extra, home / "next")


def test_the_imitation_has_the_key(releases):
    info = json.loads((releases[0] / "next/used/run.json").read_bytes())
    assert info["experiment"]["rules"]["new_key"] == 3


def test_it_breaks_no_resume_and_loses_no_checkpoint(releases):
    home, this, following = releases
    assert {name: following[name] for name in this} == this
    unplayed = following["sweep-interrupted"] - following["fresh"]  # at this size, all are recounted for `close_games`
    assert following["sweep"] == following["run-file"] == 0 < unplayed < following["fresh"]
    for name in RESUMED:
        ours, theirs = (gs.load(home / release / name) for release in ("this", "next"))
        assert ours.tables.keys() == theirs.tables.keys() != set()
        assert all(table.equals(theirs.tables[key]) for key, table in ours.tables.items())


def test_it_changes_no_hash_and_no_stored_request(releases):
    ours, theirs = (releases[0] / release / "fresh" for release in ("this", "next"))
    keys = [set(pd.read_parquet(folder / "tallies.parquet")["key"]) for folder in (ours, theirs, STORED / "sweep")]
    assert keys[0] == keys[1] == keys[2]
    for key in ("request", "strategies"):
        assert gs.load(ours).info[key] == gs.load(theirs).info[key]


def test_an_old_folders_report_lists_it_at_its_default(releases):
    assert "A new key" in (releases[0] / "next/sweep/report.html").read_text(encoding="utf-8")
