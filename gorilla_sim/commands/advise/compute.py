"""What each player could change, and what it is worth: every change on the same games, which no search saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from gorilla_sim.analysis.doubt import across_draws, at_speeds, by_draw
from gorilla_sim.analysis.summary import stalled_fact
from gorilla_sim.commands.advise import AdviseOptions
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.fit.family import FamilyRequest
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep, Records, Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.runner import Batch, Job, Runner
from gorilla_sim.solver.card import Rule
from gorilla_sim.solver.search import METHOD, short_rules, with_tempo
from gorilla_sim.stats import Estimate, Floats, Trials, win_difference
from gorilla_sim.strategy.builtins import hold_seconds, instant
from gorilla_sim.strategy.contract import Strategy

FASTER = 0.9  # of an action's time
THINK = 0.5  # seconds to count, for a player whose own `think` is 0
HOLD = 3  # seconds: what someone who is taken to call at once may really do
TRIFLE = 0.0025  # one more win in 400 games
DRAWS, FEWEST_EACH = 64, 250  # sets of speeds, where they are in doubt, and the games for each
MORE_LUCK = 1.35  # so few draws often scatter this much more than their luck, which must not pass for doubt
CALL_AT_ONCE, RULE, RIGHT = "call_at_once", "rule", "right:"


class AdviseRequest(FamilyRequest):
    kind = "advise"

    def as_options(self) -> AdviseOptions:
        return AdviseOptions(self.setting())

    @property
    def method(self) -> int:
        return METHOD + 1

    def play(self, session: Session) -> Measured:
        """`advice` has each player's changes, the best first. The facts have their rule, and which may be best."""
        runner, lineup, names, games = (
            session.runner,
            self.playable.lineup(),
            self.experiment.names,
            self.experiment.games,
        )
        runner.try_out([PlayChanges(lineup, [[lineup]] * len(names), None)])
        rules = []
        for player in range(len(names)):
            with runner.part(0.3 / len(names), stages=6):
                # Another number of games may lead to another rule, so both are in the keys.
                trials = Trials(runner, player, games, f"player {player}/{games} games")
                rules.append(short_rules(trials, _thinking(lineup, player), "Finding short rules").best)
        changes = [_changes(lineup, player, names, rule) for player, rule in enumerate(rules)]
        with runner.part(0.68):
            key = f"changes/{[rule.call_when for rule in rules]}"
            tried = _try(runner, key, lineup, [list(own.values()) for own in changes], games)
        with runner.part(0.02):
            holders = [[lineup.playing(hold_seconds(seconds=HOLD), player)] for player in range(len(names))]
            held = _try(runner, "holding", lineup, holders, max(games // 16, min(games, 10_000)))

        frames, facts = [], []
        for player, (name, rule) in enumerate(zip(names, rules, strict=True)):
            tables = [lineup, *changes[player].values()]
            places = {change: tables.index(changed) for change, changed in changes[player].items()}
            gains = _difference(tried, player, list(places.values()), 0).columns("gain")
            frame = pd.DataFrame({"player": name, "change": list(places)} | gains)
            frames.append(frame.sort_values("gain", ascending=False, kind="stable"))
            habit = _habit(lineup.players[player].strategy)
            found: dict[str, Any] = {"player": name, "habit": habit, "leaders": _leaders(tried, player, places)}
            found["rule"] = {"call_when": rule.call_when, "sentence": rule.sentence, "counts": rule.counts}
            if habit == "calls_at_once":
                found["over_holding"] = [float(part[0]) for part in _difference(held, player, [0], 1)]
            facts.append(found)
        return {"advice": pd.concat(frames, ignore_index=True)} | self.fit_tables(), {
            "advice": facts,
            **stalled_fact(lineup),
        }


def _habit(strategy: Strategy) -> str:
    if strategy == instant:
        return "calls_at_once"
    return "holds_back" if strategy.lay_question or strategy.draw_question else "holds"


def _thinking(lineup: Lineup, player: int) -> Lineup:
    """The line-up in which the player follows a rule. Nobody counts in no time."""
    return with_tempo(lineup, player, think=lineup.players[player].tempo.think or THINK)


def _changes(lineup: Lineup, player: int, names: list[str], rule: Rule) -> dict[str, Lineup]:
    """By the name of the change. One that changes nothing gives a line-up equal to the first."""
    tempo = lineup.players[player].tempo
    faster = {action: getattr(tempo, action) * FASTER for action in ("draw", "lay", "call")}
    return {
        **{action: with_tempo(lineup, player, **{action: seconds}) for action, seconds in faster.items()},
        "slips": with_tempo(lineup, player, slip=tempo.slip / 2),
        CALL_AT_ONCE: lineup.playing(instant, player),
        RULE: (_thinking(lineup, player) if rule.counts else lineup).playing(rule.strategy, player),
        **{RIGHT + name: _beside(lineup, player, other) for other, name in enumerate(names) if other != player},
    }


def _beside(lineup: Lineup, player: int, other: int) -> Lineup:
    size = len(lineup.players)
    is_there = size == 2 or (lineup.seating == "fixed" and other == (player - 1) % size)
    return lineup if is_there else replace(lineup, on_right=(player, other))


@dataclass(frozen=True)
class PlayChanges:
    """Tallies `games`, `wins[draw, player, change]` and `products[draw, player, change, change]`, in 840ths.

    Change 0 is the table as it is. Each draw of the speeds plays `each` games, or with None there are only the stated.
    """

    table: Lineup
    changes: Sequence[Sequence[Lineup]]  # by player
    each: int | None
    stand_ins: ClassVar[Sequence[Strategy]] = ()
    needs_views: ClassVar[bool] = False
    max_batch: ClassVar[int] = 2**15

    @cached_property
    def lineups(self) -> Sequence[Lineup]:
        """Those that are played. Shuffled seats put everyone on a player's right in some of the table's own games."""
        others = [each for each in chain(*self.changes) if not (each.on_right and each.seating == "shuffled")]
        return list(dict.fromkeys([self.table, *others]))

    def __call__(self, games: range) -> Batch:
        lineups, width = self.lineups, 1 + len(self.changes[0])
        wins = np.zeros((DRAWS if self.each else 1, len(self.changes), width), np.int64)
        products = np.zeros((*wins.shape, width), np.int64)
        for draw, factors, own in by_draw(self.table, DRAWS, self.each, games) if self.each else [(0, None, games)]:
            drawn = lineups if factors is None else [at_speeds(lineup, factors) for lineup in lineups]
            as_is = play(drawn[0], own, Keep.GAMES).players
            # Copies, so that each line-up's records are let go and the next reuses their memory.
            won = [as_is["win"].T, *(play(lineup, own, Keep.GAMES).players["win"].T.copy() for lineup in drawn[1:])]
            for player, changes in enumerate(self.changes):
                shares = np.empty((width, len(own)))  # floats multiply faster, and hold a batch's sums exactly
                for row, change in zip(shares, (self.table, *changes), strict=True):
                    if change in lineups:
                        row[:] = won[lineups.index(change)][player]
                    else:
                        row[:] = _wins_beside(as_is, *change.on_right or ())
                wins[draw, player], products[draw, player] = shares.sum(axis=1), np.einsum("ag,bg->ab", shares, shares)
        return Batch({"games": np.array(len(games), np.int64), "wins": wins, "products": products})


def _wins_beside(players: Records, player: int, other: int) -> Floats:
    """A figure for each game, whose mean is the player's win share with the other on their right.

    The games in which they sat so are weighted up to stand for all, about an even share to keep the scatter small.
    """
    size, seats = players.shape[1], players["seat"]
    beside, even = (seats[:, player] - seats[:, other]) % size == 1, WHOLE_WIN / size
    return np.asarray(even + (size - 1) * beside * (players["win"][:, player] - even))


def _try(runner: Runner, key: str, lineup: Lineup, changes: Sequence[Sequence[Lineup]], games: int) -> Tally:
    each = max(games // DRAWS, FEWEST_EACH) if any(player.doubt for player in lineup.players) else None
    job = Job(f"{key}/{each}", PlayChanges(lineup, changes, each), each * DRAWS if each else games)
    return runner.play([job], "Trying each change")[0]


def _difference(tally: Tally, player: int, first: Sequence[int], second: int, comparisons: int = 1) -> Estimate:
    """The player's win rate with each of the `first` changes, less that with the `second`."""
    wins, products, games = tally["wins"][:, player], tally["products"][:, player], int(tally["games"])
    sums = wins[:, first] - wins[:, [second]]
    squares = products[:, first, first] + products[:, [second], second] - 2 * products[:, first, second]
    gain = win_difference(sums.sum(axis=0), squares.sum(axis=0), games, comparisons=comparisons)
    if len(wins) > 1:
        gain = across_draws(gain, sums.astype(float), squares.astype(float), games // len(wins), MORE_LUCK)
    return Estimate(*(np.where(np.equal(first, second), 0.0, part) for part in gain))


def _leaders(tally: Tally, player: int, places: dict[str, int]) -> list[str]:
    """Of the changes that surely gain: the one that gained most, and those that it is not surely ahead of.

    Calling at once and the rule enter as one. Calling at once is easier, so it stands for both unless the rule is
    surely more than a trifle better.
    """
    rule_is_better = _difference(tally, player, [places[RULE]], places[CALL_AT_ONCE]).surely_above(TRIFLE).all()
    lesser, wins = CALL_AT_ONCE if rule_is_better else RULE, tally["wins"][:, player].sum(axis=0)
    ranked = sorted((change for change in places if change != lesser), key=lambda change: -wins[places[change]])
    helps = _difference(tally, player, [places[change] for change in ranked], 0, len(ranked)).surely_above()
    if not (sure := list(compress(ranked, helps))):
        return []
    behind = _difference(tally, player, [places[change] for change in sure], places[sure[0]], len(ranked))
    return list(compress(sure, ~behind.surely_below()))
