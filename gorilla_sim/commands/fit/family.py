"""For the commands that answer for a real table. Given a score sheet, they fit it first and then answer.

`run` is among them, so nothing heavy is imported until a sheet turns up.
"""

import os
from collections.abc import Callable
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Annotated, Any, Self, cast

from gorilla_sim.commands.base import FamilyOptions, SheetOptions
from gorilla_sim.commands.base.request import MayChange, Request, TableRequest, listed_players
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

FORM_KEPT = 200  # the latest games whose form goes with another command's results
NO_SHEET: dict[str, Any] = {field.name: field.default for field in fields(SheetOptions)}

Fit = dict[str, Any]  # a fit's `request`, the `fitted` table, and the rows of its `speeds`, `form` and `check`


class FitsFirst(TableRequest):
    """Given a sheet, its `experiment` is the fitted one. So resuming and repeating need neither the sheet nor a fit."""

    fit: Annotated[Fit | None, MayChange()] = None

    @classmethod
    def prepared(cls, options: Any, read: Callable[[Any], Request], play: Callable[[Request], "Results"]) -> Request:
        if not is_a_sheet(options.experiment):
            refuse_sheet_options(options)
            return read(options)
        table, fit = fit_first(options.experiment, None, options, play)
        fitted = replace(options, experiment=table, players=None, seed=None, set=None, **NO_SHEET)
        return read(fitted).model_copy(update={"fit": fit})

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


def is_a_sheet(source: object) -> bool:
    if isinstance(source, Experiment | list | tuple | None):
        return False
    if isinstance(source, str | os.PathLike) and str(source).lower().endswith((".toml", ".json")):
        return False
    from pandas import DataFrame

    from gorilla_sim.sheets.cells import SUFFIXES

    return isinstance(source, DataFrame) or str(source).lower().endswith(SUFFIXES)


def refuse_sheet_options(options: SheetOptions) -> None:
    for name, default in NO_SHEET.items():
        if getattr(options, name) is not default:
            raise InputError(f"{option(name)} is about a score sheet, so give one too, such as scores.csv.")


def fit_first(sheet: Any, source: Source, options: Any, play: Callable[[Request], "Results"]) -> tuple[Experiment, Fit]:
    """Those who are playing, at their fitted speeds, and the fit."""
    from gorilla_sim.commands.fit.compute import FitRequest

    shared = {name: getattr(options, name) for name in ("players", "seed", "set", *NO_SHEET)}
    request = FitRequest.read(FitOptions(sheet, experiment=source, **shared))
    results = play(request)
    request.stop_at_odd_totals(results)
    fitted, form = results.info["fitted"], results.form
    form = form[form["player"].isin(request.playing) & (form["game"] > form["game"].max() - FORM_KEPT)]
    tables = {"speeds": results.speeds, "form": form, "check": results.check}
    fit = {"request": results.info["request"], "fitted": fitted}
    fit |= {name: table.to_dict("records") for name, table in tables.items()}
    strategies = {player.name: player.strategy for player in request.playable.players}
    players = [player | {"strategy": strategies[player["name"]]} for player in fitted["players"]]
    return Experiment(**fitted | {"players": players}), fit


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
