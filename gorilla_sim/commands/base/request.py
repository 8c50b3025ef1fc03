"""What a command was asked: all that decides its results, typed from when it is read until it is stored."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, TypeVar, cast

from pydantic import PlainSerializer, PrivateAttr

from gorilla_sim.commands import kind_of
from gorilla_sim.commands.base import PlayOptions
from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment, StoredExperiment
from gorilla_sim.experiment.keys import unused_keys
from gorilla_sim.experiment.player import Player
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import BadKeys, Checked, check_range, table_of
from gorilla_sim.inputs.typed import MAX_THREADS, parse_count, quoted
from gorilla_sim.strategy.contract import Strategy

if TYPE_CHECKING:  # these load pandas, and a mistake in a request is answered sooner without it
    from gorilla_sim.commands.base.playing import Measured, Session
    from gorilla_sim.commands.base.stored import StoredRun
    from gorilla_sim.present.document import Report
    from gorilla_sim.store.folder import Folder
    from gorilla_sim.store.results import Results

Given = TypeVar("Given")
Default = TypeVar("Default")

MAX_LISTED = 50  # the most players that any command takes


Stored = Annotated[StoredExperiment, table_of(StoredExperiment), PlainSerializer(StoredExperiment.to_dict)]


class MayChange:
    """Marks a field that `--resume` may change, or some dotted keys of it. Such a change keeps every job's meaning."""

    def __init__(self, *keys: str) -> None:
        self.keys = keys


class Request(Checked):
    """A command gives its fields, `read`, `as_options` and `play`. A field added later needs a default."""

    kind: ClassVar[str]  # its name in `run.json` and in `KINDS`
    results_type: ClassVar["type[Results] | None"] = None  # if its results have more than tables

    @classmethod
    def read(cls, options: Any) -> "Request":
        """The request that the command's options make. Those that name players are lists by now, or None."""
        raise NotImplementedError

    def as_options(self) -> PlayOptions:
        """What `read` makes this request of again. They are the defaults on resuming, and spell its command line.

        Experiments and players are in their stored form, with no strategy loaded.
        """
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
    def title(self) -> str:
        """What a new folder is named after."""
        return self.kind

    @classmethod
    def of(cls, results: "Results") -> Self:
        """The request that gave these results. It loads no strategy, so it cannot be played."""
        return cls(**results.info["request"])

    @classmethod
    def prepared(
        cls, options: Any, read: Callable[[Any], "Request"], play: Callable[["Request"], "Results"]
    ) -> "Request":
        """The request that the options make. One that rests on another's results may `play` that in memory."""
        return read(options)

    @classmethod
    def changeable(cls) -> list[str]:
        """Patterns for the dotted keys that `--resume` may change."""
        marks = ((name, mark) for name, field in cls.model_fields.items() for mark in field.metadata)
        keys = ((name, key) for name, mark in marks if isinstance(mark, MayChange) for key in mark.keys or [""])
        return [f"{name}.{key}" if key else name for name, key in keys]

    def changed(self, options: Any, stored: "StoredRun") -> "Request":
        """This stored request, ready to play, with the given options in place of its own."""
        raise NotImplementedError

    def unused(self, options: Any) -> Iterable[str]:
        """A sentence for each of the given options that has no effect on this request."""
        return ()

    def open(self, folder: "Folder") -> "Results":
        """The results in a folder of this kind."""
        from gorilla_sim.store.results import Results

        return (self.results_type or Results)(folder.info, folder.tables(), folder.path)

    def report(self, results: "Results") -> "Report":
        kind = kind_of(self.kind)
        report: Report = kind.load(kind.report)(results)
        return report


def request_type(name: str) -> type[Request]:
    kind = kind_of(name)
    found: type[Request] = kind.load(kind.request)
    return found


class TableRequest(Request):
    """A request about one experiment."""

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

    def setting(self, *without: str) -> Any:
        """The stored experiment, or all but some of its keys, for `as_options`."""
        return {key: value for key, value in self.experiment.to_dict().items() if key not in without}

    @property
    def seats(self) -> Any:
        """The list of stored players, for `as_options`."""
        return list(self.experiment.players)

    def unused(self, options: Any) -> Iterator[str]:
        return unused_keys(options.set or (), [self.playable], False)

    def changed(self, options: Any, stored: "StoredRun") -> Self:
        if stored.is_only_lent(self.experiment.players):
            options = replace(options, **dict.fromkeys(options.seats()))
        kept = {key: value for key, value in self.as_options().given().items() if key not in options.given()}
        loaded = {key: stored.playable(key, value) for key, value in kept.items()}
        return cast(Self, self.read(replace(options, **loaded)))


# Checks of the options that several commands have.


def or_else(given: Given | None, default: Default) -> Given | Default:
    """An option's value, or the default if it was left out."""
    return default if given is None else given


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
