"""`gs.answers` asks a strategy about a table of views."""

import numpy as np
import pandas as pd
import pytest

import gorilla_sim as gs
from tests.runs import seams
from tests.strategies.playing import write


@gs.strategy
def builder(view, length=3):
    return view.path >= length or 6 / view.hand < 2


@builder.lay
def _(view):
    return view.hand >= 2


@pytest.fixture(scope="module")
def played():
    return gs.run(players=["closer", "hold_seconds:1"], games=200, risk_games=20, keep="all")


def test_the_holds_of_a_run_are_views(played):
    holds = played.holds[played.holds.player == "closer"]
    calls = gs.answers("closer", holds)
    assert calls.dtype == bool and calls.index.equals(holds.index)
    assert calls.tolist() == (~holds.ends_game | (holds.lead_if_called > 0)).tolist() != [True] * len(holds)


def test_so_are_its_decisions(played):
    decisions = played.decisions.dropna()
    assert gs.answers("when:held_for > 1", decisions).tolist() == (decisions.held_for > 1).tolist()


def test_each_question_and_parameter():
    views = pd.DataFrame({"path": [1.0, 2.0, 3.0], "hand": [1, 2, 0], "other": list("abc")}, index=[7, 7, 5])
    assert gs.answers(builder, views).tolist() == [False, False, True]
    assert gs.answers(builder(length=2), views).tolist() == [False, True, True]
    assert gs.answers(builder, views, question="lay").tolist() == [False, True, False]
    assert gs.answers(builder, views, question="draw").tolist() == [True] * 3
    assert gs.answers(write("return {2: True}.get(view.path, False)"), views).tolist() == [False, True, False]
    assert gs.answers(builder, views.iloc[:0]).tolist() == []


def test_a_long_table_is_answered_compiled(monkeypatch):
    seams.be_impatient_with_strategies(monkeypatch.setattr)
    views = pd.DataFrame({"path": np.arange(1000) % 5, "hand": np.arange(1000) % 7 + 1.0})
    views.loc[999, "hand"] = np.nan  # which it does not read
    assert gs.answers(builder, views).tolist() == ((views.path >= 3) | (views.hand > 3)).tolist()
    views.loc[500, "hand"] = 0
    with pytest.raises(gs.InputError, match=r"row 500 .*line 14: .*division by zero \(with path=0, hand=0\)"):
        gs.answers(builder, views)


def test_a_field_that_is_lacking_is_named(played):
    with pytest.raises(gs.InputError, match=r"hold_seconds reads held_for, .* no such column.*assign\(held_for=0\)"):
        gs.answers("hold_seconds", played.holds)
    forgiving = write("try: return getattr(view, 'sta' + 'ck', 0) > 1\nexcept Exception: return False")
    with pytest.raises(gs.InputError, match="mine reads stack"):
        gs.answers(forgiving, pd.DataFrame({"path": [1]}))


@pytest.mark.parametrize(
    ("views", "options", "reason"),
    [
        (
            pd.DataFrame({"path": [3, None]}),
            {},
            "path, .* is empty in row 1. Ask about views.dropna",
        ),
        (pd.DataFrame({"path": [2.5]}), {}, "whole number, and is .2.5. in row 0"),
        (pd.DataFrame({"path": ["long"]}), {}, "whole number, and is .long."),
        (pd.DataFrame({"path": pd.to_timedelta([1], "s")}), {}, "whole number"),
        (pd.DataFrame([[1, 2]], columns=["path"] * 2), {}, "2 columns"),
        ({"path": [1]}, {}, "must be a DataFrame"),
        (pd.DataFrame({"path": [1]}), {"question": "hold"}, '"call", "lay" or "draw"'),
    ],
)
def test_what_is_no_view_is_refused(views, options, reason):
    with pytest.raises(gs.InputError, match=reason):
        gs.answers(builder, views, **options)


def test_a_strategy_with_state_is_refused_here_too():
    with pytest.raises(gs.InputError, match="SEEN holds state"):
        gs.answers(write("SEEN[0] += 1\nreturn SEEN[0] > 500", "SEEN = [0]"), pd.DataFrame({"path": [1]}))
