"""The short rules: their three forms agree, their scores are those of whole games, and they are worth what is said."""

import math
import re
from dataclasses import fields

import numpy as np

import gorilla_sim as gs
from gorilla_sim.commands.solve import rule as rule_scores
from gorilla_sim.commands.solve.rule import ALWAYS, CALL_AT_ONCE, CONDITIONS, ENDS_GAME, NEVER_CALL, Rule
from gorilla_sim.engine.forks import play_candidates
from gorilla_sim.strategy.builtins import instant
from gorilla_sim.strategy.loading import load_strategy


def some_rules(count):
    """Of both shapes, with every condition in some of them."""
    luck = np.random.default_rng(1)
    for number in range(count):
        a, b, c = (CONDITIONS[place] for place in (number % len(CONDITIONS), *luck.integers(len(CONDITIONS), size=2)))
        yield Rule.of((a,), *([(b, c)] if luck.random() < 0.5 else [(b,), (c,)]))


def some_views(count):
    luck = np.random.default_rng(2)
    for _ in range(count):
        view = {field.name: field.type(luck.integers(2 if field.type is bool else 5)) for field in fields(gs.View)}
        wide = {"lead": (-13, 8), "lead_if_called": (-6, 5), "stack": (0, 40), "path": (0, 9)}
        yield gs.View(**view | {name: int(luck.integers(*ends)) for name, ends in wide.items()})


def test_a_rules_expression_answers_and_counts_as_the_rule_that_was_measured():
    views = list(some_views(60))
    for rule in (CALL_AT_ONCE, NEVER_CALL, *some_rules(2 * len(CONDITIONS))):
        typed, measured = load_strategy(f"when:{rule.call_when}").call_question, rule.strategy.call_question
        assert list(map(typed.ask_and_watch, views)) == list(map(measured.ask_and_watch, views)), rule.call_when
        assert re.search(r"(^Always|; otherwise) call at once\.$", rule.sentence)


def test_a_rule_counts_only_when_its_cheap_conditions_do_not_settle_it():
    behind = next(each for each in CONDITIONS if each.words == "calling now would leave you behind")
    can_lay = next(each for each in CONDITIONS if each.denial == "not can_lay")
    rule = Rule.of((behind, can_lay), (ALWAYS,), (ENDS_GAME,))
    assert rule.call_when == "not ends_game or (not can_lay and lead_if_called >= 0)"
    assert rule.sentence == (
        "Hold the gorilla while your call would end the game, and either you have a card that you can lay or calling "
        "now would leave you behind; otherwise call at once."
    )


def test_in_a_game_of_one_round_the_scores_are_the_gains_of_whole_games():
    deck = {"left": 3, "right": 3, "up": 2, "down": 2, "left_right": 2, "up_down": 2, "gorilla": 2}
    rules = {"deck": deck, "gorillas_to_end": 1, "faulty_gorilla": "counted"}
    lineup = gs.Experiment(players=["instant"] * 2, rules=rules).lineup()
    scan, games = rule_scores.ScoreRules(lineup, 0, None, False), range(300)
    gains = scan(games).tally["gains"]
    places = list(zip(*(np.random.default_rng(3).integers(size, size=60) for size in gains.shape), strict=True))
    strategies = [scan.rule_at(*place).strategy for place in places]
    at_once, *wins = play_candidates(lineup, 0, [instant, *strategies], games).sum(axis=1, dtype=int)
    assert [gains[place] for place in places] == [each - at_once for each in wins]
    assert len(set(wins)) > 10


def test_the_duels_rules_gain_and_lead_the_page(duel):
    plain, best = duel.rule.to_dict("records")
    assert list(duel.rule) == ["counts", "call_when", "gain", "gain_low", "gain_high", "break_even_think"]
    assert (plain["counts"], best["counts"]) == (False, True)
    assert not load_strategy(f"when:{plain['call_when']}").may_count and math.isnan(plain["break_even_think"])
    assert best["gain_low"] > 0.004 and best["gain"] > plain["gain"] >= 0
    page = (duel.path / "report.html").read_text(encoding="utf-8")
    assert re.search(
        r'id="answer"[^>]*>\s*<p[^>]*><span[^>]*>Hold the gorilla while [^<]*; otherwise call at once\.<', page
    )
    assert "only if you can count that in under" in page and "counting was free" in page


def test_the_rule_stops_gaining_at_about_its_break_even_think(duel):
    best = duel.rule.iloc[1]
    rule, games = load_strategy(f"when:{best['call_when']}"), range(150_000)

    def gain(think):
        lineup = gs.Experiment(players=["instant"] * 2, tempos={"adult": {"think": think}}, seed=9).lineup()
        return np.diff(play_candidates(lineup, 0, [instant, rule], games).mean(axis=1)).item()

    assert gain(best["break_even_think"] / 2) > 0 > gain(best["break_even_think"] * 2)
