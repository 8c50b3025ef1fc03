"""What a run's intervals allow to be claimed."""

from itertools import dropwhile, takewhile
from typing import NamedTuple

import pandas as pd

from gorilla_sim.commands.run.holding import ALL, EVEN_SECONDS, SHORTEST
from gorilla_sim.stats.intervals import Estimate, Verdict


def figure_in(frame: pd.DataFrame, key: str, column: str) -> Estimate:
    """A column's value and interval, in the row whose first column is `key`."""
    return Estimate.of(frame[frame.iloc[:, 0] == key].iloc[0], column)


def contenders(summary: pd.DataFrame, differences: pd.DataFrame) -> list[str]:
    """The player who won most, then those who are not surely behind them. A list of one names a winner."""
    ranked = summary.sort_values("win_rate", ascending=False, kind="stable")["player"].tolist()
    leads = differences[differences["player"] == ranked[0]]
    behind = set(leads["rival"][Estimate.of(leads, "difference").surely_above()])
    return [player for player in ranked if player not in behind]


def with_verdicts(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The rows that have that figure, each with its `verdict` against 0.

    Among dozens of 95% intervals one is bound to miss, so each is first widened to make all hold together.
    """
    rows = rows.dropna(subset=name)
    widened = Estimate.of(rows, name).bonferroni(len(rows))
    return rows.assign(verdict=widened.surely_above().astype(int) - widened.surely_below())


def as_holding(risk: pd.DataFrame) -> pd.DataFrame:
    """The few points of `risk` in the form of `holding`, for a run that has no whole curves."""
    return risk.rename(columns={"hold_seconds": "hold"}).assign(situation=ALL, unit="seconds")


def curves_of(holding: pd.DataFrame, unit: str = "seconds", situation: str = ALL) -> pd.DataFrame:
    """Those rows of the players who were ever in the situation."""
    return holding[(holding["unit"] == unit) & (holding["situation"] == situation)].dropna(subset="win_gain")


def arose(holding: pd.DataFrame) -> list[str]:
    """The named situations in which anyone had a hold."""
    return [name for name in holding["situation"][holding["holds"] > 0].unique() if name != ALL]


class Stretch(NamedTuple):
    """Holds of which one verdict is true for each of the players."""

    verdict: Verdict
    players: list[str]
    seconds: list[float]
    unbroken: bool  # the holds are a piece of a whole curve, so that none between them is unknown
    example: "pd.Series[float]"  # the first player's shortest. The most striking one would be partly luck.


def stretches(curves: pd.DataFrame) -> list[Stretch]:
    """The first stretch of sure gains, and of sure losses, that holds for as many players as any does."""
    whole = bool((curves["hold"] == SHORTEST).any() and (curves["hold"] == EVEN_SECONDS[1]).any())
    held = curves[(curves["hold"] > 0) & (curves["hold"] <= EVEN_SECONDS[-1] if whole else True)]
    held = with_verdicts(held, "win_gain")
    found = (verdict for verdict in (Verdict.ABOVE, Verdict.BELOW) if (held["verdict"] == verdict).any())
    return [_stretch(held, verdict, whole) for verdict in found]


def _stretch(held: pd.DataFrame, verdict: Verdict, unbroken: bool) -> Stretch:
    sure = held[held["verdict"] == verdict]
    by_time: dict[float, set[str]] = {time: set() for time in sorted(set(held["hold"]))}
    for time, player in zip(sure["hold"], sure["player"], strict=True):
        by_time[time].add(player)
    players = max(by_time.values(), key=len)
    times = list(takewhile(lambda time: by_time[time] >= players, dropwhile(lambda t: by_time[t] != players, by_time)))
    first = sure[sure["hold"] == times[0]]
    return Stretch(verdict, first["player"].tolist(), times, unbroken, first.iloc[0])


def paying_holds(best_holds: pd.DataFrame) -> pd.DataFrame:
    """The best holds whose gain the fresh games bear out."""
    judged = with_verdicts(best_holds, "win_gain")
    return judged[judged["verdict"] == Verdict.ABOVE]
