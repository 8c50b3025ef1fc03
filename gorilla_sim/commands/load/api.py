"""Opens a run's folder."""

import warnings

from gorilla_sim.commands.base.registry import how_to_finish, open_run
from gorilla_sim.commands.base.request import Place
from gorilla_sim.commands.base.stored import run_folder
from gorilla_sim.store.results import Results


def load(folder: Place) -> Results:
    """The results that any command stored in `folder`. It plays nothing, and runs no strategy.

    A run that was stopped, or is still going, opens with a warning and the games saved so far.
    """
    results = open_run(path := run_folder(folder))
    if not results.complete:
        held = f"{results.path} is partial: it holds {results.info['games']:,} games so far."
        warnings.warn(f"{held} {how_to_finish(path, results.info)}", stacklevel=2)
    return results
