"""Dotted keys, as --set and --vary use them."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gorilla_sim import Experiment, InputError, Player, Rules, answers, load, run, strategy, sweep, tune
from tests.experiment.reading import read, read_typed

FAMILY = """
players = ["Ann=hold_seconds:2@pa", "Dr. B. Jones=when:path > 2; draw:hand < 4", "coin:p=0.5"]
tempos.pa = { like = "child", slip = 0 }
risk.players = ["ann", "coin:p=0.5"]
"""


@pytest.fixture
def family():
    Path("family.toml").write_text(FAMILY)
    return "family.toml"


def flags(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def points(vary, key=None):
    """The values at which a sweep is played."""
    table = sweep(players=["A=hold_seconds:1", "B=instant"], vary=vary, games=1, threads=1).sweep
    return table.query("player == 'A'")[key or vary.partition("=")[0].strip()].tolist()


@pytest.mark.parametrize(
    ("setting", "reach", "value"),
    [
        ("games=2M", lambda e: e.games, 2_000_000),
        ("name=007", lambda e: e.name, "007"),
        ("Rules.Min-Path = 2", lambda e: e.rules.min_path, 2),
        ('rules.floor="separate"', lambda e: e.rules.floor, "separate"),
        ("rules.deck={gorilla = 6}", lambda e: e.rules.deck.counts, (11, 11, 11, 11, 8, 8, 6)),
        ("rules.deck.gorilla=2", lambda e: e.rules.gorillas_to_end, 2),
        ("risk.hold_seconds=1,2s", lambda e: e.risk.hold_seconds, (0, 1, 2)),
        ("risk.hold_seconds=[3, 1]", lambda e: e.risk.hold_seconds, (0, 1, 3)),
        ("tempos.child.lay=2s", lambda e: (e.tempos["child"].draw, e.tempos["pa"].lay), (1, 2)),
        ("tempos.PA.like=expert", lambda e: (e.tempos["pa"].lay, e.tempos["pa"].slip), (0.7, 0)),
        ("players.ann.speed=1.1", lambda e: e.players[0].speed, 1.1),
        ("players.Ann.seconds=1.5s", lambda e: e.players[0].label, "hold_seconds:seconds=1.5"),
        ("players.Ann.strategy=never", lambda e: (e.players[0].label, e.players[0].tempo), ("never", "pa")),
        ("players.Ann.call_when=lead >= 0", lambda e: e.players[0].label, "when:lead >= 0"),
        ("players.Ann.name=[red]", lambda e: e.risk.players, ("[red]", "coin:p=0.5")),
        ("players.Dr. B. Jones.head-start=3", lambda e: e.players[1].head_start, 3),
        ("players.2.call_when=path == 1", lambda e: e.players[1].label, "when:path == 1; draw:hand < 4"),
        ("players.2.lay_when=hand >= 2", lambda e: e.players[1].label, "when:path > 2; lay:hand >= 2; draw:hand < 4"),
        ("players.2.draw_when=true", lambda e: e.players[1].label, "when:path > 2; draw:true"),
        ("players.coin:p=0.5.p=0.25", lambda e: e.players[2].strategy.parameters["p"], 0.25),
        ("tempos.child.think=300ms", lambda e: [e.tempos[p.tempo].think for p in e.players], [0.3, 0, 0]),
        ("rules.bonus=called * path", lambda e: e.rules.bonus, "called * path"),
        ("rules.bonus=None", lambda e: e.rules.bonus, None),
        ("players.Ann.doubt=12%", lambda e: [p.doubt for p in e.players], [0.12, None, None]),
        ("Risk.Situations.No. 1=path >= 5", lambda e: e.risk.situations, {"No. 1": "path >= 5"}),
        ("table_size=2", lambda e: e.risk.players, ("Ann",)),
    ],
)
def test_a_key_reaches_its_value(family, setting, reach, value):
    assert reach(read_typed(family, "--set", setting)) == value


def test_keys_reach_into_an_experiment_as_into_its_file_and_leave_it_as_it_was(family):
    experiment = read(family)
    before, keys = experiment.to_dict(), {"tempos.child.lay": 2, "players.Ann.name": "A", "rules.deck.gorilla": 2}
    assert read(experiment, set=keys) == read(family, set=keys) != experiment
    assert experiment.to_dict() == before


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("rules.minpath=2", "Did you mean min_path?"),
        ("min_path=2", "put it under [rules]"),
        ("players.Anne.speed=2", "Did you mean Ann?"),
        ("players.Ann.second=2", "Did you mean seconds?"),
        ("players.Ann=2", "players.NAME.KEY"),
        ("tempos.chld.lay=2", "Did you mean child?"),
        ("tempos.adult.think=61", "0 to 60 seconds"),
        ("players.Ann.doubt=1.5", "0 to 1"),
        ("risk.situations.All=true", "this name is taken"),
        ("players.Ann.lay_when=true", "Give one or the other"),
        ("players.2.lay_when=hnd > 1", "lay_when: "),
        ("rules.bonus=caled", "Did you mean called?"),
        ("risk.situations.long=chance < 1", "chance"),
        ("table_size=9", "2 to 8"),
        ("rules.min_path", "KEY=VALUE"),
    ],
)
def test_a_wrong_key_gets_advice(cli, family, setting, advice):
    status, _, err = cli("run", family, "--set", setting)
    assert (status, advice in err) == (2, True)


def test_the_default_end_follows_the_deck_but_a_given_one_stays(family):
    small = read(family, set={"rules.deck.gorilla": 2})
    assert read(small, set={"rules.deck.gorilla": 7}).rules.gorillas_to_end == 4
    with pytest.raises(InputError, match="more gorillas than the deck has"):
        run(Experiment(small.players[1:], rules=Rules(gorillas_to_end=4)), set={"rules.deck.gorilla": 2})


def test_a_larger_table_repeats_the_players_in_a_cycle():
    experiment = read(Experiment(["Ann=never", "instant"]), set={"table_size": 5, "players.Ann.speed": 2})
    assert [player.name for player in experiment.players] == ["Ann", "instant", "Ann #2", "instant #2", "Ann #3"]
    assert [player.speed for player in experiment.players] == [2, 1, 2, 1, 2]
    assert len(experiment.risk.players) == 5


def test_a_strategy_from_a_notebook_is_kept():
    @strategy
    def patient(view, seconds=2.0, cards=1):
        return view.held_for >= seconds and view.path >= cards

    experiment = Experiment([Player(patient(cards=3), name="Ann"), "instant"])
    played = read(experiment, set={"players.Ann.seconds": 1, "table_size": 3}).players
    assert played[0].strategy == played[2].strategy == patient(seconds=1, cards=3)


def test_flags_alone_can_give_a_whole_line_up():
    settings = ["tempos.pa.lay=2", "players.1.start_delay=1s", "table_size=3"]
    played = read_typed(*flags(*settings), "-p", "instant@pa")
    assert [(played.tempos[player.tempo].lay, player.start_delay) for player in played.players] == [(2, 1)] * 3


def test_a_player_without_a_name_is_called_after_the_value_that_was_set():
    assert read(set={"players.hold_seconds:2.seconds": "4"}).players[1].name == "hold_seconds:seconds=4"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("seed=1,2,1M", [1, 2, 1_000_000]),
        ("players.A.seconds = 0.5s, 1.100, 2%", [0.5, 1.1, 0.02]),
        ("rules.floor=shared, separate", ["shared", "separate"]),
        ('rules.bonus=["max(0, -lead) / 2", "none"]', ["max(0, -lead) / 2", "none"]),
        ("rules.bonus=none, called * path, max(0, -lead) / 2", ["none", "called * path", "max(0, -lead) / 2"]),
        ('players.B.name="a, b", "c"', ["a, b", "c"]),
        ("players.B.label=../a.npy,../b.npy", ["../a.npy", "../b.npy"]),
        ("rules.min_path=0..3", [0, 1, 2, 3]),
        ("players.A.seconds=0.1 .. 2.1s", [0.1, 1.1, 2.1]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*changes no game")
def test_values_to_vary(text, values):
    assert points(text) == values


@pytest.mark.parametrize(
    "text", ["k", "k=", "=1", "k=1,,2", "k=8..0", "k=a..b", "k=1..2..3", "k=0..inf", "k=[]", "seed=0..1e15"]
)
def test_values_that_cannot_be_varied(text):
    with pytest.raises(InputError, match=r"^vary"):
        points(text)


def test_a_range_may_start_below_zero():
    with pytest.raises(InputError, match=r"-1\.5 is out of range"):
        points("players.A.start_delay=-1.5 .. 2s")


def test_a_tuple_never_means_one_thing_to_sweep_and_another_to_tune():
    with pytest.raises(InputError, match=r'Write \[0, 4\] for the two, or "0..4"'):
        points({"rules.min_path": (0, 4)})
    for values in [(1, 2), (0, 2, 4)]:
        assert points({"rules.min_path": values}, "rules.min_path") == [*values]
    assert points({"rules.floor": ("shared", "separate")}, "rules.floor") == ["shared", "separate"]
    for values in [(1, 2), (0, 2, 4)]:
        tuned = tune("hold_cards", vary={"cards": values}, table_size=2, games=20, threads=1)
        assert set(tuned.curves["value"]) == {*values}


@pytest.mark.parametrize("value", ["a b", " a", '"a"', "[1]", "a,b", 'c"\\'])
@pytest.mark.filterwarnings("ignore:.*changes no game")
def test_a_stored_command_spells_its_values_so_that_they_are_read_again(cli, value):
    keys = {"set": {"players.B.label": value, "rules.deck": {"up": 9}}, "vary": {"players.A.label": [value, "x"]}}
    first = sweep(players=["A=instant", "B=instant"], **keys, games=1, threads=1)
    assert cli(*first.info["command"][1:], "--out", "again", "--no-plots").status == 0
    assert load("again").info["request"] == first.info["request"]


@pytest.mark.parametrize(
    ("settings", "label"),
    [
        (["players.A.seconds=8", "players.1.Strategy=deadline", "players.a.speed=2"], "deadline:seconds=8"),
        (["players.A.draw_when=hand < 3", "players.A.call_when=true"], "when:true; draw:hand < 3"),
        (["players.A.draw_when=hand < 3", "players.A.strategy=when:true"], "when:true; draw:hand < 3"),
        (["players.A.label=mine", "players.A.strategy=never", "players.A.name=C"], "mine"),
    ],
)
def test_keys_take_effect_in_any_order(settings, label):
    made = {read_typed(*flags(*order), "-p", "A=coin", "-p", "never") for order in permutations(settings)}
    assert [experiment.players[0].label for experiment in made] == [label]


@pytest.mark.parametrize(
    "settings",
    [
        ["rules.min_path=1", "rules.min_path=2"],
        ["rules.min_path=1", "Rules.Min-Path=2"],
        ["rules={ deck = { up = 1 } }", "rules.deck.up=2"],
        ["tempos.child.lay=1", "tempos.Child.lay=2"],
        ["players.A.speed=1", "players.1.speed=2"],
        ["players.A.strategy=never", "players.a.call_when=true"],
        ["players.A.strategy=never@child", "players.A.tempo=expert"],
        ["players.A.strategy=hold_seconds:2", "players.A.seconds=8"],
        ["players.A.strategy=hold_seconds:seconds=2", "players.A.seconds=8"],
        ["players.A.strategy=when:true; draw:true", "players.A.draw_when=false"],
        ["players.A.strategy=when:true; lay:true", "players.A.lay_when=false"],
        ["players.C.speed=2", "table_size=2"],
        ["risk.players=C", "table_size=2"],
        ["seed=6"],
        ['players=["never", "never"]'],
    ],
)
def test_keys_that_cannot_all_take_effect_are_refused(cli, settings):
    for order in permutations(settings):
        status, _, err = cli(
            "run", "-p", "A=instant", "-p", "B=instant", "-p", "C=instant", "--seed", 5, *flags(*order)
        )
        assert (status, "Keep one" in err or "unknown player" in err) == (2, True)


def test_a_value_may_be_given_twice():
    assert read(games=2000, set={"games": "2k", "rules.min_path": 2, "Rules.min-path": "2"}).games == 2000


@pytest.mark.parametrize("key", ["doubt", "lay_when"])
def test_a_key_that_could_be_the_players_or_a_parameter_is_refused(key):
    source = "from gorilla_sim import strategy\n@strategy\ndef early(view, KEY=2):\n    return view.path >= KEY\n"
    Path("early.py").write_text(source.replace("KEY", key))
    advice = f"{key} is both a key of the player and a parameter of early.* early.py:{key}=2.$"
    with pytest.raises(InputError, match=advice):
        Experiment([{"strategy": "early.py", key: 3}, "instant"])
    with pytest.raises(InputError, match=advice):
        run(players=["early.py", "instant"], set={f"players.1.{key}": 1})
    experiment = Experiment([f"early.py:{key}=3", "instant"])
    assert experiment.players[0].strategy.parameters[key] == 3
    assert Experiment(**experiment.to_dict()) == experiment


def test_expressions_as_keys_and_in_one_line_are_one_strategy():
    keys = Player(call_when="path > 2", draw_when="hand < 4", lay_when="hand >= 2")
    for line in ("when:path > 2; lay:hand >= 2; draw:hand < 4", "when:path > 2;DRAW: hand < 4 ; lay :hand >= 2"):
        assert Player(line).strategy == keys.strategy
    experiment = Experiment([keys, "instant"])
    assert Experiment(**experiment.to_dict()) == experiment
    assert answers(keys.strategy, pd.DataFrame({"hand": [1, 2]}), question="lay").tolist() == [False, True]


LEARNT = """import numpy as np
from gorilla_sim import strategy
@strategy
def learnt(view, table=np.zeros(8)):
    return table[min(view.path, 7)] >= 0
"""


def test_an_array_is_found_from_the_file_or_the_folder_that_names_it():
    Path("home").mkdir()
    Path("home/learnt.py").write_text(LEARNT)
    np.save("home/w.npy", np.ones(8))
    np.save("w.npy", -np.ones(8))
    Path("home/e.toml").write_text('players = [{ strategy = "learnt.py", table = "w.npy" }, "B=learnt.py:w.npy"]')

    def signs(experiment):
        return [player.strategy.parameters["table"][0] for player in experiment.players]

    assert signs(read("home/e.toml")) == [1, 1]
    assert read("home/e.toml").players[0].name == "learnt.py:table=w.npy"
    assert signs(read_typed("home/e.toml", "--set", "players.B.table=w.npy")) == [1, -1]
    for tables in ("w.npy,home/w.npy", [-np.ones(8), np.ones(8)]):
        rows = sweep("home/e.toml", vary={"players.B.table": tables}, games=200).sweep.query("player == 'B'")
        assert rows["win_rate"].is_monotonic_increasing and rows["win_rate"].is_unique
        assert rows["players.B.table"].str.endswith(".npy").all()


@pytest.mark.parametrize(
    ("command", "key", "why"),
    [
        ("handicap", "risk.games=5", "is not used: only `run`"),
        ("sweep --vary seed=1", "risk.games=5", "is not used: only `run`"),
        ("run --risk-games 0", "risk.hold_seconds=1", "is not used, since risk.games is 0"),
        ("run --set rules.floor=separate", "rules.spacing=3", "changes no game, since each player has a separate"),
        ("sweep --vary tempos.adult.lay=1,2", "tempos.child.lay=3", "changes no game, since nobody plays"),
        ("sweep --vary rules.floor=separate,shared", "rules.spacing=3", None),
    ],
)
def test_a_key_that_the_rest_leaves_without_effect_is_noted(cli, command, key, why):
    ran = cli(*command.split(), "-p", "never", "-p", "never", "--set", key, "-n", 20, "--no-plots")
    assert ran.status == 0
    assert f'Note: --set "{key.partition("=")[0]}" {why}' in ran.err if why else "Note" not in ran.err
