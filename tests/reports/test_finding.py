"""A run's answer claims only what the intervals support."""

import pandas as pd
import pytest

import gorilla_sim as gs

GAIN = ["win_gain", "win_gain_low", "win_gain_high"]


@pytest.fixture
def finding(capsys):
    def first_line(players, games):
        gs.run(players=players, games=games, risk_games=0, keep="summary", details=True)
        return capsys.readouterr().out.splitlines()[0]

    return first_line


@pytest.fixture
def advice(told, pair):
    """For players whose holds of 1, 2, 4... s gain so many percentage points, give or take 1, also on fresh games."""

    def second_line(situation="all", **gains):
        rows = [
            (player, "all", "seconds", seconds, 100, gain / 100, (gain - 1) / 100, (gain + 1) / 100)
            for player, each in gains.items()
            for seconds, gain in zip((1.0, 2.0, 4.0, 8.0), each, strict=False)
        ]
        holds = pd.DataFrame(rows, columns=["player", "situation", "unit", "hold", "holds", *GAIN])
        return told(pair, holding=holds, best_holds=holds.assign(situation=situation)).splitlines()[1]

    return second_line


def test_a_clear_winner_is_named_with_an_interval_only_if_that_is_wide(finding):
    players = ["Ben=hold_seconds:2", "Ann=instant"]
    assert finding(players, 20_000) == "Ann wins most: 71% of games, where an even share is 50%."
    assert " to " in finding(players, 200)


def test_equals_at_the_top_are_named_together(finding):
    said = finding(["Ann=instant", "Ben=never", "Cy=instant"], 3000)
    assert "too close to tell apart" in said and "Ann" in said and "Cy" in said and "Ben" not in said


def test_one_game_names_no_winner(finding):
    assert finding(["instant", "never"], 1) == "Nobody is surely ahead: each wins 0 to 100% of games."


def test_among_equals_a_winner_is_seldom_named(finding):
    """The answer names one only if these intervals show them ahead of both rivals."""
    runs = (gs.run(players=["instant"] * 3, games=200, seed=seed, risk_games=0, keep="summary") for seed in range(40))
    assert sum((run.differences.groupby("player")["difference_low"].min() > 0).any() for run in runs) <= 2
    assert finding(["instant"] * 3, 200).startswith("Nobody is surely ahead")


def test_a_loss_is_claimed_only_if_it_is_sure_for_everyone(advice):
    assert advice(Ann=[-5, -8, -9], Ben=[-4, -6, -7]) == (
        "Call at once: no fixed hold surely pays, and even the shortest costs 3.0 to 6.0 percentage points of win rate."
    )
    assert "no sure gain" in advice(Ann=[-5, -8], Ben=[-0.5, -6])


@pytest.mark.parametrize(
    ("rival", "opening"),
    [
        ("Ben=instant", "The way Ann plays beats calling at once, though no fixed"),
        ({"name": "Ben", "strategy": "instant", "speed": 0.95}, "Call at once"),
    ],
)
def test_nobody_is_told_to_call_at_once_under_a_holder_who_beats_that(capsys, rival, opening):
    holder = "Ann=when:not ends_game or lead_if_called > 0 or rival_calling"
    gs.run(players=[holder, rival], games=300_000, risk_games=1500, keep="summary", details=True)
    first, second, *_ = capsys.readouterr().out.splitlines()
    assert first.startswith("Ann wins most") and second.startswith(opening)


def test_a_gain_is_claimed_only_for_its_player_and_says_if_it_takes_counting(advice):
    gains = {"Ann": [0, 3, 0.5, 2.5], "Ben": [0, -0.5, -4, -6]}
    assert advice(**gains).startswith("Holding pays for Ann on average: waiting 2 s adds 3.0 (2.0 to 4.0) ")
    assert "for Ann when a call need not end the game: " in advice("goes_on", **gains)
    assert "when a call would win the game, but only if counting takes no time: " in advice("would_win", **gains)


@pytest.mark.parametrize("gain", [0.9, -0.9, 1.1, -1.1])
def test_one_interval_in_eight_that_just_misses_zero_is_no_finding(advice, gain):
    assert "no sure gain" in advice(Ann=[0, gain, 0, 0], Ben=[0, 0, 0, 0])


def test_without_forced_curves_nothing_is_said_of_holding(told, pair):
    assert "hold" not in told(pair).partition("More:")[0].lower()


@pytest.mark.parametrize("think", [0, 0.1])
def test_a_winner_who_counted_for_free_is_said_to_have(cli, think):
    players = ("-p", "Ann=closer", "-p", "Ben=never")
    ran = cli("run", *players, "--set", f"tempos.adult.think={think}", "-n", 200, "--risk-games", 0, "--no-plots")
    assert ran.out.startswith("Ann wins most")
    assert ("counting was free" in ran.out) == (think == 0)


@pytest.mark.parametrize(
    "words",
    [
        "run -p instant -p instant -p instant -p instant --risk-games 0",
        "compare instant hold_cards",
        "tune hold_cards --vary cards=0,1",
    ],
)
def test_an_answer_leads_with_stalling_only_where_a_table_stalls(cli, words):
    for min_path, stalls in (1, False), (8, True):
        ran = cli(*words.split(), "--set", f"rules.min_path={min_path}", "-n", 500, "--no-plots")
        assert ("of games stall" in ran.out.splitlines()[0], "stall" in ran.out) == (stalls, stalls)
