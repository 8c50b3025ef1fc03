import json
import re
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

import gorilla_sim as gs
from tests.runs import seams

sweep, sweep_games = gs.plot.sweep, gs.plot.sweep_games
PLAYERS = ["Ann=hold_seconds:1", "Ben=instant@child"]
FLAGS = ["-p", PLAYERS[0], "-p", PLAYERS[1], "--no-plots"]
STORED = {"out": "s", "plots": False}
EAGER = "from gorilla_sim import strategy\nopen('ran', 'w').close()\n@strategy\ndef eager(view):\n    return True\n"


def answer_of(cli, results, *flags):
    """What the command prints of a stored sweep, as one line for each paragraph."""
    printed = cli("sweep", "--resume", "--no-plots", "-o", results.path, *flags).out
    return [" ".join(paragraph.split()) for paragraph in printed.split("\n\n")]


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("rules.min_path", [0, 4]),
        ("rules.deck.gorilla", [2, 6]),
        ("rules.floor", ["shared", "separate"]),
        ("rules.bonus", ["none", "called * path", "max(0, -lead) / 4"]),
        ("tempos.adult.think", [0, 0.5]),
        ("tempos.child.lay", [1.0, 2.5]),
        ("players.Ann.speed", [0.5, 2]),
        ("players.Ann.seconds", [0, 2.5]),
        ("players.Ben.strategy", ["never", "closer"]),
        ("table_size", [2, 4]),
        ("seed", [5, 6]),
        ("games", [300, 500]),
    ],
)
def test_each_point_is_the_run_with_that_key_set(key, values):
    table = gs.sweep(players=PLAYERS, vary={key: values}, games=500).sweep
    assert table[key].unique().tolist() == values
    for value in values:
        run = gs.run(players=PLAYERS, set={"games": 500, key: value}, risk_games=0, keep="summary")
        rows = table[table[key] == value].reset_index(drop=True)
        pd.testing.assert_frame_equal(rows[run.summary.columns], run.summary)
        overall = run.overall.set_index("measure")["value"]
        shown = rows.loc[0, ["mean_rounds", "mean_seconds", "mean_margin", "comebacks", "stalled"]]
        assert shown.tolist() == overall[["rounds", "seconds", "margin", "comebacks", "ending_uncalled"]].tolist()


def test_the_command_writes_one_tidy_table_with_pictures(cli, monkeypatch):
    seams.draw_nothing(monkeypatch.setattr)
    Path("pair.toml").write_text('players = ["Ann=hold_seconds:1", "Ben=instant@child"]')
    ran = cli("sweep", "pair.toml", "--vary", "rules.min_path=1..3", "--vary", "table_size=2,4", "-n", 500, "-o", "s")
    assert ran.status == 0
    table = pd.read_csv("s/sweep.csv")
    assert list(table)[:7] == ["rules.min_path", "table_size", "player", "strategy", "tempo", "games", "win_rate"]
    assert len(table) == 3 * (2 + 4)
    assert table["player"][:6].tolist() == ["Ann", "Ben", "Ann", "Ben", "Ann #2", "Ben #2"]
    assert "From 500 games at each of 6 settings." in ran.out
    assert all(Path("s", name).stat().st_size for name in ("sweep.png", "sweep_games.png", "report.html"))
    assert gs.load("s").sweep["win_rate"].tolist() == pytest.approx(table["win_rate"].tolist())


def test_one_player_is_enough_to_vary_the_table_size():
    table = gs.sweep(players=["instant"], vary="table_size=2,4", games=100).sweep
    assert table.groupby("table_size").size().tolist() == [2, 4]


@pytest.mark.parametrize(
    ("vary", "words"),
    [
        ([], "nothing to sweep"),
        (["rules.min_path=29..31"], "rules.min_path=31"),
        (["rules.deck.gorilla=5,3", "rules.gorillas_to_end=2,4"], "rules.deck.gorilla=3, rules.gorillas_to_end=4"),
        (["rules.min_paht=1,2"], "Did you mean min_path?"),
        (["players.Cy.speed=1,2"], "unknown player"),
        (["rules.min_path=0..30", "rules.gorilla_points=0..100"], "3,131 points, and the limit is 1,000"),
        (["rules.min_path=1,2", "Rules.Min-Path=3"], "given twice"),
        (["tempos.child.slip=0..0.1"], "0,0.05,0.1"),
        (["risk.games=1,2"], "changes nothing"),
        (["rules.bonus=none,caled"], "Did you mean called?"),
        (["players.Ann.speed=1,2", "players.1.speed=3"], "cannot both take effect"),
        (["players.Ann.strategy=deadline:2", "players.Ann.seconds=1,2"], "cannot both take effect"),
        (["rules={ min_path = 1 }", "rules.min_path=1,2"], "cannot both take effect"),
        (["games=10,20"], "--games and --vary games cannot both take effect"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_played(cli, vary, words):
    ran = cli("sweep", *FLAGS, *(word for text in vary for word in ("--vary", text)), "-n", "100M", "-o", "s")
    assert (ran.status, words in ran.err, Path("s").exists()) == (2, True, False), ran.err


def test_a_point_at_which_a_varied_player_has_no_seat_is_named(cli):
    ran = cli("sweep", *FLAGS, "-p", "Cy=never", "--vary", "players.Cy.speed=1,2", "--vary", "table_size=2,3")
    assert "table_size=2: players.Cy.speed and table_size cannot both take effect" in ran.err


def test_resuming_with_more_games_equals_one_longer_sweep(cli):
    vary = ["--vary", "rules.deck.gorilla=3,6", "--vary", "tempos.adult.lay=1,2"]
    assert cli("sweep", *FLAGS, *vary, "-n", 300, "-o", "twice").status == 0
    assert cli("sweep", "--resume", "--no-plots", "-n", 700, "-o", "twice").status == 0
    assert cli("sweep", *FLAGS, *vary, "-n", 700, "-o", "once", "--threads", 1).status == 0
    assert Path("twice/sweep.csv").read_bytes() == Path("once/sweep.csv").read_bytes()
    assert cli("sweep", "--resume", "--vary", "rules.min_path=1,2", "-o", "twice").status == 2


def test_a_stored_sweep_runs_a_varied_file_only_with_trust(cli):
    Path("eager.py").write_text(EAGER)
    assert cli("sweep", *FLAGS, "--vary", "players.Ben.strategy=never,eager.py", "-n", 50, "-o", "s").status == 0
    Path("ran").unlink()
    refused = cli("sweep", "--resume", "--no-plots", "-o", "s")
    assert (refused.status, "--trust" in refused.err, Path("ran").exists()) == (2, True, False)
    assert cli("sweep", "--resume", "--no-plots", "--trust", "-o", "s").status == 0


def test_a_varied_file_with_a_name_or_a_tempo_is_stored_without_its_path_and_found_again(cli, tmp_path, monkeypatch):
    Path("eager.py").write_text(EAGER)
    vary = {"players.2.strategy": [f"{tmp_path / 'eager.py'}@expert", f"Cy={tmp_path / 'eager.py'}"]}
    first = gs.sweep(players=["never", "never"], vary=vary, games=20, **STORED).sweep
    assert first["players.2.strategy"].unique().tolist() == ["eager.py@expert", "Cy=eager.py"]
    assert tmp_path.name not in Path("s/run.json").read_text()
    monkeypatch.chdir("s")
    assert cli("sweep", "--resume", "--no-plots", "--trust", "-n", 30, "-o", ".").status == 0


def test_the_stored_command_plays_the_same_games(cli):
    players = [gs.Player("when:path >= 2", name="a/b", speed=1.2, tempo="gran"), "instant", "instant"]
    experiment = gs.Experiment(players, tempos={"gran": {"lay": 2}}, rules={"deck": {"up": 3}}, games=200, seed=9)
    vary = {"players.instant.strategy": ["hold_seconds:seconds=1", "closer"], "rules.min_path": range(2)}
    gs.sweep(experiment, vary=vary, out="first", plots=False)
    command = json.loads(Path("first/run.json").read_text())["command"]
    assert cli(*command[1:], "--no-plots", "-o", "second").status == 0
    assert Path("first/sweep.csv").read_bytes() == Path("second/sweep.csv").read_bytes()


def test_the_answer_claims_only_changes_that_are_more_than_luck(cli):
    luck = gs.sweep(players=["instant"] * 2, vary="seed=1..20", games=500, **STORED)
    assert answer_of(cli, luck)[0] == "No win rate clearly changes."


def test_the_answer_names_the_fairest_point_and_each_players_best(cli):
    players = ["Ann=instant", "Ben=instant@child", "Cy=instant@child"]
    results = gs.sweep(players=players, vary="players.Ann.speed=0.3,0.65,2", games=2000, **STORED)
    answer, *rest = answer_of(cli, results, "--details")
    assert answer.startswith("The game is fairest with Ann.speed=0.65:")
    assert "does best with Ann.speed=0.3" in answer and "players.Ann" not in answer
    assert re.search(r"Does best at .*? Ann 2 .*? Ben 0\.3 .*? Cy 0\.3 ", " ".join(rest))


def test_over_table_sizes_rates_are_compared_with_an_even_share_and_no_gap_is_ranked(cli):
    family = ["Mum=instant", "Dad=hold_seconds:2", "Ann=instant@child", "Ben=instant@child"]
    options = {"players": family, "vary": "table_size=3,4", "games": 20_000}
    results = gs.sweep(**options, **STORED)
    ann = results.sweep.query("player == 'Ann'")["win_rate"].tolist()
    said = answer_of(cli, results)[0]
    assert ann[0] > ann[1] and said.startswith("Ann does best with table_size=4") and "of an even share" in said
    assert gs.sweep(goal="max:win_rate:Ann", **options).best["table_size"].tolist() == [4]
    assert gs.sweep(goal="min:win_gap", **options).best["table_size"].tolist() == [3, 4]


def test_a_point_that_stalls_is_said_to_first_and_can_be_ruled_out(cli):
    vary = ("--vary", "rules.min_path=1,8", "--goal", "min:stalled")
    ran = cli("sweep", *["-p", "instant"] * 4, *vary, "-n", 500, "--no-plots", "-o", "s")
    assert ran.out.startswith("With min_path=8, 6") and "of games stall" in ran.out
    assert gs.load("s").best["rules.min_path"].tolist() == [1]
    ran = cli("sweep", "--resume", "--goal", "max:mean_seconds", "--no-plots", "-o", "s")
    assert "Of those that do not stall, none beats min_path=1." in ran.out


@pytest.mark.parametrize(("paths", "opening"), [("1,8", "With min_path=8, 6"), ("8", "At every setting, 6")])
def test_stalling_is_not_blamed_on_a_key_that_has_no_part_in_it(cli, paths, opening):
    vary = ("--vary", "rules.bonus=none,called", "--vary", f"rules.min_path={paths}")
    ran = cli("sweep", *["-p", "instant"] * 4, *vary, "-n", 500, "--no-plots")
    assert ran.out.startswith(opening) and "other setting" not in ran.out


@pytest.mark.parametrize("vary", [{"rules.bonus": ["none", "10", "-7"]}, {"players.Ann.head_start": [0, 30]}])
def test_adding_the_same_to_every_bank_changes_no_measure_of_the_game(vary):
    vary = vary | {"players.Ben.head_start": [0, 30]}
    table = gs.sweep(players=PLAYERS, vary=vary, games=500).sweep
    level = table[table["players.Ben.head_start"] == table.get("players.Ann.head_start", 0)]
    measures = ["mean_rounds", "mean_seconds", "mean_margin", "comebacks", "win_gap", "close_games", "stalled"]
    assert len(level) > 3 and (level[measures].nunique() == 1).all()


def test_the_gap_and_the_close_games_are_those_of_the_games():
    point = gs.sweep(players=PLAYERS, vary="rules.min_path=2", games=800).sweep
    games = gs.run(players=PLAYERS, set={"rules.min_path": 2}, games=800, risk_games=0, keep="games").games
    scores = games.groupby("game")["score"]
    assert point["close_games"][0] == pytest.approx((10 * (scores.max() - scores.min()) <= scores.max()).mean())
    assert point["win_gap"][0] == pytest.approx(point["win_rate"].max() - point["win_rate"].min())


def test_varied_keys_take_effect_in_either_order():
    vary = ["players.A.seconds=0,8", "players.A.strategy=hold_seconds,deadline"]
    for order in (vary, vary[::-1]):
        table = gs.sweep(players=["A=hold_seconds", "B=instant"], vary=order, games=300).sweep.query("player == 'A'")
        assert sorted(table["strategy"]) == [
            f"{name}:seconds={n}" for name in ("deadline", "hold_seconds") for n in (0, 8)
        ]
        assert table.groupby("players.A.strategy")["win_rate"].nunique().tolist() == [2, 2]


@pytest.mark.parametrize(
    ("fixed", "vary"),
    [
        ({"rules.min_path": 2}, "rules.min_path=1,3"),
        ({"players.Ann.seconds": 2}, "players.1.strategy=deadline,hold_seconds"),
        ({"rules.deck.up": 2}, "rules.deck={ gorilla = 3 },{ gorilla = 4 }"),
    ],
)
def test_a_key_that_varying_would_undo_is_refused(fixed, vary):
    with pytest.raises(gs.InputError, match=r"^set .* and vary .* cannot both take effect"):
        gs.sweep(players=PLAYERS, set=fixed, vary=vary)


@pytest.mark.parametrize("vary", ["tempos.expert.lay=1,2", "players.Ann.doubt=0,0.2"])
def test_a_key_that_changes_no_game_is_said_to(vary):
    with pytest.warns(UserWarning, match="changes no game"):
        results = gs.sweep(players=PLAYERS, vary=[vary, "rules.min_path=1,2"], games=100)
    assert (results.sweep.groupby(["rules.min_path", "player"])["win_rate"].nunique() == 1).all()


@pytest.mark.parametrize("none", [None, ""])
def test_no_bonus_may_be_given_as_nothing(none):
    table = gs.sweep(players=PLAYERS, vary={"rules.bonus": [none, "called"]}, games=50).sweep
    assert table["rules.bonus"].unique().tolist() == ["none", "called"]


@pytest.mark.parametrize("sizes", [[2], [2, 3]])
def test_long_titles_stay_over_their_own_panels(sizes):
    vary = {"rules.gorilla_points": [0, 1, 2], "players.Ben.tempo": ["child", "expert"], "table_size": sizes}
    axes = sweep(gs.sweep(players=PLAYERS, vary=vary | {"seating": ["fixed", "shuffled"]}, games=10))
    axes[0].figure.draw_without_rendering()
    for ax in axes:
        (title,) = (text for text in ax.findobj(Text) if text.get_text() == ax.get_title("left"))
        assert "…" not in title.get_text() and title.get_window_extent().x1 <= ax.bbox.x1


def test_pictures_draw_the_table_on_the_users_axes():
    results = gs.sweep(players=PLAYERS, vary={"rules.min_path": [4, 0, 2]}, games=200)
    table = results.sweep.sort_values("rules.min_path")
    for draw, column in ((sweep, "win_rate"), (sweep_games, "mean_seconds")):
        ax = Figure().add_subplot()
        assert draw(results, ax) is ax
        assert table.loc[table["player"] == "Ann", column].tolist() in [list(line.get_ydata()) for line in ax.lines]
    with pytest.raises(gs.InputError, match="mean_margin"):
        sweep_games(results, measure="margin")


@pytest.mark.parametrize("vary", ["rules.min_path=0,1,2", "rules.bonus=none,called,path"])
def test_only_players_have_the_players_colours_and_no_line_joins_points(vary):
    results = gs.sweep(players=PLAYERS, vary=[vary, "table_size=2,3"], goal="min:win_gap", games=50)
    drawn = {draw: draw(results, Figure().add_subplot()).lines for draw in (sweep, sweep_games, gs.plot.trade_off)}
    drawn[sweep] = [line for line in drawn[sweep] if line.get_linestyle() != "--"]  # an even share
    assert {line.get_linestyle() for lines in drawn.values() for line in lines} == {"None"}
    of_players = {to_hex(line.get_color()) for line in drawn.pop(sweep)}
    assert len(of_players) == 3
    assert not of_players & {to_hex(line.get_color()) for lines in drawn.values() for line in lines}
