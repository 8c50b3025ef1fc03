import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gorilla_sim as gs
from gorilla_sim.experiment.player import Entrant, Lineup
from gorilla_sim.model.terms import Card
from gorilla_sim.strategy.contract import BUILT_INS, cautious, closer, coin, hold_seconds, instant, never
from tests.engine.checks import assert_candidates_play_their_own_games, assert_kernel_equals_reference

SIZES = [int(size) for size in os.environ.get("TABLE_SIZES", "2345678")]
DIRECTIONS = [card.name.lower() for card in Card if card is not Card.GORILLA]


def everything(v):
    """A number that changes with any field of the view."""
    own = 3 * v.laid_since_ready + 5 * v.path + 7 * v.hand + 11 * v.gorillas + 13 * v.can_lay
    table = 17 * v.stack + 19 * v.players + 23 * v.round + 29 * v.caught + 31 * v.unseen_gorillas + 37 * v.ends_game
    rivals = 41 * v.rival_hands + 43 * v.right_hand + 47 * v.longest_rival_path + 53 * v.rival_calling
    scores = 59 * v.score + 61 * v.lead + 67 * v.lead_if_called
    return (own + table + rivals + scores + int(v.time * 997) + int(v.held_for * 991) + int(v.chance * 983)) * 40 % 101


@gs.strategy
def nosy(view, eagerness=30):
    return everything(view) < eagerness


@nosy.draw
def _(view):
    return everything(view) < 70


@nosy.lay
def _(view):
    return everything(view) % 5 > 0


@gs.strategy
def fitful(view):
    """It counts at some decisions only."""
    return view.stack % 3 > 0 if view.path % 2 else view.chance < 0.5


@fitful.lay
def _(view):
    return view.hand > 1 or view.right_hand < 2


# It changes with any field that a bonus may read, and often takes a bank below 0.
EVERY_FIELD = """(3 * called + 5 * scooped + 7 * faulty + 11 * passed + 13 * received + 17 * left_passed + 19 * path
    + 23 * longest_rival_path + 29.1 * held_for + 31 * laid_since_ready + 37.3 * time + 41 * lead + 43 * round
    + 47 * players) % 53 - 33"""


@st.composite
def rules(draw):
    gorillas = draw(st.integers(1, 15))
    deck = {kind: draw(st.sampled_from([0, 1, 4, 11, 30]) | st.integers(0, 30)) for kind in DIRECTIONS}
    return gs.Rules(
        deck={**deck, "gorilla": gorillas},
        gorillas_to_end=draw(st.integers(1, gorillas)),
        gorilla_points=draw(st.sampled_from([5, 0, 1, 100])),
        min_path=draw(st.sampled_from([1, 0, 2, 5, 30])),
        floor=draw(st.sampled_from(["shared", "shared", "separate"])),
        spacing=draw(st.sampled_from([2, 3, 4, 10, 30])),
        faulty_gorilla=draw(st.sampled_from(["discarded", "counted", "kept"])),
        round_limit=draw(st.sampled_from([40, 1, 4, 12.345, 90])),
        bonus=draw(st.sampled_from([None, EVERY_FIELD])),
    )


seconds = st.sampled_from([1.0, 0.5]) | st.floats(0.2, 3)
tempos = st.builds(
    gs.Tempo,
    draw=seconds,
    lay=seconds,
    call=seconds,
    wait=seconds,
    cv=st.sampled_from([0, 0.3, 1]),
    slip=st.sampled_from([0, 0.1, 1]),
    think=st.sampled_from([0, 0.5, 60]) | st.floats(0, 1),
)
strategies = st.sampled_from([nosy, nosy(5), fitful, *BUILT_INS.values(), cautious(0), hold_seconds(0.5)])
entrants = st.builds(
    Entrant,
    strategy=strategies,
    tempo=tempos,
    speed=st.sampled_from([1.0, 0.7, 2.0]),
    head_start=st.sampled_from([0, 3, 100]),
    start_delay=st.sampled_from([0.0, 0.0, 0.5, 60.0]),
)
lineups = st.sampled_from(SIZES).flatmap(
    lambda size: st.builds(
        Lineup,
        players=st.tuples(*[entrants] * size),
        rules=rules(),
        seed=st.integers(0, 2**63 - 1),
        seating=st.sampled_from(["shuffled", "fixed"]),
        on_right=st.none() | st.permutations(range(size)).map(lambda order: tuple(order[:2])),
    )
)


@settings(max_examples=50 if len(SIZES) > 1 else 30)
@given(lineups, st.integers(0, 10**11 - 3), strategies)
def test_generated_tables(lineup, first, guide):
    assert_kernel_equals_reference(lineup, range(first, first + 3), guide)
    candidates = [guide, nosy, lineup.players[1].strategy, nosy(31), fitful, cautious(1), instant]
    assert_candidates_play_their_own_games(lineup, 1, candidates, range(first, first + 100))


@pytest.mark.parametrize("size", SIZES)
def test_lanes_that_take_one_game_after_another_on_a_crowded_floor(size):
    players = [nosy, never, instant, cautious, coin, nosy(5), hold_seconds, never][:size]
    lineup = Lineup(tuple(map(Entrant, players)), gs.Rules(spacing=2), seed=size)
    told = assert_kernel_equals_reference(lineup, range(150), nosy(10))
    assert any(event.kind == "blocked" for game in told for event in game.events)


def test_thinkers_under_a_bonus():
    thinking = gs.Tempo(think=0.4, slip=0.1)
    players = [Entrant(each, thinking) for each in (fitful, closer, nosy, hold_seconds, *[fitful] * 4)][: SIZES[0]]
    lineup = Lineup(tuple(players), gs.Rules(bonus=EVERY_FIELD), seed=1)
    told = assert_kernel_equals_reference(lineup, range(100), fitful)
    assert min(max(game.scores) for game in told) < 0
    assert_candidates_play_their_own_games(lineup, 0, [instant, closer, fitful, nosy, coin], range(500))


def corner(strategy, tempo, **options):
    entrant = Entrant(strategy, tempo, head_start=100)
    return Lineup((entrant,) * SIZES[-1], gs.Rules(gorilla_points=100, round_limit=3600, **options), seed=2**63 - 1)


def alone(lineup, tempo):
    """The first player has the stack almost to themselves."""
    idle = Entrant(instant, gs.Tempo(draw=60, cv=0), start_delay=60)
    first = Entrant(lineup.players[0].strategy, tempo, head_start=100)
    return Lineup((first, *[idle] * (len(lineup.players) - 1)), lineup.rules, lineup.seed)


FULL = {**dict.fromkeys(DIRECTIONS, 30), "gorilla": 15}
QUICKEST = gs.Tempo(draw=0.02, lay=0.02, call=0.02, wait=0.02, cv=1, slip=0)
SLOWEST = gs.Tempo(draw=60, lay=60, call=60, wait=60, cv=1)


def test_the_biggest_hands_and_scores():
    lineup = alone(corner(never, QUICKEST, deck=FULL, gorillas_to_end=15), QUICKEST)
    told = assert_kernel_equals_reference(lineup, range(12), nosy)
    assert max(part.passed_cards for game in told for part in game.rounds[0].parts) > 127
    assert max(max(game.scores) for game in told) > 1500


def test_the_widest_margin():
    rules = {"deck": FULL, "gorillas_to_end": 15, "min_path": 0, "bonus": "100 if called else -100"}
    (game,) = assert_kernel_equals_reference(alone(corner(instant, QUICKEST, **rules), QUICKEST), range(1))
    assert game.scores[0] > 3100 and min(game.scores) == -1500


def test_the_longest_thought():
    slow = Entrant(fitful, gs.Tempo(draw=0.02, lay=0.02, call=0.02, wait=0.02, think=60), speed=0.001)
    assert_kernel_equals_reference(Lineup((slow,) * SIZES[0], gs.Rules(round_limit=3600), seed=1), range(5), fitful)


@pytest.mark.parametrize("kinds", ["left left_right", "right left_right", "up up_down", "down up_down"])
def test_the_longest_reach_from_the_widest_table(kinds):
    deck = {**dict.fromkeys(DIRECTIONS, 0), **dict.fromkeys(kinds.split(), 30), "gorilla": 1}
    told = assert_kernel_equals_reference(alone(corner(never, QUICKEST, deck=deck, spacing=30), QUICKEST), range(30))
    assert max(game.rounds[0].parts[0].path for game in told) == 60


def test_the_longest_clock():
    told = assert_kernel_equals_reference(corner(cautious(0), SLOWEST, deck=FULL, min_path=30), range(4), nosy)
    assert max(game.rounds[0].milliseconds for game in told) == 3_600_000


def test_the_most_rounds():
    lineup = corner(instant, QUICKEST, deck=FULL, gorillas_to_end=15, min_path=0)
    told = assert_kernel_equals_reference(alone(lineup, QUICKEST), range(3), nosy)
    assert {len(game.rounds) for game in told} == {15}


@pytest.mark.skipif(2 not in SIZES, reason="a bigger table empties the stack too soon")
@pytest.mark.thorough
def test_the_most_actions_in_a_round():
    players = Entrant(cautious(0), QUICKEST), Entrant(never, SLOWEST)
    lineup = Lineup(players, gs.Rules(deck=FULL, round_limit=3600, min_path=30), seed=1)
    (game,) = assert_kernel_equals_reference(lineup, range(1))
    assert len(game.events) > 2**17


@pytest.mark.skipif("TABLE_SIZES" in os.environ, reason="this is the inner run")
@pytest.mark.parametrize(
    "setting",
    [{"NUMBA_BOUNDSCHECK": "1", "TABLE_SIZES": "8"}, {"NUMBA_CPU_NAME": "generic", "TABLE_SIZES": "3"}],
    ids=["with bounds checks", "on the plainest CPU"],
)
@pytest.mark.thorough
def test_all_of_this_again(setting):
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", __file__]
    ran = subprocess.run(
        command, env=os.environ | setting, cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout


@pytest.mark.skipif("TABLE_SIZES" in os.environ, reason="this is the inner run")
@pytest.mark.thorough
def test_bounds_checks_catch_a_short_array():
    script = """if True:
        import numpy as np, gorilla_sim as gs
        from gorilla_sim.engine import play, records
        space = play.Workspace(gs.Experiment(players=["instant"] * 8).lineup(), range(2))
        space.batch["games"] = space.refer(np.zeros(2, records.GAME))
        space.batch["players"] = space.refer(np.zeros(15, records.PLAYER))
        space.play()
    """
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    ran = subprocess.run([sys.executable, "-c", script], env=checked, capture_output=True, text=True)
    assert "IndexError: the kernel failed a bounds check" in ran.stderr
