"""What a sweep shows: which points differ by more than luck, and the answer that follows."""

from collections.abc import Hashable, Iterator, Sequence
from math import comb
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gorilla_sim.commands import plots_of
from gorilla_sim.commands.sweep.compute import (
    GAME_COLUMNS,
    HOLDING,
    PLAYER_COLUMNS,
    Goal,
    SweepRequest,
    by_point,
    unbeaten,
    with_even_shares,
)
from gorilla_sim.experiment.experiment import StoredExperiment, StoredPlayer
from gorilla_sim.experiment.keys import find_player, split_key
from gorilla_sim.model.tempo import Tempo
from gorilla_sim.present.document import (
    TEMPO_CAVEAT,
    Column,
    Picture,
    Report,
    Table,
    Topic,
    code,
    listed,
    named,
    stalling,
)
from gorilla_sim.present.numbers import brief, counted, size
from gorilla_sim.solver.search import settling_words
from gorilla_sim.stats import Estimate, renamed
from gorilla_sim.store.results import Results

MOST_ROWS, MOST_COLUMNS = 8, 5  # of the answer's table
MOST_NAMED = 3  # points in one sentence

Row = dict[Hashable, Any]


class Extremes(NamedTuple):
    """The rows where a measure is best and worst. Their intervals allow for their having been picked."""

    best: Row
    worst: Row
    near: list[Row]  # the others that cannot be told from the best


class Findings:
    """`table` has a row for each point and player, and `points` one for each point. Both number them in `point`.

    Where the players adapted, they are those of the adapted tables.
    """

    def __init__(self, results: Results) -> None:
        self.results, self.request = results, SweepRequest.of(results)
        self.keys, self.goals = list(self.request.vary), self.request.aims
        self.adapted = "sweep_solved" in results.tables
        self.table = self.numbered(results.tables["sweep_solved" if self.adapted else "sweep"])
        self.points = by_point(self.table, self.goals)
        self.players: list[str] = list(self.table["player"].unique())
        self.headings = {key: _heading(key, self.request.experiment) for key in self.keys}

    def numbered(self, table: pd.DataFrame) -> pd.DataFrame:
        return with_even_shares(table.assign(point=table.groupby(self.keys, sort=False).ngroup()))

    def name(self, row: Row) -> str:
        """`min_path=3`, or `Ann.speed=1.1 and floor=shared`."""
        keys = (".".join(path[1:] or path) for path in map(split_key, self.keys))
        return listed(code(f"{short}={spelt(row[key])}") for short, key in zip(keys, self.keys, strict=True))

    def values(self, row: Row) -> str:
        return ", ".join(spelt(row[key]) for key in self.keys)

    def best(self) -> pd.DataFrame:
        """`best`, with the `point` and a `place` from 1, in the order of the first goal."""
        first, rows = self.goals[0], self.results.tables["best"]
        order = (-first.sign * rows[first.column]).sort_values(kind="stable").index
        numbers = {tuple(map(str, keys)): point for point, *keys in self.points[self.keys].itertuples()}
        points = [numbers[tuple(map(str, keys))] for keys in rows[self.keys].itertuples(index=False)]
        return rows.assign(point=points).loc[order].assign(place=range(1, len(rows) + 1))

    def near_misses(self) -> list[Row]:
        """The other points that the sweep's own games tell from one of the best on no goal."""
        is_best = self.points["point"].isin(self.best()["point"])
        others = self.points[~is_best].dropna(subset=[goal.column for goal in self.goals])
        is_near = (self.leads(others, self.points[is_best]) == 0).all(axis=2).any(axis=1)
        return others.iloc[np.flatnonzero(is_near)].to_dict("records")

    def leads(self, rows: pd.DataFrame, rivals: pd.DataFrame) -> NDArray[np.int_]:
        """By row, rival and goal: 1 where the row is surely better, -1 where surely worse, and else 0."""
        leads = []
        for goal in self.goals:
            ours, theirs = Estimate.of(rows, goal.column).at(np.s_[:, None]), Estimate.of(rivals, goal.column)
            leads.append(goal.sign * _order(ours, theirs))
        return np.stack(leads, axis=2)

    def of_player(self, name: str) -> Extremes | None:
        """A player does best where they win the most even shares, which is what compares across table sizes."""
        return extremes(self.table[self.table["player"] == name], "shares", families=len(self.players))


def extremes(rows: pd.DataFrame, measure: str, sign: int = 1, families: int = 1) -> Extremes | None:
    """None if luck alone could have put two of so many rows that far apart. With `sign` -1, the least is the best."""
    rows = rows.dropna(subset=measure)
    if len(rows) < 2:
        return None
    figures = Estimate.of(rows, measure)
    best, worst = np.argmax(sign * figures.value), np.argmin(sign * figures.value)
    all_pairs = figures.bonferroni(families * comb(len(rows), 2))
    near = _order(all_pairs, all_pairs.at(best)) == 0
    if near[worst]:
        return None
    picked = figures.bonferroni(len(rows))
    if measure in ("win_rate", "win_gap"):
        picked = Estimate(*np.clip(picked, 0, 1))
    records = rows.assign(**picked.columns(measure)).to_dict("records")
    return Extremes(records[best], records[worst], [records[at] for at in np.flatnonzero(near) if at != best])


def _order(first: Estimate, second: Estimate) -> NDArray[np.int_]:
    """1, -1, or 0 where the intervals overlap. That is safe however shared deals tie the two together."""
    return np.asarray(first.surely_above(second.high).astype(int) - first.surely_below(second.low))


def lower(heading: str) -> str:
    return heading[0].lower() + heading[1:]


def spelt(value: object) -> str:
    """A key's value as it would be typed."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _heading(key: str, experiment: StoredExperiment) -> str:
    match split_key(key):
        case "players", name, last:
            title = StoredPlayer.model_fields[last].title if last in StoredPlayer.model_fields else None
            return f"{experiment.names[find_player(name, experiment.names)]}'s {lower(title or last)}"
        case "tempos", name, last if last in Tempo.model_fields:
            return f"{Tempo.model_fields[last].title} of the {name} tempo"
        case path:
            titles = {option.key: option.words for option in experiment.options()}
            return (titles | {"table_size": "Players at the table"}).get(".".join(path), key)


# The answer.


def report_of(results: Results) -> Report:
    found = Findings(results)
    varied = listed(each if split_key(key)[0] == "players" else lower(each) for key, each in found.headings.items())
    rates = Picture(
        "Win rates",
        lambda: plots_of(results).sweep(results),
        "The marks of one point stand side by side, and the dashed line is an even share.",
        f"Each player's win rate by {varied}.",
        "sweep.png",
    )
    trade_off = Picture(
        "The best points",
        lambda: plots_of(results).trade_off(results),
        "The dark marks are the points that no other beats, measured again on fresh games.",
        f"The points by {listed(lower(goal.words.heading) for goal in found.goals or [Goal('max', 'win_rate')])}.",
        "best.png",
    )
    games = Picture(
        "The game as a whole",
        lambda: plots_of(results).sweep_games(results),
        "Mind the scales: none of them need start at zero.",
        f"The figures of the whole game by {varied}.",
        "sweep_games.png",
    )
    keys, players = _key_columns(found), [Column(name, *words) for name, words in PLAYER_COLUMNS.items()]
    figures = [Column(name, *words) for name, words in GAME_COLUMNS.items() if name in found.points]
    each_player = Table(
        "Players at each point",
        _spelt(found.table, found),
        (*keys, Column("player", "Player"), *players),
        names=len(keys) + 1,
    )
    each_game = Table("Games at each point", _spelt(found.points, found), (*keys, *figures), names=len(keys))
    sections = (
        Topic("The best points", (_best_table(found, None),) if found.goals else ()),
        Topic("Each player", (*([rates] if found.goals else []), _extremes_table(found), each_player)),
        Topic("The game as a whole", (games, each_game)),
    )
    assumptions = (
        f"The sweep changes {varied}. The tables below show the experiment before those changes.",
        "Points with the same seed share their luck: with the same deck and table size, they play the same deals.",
        "Where the answer picks the least or the most of many figures, it widens their intervals to allow for that.",
        TEMPO_CAVEAT,
    )
    return Report(
        f"What changes with {varied}",
        tuple(_best(found) if found.goals else [*_holding(found), *_fairness(found)]),
        sections,
        assumptions,
        alert=_stalling(found),
        table=_best_table(found, MOST_ROWS) if found.goals else _grid_table(found) or _extremes_table(found),
        picture=trade_off if found.goals else rates,
        basis=tuple(_basis(found)),
        players=tuple(found.players),
        varied=True,
    )


def _stalling(found: Findings) -> str:
    """Of the point that stalls most, as people play or once they have adapted."""
    if "stalled" not in found.points:
        return ""
    points = pd.concat([by_point(found.numbered(found.results.sweep)), found.points])
    worst, *others = points.sort_values("stalled_low", ascending=False).drop_duplicates("point").to_dict("records")
    said = stalling(Estimate.of(worst, "stalled"), f"With {found.name(worst)}")
    more = sum(map(_stalls, others))
    return f"{said} Games stall at {counted(more, 'other setting')} too." if more else said


def _stalls(row: Row) -> bool:
    return "stalled" in row and bool(stalling(Estimate.of(row, "stalled")))


def _best(found: Findings) -> Iterator[str]:
    best, aims = found.best(), listed(map(_aim, found.goals))
    rows, leads = best.to_dict("records"), found.leads(best, best)
    if len(rows) == 1:
        yield f"For {aims}, the best setting is {found.name(rows[0])}."
    else:
        yield f"For {aims}, {len(rows):,} of the {len(found.points):,} settings are beaten by no other."
    if found.points["line_up"].nunique() > 1 and any(goal.measure == "win_gap" for goal in found.goals):
        yield "Only settings with the same players are compared."
    elif overtaken := [rows[at] for at in np.flatnonzero((leads > 0).all(axis=2).any(axis=0))]:
        yield f"On fresh games another surely beats {_few(found, overtaken)}."
    sound = found.points[[not _stalls(row) for row in found.points.to_dict("records")]]
    if len(sound) and not sound["point"].isin(best["point"]).any():
        others = sound[unbeaten(sound, found.goals)].to_dict("records")
        yield f"Of those that do not stall, none beats {_few(found, others)}."
    elif near := found.near_misses():
        yield f"Too close to tell from the best: {_few(found, near)}."


def _aim(goal: Goal) -> str:
    return f"the {'most' if goal.sign > 0 else 'least'} {lower(goal.words.heading)}"


def _few(found: Findings, rows: Sequence[Row]) -> str:
    if len(rows) > MOST_NAMED // len(found.keys):
        return counted(len(rows), "setting")
    return listed(map(found.name, rows))


def _holding(found: Findings) -> Iterator[str]:
    if "most_holding" in found.results.tables:
        (most,) = found.results.most_holding.to_dict("records")
        gain, player = Estimate.of(most, HOLDING), named(most["player"])
        if gain.surely_above():
            worth = f"{size(gain, 'points')} percentage points"
            yield f"Holding is worth most with {found.name(most)}: it gains {player} {worth}."
        else:
            yield f"Holding shows no clear gain for {player}, even where it looked best."


def _fairness(found: Findings) -> Iterator[str]:
    """The gap between other players is another matter, so points are ranked by it only if all seat the same."""
    comparable, said = "win_gap" in found.points and found.points["line_up"].nunique() == 1, False
    if comparable and (ends := extremes(found.points, "win_gap", -1)):
        least, most = (brief(Estimate.of(row, "win_gap"), "percent").replace("%", "") for row in ends[:2])
        tied = f" Too close to tell from it: {_few(found, ends.near)}." if ends.near else ""
        yield (
            f"The game is fairest with {found.name(ends.best)}: the best win rate is {least} percentage points "
            f"above the worst, against {most} with {found.name(ends.worst)}.{tied}"
        )
        said = True
    weakest_first = found.table.groupby("player", sort=False)["shares"].mean().sort_values(kind="stable").index
    for name in weakest_first:
        if ends := found.of_player(name):
            most, least = (_rate(found, row) for row in ends[:2])
            best, worst = map(found.name, ends[:2])
            yield f"{named(name)} does best with {best}, winning {most}, against {least} with {worst}."
            return
    if not said:
        but = ", except as an even share does" if found.points["even"].nunique() > 1 else ""
        yield f"No win rate clearly changes{but}."


def _rate(found: Findings, row: Row) -> str:
    rate = brief(Estimate.of(row, "shares").times(row["even"]), "percent")
    return f"{rate} ({row['shares']:.2f} of an even share)" if found.points["even"].nunique() > 1 else rate


def _basis(found: Findings) -> Iterator[str]:
    games = int(found.points["games"].min())
    played = f"From {counted(games, 'game')} at each of {counted(len(found.points), 'setting')}"
    if not found.adapted:
        yield f"{played}."
        return
    yield f"{played}, once all players have adapted."
    restless = found.points[~found.points["settled"]]
    most = (restless if len(restless) else found.points).sort_values("further_gain", kind="stable").iloc[-1]
    where = f"with {_few(found, restless.to_dict('records'))}" if len(restless) else ""
    yield settling_words(Estimate.of(most, "further_gain"), restless.empty, where)
    experiment = found.request.experiment
    if not any("think" in key.lower() for key in found.keys) and not all(
        experiment.tempos[player.tempo].think for player in experiment.players
    ):
        yield "Their counting was free."


# Tables.


def _key_columns(found: Findings) -> list[Column]:
    """A key's numbers are shown as they would be typed, and sorted as numbers."""
    return [
        Column(f"{key} as typed", heading, sort_by=key, best="low")
        if found.table[key].dtype.kind in "if"
        else Column(f"{key} as typed", heading, "code")
        for key, heading in found.headings.items()
    ]


def _spelt(rows: pd.DataFrame, found: Findings) -> pd.DataFrame:
    return rows.assign(**{f"{key} as typed": rows[key].map(spelt) for key in found.keys})


def _point_column(found: Findings) -> Column:
    return Column("values", found.headings[found.keys[0]] if len(found.keys) == 1 else "Setting", "code")


def _best_table(found: Findings, most: int | None) -> Table:
    best = found.best()
    frame = best.assign(values=list(map(found.values, best.to_dict("records")))).head(most or len(best))
    goals = [Column(goal.column, *goal.words, best="high" if goal.sign > 0 else "low") for goal in found.goals]
    names = [Column("place", "No.", "count", best="low")] if len(best) > 1 else []
    columns = (*names, _point_column(found), *goals)[: MOST_COLUMNS if most else None]
    return Table("The best points, on fresh games", frame, columns, names=len(names) + 1)


def _grid_table(found: Findings) -> Table | None:
    """Each player's win rate at each point, if that is small."""
    gains = [Column(HOLDING, "Holding gains", "points")] if HOLDING in found.points else []
    if len(found.points) > MOST_ROWS or len(found.players) > MOST_COLUMNS:
        return None
    frame = found.points.assign(values=list(map(found.values, found.points.to_dict("records"))))
    for at, name in enumerate(found.players):
        own = found.table[found.table["player"] == name].set_index("point")
        frame = frame.assign(**renamed(own, "win_rate", f"player {at}"))
    rates = (Column(f"player {at}", name, "percent") for at, name in enumerate(found.players))
    return Table("Win rates", frame, (_point_column(found), *gains, *rates))


def _extremes_table(found: Findings) -> Table:
    rows = []
    for name in found.players:
        ends = found.of_player(name)
        cells = [cell for row in ends[:2] for cell in (found.values(row), _rate(found, row))] if ends else []
        rows.append([name, *(cells or ["no clear change", "", "", ""])])
    headings = {"player": "Player", "best": "Does best at", "most": "Wins", "worst": "Worst at", "least": "Wins"}
    frame = pd.DataFrame(rows, columns=list(headings))
    return Table("Where each does best", frame, tuple(Column(*each) for each in headings.items()))
