"""`init`: an example experiment and a strategy, or a score sheet, to start from."""

import os
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from gorilla_sim.commands.base import Flag, Options, Place, takes
from gorilla_sim.errors import InputError
from gorilla_sim.inputs.caller import command_line, either

STARTERS = {"experiment.toml": "example.toml", "my_strategy.py": "template.py"}
SHEET = {"scores.csv": "scores.csv"}


@dataclass(frozen=True)
class InitOptions(Options):
    """Write an example experiment and a strategy to start from.

    It writes experiment.toml and my_strategy.py, or with --scores only scores.csv, and never overwrites a file.

    Examples:

        gorilla-sim init ideas
        gorilla-sim init --scores
    """

    command = "init"

    folder: Annotated[Place, Flag("DIR", "Where to write.  [default: this folder]", parse=Path)] = "."
    _: KW_ONLY
    scores: Annotated[bool, Flag("--scores", "Write an example score sheet instead.")] = False


@takes(InitOptions)
def init(options: InitOptions) -> list[Path]:
    """Writes `experiment.toml` and `my_strategy.py` into the folder, and gives their paths.

    With `scores` it writes only `scores.csv`, a sheet of simulated games. It never overwrites: if a file is there
    already, it raises InputError and writes nothing.
    """
    from gorilla_sim.commands.base.request import as_path
    from gorilla_sim.strategy.loading import library_folder

    home = as_path(options.folder or ".", "folder")
    paths = {home / name: source for name, source in (SHEET if options.scores else STARTERS).items()}
    if taken := [str(path) for path in paths if os.path.lexists(path)]:
        raise InputError(
            f"{' and '.join(taken)} already {'exists' if len(taken) == 1 else 'exist'}, and nothing was written. "
            f"Name another folder, as in `{either('gorilla-sim init fresh', 'init(folder=...)')}`."
        )
    try:
        home.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{options.folder} is not a folder, and cannot be made one. Name another.") from None
    for path, source in paths.items():
        with path.open("xb") as file:
            file.write((library_folder() / source).read_bytes())
    return list(paths)


def main(options: InitOptions) -> None:
    paths = [command_line([path]) for path in init(**vars(options))]
    if options.scores:
        print(f"Wrote {paths[0]}. Its games are simulated: put your own in their place, and try:\n")
        print(*(f"    gorilla-sim {command} {paths[0]}" for command in ("handicap", "advise", "fit")), sep="\n")
    else:
        print(f"Wrote {paths[0]} and {paths[1]}. Edit them, and try:\n")
        print(f"    gorilla-sim run {paths[0]}\n    gorilla-sim strategies --check {paths[1]}")
