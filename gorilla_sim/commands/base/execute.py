"""The one way from a command's options to its results."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gorilla_sim.commands.base.options import PlayOptions, SharedOptions
from gorilla_sim.commands.base.registry import how_to_finish, request_type, stored_request
from gorilla_sim.commands.base.request import Request, as_path, is_on, listed_players, thread_count
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import kept_notices, notice, option
from gorilla_sim.strategy.loading import each_file_once

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results


def execute(options: PlayOptions, *, in_new_folder: bool = False) -> "Results":
    """Reads the request, on top of the stored one if it resumes or repeats a run, then plays it and saves it.

    With `in_new_folder`, a run with no `out` gets one.
    """
    kind, options = request_type(options.command), _checked(options)
    resumed = _resumed(options)
    with kept_notices() as notices:
        with each_file_once():
            request = kind.prepared(
                options,
                read=lambda options: _read(kind, options, resumed),
                play=lambda first: _play(first, replace(options, out=None, resume=False), in_new_folder=False),
            )
        for sentence in (*_unused(options), *request.unused(options)):
            notice(sentence)
        results = _play(request, options, in_new_folder)
    results.notices = notices
    return results


def _play(request: Request, shared: SharedOptions, in_new_folder: bool) -> "Results":
    from gorilla_sim.commands.base.playing import play
    from gorilla_sim.store.folder import new_folder

    return play(request, replace(shared, out=new_folder(request.title)) if in_new_folder and not shared.out else shared)


def _checked(options: PlayOptions) -> PlayOptions:
    """With each switch true or false, and players in lists."""
    switches: dict[str, Any] = {name: is_on(name, getattr(options, name)) for name in options.switches()}
    switches["progress"] = options.progress  # which may also be an object that shows it
    if options.resume and options.overwrite:
        raise InputError(
            f"{option('resume', True)} keeps the earlier run and {option('overwrite', True)} replaces it. "
            "Give one of them."
        )
    if options.resume and options.out is None:
        raise InputError(f"{option('resume', True)} needs {option('out', 'DIR')}, the folder of the run to finish.")
    players: dict[str, Any] = {name: listed_players(getattr(options, name)) or None for name in options.seats()}
    return replace(options, **switches, **players, threads=thread_count(options.threads))


def _unused(shared: SharedOptions) -> Iterator[str]:
    if shared.overwrite and shared.out is None:
        yield f"{option('overwrite', True)} has no effect without {option('out', 'DIR')}: nothing is replaced."
    if shared.threads and shared.cluster is not None:
        yield f"{option('threads')} is not used with {option('cluster')}, whose workers have their own threads."


def _resumed(options: PlayOptions) -> object:
    """The folder whose run is to go on, if there is one."""
    if not options.resume:
        return None
    from gorilla_sim.store.folder import find_run

    if find_run(as_path(options.out)):
        return options.out
    if not options.asks_for_a_run():  # most likely a mistyped path
        raise InputError(
            f"There is no run to resume in {options.out}. Check the path, "
            f"or leave out {option('resume', True)} to start one."
        )
    return None


def _read(kind: type[Request], options: PlayOptions, resumed: object) -> Request:
    source = options.experiment
    if isinstance(source, list | tuple):
        return kind.together(source, lambda each: _read(kind, replace(options, experiment=each), resumed))
    if repeats := _is_stored(source):
        options = replace(options, experiment=None)
    elif not resumed:
        return kind.read(options)

    from gorilla_sim.commands.base.stored import StoredRun

    named = kind.seated([player for name in options.seats() for player in getattr(options, name) or ()])
    stored = StoredRun(source if repeats else resumed, named, options.trust, options.seats()[-1])
    earlier = stored_request(stored.path, stored.info)
    if earlier.command != kind.kind:
        advice = f"Use `{earlier.command}` for it."
        if repeats:
            written = stored.path / "experiment.toml"
            example = f", such as {written}" if written.name in stored.info["files"] else ""
            advice = f"Give an experiment file{example}."
        elif stored.info["status"] != "complete":
            advice = how_to_finish(stored.path, stored.info)
        raise InputError(f"{stored.path} was made by `{earlier.command}`, not `{kind.kind}`. {advice}")
    if repeats:
        stored.tell_of_changes(earlier.method)
    return earlier.changed(options, stored)


def _is_stored(source: object) -> bool:
    """Whether it names a run, by its folder or its `run.json`."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = as_path(source, "The experiment")
    return path.suffix.lower() == ".json" or os.path.isfile(path / "run.json")  # noqa: PTH113, as Path's own can raise
