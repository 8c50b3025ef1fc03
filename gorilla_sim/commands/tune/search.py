"""Searches a strategy's parameters: a wide first look, SciPy's differential evolution, and a play-off.

Rival settings always play the same games, and one that is clearly behind stops playing.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import product
from math import prod
from typing import Any

import numpy as np
from scipy.optimize import Bounds, differential_evolution
from scipy.stats import qmc

from gorilla_sim.commands.tune.space import MAX_LISTED, Dial
from gorilla_sim.experiment.lineup import Lineup
from gorilla_sim.plugins.contract import Strategy
from gorilla_sim.runner.jobs import Job
from gorilla_sim.runner.runner import Runner
from gorilla_sim.stats.intervals import Floats
from gorilla_sim.stats.paired import PlayPaired, paired_difference
from gorilla_sim.stats.seeds import fresh_seed

Setting = tuple[int, ...]  # a place on each dial

LAP_GROWTH, FIRST_LAP = 4, 1000  # a race's first lap has at least this many games, and each next one four times as many
SEARCH_SHARE, SEARCH_GAMES = 16, 20_000  # a trial plays one in so many of the games, but this many if there are as many
FINALISTS = 6
OVERSHOOT = 0.05  # the evolution may roam this far beyond each end, so that it often lands right on one


@dataclass(frozen=True)
class Trials:
    """The first player of the line-up, with the dials turned."""

    runner: Runner
    lineup: Lineup
    dials: Sequence[Dial]

    @property
    def given(self) -> Strategy:
        return self.lineup.players[0].strategy

    def strategy(self, setting: Setting) -> Strategy:
        return self.given(**{dial.name: dial.value(place) for dial, place in zip(self.dials, setting, strict=True)})

    def job(self, strategies: Sequence[Strategy], purpose: str, games: int) -> Job:
        """All of them on the same games, which are other games for each purpose."""
        hero, *rivals = self.lineup.players
        seed = fresh_seed(self.lineup.seed, f"tune {purpose}")
        lineups = [replace(self.lineup, players=(replace(hero, strategy=s), *rivals), seed=seed) for s in strategies]
        values = repr([dict(each.parameters) for each in strategies])
        return Job(f"{purpose} {sha256(values.encode()).hexdigest()[:16]}", PlayPaired(lineups), games)

    def race(self, settings: Iterable[Setting], purpose: str, label: str, games: int) -> dict[Setting, float]:
        """Each setting's win rate less the leader's, in the last lap that it played. The winner comes first."""
        running, laps = list(dict.fromkeys(settings)), [games]
        while laps[0] // LAP_GROWTH >= FIRST_LAP:
            laps.insert(0, laps[0] // LAP_GROWTH)
        behind = dict.fromkeys(running, 0.0)
        for lap in laps:
            (tally,) = self.runner.play([self.job([*map(self.strategy, running)], purpose, lap)], label)
            leader, others = int(tally["wins"].argmax()), np.arange(len(running))
            trail = paired_difference(tally, others, leader, comparisons=len(running) * len(laps))
            behind |= dict(zip(running, trail.value.tolist(), strict=True))
            running = [setting for setting, high in zip(running, trail.high, strict=True) if high >= 0]
            if len(running) == 1:
                break
        return dict(sorted(behind.items(), key=lambda entry: (entry[0] not in running, -entry[1])))


@dataclass
class Search:
    trials: Trials
    games: int
    scores: dict[Setting, float] = field(default_factory=dict)  # win rates, counted from the first race's winner

    def best(self) -> tuple[Setting, int]:
        """The best setting, and how many were tried. Of several that play exactly alike, the first tried wins."""
        dials = self.trials.dials
        given = tuple(dial.nearest(self.trials.given.parameters[dial.name]) for dial in dials)
        places = [range(dial.last + 1) for dial in dials]
        if prod(map(len, places)) <= MAX_LISTED:
            finalists = [given, *product(*places)]
        else:
            spread = qmc.Halton(len(dials), scramble=False).random(16 * (len(dials) + 1))
            self._score([given, *product(*((0, dial.last) for dial in dials)), *map(self._setting, spread)])
            self._evolve()
            leaders = self._ranked()[:FINALISTS]
            finalists = [*leaders, *self._ends_of(leaders[0]), *self._next_to(leaders[0])]
        ranked = list(self.trials.race(finalists, "play-off", "Playing off", self.games))
        return ranked[0], len({*ranked, *self.scores})

    def _setting(self, shares: Floats) -> Setting:
        """The places that lie these shares of the way along each dial."""
        return tuple(
            min(max(int(share * (dial.last + 1)), 0), dial.last)
            for share, dial in zip(shares, self.trials.dials, strict=True)
        )

    def _ranked(self) -> list[Setting]:
        return sorted(self.scores, key=lambda setting: -self.scores[setting])

    def _score(self, settings: Sequence[Setting]) -> Floats:
        """The best so far runs in every race, so that a clear loser is known as one from the first lap."""
        if new := [setting for setting in settings if setting not in self.scores]:
            games = max(self.games // SEARCH_SHARE, min(self.games, SEARCH_GAMES))
            known = self._ranked()[:1]
            gaps = self.trials.race([*known, *new], "search", "Searching", games)
            level = sum(self.scores[best] - gaps[best] for best in known)
            self.scores |= {setting: level + gaps[setting] for setting in new}
        return np.array([self.scores[setting] for setting in settings])

    def _evolve(self) -> None:
        sizes = np.array([dial.last + 1 for dial in self.trials.dials])

        def losses(shares: Floats) -> Any:
            return -self._score([self._setting(column) for column in shares.T])

        differential_evolution(
            losses,
            Bounds(np.full(len(sizes), -OVERSHOOT), np.full(len(sizes), 1 + OVERSHOOT)),
            init=(np.array(self._ranked()[: 4 + 4 * len(sizes)]) + 0.5) / sizes,
            maxiter=6 * len(sizes),
            tol=0,
            polish=False,
            updating="deferred",
            vectorized=True,
            seed=self.trials.lineup.seed % 2**32,
        )

    def _ends_of(self, setting: Setting) -> list[Setting]:
        return [turned(setting, at, end) for at, dial in enumerate(self.trials.dials) for end in (0, dial.last)]

    def _next_to(self, setting: Setting) -> list[Setting]:
        """One step either way, on each dial whose steps are whole."""
        return [
            turned(setting, at, place)
            for at, dial in enumerate(self.trials.dials)
            for place in (setting[at] - 1, setting[at] + 1)
            if dial.decimals is None and 0 <= place <= dial.last
        ]


def turned(setting: Setting, dial: int, place: int) -> Setting:
    return (*setting[:dial], place, *setting[dial + 1 :])
