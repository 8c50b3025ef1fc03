"""What `sweep` was asked: an experiment, and the keys to vary."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import PrivateAttr

from gorilla_sim.commands.base.arguments import Count, Keys
from gorilla_sim.commands.base.request import Arguments, MayChange, TableRequest
from gorilla_sim.commands.base.session import Measured, Session
from gorilla_sim.commands.solve.trials import METHOD
from gorilla_sim.commands.sweep.goals import Goal, read_goals
from gorilla_sim.commands.sweep.grid import Point, as_data, grid, grid_values, idle_keys
from gorilla_sim.commands.sweep.tables import sweep_tables
from gorilla_sim.experiment.clashes import check_vary
from gorilla_sim.experiment.experiment import AnyPlayer
from gorilla_sim.experiment.keys import split_key
from gorilla_sim.experiment.reading import Source, read_experiment
from gorilla_sim.experiment.unused import unused_keys
from gorilla_sim.experiment.vary import Vary, read_vary
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.mistakes import BadKeys
from gorilla_sim.inputs.typed import printable
from gorilla_sim.plugins.contract import Strategy


class SweepRequest(TableRequest):
    kind, positional, seats, needs = "sweep", "experiment", ("players",), ("vary",)

    as_given: Annotated[dict[str, Any], MayChange("*")]  # the experiment's keys that were spelt out: the rest follow
    vary: dict[str, list[Any]]
    solve: Annotated[bool, MayChange()] = False
    goals: Annotated[list[str], MayChange()] = []  # noqa: RUF012, as pydantic copies it
    _points: list[Point] = PrivateAttr()

    @classmethod
    def read(
        cls,
        experiment: Source = None,
        vary: Vary = None,
        goal: object = (),
        solve: bool = False,
        players: Sequence[AnyPlayer] = (),
        games: Count = None,
        seed: Count = None,
        set: Keys = None,
    ) -> "SweepRequest":
        values, fixed = grid_values(read_vary(vary)), set
        try:
            base = read_experiment(experiment, players=players, games=games, seed=seed, set=set)
        except BadKeys as error:
            # One player is enough for a sweep over the table size, which repeats them.
            too_few = [mistake.key for mistake in error.mistakes] in ([("players",)], [()])
            if not too_few or ("table_size",) not in map(split_key, values):
                raise
            set = {"table_size": 2, **(set or {})}
            base = read_experiment(experiment, players=players, games=games, seed=seed, set=set)
        check_vary(values, fixed or {}, {"games": games, "seed": seed}, base.stored().names)
        points = grid(base, values)
        names = [point.experiment.stored().names for point in points]
        aims = read_goals(goal, [name for name in names[0] if all(name in each for each in names)], bool(solve))
        keys = {"vary": as_data(values), "goals": list(map(str, aims)), "solve": bool(solve)}
        request = cls.about(base, as_given=base.to_dict(defaults=False), **keys)
        request._points = points
        return request

    @property
    def aims(self) -> list[Goal]:
        return [Goal(*text.split(":", 2)) for text in self.goals]

    def arguments(self) -> Arguments:
        return {"experiment": self.as_given, "vary": self.vary, "goal": self.goals, "solve": self.solve}

    def unused(self, given: Arguments) -> Iterator[str]:
        yield from unused_keys(given.get("set", ()), (point.experiment for point in self._points), self.has_curves)
        for key in idle_keys(self._points):
            yield f"{option('vary')} {printable(key)} changes no game at this table, so its points will coincide."

    @property
    def method(self) -> int:
        return METHOD if self.solve else 1

    def strategies(self) -> Sequence[Strategy]:
        """The experiment's come first and in order, which is how a stored run finds them again."""
        first = super().strategies()
        varying = dict.fromkeys(player.strategy for point in self._points for player in point.experiment.players)
        return [*first, *{each.source_hash: each for each in varying if each not in first}.values()]

    def play(self, session: Session) -> Measured:
        return sweep_tables(session.runner, self._points, self.aims, self.solve), {"points": len(self._points)}
