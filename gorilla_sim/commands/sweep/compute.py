"""What changes if an option does: a plain run at every point of a grid, and the best points."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from hashlib import sha256
from itertools import chain, compress, product
from math import prod
from pathlib import Path
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import PrivateAttr

from gorilla_sim.analysis.games import PlayGames
from gorilla_sim.analysis.summary import WORDS, Words, game_figures, summary_table
from gorilla_sim.commands.base.playing import Measured, Session
from gorilla_sim.commands.base.request import MayChange, TableRequest, listed_players, or_else
from gorilla_sim.commands.sweep import SweepOptions
from gorilla_sim.engine.records import Tally
from gorilla_sim.errors import InputError
from gorilla_sim.experiment.experiment import Experiment
from gorilla_sim.experiment.keys import Bounds, Varied, check_vary, read_vary, split_key, unused_keys, with_keys
from gorilla_sim.experiment.player import Lineup, split_spec, without_arguments, without_home
from gorilla_sim.experiment.reading import read_experiment
from gorilla_sim.inputs.caller import option
from gorilla_sim.inputs.checking import BadKeys, Checked, pick
from gorilla_sim.inputs.typed import MAX_POINTS, fold_key, printable, quoted
from gorilla_sim.present.document import named
from gorilla_sim.runner import Batch, Job, Runner
from gorilla_sim.solver.search import METHOD, adapt, kinds_of_player
from gorilla_sim.stats import Estimate, Trials, fresh_seed, paired_difference, renamed, with_interval
from gorilla_sim.strategy.builtins import instant
from gorilla_sim.strategy.contract import Strategy
from gorilla_sim.strategy.loading import is_file_spec
from gorilla_sim.strategy.parameters import locate, spell

# A sweep's grid: every combination of some keys' values, each as an experiment that has been checked.


class Point(NamedTuple):
    number: int  # from 1
    keys: dict[str, Any]  # as the table shows them: numbers or text
    experiment: Experiment


class FileValue(str):
    """A value that names a strategy file. It reads as it was typed, and finds its file from any folder."""

    file: str

    @classmethod
    def at(cls, text: str, file: str | None = None) -> "FileValue":
        """By default the file is where the text says, from the present folder."""
        value = cls(text)
        value.file = file or str(locate(without_arguments(split_spec(text).strategy), Path()))
        return value

    def in_full(self) -> str:
        name, strategy, tempo = split_spec(self)
        spec = self.file + strategy.removeprefix(without_arguments(strategy))
        return "".join((f"{name}=" if name else "", spec, f"@{tempo}" if tempo else ""))


def _with_files(values: list[Any]) -> list[Any]:
    """A sweep is passed on, so an absolute path is shown as its file's name, unless that would make two values one."""
    texts = [str(as_data(value)) for value in values]
    are_apart = len(set(map(without_home, texts))) == len(texts)

    def found(value: Any, text: str) -> Any:
        if isinstance(value, FileValue) or not isinstance(value, str | Path) or not is_file_spec(text):
            return value
        return FileValue.at(without_home(text) if are_apart else text, FileValue.at(text).file)

    return list(map(found, values, texts))


def grid_values(varied: Varied) -> dict[str, list[Any]]:
    """Each key's values, with ranges stepped through and repeats left out. Refuses a grid that is too large."""
    if not varied:
        raise InputError(
            f"There is nothing to sweep. Give the values of a key: {option('vary', 'rules.min_path=1,2,4')}."
        )
    values = {key: _with_files(_steps(key, given)) for key, given in varied.items()}
    if (size := prod(map(len, values.values()))) > MAX_POINTS:
        raise InputError(
            f"{option('vary')}: the grid has {size:,} points, and the limit is {MAX_POINTS:,}. "
            "List fewer values, or split it into several sweeps."
        )
    return values


def grid(base: Experiment, values: Mapping[str, list[Any]]) -> list[Point]:
    """The points, with the last key running fastest."""
    points = []
    for number, combination in enumerate(product(*values.values()), 1):
        keys = dict(zip(values, combination, strict=True))
        shown = {key: _cell(value) for key, value in keys.items()}
        keys |= {key: value.in_full() for key, value in keys.items() if isinstance(value, FileValue)}
        try:
            points.append(Point(number, shown, with_keys(base, keys)))
        except InputError as error:
            place = ", ".join(f"{printable(key[:60])}={quoted(value)}" for key, value in shown.items())
            raise InputError(f"{option('vary')}, at the point {place}: {error}") from None
    return points


def idle_keys(points: Sequence[Point]) -> Iterator[str]:
    """The keys whose values all give the same games, such as those of a tempo that nobody has."""
    tables = [(point.experiment.lineup(), point.experiment.games) for point in points]
    for key in points[0].keys:
        seen: dict[str, object] = {}
        rest = (repr(point.keys | {key: None}) for point in points)
        if all(seen.setdefault(each, table) == table for each, table in zip(rest, tables, strict=True)):
            yield from [key] * (len(seen) < len(points))


def as_data(value: object) -> Any:
    """A key's value in the form that an experiment file would give it."""
    if isinstance(value, Strategy):
        return value.spec
    if isinstance(value, np.ndarray | Path | FileValue):
        return spell(value) if isinstance(value, np.ndarray) else str(value)
    if isinstance(value, Checked):
        return {key: as_data(item) for key, item in value if key in value.model_fields_set}
    if isinstance(value, Mapping):
        return {key: as_data(item) for key, item in value.items()}
    return [as_data(item) for item in value] if isinstance(value, list | tuple) else value


def _steps(key: str, given: list[Any] | Bounds) -> list[Any]:
    if split_key(key)[0] in ("name", "risk"):
        raise InputError(
            f"{option('vary')} {printable(key)} changes nothing that a sweep measures. Vary a rule or a player."
        )
    if not isinstance(given, Bounds):
        distinct: dict[object, Any] = {}
        for value in given:
            distinct.setdefault(value if isinstance(value, Strategy) else _cell(value), value)
        return list(distinct.values())
    if 0 < round(given.high - given.low, 9) < 1:
        low, high = given
        raise InputError(
            f"{option('vary')} {printable(key)}: a range steps by 1, so {low:g}..{high:g} would be one value. "
            f"List the values, such as {low:g},{(low + high) / 2:g},{high:g}."
        )
    return given.steps()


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
        try:
            goal = _goal(str(text), names, solve)
            if found.setdefault(goal.column, goal) != goal:
                raise InputError(f"this undoes {quoted(str(found[goal.column]))}. Keep one.")
        except InputError as error:
            raise InputError(f"{option('goal')} {quoted(text)}: {error}") from None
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

MOST_RECOUNTED = 100_000  # games, at a point whose saved games were not counted as close or not


class PlayPoint(PlayGames):
    """Leaves out the curves, which would fill memory in a large grid."""

    def __call__(self, games: range) -> Batch:
        totals = super().__call__(games).tally
        kept = {name: sums.copy() for name, sums in totals.items() if name not in ("lengths", "fates")}
        return Batch(kept | {"fates": totals["fates"].sum(axis=2, keepdims=True)})


def job_key(point: Point) -> str:
    """A point's games are the same however many are played, so a resumed sweep may ask for more."""
    data = point.experiment.to_dict()
    seats = [
        {key: value for key, value in seat.items() if key not in ("strategy", "label")} for seat in data["players"]
    ]
    values = [player.strategy.stored_parameters for player in point.experiment.players]
    decisive = repr((seats, values, [data[key] for key in ("seed", "seating", "rules", "tempos")], point.keys))
    return f"point {point.number} {sha256(decisive.encode()).hexdigest()[:12]}"


def point_job(point: Point, lineup: Lineup, purpose: str = "") -> Job:
    return Job(f"{job_key(point)} {purpose}".strip(), PlayPoint(lineup, ()), point.experiment.games)


def play_points(runner: Runner, points: Sequence[Point], jobs: Sequence[Job], label: str) -> pd.DataFrame:
    """A row for each `point`, which is its number, and player."""
    tallies = runner.play(jobs, label)
    lacking = [at for at, tally in enumerate(tallies) if "close" not in tally]
    again = [Job(f"{jobs[at].key} close", jobs[at].task, min(jobs[at].games, MOST_RECOUNTED)) for at in lacking]
    for at, tally in zip(lacking, runner.play(again, "Counting close games"), strict=True):
        tallies[at] = tallies[at] | {"close": tally["close"]}
    return pd.concat(map(_rows, points, tallies), ignore_index=True)


def _rows(point: Point, totals: Tally) -> pd.DataFrame:
    experiment = point.experiment.stored()
    summary = summary_table(experiment, totals)
    columns: dict[str, Any] = {"point": point.number, **point.keys, **{name: summary[name] for name in summary.columns}}
    for name, figure in game_figures(experiment, totals).items():
        columns |= as_columns(figure, name)
    return pd.DataFrame(columns)


def as_columns(estimate: Estimate, name: str) -> dict[str, float]:
    return {column: float(values[0]) for column, values in estimate.columns(name).items()}


# The grid as people play, the same once they have adapted, and the best points again on fresh games.


class Solved:
    """A point whose players have adapted."""

    def __init__(self, runner: Runner, point: Point) -> None:
        self.purpose = f"adapted in {point.experiment.games}"  # other games find other cards
        self._trials = Trials(runner, 0, point.experiment.games, f"{job_key(point)} {self.purpose}")
        self.table = adapt(self._trials.within("search", 2), point.experiment.lineup())

    def figures(self, purpose: str) -> dict[str, float]:
        """The first player's gain from holding, and the most that a further reply gains any player."""
        gains, further, table = [], [], self.table
        kinds = kinds_of_player(table.lineup)
        for player, *_ in kinds:
            ways = [instant, table.cards[player].strategy, table.replies[player].card.strategy]
            trials = replace(self._trials, player=player)
            tally = trials.try_out(table.lineup, ways, f"{purpose} {player}", "Measuring", 4 if player else 1)
            gains.append(paired_difference(tally, 1, 0))
            further.append(paired_difference(tally, 2, 1, comparisons=len(kinds)))
        most = max(further, key=lambda gain: float(gain.value))
        return as_columns(gains[0], HOLDING) | as_columns(most, "further_gain") | {"settled": table.settled}


def sweep_tables(
    runner: Runner, points: Sequence[Point], goals: Sequence[Goal], solve: bool
) -> dict[str, pd.DataFrame]:
    """`sweep` has a row for each point and player. `solve` adds the same for adapted players, and goals add `best`."""
    jobs = [point_job(point, point.experiment.lineup()) for point in points]
    runner.try_out([job.task for job in jobs])
    with runner.part(0.03 if solve else 0.7 if goals else 1):
        judged = play_points(runner, points, jobs, "Sweeping")
    tables, solved = {"sweep": judged}, dict[int, Solved]()
    if solve:
        for point in points:
            with runner.part(0.75 / len(points)):
                solved[point.number] = Solved(runner, point)
        with runner.part(0.17, 1 + len(points)):
            judged = tables["sweep_solved"] = _measured(runner, points, solved, fresh=False)
        tables["sweep"] = tables["sweep"].join(judged[with_interval(HOLDING)])
        most = points[int(by_point(judged)[HOLDING].argmax())]
        again = {name: figure for name, figure in solved[most.number].figures("fresh").items() if HOLDING in name}
        tables["most_holding"] = pd.DataFrame([most.keys | {"player": most.experiment.players[0].name} | again])
    if goals:
        kept = unbeaten(by_point(with_even_shares(judged), goals), goals)
        with runner.part(0.05 if solve else 0.3, 1 + solve * kept.sum()):
            fresh = _measured(runner, list(compress(points, kept)), solved, fresh=True)
        columns = [*points[0].keys, *(column for goal in goals for column in with_interval(goal.column))]
        tables["best"] = by_point(fresh, goals)[columns].reset_index(drop=True)
        if solve:
            tables["best_held"] = tables["best"]
    return {name: table.drop(columns="point", errors="ignore") for name, table in tables.items()}


def _measured(runner: Runner, points: Sequence[Point], solved: Mapping[int, Solved], fresh: bool) -> pd.DataFrame:
    """With the players as they have adapted, if they have. Games that are `fresh` have helped to pick no point."""
    purpose, jobs = "fresh" if fresh else "grid", []
    for point in points:
        lineup = solved[point.number].table.lineup if solved else point.experiment.lineup()
        seed = fresh_seed(lineup.seed, "sweep best") if fresh else lineup.seed
        name = f"{purpose}, {solved[point.number].purpose}" if solved else purpose
        jobs.append(point_job(point, replace(lineup, seed=seed), name))
    table = play_points(runner, points, jobs, "Measuring")
    gains = {point.number: solved[point.number].figures(purpose) for point in points if solved}
    return table.join(pd.DataFrame.from_dict(gains, "index"), on="point") if solved else table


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
        check_vary(values, options.set or {}, {"games": games, "seed": seed}, base.stored().names)
        points = grid(base, values)
        names = [point.experiment.stored().names for point in points]
        aims = read_goals(
            or_else(options.goal, ()), [name for name in names[0] if all(name in each for each in names)], options.solve
        )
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
            is_file = isinstance(value, str) and is_file_spec(value)
            return FileValue.at(value, self.files.get(value, {}).get("spec")) if is_file else value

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
        return sweep_tables(session.runner, self._points, self.aims, self.solve), {"points": len(self._points)}
