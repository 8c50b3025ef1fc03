"""A policy in the environment plays the very games that the same strategy plays in `run`."""

import copy
import gc
import pickle
import subprocess
import sys

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.wrappers import vector as wrappers

import gorilla_sim as gs

GAMES = 300
SPEC = "when:path >= 3 or chance < 0.3; lay:hand >= 2 or chance < 0.5; draw:hand < 3"
RIVALS = ["hold_seconds:1@child", "when:true; draw:hand < 3"]


def table(spec="instant", **keys):
    return gs.Experiment(players=[RIVALS[0], f"Ann={spec}", RIVALS[1]], **keys)


def policy(env, observations):
    """SPEC, in numpy."""
    view = dict(zip(env.unwrapped.fields, observations.T, strict=True))
    call, lay = (view["path"] >= 3) | (view["chance"] < 0.3), (view["hand"] >= 2) | (view["chance"] < 0.5)
    return np.choose(view["question"].astype(int), [call, lay, view["hand"] < 3])


def outcomes(env, seed):
    """Each episode's win share and score, by its game."""
    found, (observations, info) = {}, env.reset(seed=seed)
    while info["game"].min() < GAMES:
        assert observations in env.observation_space
        observations, rewards, terminated, truncated, info = env.step(policy(env, observations))
        assert not truncated.any() and not rewards[~terminated].any()
        final = info["final_info"]
        for at in np.flatnonzero(terminated):
            assert found.setdefault(final["game"][at], new := (rewards[at], final["score"][at])) is new
    return {game: outcome for game, outcome in found.items() if game < GAMES}


@pytest.mark.parametrize(
    ("questions", "own", "mode"),
    [
        (["call"], "when:true; lay:hand >= 2 or chance < 0.5; draw:hand < 3", "SameStep"),
        (["lay"], "when:path >= 3 or chance < 0.3; draw:hand < 3", "SameStep"),
        (["draw"], "when:path >= 3 or chance < 0.3; lay:hand >= 2 or chance < 0.5", "SameStep"),
        (["call", "lay", "draw"], "never", "SameStep"),
        (["call", "lay", "draw"], "never", AutoresetMode.NEXT_STEP),
    ],
)
@pytest.mark.parametrize("rules", [{}, {"bonus": "called * path - 30 * scooped", "min_path": 2}])
def test_a_policy_plays_the_games_that_its_strategy_plays(questions, own, mode, rules):
    env = gs.make_env(table(own, rules=rules), player="ann", num_envs=37, questions=questions, autoreset_mode=mode)
    found = outcomes(env, seed=5)
    played = gs.run(table(SPEC, rules=rules), games=GAMES, seed=5, keep="games", risk_games=0).games
    ann = played[played["player"] == "Ann"].set_index("game").loc[list(found)]
    assert len(found) > GAMES / 3
    assert [score for _, score in found.values()] == list(ann["score"])
    assert [win for win, _ in found.values()] == pytest.approx(list(ann["win_share"]))


def test_an_episode_is_a_game_in_which_the_player_is_asked():
    holds = gs.run(table(SPEC), games=GAMES, seed=2, keep="all", risk_games=0).holds
    found = outcomes(gs.make_env(table(SPEC), player="Ann", num_envs=1), seed=2)
    assert set(found) == set(holds.loc[holds["player"] == "Ann", "game"]) != set(range(GAMES))


@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_with_the_same_games_and_outlives_the_original(copied, mode):
    env = gs.make_env(table(), player="Ann", num_envs=70, questions=["call", "lay", "draw"], autoreset_mode=mode)
    assert np.array_equal(copied(env).reset(seed=1)[0], env.reset(seed=1)[0])
    answers = np.random.default_rng(1).random((120, 70)) < 0.6
    for row in answers[:60]:
        env.step(row)
    twin = copied(copied(env))
    expected = [*map(env.step, answers[60:]), env.reset()]
    env.close()
    del env
    gc.collect()
    np.testing.assert_equal([*map(twin.step, answers[60:]), twin.reset()], expected)
    assert sum(step[2].sum() for step in expected[:-1]) > 70


def test_a_pickled_one_goes_on_in_another_process():
    @gs.strategy
    def rival(view):
        return view.path >= 2

    env = gs.make_env(gs.Experiment(["instant", rival]), num_envs=5)
    env.reset(seed=1), env.step([0, 0, 1, 0, 1])
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).step([1] * 5)[0].tolist())"
    ran = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(env), capture_output=True)
    assert ran.stdout.decode().strip() == str(env.step([1] * 5)[0].tolist()), ran.stderr


def test_a_gymnasium_that_counts_episodes_wrongly_is_refused(monkeypatch):
    monkeypatch.setattr("gymnasium.__version__", "1.3.0")
    with pytest.raises(gs.RunError, match=r"1\.4 or later, since 1\.3\.0 counts"):
        gs.make_env()


def test_it_is_what_gymnasium_expects():
    env = gs.make_env(table(), num_envs=8)
    assert isinstance(env, VectorEnv) and env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert env.fields == (*gs.View.__dataclass_fields__, "question")
    with pytest.raises(ResetNeeded):
        env.step(env.action_space.sample())
    first, _ = env.reset(seed=3)
    following, info = env.reset()
    assert env.autoreset_mode is AutoresetMode.SAME_STEP and info.keys() < env.step([1] * 8)[-1].keys()  # for TorchRL
    assert first.dtype == np.float64 and not np.array_equal(first, following)
    assert np.array_equal(env.reset(seed=info["seed"][0])[0], following)
    assert np.array_equal(env.reset(seed=3)[0], first) and np.array_equal(env.reset()[0], following)
    assert np.array_equal(gs.make_env(table(seed=3), num_envs=8).reset()[0], first)


@pytest.mark.parametrize(
    ("wrap", "mode"),
    [
        (wrappers.RecordEpisodeStatistics, "SameStep"),
        (wrappers.DictInfoToList, "SameStep"),
        (wrappers.NormalizeReward, "SameStep"),
        (lambda env: wrappers.ClipReward(env, 0, 0.5), "SameStep"),
        (lambda env: wrappers.TransformAction(env, lambda answers: 1 - answers), "SameStep"),
        (wrappers.RecordEpisodeStatistics, "NextStep"),
        (wrappers.NormalizeObservation, "NextStep"),
        (wrappers.FlattenObservation, "NextStep"),
        (lambda env: wrappers.RescaleObservation(env, 0.0, 1.0), "NextStep"),
        (lambda env: wrappers.DtypeObservation(env, np.float32), "NextStep"),
    ],
)
def test_it_works_under_the_standard_wrappers(wrap, mode):
    env = wrap(gs.make_env(table(), num_envs=16, autoreset_mode=mode))
    env.reset(seed=1)
    env.action_space.seed(1)
    steps = [env.step(env.action_space.sample()) for _ in range(12)]
    assert all(np.isfinite(observations).all() and len(observations) == 16 for observations, *_ in steps)
    episodes, rewards = (sum(step[at].sum() for step in steps) for at in (2, 1))
    assert episodes > 16 and rewards > 0
    if wrap is wrappers.RecordEpisodeStatistics:
        assert (env.episode_count, sum(env.return_queue)) == (episodes, pytest.approx(rewards))


@pytest.mark.parametrize(
    "answers", [[1, 0], np.ones((3, 1)), [0, 2, 1], [0, 0.5, 1], [0, np.nan, 1], ["1"] * 3, None, [[1], 0, 1]]
)
def test_wrong_answers_leave_the_games_as_they_were(answers):
    env, twin = (gs.make_env(table(), num_envs=3) for _ in range(2))
    env.reset(seed=1), twin.reset(seed=1)
    with pytest.raises(gs.InputError, match="step takes 3 answers, each 0 or 1"):
        env.step(answers)
    assert np.array_equal(env.step([1.0, 0, True])[0], twin.step([1, 0, 1])[0])


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ({"tempos": {"adult": {"think": 0.5}}}, {"player": "Ann"}, "cannot see what a policy reads"),
        ({}, {"player": "An"}, "Did you mean Ann"),
        ({"rules": {"bonus": "200 * called"}}, {}, "past the limit"),
        ({}, {"num_envs": 0}, "num_envs: 0 is out of range"),
        ({}, {"questions": ["wait"]}, "Choose from: call, lay, draw"),
        ({}, {"questions": []}, "the list is empty"),
        ({}, {"autoreset_mode": AutoresetMode.DISABLED}, "SameStep, NextStep"),
        (
            {"rules": {"deck": dict.fromkeys(["left", "right", "up", "down", "left_right", "up_down"], 0)}},
            {},
            "not asked",
        ),
    ],
)
def test_what_cannot_be_learnt_is_refused(keys, options, message):
    with pytest.raises(gs.InputError, match=message):
        gs.make_env(table(**keys), **options).reset(seed=1)


def test_gymnasium_is_needed_only_for_an_environment():
    program = "import sys; sys.modules['gymnasium'] = None\nfrom gorilla_sim import *\nmake_env()"
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "RunError: make_env needs Gymnasium" in ran.stderr
