"""What each player could change, and what it is worth: all changes share their games, which no search saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.analysis.doubt import across_draws, at_speeds, by_draw
from gorilla_sim.analysis.summary import stalled_fact
from gorilla_sim.commands.advise import AdviseOptions
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.fit.family import FamilyRequest
from gorilla_sim.engine.play import play
from gorilla_sim.engine.records import Keep, Records, Tally
from gorilla_sim.experiment.player import Lineup
from gorilla_sim.model.terms import WHOLE_WIN
from gorilla_sim.runner import Batch, Job, Runner, Task
from gorilla_sim.solver.card import Card
from gorilla_sim.solver.search import METHOD, best_rule, with_tempo
from gorilla_sim.stats import Estimate, Floats, Trials, fresh_seed, win_difference
from gorilla_sim.strategy.contract import Strategy, hold_seconds, instant

FASTER = 0.9  # of an action's time
THINK = 0.5  # seconds to count, for a player whose own `think` is 0
HOLD = 3  # seconds: what someone who is taken to call at once may really do
TRIFLE = 0.0025  # one more win in 400 games
DRAWS, FEWEST_EACH = 64, 250  # sets of speeds, where they are in doubt, and the games for each
MORE_LUCK = 1.35  # so few draws often scatter this much more than their luck, which must not pass for doubt
MOST_LEGS, SHORTEST_LEG = 8, 100_000  # the legs in which the games are played, and the games of one
CALL_AT_ONCE, RULE, RIGHT = "call_at_once", "rule", "right:"


class AdviseRequest(FamilyRequest):
    kind = "advise"
    method: ClassVar[int] = METHOD + 1

    def as_options(self) -> AdviseOptions:
        return AdviseOptions(self.setting())

    def play(self, session: Session) -> Measured:
        """`advice` has each player's changes, the best first. The facts have their rule, and which may be best."""
        runner, lineup = session.runner, self.playable.lineup()
        names, games = self.experiment.names, self.experiment.games
        runner.try_out([PlayChanges(lineup, [[lineup]] * len(names), None)])
        with runner.part(0.25, stages=6 * len(names)):
            rules = [_rule(runner, lineup, player, games) for player in range(len(names))]
        changes = [_changes(lineup, player, names, rule) for player, rule in enumerate(rules)]
        with runner.part(0.72, stages=MOST_LEGS):
            key = f"changes/{[rule.call_when for rule in rules]}"
            tried = _try(runner, key, lineup, [list(own.values()) for own in changes], games)
        with runner.part(0.03):
            holders = [[lineup.playing(hold_seconds(seconds=HOLD), player)] for player in range(len(names))]
            held = _try(runner, "holding", lineup, holders, max(games // 16, min(games, 10_000)))

        frames, facts = [], []
        for player, (name, rule) in enumerate(zip(names, rules, strict=True)):
            tables = [lineup, *changes[player].values()]
            places = {change: tables.index(changed) for change, changed in changes[player].items()}
            gains = tried[player].lead(list(places.values())).columns("gain")
            frame = pd.DataFrame({"player": name, "change": list(places)} | gains)
            frames.append(frame.sort_values("gain", ascending=False, kind="stable"))
            habit = _habit(lineup.players[player].strategy)
            leaders = _leaders(tried[player], {change: places[change] for change in frames[-1]["change"]})
            found: dict[str, Any] = {"player": name, "habit": habit, "leaders": leaders}
            found["rule"] = {"call_when": rule.call_when, "sentence": rule.sentence, "counts": rule.counts}
            if habit == "calls_at_once":
                found["over_holding"] = [float(part[0]) for part in held[player].lead([0], 1)]
            facts.append(found)
        advice = {"advice": pd.concat(frames, ignore_index=True)}
        return advice | self.fit_tables(), {"advice": facts} | stalled_fact(lineup)


def _rule(runner: Runner, lineup: Lineup, player: int, games: int) -> Card:
    trials = Trials(runner, player, games, f"player {player}/{games} games")  # other games may lead to another rule
    return best_rule(trials, _thinking(lineup, player), TRIFLE / 5)


def _habit(strategy: Strategy) -> str:
    if strategy == instant:
        return "calls_at_once"
    return "holds_back" if len(strategy.questions) > 1 else "holds"


def _thinking(lineup: Lineup, player: int) -> Lineup:
    """The line-up in which the player follows a rule. Nobody counts in no time."""
    return with_tempo(lineup, player, think=lineup.players[player].tempo.think or THINK)


def _changes(lineup: Lineup, player: int, names: list[str], rule: Card) -> dict[str, Lineup]:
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
class PlayChanges(Task):
    """Tallies `games`, `wins[draw, player, change]` and `products[draw, player, change, change]`, in 840ths.

    Change 0 is the table as it is. Each draw of the speeds plays `each` games, or with None there are only the stated.
    """

    table: Lineup
    changes: Sequence[Sequence[Lineup]]  # by player
    each: int | None
    max_batch = 2**15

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


class Pairs(NamedTuple):
    """For each two of a player's changes, what the first won more than the second in the games that both played."""

    sums: NDArray[np.int64]  # of 840ths, by draw and the two
    squares: NDArray[np.int64]
    games: NDArray[np.int64]  # by the two

    @classmethod
    def of(cls, tally: Tally, player: int, played: NDArray[np.bool_]) -> "Pairs":
        wins, products, both = tally["wins"][:, player], tally["products"][:, player], np.outer(played, played)
        own = products.diagonal(axis1=1, axis2=2)
        sums, squares = wins[:, :, None] - wins[:, None], own[:, :, None] + own[:, None] - 2 * products
        return cls(*(np.where(both, each, 0) for each in (sums, squares, tally["games"])))

    def lead(self, first: Sequence[int], second: int = 0, comparisons: int = 1) -> Estimate:
        """The win rate with each of the `first` changes, less that with the `second`."""
        sums, squares, games = (each[..., first, second] for each in self)
        gain = win_difference(sums.sum(axis=0), squares.sum(axis=0), games, comparisons=comparisons)
        if len(sums) > 1:
            gain = across_draws(gain, sums.astype(float), squares.astype(float), games // len(sums), MORE_LUCK)
        return Estimate(*(np.where(np.equal(first, second), 0.0, part) for part in gain))

    def need_more(self, all_games: int) -> NDArray[np.bool_]:
        """The table as it is, and each change whose gain is less sure than the least sure will be after all games."""
        scatter = self.squares[:, :, 0].sum(axis=0) / self.games[:, 0]
        return np.append(True, scatter[1:] / self.games[1:, 0] > scatter.max() / all_games)


def _try(runner: Runner, key: str, lineup: Lineup, changes: Sequence[Sequence[Lineup]], games: int) -> list[Pairs]:
    """By player. The games are played in legs, and a change that alters few of them needs only the first legs."""
    each = max(games // DRAWS, FEWEST_EACH) if any(player.doubt for player in lineup.players) else None
    legs = 1 if each else int(np.clip(games // SHORTEST_LEG, 1, MOST_LEGS))  # fewer games would drown the doubt in luck
    playing, pairs = np.ones((len(changes), 1 + len(changes[0])), bool), list[Pairs]()
    for leg in range(legs):
        table = replace(lineup, seed=fresh_seed(lineup.seed, f"advise leg {leg}")) if leg else lineup
        entered = [
            [replace(change, seed=table.seed) if plays else table for change, plays in zip(own, flags[1:], strict=True)]
            for own, flags in zip(changes, playing, strict=True)
        ]
        name = f"{key}/{each}/leg {leg} with {np.packbits(playing).tobytes().hex()}"
        job = Job(name, PlayChanges(table, entered, each), each * DRAWS if each else (games + leg) // legs)
        (tally,) = runner.play([job], "Trying each change")
        new = [Pairs.of(tally, player, flags) for player, flags in enumerate(playing)]
        pairs = [Pairs(*map(np.add, *both)) for both in zip(pairs, new, strict=True)] if leg else new
        playing &= [own.need_more(games) for own in pairs]
    return pairs


def _leaders(pairs: Pairs, places: dict[str, int]) -> list[str]:
    """Of the changes, which come best first: the first that surely gains, and those that it is not surely ahead of.

    Calling at once and the rule enter as one. Calling at once is easier, so it stands for both unless the rule is
    surely more than a trifle better.
    """
    rule_is_better = pairs.lead([places[RULE]], places[CALL_AT_ONCE]).surely_above(TRIFLE).all()
    ranked = [change for change in places if change != (CALL_AT_ONCE if rule_is_better else RULE)]
    helps = pairs.lead([places[change] for change in ranked], 0, len(ranked)).surely_above()
    if not (sure := list(compress(ranked, helps))):
        return []
    behind = pairs.lead([places[change] for change in sure], places[sure[0]], len(ranked))
    return list(compress(sure, ~behind.surely_below()))
