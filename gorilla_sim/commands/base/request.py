"""What a command was asked: all that decides its results, typed from when it is read until it is stored."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, cast

from pydantic import PlainSerializer, PrivateAttr

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment, StoredExperiment
from gorilla_sim.experiment.keys import unused_keys
from gorilla_sim.experiment.player import Player
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import BadKeys, Checked, check_range, table_of
from gorilla_sim.inputs.typed import MAX_THREADS, parse_count, quoted
from gorilla_sim.strategy.contract import Strategy

if TYPE_CHECKING:
    from gorilla_sim.commands.base.playing import Measured, Session
    from gorilla_sim.commands.base.stored import StoredRun
    from gorilla_sim.present.document import Report
    from gorilla_sim.store.results import Results


# The arguments that commands share, and their checks.

MAX_LISTED = 50  # the most players that any command takes

Place = str | os.PathLike[str]
Count = int | str | None  # such as 1000 or "1M"
Keys = Mapping[str, object] | None  # dotted keys of an experiment, with their values


@dataclass
class Shared:
    """Where and how to play. None of these changes a result."""

    out: Place | None
    overwrite: bool
    resume: bool
    trust: bool
    threads: int | None
    cluster: object
    plots: bool
    progress: Any  # true, false, or a Progress

    def __post_init__(self) -> None:
        for name in "overwrite", "resume", "trust", "plots", "progress":
            is_on(name, getattr(self, name))
        if self.resume and self.overwrite:
            raise InputError(
                f"{option('resume', True)} keeps the earlier run and {option('overwrite', True)} replaces it. "
                "Give one of them."
            )
        if self.resume and self.out is None:
            raise InputError(f"{option('resume', True)} needs {option('out', 'DIR')}, the folder of the run to finish.")
        self.threads = thread_count(self.threads)

    def unused(self) -> Iterator[str]:
        if self.overwrite and self.out is None:
            yield f"{option('overwrite', True)} has no effect without {option('out', 'DIR')}: nothing is replaced."
        if self.threads and self.cluster is not None:
            yield f"{option('threads')} is not used with {option('cluster')}, whose workers have their own threads."


@contextmanager
def under(name: str) -> Iterator[None]:
    """Names the argument that a mistake is in."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def is_on(keyword: str, value: object) -> bool:
    """Whether a switch is on. Text that means no is refused, since Python would take it for true."""
    if isinstance(value, str) and value.strip().lower() in ("no", "n", "false", "off", "0", "none"):
        raise InputError(f"{keyword}: expected True or False, not {quoted(value)}.")
    return bool(value)


def count_for(keyword: str, value: object, low: int, high: int) -> int:
    with under(option(keyword)):
        return check_range(value, low, high, parse_count)


def thread_count(threads: object) -> int | None:
    return None if threads is None else count_for("threads", threads, 1, MAX_THREADS)


def as_path(place: object, what: str = "") -> Path:
    if not isinstance(place, str | os.PathLike) or not os.fspath(place) or "\0" in str(place):
        raise InputError(f"{what or option('out')}: expected the path of a folder, not {quoted(place)}.")
    return Path(os.path.expanduser(place))  # noqa: PTH111, as Path's own raises for an unknown user


def listed_players(players: Any) -> list[AnyPlayer]:
    """None, one or several. It stops at one too many, so that an endless supply is refused like any long one."""
    several = isinstance(players, Iterable) and not isinstance(players, str | Mapping | Player)
    return list(islice(players, MAX_LISTED + 1)) if several else [] if players is None else [players]


Arguments = dict[str, Any]  # a command's own, by keyword
Stored = Annotated[StoredExperiment, table_of(StoredExperiment), PlainSerializer(StoredExperiment.to_dict)]
KINDS: dict[str, type["Request"]] = {}  # those that have been imported


class MayChange:
    """Marks a field that `--resume` may change, or some dotted keys of it. Such a change keeps every job's meaning."""

    def __init__(self, *keys: str) -> None:
        self.keys = keys


class Request(Checked):
    """A command gives its fields, `read`, `arguments` and `play`. A field added later needs a default."""

    kind: ClassVar[str]  # in `run.json`; unless it says otherwise, the name of its command
    positional: ClassVar[str | None] = None  # the argument that is typed without a flag
    seats: ClassVar[tuple[str, ...]] = ()  # the arguments that name players. `read` gets each as a list
    bare_names: ClassVar[bool] = False  # whether a name alone is a player, as in `-p Mum`
    needs: ClassVar[tuple[str, ...]] = ()  # with none of these (by default, of any), it asks for no new run
    reported_by: ClassVar[str] = "report"  # the module in its folder that has `report_of(results)`

    # For tables that `open` works out from the checkpoints: the job that counts as its games, and any bulky facts.
    derived: ClassVar[bool] = False
    main_job: ClassVar[str | None] = None
    beside: ClassVar[tuple[str, ...]] = ()

    if TYPE_CHECKING:
        read: ClassVar[Callable[..., "Request"]]  # a class method: the request that these arguments make

    def __init_subclass__(cls, **keys: Any) -> None:
        super().__init_subclass__(**keys)
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    def arguments(self) -> Arguments:
        """What `read` makes this request of again. They are the defaults on resuming, and spell its command line."""
        raise NotImplementedError

    def play(self, session: "Session") -> "Measured":
        """The tables, the main one first, and the facts for `run.json`."""
        raise NotImplementedError

    def strategies(self) -> Sequence[Strategy]:
        """Those that it plays, which are recorded with the run."""
        raise NotImplementedError

    @property
    def method(self) -> int:
        """Raise it when a job's key comes to mean other games. Unfinished runs of another method start again."""
        return 1

    @property
    def command(self) -> str:
        """The command's name, which is also that of its folder."""
        return type(self).__module__.split(".")[-2]

    @property
    def title(self) -> str:
        """What a new folder is named after."""
        return self.kind

    @classmethod
    def of(cls, results: "Results") -> Self:
        """The request that gave these results. It loads no strategy, so it cannot be played."""
        return cls(**results.info["request"])

    @classmethod
    def prepared(
        cls, given: Arguments, read: Callable[[Arguments], "Request"], play: Callable[["Request"], "Results"]
    ) -> "Request":
        """The request that the given arguments make. One that rests on another's results may `play` that in memory."""
        return read(given)

    @classmethod
    def together(cls, sources: Sequence[object], read: Callable[[object], "Request"]) -> "Request":
        """The request for a list of experiments."""
        raise InputError(f"`{cls.kind}` takes one experiment, not a list.")

    @classmethod
    def changeable(cls) -> list[str]:
        """Patterns for the dotted keys that `--resume` may change."""
        marks = ((name, mark) for name, field in cls.model_fields.items() for mark in field.metadata)
        keys = ((name, key) for name, mark in marks if isinstance(mark, MayChange) for key in mark.keys or [""])
        return [f"{name}.{key}" if key else name for name, key in keys]

    def changed(self, given: Arguments, stored: "StoredRun") -> "Request":
        """This stored request, ready to play, with the given arguments in place of its own."""
        raise NotImplementedError

    def unused(self, given: Arguments) -> Iterable[str]:
        """A sentence for each of the given arguments that has no effect on this request."""
        return ()

    def open(self, path: Path, info: dict[str, Any]) -> "Results":
        """The results in a folder of this kind."""
        from gorilla_sim.store.reading import read_tables

        return self.results_type()(info, read_tables(path, info), path)

    def results_type(self) -> type["Results"]:
        from gorilla_sim.store.results import Results

        return Results

    def report(self, results: "Results") -> "Report":
        report: Report = import_module(f"gorilla_sim.commands.{self.command}.{self.reported_by}").report_of(results)
        return report


class TableRequest(Request):
    """A request about one experiment."""

    has_curves: ClassVar[bool] = False  # whether it uses the experiment's `risk`

    experiment: Annotated[Stored, MayChange("games", "name", "risk.*")]
    _playable: Experiment = PrivateAttr()

    @classmethod
    def about(cls, experiment: Experiment, /, **keys: object) -> Self:
        """The request, for `read` to return. A mistake in one of the other fields names the argument."""
        try:
            request = cls(experiment=experiment.stored(), **keys)
        except BadKeys as error:
            raise BadKeys(each._replace(origin=option(each.key[0]), key=()) for each in error.mistakes) from None
        request._playable = experiment
        return request

    @property
    def playable(self) -> Experiment:
        """The experiment with its strategies loaded. A request that was read from a folder has none."""
        return self._playable

    def strategies(self) -> Sequence[Strategy]:
        return [player.strategy for player in self.playable.players]

    def arguments(self) -> Arguments:
        return {"experiment": self.experiment.to_dict()}

    def unused(self, given: Arguments) -> Iterator[str]:
        return unused_keys(given.get("set", ()), [self.playable], self.has_curves)

    def changed(self, given: Mapping[str, Any], stored: "StoredRun") -> Self:
        if stored.is_only_lent(self.experiment.players):
            given = {key: value for key, value in given.items() if key not in self.seats}
        kept = {key: value for key, value in self.arguments().items() if key not in given and value is not None}
        return cast(Self, self.read(**{key: stored.playable(key, value) for key, value in kept.items()}, **given))
