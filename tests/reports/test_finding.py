"""The finding claims only what the intervals support."""

import pandas as pd
import pytest

import gorilla_sim as gs
from gorilla_sim.commands.run.report import holding, who_wins
from gorilla_sim.present.document import TEMPO_CAVEAT


def finding(players, games, seed=1):
    return who_wins(gs.run(players=players, games=games, seed=seed, risk_games=0, keep="summary").tables)


def curves(**gains):
    """Tables in which each player's holds of 1, 2, 4... s gain so many percentage points, give or take 1."""
    rows = [
        (player, seconds, gain / 100, (gain - 1) / 100, (gain + 1) / 100)
        for player, each in gains.items()
        for seconds, gain in zip((1.0, 2.0, 4.0, 8.0), each, strict=False)
    ]
    columns = ["player", "hold_seconds", "win_gain", "win_gain_low", "win_gain_high"]
    return {"risk": pd.DataFrame(rows, columns=columns), "summary": pd.DataFrame({"player": list(gains)})}


def test_a_clear_winner_is_named_with_an_interval():
    said = finding(["Ben=hold_seconds:2", "Ann=instant"], 5000)
    assert said.startswith("Ann wins most often: 7")
    assert "% to 7" in said
    assert said.endswith("of 5,000 games, where an even share is 50%.")


def test_equals_at_the_top_are_named_together():
    said = finding(["Ann=instant", "Ben=never", "Cy=instant"], 3000)
    assert said.startswith("No clear winner") and "Ann" in said and "Cy" in said and "Ben" not in said


def test_one_game_names_no_winner():
    assert finding(["instant", "never"], 1) == "No clear winner: after 1 game, nobody is surely ahead."


def test_among_equals_a_winner_is_seldom_named():
    assert sum("wins most" in finding(["instant"] * 3, 200, seed) for seed in range(40)) <= 2


def test_a_loss_for_everyone_is_said_with_the_caveat():
    assert holding(curves(Ann=[-5, -8, -9], Ben=[-4, -6, -7])) == (
        "Holding the gorilla for 1, 2 or 4 s is worse than calling at once for every player: "
        "one hold of 1 s cuts Ann's chance of winning by 5.0 (4.0 to 6.0) percentage points.",
        TEMPO_CAVEAT,
    )


def test_gains_and_losses_are_claimed_only_for_their_players_and_times():
    gain, loss, _ = holding(curves(Ann=[0, 3, 0.5, 3], Ben=[0, -0.5, -4, -6], Cy=[0, 0, 0, 0]))
    assert gain.startswith("Holding the gorilla for 2 s is better than calling at once for Ann: ")
    assert "raises Ann's chance of winning by 3.0 (2.0 to 4.0)" in gain
    assert loss.startswith("Holding the gorilla for 4 or 8 s is worse than calling at once for Ben: ")


@pytest.mark.parametrize("gain", [0.9, -0.9, 1.1, -1.1])
def test_one_interval_in_eight_that_just_misses_zero_is_no_finding(gain):
    (said,) = holding(curves(Ann=[0, gain, 0, 0], Ben=[0, 0, 0, 0]))
    assert "no clear gain or loss" in said


def test_without_forced_curves_nothing_is_said_of_holding():
    assert holding(gs.run(games=100, risk_games=0).tables) == ()


@pytest.mark.parametrize("think", [0, 0.1])
def test_a_winner_who_counted_for_free_is_said_to_have(cli, think):
    players = ("-p", "Ann=closer", "-p", "Ben=never")
    ran = cli("run", *players, "--set", f"tempos.adult.think={think}", "-n", 200, "--risk-games", 0, "--no-plots")
    assert "Ann wins most often" in ran.out
    assert ("counting was free" in ran.out) == (think == 0)
