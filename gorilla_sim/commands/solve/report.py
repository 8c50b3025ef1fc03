"""When to hold and when to call: the short rule, the card, and what they are worth."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gorilla_sim.commands.solve.compute import QUICKEST_COUNT, SolveRequest, advised_rule, card_lines, printed_card
from gorilla_sim.inputs.caller import command_line
from gorilla_sim.present import drawing
from gorilla_sim.present.assumptions import under_rules
from gorilla_sim.present.document import Column, Picture, Prose, Report, Table, Topic
from gorilla_sim.present.drawing import GRID, INK, MUTED
from gorilla_sim.present.words import (
    at_least,
    brief,
    code,
    counted,
    from_backticks,
    listed,
    named,
    one_more_win,
    size,
    unmarked,
)
from gorilla_sim.solver.card import CALL_AT_ONCE, ENDS_GAME, Card, Case, in_words
from gorilla_sim.solver.search import settling_words
from gorilla_sim.stats import Estimate, with_interval
from gorilla_sim.store.results import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GAIN = Column("gain", "Percentage points", "points")
_COMPARED = {
    "best_reply": "The best further reply, over the card",
    "among_instant": f"The card over {code('instant')}, among rivals who call at once",
}
_CASES = (
    Column("case", "Case"),
    Column("advice", "Choice"),
    Column("gain", "Gain from holding", "points"),
    Column("per_thousand", "Times in 1,000 games", "number"),
)
_HOLDING = (
    "To hold the gorilla is to lay a card if you can, or else to draw one, and then to ask yourself again. Behind and "
    "ahead compare your score with the best rival's. To see where calling would leave you, score the round as if it "
    "ended now, with each card in a rival's hand as 1 point. Less your hand, take off 1 for each arrow card in it."
)
_ASSUMPTIONS = (
    "Whoever follows a rule or the card makes no mistake in it, and finds their case in no time.",
    "They are the best that the search found. None of the search's games count towards the figures here.",
)


def report_of(results: Results) -> Report:
    request, whole = SolveRequest.of(results), Card.of(results.card, results.info["hand_limit"])
    think = request.experiment.tempos[request.experiment.players[0].tempo].think
    # A search that had no short rules advises none.
    rules = results.rule.to_dict("records") if "rule" in results.tables else []
    rule = rules[advised_rule(results.rule, think)] if rules else None
    setting, games = _setting(request), counted(results.gains["games"].iloc[0], "fresh game")
    basis = [f"For {setting}, from {games}."]
    if whole.counts and not think:
        flags = command_line(["--set", f"tempos.{request.experiment.players[0].tempo}.think={QUICKEST_COUNT}"])
        basis.append(f"The card's counting was free: charge for it with {code(flags)}.")
    answer = list(_advice(results, rule, think))
    if "settled" in results.info:
        answer.append(settling_words(_gain(results, "best_reply"), results.info["settled"]))
    return Report(
        "Hold the gorilla, or call?",
        tuple(answer),
        (_how_to_follow(results, rule), _every_case(results.card), _worth(results.gains)),
        _ASSUMPTIONS,
        {"strategy.py": whole.source(f"For {unmarked(setting)}.")},
        table=_ways(results, rules, whole),
        picture=Picture(
            "The card to print",
            lambda: card(results),
            "For a player who can watch more than one rule asks. Print it at A6.",
            "The cases in which holding gains most. The table of every case has them too.",
            "card.png",
        ),
        basis=tuple(basis),
    )


def _setting(request: SolveRequest) -> str:
    """`adult tempo against 3 rivals playing instant, under the printed rules`."""
    (you, *rivals), rules = request.experiment.players, under_rules(request.experiment.rules)
    if request.is_named:
        speeds, others = "fitted" if request.fit else "stated", listed(named(each.name) for each in rivals)
        return f"{named(you.name)} against {others} at their {speeds} speeds, {rules}"
    if request.self_play:
        return f"{len(rivals) + 1} players at {you.tempo} tempo who have all adapted, {rules}"
    kinds = Counter(each.label if each.tempo == you.tempo else f"{each.label}@{each.tempo}" for each in rivals)
    field = listed(f"{counted(count, 'rival')} playing {code(kind)}" for kind, count in kinds.items())
    return f"{you.tempo} tempo against {field}, {rules}"


def _gain(results: Results, measure: str) -> Estimate:
    return Estimate.of(results.gains.set_index("measure").loc[measure], "gain")


def _advice(results: Results, rule: Mapping[Any, Any] | None, think: float) -> Iterator[str]:
    """The short rule, unless a ready-made strategy that a person can follow surely beats it."""
    if rule is None:
        yield "Follow the card." if _gain(results, "over_instant").surely_above() else CALL_AT_ONCE.sentence
        return
    name = results.gains.set_index("measure").loc["over_library", "over"]
    ready_made = next(record for record in reversed(results.info["strategies"]) if record["name"] == name)
    lead = Estimate.of(results.info, "library_over_rule")
    if lead.surely_above() and (think >= QUICKEST_COUNT or not ready_made.get("may_count")):
        yield f"Play the ready-made {code(name)}. {from_backticks(ready_made['summary'])}"
        yield f"That beats the short rule by {size(lead, 'points')} percentage points."
        return
    yield results.info["sentences"][rule["call_when"]]
    if rule["call_when"] == CALL_AT_ONCE.call_when:
        yield "No short rule that a person could follow surely gains over that."
    else:
        gain = size(Estimate.of(rule, "gain"), "points")
        yield f"That beats calling at once by {gain} percentage points: {one_more_win(rule['gain'])}."


def _ways(results: Results, rules: list[dict[Any, Any]], whole: Card) -> Table | None:
    """From the easiest to follow to the hardest, but for a rule that nobody could count in time for."""
    rows = {}
    for rule in rules:
        if rule["call_when"] != CALL_AT_ONCE.call_when and not (seconds := rule["break_even_think"]) < QUICKEST_COUNT:
            name = "Short rule" if math.isnan(seconds) else f"Short rule, if you count in under {at_least(seconds)} s"
            rows[name] = Estimate.of(rule, "gain")
    if whole != CALL_AT_ONCE:
        if "printed_gain" in results.info:
            rows["Printed card"] = Estimate.of(results.info, "printed_gain")
        rows[f"Whole card, {counted(len(results.card), 'case')}"] = _gain(results, "over_instant")
    frame = pd.DataFrame(np.reshape([*rows.values()], (-1, 3)), columns=with_interval("gain")).assign(way=list(rows))
    return Table("What holding gains", frame, (Column("way", "Gain over calling at once"), _GAIN)) if rows else None


def _how_to_follow(results: Results, advised: Mapping[Any, Any] | None) -> Topic:
    parts: list[Prose | Table] = [Prose("What the words mean", (_HOLDING,))]
    if advised is not None:
        within = ["none" if math.isnan(s) else f"under {at_least(s)} s" for s in results.rule["break_even_think"]]
        rules = results.rule.assign(rule=results.rule["call_when"].map(results.info["sentences"]), within=within)
        columns = (Column("rule", "Rule"), _GAIN, Column("within", "Time to count"))
        note = "If counting takes about as long as the time shown, none of the gain over calling at once is left."
        parts.append(Table("The short rules", rules.drop_duplicates("rule"), columns, note=note))
        flag = command_line(["-p", f"when:{advised['call_when']}"])
        parts.append(Prose("To simulate a player who follows the rule", to_copy=flag))
    return Topic("How to follow the rule", tuple(parts))


def _worth(gains: pd.DataFrame) -> Table:
    rows = zip(gains["measure"], gains["over"], strict=True)
    frame = gains.assign(what=[_COMPARED.get(measure, f"The card over {code(over)}") for measure, over in rows])
    columns = (Column("what", "Compared"), _GAIN, Column("win_rate", "Win rate", "percent"))
    return Table("What the whole card is worth", frame, columns)


def _every_case(cases: pd.DataFrame) -> Table:
    words = ("; ".join(in_words(Case.read(when, "").conditions, brief=True)) for when in cases["when"])
    frame = cases.assign(
        case=[each or "always" for each in words],
        advice=cases["choice"].where(~cases["too_close"], cases["choice"] + " (not sure)"),
        **Estimate.of(cases, "per_game").times(1000).columns("per_thousand"),
    )[cases["decisions"] > 0]
    note = (
        "The gain is the percentage points that one decision to hold adds to your chance of winning, if you follow the "
        "card afterwards. The cases may rest on fewer games than the other gains. Expect one interval in 20 to miss."
    )
    return Table("Every case of the card", frame, _CASES, note=note)


# The card to print, the size of a postcard. It stands upright to suit a phone, and reads in black and white.

SIZE = 4.1, 5.8  # inches: A6. All other lengths are in points.
WIDTH, HEIGHT, TOP, LINE, GAP = 282, 407, 57, 11.2, 2.4
_STAGES = {
    ENDS_GAME: "If your call would end the game, hold when",
    ~ENDS_GAME: "If the game may go on, hold when",
    None: "Hold when",
}


def card(results: Results, ax: Axes | None = None) -> Axes:
    """The cases in which holding gains most, from the results of `solve`."""
    table = drawing.finished_table(results, "solve", "card")
    ax = drawing.axes(ax, SIZE[1], SIZE[0], grid="")
    ax.set_axis_off()
    ax.set(xlim=(0, WIDTH), ylim=(HEIGHT, 0))
    _write(ax, 0, "Hold the gorilla, or call?", size=13, weight="bold")
    _write(ax, 19, drawing.label(f"For {_setting(SolveRequest.of(results))}.", 50), color=MUTED)

    stages: dict[str, list[Sequence[str]]] = {heading: [] for heading in _STAGES.values()}
    if (printed := results.info.get("printed")) is None:
        printed = [case.when for case in printed_card(table).holds]
    for conditions in (Case.read(when, "hold").conditions for when in printed):
        stage = next(stage for stage in _STAGES if stage in (*conditions, None))
        stages[_STAGES[stage]].append(card_lines(conditions))
    y: float = TOP
    for heading, cases in stages.items():
        if cases:
            y = _write(ax, y, heading, weight="bold") + GAP
        for lines in cases:
            ax.hlines(y - GAP, 0, WIDTH, GRID, linewidth=0.8)
            y = _write(ax, y, "\n".join(lines)) + GAP
    last = ["Otherwise call at once." if y > TOP else "Always call at once."]
    if limit := results.info["hand_limit"]:
        last.append(f"Stop drawing once your hand has {limit}.")
    _write(ax, y + GAP, "\n".join(last), weight="bold")

    if y > TOP:
        foot = ["Hold: lay a card, or else draw, then look again.", "Less hand: take off 1 for each arrow card in it."]
        if "printed_gain" in results.info:
            gain = brief(Estimate.of(results.info, "printed_gain"), "points")
            foot.append(f"Together: {gain} percentage points.")
        _write(ax, HEIGHT - LINE * len(foot), "\n".join(foot), color=MUTED)
    drawing.find_fonts(ax)
    return ax


def _write(ax: Axes, y: float, text: str, **look: Any) -> float:
    """Gives the height at which the text ends."""
    ax.text(0, y, text, va="top", size=9.5, color=INK, linespacing=1.15, in_layout=False).set(**look)
    return y + LINE * (text.count("\n") + 1)
