"""The story of a run: who wins, what holding costs, and why."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING

import pandas as pd

from gorilla_sim.commands.run.answer import holding, who_wins
from gorilla_sim.commands.run.example_captions import playbacks
from gorilla_sim.commands.run.findings import figure_in
from gorilla_sim.present.document import Column, Picture, Report, Table
from gorilla_sim.present.numbers import estimate, number
from gorilla_sim.present.wording import POINT_SOURCES, TEMPO_CAVEAT
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLAYER, WIN_RATE = Column("player", "Player"), Column("win_rate", "Win rate", "percent")
SUMMARY = (
    PLAYER,
    WIN_RATE,
    Column("mean_score", "Mean score", "number"),
    Column("scooped_share", "Holds scooped", "percent"),
    Column("strategy", "Strategy"),
    Column("tempo", "Tempo"),
)
_HELD = Column("hold_seconds", "Seconds held", "number")
_MEANS = {"rounds": "Rounds", "seconds": "Seconds of play", "margin": "Winning margin, in points"}
_SHARES = {
    "comebacks": "The leader before the last round loses, of games that had one",
    "ending_caught": "It ends with enough gorillas caught",
    "ending_no_gorillas": "It ends with no gorilla left to draw",
    "ending_uncalled": "It ends with a round that nobody calls",
}


def report_of(results: Results) -> Report:
    tables, name = results.tables, results.info["experiment"]["name"]
    title = "Who wins, and does holding pay?"
    return Report(
        title=title if name == "experiment" else f"{name}: {title[0].lower()}{title[1:]}",
        answer=(who_wins(tables), *holding(tables)),
        sections=(*_winning(results), *_forced(results), *_observed(results), *_why(results), *_games(results)),
        players=tuple(tables["summary"]["player"]),
        playbacks=playbacks(results.info.get("telling_games") or []),
    )


def summary_columns(summary: pd.DataFrame) -> tuple[Column, ...]:
    """Players without a name are called after their strategy, which then needs no column."""
    repeats = all(name.startswith(typed) for name, typed in zip(summary["player"], summary["strategy"], strict=True))
    return tuple(column for column in SUMMARY if not (repeats and column.name == "strategy"))


def win_rates_picture(results: Results, title: str, file: str | None = None) -> Picture:
    summary = results.tables["summary"]
    rates = (
        f"{name} {number(rate, 'percent')}" for name, rate in zip(summary["player"], summary["win_rate"], strict=True)
    )
    return Picture(
        title,
        _drawing("wins", "win_rates", results),
        "A longer bar means more games won. The dashed line is what each would win if all were equally good, and the "
        "whisker on a bar is its interval.",
        f"Bar chart of win rates: {'; '.join(rates)}.",
        file,
    )


def _drawing(module: str, function: str, results: Results) -> Callable[[], "Figure"]:
    def draw() -> "Figure":
        drawn = getattr(import_module(f"gorilla_sim.commands.run.plots.{module}"), function)(results)
        whole: Figure = drawn.figure  # of axes, and of a figure too
        return whole

    return draw


def _winning(results: Results) -> Iterator[Picture | Table]:
    summary = results.tables["summary"]
    yield win_rates_picture(results, "Who wins", "win_rates.png")
    yield Table(
        "Win rates",
        summary,
        summary_columns(summary),
        headline=True,
        note="A tie counts as a share of a win. A hold is scooped when a rival's call ends the round first.",
    )


def _forced(results: Results) -> Iterator[Picture | Table]:
    risk = results.tables["risk"]
    if not risk["risk"].notna().any():
        return
    yield Picture(
        "The risk of holding",
        _drawing("holds", "risk_and_gain", results),
        "Each time that a player could have called, the game was played again with them holding on for longer. The "
        "top shows how often a rival then called first. The bottom shows what that one hold did to their chance of "
        f"winning: below zero, calling at once was better. {TEMPO_CAVEAT}",
        "Two line charts against seconds held, with a line for each player: the chance of being scooped, and the "
        "chance of winning gained or lost. The table that follows has the numbers.",
        "risk.png",
    )
    yield Table(
        "Forced holds",
        risk,
        (
            PLAYER,
            _HELD,
            Column("risk", "Scooped", "percent"),
            Column("win_gain", "Win chance gained", "points"),
            Column("score_gain", "Score gained", "number"),
        ),
        note="Gains are those of one hold over calling at once. Win chance is in percentage points.",
    )


def _observed(results: Results) -> Iterator[Picture]:
    if results.tables["fates"]["share"].notna().any():
        yield Picture(
            "How holds ended",
            _drawing("holds", "all_fates", results),
            "What really became of the gorillas that each player could have played, as the seconds passed. This "
            "describes what the strategies did. It is not the risk of holding longer, since they chose when to stop.",
            "Line charts against seconds held, with a line for each player: the share of holds that had ended in a "
            "call, a faulty call or a scoop. The numbers are in fates.csv.",
        )


def _why(results: Results) -> Iterator[Picture | Table]:
    points, neighbours = results.tables["points"], results.tables["neighbours"]
    yield Picture(
        "Where points come from",
        _drawing("wins", "points", results),
        "The bars above zero add up to a player's mean score, apart from any head start. Passed cards and gorillas "
        "are those left in the right neighbour's hand when a round ends. Below zero is what calling with a faulty "
        "path cost.",
        "Bar chart of each player's mean points from each source. The table that follows has the numbers.",
    )
    yield Table(
        "Points by source",
        points.assign(source=points["source"].map(POINT_SOURCES)),
        (PLAYER, Column("source", "Source"), Column("points", "Points a game", "number")),
    )
    if neighbours["player"].duplicated().any():  # with two players or fixed seats there is nothing to compare
        yield Picture(
            "Who sits on your right",
            _drawing("wins", "neighbours", results),
            "Your right neighbour's leftover cards become your points. Each row is a player, and each mark their win "
            "rate with one rival on their right: the further apart the marks, the more the seating matters.",
            "Dot chart of each player's win rate by right neighbour. The table that follows has the numbers.",
        )
        yield Table(
            "Win rates by neighbour",
            neighbours,
            (PLAYER, Column("right", "On their right"), Column("games", "Games", "count"), WIN_RATE),
        )


def _games(results: Results) -> Iterator[Picture | Table]:
    overall = results.tables["overall"].set_index("measure")

    def told(measure: str, style: str = "number") -> str:
        return estimate(*figure_in(results.tables["overall"], measure, "value"), style)

    yield Picture(
        "How close games are",
        _drawing("games", "margins", results),
        "The winner's lead over the runner-up. The more that is piled on the left, the more games are close; 0 is a "
        "tie.",
        f"Histogram of winning margins. The mean is {told('margin')} points.",
    )
    if pd.notna(overall["value"]["comebacks"]):
        yield Picture(
            "Comebacks",
            _drawing("games", "comebacks", results),
            "Of the games with one leader before the last round, the share that this leader went on to lose.",
            f"One bar: the leader loses {told('comebacks', 'percent')} of such games.",
        )
    yield Picture(
        "How long games last",
        _drawing("games", "lengths", results),
        f"The clock counts play alone, and not the pauses between rounds. {TEMPO_CAVEAT}",
        f"Histogram of game lengths. The mean is {told('seconds')} seconds.",
    )
    for title, names, column in (
        ("The average game", _MEANS, Column("value", "Mean", "number")),
        ("How games end", _SHARES, Column("value", "Share of games", "percent")),
    ):
        yield Table(
            title, overall.loc[list(names)].rename(index=names).reset_index(), (Column("measure", "Measure"), column)
        )
