"""What `solve` returns."""

from gorilla_sim.commands.solve.card import Policy
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.store.results import Results


class SolveResults(Results):
    @property
    def strategy(self) -> Strategy:
        """The card, ready to play. It is made from the `card` table, so no code in a folder is run."""
        return Policy.of(self.card).strategy
