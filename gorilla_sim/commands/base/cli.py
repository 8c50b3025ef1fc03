"""What the commands that play games have in common: their last flags, and how they begin and end."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

from gorilla_sim.commands.base import options
from gorilla_sim.errors import InputError

if TYPE_CHECKING:
    from gorilla_sim.store.results import Results

SHARED = {  # each flag, and its value when it is not given
    "seed": (options.Seed, None),
    "set": (options.Set, None),
    "out": (options.Out, None),
    "no_plots": (options.NoPlots, False),
    "overwrite": (options.Overwrite, False),
    "resume": (options.Resume, False),
    "trust": (options.Trust, False),
    "threads": (options.Threads, None),
    "cluster": (options.Cluster, None),
}


def plays_games(command: Callable[..., "Results"]) -> Callable[..., None]:
    """Gives a command the shared flags, as `**shared` keywords for its public function, and prints its results."""

    @wraps(command)
    def whole(*, set: list[str] | None, no_plots: bool, **flags: Any) -> None:
        from gorilla_sim.experiment.settings import parse_set
        from gorilla_sim.plugins.files import each_file_once

        if flags["resume"] and flags["out"] is None:
            raise InputError("--resume needs --out DIR, the folder of the run to finish.")
        with each_file_once():
            results = command(**flags, set=parse_set(set or []), plots=not no_plots, progress=True)

        from gorilla_sim.commands.base.registry import report_of
        from gorilla_sim.present.terminal import show

        show(results, report_of(results))

    *own, _ = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=flag, default=default)
        for name, (flag, default) in SHARED.items()
    ]
    # Typer reads the flags from these two.
    whole.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    whole.__annotations__ = {flag.name: flag.annotation for flag in (*own, *shared)}
    return whole


def with_folder(shared: dict[str, Any], name: str) -> dict[str, Any]:
    """Without `--out`, the results go to a new folder of that name under `runs/`."""
    from gorilla_sim.store.folder import new_folder

    return shared | {"out": shared["out"] or new_folder(name)}
