"""What the design promises to whoever changes the package: a new command, a new field, a new method."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gorilla_sim as gs

ROOT = Path(__file__).parents[2]
STORED = ROOT / "tests/stored/1.0.0"
QUICK = ("--no-plots", "--threads", 1)
WITH_A_NEW_COMMAND = """
import sys
from gorilla_sim import commands
commands.__path__.append("commands")
from gorilla_sim import cli
from gorilla_sim.commands.winners import WinnersOptions
commands.KINDS["winners"] = commands.Kind("winners", "compute:WinnersRequest", "report:report_of")
cli.COMMANDS[WinnersOptions] = cli._play_and_show
for line in sys.argv[1:]:
    sys.argv = ["gorilla-sim", *line.split()]
    try:
        cli.main()
    except SystemExit as stop:
        assert not stop.code, line
"""


def edit_info(folder, edit):
    file = Path(folder, "run.json")
    edit(info := json.loads(file.read_bytes()))
    file.write_text(json.dumps(info))


def test_the_command_in_the_guide_needs_only_its_folder():
    Path("commands/winners").mkdir(parents=True)
    Path("commands/winners/__init__.py").touch()
    for name, text in re.findall(
        r"(?ms)^```py\n# (\S+)\n(.*?)^```", (ROOT / "docs/contributing.md").read_text("utf-8")
    ):
        Path("commands", name).write_text(text)
    lines = [
        "winners -p instant -p never -n 30 --out a --no-plots --threads 1",
        "winners --resume -n 50 --out a --no-plots --threads 1",
        "report a",
    ]
    ran = subprocess.run([sys.executable, "-c", WITH_A_NEW_COMMAND, *lines], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    expected = gs.run(players=["instant", "never"], games=50, risk_games=0).summary
    assert Path("a/winners.csv").read_text("utf-8-sig").splitlines()[1].startswith("instant,instant,adult,50,")
    assert f"{expected['win_rate'][0]:.0%}" in Path("a/report.html").read_text("utf-8")
    with pytest.raises(gs.InputError, match="Upgrade gorilla-sim"):
        gs.load("a")


def test_keys_that_a_stored_request_lacks_take_their_defaults(cli):
    def forget(info):
        del info["request"]["precision"], info["experiment"]["rules"]["spacing"]

    shutil.copytree(STORED / "run-games-interrupted", "a")
    edit_info("a", forget)
    ran = cli("run", "--resume", "--out", "a", *QUICK)
    assert ran.status == 0, ran.err
    assert gs.load("a").games.equals(gs.load(STORED / "run-games").games)


@pytest.mark.parametrize(("stored", "starts_again"), [("compare-interrupted", True), ("compare", False)])
def test_only_an_unfinished_run_of_another_method_starts_again(cli, stored, starts_again):
    shutil.copytree(STORED / stored, "a")
    edit_info("a", lambda info: info.update(method=0))
    started = json.loads(Path("a/run.json").read_bytes())["started"]
    ran = cli("compare", "--resume", "--out", "a", *QUICK)
    assert (ran.status, "so it starts again" in ran.err) == (0, starts_again)
    results = gs.load("a")
    assert (results.complete, results.info["started"] != started) == (True, starts_again)
    assert results.matrix["win_rate"].equals(gs.load(STORED / "compare").matrix["win_rate"])
