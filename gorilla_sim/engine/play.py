"""The engine's front door. Everything here is thread-safe, and the games are played without the GIL."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from gorilla_sim.engine import code, layout, records
from gorilla_sim.engine.records import Keep, Played, Records, Tally
from gorilla_sim.engine.workspace import Workspace
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.plugins.expressions import bonus


def prepare(
    lineups: Iterable[Lineup],
    stand_ins: Iterable[Strategy] = (),
    on_compile: Callable[[str], None] | None = None,
    views: bool = False,
) -> None:
    """Load or compile all that these need, and what records `views` if they are wanted.

    `on_compile` hears the name of each thing before it is compiled.
    """
    lineups, tell = list(lineups), on_compile or (lambda _: None)
    for strategy in (*(entrant.strategy for lineup in lineups for entrant in lineup.players), *stand_ins):
        for question in strategy.questions.values():
            code.question(question, partial(tell, strategy.name))
    for size in sorted({len(lineup.players) for lineup in lineups}):  # last, so a faulty strategy is shown sooner
        code.kernel(size, partial(tell, f"the engine for {size} players"))
    for lineup in lineups:
        if lineup.rules.bonus:
            code.bonus(bonus(lineup.rules.bonus), len(lineup.players), partial(tell, "the bonus"))
    if views:
        code.view_recorder(partial(tell, "the recorder of views"))


def play(lineup: Lineup, games: range, keep: Keep) -> Played:
    """Play the games of those consecutive numbers."""
    space = Workspace(lineup, games)
    outputs = Outputs(space, keep)
    space.play()
    return outputs.played()


class Outputs:
    """The arrays that the kernel writes the games to."""

    def __init__(self, space: Workspace, keep: Keep) -> None:
        self._lineup, size, games = space.lineup, len(space.lineup.players), len(space.games)
        self._batch, most = space.batch, space.lineup.rules.deck.gorilla  # a round takes a gorilla, or is the last
        rounds = games * most if keep & (Keep.ROUNDS | Keep.VIEWS) else 0
        self.totals = np.zeros(1 if keep & Keep.TOTALS else 0, layout.SUMS)
        self.games = np.zeros(games if keep & Keep.GAMES else 0, records.GAME)
        self.players = np.zeros((len(self.games), size), records.PLAYER)
        self.rounds, self.parts = np.empty(rounds, records.ROUND), np.empty((rounds, size), records.PART)
        self.views = space.views(self.parts.size if keep & Keep.VIEWS else 0)
        for name in "totals", "games", "players", "rounds", "parts", "views":
            space.batch[name] = space.refer(getattr(self, name))

    @cached_property
    def _in_order(self) -> NDArray[np.intp]:
        """The rows of the rounds that were played, game by game."""
        return np.argsort(self.rounds["game"][: self._batch["opened"]], kind="stable")

    def places(self, holds: Records) -> NDArray[np.intp]:
        """Where the kernel wrote those holds, among the parts and the views."""
        places: NDArray[np.intp] = self._in_order.take(holds["round_row"]) * self.parts.shape[1] + holds["player"]
        return places

    def played(self) -> Played:
        """Once the kernel is done."""
        rounds, parts = self.rounds.take(self._in_order), self.parts.take(self._in_order, axis=0)
        holds = _holds(rounds, parts)
        views = self.views.take(self.places(holds)) if len(self.views) else self.views
        totals = _tally(self.totals[0], self._lineup) if len(self.totals) else {}
        return Played(totals, self.games, self.players, rounds, parts, holds, views)


def _holds(rounds: Records, parts: Records) -> Records:
    places = np.flatnonzero(parts["fate"] != records.NO_HOLD)
    holds = np.zeros(len(places), records.HOLD)
    holds["round_row"], holds["player"] = np.divmod(places, parts.shape[1])
    of_round, of_part = rounds.take(holds["round_row"]), parts.take(places)
    holds["game"], holds["round"] = of_round["game"], of_round["round"]
    for name in "ready_milliseconds", "laid_since_ready", "fate":
        holds[name] = of_part[name]
    holds["held_milliseconds"] = of_round["milliseconds"] - of_part["ready_milliseconds"]
    return holds


def _tally(sums: np.void, lineup: Lineup) -> Tally:
    size, sources = len(lineup.players), len(records.POINTS)
    powers = sums["powers"].transpose(2, 0, 1)[:size]
    cut = {
        "wins": sums["wins"][:size, :size],
        "points": powers[:, :sources],
        "bonus": powers[:, layout.COUNTED.index("bonus_points")],
        "holds": powers[:, layout.COUNTED.index("holds")],
        "fates": sums["fates"][:size],
        "margins": sums["margins"][: None if lineup.rules.bonus else records.MARGINS],
    }
    return {name: np.array(cut[name] if name in cut else sums[name]) for name in records.TOTALS.names or ()}
