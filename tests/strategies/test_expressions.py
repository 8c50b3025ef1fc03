import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gorilla_sim import Experiment, InputError, Player, Rules, View, strategies
from tests.strategies.playing import load, says, scores

MAX_DEPTH, MAX_LENGTH = 50, 2000


@pytest.mark.parametrize(
    ("expression", "same"),
    [
        ("when:true", "instant"),
        ("when:held_for >= 2s", "hold_seconds:2"),
        (" When : NOT Ends_Game or\nlead_if_called > 0", "closer"),
        ("when:true ; draw: hand < 2", "cautious:2"),
    ],
)
def test_an_expression_plays_as_the_python_does(expression, same):
    assert scores(expression) == scores(same)
    assert load(load(expression).spec) == load(expression)


# Each is true at path = 3, hand = 0.
TRUTHS = [
    "1 < path <= 3 != hand",
    "not 1 < path < 3",
    "1 + 2 * path - -1 == +8",
    "7 / 2 == 3.5 and -7 // 2 == -4 and -7 % path == 2 and 2 ** -1 == 0.5 and (-2) ** path == -8",
    "min(path, 5, 4) == 3 and max(hand, -1) == abs(hand) and abs(-path) == 3",
    "(1 if hand > 0 else 2) == 2 and (true if path > 2 else false) and not (true if hand > 0 else false)",
    "(path > 1) + (path > 2) + can_lay == 2 and can_lay == false",
    "path / hand == 0 and path // hand == 0 and path % hand == 0 and hand ** -1 == 0 and hand ** hand == 1",
    "(-path) ** 0.5 == 0",
    "9 ** 9 ** 9 > 1e300 and (-9) ** 999 < -1e300 and 9223372036854775807 * path > 0",
]


@pytest.mark.parametrize("expression", TRUTHS)
def test_what_the_operators_mean(expression):
    assert (says(f"when:{expression}", path=3), says(f"when:not ({expression})", path=3)) == (True, False)


def test_compiled_arithmetic_agrees_at_its_edges():
    expression = (
        "when:(path / hand + stack // lead + time % right_hand + lead ** (hand / 2) + path ** stack ** 2 * 0 < 4"
        " if can_lay else min(9 ** 999 * hand, 1) > 0) or held_for > 2 > max(hand, abs(lead)); draw:1 / hand < 0.4"
    )
    assert strategies(check=expression, games=60).compiled.item()


@pytest.mark.parametrize(
    ("expression", "at", "advice"),
    [
        ("path > 2 or hed_for > 2", "hed_for", "Did you mean held_for?"),
        ("path > 2 or held for > 2", "held", "write held_for"),
        ("Lead-if_called > 2", "Lead", "write lead_if_called"),
        ("chance < 50% or can_lay", "%", "0.5 for 50%"),
        ("path > 3, draw:hand < 4", "draw", "semicolon"),
        ("always", "always", "'true'"),
        ("path between 2 and 4", "between", "2 <= path <= 4"),
        ("path = 3", "=", "write =="),
        ("path => 3", "=>", "write >="),
        ("path \u2265 3", "\u2265", "write >="),
        ("can_lay && ends_game", "&&", "'and'"),
        ("view.path > 3", "view", "name alone"),
        ("path > 2 or 3", "3", "is a number"),
        ("path", "path", "is a number"),
        ("time > 1,5", "time", "with a point"),
        ("path > > 2", "> 2", "out of place"),
        ("can_lay or (path > 2", "(", "never closed"),
        ("min(path) > 2", "min", "two numbers or more"),
        ("time < 1e999", "1e999", "too large"),
        ("time < " + "9" * 400, "999", "too large"),
        ("__import__(path)", "__import__", "only functions"),
        ("1 < path.real", "path", "not allowed"),
        ("path in (1, 2)", "path", "not allowed"),
        ("path > 1 << 2", "1", "not allowed"),
        ("path > 1j", "1j", "not allowed"),
        ("max(*path, 1) > 1", "*", "not allowed"),
        ("(x for x in path)", "(", "not allowed"),
        ("path > 1 # or not", "#", "no meaning"),
        ("[path][0] > 1", "[", "no meaning"),
        ("path > 'a'", "'", "no meaning"),
        ("lambda: true", ":", "no meaning"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_shown_with_its_place(expression, at, advice):
    with pytest.raises(InputError, match=re.escape(advice)) as refused:
        Player(call_when=expression)
    reason, excerpt, caret = str(refused.value).split("\n")
    assert excerpt[caret.index("^") :].startswith(at)
    assert f"column {expression.index(at) + 1}:" in reason


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        (" ", "empty"),
        ("not".ljust(MAX_LENGTH - 3) + "true", "at most 2,000 characters"),
        ("not " * (MAX_DEPTH + 1) + "true", "50 deep"),
        ("-" * (MAX_LENGTH - 5) + "1 > 0", "50 deep"),
        ("(" * 900 + "true" + ")" * 900, "50 deep"),
        ("1" + "+1" * 990 + ">0", "50 deep"),
    ],
    ids=lambda text: text[:20],
)
def test_limits(expression, advice):
    with pytest.raises(InputError, match=advice):
        Player(call_when=expression)


def test_the_largest_expressions_are_taken():
    for expression in "not " * MAX_DEPTH + "true", " or ".join(["path > 1"] * 166 + ["true"]).ljust(MAX_LENGTH):
        assert says(Player(call_when=expression).strategy)


PIECES = [
    *View.__slots__[:8],
    *[
        "true",
        "not",
        "and",
        "or",
        "if",
        "else",
        "min",
        "abs",
        "(",
        ")",
        ",",
        ".",
        "+",
        "-",
        "*",
        "/",
        "//",
        "%",
        "**",
        "<",
        "==",
        "=",
        "0",
        "1.5",
        "2s",
        "1e308",
        ";",
        ":",
    ],
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=10), st.sampled_from(["", " "]))
def test_any_text_gives_a_strategy_or_a_message(pieces, joint):
    try:
        made = load(f"when:{joint.join(pieces)}")
    except InputError:
        return
    assert says(made, path=3) in (True, False)


NUMBERS = st.recursive(
    st.sampled_from(["path", "hand", "lead", "can_lay", "0", "0.5", "-3", "1e308", "1e-320"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", "//", "%", "**", "<"]), inner)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner)
    ),
    max_leaves=8,
)


@settings(max_examples=100)
@given(NUMBERS)
def test_an_expression_never_fails_in_play(number):
    assert says(f"when:{number} > 0", path=999, lead=-2) in (True, False)


def test_the_three_parts_come_in_any_order():
    made = load("when:true; DRAW:hand < 4;lay: hand >= 2")
    assert made == Player(call_when="true", lay_when="hand >= 2", draw_when="hand < 4").strategy
    assert made.spec == "when:true; lay:hand >= 2; draw:hand < 4"
    with pytest.raises(InputError, match="lay: part is given twice"):
        load("when:true; lay:true; lay:false")


@pytest.mark.parametrize(
    ("bonus", "advice"),
    [
        ("caled * path", "column 1: a bonus cannot read caled. Did you mean called?"),
        ("path + stack", "column 8: a bonus cannot read stack. Choose from: called, scooped"),
        ("left passed", "write left_passed"),
        ("path and called", "is a number where true or false"),
        ("exec(path)", "only functions"),
        ("path.__class__", "not allowed"),
    ],
)
def test_a_bad_bonus_is_refused_with_the_rules(bonus, advice):
    with pytest.raises(InputError, match=re.escape(advice)):
        Rules(bonus=bonus)


def test_a_situation_cannot_read_chance():
    with pytest.raises(InputError, match="column 13: a situation cannot read chance"):
        Experiment(players=["instant"] * 2, risk={"situations": {"odd": "path > 1 or chance < 0.5"}})
