"""The one way from a command's arguments to its results."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

from gorilla_sim.commands.base.registry import how_to_finish, stored_request
from gorilla_sim.commands.base.request import Arguments, Request, Shared, as_path, is_on, listed_players
from gorilla_sim.commands.base.seating import assume_instant
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import notice, option
from gorilla_sim.strategy.files import each_file_once

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results


def execute(kind: type[Request], arguments: Mapping[str, Any], *, in_new_folder: bool = False) -> "Results":
    """Reads the request, on top of the stored one if it resumes or repeats a run, then plays it and saves it.

    `arguments` are the command's own and the shared ones. With `in_new_folder`, a run with no `out` gets one.
    """
    arguments = dict(arguments)
    shared = Shared(**{field.name: arguments.pop(field.name) for field in fields(Shared)})
    given = _given(kind, arguments)
    resumed = _resumed(kind, given, shared)
    with each_file_once():
        request = kind.prepared(
            given,
            read=lambda given: _read(kind, given, shared.trust, resumed),
            play=lambda first: _play(first, replace(shared, out=None, resume=False), in_new_folder=False),
        )
    for sentence in (*shared.unused(), *request.unused(given)):
        notice(sentence)
    return _play(request, shared, in_new_folder)


def _play(request: Request, shared: Shared, in_new_folder: bool) -> "Results":
    from gorilla_sim.commands.base.playing import play
    from gorilla_sim.store.folder import new_folder

    return play(request, replace(shared, out=new_folder(request.title)) if in_new_folder and not shared.out else shared)


def _given(kind: type[Request], arguments: Arguments) -> Arguments:
    """Those that were not left out."""
    switches = [key for key, each in inspect.signature(kind.read).parameters.items() if each.default is False]
    given = {key: value for key, value in arguments.items() if value is not None}
    given = {key: value for key, value in given.items() if key not in switches or is_on(key, value)}
    seated = {key: listed_players(given.pop(key, None)) for key in kind.seats}
    return given | {key: players for key, players in seated.items() if players}


def _resumed(kind: type[Request], given: Arguments, shared: Shared) -> object:
    """The folder whose run is to go on, if there is one."""
    if not shared.resume:
        return None
    from gorilla_sim.store.folder import find_run

    if find_run(as_path(shared.out)):
        return shared.out
    if not given.keys() & (kind.needs or given):  # most likely a mistyped path
        raise InputError(
            f"There is no run to resume in {shared.out}. Check the path, "
            f"or leave out {option('resume', True)} to start one."
        )
    return None


def _read(kind: type[Request], given: Arguments, trust: bool, resumed: object) -> Request:
    source = given.get("experiment")
    if isinstance(source, list | tuple):
        return kind.together(source, lambda each: _read(kind, given | {"experiment": each}, trust, resumed))
    if repeats := _is_stored(source):
        given = {key: value for key, value in given.items() if key != "experiment"}
    elif not resumed:
        return kind.read(**given)

    from gorilla_sim.commands.base.stored import StoredRun

    named = [player for key in kind.seats for player in given.get(key, ())]
    named = assume_instant(named)[0] if kind.bare_names else named
    stored = StoredRun(source if repeats else resumed, named, trust, kind.seats[-1])
    earlier = stored_request(stored.path, stored.info)
    if earlier.command != kind.kind:
        advice = f"Use `{earlier.command}` for it."
        if repeats:
            written = stored.path / "experiment.toml"
            advice = f"Give an experiment file{f', such as {written}' * (written.name in stored.info['files'])}."
        elif stored.info["status"] != "complete":
            advice = how_to_finish(stored.path, stored.info)
        raise InputError(f"{stored.path} was made by `{earlier.command}`, not `{kind.kind}`. {advice}")
    if repeats:
        stored.tell_of_changes(earlier.method)
    return earlier.changed(given, stored)


def _is_stored(source: object) -> bool:
    """Whether it names a run, by its folder or its `run.json`."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = as_path(source, "The experiment")
    return path.suffix.lower() == ".json" or os.path.isfile(path / "run.json")  # noqa: PTH113, as Path's own can raise
