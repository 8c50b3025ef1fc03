"""Searches a strategy's parameters for the best against a field, and measures how much each matters."""

import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Annotated, Any

import numpy as np
import pandas as pd
from scipy.optimize import Bounds as Box
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from gorilla_sim.analysis.summary import stalled_fact
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.request import MayChange, Stored, TableRequest, listed_players
from gorilla_sim.commands.base.seating import read_setting, seat_field
from gorilla_sim.commands.tune import TuneOptions
from gorilla_sim.engine.records import Tally
from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.keys import Bounds, Varied, read_vary
from gorilla_sim.experiment.player import Lineup, without_arguments
from gorilla_sim.inputs.caller import either, option
from gorilla_sim.inputs.checking import pick
from gorilla_sim.inputs.typed import printable
from gorilla_sim.stats import Floats, Trials, paired_difference, paired_win_rates
from gorilla_sim.strategy.contract import Strategy

# The search space: the parameters that `tune` varies, and the values that each can take.

Value = float | int | bool

MOST_PARAMETERS = 6  # every corner of their ranges is tried, and six have 64
MOST_LISTED = 64
FEWEST_STEPS = 200  # that a range of real numbers is cut into
LARGEST = 10**12


@dataclass(frozen=True)
class Dimension:
    """A parameter's values in rising order. The search knows only their places, 0 to `last`."""

    name: str
    low: Value
    high: Value
    steps: Sequence[Value]  # the values as listed, or else whole numbers that count in steps of 10 ** -decimals
    decimals: int | None = None

    @property
    def last(self) -> int:
        return len(self.steps) - 1

    @property
    def is_listed(self) -> bool:
        return not isinstance(self.steps, range)

    def value(self, place: int) -> Value:
        if self.decimals is None:
            return self.steps[place]
        return min(max(float(f"{self.steps[place]}e{-self.decimals}"), self.low), self.high)

    def nearest(self, value: Value) -> int:
        if self.is_listed:
            return min(range(len(self.steps)), key=lambda place: abs(self.steps[place] - value))
        inside = min(max(value, self.low), self.high)
        return min(max(round(inside * 10 ** (self.decimals or 0) - self.steps[0]), 0), self.last)


def search_space(strategy: Strategy, varied: Varied) -> list[Dimension]:
    """Checks every name and every range's ends against the strategy."""
    numbers = [name for name, value in strategy.parameters.items() if isinstance(value, int | float)]
    if not numbers:
        has = "only arrays, and no numbers" if strategy.parameters else "no parameters"
        raise InputError(f"{printable(strategy.name)} has {has} to tune. Name one that has some, such as hold_seconds.")
    if not varied:
        example = either(f"--vary {numbers[0]}=0..8", f'vary={{"{numbers[0]}": (0, 8)}}')
        raise InputError(f"There is nothing to tune. Give a parameter and its bounds, such as {example}.")
    if len(varied) > MOST_PARAMETERS:
        raise InputError(
            f"{option('vary')}: at most {MOST_PARAMETERS} parameters can be tuned at once, and there are {len(varied)}."
        )
    space: dict[str, Dimension] = {}
    for typed, values in varied.items():
        with under(f"{option('vary')} {printable(typed[:60])}"):
            name = pick(typed, strategy.parameters, "parameter")
            if name not in numbers:
                raise InputError(f"it is an array, and only single numbers can be tuned, such as {numbers[0]}.")
            if name in space:
                raise InputError(f"{name} is given twice.")
            space[name] = _dimension(strategy, name, values)
    return list(space.values())


def _dimension(strategy: Strategy, name: str, given: Sequence[Value | str]) -> Dimension:
    if len(given) > MOST_LISTED:
        raise InputError(f"a list may have {MOST_LISTED} values. Give a range, LOW..HIGH.")
    values = sorted({strategy(**{name: value}).parameters[name] for value in given})
    low, high = values[0], values[-1]
    if not isinstance(given, Bounds) or low == high or isinstance(low, bool):
        return Dimension(name, low, high, values)
    if max(-low, high) > LARGEST or high - low < 1 / LARGEST:
        raise InputError(f"a range must lie within ±{LARGEST:.0e}, and be at least {1 / LARGEST:.0e} wide.")
    if isinstance(low, int):
        return Dimension(name, low, high, range(low, int(high) + 1))
    decimals = math.ceil(math.log10(FEWEST_STEPS / (high - low)))
    first, last = (round(end * 10**decimals, 6) for end in (low, high))
    return Dimension(name, low, high, range(math.floor(first), math.ceil(last) + 1), decimals)


# Searches a strategy's parameters: a wide first look, SciPy's differential evolution, and a play-off.
#
# Rival candidates always play the same games, and one that is clearly behind stops playing.

Point = tuple[int, ...]  # a place in each dimension of the search space

SEARCH_SHARE, SEARCH_GAMES = 16, 20_000  # a point plays one in so many of the games, but this many if there are as many
FINALISTS = 6
OVERSHOOT = 0.05  # the evolution may roam this far beyond each end, so that it often lands right on one


@dataclass
class Search:
    """Among the parameters of the line-up's first player."""

    trials: Trials
    lineup: Lineup
    space: Sequence[Dimension]
    scores: dict[Point, float] = field(default_factory=dict)  # win rates, counted from the first race's winner

    @property
    def given(self) -> Strategy:
        return self.lineup.players[0].strategy

    @property
    def sizes(self) -> list[int]:
        return [len(dimension.steps) for dimension in self.space]

    def strategy(self, point: Point) -> Strategy:
        return self.given(**{each.name: each.value(place) for each, place in zip(self.space, point, strict=True)})

    def best(self) -> tuple[Point, int]:
        """The best point, and how many were tried. Of several that play exactly alike, the first tried wins."""
        given = tuple(dimension.nearest(self.given.parameters[dimension.name]) for dimension in self.space)
        if math.prod(self.sizes) <= MOST_LISTED:
            finalists = [given, *product(*map(range, self.sizes))]
        else:
            spread = qmc.Halton(len(self.space), scramble=False).random(16 * (len(self.space) + 1))
            corners = product(*((0, dimension.last) for dimension in self.space))
            with self.trials.runner.part(0.6, stages=12 * len(self.space)):
                self._score([given, *corners, *self._points(spread)])
                self._evolve()
            leaders = self._ranked()[:FINALISTS]
            finalists = [*leaders, *self._around(leaders[0])]
        with self.trials.runner.part(1, stages=5):
            ranked = list(self._race(finalists, "play-off", "Playing off", self.trials.games))
        return ranked[0], len({*ranked, *self.scores})

    def _race(self, points: Iterable[Point], purpose: str, label: str, games: int) -> dict[Point, float]:
        """Each point's win rate less the leader's. The winner comes first."""
        running = list(dict.fromkeys(points))
        behind = replace(self.trials, games=games).race(self.lineup, [*map(self.strategy, running)], purpose, label)
        return {running[place]: gap for place, gap in behind.items()}

    def _points(self, shares: Floats) -> list[Point]:
        """For each row, the places that lie these shares of the way along each dimension."""
        return list(map(tuple, (shares * self.sizes).astype(np.int64).clip(0, np.subtract(self.sizes, 1)).tolist()))

    def _ranked(self) -> list[Point]:
        return sorted(self.scores, key=lambda point: -self.scores[point])

    def _score(self, points: Sequence[Point]) -> Floats:
        """The best so far runs in every race, so that a clear loser is known as one from the first stage."""
        if new := [point for point in points if point not in self.scores]:
            games = max(self.trials.games // SEARCH_SHARE, min(self.trials.games, SEARCH_GAMES))
            known = self._ranked()[:1]
            gaps = self._race([*known, *new], "search", "Searching", games)
            level = sum(self.scores[best] - gaps[best] for best in known)
            self.scores |= {point: level + gaps[point] for point in new}
        return np.array([self.scores[point] for point in points])

    def _evolve(self) -> None:
        def losses(shares: Floats) -> Any:
            return -self._score(self._points(shares.T))

        differential_evolution(
            losses,
            Box(np.full(len(self.space), -OVERSHOOT), np.full(len(self.space), 1 + OVERSHOOT)),
            init=(np.array(self._ranked()[: 4 + 4 * len(self.space)]) + 0.5) / self.sizes,
            maxiter=6 * len(self.space),
            tol=0,
            polish=False,
            updating="deferred",
            vectorized=True,
            seed=self.lineup.seed % 2**32,
        )

    def _around(self, point: Point) -> Iterator[Point]:
        """Both ends of each dimension, and then one step either way in each whose steps are whole."""
        yield from (moved(point, at, end) for at, dimension in enumerate(self.space) for end in (0, dimension.last))
        for (at, dimension), step in product(enumerate(self.space), (-1, 1)):
            if dimension.decimals is None and 0 <= point[at] + step <= dimension.last:
                yield moved(point, at, point[at] + step)


def moved(point: Point, dimension: int, place: int) -> Point:
    return (*point[:dimension], place, *point[dimension + 1 :])


# The best parameters against a field, and how much each of them matters, all measured on fresh games.

CURVE_POINTS = 9  # spread evenly over a range; a dimension with up to twice as many values shows them all
CLOSE_BY = (0.02, 0.06)  # and these shares of the range to either side of the best


def tune_tables(search: Search) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables `tuned`, `ranges`, `curves` and `gain`, and the facts for `run.json`."""
    trials, space = search.trials, search.space
    with trials.runner.part(0.5):
        best, tried = search.best()
    tuned = search.strategy(best)
    places = [_curve_places(dimension, place) for dimension, place in zip(space, best, strict=True)]
    groups = [[search.strategy(moved(best, at, place)) for place in along] for at, along in enumerate(places)]
    groups[0].append(search.given)  # where it costs least: it shares most of its games with that curve
    tallies = trials.runner.play([trials.paired(search.lineup, group, "measure") for group in groups], "Measuring")
    curves = [_curve(*each) for each in zip(space, places, best, tallies, strict=True)]

    rate = paired_win_rates(tallies[0]).at(places[0].index(best[0])).columns("win_rate")
    gain = paired_difference(tallies[0], places[0].index(best[0]), len(places[0])).columns("gain")
    values = {dimension.name: tuned.parameters[dimension.name] for dimension in space}
    tables = {
        "tuned": pd.DataFrame(_value_columns(values, rate) | rate),
        "ranges": pd.DataFrame(map(_as_good, curves)),
        "curves": pd.concat(curves, ignore_index=True),
        "gain": pd.DataFrame({"strategy": tuned.spec, "over": search.given.spec, **gain}),
    }
    facts = {"settings_tried": tried, "parameters": tuned.stored_parameters}
    return tables, facts | stalled_fact(search.lineup.playing(tuned, 0))


def _value_columns(values: Mapping[str, object], taken: Container[str]) -> dict[str, Any]:
    """A column for each parameter. One that is named like another column gets `parameter_` in front."""
    columns = {}
    for name, value in values.items():
        heading = name
        while heading in taken or (heading != name and heading in values):
            heading = f"parameter_{heading}"
        columns[heading] = [value]
    return columns


def _curve_places(dimension: Dimension, best: int) -> list[int]:
    if dimension.is_listed or dimension.last < 2 * CURVE_POINTS:
        return list(range(dimension.last + 1))
    spread = np.linspace(0, dimension.last, CURVE_POINTS).round().astype(np.int64).tolist()
    near = [best + side * max(1, round(share * dimension.last)) for share in CLOSE_BY for side in (-1, 1)]
    return sorted({*spread, best, *(place for place in near if 0 <= place <= dimension.last)})


def _curve(dimension: Dimension, places: list[int], best: int, tally: Tally) -> pd.DataFrame:
    """Win rates along one dimension, with the others at their best. The differences' intervals hold all together."""
    rows = np.arange(len(places))
    difference = paired_difference(tally, rows, places.index(best), comparisons=max(1, len(places) - 1))
    return pd.DataFrame(
        {
            "parameter": dimension.name,
            "value": [float(dimension.value(place)) for place in places],
            **paired_win_rates(tally).at(rows).columns("win_rate"),
            **difference.columns("difference"),
            "best": rows == places.index(best),
            "as_good": difference.high >= 0,
        }
    )


def _as_good(curve: pd.DataFrame) -> dict[str, Any]:
    """The unbroken run of values around the best in which none is clearly worse."""
    runs, best = (~curve["as_good"]).cumsum(), int(curve["best"].argmax())
    run = curve[curve["as_good"] & (runs == runs.iloc[best])]
    return {
        "parameter": curve["parameter"].iloc[0],
        "best": curve["value"].iloc[best],
        "as_good_from": run["value"].min(),
        "as_good_to": run["value"].max(),
        "most_lost": abs(run["difference_low"].min()),
    }


# What `tune` was asked: which parameters of whose strategy, against which field.


class TuneRequest(TableRequest):
    """The first player is tuned."""

    kind = "tune"

    experiment: Annotated[Stored, MayChange("games", "name", "risk.*", "players.*.name")]
    vary: dict[str, list[Any] | dict[str, Any]]  # each parameter's values, or its `low` and `high`

    @classmethod
    def read(cls, options: TuneOptions) -> "TuneRequest":
        varied = read_vary(options.vary, pairs_are_bounds=True)
        spec, against = listed_players(options.spec), listed_players(options.against) or ["instant"]
        if len(spec) != 1:
            raise InputError(f"Name the strategy to tune, such as hold_seconds, with {option('vary', 'seconds=0..8')}.")
        if len(against) != 1:
            raise InputError(f"{option('against')}: give one player, who sits in every other seat.")
        rival = option("against", "closer@child")
        to_seat = f"To seat its players, give {option('table_size')}, and who sits in every other seat, as in {rival}."
        setting = read_setting(options, options.games, to_seat=to_seat)
        table = seat_field(setting, spec[0], "The strategy to tune", against, options.table_size)
        space = search_space(table.players[0].strategy, varied)
        vary = {own.name: list(own.steps) if own.is_listed else {"low": own.low, "high": own.high} for own in space}
        return cls.about(table, vary=vary)

    @property
    def varied(self) -> Varied:
        return {name: Bounds(**values) if isinstance(values, dict) else values for name, values in self.vary.items()}

    def as_options(self) -> TuneOptions:
        return TuneOptions(
            self.seats[:1],
            vary=self.varied,
            against=self.seats[1:2],
            table_size=len(self.seats),
            experiment=self.setting("players", "risk"),
        )

    def play(self, session: Session) -> Measured:
        lineup, trials = self.playable.lineup(), Trials(session.runner, 0, self.experiment.games, search="tune")
        given = lineup.players[0].strategy
        tables, facts = tune_tables(Search(trials, lineup, search_space(given, self.varied)))
        if session.path and given.origin == "file":  # a folder gets passed on
            file, typed = map(without_arguments, (given.spec, self.experiment.players[0].label))
            for column in "strategy", "over":
                tables["gain"][column] = typed + tables["gain"][column].str.removeprefix(file)
        return tables, facts
