"""Stores a small folder of every kind, finished and interrupted, as one release of gorilla-sim writes them.

    python tests/stored/make.py path/to/gorilla-sim tests/stored/2.0.0

Run it once for each release, and never again for that release: its folders stand for those that people have.
Further arguments name the only folders to store.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

INPUTS = {
    "patient.py": """\
from gorilla_sim import strategy


@strategy
def patient(view, seconds=2.0):
    return view.lead > 0 or view.held_for >= seconds
""",
    "scores.csv": "Mum,Zoë,Ben\n24,17,12\n19,,15\n27,11,20\n",
    "book.csv": "Date,Mum,Ben,Ben head start\n2026-03-01,41,22,\n2026-03-08,36,37,11\n2026-03-09,33,40,11\n",
    "times.csv": "Player,Action,Seconds\nBen,lay,1.9\nBen,lay,1.6\nBen,draw,1.1\n",
    "by_path.py": """\
import numpy as np

from gorilla_sim import strategy


@strategy
def by_path(view, table=np.arange(-2.0, 6.0)):
    return table[min(view.path, 7)] >= 0


@by_path.lay
def _(view):
    return view.hand >= 2
""",
    "house.toml": """\
players = [{ name = "Ann", call_when = "lead_if_called > 0", lay_when = "hand >= 2", doubt = 0.1 }, "Ben=instant"]
rules.bonus = "-3 * scooped"
tempos.adult.think = 0.5
risk.situations = { long = "path >= 4" }
""",
    "plain.toml": 'players = ["Ann=instant", "Ben=hold_seconds:1"]\n',
    "longer.toml": 'players = ["Ann=instant", "Ben=hold_seconds:1"]\n\n[rules]\nmin_path = 2\n',
}
RUN = "--games 60 --risk-games 50"
# Each folder's command, and how many batches its interrupted twin plays.
COMMANDS = {
    "run-summary": (f"run -p instant -p closer {RUN} --keep summary", 1),
    "run-games": (f"run -p Zoë=instant@child -p 'when:path >= 3' -p never {RUN} --seed 7", 1),
    "run-all": (f"run -p instant -p Ann=hold_seconds:2 {RUN} --keep all --set rules.min_path=2", 2),
    "run-file": (f"run -p patient.py:1.5 -p instant {RUN}", 1),
    "run-array": (f"run -p by_path.py -p instant {RUN}", 1),
    "run-house": (f"run house.toml {RUN} --keep all", 2),
    "batch": (f"run plain.toml longer.toml {RUN}", 4),
    "batch-solve": ("run plain.toml longer.toml --solve --games 200 --risk-games 0", 12),
    "compare": ("compare instant closer hold_seconds:1 --table-size 2,3 --games 60", 5),
    "solve": ("solve --table-size 2 --games 400", 3),
    "solve-against": ("solve --table-size 2 --against instant --games 400", 3),
    "tune": ("tune hold_seconds --vary seconds=0..4 --table-size 2 --games 200", 3),
    "sweep": ("sweep plain.toml --vary rules.min_path=1,2 --games 60", 3),
    "sweep-solve": ("sweep plain.toml --vary rules.gorilla_points=1,5 --solve --games 200", 6),
    "sweep-goals": ("sweep plain.toml --vary rules.bonus=none,path --goal min:win_gap --games 60", 3),
    "fit": ("fit scores.csv --times times.csv --games 1", 3),
    "handicap": ("handicap -p Mum=instant -p Ann=instant@child --games 200", 3),
    "fit-book": ("fit book.csv -p Ben@age8 --games 1", 3),
    "advise": ("advise -p Mum -p Ann=hold_seconds:3@child --games 200", 3),
}
# Runs this small end before a signal could arrive, so the program is made to press its own Ctrl-C.
SITECUSTOMIZE = f"""
import itertools, os, sys
sys.path.append({str(Path(__file__).resolve().parents[2])!r})
from tests.runs import seams

batches = itertools.count(1)

def stop(*_):
    has_folder = os.path.exists(sys.argv[sys.argv.index("--out") + 1])  # a fit first plays a little in memory
    if has_folder and next(batches) == int(os.environ["STOP_AFTER"]):
        raise KeyboardInterrupt

seams.cut_batches(setattr, 40)
seams.before_counting(setattr, stop)
"""


def make(program, home, names):
    home.mkdir(parents=True)
    for name, text in INPUTS.items():
        (home / name).write_bytes(text.encode())
    made = {}
    with tempfile.TemporaryDirectory() as site:
        Path(site, "sitecustomize.py").write_text(SITECUSTOMIZE)
        for name in names or COMMANDS:
            command, batches = COMMANDS[name]
            words = made[name] = shlex.split(command)
            for out, stop_after, status in ((name, -1, 0), (f"{name}-interrupted", batches, 130)):
                ran = subprocess.run(
                    [program, *words, "--out", out, "--no-plots", "--threads", "1"],
                    cwd=home,
                    env=os.environ | {"PYTHONPATH": site, "STOP_AFTER": str(stop_after)},
                    capture_output=True,
                    text=True,
                )
                assert ran.returncode == status, (out, ran.stderr)
    for lock in home.rglob(".lock"):
        lock.unlink()
    (home / "commands.json").write_text(json.dumps(made, indent=2) + "\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]).absolute(), Path(sys.argv[2]), sys.argv[3:])
