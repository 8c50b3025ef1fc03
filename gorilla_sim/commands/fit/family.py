"""For the commands that answer for a real table: its players come from a file, a score sheet, or their names alone."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Self, cast

import pandas as pd

from gorilla_sim.commands.base.options import FamilyOptions
from gorilla_sim.commands.base.request import MayChange, Request, TableRequest, listed_players
from gorilla_sim.commands.base.seating import assume_instant
from gorilla_sim.commands.base.stored import StoredRun
from gorilla_sim.commands.fit import FitOptions
from gorilla_sim.commands.fit.compute import FILE, FitRequest, experiment_text
from gorilla_sim.commands.fit.report import ASSUMED, doubts_of_the_model, how_they_play, speeds_table, what_was_read
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer, Experiment
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.inputs.caller import either
from gorilla_sim.inputs.checking import Checked, table_of
from gorilla_sim.present.document import Report
from gorilla_sim.sheets.cells import SUFFIXES
from gorilla_sim.store.results import Results

# For the commands that take a score sheet in place of an experiment: they fit it first, and then answer.

Rows = list[dict[Any, Any]]


class Fit(Checked):
    """The fit that an experiment came of."""

    request: Annotated[FitRequest, table_of(FitRequest)]
    speeds: Rows
    check: Rows
    fitted: dict[str, Any]


class FitsFirst(TableRequest):
    """Given a sheet, its `experiment` is the fitted one. So resuming and repeating need neither the sheet nor a fit."""

    fit: Annotated[Fit, table_of(Fit)] | None = None

    @classmethod
    def prepared(cls, options: Any, read: Callable[[Any], Request], play: Callable[[Request], Results]) -> Request:
        if not _is_a_sheet(options.experiment):
            return read(options)
        request = FitRequest.read(
            FitOptions(options.experiment, players=options.players, seed=options.seed, set=options.set)
        )
        results = play(request)
        fitted = results.info["fitted"]
        fit = Fit(
            request=request,
            fitted=fitted,
            **{name: results.tables[name].to_dict("records") for name in ("speeds", "check")},
        )
        players = [
            table | {"strategy": own} for table, own in zip(fitted["players"], request.strategies(), strict=True)
        ]
        experiment = Experiment(**fitted | {"players": players})
        fitted_options = replace(options, experiment=experiment, players=None, seed=None, set=None)
        return read(fitted_options).model_copy(update={"fit": fit})

    def changed(self, options: Any, stored: StoredRun) -> Self:
        request = super().changed(options, stored)
        is_as_fitted = request.experiment.players == self.experiment.players
        return request.model_copy(update={"fit": self.fit if is_as_fitted else None})

    def report(self, results: Results) -> Report:
        report, fit = super().report(results), self.fit
        if fit is None:
            return report
        speeds, check = pd.DataFrame(fit.speeds), pd.DataFrame(fit.check)
        said = " ".join([*what_was_read(fit.request), "The speeds are fitted to those.", *how_they_play(fit.request)])
        return replace(
            report,
            answer=(*report.answer, said, *doubts_of_the_model(check)),
            sections=(*report.sections, speeds_table(speeds)),
            assumptions=(*report.assumptions, *ASSUMED),
            files={**report.files, FILE: experiment_text(fit.fitted)},
        )


def _is_a_sheet(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source).lower().endswith(SUFFIXES)
    return isinstance(source, pd.DataFrame)


class FamilyRequest(FitsFirst):
    assumed: Annotated[tuple[str, ...], MayChange()] = ()  # those who were given by a name alone

    @classmethod
    def seated(cls, players: Sequence[AnyPlayer]) -> Sequence[AnyPlayer]:
        return assume_instant(players)[0]

    @classmethod
    def read(cls, options: FamilyOptions) -> Self:
        if not options.asks_for_a_run():
            example = either("-p Mum -p Ann@child", 'players=["Mum", "Ann@child"]')
            raise InputError(f"Say who plays: give an experiment file, or the players, as in {example}.")
        seated, assumed = assume_instant(listed_players(options.players))
        source = cast(Source, options.experiment)  # a sheet has been fitted by now
        table = read_experiment(source, players=seated, games=options.games, seed=options.seed, set=options.set)
        return cls.about(table, assumed=assumed)

    def changed(self, options: Any, stored: StoredRun) -> Self:
        request = super().changed(options, stored)
        return request if options.asks_for_a_run() else request.model_copy(update={"assumed": self.assumed})
