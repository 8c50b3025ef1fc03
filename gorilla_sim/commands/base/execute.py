"""The one way from a command's options to its results."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gorilla_sim.commands.base import PlayOptions, SharedOptions
from gorilla_sim.commands.base.request import Request, as_path, listed_players, request_type, thread_count
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import kept_notices, notice, option
from gorilla_sim.strategy.loading import each_file_once

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results


def execute(options: PlayOptions, *, typed: bool = False) -> "Results":
    """Reads the request, on top of the stored one if it resumes or repeats a run, then plays it and saves it.

    A command that was `typed` prints its answer, and gets a new folder if it has no `out`.
    """
    kind, options = request_type(options.command), _checked(options)
    resumes = _resumes(options)

    def play(request: Request, *, is_first: bool = True) -> "Results":
        from gorilla_sim.commands.base import playing  # only now, so that bad input is refused quickly

        nonlocal options
        options = replace(options, progress=playing.progress_of(options.progress))  # one bar for all that is played
        return playing.play_first(request, options) if is_first else playing.play_command(request, options, typed)

    with kept_notices() as notices:
        with each_file_once():
            request = kind.prepared(options, read=lambda options: _read(kind, options, resumes), play=play)
        for sentence in (*_unused(options), *request.unused(options)):
            notice(sentence)
        results = play(request, is_first=False)
    results.notices = notices
    return results


def _checked(options: PlayOptions) -> PlayOptions:
    """With players in lists."""
    if options.resume and options.overwrite:
        raise InputError(
            f"{option('resume', True)} keeps the earlier run and {option('overwrite', True)} replaces it. "
            "Give one of them."
        )
    if options.resume and options.out is None:
        raise InputError(f"{option('resume', True)} needs {option('out', 'DIR')}, the folder of the run to finish.")
    players: dict[str, Any] = {name: listed_players(getattr(options, name)) or None for name in options.seats()}
    return replace(options, **players, threads=thread_count(options.threads))


def _unused(shared: SharedOptions) -> Iterator[str]:
    if shared.overwrite and shared.out is None:
        yield f"{option('overwrite', True)} has no effect without {option('out', 'DIR')}: nothing is replaced."
    if shared.threads and shared.cluster is not None:
        yield f"{option('threads')} is not used with {option('cluster')}, whose workers have their own threads."


def _resumes(options: PlayOptions) -> bool:
    """Whether there is a run in `out` that is to go on."""
    if not options.resume:
        return False
    from gorilla_sim.store.folder import find_run

    if find_run(as_path(options.out)):
        return True
    if not options.asks_for_a_run():  # most likely a mistyped path
        raise InputError(
            f"There is no run to resume in {options.out}. Check the path, "
            f"or leave out {option('resume', True)} to start one."
        )
    return False


def _read(kind: type[Request], options: PlayOptions, resumes: bool) -> Request:
    source = options.experiment
    if isinstance(source, list | tuple):
        raise InputError(f"`{kind.kind}` takes one experiment, not a list.")
    if repeats := _is_stored(source):
        options = replace(options, experiment=None)
    elif not resumes:
        return kind.read(options)

    from gorilla_sim.commands.base.seating import assume_instant
    from gorilla_sim.commands.base.stored import StoredRun

    named, _ = assume_instant([player for name in options.seats() for player in getattr(options, name) or ()])
    stored = StoredRun(source if repeats else options.out, named, options.trust, options.seats()[-1])
    return stored.request(kind.kind, repeats).changed(options, stored)


def _is_stored(source: object) -> bool:
    """Whether it names a run, by its folder or its `run.json`."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = as_path(source, "The experiment")
    return path.suffix.lower() == ".json" or os.path.isfile(path / "run.json")  # noqa: PTH113, as Path's own can raise
