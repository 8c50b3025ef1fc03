"""What a bonus may read about one player, a function each. A bonus pays only for those that it reads.

The round has either ended, or `table.supposing` that the actor ends it now, as `lead_if_called` does.
"""

from gorilla_sim.engine.kernel import cards, rounds, view_fields
from gorilla_sim.engine.kernel.fields import FAULTY, GORILLAS, NOT_READY, PATH, READY_AT, READY_PATH, get
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Lanes, greatest, item, where
from gorilla_sim.engine.machine.memory import Record
from gorilla_sim.engine.records import NOBODY


@inline
def _caller(setup: Record, table: Record, lane: int) -> int:
    if table.supposing:
        return view_fields.me(table, lane) if view_fields.gorillas(setup, table, lane) else NOBODY
    return int(table.games[lane].caller)


@inline
def _is_ready(table: Record, lane: int, player: int) -> bool:
    """The actor cannot tell that a rival is."""
    hidden = table.supposing & (player != view_fields.me(table, lane))
    return bool((table.ready[lane][player] != NOT_READY) & ~hidden)


@inline
def _passed(setup: Record, table: Record, lane: int) -> Lanes:
    """By player. The actor takes each card in a rival's hand as 1 point."""
    hands, counts = rounds.by_player(setup, table, lane)
    gorillas = get(counts, GORILLAS) - where(setup.numbers[:] == _caller(setup, table, lane), 1, 0)
    rivals_worth = 1 if table.supposing else setup.gorilla_points
    worth = where(setup.numbers[:] == view_fields.me(table, lane), setup.gorilla_points, rivals_worth)
    return cards.size(hands) + gorillas * worth


@inline
def _counts(setup: Record, table: Record, lane: int) -> Lanes:
    return rounds.by_player(setup, table, lane)[1]


@inline
def called(setup: Record, table: Record, lane: int, player: int) -> bool:
    return player == _caller(setup, table, lane)


@inline
def scooped(setup: Record, table: Record, lane: int, player: int) -> bool:
    caller = _caller(setup, table, lane)
    return _is_ready(table, lane, player) & (caller != NOBODY) & (caller != player)


@inline
def faulty(setup: Record, table: Record, lane: int, player: int) -> bool:
    return bool(item(get(_counts(setup, table, lane), FAULTY), player) & ~table.supposing)


@inline
def passed(setup: Record, table: Record, lane: int, player: int) -> int:
    return int(item(_passed(setup, table, lane), player))


@inline
def received(setup: Record, table: Record, lane: int, player: int) -> int:
    return passed(setup, table, lane, table.games[lane].right[player])


@inline
def left_passed(setup: Record, table: Record, lane: int, player: int) -> int:
    return int(greatest(where(table.games[lane].right[:] == player, _passed(setup, table, lane), 0)))


@inline
def path(setup: Record, table: Record, lane: int, player: int) -> int:
    return int(item(get(_counts(setup, table, lane), PATH), player))


@inline
def longest_rival_path(setup: Record, table: Record, lane: int, player: int) -> int:
    return int(greatest(where(setup.numbers[:] == player, 0, get(_counts(setup, table, lane), PATH))))


@inline
def held_for(setup: Record, table: Record, lane: int, player: int) -> float:
    return float((table.now[lane] - get(table.ready[lane][player], READY_AT)) * _is_ready(table, lane, player) / 1000)


@inline
def laid_since_ready(setup: Record, table: Record, lane: int, player: int) -> int:
    laid: int = path(setup, table, lane, player) - get(table.ready[lane][player], READY_PATH)
    return laid * _is_ready(table, lane, player)


@inline
def time(setup: Record, table: Record, lane: int, player: int) -> float:
    return view_fields.time(setup, table, lane)


@inline
def lead(setup: Record, table: Record, lane: int, player: int) -> int:
    return rounds.lead(setup, table.games[lane].score[:], player)


@inline
def round(setup: Record, table: Record, lane: int, player: int) -> int:
    return int(table.round[lane])


@inline
def players(setup: Record, table: Record, lane: int, player: int) -> int:
    return int(setup.players)
