"""What `handicap` was asked: the table to make fair."""

from collections.abc import Sequence

from gorilla_sim.commands.base.arguments import Count, Keys
from gorilla_sim.commands.base.session import Measured, Session
from gorilla_sim.commands.fit.first import FitsFirst
from gorilla_sim.commands.handicap.tables import handicap_tables
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.inputs.caller import either


class HandicapRequest(FitsFirst):
    kind, positional, seats, needs = "handicap", "experiment", ("players",), ("experiment", "players")

    @classmethod
    def read(
        cls,
        experiment: Source = None,
        players: Sequence[AnyPlayer] = (),
        games: Count = None,
        seed: Count = None,
        set: Keys = None,
    ) -> "HandicapRequest":
        if experiment is None and not players:
            example = either("-p Ann=instant -p Ben=instant@child", 'players=["Ann=instant", "Ben=instant@child"]')
            raise InputError(f"Say who plays: give an experiment file, or the players, as in {example}.")
        return cls.about(read_experiment(experiment, players=players, games=games, seed=seed, set=set))

    def play(self, session: Session) -> Measured:
        return handicap_tables(session.runner, self.playable), {}
