"""A bonus is played as it was written, or refused."""

import json
import shutil
from pathlib import Path

import pytest

import gorilla_sim as gs

FOUR = ["instant"] * 4
STORED = Path(__file__).parents[1] / "stored" / "1.1.0"


@pytest.mark.parametrize(
    ("bonus", "cause"),
    [
        ("200 * called", "can come to 200 in a round, which is past the limit of 100"),
        ("-101 * scooped", "cap it yourself: max(-100, -101 * scooped)"),
        ("20 * path", "past the limit of 100"),
        ("-0.5 * scooped", "the value always rounds to nothing"),
        ("called * path - 0.5 * scooped", "what scooped adds always rounds to nothing"),
    ],
)
def test_one_that_would_be_changed_is_refused_with_the_cause(cli, bonus, cause):
    for command in (["run", "--set", f"rules.bonus={bonus}"], ["sweep", "--vary", f"rules.bonus=none,{bonus}"]):
        status, _, err = cli(*command, "-n", 10)
        assert (status, cause in err, Path("runs").exists()) == (2, True, False), err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bonus", ["max(0, -lead) / 2", "100 if called else -100", "min(100, 20 * path)"])
def test_one_that_is_only_rounded_or_reaches_the_limit_is_played(bonus):
    results = gs.run(players=FOUR, set={"rules.bonus": bonus}, games=10, risk_games=0)
    assert results.games["bonus_points"].any()


def test_one_that_passes_the_limit_only_in_freak_rounds_is_played_and_told_of(cli):
    table = [word for player in FOUR for word in ("-p", player)]
    status, _, err = cli("run", *table, "--set", "rules.bonus=9 * path", "-n", 10, "--risk-games", 0, "--no-plots")
    assert (status, "held at the limit, in about 1 game in 1,000" in err) == (0, True), err


def test_a_stored_run_with_such_a_bonus_opens_and_extends(edit_info):
    shutil.copytree(STORED / "run-house", "a")
    experiment = json.loads(Path("a/run.json").read_bytes())["experiment"]
    experiment["rules"]["bonus"] = "-3 * scooped + 0.2 * called"  # the same games
    edit_info("a", experiment=experiment)
    assert gs.load("a").summary.equals(gs.load(STORED / "run-house").summary)
    assert gs.run(out="a", resume=True, games=70, plots=False).info["games"] == 70
    with pytest.raises(gs.InputError, match="what called adds"):
        gs.run("a/run.json")
