"""`compare` on real games."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import gorilla_sim as gs
from tests.runs import seams

SPECS = ["instant", "hold_seconds:2", "closer", "never", "hold_seconds:0"]
QUICK = ["--games", 200, "--no-plots"]
MINE = "from gorilla_sim import strategy\n\n@strategy\ndef mine(view):\n    return view.path >= 2\n"


@pytest.fixture(scope="module")
def results():
    return gs.compare(SPECS, games=2000)


@pytest.fixture
def played(monkeypatch):
    """The games of each batch, over all its line-ups."""
    counts = []
    seams.before_playing_tables(monkeypatch.setattr, counts.append)
    return counts


def win_rate(players, **keys):
    return gs.run(gs.Experiment(players, **keys), risk_games=0, keep="summary").summary.iloc[0]


def assert_same(first, second):
    assert list(first.tables) == list(second.tables)
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_dtype=False, check_exact=True)


def test_a_cell_of_the_matrix_is_that_run(results):
    assert list(results.matrix)[:7] == "table_size strategy field games win_rate win_rate_low win_rate_high".split()  # noqa: SIM905
    cell = results.matrix.set_index(["strategy", "field"]).loc["never", "hold_seconds:2"]
    run = win_rate(["never", *["hold_seconds:2"] * 3], games=2000)
    assert cell[["games", "win_rate", "win_rate_low"]].tolist() == run[["games", "win_rate", "win_rate_low"]].tolist()


def test_two_spellings_of_one_strategy_are_tied_and_the_rest_are_told_apart(results):
    ranking = results.ranking.set_index("strategy")
    assert ranking["win_rate"]["instant"] == ranking["win_rate"]["hold_seconds:0"]
    assert ranking["rank"]["instant"] == ranking["rank"]["hold_seconds:0"]
    assert "hold_seconds:0" in ranking["tied_with"]["instant"]
    assert (ranking["rank"]["never"], ranking["tied_with"]["never"]) == (5, "")
    assert ranking["win_rate"].mean() == pytest.approx(0.25, abs=0.004)


def test_pairing_narrows_the_difference_of_like_strategies(results):
    pair = results.differences.set_index(["strategy", "rival"]).loc["closer", "instant"]
    alone = results.ranking.set_index("strategy").loc["closer"]
    assert pair["difference_high"] - pair["difference_low"] < alone["win_rate_high"] - alone["win_rate_low"]


def test_replies_are_measured_on_fresh_games(results):
    reply = results.replies.set_index("strategy").loc["never"]
    table = [reply["reply"], *["never"] * 3]
    assert reply["beaten"] and reply["gain"] <= reply["gain_ceiling"]
    assert reply["win_rate"] != win_rate(table, games=int(reply["games"]))["win_rate"]
    assert reply["win_rate_low"] < win_rate(table, games=100_000)["win_rate"] < reply["win_rate_high"]


def test_a_dominant_strategy_is_the_stable_mix_and_nobody_beats_it():
    found = gs.compare(["never", "instant@child", "instant@expert"], games=500)
    assert found.mix["share"].tolist() == [0, 0, 1]
    assert found.regret[["regret", "regret_low", "regret_high"]].values.tolist() == [[0, 0, 0]]
    assert found.replies["beaten"].tolist() == [True, True, False]


def test_a_known_speed_is_recovered():
    speeds = gs.compare(["instant", gs.Player("instant", name="slow", speed=0.88)], games=5000).speeds
    assert speeds.loc[0, ["speed", "speed_low", "speed_high"]].tolist() == [1, 1, 1]
    assert 0.86 < speeds["speed_low"][1] < 0.88 < speeds["speed_high"][1] < 0.9


def test_instant_at_a_strategys_speed_wins_as_often(results):
    row = results.speeds.set_index("strategy").loc["hold_seconds:2"]
    hurried = win_rate([gs.Player("instant", speed=row["speed"]), *["instant"] * 3], games=100_000)
    patient = win_rate(["hold_seconds:2", *["instant"] * 3], games=100_000)
    assert hurried["win_rate"] == pytest.approx(patient["win_rate"], abs=0.01)


def test_several_sizes_get_a_row_each_and_a_sample_is_owned_up_to(cli, played):
    ran = cli("compare", *SPECS, "--table-size", "8,2", "--budget", 200, "--out", "out", "--details", *QUICK)
    assert re.search(r"(?m)^ +2  .* 50% *\n +8  .* 12.5%", ran.out)
    assert "Tables of 8 allow 330 sets of rivals. The ranking is from 20 " in ran.out and "of 2 allow" not in ran.out
    assert sum(played) == json.loads(Path("out/run.json").read_text())["games"]
    assert pd.read_csv("out/matrix.csv")["table_size"].value_counts().to_dict() == {2: 25, 8: 25}


def test_with_no_specs_it_compares_the_built_ins_and_the_library(cli):
    assert cli("compare", "--games", 1, "--table-size", 2, "--out", "out", "--no-plots").status == 0
    names = set(pd.read_csv("out/matrix.csv")["strategy"])
    assert {"instant", "never", "cautious", "scoop_odds"} < names and "template" not in names


def test_resume_plays_only_what_is_missing(cli, played, monkeypatch):
    whole = gs.compare(SPECS, games=200, threads=1)

    def interrupt(games):
        if sum(played) > whole.info["games"] * 0.6:
            raise KeyboardInterrupt

    played.clear()
    with monkeypatch.context() as patch:
        seams.before_playing(patch.setattr, interrupt)
        assert cli("compare", *SPECS, "--out", "out", *QUICK).status == 130
    played.clear()
    assert cli("compare", "--resume", "--out", "out", "--no-plots").status == 0
    assert 0 < sum(played) < whole.info["games"] * 0.5
    assert_same(gs.load("out"), whole)
    played.clear()
    assert cli("compare", *SPECS, "--resume", "--out", "out", *QUICK).status == 0
    assert not played


def test_resume_extends_to_more_games_and_sizes_but_refuses_another_comparison(cli):
    gs.compare(SPECS[:3], games=100, set={"rules.min_path": 2}, out="out", plots=False)
    assert cli("compare", "--resume", "--out", "out", "--table-size", "3,4", *QUICK).status == 0
    assert_same(gs.load("out"), gs.compare(SPECS[:3], games=200, table_size=[3, 4], set={"rules.min_path": 2}))
    for change in (["instant", "never", "closer"], ["--seed", 2], ["--set", "rules.min_path=3"]):
        ran = cli("compare", *change, "--resume", "--out", "out")
        assert ran.status == 2 and "Cannot resume" in ran.err


def test_a_strategy_file_is_resumed_only_if_named_or_trusted(cli):
    Path("mine.py").write_text(MINE)
    assert cli("compare", "mine.py", "instant", "--out", "out", *QUICK).status == 0
    resume = ["compare", "--resume", "--out", "out", "--no-plots"]
    assert "--trust" in cli(*resume).err
    assert [cli(*resume, *way).status for way in (["--trust"], ["-p", "mine.py"], ["mine.py", "instant"])] == [0, 0, 0]
    Path("mine.py").write_text(MINE.replace("2", "3"))
    assert "has changed" in cli(*resume, "mine.py").err


def test_rules_and_tempos_come_from_a_file_and_the_stored_command_needs_none(cli):
    text = '[rules]\nmin_path = 2\ndeck = {gorilla = 3}\n[tempos.gran]\nlike = "child"\nslip = 0.1\n'
    Path("home.toml").write_text(text)
    specs = ["Ann=closer@gran", "instant@gran", "instant@gran"]
    assert cli("compare", *specs, "--experiment", "home.toml", "--seed", 5, "--out", "a", *QUICK).status == 0
    first = gs.load("a")
    assert first.info["yardstick"] == "instant@gran"
    run = gs.run("home.toml", players=[specs[0], *["instant@gran"] * 3], games=200, seed=5, risk_games=0)
    assert first.matrix["field"][:3].tolist() == ["Ann", "instant@gran", "instant@gran #2"]
    assert first.matrix["win_rate"][1] == run.summary["win_rate"][0]
    Path("home.toml").unlink()
    assert cli(*first.info["command"][1:], "--out", "b", "--no-plots", "--threads", 1).status == 0
    assert_same(gs.load("b"), first)


@pytest.mark.parametrize(
    "keys",
    [
        {"rules.min_path": 30, "rules.round_limit": 1},
        {"tempos.adult.slip": 1, "tempos.adult.cv": 0},
        {"tempos.adult.wait": 0.02, "tempos.adult.call": 60},
    ],
    ids=["nothing matters", "every path is faulty", "no other speed is possible"],
)
def test_odd_rules_still_get_an_answer(cli, keys):
    flags = [word for key, value in keys.items() for word in ("--set", f"{key}={value}")]
    ran = cli("compare", "instant", "never", *flags, "--games", 20, "--no-plots", "--details")
    assert ran.status == 0 and "stable mix" in ran.out and "nan" not in ran.out
    assert "n/a" not in ran.out.partition("Worth in hand speed")[0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["instant"], "two strategies or more"),
        (["instant,closer"], '"instant,closer": '),
        (["instant", "nevr"], "Did you mean never?"),
        (["A=instant", "a=never"], 'two players are called "a"'),
        (["instant", "never@toddler"], "toddler"),
        (["instant"] * 51, "At most 50"),
        (["--table-size", "4,9"], "--table-size"),
        (["--table-size", "four"], "--table-size"),
        (["--budget", "10"], "--budget"),
        (["--games", "2e9"], "--games"),
        (["--set", "seating=fixed"], "no part in a command that seats"),
        (["--experiment", "missing.toml"], "missing.toml"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(cli, words, message):
    ran = cli("compare", *words)
    assert (ran.status, ran.out) == (2, "") and message in ran.err
    assert not list(Path().iterdir())


def test_the_report_opens_with_the_answer_and_keeps_names_as_text(cli, monkeypatch):
    seams.draw_nothing(monkeypatch.setattr)
    ran = cli("compare", "<script>=instant", "$x^$=never", "--games", 500, "--out", "out")
    assert "If everyone plays <script>, any switch loses." in ran.out
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "<script> is best" in ran.out and ">&lt;script&gt;</code> is best" in page
    assert {path.stem for path in Path("out").glob("*.png")} == {"matrix", "ranking", "replies", "speeds"}


def test_the_heat_map_is_centred_on_an_even_share_and_follows_the_ranking(results):
    ax = Figure().add_subplot()
    assert gs.plot.matrix(results, ax) is ax
    order = list(results.ranking["strategy"])
    cells = results.matrix.pivot(index="strategy", columns="field", values="win_rate").loc[order, order]
    assert ax.images[0].norm(0.25) == pytest.approx(0.5)
    assert ax.images[0].get_array().tolist() == cells.values.tolist()
    assert [label.get_text() for label in ax.get_yticklabels()] == order
    with pytest.raises(gs.InputError, match="Give 4"):
        gs.plot.ranking(results, table_size=3)


def test_thinking_is_charged_and_free_counting_is_owned_up_to(cli):
    specs, tempo = ["never@child", "when:stack >= 0@child", "instant@child"], {"tempos.child.think": 1}
    free = " ".join(cli("compare", *specs, "--table-size", 2, *QUICK).out.split())
    assert "Here when:stack >= 0 counts" in free and "--set tempos.child.think=0.5" in free
    assert "was free" not in cli("compare", *specs, "--table-size", 2, "--set", "tempos.child.think=1", *QUICK).out
    matrix = gs.compare(specs, table_size=2, games=1000, set=tempo).matrix.set_index(["strategy", "field"])
    cell = matrix.loc[specs[1], specs[2]]
    assert cell["gain_high"] < 0
    assert cell["win_rate"] == gs.run(players=specs[1:], games=1000, risk_games=0, set=tempo).summary["win_rate"][0]


def test_counting_that_loses_anyway_gets_no_caveat(cli):
    ran = cli("compare", "instant", "when:stack < 0", "--table-size", 2, *QUICK)
    assert "instant is best" in ran.out and "was free" not in ran.out


def test_strategies_named_like_columns_or_missing_values_keep_their_rows():
    names = ["strategy", "win_rate", "NA", "1"]
    found = gs.compare(
        [f"{name}=hold_cards:{at}" for at, name in enumerate(names)], table_size=2, games=50, out="out", plots=False
    )
    assert found.mix["strategy"].tolist() == names
    assert_same(gs.load("out"), found)
