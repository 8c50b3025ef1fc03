"""What `fit` returns."""

from functools import cached_property

from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.store.provenance import OWN_CODE
from gorilla_sim.store.results import Results


class FitResults(Results):
    @cached_property
    def experiment(self) -> Experiment:
        """The table with each player's `speed` and `doubt`, as `experiment.toml` has it."""
        if not self.complete:
            raise InputError("This fit is not finished, so it has no experiment yet. Finish it with resume=True.")
        if own := [record["spec"] for record in self.info["strategies"] if record["origin"] in OWN_CODE]:
            raise InputError(
                f"The table plays {own[0]}, and results never run Python by themselves. Pass on the path of the "
                'experiment.toml in their folder, or make an Experiment of results.info["fitted"] with that strategy.'
            )
        return Experiment(**self.info["fitted"])
