"""Small games with `think`, the `lay` question and a `bonus`, worked out on paper as in test_scripted_games.py."""

from dataclasses import replace

import pytest

import gorilla_sim as gs
from gorilla_sim.strategy.loading import load_strategy
from tests.engine.test_scripted_games import ASLEEP, lengths, player, scripted


def thinker(strategy, think=0.5, speed=1.0):
    made = player(load_strategy(strategy) if isinstance(strategy, str) else strategy)
    return replace(made, tempo=made.tempo.model_copy(update={"think": think}), speed=speed)


def pauses(game):
    return [(event.milliseconds, event.pause) for event in game.events if event.kind == "think"]


def test_counting_delays_the_action_that_follows():
    game = scripted("right gorilla", (thinker("when:stack >= 0"), ASLEEP))  # draw, lay, draw, count, call
    assert (pauses(game), lengths(game)) == ([(3000, 500)], [4.5])


def test_thinking_is_divided_by_speed_and_rounded():
    game = scripted("right gorilla", (thinker("when:stack >= 0", think=0.1001, speed=0.5), ASLEEP))
    assert (pauses(game), lengths(game)) == ([(6000, 200)], [8.2])


def test_a_decision_is_charged_once_whichever_questions_count():
    game = scripted("right gorilla up", (thinker("when:stack + right_hand == 0; draw:stack > 0"), ASLEEP))
    assert (pauses(game), lengths(game)) == ([(2000, 500), (3500, 500), (5000, 500)], [6.5])


def full(view):
    return view.rival_hands > 9


@gs.strategy
def with_a_helper(view, careful=False):
    return not (careful and full(view))


@gs.strategy
def counts_for_nothing(view):
    def one():
        return 1

    _ = view.stack
    return one() > 0


@pytest.mark.parametrize(
    ("strategy", "seconds"),
    [
        ("when:ends_game or lead_if_called < 0", 4),
        ("when:ends_game and lead_if_called > 0", 4.5),
        ("when:not 2 < path < stack", 4),
        ("when:(path if ends_game else longest_rival_path) > 0", 4),
        ("when:unseen_gorillas + lead + score == 0", 4),  # known without counting
        (with_a_helper, 4),
        (with_a_helper(careful=True), 4.5),
        (counts_for_nothing, 4.5),
    ],
    ids=str,
)
def test_only_a_read_that_python_carries_out_is_charged(strategy, seconds):
    assert lengths(scripted("right gorilla", (thinker(strategy), ASLEEP))) == [seconds]


def test_a_thinker_is_scooped():
    script, bob = "right up gorilla gorilla", player(delay=0.25)  # ready at 3 s and at 3.25 s
    assert scripted(script, (thinker("when:stack >= 0", think=0.2), bob)).rounds[0].caller == 0
    assert scripted(script, (thinker("when:stack >= 0", think=0.3), bob)).rounds[0].caller == 1


def actions(game):
    return " ".join(event.kind for event in game.events if event.kind in ("draw", "lay", "wait", "call"))


def test_a_player_may_draw_on_though_they_could_lay():
    game = scripted("right up gorilla", (thinker("when:true; lay:hand >= 2"), ASLEEP))
    assert (actions(game), game.scores) == ("draw draw lay draw call", (1 + 5, 1))


def test_they_lay_once_the_stack_is_empty_and_never_wait_with_a_move():
    game = scripted("right up gorilla", (thinker("when:true; draw:false; lay:false"), ASLEEP))
    assert actions(game) == "draw draw draw lay call"


def test_the_lay_question_is_charged_only_where_it_is_asked():
    game = scripted("right gorilla", (thinker("when:true; lay:stack == 0"), ASLEEP))
    assert (actions(game), pauses(game), lengths(game)) == ("draw draw lay call", [(1000, 500)], [4.5])


# Ann, Bob and Cat draw in turn, with Cat on Ann's right. Ann lays `right`, takes a gorilla at 3 s, and goes on to draw
# a `left` that does not fit. She calls from 4 s to 5 s. Bob lays `up` with a slip, takes a gorilla at 3.1 s and holds
# it while he draws and begins to lay `up`. Cat lays `down`, and draws a `down` that she lays at 4.2 s.
ROUND = "right up down gorilla gorilla down left up"
THREE = (
    player(load_strategy("hold_seconds:1"), head_start=2),
    player(load_strategy("never"), delay=0.1, slip=1),
    player(delay=0.2),
)
WITHOUT_BONUS = (2 + 1 + 5 + 0, 1 + 1, 2 + 6)


@pytest.mark.parametrize(
    ("bonus", "points"),
    [
        ("called", (1, 0, 0)),
        ("-3 * scooped", (0, -3, 0)),
        ("faulty", (0, 1, 0)),
        ("passed", (1, 6, 0)),
        ("received", (0, 1, 6)),
        ("left_passed", (6, 0, 1)),
        ("10 * path + longest_rival_path", (12, 12, 21)),
        ("10 * held_for + laid_since_ready", (20, 19, 0)),
        ("time + 10 * round + 20 * players", (75, 75, 75)),
        ("lead", (2, -2, -2)),
        ("path - 1.5", (0, 0, 1)),  # halves round up
        ("10 ** 999 * lead", (100, -100, -100)),
        ("10 ** 999 * called", (100, 0, 0)),  # infinity times 0 is not a number
    ],
)
def test_what_a_bonus_reads(bonus, points):
    game = scripted(ROUND, THREE, bonus=bonus)
    assert tuple(part.bonus_points for part in game.rounds[0].parts) == points
    assert game.scores == tuple(map(sum, zip(WITHOUT_BONUS, points, strict=True)))
    assert game.rounds[0].caught == 2


def test_an_uncalled_round_has_a_bonus_and_the_least_debt_wins():
    game = scripted("right gorilla", bonus="path - 5 * time - scooped", round_limit=3.5)
    assert (game.scores, game.wins) == ((1 - 16, 5 - 17), (0, 840))


@pytest.mark.parametrize(
    ("bonus", "lead"),
    [
        (None, 8 - 1),
        ("called * 4", 12 - 1),
        ("10 * (faulty or scooped)", 8 - 1),  # no path is taken to be faulty, and no rival to be ready
        ("20 * held_for", 8 - 1),
        ("10 * passed", 8 - 11),  # Ann's gorilla counts 1 to Bob
    ],
)
def test_lead_if_called_holds_everyones_bonus(bonus, lead):
    # At Bob's ready moment each has laid a card, and Ann has held a gorilla for 0.1 s.
    players = (player(load_strategy("never"), slip=1), player(delay=0.1, head_start=1))
    game = scripted("right up gorilla gorilla left", players, bonus=bonus)
    assert game.rounds[0].parts[1].hold.view.lead_if_called == lead
