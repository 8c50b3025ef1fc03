"""What `handicap` was asked: the table to make fair."""

from gorilla_sim.commands.base.session import Measured, Session
from gorilla_sim.commands.fit.family import FamilyRequest
from gorilla_sim.commands.handicap.tables import handicap_tables


class HandicapRequest(FamilyRequest):
    kind = "handicap"

    def play(self, session: Session) -> Measured:
        return handicap_tables(session.runner, self.playable), {}
