"""Parameters that are tables or weights."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import gorilla_sim as gs
from tests.strategies.playing import compiling, load, says, scores, write

LEARNT = "return table[int(view.ends_game), min(view.path, 7)] >= 0"


@gs.strategy
def learnt(view, table=np.zeros((2, 8))):
    return table[view.ends_game, min(view.path, table.shape[1] - 1)] >= 0


def from_length(length, columns=8):
    return np.tile(np.arange(columns) - length, (2, 1)).astype(float)


@gs.strategy
def network(view, first=np.zeros((4, 3)), bias=np.zeros(4), level=0.5, second=np.zeros(4), on=(True, False)):
    inputs, total = (view.path, view.held_for, view.can_lay), 0.0
    for row, weights in enumerate(first):
        hidden = bias[row]
        for column in range(len(weights)):
            hidden += first[row][column] * inputs[column]
        total += second[row] * max(hidden, 0)
    return total + on[0] + on[0] - on[-1] > level


@pytest.fixture
def file():
    np.save("weights.npy", from_length(3))
    return write(LEARNT, "import numpy as np", parameters=", table=np.zeros((2, 8))")


def test_a_table_plays_as_the_rule_that_it_holds():
    assert scores(learnt) == scores("instant")
    assert scores(learnt(from_length(3))) == scores("path_target:3")


def test_new_values_and_shapes_compile_nothing():
    wanted = scores(learnt(from_length(2)))
    others = [
        from_length(2, 30),
        np.asfortranarray(from_length(2)),
        from_length(2).astype(">f4"),
        from_length(2).tolist(),
    ]
    with compiling() as steps:
        assert {scores(learnt(other)) for other in others} == {wanted}
    assert (steps, wanted) == ([], scores("path_target:2"))


def test_a_network_plays_the_same_compiled_and_in_python():
    luck = np.random.default_rng(3)
    made = network(luck.uniform(-0.5, 1, (6, 3)), luck.normal(size=6), 5, luck.uniform(size=6))
    assert gs.strategies(check=made, games=30).compiled.item()
    assert scores(made) not in (scores("instant"), scores("never"))


def test_nobody_can_change_an_array_once_it_is_given():
    mine = from_length(3)
    made = learnt(mine)
    mine[:] = 0
    assert scores(made) == scores(pickle.loads(pickle.dumps(made))) == scores("path_target:3")
    with pytest.raises(ValueError, match="WRITEABLE"):
        made.parameters["table"].setflags(write=True)


def test_an_array_counts_in_a_strategys_identity():
    assert learnt(from_length(3)) == learnt(from_length(3).astype("f4")) != learnt(from_length(2))
    assert len({learnt, learnt(np.zeros((8, 2))), learnt(np.zeros((2, 8), int))}) == 3
    assert re.fullmatch(r"learnt:table=2x8-[0-9a-f]{12}\.npy", learnt.spec)


def test_an_array_from_a_file(file):
    made = load(f"{file}:table=weights.npy")
    assert scores(made) == scores("path_target:3")
    assert made == load(file)(Path("weights.npy"))
    assert load(load(file).spec) == load(file)  # a default needs no file


QUICK = {"risk_games": 0, "threads": 1, "plots": False}


def test_a_folder_resumes_and_replays_with_the_array_that_it_stored(file):
    players = [f"A={file}:table=weights.npy", "instant"]
    whole = gs.run(players=players, games=200, **QUICK)
    gs.run(players=players, games=100, out="run", **QUICK)
    game = gs.replay("run", trust=True, game=3)
    np.save("weights.npy", from_length(1))
    with pytest.raises(gs.InputError, match="Cannot resume"):
        gs.run(players=players, games=200, out="run", resume=True, **QUICK)

    assert gs.run(games=200, out="run", resume=True, trust=True, **QUICK).summary.equals(whole.summary)
    assert str(gs.replay("run", players=[file], game=3)) == str(game)
    (stored,) = Path("run/inputs").iterdir()
    assert np.array_equal(np.load(stored, allow_pickle=False), from_length(3))
    stored.write_bytes(stored.read_bytes()[:-1] + b"!")
    with pytest.raises(gs.InputError, match=f"{stored.name} is damaged"):
        gs.replay("run", trust=True, game=3)


def test_a_strategy_from_python_gets_its_stored_array_back():
    gs.run(players=[learnt(from_length(3)), "instant"], games=100, out="run", **QUICK)
    resumed = gs.run(players=[learnt], games=200, out="run", resume=True, **QUICK)
    plain = gs.run(players=["path_target:3", "instant"], games=200, **QUICK)
    assert resumed.summary.win_rate.equals(plain.summary.win_rate)


@pytest.mark.parametrize("body", [LEARNT, "return table[0][-view.path - 2] > 0", "return table[0, 2] > view.path"])
def test_an_index_out_of_range_is_reported_with_its_line_and_the_view(body):
    made = load(write(body, "import numpy as np", parameters=", table=np.zeros((2, 2))"))
    for play in scores, lambda made: says(made, path=3):
        with pytest.raises(gs.InputError, match=r"mine\.py, line 6: .*IndexError.*out of bounds.*path=\d"):
            play(made)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (3.0, "must be an array or a .npy file, not 3.0"),
        ("missing.npy", "there is no file"),
        ([[1, 2], [3]], "rows of one length"),
        (np.array(["a"]), "real numbers or booleans"),
        (np.array([1j]), "real numbers or booleans"),
        (np.array([2**63], "u8"), "64 bits"),
        (np.ma.masked_equal([1, 2], 1), "masked"),
        (np.broadcast_to(0.0, (10**6, 10**6)), "the most is 4,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_array_is_refused(given, reason):
    with pytest.raises(gs.InputError, match=f"learnt: table .*{re.escape(reason)}"):
        learnt(given)


@pytest.mark.parametrize("damage", ["pickle", "archive", "text", "cut", "empty"])
def test_a_file_that_is_no_array_is_refused_and_never_unpickled(damage, file):
    path = Path("weights.npy")
    if damage == "pickle":
        np.save(path, np.array([{}], object))
    elif damage == "archive":
        np.savez("both.npz", np.zeros(2))
        Path("both.npz").replace(path)
    else:
        path.write_bytes({"text": b"1,2\n3,4\n", "cut": path.read_bytes()[:-8], "empty": b""}[damage])
    with pytest.raises(gs.InputError, match=r"weights\.npy, which is no whole \.npy file"):
        load(f"{file}:weights.npy")
