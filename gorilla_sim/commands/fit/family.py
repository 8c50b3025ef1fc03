"""For the commands that answer for a real table: its players come from a file, a score sheet, or their names alone."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from gorilla_sim.commands.base.arguments import Count, Keys
from gorilla_sim.commands.base.bare_names import assume_instant
from gorilla_sim.commands.base.request import MayChange
from gorilla_sim.commands.base.stored import StoredRun
from gorilla_sim.commands.fit.first import FitsFirst
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.inputs.caller import either


class FamilyRequest(FitsFirst):
    positional, seats, needs = "experiment", ("players",), ("experiment", "players")
    bare_names = True

    assumed: Annotated[tuple[str, ...], MayChange()] = ()  # those who were given by a name alone

    @classmethod
    def read(
        cls,
        experiment: Source = None,
        players: Sequence[AnyPlayer] = (),
        games: Count = None,
        seed: Count = None,
        set: Keys = None,
    ) -> Self:
        if experiment is None and not players:
            example = either("-p Mum -p Ann@child", 'players=["Mum", "Ann@child"]')
            raise InputError(f"Say who plays: give an experiment file, or the players, as in {example}.")
        seated, assumed = assume_instant(players)
        table = read_experiment(experiment, players=seated, games=games, seed=seed, set=set)
        return cls.about(table, assumed=assumed)

    def changed(self, given: Mapping[str, Any], stored: StoredRun) -> Self:
        request = super().changed(given, stored)
        is_reseated = given.keys() & {"experiment", "players"}
        return request if is_reseated else request.model_copy(update={"assumed": self.assumed})
