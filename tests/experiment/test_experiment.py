"""Experiments and players made in Python."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import gorilla_sim as gs
from gorilla_sim import Experiment, InputError, Player, Rules, Tempo, strategy

TWO = ["instant", "never"]


def refusal(**keys):
    with pytest.raises(InputError) as caught:
        Experiment(**{"players": TWO} | keys)
    return str(caught.value)


def names(*players):
    return [player.name for player in Experiment(players=players).players]


def test_the_defaults():
    data = Experiment(players=TWO).to_dict()
    assert (data["games"], data["seed"], data["seating"]) == (1_000_000, 1, "shuffled")
    assert data["risk"] == {"hold_seconds": [0, 1, 2, 4, 8], "players": TWO, "games": 100_000}
    assert list(data["rules"].pop("deck").values()) == [11, 11, 11, 11, 8, 8, 5]
    assert list(data["rules"].values()) == [4, 5, 1, "shared", 10, "discarded", 600]
    assert list(data["tempos"]["child"].values()) == [1.0, 1.8, 1.5, 0.3, 0.4, 0.03]
    assert list(data["tempos"]["adult"].values()) == [0.7, 1.1, 0.95, 0.3, 0.3, 0.01]
    assert list(data["tempos"]["expert"].values()) == [0.5, 0.7, 0.6, 0.3, 0.2, 0.005]


def write_strategy(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(
        "import numpy as np\nfrom gorilla_sim import strategy\n"
        "@strategy\ndef mine(view, cards=2, table=np.zeros(1)):\n    return view.path >= cards + table[0]\n"
    )


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("instant", ("", "instant", "adult")),
        (" Ann = hold_seconds:seconds=2 @ child ", ("Ann", "hold_seconds:seconds=2", "child")),
        ("hold_seconds:seconds=2", ("", "hold_seconds:seconds=2", "adult")),
        ("me@home=instant", ("me@home", "instant", "adult")),
        ("a=b/c@d/x.py", ("a", "b/c@d/x.py", "adult")),
        ("a/b=c/x.py:1@expert", ("", "a/b=c/x.py:1", "expert")),
        ("a.py:table=me@home/w.npy", ("", "a.py:table=me@home/w.npy", "adult")),
        (r"My Ideas\a=b@2.PY", ("", r"My Ideas\a=b@2.PY", "adult")),
        ("when:min(path, 2) == 2; draw:hand < 4@child", ("", "when:min(path, 2) == 2; draw:hand < 4", "child")),
    ],
)
def test_the_parts_of_a_spec(text, parts):
    for path in ("b/c@d/x.py", "a/b=c/x.py", "a.py", "My Ideas/a=b@2.PY", "me@home/x.py"):
        write_strategy(path)
    np.save("me@home/w.npy", np.ones(1))
    player = Player(text)
    assert (player.name, player.label, player.tempo) == parts


def test_no_name_tells_where_its_owners_files_lie(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    write_strategy("a, b/mine.py")
    np.save("w.npy", np.ones(1))
    whole, array = tmp_path / "a, b/mine.py", tmp_path / "w.npy"
    players = [f"{whole}:3,table={array}", "~/a, b/mine.py@child", {"strategy": str(whole), "table": str(array)}]
    assert names(*players) == ["mine.py:3,table=w.npy", "mine.py@child", "mine.py:table=w.npy"]


@pytest.mark.parametrize(
    ("spec", "advice"),
    [
        ("=SUM(A1)=instant", "needs the name key"),
        ("instant@", "no tempo after the @"),
        ("Ann=", "names no strategy"),
        ("hold_seconds=2", 'Did you mean "hold_seconds:2"?'),
        ("path >= 3", 'Did you mean "when:path >= 3"?'),
        ("instnt", "Did you mean instant?"),
        ("instant@chld", "Did you mean child?"),
        (lambda view: True, "Put @strategy above"),
        ({"strategy": "Ann=instant", "name": "Ben"}, 'the strategy says "Ann"'),
        ({"strategy": "instant", "call_when": "true"}, "one or the other"),
        ({"draw_when": "hand < 4"}, "call_when"),
        ({"call_when": "true", "draw_when": "hnd < 4"}, "players.2.draw_when"),
        ({"strategy": "hold_seconds", "second": 1}, "Did you mean seconds?"),
        ({"strategy": "instant", "speed": 0}, "must be above 0"),
        ({"strategy": "instant", "speed": 16}, "choose from 0.0183 to 15"),
    ],
)
def test_a_wrong_player_gets_advice(spec, advice):
    assert advice in refusal(players=["instant", spec])


def test_players_are_called_after_what_was_typed_and_repeats_are_numbered():
    assert names("instant", "instant", "instant @ child", "Ann=instant", Player("instant")) == [
        "instant",
        "instant #2",
        "instant@child",
        "Ann",
        "instant #3",
    ]
    assert names({"call_when": "path > 2\n or lead > 0", "draw_when": False}, Player("coin", p=0.25)) == [
        "when:path > 2 or lead > 0; draw:false",
        "coin:p=0.25",
    ]


def test_long_expressions_give_short_and_different_names():
    long = "when:" + " or ".join(["held_for   >   100000"] * 20)
    first, second = names(long, long)
    assert first != second
    assert max(len(first), len(second)) <= 200


@pytest.mark.parametrize("name", ["=SUM(A1)", "<b>", "[red]", "$x$", "_x", "NA", "007", "Zoë", "小明", "a.b c", "👩‍🚀"])
def test_a_name_stays_that_text(name):
    experiment = Experiment(players=[Player("instant", name=name), "never"], risk={"players": [name]})
    assert experiment.players[0].name == name
    assert experiment.risk.players == (name,)


@pytest.mark.parametrize("name", ["a\nb", "a\x1b[31m", "a\0", "a\u202eb", "a\udc80"])
def test_a_control_character_in_a_name_is_refused_and_not_echoed(name):
    message = refusal(players=[{"strategy": "instant", "name": name}, "never"])
    assert "control character" in message
    assert message.isprintable()


@pytest.mark.parametrize("twin", ["Zoë", "ZOË", "Zoe\u0308"])
def test_two_players_of_one_name_are_refused(twin):
    assert "two players are called" in refusal(players=["Zoë=instant", f"{twin}=never"])


@pytest.mark.parametrize(
    ("make", "key", "low", "high"),
    [
        *(
            (lambda **k: Rules(deck=k), kind, 0, 30)
            for kind in ["left", "right", "up", "down", "left_right", "up_down"]
        ),
        (lambda **k: Rules(deck=k), "gorilla", 1, 15),
        (Rules, "gorillas_to_end", 1, 5),
        (Rules, "gorilla_points", 0, 100),
        (Rules, "min_path", 0, 30),
        (Rules, "spacing", 2, 30),
        (Rules, "round_limit", 1, 3600),
        (Tempo, "cv", 0, 1),
        (Tempo, "slip", 0, 1),
        (lambda **k: Player("instant", **k), "head_start", 0, 100),
        (lambda **k: Player("instant", **k), "start_delay", 0, 60),
        (lambda **k: Experiment(TWO, **k), "games", 1, 10**11),
        (lambda **k: Experiment(TWO, **k), "seed", 0, 2**63 - 1),
        (lambda **k: Experiment(TWO, risk=k), "games", 0, 10**11),
    ],
)
def test_each_range_takes_its_ends_and_nothing_beyond(make, key, low, high):
    assert make(**{key: low}) != make(**{key: high})
    for wrong in (low - 1, high + 1, float("nan"), float("inf"), "many", True):
        with pytest.raises(InputError, match=rf"{key}: .* {low} to \d"):
            make(**{key: wrong})


def test_a_small_deck_ends_when_all_its_gorillas_are_caught():
    assert [Rules(deck={"gorilla": n}).gorillas_to_end for n in (1, 3, 4, 9)] == [1, 3, 4, 4]


def test_all_mistakes_are_reported_together():
    message = refusal(
        gmes=5,
        seating="round",
        rules={"min_path": 99, "deck": {"gorila": 3}},
        tempos={"slow": {"like": "chld", "slip": 2}},
        players=[{"name": "Ann", "strategy": "nevr", "speed": 0, "tempo": "x"}, {"call_when": "pth"}, "instant@slow"],
        risk={"games": -1, "players": ["Anne"]},
    )
    keys = {line.split(":")[0].strip() for line in message.splitlines()[1:] if not line.startswith("   ")}
    assert keys == {
        *["gmes", "seating", "rules.min_path", "rules.deck.gorila", "tempos.slow.like", "tempos.slow.slip"],
        *["players.Ann.strategy", "players.Ann.speed", "players.Ann.tempo", "players.2.call_when"],
        *["risk.games", "risk.players"],
    }
    assert "Did you mean Ann?" in message


def test_a_tempo_is_filled_in_from_the_one_it_is_like():
    tempos = {"Gran": {"like": "pa", "cv": 0}, "pa": {"draw": 2}, "ADULT": {"lay": 3}, "child": {"slip": 0}}
    experiment = Experiment(["instant@gran", "never@Child"], tempos=tempos)
    gran, child = (experiment.tempos[player.tempo] for player in experiment.players)
    assert gran == Tempo(draw=2, lay=3, cv=0)
    assert child == Tempo(draw=1, lay=1.8, call=1.5, cv=0.4, slip=0) == Tempo(like="child", slip=0)
    assert [player.tempo for player in experiment.players] == ["Gran", "child"]


@pytest.mark.parametrize(
    "tempos", [{"a": {"like": "A"}}, {"child": {"like": "child"}}, {"a": {}, "adult": {"like": "a"}}]
)
def test_a_tempo_like_itself_is_refused(tempos):
    assert "cannot be like itself" in refusal(tempos=tempos)


def test_a_mean_is_limited_after_the_speed_divides_it():
    slow = {"slow": {"lay": 120}}
    assert (
        Experiment([Player("instant@slow", speed=2), Player("never", speed=15)], tempos=slow).tempos["slow"].lay == 120
    )
    assert "tempos.slow.lay: 120 is out of range" in refusal(players=["instant@slow", "never"], tempos=slow)
    assert "tempos.slow.lay" in refusal(tempos=slow)


def test_hold_times_are_sorted_and_start_at_0():
    assert Experiment(TWO, risk={"hold_seconds": ["4s", 0.5, 4]}).risk.hold_seconds == (0, 0.5, 4)


@pytest.mark.parametrize(
    ("keys", "limit"),
    [
        ({"players": ["instant"]}, "2 to 8 players"),
        ({"players": iter(lambda: "instant", None)}, "2 to 8 players"),
        ({"players": ["instant", "x" * 5001]}, "5,000 characters"),
        ({"name": "x" * 201}, "1 to 200 characters"),
        ({"risk": {"hold_seconds": range(10**12)}}, "The most is 100"),
        ({"risk": {"hold_seconds": range(1, 101)}}, "The most is 100"),
        ({"risk": {"hold_seconds": [3601]}}, "0 to 3,600"),
        ({"tempos": {f"t{n}": {} for n in range(101)}}, "The most is 100"),
    ],
)
def test_past_a_limit(keys, limit):
    assert limit in refusal(**keys)


def test_at_the_limits():
    chain = {f"t{n}": {"like": f"t{n + 1}"} for n in range(99)} | {"t99": {"lay": 2}}
    experiment = Experiment(["instant@t0"] * 8, name="x" * 200, tempos=chain, risk={"hold_seconds": range(100)})
    assert experiment.tempos[experiment.players[7].tempo].lay == 2


@pytest.mark.parametrize("defaults", [True, False])
def test_plain_data_makes_the_same_experiment(defaults):
    experiment = Experiment(
        ["hold_seconds:2s@pa", Player(call_when="path > 2", tempo=Tempo(lay=2), speed=1.1), "cautious", "cautious"],
        rules=Rules(deck={"gorilla": 2}, floor="Separate"),
        tempos={"pa": {"like": "child", "slip": "1%"}, "ma": Tempo(like="expert")},
        risk={"players": ["cautious #2"]},
    )
    again = Experiment(**json.loads(json.dumps(experiment.to_dict(defaults=defaults))))
    assert again == experiment
    assert hash(again) == hash(experiment)
    assert again.players[0].label == "hold_seconds:2s"
    assert again != Experiment(**experiment.to_dict() | {"seed": 2})


def test_a_new_key_is_stored_only_when_it_is_used():
    defaults = Experiment(TWO, rules={"bonus": "none"}, tempos={"adult": {"think": 0}})
    assert defaults.to_dict() == Experiment(TWO).to_dict()
    assert not {"bonus", "think", "doubt", "situations"} & set(json.dumps(defaults.to_dict()).split('"'))
    experiment = Experiment(
        [Player("instant@pa", doubt=0), "never"],
        rules={"bonus": "called"},
        tempos={"adult": {"think": 1}, "pa": {"think": 0}},
        risk={"situations": {"long": "path > 4"}},
    )
    again = Experiment(**json.loads(json.dumps(experiment.to_dict())))
    assert again == experiment
    assert (again.players[0].doubt, again.tempos["pa"].think, again.tempos["adult"].think) == (0, 0, 1)
    gs.run(experiment, games=1, risk_games=0, plots=False, out="out")
    stored = gs.load("out").info["experiment"]
    assert all(stored[key] == experiment.to_dict()[key] for key in ("rules", "tempos", "players"))
    assert stored["risk"]["situations"] == {"long": "path > 4"}


def test_every_rule_option_has_its_words():
    fields = Rules.model_fields | type(Rules().deck).model_fields
    assert [key for key, field in fields.items() if not field.title] == ["deck"]


def test_a_strategy_from_a_notebook_is_taken_as_it_is():
    @strategy
    def patient(view, seconds=2.0):
        return view.held_for >= seconds

    experiment = Experiment([patient, Player(patient(seconds=1.5), tempo="child")])
    assert experiment.players[0].strategy is patient
    assert [player.name for player in experiment.players] == ["patient:seconds=2", "patient:seconds=1.5@child"]


def test_settings_cannot_change_and_can_be_pickled():
    rules = Rules(min_path=2, deck={"gorilla": 3})
    assert {pickle.loads(pickle.dumps(rules))} == {rules}
    with pytest.raises(ValueError, match="frozen"):
        rules.min_path = 3


def test_a_count_of_cards_among_the_rules_points_to_the_deck():
    with pytest.raises(gs.InputError, match=r"rules\.deck\.gorilla\."):
        gs.Rules(gorillas=3)
