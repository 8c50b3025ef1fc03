"""Experiment files as people save and type them."""

from pathlib import Path

import pytest

from gorilla_sim import InputError, fit, run
from tests.experiment.reading import read as read_experiment

CLEAN = """\
games = 1_000_000
seating = "fixed"
[rules]
min_path = 2
deck = { left_right = 6 }
[tempos.grandpa]
like = "child"
slip = 0.01
[[players]]
name = "Zoë"
strategy = "hold_seconds:2"
tempo = "grandpa"
start_delay = 1.5
[[players]]
name = "小明"
call_when = "path >= 3"
[risk]
hold_seconds = [0, 2]
players = ["Zoë"]
"""
TWO = 'players = ["instant", "never"]\n'
STRATEGY = "from gorilla_sim import strategy\n@strategy\ndef mine(view, cards=1):\n    return view.path >= cards\n"


def read(content, **flags):
    Path("family.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_experiment("family.toml", **flags)


def refusal(content, **flags):
    Path("family.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError) as caught:
        run("family.toml", **flags)
    return str(caught.value)


def test_the_clean_file():
    experiment = read(CLEAN)
    zoe = experiment.players[0]
    tempo = experiment.tempos[zoe.tempo]
    assert (experiment.name, experiment.seating, experiment.rules.min_path) == ("family", "fixed", 2)
    assert (tempo.lay, tempo.slip, zoe.start_delay, zoe.strategy.parameters["seconds"]) == (1.8, 0.01, 1.5, 2)
    assert [player.name for player in experiment.players] == ["Zoë", "小明"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_however_it_is_saved(encoding, mark, line_end):
    assert read((mark + CLEAN.replace("\n", line_end)).encode(encoding)) == read(CLEAN)


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("1_000_000", '"1M"'),
        ("1_000_000", '"1,000,000"'),
        ("1_000_000", "1e6"),
        ("1.5", '"1,5 s"'),
        ("0.01", '"1%"'),
        ("[0, 2]", '["2s"]'),
        ('"fixed"', '" Fixed"'),
        ('"child"', '"CHILD"'),
        ('"grandpa"', '"Grandpa"'),
        ("[rules]", "[Rules]"),
        ("[[players]]", "[[PLAYERS]]"),
        ("min_path", "Min-Path"),
        ("left_right", '"left right"'),
        ("call_when", "Call-When"),
        ('["Zoë"]', '"zoe\u0308"'),
        ('"path >= 3"', '"""\npath\n  >= 3\n"""'),
    ],
)
def test_however_it_is_typed(clean, typed):
    ours, theirs = read(CLEAN), read(CLEAN.replace(clean, typed))
    assert (theirs.games, theirs.risk, theirs.rules, theirs.seating) == (ours.games, ours.risk, ours.rules, "fixed")
    assert (theirs.players[0], theirs.tempos) == (ours.players[0], ours.tempos)
    assert theirs.players[1].label == "when:path >= 3"


def test_players_under_two_spellings_of_the_header_are_not_dropped():
    assert "players: given twice" in refusal(CLEAN.replace("[[players]]", "[[Players]]", 1))


@pytest.mark.parametrize(
    ("wrong", "hint"),
    [
        *(
            (line, '"straight quotes"')
            for line in [
                *["games = 1M", "games = 1,000", "games = 1.000.000", "speed = 1,5", "lay = .5", "seed = 007;"],
                *["name = \u201cAnn\u2019s\u201d", "name: family", 'name = "family', "min path = 2", "[rules"],
                *["// a note", "call_when = True", "call_when = path >= 3", "hold_seconds = 0, 1, 2"],
            ]
        ),
        (r'strategy = "C:\Users\ann\x.py"', "single quotes"),
        (r'strategy = "ideas\new.py"', "a backslash became a control character"),
        (r'strategy = "ideas\eager.py"', "a backslash became a control character"),
    ],
)
def test_what_is_not_toml_gets_its_line_and_a_hint(wrong, hint):
    message = refusal(f"{TWO}{wrong}\n")
    assert message.startswith("family.toml: line 2: ")
    assert message.endswith(f"\n    {wrong}")
    assert hint in message


def test_what_cannot_be_seen_in_a_wrong_line_is_shown():
    message = refusal(TWO + "seed\xa0= 3")
    assert "an unusual space" in message and message.endswith(r"seed\xa0= 3")


def test_a_backslash_may_break_an_expression_or_stand_in_a_comment():
    text = r"""players = ["when:path > 2\nor lead > 0", { call_when = "path > 2\nor lead > 0" }]  # not "a\new.py" """
    assert {player.label for player in read(text).players} == {"when:path > 2 or lead > 0"}


def test_an_inline_table_may_take_several_lines():
    assert read(CLEAN.replace("{ left_right = 6 }", "{\n  left_right = 6,\n}")) == read(CLEAN)


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("", "players: missing"),
        (TWO + "seed = 1\nseed = 2", "line 3: cannot overwrite a value. Give each key and [table] once"),
        (TWO + "seed = 1\nSeed = 2", "seed: given twice"),
        (TWO + "seed =", "line 2:"),
        (f"```toml\n{TWO}```", "line 1: "),
        (TWO + "[risk]\nhold_seconds = [1, 2\ngames = 3", "line 4: unclosed array"),
        ("[players]\n[players]", "write [[players]], in double brackets"),
        (CLEAN.replace("start_delay", "seed"), "belongs at the top of the file"),
        (CLEAN.replace("小明", "Ben").encode("cp1252"), "line 10: this is not UTF-8"),
        ('players = ["Søren=instant"]\n'.encode("cp1252"), "line 1: this is not UTF-8"),
        (TWO + "#" * 250_000, "at most 250,000 bytes"),
        ("a." * 100_000 + "a = 1", "line 1: a key has too many parts"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        ("seed = " + "9" * 100_000, "thousands of digits"),
        (TWO + "seed = 0x" + "f" * 100_000, "seed: a number of over 60 digits"),
        (TWO + "".join(f"k{n} = 1\n" for n in range(1000)), "and more"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_wrong_file_gets_one_short_message(content, advice):
    message = refusal(content)
    assert "family.toml: " in message
    assert advice in message
    assert len(message) < 4000


def test_a_path_that_is_no_experiment_file():
    read(CLEAN)
    for path, advice in [("famly.toml", "Did you mean family.toml"), (".", "is a folder"), ("a.py", "players")]:
        with pytest.raises(InputError, match=advice):
            run(path)


def test_paths_start_at_the_file_or_for_a_flag_at_the_current_folder():
    Path("study/my ideas@home").mkdir(parents=True)
    Path("study/my ideas@home/mine.py").write_text(STRATEGY)
    Path("mine.py").write_text(STRATEGY)
    Path("study/a.toml").write_text(r"players = ['my ideas@home\mine.py:3@child', 'instant']")
    first, second = read_experiment("study/a.toml", set={"players.2.strategy": "mine.py"}).players
    assert (first.strategy.path, first.tempo) == (Path("study/my ideas@home/mine.py").resolve(), "child")
    assert first.strategy.parameters["cards"] == 3
    assert second.strategy.path == Path("mine.py").resolve()


def test_flags_override_the_file_even_where_it_is_wrong():
    experiment = read(
        CLEAN.replace("min_path = 2", "Min-Path = 99"),
        players=["instant@grandpa", "never"],
        games="5k",
        seed=0,
        set={"rules.min_path": 3},
    )
    assert (experiment.games, experiment.seed, experiment.rules.min_path) == (5000, 0, 3)
    assert experiment.risk.players == ("instant@grandpa", "never")


def test_each_mistake_names_its_file_or_flag():
    message = refusal(TWO + "seating = 1", players=["instant", "nevr"], seed=-1, set={"rulez.min_path": 2})
    for start in ["family.toml: seating:", "  players.2.strategy:", "seed: -1", "set: rulez:"]:
        assert start in message


def test_the_default_line_up():
    assert [p.name for p in read_experiment().players] == ["instant", "hold_seconds:2", "hold_cards:1", "hold_cards:3"]


def test_a_file_needs_no_players_where_a_sheet_names_them():
    Path("rules.toml").write_text("seed = 2")
    Path("times.csv").write_text("Player,Action,Seconds\nAnn,lay,1.2\nBen,lay,1.4\nCy,lay,1.3\n")
    experiment = fit(times="times.csv", experiment="rules.toml").experiment
    assert (experiment.seed, [player.name for player in experiment.players]) == (2, ["Ann", "Ben", "Cy"])
