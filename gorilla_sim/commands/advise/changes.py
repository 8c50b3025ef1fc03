"""What one player could change, each as the line-up that it leads to."""

from dataclasses import replace

from gorilla_sim.commands.solve.rule import Rule
from gorilla_sim.commands.solve.trials import with_tempo
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.builtins import instant

FASTER = 0.9  # of an action's time
THINK = 0.5  # seconds to count, for a player whose own `think` is 0
CALL_AT_ONCE, RULE, RIGHT = "call_at_once", "rule", "right:"


def thinking(lineup: Lineup, player: int) -> Lineup:
    """The line-up in which the player follows a rule. Nobody counts in no time."""
    return with_tempo(lineup, player, think=lineup.players[player].tempo.think or THINK)


def changed_lineups(lineup: Lineup, player: int, names: list[str], rule: Rule) -> dict[str, Lineup]:
    """By the name of the change. One that changes nothing gives a line-up equal to the first."""
    tempo = lineup.players[player].tempo
    faster = {action: getattr(tempo, action) * FASTER for action in ("draw", "lay", "call")}
    return {
        **{action: with_tempo(lineup, player, **{action: seconds}) for action, seconds in faster.items()},
        "slips": with_tempo(lineup, player, slip=tempo.slip / 2),
        CALL_AT_ONCE: lineup.playing(instant, player),
        RULE: (thinking(lineup, player) if rule.counts else lineup).playing(rule.strategy, player),
        **{RIGHT + name: _beside(lineup, player, other) for other, name in enumerate(names) if other != player},
    }


def _beside(lineup: Lineup, player: int, other: int) -> Lineup:
    size = len(lineup.players)
    is_there = size == 2 or (lineup.seating == "fixed" and other == (player - 1) % size)
    return lineup if is_there else replace(lineup, on_right=(player, other))
