"""Where to sit, and where points come from."""

import gorilla_sim as gs
from reports import charts
from reports.estimates import estimate, estimates, listed, rows
from reports.lab import FRESH_SEED, Lab
from reports.page import Page

SOURCES = {
    "path": "their own path",
    "gorilla": "gorillas that they call",
    "passed_cards": "cards from the right",
    "passed_gorillas": "gorillas from the right",
}


def best_and_worst(lab: Lab) -> tuple[str, str]:
    """Whom to have on your right, and whom not."""
    ranked = rows(lab.play(gs.run, "seats").neighbours, player="You").sort_values("win_rate")["right"]
    return ranked.iloc[-1], ranked.iloc[0]


def study(lab: Lab) -> Page:
    best, worst = best_and_worst(lab)
    mixed = lab.play(gs.run, "seats", seed=FRESH_SEED)
    yours = rows(mixed.neighbours, player="You")
    rates = dict(zip(yours["right"], estimates(yours, "win_rate"), strict=True))
    gap = rates[best] - rates[worst]
    points = {source: estimate(mixed.points, "points", player="You", source=source) for source in SOURCES}
    main = max(points, key=lambda source: points[source].value)
    score = estimate(mixed.summary, "mean_score", player="You")

    unsure = "These games cannot tell which neighbour is best."
    page = Page(
        "Where should I sit, and where do points come from?",
        gap.verdict(f"Sit with the {best.lower()} on your right.", unsure, unsure),
        f"""An adult who plays a child, an adult and an expert wins {rates[best].percent} with the {best.lower()} on the
        right, and {rates[worst].percent} with the {worst.lower()} there. Of their {score.plain} points a game, the
        largest part comes from {SOURCES[main]}: {points[main].plain}.""",
    )
    page.say("""When a round ends, the hand of the player on your right goes into your bank. The best and the worst
        neighbour were picked on one seed, and all the figures are from another. Choosing a seat needs no counting in
        mid-race, so time to think takes nothing from this advice.""")
    figure, (ax,) = charts.panels(1, 1, 2.2, 7)
    charts.forest(ax, {f"{name} on your right": rate for name, rate in rates.items()})
    charts.label(ax, "Your win rate, by neighbour", "% of games")
    page.picture("seats", figure, "Your win rate with each of the others on your right")

    page.heading("Points a game")
    page.picture("points", gs.plot.points(mixed), "Where each player's points come from")
    page.table(
        ["player", *SOURCES.values(), "lost to faulty calls"],
        (
            [name, *(estimate(mixed.points, "points", player=name, source=s).plain for s in (*SOURCES, "faults"))]
            for name in mixed.summary["player"]
        ),
    )

    page.heading("Among equals")
    fixed = lab.play(gs.run, "equals", 2_000_000, set={"seating": "fixed", "table_size": 4})
    apart = fixed.differences.query("difference_low > 0")["player"].unique()
    by_seat = listed(rate.percent for rate in estimates(fixed.summary, "win_rate"))
    page.say(
        f"Four equal adults in fixed seats win {by_seat}. "
        + ("Some seats are measurably better than others." if len(apart) else "No seat is measurably better.")
    )
    return page
