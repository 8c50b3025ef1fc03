"""The search against what is known: its own rule, the ready-made strategies, an independent search and whole games."""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

import gorilla_sim as gs
from tests.runs import seams

FIELDS = ["ends_game", "rival_calling", "can_lay", "lead", "path", "hand", "laid_since_ready", "unseen_gorillas"]
COUNTED = ["lead_if_called", "stack", "right_hand"]
TERMS = ["called * laid_since_ready", "called * path", "scooped", "passed", "path > longest_rival_path", "called"]


def gain(found, measure="over_instant"):
    return found.gains.set_index("measure").loc[measure]


def generated(seed):
    """A table size, and keys for a bonus, a deck and a time to think."""
    luck = np.random.default_rng(seed)
    weights = luck.choice([-3, -2, 2, 3], 2)
    bonus = " + ".join(f"{k} * ({term})" for k, term in zip(weights, luck.choice(TERMS, 2, False), strict=True))
    deck = {f"rules.deck.{kind}": int(luck.integers(3, 12)) for kind in ("left", "up", "up_down", "gorilla")}
    keys = {"rules.bonus": f"max(-60, min(60, {bonus}))", "tempos.adult.think": [0, 0.5, 0, 1][seed % 4]}
    return [2, 2, 4, 3, 2][seed % 5], keys | deck | {"rules.min_path": int(luck.integers(3))}


@gs.strategy
def boosted(view, nodes=((0.0,) * 6,), roots=(0,), base=0.0, counts=False):
    """Calls if the trees expect holding to lose. A node is: is a leaf, value, field, threshold, left, right."""
    own = (1.0 * view.ends_game, 1.0 * view.rival_calling, 1.0 * view.can_lay, 1.0 * view.lead, 1.0 * view.path)
    more = (1.0 * view.hand, 1.0 * view.laid_since_ready, 1.0 * view.unseen_gorillas)
    seen = (1.0 * view.lead_if_called, 1.0 * view.stack, 1.0 * view.right_hand) if counts else (0.0, 0.0, 0.0)
    for root in roots:
        at = root
        while not nodes[at, 0]:
            field = int(nodes[at, 2])
            value = own[field] if field < 5 else more[field - 5] if field < 8 else seen[field - 8]
            at = root + int(nodes[at, 4] if value <= nodes[at, 3] else nodes[at, 5])
        base += nodes[at, 1]
    return base <= 0


def boosted_reply(size, keys, games):
    """Backward induction with scikit-learn's trees, on the `decisions` of a plain run."""
    keys = keys | {"risk.players": ["You"]}
    run = gs.run(players=["You=instant", *["instant"] * (size - 1)], set=keys, games=games, keep="all", seed=77)
    rows, counts = run.read("decisions"), not keys["tempos.adult.think"]
    hold = rows.groupby(["game", "round"]).ngroup()
    last, seen = ~hold.duplicated(keep="last"), rows[FIELDS + COUNTED * counts].astype(float)
    calls = last
    for _ in range(2):
        if_held = rows["win_share"].where(calls).bfill().shift(-1)
        model = HistGradientBoostingRegressor(max_iter=30, max_depth=4, learning_rate=0.2, early_stopping=False)
        model.fit(seen[~last], (if_held - rows["win_share"])[~last])
        calls = last | (model.predict(seen) <= 0)
    trees = [tree.nodes for (tree,) in model._predictors]
    columns = "is_leaf", "value", "feature_idx", "num_threshold", "left", "right"
    nodes = np.column_stack([np.concatenate(trees)[name] for name in columns]).astype(float)
    return boosted(nodes, np.cumsum([0, *map(len, trees[:-1])]), model._baseline_prediction.item(), counts)


def changes_from(card, others, size, keys, games):
    """What each of the other strategies wins more than the card, on the same games."""
    tables = [gs.Experiment([gs.Player(each, name="You"), *["instant"] * (size - 1)]) for each in (card, *others)]
    changes = gs.run(tables, set=keys, games=games, seed=78, risk_games=0, keep="summary").changes
    return changes.query("measure == 'win_rate' and player == 'You'")


@pytest.mark.parametrize("seed", range(int(os.environ.get("GENERATED_TABLES", "3"))))
def test_it_is_never_surely_worse_than_its_rule_a_ready_made_strategy_or_boosted_trees(seed):
    (size, keys), games = generated(seed), 10_000
    found = gs.solve(table_size=size, against="instant", set=keys, games=games)
    assert gain(found, "over_library")["gain_high"] >= 0
    assert gain(found)["gain_high"] >= found.rule["gain_low"].max()
    changes = changes_from(found.strategy, [boosted_reply(size, keys, games // 4)], size, keys, games // 2)
    assert (changes["change_low"] <= 0).all(), (size, keys)


def test_two_adults_gain_most_of_a_point_by_holding_in_the_last_round(duel):
    assert gain(duel)["gain_low"] > 0.007 and gain(duel, "over_library")["gain_low"] > 0
    clear = duel.card.query("choice == 'hold' and not too_close")
    assert len(clear) > 3 and clear["when"].str.startswith("ends_game").all()


def test_the_card_reads_what_a_house_rule_pays_for(house_duel):
    assert gain(house_duel)["gain"] > 0.245 > house_duel.rule["gain"].max() > 0.22
    assert house_duel.card["when"].str.contains("laid_since_ready").any()


def test_more_games_do_not_make_it_worse(house_duel):
    keys = {"rules.bonus": "5 * called * laid_since_ready"}
    short = gs.solve(table_size=2, against="instant", games=1500, set=keys)
    assert gain(short)["gain"] > 0.15 and gain(short)["gain_low"] < gain(house_duel)["gain"]


def test_in_a_game_of_one_round_a_cases_gain_is_that_of_whole_games():
    """With the only gorilla a call ends the game, so a player who is behind holds it."""
    keys = {"rules.deck.gorilla": 1, "rules.faulty_gorilla": "counted"}
    found = gs.solve(table_size=2, against="instant", games=30_000, set=keys)
    assert gain(found)["gain_low"] > 0.005
    keys |= {"risk.players": ["You"], "risk.hold_seconds": [0, 60]}
    rows = gs.run(players=["You=instant", "instant"], set=keys, games=10_000, keep="all").read("decisions")
    last, views = ~rows["game"].duplicated(keep="last"), rows.dropna().convert_dtypes()
    case = pd.concat(pd.Series(at, views.query(when).index) for at, when in found.card["when"].items()).reindex(
        rows.index
    )
    calls = last | case.map(found.card["choice"]).eq("call")
    reached = calls.groupby(rows["game"]).cumsum() - calls == 0
    gains = (rows["win_share"].where(calls).bfill().shift(-1) - rows["win_share"])[reached & ~last].groupby(case)
    common = found.card[found.card["per_game"] > 0.02]
    reach = 3 * gains.sem()[common.index] + common["gain_high"] - common["gain"]
    assert len(common) > 3 and ((gains.mean()[common.index] - common["gain"]).abs() < reach).all()
    assert (gains.size()[common.index] / 10_000).tolist() == pytest.approx(common["per_game"].tolist(), rel=0.25)


def test_a_slow_counter_gets_a_card_that_counts_nothing_and_loses_nothing():
    found = gs.solve(table_size=2, against="instant", games=8000, set={"tempos.adult.think": 5})
    assert not found.card["when"].str.contains("stack|right_hand|rival_hands|rival_path|lead_if_called").any()
    assert gain(found)["gain_high"] > 0 and found.rule["break_even_think"].isna().all()


def test_where_every_card_is_a_slip_no_answer_is_worse_than_never_calling(cli):
    ran = cli(
        "solve", "--table-size", 2, "--against", "instant", "-n", 3000, "--set", "tempos.adult.slip=1", "-o", "out"
    )
    found = gs.load("out")
    assert gain(found)["gain_low"] > 0.1 and gain(found, "over_library")["gain_high"] > 0
    assert found.rule["gain_high"].min() > gain(found)["gain"] - gain(found, "over_library")["gain"]
    assert "Always call" not in ran.out


def test_where_a_hand_is_ruinous_the_card_stops_drawing(cli):
    keys = ("--set", "rules.bonus=-9 * (passed > 3) - 40 * called", "--set", "rules.deck.gorilla=2")
    ran = cli("solve", "--table-size", 2, "--against", "instant", "-n", 4000, *keys, "-o", "out", "--no-plots")
    found = gs.load("out")
    assert ran.status == 0
    assert found.info["hand_limit"] and gain(found, "over_library")["gain_high"] >= 0
    for card in found.strategy, "out/strategy.py":
        assert gs.answers(card, pd.DataFrame({"hand": [0, 30]}), question="draw").tolist() == [True, False]


def test_the_answer_leads_with_a_ready_made_strategy_that_no_rule_can_match(cli, monkeypatch):
    seams.find_card(monkeypatch.setattr)
    ran = cli(
        "solve", "--table-size", 2, "--against", "instant", "-n", 2000, "--set", "tempos.adult.slip=1", "--no-plots"
    )
    assert ran.out.startswith("Play the ready-made never.")


def test_every_stage_plays_games_of_its_own(monkeypatch):
    seeds = {}

    def note(key, seed):
        seeds[key.rsplit(" ", "heats" in key)[0]] = seed  # the heats of one race share their games

    seams.before_each_job(monkeypatch.setattr, note)
    gs.solve(table_size=2, games=100)
    assert len(set(seeds.values())) == len(seeds) > 15
