"""The commands. One that plays games is a folder: its options and function, then `compute` and `report`.

Their code is found through `KINDS`, and imported only when such results are made or opened.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from gorilla_sim.errors import InputError


class Kind(NamedTuple):
    """One kind of results: the command's folder, and in it the type of its request and the function of its report."""

    command: str
    request: str
    report: str = "report:report_of"

    def load(self, name: str) -> Any:
        return resolve_name(f"{__name__}.{self.command}.{name}")


KINDS = {  # by the name that `run.json` has
    "run": Kind("run", "request:RunRequest"),
    "batch": Kind("run", "request:BatchRequest", "batch_report:report_of"),
    "compare": Kind("compare", "compute:CompareRequest"),
    "solve": Kind("solve", "compute:SolveRequest"),
    "tune": Kind("tune", "compute:TuneRequest"),
    "sweep": Kind("sweep", "compute:SweepRequest"),
    "handicap": Kind("handicap", "compute:HandicapRequest"),
    "advise": Kind("advise", "compute:AdviseRequest"),
    "fit": Kind("fit", "compute:FitRequest"),
}


def kind_of(name: str) -> Kind:
    if name not in KINDS:
        raise InputError(f"This version cannot open results of the kind {name!r}. Upgrade gorilla-sim.")
    return KINDS[name]
