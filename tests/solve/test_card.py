"""The card's table, its strategy, its file, its picture and its rules all say the same."""

import math
import re
import shutil
from copy import copy
from itertools import cycle, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import gorilla_sim as gs
from tests.runs import seams

STORED = Path(__file__).parents[1] / "stored"
FLAGS = ["ends_game", "rival_calling", "can_lay"]
LEVELS = {"stack": 60, "score": 40}  # so that few views reach each
NUMBERS = [
    *("lead", "path", "hand", "gorillas", "laid_since_ready", "held_for", "unseen_gorillas", "caught", "round", "time"),
    *("lead + path", "right_hand", "path - longest_rival_path", "lead_if_called", "lead_if_called - hand"),
    *("rival_hands", "longest_rival_path", "stack", "score"),
]
EVERY_TERM = [*FLAGS, *(f"{each} >= {LEVELS.get(each, 7)}" for each in NUMBERS), "stack >= 30 * unseen_gorillas"]


@pytest.fixture(scope="module")
def views():
    """Of real decisions, and the same with each field shuffled apart, as no game would give them."""
    run = gs.run(players=["never", "hold_seconds:3"], games=150, keep="all")
    real = run.read("decisions").dropna()[list(gs.View.__slots__)].reset_index(drop=True)
    luck = np.random.default_rng(1)
    return pd.concat(
        [real, real.apply(lambda column: column.iloc[luck.permutation(len(real))].array)], ignore_index=True
    )


def fits(when, views):
    return np.ones(len(views), bool) if when == "true" else views.convert_dtypes().eval(when).to_numpy(bool)


def opposite(condition):
    return f"not {condition}" if condition in FLAGS else condition.replace(">=", "<")


def assert_plays(strategy, table, views):
    cases = np.array([fits(when, views) for when in table["when"]])
    assert (cases.sum(axis=0) == 1).all(), "exactly one case fits any view"
    assert list(gs.answers(strategy, views)) == list(table["choice"].to_numpy()[cases.argmax(axis=0)] == "call")


def test_the_table_has_the_columns_of_the_interface(duel):
    gain, per_game = ([name, f"{name}_low", f"{name}_high"] for name in ("gain", "per_game"))
    assert list(duel.card) == ["when", "choice", *gain, "too_close", "decisions", *per_game]
    assert list(duel.rule) == ["counts", "call_when", *gain, "break_even_think"]


@pytest.mark.thorough
def test_the_strategy_and_its_file_play_every_row(duel, house_duel, views):
    table = pd.read_csv(duel.path / "card.csv")
    assert set(table["choice"]) == {"hold", "call"}
    assert_plays(str(duel.path / "strategy.py"), table, views)
    assert_plays(duel.strategy, table, views)
    assert_plays(house_duel.strategy, house_duel.card, views)


def test_a_case_is_an_expression_that_a_player_can_be_given(duel, views):
    when = max(duel.card["when"], key=len)
    assert list(gs.answers(f"when:{when}", views)) == list(fits(when, views))


def test_every_term_means_the_same_in_every_form(views, monkeypatch):
    comb = np.random.default_rng(2).permutation(EVERY_TERM).tolist()  # the first that is met decides
    whens = [" and ".join([*map(opposite, comb[:at]), *comb[at : at + 1]]) for at in range(len(comb) + 1)]
    cases = list(zip(whens, cycle(["hold", "call"]), strict=False))
    seams.find_card(monkeypatch.setattr, cases)
    name = 'Zoë """ + 1 / 0'  # it is in the file too
    table = gs.Experiment([gs.Player("instant", name=name), "instant"])
    found = gs.solve(table, for_=name, games=10, out="out", plots=False)
    assert len(found.card) >= len(EVERY_TERM)
    assert_plays(found.strategy, pd.DataFrame(cases, columns=["when", "choice"]), views)
    assert_plays("out/strategy.py", found.card, views)


@pytest.mark.parametrize("think", [0, 0.5])
def test_the_written_strategy_plays_the_very_games_of_the_results_own(duel, think):
    options = {"games": 5000, "risk_games": 0, "set": {"tempos.adult.think": think}}
    written, *others = (
        gs.run(players=[gs.Player(each, name="Ann"), "instant"], **options).games
        for each in (str(duel.path / "strategy.py"), duel.strategy, gs.load(duel.path).strategy)
    )
    for games in others:
        pd.testing.assert_frame_equal(games, written)


def test_a_stored_card_comes_up_to_date_and_plays_as_its_file_does(views):
    """The stored searches were too short to hold anywhere, so one is given other choices."""
    folder = Path(shutil.copytree(STORED / "1.0.0/solve-against", "old"))  # whose tables have no checksums
    stored = pd.read_parquet(folder / "tables/card.parquet")
    assert_plays(str(folder / "strategy.py"), gs.load(folder).card, views)
    holds = stored["ends_game"] & (np.random.default_rng(3).random(len(stored)) < 0.5)
    stored.assign(choice=np.where(holds, "hold", "call")).to_parquet(folder / "tables/card.parquet")
    old = gs.load(folder)
    assert len(old.card) == 154 and old.card["when"][1] == (
        "not ends_game and not rival_calling and can_lay and lead_if_called < -4 "
        "and stack >= 8 * unseen_gorillas and stack < 16 * unseen_gorillas"
    )
    assert_plays(old.strategy, old.card, views)


def test_a_case_is_clear_only_if_its_fresh_interval_is_on_the_side_of_its_choice(duel):
    card = duel.card
    clear = card[~card["too_close"]]
    assert (clear.query("choice == 'hold'")["gain_low"] > 0).all()
    assert (clear.query("choice == 'call'")["gain_high"] < 0).all()
    assert card.query("gain_low <= 0 <= gain_high or decisions == 0")["too_close"].all()
    assert 0 < len(clear) < len(card)
    assert card["per_game"].to_numpy() == pytest.approx(card["decisions"] / 200_000)


def test_the_printed_card_fits_a6_and_says_what_its_cases_are_worth(duel, house_duel):
    for found in duel, house_duel:
        ax = gs.plot.card(found)
        FigureCanvasAgg(ax.figure).draw()
        boxes = sorted((text.get_window_extent() for text in ax.texts), key=lambda box: -box.y1)
        assert tuple(ax.figure.get_size_inches()) == (4.1, 5.8) and min(text.get_size() for text in ax.texts) >= 9.5
        assert all(ax.figure.bbox.containsx(box.x1) and box.y0 >= 0 for box in boxes)
        assert all(upper.y0 >= lower.y1 - 1 for upper, lower in pairwise(boxes))
        assert found.info["printed_gain"] > 0.7 * found.gains["gain"][0]
        assert re.search(r"Together: \+[\d.]+ .*points", ax.texts[-1].get_text())


def test_the_rules_are_short_and_are_worth_what_is_said(duel):
    plain, best = duel.rule.to_dict("records")
    assert (plain["counts"], best["counts"]) == (False, True) and math.isnan(plain["break_even_think"])
    assert not gs.Player(f"when:{plain['call_when']}").strategy.may_count
    assert best["gain_low"] > 0.004 and best["gain"] > plain["gain"] >= 0
    assert all(rule["call_when"].count(" or ") < 3 and " and " not in rule["call_when"] for rule in (plain, best))

    def table(spec, think):
        keys = {"games": 100_000, "tempos": {"adult": {"think": think}}, "seed": 9}
        return gs.Experiment([gs.Player(spec, name="You"), "instant"], **keys)

    thinks = 0, best["break_even_think"] / 2, best["break_even_think"] * 2
    tables = [table("instant", 0), *(table(f"when:{best['call_when']}", think) for think in thinks)]
    changes = gs.run(tables, risk_games=0, keep="summary").changes.query("measure == 'win_rate' and player == 'You'")
    free, quick, slow = changes["change"]
    assert free == pytest.approx(best["gain"], abs=0.002) and quick > 0 > slow


def test_a_rule_counts_only_when_its_cheap_conditions_do_not_settle_it(monkeypatch):
    options = {"games": 2000, "set": {"tempos.adult.think": 1}}
    seams.find_rule(monkeypatch.setattr, "lead_if_called < 0 and ends_game and not can_lay")
    found = gs.advise(players=["Ann", "Ben"], **options)
    rule = found.info["advice"][0]["rule"]
    assert rule["call_when"] == "not ends_game or can_lay or lead_if_called >= 0"
    assert rule["sentence"] == (
        "Hold the gorilla while your call would end the game, you cannot lay and calling would leave you "
        "behind; otherwise call at once."
    )
    typed, plain = (
        gs.run(players=[f"Ann={spec}", "instant"], risk_games=0, **options).summary["win_rate"][0]
        for spec in (f"when:{rule['call_when']}", "instant")
    )
    gain = found.advice.set_index(["player", "change"])["gain"]["Ann", "rule"]
    assert gain == pytest.approx(typed - plain, abs=1e-12) and gain


@pytest.mark.parametrize(
    ("when", "words", "brief"),
    [
        ("lead < -5", "you began the round 6 or more behind", "began round 6 or more behind"),
        ("lead < 1", "you began the round level or behind", "began round level or behind"),
        ("lead < 4", "you began the round at most 3 ahead", "began round at most 3 ahead"),
        ("lead >= -4", "you began the round at most 4 behind", "began round at most 4 behind"),
        ("lead >= -2 and lead < 2", "you began the round 2 behind to 1 ahead", "began round 2 behind to 1 ahead"),
        ("lead_if_called >= 0 and lead_if_called < 1", "calling would leave you level", "a call leaves you level"),
        ("lead_if_called >= 1", "calling would leave you ahead", "a call leaves you ahead"),
        ("lead >= -5 and lead < -2", "you began the round 3 to 5 behind", "began round 3 to 5 behind"),
        ("hand < 1", "your hand has no arrow card", "0 in your hand"),
        ("path < 3", "your path has at most 2 cards", "0-2 in your path"),
        ("gorillas < 2", "you have at most 1 gorilla", "your gorillas 1"),
        ("stack >= 10", "the stack has at least 10 cards", "10+ left to draw"),
        ("held_for < 2", "you have held it under 2 s", "held under 2 s"),
    ],
)
def test_conditions_in_words(duel, monkeypatch, when, words, brief):
    seams.find_rule(monkeypatch.setattr, when)
    rule = gs.advise(players=["Ann", "Ben"], games=1).info["advice"][0]["rule"]
    assert rule["sentence"] == f"Hold the gorilla while {words}; otherwise call at once."
    printed = copy(duel)
    printed.info = duel.info | {"printed": [when]}
    assert brief in [text.get_text().replace("\xa0", " ") for text in gs.plot.card(printed).texts]
