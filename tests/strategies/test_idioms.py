"""Ordinary Python gives the same answers as a strategy as when it is simply called, and most of it compiles."""

import pickle
import runpy
from collections import namedtuple
from dataclasses import astuple, replace
from inspect import isfunction
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import gorilla_sim as gs
from gorilla_sim.commands.strategies.compute import first_difference
from gorilla_sim.engine import code
from gorilla_sim.engine.machine import Native
from gorilla_sim.strategy import compiler
from gorilla_sim.strategy.loading import load_strategy

NAMES = runpy.run_path(str(Path(__file__).with_name("idioms.py")))
IDIOMS = [
    value
    for name, value in NAMES.items()
    if isfunction(value) and value.__module__ == NAMES["__name__"] and name[0] != "_"
]
VIEWS = [
    {"path": path, "hand": hand, "time": path / 4, "can_lay": can_lay}
    for path, hand, can_lay in product(range(6), range(4), (False, True))
]


@pytest.mark.parametrize("idiom", IDIOMS, ids=lambda idiom: idiom.__name__)
def test_an_idiom(idiom, view):
    made = pickle.loads(pickle.dumps(gs.strategy(lambda view: idiom(view) == view.chance)))
    question, views = made.call_question, [view(**seen, chance=float(idiom(view(**seen)))) for seen in VIEWS]
    assert all(map(question.ask, views)) and not question.ask(replace(views[0], chance=-99.0))
    if idiom.__doc__ == "As Python.":
        assert not made.compiled
    else:
        rows = np.array([astuple(each) for each in (*views, replace(views[0], chance=-99.0))], compiler.ROW)
        assert compiler.answer_rows(question.rewritten, (), rows).tolist() == [1] * len(views) + [0]


def counted(view, limit):
    return view.stack > limit


@gs.strategy
def counts_now_and_then(view):
    if view.path == 1:
        _ = view.right_hand
    hidden = [max(0.0, view.path - n) for n in range(3)]
    return any(view.path > n and counted(view, 20 * n) for n in (2, 3)) or (n := sum(hidden)) > 9 or n == 3


def test_both_engines_charge_the_same_reads_in_generators_and_helpers(table):
    lineup = table(counts_now_and_then)
    assert isinstance(code.question(counts_now_and_then.call_question), Native)
    thinker = replace(lineup.players[0], tempo=gs.Tempo(think=0.7))
    assert first_difference(replace(lineup, players=(thinker, *lineup.players[1:])), range(30)) is None


def test_a_constant_array_keeps_the_hash_that_runs_have_stored(write):
    made = load_strategy(write("return view.path >= N[0][1]", "import numpy as np; N = np.array([[1, 2.5]])"))
    assert made.source_hash[:16] == "0a0851f5609c83af"


def test_renamed_fields_are_compiled_anew():
    def make(fields):
        limits = namedtuple("Limits", fields)(1, 2)
        return gs.strategy(lambda view: view.path > limits[0] + (limits,)[0].a)

    assert make("a b") == make("a b") != make("b a")
