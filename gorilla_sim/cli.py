"""The command line: its commands, and one message and exit status for each way of ending."""

import atexit
import gc
import inspect
import os
import re
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import MISSING, fields, make_dataclass
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from gorilla_sim import serve
from gorilla_sim.commands import advise, compare, fit, handicap, init, load, replay, run, solve, strategies, sweep, tune
from gorilla_sim.commands.base import EXPERIMENT_BY_FLAG, Flag, Options, PlayOptions
from gorilla_sim.errors import InputError, RunError, suggest
from gorilla_sim.inputs.caller import notice, on_command_line
from gorilla_sim.inputs.typed import printable, quoted
from gorilla_sim.present.streams import forgiving_output

PROGRAM = "gorilla-sim"
FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130

# Typer exports only this subclass, and its versions differ on where the base class lives.
UsageError: Any = typer.BadParameter.__base__


def _play_and_show(options: PlayOptions) -> None:
    from gorilla_sim.commands.base.execute import execute

    execute(options, typed=True)


# Each command's options, and what is done with them, in the order of `--help`.
COMMANDS: dict[type[Options], Callable[[Any], None]] = {
    run.RunOptions: _play_and_show,
    serve.ServeOptions: serve.main,
    compare.CompareOptions: _play_and_show,
    solve.SolveOptions: _play_and_show,
    tune.TuneOptions: _play_and_show,
    sweep.SweepOptions: _play_and_show,
    handicap.HandicapOptions: _play_and_show,
    advise.AdviseOptions: _play_and_show,
    fit.FitOptions: _play_and_show,
    replay.ReplayOptions: replay.main,
    load.ReportOptions: load.main,
    strategies.StrategiesOptions: strategies.main,
    init.InitOptions: init.main,
}


def main() -> None:
    """Runs the command that was typed, and exits with its status."""
    atexit.register(gc.freeze)  # or Python spends a third of a second on its way out, collecting the libraries
    gc.set_threshold(*gc.get_threshold()[:2], 1000)  # nor need it look through all of them as they are imported
    ways = (each for options in COMMANDS for each in options.flags().items())
    flags = {keyword: flag.names[0] for keyword, typed in ways for flag in typed if flag.names}
    with forgiving_output() as output, on_command_line(lambda text: _say("Note:", text), flags):
        status = _status_of(sys.argv[1:] or ["--help"])
        output.flush()
        if status == INTERRUPTED:
            _say("Interrupted.")
        elif output.failure and not status:
            status = FAILED
            if not output.reader_left:  # who has what they wanted
                _say("Error:", f"The command's work is done and saved, but its output was lost: {output.failure}")
    # A thread that is still inside machine code or the compiler could crash an orderly exit.
    threads = sys.modules.get("gorilla_sim.runner")
    owns_process = sys.stdout is sys.__stdout__
    if status and threads and threads.left_running() and owns_process:
        os._exit(status)
    sys.exit(status)


def _status_of(words: list[str]) -> int:
    try:
        ending = _app(words)(words, prog_name=PROGRAM, standalone_mode=False)
        return ending if isinstance(ending, int) else 0
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
    except UsageError as error:
        message, status = _usage_message(error), BAD_INPUT
    except InputError as error:
        message, status = str(error), BAD_INPUT
    except (RunError, OSError) as error:
        message, status = str(error), FAILED
    except MemoryError:
        message, status = "There is not enough memory. Try fewer --threads.", FAILED
    _say("Error:", message)
    return status


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A flag that takes a list adds up. Any other keeps its last value, and says so."""
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        for flag, times in Counter(given).items():
            if times > 1 and not (flag.multiple or getattr(flag, "is_flag", False) or ctx.resilient_parsing):
                notice(f"{flag.opts[0]} was given {times} times. Only the last, {quoted(values[flag.name])}, is used.")
        return super().parse_args(ctx, args)

    def get_help(self, ctx: Any) -> str:
        """Without the Python type that newer Typers put after an argument, as in `FILE <list[Path]>`."""
        return re.sub(r"<[\w\[\]]+>", lambda found: " " * len(found[0]), super().get_help(ctx))


def _app(words: list[str]) -> typer.Typer:
    # Plain help: it starts quickly, fits any console, and takes no [NAME=] for markup.
    app = typer.Typer(
        rich_markup_mode=None, pretty_exceptions_enable=False, context_settings={"help_option_names": ["--help", "-h"]}
    )
    app.callback(help=_help(_program))(_program)
    for options, act in COMMANDS.items():
        text = _help(options)
        add = app.command(options.command, cls=_Command, help=text, short_help=text.partition("\n\n")[0])
        # Making every command's flags would take a fifth of the time of --help.
        is_named = options.command in words or "_GORILLA_SIM_COMPLETE" in os.environ
        add(_as_typed(options, act) if is_named else lambda: None)
    return app


def _as_typed(options: type[Options], act: Callable[[Any], None]) -> type:
    """A dataclass with a field for each flag, as Typer reads them. Filling it in hands the options to `act`."""
    # Typer needs a name for each flag, and an option may have several.
    flags = {f"{name}_{at}": (name, flag) for name, ways in options.flags().items() for at, flag in enumerate(ways)}
    required = {field.name for field in fields(options) if field.default is MISSING}

    def call(filled: object) -> None:
        typed = vars(filled)
        given: dict[str, Any] = {"progress": True} if "progress" in options.flags() else {}
        for key, (name, flag) in flags.items():
            if not flag.metavar:
                given[name] = options.switches()[name] != typed[key]
            elif flag.gather and typed[key]:
                given[name] = flag.gather([*given.get(name, ()), *typed[key]])
            elif not flag.gather and typed[key] is not None:
                given[name] = typed[key]
        act(options(**given))

    parameters = [_parameter(key, flag, name in required) for key, (name, flag) in flags.items()]
    return make_dataclass(options.command, parameters, namespace={"__post_init__": call}, repr=False, eq=False)


def _parameter(key: str, flag: Flag, required: bool) -> tuple[str, Any, Any]:
    def parse(text: str) -> object:
        try:
            return flag.parse(text)
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    annotation: Any = list[str] if flag.gather else str
    default = ... if required else None
    if not flag.metavar:
        annotation, declared = bool, typer.Option(False, *flag.names, help=flag.help)
    elif flag.names:
        declared = typer.Option(
            default, *flag.names, parser=parse, metavar=flag.metavar, help=flag.help, autocompletion=flag.offer
        )
    else:
        declared = typer.Argument(default, parser=parse, metavar=flag.metavar, help=flag.help)
    return key, annotation, declared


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
        if context.parent is None and typed in _flags_of_run():
            message = f"{typed} goes after a command, as in `{PROGRAM} run {typed} ...`."
    elif unknown := re.match(r"No such command '(.*?)'\.", message):
        message = f"There is no command {unknown[1]}. {suggest(unknown[1], context.command.commands)}"
    elif "--experiment" in flags and re.match(r"Got unexpected extra .*\.toml", message):
        message += f". {EXPERIMENT_BY_FLAG}"
    elif "--playing" in flags and message.startswith("Got unexpected extra"):
        message += ". Each player needs a -p, and a list of names needs commas, as in --playing Mum,Ben."
    return f"{message}\nSee `{context.command_path} --help`."


def _flags_of_run() -> list[str]:
    return [name for ways in run.RunOptions.flags().values() for flag in ways for name in flag.names]


def _say(*texts: str) -> None:
    print("\n".join(map(printable, " ".join(texts).split("\n"))), file=sys.stderr)
