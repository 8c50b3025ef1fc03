"""What the model promises exactly, and the figures of the C baseline, which was written apart from the kernel."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import gorilla_sim as gs
from gorilla_sim.engine import luck, reference
from gorilla_sim.engine.forks import branch_holds
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.model.tempo import TEMPOS
from gorilla_sim.model.terms import Action, Card, Fate
from gorilla_sim.strategy.contract import hold_seconds

MIXED = ["instant", "hold_seconds:2", "hold_cards:1", "hold_cards:3"]


def run(players, games=100_000, risk_games=0, keep="summary", threads=1, **experiment):
    experiment = gs.Experiment(players=players, games=games, **experiment)
    return gs.run(experiment, keep=keep, risk_games=risk_games, threads=threads)


def lineup(players, **experiment):
    return gs.Experiment(players=players, **experiment).lineup()


def rates(*players, **experiment):
    return run(*players, **experiment).summary["win_rate"].to_numpy()


@pytest.mark.parametrize(
    ("players", "win_rates", "rounds", "seconds", "leeway"),
    [
        (MIXED, [0.406, 0.220, 0.262, 0.113], 2.743, 20.95, 0.04),
        (MIXED[:2], [0.712, 0.288], 3.628, 39.6, 0.1),
        (["instant"] * 4, [0.25] * 4, 3.50, 19.66, 0.04),
    ],
)
def test_the_figures_of_the_c_baseline(players, win_rates, rounds, seconds, leeway):
    results = run(players, games=1_000_000)
    assert results.summary["win_rate"].tolist() == pytest.approx(win_rates, abs=0.0022)
    assert results.info["mean_rounds"] == pytest.approx(rounds, abs=0.007)
    assert results.info["mean_seconds"] == pytest.approx(seconds, abs=leeway)
    if len(set(players)) == 1:
        assert results.summary["mean_score"].tolist() == pytest.approx([15.92] * 4, abs=0.04)


def test_every_card_is_somewhere_after_every_action():
    class Audited(reference.Table):
        def decide(self, player):
            in_play = Counter(self.stack)
            for each in self.players:
                in_play += each.hand + Counter(card for card, _ in each.path)
            assert (in_play + self.gone).total() == 65
            assert (in_play + self.gone)[Card.GORILLA] == 5
            super().decide(player)

    for game in range(40):
        table, discarded = (
            Audited(lineup(["cautious@child", "coin@child", "hold_cards"], rules={"spacing": 2}), game),
            0,
        )
        table.gone = Counter()  # banked or discarded
        while Card.GORILLA in table.stack:
            table.deal(None)
            caller = table.play_round()
            for player in table.players:
                table.gone = table.gone + player.hand + Counter(card for card, _ in player.path)
            discarded += sum(part.fault_points for part in table.settle(caller).parts)
            assert sum(table.banks) + discarded + len(table.stack) + 4 * table.stack.count(Card.GORILLA) == 85


def test_the_kernel_accounts_for_all_85_points():
    # A player who never calls early empties the stack, so that everything is banked or lost to a fault.
    players = play(lineup(["never@child"] * 3), range(20_000), Keep.GAMES).players
    assert set((players["score"] + players["fault_points"]).sum(axis=1)) == {85}


def test_the_gorillas_lie_evenly_through_the_stack():
    places = []
    for game in range(3000):
        key, stack = luck.game_key(7, game), [False] * 60 + [True] * 5
        cards = [stack.pop(luck.place_in_stack(luck.roll(key, luck.CARD + size), size)) for size in range(65, 0, -1)]
        places.append(np.flatnonzero(cards) + 1)
    assert np.mean(places, axis=0) == pytest.approx([11, 22, 33, 44, 55], abs=0.7)


def test_every_seating_is_as_likely():
    seats = play(lineup(["instant"] * 5), range(60_000), Keep.GAMES).players["seat"]
    orders, counts = np.unique(seats, axis=0, return_counts=True)
    assert len(orders) == 120
    assert chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("cv", [0, 0.3, 1])
def test_durations_have_the_tempos_mean_and_spread(cv):
    lays = luck.durations(gs.Tempo(lay=2, cv=cv), 2.0)[Action.LAY]
    assert lays.mean() == pytest.approx(1000, abs=0.1)
    assert lays.std() / 1000 == pytest.approx(cv, rel=0.03)


@pytest.mark.parametrize("size", [2, 3, 8])
@pytest.mark.parametrize("cv", [0.3, 0])
@pytest.mark.parametrize(("seating", "floor"), [("shuffled", "shared"), ("fixed", "separate")])
def test_identical_players_win_equally(size, cv, seating, floor):
    got = rates(["instant"] * size, seating=seating, rules={"floor": floor}, tempos={"adult": {"cv": cv}})
    assert got == pytest.approx([1 / size] * size, abs=3.8 * np.sqrt((size - 1) / size**2 / 100_000))


def test_scaling_every_time_changes_nothing():
    def table(factor):
        adult = TEMPOS["adult"]
        tempo = {action: getattr(adult, action) * factor for action in ("draw", "lay", "call", "wait")}
        players = [
            gs.Player("cautious:2", start_delay=0.5 * factor),
            f"hold_seconds:{2 * factor}",
            f"deadline:{6 * factor}",
        ]
        return run(players, tempos={"adult": tempo}, rules={"round_limit": 9 * factor})

    usual, slow = table(1), table(7)
    assert slow.summary["win_rate"].tolist() == pytest.approx(usual.summary["win_rate"].tolist(), abs=0.002)
    assert slow.info["mean_seconds"] == pytest.approx(7 * usual.info["mean_seconds"], rel=0.002)


def test_the_risk_of_calling_at_once_is_instants_scooped_share():
    results = run(MIXED, games=5000, risk_games=5000)
    assert results.risk["risk"][0] == results.summary["scooped_share"][0] > 0


def test_forcing_a_players_own_hold_changes_nothing():
    own, longer = (branch_holds(lineup(MIXED), range(5000), [1], hold_seconds(seconds)) for seconds in (2, 4))
    forced, as_played = own.decisions[own.starts[1:] - 1], own.played.players[own.holds["game"], 1]
    assert forced[["win", "score"]].tolist() == as_played[["win", "score"]].tolist()
    assert forced["fate"].tolist() == own.holds["fate"].tolist()
    assert (longer.decisions[longer.starts[1:] - 1]["fate"] == Fate.SCOOPED).sum() > (
        forced["fate"] == Fate.SCOOPED
    ).sum()


def test_a_game_does_not_depend_on_its_batch():
    table = lineup(["cautious", "coin", "closer"], rules={"spacing": 3})
    whole = play(table, range(1000), Keep.GAMES).players.tolist()
    for size in 1, 7, 64, 333:
        starts = range(0, min(1000, 20 * size) - size + 1, size)[::-1]
        assert all(play(table, range(s, s + size), Keep.GAMES).players.tolist() == whole[s : s + size] for s in starts)


@pytest.mark.parametrize("floor", ["shared", "separate"])
@pytest.mark.parametrize("one_way, two_way", [("left", "left_right"), ("up", "up_down"), ("down", "up_down")])
def test_no_card_of_a_long_path_is_left_for_the_lanes_next_game(one_way, two_way, floor):
    for cards in range(26, 31):
        deck = dict.fromkeys((card.name.lower() for card in Card), 0) | {one_way: cards, two_way: 30, "gorilla": 1}
        table = lineup(["never", "never"], rules={"deck": deck, "spacing": 30, "floor": floor})
        on_new_floors = [play(table, range(s, s + 64), Keep.GAMES).players for s in range(0, 1280, 64)]
        assert (play(table, range(1280), Keep.GAMES).players == np.concatenate(on_new_floors)).all()


def test_the_tables_do_not_depend_on_threads():
    one, two = (run(MIXED, games=30_000, risk_games=3000, keep="games", threads=threads) for threads in (1, 2))
    for name in "summary", "risk", "fates", "games":
        pd.testing.assert_frame_equal(getattr(one, name), getattr(two, name), check_exact=True)


def test_a_game_has_the_same_deck_and_seats_whatever_the_strategies():
    for game in range(20):
        first, second = (reference.play(lineup(players), game) for players in (MIXED, ["never@child"] * 4))
        cards, all_cards = (
            [e.card for e in g.events if e.kind == "draw" and e.card is not None] for g in (first, second)
        )
        assert first.seats == second.seats
        assert cards == all_cards[: len(cards)]


def test_seeds_give_other_games():
    table = lineup(MIXED)
    first, second = (play(replace(table, seed=s), range(50_000), Keep.GAMES).games["milliseconds"] for s in (1, 2))
    for shift in range(3):  # nor the same games under other numbers
        assert abs(np.corrcoef(first, np.roll(second, shift - 1))[0, 1]) < 0.02


def test_a_table_where_nobody_wants_to_call_or_draw_still_ends():
    results = run(["when:false; draw:false"] * 3, games=2000)
    assert results.info["mean_rounds"] == 1
    assert results.info["endings"]["uncalled"] == 0


@pytest.mark.parametrize(
    ("change", "direction"),
    [
        ({"speed": 1.1}, 1),
        ({"head_start": 2}, 1),
        ({"start_delay": 1}, -1),
        ({"tempo": "expert"}, 1),
        ({"tempo": "child"}, -1),
    ],
)
def test_an_edge_shows(change, direction):
    assert direction * (rates([gs.Player("instant", **change), "instant"], games=20_000)[0] - 0.5) > 0.02


def measure(what, **rules):
    played = play(lineup(["instant@child"] * 4, rules=rules), range(20_000), Keep.GAMES)
    return (played.games if what in played.games.dtype.names else played.players)[what].mean()


@pytest.mark.parametrize(
    ("what", "less", "more"),
    [
        ("path_points", {}, {"deck": {"left_right": 30, "up_down": 30}}),
        ("milliseconds", {"deck": {"gorilla": 10}}, {}),
        ("rounds", {"gorillas_to_end": 2}, {}),
        ("gorilla_points", {}, {"gorilla_points": 6}),
        ("passed_gorilla_points", {}, {"min_path": 4}),
        ("path_points", {"spacing": 2}, {}),
        ("path_points", {"spacing": 2}, {"spacing": 2, "floor": "separate"}),
        ("rounds", {"faulty_gorilla": "counted"}, {}),
        ("gorilla_points", {"faulty_gorilla": "counted"}, {"faulty_gorilla": "kept"}),
        ("milliseconds", {"round_limit": 8}, {}),
    ],
)
def test_each_rule_option_moves_the_result_its_way(what, less, more):
    assert measure(what, **more) > 1.02 * measure(what, **less)
