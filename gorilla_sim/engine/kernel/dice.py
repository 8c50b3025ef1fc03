"""The kernel's way to the random numbers of `luck`."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel.fields import ACTIONS, ACTOR, PLAYER, get
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Group, Lanes
from gorilla_sim.engine.machine.memory import Struct

for _function in (
    luck.splitmix,
    luck.game_key,
    luck.roll,
    luck.moment,
    luck.quantile,
    luck.move_number,
    luck.precedence,
    luck.place_in_stack,
    luck.slips,
    luck.chance,
):
    inline(_function)


@inline
def roll(state: Struct, lanes: Group | int, purpose: Lanes) -> Lanes:
    return luck.roll((state.key[0][lanes], state.key[1][lanes]), purpose)


@inline
def moment(state: Struct, lanes: Group | int) -> Lanes:
    """The `luck.moment` of the actor: their action that has just ended, or once that is counted, their next."""
    actor = state.players[ACTOR]
    return luck.moment(state.round[lanes], get(actor.pose[lanes], PLAYER), get(actor.counts[lanes], ACTIONS))


@inline
def pick(state: Struct, lane: int, purpose: int, count: int) -> int:
    """One of so many orders, as seatings.py lists them."""
    return int(roll(state, lane, purpose) * count >> 32)
