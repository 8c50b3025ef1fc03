"""Whether some strategy leaves a lone rival nothing to gain."""

from collections.abc import Mapping
from math import ceil

import gorilla_sim as gs
from reports import charts
from reports.estimates import estimate, listed, rows
from reports.judgement import THINK, THINKING, card, gain, rule, solved, solved_thinking
from reports.lab import Lab
from reports.page import Page

SIZES = (2, 4)


def study(lab: Lab) -> Page:
    settled = {size: lab.play(gs.solve, "equals", 500_000, table_size=size) for size in SIZES}
    contests = {size: _contest(lab, size, [f"card={card(found)}"]) for size, found in settled.items()}
    paid = {size: _contest_with_thinking(lab, size, card(found)) for size, found in settled.items()}
    replies = {size: gain(found, "best_reply") for size, found in settled.items()}
    beaten = [n for n in SIZES if replies[n].sign > 0 or rows(contests[n].replies, strategy="card")["beaten"].item()]
    ready_made = [estimate(contest.replies, "gain", strategy="card") for contest in contests.values()]
    most = ceil(10_000 * max(reply.high for reply in (*replies.values(), *ready_made))) / 100
    page = Page(
        "Is there a strategy that nobody can beat?",
        f"Not strictly: even if counting is free, with {listed(beaten)} players a reply beats the settled card, by at "
        f"most {most:g} percentage points."
        if beaten
        else "If counting is free, it seems so: nothing that was tried beats a table that plays the settled card.",
        f"""The best reply found to that card gains {replies[2].points} percentage points of win rate with two players,
        and {replies[4].points} with four. Against a table that calls at once, the best reply gains
        {gain(solved(lab, 2)).points} and {gain(solved(lab, 4)).points}. If a count takes {THINK:g} s, the best
        of the other strategies tried gains {estimate(paid[2].replies, "gain", strategy="card").points} and
        {estimate(paid[4].replies, "gain", strategy="card").points}.""",
    )
    page.say("""The settled card comes from `solve`: the rivals take up each best [card](card.md) in turn, until the
        next reply gains next to nothing. This is evidence and not proof, since only cards and the ready-made
        strategies at their defaults were tried. All players are equally fast.""")

    figure, axes = charts.panels(1, 2, 5.2)
    order = contests[SIZES[0]].replies.sort_values("gain")["strategy"].tolist()
    for ax, (size, contest) in zip(axes, contests.items(), strict=True):
        charts.forest(ax, {name: estimate(contest.replies, "gain", strategy=name) for name in order}, marked=["card"])
        charts.label(ax, f"{size} players")
    figure.supxlabel(
        f"what the best other strategy gains if counting is free, in {charts.GAIN}", fontsize=10, color=charts.GREY
    )
    page.picture("unbeatable", figure, "What the best reply gains at a table of each strategy")

    for title, found in (("If counting is free", contests), (f"If a count takes {THINK:g} s", paid)):
        page.heading(title)
        page.table(["players", *map(str, SIZES)], zip(_MEASURES, *map(_column, found.values()), strict=True))
    page.say("""`card` is the same card in both tables. `rule` is the [best short rule](card.md) for someone who needs
        that time, where it is not to call at once.""")
    page.say("""A strategy counts as beaten only if its best reply, measured again on fresh games, gains by more than
        luck would give among so many. The regret is the most that anyone gains by leaving the stable mix.""")
    return page


_MEASURES = (
    "strategies beaten by another",
    "not shown to be beaten",
    "best reply to the card among these",
    "first at tables of mixed strategies",
    "in the stable mix",
    "its regret",
)


def _column(contest: gs.Results) -> list[str]:
    replies, mix = contest.replies, contest.mix
    to_card = rows(replies, strategy="card")
    return [
        f"{replies['beaten'].sum()} of {len(replies)}",
        listed(f"`{name}`" for name in rows(replies, beaten=False)["strategy"]),
        f"`{to_card['reply'].item()}`, {estimate(to_card, 'gain').points}",
        listed(f"`{name}`" for name in rows(contest.ranking, rank=1)["strategy"]),
        listed(f"`{name}`" for name in mix[mix["share"] > 0]["strategy"]),
        estimate(contest.regret, "regret").points,
    ]


def _contest(lab: Lab, size: int, specs: list[str], keys: Mapping[str, object] = {}) -> gs.Results:
    """Those strategies among the ready-made ones."""
    ready_made = gs.strategies().query("origin in ('built-in', 'library')")["strategy"].tolist()
    budget = max(400, round(8000 * lab.scale))
    return lab.play(gs.compare, "equals", 20_000, specs=specs + ready_made, table_size=size, budget=budget, set=keys)


def _contest_with_thinking(lab: Lab, size: int, settled: str) -> gs.Results:
    best = rule(solved_thinking(lab, size))
    return _contest(lab, size, [f"card={settled}", *[f"rule={best.spec}"] * (best.gain.sign > 0)], THINKING)
