"""What a bonus may read about one player, a function each. A bonus pays only for those that it reads.

The round has either ended, or `state.supposing` that the actor ends it now, as `lead_if_called` does.
"""

from gorilla_sim.engine.kernel import cards, rounds, view_fields
from gorilla_sim.engine.kernel.fields import FAULTY, GORILLAS, NOT_READY, PATH, READY_AT, READY_PATH, get
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes, greatest, item, where
from gorilla_sim.engine.machine.memory import Struct
from gorilla_sim.engine.records import NOBODY


@inline
def _caller(setup: Struct, state: Struct, lane: int) -> int:
    if state.supposing:
        return view_fields.me(state, lane) if view_fields.gorillas(setup, state, lane) else NOBODY
    return int(state.games[lane].caller)


@inline
def _is_ready(state: Struct, lane: int, player: int) -> bool:
    """The actor cannot tell that a rival is."""
    hidden = state.supposing & (player != view_fields.me(state, lane))
    return bool((state.ready[lane][player] != NOT_READY) & ~hidden)


@inline
def _passed(setup: Struct, state: Struct, lane: int) -> Lanes:
    """By player. The actor takes each card in a rival's hand as 1 point."""
    hands, counts = rounds.by_player(setup, state, lane)
    gorillas = get(counts, GORILLAS) - where(setup.numbers[:] == _caller(setup, state, lane), 1, 0)
    rivals_worth = 1 if state.supposing else setup.gorilla_points
    worth = where(setup.numbers[:] == view_fields.me(state, lane), setup.gorilla_points, rivals_worth)
    return cards.size(hands) + gorillas * worth


@inline
def _counts(setup: Struct, state: Struct, lane: int) -> Lanes:
    return rounds.by_player(setup, state, lane)[1]


@inline
def called(setup: Struct, state: Struct, lane: int, player: int) -> bool:
    return player == _caller(setup, state, lane)


@inline
def scooped(setup: Struct, state: Struct, lane: int, player: int) -> bool:
    caller = _caller(setup, state, lane)
    return _is_ready(state, lane, player) & (caller != NOBODY) & (caller != player)


@inline
def faulty(setup: Struct, state: Struct, lane: int, player: int) -> bool:
    return bool(item(get(_counts(setup, state, lane), FAULTY), player) & ~state.supposing)


@inline
def passed(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(item(_passed(setup, state, lane), player))


@inline
def received(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return passed(setup, state, lane, state.games[lane].right[player])


@inline
def left_passed(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(greatest(where(state.games[lane].right[:] == player, _passed(setup, state, lane), 0)))


@inline
def path(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(item(get(_counts(setup, state, lane), PATH), player))


@inline
def longest_rival_path(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(greatest(where(setup.numbers[:] == player, 0, get(_counts(setup, state, lane), PATH))))


@inline
def held_for(setup: Struct, state: Struct, lane: int, player: int) -> float:
    return float((state.now[lane] - get(state.ready[lane][player], READY_AT)) * _is_ready(state, lane, player) / 1000)


@inline
def laid_since_ready(setup: Struct, state: Struct, lane: int, player: int) -> int:
    laid: int = path(setup, state, lane, player) - get(state.ready[lane][player], READY_PATH)
    return laid * _is_ready(state, lane, player)


@inline
def time(setup: Struct, state: Struct, lane: int, player: int) -> float:
    return view_fields.time(setup, state, lane)


@inline
def lead(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return rounds.lead(setup, state.games[lane].score[:], player)


@inline
def round(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(state.round[lane])


@inline
def players(setup: Struct, state: Struct, lane: int, player: int) -> int:
    return int(setup.players)
