"""The card to print, the size of a postcard. It stands upright to suit a phone, and reads in black and white."""

from typing import Any

from matplotlib.axes import Axes

from gorilla_sim.commands.solve.compute import SolveRequest, card_lines, printed_card
from gorilla_sim.commands.solve.report import setting_words
from gorilla_sim.present import drawing
from gorilla_sim.present.document import GRID, INK, MUTED
from gorilla_sim.present.numbers import brief
from gorilla_sim.solver.card import ENDS_GAME, Case
from gorilla_sim.stats import Estimate
from gorilla_sim.store.results import Results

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
    _write(ax, 19, drawing.label(f"For {setting_words(SolveRequest.of(results))}.", 50), color=MUTED)

    stages: dict[str, list[list[str]]] = {heading: [] for heading in _STAGES.values()}
    if (printed := results.info.get("printed")) is None:
        printed = [case.when for case in printed_card(table).cases if case.holds]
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
