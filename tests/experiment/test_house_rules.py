"""The manual's recipes for a bonus do what their words say."""

import re
from pathlib import Path

import numpy as np
import pytest

import gorilla_sim as gs

PAGE = (Path(__file__).parents[2] / "docs/house-rules.md").read_text("utf-8")
RECIPES = dict(re.findall(r"(?m)^\| ([^|`]+) \| `([^`]+)` \|", PAGE.split("## ")[1].partition("---")[2]))
PLAYERS = ["A=instant", "B=hold_seconds:2@child", "C=hold_cards:1"]  # none looks at the score, so all play as before

# Each has a row for each round of each game, and a column for each seat. The next column sits on the left.
MEANINGS = {
    "The caller scores their path twice": lambda of: of("path") * (of("fate") == "called"),
    "Being scooped costs 3": lambda of: -3 * (of("fate") == "scooped"),
    "The longest path gets a prize": lambda of: 5 * (of("path") > np.sort(of("path"))[:, [-2]]),
    "A hand counts against its holder": lambda of: -of("hand"),
    "Hands pass to the right": lambda of: np.roll(of("hand"), -1, axis=1) - np.roll(of("hand"), 1, axis=1),
    "Whoever trails catches up": lambda of: np.ceil((of("bank").max(axis=1, keepdims=True) - of("bank")) / 2),
}


def rounds(bonus):
    keys = {"rules.bonus": bonus, "seating": "fixed", "tempos.adult.slip": 0.1}
    table = gs.run(players=PLAYERS, set=keys, games=200, risk_games=0, keep="all", threads=1).rounds
    return table.assign(hand=table["passed_cards"] + 5 * table["passed_gorillas"], bank=table.score - table.points)


@pytest.fixture(scope="module")
def plain():
    return rounds("none")


@pytest.mark.parametrize("rule", MEANINGS)
def test_a_recipe_does_what_it_says(plain, rule):
    played = rounds(RECIPES[rule])
    meant = MEANINGS[rule](lambda column: played[column].to_numpy().reshape(-1, len(PLAYERS)))
    assert meant.any() and (played["points"] - plain["points"]).tolist() == meant.ravel().tolist()


def test_every_recipe_is_tested_and_every_name_is_listed():
    assert list(RECIPES) == list(MEANINGS)
    listed = set(re.findall(r"`(\w+)`", PAGE.split("## ")[2].split("The language")[0]))
    with pytest.raises(gs.InputError) as caught:
        gs.Rules(bonus="qqq")
    assert listed | {"true", "false"} == set(
        re.findall(r"\w+", str(caught.value).partition("Choose from:")[2].partition(".")[0])
    )
