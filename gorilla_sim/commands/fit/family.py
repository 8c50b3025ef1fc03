"""For the commands that answer for a real table. Given a score sheet, they fit it first and then answer.

`run` is among them, so nothing heavy is imported until a sheet turns up.
"""

import os
from collections.abc import Callable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Annotated, Any, Self, cast

from gorilla_sim.commands.base import FamilyOptions, SheetOptions
from gorilla_sim.commands.base.request import MayChange, Request, TableRequest, listed_players, or_else
from gorilla_sim.commands.base.seating import assume_instant, said_of_assumed
from gorilla_sim.commands.fit import FitOptions
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.inputs.caller import either, option

if TYPE_CHECKING:
    import pandas as pd

    from gorilla_sim.commands.base.stored import StoredRun
    from gorilla_sim.commands.fit.compute import FitRequest
    from gorilla_sim.present.document import Report
    from gorilla_sim.store.results import Results

# Options, each with its default.
_OF_A_SHEET: dict[str, Any] = {field.name: field.default for field in fields(SheetOptions)}
_OF_A_FIT = _OF_A_SHEET | dict.fromkeys(["players", "seed", "set"])


class FitsFirst(TableRequest):
    """Given a sheet, its `experiment` is the fitted one. So resuming and repeating need neither the sheet nor a fit."""

    fit: Annotated[dict[str, Any] | None, MayChange()] = None  # as `FitRequest.handed_on` gives it

    @classmethod
    def prepared(cls, options: Any, read: Callable[[Any], Request], play: Callable[[Request], "Results"]) -> Request:
        return cls.for_table(options.experiment, replace(options, experiment=None), read, play)

    @staticmethod
    def for_table(
        table: Any, options: Any, read: Callable[[Any], Request], play: Callable[[Request], "Results"]
    ) -> Request:
        """`table` is an experiment, or a sheet of games that were played under the `experiment` of the options."""
        if _is_a_sheet(table):
            from gorilla_sim.commands.fit.compute import FitRequest

            for_the_fit = {name: getattr(options, name) for name in _OF_A_FIT}
            request = FitRequest.read(FitOptions(table, experiment=options.experiment, **for_the_fit))
            fitted, fit = request.handed_on(play(request))
            return read(replace(options, experiment=fitted, **_OF_A_FIT)).model_copy(update={"fit": fit})
        for name, default in _OF_A_SHEET.items():
            if getattr(options, name) is not default:
                raise InputError(f"{option(name)} is about a score sheet, so give one too, such as scores.csv.")
        if table is not None and options.experiment is not None:
            raise InputError(f"The first argument is an experiment too, so leave out {option('experiment')}.")
        return read(replace(options, experiment=or_else(table, options.experiment)))

    def changed(self, options: Any, stored: "StoredRun") -> Self:
        request = super().changed(options, stored)
        is_as_fitted = request.experiment.players == self.experiment.players
        return request.model_copy(update={"fit": self.fit if is_as_fitted else None})

    @property
    def fit_request(self) -> "FitRequest | None":
        from gorilla_sim.commands.fit.compute import FitRequest

        return FitRequest(**self.fit["request"]) if self.fit else None

    def fit_tables(self) -> dict[str, "pd.DataFrame"]:
        import pandas as pd

        return {name: pd.DataFrame(self.fit[name]) for name in ("speeds", "form")} if self.fit else {}

    def report(self, results: "Results") -> "Report":
        if self.fit is None:
            return super().report(results)
        from gorilla_sim.commands.fit.report import with_fit

        return with_fit(super().report(results), self.fit)


def _is_a_sheet(source: object) -> bool:
    if isinstance(source, Experiment | list | tuple | None):
        return False
    if isinstance(source, str | os.PathLike) and str(source).lower().endswith((".toml", ".json")):
        return False
    from pandas import DataFrame

    from gorilla_sim.sheets.cells import SUFFIXES

    return isinstance(source, DataFrame) or str(source).lower().endswith(SUFFIXES)


class FamilyRequest(FitsFirst):
    """Its players may also be given by their names alone."""

    assumed: Annotated[tuple[str, ...], MayChange()] = ()  # those who were

    @classmethod
    def read(cls, options: FamilyOptions) -> Self:
        if not options.asks_for_a_run():
            example = either("-p Mum -p Ann@age8", 'players=["Mum", "Ann@age8"]')
            raise InputError(f"Say who plays: give a score sheet, an experiment file, or the players, as in {example}.")
        seated, assumed = assume_instant(listed_players(options.players))
        source = cast(Source, options.experiment)  # a sheet has been fitted by now
        table = read_experiment(source, players=seated, games=options.games, seed=options.seed, set=options.set)
        return cls.about(table, assumed=assumed)

    def changed(self, options: Any, stored: "StoredRun") -> Self:
        request = super().changed(options, stored)
        return request if options.asks_for_a_run() else request.model_copy(update={"assumed": self.assumed})

    def report(self, results: "Results") -> "Report":
        report = super().report(results)
        return replace(report, basis=(*said_of_assumed(self.assumed, self.experiment), *report.basis))
