"""When holding beats calling, and how much of that survives the time that it takes to tell."""

from math import isnan

import pandas as pd
from matplotlib.figure import Figure

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, rows
from reports.judgement import THINK, card, gain, rule, seated, solved, solved_thinking, your_gain
from reports.lab import TABLE_SIZES, Lab
from reports.page import Page

SHOWN = (2, 4)  # the table sizes whose cards are printed
THINKS = (0, 0.1, 0.25, THINK)  # seconds
MINOR = 0.05  # of the gain
Left = dict[str, list[Estimate]]  # for the card and the rule that were found with counting free, at each of THINKS


def left_after_thinking(lab: Lab, size: int) -> Left:
    found = solved(lab, size)
    specs = {"the card": card(found), "the short rule": rule(found).spec}
    tried = {
        f"{number}-{step}": seated(spec, "instant", size, think)
        for number, spec in enumerate(specs.values())
        for step, think in enumerate(THINKS)
    }
    batch = lab.before_and_after({"at once": seated("instant", "instant", size)} | tried, 400_000)
    return {
        name: [your_gain(batch, f"{number}-{step}") for step in range(len(THINKS))] for number, name in enumerate(specs)
    }


def study(lab: Lab) -> Page:
    free = {size: solved(lab, size) for size in TABLE_SIZES}
    paid = {size: rule(solved_thinking(lab, size)) for size in TABLE_SIZES}
    left = {size: left_after_thinking(lab, size) for size in TABLE_SIZES}
    costly = left[2]["the card"][-1]
    page = Page(
        "When does the answer flip?",
        _verdict(rows(free[2].card, choice="hold"))
        + costly.verdict(", even if counting takes time.", ", and much of it only if you count very quickly.", "."),
        f"""If counting is free, the card gains {gain(free[2]).points} percentage points of win rate with two players,
        and {gain(free[4]).points} with four. If each count takes {THINK:g} s, the same cards make that
        {costly.points} and {left[4]["the card"][-1].points}. The best short rule for someone who needs that long gains
        {paid[2].gain.points} with two players.""",
    )
    page.say("""The others are adults who call at once. Gains are over calling at once, in percentage points of win
        rate, on paired games that no search saw. For another table, use [`solve`](../docs/solve.md).""")

    page.heading("If you need time to count")
    page.say(f"These rules were found and measured with {THINK:g} s charged for each decision at which they count.")
    page.table(["players", "best short rule", "gain"], ([n, r.sentence, r.gain.points] for n, r in paid.items()))
    page.picture("thinking", _picture(left), "What the card and the short rule gain, by the time that counting takes")

    page.heading("If counting is free")
    page.table(
        ["players", "best short rule", "gain", "breaks even if a count takes", f"gain if it takes {THINK:g} s"],
        (
            [
                size,
                (best := rule(found)).sentence,
                best.gain.points,
                "it counts nothing" if isnan(best.break_even) else f"about {best.break_even:.2f} s",
                left[size]["the short rule"][-1].points,
            ]
            for size, found in free.items()
        ),
    )
    page.say("A card covers every case. The printed one has those in which holding gains most.")
    page.table(
        [
            "players",
            "gain from the card",
            "over the best other ready-made strategy",
            f"gain if a count takes {THINK:g} s",
        ],
        (
            [
                size,
                gain(found).points,
                _over_library(found),
                left[size]["the card"][-1].points,
            ]
            for size, found in free.items()
        ),
    )
    for size in SHOWN:
        page.picture(f"card-{size}", gs.plot.card(free[size]), f"The hold-or-play card for {size} players")

    page.heading("If the rivals adapt too")
    page.say("""With counting free, everyone takes up a card, until no further reply gains much. Identical players then
        all win as often as before, and the gain is what one of them would lose by going back to calling at once.""")
    adapted = {size: lab.play(gs.solve, "equals", table_size=size) for size in SHOWN}
    page.table(
        ["players", "gain from the card", "a further reply gains", "settled"],
        (
            [size, gain(found).points, gain(found, "best_reply").points, "yes" if found.info["settled"] else "no"]
            for size, found in adapted.items()
        ),
    )
    return page


def _over_library(found: gs.Results) -> str:
    return f"{gain(found, 'over_library').points} over `{rows(found.gains, measure='over_library')['over'].item()}`"


def _picture(left: dict[int, Left]) -> Figure:
    figure, axes = charts.panels(1, len(SHOWN), 3.6)
    for ax, size in zip(axes, SHOWN, strict=True):
        charts.points(ax, THINKS, left[size])
        charts.label(ax, f"{size} players", "seconds that a count takes", charts.GAIN if ax is axes[0] else "")
    axes[-1].legend(title="Made for free counting", frameon=False)
    return figure


def _verdict(holds: pd.DataFrame) -> str:
    clear = holds[~holds["too_close"]]
    if clear.empty:
        return "These games show no case in which holding is clearly better"
    worth = clear["gain"] * clear["per_game"]
    if worth[~clear["when"].str.startswith("ends_game")].sum() > MINOR * worth.sum():
        return "With two players, holding can pay even when your call would not end the game"
    return "With two players, nearly all that holding gains comes when your call would end the game"
