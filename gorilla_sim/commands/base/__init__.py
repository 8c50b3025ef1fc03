"""What the commands share. Here: how a command declares its options, and the options that they have in common.

An option is a field of a dataclass. The field is the keyword of the command's function, and its `Flag` is how it is
typed. `--help` imports this module and every command's options, so nothing heavy is imported with them.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cache, wraps
from inspect import get_annotations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, ParamSpec, TypeVar, cast

from gorilla_sim.errors import InputError
from gorilla_sim.inputs.typed import MAX_GAMES, MAX_SEED, MAX_THREADS, parse_count, quoted
from gorilla_sim.model.terms import MAX_PLAYERS, MIN_PLAYERS

if TYPE_CHECKING:
    from gorilla_sim.experiment.experiment import AnyPlayer
    from gorilla_sim.experiment.reading import Source
    from gorilla_sim.runner import Progress
    from gorilla_sim.sheets.cells import Spreadsheet

EXPERIMENT_BY_FLAG = "To take the rules and tempos from a file, put --experiment before it."

Place = str | os.PathLike[str]
Count = int | str | None  # such as 1000 or "1M"
Keys = Mapping[str, object] | None  # dotted keys of an experiment, with their values

Keywords = ParamSpec("Keywords")
Filled = TypeVar("Filled")
Answer = TypeVar("Answer")


@dataclass(frozen=True, repr=False)
class Flag:
    """How an option is typed: `--games -n N` takes a value, `--resume` is a switch, and `FILE` is the argument."""

    usage: str
    help: str
    _: KW_ONLY
    parse: Callable[[str], object] = str  # an InputError is reported under the flag's name
    gather: Callable[[list[Any]], object] | None = None  # for a flag that adds up: makes one value of them all
    offer: Callable[[], list[str]] | None = None  # what a shell completes it with
    names_players: bool = False

    @property
    def names(self) -> list[str]:
        return [word for word in self.usage.split() if word.startswith("-")]

    @property
    def metavar(self) -> str:
        return " ".join(word for word in self.usage.split() if not word.startswith("-"))

    def __repr__(self) -> str:
        return self.usage


def count(usage: str, help: str, *, least: int = 1, most: int = MAX_GAMES) -> Flag:
    """A flag for a whole number, typed in any usual way."""

    def parse(text: str) -> int:
        from gorilla_sim.inputs.checking import check_range

        return check_range(text, least, most, parse_count)

    return Flag(usage, help, parse=parse)


def choice(name: str, choices: Sequence[str], help: str) -> Flag:
    """A flag for one of a few words."""

    def parse(text: str) -> str:
        from gorilla_sim.inputs.checking import pick

        return pick(text, choices, "choice")

    return Flag(f"{name} {'|'.join(choices)}", help, parse=parse, offer=lambda: list(choices))


def specs(usage: str, help: str) -> Flag:
    """A flag that names a player, and is given once for each."""
    return Flag(usage, help, gather=list, offer=_strategy_names, names_players=True)


def not_a_file(spec: str) -> str:
    """`run` takes an experiment file in the place where other commands take a strategy."""
    if spec.lower().endswith(".toml"):
        raise InputError(f"{quoted(spec)} is not a strategy. {EXPERIMENT_BY_FLAG}")
    return spec


def _strategy_names() -> list[str]:
    from gorilla_sim.strategy.loading import catalogue

    return list(catalogue())


def _keys(texts: list[str]) -> Keys:
    from gorilla_sim.experiment.keys import parse_set

    return parse_set(texts)


Players = Annotated[
    "Iterable[AnyPlayer] | None",
    specs(
        "--player -p SPEC",
        "A player, as [NAME=]STRATEGY[:ARG,...][@TEMPO], such as Ann=hold_seconds:2@child. Once for each player.",
    ),
]
ExperimentFile = Annotated[
    "Source", Flag("--experiment FILE", "Take the rules and tempos from an experiment file.", parse=Path)
]
TableSize = Annotated[
    Count, count("--table-size N", "Players at the table.  [default: 4]", least=MIN_PLAYERS, most=MAX_PLAYERS)
]
Games = Annotated[Count, count("--games -n N", "How many games to play, such as 50000, 1e6 or 1M.")]
Seed = Annotated[
    Count, count("--seed S", "The same seed gives the same numbers.  [default: 1]", least=0, most=MAX_SEED)
]
Threads = Annotated[
    int | None, count("--threads T", "Threads to play on.  [default: every core allowed]", most=MAX_THREADS)
]
Details = Annotated[bool, Flag("--details", "Print all that the page has, and not only the answer.")]
Trust = Annotated[bool, Flag("--trust", "Load the strategy files that a stored run names.")]


@dataclass(frozen=True)
class Options:
    """The options of one command. A subclass's docstring is the command's `--help`."""

    command: ClassVar[str]

    @classmethod
    @cache
    def flags(cls) -> dict[str, tuple[Flag, ...]]:
        """The ways of typing each option, the command's own first. One that only Python can give has none."""
        declared = (name for each in cls.__mro__ for name in get_annotations(each))
        types = {field.name: field.type for field in fields(cls)}
        return {name: getattr(types[name], "__metadata__", ()) for name in declared if name in types}

    @classmethod
    @cache
    def switches(cls) -> dict[str, bool]:
        """The options that are on or off, each with its default."""
        return {field.name: field.default for field in fields(cls) if isinstance(field.default, bool)}


@dataclass(frozen=True, kw_only=True)
class SharedOptions(Options):
    """Where and how to play. None of these changes a result."""

    out: Annotated[
        Place | None, Flag("--out -o DIR", "The folder for the results.  [default: a new one under runs/]", parse=Path)
    ] = None
    plots: Annotated[bool, Flag("--no-plots", "Write the tables only.")] = True
    details: Details = False
    overwrite: Annotated[bool, Flag("--overwrite", "Replace the earlier run in --out.")] = False
    resume: Annotated[bool, Flag("--resume", "Finish the run in --out, playing only what it lacks.")] = False
    trust: Trust = False
    threads: Threads = None
    cluster: Annotated[object, Flag("--cluster ADDRESS", "Play on the workers of this Dask scheduler.")] = None
    progress: "bool | Progress" = False


@dataclass(frozen=True, kw_only=True)
class PlayOptions(SharedOptions):
    """The options of a command that plays games. One that is left at its default is taken from a stored run."""

    needs: ClassVar[tuple[str, ...]] = ()  # a new run needs one of these, if there are any

    experiment: Any = None  # each command says what it takes
    games: Games = None
    seed: Seed = None
    set: Annotated[
        Keys, Flag("--set KEY=VALUE", "Override one key, such as rules.min_path=2. Once for each key.", gather=_keys)
    ] = None

    def given(self) -> dict[str, Any]:
        """Those that decide the results, and were not left out."""
        left_out = {field.name for field in fields(self) if getattr(self, field.name) is field.default}
        left_out |= {field.name for field in fields(SharedOptions)}
        return {name: getattr(self, name) for name in self.flags() if name not in left_out}

    def asks_for_a_run(self) -> bool:
        """Whether enough is given to start one. If not, `--resume` must find one."""
        return any(name in self.needs or not self.needs for name in self.given())

    @classmethod
    def seats(cls) -> list[str]:
        """The options that name players."""
        return [name for name, flags in cls.flags().items() if any(flag.names_players for flag in flags)]


@dataclass(frozen=True, kw_only=True)
class SheetOptions(Options):
    """The options of a command that takes a score sheet."""

    playing: Annotated[
        str | Iterable[str] | None,
        Flag("--playing NAMES", "Who of the sheet sits down, as in Mum,Ben.  [default: those of the latest game]"),
    ] = None
    columns: Annotated[
        str | Iterable[str] | None,
        Flag("--columns NAMES", "The players' columns, where the sheet leaves that in doubt."),
    ] = None
    any_totals: Annotated[
        bool, Flag("--any-totals", "Go on, although the rules would seldom give the sheet's totals.")
    ] = False


@dataclass(frozen=True)
class FamilyOptions(PlayOptions, SheetOptions):
    """The options of a command that answers for a real table."""

    needs = "experiment", "players"

    experiment: Annotated[
        "Source | Spreadsheet", Flag("FILE", "An experiment file, or a score sheet to fit first.", parse=Path)
    ] = None
    _: KW_ONLY
    players: Players = None


def _is_on(keyword: str, value: object) -> bool:
    """Whether a switch is on. Text that means no is refused, since Python would take it for true."""
    if isinstance(value, str) and value.strip().lower() in ("no", "n", "false", "off", "0", "none"):
        raise InputError(f"{keyword}: expected True or False, not {quoted(value)}.")
    return bool(value)


def takes(options: Callable[Keywords, Filled]) -> Callable[[Callable[[Filled], Answer]], Callable[Keywords, Answer]]:
    """Makes the public function of a command: it has a keyword for each option, for type checkers and for `help`."""

    def decorate(function: Callable[[Filled], Answer]) -> Callable[Keywords, Answer]:
        declared = cast(type[Options], options)

        @wraps(function, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
        def public(*args: Keywords.args, **keywords: Keywords.kwargs) -> Answer:
            switches = {name: _is_on(name, value) for name, value in keywords.items() if name in declared.switches()}
            if not isinstance(keywords.get("progress"), str):  # it may be an object that shows it
                switches.pop("progress", None)
            return function(cast(Any, options)(*args, **keywords | switches))

        fill = vars(options)["__init__"]  # which `help` shows, and Python names for a wrong keyword
        fill.__annotations__["return"], fill.__qualname__ = function.__annotations__["return"], function.__name__
        public.__wrapped__ = options  # type: ignore[assignment]
        return public

    return decorate
