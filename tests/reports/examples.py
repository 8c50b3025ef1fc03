"""An ordinary use of each command, as four people at a table would type it."""

import io
import os
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from matplotlib.backends.backend_agg import FigureCanvasAgg

from tests.program import main

PLAYERS = 'players = ["Mum=instant", "Dad=hold_seconds:1", "Ann=instant@child", "Ben=hold_cards:1@child"]\n'
FILES = {
    "family.toml": PLAYERS,
    "bonus.toml": PLAYERS + 'rules = { bonus = "5 * called * laid_since_ready" }\n',
    "scores.csv": """Game,Mum,Dad,Ann,Ben
1,28,19,12,9
2,22,25,14,6
3,31,12,17,11
4,17,21,20,8
5,26,18,9,15
6,24,23,13,7
7,15,27,16,10
8,30,16,11,12
9,21,20,22,5
10,25,14,18,13
11,19,26,10,9
12,27,17,15,8
""",
}
COMMANDS = {  # with few games, so that intervals are wider than a user sees
    "run": "run family.toml -n 20000 --risk-games 3000",
    "run-doubt": "run scores.csv -n 5000 --risk-games 0",
    "run-stalling": "run family.toml --set rules.min_path=8 -n 5000 --risk-games 0 --no-plots",
    "batch": "run family.toml bonus.toml -n 20000 --risk-games 0",
    "batch-solve": "run family.toml bonus.toml --solve -n 12000 --risk-games 0",
    "compare": "compare instant closer hold_seconds:1 hold_cards:1 -n 1000",
    "tune": "tune hold_seconds --vary seconds=0..4 --set 'rules.bonus=5 * called * laid_since_ready' -n 10000",
    "sweep": "sweep family.toml --vary rules.gorilla_points=1,5,10 -n 10000",
    "sweep-goals": "sweep family.toml --vary rules.min_path=0,1,3,8 --goal min:win_gap --goal max:comebacks -n 5000",
    "solve": "solve --table-size 2 -n 40000",
    "fit": "fit scores.csv -n 2000",
    "handicap": "handicap scores.csv -n 5000",
    "advise": "advise scores.csv -n 5000",
    "replay": "replay run --game 17 --html",
}
WITH_PAGES = [name for name in COMMANDS if "--no-plots" not in COMMANDS[name]]


class Example(NamedTuple):
    printed: str  # on a terminal of 80 columns, with any notes but no progress
    page: Path
    figures: list


@cache
def example(name, folder):
    """Runs the command in the folder, once."""
    words = ["gorilla-sim", *shlex.split(COMMANDS[name])]
    page = folder / name / "report.html"
    if name == "replay":
        page = example("run", folder=folder).page.with_name("game-17.html")
    else:
        words += ["--out", name, "--threads", "1"]  # so that this process draws every picture
    for file, text in FILES.items():
        (folder / file).write_text(text)
    out, err = io.StringIO(), io.StringIO()
    with (
        chdir(folder),
        redirect_stdout(out),
        redirect_stderr(err),
        mock.patch("sys.argv", words),
        mock.patch.dict(os.environ, FORCE_COLOR="1", TERM="dumb", COLUMNS="80"),
        mock.patch.object(FigureCanvasAgg, "draw", autospec=True, side_effect=FigureCanvasAgg.draw) as draw,
    ):
        try:
            main()
        except SystemExit as stop:
            assert not stop.code, err.getvalue()
    notes = [line for line in err.getvalue().splitlines() if not line.startswith("Compiling")]
    lines = [line for line in notes if not line.endswith(" left")] + out.getvalue().splitlines()
    printed = "".join(f"{line.rstrip()}\n" for line in lines).replace(os.sep, "/")
    return Example(printed, page, [call.args[0].figure for call in draw.call_args_list])
