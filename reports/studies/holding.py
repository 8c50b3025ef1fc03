"""What holding the gorilla for some seconds risks and gains."""

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, estimate, estimates, listed
from reports.lab import TABLE_SIZES, Lab
from reports.page import Page
from reports.studies import card

TEMPOS = {"adult": "Among equal adults", "expert": "As the fastest: an expert among adults"}
Curves = dict[int, gs.Results]  # by table size


def study(lab: Lab) -> Page:
    curves = {
        tempo: {n: lab.play(gs.run, "holding", set={"table_size": n, "players.You.tempo": tempo}) for n in TABLE_SIZES}
        for tempo in TEMPOS
    }
    fastest = lab.play(
        gs.sweep, "equals", solve=True, vary={"table_size": list(TABLE_SIZES)}, set={"players.You.tempo": "expert"}
    )
    cards = {
        "adult": {n: card.gain(card.solved(lab, n)) for n in TABLE_SIZES},
        "expert": {n: estimate(fastest.sweep, "holding_gain", player="You", table_size=n) for n in TABLE_SIZES},
    }
    equals = curves["adult"]
    as_equal, as_fastest = map(verdict, curves.values())
    page = Page(
        "Should I ever hold the gorilla?",
        f"{as_equal.capitalize()}, whether or not you are the fastest."
        if as_equal == as_fastest
        else f"Among equals, {as_equal}. If you are the fastest, {as_fastest}.",
        f"""With four adults, a gorilla is scooped by a rival's call {_at(equals[4], "risk", 0).percent} of the time if
        you call at once, and {_at(equals[4], "risk", 2).percent} if you hold it for two seconds. That one hold changes
        your win rate by {_at(equals[4], "win_gain", 2).points} percentage points. Holding only at the moments on
        [the card](card.md) gains {cards["adult"][2].points} with two players, and {cards["adult"][4].points} with
        four. For an expert among three adults, a card of their own gains {cards["expert"][4].points}.""",
    )
    page.say("""Each time that you could first call, the game was played on from there with the same luck, once for each
        length of hold. Everyone else calls at once, and so do you in the other rounds. What a second adds to the
        risk, and gains of win rate, are in percentage points.""")

    figure, axes = charts.panels(2, 2, 6.5)
    for column, (tempo, runs) in enumerate(curves.items()):
        for ax, measure in ((axes[column], "risk"), (axes[2 + column], "win_gain")):
            lines = {f"{n} players": estimates(run.risk, measure) for n, run in runs.items()}
            charts.curves(ax, runs[2].risk["hold_seconds"].tolist(), lines)
        who = "among equals" if tempo == "adult" else "as the fastest"
        charts.label(axes[column], f"Scooped, {who}", y="" if column else "% of holds")
        charts.label(axes[2 + column], f"Gain, {who}", "seconds held", "" if column else charts.GAIN)
    axes[1].legend(frameon=False)
    page.picture("holding", figure, "The risk of being scooped, and the gain in win rate, by seconds held")

    for tempo, runs in curves.items():
        page.heading(TEMPOS[tempo])
        measures = {
            "scooped, calling at once": [_at(run, "risk", 0).percent for run in runs.values()],
            "the first second adds": [_added(run, 0, 1).points for run in runs.values()],
            "each second from 1 to 4 adds": [_added(run, 1, 4).points for run in runs.values()],
            "each second from 4 to 8 adds": [_added(run, 4, 8).points for run in runs.values()],
            "gain from holding 1 s": [_at(run, "win_gain", 1).points for run in runs.values()],
            "gain from holding 4 s": [_at(run, "win_gain", 4).points for run in runs.values()],
            "gain from the best card": [gain.points for gain in cards[tempo].values()],
        }
        page.table(["players", *map(str, runs)], ([name, *row] for name, row in measures.items()))
    return page


def _at(run: gs.Results, measure: str, seconds: float) -> Estimate:
    return estimate(run.risk, measure, hold_seconds=seconds)


def _added(run: gs.Results, start: float, end: float) -> Estimate:
    return (_at(run, "risk", end) - _at(run, "risk", start)) * (1 / (end - start))


def verdict(runs: Curves) -> str:
    signs = {n: {e.sign for e in estimates(run.risk.query("hold_seconds > 0"), "win_gain")} for n, run in runs.items()}
    if pays := [n for n, found in signs.items() if 1 in found]:
        return f"holding for a set time can pay with {listed(pays)} players"
    if all(found == {-1} for found in signs.values()):
        return f"holding for a set time loses at every table of {min(runs)} to {max(runs)} players"
    return "holding for a set time shows no gain"
