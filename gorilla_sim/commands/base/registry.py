"""From a stored run to its command's request, results, report and command line."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import is_dataclass, replace
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any

from gorilla_sim.commands import KINDS
from gorilla_sim.commands.base.options import Flag
from gorilla_sim.commands.base.request import Request
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import StoredPlayer
from gorilla_sim.experiment.keys import set_text, vary_text
from gorilla_sim.experiment.player import OWN_KEYS
from gorilla_sim.inputs.caller import command_line, either
from gorilla_sim.inputs.checking import BadKeys
from gorilla_sim.model.tempo import DEFAULT_TEMPO
from gorilla_sim.strategy.loading import is_file_spec

if TYPE_CHECKING:
    from gorilla_sim.present.document import Report
    from gorilla_sim.store.results import Results


def request_type(kind: str) -> type[Request]:
    if kind not in KINDS:
        raise InputError(f"This version cannot open results of the kind {kind!r}. Upgrade gorilla-sim.")
    found: type[Request] = resolve_name(f"gorilla_sim.commands.{KINDS[kind].command}.{KINDS[kind].request}")
    return found


def stored_request(path: Path | None, info: dict[str, Any]) -> Request:
    """A key that it lacks takes its default."""
    try:
        return request_type(info["kind"])(**info["request"])
    except BadKeys as error:
        raise InputError(f"{path} is damaged, or is of a later gorilla-sim. {error}") from None


def open_run(path: Path) -> "Results":
    from gorilla_sim.store.info import read_info
    from gorilla_sim.store.reading import check_files, reading

    info = read_info(path)
    with reading(path):
        check_files(path, info)
        return stored_request(path, info).open(path, info)


def report_of(results: "Results") -> "Report":
    """What the results have to say, with the commands that make them again and that finish them."""
    from gorilla_sim.present.document import Report, stalling
    from gorilla_sim.store.info import shareable

    if path := results.path:  # a folder gets passed on, so its report has no path but from there
        results = copy(results)
        results.info = shareable(results.info, path)
    request, info = stored_request(path, results.info), results.info
    repeat, resume = repeat_words(request, info, path and Path()), _resume_words(path and Path(), info)
    if results.complete or results.tables:
        report = request.report(results)
    else:
        report = Report(f"An unfinished {results.kind}", ("It has no results yet.",))
    if "stalled" in info and not report.alert:
        report = replace(report, alert=stalling(info["stalled"]))
    notices = () if path else tuple(results.notices)  # they may hold paths, and a folder gets passed on
    return replace(report, notices=notices, command=tuple(repeat), resume_command=tuple(resume))


def plots_of(results: "Results") -> ModuleType:
    """The pictures of the command that made them. Call it only to draw, since matplotlib is slow to import."""
    return import_module(f"gorilla_sim.commands.{KINDS[results.kind].command}.plots")


def how_to_finish(path: Path, info: dict[str, Any]) -> str:
    """A sentence that ends in the very command, or the very call, that finishes the run."""
    if not (words := _resume_words(path, info)):
        return "To finish it, repeat the call in Python that made it, with resume=True."
    trust = ", trust=True" if "--trust" in words else ""
    call = f"gorilla_sim.{words[1]}(out={str(path)!r}, resume=True{trust})"
    return f"To finish it: {either(command_line(words), call)}"


def _resume_words(path: Path | None, info: dict[str, Any]) -> list[str]:
    """Empty if only Python can, as a strategy has no file."""
    from gorilla_sim.store.reading import resume_command

    return resume_command(path, info) if path and all(each["origin"] != "python" for each in info["strategies"]) else []


# A request as the words of the command that makes its results again.


def repeat_words(request: Request, info: Mapping[str, Any], folder: Path | None) -> list[str]:
    """It reads no file that may have been edited since: only the folder, if there is one. Empty if only Python can."""
    origins = {record["origin"] for record in info["strategies"]}
    options = request.as_options()
    given: dict[str, Any] = (
        {"experiment": folder / "run.json", "trust": "file" in origins} if folder else options.given()
    )
    players = [player for key in options.seats() for player in given.get(key, ())]
    has_sheet = any(map(is_dataclass, given.values()))
    if not given or has_sheet or "python" in origins or not all(map(_has_spec, players)):
        return []
    flags = options.flags()
    words = (word for key, value in given.items() for word in _words(key, flags[key][0], value))
    return ["gorilla-sim", request.command, *words]


def _words(key: str, flag: Flag, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        name, text = ("--set", set_text) if key == "experiment" else (flag.names[0], vary_text)
        yield from (word for dotted, entry in value.items() for word in (name, text(dotted, entry)))
    elif value is True:
        yield flag.names[0]
    elif value is not False:
        for each in value if isinstance(value, list) else [value]:
            yield from flag.names[:1]
            yield _spec(each) if isinstance(each, StoredPlayer) else str(each)


def _has_spec(player: StoredPlayer) -> bool:
    return all(getattr(player, key) == StoredPlayer.model_fields[key].default for key in OWN_KEYS)


def _spec(player: StoredPlayer) -> str:
    spec = player.strategy if is_file_spec(player.strategy) else player.label
    if player.tempo != DEFAULT_TEMPO or player.name.endswith(f"@{DEFAULT_TEMPO}"):
        spec += f"@{player.tempo}"
    return spec if player.name == spec or {*"=:/\\"} & {*player.name} else f"{player.name}={spec}"
