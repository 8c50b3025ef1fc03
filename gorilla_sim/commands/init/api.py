"""Writes an example experiment and a strategy, or a score sheet, to start from."""

import os
from pathlib import Path

from gorilla_sim.commands.base.request import Place, as_path, is_on
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import either
from gorilla_sim.strategy.loading import library_folder

STARTERS = {"experiment.toml": "example.toml", "my_strategy.py": "template.py"}
SHEET = {"scores.csv": "scores.csv"}


def init(folder: Place = ".", *, scores: bool = False) -> list[Path]:
    """Writes `experiment.toml` and `my_strategy.py` into the folder, and gives their paths.

    With `scores` it writes only `scores.csv`, a sheet of simulated games. It never overwrites: if a file is there
    already, it raises InputError and writes nothing.
    """
    home = as_path(folder or ".", "folder")
    paths = {home / name: source for name, source in (SHEET if is_on("scores", scores) else STARTERS).items()}
    if taken := [str(path) for path in paths if os.path.lexists(path)]:
        raise InputError(
            f"{' and '.join(taken)} already {'exists' if len(taken) == 1 else 'exist'}, and nothing was written. "
            f"Name another folder, as in `{either('gorilla-sim init fresh', 'init(folder=...)')}`."
        )
    try:
        home.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{folder} is not a folder, and cannot be made one. Name another.") from None
    for path, source in paths.items():
        with path.open("xb") as file:
            file.write((library_folder() / source).read_bytes())
    return list(paths)
