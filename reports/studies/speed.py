"""Hand speed against judgement, and against care."""

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, estimate
from reports.judgement import THINK, gain, rule, solved, solved_thinking
from reports.lab import TABLE_SIZES, Lab
from reports.page import Page

STEP = 5  # percent of hand speed, each way from a rival's
RUSHES = (0, 10, 20, 30)  # percent faster
SLIPS = (1, 2, 4, 6, 8, 12, 16, 24)  # percent of cards
CHANGES = {
    "draw": "draw in 10% less time",
    "lay": "lay in 10% less time",
    "call": "call in 10% less time",
    "slips": "slip half as often",
}


def study(lab: Lab) -> Page:
    slower, faster = 1 - STEP / 100, 1 + STEP / 100
    table = lab.play(gs.sweep, "equals", vary={"table_size": list(TABLE_SIZES), "players.You.speed": [slower, faster]})
    slopes = {}
    for n in TABLE_SIZES:
        low, high = (_rate(table, {"table_size": n, "players.You.speed": speed}) for speed in (slower, faster))
        slopes[n] = (high - low) * (1 / (2 * STEP))
    gains = {n: gain(solved(lab, n)) for n in TABLE_SIZES}
    paid = {n: rule(solved_thinking(lab, n)).gain for n in TABLE_SIZES}
    worth = {n: gains[n] / slopes[n] * 0.01 for n in TABLE_SIZES}
    leads = {(slopes[n] * STEP - found[n]).sign for n in TABLE_SIZES for found in (gains, paid)}

    vary = {"players.You.speed": [1 + rush / 100 for rush in RUSHES], "tempos.rushed.slip": [s / 100 for s in SLIPS]}
    rushing = lab.play(gs.sweep, "rushing", vary=vary)
    even = 1 / rushing.sweep["player"].nunique()
    rushed = {
        rush: {s: _rate(rushing, dict(zip(vary, (1 + rush / 100, s / 100), strict=True))) - even for s in SLIPS}
        for rush in RUSHES
    }

    verdict = "These games do not put speed or judgement first at every table."
    if leads == {1}:
        verdict = f"Speed wins: playing {STEP}% faster gains more than knowing when to hold, at every table size."
    elif leads == {-1}:
        verdict = f"Judgement wins: knowing when to hold gains more than playing {STEP}% faster, at every table size."
    page = Page(
        "Speed or judgement?",
        verdict,
        f"""Knowing [when to hold](card.md) is worth {worth[2].percent} of hand speed with two players if
        counting is free, and {(paid[2] / slopes[2] * 0.01).percent} if a count takes {THINK:g} s. Among four adults,
        playing 10% faster gains {rushed[10][SLIPS[0]].points} percentage points of win rate, and needs no thought.""",
    )
    page.say(f"""Gains are in percentage points of win rate, against adults who call at once. The gain from speed is the
        slope between playing {STEP}% slower and {STEP}% faster.""")
    page.table(
        [
            "players",
            "each 1% of speed",
            "the card, if counting is free",
            "the same, in hand speed",
            f"the best short rule, if a count takes {THINK:g} s",
        ],
        ([n, slopes[n].points, gains[n].points, worth[n].percent, paid[n].points] for n in TABLE_SIZES),
    )

    page.heading("What to practise")
    page.say(f"""What [`advise`](../docs/advise.md) finds for an adult among adults, on paired games. It charges
        {THINK:g} s for a count.""")
    advice = {n: lab.play(gs.advise, "equals", 200_000, set={"table_size": n}).advice for n in (2, 4)}
    page.table(
        ["change", *(f"{n} players" for n in advice)],
        (
            [words, *(estimate(table, "gain", player="You", change=change).points for table in advice.values())]
            for change, words in CHANGES.items()
        ),
    )

    page.heading("Rushing")
    page.say(f"""The model does not say how many slips haste brings, so here is how many it can afford. The three
        rivals slip on {SLIPS[0]}% of their cards.""")
    figure, (ax,) = charts.panels(1, 1, 4, 7)
    lines = {f"{rush}% faster" if rush else "same speed": list(line.values()) for rush, line in rushed.items()}
    charts.points(ax, SLIPS, lines)
    charts.label(ax, "What rushing gains over an even share", "% of your cards laid wrongly", charts.GAIN)
    ax.legend(frameon=False)
    page.picture("speed", figure, "The gain from playing faster, by the share of cards laid wrongly")
    page.table(
        ["faster by", "clearly pays with slips up to", "clearly loses with slips from"],
        ([f"{rush}%", *_break_even(rushed[rush])] for rush in RUSHES if rush),
    )
    return page


def _rate(sweep: gs.Results, point: dict[str, float]) -> Estimate:
    return estimate(sweep.sweep, "win_rate", player="You", **point)


def _break_even(gains: dict[int, Estimate]) -> tuple[str, str]:
    """The rates of slips that were tried on either side of it."""
    pays, loses = ([f"{slips}%" for slips, each in gains.items() if each.sign == sign] for sign in (1, -1))
    return pays[-1] if pays else "none tried", loses[0] if loses else "none tried"
