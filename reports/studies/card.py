"""When holding beats calling."""

import pandas as pd

import gorilla_sim as gs
from reports.estimates import Estimate, estimate, rows
from reports.lab import TABLE_SIZES, Lab
from reports.page import Page

SHOWN = (2, 4)  # the table sizes whose cards are printed


def solved(lab: Lab, size: int) -> gs.Results:
    return lab.play(gs.solve, "equals", 2_500_000, table_size=size, against="instant")


def gain(found: gs.Results, measure: str = "over_instant") -> Estimate:
    return estimate(found.gains, "gain", measure=measure)


def best_of_library(found: gs.Results) -> str:
    return f"`{rows(found.gains, measure='over_library')['over'].item()}`"


def per_hundred_games(cases: pd.DataFrame) -> Estimate:
    """How often any of the cases arises. Adding up the intervals' ends is safe however the cases go together."""
    return Estimate(*(float(cases[f"per_game{end}"].sum()) for end in ("", "_low", "_high"))) * 100


def study(lab: Lab) -> Page:
    cards = {size: solved(lab, size) for size in TABLE_SIZES}
    page = Page(
        "When does the answer flip?",
        _verdict(rows(cards[2].card, choice="hold")),
        f"""The cards below give each case. Following them gains {gain(cards[2]).points} percentage points of win rate
        with two players, and {gain(cards[4]).points} with four.""",
    )
    page.say("""A card assumes that you can count the score, and that the others are adults who call at once. For
        another table, make your own with [`solve`](../docs/solve.md).""")
    for size in SHOWN:
        page.picture(f"card-{size}", gs.plot.card(cards[size]), f"The hold-or-play card for {size} players")

    page.heading("What the card is worth")
    page.say("In percentage points of win rate, on paired games that the search never saw.")
    page.table(
        ["players", "over calling at once", "best other ready-made strategy", "over that"],
        (
            [size, gain(found).points, best_of_library(found), gain(found, "over_library").points]
            for size, found in cards.items()
        ),
    )
    page.heading("How often it says to hold")
    page.say("Decisions in 100 games. You decide again after each action, so a long hold counts several times.")
    page.table(
        ["players", "all decisions", "hold, when a call would end the game", "hold, at other times"],
        (
            [
                size,
                per_hundred_games(found.card).plain,
                *(per_hundred_games(rows(found.card, choice="hold", ends_game=ends)).plain for ends in (True, False)),
            ]
            for size, found in cards.items()
        ),
    )
    return page


def _verdict(holds: pd.DataFrame) -> str:
    clear = holds[~holds["too_close"]]
    if clear.empty:
        return "These games show no case in which holding is clearly better."
    if not clear["ends_game"].all():
        return "With two players, holding can pay even when your call would not end the game."
    leads = clear["lead_if_called_below"]
    limit = "" if leads.isna().any() else f" and leave you short of a {leads.max():g}-point lead"
    return f"With two players, holding pays only when your call would end the game{limit}."
