"""The commands. One that plays games is a folder: its options and function, then `compute`, `report` and `plots`."""

from typing import NamedTuple


class Kind(NamedTuple):
    """Where the code for one kind of results is. It is imported only when such results are made or opened."""

    command: str
    request: str
    report: str


KINDS = {  # by the name that `run.json` has
    "run": Kind("run", "request:RunRequest", "report:report_of"),
    "batch": Kind("run", "request:BatchRequest", "batch_report:report_of"),
    "compare": Kind("compare", "compute:CompareRequest", "report:report_of"),
    "solve": Kind("solve", "compute:SolveRequest", "report:report_of"),
    "tune": Kind("tune", "compute:TuneRequest", "report:report_of"),
    "sweep": Kind("sweep", "compute:SweepRequest", "report:report_of"),
    "handicap": Kind("handicap", "compute:HandicapRequest", "report:report_of"),
    "advise": Kind("advise", "compute:AdviseRequest", "report:report_of"),
    "fit": Kind("fit", "compute:FitRequest", "report:report_of"),
}
