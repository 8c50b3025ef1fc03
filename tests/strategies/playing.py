"""Short ways to write, load, ask and play a strategy."""

import warnings
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from textwrap import dedent

import pandas as pd
from numba.core import event

import gorilla_sim as gs


def write(body, top="", name="mine.py", parameters=""):
    """Writes a strategy's file. `top` is on line 3, and with one line there the body starts on line 6."""
    lines = "\n    ".join(dedent(body).strip().splitlines())
    text = f"import math\nfrom gorilla_sim import strategy\n{top}\n"
    text += f"@strategy\ndef mine(view{parameters}):\n    {lines}\n"
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def load(text):
    return gs.Player(text).strategy


def says(made, question="call", **given):
    """Its answer to a view in which every field that is not given is 0."""
    view = [[float(given.get(field.name, 0)) for field in fields(gs.View)]]
    return gs.answers(made, pd.DataFrame(view, columns=gs.View.__slots__), question=question).item()


def scores(made):
    """Of 300 games against three others. Two strategies that give the same ones play alike."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* runs as Python")
        players = [made, "instant", "hold_seconds:2", "instant"]
        summary = gs.run(players=players, games=300, seed=1, risk_games=0, threads=1).summary
    return summary.select_dtypes("number").to_numpy(float).tobytes()


@contextmanager
def compiling():
    """Gives a list of what numba does within the block."""
    with event.install_recorder("numba:run_pass") as recorder:
        yield recorder.buffer
