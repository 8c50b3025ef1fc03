"""A search among ways of scoring for one that makes holding a real choice, once the players have adapted to it."""

from collections.abc import Iterable, Mapping
from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, estimate, listed, rows
from reports.judgement import THINK, THINKING, Rule, card, rule, seated, solved_thinking
from reports.lab import FRESH_SEED, Lab, keys_of
from reports.page import Page

KEY, PRINTED = "rules.bonus", "none"
BONUSES = {
    PRINTED: "the printed rules",
    "called * path": "the caller scores their path twice",
    "-5 * called": "calling costs 5 points",
    "-3 * scooped": "being scooped costs 3 points",
    "5 * (path > longest_rival_path)": "the longest path earns 5 points",
    "called * held_for": "the caller earns a point for each second that they held the gorilla",
    "3 * called * laid_since_ready": "the caller earns 3 points for each card laid after they could first have called",
    "5 * called * laid_since_ready": "the caller earns 5 points for each card laid after they could first have called",
}
NAMES = {bonus: f"rule-{number}" for number, bonus in enumerate(BONUSES)}  # of the experiments
MEASURES = {
    "mean_seconds": "seconds of play",
    "win_gap": "gap from best win rate to worst",
    "comebacks": "comebacks",
    "close_games": "close games",
    "stalled": "stalled games",
}
VERDICTS = {True: "yes", False: "no"}
ADULT, CHILD = "Mum", "Ann"


def verdicts(lab: Lab, keys: Mapping[str, Any], bonuses: Iterable[str], games: int, **options: Any) -> gs.Results:
    lab.used.append("family")
    tables = {NAMES[bonus]: {**keys, "rules": {"bonus": bonus}} for bonus in bonuses}
    return lab.before_and_after(tables, games, solve=True, **options)


def search(lab: Lab) -> pd.DataFrame:
    """An adult's choice under each rule, in the family."""
    return rows(verdicts(lab, keys_of("family"), BONUSES, 40_000, seed=1).choices, player=ADULT)


def best_bonus(lab: Lab) -> str:
    """The house rule under which judgement gains most over the best fixed hold."""
    return list(BONUSES)[1 + int(search(lab)["over_fixed_hold"].iloc[1:].argmax())]


def rule_under(lab: Lab, bonus: str, size: int) -> Rule:
    """The best short rule among rivals who still call at once."""
    return rule(solved_thinking(lab, size, {KEY: bonus}, seed=FRESH_SEED))


def study(lab: Lab) -> Page:
    bonus, family = best_bonus(lab), keys_of("family")
    two = verdicts(lab, family | {"players": family["players"][:2]}, (PRINTED, bonus), 400_000)
    four = verdicts(lab, family, (PRINTED, bonus), 400_000)
    choices = {
        "two adults": rows(two.choices, experiment=NAMES[bonus], player=ADULT),
        "an adult in a family of four": rows(four.choices, experiment=NAMES[bonus], player=ADULT),
        "a child in that family": rows(four.choices, experiment=NAMES[bonus], player=CHILD),
    }
    real = [who for who, choice in choices.items() if choice["real_choice"].any()]
    duel, comebacks = choices["two adults"], estimate(four.changes_solved, "change", measure="comebacks")
    page = Page(
        "Which house rule makes holding a real choice?",
        f"A house rule can make holding a real choice even after everyone has adapted to it: {BONUSES[bonus]}."
        if real
        else "No house rule that was tried clearly makes holding a real choice once everyone has adapted to it.",
        f"""{f"That is so for {listed(real)}." if real else f"The nearest is that {BONUSES[bonus]}."} Between two
        adults, playing it well gains {estimate(duel, "holding_gain").points} percentage points of win rate over calling
        at once, and {estimate(duel, "over_fixed_hold").points} over the best fixed hold. In the family, the share of
        comebacks changes by {comebacks.points}.""",
    )
    page.say(f"""Everyone here needs {THINK:g} s to count anything in mid-race. Each player has
        [adapted](../docs/solve.md#players-who-adapt) to the others, and
        [a choice is real](../docs/batches.md#once-the-players-have-adapted) if neither calling at once nor any fixed
        hold comes near their best reply. Try it with `bonus = "{bonus}"` and `run before.toml after.toml --solve`.""")

    page.heading("What judgement gains")
    page.table(
        ["for", "over calling at once", "over the best fixed hold", "which is", "a further reply gains", "settled"],
        ([who, *_gains(choice)] for who, choice in choices.items()),
    )
    page.say("The best rules of one sentence at those tables:")
    page.table(["for", "rule"], ([who, choice["rule"].item()] for who, choice in choices.items()))
    page.say(_while_nobody_adapts(lab, bonus))

    page.heading("What else it changes")
    page.say("""For two adults and two children, on paired games. A comeback is a game in which the leader before the
        last round wins nothing. Changes of shares are in percentage points.""")
    page.table(
        ["", "change, if everyone still calls at once", "change, once they have adapted", "which makes it"],
        ([words, *_effects(four, measure)] for measure, words in MEASURES.items()),
    )

    page.heading("The search")
    page.say(f"""{len(BONUSES) - 1} bonuses were tried for that family, in a shorter search that misses some of each
        gain. All the figures above are from other games.""")
    page.picture("house-rules", _picture(search(lab)), "What an adult's best reply gains, by house rule")
    page.table(
        ["rule", "`bonus`", "a real choice for an adult"],
        (
            [
                words,
                f"`{each}`",
                VERDICTS.get(rows(search(lab), experiment=NAMES[each])["real_choice"].item(), "not sure"),
            ]
            for each, words in BONUSES.items()
        ),
    )
    return page


def _gains(choice: pd.DataFrame) -> list[str]:
    over_instant, over_hold, further = (
        estimate(choice, column).points for column in ("holding_gain", "over_fixed_hold", "further_gain")
    )
    habit, settled = choice["best_fixed_hold"].item(), choice["settled"].item()
    return [over_instant, over_hold, f"`{habit}`", further, "yes" if settled else "no"]


def _while_nobody_adapts(lab: Lab, bonus: str) -> str:
    naive = rule_under(lab, bonus, 2)
    adapted = lab.play(gs.solve, "equals", 400_000, table_size=2, set={**THINKING, KEY: bonus})
    rivals = {"at once": "instant", "adapted": card(adapted)}
    tables = {name: seated(naive.spec, each, 2, bonus=bonus) for name, each in rivals.items()}
    batch = lab.before_and_after(tables, 200_000)
    easy, hard = (estimate(batch.summary, "win_rate", experiment=name, player="You") for name in batch.runs)
    return f"""Whoever adapts first gains more, for a while. The best rule of one sentence against an adult who calls at
        once wins {easy.percent} of their games. Against one who has adapted, the same rule wins {hard.percent}."""


def _effects(batch: gs.Results, measure: str) -> list[str]:
    found = [
        estimate(batch.changes, "change", measure=measure),
        *(estimate(batch.changes_solved, column, measure=measure) for column in ("change", "value")),
    ]
    if measure.startswith("mean"):
        return [found[0].signed, found[1].signed, found[2].plain]
    return [found[0].points, found[1].points, found[2].percent]


def _picture(choices: pd.DataFrame) -> Figure:
    figure, axes = charts.panels(1, 2, 4.6, 9)
    for ax, column in zip(axes, ("holding_gain", "over_fixed_hold"), strict=True):
        gains: dict[str, Estimate] = {
            fill(words, 42): estimate(choices, column, experiment=NAMES[bonus]) for bonus, words in BONUSES.items()
        }
        charts.forest(ax, gains, [BONUSES[PRINTED]])
    charts.label(axes[0], "Over calling at once", charts.GAIN)
    charts.label(axes[1], "Over the best fixed hold", charts.GAIN)
    return figure
