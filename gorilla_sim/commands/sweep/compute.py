"""What changes if an option does: a plain run at every point of a grid, and the best points."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from hashlib import sha256
from itertools import chain, compress, product
from math import prod
from pathlib import Path
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PrivateAttr

from gorilla_sim.analysis.games import PlayGames, with_close_games
from gorilla_sim.analysis.summary import WORDS, Words, game_figures, summary_table
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.request import MayChange, TableRequest, listed_players, or_else
from gorilla_sim.commands.sweep import SweepOptions
from gorilla_sim.engine.records import Tally
from gorilla_sim.errors import InputError, under
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.keys import (
    MAX_STEPS,
    Bounds,
    Varied,
    changes_of,
    check_clashes,
    read_vary,
    split_key,
    unused_keys,
    with_keys,
)
from gorilla_sim.experiment.player import split_spec, without_arguments, without_home
from gorilla_sim.experiment.reading import read_experiment
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import BadKeys, Checked, pick
from gorilla_sim.inputs.typed import MAX_POINTS, fold_key, printable, quoted
from gorilla_sim.present.words import named
from gorilla_sim.runner import Batch, Job, Runner
from gorilla_sim.solver.search import METHOD, Adapted, adapt, kinds_of_player
from gorilla_sim.stats import Estimate, Trials, fresh_seed, paired_difference, renamed, with_interval
from gorilla_sim.strategy.contract import Strategy, instant, locate, spell
from gorilla_sim.strategy.loading import is_file_spec

# A sweep's grid: every combination of some keys' values, each as an experiment that has been checked.


class FileValue(str):
    """A value that names a strategy file. It reads as it was typed, and finds its file from any folder."""

    file: str

    @classmethod
    def at(cls, text: str, file: str | None = None) -> "FileValue":
        """By default the file is where the text says, from the present folder."""
        value = cls(text)
        value.file = file or str(locate(without_arguments(split_spec(text)[1]), Path()))
        return value

    def in_full(self) -> str:
        name, strategy, tempo = split_spec(self)
        spec = self.file + strategy.removeprefix(without_arguments(strategy))
        return "".join((f"{name}=" if name else "", spec, f"@{tempo}" if tempo else ""))


def _file_spec(value: object) -> str:
    """The PATH[:ARGS] in a value that names a strategy file, or else nothing."""
    with suppress(InputError):  # reported when its point is made
        if isinstance(value, str | Path) and is_file_spec(spec := split_spec(str(value))[1]):
            return spec
    return ""


def _with_files(values: list[Any]) -> list[Any]:
    """A sweep is passed on, so an absolute path is shown as its file's name, unless that would make two values one."""
    short = [str(as_data(value)).replace(_file_spec(value), without_home(_file_spec(value))) for value in values]

    def found(value: Any, text: str) -> Any:
        if isinstance(value, FileValue) or not _file_spec(value):
            return value
        return FileValue.at(text if len({*short}) == len(short) else str(value), FileValue.at(str(value)).file)

    return list(map(found, values, short))


def grid_values(varied: Varied) -> dict[str, list[Any]]:
    """Each key's values, with ranges stepped through and repeats left out. Refuses a grid that is too large."""
    if not varied:
        example = option("vary", "rules.min_path=1,2,4")
        raise InputError(f"There is nothing to sweep. Give the values of a key: {example}.")
    values = {key: _with_files(_steps(key, given)) for key, given in varied.items()}
    if (size := prod(map(len, values.values()))) > MAX_POINTS:
        raise InputError(
            f"{option('vary')}: the grid has {size:,} points, and the limit is {MAX_POINTS:,}. "
            "List fewer values, or split it into several sweeps."
        )
    return values


def grid(base: Experiment, values: Mapping[str, list[Any]]) -> Iterator["Point"]:
    """The points, with the last key running fastest."""
    for number, combination in enumerate(product(*values.values()), 1):
        keys = dict(zip(values, combination, strict=True))
        shown = {key: _cell(value) for key, value in keys.items()}
        keys |= {key: value.in_full() for key, value in keys.items() if isinstance(value, FileValue)}
        place = ", ".join(f"{printable(key[:60])}={quoted(value)}" for key, value in shown.items())
        with under(f"{option('vary')}, at the point {place}"):
            experiment = with_keys(base, keys)
        yield Point(number, shown, experiment)


def idle_keys(points: Sequence["Point"]) -> Iterator[str]:
    """The keys whose values all give the same games, such as those of a tempo that nobody has."""
    tables = [(point.experiment.lineup(), point.experiment.games) for point in points]
    for key in points[0].keys:
        seen: dict[str, object] = {}
        rest = (repr(point.keys | {key: None}) for point in points)
        is_idle = all(seen.setdefault(each, table) == table for each, table in zip(rest, tables, strict=True))
        if is_idle and len(seen) < len(points):
            yield key


def as_data(value: object) -> Any:
    """A key's value in the form that an experiment file would give it."""
    if isinstance(value, Strategy):
        return value.spec
    if isinstance(value, np.ndarray | Path | FileValue):
        return spell(value) if isinstance(value, np.ndarray) else str(value)
    if isinstance(value, Checked):
        value = {key: item for key, item in value if key in value.model_fields_set}
    if isinstance(value, Mapping):
        return {key: as_data(item) for key, item in value.items()}
    return [as_data(item) for item in value] if isinstance(value, list | tuple) else value


def _steps(key: str, given: list[Any] | Bounds) -> list[Any]:
    typed = f"{option('vary')} {printable(key)}"
    if split_key(key)[0] in ("name", "risk"):
        raise InputError(f"{typed} changes nothing that a sweep measures. Vary a rule or a player.")
    if not isinstance(given, Bounds):
        distinct: dict[object, Any] = {}
        for value in given:
            distinct.setdefault(value if isinstance(value, Strategy) else _cell(value), value)
        return list(distinct.values())
    (low, high), steps = given, round(given.high - given.low, 9)
    if steps >= MAX_STEPS:
        raise InputError(f"{option('vary')}: {low:g}..{high:g} has over {MAX_STEPS:,} steps. List the values.")
    if 0 < steps < 1:
        raise InputError(
            f"{typed}: a range steps by 1, so {low:g}..{high:g} would be one value. "
            f"List the values, such as {low:g},{(low + high) / 2:g},{high:g}."
        )
    return [round(low + step, 9) for step in range(int(steps) + 1)]


def _cell(value: object) -> int | float | str:
    data = as_data(value)
    return data if isinstance(data, int | float) else str(data).strip() or "none"


# What a search for good rules aims at, and which points no other beats.

HOLDING = "holding_gain"
GAME_COLUMNS = WORDS | {HOLDING: Words("Gain from holding", "points")}
PLAYER_COLUMNS = {
    "win_rate": Words("Win rate", "percent"),
    "mean_score": Words("Mean score", "number"),
    "scooped_share": Words("Share of holds scooped", "percent"),
}

_KNOWN = (
    f"A goal is max:COLUMN or min:COLUMN. The columns are {', '.join(GAME_COLUMNS)}, "
    f"and for a player {', '.join(f'{name}:NAME' for name in PLAYER_COLUMNS)}."
)


class Goal(NamedTuple):
    """`Goal(*text.split(":", 2))` reads one as it is stored."""

    direction: str  # max or min
    measure: str
    player: str = ""

    def __str__(self) -> str:
        return f"{self.direction}:{self.column}"

    @property
    def column(self) -> str:
        return f"{self.measure}:{self.player}" if self.player else self.measure

    @property
    def sign(self) -> int:
        return 1 if self.direction == "max" else -1

    @property
    def words(self) -> Words:
        heading, style = (GAME_COLUMNS | PLAYER_COLUMNS)[self.measure]
        return Words(f"{heading} of {named(self.player)}" if self.player else heading, style)


def read_goals(goals: object, names: Sequence[str], solve: bool) -> list[Goal]:
    """`names` are those of the players who sit at every point."""
    texts = list(goals) if isinstance(goals, Iterable) and not isinstance(goals, str) else [goals]
    found: dict[str, Goal] = {}
    for text in texts:
        with under(f"{option('goal')} {quoted(text)}"):
            goal = _goal(str(text), names, solve)
            if found.setdefault(goal.column, goal) != goal:
                raise InputError(f"this undoes {quoted(str(found[goal.column]))}. Keep one.")
    return list(found.values())


def _goal(text: str, names: Sequence[str], solve: bool) -> Goal:
    direction, measure, player, *_ = *re.split(r"\s*:\s*", text.strip(), maxsplit=2), "", ""
    direction, measure = fold_key(direction), fold_key(measure)
    if direction not in ("max", "min") or measure not in GAME_COLUMNS | PLAYER_COLUMNS:
        raise InputError(f"there is no such goal. {_KNOWN}")
    if measure == HOLDING and not solve:
        raise InputError(f"the gain from holding is measured only with {option('solve', True)}.")
    if measure in GAME_COLUMNS:
        if player:
            raise InputError(f"{measure} is one figure for the whole table. Write {direction}:{measure}.")
        return Goal(direction, measure)
    with suppress(InputError):
        return Goal(direction, measure, pick(player, names, "player"))
    raise InputError(
        f"write {direction}:{measure}:NAME, with the name of someone who plays at every point: "
        f"{', '.join(names) or 'here nobody does'}."
    )


def by_point(table: pd.DataFrame, goals: Sequence[Goal] = ()) -> pd.DataFrame:
    """A row for each point of a table with a row for each `point` and player, with any player's goal as a column."""
    points = table.drop_duplicates("point").set_index("point", drop=False).rename_axis(None)
    for goal in goals:
        if goal.player:
            theirs = table[table["player"] == goal.player].set_index("point")
            points = points.assign(**renamed(theirs, goal.measure, goal.column))
    return points


def with_even_shares(table: pd.DataFrame) -> pd.DataFrame:
    """Adds each point's `line_up` and `even` share, and each win rate as so many `shares` of that."""
    players = table.groupby("point")["player"]
    even = 1 / players.transform("size")
    shares = Estimate.of(table, "win_rate").times(1 / even).columns("shares")
    return table.assign(line_up=players.transform("\n".join), even=even, **shares)


def unbeaten(points: pd.DataFrame, goals: Sequence[Goal]) -> NDArray[np.bool_]:
    """The Pareto front: for each point, whether no other is as good on every goal and better on one.

    A win rate counts in even shares. The gap between other players is another matter, and is not compared.
    """
    figures = (points[goal.column] / (points["even"] if goal.measure == "win_rate" else 1) for goal in goals)
    scores = np.transpose([(goal.sign * each).fillna(-np.inf) for goal, each in zip(goals, figures, strict=True)])
    beats = (scores[:, None] >= scores).all(axis=2) & (scores[:, None] > scores).any(axis=2)
    if any(goal.measure == "win_gap" for goal in goals):
        line_ups = points["line_up"].factorize()[0]
        beats &= line_ups[:, None] == line_ups
    return np.asarray(~beats.any(axis=0))


# A point's games, and the figures that they give.


class PlayPoint(PlayGames):
    """Leaves out the curves, which would fill memory in a large grid."""

    def __call__(self, games: range) -> Batch:
        totals = super().__call__(games).tally
        kept = {name: sums.copy() for name, sums in totals.items() if name not in ("lengths", "fates")}
        return Batch(kept | {"fates": totals["fates"].sum(axis=2, keepdims=True)})


@dataclass(frozen=True)
class Point:
    number: int  # from 1
    keys: dict[str, Any]  # as the table shows them: numbers or text
    experiment: Experiment
    adapted: Adapted | None = None  # its table once the players have

    @cached_property
    def key(self) -> str:
        """A point's games are the same however many are played, so a resumed sweep may ask for more."""
        data = self.experiment.to_dict()
        seats = [{key: own[key] for key in own if key not in ("strategy", "label")} for own in data["players"]]
        values = [player.strategy.stored_parameters for player in self.experiment.players]
        decisive = repr((seats, values, [data[key] for key in ("seed", "seating", "rules", "tempos")], self.keys))
        return f"point {self.number} {sha256(decisive.encode()).hexdigest()[:12]}"

    def job(self, purpose: str = "") -> Job:
        """Games that are "fresh" have helped to pick no point."""
        lineup, games = self.adapted.lineup if self.adapted else self.experiment.lineup(), self.experiment.games
        if purpose == "fresh":
            lineup = replace(lineup, seed=fresh_seed(lineup.seed, "sweep best"))
        key = f"{self.key} {purpose}, adapted in {games}" if self.adapted else f"{self.key} {purpose}".strip()
        return Job(key, PlayPoint(lineup, ()), games)

    def trials(self, runner: Runner, player: int = 0) -> Trials:
        games = self.experiment.games  # other games find other cards
        return Trials(runner, player, games, f"{self.key} adapted in {games}")

    def rows(self, totals: Tally) -> pd.DataFrame:
        """One for each player."""
        experiment = self.experiment.stored()
        whole = _columns(game_figures(experiment, totals))
        return pd.DataFrame({"point": self.number, **self.keys, **summary_table(experiment, totals), **whole})

    def gains(self, runner: Runner, purpose: str) -> dict[str, float]:
        """Once adapted: the first player's gain from holding, and the most that a further reply gains any player."""
        if not (table := self.adapted):
            return {}
        tallies = []
        for player, *_ in kinds_of_player(table.lineup):
            ways = [instant, table.cards[player].strategy, table.replies[player].card.strategy]
            trials, part = self.trials(runner, player), 4 if player else 1
            tallies.append(trials.try_out(table.lineup, ways, f"{purpose} {player}", "Measuring", part))
        further = Estimate(*np.transpose([paired_difference(tally, 2, 1) for tally in tallies]))
        gains = {HOLDING: paired_difference(tallies[0], 1, 0), "further_gain": further.greatest()}
        return _columns(gains) | {"settled": table.settled}


def _columns(figures: Mapping[str, Estimate]) -> dict[str, float]:
    return {column: float(ends[0]) for name, each in figures.items() for column, ends in each.columns(name).items()}


def measured(runner: Runner, points: Sequence[Point], purpose: str = "") -> pd.DataFrame:
    """A row for each `point`, which is its number, and player."""
    jobs = [point.job(purpose) for point in points]
    tallies = with_close_games(runner, jobs, runner.play(jobs, "Measuring" if purpose else "Sweeping"))
    rows = (
        point.rows(tally).assign(**point.gains(runner, purpose)) for point, tally in zip(points, tallies, strict=True)
    )
    return pd.concat(rows, ignore_index=True)


def sweep_tables(runner: Runner, points: list[Point], goals: Sequence[Goal], solve: bool) -> dict[str, pd.DataFrame]:
    """`sweep` has the grid as people play. `solve` adds the same once they have adapted, and goals add `best`."""
    runner.try_out([point.job().task for point in points])
    with runner.part(0.03 if solve else 0.7 if goals else 1):
        tables = {"sweep": (judged := measured(runner, points))}
    if solve:
        for at, point in enumerate(points):
            with runner.part(0.75 / len(points)):
                table = adapt(point.trials(runner).within("search", 2), point.experiment.lineup())
            points[at] = replace(point, adapted=table)
        with runner.part(0.17, 1 + len(points)):
            judged = tables["sweep_solved"] = measured(runner, points, "grid")
        tables["sweep"] = tables["sweep"].join(judged[with_interval(HOLDING)])
        most = points[int(by_point(judged)[HOLDING].argmax())]
        again = {name: figure for name, figure in most.gains(runner, "fresh").items() if HOLDING in name}
        tables["most_holding"] = pd.DataFrame([most.keys | {"player": most.experiment.players[0].name} | again])
    if goals:
        kept = unbeaten(by_point(with_even_shares(judged), goals), goals)
        with runner.part(0.05 if solve else 0.3, 1 + solve * kept.sum()):
            fresh = measured(runner, list(compress(points, kept)), "fresh")
        columns = [*points[0].keys, *(column for goal in goals for column in with_interval(goal.column))]
        tables["best"] = by_point(fresh, goals)[columns].reset_index(drop=True)
        if solve:
            tables["best_held"] = tables["best"]
    return {name: table.drop(columns="point", errors="ignore") for name, table in tables.items()}


# What `sweep` was asked: an experiment, and the keys to vary.


class SweepRequest(TableRequest):
    kind = "sweep"

    as_given: Annotated[dict[str, Any], MayChange("*")]  # the experiment's keys that were spelt out: the rest follow
    vary: dict[str, list[Any]]
    # The `spec` of the file that each FileValue names.
    files: Annotated[dict[str, dict[str, str]], MayChange("*")] = {}  # noqa: RUF012, as pydantic copies it
    solve: Annotated[bool, MayChange()] = False
    goals: Annotated[list[str], MayChange()] = []  # noqa: RUF012, as pydantic copies it
    _points: list[Point] = PrivateAttr()

    @classmethod
    def read(cls, options: SweepOptions) -> "SweepRequest":
        values, games, seed = grid_values(read_vary(options.vary)), options.games, options.seed
        players = listed_players(options.players)
        read = partial(read_experiment, options.experiment, players=players, games=games, seed=seed)
        try:
            base = read(set=options.set)
        except BadKeys as error:
            # One player is enough for a sweep over the table size, which repeats them.
            too_few = [mistake.key for mistake in error.mistakes] in ([("players",)], [()])
            if not too_few or ("table_size",) not in map(split_key, values):
                raise
            base = read(set={"table_size": 2, **(options.set or {})})
        check_clashes(changes_of(options.set or {}, values, games=games, seed=seed), base.stored().names)
        points = list(grid(base, values))
        first, *others = (point.experiment.stored().names for point in points)
        always = [name for name in first if all(name in names for names in others)]
        aims = read_goals(or_else(options.goal, ()), always, options.solve)
        keys = {"vary": as_data(values), "goals": list(map(str, aims)), "solve": options.solve}
        files = {str(each): {"spec": each.file} for each in chain(*values.values()) if isinstance(each, FileValue)}
        request = cls.about(base, as_given=base.to_dict(defaults=False), files=files, **keys)
        request._points = points
        return request

    @property
    def aims(self) -> list[Goal]:
        return [Goal(*text.split(":", 2)) for text in self.goals]

    def as_options(self) -> SweepOptions:
        def found(value: Any) -> Any:
            return FileValue.at(value, self.files.get(value, {}).get("spec")) if _file_spec(value) else value

        vary = {key: list(map(found, values)) for key, values in self.vary.items()}
        return SweepOptions(cast(Any, self.as_given), vary=vary, goal=self.goals, solve=self.solve)

    def unused(self, options: SweepOptions) -> Iterator[str]:
        yield from unused_keys(options.set or (), (point.experiment for point in self._points), False)
        for key in idle_keys(self._points):
            yield f"{option('vary')} {printable(key)} changes no game at this table, so its points will coincide."

    @property
    def method(self) -> int:
        return METHOD if self.solve else 1

    def strategies(self) -> Sequence[Strategy]:
        """The experiment's come first and in order, which is how a stored run finds them again."""
        first = super().strategies()
        varying = dict.fromkeys(player.strategy for point in self._points for player in point.experiment.players)
        return [*first, *{each.source_hash: each for each in varying if each not in first}.values()]

    def play(self, session: Session) -> Measured:
        return sweep_tables(session.runner, [*self._points], self.aims, self.solve), {"points": len(self._points)}
