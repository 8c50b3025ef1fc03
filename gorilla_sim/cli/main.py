"""The command line: its commands, and one message and exit status for each way of ending."""

import inspect
import io
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from gorilla_sim import commands
from gorilla_sim.commands.base.options import EXPERIMENT_BY_FLAG
from gorilla_sim.errors import InputError, RunError, suggest
from gorilla_sim.inputs.caller import on_command_line
from gorilla_sim.inputs.typed import printable

PROGRAM = "gorilla-sim"
FIRST, LAST = ("run", "compare", "solve", "tune", "sweep", "handicap"), ("replay", "report", "strategies", "init")
COMMANDS = (*FIRST, *(name for name in commands.COMMANDS if name not in (*FIRST, *LAST, "load")), *LAST)  # as listed
FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

# Typer exports only this subclass, and its versions differ on where the base class lives.
UsageError: Any = typer.BadParameter.__base__


def main() -> None:
    """Runs the command that was typed, and exits with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a name may hold letters that the console lacks
    try:
        with on_command_line(lambda text: print("Note:", printable(text), file=sys.stderr)):
            status = _app()(sys.argv[1:] or ["--help"], prog_name=PROGRAM, standalone_mode=False) or 0
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    except BrokenPipeError:
        # The reader has what it wanted. Python would flush again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = FAILED
    except UsageError as error:
        status = _fail(_usage_message(error), BAD_INPUT)
    except InputError as error:
        status = _fail(str(error), BAD_INPUT)
    except (RunError, OSError) as error:
        status = _fail(str(error), FAILED)
    except MemoryError:
        status = _fail("There is not enough memory. Try fewer --threads.", FAILED)
    if status == INTERRUPTED:
        print("Interrupted.", file=sys.stderr)
    _exit(status)


def _exit(status: int) -> NoReturn:
    # A thread that is still inside machine code or the compiler could crash an orderly exit.
    threads = sys.modules.get("gorilla_sim.runner.threads")
    owns_process = sys.stdout is sys.__stdout__
    if status and threads and threads.left_running() and owns_process:
        with suppress(OSError):
            sys.stderr.flush()
            sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


class _Command(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        """Without the Python type that newer Typers put after an argument, as in `FILE <list[Path]>`."""
        return re.sub(r"<[\w\[\]]+>", lambda found: " " * len(found[0]), super().get_help(ctx))


def _app() -> typer.Typer:
    # Plain help: it starts quickly, fits any console, and takes no [NAME=] for markup.
    app = typer.Typer(
        rich_markup_mode=None, pretty_exceptions_enable=False, context_settings={"help_option_names": ["--help", "-h"]}
    )
    app.callback(help=_help(_program))(_program)
    for name in COMMANDS:
        command = getattr(import_module(f"gorilla_sim.commands.{name}.cli"), name)
        app.command(name, cls=_Command, help=_help(command), short_help=_help(command).partition("\n\n")[0])(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(PROGRAM, version(PROGRAM))
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Simulate the card game Thataway! to see who wins, and what holding the gorilla costs.

    Examples:

        gorilla-sim run
        gorilla-sim run -p instant -p Ann=hold_seconds:2@child
        gorilla-sim compare --help

    Exit status: 0 done, 2 bad input, 130 interrupted, 1 any other failure.
    """


def _help(command: Callable[..., object]) -> str:
    """The docstring, with a backspace before each paragraph that has indented lines, so that it is not refilled."""
    paragraphs = inspect.cleandoc(command.__doc__ or "").split("\n\n")
    return "\n\n".join(
        f"\b\n{text}" if re.search(r"(?m)^ ", text) and "\b" not in text else text for text in paragraphs
    )


def _usage_message(error: Any) -> str:
    message: str = error.format_message()
    context = error.ctx
    if context is None:
        return message
    flags = [flag for option in context.command.get_params(context) for flag in option.opts if flag[:2] == "--"]
    if type(error).__name__ == "NoSuchOption":
        typed = error.option_name
        message = f"There is no flag {typed}. {suggest(typed, flags)}"
        if typed.startswith("--players") and "--table-size" in flags:
            message = f"There is no flag {typed}. The number of players is --table-size."
        if typed in _flags_of_commands(context):
            message = f"{typed} goes after a command, as in `{PROGRAM} run {typed} ...`."
    elif unknown := re.match(r"No such command '(.*?)'\.", message):
        message = f"There is no command {unknown[1]}. {suggest(unknown[1], COMMANDS)}"
    elif "--experiment" in flags and re.match(r"Got unexpected extra .*\.toml", message):
        message += f". {EXPERIMENT_BY_FLAG}"
    return f"{message}\nSee `{context.command_path} --help`."


def _flags_of_commands(context: Any) -> list[str]:
    """The flags of `run`, if no command has been named yet."""
    run = getattr(context.command, "commands", {}).get("run")
    return [flag for option in run.params for flag in option.opts] if run else []


def _fail(message: str, status: int) -> int:
    print("Error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return status
