"""What the commands that play games have in common: their last flags, and how they begin and end."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from gorilla_sim.commands.base import options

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


def plays_games(command: Callable[..., dict[str, Any] | None]) -> Callable[..., None]:
    """Makes a command of a function that has its own flags and its help, and is named as its folder is.

    The flags are named as the arguments of its request's `read`. Where they differ, the function returns those.
    """

    @wraps(command)
    def whole(*, set: list[str] | None, no_plots: bool, **flags: Any) -> None:
        shared = {name: flags.pop(name) for name in SHARED if name in flags}
        arguments = command(**flags) or flags

        from gorilla_sim.commands.base.execute import execute
        from gorilla_sim.commands.base.registry import report_of, request_type
        from gorilla_sim.experiment.keys import parse_set

        shared |= {"set": parse_set(set) if set else None, "plots": not no_plots, "progress": True}
        results = execute(request_type(command.__name__), arguments | shared, in_new_folder=True)

        from gorilla_sim.present.terminal import show

        show(results, report_of(results))

    own = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=flag, default=default)
        for name, (flag, default) in SHARED.items()
    ]
    # Typer reads the flags from these two.
    whole.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    whole.__annotations__ = {flag.name: flag.annotation for flag in (*own, *shared)}
    return whole
