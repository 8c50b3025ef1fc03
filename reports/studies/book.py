"""Families who play with the advised head starts, note them, and ask again."""

from functools import cache

import pandas as pd
from matplotlib.figure import Figure

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, rows
from reports.families import UNEVEN, Row, growing, in_processes, mean, noted, played
from reports.lab import Lab
from reports.page import Page

GAMES, ASK_EVERY, REPEATS = 40, 5, 10
QUICKLY, TRUTH = 500, 10_000  # games: for each answer, and for each true win rate
FAMILIES = {"steady": [list(UNEVEN)] * GAMES, "a growing child": growing(UNEVEN[:3], 0.5, 1, GAMES)}
WAYS = {"again": "asking every five games", "once": "keeping the first answer", "never": "no handicap"}


def study(lab: Lab) -> Page:
    families = [name for name in FAMILIES for _ in range(max(2, round(REPEATS * lab.scale)))]
    gaps = in_processes(lab, "books", _followed, families)
    last = int(gaps["game"].max())

    def gap(family: str, way: str, first: int, end: int) -> Estimate:
        own = rows(gaps, family=family)
        return mean(own[own["game"].between(first, end)].groupby("number")[way].mean())

    late = {(family, way): gap(family, way, last // 2 + 1, last) for family in FAMILIES for way in WAYS}
    helps = all((late[family, "never"] - late[family, "again"]).sign > 0 for family in FAMILIES)
    steady, child = FAMILIES
    page = Page(
        "Does following the advice make a table fair?",
        "Asking again every five games brings a family much nearer to even, also as a child grows, but not all the way."
        if helps
        else "These families do not show that asking again brings every table nearer to even.",
        f"""In games {last // 2 + 1} to {last}, the true win rate farthest from 25% is off by
        {(late[steady, "again"] * 100).plain} percentage points in a steady family, against
        {100 * late[steady, "never"].value:.0f} with no handicap. With a child who doubles in speed it is off by
        {(late[child, "again"] * 100).plain}, against {(late[child, "once"] * 100).plain} if the first answer is
        kept.""",
    )
    page.picture("book", _picture(gaps), "How far the win rates are from even, game by game")
    page.table(
        ["family", "games", *WAYS.values()],
        (
            [family, f"{first} to {end}", *(_cell(gap(family, way, first, end) * 100) for way in WAYS)]
            for family in FAMILIES
            for first, end in ((1, 5), (6, 10), (11, 20), (21, 30), (31, 40))
            if end <= last
        ),
    )
    page.heading("How it was measured")
    page.say(f"""Each family was simulated {len(families) // len(FAMILIES)} times. Three of its players have the speeds
        1.25, 1.1 and 0.9. The fourth stays at 0.65, or goes from 0.5 to 1 in {GAMES} games. They play five games with
        no handicap, give the sheet to [`handicap`](../docs/handicap.md) with `--games {QUICKLY}`, play the next five
        with its head starts, note them, and so on. Each true win rate comes from {TRUTH:,} games at that game's
        speeds and head starts, whose luck adds about half a point. What is left is mostly the luck of so few
        real games: a speed may have drifted, so the older ones count for less.""")
    return page


def _cell(points: Estimate) -> str:
    """With no head starts, every repeat is the same."""
    return points.plain if points.reach > 0.1 else f"{points.value:.0f}"


def _followed(number: int, family: str, is_tiny: bool) -> list[Row]:
    """For each game, the farthest that a true win rate is from even, with each of the WAYS."""
    sheet: list[Row] = []
    answers, gaps = [(0, 0, 0, 0)], []
    for game, speeds in enumerate(FAMILIES[family][: 2 * ASK_EVERY if is_tiny else GAMES], 1):
        if sheet and len(sheet) % ASK_EVERY == 0:
            found = gs.handicap(pd.DataFrame(sheet), games=QUICKLY, any_totals=True, threads=1).handicap
            answers.append(tuple(rows(found, kind="head_start")["head_start"]))
        points = {"again": answers[-1], "once": answers[:2][-1], "never": answers[0]}
        gaps.append({"number": number, "family": family, "game": game})
        gaps[-1] |= {way: _gap(tuple(speeds), each) for way, each in points.items()}
        sheet += noted(speeds, {"head_start": answers[-1]}, seed=1000 * (number + 1) + game)
    return gaps


@cache
def _gap(speeds: tuple[float, ...], points: tuple[int, ...]) -> float:
    rates = played(speeds, {"head_start": points}, games=TRUTH, seed=2, keep="summary").summary["win_rate"]
    return float((rates - 1 / len(rates)).abs().max())


def _picture(gaps: pd.DataFrame) -> Figure:
    figure, axes = charts.panels(1, 2, 3.8)
    for ax, family in zip(axes, FAMILIES, strict=True):
        games = dict(list(rows(gaps, family=family).groupby("game")))
        numbers = range(1, len(games) + 1)
        for (way, words), (colour, _) in zip(WAYS.items(), charts.LOOKS, strict=False):
            line = [mean(each[way]) * 100 for each in games.values()]
            ends = [each.low for each in line], [each.high for each in line]
            ax.fill_between(numbers, *ends, step="mid", color=colour, alpha=0.2, linewidth=0)
            ax.step(numbers, [each.value for each in line], where="mid", color=colour, label=words)
        charts.label(ax, family.capitalize(), "game")
    axes[0].set_ylim(bottom=0)
    axes[0].set_ylabel("farthest from an even share,\nin percentage points", color=charts.GREY)
    charts.key_below(axes[0], "")
    return figure
