"""What a sweep shows: which points differ by more than luck, the answer that follows, and its pictures."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from math import comb
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
from gorilla_sim.errors import InputError, suggest
from gorilla_sim.experiment.experiment import StoredExperiment, StoredPlayer
from gorilla_sim.experiment.keys import find_player, split_key
from gorilla_sim.inputs.caller import option
from gorilla_sim.model.tempo import Tempo
from gorilla_sim.present import drawing
from gorilla_sim.present.document import PLAYER, Column, Picture, Report, Table, Topic
from gorilla_sim.present.drawing import GRID, INK, MUTED, NEUTRAL
from gorilla_sim.present.words import TEMPO_CAVEAT, brief, code, counted, listed, named, size, stalling
from gorilla_sim.solver.search import settling_words
from gorilla_sim.stats import Estimate, renamed
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.lines import Line2D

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
        drawing.finished_table(results, "sweep", "sweep")
        self.results, self.request = results, SweepRequest.of(results)
        self.keys, self.goals = list(self.request.vary), self.request.aims
        self.adapted = "sweep_solved" in results.tables
        self.table = self.numbered(results.tables["sweep_solved" if self.adapted else "sweep"])
        self.points = by_point(self.table, self.goals)
        self.players: list[str] = list(self.table["player"].unique())
        self.headings = {key: _heading(key, self.request.experiment) for key in self.keys}

    def numbered(self, table: pd.DataFrame) -> pd.DataFrame:
        return self._spelt(with_even_shares(table.assign(point=table.groupby(self.keys, sort=False).ngroup())))

    def _spelt(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Adds each `KEY as typed`, and all those `values` in one text."""
        typed = rows[self.keys].map(spelt).add_suffix(" as typed")
        return rows.join(typed).assign(values=list(map(", ".join, typed.to_numpy())))

    def name(self, row: Row, keys: Sequence[str] = ()) -> str:
        """`min_path=3`, or `Ann.speed=1.1 and floor=shared`: by all keys, or by some."""
        return listed(code(f"{_short(key)}={spelt(row[key])}") for key in keys or self.keys)

    def few(self, rows: Sequence[Row]) -> str:
        """By name, or else by their number."""
        is_few = len(rows) <= MOST_NAMED // len(self.keys)
        return listed(map(self.name, rows)) if is_few else counted(len(rows), "setting")

    @cached_property
    def best(self) -> pd.DataFrame:
        """That table, with the `point` and a `place` from 1, in the order of the first goal."""
        rows = self._spelt(self.results.best).merge(self.points.filter(regex="^point$| as typed$"))
        rows = rows.sort_values(self.goals[0].column, ascending=self.goals[0].sign < 0, kind="stable")
        return rows.assign(place=range(1, len(rows) + 1))

    def near_misses(self) -> list[Row]:
        """The other points that the sweep's own games tell from one of the best on no goal."""
        is_best = self.points["point"].isin(self.best["point"])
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
    if measure == "win_gap":
        picked = Estimate(*np.clip(picked, 0, 1))
    records = rows.assign(**picked.columns(measure)).to_dict("records")
    return Extremes(records[best], records[worst], [records[at] for at in np.flatnonzero(near) if at != best])


def _order(first: Estimate, second: Estimate) -> NDArray[np.int_]:
    """1, -1, or 0 where the intervals overlap. That is safe however shared deals tie the two together."""
    return np.asarray(first.surely_above(second.high).astype(int) - first.surely_below(second.low))


def lower(heading: str) -> str:
    return heading[0].lower() + heading[1:]


def spelt(value: object) -> str:
    """A key's value as it would be typed. A column that also has words stores its numbers as text."""
    text = str(value)
    return f"{float(text):.12g}" if re.fullmatch(r"-?\d+\.(0|\d*[1-9])", text) else text


def _short(key: str) -> str:
    path = split_key(key)
    return ".".join(path[1:] or path)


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
    aims = listed(lower(goal.words.heading) for goal in found.goals) if found.goals else ""
    rates = Picture(
        "Win rates",
        lambda: sweep(results),
        "The marks of one point stand side by side, and the dashed line is an even share.",
        f"Each player's win rate by {varied}.",
        "sweep.png",
    )
    best = Picture(
        "The best points",
        lambda: trade_off(results),
        "The dark marks are the points that no other beats, measured again on fresh games.",
        f"The points by {aims}.",
        "best.png",
    )
    games = Picture(
        "The game as a whole",
        lambda: sweep_games(results),
        "Mind the scales: none of them need start at zero.",
        f"The figures of the whole game by {varied}.",
        "sweep_games.png",
    )
    keys, players = _key_columns(found), [Column(name, *words) for name, words in PLAYER_COLUMNS.items()]
    figures = [Column(name, *words) for name, words in GAME_COLUMNS.items() if name in found.points]
    each_player = Table("Players at each point", found.table, (*keys, PLAYER, *players), names=len(keys) + 1)
    each_game = Table("Games at each point", found.points, (*keys, *figures), names=len(keys))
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
        picture=best if found.goals else rates,
        basis=tuple(_basis(found)),
        players=tuple(found.players),
        varied=True,
    )


def _stalling(found: Findings) -> str:
    """Of the point that stalls most, as people play or once they have adapted. It names only the keys to blame."""
    if "stalled" not in found.points:
        return ""
    points = pd.concat([by_point(found.numbered(found.results.sweep)), found.points])
    rows = points.sort_values("stalled_low", ascending=False).drop_duplicates("point").to_dict("records")
    worst, blamed = rows[0], found.keys
    if not _stalls(worst):
        return ""

    def sharing(keys: Sequence[str]) -> list[Row]:
        return [row for row in rows if all(row[key] == worst[key] for key in keys)]

    for key in found.keys:
        rest = [other for other in blamed if other != key]
        if all(_stalls(row) and row["stalled_high"] >= worst["stalled"] for row in sharing(rest)):
            blamed = rest
    where = f"With {found.name(worst, blamed)}" if blamed else "At every setting"
    said = stalling(Estimate.of(worst, "stalled"), where)
    more = sum(map(_stalls, rows)) - len(sharing(blamed))
    return f"{said} Games stall at {counted(more, 'other setting')} too." if more else said


def _stalls(row: Row) -> bool:
    return "stalled" in row and bool(stalling(Estimate.of(row, "stalled")))


def _best(found: Findings) -> Iterator[str]:
    aims = listed(f"the {'most' if goal.sign > 0 else 'least'} {lower(goal.words.heading)}" for goal in found.goals)
    best = found.best
    rows, leads = best.to_dict("records"), found.leads(best, best)
    if len(rows) == 1:
        yield f"For {aims}, the best setting is {found.name(rows[0])}."
    else:
        yield f"For {aims}, {len(rows):,} of the {len(found.points):,} settings are beaten by no other."
    if found.points["line_up"].nunique() > 1 and any(goal.measure == "win_gap" for goal in found.goals):
        yield "Only settings with the same players are compared."
    elif overtaken := [rows[at] for at in np.flatnonzero((leads > 0).all(axis=2).any(axis=0))]:
        yield f"On fresh games another surely beats {found.few(overtaken)}."
    sound = found.points[[not _stalls(row) for row in found.points.to_dict("records")]]
    if len(sound) and not sound["point"].isin(best["point"]).any():
        others = sound[unbeaten(sound, found.goals)].to_dict("records")
        yield f"Of those that do not stall, none beats {found.few(others)}."
    elif near := found.near_misses():
        yield f"Too close to tell from the best: {found.few(near)}."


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
        tied = f" Too close to tell from it: {found.few(ends.near)}." if ends.near else ""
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
    where = f"with {found.few(restless.to_dict('records'))}" if len(restless) else ""
    yield settling_words(Estimate.of(found.points, "further_gain").greatest(), restless.empty, where)
    experiment, varies_think = found.request.experiment, any("think" in key.lower() for key in found.keys)
    if not varies_think and not all(experiment.tempos[player.tempo].think for player in experiment.players):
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


def _point_column(found: Findings) -> Column:
    return Column("values", found.headings[found.keys[0]] if len(found.keys) == 1 else _in_order(found), "code")


def _in_order(found: Findings) -> str:
    """What a point's `values` are the values of."""
    return ", ".join(map(_short, found.keys))


def _best_table(found: Findings, most: int | None) -> Table:
    goals = [Column(goal.column, *goal.words, best="high" if goal.sign > 0 else "low") for goal in found.goals]
    names = [Column("place", "No.", "count", best="low")] if len(found.best) > 1 else []
    columns = (*names, _point_column(found), *goals)[: MOST_COLUMNS if most else None]
    return Table("The best points, on fresh games", found.best.iloc[:most], columns, names=len(names) + 1)


def _grid_table(found: Findings) -> Table | None:
    """Each player's win rate at each point, if that is small."""
    gains = [Column(HOLDING, "Holding gains", "points")] if HOLDING in found.points else []
    if len(found.points) > MOST_ROWS or len(found.players) > MOST_COLUMNS:
        return None
    frame = found.points
    for at, name in enumerate(found.players):
        own = found.table[found.table["player"] == name].set_index("point")
        frame = frame.assign(**renamed(own, "win_rate", f"player {at}"))
    rates = (Column(f"player {at}", name, "percent") for at, name in enumerate(found.players))
    return Table("Win rates", frame, (_point_column(found), *gains, *rates))


def _extremes_table(found: Findings) -> Table:
    rows = []
    for name in found.players:
        ends = found.of_player(name)
        cells = [cell for row in ends[:2] for cell in (row["values"], _rate(found, row))] if ends else []
        rows.append([name, *(cells or ["no clear change", "", "", ""])])
    headings = {"player": "Player", "best": "Does best at", "most": "Wins", "worst": "Worst at", "least": "Wins"}
    frame = pd.DataFrame(rows, columns=list(headings))
    columns = tuple(Column(*each) for each in headings.items())
    return Table("Where each does best", frame, columns, note=f"The values are those of {code(_in_order(found))}.")


# Where a sweep's marks go. One key runs along an axis, and the others make panels or kinds of mark.

MOST_SLICES = 12  # panels, or kinds of mark in one
MOST_WORDS = 24  # values that each have a row
NAME_WIDTH = 26  # letters


class Layout:
    """Numbers run along x. Words, such as expressions, need room, and so each has a row."""

    def __init__(self, found: Findings) -> None:
        table, headings = found.table, found.headings
        self.key = max(found.keys, key=lambda key: table[key].nunique())
        self.numeric = table[self.key].dtype.kind in "if" and self.key != "seed"
        self.heading, values = headings[self.key], table[self.key].unique().tolist()
        self.values: list[Any] = sorted(values) if self.numeric else [values[at] for at in _spread(values, MOST_WORDS)]
        self.room = 0.5 * (min(np.diff(self.values), default=1) if self.numeric else 1)  # for the marks of one point
        table = table[table[self.key].isin(self.values)]
        others = [key for key in found.keys if key != self.key]
        groups = [rows for _, rows in table.groupby(others, sort=False)] if others else [table]
        self.slices = {
            ", ".join(f"{headings[key]}: {spelt(groups[at][key].iloc[0])}" for key in others): groups[at]
            for at in _spread(groups, MOST_SLICES)
        }
        shown = sum(rows["point"].nunique() for rows in self.slices.values())
        self.left_out = f"{shown} of {len(found.points):,} points are shown" if shown < len(found.points) else None

    def panels(self, ax: Axes | None, titles: list[str], title: str, marks_each: int, one_scale: bool) -> list[Axes]:
        """With the key's values marked."""
        if self.numeric:
            axes = drawing.panels(
                ax, titles, title, drawing.label(self.heading, 40, 2), shared=one_scale, most_columns=2 + one_scale
            )
            for panel in axes:
                self._mark_numbers(panel, len(axes))
            return axes
        names = list(map(spelt, self.values))
        margin = min(max(map(len, names)), NAME_WIDTH)
        axes = drawing.panels(ax, titles, title, shared=True, most_columns=2, margin=margin)
        for panel in axes:
            panel.yaxis.grid(False)
            drawing.name_rows(drawing.axes(panel, grid="x"), names, NAME_WIDTH)
            panel.hlines(np.arange(1, len(names)) - 0.5, 0, 1, GRID, lw=0.8, transform=panel.get_yaxis_transform())
            panel.locator_params(axis="x", nbins=4 if len(axes) == 1 else 3, steps=[1, 2, 5, 10])
            if one_scale and panel is not axes[0]:
                panel.sharex(axes[0])
        if ax is None:
            each = max(0.8 * drawing.rows_height(names, NAME_WIDTH), 0.1 * marks_each * len(names))
            each += 0.17 * max(panel.get_title("left").count("\n") for panel in axes)
            drawing.figure_of(axes[0]).set_figheight(0.6 + (0.7 + each) * -(-len(axes) // 2))
        return axes

    def measure_axis(self, ax: Axes) -> Axis:
        return ax.yaxis if self.numeric else ax.xaxis

    def draw(self, ax: Axes, rows: pd.DataFrame, measure: str, place: int, of: int, **look: Any) -> Line2D:
        """The marks of one player or slice, which is at that `place` of so many that stand side by side."""
        rows = rows.sort_values(self.key) if self.numeric else rows
        at = self._places(rows) + self.room * ((place + 0.5) / of - 0.5)
        return drawing.points(ax, at, rows, measure, place, across=not self.numeric, **look)

    def level(self, ax: Axes, rows: pd.DataFrame, levels: pd.Series[float]) -> None:
        """A dashed line at each point's level, and one line through them all if that is the same."""
        if levels.nunique() == 1:
            (ax.axhline if self.numeric else ax.axvline)(levels.iloc[0], **drawing.DASHED)
        else:
            at, reach = self._places(rows), 0.7 * self.room
            (ax.hlines if self.numeric else ax.vlines)(levels, at - reach, at + reach, **drawing.DASHED)

    def _places(self, rows: pd.DataFrame) -> pd.Series[float]:
        return (rows[self.key] if self.numeric else rows[self.key].map(self.values.index)).astype(float)

    def _mark_numbers(self, ax: Axes, count: int) -> None:
        if len(self.values) <= 5 and min(np.diff(self.values), default=1) >= np.ptp(self.values) / 8:
            ax.set_xticks(self.values, [spelt(value) for value in self.values])
        else:
            whole = all(isinstance(value, int) for value in self.values)
            ax.locator_params("x", nbins=9 if count == 1 else 5, integer=whole, steps=[1, 2, 5, 10])


def _spread(things: list[Any], most: int) -> Iterable[int]:
    """The places of up to `most` of them, evenly spread, with both ends."""
    return map(round, np.linspace(0, len(things) - 1, min(len(things), most)))


# A sweep's pictures. The palette's colours mean players, so whatever else must be told apart is grey or violet.

MOST_NUMBERED = 20  # of the best points
_LOOKS: dict[str, dict[str, Any]] = {
    "Other points": {"color": NEUTRAL, "marker": "o", "alpha": 0.6},
    "Best, on fresh games": {"color": INK, "marker": "o", "markersize": 7},
}


def sweep(results: Results, ax: Axes | None = None) -> drawing.Drawn:
    """Win rates along one key, in a panel for each value of the other keys. On your own `ax` the panels overlap."""
    found = Findings(results)
    layout, players = Layout(found), found.players
    axes = layout.panels(ax, list(layout.slices), "Win rate, with 95% interval", len(players), one_scale=True)
    for index, rows in enumerate(layout.slices.values()):
        panel, points = axes[index % len(axes)], by_point(rows)
        layout.level(panel, points, points["even"])
        for place, player in enumerate(players):
            layout.draw(panel, rows[rows["player"] == player], "win_rate", place, len(players))
        drawing.percent(layout.measure_axis(panel))
    drawing.legend(axes[0], drawing.swatches(players), layout.left_out)
    return drawing.drawn_on(axes)


def sweep_games(results: Results, ax: Axes | None = None, *, measure: str | None = None) -> drawing.Drawn:
    """The figures of the whole game along one key, with a kind of mark for each value of the other keys.

    `measure` picks one of those columns. On your own `ax` it is "mean_seconds" unless you say.
    """
    from matplotlib import colormaps

    found = Findings(results)
    layout, known = Layout(found), [name for name in GAME_COLUMNS if name in found.points]
    if measure is not None and measure not in known:
        raise InputError(f"This sweep has no measure {measure!r}. {suggest(str(measure), known)}")
    names, kinds = [measure or "mean_seconds"] if measure or ax else known, len(layout.slices)
    title = _with_unit(names[0]) if len(names) == 1 else "The game as a whole, with 95% intervals"
    axes = layout.panels(ax, list(map(_with_unit, names)), title, kinds, one_scale=False)
    shades = [colormaps["Purples"](1 - 0.5 * at / (kinds - 1)) for at in range(kinds)] if kinds > 1 else [MUTED]
    for panel, name in zip(axes, names, strict=True):
        drawn = [
            layout.draw(panel, by_point(rows), name, place, kinds, color=shades[place])
            for place, rows in enumerate(layout.slices.values())
        ]
        if name == HOLDING:
            layout.level(panel, found.points, pd.Series([0.0]))
        _scale(layout.measure_axis(panel), GAME_COLUMNS[name].style)
    if kinds > 1:
        drawing.legend(axes[0], dict(zip(layout.slices, drawn, strict=True)), layout.left_out)
    return drawing.drawn_on(axes)


def trade_off(results: Results, ax: Axes | None = None) -> drawing.Drawn:
    """A sweep's best points among the others: its first goal against each other goal, or alone if it has one."""
    found = Findings(results)
    if not found.goals:
        raise InputError(f"This sweep has no goal, and so no best points. Give it {option('goal')}.")
    best = found.best
    layers = dict(zip(_LOOKS, [found.points.drop(best["point"]), best], strict=True))
    first, *others = found.goals
    if not others:
        return _ranking(ax, found, layers)
    axes = drawing.panels(ax, [""] * len(others), "The trade-off, with 95% intervals", most_columns=2)
    for panel, other in zip(axes, others, strict=False):
        drawn = {}
        for name, rows in layers.items():
            x, y = rows[first.column], rows[other.column]
            drawing.points(panel, y, rows, first.column, across=True, **_LOOKS[name])
            drawn[name] = drawing.points(panel, x, rows, other.column, **_LOOKS[name])
        for axis, goal in ((panel.xaxis, first), (panel.yaxis, other)):
            _mark_goal(axis, goal)
        panel.margins(0.1)
        if len(best) > 1:
            _number(panel, best.head(MOST_NUMBERED), first.column, other.column)
    drawing.legend(axes[0], drawn)
    return drawing.drawn_on(axes)


def _ranking(ax: Axes | None, found: Findings, layers: dict[str, pd.DataFrame]) -> Axes:
    (goal,) = found.goals
    ranked = found.points.sort_values(goal.column, ascending=goal.sign < 0, kind="stable").head(MOST_SLICES)
    names = list(ranked["values"])
    panel, drawn = drawing.axes(ax, height=1.3 + 0.8 * drawing.rows_height(names), grid="x"), {}
    for name, rows in layers.items():
        shown = rows[rows["point"].isin(ranked["point"])]
        places = ranked.index.get_indexer(pd.Index(shown["point"]))
        drawn[name] = drawing.points(panel, places, shown, goal.column, across=True, **_LOOKS[name])
    drawing.name_rows(panel, names)
    drawing.title(panel, "The best, with 95% intervals")
    panel.set_ylabel("\n".join(drawing.label(heading, 18) for heading in found.headings.values()))
    _mark_goal(panel.xaxis, goal)
    drawing.legend(panel, drawn)
    return panel


def _number(ax: Axes, rows: pd.DataFrame, x: str, y: str) -> None:
    """Marks that lie close together share a label."""
    near = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1) / 25
    spots: dict[tuple[float, float], list[str]] = {}
    for place, *own in rows[["place", x, y]].itertuples(index=False):
        spot = next((spot for spot in spots if (np.abs(np.subtract(spot, own)) < near).all()), (own[0], own[1]))
        spots.setdefault(spot, []).append(str(place))
    for spot, places in spots.items():
        ax.annotate(", ".join(places), spot, (6, 5), textcoords="offset points", color=INK)


def _with_unit(measure: str) -> str:
    heading = GAME_COLUMNS[measure].heading
    return f"{heading}, in percentage points" if measure == HOLDING else heading


def _mark_goal(axis: Axis, goal: Goal) -> None:
    heading = goal.words.heading if goal.player else _with_unit(goal.measure)
    axis.set_label_text(f"{drawing.label(heading, 32, 2)}\n({'higher' if goal.sign > 0 else 'lower'} is better)")
    _scale(axis, goal.words.style)


def _scale(axis: Axis, kind: str) -> None:
    if kind != "number":
        (drawing.percent if kind == "percent" else drawing.percent_points)(axis)
