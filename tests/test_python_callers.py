"""What a Python caller is handed, and told."""

import copy
import pickle
from pathlib import Path

import pytest

import gorilla_sim as gs

TWO = {"players": ["instant", "never"]}
STORED = {"folder": Path(__file__).parent / "stored/1.0.0/run-file", "game": 0}


@pytest.mark.parametrize(
    ("command", "arguments", "named"),
    [
        ("run", {"threads": 0}, "threads"),
        ("run", {"games": 0}, "games"),
        ("run", {"seed": -1}, "seed"),
        ("run", {"risk_games": -1}, "risk_games"),
        ("run", {"keep": "some"}, "keep"),
        ("run", {"precision": 5}, "precision"),
        ("run", {"resume": True}, "resume"),
        ("run", {"players": ["instnat", "never"]}, "players"),
        ("run", {"set": {"rules.min_pth": 2}}, "set"),
        ("run", {"games": 5, "set": {"games": 6}}, "games"),
        ("run", {"experiment": "mine.py"}, "mine.py"),
        ("compare", {"table_size": 9}, "table_size"),
        ("compare", {"budget": 1}, "budget"),
        ("compare", {"set": {"seating": "fixed"}}, "set"),
        ("solve", {"against": "nosuch"}, "against"),
        ("solve", {"tempo": "nosuch"}, "tempo"),
        ("tune", {"spec": "hold_seconds"}, "vary"),
        ("tune", {"spec": "hold_seconds", "vary": {"secs": (0, 1)}}, "vary"),
        ("sweep", TWO, "vary"),
        ("sweep", TWO | {"vary": "rules.min_path=3-5"}, "vary"),
        ("sweep", TWO | {"vary": {"rules.min_path": [99]}}, "vary"),
        ("sweep", TWO | {"vary": {"rules.min_path": [1]}, "solve": "no"}, "solve"),
        ("handicap", {}, "players"),
        ("advise", {"players": ["instnat", "never"]}, "players"),
        ("init", {"folder": 3}, "folder"),
        ("init", {"scores": "False"}, "scores"),
        ("replay", STORED | {"trust": "no"}, "trust"),
        ("replay", STORED | {"players": ["instnat"]}, "players"),
        ("replay", STORED | {"game": 60}, "game"),
        ("advise", {}, "players"),
        ("strategies", {"games": 5}, "check"),
    ],
)
def test_an_error_names_the_argument_as_it_was_typed(command, arguments, named):
    with pytest.raises(gs.InputError, match=named) as caught:
        getattr(gs, command)(**arguments)
    assert "--" not in str(caught.value)


@pytest.mark.parametrize("again", [copy.deepcopy, lambda results: pickle.loads(pickle.dumps(results))])
def test_results_can_be_copied_before_any_table_is_read(again):
    results = gs.run(games=20, risk_games=0, **TWO)
    twin = again(results)
    assert (twin.info, list(twin.tables)) == (results.info, list(results.tables))
    assert twin.points.equals(results.points) and twin.games.equals(results.games)


def test_a_table_is_one_object_however_it_is_reached():
    results = gs.run(games=20, risk_games=0, **TWO)
    summary = results.summary
    assert type(results.tables) is dict and results.tables["summary"] is summary is results.summary
    results.tables["mine"] = summary
    assert results.mine is summary and "mine" in dir(results)


def test_a_wrong_keyword_is_blamed_on_the_function_that_was_called():
    with pytest.raises(TypeError, match=r"^run\(\) got an unexpected keyword argument 'rules'"):
        gs.run(rules={"min_path": 2})
