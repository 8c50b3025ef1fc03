"""The card's table, its strategy file and the strategy that the search plays all say the same."""

from dataclasses import fields
from itertools import product

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs
from gorilla_sim.commands.solve.card import CASES, Card, case_of, cases
from gorilla_sim.commands.solve.card_text import strategy_source
from gorilla_sim.commands.solve.rollouts import playing
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.plugins.loading import load_strategy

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
    flags = {name: row[name] for name in ("ends_game", "can_lay", "rival_calling")}
    for lead, right, (unseen, stack) in product((leads[0], leads[1] - 1), (rights[0], rights[1] - 1), stacks):
        seen = {"lead_if_called": lead, "right_hand": right, "unseen_gorillas": unseen, "stack": stack}
        yield gs.View(**BLANK | flags | seen)


def assert_agrees(strategy, table):
    question = strategy.call_question
    for row in table.to_dict("records"):
        assert {question.ask(view) for view in corners(row)} == {row["choice"] == "call"}, row


def test_each_row_of_the_table_is_the_case_of_its_number():
    rows = cases().to_dict("records")
    assert [{case_of(view) for view in corners(row)} for row in rows] == [{case} for case in range(CASES)]


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_any_card_its_file_and_its_table_agree(share, tmp_path):
    card = Card.holding(np.random.default_rng(1).random(CASES) < share)
    table = cases().assign(choice=np.where(card.holds, "hold", "call"))
    (tmp_path / "strategy.py").write_text(strategy_source(table, "For a test."))
    assert_agrees(card.strategy, table)
    assert_agrees(load_strategy("strategy.py"), table)


def test_the_written_strategy_agrees_with_every_row_of_the_written_card(duel):
    table = pd.read_csv(duel.path / "card.csv")
    assert set(table["choice"]) == {"hold", "call"}
    assert_agrees(load_strategy(str(duel.path / "strategy.py")), table)


def test_the_written_strategy_plays_the_very_games_of_the_card_that_was_measured(duel):
    lineup = gs.Experiment(players=[str(duel.path / "strategy.py"), "instant"]).lineup()
    measured = playing(lineup, Card.holding(duel.card["choice"] == "hold").strategy, 0)
    written, searched = (play(each, range(20_000), Keep.GAMES).players for each in (lineup, measured))
    assert written.tolist() == searched.tolist()


def test_a_name_stays_text_in_the_strategy_file(tmp_path):
    source = strategy_source(cases().assign(choice="call"), 'For """\n1 / 0\r1 / 0 Zoë.')
    (tmp_path / "strategy.py").write_text(source, encoding="utf-8")
    assert load_strategy("strategy.py").name == "card"
