"""The card's table, its strategy file and the strategy that the search plays all say the same."""

from dataclasses import fields
from itertools import product

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs
from gorilla_sim.commands.solve.card import CASES, Policy, case_of, cases, lead_words, lines, strategy_source
from gorilla_sim.strategy.loading import load_strategy

GLANCE = ["ends_game", "can_lay", "rival_calling"]
BLANK = {field.name: field.type() for field in fields(gs.View)}


def ends(row, name, least, most):
    low, below = row[f"{name}_from"], row[f"{name}_below"]
    return least if pd.isna(low) else int(low), most if pd.isna(below) else int(below)


def corners(row):
    """Views at the very ends of each of the row's bands."""
    leads, rights = ends(row, "lead_if_called", -1780, 1781), ends(row, "right_hand", 0, 196)
    low, below = ends(row, "stack_per_unseen_gorilla", 0, 60)
    stacks = [(unseen, stack) for unseen in (1, 3) for stack in (low * unseen, below * unseen - 1)]
    if pd.isna(row["stack_per_unseen_gorilla_below"]):
        stacks.append((0, 1))  # with no gorilla unseen, any stack is long
    flags = {name: row[name] for name in GLANCE}
    for lead, right, (unseen, stack) in product((leads[0], leads[1] - 1), (rights[0], rights[1] - 1), stacks):
        seen = {"lead_if_called": lead, "right_hand": right, "unseen_gorillas": unseen, "stack": stack}
        yield gs.View(**BLANK | flags | seen)


def assert_agrees(strategy, table):
    question = strategy.call_question
    for row in table.to_dict("records"):
        alike = table[(table[GLANCE] == [row[name] for name in GLANCE]).all(axis=1)]
        expected = row["choice"] == "call", alike["choice"].nunique() > 1  # the answer, and whether it takes counting
        assert {question.ask_and_watch(view) for view in corners(row)} == {expected}, row


def test_each_row_of_the_table_is_the_case_of_its_number():
    rows = cases().to_dict("records")
    assert [{case_of(view) for view in corners(row)} for row in rows] == [{case} for case in range(CASES)]


@pytest.mark.parametrize("share", [0, 0.05, 0.5, 0.95, 1])
def test_any_card_its_file_and_its_table_agree_and_count_only_where_they_must(share, tmp_path):
    card = Policy.holding(np.random.default_rng(1).random(CASES) < share)
    table = cases().assign(choice=np.where(card.holds, "hold", "call"))
    (tmp_path / "strategy.py").write_text(strategy_source(table, "For a test."))
    assert_agrees(card.strategy, table)
    assert_agrees(load_strategy("strategy.py"), table)


def test_the_written_strategy_agrees_with_every_row_of_the_written_card(duel):
    table = pd.read_csv(duel.path / "card.csv")
    assert set(table["choice"]) == {"hold", "call"}
    assert_agrees(load_strategy(str(duel.path / "strategy.py")), table)


@pytest.mark.parametrize("think", [0, 0.5])
def test_the_written_strategy_plays_the_very_games_of_the_results_own(duel, think):
    options = {"games": 5000, "risk_games": 0, "set": {"tempos.adult.think": think}}
    written, *others = (
        gs.run(players=[gs.Player(each, name="Ann"), "instant"], **options).games
        for each in (str(duel.path / "strategy.py"), duel.strategy, gs.load(duel.path).strategy)
    )
    assert isinstance(duel.strategy, gs.Strategy)
    for games in others:
        pd.testing.assert_frame_equal(games, written)


@pytest.mark.parametrize(
    ("band", "words"),
    [
        ((None, -5), "6 or more behind"),
        ((None, 0), "behind"),
        ((None, 1), "level or behind"),
        ((None, 4), "no more than 3 ahead"),
        ((-2, 2), "2 behind to 1 ahead"),
        ((0, 1), "level"),
        ((-4, None), "no more than 4 behind"),
        ((0, None), "level or ahead"),
        ((2, None), "2 or more ahead"),
    ],
)
def test_leads_in_words(band, words):
    assert lead_words(band) == words


def test_the_card_in_words_joins_what_says_the_same():
    table = cases()
    holds = table.eval("can_lay or (lead_if_called_below <= 0 and stack_per_unseen_gorilla_from >= 8)").fillna(False)
    assert list(lines(table.assign(choice=np.where(holds, "hold", "call")), True))[:3] == [
        ("You can lay", "any", "hold"),
        ("Nothing to lay, 0 cards on your right", "0-7", "call"),
        ("Nothing to lay, 0 cards on your right", "8+", "hold if behind"),
    ]


def test_a_name_stays_text_in_the_strategy_file(tmp_path):
    source = strategy_source(cases().assign(choice="call"), 'For """\n1 / 0\r1 / 0 Zoë.')
    (tmp_path / "strategy.py").write_text(source, encoding="utf-8")
    assert load_strategy("strategy.py").name == "card"
