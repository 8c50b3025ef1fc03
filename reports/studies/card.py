"""When holding beats calling."""

from typing import Any

import pandas as pd

import gorilla_sim as gs
from reports.estimates import Estimate, estimate, estimates, listed, rows
from reports.lab import TABLE_SIZES, Lab
from reports.page import Page

SHOWN = (2, 4)  # the table sizes whose cards are printed
COMMONEST = 5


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
    holds = rows(cards[2].card, choice="hold")
    last, earlier = (per_hundred_games(rows(holds, ends_game=ends)) for ends in (True, False))
    page = Page(
        "When does the answer flip?",
        _verdict(holds),
        f"""In 100 two-player games the card says to hold at {last.plain} decisions where a call would end the game, and
        at {earlier.plain} others, out of {per_hundred_games(cards[2].card).plain} in all. Following it gains
        {gain(cards[2]).points} percentage points of win rate with two players, and {gain(cards[4]).points} with
        four.""",
    )
    page.say("""The card assumes that you can count the score, and that the others are adults who call at once. Look at
        it again after each action.""")
    for size in SHOWN:
        page.picture(f"card-{size}", gs.plot.card(cards[size]), f"The hold-or-play card for {size} players")

    page.heading("What the card is worth")
    page.say("In percentage points of win rate, on paired games that the search never saw.")
    page.table(
        ["players", "over calling at once", "best ready-made strategy", "over that"],
        (
            [size, gain(found).points, best_of_library(found), gain(found, "over_library").points]
            for size, found in cards.items()
        ),
    )
    page.heading("The commonest holds with two players")
    common = holds.nlargest(COMMONEST, "per_game")
    figures = zip(common.itertuples(), estimates(common, "per_game"), estimates(common, "gain"), strict=True)
    page.table(
        ["case", "in 100 games", "gain each time"],
        ([_in_words(case), (often * 100).plain, worth.points] for case, often, worth in figures),
    )
    return page


def _verdict(holds: pd.DataFrame) -> str:
    """Names the least part of the card that brings most of what its clear holds gain."""
    clear = holds[~holds["too_close"]]
    if clear.empty:
        return "These games show no case in which holding is clearly better."
    worth, last = clear["gain"] * clear["per_game"], clear["ends_game"]
    parts = {
        "your call would end the game without winning it": last & (clear["lead_if_called_below"] <= 1).fillna(False),
        "your call would end the game": last,
        "the game may go on after your call": ~last,
    }
    when = next(words for words, part in parts.items() if worth[part].sum() >= worth.sum() / 2)
    return f"With two players, holding pays mainly when {when}."


def _in_words(case: Any) -> str:
    return listed(
        filter(
            None,
            (
                "a call ends the game" if case.ends_game else "the game may go on",
                _band("your lead after it is", case.lead_if_called_from, case.lead_if_called_below),
                "a rival is calling" if case.rival_calling else "",
                "you can lay" if case.can_lay else "you cannot lay",
                _band("cards in the hand on your right:", case.right_hand_from, case.right_hand_below),
                _band(
                    "stack cards for each unseen gorilla:",
                    case.stack_per_unseen_gorilla_from,
                    case.stack_per_unseen_gorilla_below,
                ),
            ),
        )
    )


def _band(words: str, least: Any, below: Any) -> str:
    if pd.isna(below):
        return "" if pd.isna(least) else f"{words} {least:g} or more"
    if pd.isna(least):
        return f"{words} under {below:g}"
    return f"{words} {least:g}" + ("" if below == least + 1 else f" to {below - 1:g}")
