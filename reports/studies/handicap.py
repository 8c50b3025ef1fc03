"""A fair handicap for a child."""

import pandas as pd
from matplotlib.figure import Figure

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, estimate, estimates, listed, rows
from reports.judgement import THINK, THINKING, rule, solved_thinking
from reports.lab import TABLE_SIZES, Lab
from reports.page import Page

CHILD, ADULT, EXPERT = "Child=instant@child", "Adult=instant", "Expert=instant@expert"
LARGER_FAMILIES = {
    "child, two adults": [CHILD, ADULT, "Adult 2=instant"],
    "child, three adults": [CHILD, ADULT, "Adult 2=instant", "Adult 3=instant"],
    "two children, two adults": [CHILD, "Child 2=instant@child", ADULT, "Adult 2=instant"],
    "child, adult, expert": [CHILD, ADULT, EXPERT],
}
HEAD_STARTS = list(range(0, 19, 2))
FAIR = {"yes": "yes", "no": "no", "unsure": "too close to tell"}


def head_start(lab: Lab) -> int:
    """The child's, against one adult."""
    table = lab.play(gs.handicap, "child").handicap
    return int(rows(table, kind="head_start", player="Child")["head_start"].item())


def study(lab: Lab) -> Page:
    pair = lab.play(gs.handicap, "child")
    families = {"child, adult": pair}
    families |= {name: lab.play(gs.handicap, "child", players=players) for name, players in LARGER_FAMILIES.items()}
    count = rows(pair.comparison, kind="counted", player="Adult")["start_delay"].item()
    child = rows(pair.handicap, kind="head_start", player="Child").iloc[0]
    advice = f"Against one adult, give a child a head start of {head_start(lab)} points"
    caveat = {"yes": "", "no": ", though even that is not fair", "unsure": ", which may be fair"}
    page = Page(
        "What is a fair handicap for a child?",
        f"{advice}{caveat[_fair(pair, 'head_start')]}.",
        f"""That takes the child from {_child(pair, "none").percent} of the wins to
        {_child(pair, "head_start").percent}. Or the adult counts {count:g} seconds before each round, and the child
        wins {_child(pair, "counted").percent}. That is for the assumed child. With the usual doubt about speeds, the
        fair head start is {child["head_start_low"]:g} to {child["head_start_high"]:g} points, so [fit your own
        family](fit.md).""",
    )
    page.picture("handicap", _by_head_start(lab), "How far a child is from an even share, by head start")

    for title, kind, unit in (
        ("Head starts", "head_start", "points"),
        ("Start delays, in whole counts", "counted", "s"),
    ):
        page.heading(title)
        tolerance = 100 * rows(pair.fairness, kind=kind)["tolerance"].item()
        page.table(
            ["table", "handicap", "child wins without", "and with", f"fair to ±{tolerance:g} in 100 games"],
            (
                [
                    name,
                    _handicaps(found, kind, unit),
                    _child(found, "none").percent,
                    _child(found, kind).percent,
                    FAIR[_fair(found, kind)],
                ]
                for name, found in families.items()
            ),
        )
    page.say("""Use one kind or the other. Everyone calls at once, and the win rates are from games that the search
        never saw. Real children differ, so take this as a first guess, or give `gorilla-sim handicap` your own
        score sheet.""")

    page.heading("Once thinking is paid for")
    followed = _with_short_rule(lab)
    page.say(f"""A handicap asks for no counting in mid-race, so thinking takes nothing from it. If the adult, who needs
        {THINK:g} s to count, follows the [best short rule](card.md) for two adults, the child with the head start wins
        {followed.percent}.""")
    return page


def _by_head_start(lab: Lab) -> Figure:
    vary = {"table_size": list(TABLE_SIZES), "players.You.head_start": HEAD_STARTS}
    table = lab.play(gs.sweep, "equals", 100_000, vary=vary, set={"players.You.tempo": "child"}).sweep
    lines = {
        f"{n} players": [rate - 1 / n for rate in estimates(table, "win_rate", player="You", table_size=n)]
        for n in TABLE_SIZES
    }
    figure, (ax,) = charts.panels(1, 1, 4, 7)
    charts.points(ax, HEAD_STARTS, lines)
    charts.label(ax, "One child among adults: above or below an even share", "head start in points", charts.GAIN)
    ax.legend(frameon=False)
    return figure


def _child(found: gs.Results, kind: str) -> Estimate:
    return estimate(_of_kind(found, kind), "win_rate", player="Child")


def _of_kind(found: gs.Results, kind: str) -> pd.DataFrame:
    return rows(found.handicap if kind == "head_start" else found.comparison, kind=kind)


def _with_short_rule(lab: Lab) -> Estimate:
    keys = {"players.Child.head_start": head_start(lab), "players.Adult.strategy": rule(solved_thinking(lab, 2)).spec}
    return estimate(lab.play(gs.run, "child", set={**THINKING, **keys}).summary, "win_rate", player="Child")


def _fair(found: gs.Results, kind: str) -> str:
    return str(rows(found.fairness, kind=kind)["fair"].item())


def _handicaps(found: gs.Results, kind: str, unit: str) -> str:
    """Players who are alike get the same, and are named once."""
    table = _of_kind(found, kind)
    given = zip(table["player"], table["head_start"] + table["start_delay"], strict=True)
    return listed(dict.fromkeys(f"{name.split()[0].lower()} {amount:g} {unit}" for name, amount in given if amount))
