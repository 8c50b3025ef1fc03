"""The one contract test for every built-in and every file in the library."""

import pickle
from dataclasses import fields
from pathlib import Path

import cloudpickle
import pytest

from gorilla_sim import View, strategies
from tests.strategies.playing import load, says, scores

ROOT = Path(__file__).parents[2]
NAMED = {name: load(name) for name in strategies().query("origin != 'package'").strategy}
ALL = NAMED | {"template": load(str(ROOT / "strategies" / "template.py"))}


@pytest.mark.parametrize("name", ALL)
def test_the_contract(name):
    made = ALL[name]
    assert made.name == name or name == "template"
    assert made.summary.endswith(".") and len(made.summary) <= 115
    assert all(f"`{parameter}`" in made.summary for parameter in made.parameters) or name == "template"
    assert load(made.spec) == made == pickle.loads(cloudpickle.dumps(made))
    at_zero = made(*(type(value)() for value in made.parameters.values()))
    for each, games in (made, 25), (at_zero, 5):  # a check plays them again in the reference
        assert strategies(check=each, games=games, threads=1).compiled.item()


def test_every_file_is_covered():
    files = {path.stem for path in (ROOT / "strategies").glob("*.py")} - {"__init__"}
    assert files == {name for name, made in ALL.items() if made.origin != "built-in"}


def test_no_two_play_alike():
    assert len({scores(made) for made in ALL.values()}) == len(ALL)


@pytest.mark.parametrize("name", [name for name, made in ALL.items() if made.parameters])
def test_every_parameter_changes_the_play(name):
    for parameter in ALL[name].parameters:
        assert scores(ALL[name](**{parameter: 0})) != scores(ALL[name]), parameter


@pytest.mark.parametrize(
    ("name", "holds", "calls"),
    [
        ("hold_seconds", {"held_for": 1.999}, {"held_for": 2.0}),
        ("hold_cards", {"laid_since_ready": 0}, {"laid_since_ready": 1}),
        ("path_target", {"path": 2}, {"path": 3}),
        ("deadline", {"time": 4.999}, {"time": 5.0}),
        ("coin", {"chance": 0.5}, {"chance": 0.499}),
        ("closer", {"ends_game": True}, {"ends_game": True, "lead_if_called": 1}),
        ("closer", {"ends_game": True, "lead_if_called": -1}, {"lead_if_called": -1}),
        ("harvest", {"held_for": 1.0}, {"right_hand": 1}),
        ("last_round", {"ends_game": True, "held_for": 9.0}, {"ends_game": True, "lead_if_called": 1}),
        ("pacemaker", {"path": 1, "longest_rival_path": 3}, {"path": 2, "longest_rival_path": 3}),
        ("tidy_hand", {"hand": 2}, {"hand": 1}),
        ("underdog", {"lead_if_called": -4, "held_for": 0.9}, {"lead_if_called": -4, "held_for": 1.0}),
        # One gorilla in ten cards, of which 2, then 4, are a rival's or about to be.
        (
            "scoop_odds",
            {"players": 2, "unseen_gorillas": 1, "stack": 9, "rival_hands": 1},
            {"players": 2, "unseen_gorillas": 1, "stack": 7, "rival_hands": 3},
        ),
        (
            "next_card",
            {"players": 2, "can_lay": True, "unseen_gorillas": 1, "stack": 40},
            {"players": 2, "can_lay": True, "unseen_gorillas": 2, "stack": 3},
        ),
    ],
)
def test_each_calls_when_it_says(name, holds, calls):
    assert (says(name, **holds), says(name, **calls)) == (False, True)


def test_instant_never_and_cautious():
    assert [says(name) for name in ("instant", "never", "cautious")] == [True, False, True]
    assert [says("cautious", "draw", hand=hand) for hand in (2, 3)] == [True, False]


def test_the_manual_lists_every_strategy_and_field():
    page = (ROOT / "docs" / "strategies.md").read_text(encoding="utf-8")
    for made in NAMED.values():
        assert f"| `{made.spec}` |" in page
    for field in fields(View):
        assert f"| `{field.name}` | {field.type.__name__} |" in page
