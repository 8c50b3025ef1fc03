from dataclasses import fields
from pathlib import Path
from textwrap import dedent

import pytest

from gorilla_sim import Rules, View
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep
from gorilla_sim.experiment.player import Entrant, Lineup
from gorilla_sim.strategy.loading import load_strategy


@pytest.fixture(scope="session")
def view():
    """Makes a view in which every field that is not given is 0."""
    return lambda **given: View(**{field.name: field.type() for field in fields(View)} | given)


@pytest.fixture(scope="session")
def table():
    """Seats a strategy, or the text of one, with three others."""

    def seat(made):
        players = (made, "instant", "hold_seconds:2", "instant")
        return Lineup(tuple(Entrant(load_strategy(p) if isinstance(p, str) else p) for p in players), Rules(), seed=1)

    return seat


@pytest.fixture(scope="session")
def scores(table):
    """All the scores of 300 compiled games. Two strategies that give the same ones play alike."""
    return lambda made: play(table(made), range(300), Keep.GAMES).players["score"].tobytes()


@pytest.fixture
def write():
    """Writes a strategy's file. `top` is on line 3, and with one line there the body starts on line 6."""

    def write_file(body, top="", name="mine.py", parameters=""):
        lines = "\n    ".join(dedent(body).strip().splitlines())
        text = f"import math\nfrom gorilla_sim import strategy\n{top}\n"
        text += f"@strategy\ndef mine(view{parameters}):\n    {lines}\n"
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
        return name

    return write_file
