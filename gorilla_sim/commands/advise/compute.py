"""What each player could change, and what every change is worth on the same games."""

from collections.abc import Mapping
from dataclasses import replace
from enum import StrEnum
from typing import Any

import pandas as pd

from gorilla_sim.commands.advise import AdviseOptions
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.fit.family import FamilyRequest
from gorilla_sim.commands.solve.rule import Rule, short_rules
from gorilla_sim.commands.solve.search import METHOD, Trials, with_tempo
from gorilla_sim.engine.records import Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.runner.runner import Job, Runner
from gorilla_sim.stats import Estimate, PlayPaired, paired_difference
from gorilla_sim.strategy.builtins import instant
from gorilla_sim.strategy.contract import Strategy

# What one player could change, each as the line-up that it leads to.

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


# What the games of `advise` show for sure.

TRIFLE = 0.0025  # one more win in 400 games


class Worth(StrEnum):
    HELPS = "helps"
    LITTLE = "worth next to nothing"  # a sure gain, but surely less than a trifle
    NOTHING = "worth nothing"  # no sure gain, and surely less than a trifle
    HURTS = "hurts"
    UNSURE = "too few games to tell"


def leaders(tally: Tally, places: Mapping[str, int]) -> list[str]:
    """The change that gained most, and those that it is not surely ahead of. Empty unless it surely gains.

    `places` are the changes' line-ups in the tally, where the first is the table as it is. Calling at once and the rule
    enter as one. Calling at once is easier, so it stands for both unless the rule is surely more than a trifle better.
    """
    rule_is_better = paired_difference(tally, places[RULE], places[CALL_AT_ONCE]).surely_above(TRIFLE)
    lesser = CALL_AT_ONCE if rule_is_better else RULE
    ranked = sorted((change for change in places if change != lesser), key=lambda each: -tally["wins"][places[each]])
    rivals = [0, *(places[change] for change in ranked)]
    gains, *ahead = paired_difference(tally, places[ranked[0]], rivals, comparisons=len(ranked)).surely_above()
    return [change for change, is_behind in zip(ranked, ahead, strict=True) if gains and not is_behind]


def worths(advice: pd.DataFrame) -> list[Worth]:
    """Of each row."""
    return [_worth(Estimate.of(row, "gain")) for row in advice.to_dict("records")]


def _worth(gain: Estimate) -> Worth:
    if gain.surely_below():
        return Worth.HURTS
    if gain.surely_above():
        return Worth.LITTLE if gain.surely_below(TRIFLE) else Worth.HELPS
    return Worth.NOTHING if gain.surely_below(TRIFLE) else Worth.UNSURE


# The table of `advise`: every change on the same games, none of which the search for a rule saw.


def advice_tables(
    runner: Runner, lineup: Lineup, names: list[str], games: int
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """`advice` has each player's changes, the best first. The facts have their rule, and which may be best."""
    runner.try_out([PlayPaired([lineup])])
    frames, facts = [], []
    for player, name in enumerate(names):
        # Another number of games may lead to another rule, so both are in the keys.
        trials = Trials(runner, player, games, f"player {player}/{games} games")
        rule = short_rules(trials, thinking(lineup, player), f"Finding a rule for {name}").best
        changes = changed_lineups(lineup, player, names, rule)
        distinct = list(dict.fromkeys([lineup, *changes.values()]))
        places = {change: distinct.index(changed) for change, changed in changes.items()}
        job = Job(f"player {player}/changes/{rule.call_when}", PlayPaired(distinct, player), games)
        (tally,) = runner.play([job], f"Trying each change for {name}")

        gains = paired_difference(tally, list(places.values()), 0).columns("gain")
        frame = pd.DataFrame({"player": name, "change": list(places)} | gains)
        frames.append(frame.sort_values("gain", ascending=False, kind="stable"))
        found = {"call_when": rule.call_when, "sentence": rule.sentence, "counts": rule.counts}
        habit = _habit(lineup.players[player].strategy)
        facts.append({"player": name, "habit": habit, "leaders": leaders(tally, places), "rule": found})
    return {"advice": pd.concat(frames, ignore_index=True)}, {"advice": facts}


def _habit(strategy: Strategy) -> str:
    if strategy == instant:
        return "calls_at_once"
    return "holds_back" if strategy.lay_question or strategy.draw_question else "holds"


# What `advise` was asked: the table whose players want to know what to change.


class AdviseRequest(FamilyRequest):
    kind = "advise"

    def as_options(self) -> AdviseOptions:
        return AdviseOptions(self.setting())

    @property
    def method(self) -> int:
        return METHOD

    def play(self, session: Session) -> Measured:
        return advice_tables(session.runner, self.playable.lineup(), self.experiment.names, self.experiment.games)
