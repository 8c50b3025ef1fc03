"""What holding the gorilla risks and gains, from the whole curves."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, estimate, estimates, listed, rows
from reports.judgement import THINK, gain, rule, solved, solved_thinking
from reports.lab import TABLE_SIZES, Lab
from reports.page import Page
from reports.studies.card import left_after_thinking

TEMPOS = {"adult": "Among equal adults", "expert": "As the fastest: an expert among adults"}
SITUATIONS = {
    "goes_on": "The game may go on",
    "would_win": "A call would win it",
    "would_not_win": "A call would tie or lose it",
}
SHORTEST = 0.001  # seconds: any hold at all
Curves = Mapping[int, gs.Results]  # by table size


def study(lab: Lab) -> Page:
    curves = {
        tempo: {n: lab.play(gs.run, "holding", set={"table_size": n, "players.You.tempo": tempo}) for n in TABLE_SIZES}
        for tempo in TEMPOS
    }
    paid = {
        "adult": {n: rule(solved_thinking(lab, n)) for n in TABLE_SIZES},
        "expert": {
            n: rule(solved_thinking(lab, n, {"tempos.expert.think": THINK}, tempo="expert")) for n in TABLE_SIZES
        },
    }
    equals = curves["adult"]
    as_equal, as_fastest = map(verdict, curves.values())
    page = Page(
        "Should I ever hold the gorilla?",
        f"{as_equal.capitalize()}, whether or not you are the fastest."
        if as_equal == as_fastest
        else f"Among equals, {as_equal}. If you are the fastest, {as_fastest}.",
        f"""Among four adults, even the shortest hold takes the chance that a rival calls first from
        {_at(equals[4], "risk", 0).percent} to {_at(equals[4], "risk", SHORTEST).percent}, and changes your win rate by
        {_at(equals[4], "win_gain", SHORTEST).points} percentage points. Holding at [just the right moments](card.md)
        gains {gain(solved(lab, 2)).points} with two players if counting the score takes no time. If it takes
        {THINK:g} s, that becomes {left_after_thinking(lab, 2)["the card"][-1].points}, and the best rule of one
        sentence gains {paid["adult"][2].gain.points}.""",
    )
    page.say("""Each time that you could first call, the game was played on from there with the same luck, once for each
        length of hold: every 0.05 s up to 8 s, and 1 to 5 cards. Everyone else calls at once, and so do you in the
        other rounds. A player decides only when an action ends, so the shortest hold costs a whole action, and every
        curve jumps just after 0. Gains are those of one hold, in percentage points of win rate.""")
    page.picture("holding", _by_tempo(curves), "The risk of being scooped, and the gain in win rate, by seconds held")

    for tempo, runs in curves.items():
        page.heading(TEMPOS[tempo])
        measures = {
            "scooped, calling at once": [_at(run, "risk", 0).percent for run in runs.values()],
            "scooped, after the shortest hold": [_at(run, "risk", SHORTEST).percent for run in runs.values()],
            "scooped, after 2 s": [_at(run, "risk", 2).percent for run in runs.values()],
            "gain from the shortest hold": [_at(run, "win_gain", SHORTEST).points for run in runs.values()],
            "gain from holding 1 s": [_at(run, "win_gain", 1).points for run in runs.values()],
            "gain from holding 4 s": [_at(run, "win_gain", 4).points for run in runs.values()],
            "gain from laying one more card": [_at(run, "win_gain", 1, "cards").points for run in runs.values()],
            "best hold, if a call would end the game and not win": [_best(run) for run in runs.values()],
            f"best short rule over a whole game, if a count takes {THINK:g} s": [
                best.gain.points if best.gain.sign else "call at once" for best in paid[tempo].values()
            ],
        }
        page.table(["players", *map(str, runs)], ([name, *row] for name, row in measures.items()))

    page.heading("By situation")
    page.picture("situations", _by_situation(equals), "The gain from one hold among equal adults, in three situations")
    page.say("""These curves, and the best holds in the tables, take the situation as known. To know whether a call
        would win, you must count the score before every call that would end the game, and that time is not charged
        here. The tables' last rows do charge it. A best hold is the best of all those tried, measured again on fresh
        games.""")
    return page


def _at(run: gs.Results, measure: str, hold: float, unit: str = "seconds") -> Estimate:
    return estimate(run.holding, measure, situation="all", unit=unit, hold=hold)


def _best(run: gs.Results) -> str:
    best = rows(run.best_holds, situation="would_not_win")
    if best.empty:
        return "none gains"
    hold, unit = best["hold"].item(), {"seconds": "s", "cards": "cards"}[best["unit"].item()]
    return f"{hold:g} {unit}: {estimate(best, 'win_gain').points}"


def verdict(runs: Curves) -> str:
    best = {n: estimates(run.best_holds, "win_gain", situation="all") for n, run in runs.items()}
    if pays := [n for n, found in best.items() if found and found[0].sign > 0]:
        return f"holding for a set time can pay with {listed(pays)} players"
    held = (estimates(run.holding.query("hold > 0"), "win_gain", situation="all") for run in runs.values())
    if all(each.sign < 0 for curve in held for each in curve):
        return f"holding for a set time, however short, loses at every table of {min(runs)} to {max(runs)} players"
    return "holding for a set time shows no gain"


def _draw(ax: Axes, runs: Curves, measure: str, situation: str = "all") -> None:
    curves = {f"{n} players": rows(run.holding, situation=situation, unit="seconds") for n, run in runs.items()}
    seconds = next(iter(curves.values()))["hold"].tolist()
    charts.whole_curves(ax, seconds, {name: estimates(curve, measure) for name, curve in curves.items()})


def _by_tempo(curves: Mapping[str, Curves]) -> Figure:
    figure, axes = charts.panels(2, 2, 6.5)
    for column, (runs, who) in enumerate(zip(curves.values(), ("among equals", "as the fastest"), strict=True)):
        _draw(axes[column], runs, "risk")
        _draw(axes[2 + column], runs, "win_gain")
        charts.label(axes[column], f"Scooped, {who}", y="" if column else "% of holds")
        charts.label(axes[2 + column], f"Gain, {who}", "seconds held", "" if column else charts.GAIN)
    charts.key_below(axes[0], "The marks at 0 are for calling at once")
    return figure


def _by_situation(runs: Curves) -> Figure:
    figure, axes = charts.panels(1, len(SITUATIONS), 4.2, 9)
    for ax, (situation, title) in zip(axes, SITUATIONS.items(), strict=True):
        _draw(ax, runs, "win_gain", situation)
        charts.label(ax, title, "seconds held", charts.GAIN if ax is axes[0] else "")
    charts.key_below(axes[0], "Among equal adults")
    return figure
