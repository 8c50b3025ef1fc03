"""The rollouts against the reference, and the search on tables whose answer is known."""

import numpy as np
import pytest

import gorilla_sim as gs
from gorilla_sim.commands.solve import compute as tables
from gorilla_sim.commands.solve import search
from gorilla_sim.commands.solve.card import CASES, Policy, card, case_of
from gorilla_sim.commands.solve.rule import CALL_AT_ONCE, ShortRules
from gorilla_sim.commands.solve.search import WeighCases
from gorilla_sim.engine import reference
from gorilla_sim.runner.runner import Runner
from gorilla_sim.strategy.builtins import deadline, never
from gorilla_sim.strategy.question import Question

DUEL = ("solve", "--table-size", 2, "--against", "instant", "-o", "out", "--no-plots")


@gs.strategy
def card_after(view, seconds=0.0, counts=0, holds=0, first=0, second=0, third=0):
    return view.time > seconds and card(view, counts, holds, first, second, third)


def weighed_by_the_reference(task, game, asked):
    """Each decision's part, case and gain, from one whole game for each choice."""
    (lineup,), player = task.lineups, task.player
    follows = lineup.players[player].strategy
    words = follows.parameters
    for number in range(1, len(reference.play(lineup, game).rounds) + 1):
        asked.clear()
        reference.play(lineup, game, forced=(player, number, never))
        calls = 0
        for view in list(asked):
            past_call, calls = calls > 0, calls + follows.call_question.ask(view)
            if calls == 2 + task.beyond:
                break
            if view.can_lay or view.stack:
                held, called = (
                    reference.play(lineup, game, forced=(player, number, stand_in)).wins[player]
                    for stand_in in (card_after(view.time, **words), deadline(view.time))
                )
                yield int(past_call), case_of(view), held - called


@pytest.mark.parametrize("rules", [{}, {"min_path": 0, "spacing": 2, "deck": {"left": 0, "up": 0, "right": 2}}])
def test_the_rollouts_equal_whole_games_of_the_reference(rules, monkeypatch):
    asked, ask, holding = [], Question.ask_and_watch, never.call_question.fingerprint

    def overhear(question, view):
        if question.fingerprint == holding:
            asked.append(view)
        return ask(question, view)

    monkeypatch.setattr(Question, "ask_and_watch", overhear)
    lineup = gs.Experiment(players=["hold_seconds:1", "instant"], rules=rules).lineup()
    policy = Policy.holding(np.random.default_rng(2).random(CASES) < 0.6)
    task = WeighCases(lineup.playing(policy.strategy, 1), 1, beyond=1)
    expected = np.zeros((2, 5, CASES), np.int64)
    for game in range(5, 25):
        x, n = np.zeros((2, 2, CASES), np.int64)
        for part, case, gain in weighed_by_the_reference(task, game, asked):
            x[part, case] += gain
            n[part, case] += 1
        expected += np.stack([x, x * x, x * n, n, n * n], axis=1)
    assert expected[:, 1].any(axis=1).all(), "some decision of each part must change who wins"
    assert task(range(5, 25)).tally["sums"].tolist() == expected.tolist()


def test_two_adults_gain_most_of_a_point_by_holding_in_the_last_round(duel):
    gains = duel.gains.set_index("measure")
    assert gains.loc["over_instant", "gain_low"] > 0.008
    assert gains.loc["over_library", "gain_low"] > 0
    assert duel.card.query("choice == 'hold' and not too_close")["ends_game"].all()


def test_the_card_is_right_after_the_ready_moment_too(duel):
    # A player who can lay has always held already: the gorilla came with a draw, or the one card in hand was just laid.
    drawn = duel.card.query(
        "ends_game and can_lay and not rival_calling and lead_if_called_below <= 0 and decisions > 500"
    )
    assert len(drawn) > 4 and (drawn["choice"] == "hold").all() and (drawn["gain_low"] > 0).all()


def test_a_case_is_clear_only_if_its_fresh_interval_is_on_the_side_of_its_choice(duel):
    card = duel.card
    clear = card[~card["too_close"]]
    assert (clear.query("choice == 'hold'")["gain_low"] > 0).all()
    assert (clear.query("choice == 'call'")["gain_high"] < 0).all()
    assert card.query("gain_low <= 0 <= gain_high or decisions == 0")["too_close"].all()
    assert 0 < len(clear) < len(card)
    assert card["per_game"].to_numpy() == pytest.approx(card["decisions"] / 100_000)


def test_with_the_only_gorilla_a_player_who_is_behind_holds_it():
    found = gs.solve(table_size=2, against="instant", games=100_000, set={"rules.deck.gorilla": 1})
    behind = found.card.query("decisions > 250 and lead_if_called_below <= 0")
    assert set(behind["choice"]) == {"hold"}
    assert found.gains["gain_low"].iloc[0] > 0


def test_every_stage_plays_games_of_its_own(monkeypatch):
    seeds, play = {}, Runner.play

    def note(runner, jobs, label):
        seeds.update({job.key: lineup.seed for job in jobs for lineup in job.task.lineups})
        return play(runner, jobs, label)

    monkeypatch.setattr(Runner, "play", note)
    gs.solve(table_size=2, games=100)
    assert len(set(seeds.values())) == len(seeds) > 15


def test_without_rivals_the_search_replies_to_itself_until_it_settles():
    found = gs.solve(table_size=2, games=20_000)
    gains = found.gains.set_index("measure")
    assert found.info["settled"] and found.info["replies"] >= 2
    assert gains.loc["over_instant", "win_rate"] == pytest.approx(0.5, abs=0.012)
    assert gains.loc["best_reply", "gain_high"] < gains.loc["over_instant", "gain_low"]
    assert gains.loc["among_instant", "gain_low"] > 0


def test_a_search_that_does_not_settle_says_so(monkeypatch, cli):
    best_reply = search.best_reply

    def beaten_at_first(trials, lineup, start, purpose, label):
        return best_reply(trials, lineup, start, purpose, label) if start else Policy.holding([True] * CASES)

    monkeypatch.setattr(search, "best_reply", beaten_at_first)
    monkeypatch.setattr(search, "MOST_REPLIES", 2)
    ran = cli("solve", "--table-size", 2, "-n", 1000, "-o", "out", "--no-plots")
    assert "had not settled" in ran.out
    assert gs.load("out").gains.set_index("measure").loc["best_reply", "gain_low"] > 0


def test_where_every_card_is_a_slip_no_answer_is_worse_than_never_calling(cli):
    ran = cli(*DUEL, "-n", 20_000, "--set", "tempos.adult.slip=1")
    found = gs.load("out")
    gains = found.gains.set_index("measure")
    assert gains.loc["over_instant", "gain_low"] > 0.1 and gains.loc["over_library", "gain_high"] > 0
    assert found.rule["gain_high"].min() > gains.loc["over_instant", "gain"] - gains.loc["over_library", "gain"]
    assert "Always call" not in ran.out and "Just call" not in ran.out


def test_the_answer_leads_with_a_ready_made_strategy_that_nothing_found_can_match(cli, monkeypatch):
    monkeypatch.setattr(tables, "best_reply", lambda *_: Policy())
    monkeypatch.setattr(tables, "short_rules", lambda *_: ShortRules(CALL_AT_ONCE, CALL_AT_ONCE))
    said = cli(*DUEL, "-n", 2000, "--set", "tempos.adult.slip=1").out
    assert said.index("Play the ready-made never") < said.index("The best short rule: Always call at once.")


def test_a_slow_counter_gets_a_card_that_counts_nothing_and_loses_nothing():
    found = gs.solve(table_size=2, against="instant", games=20_000, set={"tempos.adult.think": 5})
    assert not Policy.of(found.card).counts.any()
    assert found.gains["gain_high"].iloc[0] > 0 and found.rule["break_even_think"].isna().all()
