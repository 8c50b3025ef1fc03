"""What `run` was asked to play: one experiment, or a batch of them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, cast

from pydantic import BeforeValidator

from gorilla_sim.commands.base.request import MayChange, Request, Stored, count_for, listed_players
from gorilla_sim.commands.fit.family import FitsFirst
from gorilla_sim.commands.run import RunOptions
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.keys import unused_keys
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import BadKeys, pick, table_of
from gorilla_sim.inputs.typed import KEEPS, MAX_GAMES, check_precision, fold_key, quoted
from gorilla_sim.strategy.contract import Strategy

if TYPE_CHECKING:
    from gorilla_sim.commands.base.playing import Measured, Session
    from gorilla_sim.commands.base.stored import StoredRun
    from gorilla_sim.store.folder import Folder
    from gorilla_sim.store.results import Results


class RunRequest(FitsFirst):
    """What needs pandas is imported only once the request has proved good, so that a slip is answered at once."""

    kind = "run"

    experiment: Annotated[Stored, MayChange("games", "name", "risk.games")]
    keep: Annotated[str, BeforeValidator(lambda keep: pick(keep, KEEPS, "choice"))] = "games"
    precision: Annotated[float | None, BeforeValidator(check_precision), MayChange()] = None

    @classmethod
    def read(cls, options: RunOptions) -> "RunRequest":
        # Under a spelling of their own, so that they clash with the same keys in `set` and do not replace them.
        situations = _situations(options.situation)
        own: dict[str, object] = {f"Risk.situations.{name}": text for name, text in situations.items()}
        if options.risk_games is not None:
            own["Risk.games"] = count_for("risk_games", options.risk_games, 0, MAX_GAMES)
        keys = options.set
        if own and isinstance(keys, Mapping | None):
            keys = {**(keys or {}), **own}
        source = cast(Source, options.experiment)  # a list is read one by one
        try:
            table = read_experiment(
                source, players=listed_players(options.players), games=options.games, seed=options.seed, set=keys
            )
        except BadKeys as error:
            raise BadKeys(
                each._replace(origin=option("situation"), key=each.key[2:])
                if situations and each.key[:2] == ("risk", "situations") and each.origin in ("--set", option("set"))
                else each
                for each in error.mistakes
            ) from None
        return cls.about(table, keep=options.keep, precision=options.precision)

    @classmethod
    def prepared(
        cls, options: RunOptions, read: Callable[[RunOptions], Request], play: Callable[[Request], "Results"]
    ) -> Request:
        request = super().prepared(options, partial(_one_or_a_batch, read), play)
        if not options.solve:
            return request
        if not isinstance(request, BatchRequest) or len(request.runs) < 2:
            raise InputError(
                f"{option('solve', True)} tells what changes from one experiment to another, so give at least two. "
                "For the best way to play at one table, use `solve`."
            )
        return BatchRequest(runs=request.runs, solve=True)

    @property
    def title(self) -> str:
        return self.experiment.name

    def as_options(self) -> RunOptions:
        return RunOptions(self.setting(), keep=self.keep, precision=self.precision)

    def unused(self, options: RunOptions) -> Iterator[str]:
        yield from unused_keys(options.set or (), [self.playable], True)
        games, replayed = self.experiment.games, self.experiment.risk.games
        if options.risk_games is not None and replayed > games:
            yield f"{option('risk_games')} is cut to {games:,}, since only the games that are played can be replayed."
        if options.situation is not None and not replayed:
            yield f"{option('situation')} is not used with {option('risk_games', 0)}, which skips the curves."

    def play(self, session: "Session") -> "Measured":
        from gorilla_sim.commands.run.compute import play_run

        return play_run(self, session)

    def open(self, folder: "Folder") -> "Results":
        from gorilla_sim.commands.run.compute import open_one

        return open_one(self.experiment, folder)


class BatchRequest(Request):
    kind = "batch"

    runs: dict[str, Annotated[RunRequest, table_of(RunRequest)]]  # by the names of their subfolders
    solve: bool = False

    @classmethod
    def changeable(cls) -> list[str]:
        return ["solve", *(f"runs.*.{pattern}" for pattern in RunRequest.changeable())]

    def changed(self, options: RunOptions, stored: "StoredRun") -> Request:
        runs = list(self.runs.values())
        if options.experiment is not None:  # one of a list, which takes its other options from the first
            return runs[0].changed(options, stored)
        if stored.is_only_lent(*(run.experiment.players for run in runs)):
            options = replace(options, players=())
        changed = {name: run.changed(options, stored) for name, run in self.runs.items()}
        return BatchRequest(runs=changed, solve=self.solve)

    def as_options(self) -> RunOptions:
        return RunOptions()  # no flags can say several experiments

    def unused(self, options: RunOptions) -> list[str]:
        first, *others = (list(run.unused(options)) for run in self.runs.values())
        return [text for text in first if all(text in texts for texts in others)]

    def strategies(self) -> Sequence[Strategy]:
        return [strategy for run in self.runs.values() for strategy in run.strategies()]

    def play(self, session: "Session") -> "Measured":
        from gorilla_sim.commands.run.compute import play_batch

        return play_batch(self.runs, session, lambda name: session.play_part(self.runs[name], name), self.solve)

    def open(self, folder: "Folder") -> "Results":
        from gorilla_sim.commands.run.compute import open_batch

        return open_batch(folder)


def _one_or_a_batch(read: Callable[[RunOptions], Request], options: RunOptions) -> Request:
    """A list of experiments is a batch, and the mistakes of all of them are reported together."""
    if not isinstance(sources := options.experiment, list | tuple):
        return read(options)
    from gorilla_sim.store.folder import folder_name

    if not sources:
        raise InputError("The list of experiments is empty. Give at least one.")
    runs: dict[str, Any] = {}
    mistakes = []
    for source in sources:
        try:
            found = _one_or_a_batch(read, replace(options, experiment=source))
        except InputError as error:
            mistakes.append(error)
            continue
        for name, run in (found.runs if isinstance(found, BatchRequest) else {found.title: found}).items():
            runs[_unused(folder_name(name), runs)] = run
    if mistakes:
        raise mistakes[0] if len(mistakes) == 1 else InputError("\n".join(dict.fromkeys(map(str, mistakes))))
    return BatchRequest(runs=runs)


def _situations(given: object) -> Mapping[str, object]:
    """By name, from a dict or from texts such as "long=path >= 5"."""
    if isinstance(given, Mapping | None):
        return given or {}
    situations: dict[str, str] = {}
    for text in given if isinstance(given, list | tuple) else [given]:
        if not (parts := re.fullmatch(r"([^=<>!]+)=([^=].*)", str(text).strip(), re.DOTALL)):
            raise InputError(f'{option("situation")} {quoted(text)}: write NAME=EXPRESSION, such as "long=path >= 5".')
        name, expression = map(str.strip, parts.groups())
        if situations.setdefault(name, expression) != expression:
            raise InputError(f"{option('situation')} {quoted(name)} is given twice. Give each situation its own name.")
    return situations


def _unused(name: str, taken: Mapping[str, object]) -> str:
    # Some file systems ignore letter case, and a batch's own folder must not seem to hold tables.
    folded = {"tables", "games", "rounds", "holds", "decisions", *map(fold_key, taken)}
    numbered = (f"{name[:45].rstrip('-')}-{number}" for number in range(2, len(folded) + 3))
    return next(new for new in (name, *numbered) if fold_key(new) not in folded)
