"""What a sweep has to say: what changes, and from what to what."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from gorilla_sim.commands.sweep.findings import Change, clear_change, each_point, largest_change, with_edges
from gorilla_sim.present.document import Column, Picture, Report, Table
from gorilla_sim.present.numbers import counted, estimate
from gorilla_sim.present.wording import TEMPO_CAVEAT, listed
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WHOLE_GAME = (
    Column("mean_seconds", "Seconds a game", "number"),
    Column("mean_rounds", "Rounds a game", "number"),
    Column("mean_margin", "Winning margin", "number"),
    Column("comebacks", "Comebacks", "percent"),
)
HOLDING = Column("holding_gain", "Gain from good holding", "points")
_SUBJECTS = {
    "mean_seconds": "The length of a game in seconds",
    "mean_margin": "The winning margin in points",
    "comebacks": "The share of comebacks",
}


def report_of(results: Results) -> Report:
    table, keys = results.tables["sweep"], list(results.info["request"]["vary"])
    points, solved = each_point(table, keys), HOLDING.name in table
    shown = [Column(key, key) for key in keys]
    texts = {key: table[key].map(spelt) for key in keys}
    answer = [_win_rates(table, keys), *_whole_game(points, keys)]
    if solved:
        answer.insert(0, _holding(results.tables["most_holding"].iloc[0], keys))
    players = (Column("player", "Player"), Column("win_rate", "Win rate", "percent"))
    sections: list[Picture | Table] = [
        Picture(
            "Win rates",
            partial(_draw, results, "sweep"),
            "A line for each player, with 95% intervals, often too narrow to see. The dashed line is an even share.",
            f"Each player's win rate by {listed(keys)}.",
            "sweep.png",
        ),
        Picture(
            "The game as a whole",
            partial(_draw, results, "sweep_games"),
            "The margin is the best score less the next best. A comeback is a game in which the one leader before the "
            "last round wins nothing. Mind the scales: none of them need start at zero.",
            f"Game length, rounds, margin and comebacks by {listed(keys)}.",
            "sweep_games.png",
        ),
        Table(
            "Players at each point",
            table.assign(**texts),
            (*shown, *players, Column("mean_score", "Mean score", "number")),
            headline=True,
        ),
        Table(
            "Games at each point",
            points.assign(**texts),
            (*shown, *WHOLE_GAME, *[HOLDING] * solved),
            headline=True,
            note="The gain is in percentage points of the first player's win rate, over calling at once." * solved,
        ),
    ]
    assumptions = (
        f"The sweep changes {listed(keys)}. The tables below show the experiment before those changes.",
        "Points with the same seed share their luck, so the differences between them are surer than their intervals.",
    )
    names = tuple(table["player"].unique())
    return Report(
        f"What changes with {listed(keys)}", (*answer, TEMPO_CAVEAT), tuple(sections), assumptions, players=names
    )


def spelt(value: object) -> str:
    """A key's value as it would be typed."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def place(row: "pd.Series[Any]", keys: Sequence[str]) -> str:
    return ", ".join(f"{key}={spelt(row[key])}" for key in keys)


def _draw(results: Results, name: str) -> "Figure":
    from gorilla_sim.commands.sweep import plots as sweep
    from gorilla_sim.present.plots import panels

    return panels.figure_with(getattr(sweep, name)(results))


def _win_rates(table: pd.DataFrame, keys: Sequence[str]) -> str:
    edges, points = with_edges(table, keys), len(each_point(table, keys))
    played = f"{counted(points, 'point')} and {counted(int(each_point(table, keys)['games'].sum()), 'game')}"
    if edges["even"].nunique() == 1:
        if change := largest_change(table, "win_rate"):
            return f"{change.most['player']}'s win rate changes most: {_span(change, 'win_rate', 'percent', keys)}."
        return f"No win rate clearly changes over {played}."
    if change := largest_change(edges, "edge"):
        return (
            f"{change.most['player']}'s win rate changes most, in percentage points from an even share: "
            f"{_span(change, 'edge', 'points', keys)}."
        )
    return f"No win rate clearly changes over {played}, except as an even share does."


def _whole_game(points: pd.DataFrame, keys: Sequence[str]) -> Iterator[str]:
    steady = []
    for column in WHOLE_GAME:
        if subject := _SUBJECTS.get(column.name):
            if change := clear_change(points, column.name):
                yield f"{subject} runs {_span(change, column.name, column.style, keys)}."
            else:
                steady.append(subject.lower())
    if steady:
        yield f"There is no clear change in {listed(steady, 'or')}."


def _holding(best: "pd.Series[Any]", keys: Sequence[str]) -> str:
    gain = f"{_figure(best, HOLDING.name, HOLDING.style)} percentage points of win rate over calling at once"
    if best["holding_gain_low"] > 0:
        return f"Good holding was worth most at {place(best, keys)}. On fresh games it gains {best['player']} {gain}."
    return (
        f"Holding shows no clear gain for {best['player']}, even where it looked best: at {place(best, keys)}, "
        f"fresh games give {gain}."
    )


def _span(change: Change, measure: str, style: str, keys: Sequence[str]) -> str:
    least, most = (f"{_figure(row, measure, style)} at {place(row, keys)}" for row in (change.least, change.most))
    return f"from {least} to {most}"


def _figure(row: "pd.Series[Any]", measure: str, style: str) -> str:
    return estimate(row[measure], row[f"{measure}_low"], row[f"{measure}_high"], style)
