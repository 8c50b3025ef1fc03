"""Players who adapt, and a designer's verdict."""

import re
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import gorilla_sim as gs
from tests.runs import seams

pytestmark = pytest.mark.xdist_group("adapting")  # so that one worker makes its slow fixture once

HOUSE = "5 * called * laid_since_ready"
PLAYERS = ["Mum=instant", "Dad=hold_seconds:2", "Ann=instant@child"]
QUICKLY = ("--risk-games", 0, "--keep", "summary", "--no-plots")


@pytest.fixture(scope="module")
def verdict(tmp_path_factory):
    before, after = gs.Experiment(PLAYERS, name="before"), gs.Experiment(PLAYERS, name="after", rules={"bonus": HOUSE})
    out = tmp_path_factory.mktemp("verdict")
    return gs.run([before, after], solve=True, games=10_000, risk_games=0, keep="summary", out=out, plots=False)


@pytest.mark.thorough
def test_without_rivals_the_players_settle_on_a_card(cli):
    ran = cli("solve", "--table-size", 2, "-n", 40_000, "-o", "out", "--no-plots")
    found = gs.load("out")
    gains = found.gains.set_index("measure")
    assert found.info["settled"] and "The players settle" in ran.out
    assert gains.loc["over_instant", "win_rate"] == pytest.approx(0.5, abs=0.012)
    assert gains.loc["best_reply", "gain_high"] < gains.loc["over_instant", "gain_low"]
    assert gains.loc["among_instant", "gain_low"] > 0


def test_players_who_do_not_settle_are_said_not_to(monkeypatch, cli):
    seams.adapt_badly(monkeypatch.setattr)
    ran = cli("solve", "--table-size", 2, "-n", 1000, "-o", "out", "--no-plots")
    assert "The players do not settle: the best further reply gains" in " ".join(ran.out.split())
    assert gs.load("out").gains.set_index("measure").loc["best_reply", "gain_low"] > 0


def test_the_adapted_changes_are_laid_out_as_the_others_with_each_players_gain(verdict):
    plain, solved = verdict.changes, verdict.changes_solved
    assert list(solved) == list(plain)
    assert_frame_equal(solved.iloc[: len(plain), :3], plain.iloc[:, :3])
    gains = solved.iloc[len(plain) :]
    assert list(gains["measure"]) == ["holding_gain"] * 3 and list(gains["player"]) == ["Mum", "Dad", "Ann"]
    assert (gains["change_low"] > 0.01).all()
    for name in "changes_solved", "choices":
        assert_frame_equal(gs.load(verdict.path).tables[name], verdict.tables[name], check_exact=True)
        assert (verdict.path / f"{name}.csv").exists()


def test_a_habit_gains_only_until_the_others_adapt(verdict):
    plain, solved = (table.set_index(["measure", "player"]) for table in (verdict.changes, verdict.changes_solved))
    assert plain.loc["win_rate", "Dad"]["change_low"] > 0.1 > abs(solved.loc["win_rate", "Dad"]["change"])
    assert solved.loc["win_rate", "Dad"]["value"] == pytest.approx(solved.loc["win_rate", "Mum"]["value"], abs=0.02)


def test_like_players_share_a_strategy_and_a_child_has_its_own(verdict):
    mum, dad, ann = verdict.choices.query("experiment == 'after'")["holding_gain"]
    assert mum == dad != ann


def test_the_verdict_says_where_holding_is_a_real_choice(verdict, cli):
    choices = verdict.choices.set_index(["experiment", "player"])["real_choice"]
    assert choices["after", "Mum"] and not choices["before"].any()
    said = " ".join(cli("run", "--resume", "--no-plots", "-o", verdict.path).out.split())
    assert said.startswith(f"With bonus={HOUSE}, holding is a real choice for")
    assert "If people play as before, Dad gains most" in said and "Once they have adapted" in said
    most = float(re.search(r"the best further reply gains .*?([\d.]+)\)? percentage", said)[1])
    assert 1 <= most / (100 * verdict.choices["further_gain_high"].max()) < 1.1


def test_a_rule_that_one_fixed_hold_wins_is_no_real_choice(cli):
    for name, bonus in ("before", "none"), ("after", "40 * (laid_since_ready >= 1)"):
        Path(f"{name}.toml").write_text(
            f'players = ["instant", "instant"]\n[rules]\nbonus = "{bonus}"\ndeck.gorilla = 2'
        )
    assert cli("run", "before.toml", "after.toml", "-n", 3000, *QUICKLY, "-o", "out").status == 0
    ran = cli("run", "--resume", "--solve", "--no-plots", "-o", "out")
    after = gs.load("out").choices.iloc[-1]
    assert "holding is no real choice" in " ".join(ran.out.split())
    assert after["holding_gain_low"] > 0.1 and after["best_fixed_hold"].startswith("hold_")


def test_one_experiment_has_nothing_to_change_from(cli):
    ran = cli("run", "--solve", "-o", "out")
    assert (ran.status, "give at least two" in " ".join(ran.err.split()), Path("out").exists()) == (2, True, False)
