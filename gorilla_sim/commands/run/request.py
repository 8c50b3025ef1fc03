"""What `run` was asked to play: one experiment, or a batch of them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator

from gorilla_sim.commands.base.request import (
    Arguments,
    Count,
    Keys,
    MayChange,
    Request,
    Stored,
    TableRequest,
    count_for,
)
from gorilla_sim.commands.run.terms import EXAMPLE_GAMES, GAMES
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import BadKeys, pick, table_of
from gorilla_sim.inputs.typed import KEEPS, MAX_GAMES, check_precision, fold_key, quoted
from gorilla_sim.strategy.contract import Strategy

if TYPE_CHECKING:
    from gorilla_sim.commands.base.playing import Measured, Session
    from gorilla_sim.commands.base.stored import StoredRun
    from gorilla_sim.store.results import Results


class RunRequest(TableRequest):
    """What needs pandas is imported only once the request has proved good, so that a slip is answered at once."""

    kind, positional, seats, needs = "run", "experiment", ("players",), ("experiment", "players")
    has_curves = True
    derived, main_job, beside = True, GAMES, (EXAMPLE_GAMES,)

    experiment: Annotated[Stored, MayChange("games", "name", "risk.games")]
    keep: Annotated[str, BeforeValidator(lambda keep: pick(keep, KEEPS, "choice"))] = "games"
    precision: Annotated[float | None, BeforeValidator(check_precision), MayChange()] = None

    @classmethod
    def read(
        cls,
        experiment: Source = None,
        players: Sequence[AnyPlayer] = (),
        games: Count = None,
        seed: Count = None,
        set: Keys = None,
        risk_games: Count = None,
        situation: object = None,
        keep: object = None,
        precision: object = None,
    ) -> "RunRequest":
        # Under a spelling of their own, so that they clash with the same keys in `set` and do not replace them.
        keys: dict[str, object] = {f"Risk.situations.{name}": text for name, text in _situations(situation).items()}
        if risk_games is not None:
            keys["Risk.games"] = count_for("risk_games", risk_games, 0, MAX_GAMES)
        if keys and isinstance(set, Mapping | None):
            set = {**(set or {}), **keys}
        try:
            table = read_experiment(experiment, players=players, games=games, seed=seed, set=set)
        except BadKeys as error:
            raise BadKeys(
                each._replace(origin=option("situation"), key=each.key[2:])
                if situation and each.key[:2] == ("risk", "situations") and each.origin in ("--set", option("set"))
                else each
                for each in error.mistakes
            ) from None
        return cls.about(table, keep=keep, precision=precision)

    @classmethod
    def together(cls, sources: Sequence[object], read: Callable[[object], Request]) -> "BatchRequest":
        """The mistakes of all the sources are reported together."""
        from gorilla_sim.store.folder import folder_name

        if not sources:
            raise InputError("The list of experiments is empty. Give at least one.")
        runs: dict[str, Any] = {}
        mistakes = []
        for source in sources:
            try:
                found = read(source)
            except InputError as error:
                mistakes.append(error)
                continue
            for name, run in (found.runs if isinstance(found, BatchRequest) else {found.title: found}).items():
                runs[_unused(folder_name(name), runs)] = run
        if mistakes:
            raise mistakes[0] if len(mistakes) == 1 else InputError("\n".join(dict.fromkeys(map(str, mistakes))))
        return BatchRequest(runs=runs)

    @property
    def title(self) -> str:
        return self.experiment.name

    def arguments(self) -> Arguments:
        return super().arguments() | {"keep": self.keep, "precision": self.precision}

    def unused(self, given: Arguments) -> Iterator[str]:
        yield from super().unused(given)
        games, replayed = self.experiment.games, self.experiment.risk.games
        if "risk_games" in given and replayed > games:
            yield f"{option('risk_games')} is cut to {games:,}, since only the games that are played can be replayed."
        if "situation" in given and not replayed:
            yield f"{option('situation')} is not used with {option('risk_games', 0)}, which skips the curves."

    def play(self, session: "Session") -> "Measured":
        from gorilla_sim.commands.run.compute import play_run

        return play_run(self, session)

    def open(self, path: Path, info: dict[str, Any]) -> "Results":
        from gorilla_sim.commands.run.compute import open_one

        return open_one(self.experiment, path, info)


class BatchRequest(Request):
    kind, positional, derived, reported_by = "batch", "experiment", True, "batch_report"

    runs: dict[str, Annotated[RunRequest, table_of(RunRequest)]]  # by the names of their subfolders

    @classmethod
    def changeable(cls) -> list[str]:
        return [f"runs.*.{pattern}" for pattern in RunRequest.changeable()]

    def changed(self, given: Arguments, stored: "StoredRun") -> Request:
        runs = list(self.runs.values())
        if "experiment" in given:  # one of a list, which takes its other arguments from the first
            return runs[0].changed(given, stored)
        if stored.is_only_lent(*(run.experiment.players for run in runs)):
            given = given | {"players": ()}
        return BatchRequest(runs={name: run.changed(given, stored) for name, run in self.runs.items()})

    def arguments(self) -> Arguments:
        return {}  # no flags can say several experiments

    def unused(self, given: Arguments) -> list[str]:
        first, *others = (list(run.unused(given)) for run in self.runs.values())
        return [text for text in first if all(text in texts for texts in others)]

    def strategies(self) -> Sequence[Strategy]:
        return [strategy for run in self.runs.values() for strategy in run.strategies()]

    def play(self, session: "Session") -> "Measured":
        from gorilla_sim.commands.run.compute import play_batch

        return play_batch(self.runs, session)

    def open(self, path: Path, info: dict[str, Any]) -> "Results":
        from gorilla_sim.commands.run.compute import open_batch

        return open_batch(path, info)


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
