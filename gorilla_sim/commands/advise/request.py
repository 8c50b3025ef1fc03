"""What `advise` was asked: the table whose players want to know what to change."""

from gorilla_sim.commands.advise.tables import advice_tables
from gorilla_sim.commands.base.session import Measured, Session
from gorilla_sim.commands.fit.family import FamilyRequest
from gorilla_sim.commands.solve.trials import METHOD


class AdviseRequest(FamilyRequest):
    kind = "advise"

    @property
    def method(self) -> int:
        return METHOD

    def play(self, session: Session) -> Measured:
        return advice_tables(session.runner, self.playable.lineup(), self.experiment.names, self.experiment.games)
