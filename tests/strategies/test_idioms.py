"""Ordinary Python gives the same answers compiled, in the reference and when it is simply called."""

import pickle
import runpy
from collections import namedtuple
from dataclasses import replace
from inspect import isfunction
from itertools import product
from pathlib import Path

import numba
import pytest

import gorilla_sim as gs
from gorilla_sim.commands.strategies.checking import first_difference
from gorilla_sim.engine.translate import translate
from gorilla_sim.strategy.loading import load_strategy

NAMES = runpy.run_path(str(Path(__file__).with_name("idioms.py")))
IDIOMS = [
    value
    for name, value in NAMES.items()
    if isfunction(value) and value.__module__ == NAMES["__name__"] and name[0] != "_"
]
Seen = namedtuple("Seen", "path hand time can_lay")
VIEWS = [Seen(path, hand, path / 4, can_lay) for path, hand, can_lay in product(range(6), range(4), (False, True))]


@pytest.mark.parametrize("idiom", IDIOMS, ids=lambda idiom: idiom.__name__)
def test_an_idiom(idiom, view):
    made = pickle.loads(pickle.dumps(gs.strategy(lambda view, wanted=0.0: idiom(view) == wanted)))
    translated = translate(made.call_question, numba.typeof(VIEWS[0]))
    compiled = numba.njit(lambda seen, wanted: translated(seen, wanted))
    for seen in VIEWS:
        wanted = float(idiom(seen))
        assert made(wanted).call_question.ask(view(**seen._asdict())), seen
        assert compiled(seen, wanted) and not compiled(seen, wanted + 1), seen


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
    thinker = replace(lineup.players[0], tempo=gs.Tempo(think=0.7))
    assert first_difference(replace(lineup, players=(thinker, *lineup.players[1:])), range(30)) is None


def test_a_constant_array_keeps_the_hash_that_runs_have_stored(write):
    made = load_strategy(write("return view.path >= N[0][1]", "import numpy as np; N = np.array([[1, 2.5]])"))
    assert made.source_hash[:16] == "0a0851f5609c83af"


def test_renamed_fields_are_compiled_anew():
    def make(fields):
        limits = namedtuple("Limits", fields)(1, 2)
        return gs.strategy(lambda view: (lambda given: view.path > given.a)(limits))

    assert make("a b") == make("a b") != make("b a")
