"""The flags that commands share, each defined once, so that they read and fail alike everywhere."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import MAX_GAMES, MAX_SEED, MAX_THREADS, parse_count, quoted
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS

EXPERIMENT_BY_FLAG = "To take the rules and tempos from a file, put --experiment before it."


def parsed(*names: str, parse: Callable[[str], object], metavar: str, help: str, offer: Sequence[str] = ()) -> Any:
    """A flag read by `parse`, whose InputError is reported under the flag's name. A shell completes it from `offer`."""

    def parser(text: str) -> object:
        try:
            return parse(text)
        except InputError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(*names, parser=parser, metavar=metavar, help=help, autocompletion=lambda: list(offer))


def count(*names: str, least: int = 1, most: int = MAX_GAMES, metavar: str = "N", help: str) -> Any:
    """A flag for a whole number, typed in any usual way."""

    def parse(text: str) -> int:
        from gorilla_sim.inputs.checking import check_range

        return check_range(text, least, most, parse_count)

    return parsed(*names, parse=parse, metavar=metavar, help=help)


def choice(*names: str, choices: tuple[str, ...], help: str) -> Any:
    """A flag for one of a few words."""

    def parse(text: str) -> str:
        from gorilla_sim.inputs.checking import pick

        return pick(text, choices, "choice")

    return parsed(*names, parse=parse, metavar="|".join(choices), help=help, offer=choices)


def check_specs(*specs: str | None) -> None:
    """`run` takes an experiment file in the place where other commands take a strategy."""
    for spec in specs:
        if spec and spec.lower().endswith(".toml"):
            raise InputError(f"{quoted(spec)} is not a strategy. {EXPERIMENT_BY_FLAG}")


def _strategy_names() -> list[str]:
    from gorilla_sim.strategy.loading import catalogue

    return list(catalogue(installed=False))


Players = Annotated[
    list[str] | None,
    typer.Option(
        "--player",
        "-p",
        metavar="SPEC",
        autocompletion=_strategy_names,
        help="A player, as [NAME=]STRATEGY[:ARG,...][@TEMPO], such as Ann=hold_seconds:2@child. Once for each player.",
    ),
]
ExperimentFile = Annotated[
    Path | None, typer.Option("--experiment", metavar="FILE", help="Take the rules and tempos from an experiment file.")
]
FileOrSheet = Annotated[
    Path | None, typer.Argument(metavar="FILE", help="An experiment file, or a score sheet to fit first.")
]
Games = Annotated[int | None, count("--games", "-n", help="How many games to play, such as 50000, 1e6 or 1M.")]
Seed = Annotated[
    int | None,
    count("--seed", least=0, most=MAX_SEED, metavar="S", help="The same seed gives the same numbers.  [default: 1]"),
]
TableSize = Annotated[
    int | None, count("--table-size", least=MIN_PLAYERS, most=MAX_PLAYERS, help="Players at the table.  [default: 4]")
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override one key, such as rules.min_path=2. Once for each key."),
]
Threads = Annotated[
    int | None,
    count("--threads", most=MAX_THREADS, metavar="T", help="Threads to play on.  [default: every core allowed]"),
]
Out = Annotated[
    Path | None,
    typer.Option("--out", "-o", metavar="DIR", help="The folder for the results.  [default: a new one under runs/]"),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the earlier run in --out.")]
Resume = Annotated[bool, typer.Option("--resume", help="Finish the run in --out, playing only what it lacks.")]
Trust = Annotated[bool, typer.Option("--trust", help="Load the strategy files that a stored run names.")]
Cluster = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
]
NoPlots = Annotated[bool, typer.Option("--no-plots", help="Write the tables only.")]
