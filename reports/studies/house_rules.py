"""A search among ways of scoring for one that makes holding a real choice, and what else that one changes."""

from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, estimate, listed, rows
from reports.judgement import THINK, Rule, rule, seated, solved_thinking, your_gain
from reports.lab import FRESH_SEED, Lab, keys_of
from reports.page import Page

SIZES = (2, 4)
KEY, PRINTED = "rules.bonus", "0"
BONUSES = {
    PRINTED: "the printed rules",
    "called * path": "the caller scores their path twice",
    "-5 * called": "calling costs 5 points",
    "-3 * scooped": "being scooped costs 3 points",
    "3 * scooped": "being scooped earns 3 points",
    "5 * (path > longest_rival_path)": "the longest path earns 5 points",
    "-passed": "a hand counts against its holder",
    "2 * (lead < 0)": "whoever trails earns 2 points a round",
    "called * held_for": "the caller earns a point for each second that they held the gorilla",
    "5 * (called and laid_since_ready > 0)": "the caller earns 5 points if they held on to lay a card",
    "3 * called * laid_since_ready": "the caller earns 3 points for each card laid after they could first have called",
    "5 * called * laid_since_ready": "the caller earns 5 points for each card laid after they could first have called",
}
HABITS = {"call at once": "instant", "always lay one more": "hold_cards:1", "always lay three more": "hold_cards:3"}
MEASURES = {
    "mean_seconds": "seconds of play",
    "mean_rounds": "rounds",
    "win_gap": "gap from best win rate to worst",
    "comebacks": "comebacks",
    "close_games": "close games",
}
UNCHANGED, AT_ONCE, FOLLOWED = "unchanged", "at-once", "followed"  # experiments


def search(lab: Lab) -> gs.Results:
    return lab.play(gs.sweep, "family", vary={KEY: list(BONUSES)}, goal=["max:holding_gain", "min:win_gap"], solve=True)


def best_bonus(lab: Lab) -> str:
    """Of the points that no other beats, that under which holding gains most."""
    return str(search(lab).best.sort_values("holding_gain")[KEY].iloc[-1])


def rule_under(lab: Lab, bonus: str, size: int) -> Rule:
    return rule(solved_thinking(lab, size, {KEY: bonus}, seed=FRESH_SEED))


def study(lab: Lab) -> Page:
    searched, bonus = search(lab), best_bonus(lab)
    rules = {n: rule_under(lab, bonus, n) for n in SIZES}
    printed = {n: rule(solved_thinking(lab, n)) for n in SIZES}
    habits = {
        (n, rivals): _habits(lab, bonus, n, rules[n].spec, spec)
        for n in SIZES
        for rivals, spec in (("call at once", "instant"), ("follow the short rule", rules[n].spec))
    }
    unclear = {n for (n, _), changes in habits.items() if any(change.sign >= 0 for change in changes)}
    real = [n for n in SIZES if n not in unclear]
    effects = _effects(lab, bonus, rules[4].spec)
    before, after = (
        {measure: estimate(effects.changes, "value", experiment=name, measure=measure) for measure in MEASURES}
        for name in (UNCHANGED, FOLLOWED)
    )
    page = Page(
        "Which house rule makes holding a real choice?",
        f"""With {listed(real)} players, one house rule makes holding a real choice, even for people who need time to
        think: {BONUSES[bonus]}."""
        if real
        else "No house rule that was tried clearly makes holding a real choice for people who need time to think.",
        f"""{"" if real else f"The nearest is that {BONUSES[bonus]}."} A rule of one sentence then gains
        {rules[2].gain.points} percentage points of win rate over calling at once with two players, and
        {rules[4].gain.points} with four. If a family of four all follow it, comebacks go from
        {before["comebacks"].percent} of games to {after["comebacks"].percent}.""",
    )
    page.say(f"""Everyone here needs {THINK:g} s to count anything in mid-race. A choice is *real* if each fixed habit
        below surely does worse than a short rule, both among rivals who call at once and among rivals who follow that
        rule. Try it with `--set "{KEY}={bonus}"`.""")

    page.heading("How to play it")
    page.table(
        ["adults", "best short rule", "gain over calling at once", "the best one's gain under the printed rules"],
        ([n, rules[n].sentence, rules[n].gain.points, printed[n].gain.points] for n in SIZES),
    )
    page.say("What you gain by keeping to a habit instead, in percentage points of win rate:")
    page.table(
        ["adults", "the rivals", *HABITS],
        ([*table, *(change.points for change in changes)] for table, changes in habits.items()),
    )

    page.heading("What else it changes")
    page.say("""For two adults and two children, on paired games. A comeback is a game in which the leader before the
        last round wins nothing, and a close game is won by at most a tenth of the winner's score. Changes of shares are
        in percentage points.""")
    page.table(
        [
            "",
            "printed rules",
            "change, if everyone calls at once",
            "change, if everyone follows the short rule for four",
        ],
        (
            [
                words,
                before[measure].plain if measure.startswith("mean") else before[measure].percent,
                *(_change(effects, experiment, measure) for experiment in (AT_ONCE, FOLLOWED)),
            ]
            for measure, words in MEASURES.items()
        ),
    )

    page.heading("The search")
    page.say(f"""[`sweep`](../docs/sweep.md) tried {len(BONUSES) - 1} bonuses for that family, with the goals
        `max:holding_gain` and `min:win_gap`. The gain is that of one adult's best card, from a short search that misses
        some of it. All the figures above are from other games.""")
    page.picture("house-rules", _picture(searched.sweep), "What holding gains, and the gap in win rates, by house rule")
    page.say("No other rule beat these on both goals. They were measured again on fresh games.")
    page.table(
        [
            "rule",
            "`bonus`",
            "gain from the card",
            "gap in win rates",
            "the gain, if everyone plays the card",
            "the gap",
        ],
        (
            [
                BONUSES[each],
                f"`{each}`",
                *(
                    text
                    for table in (searched.best, searched.best_held)
                    for text in (_at(table, each, "holding_gain").points, _at(table, each, "win_gap").percent)
                ),
            ]
            for each in searched.best[KEY]
        ),
    )
    return page


def _habits(lab: Lab, bonus: str, size: int, short_rule: str, rivals: str) -> list[Estimate]:
    specs = [short_rule, *HABITS.values()]
    tables = {f"way-{number}": seated(spec, rivals, size, bonus=bonus) for number, spec in enumerate(specs)}
    batch = lab.before_and_after(tables, 2_000_000)
    return [your_gain(batch, name) for name in [*tables][1:]]


def _effects(lab: Lab, bonus: str, short_rule: str) -> gs.Results:
    family = keys_of("family")
    changed = family | {"rules": {"bonus": bonus}}
    following = [
        gs.Player(short_rule, name=player.name, tempo=player.tempo) for player in gs.Experiment(**family).players
    ]
    # `changes` has no row for the first experiment, so that is there twice.
    tables = {"printed": family, UNCHANGED: family, AT_ONCE: changed, FOLLOWED: changed | {"players": following}}
    return lab.before_and_after(tables, 500_000)


def _change(effects: gs.Results, experiment: str, measure: str) -> str:
    change = estimate(effects.changes, "change", experiment=experiment, measure=measure)
    return change.signed if measure.startswith("mean") else change.points


def _at(table: pd.DataFrame, bonus: str, column: str) -> Estimate:
    return estimate(rows(table, **{KEY: bonus}).head(1), column)


def _picture(table: pd.DataFrame) -> Figure:
    figure, axes = charts.panels(1, 2, 5.6, 9)
    names = {bonus: fill(words, 42) for bonus, words in BONUSES.items()}
    for ax, column, mark in zip(
        axes, ("holding_gain", "win_gap"), (0, _at(table, PRINTED, "win_gap").value), strict=True
    ):
        charts.forest(ax, {name: _at(table, bonus, column) for bonus, name in names.items()}, [names[PRINTED]], mark)
    charts.label(axes[0], "What holding well gains", charts.GAIN)
    charts.label(axes[1], "Best win rate less worst", "percentage points")
    return figure
