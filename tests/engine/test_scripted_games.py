"""Small games worked out on paper from the printed rules. Each is played by the kernel and the reference.

Every action takes exactly a second, the seats are fixed, and the deck is just the cards of the script, in that order.
"""

from dataclasses import replace
from itertools import count, islice

import pytest

import gorilla_sim as gs
from gorilla_sim.engine import luck
from gorilla_sim.experiment.player import Entrant, Lineup
from gorilla_sim.model.terms import Card, Ending, Fate, homes
from gorilla_sim.strategy.contract import (
    cautious,
    closer,
    coin,
    deadline,
    hold_cards,
    hold_seconds,
    instant,
    never,
    path_target,
)
from tests.engine.checks import assert_kernel_equals_reference


def player(strategy=instant, delay=0.0, slip=0, **handicap):
    return Entrant(strategy, gs.Tempo(draw=1, lay=1, call=1, wait=1, cv=0, slip=slip), start_delay=delay, **handicap)


ANN, ASLEEP = player(), player(delay=60)


def is_dealt(cards, game):
    key, stack = luck.game_key(1, game), sorted(cards)
    return all(stack.pop(luck.place_in_stack(luck.roll(key, luck.CARD + len(stack)), len(stack))) == c for c in cards)


def games(script, players=(ANN, ASLEEP), **options):
    cards = [Card[name.upper()] for name in script.split()]
    rules = gs.Rules(deck={card.name.lower(): cards.count(card) for card in Card}, **options)
    for game in count():
        if is_dealt(cards, game):
            yield assert_kernel_equals_reference(Lineup(tuple(players), rules, 1, "fixed"), range(game, game + 1))[0]


def scripted(*script, **options):
    return next(games(*script, **options))


def laid(game, who=0):
    """The cells of that player's cards, from their home."""
    x, y = game.homes[who]
    return [(e.cell[0] - x, e.cell[1] - y) for e in game.events if e.kind == "lay" and e.player == who]


def lengths(game):
    return [round.milliseconds / 1000 for round in game.rounds]


def test_homes_are_the_corners_of_a_polygon():
    assert homes(2, 10) == ((5, 0), (-5, 0))
    assert homes(3, 10) == ((6, 0), (-3, 5), (-3, -5))
    assert homes(4, 10) == ((7, 0), (0, 7), (-7, 0), (0, -7))
    assert homes(6, 3)[1::3] == ((2, 3), (-1, -3))  # halves round up
    assert all(len(set(homes(size, 2))) == size for size in range(2, 9))


def test_a_path_follows_its_arrows_and_the_gorilla_ends_the_round():
    game = scripted("right up left gorilla down")
    assert laid(game) == [(0, 0), (1, 0), (1, 1)]
    assert (game.scores, lengths(game), game.ending) == ((8, 0), [8], Ending.CAUGHT)


def test_a_two_way_card_goes_either_way():
    ends = [laid(game)[1] for game in islice(games("left_right up gorilla"), 200)]
    assert set(ends) == {(-1, 0), (1, 0)}
    assert 75 < ends.count((1, 0)) < 125


def test_a_two_way_cards_choice_is_for_good():
    game = scripted("left_right right left gorilla")  # `left` would fit on the side not taken
    assert laid(game) == [(0, 0), (1, 0)]
    assert game.scores == (7, 1)


def test_a_card_that_points_back_waits_in_the_hand_until_it_fits():
    assert laid(scripted("right left up gorilla")) == [(0, 0), (1, 0), (1, 1)]


def test_a_rival_can_get_in_the_way():
    script, players = "left right up down gorilla", (ANN, player(delay=0.5))  # both reach for the cell between them
    game = scripted(script, players, spacing=2)
    assert [(e.milliseconds, e.player, e.cell) for e in game.events if e.kind == "blocked"] == [(4500, 1, (0, 0))]
    assert game.scores == (2 + 5 + 1, 1)
    assert scripted(script, players, spacing=2, floor="separate").scores == (7, 2)


def test_no_card_points_only_at_a_rivals_home():
    assert laid(scripted("left left gorilla", spacing=2)) == [(0, 0)]


def test_a_dead_end_takes_no_card():
    game = scripted("right right up up left left down right up gorilla")  # the path curls round one free cell
    assert laid(game)[-1] == (0, 1)
    assert game.scores == (8 + 5, 1)


@pytest.mark.parametrize(
    ("reading", "score", "caught", "ending"),
    [("discarded", 0, 0, Ending.NO_GORILLAS), ("counted", 0, 1, Ending.CAUGHT), ("kept", 5, 1, Ending.CAUGHT)],
)
def test_a_faulty_caller_loses_the_path(reading, score, caught, ending):
    game = scripted("right up gorilla", (player(slip=1), ASLEEP), faulty_gorilla=reading)
    (round,) = game.rounds
    assert (game.scores, round.caught, game.ending) == ((score, 0), caught, ending)
    assert (round.parts[0].hold.fate, round.parts[0].fault_points) == (Fate.FAULTY, 7 - score)


def test_only_the_callers_path_is_checked():
    assert scripted("right up gorilla", (ANN, player(delay=0.5, slip=1))).scores == (6, 1)


def test_hands_and_spare_gorillas_pass_to_the_left():
    game = scripted("gorilla gorilla right left", (ANN, ASLEEP, ASLEEP), gorilla_points=7)
    assert (game.scores, game.rounds[0].caught) == ((8, 7, 0), 2)
    assert scripted("right left gorilla", (ASLEEP, ASLEEP, ANN)).scores == (1, 0, 6)


def test_the_fourth_gorilla_ends_the_game():
    game = scripted("up gorilla up gorilla gorilla gorilla up gorilla up")
    assert [round.caught for round in game.rounds] == [1, 2, 4]
    assert (game.scores, game.ending) == ((18, 5), Ending.CAUGHT)


def test_a_call_under_way_is_scooped_and_its_gorilla_passed():
    game = scripted("right up gorilla gorilla", (ANN, player(delay=0.5)))
    hold = game.rounds[0].parts[1].hold
    assert (game.scores, hold.fate, hold.held_milliseconds) == ((11, 1), Fate.SCOOPED, 500)


def test_a_card_being_drawn_stays_on_the_stack():
    game = scripted("up gorilla up gorilla", (ANN, player(delay=3.5)))  # the rival's draw would end at 4.5
    assert (game.scores, lengths(game)) == ((12, 0), [4, 4])


def test_a_tie_shares_the_win():
    game = scripted("right gorilla", (ANN, player(delay=60, head_start=6), ASLEEP))
    assert (game.scores, game.wins) == ((6, 6, 0), (420, 420, 0))


def test_the_gorilla_needs_a_path_to_lie_by():
    assert lengths(scripted("gorilla right")) == [4]
    assert lengths(scripted("gorilla right", min_path=0)) == [2]


def test_a_round_ends_uncalled_when_the_last_player_is_done():
    game = scripted("right gorilla", (ANN, player(delay=5)), min_path=2)
    assert (game.scores, lengths(game), game.ending) == ((1, 5), [6], Ending.UNCALLED)


def test_an_action_that_ends_at_the_limit_is_dropped():
    game = scripted("right gorilla", round_limit=4)
    assert (game.scores, lengths(game), game.rounds[0].parts[0].hold.fate) == ((1, 5), [4], Fate.UNCALLED)
    assert scripted("right gorilla", round_limit=4.001).scores == (6, 0)


def test_speed_divides_every_action_but_not_the_delay():
    assert lengths(scripted("right gorilla", (replace(player(delay=3), speed=4.0), ASLEEP))) == [4]


def test_a_player_waits_only_while_a_rival_is_busy():
    game = scripted("right left gorilla", (player(cautious(1)), player(cautious(0), delay=4.5)))
    # Ann holds one card from 3 s on. She waits until Ben has drawn the gorilla at 5.5 s, and then the stack is empty.
    assert [e.milliseconds for e in game.events if e.kind == "wait"] == [4000, 5000, 6000]
    stubborn = scripted("up up up gorilla", (player(cautious(0)), player(cautious(0), delay=0.25)))
    assert stubborn.ending is Ending.CAUGHT


@pytest.mark.parametrize(
    ("strategy", "called_at"),  # the ready moment is at 3 s, and a card is laid at 5, 7 and 9 s
    [
        (instant, 3),
        (hold_seconds(3), 6),
        (hold_seconds(3.001), 7),
        (hold_cards(2), 7),
        (path_target(2), 5),
        (deadline(4), 4),
        (coin(1), 3),
        (coin(0), 9),
        (closer, 3),
        (cautious, 3),
        (never, 9),
    ],
)
def test_when_each_built_in_calls(strategy, called_at):
    assert lengths(scripted("up gorilla up up up", (player(strategy), ASLEEP))) == [called_at + 1]


def test_closer_holds_until_the_last_call_would_win():
    game = scripted("up gorilla up up up", (player(closer), player(delay=60, head_start=7)))
    assert game.scores == (8, 7)


def test_held_for_is_exact():
    tempo = gs.Tempo(draw=0.9, lay=0.9, call=1, cv=0, slip=0)
    game = scripted("up gorilla up up up", (Entrant(hold_seconds(1.8), tempo), ASLEEP))
    assert game.rounds[0].parts[0].hold.held_milliseconds == 1800 + 1000


def test_every_field_of_the_view():
    # Round 1: Ann lays `up` and calls at 4 s. Ben laid one card, and drew a gorilla too late. Cy laid one card.
    #   Banks: Ann 6, Ben 1 + 2 for his head start, Cy 1 + 5 from Ben and 1 more in hand that goes to Ann. So 7, 3, 6.
    # Round 2: Ann and Ben lay a card, and Cy draws a gorilla and a card. Ann draws a gorilla at 3 s and begins to call.
    #   At 3.25 s Ben draws the last gorilla, with one card left in the stack.
    players = ANN, player(delay=0.25, head_start=2), player(delay=0.5)
    game = scripted("up up up gorilla gorilla up up up gorilla up gorilla gorilla up", players)
    view = game.rounds[1].parts[1].hold.view
    assert view == gs.View(
        time=3.25,
        held_for=0,
        laid_since_ready=0,
        path=1,
        hand=0,
        gorillas=1,
        can_lay=False,
        stack=1,
        players=3,
        round=2,
        caught=2,
        unseen_gorillas=2,
        rival_hands=3,
        right_hand=1,
        longest_rival_path=1,
        rival_calling=True,
        score=3,
        lead=-4,
        lead_if_called=(3 + 1 + 5 + 1) - (7 + 1 + 2),
        ends_game=False,
        chance=view.chance,
    )
    assert 0 <= view.chance < 1


def test_a_spare_gorilla_counts_for_the_left_neighbour_in_the_view():
    view = scripted("gorilla gorilla right up").rounds[0].parts[0].hold.view
    assert (view.gorillas, view.ends_game, view.lead_if_called, view.rival_calling) == (2, True, 6 - 5, False)


def test_the_view_of_a_hand_that_can_be_laid():
    view = scripted("gorilla right left up", min_path=2).rounds[0].parts[0].hold.view
    assert (view.time, view.path, view.hand, view.can_lay, view.lead_if_called) == (6, 2, 1, True, 7 - 1)
