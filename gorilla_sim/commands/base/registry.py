"""From a stored run to its command's request, results and report. No command is named here: each is found."""

from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from gorilla_sim.commands import COMMANDS
from gorilla_sim.commands.base.command_line import repeat_words
from gorilla_sim.commands.base.request import KINDS, Request
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import either
from gorilla_sim.inputs.mistakes import BadKeys
from gorilla_sim.inputs.shell import command_line

if TYPE_CHECKING:
    from gorilla_sim.present.document import Report
    from gorilla_sim.store.results import Results


def request_type(kind: str) -> type[Request]:
    for name in sorted(COMMANDS, key=lambda name: name != kind):  # most kinds lie in the folder of their name
        if kind not in KINDS and find_spec(module := f"gorilla_sim.commands.{name}.request"):
            import_module(module)
    if kind not in KINDS:
        raise InputError(f"This version cannot open results of the kind {kind!r}. Upgrade gorilla-sim.")
    return KINDS[kind]


def stored_request(path: Path | None, info: dict[str, Any]) -> Request:
    """A key that it lacks takes its default."""
    try:
        return request_type(info["kind"])(**info["request"])
    except BadKeys as error:
        raise InputError(f"{path} is damaged, or is of a later gorilla-sim. {error}") from None


def open_run(path: Path) -> "Results":
    from gorilla_sim.store.info import read_info
    from gorilla_sim.store.reading import reading

    info = read_info(path)
    with reading(path):
        return stored_request(path, info).open(path, info)


def report_of(results: "Results") -> "Report":
    """What the results have to say, with the commands that make them again and that finish them."""
    request, info, path = stored_request(results.path, results.info), results.info, results.path
    repeat, resume = repeat_words(request, info, path), _resume_words(path, info)
    return replace(request.report(results), command=tuple(repeat), resume_command=tuple(resume))


def plots_of(results: "Results") -> ModuleType:
    """The pictures of the command that made them. Call it only to draw, since matplotlib is slow to import."""
    return import_module("..plots", request_type(results.kind).__module__)


def how_to_finish(path: Path, info: dict[str, Any]) -> str:
    """A sentence that ends in the very command, or the very call, that finishes the run."""
    if not (words := _resume_words(path, info)):
        return "To finish it, repeat the call in Python that made it, with resume=True."
    call = f"gorilla_sim.{words[1]}(out={str(path)!r}, resume=True{', trust=True' * ('--trust' in words)})"
    return f"To finish it: {either(command_line(words), call)}"


def _resume_words(path: Path | None, info: dict[str, Any]) -> list[str]:
    """Empty if only Python can, as a strategy has no file."""
    from gorilla_sim.store.reading import resume_command

    return resume_command(path, info) if path and all(each["origin"] != "python" for each in info["strategies"]) else []
