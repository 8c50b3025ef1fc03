"""The kernel's way to the random numbers of `luck`."""

from gorilla_sim.engine import luck
from gorilla_sim.engine.kernel.fields import ACTIONS, PLAYER, get
from gorilla_sim.engine.machine.compiler import inline
from gorilla_sim.engine.machine.lanes import Group, Lanes
from gorilla_sim.engine.machine.memory import Record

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
    luck.shuffled,
):
    inline(_function)


@inline
def roll(table: Record, lanes: Group | int, purpose: Lanes) -> Lanes:
    return luck.roll((table.key[0][lanes], table.key[1][lanes]), purpose)


@inline
def moment(table: Record, lanes: Group | int, pose: Lanes, counts: Lanes) -> Lanes:
    return luck.moment(table.round[lanes], get(pose, PLAYER), get(counts, ACTIONS))
