"""For the commands that take a score sheet in place of an experiment: they fit it first, and then answer."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Self

import pandas as pd

from gorilla_sim.commands.base.request import Arguments, Request, TableRequest
from gorilla_sim.commands.base.stored import StoredRun
from gorilla_sim.commands.fit.answer import doubts_of_the_model, how_they_play, what_was_read
from gorilla_sim.commands.fit.experiment_file import FILE, experiment_text
from gorilla_sim.commands.fit.report import ASSUMED, speeds_table
from gorilla_sim.commands.fit.request import FitRequest
from gorilla_sim.commands.fit.sheets.cells import SUFFIXES
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.inputs.checking import Checked, table_of
from gorilla_sim.present.document import Report
from gorilla_sim.store.results import Results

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
    def prepared(
        cls, given: Arguments, read: Callable[[Arguments], Request], play: Callable[[Request], Results]
    ) -> Request:
        if not _is_a_sheet(given.get("experiment")):
            return read(given)
        of_the_table = {key: given[key] for key in ("players", "seed", "set") if key in given}
        request = FitRequest.read(given["experiment"], **of_the_table)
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
        others = {key: value for key, value in given.items() if key not in of_the_table}
        experiment = Experiment(**fitted | {"players": players})
        return read(others | {"experiment": experiment}).model_copy(update={"fit": fit})

    def changed(self, given: Mapping[str, Any], stored: StoredRun) -> Self:
        request = super().changed(given, stored)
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
