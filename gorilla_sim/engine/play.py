"""The engine's front door. Everything here is thread-safe, and the games are played without the GIL."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from gorilla_sim.engine import code, layout, records
from gorilla_sim.engine.records import Keep, Played, Records, Tally
from gorilla_sim.engine.workspace import Workspace
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy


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
        for question in filter(None, (strategy.call_question, strategy.draw_question)):
            code.question(question, partial(tell, strategy.name))
    for size in sorted({len(lineup.players) for lineup in lineups}):  # last, so a faulty strategy is shown sooner
        code.kernel(size, partial(tell, f"the engine for {size} players"))
    if views:
        code.view_recorder(partial(tell, "the recorder of views"))


def play(lineup: Lineup, games: range, keep: Keep) -> Played:
    """Play the games of those consecutive numbers."""
    if keep & Keep.VIEWS:
        keep |= Keep.ROUNDS
    size, most_rounds = len(lineup.players), lineup.rules.deck.gorilla  # a round takes a gorilla, or is the last
    space = Workspace(lineup, len(games))
    space.batch["first_game"], space.batch["most_rounds"] = games.start, most_rounds

    def output(name: str, dtype: np.dtype[np.void], part: Keep, count: int, *shape: int) -> Records:
        return space.attach(name, np.zeros((count if keep & part else 0, *shape), dtype))

    totals = output("totals", layout.SUMS, Keep.TOTALS, 1)
    each_game = output("games", records.GAME, Keep.GAMES, len(games))
    players = output("players", records.PLAYER, Keep.GAMES, len(games), size)
    rounds = output("rounds", records.ROUND, Keep.ROUNDS, len(games) * most_rounds)
    parts = output("parts", records.PART, Keep.ROUNDS, len(games) * most_rounds, size)
    views = output("views", records.VIEW, Keep.VIEWS, len(games) * most_rounds, size)
    space.play()

    used = np.flatnonzero(rounds["round"])
    rounds, parts = rounds.take(used), parts.take(used, axis=0)
    holds = _holds(rounds, parts)
    views = views.take(used[holds["round_row"]] * size + holds["player"]) if len(views) else views.ravel()
    return Played(_tally(totals[0], size) if len(totals) else {}, each_game, players, rounds, parts, holds, views)


def replay(
    lineup: Lineup,
    played: Played,
    holds: Records,
    stand_in: Strategy,
    last_views: Records | None = None,
    hold_first: ArrayLike = 0,
) -> Records:
    """Play each hold's game again, with the stand-in answering that player's `call` question in that round.

    `last_views`, a VIEW for each hold, is filled with what the stand-in saw when it was last asked.
    At the first `hold_first` decisions, a number for each hold or one for all, the player holds whatever it says.
    """
    space = Workspace(lineup, len(holds), stand_in)
    if last_views is not None:
        if (last_views.dtype, last_views.shape, last_views.flags.c_contiguous) != (records.VIEW, holds.shape, True):
            raise ValueError("last_views must be a contiguous VIEW array as long as the holds")
        space.attach("views", last_views)
    space.attach("holds", np.ascontiguousarray(holds))
    space.attach("played_rounds", played.rounds)
    space.attach("played_parts", played.parts)
    replays = space.attach("replays", np.zeros(len(holds), records.REPLAY))
    replays["hold_first"] = hold_first
    space.play()
    return replays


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


def _tally(sums: np.void, size: int) -> Tally:
    banks, sources = sums["powers"].transpose(2, 0, 1)[:size], len(records.POINTS)
    by_player = {"wins": sums["wins"][:size, :size], "points": banks[:, :sources], "holds": banks[:, sources]}
    by_player["fates"] = sums["fates"][:size]
    return {name: np.array(by_player[name] if name in by_player else sums[name]) for name in records.TOTALS.names or ()}
