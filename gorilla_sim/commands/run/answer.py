"""A run's finding in a sentence or two. It claims nothing that the intervals don't support."""

from collections.abc import Mapping
from itertools import dropwhile, takewhile

import pandas as pd

from gorilla_sim.commands.run.findings import contenders, figure_in, holding_verdicts
from gorilla_sim.present.numbers import counted, estimate, number
from gorilla_sim.present.wording import TEMPO_CAVEAT, listed


def who_wins(tables: Mapping[str, pd.DataFrame]) -> str:
    summary = tables["summary"]
    games = int(summary["games"].iloc[0])
    best = contenders(summary, tables["differences"])
    if len(best) == len(summary):
        return f"No clear winner: after {counted(games, 'game')}, nobody is surely ahead."
    if len(best) > 1:
        return (
            f"No clear winner: {listed(best)} are at the top, too close to tell apart after {counted(games, 'game')}."
        )
    rate = estimate(*figure_in(summary, best[0], "win_rate"), "percent")
    fair = number(1 / len(summary), "percent").replace(".0%", "%")
    return f"{best[0]} wins most often: {rate} of {counted(games, 'game')}, where an even share is {fair}."


def holding(tables: Mapping[str, pd.DataFrame]) -> tuple[str, ...]:
    """What holding the gorilla gains or costs. Without forced curves there is nothing to say."""
    held = holding_verdicts(tables["risk"])
    if held.empty:
        return ()
    everyone = tables["summary"]["player"].tolist()
    claims = [_claim(held, verdict, everyone) for verdict in (1, -1) if (held["verdict"] == verdict).any()]
    if not claims:
        return ("These games show no clear gain or loss from holding the gorilla instead of calling at once.",)
    return (*claims, TEMPO_CAVEAT)


def _claim(held: pd.DataFrame, verdict: int, everyone: list[str]) -> str:
    """A sentence that is true of every player and every hold time that it names."""
    clear = held[held["verdict"] == verdict]
    by_time = {
        time: set(clear.loc[clear["hold_seconds"] == time, "player"]) for time in sorted(set(held["hold_seconds"]))
    }
    players = max(by_time.values(), key=len)
    times = list(takewhile(lambda time: by_time[time] >= players, dropwhile(lambda t: by_time[t] != players, by_time)))
    span = f"{times[0]:g} s" if len(times) == 1 else f"{times[0]:g} to {times[-1]:g} s"
    whom = "every player" if len(players) == len(everyone) else listed(name for name in everyone if name in players)

    # The example is the first in the line-up. The most striking one would be partly luck.
    row = clear[clear["hold_seconds"] == times[0]].iloc[0]
    value, *ends = (verdict * row[column] for column in ("win_gain", "win_gain_low", "win_gain_high"))
    size = estimate(value, min(ends), max(ends), "points").replace("+", "")
    return (
        f"Holding the gorilla for {span} is {'better' if verdict > 0 else 'worse'} than calling at once for {whom}: "
        f"one hold of {times[0]:g} s {'raises' if verdict > 0 else 'cuts'} {row['player']}'s chance of winning by "
        f"{size} percentage points."
    )
