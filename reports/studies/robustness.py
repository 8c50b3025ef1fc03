"""The other studies' answers, under other readings of the rules and other tempos."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from textwrap import fill

import gorilla_sim as gs
from reports import charts
from reports.estimates import Estimate, estimate, listed
from reports.judgement import THINK, THINKING, rule, seated, solved, solved_thinking, your_gain
from reports.lab import FRESH_SEED, Lab
from reports.page import Page
from reports.studies import handicap, house_rules, seats
from reports.studies.holding import SHORTEST
from reports.studies.speed import STEP

Keys = Mapping[str, object]
GAMES = 300_000
TOLERANCE = 0.03  # of a fair head start
ASSUMED = "as assumed"
READINGS: dict[str, Keys] = {
    "paths never meet": {"rules.floor": "separate"},
    "homes 4 cells apart": {"rules.spacing": 4},
    "homes 20 cells apart": {"rules.spacing": 20},
    "a call needs no path": {"rules.min_path": 0},
    "a faulty gorilla counts": {"rules.faulty_gorilla": "counted"},
    "a faulty gorilla is kept": {"rules.faulty_gorilla": "kept"},
}
ACTIONS = ("draw", "lay", "call")
FACTORS = {"draw": (0.5, 2), "lay": (0.5, 2), "call": (0.5, 2), "cv": (0.25, 2), "slip": (0, 5)}


@dataclass(frozen=True)
class Claim:
    words: str
    axis: str
    measure: Callable[[Keys], Estimate]
    within: float | None = None  # the claim is that the figure is this close to zero; otherwise, that it is above zero

    def test(self, figure: Estimate) -> int:
        """1 if the claim clearly holds, -1 if it clearly fails, and otherwise 0."""
        if self.within is None:
            return figure.sign
        return min((figure - -self.within).sign, -(figure - self.within).sign)


def variants() -> dict[str, Keys]:
    tempos = gs.Experiment(players=["instant", "instant"]).to_dict()["tempos"]
    scaled: dict[str, Keys] = {
        f"{field} times {factor:g}": {f"tempos.{name}.{field}": tempo[field] * factor for name, tempo in tempos.items()}
        for field, factors in FACTORS.items()
        for factor in factors
    }
    children: dict[str, Keys] = {
        f"children take {factor:g}x as long": {f"tempos.child.{act}": tempos["child"][act] * factor for act in ACTIONS}
        for factor in (0.75, 1.5)
    }
    return {ASSUMED: {}} | READINGS | scaled | children


def claims(lab: Lab) -> list[Claim]:
    best, worst = seats.best_and_worst(lab)
    points = handicap.head_start(lab)
    counting, quick = rule(solved(lab, 2)).spec, rule(solved_thinking(lab, 2)).spec
    bonus = house_rules.best_bonus(lab)
    under_bonus = house_rules.rule_under(lab, bonus, 2).spec

    def run(experiment: str, keys: Keys) -> gs.Results:
        return lab.play(gs.run, experiment, GAMES, seed=FRESH_SEED, set=keys)

    def over_even(size: int, keys: Keys) -> Estimate:
        return estimate(run("equals", {"table_size": size, **keys}).summary, "win_rate", player="You") - 1 / size

    def following(spec: str, keys: Keys) -> Estimate:
        """Its gain over calling at once, against one adult."""
        tables = {"at once": seated("instant", "instant", 2, think=0), "rule": seated(spec, "instant", 2, think=0)}
        return your_gain(lab.before_and_after(tables, GAMES, set=keys), "rule")

    def seat(keys: Keys) -> Estimate:
        table = run("seats", keys).neighbours
        good, bad = (estimate(table, "win_rate", player="You", right=name) for name in (best, worst))
        return good - bad

    def child(keys: Keys) -> Estimate:
        table = run("child", {**keys, "players.Child.head_start": points}).summary
        return estimate(table, "win_rate", player="Child") - 1 / 2

    return [
        Claim(
            "the shortest hold loses",
            "its cost, 4 players",
            lambda keys: over_even(4, {**keys, "players.You.strategy": f"hold_seconds:{SHORTEST}"}) * -1,
        ),
        Claim("a rule that counts gains, if counting is free", "its gain, 2 players", partial(following, counting)),
        Claim(
            "thinking turns that rule into a loss",
            "its cost, 2 players",
            lambda keys: following(counting, {**keys, **THINKING}) * -1,
        ),
        Claim(
            "the best rule for those who must think gains",
            "its gain, 2 players",
            lambda keys: following(quick, {**keys, **THINKING}),
        ),
        Claim(
            f"{STEP}% of speed beats free counting",
            "by how much, 2 players",
            lambda keys: over_even(2, {**keys, "players.You.speed": 1 + STEP / 100}) - following(counting, keys),
        ),
        Claim(f"the {best.lower()} belongs on your right", f"gain over the {worst.lower()} there", seat),
        Claim(f"{points} points are fair for a child", "win rate above 50%", child, TOLERANCE),
        Claim(
            "the house rule rewards holding, after thinking",
            "its short rule's gain, 2 players",
            lambda keys: following(under_bonus, {**keys, **THINKING, house_rules.KEY: bonus}),
        ),
    ]


def study(lab: Lab) -> Page:
    tried = variants()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*changes no game")  # a variant changes every tempo, seated or not
        found = {claim: {name: claim.measure(keys) for name, keys in tried.items()} for claim in claims(lab)}
    outcomes = {
        claim: {sign: [name for name in tried if claim.test(figures[name]) == sign] for sign in (1, 0, -1)}
        for claim, figures in found.items()
    }
    sound = [claim.words for claim, names in outcomes.items() if len(names[1]) == len(tried)]
    broken = [claim.words for claim, names in outcomes.items() if names[-1]]
    unsure = [claim.words for claim in found if claim.words not in sound + broken]
    groups = {"Always true": sound, "False in some variant": broken, "Never false, but not always clear": unsure}
    page = Page(
        "Which answers survive other readings of the rules, and other tempos?",
        f"{len(sound)} of {len(found)} answers survive all {len(tried) - 1} variants.",
        " ".join(f"{group}: {'; '.join(words)}." for group, words in groups.items() if words),
    )

    figure, axes = charts.panels(2, 4, 10, 12)
    for ax, (claim, figures) in zip(axes, found.items(), strict=True):
        charts.forest(ax, figures, marked=outcomes[claim][0] + outcomes[claim][-1])
        charts.label(ax, fill(claim.words[0].upper() + claim.words[1:], 24), fill(claim.axis, 28))
        if claim.within:
            ax.axvspan(-100 * claim.within, 100 * claim.within, color=charts.GREY, alpha=0.12, linewidth=0)
    note = f"All in {charts.GAIN}. An orange square marks an answer that fails, or is not clear."
    figure.supxlabel(note, fontsize=10, color=charts.GREY)
    page.picture("robustness", figure, "A forest plot of each answer under each variant")

    page.table(
        ["answer", ASSUMED, "false if", "not clear if"],
        (
            [f"{claim.words} ({claim.axis})", found[claim][ASSUMED].points, listed(names[-1]), listed(names[0])]
            for claim, names in outcomes.items()
        ),
    )
    page.say(f"""A variant changes one thing, and is played on another seed than the one that picked the answers. A
        tempo's field changes for every player, except where children are named; `cv` is how much their times
        vary. The short rules are those found for the assumed table, and are not fitted to a variant. Thinking means
        {THINK:g} s for each count. A head start is fair within
        {100 * TOLERANCE:g} percentage points of an even share.""")
    page.say("""The variants cover the readings that are rule options. Those that are [built into the
        model](../docs/model.md), such as that cards are never turned and that a slip is always found, are not tested.
        Nor is whether the settled card stays [unbeaten](unbeatable.md).""")
    return page
