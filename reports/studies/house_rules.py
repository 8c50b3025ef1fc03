"""Small changes to the rules, and what each does to the worth of holding well."""

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, estimate, rows
from reports.lab import FRESH_SEED, Lab
from reports.page import Page
from reports.studies import card

SIZES = (2, 4)
PRINTED = "the printed rules"
RULES: dict[str, dict[str, int]] = {
    PRINTED: {},
    **{f"a gorilla scores {points}": {"rules.gorilla_points": points} for points in (0, 1, 2, 3, 10)},
    **{f"a call needs a path of {cards}": {"rules.min_path": cards} for cards in (2, 3, 5)},
    **{f"the game ends at {caught} caught": {"rules.gorillas_to_end": caught} for caught in (1, 2, 3, 5)},
    "play with 3 gorillas": {"rules.deck.gorilla": 3},
}


def screen(lab: Lab) -> dict[str, gs.Results]:
    vary = {"table_size": list(SIZES)}
    return {name: lab.play(gs.sweep, "equals", 300_000, solve=True, vary=vary, set=RULES[name]) for name in RULES}


def best_rule(screened: dict[str, gs.Results]) -> str:
    """That with the largest gain over both table sizes."""
    return max((name for name in RULES if name != PRINTED), key=lambda name: _total_gain(screened[name]))


def study(lab: Lab) -> Page:
    screened = screen(lab)
    best = best_rule(screened)
    again = {
        n: lab.play(gs.solve, "equals", table_size=n, against="instant", set=RULES[best], seed=FRESH_SEED)
        for n in SIZES
    }
    printed = {n: card.solved(lab, n) for n in SIZES}
    real = all((card.gain(again[n]) - card.gain(printed[n])).sign > 0 for n in SIZES)
    needs_card = all(card.gain(again[n], "over_library").sign > 0 for n in SIZES)
    page = Page(
        "Which small house rule makes holding a real choice?",
        f"Of {len(RULES) - 1} house rules, holding well matters most with this one: {best}."
        if real
        else "No house rule that was tried clearly makes holding matter more at both table sizes.",
        f"""With that rule, the best card gains {card.gain(again[2]).points} percentage points of win rate with
        two players, and {card.gain(again[4]).points} with four. Under the printed rules it gains
        {card.gain(printed[2]).points} and {card.gain(printed[4]).points}. Among four who call at once, the rule
        takes comebacks from {_yours(screened[PRINTED], "comebacks").percent} of games to
        {_yours(screened[best], "comebacks").percent}.""",
    )
    figure, axes = charts.panels(1, 2, 4.8)
    for ax, n in zip(axes, SIZES, strict=True):
        charts.forest(ax, {name: _yours(found, "holding_gain", n) for name, found in screened.items()}, [PRINTED])
        charts.label(ax, f"{n} players")
    figure.supxlabel(f"what the best card gains, in {charts.GAIN}", fontsize=10, color=charts.GREY)
    page.picture("house-rules", figure, "What the best card gains under each house rule")
    page.say(f"""Each rule got a card of its own, against adults who call at once, from a short search that
        misses some of the gain. The best rule was then solved
        again on another seed, which gave the figures above and below. Its card
        {"beats" if needs_card else "does not clearly beat"} the best other ready-made strategy at both table sizes.""")
    page.table(
        ["players", "rules", "holds in 100 games", "of decisions", "gain over the best other strategy"],
        (
            [
                n,
                name,
                card.per_hundred_games(rows(found.card, choice="hold")).plain,
                card.per_hundred_games(found.card).plain,
                f"{card.gain(found, 'over_library').points} over {card.best_of_library(found)}",
            ]
            for n in SIZES
            for name, found in ((PRINTED, printed[n]), (best, again[n]))
        ),
    )
    page.heading("What else changes")
    page.say("""With four players who call at once. A comeback is a game that the leader before the last round does not
        win.""")
    page.table(
        ["rules", "gain from the card", "rounds", "seconds of play", "comebacks"],
        (
            [
                name,
                _yours(found, "holding_gain").points,
                _yours(found, "mean_rounds").plain,
                _yours(found, "mean_seconds").plain,
                _yours(found, "comebacks").percent,
            ]
            for name, found in screened.items()
        ),
    )
    return page


def _yours(found: gs.Results, column: str, size: int = 4) -> Estimate:
    return estimate(found.sweep, column, player="You", table_size=size)


def _total_gain(found: gs.Results) -> float:
    return sum(_yours(found, "holding_gain", n).value for n in SIZES)
