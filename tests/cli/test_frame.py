"""What all commands share: help, messages about bad flags, exit statuses, and consoles of every kind."""

import inspect
import os
import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import gorilla_sim as gs
from tests.program import START
from tests.runs import seams

COMMANDS = [
    name for name in gs.__all__ if name.islower() and name not in ("answers", "load", "make_env", "plot", "strategy")
]
QUICK = ["run", "-n", "50", "--risk-games", "0", "--no-plots"]

BAD = {
    "rn": "There is no command rn. Did you mean run?",
    "-n 5": "-n goes after a command",
    "run --gmes 5": "There is no flag --gmes. Did you mean --games?",
    "run --games": "--games.* requires an argument",
    "run -n many": '--games.*"many" is not a whole number',
    "run -n 0": "--games.*1 to 100,000,000,000",
    "run -n 1e30": "--games.*1 to 100,000,000,000",
    "run --seed -1": "--seed.*0 to 9,223",
    "run --threads 0": "--threads.*1 to 1,024",
    "run --risk-games 1.5": "--risk-games.*not a whole number",
    "run --keep sumary": "--keep.*Did you mean summary?",
    "run --precision 5": "--precision.*such as 0.001 or 0.1%",
    "run --set min_path": "--set.*KEY=VALUE",
    "run --set rules.min_pth=2": "--set.*Did you mean min_path?",
    "run -p instnat -p never": "--player.*Did you mean instant?",
    "run -p [/red] -p never": r"\[/red\]",
    "run --resume": "--resume needs --out",
    "run missing.toml": "missing.toml",
    "replay folder --game x": "--game.*not a whole number",
}


@pytest.mark.parametrize(("typed", "message"), BAD.items())
def test_bad_input_gets_one_message_and_writes_nothing(cli, typed, message):
    status, out, err = cli(*typed.split())
    assert (status, out, err.count("Error:")) == (2, "", 1)
    assert re.search(message, err)
    assert not list(Path().iterdir())


def test_help_and_bad_flags_load_no_heavy_library():
    lines = [*BAD, "", "--version", *(f"{name} --help" for name in COMMANDS), *(f"{name} --zzz" for name in COMMANDS)]
    script = f"""
import contextlib, sys
for line in {lines!r}:
    sys.argv = ["gorilla-sim", *line.split()]
    with contextlib.suppress(SystemExit):
        {START}
    assert not (heavy := sys.modules.keys() & {{"numba", "pandas", "matplotlib"}}), (line, heavy)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr[-500:]
    assert ran.stderr.count("Error:") == len(BAD) + len(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_examples_of_its_own_flags(cli, name):
    status, out, _ = cli(name, "--help")
    examples = re.findall(rf"(?m)^ +gorilla-sim {name}\b.*", out)
    assert status == 0
    assert examples
    for flag in (word for example in examples for word in shlex.split(example) if re.match("--?[a-z]", word)):
        assert flag in out.partition("Options:")[2]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_flags_are_its_functions_options(cli, name):
    flags = re.findall(r"(?m)^  (?:-\w, )?--(?:no-)?([\w-]+)", cli(name, "--help").out)
    options = {"help", *inspect.signature(getattr(gs, name)).parameters}
    options |= {"players"} if "specs" in options else set()
    assert [flag for flag in flags if not {flag.replace("-", "_"), f"{flag}s", f"{flag}_"} & options] == []


def test_with_no_command_the_help_lists_them_all(cli):
    status, out, _ = cli()
    assert status == 0
    listed = re.findall(r"(?m)^  (\w+)", out.partition("Commands:")[2])
    assert (listed[0], sorted(listed)) == ("run", sorted([*COMMANDS, "serve"]))


def test_version(cli):
    assert cli("--version") == (0, f"gorilla-sim {version('gorilla-sim')}\n", "")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ru", "run"), ("run --pre", "--precision"), ("run --keep s", "summary"), ("run -p nev", "never")],
)
def test_shell_completion(cli, monkeypatch, typed, offered):
    monkeypatch.setenv("_GORILLA_SIM_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"gorilla-sim {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    assert cli().out.split() == [offered]


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KeyboardInterrupt(), 130, "Interrupted.\n"),
        (gs.RunError("The disk is full."), 1, "Error: The disk is full.\n"),
        (PermissionError(13, "Permission denied", "a"), 1, "Error: [Errno 13] Permission denied: 'a'\n"),
        (gs.InputError("No \x1b[2J here."), 2, "Error: No \\x1b[2J here.\n"),
    ],
)
def test_each_way_of_failing_has_its_status(cli, monkeypatch, error, status, message):
    def fail(_):
        raise error

    seams.before_playing(monkeypatch.setattr, fail)
    ran = cli(*QUICK)
    assert (ran.status, ran.out, re.sub(r"Compiling .*\n", "", ran.err)) == (status, "", message)


def test_a_console_that_is_not_utf8_gets_escapes_and_a_quick_run_stays_light():
    script = "import sys, atexit; atexit.register(lambda: print({'matplotlib', 'scipy.stats'} & {*sys.modules}));"
    ran = subprocess.run(
        [sys.executable, "-c", script + START, *QUICK, "-p", "Zoë 山=instant", "-p", "never"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert ran.returncode == 0, ran.stderr
    assert "Zoë \\u5c71" in ran.stdout.decode("cp1252")
    assert ran.stdout.split()[-1] == b"set()"
