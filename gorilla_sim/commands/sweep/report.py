"""A sweep's pictures and tables."""

from collections.abc import Iterator

import pandas as pd

from gorilla_sim.commands.base.registry import plots_of
from gorilla_sim.commands.sweep.answer import answer
from gorilla_sim.commands.sweep.findings import Findings
from gorilla_sim.commands.sweep.goals import GAME_COLUMNS, HOLDING, PLAYER_COLUMNS
from gorilla_sim.commands.sweep.naming import Naming, lower, spelt
from gorilla_sim.present.document import Column, Picture, Report, Section, Table
from gorilla_sim.present.wording import listed
from gorilla_sim.store.results import Results

_LOW_IS_BEST = ("win_gap",)
_GAIN = "The gain is in percentage points of the first player's win rate, over calling at once."


def report_of(results: Results) -> Report:
    found = Findings(results)
    naming = Naming(found.keys, found.request.experiment)
    varied, keys = listed(naming.words.values()), _key_columns(found, naming)
    players = [Column(name, *PLAYER_COLUMNS[name]) for name in ("win_rate", "mean_score")]
    games = [
        Column(name, *words, best="low" if name in _LOW_IS_BEST else "high")
        for name, words in GAME_COLUMNS.items()
        if name in found.points
    ]
    sections = (
        *(_best(found, naming) if found.goals else ()),
        Picture(
            "Win rates",
            lambda: plots_of(results).sweep(results),
            "A mark for each player, with a 95% interval that is often too narrow to see. The marks of one point stand "
            "side by side, so that none hides another. The dashed line is an even share.",
            f"Each player's win rate by {varied}.",
            "sweep.png",
        ),
        Picture(
            "The game as a whole",
            lambda: plots_of(results).sweep_games(results),
            "The margin is the best score less the next best, and a game is close if that is at most a tenth of the "
            "best. A comeback is a game in which the one leader before the last round wins nothing. Mind the scales: "
            "none of them need start at zero.",
            f"Game length, rounds, margin, comebacks, fairness and close games by {varied}.",
            "sweep_games.png",
        ),
        Table(
            "Players at each point",
            _spelt(found.table, found),
            (*keys, Column("player", "Player"), *players),
            headline=not found.goals,
            names=len(keys) + 1,
        ),
        Table(
            "Games at each point",
            _spelt(found.points, found),
            (*keys, *games),
            headline=not found.goals,
            note=_GAIN * (HOLDING in found.points),
            names=len(keys),
        ),
    )
    assumptions = (
        f"The sweep changes {varied}. The tables below show the experiment before those changes.",
        "Points with the same seed share their luck: with the same deck and table size, they play the same deals.",
        "Where the answer picks the least or the most of many figures, it widens their intervals to allow for that.",
    )
    title = f"What changes with {varied}"
    return Report(title, answer(found, naming), sections, assumptions, players=tuple(found.players), varied=True)


def _best(found: Findings, naming: Naming) -> Iterator[Section]:
    results, held = found.results, "best_held" in found.results.tables
    yield Picture(
        "The best points",
        lambda: plots_of(results).trade_off(results),
        "The dark marks are the points that no other beats, measured again on fresh games, with 95% intervals. "
        "The pale ones are the other points, in the sweep's own games."
        + " The hollow ones are the best points with everyone playing the card."
        * held,
        f"The points by {listed(lower(goal.words.heading) for goal in found.goals)}.",
        "best.png",
    )
    keys = (Column("place", "No.", "count", best="low"), *_key_columns(found, naming))
    goals = [Column(goal.column, *goal.words, best="high" if goal.sign > 0 else "low") for goal in found.goals]
    note = _GAIN * any(goal.measure == HOLDING for goal in found.goals)
    titles = {"best": "The best points, on fresh games", "best_held": "With everyone playing the card"}
    for name in list(titles)[: 1 + held]:
        yield Table(titles[name], _spelt(found.best(name), found), (*keys, *goals), True, note, names=len(keys))


def _key_columns(found: Findings, naming: Naming) -> list[Column]:
    """A key's numbers are shown as they would be typed, and sorted as numbers."""
    return [
        Column(f"{key} as typed", heading, sort_by=key, best="low")
        if found.table[key].dtype.kind in "if"
        else Column(f"{key} as typed", heading, "code")
        for key, heading in naming.headings.items()
    ]


def _spelt(rows: pd.DataFrame, found: Findings) -> pd.DataFrame:
    return rows.assign(**{f"{key} as typed": rows[key].map(spelt) for key in found.keys})
