"""What the three forks do beyond playing the reference's games, which test_kernel_equals_reference.py checks."""

import numpy as np
import pytest

import gorilla_sim as gs
from gorilla_sim.commands.run.curves import ForceHolds
from gorilla_sim.engine import code, machine
from gorilla_sim.engine.forks import StoppedGames, branch_holds, play_candidates
from gorilla_sim.engine.play import play, prepare
from gorilla_sim.engine.records import Keep
from gorilla_sim.errors import StrategyError
from gorilla_sim.stats import PlayPaired
from gorilla_sim.strategy.contract import BUILT_INS, deadline, instant, never
from tests.engine.checks import assert_branches_equal_reference, assert_candidates_play_their_own_games

CALL, LAY, DRAW = range(3)


def table(first="instant", **options):
    return gs.Experiment(players=[first, "coin", "cautious:1", "hold_cards"], **options).lineup()


@gs.strategy
def breaks(view):
    return 1 // (view.path - 2) > 0


@pytest.mark.parametrize("rules", [{}, {"spacing": 2}, {"floor": "separate"}])
def test_more_candidates_than_share_a_game(rules):
    candidates = [*BUILT_INS.values(), *(deadline(step / 4) for step in range(60))]
    assert_candidates_play_their_own_games(table(rules=rules), 2, candidates, range(5, 305))


def test_paired_line_ups_may_differ_in_anything():
    lineups = [table(), table(gs.Player("never", speed=2)), table("never"), table(seed=5), table()]
    wins = np.array([play(each, range(300), Keep.GAMES).players["win"][:, 0] for each in lineups], np.int64)
    assert PlayPaired(lineups)(range(300)).tally["products"].tolist() == (wins @ wins.T).tolist()


def test_holds_with_more_decisions_than_there_was_room_for():
    lineup = table("cautious:1", tempos={"adult": {"wait": 0.02}}, rules={"deck": {"gorilla": 1}, "min_path": 0})
    assert len(branch_holds(lineup, range(20), range(4), never).decisions) > 20 * 4 * 8
    assert_branches_equal_reference(lineup, range(20), never, most=None)


def test_only_the_chosen_players_holds_are_branched():
    everyone, some = (branch_holds(table(), range(200), players, deadline(9)) for players in (range(4), [3, 1]))
    chosen, fields = np.isin(everyone.holds["player"], [1, 3]), list(some.decisions.dtype.names[1:])
    assert some.holds.tolist() == everyone.holds[chosen].tolist()
    assert some.decisions[fields].tolist() == everyone.decisions[chosen[everyone.decisions["hold"]]][fields].tolist()


@pytest.mark.parametrize(
    "fork",
    [
        lambda: play_candidates(table(), 0, [instant, never, breaks], range(100)),
        lambda: branch_holds(table(), range(100), [1], breaks),
        lambda: branch_holds(table(), range(100), [1], instant, situations=[instant, breaks]),
        lambda: StoppedGames(table().playing(breaks, 1), 0, np.arange(100), [CALL]),
    ],
)
def test_the_strategy_that_fails_is_the_one_blamed(fork):
    with pytest.raises(StrategyError, match=r"(?s)test_forks\.py.*ZeroDivisionError.*path=2"):
        fork()


@gs.strategy
def moody(view):
    return view.chance < 0.4


@moody.draw
def _(view):
    return view.chance < 0.4


@moody.lay
def _(view):
    return view.chance < 0.4


@pytest.mark.parametrize("questions", [[CALL], [LAY], [DRAW], [CALL, DRAW], [CALL, LAY, DRAW]])
@pytest.mark.parametrize("count", [3, 150])
def test_stopped_games_go_on_as_the_same_answers_would_have_played_them(questions, count):
    lineup, ended = table(rules={"spacing": 3, "bonus": "called * path"}).playing(moody, 1), []
    firsts = np.arange(count) + count * (np.arange(count) % 4)
    games = StoppedGames(lineup, 1, firsts, questions)
    assert (games.numbers >= firsts).all()
    for _ in range(120):
        assert set(games.questions) <= set(questions)
        numbers, step = games.numbers.copy(), games.go_on(games.views["chance"] < 0.4)
        assert (step["ended"] == (games.numbers != numbers)).all()
        assert (step["game"] == numbers)[step["ended"]].all()
        assert (games.numbers % count == np.arange(count)).all()
        ended.append(step[step["ended"]])
    ended = np.concatenate(ended)
    played = play(lineup, range(ended["game"].max() + 1), Keep.GAMES).players[ended["game"], 1]
    assert ended[["score", "win"]].tolist() == played[["score", "win"]].tolist()


def test_a_player_who_is_never_asked_is_no_hang():
    with pytest.raises(gs.InputError, match="not asked"):
        StoppedGames(table(rules={"min_path": 30, "round_limit": 1}), 0, np.arange(100), [CALL])


def test_preparing_the_curves_leaves_them_nothing_to_compile(monkeypatch):
    monkeypatch.setattr(code, "_loaded", {})
    task = ForceHolds.of(gs.Experiment(players=["instant", "coin", "cautious:1", "hold_cards"]))
    prepare(task.lineups)
    task.prepare()
    monkeypatch.delattr(machine, "load")
    assert task(range(20)).tally["holds"].any()
